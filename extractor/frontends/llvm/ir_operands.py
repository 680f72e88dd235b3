"""States the operands and the variables of one function."""

import math
import struct
from collections.abc import Mapping

from .ir_metadata import Declared
from .ir_module import Module
from .ir_names import plain_name
from .ir_pointers import SUM, Memory, Piece, Pointers, Reference, Whole, is_constant
from .ir_syntax import Typed, unguard
from .pending_facts import Draft

INTEGER_WORDS = {"true": 1, "false": 0, "null": 0}
_LONGEST_TEXT = 200


class Operands:
    def __init__(
        self, module: Module, owner: int, out: Draft, declared: Mapping[str, Declared]
    ) -> None:
        """`declared` has what debug information says of parameters and stack slots."""
        self._module, self._out, self._owner = module, out, owner
        self._declared, self._type = declared, module.types.entity
        self.pointers = Pointers(module)
        self.registers: dict[str, int] = {}
        self.wanted: list[Typed] = []
        """These pointers are used as values, so an instruction has to compute them."""
        self._others: dict[object, int] = {}
        self._texts: dict[int, str] = {}
        self._volatile: set[int] = set()
        values = self._out.values_of
        self._kinds, self._types = values("operand_kind", 2), values("operand_type", 2)
        self._written, self._links = values("operand_text", 2), values("operand_variable", 2)
        self._variables, self._names = values("variable", 2), values("variable_name", 2)
        self._variable_types = values("variable_type", 2)
        self._homes = values("variable_function", 2)

    def value(self, operand: Typed) -> int:
        text = operand[1]
        if text[0] == "%":
            return self.registers.get(text) or self._register(operand)
        if operand not in self._others:
            self._others[operand] = self._constant(operand)
        return self._others[operand]

    def result(self, name: str, of: str) -> int:
        if name in self.registers:
            return self.registers[name]
        out, kind = self._out, self._type(of)
        entity = self.registers[name] = out.entity()
        variable = out.entity()
        text = self._texts[entity] = unguard(name) if name[1] == '"' else name
        self._kinds += entity, "ssa_name"
        self._types += entity, kind
        self._written += entity, text
        self._links += entity, variable
        self._variables += variable, "temporary"
        self._names += variable, text
        self._variable_types += variable, kind
        self._homes += variable, self._owner
        return entity

    def parameter(self, name: str, of: str) -> tuple[int, int]:
        entity = self.registers[name] = self._new("ssa_name", of, unguard(name))
        variable = self._local(name, of, "parameter")
        self._links += entity, variable
        self._out.add("default_definition", entity)
        return entity, variable

    def memory(self, pointer: Typed, of: str, is_volatile: bool) -> int:
        entity = self.reference(self.pointers.reference(pointer, of))
        if is_volatile and entity not in self._volatile:
            self._volatile.add(entity)
            self._out.add("volatile_operand", entity)
        return entity

    def reference(self, reference: Reference) -> int:
        key = type(reference), reference
        if key not in self._others:
            if isinstance(reference, Whole):
                self._others[key] = self._whole(reference)
            elif isinstance(reference, Memory):
                self._others[key] = self._memory(reference)
            else:
                self._others[key] = self._piece(reference)
        return self._others[key]

    def address(self, reference: Reference, of: str = "ptr") -> int:
        whole = self.reference(reference)
        if (key := ("&", whole)) not in self._others:
            entity = self._others[key] = self._new("addr_expr", of, f"&{self._texts[whole]}")
            self._out.add("operand_part", entity, 1, whole)
        return self._others[key]

    def _new(self, kind: str, of: str, text: str) -> int:
        entity = self._out.entity()
        self._texts[entity] = text = text[:_LONGEST_TEXT]
        self._kinds += entity, kind
        self._types += entity, self._type(of)
        self._written += entity, text
        return entity

    def _local(self, name: str, of: str, storage: str) -> int:
        variable = self._out.entity()
        self._variables += variable, storage
        self._variable_types += variable, self._type(of)
        self._homes += variable, self._owner
        own_name = name if name[1].isdigit() else plain_name(name)
        self._module.name_variable(self._out, variable, own_name, self._declared.get(name))
        return variable

    def _register(self, operand: Typed) -> int:
        of, name = operand
        target = self.pointers.targets.get(name)
        if target is None:
            return self.result(name.removesuffix(SUM) if self._is_own_sum(name) else name, of)
        if is_constant(target):
            self.registers[name] = self._constant_address(target, of)
        elif isinstance(target, Piece) or target.offset or target.base == operand:
            self.wanted.append(operand)
            return self.result(name, of)
        elif target.base[1] == name + SUM:
            return self.result(name, of)
        else:
            self.registers[name] = self.value(target.base)
        return self.registers[name]

    def _is_own_sum(self, name: str) -> bool:
        """Tells whether a `getelementptr` has no further index, so that the sum is its result."""
        target = name.endswith(SUM) and self.pointers.targets[name.removesuffix(SUM)]
        return isinstance(target, Memory)

    def _constant_address(self, target: Memory | Piece, of: str) -> int:
        if isinstance(target, Piece):
            return self.address(target, of)
        assert isinstance(target.base, Whole)
        return self.address(target._replace(type="i8") if target.offset else target.base, of)

    def _constant(self, operand: Typed) -> int:
        of, text = operand
        kind = self._module.types.shape(of).kind
        if text in ("undef", "poison"):
            return self._new("undefined", of, text)
        if text in INTEGER_WORDS or (kind == "integer" and text[0] in "-0123456789"):
            entity = self._new("integer_cst", of, text)
            if -(2**63) <= (value := integer_of(text)) < 2**63:
                self._out.add("integer_value", entity, value)
            return entity
        if kind == "float" and " " not in text:
            entity = self._new("real_cst", of, text)
            if math.isfinite(number := _real_of(text)):
                self._out.add("float_value", entity, number)
            return entity
        if kind == "pointer" and is_constant(target := self.pointers.target(operand)):
            return self._constant_address(target, of)
        self._module.opaque_constants.append(text)
        kinds = {"vector": "vector_cst", "array": "constructor", "struct": "constructor"}
        return self._new(kinds.get(kind, "constant_expression"), of, unguard(text))

    def _whole(self, whole: Whole) -> int:
        (name, of), module = whole, self._module
        if of == "function":
            entity = self._new("function_decl", of, unguard(name))
            self._out.add("operand_function", entity, module.function_entity(name))
        elif name[0] == "@" and (string := module.global_named(name).string) is not None:
            entity = self._new("string_cst", of, f'"{string}"')
            self._out.add("string_value", entity, string)
        else:
            entity = self._new("var_decl", of, unguard(name))
            variable = module.variable(name) if name[0] == "@" else self._local(name, of, "local")
            self._links += entity, variable
        return entity

    def _memory(self, memory: Memory) -> int:
        base, offset, of = memory
        pointer = self.address(base) if isinstance(base, Whole) else self.value(base)
        text = f"*({self._texts[pointer]} + {offset})" if offset else f"*{self._texts[pointer]}"
        entity = self._new("mem_ref", of, text)
        self._out.add("operand_part", entity, 1, pointer)
        self._out.add("operand_offset", entity, offset)
        return entity

    def _piece(self, piece: Piece) -> int:
        out, whole = self._out, self.reference(piece.whole)
        text = self._texts[whole]
        text = f"({text})" if text[0] == "*" else text
        if isinstance(piece.choice, str):
            name = unguard(piece.choice)
            entity = self._new("component_ref", piece.type, f"{text}.{name}")
            out.add("operand_field", entity, name)
        else:
            index = self.value(piece.choice)
            entity = self._new("array_ref", piece.type, f"{text}[{self._texts[index]}]")
            out.add("operand_part", entity, 2, index)
        out.add("operand_part", entity, 1, whole)
        return entity


def integer_of(text: str) -> int:
    return INTEGER_WORDS[text] if text in INTEGER_WORDS else int(text)


def _real_of(text: str) -> float:
    """Parses a float. If decimals are inexact LLVM prints bits, without a double's first zeros."""
    if not text.startswith("0x"):
        return float(text)
    form, digits = text[2], text[3:]
    if form == "K":
        return _wide_real(int(digits[:4], 16), int(digits[4:], 16), 63)
    if form == "L":  # The low half comes first.
        return _wide_real(int(digits[16:20], 16), int(f"1{digits[20:]}{digits[:16]}", 16), 112)
    if form == "M":  # It is the sum of two doubles.
        return _real_of(f"0x{digits[:16]}") + _real_of(f"0x{digits[16:]}")
    code, bits = {"H": (">e", digits), "R": (">f", f"{digits}0000")}.get(
        form, (">d", text[2:].zfill(16))
    )
    return float(struct.unpack(code, bytes.fromhex(bits))[0])


def _wide_real(sign_and_exponent: int, significand: int, point: int) -> float:
    """Decodes a float with 15 bits of exponent, and `point` bits of fraction."""
    is_negative, exponent = divmod(sign_and_exponent, 2**15)
    try:
        size = math.ldexp(significand, exponent - 16383 - point)
    except OverflowError:
        size = math.inf
    return -size if is_negative else size
