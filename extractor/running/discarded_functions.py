"""Decides where to compile again the functions that the user's build discards."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import Problem, UnbuiltFunction
from ..facts.program_index import ProgramIndex
from ..facts.unit_result import FunctionKey, Keep, UnitResult
from ..project.path_names import a_few
from ..toolchain.compiler import Stage

_NAMES_SHOWN = 5


class _Home(NamedTuple):
    """Stands for a unit that defines a function. The least is the best one to compile it in."""

    is_other_file: bool
    is_unused: bool
    unit: int
    others: tuple[str, ...]


class Discarded:
    """Collects one program's discarded functions.

    Unused ones are compiled apart from those that were inlined everywhere, and so change none.
    """

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._homes: dict[FunctionKey, _Home] = {}

    def add(self, unit: int, result: UnitResult) -> None:
        used = tuple(key.function for key, unused in result.discarded.items() if not unused)
        every = tuple(key.function for key in (*result.functions, *result.discarded))
        for key, is_unused in result.discarded.items():
            others = () if self._stage.is_local else every if is_unused else used
            home = _Home(key.file != result.file, is_unused, unit, others)
            self._homes[key] = min(home, self._homes.get(key, home))

    def plans(self, index: ProgramIndex) -> Iterator[tuple[int, Keep, list[FunctionKey]]]:
        """Plans for the functions that no unit gave, or only one that includes their own file."""
        wanted: dict[tuple[int, bool], list[FunctionKey]] = defaultdict(list)
        for key, home in self._homes.items():
            known = index.functions if home.is_other_file else index.from_own_file
            if key not in known and key.file not in index.excluded_files:
                wanted[home.unit, home.is_unused].append(key)
        for (unit, are_unused), keys in sorted(wanted.items()):
            names = tuple(key.function for key in keys)
            yield unit, Keep(names, self._homes[keys[0]].others, are_unused), keys


def without_values(result: UnitResult, lost: list[FunctionKey], stage: Stage) -> Iterator[Problem]:
    """Says why a compilation that kept some functions has no dump of them."""
    by_error: dict[str | None, list[FunctionKey]] = defaultdict(list)
    for key in lost:
        by_error[result.refused.get(key.function)].append(key)
    for error, keys in by_error.items():
        names = a_few([f"`{key.function}`" for key in keys], _NAMES_SHOWN)
        if error:
            yield UnbuiltFunction(
                f"{keys[0].file}:{keys[0].line}",
                f"no values for {names}, which your build discards, and GCC can't compile alone: "
                f"{error}",
                "no other row is affected; such a function may need an -m flag, or a constant "
                "argument from its caller",
            )
            continue
        hint = "GCC skips passes for a function marked -O0, and never emits an `extern inline` one"
        if stage.uses_own_flags:
            hint = "a pass runs only where it applies, and most need a level: add `-- -O2`"
        message = f"GCC's pass {stage.gcc_pass} did not run on {names}, so no values"
        yield Problem(result.file, message, hint)
