"""Writes rules so that they mean the same in one file, where all names are shared."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .rule_errors import Location, Source
from .ruleset import RuleSet, program_of
from .syntax import tree


class Respelling:
    """Knows the places where the user's files mean different things by the same name."""

    def __init__(self, rules: RuleSet) -> None:
        respelled = program_of(rules).names.files.respelled
        self._changes: dict[Path, dict[int, tuple[str, str]]] = {}
        for at, change in respelled.items():
            self._changes.setdefault(at.source.path, {})[at.offset] = change

    def text(self, source: Source, start: int = 0, end: int | None = None) -> str:
        end = len(source.text) if end is None else end
        parts = []
        for offset, (old, new) in sorted(self._changes.get(source.path, {}).items()):
            if start <= offset < end:
                offset = source.text.index(old, offset)  # A `$` or `@` may come first.
                parts += [source.text[start:offset], new]
                start = offset + len(old)
        return "".join([*parts, source.text[start:end]])

    def items(self, items: Iterable[tree.Item]) -> list[tree.Item]:
        return [self._node(item) if self._changes else item for item in items]

    def _node(self, node: Any) -> Any:
        if not isinstance(node, tuple):
            return node
        parts = list(map(self._node, node))
        if isinstance(node, tree.Name | tree.Atom):
            change = self._changes.get(node.at.source.path, {}).get(node.at.offset)
            parts[0] = parts[0].replace(*change, 1) if change else parts[0]
        made: Any = type(node)(*parts) if hasattr(node, "_fields") else tuple(parts)
        if isinstance(node, tree.Rule):
            source, indent = node.at.source, node.at.column - 1
            text = " " * indent + self.text(source, node.at.offset, node.end)
            at = Location(Source(source.path, text, source.in_library), indent)
            return made._replace(at=at, end=len(text))
        return made
