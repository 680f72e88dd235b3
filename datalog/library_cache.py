"""Keeps a library's parsed files and checked rules between runs, as JSON.

Whatever goes wrong here costs only time.
"""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from . import core
from .rule_errors import Location, Source
from .store import Store
from .syntax import tree

_Value = TypeVar("_Value")
_NODES = {
    f"{module.__name__.rpartition('.')[2][0]}{name}": each
    for module in (tree, core)
    for name, each in vars(module).items()
    if isinstance(each, type) and issubclass(each, tuple)
}
_OTHERS: dict[str, Any] = {"t": tuple, "s": frozenset, "d": dict, "f": float}
_TAGS = {each: tag for tag, each in (_NODES | _OTHERS).items()}


class Shelf:
    def __init__(self, store: Store, library: Path) -> None:
        """The entry's key is a digest of the library and of the code that checks it."""
        state = hashlib.sha256()
        for root, suffix in ((library, ".dl"), (Path(__file__).parent, ".py")):
            for parent, _, names in sorted(os.walk(root)):
                for name in sorted(name for name in names if name.endswith(suffix)):
                    with open(os.path.join(parent, name), "rb") as file:
                        state.update(file.read())
        self._store, self._key = store, state.hexdigest()
        self._entries = self._stored()
        self._is_changed = False

    def recall(self, source: Source, key: str, compute: Callable[[], _Value]) -> _Value:
        """Gives the stored tree of nodes, or computes it. All its places must be in `source`."""
        key = f"{source.digest} {key}"
        if key in self._entries:
            found: _Value = _decoded(self._entries[key], source)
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
        self._store.offer(self._key, "\n".join(part for line in lines for part in line).encode())

    def _stored(self) -> dict[str, str]:
        body = self._store.read(self._key)
        lines = body.decode().split("\n") if body else []
        return dict(zip(lines[::2], lines[1::2], strict=True))


def _encoded(node: Any) -> Any:
    """JSON's reader has quick hooks for objects and fractions, so those are nodes and places."""
    if isinstance(node, Location):
        return float(node.offset)
    if isinstance(node, list):
        return [*map(_encoded, node)]
    if isinstance(node, float | dict):
        parts = repr(node) if isinstance(node, float) else _encoded([*map(list, node.items())])
        return {_TAGS[type(node)]: parts}
    return {_TAGS[type(node)]: _encoded([*node])} if type(node) in _TAGS else node


def _decoded(text: str, source: Source) -> Any:
    def node(pairs: list[tuple[str, Any]]) -> Any:
        tag, parts = pairs[0]
        return tuple.__new__(_NODES[tag], parts) if tag in _NODES else _OTHERS[tag](parts)

    return json.loads(
        text, object_pairs_hook=node, parse_float=lambda x: Location(source, int(x[:-2]))
    )
