"""Makes new expressions and statements, with the types that C gives them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from featlog.extractor.frontends.c_source import (
    COMPARISONS,
    INTEGRAL,
    CType,
    Record,
    Target,
    compatible,
    fold,
)

from .c_printer import declared_name
from .c_tree import Block, Expr, Stmt, Variable
from .safety.code_effects import effects, target_of

_SUFFIXES = {
    "int": "", "unsigned int": "u", "long int": "l", "long unsigned int": "ul",
    "long long int": "ll", "long long unsigned int": "ull",
}  # fmt: skip
_USUAL_NAMES = {
    "short int": "short", "short unsigned int": "unsigned short", "unsigned int": "unsigned",
    "long int": "long", "long unsigned int": "unsigned long", "long long int": "long long",
    "long long unsigned int": "unsigned long long",
} | {
    word: word
    for word in (
        "void", "_Bool", "char", "signed char", "unsigned char", "int", "float", "double",
        "long double",
    )
}  # fmt: skip
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def name(variable: Variable) -> Expr:
    return Expr("name", variable.type, variable=variable)


def evaluate(expr: Expr) -> Stmt:
    return Stmt("evaluate", expr)


def assignment(variable: Variable, value: Expr, operator: str = "=") -> Expr:
    return Expr("assign", variable.type.unqualified(), operator, (name(variable), value))


def assign(variable: Variable, value: Expr) -> Stmt:
    return evaluate(assignment(variable, value))


def branch(test: Expr, body: Block, otherwise: Block = ()) -> Stmt:
    return Stmt("if", test, body, otherwise)


def block(body: Block) -> Block:
    """Adds braces if the body would otherwise declare something in the enclosing scope."""
    declares = any(each.kind in ("declare", "macro") and effects(each).declares for each in body)
    return (Stmt("block", body=body),) if declares else body


@dataclass(frozen=True)
class Builder:
    target: Target
    wraps: bool
    has_exact_floats: bool
    """Floats are exact if putting a value in a variable leaves it as it is."""
    has_plain_pointers: bool
    record_names: Mapping[Record, str]

    def can_write_literals(self, of: CType) -> bool:
        return of.kind == "integer" and of.name in _SUFFIXES

    def can_stand_for(self, one: CType, other: CType) -> bool:
        """Tells whether every use means the same with either type.

        Compatible types need not: one may lack a prototype or a length, or have another length at
        run time, another alignment, or an attribute.
        """
        if one.kind == "pointer" and not self.has_plain_pointers:
            return False
        while one is not other:
            if not compatible(one, other) or one.kind in ("function", "unknown"):
                return False
            if one.alignment != other.alignment or (one.kind == "array" and one.length is None):
                return False
            if one.record or other.record or one.element is None or other.element is None:
                return True
            if one.length != other.length:
                return False
            one, other = one.element, other.element
        return one.kind != "unknown"

    def literal(self, value: int, of: CType | None = None) -> Expr:
        of = (of or self.target.int).unqualified()
        if value >= 0:
            return Expr("constant", of, f"{value}{_SUFFIXES[of.name]}", value=value)
        if of.wrap(-value) != -value:
            return self.binary("-", self.literal(value + 1, of), self.literal(1))
        return Expr("unary", of, "-", (self.literal(-value, of),), value=value)

    def binary(self, operator: str, left: Expr, right: Expr) -> Expr:
        of = self.target.int if operator in COMPARISONS else self._common(left, right)
        return self.folded(Expr("binary", of, operator, (left, right)))

    def plus(self, expr: Expr, amount: int) -> Expr:
        if amount == 0:
            return expr
        return self.binary("+" if amount > 0 else "-", expr, self.literal(abs(amount)))

    def progression(self, first: Expr, index: Expr, stride: int) -> Expr:
        offset = index if abs(stride) == 1 else self.binary("*", index, self.literal(abs(stride)))
        if first.value == 0 and stride > 0:
            return offset
        return self.binary("+" if stride > 0 else "-", first, offset)

    def negated(self, test: Expr) -> Expr:
        if test.kind == "binary" and test.text in _OPPOSITES and not test.macro:
            kinds = {operand.type.kind for operand in test.operands}
            if kinds <= INTEGRAL | {"pointer", "array"}:  # Nothing compares with a NaN.
                return self.folded(replace(test, text=_OPPOSITES[test.text]))
        return self.folded(Expr("unary", self.target.int, "!", (test,)))

    def converted(self, expr: Expr, to: CType) -> Expr | None:
        to = to.unqualified()
        if compatible(self.target.decayed(expr.type), to):
            return expr
        if expr.value is not None and self.can_write_literals(to) and not expr.macro:
            return self.literal(to.wrap(expr.value), to)
        spelled = self.spelled(to, "")
        return spelled and self.folded(Expr("cast", to, " ".join(spelled).strip(), (expr,)))

    def as_integer(self, expr: Expr, to: CType) -> Expr:
        result = self.converted(expr, to)
        assert result is not None
        return result

    def unsigned(self, of: CType) -> CType:
        return self.target.integer_of_size(of.size or 0, unsigned=True)

    def counting_loop(self, index: Variable, trips: Expr, body: Block) -> Stmt:
        step = Expr("increment", index.type, "p++", (name(index),))
        init = (assign(index, self.literal(0)),)
        return Stmt("for", self.binary("<", name(index), trips), body, init=init, step=step)

    def with_own_index(self, loop: Stmt, index: Variable) -> Block:
        if self.target.dialect.c99:
            return (loop.changed(init=(self.declare(index, self.literal(0)),)),)
        return block((self.declare(index), loop))

    def temporary_for(self, expr: Expr, stem: str = "t") -> Variable | None:
        of = self.target.decayed(expr.type)
        of = of.element if of.kind == "enum" and of.element else of
        if of.kind not in ("integer", "boolean", "float", "pointer") or not self.spelled(of, ""):
            return None
        if of.kind == "float" and not self.has_exact_floats:
            return None
        names = (each.type_name for each in effects(expr).mentions if compatible(each.type, of))
        variable = Variable(stem, of, "temporary", type_name=max(names, default=""))
        variable.points_into = target_of(expr) if of.kind == "pointer" else None
        return variable

    def declare(self, variable: Variable, value: Expr | None = None) -> Stmt:
        own_name = declared_name(variable)
        spelled = self.spelled(variable.type.unqualified(), own_name)
        assert spelled is not None
        text, declarator = (variable.type_name, own_name) if variable.type_name else spelled
        return Stmt("declare", value, variable=variable, text=text, declarator=declarator)

    def spelled(self, of: CType, declarator: str) -> tuple[str, str] | None:
        if of.kind == "array" and of.element and of.length:
            inner = f"({declarator})" if declarator.startswith("*") else declarator
            return self.spelled(of.element, f"{inner}[{of.length}]")
        if of.qualifiers - {"const"}:
            return None
        const = "const " if of.qualifiers else ""
        if of.kind == "pointer" and of.element and self.has_plain_pointers:
            return self.spelled(of.element, f"*{const}{declarator}")
        if of.record is not None:
            found = self.record_names.get(of.record) if of.own_alignment is None else None
        else:
            found = _USUAL_NAMES.get(of.name)
            if found and of.alignment != self.target.named(found.split()).alignment:
                return None
        return (const + found, declarator) if found else None

    def folded(self, expr: Expr) -> Expr:
        value = self._value(expr) if expr.type.kind in INTEGRAL else None
        return expr if value == expr.value else replace(expr, value=value)

    def _common(self, left: Expr, right: Expr) -> CType:
        return self.target.common(left.type, right.type)

    def _value(self, expr: Expr) -> int | None:
        known = [operand.value for operand in expr.operands if operand.value is not None]
        if not known or len(known) < len(expr.operands):
            return None
        of, operator = expr.type, expr.text
        match expr.kind, known:
            case "cast", [a]:
                return of.wrap(a)
            case "conditional", [test, a, b]:
                return of.wrap(a if test else b)
            case "logical", _:
                return int(all(known) if operator == "&&" else any(known))
            case "unary", [a]:
                exact = {"-": -a, "+": a, "~": ~a, "!": int(not a)}[operator]
            case "binary", [a, b] if operator in ("+", "-", "*"):
                exact = {"+": a + b, "-": a - b, "*": a * b}[operator]
            case "binary", [a, b]:
                within = self._common(*expr.operands) if operator in COMPARISONS else of
                result = fold(operator, a, b, within)
                if result is None or (operator in ("/", "%") and b == -1):
                    return None
                if operator == "<<" and a < 0:
                    return None
                exact = a << b if operator == "<<" else int(result)
            case _:
                return None
        return of.wrap(exact) if of.unsigned or of.wrap(exact) == exact else None
