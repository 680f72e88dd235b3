"""States the instructions of one function, in the shape that the schema has for all compilers.

A comparison that only a branch uses is that branch's condition. An address that only loads and
stores use is their operand. `llvm_instruction` lists the IR's own instructions beside these.
"""

import re
from collections.abc import Callable, Sequence
from typing import ClassVar

from ...project.compiler_options import word_set
from .call_effects import ONLY, call_effects, is_volatile_call, may_throw
from .instruction_listing import list_details
from .ir_blocks import Flow
from .ir_metadata import Declared
from .ir_module import ANY_EFFECT, Function, Module
from .ir_names import intrinsic_name, library_name
from .ir_operands import Operands
from .ir_pointers import SUM, Memory, Piece, Whole
from .ir_syntax import (
    BINARY,
    CALLS,
    CASTS,
    ORDERINGS,
    Instruction,
    Typed,
    blocks_of,
    split,
    unguard,
)
from .pending_facts import Draft

_RECORD = re.compile(r"#dbg_(declare|value)\(\S+ (%[^\s,]+), (!\d+), !DIExpression\(\)")
_HINTS = ("assume", "experimental.noalias.scope.decl", "donothing", "sideeffect", "pseudoprobe")
_ARITHMETIC = {"smin": 2, "smax": 2, "umin": 2, "umax": 2, "abs": 1, "fabs": 1}
_ROTATIONS = {"fshl": "rotl", "fshr": "rotr"}
_LIFETIMES = ("lifetime.start", "lifetime.end")
_JUMP_KINDS = {
    "ret": "return", "switch": "switch", "indirectbr": "goto", "resume": "resx",
    "cleanupret": "resx", "catchswitch": "eh_dispatch",
}  # fmt: skip
_SPECIAL = word_set("""
    alloca atomicrmw cmpxchg fence va_arg landingpad catchpad cleanuppad catchret
""")
_OTHER_ASSIGNMENTS = word_set("""
    select fneg freeze extractvalue insertvalue extractelement insertelement shufflevector
""")
_INDEXING_STATEMENTS = 3  # scaling, adding, and selecting


class Body:
    def __init__(self, module: Module, function: Function, owner: int, out: Draft) -> None:
        assert function.body is not None
        self._module, self._function, self._owner = module, function, owner
        self._out = out
        self._parameters = [split(text, " ") for text in function.parameters if text != "..."]
        self._blocks = dict(blocks_of(function.body, function.first_label))
        self._flow = Flow(module, owner, out, list(self._blocks))
        self._operands = Operands(module, owner, out, self._declarations(function.body))
        self._value, self._pointers = self._operands.value, self._operands.pointers
        self._makers: dict[str, Instruction] = {}
        self._stated: dict[int, tuple[Instruction, bool]] = {}
        """Gives each statement its source, and tells whether the statement is an instruction."""
        self._effects: dict[int, frozenset[str]] = {}
        self._kinds, self._codes = out.values_of("instruction_kind", 2), out.values_of("opcode", 2)
        self._roles = out.values_of("operand", 4)

    def state(self) -> list[int]:
        """States the body, and gives the entities of its blocks."""
        self._state_parameters()
        waiting = [each for each in self._numbered() if not self._is_folded(each)]
        branches = [each for each in waiting if each.opcode == "br"]
        for instruction in waiting:
            if instruction.opcode != "br":
                self._STATERS[instruction.opcode](self, instruction)
        for label, instructions in self._blocks.items():
            self._flow.leave(self._flow.blocks[label], instructions[-1])
        comparisons = [each for each in self._makers.values() if each.opcode in ("icmp", "fcmp")]
        compared = [(each, [self._value(x) for x in each.operands]) for each in comparisons]
        for operand in self._operands.wanted:  # It grows.
            self._state_pointer(operand)
        self._state_conditions(branches, compared)
        for label, instructions in self._blocks.items():
            self._place(self._flow.blocks[label], instructions)
        return list(self._flow.blocks.values())

    def _declarations(self, body: str) -> dict[str, Declared]:
        parameters = {words[-1] for words in self._parameters}
        declared: dict[str, Declared] = {}
        for kind, name, node in _RECORD.findall(body):
            if name not in declared and (kind == "declare" or name in parameters):
                found = self._module.metadata.declared(node)
                if found and (kind == "declare" or found.argument):
                    declared[name] = found
        return declared

    def _state_parameters(self) -> None:
        for position, words in enumerate(self._parameters, 1):
            operand, variable = self._operands.parameter(words[-1], words[0])
            self._out.add("parameter", self._owner, position, variable)
            if "noalias" in words:
                self._out.add("restrict_variable", variable)
                self._state_object(operand, words[-1])

    def _state_object(self, pointer: int, name: str) -> None:
        variable = self._out.entity()
        self._out.add("variable", variable, "opaque")
        self._out.add("variable_name", variable, f"*{unguard(name)}")
        self._out.add("llvm_own_object", pointer, variable)

    def _numbered(self) -> list[Instruction]:
        """Gives each instruction an entity. A `getelementptr` has the two before its own too."""
        instructions = [each for block in self._blocks.values() for each in block]
        sizes = [_INDEXING_STATEMENTS if x.opcode == "getelementptr" else 1 for x in instructions]
        entity = self._out.entities(sum(sizes)) - 1
        for instruction, size in zip(instructions, sizes, strict=True):
            instruction.entity = entity = entity + size
        return instructions

    def _is_folded(self, instruction: Instruction) -> bool:
        """Tells whether an instruction is stated only if something turns out to need its result."""
        opcode, name, pointers = instruction.opcode, instruction.name, self._pointers
        if opcode == "getelementptr":
            self._makers[name] = instruction
            return pointers.add_indexing(instruction) and name not in pointers.sums
        if opcode == "alloca":
            count = instruction.operands[0][1] if instruction.operands else "1"
            if count.isdigit():
                of = instruction.type
                pointers.add_slot(name, of if count == "1" else f"[{count} x {of}]")
            return count.isdigit()
        if opcode == "bitcast" and instruction.type == instruction.operands[0][0]:
            if instruction.type.startswith("ptr"):  # It is left over from typed pointers.
                self._makers[name] = instruction
                pointers.add_copy(name, instruction.operands[0])
                return True
        elif opcode in ("icmp", "fcmp"):
            self._makers[name] = instruction
            return True
        return opcode == "unreachable" or (opcode == "br" and not instruction.operands)

    def _add(
        self,
        source: Instruction,
        kind: str,
        opcode: str,
        result: int,
        inputs: Sequence[int],
        entity: int = 0,
    ) -> None:
        entity, roles = entity or source.entity, self._roles
        self._stated[entity] = source, True
        self._kinds += entity, kind
        self._codes += entity, opcode
        if result:
            roles += entity, "result", 1, result
        for position, operand in enumerate(inputs, 1):
            roles += entity, "input", position, operand

    def _assign(self, source: Instruction, opcode: str, of: str, inputs: Sequence[Typed]) -> None:
        result = self._operands.result(source.name, of)
        self._add(source, "assign", opcode, result, [self._value(each) for each in inputs])

    def _binary(self, instruction: Instruction) -> None:
        opcode, inputs = instruction.opcode, instruction.operands
        if opcode == "xor" and inputs[1][1] in ("-1", "true"):
            opcode, inputs = "not", inputs[:1]
        elif opcode == "sub" and inputs[0][1] == "0":
            opcode, inputs = "neg", inputs[1:]
        self._assign(instruction, opcode, instruction.type, inputs)

    def _cast(self, instruction: Instruction) -> None:
        self._assign(instruction, instruction.opcode, instruction.type, instruction.operands)

    def _other_assignment(self, instruction: Instruction) -> None:
        opcode, inputs, types = instruction.opcode, instruction.operands, self._module.types
        of = inputs[opcode == "select"][0]
        if opcode == "extractvalue":
            for index in instruction.detail.split():
                of = types.part(of, index)
        elif opcode == "extractelement":
            of = types.shape(of).element
        elif opcode == "shufflevector":
            of = _with_element(inputs[2][0], types.shape(of).element)
        elif opcode == "insertvalue":  # Two that differ only in the member are not one expression.
            inputs = [*inputs, ("token", f"member {instruction.detail}")]
        self._assign(instruction, opcode, of, inputs)

    def _access(self, instruction: Instruction) -> None:
        if not ORDERINGS.isdisjoint(instruction.flags):
            self._special(instruction, f"atomic_{instruction.opcode}")
        elif instruction.opcode == "load":
            self._load(instruction)
        else:
            self._store(instruction)

    def _load(self, instruction: Instruction) -> None:
        memory = self._memory(instruction, instruction.operands[0], instruction.type, "read")
        result = self._operands.result(instruction.name, instruction.type)
        self._add(instruction, "assign", "load", result, [memory])

    def _store(self, instruction: Instruction) -> None:
        value, pointer = instruction.operands
        memory = self._memory(instruction, pointer, value[0], "write")
        self._add(instruction, "assign", "store", memory, [self._value(value)])

    def _memory(self, instruction: Instruction, pointer: Typed, of: str, mode: str) -> int:
        self._effects[instruction.entity] = ONLY[mode]
        out, metadata = self._out, self._module.metadata
        if metadata.tags_first_member(instruction.attached("!tbaa")):
            out.add("llvm_first_member", instruction.entity)
        return self._operands.memory(pointer, of, bool(instruction.flags))

    def _indexing(self, instruction: Instruction) -> None:
        name, operands = instruction.name, self._operands
        if name not in self._pointers.sums:
            kinds = [kind for kind, _ in instruction.operands]
            of = _with_element(next((x for x in kinds if x[0] == "<"), ""), "ptr") or kinds[0]
            # The type and the later indices decide the result too, so it is no plain expression.
            self._add_call(instruction, "internal_call", of, instruction.operands)
            self._out.add("internal_call", instruction.entity, "vector_getelementptr")
            return
        pointer, index, size = self._pointers.sums[name]
        offset, entity = self._value(index), instruction.entity
        if size != 1:
            inputs = [offset, self._value((index[0], str(size)))]
            offset = operands.result(f"{name} offset", index[0])
            self._add(instruction, "assign", "mul", offset, inputs, entity - 2)
        total, inputs = self._value((pointer[0], name + SUM)), [self._value(pointer), offset]
        is_last = isinstance(self._pointers.targets[name], Memory)
        self._add(instruction, "assign", "getelementptr", total, inputs, entity - (not is_last))

    def _state_pointer(self, pointer: Typed) -> None:
        (of, name), operands = pointer, self._operands
        target, source = self._pointers.targets[name], self._makers[name]
        result = operands.registers[name]
        if isinstance(target, Piece):
            self._add(source, "assign", "address", result, [operands.address(target, of)])
        else:
            inputs = [self._value(target.base), self._value(("i64", str(target.offset)))]
            self._add(source, "assign", "getelementptr", result, inputs)

    def _state_conditions(
        self, branches: Sequence[Instruction], compared: Sequence[tuple[Instruction, list[int]]]
    ) -> None:
        tested: dict[str, list[Instruction]] = {}
        for branch in branches:
            tested.setdefault(branch.operands[0][1], []).append(branch)
        last_of = {x.entity: block[-1] for block in self._blocks.values() for x in block}
        for comparison, inputs in compared:
            name, opcode = comparison.name, f"{comparison.opcode}_{comparison.detail}"
            users = tested.get(name, [])
            is_private = len(users) == 1 and name not in self._operands.registers
            if is_private and last_of.get(comparison.entity) is users[0]:
                self._add(comparison, "condition", opcode, 0, inputs, users[0].entity)
                del tested[name]
            else:
                result = self._operands.result(name, _with_element(comparison.type, "i1") or "i1")
                self._add(comparison, "assign", opcode, result, inputs)
        for branch in (each for users in tested.values() for each in users):
            flag, false = self._value(branch.operands[0]), self._value(("i1", "false"))
            self._add(branch, "condition", "icmp_ne", 0, [flag, false])

    def _phi(self, phi: Instruction) -> None:
        out, blocks = self._out, self._flow.blocks
        self._stated[phi.entity] = phi, False
        out.add("phi_result", phi.entity, self._operands.result(phi.name, phi.type))
        for label, value in dict(zip(phi.labels, phi.operands, strict=True)).items():
            out.add("phi_argument", phi.entity, blocks[label], self._value(value))

    def _jump(self, instruction: Instruction) -> None:
        kind = _JUMP_KINDS[instruction.opcode]
        self._add_call(instruction, kind, "token", instruction.operands[:1])
        if kind in ("return", "resx"):  # The caller sees all that was written.
            self._effects[instruction.entity] = ONLY["read"]
        if kind == "resx":
            self._out.add("may_throw", instruction.entity)

    def _special(self, instruction: Instruction, name: str = "") -> None:
        opcode, inputs, of = instruction.opcode, instruction.operands, instruction.type
        if opcode == "alloca":
            of = f"ptr{instruction.detail}"
        elif opcode in ("atomicrmw", "cmpxchg"):
            of = inputs[1][0] if opcode == "atomicrmw" else f"{{ {inputs[1][0]}, i1 }}"
        if opcode not in ("landingpad", "cleanuppad"):  # A `catchpad` stores the exception.
            self._effects[instruction.entity] = ANY_EFFECT
        self._add_call(instruction, "internal_call", of, inputs)
        self._out.add("internal_call", instruction.entity, name or opcode)
        if opcode == "alloca":
            self._state_object(self._operands.registers[instruction.name], instruction.name)

    def _add_call(self, source: Instruction, kind: str, of: str, inputs: Sequence[Typed]) -> None:
        result = self._operands.result(source.name, of) if source.name else 0
        self._add(source, kind, kind, result, [self._value(each) for each in inputs])

    def _call(self, call: Instruction) -> None:
        out, module, entity, inputs = self._out, self._module, call.entity, call.operands
        callee, is_intrinsic = module.function_named(call.detail), call.detail.startswith("@llvm.")
        if is_volatile_call(call):
            call.flags.append("volatile")
        if is_intrinsic and not library_name(call.detail):
            if not self._intrinsic(call, intrinsic_name(call.detail)):
                return
        elif call.detail.startswith("asm "):
            self._add_call(call, "asm", call.type, inputs)
        else:
            self._add_call(call, "call", call.type, inputs[:3] if is_intrinsic else inputs)
            out.add("call_type", entity, module.types.entity(call.type))
            if callee:
                out.add("direct_call", entity, module.function_entity(call.detail))
            else:
                self._roles += entity, "callee", 1, self._value(("ptr", call.detail))
            if "noalias" in call.flags and call.name:
                self._state_object(self._operands.registers[call.name], call.name)
        bundled = (operand for _, operands in call.bundles for operand in operands)
        for position, operand in enumerate(bundled, 1):
            self._roles += entity, "bundle", position, self._value(operand)
        self._effects[entity] = call_effects(module, call)
        if may_throw(module, self._function, call):
            out.add("may_throw", entity)

    def _intrinsic(self, call: Instruction, name: str) -> bool:
        """States an intrinsic. Gives False if it is an assignment, a clobber or a mere hint."""
        inputs = call.operands
        if name in _ARITHMETIC:
            self._assign(call, name, call.type, inputs[: _ARITHMETIC[name]])
        elif name in _ROTATIONS and inputs[0] == inputs[1]:
            self._assign(call, _ROTATIONS[name], call.type, inputs[1:])
        elif name in _LIFETIMES:
            target = self._pointers.target(inputs[-1])
            if isinstance(target, Memory) and isinstance(target.base, Whole):
                self._stated[call.entity] = call, False
                self._out.add("clobber", call.entity, self._operands.reference(target.base))
        elif name not in _HINTS:
            self._add_call(call, "internal_call", call.type, inputs)
            self._out.add("internal_call", call.entity, name)
            return True
        return False

    def _place(self, block: int, instructions: Sequence[Instruction]) -> None:
        """States where each statement is, and lists the IR's own instructions."""
        out, stated, place_of = self._out, self._stated, self._module.metadata.place
        listed, placed = out.values_of("llvm_instruction", 3), out.values_of("statement", 3)
        members = out.values_of("instruction", 2)
        texts, places = out.values_of("statement_text", 2), out.values_of("statement_location", 4)
        position, writes, has_line = 0, 0, False
        for instruction in instructions:
            own, opcode = instruction.entity, instruction.opcode
            listed += own, block, opcode
            list_details(out, self._module, instruction)
            for entity in (own - 2, own - 1, own) if opcode == "getelementptr" else (own,):
                if entity not in stated:
                    continue
                source, is_instruction = stated[entity]
                position += 1
                placed += entity, block, position
                texts += entity, unguard(source.text)
                if is_instruction:
                    members += entity, block
                elif opcode == "phi":
                    out.add("phi", entity, block)
                    continue
                if entity != own:
                    out.add("llvm_step", entity, own)
                if source.metadata and (place := place_of(source.attached("dbg"))):
                    places += entity, *place
                    if not has_line:
                        has_line = True
                        out.add("block_line", block, place.line)
            if effects := self._effects.get(own):
                for mode in sorted(effects):
                    out.add("llvm_access", own, mode, writes)
                writes += "write" in effects

    _STATERS: ClassVar[dict[str, Callable[["Body", Instruction], None]]] = {
        **dict.fromkeys(BINARY, _binary),
        **dict.fromkeys(CASTS, _cast),
        **dict.fromkeys(CALLS, _call),
        **dict.fromkeys(_JUMP_KINDS, _jump),
        **dict.fromkeys(_SPECIAL, _special),
        **dict.fromkeys(_OTHER_ASSIGNMENTS, _other_assignment),
        "load": _access,
        "store": _access,
        "getelementptr": _indexing,
        "phi": _phi,
    }


def _with_element(vector: str, element: str) -> str:
    """Gives a vector type of the same length with another element, or "" for no vector."""
    return f"{vector.rpartition(' ')[0]} {element}>" if vector[:1] == "<" else ""
