"""Turns the parser's `unexpected token` into a message that names the likely cause."""

from collections.abc import Collection

from .. import mathematics
from ..rule_errors import Location, RuleError, Source, did_you_mean
from .rule_lexer import TOKEN_TYPES, Token, unknown_directive

_DESCRIPTIONS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "a string",
    "DOT": "`.`",
    "_IF": "`:-`",
    "_COMMA": "`,`",
    "_COLON": "`:`",
    "_LPAR": "`(`",
    "_RPAR": "`)`",
    "_LBRACE": "`{`",
    "_RBRACE": "`}`",
    "_RBRACKET": "`]`",
    "SUBTYPE": "`<:`",
    "EQUALS": "`=`",
}
_FUNCTORS = [text for text, kind in TOKEN_TYPES.items() if kind in ("FUNCTOR", "AGGREGATE", "AS")]


def syntax_error(
    source: Source, token: Token | None, before: list[Token], expected: Collection[str]
) -> RuleError:
    choices = [text for kind, text in _DESCRIPTIONS.items() if kind in expected]
    hint = f"expected {' or '.join(choices)}" if choices else None
    if token is None:
        *_, last = (Token("", "", source, 0, ""), *before)
        return Location(source, last.offset + len(last.value)).error("unexpected end", hint)
    return _known_cause(token, before, expected) or token.at.error(
        f"unexpected `{token.value}`", hint
    )


def _known_cause(token: Token, before: list[Token], expected: Collection[str]) -> RuleError | None:
    if token.type == "DOT" and (error := unknown_directive(token.at)):
        return error
    if not before:
        return _reserved_word(token)
    previous = before[-1]
    if token.type == "LESS" and [t.type for t in before[-2:]] == ["_COLON", "NAME"]:
        return token.at.unsupported("lattices")
    if token.type == "ANNOTATE":
        return token.at.error("an annotation goes just before a `.decl` or a `.type`")
    if token.type == "_LPAR" and previous.value in mathematics.FUNCTIONS:
        name = previous.value
        return previous.at.error(f"`{name}` needs an `@` before it", f"write `@{name}`")
    if token.type == "_LPAR" and previous.type == "NAME":
        return previous.at.error(
            f"unknown functor `{previous.value}`",
            did_you_mean(previous.value, _FUNCTORS)
            or "a relation cannot be used as a value, and a functor of your own starts with `@`",
        )
    if token.type == "EQUALS" and previous.type == "EQUALS":
        return previous.at.error("unexpected `==`", "equality is `=`")
    if previous.value in ("not", "NOT"):
        return previous.at.error(f"unexpected `{previous.value}`", "negation is `!`")
    if "NAME" in expected and (error := _reserved_word(token)):
        return error
    if previous.type != "AGGREGATE" or token.type != "_LBRACE":
        if error := _reserved_word(previous):
            return error
        if "DOT" in expected and previous.at.line < token.at.line:
            end = Location(previous.source, previous.offset + len(previous.value))
            return end.error("a `.` or a `,` is missing here", "every rule ends with a full stop")
    return None


def _reserved_word(token: Token) -> RuleError | None:
    if token.value in TOKEN_TYPES and token.value[0].isalpha():
        return token.at.error(
            f"`{token.value}` is a reserved word and cannot be used like this",
            f"if it is meant as a name, choose another, such as `{token.value}_`",
        )
    return None
