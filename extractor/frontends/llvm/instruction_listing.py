"""Lists the IR's own instructions, and those that the file had before loading rewrote them."""

import re
from collections.abc import Sequence
from itertools import count

from ...project.languages import is_bitcode
from .cast_calls import cast_calls
from .intrinsic_masking import masked, unmasked
from .ir_module import Function, Module
from .ir_operands import integer_of
from .ir_syntax import BINARY, CALLS, Instruction, blocks_of, closing, leading_type, unguard
from .loader_client import LLVM
from .pending_facts import Draft

DEBUG = "@llvm.dbg."

_LARGEST = 2**63 - 1
# LLVM gives these names to the instructions that it makes of an old constant expression.
_MADE_OF_CONSTANT = re.compile(r"%constexpr(\.ins|\.from\.text\.)?\d*")
_MADE_BLOCK = re.compile(r"phi\.constexpr\d*:")
_CAST_IN_CALL = re.compile(rb"\b(?:call|invoke) [^@\n]*?\b(?=(?:bitcast|addrspacecast) ?\()")
_NO_CALLEE = "undef"


def list_details(out: Draft, module: Module, instruction: Instruction) -> None:
    """States the instruction's flags, its constants and what it calls."""
    entity, opcode, operands = instruction.entity, instruction.opcode, instruction.operands
    for flag in dict.fromkeys(instruction.flags):
        out.add("llvm_flag", entity, flag)
    if opcode in CALLS:
        operands = [*operands, *(each for _, bundle in instruction.bundles for each in bundle)]
        callee = module.function_named(instruction.detail)
        name = unguard(instruction.detail)[1:] if callee else ""
        out.add("llvm_call", entity, name, module.types.entity(instruction.type))
        if callee and not _is_plain_call(instruction, callee):
            out.add("llvm_cast_call", entity)
    elif opcode in BINARY and not operands[0][1][0] == operands[1][1][0] == "%":
        out.add("llvm_constant_operand", entity)
    elif opcode == "alloca" and not operands:
        operands = [("i32", "1")]
    for number, (of, text) in enumerate(operands, 1):
        if text[0] in "-0123456789tf" and of[0] == "i" and " " not in text:
            value = max(-_LARGEST - 1, min(integer_of(text), _LARGEST))
            out.add("llvm_integer", entity, number, int(of[1:]), value)


def _is_plain_call(call: Instruction, callee: Function) -> bool:
    if call.detail.startswith("@llvm."):
        return True
    passed = call.signature or f"({', '.join(of for of, _ in call.operands)})"
    return call.detail == callee.symbol and (call.type, passed) == _type_of(callee)


def _type_of(function: Function) -> tuple[str, str]:
    return function.head[-1], f"({', '.join(map(leading_type, function.parameters))})"


class Originals:
    """Holds a module as it was given, but for the calls that only hold debug information."""

    def __init__(self, given: bytes, loaded: Module) -> None:
        casts = cast_calls(given) if is_bitcode(given) else {}
        plain = given if is_bitcode(given) else _without_cast_callees(given)
        self._module = module = loaded
        if (hidden := masked(plain, rb"[a-z]")) != given:
            code = LLVM.unchecked(hidden).partition("\n!")[0]
            self._module = module = loaded.sibling(unmasked(code))
        changed = [
            f"{symbol}("
            for symbol, function in module.functions.items()
            if symbol.startswith("@llvm.") and not _is_kept(function, loaded)
        ]
        signs = [*changed, "%constexpr", f" {_NO_CALLEE}("]
        self._sign = re.compile("|".join(map(re.escape, signs)))
        pairs = enumerate(zip(loaded.definitions, module.definitions, strict=True))
        self._originals = {x: (original, casts.get(k, set())) for k, (x, original) in pairs}

    def declarations(self) -> list[str]:
        return [each.symbol for each in self._module.functions.values() if each.body is None]

    def state(self, out: Draft, function: Function, blocks: Sequence[int]) -> None:
        """States the original instructions. `blocks` are the entities of the loaded function."""
        original, casts = self._originals[function]
        texts, calls = (original.body or "").strip("\n").split("\n\n"), count()
        for block, text in zip(blocks, texts, strict=True):
            if _MADE_BLOCK.match(text):
                out.add("llvm_added_block", block)
            elif casts or self._sign.search(text):
                ((_, instructions),) = blocks_of(text, "")
                for instruction in instructions:
                    if instruction.opcode == "call" and next(calls) in casts:
                        instruction.detail = _NO_CALLEE
                    self._state_instruction(out, block, instruction)

    def _state_instruction(self, out: Draft, block: int, instruction: Instruction) -> None:
        if _MADE_OF_CONSTANT.fullmatch(instruction.name) or instruction.detail.startswith(DEBUG):
            return
        instruction.entity = out.entity()
        instruction.operands = [
            (of, "poison" if _MADE_OF_CONSTANT.fullmatch(text) else text)
            for of, text in instruction.operands
        ]
        out.add("llvm_original", instruction.entity, block, instruction.opcode)
        list_details(out, self._module, instruction)


def _is_kept(intrinsic: Function, loaded: Module) -> bool:
    """Tells whether loading leaves an intrinsic's calls as they are, or they do not count."""
    twin = loaded.functions.get(intrinsic.symbol)
    is_alike = twin is not None and _type_of(twin) == _type_of(intrinsic)
    return is_alike or intrinsic.symbol.startswith(DEBUG)


def _without_cast_callees(text: bytes) -> bytes:
    pieces, done = list[bytes](), 0
    for found in _CAST_IN_CALL.finditer(text):
        start = found.end()
        line = text[start : text.find(b"\n", start)].decode("latin-1")
        if (
            line.count("(") == line.count(")")
            and line[(size := closing(line)) :].lstrip()[:1] == "("
        ):
            pieces += text[done:start], _NO_CALLEE.encode()
            done = start + size
    return b"".join([*pieces, text[done:]])
