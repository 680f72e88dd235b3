"""Reads places in the source, and branch weights, from a module's metadata."""

import os
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ...project.path_names import Place
from .ir_names import unescaped

_NODE = re.compile(r"^(!\d+) = (.*)", re.MULTILINE)
_LOCATION = re.compile(r"!DILocation\(line: (\d+), (?:column: (\d+), )?scope: (!\d+)")
_ACCESS_TAG = re.compile(r"!\{(!\d+), (!\d+), i64 0[,}]")
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]*)')


class Declared(NamedTuple):
    name: str
    path: str
    line: int
    argument: int = 0
    is_generated: bool = False


class Metadata:
    def __init__(self, text: str, file_name: Callable[[str], str]) -> None:
        self._nodes: dict[str, str] = dict(_NODE.findall(text))
        self._file_name = file_name
        self.place = cache(self._place)
        self._fields = cache(lambda node: dict(_FIELD.findall(self._nodes.get(node, ""))))
        self._path = cache(self._path_of)

    def declared(self, node: str) -> Declared | None:
        fields = self._fields(self._fields(node).get("var", node))
        if "file" not in fields:
            return None
        is_generated = any(f"DIFlag{x}" in fields.get("flags", "") for x in ("Artificial", "Thunk"))
        numbers = int(fields.get("line", 0)), int(fields.get("arg", 0))
        return Declared(
            _text(fields.get("name")), self._path(fields["file"]), *numbers, is_generated
        )

    def loop_start(self, node: str) -> Place | None:
        places = map(self.place, re.findall(r"!\d+", self._nodes.get(node, "")))
        return next(filter(None, places), None)

    def branch_weights(self, node: str) -> list[int]:
        text = self._nodes.get(node, "")
        found = re.findall(r"i32 (-?\d+)", text) if '"branch_weights"' in text else []
        return [int(weight) % 2**32 for weight in found]

    def tags_first_member(self, node: str) -> bool:
        """Tells whether a TBAA tag is that of a struct's member at offset 0."""
        found = _ACCESS_TAG.match(self._nodes.get(node, ""))
        return found is not None and found[1] != found[2]

    def _place(self, node: str) -> Place | None:
        found = _LOCATION.search(self._nodes.get(node, ""))
        if not found or found[1] == "0" or not (file := self._fields(found[3]).get("file")):
            return None
        return Place(self._file_name(self._path(file)), int(found[1]), int(found[2] or 0))

    def _path_of(self, file: str) -> str:
        fields = self._fields(file)
        return os.path.join(_text(fields.get("directory")), _text(fields.get("filename")))


def _text(quoted: str | None) -> str:
    return os.fsdecode(unescaped(quoted[1:-1].encode()).replace(b"\0", b"")) if quoted else ""
