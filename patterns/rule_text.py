"""Spells the pieces of text that written rule files are made of."""

import hashlib
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence

from featlog.extractor import FeatlogError

FORMAT_VERSION = 1
INDENT = " " * 4

_WIDTH = 100
_ESCAPES = dict(zip('"\\\a\b\f\n\r\t\v', '"\\abfnrtv', strict=True))
_PLAIN_WORD = re.compile(r"[a-z0-9]+(_[a-z0-9]+)*")


def constant(value: object) -> str:
    if not isinstance(value, str):
        return str(value)
    return '"' + "".join(f"\\{_ESCAPES[c]}" if c in _ESCAPES else c for c in value) + '"'


def name_part(spelled: str) -> str:
    """Spells a constant as part of a name, with a digest if a name can't hold it."""
    word = spelled.removeprefix('"').removesuffix('"')
    if _PLAIN_WORD.fullmatch(word):
        return word
    hint = "_".join(re.findall(r"[A-Za-z0-9]+", word))[:24]
    return f"{hint}_{hashlib.sha256(spelled.encode()).hexdigest()[:8]}".lstrip("_")


def check_prefix(prefix: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix):
        raise FeatlogError(f"--prefix takes a letter, then letters, digits and `_`, not `{prefix}`")
    return prefix


def comment(text: str, marker: str = "//") -> str:
    """Gives a one-line comment. It never ends in a backslash, where `cpp` would join lines."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    line = f"{marker} {shown}".rstrip()
    return f"{line}." if line.endswith("\\") else line


def heading(command: Sequence[str], notes: Iterable[str]) -> list[str]:
    lines = [f"featlog {shlex.join(command)}", f"Format version {FORMAT_VERSION}.", *notes]
    return [*map(comment, lines), ".once", '.include "featlog.dl"']


def rule(head: str, body: Sequence[str]) -> Iterator[str]:
    line = f"{head} :-"
    for index, item in enumerate(body):
        piece = item + ("." if index == len(body) - 1 else ",")
        if len(line) + len(piece) >= _WIDTH - len(INDENT):
            yield line
            line = INDENT + piece
        else:
            line += f" {piece}"
    yield line


def aggregate(result: str, function: str, body: Sequence[str]) -> str:
    return f"{result} = {function} : {{ {', '.join(body)} }}"


def atom(name: str, arguments: Iterable[str]) -> str:
    return f"{name}({', '.join(arguments)})"


def feature(name: str, doc: Iterable[str], rollup: str, kind: str = "number") -> list[str]:
    return [
        "",
        *(comment(line, "///") for line in doc),
        f"@[feature(rollup = [{rollup}])]",
        f".decl {name}(f: Function, n: {kind})",
    ]


def indented(lines: Iterable[str]) -> list[str]:
    """Indents the body of a component, and drops a blank line at its start."""
    body = [INDENT + line if line else "" for line in lines]
    return body[1:] if body[:1] == [""] else body


def component(instance: str, lines: Iterable[str]) -> list[str]:
    """Keeps helpers out of the way of other files' names."""
    name = instance[0].upper() + instance[1:]
    return ["", f".comp {name} {{", *indented(lines), "}", f".init {instance} = {name}"]


def as_file(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
