"""`h`: computes before a loop what does not change in it."""

from dataclasses import replace

from featlog.extractor.frontends.c_source import compatible

from .c_printer import summary
from .c_tree import Block, Expr, Stmt, Variable
from .node_builder import name
from .rewriting import Context, Transformation, attempt, in_place_of, with_blocks
from .safety.code_effects import effects
from .safety.counted_loops import is_loop
from .safety.early_evaluation import Identity, identity, is_computation, is_invariant
from .safety.preheader import Preheader


def _rewrite(body: Block, context: Context) -> Block:
    """Outer loops come first, so that each expression moves as far as it can."""
    result: list[Stmt] = []
    for statement in body:
        if is_loop(statement) and not effects(statement).can_be_entered:
            result += attempt(statement, context, _hoist)
            continue
        if is_loop(statement):
            context.refused(statement, "it has a label or a preprocessor directive inside")
        result.append(with_blocks(statement, lambda inner: _rewrite(inner, context)))
    return tuple(result)


def _hoist(loop: Stmt, context: Context) -> Block:
    preheader = Preheader(loop, context)
    hoisted: dict[Identity, tuple[Variable, Expr]] = {}
    risky: list[Expr] = []

    def replacer(expr: Expr) -> Expr | None:
        if not (is_computation(expr) or _is_global_load(expr)) or not is_invariant(expr, loop):
            return None
        if identity(expr) not in hoisted:
            if not preheader.admits(expr):
                risky.append(expr)
                return None
            if (temporary := context.build.temporary_for(expr)) is None:
                return None
            preheader.take(expr)
            hoisted[identity(expr)] = temporary, expr
        return name(hoisted[identity(expr)][0])

    bare = replace(loop, init=())
    rewritten = context.replace_in(bare, replacer)
    for _, expr in hoisted.values():
        context.fired(loop, f"hoisted {summary(expr)}")
    for expr in risky[:1]:
        context.refused(loop, f"{summary(expr)} could fail where the loop would not evaluate it")
    if not hoisted and not risky:
        context.refused(loop, "it computes nothing that is sure to stay the same")
    holders = {temporary for temporary, _ in hoisted.values()}
    rewritten = with_blocks(
        rewritten, lambda inner: _rewrite(_without_copies(inner, holders, context), context)
    )
    if rewritten is bare:
        return (loop,)
    definitions = [context.build.declare(*pair) for pair in hoisted.values()]
    return preheader.around(lambda init: (*definitions, rewritten.changed(init=init)))


def _without_copies(body: Block, holders: set[Variable], context: Context) -> Block:
    """An earlier step's temporary whose whole value has been hoisted is no longer needed."""
    last_writes = {
        place: position for position, each in enumerate(body) for place in effects(each).writes
    }
    result: list[Stmt] = []
    copies: dict[Variable, Expr] = {}
    removed: list[Stmt] = []
    for position, statement in enumerate(body):
        if not copies.keys().isdisjoint(effects(statement).mentions):
            (statement,) = context.substituted((statement,), copies)
        if removed:
            (statement,) = in_place_of(removed.pop(), (statement,))
        copy, value = statement.variable, statement.expr
        is_copy = copy and value and copy.storage == "temporary" and value.variable in holders
        is_last = copy is not None and last_writes[copy] == position
        if is_copy and copy and value and is_last and compatible(copy.type, value.type):
            copies[copy] = value
            removed.append(statement)
        elif holders.isdisjoint(effects(statement).mentions):
            result.append(statement)
        else:
            result.append(with_blocks(statement, lambda b: _without_copies(b, holders, context)))
    return tuple(result)


def _is_global_load(expr: Expr) -> bool:
    variable = expr.variable
    if variable is None or variable.storage != "static":
        return False
    return bool(effects(expr).reads) and "const" not in variable.type.qualifiers


TRANSFORMATION = Transformation(
    "h",
    "hoist loop invariants",
    "Computes before a loop the expressions and loads that do not change in it.",
    _rewrite,
    "there is no loop",
)
