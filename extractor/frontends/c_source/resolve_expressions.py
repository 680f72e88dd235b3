"""Works out the type of each expression, and the value of those that are constant."""

import re
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from pycparser import c_ast

from ...toolchain.result_probes import BUILTIN_PREFIXES
from . import gnu_nodes as nodes
from .c_scopes import Symbol
from .ctype import ARITHMETIC, INTEGRAL, UNKNOWN, VOID, CType, array_of, compatible
from .gnu_parser import GnuParser
from .initializers import completed
from .literals import COMPARISONS, Value, convert, fold, literal
from .resolve_types import TypeResolver
from .struct_layout import field_alignment
from .target_types import Target
from .token_stream import SourceError

Typed = tuple[CType, Value | None]
BuiltinResult = Callable[[str], str | None]
"""Asks GCC what a built-in function returns."""

_FUNCTION_NAMES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")
_RETURNS_POINTEE = re.compile(
    r"__atomic_(?:load_n|exchange_n|fetch_[a-z]+|[a-z]+_fetch)"
    r"|__sync_(?:fetch_and_[a-z]+|[a-z]+_and_fetch|val_compare_and_swap|lock_test_and_set)"
)
_RETURNS_FIRST = (
    "__builtin_shuffle",
    "__builtin_assoc_barrier",
    "__builtin_speculation_safe_value",
)
_TYPE_CLASSES = {
    "integer": 1, "enum": 1, "boolean": 1, "pointer": 5, "float": 8, "complex": 9, "struct": 12,
    "union": 13,
}  # fmt: skip


class ExpressionResolver(TypeResolver):
    def __init__(self, target: Target, parser: GnuParser, builtin_result: BuiltinResult) -> None:
        super().__init__(target, parser)
        self._builtin_result = builtin_result
        self._literals: dict[str, Typed] = {}
        self._rules: dict[type, Callable[[Any], Typed]] = {
            c_ast.ID: self._identifier,
            c_ast.Constant: self._constant,
            c_ast.UnaryOp: self._unary,
            c_ast.BinaryOp: self._binary,
            c_ast.Assignment: self._assignment,
            c_ast.TernaryOp: self._conditional,
            c_ast.Cast: self._cast,
            c_ast.ArrayRef: self._subscript,
            c_ast.StructRef: self._member,
            c_ast.FuncCall: self._call,
            c_ast.ExprList: self._comma,
            c_ast.InitList: self._initializer_list,
            c_ast.NamedInitializer: self._designated,
            c_ast.CompoundLiteral: self._compound_literal,
            c_ast.GenericSelection: self._generic,
            c_ast.Typename: lambda node: (self.declared_type(node), None),
            nodes.Range: self._range,
            nodes.LabelAddress: lambda node: (target.pointer_to(VOID), None),
            nodes.StatementExpression: lambda node: (self.block_type(node.block), None),
        }

    @abstractmethod
    def block_type(self, block: c_ast.Compound) -> CType:
        """Resolves a statement expression's block, and gives the type of its last statement."""

    def expression(self, node: Any) -> CType:
        of, value = self._rules[type(node)](node)
        self.meanings.types[node] = of
        if value is not None:
            self.meanings.values[node] = value
        return of

    def _typed(self, node: Any) -> Typed:
        return self.expression(node), self.meanings.values.get(node)

    def _identifier(self, node: c_ast.ID) -> Typed:
        symbol = self.scopes.find(node.name)
        if symbol is None:
            is_text = node.name in _FUNCTION_NAMES
            return array_of(self.target.char, None) if is_text else UNKNOWN, None
        self.meanings.symbols[node] = symbol
        return symbol.type, symbol.value if symbol.is_constant else None

    def _constant(self, node: c_ast.Constant) -> Typed:
        if node.value not in self._literals:
            self._literals[node.value] = literal(node.value, self.target)
        return self._literals[node.value]

    def _range(self, node: nodes.Range) -> Typed:
        self.expression(node.low)
        return self.expression(node.high), None

    def _unary(self, node: c_ast.UnaryOp) -> Typed:
        target, symbol = self.target, node.op
        of, value = self._typed(node.expr)
        if symbol == "*":
            return target.decayed(of).element or UNKNOWN, None
        if symbol == "&":
            return target.pointer_to(of), None
        if symbol == "!":
            return target.int, None if value is None else int(not value)
        if symbol in ("-", "+", "~"):
            of = target.promoted(of)
            if symbol == "~":
                return of, fold("^", value, -1, of) if isinstance(value, int) else None
            return of, fold(symbol, 0, value, of)
        if symbol == "sizeof":
            return target.size_t, 1 if of.kind in ("void", "function") else of.size
        if symbol == "_Countof":
            return target.size_t, of.length
        if "lignof" in symbol:
            if not isinstance(node.expr, c_ast.Typename):  # An object may have its own alignment.
                return target.size_t, None
            return target.size_t, of.alignment if "__" in symbol else field_alignment(of, target)
        if symbol.startswith(("__real", "__imag")) and of.kind == "complex":
            return of.element or UNKNOWN, None
        return of.unqualified(), None

    def _binary(self, node: c_ast.BinaryOp) -> Typed:
        target, symbol, values = self.target, node.op, self.meanings.values
        left, right = self.expression(node.left), self.expression(node.right)
        a, b = values.get(node.left), values.get(node.right)
        if symbol in ("&&", "||"):
            if a is not None and bool(a) == (symbol == "||"):
                return target.int, int(bool(a))
            return target.int, None if a is None or b is None else int(bool(b))
        is_constant = a is not None and b is not None
        if symbol in COMPARISONS:
            if "vector" in (left.kind, right.kind):
                return self._mask(target.common(left, right)), None
            value = fold(symbol, a, b, target.common(left, right)) if is_constant else None
            return target.int, value
        if left.kind in ("pointer", "array", "function"):
            if right.kind in INTEGRAL or symbol == "+":
                return target.decayed(left), None
            return UNKNOWN if right is UNKNOWN else target.ptrdiff_t, None
        if right.kind in ("pointer", "array"):
            return target.decayed(right), None
        is_shift = symbol in ("<<", ">>") and right.kind != "vector"
        of = target.promoted(left) if is_shift else target.common(left, right)
        return of, fold(symbol, a, b, of) if is_constant else None

    def _mask(self, vector: CType) -> CType:
        lane = self.target.integer_of_size((vector.element or UNKNOWN).size or 0, False)
        return self.target.vector_of(lane, vector.size)

    def _assignment(self, node: c_ast.Assignment) -> Typed:
        of = self.expression(node.lvalue)
        self.expression(node.rvalue)
        return of.unqualified(), None

    def _conditional(self, node: c_ast.TernaryOp) -> Typed:
        target, condition = self.target, self._typed(node.cond)
        first, a = condition if node.iftrue is None else self._typed(node.iftrue)
        second, b = self._typed(node.iffalse)
        if first.kind in ARITHMETIC and second.kind in ARITHMETIC:
            of = target.common(first, second)
            return of, None if condition[1] is None else convert(a if condition[1] else b, of)
        first, second = target.decayed(first), target.decayed(second)
        if first.kind == second.kind == "pointer" and first.element and second.element:
            if self._is_null(node.iftrue) or self._is_null(node.iffalse):
                return second if self._is_null(node.iftrue) else first, None
            pointee = second.element if second.element.kind == "void" else first.element
            qualifiers = first.element.qualifiers | second.element.qualifiers
            return target.pointer_to(pointee.qualified(qualifiers)), None
        return second if first.kind in INTEGRAL else first, None

    def _is_null(self, node: Any) -> bool:
        if not isinstance(node, c_ast.Cast) or self.meanings.values.get(node.expr) != 0:
            return False
        return compatible(self.meanings.types[node], self.target.pointer_to(VOID))

    def _cast(self, node: c_ast.Cast) -> Typed:
        of = self.declared_type(node.to_type).unqualified()
        return of, convert(self._typed(node.expr)[1], of)

    def _subscript(self, node: c_ast.ArrayRef) -> Typed:
        base, index = self.expression(node.name), self.expression(node.subscript)
        return (index if base.kind in INTEGRAL else base).element or UNKNOWN, None

    def _member(self, node: c_ast.StructRef) -> Typed:
        owner = self.expression(node.name)
        if node.type == "->":
            owner = owner.element or UNKNOWN
        member = owner.member(node.field.name)
        return member.type.qualified(owner.qualifiers) if member else UNKNOWN, None

    def _comma(self, node: c_ast.ExprList) -> Typed:
        types = [self.expression(part) for part in node.exprs]
        return self.target.decayed(types[-1]), None

    def _initializer_list(self, node: c_ast.InitList) -> Typed:
        for part in node.exprs:
            self.expression(part)
        return UNKNOWN, None

    def _designated(self, node: c_ast.NamedInitializer) -> Typed:
        for designator in node.name:
            if isinstance(designator, c_ast.ArrayDesignator):
                self.expression(designator.expr)
        return self.expression(node.expr), None

    def _compound_literal(self, node: c_ast.CompoundLiteral) -> Typed:
        of = self.declared_type(node.type)
        self.expression(node.init)
        return completed(of, node.init, self.meanings), None

    def _generic(self, node: c_ast.GenericSelection) -> Typed:
        of = self.expression(node.expr)
        if of is UNKNOWN:
            raise SourceError("the type that a `_Generic` selects by is not known", node.coord)
        of = of if isinstance(node.expr, c_ast.Typename) else self.target.decayed(of)
        arms = sorted(node.associations, key=lambda arm: arm.type is None)
        for arm in arms:
            if arm.type is None or compatible(of, self.declared_type(arm.type)):
                return self._choose(node, arm.expr)
        raise SourceError("no arm of a `_Generic` was found to match", node.coord)

    def _choose(self, node: Any, operand: Any) -> Typed:
        self.meanings.chosen[node] = operand
        return self._typed(operand)

    def _call(self, node: c_ast.FuncCall) -> Typed:
        arguments = node.args.exprs if node.args else []
        if isinstance(node.name, c_ast.ID):
            name = node.name.name
            if name.startswith(BUILTIN_PREFIXES) and (found := self._form(node, name, arguments)):
                return found
            if self.scopes.find(name) is None:
                self._declare_implicitly(node.name)
        callee = self.target.decayed(self.expression(node.name)).element or UNKNOWN
        types = [self.expression(argument) for argument in arguments]
        if isinstance(node.name, c_ast.ID) and node.name.name.startswith(BUILTIN_PREFIXES):
            return self._generic_result(node.name.name, types) or callee.element or UNKNOWN, None
        return callee.element or UNKNOWN, None

    def _declare_implicitly(self, callee: c_ast.ID) -> None:
        result, coord = self.target.int, callee.coord
        if callee.name.startswith(BUILTIN_PREFIXES):
            text, coord = self._builtin_result(callee.name) or "?", None
            words = text.replace("complex", "_Complex").split()
            result = self.target.pointer_to(VOID) if "*" in text else self.target.named(words)
        of = CType("function", element=result)
        self.scopes.file[callee.name] = Symbol(callee.name, "function", of, coord, "extern")

    def _form(self, node: c_ast.FuncCall, name: str, arguments: list[Any]) -> Typed | None:
        """Resolves a builtin that only looks like a call."""
        target = self.target
        match name.removeprefix("__builtin_"):
            case "choose_expr":
                if (condition := self.integer_value(arguments[0])) is None:
                    cause = "the condition of a `__builtin_choose_expr` is not known"
                    raise SourceError(cause, node.coord)
                return self._choose(node, arguments[1 if condition else 2])
            case "offsetof":
                return target.size_t, self._offset(self.expression(arguments[0]), arguments[1])[1]
            case "types_compatible_p":
                a, b = map(self.expression, arguments)
                return target.int, None if UNKNOWN in (a, b) else int(compatible(a, b, False))
            case "constant_p":
                is_string = isinstance(arguments[0], c_ast.Constant)
                return target.int, int(self._typed(arguments[0])[1] is not None or is_string)
            case "classify_type":
                of = target.decayed(self.expression(arguments[0]))
                return target.int, _TYPE_CLASSES.get(of.kind)
            case "has_attribute":
                return target.int, None
            case "va_arg" | "convertvector":
                self.expression(arguments[0])
                return self.expression(arguments[1]), None
            case "tgmath":
                return self._type_generic_call(node, arguments)
        return None

    def _generic_result(self, name: str, arguments: list[CType]) -> CType | None:
        if _RETURNS_POINTEE.fullmatch(name):
            return (arguments[0].element or UNKNOWN).unqualified()
        if name == "__builtin_complex":
            return self.target.complex_of(arguments[0].unqualified())
        return arguments[0].unqualified() if name in _RETURNS_FIRST else None

    def _type_generic_call(self, node: c_ast.FuncCall, arguments: list[Any]) -> Typed:
        """Resolves `__builtin_tgmath(sinf, sin, sinl, x)` as a call of one of its functions."""
        target, types = self.target, [self.expression(argument) for argument in arguments]
        count = len(types[0].parameters or ())
        functions, operands = types[:-count], types[-count:]
        signatures = [function.parameters or () for function in functions]
        varying = [k for k in range(count) if not compatible(signatures[0][k], signatures[1][k])]
        wanted = target.named(["float"])
        for k in varying:
            is_integer = operands[k].kind in INTEGRAL
            wanted = target.common(wanted, target.double if is_integer else operands[k])
        for choice in (wanted, target.complex_of(wanted), None):
            for callee, function, signature in zip(arguments, functions, signatures, strict=False):
                if choice is None or all(compatible(signature[k], choice) for k in varying):
                    call = c_ast.FuncCall(callee, c_ast.ExprList(arguments[-count:]), node.coord)
                    self.meanings.chosen[node] = call
                    self.meanings.types[call] = function.element or UNKNOWN
                    return function.element or UNKNOWN, None
        return UNKNOWN, None

    def _offset(self, owner: CType, designator: Any) -> tuple[CType, int | None]:
        base: int | None = 0
        if not isinstance(designator, c_ast.ID):
            owner, base = self._offset(owner, designator.name)
        if isinstance(designator, c_ast.ArrayRef):
            of, index = owner.element or UNKNOWN, self.integer_value(designator.subscript)
            offset = None if index is None or of.size is None else index * of.size
        else:
            member = owner.member(getattr(designator, "field", designator).name)
            of, offset = (member.type, member.offset) if member else (UNKNOWN, None)
        return of, None if base is None or offset is None else base + offset
