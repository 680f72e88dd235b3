"""Parses the bodies of rules, and the expressions in them."""

import re

from ..rule_errors import Location
from . import tree
from .rule_lexer import Token
from .token_cursor import Cursor

_LOOSEST_FIRST = ["lor", "lxor", "land", "bor", "bxor", "band", "bshl bshr bshru", "+ -", "* / %"]
_PRECEDENCE = {name: level for level, names in enumerate(_LOOSEST_FIRST) for name in names.split()}
_PRECEDENCE["^"] = _POWER = len(_LOOSEST_FIRST)
_ESCAPES = dict(zip("\"'\\abfnrtv", "\"'\\\a\b\f\n\r\t\v", strict=True))
_OPERATORS = ("INFIX", "MINUS")
_STARTS = (
    "NAME", "WILDCARD", "NUMBER", "STRING", "_LPAR", "FUNCTOR", "AGGREGATE", "AS", "_LBRACKET",
    "NIL", "DOLLAR", "AT", "COUNTER",
)  # fmt: skip
_COMPARISONS = ("EQUALS", "LESS", "GREATER", "COMPARE")


class Formulas(Cursor):
    def body(self) -> tree.Formula:
        choices = self.several(self._conjunction, "_SEMICOLON")
        return tree.Or(choices) if len(choices) > 1 else choices[0]

    def _conjunction(self) -> tree.Formula:
        literals = self.several(self._literal)
        return tree.And(literals) if len(literals) > 1 else literals[0]

    def _literal(self) -> tree.Formula:
        first = self.next
        if first.type == "NAME" and self.ahead(1).type == "_LPAR":
            return self.atom()
        if self.take("_NOT"):
            return tree.Not(self._literal())
        if self.take("TRUTH"):
            zero = tree.Constant(0, None, first.at)
            return tree.Comparison("=" if first.value == "true" else "!=", zero, zero, first.at)
        if self.take("STRING_TEST"):
            self.expect("_LPAR")
            left, _, right = self.expression(), self.expect("_COMMA"), self.expression()
            self.expect("_RPAR")
            return tree.Comparison(first.value, left, right, first.at)
        if first.type == "_LPAR" and self.past_parentheses()[0].type not in (
            *_OPERATORS,
            *_COMPARISONS,
        ):
            self.advance()
            inner = self.body()
            self.expect("_RPAR")
            return inner
        left, operator = self.expression(), self.expect(*_COMPARISONS)
        return tree.Comparison(operator.value, left, self.expression(), operator.at)

    def atom(self) -> tree.Atom:
        name, _ = self.expect("NAME"), self.expect("_LPAR")
        return tree.Atom(name.value, self.until("_RPAR", self.expression), name.at)

    def expression(self, level: int = 0) -> tree.Expression:
        left = self._signed() if self.next.type in ("MINUS", "PREFIX") else self._primary()
        while self.next.type in _OPERATORS and (found := _PRECEDENCE[self.next.value]) >= level:
            operator = self.advance()
            right = self.expression(found if found == _POWER else found + 1)
            left = tree.Call(operator.value, (left, right), operator.at)
        return left

    def _signed(self) -> tree.Expression:
        sign, operand = self.advance(), self.expression(_POWER)
        if sign.value != "-":
            return tree.Call(sign.value, (operand,), sign.at)
        if isinstance(operand, tree.Constant) and not isinstance(operand.value, str):
            return tree.Constant(0 - operand.value, operand.primitive, sign.at)
        return tree.Call("negate", (operand,), sign.at)

    def _primary(self) -> tree.Expression:
        token = self.expect(*_STARTS)
        match token.type:
            case "NAME":
                if "." in token.value and self.next.type != "_LPAR":
                    hint = "leave a space after a rule's full stop"
                    raise token.at.error(f"`{token.value}` is not a variable", hint)
                return tree.Variable(token.value, token.at)
            case "WILDCARD":
                return tree.Wildcard(token.at)
            case "NUMBER":
                return number(token)
            case "STRING":
                return tree.Constant(unquote(token), "symbol", token.at)
            case "_LPAR":
                inner = self.expression()
                self.expect("_RPAR")
                return inner
            case "_LBRACKET":
                return tree.Call("[]", self.until("_RBRACKET", self.expression), token.at)
            case "NIL":
                return tree.Call("nil", (), token.at)
            case "DOLLAR" if self.next.type != "NAME":
                return tree.Call("autoinc", (), token.at)
            case "COUNTER":
                _ = self.expect("_LPAR"), self.expect("_RPAR")
                return tree.Call("autoinc", (), token.at)
            case "DOLLAR" | "AT":
                name, arguments, _at = self.atom()
                return tree.Call(token.value + name, arguments, token.at)
            case "AS":
                self.expect("_LPAR")
                value, _, wanted = self.expression(), self.expect("_COMMA"), self.name()
                self.expect("_RPAR")
                return tree.Cast(value, wanted, token.at)
            case "AGGREGATE" if not (self.next.type == "_LPAR" and self.past_parentheses()[1]):
                return self._aggregate(token)
        return self._call(token)

    def _call(self, functor: Token) -> tree.Call:
        self.expect("_LPAR")
        arguments = self.several(self.expression)
        self.expect("_RPAR")
        if functor.value in ("count", "sum", "mean"):
            raise functor.at.error(
                f"`{functor.value}` is an aggregate, not a functor",
                "an aggregate looks like `sum x : { size(_, x) }`",
            )
        return tree.Call(functor.value, arguments, functor.at)

    def _aggregate(self, function: Token) -> tree.Aggregate:
        target = None
        if not self.take("_COLON"):
            target, _ = self.expression(), self.expect("_COLON")
        if self.take("_LBRACE"):
            body, _ = self.body(), self.expect("_RBRACE")
        else:
            body = self.atom()
        if function.value == "count" and target:
            raise function.at.error("`count` takes no expression", "write `count : { ... }`")
        if function.value != "count" and not target:
            raise function.at.error(
                f"`{function.value}` needs an expression", f"write `{function.value} x : {{ ... }}`"
            )
        return tree.Aggregate(function.value, target, body, function.at)


def unquote(token: Token) -> str:
    def unescape(match: re.Match[str]) -> str:
        if match[1] not in _ESCAPES:
            at = Location(token.source, token.offset + 1 + match.start())
            raise at.error(f"unknown escape `{match[0]}`", "write a backslash as `\\\\`")
        return _ESCAPES[match[1]]

    text = token.value[1:-1]
    return re.sub(r"\\(.)", unescape, text) if "\\" in text else text


def number(token: Token) -> tree.Constant:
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
