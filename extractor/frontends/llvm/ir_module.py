"""Holds what a module's functions share: each other, global variables, types and attributes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ...facts.fact_columns import FactWriter
from ...project.path_names import printable
from ..front_end import UnitFacts
from .ir_metadata import Declared, Metadata
from .ir_names import demangled, library_name, plain_name, string_text
from .ir_syntax import closing, guard, leading_type, split, typed
from .ir_types import Types
from .pending_facts import Draft

_LAYOUT = re.compile(r'^target datalayout = "(.*)"', re.MULTILINE)
_NAMED_TYPE = re.compile(r"^(%\S+) = type (.*)", re.MULTILINE)
_GLOBAL = re.compile(r"^(@\S+) = ((?:\S+ )*?)(global|constant|alias|ifunc) (.*)", re.MULTILINE)
_FUNCTION = re.compile(r"^(?:define|declare) (.*? )(@[^\s(]+)(.*)", re.MULTILINE)
_ATTRIBUTES = re.compile(r"^attributes (#\d+) = \{ (.*) \}", re.MULTILINE)
_MEMORY = re.compile(r"memory\((.*?)\)")
_DEBUG_NODE = re.compile(r"!dbg (!\d+)")
_ATTRIBUTE_NAMES = {
    "alwaysinline": "always_inline", "noinline": "noinline", "hot": "hot", "cold": "cold",
    "noreturn": "noreturn",
}  # fmt: skip
_OWN_LINKAGES = frozenset(("internal", "private"))
_SHARED_LINKAGES = frozenset(("linkonce", "linkonce_odr", "weak_odr", "available_externally"))
_DECLARING_LINKAGES = frozenset(("external", "extern_weak"))
_REPLACEABLE_LINKAGES = frozenset(("weak", "linkonce"))
ANY_EFFECT = frozenset(("read", "write"))


@dataclass(slots=True, eq=False)
class Function:
    symbol: str
    head: list[str]
    parameters: list[str]
    attributes: str
    declared: Declared | None
    body: str | None
    name: str = ""

    @property
    def symbol_text(self) -> str:
        return plain_name(self.symbol)

    @property
    def first_label(self) -> str:
        """Gives the label of the first block, for when the text has none."""
        return f"%{sum(text.rpartition('%')[2].isdigit() for text in self.parameters)}"

    @property
    def is_public(self) -> bool:
        return not (self.is_static or self.is_mergeable)

    @property
    def is_static(self) -> bool:
        return not _OWN_LINKAGES.isdisjoint(self.head)

    @property
    def is_mergeable(self) -> bool:
        return not _SHARED_LINKAGES.isdisjoint(self.head)

    @property
    def is_weak(self) -> bool:
        return not _REPLACEABLE_LINKAGES.isdisjoint(self.head)


class Global(NamedTuple):
    type: str
    string: str | None
    """A string literal has its text here."""


class Storage(NamedTuple):
    is_external: bool
    is_writable: bool
    is_weak: bool
    initial_value: str
    """The value follows its type. The text is empty for a variable that is only declared."""
    declared: Declared | None


class Module:
    def __init__(self, text: str, facts: UnitFacts) -> None:
        self.out, self._facts = facts.out, facts
        code, _, metadata = text.partition("\n!")
        self.metadata = Metadata(f"!{metadata}", facts.file_name)
        layout = _LAYOUT.search(code)
        code = guard(code)
        self.types = Types(self.out, layout[1] if layout else "", dict(_NAMED_TYPE.findall(code)))
        self._groups: dict[str, str] = dict(_ATTRIBUTES.findall(code))
        self._globals = {found[1]: found for found in _GLOBAL.finditer(code)}
        self.functions = {x[2]: self._read_function(x, code) for x in _FUNCTION.finditer(code)}
        self.definitions = [each for each in self.functions.values() if each.body is not None]
        self.aliases = {k: _pointee(x) for k, x in self._globals.items() if x[3] == "alias"}
        self.ifuncs = {k: _read_ifunc(x) for k, x in self._globals.items() if x[3] == "ifunc"}
        self.resolvers = {
            ifunc: self.function_named(_pointee(self._globals[symbol]))
            for symbol, ifunc in self.ifuncs.items()
        }
        self.stand_ins: dict[Function, Function] = {}
        """Gives each clone, as of a constructor, the one that has the row."""
        self.stated_variables: set[str] = set()
        self.opaque_constants: list[str] = []
        """The facts do not tell which symbols these operands mention."""
        self._entities: dict[Function | str, int] = {}
        self._linked: set[str] = set()
        self._lender: Module | None = None
        self._borrowed: Mapping[Function, Function] = {}
        self.global_named = cache(self._global_named)
        self.variable = cache(self._variable)
        self.effects = cache(self._effects)

    def sibling(self, text: str) -> "Module":
        """Reads another text of this module, with the same entities for its types."""
        other = Module(text, self._facts)
        other.types = self.types
        return other

    def borrow(self, lender: "Module", functions: Mapping[Function, Function]) -> None:
        """Uses the entities of another compilation for these functions, and for its variables."""
        self._lender, self._borrowed = lender, functions

    def declarations(self) -> list[str]:
        """Lists the declared symbols, without unused intrinsics that loading or passes left."""
        code = "".join(each.body or "" for each in self.definitions)
        symbols = (each.symbol for each in self.functions.values() if each.body is None)
        return [x for x in symbols if not x.startswith("@llvm.") or f"{x}(" in code]

    def function_named(self, symbol: str) -> Function | None:
        """Gives the function that a constant is, or is an alias of."""
        while symbol in self.aliases:
            symbol = self.aliases[symbol]
        return self.functions.get(symbol) or self.ifuncs.get(symbol)

    def is_variable(self, symbol: str) -> bool:
        """Tells whether a symbol is data other than a string literal."""
        found = self._globals.get(symbol)
        is_data = found is not None and found[3] in ("global", "constant")
        return is_data and self.global_named(symbol).string is None

    def variable_symbols(self) -> list[str]:
        return list(filter(self.is_variable, self._globals))

    def storage_of(self, symbol: str) -> Storage:
        _, words, kind, rest = self._globals[symbol].groups()
        node, linkage = _DEBUG_NODE.search(rest), words.split()
        return Storage(
            _OWN_LINKAGES.isdisjoint(linkage),
            kind == "global",
            not _REPLACEABLE_LINKAGES.isdisjoint(linkage),
            split(rest)[0] if _DECLARING_LINKAGES.isdisjoint(linkage) else "",
            self.metadata.declared(node[1]) if node else None,
        )

    def stand_in(self, function: Function) -> Function:
        return self.stand_ins.get(function, function)

    def may_be_replaced(self, alias: str) -> bool:
        """Tells whether the linker may give an alias's name to other code."""
        while alias in self.aliases:
            if not _REPLACEABLE_LINKAGES.isdisjoint(self._globals[alias][2].split()):
                return True
            alias = self.aliases[alias]
        return False

    def function_entity(self, symbol: str) -> int:
        function = self.function_named(symbol)
        assert function is not None
        if self._lender and function in self._borrowed:
            return self._lender.function_entity(self._borrowed[function].symbol)
        function = self.stand_in(function)
        in_library = library_name(symbol) if symbol.startswith("@llvm.") else None
        if in_library:
            function = self.functions.get(f"@{in_library}", function)
        key = in_library if in_library and function.symbol == symbol else function
        if key not in self._entities:
            self._entities[key] = self.out.shared_entity()
            name = function.name or in_library or demangled(plain_name(function.symbol))
            self._state_function(self._entities[key], function, name)
        for each in {symbol, function.symbol} - self._linked:
            self._linked.add(each)
            self.out.add("linkage_name", self._entities[key], plain_name(each))
        return self._entities[key]

    def has_attribute(self, group: str, attribute: str) -> bool:
        return attribute in self._groups.get(group, "").split()

    def _effects(self, group: str) -> frozenset[str]:
        """Tells whether code with a group's attributes may "read" and "write" memory."""
        if not (found := _MEMORY.search(self._groups.get(group, ""))):
            return ANY_EFFECT
        return frozenset(effect for effect in ANY_EFFECT if effect in found[1])

    def _read_function(self, found: re.Match[str], code: str) -> Function:
        rest = found[3]
        end = closing(rest)
        group, node = re.search(r" (#\d+)", rest[end:]), _DEBUG_NODE.search(found[0])
        is_defined = found[0].startswith("define")
        return Function(
            found[2],
            split(found[1].strip(), " "),
            split(rest[1 : end - 1]) if end > 2 else [],
            group[1] if group else "",
            self.metadata.declared(node[1]) if node else None,
            code[found.end() : code.index("\n}", found.end())] if is_defined else None,
        )

    def _state_function(self, entity: int, function: Function, name: str) -> None:
        out, group = self.out, function.attributes
        out.add("function_name", entity, name)
        out.add("return_type", entity, self.types.entity(function.head[-1]))
        if declared := function.declared:
            file = self._facts.file_name(declared.path)
            out.add("function_location", entity, file, declared.line, 0)
        elif function.name:
            out.add("function_location", entity, self._facts.own_file, 0, 0)
        for relation, holds in (
            ("static_function", function.is_static),
            ("variadic_function", function.parameters[-1:] == ["..."]),
            ("mergeable_definition", function.is_mergeable),
            ("inline_function", self.has_attribute(group, "inlinehint")),
        ):
            if holds:
                out.add(relation, entity)
        names = [x for own, x in _ATTRIBUTE_NAMES.items() if self.has_attribute(group, own)]
        if self.has_attribute(group, "optnone"):  # It implies `noinline`.
            names = [name for name in names if name != "noinline"]
        if "write" not in (effects := self.effects(group)):
            names.append("pure" if effects else "const")
        for attribute in names:
            out.add("function_attribute", entity, attribute)

    def _global_named(self, symbol: str) -> Global:
        _, words, kind, rest = self._globals[symbol].groups()
        own_type = leading_type(rest)
        value = rest[len(own_type) + 1 :].partition(",")[0]
        is_literal = kind == "constant" and " unnamed_addr " in f" {words}"
        if is_literal and value.startswith('c"'):
            return Global(own_type, string_text(value))
        is_empty = is_literal and (own_type, value) == ("[1 x i8]", "zeroinitializer")
        return Global(own_type, "" if is_empty else None)

    def _variable(self, symbol: str) -> int:
        self.stated_variables.add(symbol)
        if self._lender and symbol in self._lender._globals and "$_" not in plain_name(symbol):
            return self._lender.variable(symbol)
        out, (_, words, _, rest) = self.out, self._globals[symbol].groups()
        entity, node = out.shared_entity(), _DEBUG_NODE.search(rest)
        declared = self.metadata.declared(node[1]) if node else None
        out.add(
            "variable", entity, "extern" if _OWN_LINKAGES.isdisjoint(words.split()) else "static"
        )
        out.add("variable_type", entity, self.types.entity(self.global_named(symbol).type))
        self.name_variable(out, entity, demangled(plain_name(symbol)), declared)
        return entity

    def name_variable(
        self, out: FactWriter | Draft, entity: int, own_name: str, declared: Declared | None
    ) -> None:
        name = printable(declared.name) if declared and declared.name else own_name
        out.add("variable_name", entity, name)
        if declared and declared.line:
            file = self._facts.file_name(declared.path)
            out.add("variable_location", entity, file, declared.line, 0)


def _pointee(alias: re.Match[str]) -> str:
    """Gives an alias's target. LLVM prints a type before a name, and none before an expression."""
    text = split(alias[4])[1]
    return typed(text)[1] if text.startswith(("ptr ", "ptr(")) else text


def _read_ifunc(found: re.Match[str]) -> Function:
    returned, *rest = split(split(found[4])[0], " ")
    parameters = split(rest[0][1:-1]) if rest and rest[0] != "()" else []
    return Function(found[1], [*found[2].split(), returned], parameters, "", None, None)
