"""Shares out what one RTL instruction does among the lines of assembly that GCC prints for it.

For a Cortex-M0, a single one is `cmp` and `bne`, or `ldmia` and `stmia`. Only the mnemonics tell
which line does what.
"""

import re
from collections import Counter
from collections.abc import Sequence

from .rtl_patterns import NO_PATTERN, Effects, Pattern

_LOAD_STORE_PROCESSORS = ("arm", "aarch64", "riscv")
_CONDITION = "(?:eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"
_END = r"(?:\.[\w.]+)?(?: |$)"
_CALL = re.compile(rf"(?:bl[xr]?{_CONDITION}?|call|tail|jalr?){_END}(?!\.L)")
_BRANCH = re.compile(
    rf"(?:(?:bx?|b\.){_CONDITION}[uz]?|[ct]bn?z){_END}|(?:ld|pop|add|mov)\w*?{_CONDITION} pc"
)
_JUMP = re.compile(rf"(?:b[lrx]?|jr?|ret|tb[bh]){_END}|\w+ pc,|.*\bpc\}}")
_NO_WORK = re.compile(rf"(?:it[te]*|nop|d[ms]b|isb|fence|f[rs]flags|vmrs){_END}")
_COPY = re.compile(rf"(?:[fv]?mov[sw]?{_CONDITION}?|f?mv|li|adrp?){_END}")
_ACCESSES = {
    "load": re.compile(rf"v?(?:ld|pop)|(?:f?l[bhwd]u?|lr|tb[bh]){_END}"),
    "store": re.compile(rf"v?(?:st|push)|(?:f?s[bhwd]|sc){_END}(?!$)"),
}
_SPILLING = {"load": "reload", "store": "spill"}
_OPERATIONS = {"cmp": "compare", "cmn": "compare", "tst": "compare", "add": "plus", "sub": "minus"}
_RETURNS = ("return", "simple_return")
_CONTROL = (*_RETURNS, "call", "if_then_else")

# To write a scalar into an SSE register, RTL merges it into the whole vector.
_SCALAR_SSE = re.compile(r"v?(?:cvt\w+2|add|sub|mul|div|min|max|r?sqrt|rcp|round)s([sd])[lq]? ")
_SCALAR_BITS = {"s": 32, "d": 64}


def patterns_of_lines(
    whole: Pattern, lines: Sequence[str], main: int, processor: str
) -> list[Pattern]:
    """Gives each line its part of the whole. What can't be shared out goes to the `main` line."""
    if processor not in _LOAD_STORE_PROCESSORS:
        own = _as_scalar(whole, lines[main])
        return [own if k == main else NO_PATTERN for k in range(len(lines))]
    if len(lines) == 1:
        return [_with_hidden_access(whole, lines[0])]
    accesses = Counter(map(_access_of, lines))
    parts = [_part(whole, line, accesses) for line in lines]
    if whole.callee is not None:
        calls = [k for k, line in enumerate(lines) if _CALL.match(line)]
        jumps = [k for k, part in enumerate(parts) if "jump" in part.flags]
        parts[(calls or jumps or [main])[-1]] = whole
    return parts


def _access_of(line: str) -> str | None:
    return next((kind for kind, mnemonics in _ACCESSES.items() if mnemonics.match(line)), None)


def _with_hidden_access(whole: Pattern, line: str) -> Pattern:
    """Adds the access that an `unspec` hides, such as that of Thumb-1's `pop`."""
    if whole.effects.accesses or not (access := _access_of(line)):
        return whole
    return whole._replace(effects=whole.effects._replace(accesses=((access, 0),)))


def _part(whole: Pattern, line: str, lines_by_access: Counter[str | None]) -> Pattern:
    if _NO_WORK.match(line) or _CALL.match(line):
        return NO_PATTERN
    effects, access = whole.effects, _access_of(line)
    flags = tuple(flag for flag in whole.flags if flag in ("frame", "stack_pointer"))
    returns = tuple(code for code in effects.operations if code in _RETURNS)
    operations: tuple[str, ...] = ()
    if _BRANCH.match(line):
        operations, flags = (*returns, "if_then_else"), (*flags, "jump")
    elif _JUMP.match(line):
        operations, flags = returns, (*flags, "jump")
    elif not (access or _COPY.match(line)):
        operations = _computed(effects, line)
    accesses = tuple(each for each in effects.accesses if each[0] == access)
    if access and (not accesses or lines_by_access[access] > 1):
        accesses = ((access, 0),)
    spilling = tuple(kind for kind in effects.spilling if access and kind == _SPILLING[access])
    modes = effects.modes or (("integer", 0),)
    own = Effects(operations, modes, accesses, spilling, effects.uses_stack_pointer)
    return Pattern(own, flags, None)


def _computed(effects: Effects, line: str) -> tuple[str, ...]:
    named = [_OPERATIONS[line[:3]]] if line[:3] in _OPERATIONS else []
    shown = [code for code in effects.operations if code not in _CONTROL]
    return tuple(dict.fromkeys([*named, *shown]))


def _as_scalar(whole: Pattern, line: str) -> Pattern:
    if "vec_merge" not in whole.effects.operations or not (found := _SCALAR_SSE.match(line)):
        return whole
    scalars = [mode for mode in whole.effects.modes if mode[0] != "vector"]
    modes = tuple(dict.fromkeys([*scalars, ("float", _SCALAR_BITS[found[1]])]))
    return whole._replace(effects=whole.effects._replace(modes=modes))
