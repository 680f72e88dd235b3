"""Tells by which linkage names the source may know a function of the machine code."""

import re

_OFFSET = r"(?:hn?\d+_|vn?\d+_n?\d+_)"
_THUNK = re.compile(rf"_ZT(?:{_OFFSET}|c{_OFFSET}{_OFFSET})")
_VECTOR_CLONE = re.compile(r"_ZGV[a-z][NM](?:\d+|x)[a-zA-Z0-9]*_")
_UNIFIED = re.compile(r"(?:C|CI|D)(4)")


def origin_names(name: str) -> list[str]:
    """Gives the likeliest first. A compiler appends to the name of what it copies or splits."""
    name = _THUNK.sub("_Z", name, count=1) if name.startswith("_ZT") else name
    if clone := _VECTOR_CLONE.match(name):
        name = name[clone.end() :]
    names = [name]
    while shorter := names[-1].rpartition(".")[0]:
        names.append(shorter)
    # Debug information has one name for all the clones of a constructor or destructor.
    plain = names[-1]
    for found in _UNIFIED.finditer(plain) if plain.startswith("_Z") else ():
        names += [plain[: found.start(1)] + clone + plain[found.end(1) :] for clone in "21"]
    return names
