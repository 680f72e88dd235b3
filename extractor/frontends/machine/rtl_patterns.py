"""Reads what one instruction of GCC's final RTL does, in the words that all targets share."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

_PATTERN_END = re.compile(r"""\)(?: ".*":\d+.*?)? -?\d+ \{.*\}\n""")
# The alternatives without a group pass over texts from the source, which may hold parentheses.
_TOKEN = re.compile(
    r"\((\w+)(?:/\w)*(?::(\w+))?( \d+ sp\b)?|(\))"
    r"| \[-?\d+ (%sfp)?.*?(?: S(\d+))? A\d+(?: AS\d+)?\]"
    r'| \[(?:orig:\d+)? .*? \]|\(".*?"\)|<\w+ 0x.*?>(?=\))'
)
# GCC describes this instruction as a call, for what it does to the registers.
_FALSE_CALL = re.compile(r"\{\*?avx_vzeroupper\w*\}")
_NAMED_CALL = re.compile(r'\(call \(mem\S* \(symbol_ref\S* \("\*?(.*?)"\)')
_FUNCTION = re.compile(r'\(symbol_ref\S* \("\*?([^"]*)"\)(?: \[flags \w+\])? +<function_decl')
_THROUGH_TABLE = re.compile(r'\(symbol_ref\S* \("\*?([^"]*)"\).*\n.*\] UNSPEC_GOT')
_CALL_NOTE = re.compile(r'REG_CALL_DECL \(symbol_ref\S* \("\*?(.*?)"\)')
_VECTOR = re.compile(r"V(?:\d+x)?(\d+)([A-Z][IF])")
_ELEMENT_BITS = {"BI": 1, "QI": 8, "HI": 16, "HF": 16, "BF": 16, "SI": 32, "SF": 32, "DI": 64}
_ELEMENT_BITS |= {"DF": 64, "XF": 80, "TI": 128, "TF": 128}
_NO_OPERATIONS = frozenset((
    "insn", "jump_insn", "call_insn", "parallel", "set", "reg", "subreg", "mem", "scratch", "pc",
    "const", "const_int", "const_wide_int", "const_double", "const_vector", "symbol_ref",
    "label_ref", "strict_low_part", "nil",
))  # fmt: skip
_PARTS_OF_TARGET = ("subreg", "strict_low_part", "zero_extract")
_STEPS = ("pre_dec", "pre_inc", "pre_modify", "post_dec", "post_inc", "post_modify")

_Token = tuple[str, str, str, str, str, str]


class Effects(NamedTuple):
    operations: tuple[str, ...]
    modes: tuple[tuple[str, int], ...]
    """Each is a kind of value and its bits, which are 0 where the mode does not fix them."""
    accesses: tuple[tuple[str, int], ...]
    """Each is "load" or "store" and its bytes, which are 0 where GCC does not know them."""
    spilling: tuple[str, ...]
    uses_stack_pointer: bool


class Pattern(NamedTuple):
    effects: Effects
    flags: tuple[str, ...]
    callee: str | None
    """It is "" for a call through a pointer, and None for what is no call."""


NO_PATTERN = Pattern(Effects((), (), (), (), uses_stack_pointer=False), (), None)


@dataclass
class _Expression:
    code: str
    mode: str = ""
    is_stack_pointer: bool = False
    is_spill_slot: bool = False
    size: int = 0
    parts: list["_Expression"] = field(default_factory=list)


def pattern_of(rtl: str) -> Pattern:
    """Reads an instruction as `-dP` prints it: its kind, its pattern, and then its notes."""
    end = _PATTERN_END.search(rtl)
    if end and _FALSE_CALL.search(end[0]):
        return NO_PATTERN
    text = rtl[: end.start() + 1] if end else rtl
    effects = _effects_of(tuple(_TOKEN.findall(text)))
    head = rtl[rtl.index("(") + 1 : rtl.index(" ", 5)]
    callee = _callee_in(text, rtl) if head.startswith("call_insn") else None
    return Pattern(effects, _flags_of(head, effects.uses_stack_pointer), callee)


@lru_cache(maxsize=256)
def _flags_of(head: str, uses_stack_pointer: bool) -> tuple[str, ...]:
    kind, *marks = head.partition(":")[0].split("/")
    flags = {
        "jump": kind == "jump_insn",
        "tail_call": kind == "call_insn" and "j" in marks,
        "frame": "f" in marks,
        "stack_pointer": uses_stack_pointer,
    }
    return tuple(flag for flag, holds in flags.items() if holds)


def _callee_in(pattern: str, rtl: str) -> str:
    """Finds the callee also behind `-fno-plt`, and behind `-mlong-calls` if GCC has noted it."""
    found = (
        _NAMED_CALL.search(pattern)
        or _FUNCTION.search(pattern)
        or _THROUGH_TABLE.search(pattern)
        or _CALL_NOTE.search(rtl)
    )
    return found[1] if found else ""


@lru_cache(maxsize=20_000)
def _effects_of(tokens: tuple[_Token, ...]) -> Effects:
    walk = _Walk()
    for pattern in _tree_of(tokens).parts:
        walk.value(pattern, "load")
    found = tuple(walk.operations), tuple(walk.modes), tuple(walk.accesses), tuple(walk.spilling)
    return Effects(*found, walk.uses_stack_pointer)


def _tree_of(tokens: tuple[_Token, ...]) -> _Expression:
    path = [root := _Expression("insn")]
    for code, mode, stack_pointer, closing, spill_slot, size in tokens[1:]:
        if code:
            path[-1].parts.append(opened := _Expression(code, mode, bool(stack_pointer)))
            path.append(opened)
        elif closing:
            del path[max(len(path) - 1, 1) :]
        elif spill_slot or size:
            path[-1].is_spill_slot, path[-1].size = bool(spill_slot), int(size or 0)
    return root


class _Walk:
    def __init__(self) -> None:
        self.operations: dict[str, None] = {}
        self.modes: dict[tuple[str, int], None] = {}
        self.accesses: dict[tuple[str, int], None] = {}
        self.spilling: dict[str, None] = {}
        self.uses_stack_pointer = False

    def value(self, node: _Expression, access: str) -> None:
        """Takes an expression that is read, or that is written if `access` is "store"."""
        if node.code in ("clobber", "use"):
            return
        if node.code not in _NO_OPERATIONS:
            self.operations[node.code] = None
        # A value in between may be wider than any register, as when a shuffle joins two vectors.
        if node.code in ("reg", "mem") and (mode := _mode_of(node.mode)):
            self.modes[mode] = None
        self.uses_stack_pointer |= node.is_stack_pointer
        if node.code == "mem":
            self._memory(node, access)
        elif node.code == "call":  # The function is not loaded, but a pointer to it may be.
            for address in node.parts[0].parts:
                self.value(address, "load")
        else:
            is_target = node.code == "set" or (access == "store" and node.code in _PARTS_OF_TARGET)
            for position, part in enumerate(node.parts):
                self.value(part, "store" if is_target and position == 0 else "load")

    def _memory(self, node: _Expression, access: str) -> None:
        if any(part.code == "scratch" for part in node.parts):  # It only keeps an order.
            return
        self.accesses[access, node.size] = None
        if node.is_spill_slot:
            self.spilling["spill" if access == "store" else "reload"] = None
        pending = list(node.parts)
        while pending:
            part = pending.pop()
            self.uses_stack_pointer |= part.is_stack_pointer
            if part.code not in _STEPS:
                pending += part.parts


@lru_cache(maxsize=256)
def _mode_of(mode: str) -> tuple[str, int] | None:
    if mode.startswith(("V", "RVV")):
        fixed = _VECTOR.fullmatch(mode)
        return "vector", int(fixed[1]) * _ELEMENT_BITS.get(fixed[2], 0) if fixed else 0
    if len(mode) == 2 and mode[1] in "IF":
        return "float" if mode[1] == "F" else "integer", _ELEMENT_BITS.get(mode, 0)
    return None
