"""Decides where to compile again the functions that the user's build discards."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..errors import Problem, UnbuiltFunction
from ..facts.program_index import ProgramIndex
from ..facts.unit_result import MOST_KEPT_AHEAD, FunctionKey, Keep, UnitResult
from ..project.path_names import a_few
from ..reachability import reachable
from ..toolchain.compiler import Stage

_NAMES_SHOWN = 5


class _Home(NamedTuple):
    """Stands for a unit that defines a function. The least is the best one to compile it in."""

    is_other_file: bool
    is_unused: bool
    unit: int


class _Unit(NamedTuple):
    built: list[FunctionKey]
    discarded: dict[FunctionKey, bool]
    keeps_all: bool


class Discarded:
    """Collects one program's discarded functions.

    Unused ones are compiled apart from those that were inlined everywhere, and so change none.
    """

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._homes: dict[FunctionKey, _Home] = {}
        self._units: dict[int, _Unit] = {}

    def add(self, unit: int, result: UnitResult, *, can_keep_ahead: bool) -> None:
        keeps_all = can_keep_ahead and self._stage.is_local
        for key, is_unused in result.discarded.items():
            home = _Home(key.file != result.file, is_unused, unit)
            if key not in self._homes or home < self._homes[key]:
                self._homes[key] = home
                if unit not in self._units:
                    self._units[unit] = _Unit(list(result.functions), result.discarded, keeps_all)

    def plans(self, index: ProgramIndex) -> Iterator[tuple[int, Keep, list[FunctionKey]]]:
        """Plans for the functions that no unit gave, or only one that includes their own file."""
        wanted: dict[tuple[int, bool], list[FunctionKey]] = defaultdict(list)
        for key, home in self._homes.items():
            known = index.functions if home.is_other_file else index.from_own_file
            if key not in known and key.file not in index.excluded_files:
                wanted[home.unit, home.is_unused].append(key)
        for (unit, are_unused), keys in sorted(wanted.items()):
            built, discarded, keeps_all = self._units[unit]
            alike = [key for key, is_unused in discarded.items() if is_unused == are_unused]
            if keeps_all and len(alike) <= MOST_KEPT_AHEAD:  # Its first compilation may have too.
                kept = [key for key in alike if key.file not in index.excluded_files]
                yield unit, Keep(_names(kept), (), are_unused), keys
            elif self._stage.is_local:
                yield unit, Keep(_names(keys), (), are_unused), keys
            else:
                others = [*built, *discarded] if are_unused else alike
                yield unit, Keep(_names(keys), _names(others), are_unused), keys


def without_extras(result: UnitResult, keep: Keep, wanted: set[str]) -> UnitResult:
    """Drops the code that was kept and is not wanted. It would count as a caller, for instance."""
    extras = set(keep.wanted) - wanted
    if not (extras and result.facts):
        return result
    if keep.are_unused:
        extras.difference_update(reachable(wanted, lambda name: result.needs.get(name, ())))
    functions = result.functions.items()
    entities = [x for key, x in functions if result.origins.get(key, key).function in extras]
    return replace(result, facts=result.facts.without_code(entities))


def _names(keys: list[FunctionKey]) -> tuple[str, ...]:
    return tuple(key.function for key in keys)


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
