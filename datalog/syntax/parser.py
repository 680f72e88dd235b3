"""Builds syntax trees from tokens, with lark's LALR parser."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, UnexpectedToken
from lark.lexer import Lexer

from ..errors import Location, Source
from . import tree
from .diagnosis import syntax_error
from .lexer import Token, tokenize, tokenize_lazily

_LOOSEST_FIRST = ["lor", "lxor", "land", "bor", "bxor", "band", "bshl bshr bshru", "+ -", "* / %"]
_PRECEDENCE = {name: level for level, names in enumerate(_LOOSEST_FIRST) for name in names.split()}
_PRECEDENCE["^"] = _POWER = len(_LOOSEST_FIRST)
_ESCAPES = dict(zip("\"'\\abfnrtv", "\"'\\\a\b\f\n\r\t\v", strict=True))


def parse_program(source: Source, *, lazily: bool = False) -> tuple[tree.Item, ...]:
    """`lazily` leaves most rules to `parse_rule`, and so does not find their errors."""
    tokens = tokenize_lazily(source) if lazily else tokenize(source)
    items: tuple[tree.Item, ...] = _parse(source, tokens, "program")
    return items


def parse_rule(unparsed: tree.UnparsedRule) -> tree.Rule:
    source = unparsed.at.source
    tokens = tokenize(source, unparsed.at.offset, unparsed.end)
    rules: tuple[tree.Rule] = _parse(source, tokens, "program")
    (only,) = rules
    return only


def parse_body(source: Source) -> tree.Formula:
    body: tree.Formula = _parse(source, tokenize(source), "body")
    return body


def _parse(source: Source, tokens: Iterator[Token], start: str) -> Any:
    try:
        return _parser(start).parse([tokens])
    except UnexpectedToken as error:
        token = error.token if isinstance(error.token, Token) else None
        raise syntax_error(source, token, error.expected) from None


class _Lexer(Lexer):
    def __init__(self, _configuration: object) -> None:
        pass

    def lex(self, streams: list[Iterator[Token]]) -> Iterator[Token]:  # type: ignore[override]
        return streams[0]


@cache
def _parser(start: str) -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer=_Lexer, start=start, transformer=_Builder())


class _Annotation(NamedTuple):
    name: str
    options: dict[str, object]
    at: Location


def _name(token: Token) -> tree.Name:
    return tree.Name(token.value, token.at)


def _unquote(token: Token) -> str:
    def unescape(match: re.Match[str]) -> str:
        if match[1] not in _ESCAPES:
            at = Location(token.source, token.offset + 1 + match.start())
            raise at.error(f"unknown escape `{match[0]}`", "write a backslash as `\\\\`")
        return _ESCAPES[match[1]]

    return re.sub(r"\\(.)", unescape, token.value[1:-1])


def _number(token: Token) -> tree.Constant:
    text = token.value
    if text.count(".") > 1:
        raise token.at.unsupported("IPv4 address literals")
    if "." in text:
        return tree.Constant(float(text), "float", token.at)
    digits = text.removesuffix("u")
    if len(digits) > 100:
        raise token.at.error("this number is too large")
    value = int(digits, {"0x": 16, "0b": 2}.get(digits[:2], 10))
    return tree.Constant(value, None if digits == text else "unsigned", token.at)


def _climb(parts: list[Any], level: int) -> tree.Expression:
    """Pops, from reversed operands and operators, an expression that binds at least so tightly."""
    left: tree.Expression
    first = parts.pop()
    if isinstance(first, Token):
        operand = _climb(parts, _POWER)
        if first.value != "-":
            left = tree.Call(first.value, (operand,), first.at)
        elif isinstance(operand, tree.Constant) and not isinstance(operand.value, str):
            left = tree.Constant(0 - operand.value, operand.primitive, first.at)
        else:
            left = tree.Call("negate", (operand,), first.at)
    else:
        left = first
    while parts and (found := _PRECEDENCE[parts[-1].value]) >= level:
        operator = parts.pop()
        right = _climb(parts, found if found == _POWER else found + 1)
        left = tree.Call(operator.value, (left, right), operator.at)
    return left


class _Builder:
    """One method for each rule of the grammar; lark calls it with the rule's children."""

    def program(self, children: list[Any]) -> tuple[tree.Item, ...]:
        items: list[tree.Item] = []
        pending: dict[str, _Annotation] = {}
        for child in children:
            if isinstance(child, _Annotation):
                if child.name in pending:
                    raise child.at.error(f"the annotation `{child.name}` is given twice")
                pending[child.name] = child
                continue
            group = child if isinstance(child, list) else [child]
            if pending:
                if not isinstance(group[0], tree.RelationDeclaration | tree.TypeDeclaration):
                    break
                annotations = {name: found.options for name, found in pending.items()}
                for index, item in enumerate(group):
                    if isinstance(item, tree.RelationDeclaration | tree.TypeDeclaration):
                        group[index] = item._replace(annotations=annotations)
                pending = {}
            items += group
        for stray in pending.values():
            raise stray.at.error(
                f"the annotation `{stray.name}` is not on a declaration",
                "put it just before a `.decl` or a `.type`",
            )
        return tuple(items)

    def annotation(self, children: list[Any]) -> _Annotation:
        if isinstance(children[1], Token):
            start, name, *options = children
            return _Annotation(name.value, options[0] if options else {}, start.at)
        name, value = children[1]
        return _Annotation(name.value, {} if value is True else {"value": value}, children[0].at)

    def options(self, children: list[tuple[Token, object]]) -> dict[str, object]:
        options: dict[str, object] = {}
        for key, value in children:
            if key.value in options:
                raise key.at.error(f"`{key.value}` is given twice")
            options[key.value] = value
        return options

    def option(self, children: list[Any]) -> tuple[Token, object]:
        return children[0], children[2] if len(children) > 1 else True

    def value(self, children: list[Token]) -> object:
        token = children[-1]
        if token.type == "NUMBER":
            number: Any = _number(token).value
            return -number if len(children) > 1 else number
        return _unquote(token) if token.type == "STRING" else token.value

    def values(self, children: list[object]) -> list[object]:
        return children

    def names(self, children: list[Token]) -> tuple[tree.Name, ...]:
        return tuple(map(_name, children))

    def attribute(self, children: list[Token]) -> tree.Attribute:
        return tree.Attribute(_name(children[0]), _name(children[1]))

    def relation(self, children: list[Any]) -> list[tree.Item]:
        keyword, names, *rest = children
        attributes = tuple(child for child in rest if not isinstance(child, Token))
        qualifiers = frozenset(token.value for token in rest[len(attributes) :])
        items: list[tree.Item] = [
            tree.RelationDeclaration(name, attributes, qualifiers, keyword.doc, {})
            for name in names
        ]
        for kind in sorted(qualifiers & {"input", "output", "printsize"}):
            items += [tree.Directive(kind, name, {}) for name in names]
        return items

    def type(self, children: list[Token]) -> tree.TypeDeclaration:
        keyword, name, operator, *members = children
        is_subtype = operator.type == "SUBTYPE"
        return tree.TypeDeclaration(_name(name), self.names(members), is_subtype, keyword.doc, {})

    def directive(self, children: list[Any]) -> list[tree.Directive]:
        keyword, names, *rest = children
        options = {key: str(value) for given in rest for key, value in given.items()}
        return [tree.Directive(keyword.value[1:], name, options) for name in names]

    def include(self, children: list[Token]) -> tree.Include:
        return tree.Include(_unquote(children[0]), children[0].at)

    def once(self, children: list[Token]) -> tree.Once:
        return tree.Once(children[0].at)

    def component(self, children: list[Any]) -> tree.Component:
        head, *bases, items = children
        return tree.Component(head.name, head.arguments, tuple(bases), items)

    def use(self, children: list[Any]) -> tree.ComponentUse:
        return tree.ComponentUse(_name(children[0]), children[2] if len(children) > 1 else ())

    def init(self, children: list[Any]) -> tree.Instantiation:
        return tree.Instantiation(_name(children[0]), children[2])

    def override(self, children: list[Token]) -> tree.Override:
        return tree.Override(_name(children[0]))

    def fact(self, children: list[Any]) -> tree.Rule:
        head, dot = children
        return tree.Rule((head,), tree.And(()), head.at, dot.offset + 1)

    def rule(self, children: list[Any]) -> tree.Rule:
        *heads, body, dot = (child for child in children if child is not None)
        return tree.Rule(tuple(heads), body, heads[0].at, dot.offset + 1)

    def unparsed(self, children: list[Token]) -> tree.UnparsedRule:
        (token,) = children
        head = token.value.partition("(")[0]
        return tree.UnparsedRule(head, token.at, token.offset + len(token.value))

    def plan(self, _children: list[Token]) -> None:
        """A join order cannot change a result, and the engines choose their own."""

    def body(self, children: list[tree.Formula]) -> tree.Or:
        return tree.Or(tuple(children))

    def conjunction(self, children: list[tree.Formula]) -> tree.And:
        return tree.And(tuple(children))

    def negation(self, children: list[tree.Formula]) -> tree.Not:
        return tree.Not(children[0])

    def comparison(self, children: list[Any]) -> tree.Comparison:
        left, operator, right = children
        return tree.Comparison(operator.value, left, right, operator.at)

    def string_test(self, children: list[Any]) -> tree.Comparison:
        operator, left, right = children
        return tree.Comparison(operator.value, left, right, operator.at)

    def truth(self, children: list[Token]) -> tree.Comparison:
        zero = tree.Constant(0, None, children[0].at)
        return tree.Comparison("=" if children[0].value == "true" else "!=", zero, zero, zero.at)

    def atom(self, children: list[Any]) -> tree.Atom:
        return tree.Atom(children[0].value, tuple(children[1:]), children[0].at)

    def expression(self, children: list[Any]) -> tree.Expression:
        return _climb(children[::-1], 0)

    def variable(self, children: list[Token]) -> tree.Variable:
        token = children[0]
        if "." in token.value:
            raise token.at.error(
                f"`{token.value}` is not a variable", "leave a space after a rule's full stop"
            )
        return tree.Variable(token.value, token.at)

    def number(self, children: list[Token]) -> tree.Constant:
        return _number(children[0])

    def string(self, children: list[Token]) -> tree.Constant:
        return tree.Constant(_unquote(children[0]), "symbol", children[0].at)

    def wildcard(self, children: list[Token]) -> tree.Wildcard:
        return tree.Wildcard(children[0].at)

    def call(self, children: list[Any]) -> tree.Call:
        functor = children[0]
        if functor.value in ("count", "sum", "mean"):
            raise functor.at.error(
                f"`{functor.value}` is an aggregate, not a functor",
                "an aggregate looks like `sum x : { size(_, x) }`",
            )
        return tree.Call(functor.value, tuple(children[1:]), functor.at)

    def cast(self, children: list[Any]) -> tree.Cast:
        return tree.Cast(children[1], _name(children[2]), children[0].at)

    def aggregate(self, children: list[Any]) -> tree.Aggregate:
        function, *target, body = children
        if function.value == "count" and target:
            raise function.at.error("`count` takes no expression", "write `count : { ... }`")
        if function.value != "count" and not target:
            raise function.at.error(
                f"`{function.value}` needs an expression", f"write `{function.value} x : {{ ... }}`"
            )
        return tree.Aggregate(function.value, target[0] if target else None, body, function.at)
