"""Names entities for people and finds their source lines, by the rules of rules/entities.dl."""

from collections.abc import Sequence

from featlog.datalog import Column, Database, RuleSet, evaluate, to_numpy

from ..facts.entity_parts import parts_by_type
from ..facts.fact_schema import keyed_for

SourceLine = tuple[str, int]


def label_facts(rules: RuleSet, columns: Sequence[Column] | None = None) -> set[str]:
    """Gives the keys of the facts that it takes to label `columns`, or any entity."""
    return rules.inputs_for(_label_relations(rules, columns))


def _label_relations(rules: RuleSet, columns: Sequence[Column] | None) -> list[str]:
    parts = (parts_by_type(rules, part, columns) for part in ("label", "source_line"))
    return [relation.key for by_type in parts for relation in by_type.values()]


class Labels:
    """Labels entities by their numbers alone, since no two types share a number."""

    def __init__(
        self, rules: RuleSet, facts: Database, columns: Sequence[Column] | None = None
    ) -> None:
        tables = evaluate(rules, keyed_for(rules, facts), _label_relations(rules, columns))
        with_line = parts_by_type(rules, "is_shown_with_line")
        self._labels: dict[int, str] = {}
        self._lines: dict[int, SourceLine] = {}
        self._shown_with_line: set[int] = set()
        for name, relation in parts_by_type(rules, "label", columns).items():
            entities, texts = (to_numpy(each).tolist() for each in tables[relation.key].columns)
            self._labels.update(zip(entities, texts, strict=True))
            if name in with_line:
                self._shown_with_line.update(entities)
        for relation in parts_by_type(rules, "source_line", columns).values():
            entities, *place = (to_numpy(each).tolist() for each in tables[relation.key].columns)
            self._lines.update(zip(entities, zip(*place, strict=True), strict=True))

    def label(self, entity: int) -> str:
        return self._labels.get(entity, f"#{entity}")

    def place(self, entity: int) -> SourceLine | None:
        return self._lines.get(entity)

    def label_with_line(self, entity: int) -> str:
        place = self.place(entity) if entity in self._shown_with_line else None
        return f"{place[0]}:{place[1]}: {self.label(entity)}" if place else self.label(entity)
