"""`1` to `4`: unrolls innermost loops."""

from functools import partial

from .c_tree import Block, Expr, Stmt
from .node_builder import assign, assignment, block, branch, evaluate, name
from .rewriting import Context, Transformation, outermost_loops, without_comments
from .safety.code_effects import effects, effects_of
from .safety.counted_loops import (
    Counted,
    Refusal,
    counted_or_none,
    is_loop,
    require_copyable,
    require_single_entry,
)


def _is_innermost(statement: Stmt) -> bool:
    return is_loop(statement) and not effects_of(statement.body).has("loop")


def _unroll(factor: int, loop: Stmt, context: Context) -> Block:
    if loop.unrolled:
        raise Refusal("it has been unrolled already")
    if factor == 1:
        require_single_entry(loop)
        if loop.expr is None or loop.expr.value is not None:
            raise Refusal("GCC takes no factor for a loop without a test")
        context.fired(loop, "held the loop at one copy of its body")
        return (loop.changed(unrolled=1),)
    require_copyable(loop)
    loop = loop.changed(unrolled=factor)
    count, body = counted_or_none(loop, context.build), effects_of(loop.body)
    if count is None or body.has("break") or not _has_room(count, factor):
        context.fired(loop, f"unrolled by {factor}, testing between the copies")
        return (_with_tests(loop, factor, context),)
    can_substitute = not body.has("continue", "goto") and count.counter not in body.pinned
    if count.trips is not None and can_substitute:
        if count.trips == 0:
            raise Refusal("it never runs")
        whole = " completely" if count.trips <= factor else f" by {factor}"
        context.fired(loop, f"unrolled{whole}")
        return _with_known_trips(loop, count, count.trips, factor, context)
    context.fired(loop, f"unrolled by {factor}, with a loop for the remainder")
    main = _main_loop(loop, count, factor, can_substitute, context).changed(init=())
    if count.stride > 0 and count.bound.value is None:
        reach = context.build.literal((factor - 1) * count.stride)
        main = branch(context.build.binary(">=", count.bound, reach), (main,))
    return block((*loop.init, main, loop.changed(init=(), body=without_comments(loop.body))))


def _has_room(count: Counted, factor: int) -> bool:
    if count.bound.value is None:
        return True
    moved = count.bound.value - (factor - 1) * count.stride
    return count.bound.type.wrap(moved) == moved == count.counter.type.wrap(moved) and (
        count.counter.type.wrap(count.bound.value) == count.bound.value
    )


def _with_tests(loop: Stmt, factor: int, context: Context) -> Stmt:
    """Tests between the copies, which suits any loop: `continue` starts the next group early."""
    between = [evaluate(loop.step)] if loop.step else []
    if loop.expr and not loop.expr.value:
        between.append(branch(context.build.negated(loop.expr), (Stmt("break"),)))
    again = (*between, *block(without_comments(loop.body)))
    return loop.changed(body=block(loop.body) + again * (factor - 1))


def _main_loop(
    loop: Stmt, count: Counted, factor: int, can_substitute: bool, context: Context
) -> Stmt:
    build, counter, stride = context.build, count.counter, count.stride
    assert loop.step is not None
    body, again, step = block(loop.body), block(without_comments(loop.body)), loop.step
    for copy in range(1, factor):
        if can_substitute:
            body += context.substituted(again, {counter: build.plus(name(counter), copy * stride)})
        else:
            body += (evaluate(loop.step), *again)
    if can_substitute:
        amount = build.literal(factor * abs(stride))
        step = assignment(counter, amount, "+=" if stride > 0 else "-=")
    return loop.changed(expr=_group_fits(count, factor, context), step=step, body=body)


def _group_fits(count: Counted, factor: int, context: Context) -> Expr:
    build, counter, reach = context.build, name(count.counter), (factor - 1) * count.stride
    if count.stride > 0 or count.bound.value is not None:
        return build.binary(count.relation, counter, build.plus(count.bound, -reach))
    has_room = build.binary(">=", counter, build.literal(-reach))
    fits = build.binary(count.relation, build.plus(counter, reach), count.bound)
    return Expr("logical", build.target.int, "&&", (has_room, fits))


def _with_known_trips(
    loop: Stmt, count: Counted, trips: int, factor: int, context: Context
) -> Block:
    counter = count.counter
    grouped = trips - trips % factor if trips > factor else 0
    result: Block = (_main_loop(loop, count, factor, True, context),) if grouped else ()
    for trip in range(grouped, trips):
        value = context.build.literal(count.value_after(trip), counter.type)
        body = without_comments(loop.body) if trip else loop.body
        result += block(context.substituted(body, {counter: value}))
    if grouped < trips and counter not in effects(loop).declares:
        result += (assign(counter, context.build.literal(count.value_after(trips), counter.type)),)
    return result


TRANSFORMATIONS = [
    Transformation(
        str(factor),
        f"unroll by {factor}",
        f"Repeats the body of each innermost loop {factor} times."
        if factor > 1
        else "Holds each innermost loop at one copy of its body, even against GCC's unroller.",
        partial(outermost_loops, rewrite=partial(_unroll, factor), fits=_is_innermost),
        "there is no loop",
    )
    for factor in (1, 2, 3, 4)
]
