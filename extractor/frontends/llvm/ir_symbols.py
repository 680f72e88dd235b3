"""States the symbols that a linker joins, and the addresses in their initial values."""

import re
from collections.abc import Collection, Iterator

from ..front_end import UnitFacts
from .ir_module import Function, Module
from .ir_names import plain_name
from .ir_syntax import split, typed

_SYMBOL = re.compile(r"@[^\s,()\[\]{}<>]+")

Member = tuple[str, int, int]
"""A member is known by its struct's name and width, and by its position."""

_NO_MEMBER: Member = "", 0, 0


class Symbols:
    def __init__(self, facts: UnitFacts, module: Module) -> None:
        self._facts, self._out, self._module = facts, facts.out, module
        self._entities: dict[Function | str, int] = {}

    def state(self, with_rows: Collection[Function]) -> None:
        module, out = self._module, self._out
        for function in with_rows:
            entity = module.function_entity(function.symbol)
            out.add("symbol_function", self._function(function), entity)
            if function.is_weak:
                out.add("weak_function", entity)
        for symbol in module.variable_symbols():
            self._state_variable(symbol)
        unseen = [x.body or "" for x in module.definitions if module.stand_in(x) not in with_rows]
        for entity in set(self._mentioned(" ".join([*unseen, *module.opaque_constants]))):
            out.add("symbol_flag", entity, "used_unseen")

    def _state_variable(self, symbol: str) -> None:
        module, out = self._module, self._out
        entity, stored = self._variable(symbol), module.storage_of(symbol)
        file = self._facts.own_file
        if stored.is_external:
            out.add("symbol_flag", entity, "external")
        elif stored.declared and stored.declared.line:
            file = self._facts.file_name(stored.declared.path)
        out.add("symbol_name", entity, file, plain_name(symbol))
        out.add("symbol_flag", entity, "variable")
        if stored.is_writable:
            out.add("symbol_flag", entity, "writable")
        if symbol in module.stated_variables:
            out.add("symbol_variable", entity, module.variable(symbol))
        if stored.initial_value:
            if not stored.is_weak:
                out.add("symbol_flag", entity, "defined")
            for member, target in set(self._addresses(stored.initial_value, _NO_MEMBER)):
                out.add("initial_address", entity, *member, target)

    def _addresses(self, constant: str, member: Member) -> Iterator[tuple[Member, int]]:
        if "@" not in constant:
            return
        of, value = typed(constant)
        if value[0] not in "[{<":
            yield from ((member, target) for target in self._mentioned(value))
            return
        shape = self._module.types.shape(of)
        parts = split((value[2:-2] if value.startswith("<{") else value[1:-1]).strip())
        for position, part in enumerate(parts, 1):
            if shape.kind == "struct" and shape.name and shape.size:
                yield from self._addresses(part, (shape.name, shape.size * 8, position))
            else:
                yield from self._addresses(part, member if shape.element else _NO_MEMBER)

    def _mentioned(self, text: str) -> Iterator[int]:
        module = self._module
        for symbol in dict.fromkeys(_SYMBOL.findall(text)):
            if function := module.function_named(symbol):
                yield self._function(module.stand_in(function))
            elif symbol in module.aliases:
                yield from self._mentioned(module.aliases[symbol])
            elif module.is_variable(symbol):
                yield self._variable(symbol)

    def _variable(self, symbol: str) -> int:
        if symbol not in self._entities:
            self._entities[symbol] = self._out.shared_entity()
        return self._entities[symbol]

    def _function(self, function: Function) -> int:
        if function not in self._entities:
            entity = self._entities[function] = self._out.shared_entity()
            if not function.is_static:
                self._out.add("symbol_name", entity, self._facts.own_file, function.symbol_text)
                self._out.add("symbol_flag", entity, "external")
        return self._entities[function]
