"""Decides which expressions may be evaluated earlier than the program does."""

from collections.abc import Iterator

from featlog.extractor.frontends.c_source import INTEGRAL

from ..c_printer import code
from ..c_tree import LOOPS, Block, Expr, Stmt, Variable, has_place_operand, memoised
from .code_effects import early_effects, effects, effects_of

Identity = tuple[str, frozenset[Variable]]


@memoised
def identity(expr: Expr) -> Identity:
    """Expressions have equal identities if they compute the same from the same variables."""
    return code(expr), effects(expr).mentions


def is_computation(expr: Expr) -> bool:
    """Tells whether an expression is pure, and does work that a variable could save."""
    if not effects(expr).is_pure or not effects(expr).reads or expr.kind in ("name", "comma"):
        return False
    if expr.type.kind == "array":  # A row. A member could be less aligned than its type.
        return _is_row(expr)
    if expr.kind == "address" or (expr.kind == "cast" and expr.type.kind != "float"):
        return expr.kind == "cast" and is_computation(expr.operands[0])
    return True


def _is_row(expr: Expr) -> bool:
    return expr.kind == "index" and (expr.operands[0].kind == "name" or _is_row(expr.operands[0]))


def is_invariant(expr: Expr, region: Stmt) -> bool:
    own, around = effects(expr), effects(region)
    return own.is_pure and own.mentions.isdisjoint(around.declares) and not around.clobbers(own)


def is_steady(part: Expr, whole: Expr) -> bool:
    return not early_effects(whole).clobbers(effects(part))


@memoised
def may_fail(expr: Expr) -> bool:
    """Tells whether some values of its variables make a pure expression trap or undefined."""
    if expr.value is not None or expr.kind == "constant":
        return False
    return _operator_may_fail(expr) or any(may_fail(operand) for operand in expr.operands)


def _operator_may_fail(expr: Expr) -> bool:
    of = expr.type
    is_signed = of.kind in INTEGRAL and not of.unsigned
    match expr.kind, expr.text:
        case "unary", "-":
            return is_signed
        case "binary", "+" | "-" | "*":
            return is_signed or of.kind == "pointer"
        case "binary", "/" | "%":
            return of.kind != "float" and expr.operands[1].value in (None, 0, -1)
        case "binary", "<<" | ">>":
            count = expr.operands[1].value
            fits = count is not None and 0 <= count < (of.precision or 0)
            return not fits or (expr.text == "<<" and is_signed)
        case "cast", _:
            return expr.operands[0].type.kind not in INTEGRAL and of.kind in INTEGRAL
        case "index", _:
            base, index = expr.operands
            is_inside = index.value is not None and 0 <= index.value < (base.type.length or 0)
            return not is_inside or of.kind == "boolean"
        case "member", _:
            return expr.text[0] != "." or of.kind == "boolean"
    return expr.kind == "deref"


def always_evaluated(expr: Expr) -> Iterator[Expr]:
    """Gives the values that `expr` is sure to compute before anything can be observed."""
    if not early_effects(expr).has("observable"):
        yield from _unconditional(expr, is_value=True)


def _unconditional(expr: Expr, is_value: bool) -> Iterator[Expr]:
    if is_value:
        yield expr
    if not expr.is_sealed:
        is_lazy = expr.kind in ("logical", "conditional")
        for index, operand in enumerate(expr.operands[: 1 if is_lazy else None]):
            yield from _unconditional(operand, index > 0 or not has_place_operand(expr))


def leading_expression(statement: Stmt) -> Expr | None:
    variable = statement.variable
    if statement.kind in LOOPS or (variable and (variable.storage == "static" or statement.step)):
        return None
    return statement.expr


def maybe_uninitialised(body: Block) -> set[Variable]:
    doubtful: set[Variable] = set()
    declared = frozenset(each for each in effects_of(body).declares if each.storage != "static")
    has_goto = effects_of(body).has("label")

    def evaluate(expr: Expr | None, assigned: set[Variable]) -> None:
        if expr is not None and expr.kind == "comma":
            for operand in expr.operands:
                evaluate(operand, assigned)
        elif expr is not None:
            doubtful.update((declared & effects(expr).reads) - assigned)
            while expr.kind == "assign" and expr.operands[0].variable:
                assigned.add(expr.operands[0].variable)
                expr = expr.operands[1]

    def walk(block: Block, assigned: set[Variable]) -> set[Variable]:
        on_entry = set(assigned)
        for statement in block:
            if statement.kind == "case":
                assigned = set(on_entry)
            elif has_goto and effects(statement).has("label"):
                assigned = set()
            assigned = walk(statement.init, assigned)
            evaluate(statement.expr, assigned)
            if statement.variable and statement.expr:
                assigned.add(statement.variable)
            elif statement.variable:
                assigned.discard(statement.variable)
            evaluate(statement.step, set(assigned))
            taken = walk(statement.body, set(assigned))
            if statement.kind in ("if", "block", "macro"):
                is_choice = statement.kind == "if"
                assigned = taken & walk(statement.otherwise, assigned) if is_choice else taken
            if statement.kind != "case" and effects(statement).has("case"):
                assigned &= on_entry
        return assigned

    walk(body, set())
    return doubtful
