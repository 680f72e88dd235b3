"""Reports the functions that the library's rules leave out, which a `@[refusal]` lists."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from featlog.datalog import RuleSet, program_of, rows_of

from ..errors import Problem

if TYPE_CHECKING:
    import pyarrow as pa

_HINT = "no other row is affected; features that don't need that analysis can be extracted alone"


@lru_cache(maxsize=8)
def refusals_behind(rules: RuleSet, keys: Sequence[str]) -> list[str]:
    needed = (program_of(rules).relations[key] for key in program_of(rules).needed_by(keys))
    return [each.key for each in needed if each.in_library and "refusal" in each.annotations]


def refused_in(
    rules: RuleSet, keys: Sequence[str], results: "Mapping[str, pa.Table]"
) -> Iterator[tuple[object, Problem]]:
    for key in refusals_behind(rules, tuple(keys)):
        relation = rules.relations[key]
        cause = " ".join(relation.doc.partition(",")[0].split()).removeprefix("A function ")
        for entity, name, file, line in rows_of(results[key]) if key in results else ():
            message = f"no values for `{name}`, {cause} (see the relation `{relation.name}`)"
            yield entity, Problem(f"{file}:{line}", message, _HINT)
