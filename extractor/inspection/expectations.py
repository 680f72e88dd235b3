"""Checks the `// expect: name=value` comments in source files against the features' values."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..features.feature_catalog import Catalog, Feature, features_by_column, unknown_column
from ..features.levels import FUNCTION, OUTER_LEVELS, PROGRAM, Level
from ..features.table import FeatureTable
from ..features.table_assembly import make_table
from ..project.languages import FORTRAN, language_of_file
from ..running.sources import Sources
from .source_excerpts import line_reader

_TOKEN = re.compile(
    r"""//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[{};]"""
    r"|^[ \t]*#[ \t]*(?P<directive>if|el|endif)",
    re.MULTILINE,
)
_FORTRAN_TOKEN = re.compile(r"""!.*|^[cC*]\s+expect\s*:.*|"[^"\n]*"|'[^'\n]*'""", re.MULTILINE)
_OPENS_NO_FUNCTION = re.compile(r"\b(?:namespace|class|struct|union|extern)\b[^;{}()=]*\Z")
_LONGEST_HEADING = 400
_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
_MARKER = re.compile(r"(?://+|/\*+|!+|[cC*])\s*expect\s*:(.*?)(?:\*/)?$", re.DOTALL)
_PAIR = re.compile(r"([\w.]+)\s*=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:[\s,]+|$)")


@dataclass(frozen=True)
class Expectation:
    file: str
    line: int
    column: str
    value: str
    in_function: bool
    """Tells whether the comment is about the function that it follows, and not the next one."""

    def holds_for(self, actual: float) -> bool:
        """A value with a point must match to the digits written, and any other exactly."""
        expected = Decimal(self.value)
        if "." not in self.value:
            if isinstance(actual, int):
                return actual == expected
            return math.isclose(actual, expected, rel_tol=1e-9, abs_tol=1e-9)
        half_a_digit = Decimal(5).scaleb(int(expected.as_tuple().exponent) - 1)
        return abs(Decimal(actual) - expected) <= half_a_digit * Decimal("1.000001")


@dataclass
class Outcome:
    passed: list[tuple[Expectation, float]] = field(default_factory=list)
    failures: list[tuple[str, int, str]] = field(default_factory=list)


def check_expectations(sources: Sources, catalog: Catalog) -> Outcome:
    """Checks the comments, and computes only the features that they name."""
    features = features_by_column(catalog)
    project = sources.project
    files = {project.names.display(u.source) for p in project.programs for u in p.units}
    lines_of = line_reader(sources)
    outcome, expectations = _read_all(files, lines_of)
    tables = _tables(sources, expectations, catalog)
    # Which headers are the user's is known only once the sources have been compiled.
    if not tables:
        list(sources.compile({}))
    files |= {file for program in sources.programs for file in program.files}
    outcome, all_expectations = _read_all(files, lines_of)
    if {e.column for e in all_expectations} != {e.column for e in expectations}:
        tables = _tables(sources, all_expectations, catalog)

    for expectation in all_expectations:
        if failure := _check(expectation, features, tables, sources, outcome):
            outcome.failures.append((expectation.file, expectation.line, failure))
    outcome.failures.sort(key=lambda failure: failure[:2])
    return outcome


def _read_all(
    files: set[str], lines_of: Callable[[str], list[str]]
) -> tuple[Outcome, list[Expectation]]:
    outcome = Outcome()
    return outcome, [
        found for file in sorted(files) for found in _read(file, "\n".join(lines_of(file)), outcome)
    ]


def _read(file: str, text: str, outcome: Outcome) -> Iterator[Expectation]:
    if "expect" not in text:
        return
    is_fortran = language_of_file(Path(file)) == FORTRAN
    depth, line, position = int(is_fortran), 1, 0  # Of braces in a function; Fortran has none.
    at_conditions: list[int] = []
    for token in (_FORTRAN_TOKEN if is_fortran else _TOKEN).finditer(text):
        match token.groupdict().get("directive"):  # Each arm of an `#if` starts at one depth.
            case "if":
                at_conditions.append(depth)
            case "el" if at_conditions:
                depth = at_conditions[-1]
            case "endif" if at_conditions:
                at_conditions.pop()
        if token[0] == "{":
            start = max(0, token.start() - _LONGEST_HEADING)
            heading = _COMMENT.sub("", text[start : token.start()]) if not depth else ""
            depth += not _OPENS_NO_FUNCTION.search(heading)
        depth = max(0, depth - (token[0] == "}"))
        if marker := _MARKER.match(token[0]):
            line += text.count("\n", position, token.start())
            position = token.start()
            follows_code = bool(text[text.rfind("\n", 0, position) + 1 : position].strip())
            rest, at = marker[1].strip(), 0
            while pair := _PAIR.match(rest, at):
                yield Expectation(file, line, pair[1], pair[2], follows_code or depth > 0)
                at = pair.end()
            if at < len(rest) or not rest:
                outcome.failures.append((file, line, f"expected `name=number`, not `{rest[at:]}`"))


def _level(column: str, feature: Feature) -> Level:
    """Gives the level to check a column at. A roll-up is checked one level above its feature."""
    above = (level for level in OUTER_LEVELS if level.height > feature.level.height)
    return feature.level if column in feature.own_columns else next(above, PROGRAM)


def _tables(
    sources: Sources, expectations: Sequence[Expectation], catalog: Catalog
) -> dict[Level, "_Lookup"]:
    features, by_level = features_by_column(catalog), defaultdict(list)
    for expectation in expectations:
        if feature := features.get(expectation.column):
            by_level[_level(expectation.column, feature)].append(feature)
    return {
        level: _Lookup(make_table(sources, catalog.only(wanted), level), level)
        for level, wanted in by_level.items()
    }


class _Lookup:
    def __init__(self, table: FeatureTable, level: Level) -> None:
        self._data = table.to_arrow()
        self._level = level
        self._rows: dict[str, list[tuple[int, tuple[Any, ...]]]] = defaultdict(list)
        for row, key in enumerate(table.keys):
            self._rows[key[0]].append((row, key))

    def find(self, owner: str, expectation: Expectation) -> list[tuple[str, float | None]]:
        """Gives the name and the value of each row that an expectation may be about."""
        rows = self._rows[owner]
        if self._level.rows:
            rows = [(row, key) for row, key in rows if key[2] == expectation.line]
        elif self._level == FUNCTION:
            before = [(row, key) for row, key in rows if key[2] <= expectation.line]
            nearest = before[-1:] if expectation.in_function else rows[len(before) :][:1]
            rows = [(row, key) for row, key in rows if key[2] in [k[2] for _, k in nearest]]
        values = self._data[expectation.column]
        return [(key[1 if len(key) > 1 else 0], values[row].as_py()) for row, key in rows]


def _check(
    expectation: Expectation,
    features: Mapping[str, Feature],
    tables: Mapping[Level, _Lookup],
    sources: Sources,
    outcome: Outcome,
) -> str | None:
    column, owner = expectation.column, expectation.file
    if column not in features:
        return unknown_column(column, features)
    level = _level(column, features[column])
    if level == PROGRAM:
        owner = next((p.name for p in sources.programs if owner in p.files), "")
    found = tables[level].find(owner, expectation)
    if not found:
        lack = "starts on this line" if level.rows else "goes with this comment"
        return f"`{column}` can't be checked: no compiled {level} {lack}"
    for _, actual in found:
        if actual is not None and expectation.holds_for(actual):
            outcome.passed.append((expectation, actual))
            return None
    shown = " or ".join(dict.fromkeys("unknown" if x is None else str(x) for _, x in found))
    return f"{found[0][0]}: expected {column}={expectation.value}, but it is {shown}"
