"""`d`: removes code that can't run, or whose result nothing uses."""

from typing import NamedTuple

from .c_printer import summary
from .c_tree import LOOPS, Block, Expr, Place, Stmt, Variable
from .node_builder import block
from .rewriting import Context, Transformation, in_place_of, with_blocks
from .safety.code_effects import effects, effects_of
from .safety.counted_loops import counted_or_none

Live = frozenset[Place]

_JUMPS = ("break", "continue", "return", "goto")


class _Targets(NamedTuple):
    after_break: Live
    after_continue: Live
    after_goto: Live


def _rewrite(body: Block, context: Context) -> Block:
    for statement in body:
        if effects(statement).has("directive"):
            context.refused(statement, "code that a directive switches off may need any variable")
            return _reachable(body, context)
    while True:
        everything = effects_of(body).reads
        targets = _Targets(everything, everything, everything)
        smaller, _ = _without_dead_stores(_reachable(body, context), frozenset(), targets, context)
        if smaller == body:
            return body
        body = smaller


def _reachable(body: Block, context: Context) -> Block:
    result: list[Stmt] = []
    is_reached = True
    for statement in body:
        is_reached |= effects(statement).can_be_entered
        # A later label can be in the scope of a declaration that is never reached.
        if not is_reached and statement.kind not in ("declare", "macro"):
            context.fired(statement, "removed code that can't be reached")
            continue
        statement = with_blocks(statement, lambda inner: _reachable(inner, context))
        result += in_place_of(statement, _simplified(statement, context))
        is_reached = is_reached and statement.kind not in _JUMPS
    return tuple(result)


def _simplified(statement: Stmt, context: Context) -> Block:
    kind, test = statement.kind, statement.expr
    if kind == "block" and statement.body and block(statement.body) == statement.body:
        is_new = not effects(statement).has("opaque")  # A compound literal lives in its block.
        return statement.body if is_new and statement.origin.text is None else (statement,)
    if test is None or effects(statement).can_be_entered:
        return () if kind == "block" and not statement.body else (statement,)
    if kind == "if" and test.value is not None:
        context.fired(statement, f"removed the branch that {summary(test)} never takes")
        return block(statement.body if test.value else statement.otherwise)
    if kind == "if" and not (statement.body or statement.otherwise) and effects(test).is_pure:
        context.fired(statement, "removed an empty `if`")
        return ()
    if kind in ("for", "while"):
        count = counted_or_none(statement, context.build)
        if test.value == 0 or (count and count.trips == 0):
            context.fired(statement, "removed a loop that never runs")
            return block(statement.init)
        if count and count.trips and count.is_declared and not statement.body:
            context.fired(statement, "removed an empty loop")
            return ()
    return (statement,)


def _without_dead_stores(
    body: Block, live: Live, targets: _Targets, context: Context
) -> tuple[Block, Live]:
    kept: list[Stmt] = []
    mentioned: set[Variable] = set()
    for statement in reversed(body):
        if not _is_dead(statement, live, mentioned, context):
            statement, live = _live_before(statement, live, targets, context)
            mentioned |= effects(statement).mentions
            kept.append(statement)
    return tuple(reversed(kept)), live


def _is_dead(statement: Stmt, live: Live, mentioned: set[Variable], context: Context) -> bool:
    expr, variable = statement.expr, statement.variable
    if variable:
        if variable in mentioned or variable.is_volatile or variable.storage == "static":
            return False
        if not effects_of((expr, statement.step)).is_pure:
            context.refused(statement, f"`{variable.name}` is unused, but its value has effects")
            return False
        context.fired(statement, f"removed the unused variable `{variable.name}`")
        return True
    if statement.kind != "evaluate" or expr is None or expr.type.kind == "void":
        return False
    found = effects(expr)
    if found.traits or not all(_is_unread(place, live) for place in found.writes):
        return False
    context.fired(statement, f"removed {summary(expr)}, whose result is never used")
    return True


def _is_unread(place: Place, live: Live) -> bool:
    return isinstance(place, Variable) and not place.is_exposed and place not in live


def _live_before(
    statement: Stmt, live: Live, targets: _Targets, context: Context
) -> tuple[Stmt, Live]:
    kind, own = statement.kind, effects_of((statement.expr, statement.step)).reads
    if kind in _JUMPS:
        landing = {"break": targets.after_break, "continue": targets.after_continue}
        landing |= {"goto": targets.after_goto, "return": own}
        return statement, landing[kind]
    if kind in ("if", "block"):
        body, in_body = _without_dead_stores(statement.body, live, targets, context)
        otherwise, in_other = _without_dead_stores(statement.otherwise, live, targets, context)
        before = own | in_body | (in_other if kind == "if" else frozenset())
        return statement.changed(body=body, otherwise=otherwise), before
    if kind in ("evaluate", "declare"):
        return statement, (live - {_overwritten(statement.expr, statement.variable)}) | own
    found = effects(statement)
    anywhere = live | found.reads
    for jump, there in zip(("break", "continue", "goto"), targets, strict=True):
        anywhere |= there if found.has(jump) else frozenset()
    if kind == "switch":
        inner = targets._replace(after_break=live)
        body, _ = _without_dead_stores(statement.body, live, inner, context)
        return statement.changed(body=body), anywhere
    if kind not in LOOPS:
        return statement, anywhere
    # What an iteration declares does not carry a value into the next.
    again = anywhere - (effects_of(statement.body).declares - live)
    inner = targets._replace(after_break=live, after_continue=again)
    body, _ = _without_dead_stores(statement.body, again, inner, context)
    for first in reversed(statement.init):
        again = _live_before(first, again, targets, context)[1]
    return statement.changed(body=body), again


def _overwritten(expr: Expr | None, declared: Variable | None) -> Variable | None:
    if declared:
        return declared
    return expr.operands[0].variable if expr and (expr.kind, expr.text) == ("assign", "=") else None


TRANSFORMATION = Transformation(
    "d",
    "dead code",
    "Removes unreachable code, decided branches, unused variables and stores that nothing reads.",
    _rewrite,
    "all the code may run, and every result may be used",
)
