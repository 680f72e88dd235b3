"""Finds `volatile` and `restrict` in types, since a raw dump marks neither on statements."""

import re

from ...toolchain.dwarf import DebugInfo, Entry

_BOUNDS_AND_MEMBERS = re.compile(r"\[[^]]*\]|\{.*\}", re.DOTALL)
_WRAPPERS = {"typedef", "const_type", "volatile_type", "restrict_type", "atomic_type", "array_type"}


def spells(qualifier: str, type_text: str) -> bool:
    """Tells whether a type or its elements have a qualifier. A pointer's target does not count."""
    if qualifier not in type_text:
        return False
    text = _BOUNDS_AND_MEMBERS.sub(" ", type_text).rstrip()
    # GCC prints no qualifiers of a pointer to a function, only those of its result and parameters.
    return not text.endswith(")") and qualifier in text.rpartition("*")[2].split()


def points_to_volatile(type_text: str) -> bool:
    return spells("volatile", type_text.rpartition("*")[0])


def declares(qualifier: str, debug: DebugInfo, declaration: Entry) -> bool:
    """Tells whether a variable or member of the debug dump has a qualifier."""
    entry = debug.target(declaration)
    while entry is not None and entry.tag in _WRAPPERS:
        if entry.tag == f"{qualifier}_type":
            return True
        entry = debug.target(entry)
    return False
