"""Pairs the functions of a `.gcda` with those of featlog's own compilation, or says why it can't.

A `.gcda` has no names. It knows a function by checksums of its line, of its file's path as the
build spelt it, and of its name. They are CRCs, and so can be taken apart again.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from ...project.path_names import printable
from .gcov_files import Function, GcovFile, MismatchError

Pair = tuple[Function, Function]

_POLYNOMIAL = 0x104C11DB7
_LONGEST_PATH = 4096


def paired(counts: GcovFile, notes: GcovFile, spellings: Callable[[str], list[str]]) -> list[Pair]:
    """Pairs the functions. `spellings` gives the ways in which a build may have spelt a file."""
    if counts.version != notes.version:
        raise MismatchError(f"it is from GCC {counts.major}.{counts.version[2]}; see --cc")
    counted, own = counts.functions, notes.present
    if len(counted) != len(own):
        raise MismatchError(f"it counts {len(counted)} functions, and this build has {len(own)}")
    by_identity = {each.identity: each for each in counts.present}
    identities = {each.identity for each in own}
    unnamed = iter([each for each in counted if not each or each.identity not in identities])
    pairs = []
    for function in own:
        found = by_identity.get(function.identity) or next(unnamed, None)
        if found is None:
            continue
        if found.identity != function.identity and is_public(function):
            raise MismatchError(f"it has no counts for `{_name(function)}`")
        needed = sum(arc.is_counted for arc in function.arcs)
        if (found.shape_checksum, len(found.counters or ())) != (function.shape_checksum, needed):
            raise MismatchError(f"`{_name(function)}` had other branches in the training build")
        pairs.append((found, function))
    _check_places(pairs, spellings)
    return pairs


def check_notes(theirs: GcovFile, own: GcovFile) -> None:
    """Checks the names and lines in the training build's own notes against featlog's."""

    def places(notes: GcovFile) -> set[tuple[str, int, int, int]]:
        return {(_name(x), x.first_line, x.last_line, x.shape_checksum) for x in notes.present}

    # The name of a unit's initialiser may have the file's path in it.
    differing = (each for each in places(theirs) ^ places(own) if "_GLOBAL__" not in each[0])
    if name := min((each[0] for each in differing), default=None):
        raise MismatchError(f"`{name}` has moved or changed since the training build")


def is_public(function: Function) -> bool:
    """Tells whether a function has external linkage: its identity then depends only on its name."""
    return function.identity == (_checksum(0, function.name) & 0x7FFFFFFF or 1)


def _check_places(pairs: Sequence[Pair], spellings: Callable[[str], list[str]]) -> None:
    by_file = defaultdict(list)
    for counted, own in pairs:
        if spelt_likely([own], own, [own.file]):  # GCC leaves out parts of a few names.
            by_file[own.file].append((counted, own))
    for file, alike in by_file.items():
        counted, own = alike[0]
        if len(alike) > 1:
            has_moved = not _have_one_spelling(alike)
        else:  # One checksum fits some spelling in any case, but another may fit a likely one.
            twins = [x for x, _ in pairs if x.shape_checksum == own.shape_checksum]
            fitting = spelt_likely(twins, own, spellings(file)) if not is_public(own) else []
            has_moved = bool(fitting) and counted not in fitting
        if has_moved:
            name = printable(os.path.basename(file))
            raise MismatchError(f"the functions of {name} have moved since the training build")


def spelt_likely(
    candidates: Iterable[Function], own: Function, spellings: Iterable[str]
) -> list[Function]:
    """Gives the candidates with the name and line of `own`, in a file with one of the spellings."""
    likely = {_checksum(_checksum(own.first_line, each), own.name) for each in spellings}
    return [each for each in candidates if each.line_checksum in likely]


def _have_one_spelling(pairs: Sequence[Pair]) -> bool:
    """Tells whether the checksums, with the names taken off, differ by their lines alone.

    That difference has been shifted through as many zeros as the file's spelling has bytes.
    """
    bare = [(_without(x.line_checksum, own.name), own.first_line) for x, own in pairs]
    differences = sorted({(crc ^ bare[0][0], line ^ bare[0][1]) for crc, line in bare})
    target, shifted = differences[-1]
    for length in range(1, _LONGEST_PATH):
        shifted = _step(shifted, 0)
        if shifted == target:
            zeros = "\0" * (length - 1)
            return all(_checksum(lines, zeros) == crc for crc, lines in differences)
    return False


def _name(function: Function) -> str:
    return printable(function.name)


def _step(checksum: int, byte: int) -> int:
    return (checksum << 8) & 0xFFFFFFFF ^ _remainder(checksum >> 24 ^ byte)


@cache
def _remainder(byte: int) -> int:
    checksum = byte << 24
    for _ in range(8):
        checksum = (checksum << 1) ^ (_POLYNOMIAL if checksum >> 31 else 0)
    return checksum


def _checksum(checksum: int, text: str) -> int:
    for byte in os.fsencode(text) + b"\0":
        checksum = _step(checksum, byte)
    return checksum


def _without(checksum: int, text: str) -> int:
    for byte in reversed(os.fsencode(text) + b"\0"):
        for _ in range(8):
            checksum = (checksum ^ (_POLYNOMIAL if checksum & 1 else 0)) >> 1
        checksum ^= byte << 24
    return checksum
