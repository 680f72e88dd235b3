"""Names entities for people and finds their source lines, by the rules of rules/entities.dl."""

from collections.abc import Sequence
from typing import Any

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


def _by_entity(
    rules: RuleSet, facts: Database, keys: Sequence[str], known: dict[object, Any] | None
) -> dict[str, dict[int, Any]]:
    """Evaluates the relations whose present rules `known` has no result of, and adds them to it."""
    names = {key: key if known is None else rules.digest([key]) for key in keys}
    known = {} if known is None else known
    missing = [key for key in keys if names[key] not in known]
    for key, table in evaluate(rules, keyed_for(rules, facts), missing).items():
        entities, *others = (to_numpy(each).tolist() for each in table.columns)
        values = others[0] if len(others) == 1 else zip(*others, strict=True)
        known[names[key]] = dict(zip(entities, values, strict=True))
    return {key: known[names[key]] for key in keys}


class Labels:
    """Labels entities by their numbers alone, since no two types share a number."""

    def __init__(
        self,
        rules: RuleSet,
        facts: Database,
        columns: Sequence[Column] | None = None,
        known: dict[object, Any] | None = None,
    ) -> None:
        """`known` keeps what is worked out here, for later labels of the same facts."""
        found = _by_entity(rules, facts, _label_relations(rules, columns), known)
        with_line = parts_by_type(rules, "is_shown_with_line")
        self._labels: dict[int, str] = {}
        self._lines: dict[int, SourceLine] = {}
        self._shown_with_line: set[int] = set()
        for name, relation in parts_by_type(rules, "label", columns).items():
            self._labels |= found[relation.key]
            if name in with_line:
                self._shown_with_line.update(found[relation.key])
        for relation in parts_by_type(rules, "source_line", columns).values():
            self._lines |= found[relation.key]

    def label(self, entity: int) -> str:
        return self._labels.get(entity, f"#{entity}")

    def place(self, entity: int) -> SourceLine | None:
        return self._lines.get(entity)

    def label_with_line(self, entity: int) -> str:
        place = self.place(entity) if entity in self._shown_with_line else None
        return f"{place[0]}:{place[1]}: {self.label(entity)}" if place else self.label(entity)
