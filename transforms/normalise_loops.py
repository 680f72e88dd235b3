"""`n`: makes counted loops run from 0 in steps of 1."""

from functools import partial

from .c_tree import Block, Expr, Stmt, Variable
from .node_builder import assign, block, name
from .rewriting import Context, Transformation, inner_loops_first
from .safety.code_effects import effects_of
from .safety.counted_loops import Counted, Refusal, counted


def _normalise(loop: Stmt, context: Context) -> Block:
    build = context.build
    count = counted(loop, build)
    if count.start is None:
        raise Refusal("its header does not simply set the counter")
    counts_from_zero = count.start.value == 0 and count.stride == 1
    if counts_from_zero and count.relation == "<":
        raise Refusal("it is in normal form already")
    trips = count.trips
    if trips is not None and _fits(trips * abs(count.stride), count):
        if counts_from_zero:
            limit = build.plus(build.as_integer(count.bound, count.counter.type), 1)
            test = build.binary("<", name(count.counter), limit)
            result: Block = (loop.changed(expr=test),)
        else:
            result = _with_known_trips(loop, count, trips, context)
    else:
        _require_no_wrapping(loop, count, context)
        result = _with_computed_trips(loop, count, context)
    context.fired(loop, "made the loop count from 0 in steps of 1")
    return result


def _fits(value: int, count: Counted) -> bool:
    return count.counter.type.wrap(value) == value


def _require_no_wrapping(loop: Stmt, count: Counted, context: Context) -> None:
    counter, is_inclusive = count.counter, "=" in count.relation
    if not count.is_same_type:
        raise Refusal(f"`{counter.name}` is compared in another type")
    if (counter.type.unsigned or context.build.wraps) and (is_inclusive or abs(count.stride) > 1):
        raise Refusal(f"`{counter.name}` may wrap around")
    # Only a loop that is left early can be written to span the whole type.
    if is_inclusive and effects_of(loop.body).may_not_finish:
        ends = [end.value for end in (count.start, count.bound) if end and end.value is not None]
        if not any(_fits(end - 1, count) and _fits(end + 1, count) for end in ends):
            raise Refusal("its trip count may overflow")


def _with_known_trips(loop: Stmt, count: Counted, trips: int, context: Context) -> Block:
    build, counter = context.build, count.counter
    assert count.start is not None
    index = Variable("n", counter.type, "temporary", type_name=counter.type_name)
    value = build.progression(count.start, name(index), count.stride)
    body = effects_of(loop.body)
    if counter in body.pinned or body.has("goto"):
        new_body = _setting_counter(loop, count, value)
    else:
        new_body = context.substituted(loop.body, {counter: value})
    normal = build.counting_loop(index, build.literal(trips, counter.type), new_body)
    normal = normal.changed(unrolled=loop.unrolled)
    if count.is_declared:
        return build.with_own_index(normal, index)
    return block((build.declare(index), normal, assign(counter, value)))


def _with_computed_trips(loop: Stmt, count: Counted, context: Context) -> Block:
    """The distance between two signed values fits only the unsigned type."""
    build, of = context.build, count.counter.type
    assert count.start is not None
    wide = build.unsigned(of)
    setup: list[Stmt] = []
    start = count.start
    if start.value is None:
        first = Variable("first", of, "temporary", type_name=count.counter.type_name)
        setup.append(build.declare(first, start))
        start = name(first)
    ends = [build.as_integer(end, wide) for end in (start, count.bound)]
    low, high = ends if count.stride > 0 else reversed(ends)
    distance = high if low.value == 0 else build.binary("-", high, low)
    if abs(count.stride) > 1:
        gaps = build.plus(distance, 0 if "=" in count.relation else -1)
        distance = build.plus(build.binary("/", gaps, build.literal(abs(count.stride))), 1)
    elif "=" in count.relation:
        distance = build.plus(distance, 1)
    runs = build.binary(count.relation, start, count.bound)
    trips, index = Variable("trips", wide, "temporary"), Variable("n", wide, "temporary")
    total = Expr("conditional", wide, "", (runs, distance, build.literal(0, wide)))
    setup.append(build.declare(trips, total))
    value = build.as_integer(build.progression(ends[0], name(index), count.stride), of)
    normal = build.counting_loop(index, name(trips), _setting_counter(loop, count, value))
    normal = normal.changed(unrolled=loop.unrolled)
    if count.is_declared:
        return (*setup, *build.with_own_index(normal, index))
    return (*setup, build.declare(index), normal, assign(count.counter, value))


def _setting_counter(loop: Stmt, count: Counted, value: Expr) -> Block:
    counter, body = count.counter, effects_of(loop.body)
    if count.is_declared and counter not in body.mentions:
        return loop.body
    setting = loop.init[0].changed(expr=value) if count.is_declared else assign(counter, value)
    is_hidden = any(each.name == counter.name for each in body.declares)
    return (setting, *(block(loop.body) if is_hidden else loop.body))


TRANSFORMATION = Transformation(
    "n",
    "normalise for loops",
    "Makes each counted loop run from 0 to its trip count in steps of 1.",
    partial(inner_loops_first, rewrite=_normalise),
    "there is no loop",
)
