"""Recognises loops that count, and says what may be done with a loop."""

from collections.abc import Iterator
from dataclasses import dataclass

from featlog.extractor.frontends.c_source import compatible

from ..c_tree import LOOPS, Block, Expr, Stmt, Variable
from ..node_builder import Builder, name
from .code_effects import effects, effects_of
from .early_evaluation import always_evaluated, leading_expression

LARGEST_COPY = 600
"""This limit, in tree nodes, keeps a sequence of copying transformations from exploding."""

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}


class Refusal(Exception):
    pass


@dataclass(frozen=True)
class Counted:
    """A counted loop is `for (counter = start; counter relation bound; counter += stride)`.

    Nothing else changes its counter or its bound.
    """

    counter: Variable
    start: Expr | None
    """The start is pure and of the counter's type, or None if the header does not simply set it."""
    relation: str
    bound: Expr
    stride: int
    is_declared: bool
    is_same_type: bool

    @property
    def trips(self) -> int | None:
        """Gives the trip count, if it is constant and the counter never wraps."""
        if self.start is None or self.start.value is None or self.bound.value is None:
            return None
        first, bound, of = self.start.value, self.bound.value, self.counter.type
        if of.wrap(bound) != bound or (first < 0 and self.bound.type.unsigned):
            return None
        distance = (bound - first) * (1 if self.stride > 0 else -1) + ("=" in self.relation)
        trips = max(0, -(-distance // abs(self.stride)))
        final = first + trips * self.stride
        return trips if of.wrap(final) == final else None

    def value_after(self, trips: int) -> int:
        assert self.start is not None and self.start.value is not None
        return self.start.value + trips * self.stride


def require_single_entry(statement: Stmt) -> None:
    if effects(statement).has("directive"):
        raise Refusal("it has a preprocessor directive inside")
    if effects(statement).can_be_entered:
        raise Refusal("a label lets control jump into it")


def require_copyable(statement: Stmt) -> None:
    require_single_entry(statement)
    if effects(statement).has("static"):
        raise Refusal("a copy would duplicate a static variable")
    if effects(statement).size > LARGEST_COPY:
        raise Refusal("it is too large to copy")


def is_loop(statement: Stmt) -> bool:
    """`do ... while (0)` does not count as a loop."""
    is_once = statement.kind == "do" and statement.expr is not None and statement.expr.value == 0
    return statement.kind in LOOPS and not is_once


def counted(loop: Stmt, build: Builder) -> Counted:
    require_single_entry(loop)
    if loop.kind != "for" or loop.step is None or loop.expr is None:
        raise Refusal("it is not a `for` loop with a test and a step")
    counter, stride = _stepping(loop.step, build)
    relation, bound = _test(loop.expr, counter)
    start = _start(loop.init, counter, build)
    if relation == "!=":
        relation = _as_order(start, bound, stride)
    if (stride > 0) != (relation[0] == "<"):
        raise Refusal(f"`{counter.name}` moves away from its bound")
    compared = build.target.common(counter.type, bound.type)
    is_same_type = compatible(compared, counter.type, with_qualifiers=False)
    if compared.kind != "integer" or not (is_same_type or (stride > 0 and not build.wraps)):
        raise Refusal(f"`{counter.name}` is compared in another type")
    if counter in effects_of(loop.body).writes:
        raise Refusal(f"its body changes `{counter.name}`")
    repeated = effects_of((*loop.body, loop.step))
    if not effects(bound).is_pure or repeated.clobbers(effects(bound)):
        raise Refusal("its bound may change while it runs")
    is_declared = counter in effects_of(loop.init).declares
    return Counted(counter, start, relation, bound, stride, is_declared, is_same_type)


def counted_or_none(loop: Stmt, build: Builder) -> Counted | None:
    try:
        return counted(loop, build)
    except Refusal:
        return None


def entry_test(count: Counted, build: Builder) -> Expr:
    return build.binary(count.relation, count.start or name(count.counter), count.bound)


def surely_evaluated(block: Block, build: Builder) -> Iterator[Expr]:
    for statement in block:
        if effects(statement).can_be_entered:
            return
        if leading := leading_expression(statement):
            yield from always_evaluated(leading)
        elif statement.kind in ("block", "do"):
            yield from surely_evaluated(statement.body, build)
        elif statement.kind in LOOPS:
            yield from surely_evaluated(statement.init, build)
            if statement.expr and not effects_of(statement.init).may_not_finish:
                yield from always_evaluated(statement.expr)
            if (count := counted_or_none(statement, build)) and count.trips:
                yield from surely_evaluated(statement.body, build)
        if effects(statement).may_not_finish:
            return


def _stepping(step: Expr, build: Builder) -> tuple[Variable, int]:
    counter = step.operands[0].variable if step.kind in ("assign", "increment") else None
    sign, amount = step.text[-1:] if step.kind == "increment" else step.text[:-1], None
    if counter and step.kind == "assign":
        amount = step.operands[1]
        if not sign and amount.kind == "binary" and amount.operands[0].variable is counter:
            sign, amount = amount.text, amount.operands[1]
    size = amount.value if amount else 1
    if counter is None or sign not in ("+", "-") or not size or abs(size) > 2**12:
        raise Refusal("its step does not add a small constant to one variable")
    if not counter.is_register:
        raise Refusal(f"`{counter.name}` is global or volatile, or its address is taken")
    of = counter.type
    stepped = build.target.common(of, amount.type) if amount else build.target.promoted(of)
    if of.kind != "integer" or not compatible(stepped, of, with_qualifiers=False):
        raise Refusal(f"`{counter.name}` is not an integer that steps in its own type")
    if not build.can_write_literals(of):
        raise Refusal(f"`{counter.name}` is wider than `long long`")
    return counter, size if sign == "+" else -size


def _test(test: Expr, counter: Variable) -> tuple[str, Expr]:
    if test.kind == "binary" and test.text in _MIRRORED:
        left, right = test.operands
        if left.variable is counter:
            return test.text, right
        if right.variable is counter:
            return _MIRRORED[test.text], left
    raise Refusal(f"its test does not compare `{counter.name}` with <, <=, >, >= or !=")


def _as_order(start: Expr | None, bound: Expr, stride: int) -> str:
    if start and start.value is not None and bound.value is not None:
        steps, left_over = divmod(bound.value - start.value, stride)
        if steps >= 0 and not left_over and start.type.wrap(bound.value) == bound.value:
            return "<" if stride > 0 else ">"
    raise Refusal("its counter may pass the bound of its `!=`")


def _start(init: Block, counter: Variable, build: Builder) -> Expr | None:
    if len(init) != 1 or (start := init[0].expr) is None:
        return None
    if init[0].variable is not counter:
        is_assignment = init[0].kind == "evaluate" and start.kind == "assign" and start.text == "="
        if not is_assignment or start.operands[0].variable is not counter:
            return None
        start = start.operands[1]
    if not effects(start).is_pure or counter in effects(start).mentions or init[0].step:
        return None
    return None if start.type.kind == "unknown" else build.converted(start, counter.type)
