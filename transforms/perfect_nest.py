"""`t`: makes a nest perfect, by sinking the statements around the inner loop into it."""

from dataclasses import replace
from functools import partial

from .c_tree import SCALAR, Block, Expr, Origin, Stmt
from .node_builder import assign, block, branch, name
from .rewriting import Context, Transformation, inner_loops_first
from .safety.code_effects import effects, effects_of
from .safety.counted_loops import (
    Counted,
    Refusal,
    counted,
    entry_test,
    is_loop,
    require_copyable,
    require_single_entry,
)
from .safety.early_evaluation import is_invariant


def _make_perfect(outer: Stmt, context: Context) -> Block:
    build = context.build
    loops = [index for index, each in enumerate(outer.body) if effects(each).has("loop")]
    if not loops:
        return (outer,)
    inner = outer.body[loops[0]]
    if len(loops) > 1 or not is_loop(inner):
        raise Refusal("its body has several loops, or one inside another statement")
    before, after = outer.body[: loops[0]], outer.body[loops[0] + 1 :]
    if not before and not after:
        raise Refusal("the nest is perfect already")
    require_single_entry(outer)
    try:
        count = counted(inner, build)
    except Refusal as refusal:
        raise Refusal(f"in the inner loop, {refusal}") from None
    _require_independence(before + after, inner, count, has_tail=bool(after))
    last = _last_value(outer, count, context)
    assert count.start is not None
    declarations, before = _split_declarations(before, context)
    counter = name(count.counter)
    head = (branch(build.binary("==", counter, count.start), before),) if before else ()
    tail = (branch(build.binary("==", counter, last), after),) if after else ()
    perfect = outer.changed(body=(inner.changed(body=head + block(inner.body) + tail),))
    context.fired(outer, "moved the statements around the inner loop into it")
    if count.trips:
        return block((*declarations, perfect))
    return (branch(entry_test(count, build), (*declarations, perfect), (outer,)),)


def _require_independence(around: Block, inner: Stmt, count: Counted, has_tail: bool) -> None:
    moved, body = effects_of(around), effects_of(inner.body)
    if moved.has("break", "continue", "goto"):
        raise Refusal("a statement around the inner loop jumps")
    if has_tail and body.has("break", "continue"):
        raise Refusal("the inner loop may skip the end of its last iteration")
    if count.counter in moved.mentions:
        raise Refusal(f"`{count.counter.name}` is used outside the inner loop")
    if count.start is None:
        raise Refusal("the inner loop's header does not simply set its counter")
    if not effects_of((count.start, count.bound)).mentions.isdisjoint(moved.declares):
        raise Refusal("the inner loop's range depends on the statements around it")


def _last_value(outer: Stmt, count: Counted, context: Context) -> Expr:
    """Gives the inner counter's last value, if one test can tell whether that loop runs."""
    build = context.build
    if count.trips:
        return build.literal(count.value_after(count.trips - 1), count.counter.type)
    test = entry_test(count, build)
    if count.trips == 0 or not is_invariant(test, outer) or not context.can_speculate(test):
        raise Refusal("the inner loop may not run at all")
    if abs(count.stride) > 1 or not count.is_same_type:
        raise Refusal("the inner loop's last iteration is not known")
    is_inclusive = "=" in count.relation
    if is_inclusive and (count.counter.type.unsigned or build.wraps):
        raise Refusal(f"`{count.counter.name}` may wrap around")
    require_copyable(outer)
    return build.plus(count.bound, 0 if is_inclusive else -count.stride)


def _split_declarations(before: Block, context: Context) -> tuple[Block, Block]:
    if effects_of(before).has("opaque"):  # A compound literal dies with its block.
        raise Refusal("a statement before the inner loop may make an unnamed object")
    declarations: list[Stmt] = []
    rest: list[Stmt] = []
    for statement in before:
        variable, value = statement.variable, statement.expr
        if variable is None:
            if statement.kind == "macro" and block((statement,)) != (statement,):
                raise Refusal("a macro before the inner loop may declare a variable")
            rest.append(statement)
            continue
        is_simple = variable.type.kind in SCALAR and not (value and value.type.kind == "unknown")
        if (
            not is_simple
            or statement.step
            or variable.storage == "static"
            or variable.type.qualifiers
        ):
            raise Refusal(f"the declaration of `{variable.name}` can't be split from its value")
        declarations.append(replace(statement, expr=None, origin=Origin()))
        if value:
            rest.append(
                replace(assign(variable, value), origin=statement.changed(expr=None).origin)
            )
    return tuple(declarations), tuple(rest)


TRANSFORMATION = Transformation(
    "t",
    "make nests perfect",
    "Moves the statements around an inner loop into its first and last iterations.",
    partial(inner_loops_first, rewrite=_make_perfect),
    "there is no nest of loops",
)
