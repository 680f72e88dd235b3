"""States the variables and operands of one function."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from ...facts.fact_columns import FactWriter
from ...toolchain.dwarf import Entry
from .dump_operands import STRING
from .dump_symbols import Symbol, Symbols
from .dump_syntax import Declaration, Function, Operand, Place, Statement
from .dump_types import Type
from .homonyms import Evidence, assign_homonyms
from .qualifiers import points_to_volatile, spells

_UID = re.compile(r"D_(?<=[\w$]D_)\d+(?:ptD\.\d+)?\b")
_STRING_OR_UID = re.compile(f"({STRING})|{_UID.pattern}")
_REGISTER_KINDS = {"integer", "boolean", "enum", "float", "fixed", "complex", "vector", "pointer"}
_DECLARATION_KINDS = ("decl", "const_decl")


def readable(text: str) -> str:
    """Removes the uids that follow names in a dump's text."""
    if "D_" not in text:
        return text
    if '"' in text:
        return _STRING_OR_UID.sub(lambda found: found[1] or "", text)
    return _UID.sub("", text)


def as_number(value: object) -> int | None:
    if not isinstance(value, int) or not -(2**63) <= value < 2**64:
        return None
    return value - 2**64 if value >= 2**63 else value


class _OperandRows:
    def __init__(self, out: FactWriter) -> None:
        self.operand_kind = out.values_of("operand_kind", 2)
        self.operand_text = out.values_of("operand_text", 2)
        self.operand_type = out.values_of("operand_type", 2)
        self.operand_variable = out.values_of("operand_variable", 2)
        self.variable = out.values_of("variable", 2)
        self.variable_function = out.values_of("variable_function", 2)
        self.variable_name = out.values_of("variable_name", 2)
        self.variable_type = out.values_of("variable_type", 2)


class Values:
    def __init__(self, function: Function, symbol: Symbol, entry: Entry, symbols: Symbols) -> None:
        self._function = function
        self._symbol = symbol
        self._symbols = symbols
        self._types = symbols.types
        self._out = symbols.out
        self._place = entry.place
        self._declarations = {d.uid: d for d in function.parameters + function.locals}
        self._source_places = _unique_places(entry)
        self._variables: dict[int, Symbol] = {}
        self.stated: dict[Operand, int] = {}
        self._rows = _OperandRows(symbols.out)
        self._operand_types: dict[Operand, Type | None] = {}
        self._owners: dict[Operand, Declaration] = {}
        self._by_name: dict[str, list[Declaration]] = defaultdict(list)
        for declaration in self._declarations.values():
            self._by_name[declaration.name].append(declaration)

        statements = [statement for block in function.blocks for statement in block.statements]
        self._first_places = self._find_first_places(statements)
        self._find_owners(statements)
        for position, parameter in enumerate(function.parameters, 1):
            self._out.add("parameter", symbol.entity, position, self.variable(parameter).entity)

    def entity(self, operand: Operand, place: Place | None) -> int:
        return self.stated.get(operand) or self._state(operand, place)

    def type_of(self, operand: Operand, place: Place | None) -> Type | None:
        if operand not in self._operand_types:
            self._operand_types[operand] = self._find_type(operand, place)
        return self._operand_types[operand]

    def variable(self, declaration: Declaration) -> Symbol:
        if declaration.uid not in self._variables:
            of = self._declared_type(declaration)
            place = self._source_places.get(declaration.name)
            if declaration.storage in ("static", "extern"):
                symbol = self._symbols.static_local(declaration, of, place)
            else:
                name = declaration.name or f"D.{declaration.uid}"
                symbol = self._local(name, _storage(declaration), of)
                symbol.is_volatile = spells("volatile", declaration.type_text)
                if spells("restrict", declaration.type_text):
                    self._out.add("restrict_variable", symbol.entity)
                if self._is_first_of_its_name(declaration):
                    self._symbols.state_place("variable_location", symbol.entity, place)
            self._variables[declaration.uid] = symbol
        return self._variables[declaration.uid]

    def is_direct(self, callee: Operand) -> bool:
        """Tells whether a callee is a function. Before SSA form, it may also be a local pointer."""
        return callee.kind == "decl" and callee.number not in self._declarations

    def names_function(self, operand: Operand, place: Place | None) -> bool:
        return self.is_direct(operand) and self._symbols.undeclared(operand, place).is_function

    def set_type(self, operand: Operand, of: Type) -> None:
        self._operand_types[operand] = of

    def expected_types(self, statement: Statement) -> Iterator[tuple[Operand, Type]]:
        if statement.kind == "return" and self._symbol.type:
            yield from ((value, self._symbol.type) for value in statement.inputs)
        elif statement.code == "bit_insert_expr":
            if position_type := self._types.parse("bitsizetype", None):
                yield statement.inputs[2], position_type
        elif statement.callee and self.is_direct(statement.callee):
            callee = self._symbols.callee(statement.callee, statement.place)
            if callee.type:
                yield from ((result, callee.type) for result in statement.results)
            for argument, of in zip(statement.inputs, callee.parameter_types, strict=False):
                # Some targets pass a narrow integer as an int.
                if (of.width or 0) >= 32:
                    yield argument, of

    def _state(self, operand: Operand, place: Place | None) -> int:
        out, rows, kind = self._out, self._rows, operand.kind
        entity = self.stated[operand] = out.entity()
        of = self.type_of(operand, place)
        if kind == "ssa_name":
            owner = self._owners.get(operand)
            symbol = self.variable(owner) if owner else self._local(operand.text, "temporary", of)
            rows.operand_variable += entity, symbol.entity
        elif kind in _DECLARATION_KINDS:
            kind = self._state_declaration(entity, operand, place)
        elif kind == "result_decl":
            out.add("operand_variable", entity, self._local(operand.name, "temporary", of).entity)
        elif operand.value is not None:
            self._state_constant(entity, operand.value)
        elif kind == "component_ref":
            out.add("operand_field", entity, operand.name)
        elif kind.endswith("mem_ref"):
            out.add("operand_offset", entity, as_number(operand.number) or 0)
        if "(D)" in operand.text and kind in ("ssa_name", "memory_state"):
            out.add("default_definition", entity)
        rows.operand_kind += entity, kind
        if kind != "ssa_name" and self._is_volatile(operand, place):
            out.add("volatile_operand", entity)
        rows.operand_text += entity, readable(operand.text)
        if of is not None:
            rows.operand_type += entity, self._symbols.type_entity(of)
        if operand.parts:
            for position, part in enumerate(operand.parts, 1):
                out.add("operand_part", entity, position, self.entity(part, place))
        return entity

    def _is_volatile(self, operand: Operand, place: Place | None) -> bool:
        if operand.kind == "decl":
            return self._symbol_of(operand, place).is_volatile
        if operand.kind == "component_ref":
            whole = self.type_of(operand.parts[0], place)
            return self._types.is_volatile_member(whole, operand.name)
        if not operand.kind.endswith("mem_ref"):
            return False
        if operand.type_text:
            return spells("volatile", operand.type_text)
        pointer = operand.parts[0]
        owner = self._owners.get(pointer) or self._declarations.get(pointer.number)
        nameless = self._function.ssa_type_texts.get(pointer.text)
        return points_to_volatile(nameless or (owner.type_text if owner else pointer.type_text))

    def _state_declaration(self, entity: int, operand: Operand, place: Place | None) -> str:
        if operand.kind == "const_decl":
            return operand.kind
        symbol = self._symbol_of(operand, place)
        if symbol.is_function:
            self._out.add("operand_function", entity, symbol.entity)
            return "function_decl"
        self._out.add("operand_variable", entity, symbol.entity)
        declaration = self._declarations.get(operand.number)
        is_parameter = declaration and declaration.storage in ("parameter", "chain")
        return "parm_decl" if is_parameter else "var_decl"

    def _state_constant(self, entity: int, value: int | float | str) -> None:
        if isinstance(value, str):
            self._out.add("string_value", entity, value)
        elif isinstance(value, float):
            if math.isfinite(value):
                self._out.add("float_value", entity, value)
        elif (number := as_number(value)) is not None:
            self._out.add("integer_value", entity, number)

    def _local(self, name: str, storage: str, of: Type | None) -> Symbol:
        entity, rows = self._out.entity(), self._rows
        rows.variable += entity, storage
        rows.variable_name += entity, name
        rows.variable_function += entity, self._symbol.entity
        if of is not None:
            rows.variable_type += entity, self._symbols.type_entity(of)
        return Symbol(entity, of)

    def _symbol_of(self, operand: Operand, place: Place | None) -> Symbol:
        declaration = self._declarations.get(operand.number)
        if declaration is not None:
            return self.variable(declaration)
        return self._symbols.undeclared(operand, place)

    def _find_type(self, operand: Operand, place: Place | None) -> Type | None:
        types, kind = self._types, operand.kind
        if kind == "ssa_name":
            if owner := self._owners.get(operand):
                return self._declared_type(owner)
            text = self._function.ssa_type_texts.get(operand.text)
            return types.parse(text, place) if text else None
        if operand.type_text:
            return types.parse(operand.type_text, place)
        if operand.parts:
            return types.of_reference(operand, self.type_of(operand.parts[0], place))
        if kind == "decl":
            symbol = self._symbol_of(operand, place)
            return types.function_returning(symbol.type) if symbol.is_function else symbol.type
        if kind == "string_cst":
            return types.array_of(types.parse("char", None), None)
        return self._symbol.type if kind == "result_decl" else None

    def _declared_type(self, declaration: Declaration) -> Type | None:
        place = self._first_places.get(declaration.name, self._place)
        if declaration.storage == "parameter":
            place = self._place and self._place._replace(line=0)
        return self._types.parse(declaration.type_text, place)

    def _find_first_places(self, statements: list[Statement]) -> dict[str, Place]:
        """Finds where each variable is first set, which decides what a shadowed typedef means."""
        return {
            result.name: statement.place
            for statement in reversed(statements)
            if statement.place
            for result in statement.results
        }

    def _is_first_of_its_name(self, declaration: Declaration) -> bool:
        """Tells a variable from the copies that inlining makes, which have higher uids."""
        return all(
            other.uid >= declaration.uid for other in self._by_name.get(declaration.name, ())
        )

    def _find_owners(self, statements: list[Statement]) -> None:
        """Finds the variable of each named SSA name."""
        function = self._function
        in_memory = {o.number for o in function.operands.values() if o.kind == "decl"}

        open_names = {}
        candidates_of: dict[str, list[tuple[Declaration, Type | None]]] = {}
        for operand in function.operands.values():
            if operand.kind != "ssa_name" or not operand.name:
                continue
            if operand.text in function.initial_values:
                self._owners[operand] = self._declarations[function.initial_values[operand.text][0]]
                continue
            if operand.name not in candidates_of:
                candidates_of[operand.name] = self._candidates(operand.name, in_memory)
            candidates = candidates_of[operand.name]
            if len(candidates) > 1:
                open_names[operand] = candidates
            elif candidates:
                self._owners[operand] = candidates[0][0]
        if open_names:
            evidence = Evidence(self._types, self.type_of, self.expected_types)
            self._owners |= assign_homonyms(open_names, statements, evidence)

    def _candidates(self, name: str, in_memory: set[int]) -> list[tuple[Declaration, Type | None]]:
        typed = [(found, self._declared_type(found)) for found in self._by_name.get(name, ())]
        registers = [
            (found, of)
            for found, of in typed
            if found.uid not in in_memory
            and found.storage not in ("static", "extern")
            and (of is None or of.kind in _REGISTER_KINDS)
        ]
        return registers or typed


def _storage(declaration: Declaration) -> str:
    if declaration.storage == "parameter":
        return "parameter"
    # GCC's own variables have no name, or one that C does not allow.
    return "local" if declaration.name.isidentifier() else "temporary"


def _unique_places(function: Entry) -> dict[str, Place | None]:
    places: dict[str, Place | None] = {}
    for entry in function.descendants():
        if entry.tag in ("variable", "formal_parameter"):
            name = entry.get("name")
            places[name] = None if name in places else entry.place
    return places
