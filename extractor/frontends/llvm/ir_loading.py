"""Has LLVM read a module and print it again, which brings every version to one syntax."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from featlog.datalog import decode

from ...project.languages import is_bitcode
from ...toolchain.llvm_compilers import UNTOUCHABLE, open_to_passes
from .intrinsic_masking import masked, unmasked
from .loader_client import LLVM, LoadError
from .module_salvage import Salvage
from .old_ir_text import modernised

_SLOT = re.compile(r"^  (%[^\s\"]+) = alloca (\w+), ", re.MULTILINE)
_ACCESS = re.compile(r"(?:= load|  store) (\w+)(?: \S+)?, ptr (?:addrspace\S+ )?(%[^\s,]+),")
_NAME = re.compile(r"%[-\w$.]+")
_NO_USE = re.compile(r"(?:#dbg_|@llvm\.lifetime\.).*")
_LEFT_BY_OPTIMISERS = (" local_unnamed_addr ", " tail call ")
_PRODUCER = re.compile(rb"(?:clang|rustc|flang|[Ss]wift) version \d[\d.]*")
_SIX_BIT_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_IDENTIFICATION = slice(16, 48)
_WRONGLY_UPGRADED = rb"coro\.end"  # LLVM 22 has dropped its result, and breaks older modules.


@dataclass(frozen=True)
class Loaded:
    text: str
    given: bytes | None
    """This is the module as given, in a form that LLVM parses, or None if passes changed it."""
    broken: dict[int, LoadError] = field(default_factory=dict)
    """LLVM refuses the bodies of these definitions, counted from 0, so each has a stub."""


def load(content: bytes, passes: Sequence[str], *, is_fresh: bool = False) -> Loaded:
    """Loads a module. The passes run if it `is_fresh` from clang, or is found to be unoptimised."""

    def checked(module: bytes, mends_debug: bool = False) -> tuple[str, bool]:
        module = masked(module, _WRONGLY_UPGRADED)
        text = LLVM.checked(module, passes if is_fresh else None, mends_debug)
        if is_fresh or not passes or not _is_unoptimised(text):
            return unmasked(text), is_fresh
        return unmasked(LLVM.checked(open_to_passes(text.encode()), passes, False)), True

    if not is_bitcode(content):
        content = _text_of(content).encode()
    with suppress(LoadError):
        text, is_changed = checked(content)
        return Loaded(text, None if is_changed else content)
    if is_bitcode(content):
        salvage = Salvage(LLVM.unchecked(masked(content, _WRONGLY_UPGRADED)))
    else:
        salvage = Salvage(modernised(content.decode()))
        content = salvage.parsable()
    text, is_changed = salvage.sound(checked)
    return Loaded(text, None if is_changed else content, salvage.broken)


def _is_unoptimised(text: str) -> bool:
    """Tells whether IR uses the stack with no trace of an optimiser, or keeps a scalar there."""
    if UNTOUCHABLE.search(text.encode()):
        return True
    if " = alloca " in text and not any(trace in text for trace in _LEFT_BY_OPTIMISERS):
        return True
    for body in text.split("\ndefine ")[1:]:
        if slots := set(_SLOT.findall(body)):
            accessed = Counter(_ACCESS.findall(body))
            named = Counter(_NAME.findall(_NO_USE.sub("", body)))
            if any(0 < accessed[of, name] == named[name] - 1 for name, of in slots):
                return True
    return False


def _text_of(content: bytes) -> str:
    text = decode(content)
    if not text.strip():
        raise LoadError("it is empty")
    if "\0" in text:
        raise LoadError("it is neither bitcode nor text")
    return text


def producer_of(content: bytes) -> str | None:
    if found := _PRODUCER.search(content):
        return found[0].decode()
    # Bitcode starts with a length and then a name, all in six bits.
    bits = int.from_bytes(content[_IDENTIFICATION], "little") if is_bitcode(content) else 0
    name = "".join(_SIX_BIT_CHARACTERS[bits >> 6 * k & 63] for k in range(1, (bits & 31) + 1))
    return f"LLVM {name[4:]}" if name.startswith("LLVM") else None
