"""Copies pycparser's expressions, and notes which variables they let escape."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from typing import Any

from pycparser import c_ast

from featlog.extractor.frontends.c_source import (
    INTEGRAL,
    UNKNOWN,
    Meanings,
    Symbol,
    gnu_nodes as nodes,
)
from featlog.extractor.toolchain import BUILTIN_PREFIXES

from ..c_tree import SCALAR, Expr, ExprKind, Variable
from ..node_builder import Builder, name
from ..safety.code_effects import is_volatile
from ..safety.counted_loops import Refusal
from .original_text import Spelling
from .token_spans import Span, SpanParser

DEEPEST = 150

_RETURNS_TWICE = ("setjmp", "sigsetjmp", "savectx", "vfork", "getcontext")
_INCREMENTS = ("++", "--", "p++", "p--")
_UNARY: dict[str, ExprKind] = {
    "*": "deref", "&": "address", "-": "unary", "+": "unary", "~": "unary", "!": "unary",
    "++": "increment", "--": "increment", "p++": "increment", "p--": "increment",
}  # fmt: skip
_UNSUPPORTED = {
    nodes.Asm: "an `asm` statement",
    nodes.ComputedGoto: "a computed `goto`",
    nodes.LabelAddress: "the address of a label",
    nodes.LocalLabels: "local labels",
    c_ast.FuncDef: "a nested function",
    c_ast.Pragma: "a pragma",
}
_JUMPS = (c_ast.Return, c_ast.Goto, c_ast.Label, c_ast.Break, c_ast.Continue, c_ast.Case)
_CONSTANT_PARTS = (
    c_ast.InitList, c_ast.NamedInitializer, c_ast.ArrayDesignator, c_ast.Constant, c_ast.BinaryOp,
    c_ast.UnaryOp, c_ast.ID,
)  # fmt: skip


def descendants(root: Any) -> Iterator[Any]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += node


def defines_type(node: Any) -> bool:
    if isinstance(node, c_ast.Struct | c_ast.Union):
        return node.decls is not None
    return isinstance(node, c_ast.Typedef | c_ast.Enumerator)


def require_supported(body: c_ast.Compound) -> None:
    """No statement moves past a type that is defined in the outermost block."""
    outermost = {
        part
        for item in body.block_items or ()
        if isinstance(item, c_ast.Decl | c_ast.Typedef)
        for part in (item, *descendants(item.type))
    }
    for node in descendants(body):
        if what := _UNSUPPORTED.get(type(node)):
            raise Refusal(f"it has {what}")
        if defines_type(node) and node not in outermost:
            raise Refusal("it defines a type in an inner block or an expression")
        if isinstance(node, c_ast.FuncCall) and isinstance(node.name, c_ast.ID):
            callee = node.name.name
            if callee.removeprefix("__builtin").lstrip("_") in _RETURNS_TWICE:
                raise Refusal(f"it calls `{callee}`, which returns twice")
        if isinstance(node, nodes.StatementExpression):
            for inner in descendants(node):
                if isinstance(inner, _JUMPS) or "static" in (getattr(inner, "storage", None) or ()):
                    raise Refusal("it has a jump or a static variable inside an expression")


class ExpressionReader:
    def __init__(
        self,
        meanings: Meanings,
        parser: SpanParser,
        spelling: Spelling,
        build: Builder,
        file_scope: Mapping[str, Symbol],
        aliased: Set[str],
    ) -> None:
        self._meanings, self._parser, self._spelling = meanings, parser, spelling
        self._build, self._file_scope, self._aliased = build, file_scope, aliased
        self._variables: dict[Symbol, Variable] = {}
        self._depth = 0

    def _nest(self, levels: int) -> None:
        self._depth += levels
        if self._depth > DEEPEST:
            raise Refusal(f"it nests more than {DEEPEST} levels deep")

    def _variable(self, symbol: Symbol) -> Variable:
        if symbol not in self._variables:
            variable = Variable(symbol.name, symbol.type, "local")
            if symbol.storage == "parameter":
                variable.storage = "parameter"
            elif symbol.storage != "local":
                variable.storage, variable.is_exposed = "static", True
            is_aliased = variable.storage == "static" and symbol.name in self._aliased
            variable.is_volatile = is_aliased or is_volatile(symbol.type)
            self._variables[symbol] = variable
        return self._variables[symbol]

    def _value(self, node: Any) -> Expr:
        expr = self._expression(node)
        if expr.type.kind == "array":
            _expose(expr)
        return expr

    def _optional(self, node: Any) -> Expr | None:
        return None if node is None else self._value(node)

    def _expression(self, node: Any) -> Expr:
        self._nest(1)
        spans = [self._parser.span(node)]
        while self._is_bracketed(spans[-1]) and self._parser.words[spans[-1][0] + 1] != "{":
            spans.append((spans[-1][0] + 1, spans[-1][1] - 1))
        expr = self._unwrapped(node, spans[-1])
        self._nest(-1)
        for span in spans:
            if self._spelling.is_macro_call(span):
                macro, is_bracketed = self._spelling.text(span), self._is_bracketed(span)
                macro = expr.text if expr.kind == "opaque" and span is spans[-1] else macro
                return replace(expr, macro=macro, is_bracketed=is_bracketed)
        return expr

    def _is_bracketed(self, span: Span) -> bool:
        return self._parser.words[span[0]] == "(" and self._parser.closing[span[0]] == span[1] - 1

    def _unwrapped(self, node: Any, span: Span) -> Expr:
        types = self._meanings.types
        of = types.get(node, UNKNOWN)

        def make(kind: ExprKind, text: str, *operands: Expr) -> Expr:
            return self._build.folded(Expr(kind, of, text, operands))

        match node:
            case c_ast.ID() if (symbol := self._meanings.symbols.get(node)) and (
                symbol.kind == "variable"
            ):
                return name(self._variable(symbol))
            case c_ast.ID() | c_ast.Constant():
                return self._constant(node, span)
            case c_ast.UnaryOp() if node.op in _UNARY:
                kind = _UNARY[node.op]
                is_place = kind in ("address", "increment")
                operand = self._expression(node.expr) if is_place else self._value(node.expr)
                if is_place:
                    (_expose if kind == "address" else _note_assignment)(operand)
                return make(kind, node.op, operand)
            case c_ast.UnaryOp() if node in self._meanings.values:
                return self._constant(node, span)
            case c_ast.BinaryOp():
                kind = "logical" if node.op in ("&&", "||") else "binary"
                return make(kind, node.op, self._value(node.left), self._value(node.right))
            case c_ast.Assignment():
                target = self._expression(node.lvalue)
                _note_assignment(target)
                return make("assign", node.op, target, self._value(node.rvalue))
            case c_ast.TernaryOp() if node.iftrue is not None:
                parts = (node.cond, node.iftrue, node.iffalse)
                return make("conditional", "", *map(self._value, parts))
            case c_ast.Cast() if not self._named(node.to_type):
                text = self._spelling.text((span[0] + 1, self._parser.closing[span[0]]))
                return make("cast", text, self._value(node.expr))
            case c_ast.ArrayRef() if types[node.name].kind in ("array", "pointer"):
                return make("index", "", self._expression(node.name), self._value(node.subscript))
            case c_ast.StructRef():
                owner = self._expression(node.name)
                return make("member", node.type + node.field.name, owner)
            case c_ast.ExprList():
                return make("comma", "", *map(self._value, node.exprs))
            case c_ast.FuncCall() if not _is_builtin(node):
                return make("call", "", *map(self._value, [node.name, *(node.args or ())]))
            case c_ast.InitList() if self._is_constant_list(node):
                return self._constant(node, span)
        text = self._spelling.text(span)
        needs_brackets = isinstance(node, c_ast.UnaryOp | c_ast.TernaryOp | c_ast.Cast)
        return self._opaque(node, f"({text})" if needs_brackets else text)

    def _constant(self, node: Any, span: Span) -> Expr:
        of, value = self._meanings.types[node], self._meanings.values.get(node)
        known = value if isinstance(value, int) and of.kind in INTEGRAL else None
        named = tuple(map(name, self._named(node)))
        return Expr("constant", of, self._spelling.text(span), named, value=known)

    def _is_constant_list(self, node: c_ast.InitList) -> bool:
        is_plain = all(isinstance(part, _CONSTANT_PARTS) for part in descendants(node))
        return is_plain and not self._named(node)

    def _opaque(self, node: Any, text: str) -> Expr:
        """An opaque expression may do anything, except to scalars that it plainly only reads."""
        named = self._named(node)
        escaping = [variable for variable in named if variable.type.kind not in SCALAR]
        for part in descendants(node):
            if isinstance(part, c_ast.Assignment):
                escaping += self._named(part.lvalue)
            elif isinstance(part, c_ast.UnaryOp) and part.op in ("&", *_INCREMENTS):
                escaping += self._named(part.expr)
            elif _is_builtin(part) and "_va_" in part.name.name:
                escaping += self._named(part)
        for variable in escaping:
            variable.is_exposed = True
        of = self._meanings.types.get(node, UNKNOWN)
        return Expr("opaque", of, text, tuple(map(name, named)))

    def _named(self, root: Any) -> list[Variable]:
        symbols, parts = self._meanings.symbols, list(descendants(root))
        own = {symbols.get(part) for part in parts if isinstance(part, c_ast.Decl)}
        found = []
        for part in parts:
            # An operand that was not selected has not been resolved.
            if isinstance(part, c_ast.GenericSelection) or part in self._meanings.chosen:
                raise Refusal("it selects an expression by its type or by a constant")
            symbol = symbols.get(part) if isinstance(part, c_ast.ID) else None
            if symbol and symbol.kind == "variable" and symbol not in own:
                found.append(self._variable(symbol))
        return list(dict.fromkeys(found))


def _is_builtin(node: Any) -> bool:
    is_direct = isinstance(node, c_ast.FuncCall) and isinstance(node.name, c_ast.ID)
    return is_direct and bool(node.name.name.startswith(BUILTIN_PREFIXES))


def _expose(place: Expr) -> None:
    if place.variable:
        place.variable.is_exposed = True
    elif place.kind == "opaque":
        for operand in place.operands:
            _expose(operand)
    elif place.kind in ("index", "member", "deref"):
        owner = place.operands[0]
        if owner.type.kind != "pointer":
            _expose(owner)


def _note_assignment(place: Expr) -> None:
    if place.variable:
        place.variable.is_assigned = True
    elif place.kind == "opaque":
        _expose(place)
