"""Keeps a library's parsed files and checked rules between runs, as JSON.

Whatever goes wrong here costs only time.
"""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from . import core
from .errors import Location, Source
from .syntax import tree
from .system import private_folder, replacing

_Value = TypeVar("_Value")
_PLACE, _TUPLE, _LIST, _SET, _MAP = range(-5, 0)
_CLASSES = [
    each
    for module in (tree, core)
    for each in vars(module).values()
    if isinstance(each, type) and issubclass(each, tuple)
]
_TAGS = {each: tag for tag, each in enumerate(_CLASSES)} | {
    tuple: _TUPLE,
    list: _LIST,
    frozenset: _SET,
}


class Shelf:
    def __init__(self, folder: Path, library: Path) -> None:
        """Its file is named after the content of the library and of the code that checks it."""
        state = hashlib.sha256()
        for root, suffix in ((library, ".dl"), (Path(__file__).parent, ".py")):
            for parent, _, names in sorted(os.walk(root)):
                for name in sorted(name for name in names if name.endswith(suffix)):
                    with open(os.path.join(parent, name), "rb") as file:
                        state.update(file.read())
        self._path = folder / f"rules-{state.hexdigest()[:24]}.txt"
        self._entries = self._stored()
        self._is_changed = False

    def recall(self, source: Source, key: str, compute: Callable[[], _Value]) -> _Value:
        """For a tree of nodes, all of whose places are in `source`."""
        key = f"{source.digest} {key}"
        if key in self._entries:
            found: _Value = _decoded(json.loads(self._entries[key]), source)
            return found
        value = compute()
        self._entries[key] = json.dumps(_encoded(value), separators=(",", ":"))
        self._is_changed = True
        return value

    def save(self) -> None:
        if not self._is_changed:
            return
        self._is_changed = False
        lines = (self._stored() | self._entries).items()
        body = "\n".join(part for line in lines for part in line).encode()
        with suppress(OSError):
            private_folder(self._path.parent)
            with replacing(self._path) as file:
                file.write(hashlib.sha256(body).hexdigest().encode() + b"\n" + body)

    def _stored(self) -> dict[str, str]:
        """A checksum, and then a line for each key and one for its value."""
        try:
            checksum, _, body = self._path.read_bytes().partition(b"\n")
        except OSError:
            return {}
        if checksum != hashlib.sha256(body).hexdigest().encode():
            return {}
        lines = body.decode().split("\n")
        return dict(zip(lines[::2], lines[1::2], strict=True))


def _encoded(node: Any) -> Any:
    if isinstance(node, Location):
        return [node.offset, _PLACE]
    if isinstance(node, dict):
        return [{key: _encoded(value) for key, value in node.items()}, _MAP]
    return [*map(_encoded, node), _TAGS[type(node)]] if type(node) in _TAGS else node


def _decoded(data: list[Any], source: Source) -> Any:
    tag = data.pop()
    if tag == _PLACE:
        return Location(source, data[0])
    if tag == _MAP:
        return {key: _decoded(x, source) if type(x) is list else x for key, x in data[0].items()}
    parts = [_decoded(x, source) if type(x) is list else x for x in data]
    if tag >= 0:
        return tuple.__new__(_CLASSES[tag], parts)
    return tuple(parts) if tag == _TUPLE else frozenset(parts) if tag == _SET else parts
