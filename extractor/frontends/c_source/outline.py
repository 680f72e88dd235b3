"""Cuts a preprocessed unit into its top-level declarations, without parsing them."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from .c_lexer import LINE_MARKER, QUOTED, WORD, marker_file

_OUTSIDE_BRACES = re.compile(rf"[{{;]|#.*|{QUOTED}")
_INSIDE_BRACES = re.compile(rf"[{{}}]|#.*|{QUOTED}")
_NOISE = re.compile(rf"#.*|{QUOTED}|\[\s*\[.*?\]\s*\]")
_INNERMOST_GROUP = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_ATTRIBUTE = re.compile(r"\b__attribute(?:__)?\s*@")
_TAG_AT_END = re.compile(rf"\b(?:struct|union|enum)\b\s*(?:{WORD}\s*)?(?::[^:]*)?$")
_OLD_STYLE_HEAD = re.compile(
    rf"\(\s*{WORD}\s*(?:,\s*{WORD}\s*)*\)(?:\s*(?:\)|\([^()]*\)|\[[^\]]*\]))*\s*"
    rf"(?!__attribute|__asm|asm\b){WORD}"
)
_NOT_A_DECLARATOR = re.compile(r"\b(?:_*typeof\w*|_Atomic|_Alignas|_BitInt)\s*\([^()]*\)")
_PACK = re.compile(r"#\s*pragma\s+pack\s*\((.*)\)")


@dataclass(slots=True)
class Item:
    start: int
    end: int
    body: int | None
    initializer: tuple[int, int] | None
    """Spans the last braced initializer, which may be most of the text."""
    packing: int | None


class Outline:
    def __init__(self, text: str) -> None:
        self.text = text
        self.items: list[Item] = []
        self._markers: list[re.Match[str]] = []
        self._packing: list[int | None] = [None]
        self._cut()
        self._marker_ends = [marker.end() for marker in self._markers]
        self._counted = (0, 0, 0)

    def place(self, offset: int) -> tuple[str, int]:
        """Gives the file and line of an offset. It is quickest to ask in order."""
        index = bisect_right(self._marker_ends, offset) - 1
        if index < 0:
            return "", 1 + self.text.count("\n", 0, offset)
        marker = self._markers[index]
        known_index, known_offset, line = self._counted
        if known_index != index or not 0 < known_offset <= offset:
            known_offset, line = marker.end(), int(marker[1]) - 1
        line += self.text.count("\n", known_offset, offset)
        self._counted = (index, offset, line)
        return marker_file(marker[2]), line

    def head(self, item: Item) -> str:
        if item.body is not None:
            return self.text[item.start : item.body]
        if item.initializer is not None:
            opening, closing = item.initializer
            return f"{self.text[item.start : opening]}0{self.text[closing : item.end]}"
        return self.text[item.start : item.end]

    def _cut(self) -> None:
        text, items = self.text, self.items
        start = at = parentheses = 0
        initializer = None
        while found := _OUTSIDE_BRACES.search(text, at):
            here = found.start()
            parentheses += text.count("(", at, here) - text.count(")", at, here)
            at, mark = found.end(), text[here]
            body = None
            if mark == "#":
                self._directive(here)
                if text[start:here].isspace() or start == here:
                    start = at
                continue
            if mark == "{":
                at = self._after_braces(at)
                opened = "group" if parentheses else _what_opens(text[start:here], initializer)
                if opened == "initializer":
                    initializer = (here, at)
                if opened == "old-style body":
                    start = self._take_back_parameters(start)
                elif opened != "body":
                    continue
                body = here
            elif mark != ";" or parentheses:
                continue
            items.append(Item(start, at, body, initializer, self._packing[-1]))
            start, initializer = at, None

    def _after_braces(self, at: int) -> int:
        depth = 1
        for found in _INSIDE_BRACES.finditer(self.text, at):
            mark = found[0]
            if mark == "{":
                depth += 1
            elif mark == "}":
                depth -= 1
                if depth == 0:
                    return found.end()
            elif mark[0] == "#":
                self._directive(found.start())
        return len(self.text)

    def _take_back_parameters(self, start: int) -> int:
        """Removes the items that were a K&R definition's parameters, and gives its real start."""
        for index in range(len(self.items) - 1, -1, -1):
            item = self.items[index]
            if item.body is not None:
                break
            head = _NOT_A_DECLARATOR.sub(" int ", _NOISE.sub("", self.head(item)))
            if _OLD_STYLE_HEAD.search(head):
                del self.items[index:]
                return item.start
        return start

    def _directive(self, at: int) -> None:
        if marker := LINE_MARKER.match(self.text, at):
            self._markers.append(marker)
        elif pack := _PACK.match(self.text, at):
            words = [word.strip() for word in pack[1].split(",")]
            if words[0] == "push":
                self._packing.append(self._packing[-1])
            elif words[0] == "pop" and len(self._packing) > 1:
                self._packing.pop()
            if words[-1].isdigit() or words == [""]:
                self._packing[-1] = int(words[-1] or 0) or None


def _what_opens(head: str, earlier_initializer: tuple[int, int] | None) -> str:
    if earlier_initializer:
        return "initializer"
    head, groups = _NOISE.sub("", head), 1
    while groups:
        head, groups = _INNERMOST_GROUP.subn("@", head)
    head = _ATTRIBUTE.sub("", head).strip()
    if not head:
        return "old-style body"
    if _TAG_AT_END.search(head):
        return "members"
    return "initializer" if "=" in head.rpartition("}")[2] else "body"
