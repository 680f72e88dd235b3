"""`f`: turns a perfect nest of counted loops into one loop."""

from functools import partial

from .c_tree import Block, Stmt, Variable
from .node_builder import assign, block, branch, evaluate, name
from .rewriting import Context, Transformation, inner_loops_first
from .safety.code_effects import effects_of
from .safety.counted_loops import Counted, Refusal, counted, is_loop


def _flatten(outer: Stmt, context: Context) -> Block:
    if not effects_of(outer.body).has("loop"):
        return (outer,)
    inner = outer.body[0]
    if len(outer.body) > 1 or not is_loop(inner):
        raise Refusal("the nest is not perfect")
    rows = counted(outer, context.build)
    try:
        columns = counted(inner, context.build)
    except Refusal as refusal:
        raise Refusal(f"in the inner loop, {refusal}") from None
    if columns.start is None:
        raise Refusal("the inner loop's header does not simply set its counter")
    if effects_of(inner.body).has("break"):
        raise Refusal("the inner loop has a `break`")
    if _can_divide(rows, columns, context):
        result = _by_division(outer, inner, rows, columns, context)
    elif effects_of(inner.body).has("continue"):
        raise Refusal("the inner loop has a `continue`, and no constant trip count")
    else:
        result = _by_carrying(outer, inner, columns, context)
    context.fired(outer, "flattened two loops into one")
    return result


def _can_divide(rows: Counted, columns: Counted, context: Context) -> bool:
    if not (rows.trips and columns.trips):
        return False
    largest = rows.trips * columns.trips * max(abs(rows.stride), abs(columns.stride))
    return context.build.target.int.wrap(largest) == largest


def _by_division(
    outer: Stmt, inner: Stmt, rows: Counted, columns: Counted, context: Context
) -> Block:
    build = context.build
    assert rows.trips and columns.trips
    index, width = Variable("n", build.target.int, "temporary"), build.literal(columns.trips)
    before: list[Stmt] = []
    after: list[Stmt] = []
    for loop, count, trips, operator in (
        (outer, rows, rows.trips, "/"),
        (inner, columns, columns.trips, "%"),
    ):
        assert count.start is not None
        position = build.binary(operator, name(index), width)
        value = build.progression(count.start, position, count.stride)
        if not count.is_declared:
            final = build.literal(count.value_after(trips), count.counter.type)
            before.append(assign(count.counter, value))
            after.append(assign(count.counter, final))
        elif count.counter in effects_of(inner.body).mentions:
            before.append(loop.init[0].changed(expr=value))
    names = {each.name for each in effects_of(inner.body).declares}
    hides = not names.isdisjoint(
        each.name for each in effects_of(before).writes if isinstance(each, Variable)
    )
    body = (*before, *(block(inner.body) if hides else inner.body))
    flat = build.counting_loop(index, build.literal(rows.trips * columns.trips), body)
    return (*build.with_own_index(flat.changed(unrolled=inner.unrolled), index), *after)


def _by_carrying(outer: Stmt, inner: Stmt, columns: Counted, context: Context) -> Block:
    """Each round either runs the body or moves on to the next row, so nothing is multiplied."""
    assert outer.expr and outer.step and inner.expr and inner.step and columns.start
    next_row = (
        evaluate(outer.step),
        branch(context.build.negated(outer.expr), (Stmt("break"),)),
        assign(columns.counter, columns.start),
    )
    either = branch(inner.expr, (*block(inner.body), evaluate(inner.step)), next_row)
    unrolled = 2 if inner.unrolled else 0  # Factor 1 needs a test for its pragma.
    flat = Stmt("for", body=(either,), init=inner.init, unrolled=unrolled)
    return block((*outer.init, branch(outer.expr, (flat,))))


TRANSFORMATION = Transformation(
    "f",
    "flatten loops",
    "Turns a perfect nest of counted loops into a single loop.",
    partial(inner_loops_first, rewrite=_flatten),
    "there is no nest of loops",
)
