"""States the variables, functions and types that the source's trees refer to."""

import re
from functools import cache
from pathlib import Path

from ...facts.type_facts import Type
from ..front_end import UnitFacts
from .c_scopes import Symbol
from .ctype import INTEGRAL, CType, Record
from .literals import Value


def fits(value: Value | None) -> bool:
    return isinstance(value, int) and -(2**63) <= value < 2**63


class Entities:
    def __init__(self, facts: UnitFacts, byte: int) -> None:
        self.out = facts.out
        self.file_name = facts.file_name
        self.wants_locations = facts.out.wants("node_location")
        self._facts = facts
        self._byte = byte
        self._lines = cache(lambda file: _lines_of(facts.job.unit.directory / file))
        self._variables: dict[Symbol, int] = {}
        self._functions: dict[Symbol, int] = {}
        self._new_functions: list[Symbol] = []
        self._type_entities: dict[CType, int] = {}
        self._tagged: dict[Record, Type] = {}
        self._records: dict[Type, Record] = {}

    def variable(self, symbol: Symbol, is_declared: bool = False) -> int:
        if symbol not in self._variables:
            is_owned = is_declared and symbol.storage != "extern"
            self._variables[symbol] = self.out.entity() if is_owned else self.out.shared_entity()
            if not is_owned and symbol.storage in ("static", "extern"):
                line = symbol.coord and symbol.coord.line
                self.out.identify(self._variables[symbol], "source variable", symbol.name, line)
        return self._variables[symbol]

    def function(self, symbol: Symbol, entity: int | None = None) -> int:
        if symbol not in self._functions:
            if entity is None and not symbol.is_nested:
                entity = self._facts.functions_by_name.get(symbol.name)
            if entity is None:
                entity = self.out.shared_entity()
                self.out.identify(entity, "function", symbol.name)
                self._new_functions.append(symbol)
            self._functions[symbol] = entity
        return self._functions[symbol]

    def type(self, of: CType) -> int:
        """Gives a type's entity, or 0 if the type is not known."""
        if of not in self._type_entities:
            found = self._schema_type(of)
            self._type_entities[of] = self._facts.types.entity(found, self._members) if found else 0
        return self._type_entities[of]

    def finish(self) -> None:
        """States the variables and functions last, since a later declaration can add to them."""
        add = self.out.add
        for symbol, entity in self._variables.items():
            add("source_variable", entity, symbol.name, symbol.storage)
            if type_entity := self.type(symbol.type):
                add("declared_type", entity, type_entity)
            for qualifier in sorted(symbol.type.qualifiers):
                add("declared_qualifier", entity, qualifier)
            if symbol.coord:
                file = self.file_name(symbol.coord.file)
                add("declared_location", entity, file, symbol.coord.line)
            if symbol.is_aliased:
                add("aliased_variable", entity)
            if fits(symbol.value):
                add("declared_value", entity, symbol.value)
        for symbol in self._new_functions:
            self._describe_function(symbol, self._functions[symbol])
        by_name = {x.name: entity for x, entity in self._functions.items() if not x.is_nested}
        for symbol, entity in self._functions.items():
            if symbol.never_returns:
                add("declared_noreturn", entity)
            if symbol.alias_of in by_name:
                add("declared_alias", entity, by_name[symbol.alias_of])

    def _describe_function(self, symbol: Symbol, entity: int) -> None:
        add, coord = self.out.add, symbol.coord
        add("function_name", entity, symbol.name)
        if coord and self.out.wants("function_location"):
            column = _column(self._lines(coord.file), coord.line, symbol.name)
            add("function_location", entity, self.file_name(coord.file), coord.line, column)
        if symbol.type.element and (result := self.type(symbol.type.element)):
            add("return_type", entity, result)
        if symbol.storage == "static":
            add("static_function", entity)
        if symbol.type.variadic:
            add("variadic_function", entity)

    def _schema_type(self, of: CType) -> Type | None:
        if of.kind == "unknown":
            return None
        width = of.precision if of.kind in INTEGRAL else of.size and of.size * self._byte
        if of.record is None:
            element = self._schema_type(of.element) if of.element else None
            return Type(of.kind, of.name, width, of.unsigned, element, of.length)
        if of.record not in self._tagged:
            self._tagged[of.record] = Type(of.kind, of.name, width, of.unsigned)
            self._records[self._tagged[of.record]] = of.record
        return self._tagged[of.record]

    def _members(self, of: Type) -> list[tuple[str, Type]]:
        members = self._records[of].members if of in self._records else []
        typed = [(m.name, self._schema_type(m.type)) for m in members if not m.is_padding]
        return [(name, found) for name, found in typed if found]


def _column(lines: list[bytes], line: int, name: str) -> int:
    """Finds a name's column, which preprocessing loses. One from a macro is at the line's start."""
    text = b"".join(lines[line - 1 : line])
    spelled = re.escape(name.encode(errors="surrogateescape"))
    found = re.search(rb"\b%s\b(?=[\s)]*(\(|$))" % spelled, text) or re.search(rb"\S", text)
    return found.start() + 1 if found else 0


def _lines_of(path: Path) -> list[bytes]:
    try:
        return path.read_bytes().splitlines()
    except OSError:  # `#line` can name a file that is not there.
        return []
