"""Gives transformations their context, and ways to rebuild a tree."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from .c_tree import Block, Expr, Origin, Stmt, Variable, has_place_operand
from .node_builder import Builder
from .safety.code_effects import effects
from .safety.counted_loops import Refusal, is_loop
from .safety.early_evaluation import may_fail, maybe_uninitialised

Replacer = Callable[[Expr], Expr | None]


class Remark(NamedTuple):
    line: int
    fired: bool
    message: str


@dataclass
class Context:
    build: Builder
    body: Block
    remarks: list[Remark] = field(default_factory=list)

    def fired(self, where: Stmt, message: str) -> None:
        self.remarks.append(Remark(where.origin.line, True, message))

    def refused(self, where: Stmt, reason: str) -> None:
        self.remarks.append(Remark(where.origin.line, False, reason))

    def can_speculate(self, expr: Expr) -> bool:
        """Tells whether a pure expression may be evaluated where the program would not."""
        return not may_fail(expr) and self._uninitialised.isdisjoint(effects(expr).reads)

    def replace_values(self, expr: Expr, replacer: Replacer, is_value: bool = True) -> Expr:
        """Replaces values, the outermost first. `replacer` gives None for what it leaves."""
        if is_value and (replacement := replacer(expr)):
            return replacement
        if expr.is_sealed or not expr.operands:
            return expr
        operands = tuple(
            self.replace_values(operand, replacer, index > 0 or not has_place_operand(expr))
            for index, operand in enumerate(expr.operands)
        )
        if operands == expr.operands:
            return expr
        if expr.kind == "cast" and expr.type.kind == "pointer" and operands[0].value == 0:
            # `(void *)0` would be a null pointer constant, which gives a `?:` another type.
            characters = self.build.target.pointer_to(self.build.target.char)
            operands = (Expr("cast", characters, "char *", operands),)
        return self.build.folded(replace(expr, operands=operands))

    def replace_in(self, statement: Stmt, replacer: Replacer) -> Stmt:
        variable = statement.variable
        if statement.kind == "macro" or (variable and variable.storage == "static"):
            return statement
        return statement.changed(
            init=tuple(self.replace_in(each, replacer) for each in statement.init),
            expr=statement.expr and self.replace_values(statement.expr, replacer),
            step=statement.step and self.replace_values(statement.step, replacer),
            body=tuple(self.replace_in(each, replacer) for each in statement.body),
            otherwise=tuple(self.replace_in(each, replacer) for each in statement.otherwise),
        )

    def substituted(self, body: Block, values: Mapping[Variable, Expr]) -> Block:
        def replacer(expr: Expr) -> Expr | None:
            if expr.variable and not expr.macro:
                return values.get(expr.variable)
            return expr if values.keys().isdisjoint(effects(expr).mentions) else None

        return tuple(self.replace_in(statement, replacer) for statement in body)

    @cached_property
    def _uninitialised(self) -> set[Variable]:
        return maybe_uninitialised(self.body)


@dataclass(frozen=True)
class Transformation:
    label: str
    name: str
    description: str
    rewrite: Callable[[Block, Context], Block] = field(repr=False)
    idle: str = field(repr=False)


LoopRewrite = Callable[[Stmt, Context], Block]


def with_blocks(statement: Stmt, rewrite: Callable[[Block], Block]) -> Stmt:
    if statement.kind == "macro" or not (statement.body or statement.otherwise):
        return statement
    return statement.changed(body=rewrite(statement.body), otherwise=rewrite(statement.otherwise))


def attempt(statement: Stmt, context: Context, rewrite: LoopRewrite) -> Block:
    try:
        return in_place_of(statement, rewrite(statement, context))
    except Refusal as refusal:
        context.refused(statement, str(refusal))
        return (statement,)


def outermost_loops(
    body: Block, context: Context, rewrite: LoopRewrite, fits: Callable[[Stmt], bool] = is_loop
) -> Block:
    """Rewrites each loop that `fits`, and does not look inside those."""
    result: list[Stmt] = []
    for each in body:
        if fits(each):
            result += attempt(each, context, rewrite)
        else:
            result.append(with_blocks(each, lambda b: outermost_loops(b, context, rewrite, fits)))
    return tuple(result)


def inner_loops_first(body: Block, context: Context, rewrite: LoopRewrite) -> Block:
    result: list[Stmt] = []
    for statement in body:
        if effects(statement).has("loop"):
            statement = with_blocks(statement, lambda b: inner_loops_first(b, context, rewrite))
        result += attempt(statement, context, rewrite) if is_loop(statement) else (statement,)
    return tuple(result)


def in_place_of(old: Stmt, new: Block) -> Block:
    if not new or new == (old,):
        return new
    first, *rest = (_located(statement, old.origin) for statement in new)
    before = old.origin.before + first.origin.before
    return (replace(first, origin=first.origin._replace(before=before)), *rest)


def without_comments(body: Block) -> Block:
    return tuple(
        replace(each, origin=each.origin._replace(before=(), after=""))
        if each.origin.before or each.origin.after
        else each
        for each in body
    )


def _located(statement: Stmt, old: Origin) -> Stmt:
    origin = statement.origin
    if origin.line == 0:
        inner = with_blocks(statement, lambda body: tuple(_located(each, old) for each in body))
        return replace(inner, origin=origin._replace(line=old.line))
    if old.before and (origin.line, origin.before) == (old.line, old.before):
        return replace(statement, origin=origin._replace(before=()))
    return statement
