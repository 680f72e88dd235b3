"""Expands the macros that a snippet defines, so that inference sees the names in them."""

import re
from typing import NamedTuple

from .snippet_tokens import Tokens

_DEFINITION = re.compile(r"[ \t]*#[ \t]*(define|undef)[ \t]+(\w+)(?:\(([^)]*)\))?(.*)")
_DEEPEST_NESTING = 8
_MOST_GROWTH = 200_000


class _Macro(NamedTuple):
    parameters: list[str] | None
    body: list[str]


def with_own_macros_expanded(text: str, is_cxx: bool) -> str:
    """Expands each use on its line and drops the definitions, unless the text grows too much."""
    lines = text.split("\n")
    definitions = {n: found for n, x in enumerate(lines, 1) if (found := _DEFINITION.match(x))}
    expanded = "\n".join("" if n in definitions else x for n, x in enumerate(lines, 1))
    for _ in range(_DEEPEST_NESTING):
        tokens, macros = Tokens(expanded, is_cxx), dict[str, _Macro]()
        waiting, growth = sorted(definitions, reverse=True), len(expanded) - len(text)
        for k, token in enumerate(tokens.all):
            while waiting and waiting[-1] < token.line:
                word, name, parameters, body = definitions[waiting.pop()].groups()
                macros.pop(name, None)
                if word == "define":
                    listed = None if parameters is None else re.findall(r"\w+|\.\.\.", parameters)
                    macros[name] = _Macro(listed, [x.text for x in Tokens(f";{body}", is_cxx).all])
            if token.text in macros:
                growth += _expand(tokens, k, macros[token.text])
            if growth > _MOST_GROWTH:
                return text
        if expanded == (expanded := tokens.edited()):
            break
    return expanded


def _expand(tokens: Tokens, k: int, macro: _Macro) -> int:
    """Expands one use of a macro, and gives the length of the expansion."""
    last, arguments = k, dict[str, str]()
    if macro.parameters is not None:
        if not (last := tokens.call_end(k) or 0):
            return 0
        given = [_joined(tokens.words(*item)) for item in tokens.items(k + 1)]
        for number, name in enumerate(macro.parameters):
            arguments[name] = "".join(given[number : number + 1])
            if name == "...":
                arguments["__VA_ARGS__"] = ", ".join(given[number:])
    words: list[str] = []
    marks = 0
    for word in macro.body[1:]:
        if word == "#":
            marks += 1
            continue
        value = arguments.get(word, word)
        if marks > 1 and words:
            words[-1] = "" if words[-1] == "," and not value else words[-1] + value
        else:
            words.append('""' if marks else value)
        marks = 0
    tokens.replace(k, last, new := f" {_joined(words)} ")
    return len(new)


def _joined(words: list[str]) -> str:
    """Joins words, and the operators with `>` that the lexer parts since templates end with it."""
    return re.sub(r"(?<=>) (?=[>=])|(?<=<<) (?==)", "", " ".join(words))
