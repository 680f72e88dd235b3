"""Says why the library's rules leave some cells empty.

A relation marked `@[gap(of = other)]` has a file, a line and a reason for each such place. It is
evaluated whenever `other` is, and must need no further facts. One marked `@[omission(of = other)]`
is evaluated likewise, and has a file, a name and a cause for each function that has no row.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from featlog.datalog import RuleSet, program_of, rows_of

from ..omissions import Omission
from ..project.path_names import a_few

if TYPE_CHECKING:
    import pyarrow as pa


def gaps_behind(rules: RuleSet, keys: Sequence[str]) -> list[str]:
    return [*_marked_behind(rules, keys, "gap"), *_marked_behind(rules, keys, "omission")]


@lru_cache(maxsize=16)
def _marked_behind(rules: RuleSet, keys: Sequence[str], mark: str) -> list[str]:
    program = program_of(rules)
    needed = (program.relations[key] for key in program.needed_by(keys))
    names = {each.name for each in needed if each.in_library}
    return [
        key
        for key, each in rules.relations.items()
        if each.in_library and each.annotations.get(mark, {}).get("of") in names
    ]


def gap_warnings(
    rules: RuleSet, keys: Sequence[str], results: "Mapping[str, pa.Table]"
) -> Iterator[str]:
    for key in _marked_behind(rules, tuple(keys), "gap"):
        places = defaultdict(list)
        for file, line, reason in sorted(rows_of(results[key])) if key in results else ():
            places[reason].append(f"{file}:{line}")
        for reason, listed in places.items():
            yield f"{a_few(listed)}: {reason} (see the relation `{rules.relations[key].name}`)"


def omissions_in(
    rules: RuleSet, keys: Sequence[str], results: "Mapping[str, pa.Table]"
) -> Iterator[tuple[str, Omission]]:
    for key in _marked_behind(rules, tuple(keys), "omission"):
        for file, name, cause in rows_of(results[key]) if key in results else ():
            yield str(cause), Omission(str(file), str(name), 0)
