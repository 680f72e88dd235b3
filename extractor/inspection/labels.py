"""Names entities for people, and finds the source lines behind them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from featlog.datalog import Column, Database, RuleSet
from featlog.datalog.tables import rows_of

from ..facts.schema import holds_entities

SourceLine = tuple[str, int]

_STATEMENT_FACTS = ("statement_text", "statement_location")
_NODE_DETAILS = ("node_operator", "node_name")
_NODE_FACTS = ("node_kind", "node_location", "constant_value", *_NODE_DETAILS)
_FACTS_BY_TYPE = {
    "Function": ("function_name", "function_location"),
    "Block": ("block", "block_number", "function_name", "statement", "statement_location"),
    "Statement": _STATEMENT_FACTS,
    "Instruction": _STATEMENT_FACTS,
    "Phi": _STATEMENT_FACTS,
    "Operand": ("operand_text",),
    "Variable": ("variable_name",),
    "Type": ("type_kind", "type_name", "type_element", "type_width"),
    "ExceptionRegion": ("exception_region",),
    "Node": _NODE_FACTS,
    "Loop": _NODE_FACTS,
    "ParseNode": ("parse_kind", "parse_text", "parse_location"),
    "SourceVariable": ("source_variable",),
}
_BLOCK_NAMES = {0: "ENTRY", 1: "EXIT"}


def label_facts(rules: RuleSet, columns: Iterable[Column] | None = None) -> list[str]:
    """The keys of the facts that it takes to label `columns`, or any entity."""
    types = set(_FACTS_BY_TYPE)
    if columns is not None:
        types &= {name for c in columns if holds_entities(rules, c) for name in c.extent}
    names = {name for kind in types for name in _FACTS_BY_TYPE[kind]}
    return [
        key for key, found in rules.relations.items() if found.in_library and found.name in names
    ]


class Labels:
    """Entities of all types have different numbers, so a number alone says what it is."""

    def __init__(self, facts: Database) -> None:
        self._facts = facts
        self._indices: dict[str, dict[Any, Sequence[Any]]] = {}

    def label(self, entity: int) -> str:
        for relation in ("function_name", "operand_text", "variable_name", "source_variable"):
            if found := self._about(relation, entity):
                return str(found[0])
        if found := self._about("block_number", entity):
            function = self.label(self._about("block", entity)[0])
            return f"{function}:{_BLOCK_NAMES.get(found[0], f'bb{found[0]}')}"
        if found := self._about("statement_text", entity):
            return str(found[0])
        if found := self._about("exception_region", entity):
            return f"{found[1]} region"
        if self._about("type_kind", entity):
            return self._type_label(entity)
        if found := self._about("node_kind", entity):
            details = [self._about(relation, entity) for relation in _NODE_DETAILS]
            text = "".join(str(detail[0]) for detail in details if detail)
            text = text or "".join(map(str, self._about("constant_value", entity)))
            return f"{found[0]} {text}".rstrip()
        if found := self._about("parse_kind", entity):
            return " ".join([*found, *self._about("parse_text", entity)])
        return f"#{entity}"

    def place(self, entity: int) -> SourceLine | None:
        """The line of a function, statement or node, or of the first statement of a block."""
        entity = self._first_statements.get(entity, entity)
        for relation in (
            "statement_location",
            "node_location",
            "parse_location",
            "function_location",
        ):
            if found := self._about(relation, entity):
                return found[0], found[1]
        return None

    def is_statement(self, entity: int) -> bool:
        return bool(self._about("statement_text", entity) or self._about("node_kind", entity))

    def _type_label(self, entity: int) -> str:
        kind = self._about("type_kind", entity)[0]
        name, element = self._about("type_name", entity), self._about("type_element", entity)
        if element:
            inner = self._type_label(element[0])
            return f"{inner} *" if kind == "pointer" else f"{kind} of {inner}"
        if name:
            return f"{kind} {name[0]}" if kind in ("struct", "union", "enum") else str(name[0])
        return ":".join(map(str, (kind, *self._about("type_width", entity))))

    @cached_property
    def _first_statements(self) -> dict[int, int]:
        located = self._index("statement_location")
        statements = sorted(self._index("statement").items(), key=lambda item: -item[1][1])
        return {block: statement for statement, (block, _) in statements if statement in located}

    def _about(self, relation: str, entity: int) -> Sequence[Any]:
        return self._index(relation).get(entity, ())

    def _index(self, relation: str) -> dict[Any, Sequence[Any]]:
        if relation not in self._indices:
            rows = rows_of(self._facts[relation]) if relation in self._facts else []
            self._indices[relation] = {row[0]: row[1:] for row in rows}
        return self._indices[relation]
