"""Puts a derivation into words, with the source lines behind its tuples."""

import json
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from featlog.datalog import (
    RECORD,
    Aggregation,
    Column,
    Derivation,
    Location,
    Miss,
    Record,
    Records,
    Relation,
    RuleSet,
    Support,
    plural,
    program_of,
    shapes_of,
)
from featlog.rules import RULES_DIR

from ..facts.fact_schema import holds_entities
from .entity_labels import Labels, SourceLine

_INDENT = "  "
_DEEPEST_RECORD = 20


class TreePrinter:
    def __init__(
        self,
        rules: RuleSet,
        labels: Labels,
        lines_of: Callable[[str], list[str]],
        path_to: Callable[[Derivation], list[Derivation]],
    ) -> None:
        self._path_to = path_to
        self._rules, self._labels, self._lines_of = rules, labels, lines_of
        self._quoted: set[str] = set()

    def rule(self, text: str, location: Location) -> Iterator[str]:
        """Names a rule, and shows its text the first time only."""
        path = location.path.resolve()
        in_library = path.is_relative_to(RULES_DIR.resolve())
        name = path.relative_to(RULES_DIR.resolve()) if in_library else location.path
        heading = f"by the rule at {name}:{location.line}"
        yield heading
        if heading not in self._quoted:
            self._quoted.add(heading)
            lines = textwrap.dedent(" " * (location.column - 1) + text).splitlines()
            yield from (f"{_INDENT}> {line}" for line in lines)

    def reasons(self, derivation: Derivation, seen: set[SourceLine]) -> Iterator[str]:
        if derivation.rule and derivation.location and derivation.support:
            yield from self.rule(derivation.rule, derivation.location)
            yield from self._support(derivation.support, seen)

    def miss(self, miss: Miss) -> Iterator[str]:
        before = f", after `{miss.previous}` left {plural(miss.bindings, 'candidate')}"
        yield f"`{miss.step}` matches nothing{before if miss.previous else ''}"

    def _support(self, support: Support, seen: set[SourceLine]) -> Iterator[str]:
        for found in support.tuples:
            yield self._atom(found.relation, found.values)
            if "path" in found.relation.annotations:
                yield from indented(["along this path:", *indented(self._path(found))])
                continue
            yield from indented(self._source_lines(found, seen))
            yield from indented(self.reasons(found, seen))
        for absence in support.absences:
            yield "!" + self._atom(absence.relation, absence.values)
        for aggregation in support.aggregations:
            yield from self._aggregation(aggregation, seen)

    def _path(self, end: Derivation) -> Iterator[str]:
        steps = (step for step in self._path_to(end) if "path_step" in step.relation.annotations)
        lines = (line for step in steps for line in self._source_lines(step, set()))
        return (line for line, _ in groupby(lines))

    def _aggregation(self, found: Aggregation, seen: set[SourceLine]) -> Iterator[str]:
        yield f"{found.function} = {found.value}, over {plural(found.size, 'tuple')}"
        yield from indented(self.miss(found.miss) if found.miss else ())
        for number, member in enumerate(found.members, 1):
            marker = f"{number}. "
            for line in self._support(member, set(seen)):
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
