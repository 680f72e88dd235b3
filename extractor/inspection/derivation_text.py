"""Puts a derivation into words, with the source lines behind its tuples."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from featlog.datalog import (
    RECORD,
    Aggregation,
    Column,
    Database,
    Derivation,
    Location,
    Miss,
    Record,
    Records,
    Relation,
    Row,
    RuleSet,
    Support,
    explain,
    path_to,
    plural,
    program_of,
    shapes_of,
    why_not,
)

from ..facts.fact_schema import holds_entities
from ..running.sources import Sources
from .entity_labels import Labels, SourceLine
from .source_excerpts import line_reader

_INDENT = "  "
_DEEPEST_RECORD = 20


class TreePrinter:
    """A `depth` is the number of levels of rules that are still to be shown."""

    def __init__(
        self, sources: Sources, rules: RuleSet, facts: Database, keys: Sequence[str], width: int
    ) -> None:
        self._rules, self._facts, self._width = rules, sources.keyed(rules, facts, keys), width
        self._labels, self._lines_of = Labels(rules, facts), line_reader(sources)
        self._running: dict[str, Any] = {"engine": sources.options.engine, "limits": sources.limits}
        self._running["functors"] = sources.options.functors
        self._quoted: set[str] = set()
        self._found_absent: set[Relation] = set()

    def line_of(self, entity: object) -> int | None:
        place = self._labels.place(entity) if isinstance(entity, int) else None
        return place[1] if place else None

    def reasons(self, relation: Relation, row: Row, depth: int) -> Iterator[str]:
        """Shows how a tuple follows."""
        yield from self._reasons(self._derivation(relation, row, depth), set(), depth)

    def holding(self, relation: Relation, row: Row, depth: int) -> Iterator[str]:
        """Shows a tuple, its source lines, and how it follows."""
        yield from self._tuple(self._derivation(relation, row, depth), set(), depth)

    def absence(self, relation: Relation, start: Sequence[Any], depth: int) -> Iterator[str]:
        """Shows where each rule fails to give a tuple that starts with these values."""
        for rule, miss in why_not(self._rules, self._facts, relation.key, start, **self._running):
            yield from self._rule(rule.text, rule.at)
            yield from self._miss(miss, depth - 1)

    def _derivation(self, relation: Relation, row: Row, depth: int) -> Derivation:
        asked = self._rules, self._facts, relation.key, row
        found = explain(*asked, depth=depth, width=self._width, **self._running) if depth else None
        return found or Derivation(relation, row, relation.is_input)

    def _rule(self, text: str, location: Location) -> Iterator[str]:
        """Names a rule, and shows its text the first time only."""
        heading = f"by the rule at {location.short}"
        yield heading
        if heading not in self._quoted:
            self._quoted.add(heading)
            lines = textwrap.dedent(" " * (location.column - 1) + text).splitlines()
            yield from (f"{_INDENT}> {line}" for line in lines)

    def _reasons(self, found: Derivation, seen: set[SourceLine], depth: int) -> Iterator[str]:
        if found.rule and found.location and found.support:
            yield from self._rule(found.rule, found.location)
            yield from self._support(found.support, seen, depth - 1)

    def _miss(self, miss: Miss, depth: int) -> Iterator[str]:
        before = f", after `{miss.previous}` left {plural(miss.bindings, 'candidate')}"
        yield f"`{miss.step}` matches nothing{before if miss.previous else ''}"
        if miss.blocker:
            first, *others = self.holding(*miss.blocker, depth)
            yield from indented([f"since {first} holds", *others])

    def _tuple(self, found: Derivation, seen: set[SourceLine], depth: int) -> Iterator[str]:
        yield self._atom(found.relation, found.values)
        if "path" in found.relation.annotations:
            yield from indented(["along this path:", *indented(self._path(found))])
        else:
            yield from indented(self._source_lines(found, seen))
            yield from indented(self._reasons(found, seen, depth))

    def _support(self, support: Support, seen: set[SourceLine], depth: int) -> Iterator[str]:
        for found in support.tuples:
            yield from self._tuple(found, seen, depth)
        for absence in support.absences:
            yield "!" + self._atom(absence.relation, absence.values)
            # Each costs an evaluation, and the members of an aggregate mostly fail alike.
            if depth and absence.relation not in self._found_absent:
                self._found_absent.add(absence.relation)
                yield from indented(self.absence(absence.relation, absence.values, depth))
        for aggregation in support.aggregations:
            yield from self._aggregation(aggregation, seen, depth)

    def _path(self, end: Derivation) -> Iterator[str]:
        path = path_to(self._rules, self._facts, end.relation.key, end.values, **self._running)
        steps = (step for step in path if "path_step" in step.relation.annotations)
        lines = (line for step in steps for line in self._source_lines(step, set()))
        return (line for line, _ in groupby(lines))

    def _aggregation(self, found: Aggregation, seen: set[SourceLine], depth: int) -> Iterator[str]:
        yield f"{found.function} = {found.value}, over {plural(found.size, 'tuple')}"
        yield from indented(self._miss(found.miss, depth) if found.miss else ())
        for number, member in enumerate(found.members, 1):
            marker = f"{number}. "
            for line in self._support(member, set(seen), depth):
                yield _INDENT + marker + line
                marker = " " * len(marker)
        if found.size > len(found.members):
            yield f"{_INDENT}and {found.size - len(found.members)} more; see --tuples"

    def _atom(self, relation: Relation, values: Sequence[object]) -> str:
        return f"{relation.name}({', '.join(map(self._argument, relation.columns, values))})"

    def _argument(self, column: Column, value: object) -> str:
        if isinstance(value, int) and holds_entities(self._rules, column):
            return self._labels.label(value)
        if value is not None and column.primitive == RECORD:
            return self._record(column, Records().read(str(value)), _DEEPEST_RECORD)
        return "_" if value is None else json.dumps(value, ensure_ascii=False)

    def _record(self, column: Column, record: Record, depth: int) -> str:
        if record.tag != "[]" and not record.fields:
            return record.tag
        if not depth:
            return "..."
        shapes = shapes_of(column, program_of(self._rules).shapes)
        shape = next(each for each in shapes if not each.name or f"${each.name}" == record.tag)
        fields = ", ".join(
            self._record(field, x, depth - 1) if isinstance(x, Record) else self._argument(field, x)
            for field, x in zip(shape.fields, record.fields, strict=True)
        )
        return f"{record.tag}({fields})" if shape.name else f"[{fields}]"

    def _source_lines(self, found: Derivation, seen: set[SourceLine]) -> Iterator[str]:
        for column, value in zip(found.relation.columns, found.values, strict=True):
            is_entity = holds_entities(self._rules, column) and column.type != "Function"
            if is_entity and isinstance(value, int):
                place = self._labels.place(value)
                if place and place not in seen:
                    seen.add(place)
                    file, line = place
                    text = "".join(self._lines_of(file)[line - 1 : line])
                    yield f"{file}:{line} | {text.strip()}"


def indented(lines: Iterable[str]) -> Iterator[str]:
    return (_INDENT + line for line in lines)
