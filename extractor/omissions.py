"""Describes the user's code that has no row, and why."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from featlog.datalog import plural

UNINSTANTIATED = "template that nothing instantiates"
SWITCHED_OFF = "switched off by the preprocessor"
NOT_INCLUDED = "header that nothing includes"
SYSTEM_HEADER = "system header"
OTHER_BUILD = "other build of a function that has a row"
NOT_COMPILED = "file that could not be read"
NO_CODE = "the compiler makes no code of it"

_EXAMPLES_SHOWN = 2


class Omission(NamedTuple):
    """Names a function without a row. For a file with none known, `function` is "" and `line` 0."""

    file: str
    function: str
    line: int

    def __str__(self) -> str:
        place = f"at {self.file}:{self.line}" if self.line else f"in {self.file}"
        return f"{self.function} {place}" if self.function else self.file


Omitted = Mapping[str, tuple[Omission, ...]]


def by_cause(pairs: Iterable[tuple[str, Omission]]) -> Omitted:
    """Groups omissions, with the most common cause first, and sorts them by file and line."""
    found: dict[str, set[Omission]] = {}
    for cause, omission in pairs:
        found.setdefault(cause, set()).add(omission)
    return {
        cause: tuple(sorted(found[cause], key=lambda each: (each.file, each.line, each.function)))
        for cause in sorted(found, key=lambda cause: (-len(found[cause]), cause))
    }


def summary_of(omitted: Omitted, way_to_list: str) -> str:
    lines = [f"some code has no row ({way_to_list}):"]
    for cause, omissions in omitted.items():
        functions = sum(bool(each.function) for each in omissions)
        counts = {"function": functions, "file": len(omissions) - functions}
        counted = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
        examples = ", ".join(map(str, omissions[:_EXAMPLES_SHOWN]))
        more = ", ..." if len(omissions) > _EXAMPLES_SHOWN else ""
        lines.append(f"  {cause}: {counted} ({examples}{more})")
    return "\n".join(lines)
