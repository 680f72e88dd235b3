"""States the entities that the functions of a unit share: types, globals and callees."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ...toolchain.dwarf import DebugInfo, Entry
from ..front_end import UnitFacts
from .dump_operands import STRING
from .dump_reader import DumpedFunction
from .dump_syntax import Declaration, Operand, Place
from .dump_types import Type, Types
from .qualifiers import declares, spells

_ATTRIBUTE = re.compile(r"(?:\(\(|, )(always_inline|noinline|hot|cold|pure|const|weak)(?=[,)])")
_NUMBERED = re.compile(r"(.+)\.\d+")


@dataclass(slots=True)
class Symbol:
    entity: int
    type: Type | None
    """The type of a function is what it returns."""
    is_function: bool = False
    parameter_types: list[Type] = field(default_factory=list)
    is_volatile: bool = False


class Symbols:
    def __init__(
        self,
        facts: UnitFacts,
        debug: DebugInfo,
        types: Types,
        probe_result: Callable[[str], str | None],
        aliases: Mapping[str, str],
    ) -> None:
        self.out = facts.out
        self.debug = debug
        self.types = types
        self.file_name = facts.file_name
        self._facts = facts
        self._probe_result = probe_result
        self._aliases = aliases
        self._defined: dict[str, Symbol] = {}
        self._by_uid: dict[int, Symbol] = {}
        self._by_name: dict[str, Symbol] = {}
        self._named_in_sets: dict[int, int] = {}

    def unclaimed_definition(self, name: str, claimed: set[Entry]) -> Entry | None:
        """Finds the source function of a dumped one, or None for a clone that GCC made.

        Nested functions can share a name. Asked in order of uid, they come in source order.
        """
        entries = [e for e in self._function_entries(name) if e.is_definition and e not in claimed]
        entry = min(entries, key=lambda entry: entry.number("decl_line") or 0, default=None)
        if entry is not None:
            claimed.add(entry)
        return entry

    def origin_of(self, name: str) -> Entry | None:
        """Finds the source function that GCC made one such as `f.part.0` of."""
        stem, dot, suffix = name.partition(".")
        entries = self._function_entries(stem) if dot and suffix != "resolver" else []
        return next((entry for entry in entries if entry.is_definition), None)

    def offshoot(
        self, dumped: DumpedFunction, name: str, place: Place, result: Type | None
    ) -> Symbol:
        """Declares a function that GCC made of the one at `place`."""
        symbol = self.function(dumped.uid, name, None, result)
        if dumped.uid is None:
            self._by_name[dumped.name] = symbol
        self.state_place("function_location", symbol.entity, place)
        self.state_attributes(symbol, dumped.attributes)
        if ".simdclone" not in name:
            self.out.add("static_function", symbol.entity)
        return symbol

    def function(
        self, uid: int | None, name: str, entry: Entry | None, result: Type | None
    ) -> Symbol:
        out = self.out
        symbol = Symbol(out.shared_entity(), result, True)
        if uid is None:
            self._by_name[name] = symbol
        else:
            self._by_uid[uid] = symbol
        name = entry.get("name") if entry else name
        out.add("function_name", symbol.entity, name)
        if entry is None or entry.function is None or not entry.is_definition:
            self._facts.functions_by_name.setdefault(name, symbol.entity)
            out.identify(symbol.entity, "function", name)
            if entry is not None and entry.is_definition:
                self._defined.setdefault(name, symbol)
        self.state_type("return_type", symbol.entity, result)
        linkage = entry and entry.get("linkage_name")
        out.add("linkage_name", symbol.entity, linkage.lstrip("*") if linkage else name)
        if entry is not None:
            self.state_place("function_location", symbol.entity, entry.place)
            if not entry.get("external"):
                out.add("static_function", symbol.entity)
            if entry.get("noreturn"):
                out.add("function_attribute", symbol.entity, "noreturn")
            if entry.get("prototyped"):
                tags = [child.tag for child in entry.children]
                if "unspecified_parameters" in tags:
                    out.add("variadic_function", symbol.entity)
                parameters = [child for child in entry.children if child.tag == "formal_parameter"]
                symbol.parameter_types = [self.types.of(child) for child in parameters]
        return symbol

    def state_attributes(self, function: Symbol, heading: str) -> None:
        for name in dict.fromkeys(_ATTRIBUTE.findall(re.sub(STRING, "", heading))):
            if name == "weak":
                self.out.add("weak_function", function.entity)
            else:
                self.out.add("function_attribute", function.entity, name)

    def callee(self, operand: Operand, place: Place | None) -> Symbol:
        if known := self._by_uid.get(operand.number) or self._by_name.get(operand.name):
            return known
        if aliased := self._behind_alias(operand.name):
            return aliased
        entry = self.debug.visible(self._function_entries(operand.name), place)
        if entry is not None:
            return self.function(operand.number, operand.name, entry, self.types.of(entry))
        text = self._probe_result(operand.name)
        result = self.types.parse(text, None) if text else None
        return self.function(operand.number, operand.name, None, result)

    def static_local(self, declaration: Declaration, of: Type | None, at: Place | None) -> Symbol:
        """Gives a static local, which belongs to the unit since inlining carries it elsewhere."""
        symbol = self._by_uid.get(declaration.uid) or self._variable(
            declaration.uid, declaration.name, declaration.storage, of, at
        )
        symbol.is_volatile = spells("volatile", declaration.type_text)
        return symbol

    def undeclared(self, operand: Operand, place: Place | None) -> Symbol:
        """Gives a variable or function that a function mentions but does not declare."""
        if operand.number in self._by_uid:
            return self._by_uid[operand.number]
        name, debug = operand.name, self.debug
        # It may also be a static local of an inlined function, or a block's `extern`.
        entry = debug.visible(debug.named("object", name) or debug.named("local", name), place)
        if entry is None and (self._function_entries(name) or self._probe_result(name)):
            return self.callee(operand, place)
        if entry is None:
            return self._variable(operand.number, name, "static", None, None)
        if entry.tag == "subprogram":
            return self.callee(operand, place)
        storage = "extern" if entry.get("external") else "static"
        symbol = self._variable(operand.number, name, storage, self.types.of(entry), entry.place)
        symbol.is_volatile = declares("volatile", debug, entry)
        if declares("restrict", debug, entry):
            self.out.add("restrict_variable", symbol.entity)
        return symbol

    def named_in_set(self, uid: int) -> int:
        """Gives the variable for a uid in a points-to set, which a later function may yet name."""
        if uid in self._by_uid and not self._by_uid[uid].is_function:
            return self._by_uid[uid].entity
        if uid not in self._named_in_sets:
            self._named_in_sets[uid] = self.out.shared_entity()
        return self._named_in_sets[uid]

    def finish(self) -> None:
        for uid, entity in self._named_in_sets.items():
            self.out.add("variable", entity, "opaque")
            self.out.add("variable_name", entity, f"D.{uid}")

    def state_place(self, relation: str, entity: int, place: Place | None) -> None:
        if place is not None:
            self.out.add(relation, entity, self.file_name(place.file), place.line, place.column)

    def state_type(self, relation: str, entity: int, of: Type | None) -> None:
        if of is not None:
            self.out.add(relation, entity, self.type_entity(of))

    def type_entity(self, of: Type) -> int:
        types = self._facts.types
        return types.stated.get(of) or types.entity(of, self.types.members)

    def _behind_alias(self, name: str) -> Symbol | None:
        if (target := self._aliases.get(name)) is None:
            return None
        return self._behind_alias(target) or self._defined.get(target)

    def _function_entries(self, name: str) -> list[Entry]:
        debug = self.debug
        entries = debug.named("linkage", name.lstrip("*")) or debug.named("object", name)
        if not entries and (numbered := _NUMBERED.fullmatch(name)):
            entries = [entry for entry in debug.named("object", numbered[1]) if entry.function]
        return [entry for entry in entries if entry.tag == "subprogram"]

    def _variable(
        self, uid: int, name: str, storage: str, of: Type | None, place: Place | None
    ) -> Symbol:
        entity = self._named_in_sets.pop(uid, None) or self.out.shared_entity()
        if name:
            self.out.identify(entity, "variable", name, storage == "static" and place and place[1:])
        self.out.add("variable", entity, storage)
        self.out.add("variable_name", entity, name or f"D.{uid}")
        self.state_type("variable_type", entity, of)
        self.state_place("variable_location", entity, place)
        symbol = self._by_uid[uid] = Symbol(entity, of)
        return symbol
