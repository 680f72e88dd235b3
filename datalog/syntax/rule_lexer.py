"""Splits a rule file into tokens, and refuses by name what featlog leaves out of Soufflé."""

import re
import sys
from collections.abc import Iterator
from functools import reduce

from ..rule_errors import Location, RuleError, Source, did_you_mean


class Token:
    __slots__ = ("doc", "offset", "source", "type", "value")

    def __init__(self, type: str, value: str, source: Source, offset: int, doc: str) -> None:
        self.type = type
        self.value = value
        self.source = source
        self.offset = offset
        self.doc = doc

    @property
    def at(self) -> Location:
        return Location(self.source, self.offset)


_SPELLINGS = {
    "AGGREGATE": "count sum min max mean",
    "ANNOTATE": "@[",
    "AS": "as",
    "AT": "@",
    "CHOICE": "choice-domain",
    "COMPARE": "<= >= !=",
    "COUNTER": "autoinc",
    "DOLLAR": "$",
    "NIL": "nil",
    "OLD_TYPE": ".number_type .symbol_type",
    "USER_FUNCTOR": ".functor",
    "_PRAGMA": ".pragma",
    "DECL": ".decl",
    "DIRECTIVE": ".input .output .printsize .limitsize",
    "DOT": ".",
    "EQUALS": "=",
    "FUNCTOR": "cat ord range strlen substr to_float to_number to_string to_unsigned",
    "GREATER": ">",
    "INFIX": "+ * / % ^ band bor bxor bshl bshr bshru land lor lxor",
    "LESS": "<",
    "MINUS": "-",
    "ONCE": ".once",
    "PREFIX": "bnot lnot",
    "QUALIFIER": "brie btree btree_delete eqrel inline no_inline magic no_magic overridable "
    "input output printsize",
    "RESERVED": "fold",
    "STATEFUL": "stateful",
    "STRING_TEST": "match contains",
    "SUBTYPE": "<:",
    "TRUTH": "true false",
    "TYPE": ".type",
    "WILDCARD": "_",
    "_COLON": ":",
    "_COMMA": ",",
    "_COMP": ".comp",
    "_IF": ":-",
    "_INCLUDE": ".include #include",
    "_INIT": ".init",
    "_LBRACE": "{",
    "_LBRACKET": "[",
    "_LPAR": "(",
    "_NOT": "!",
    "_OVERRIDE": ".override",
    "_PIPE": "|",
    "_PLAN": ".plan",
    "_RBRACE": "}",
    "_RBRACKET": "]",
    "_RPAR": ")",
    "_SEMICOLON": ";",
}
TOKEN_TYPES = {text: kind for kind, texts in _SPELLINGS.items() for text in texts.split()}

_REFUSED = {
    ".lattice": "lattices",
    "@@": "user-defined aggregates",
    "@![": "inner annotations",
    "debug_delta": "`debug_delta` relations",
    "recursive_iteration_cnt": "iteration counters (`recursive_iteration_cnt`)",
}
_DIRECTIVES = [text for text in (*TOKEN_TYPES, *_REFUSED) if re.match(r"\.\w", text)]
_WORD = r"[A-Za-z_?][A-Za-z0-9_?]*"
_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<NAME>choice-domain|{_WORD}(?:\.{_WORD})*)
    | (?P<doc>///(?!/)[^\n]*)
    | (?P<skip>//[^\n]*|/\*.*?\*/|\Z)
    | (?P<ONCE>\#[ \t]*pragma[ \t]+once\b)
    | (?P<NUMBER>\d+(?:\.\d+\.\d+\.\d+|\.\d+)|(?:0x[0-9a-fA-F]+|0b[01]+|\d+)u?)
    | (?P<STRING>"(?:[^"\\\n]|\\[^\n])*")
    | (?P<mark>(?:{"|".join(map(re.escape, _DIRECTIVES))})\b|\#\w*|:-|<:|[<>!]=|@!?\[|@@|/\*|.)
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_BEFORE_NO_RULE = ("DECL", "DIRECTIVE", "ANNOTATE", "_COMMA")
_OPENS = re.compile(r"\s*\(")
_PLAIN_STRING = r'"[^"\\]*"'
_ARGUMENTS = reduce(
    lambda inner, _: rf'\((?:[^()"]++|{_PLAIN_STRING}|{inner})*+\)', range(8), "(?!)"
)
_BODY = rf'(?:[^."/]++|{_PLAIN_STRING}|//.*|/(?!\*)|(?<=\w)\.(?=\w))*+'
_MORE_HEADS = rf"(?:(?:,|\s*<=)\s*[\w.]+{_ARGUMENTS})*"  # `<=` is subsumption.
_WHOLE_RULE = rf"{_ARGUMENTS}{_MORE_HEADS}\s*(?::-{_BODY})?\.(?=\s|$)(?!\s*\.plan)"


def tokenize_lazily(source: Source) -> Iterator[Token]:
    """Gives each rule as one token, up to the first whose end takes a parser to find."""
    text, tokens, previous = source.text, tokenize(source), ""
    while token := next(tokens, None):
        after = token.offset + len(token.value)
        if token.type == "NAME" and previous not in _BEFORE_NO_RULE and _OPENS.match(text, after):
            rule = re.compile(_WHOLE_RULE).match(text, after)
            if rule is None:
                yield from (token, *tokens)
                return
            token = Token("WHOLE_RULE", text[token.offset : rule.end()], source, token.offset, "")
            tokens = tokenize(source, rule.end())
        previous = token.type
        yield token


def tokenize(source: Source, start: int = 0, end: int = sys.maxsize) -> Iterator[Token]:
    """A doc comment rides on the next token that is not part of an annotation."""
    doc: list[str] = []
    annotation_depth = 0
    for match in _TOKEN.finditer(source.text, start, end):
        group = match.lastgroup or ""
        text = match[group]
        if group == "skip":
            continue
        if group == "doc":
            doc.append(text[3:].removeprefix(" ").rstrip())
            continue
        offset = match.start(group)
        kind = TOKEN_TYPES.get(text, group)
        if annotation_depth or kind == "ANNOTATE":
            annotation_depth += (kind in ("ANNOTATE", "_LBRACKET")) - (kind == "_RBRACKET")
            yield Token("NAME" if group == "NAME" else kind, text, source, offset, "")
        elif kind == "mark" or text in _REFUSED:
            raise _refusal(text, Location(source, offset))
        elif doc:
            yield Token(kind, text, source, offset, "\n".join(doc).strip())
            doc.clear()
        else:
            yield Token(kind, text, source, offset, "")


def heads_of(rule: Token) -> list[str]:
    heads = re.compile(rf"([\w.]+){_ARGUMENTS}").findall(
        re.sub(_PLAIN_STRING, "", rule.value).partition(":-")[0]
    )
    return list(dict.fromkeys(heads))


def unknown_directive(dot: Location) -> RuleError | None:
    match = re.compile(r"\.[a-z_]+").match(dot.source.text, dot.offset)
    if not match:
        return None
    return dot.error(f"unknown directive `{match[0]}`", did_you_mean(match[0], _DIRECTIVES))


def _refusal(text: str, at: Location) -> RuleError:
    if text in _REFUSED:
        return at.unsupported(_REFUSED[text])
    if text.startswith("#"):
        hint = "a comment starts with `//`, and a directive of the preprocessor starts its line"
        return at.error(f"unexpected `{text}`", hint)
    if text == "/*":
        return at.error("this comment is never closed", "end it with `*/`")
    if text == '"':
        return at.error("this string is not closed on its line")
    hints = {"'": "strings take double quotes", "\\": "negation is `!`", "&": "`and` is a comma"}
    return at.error(f"unexpected character {text!r}", hints.get(text))
