"""`m`: moves a test that does not change out of a loop, which is copied for each outcome."""

from collections.abc import Iterator

from .c_printer import summary
from .c_tree import Block, Expr, Stmt, statements, values
from .known_tests import assuming, can_split
from .node_builder import branch
from .rewriting import Context, Transformation, attempt, with_blocks, without_comments
from .safety.code_effects import effects
from .safety.counted_loops import Refusal, is_loop, require_copyable
from .safety.early_evaluation import is_invariant
from .safety.preheader import Preheader


def _rewrite(body: Block, context: Context) -> Block:
    result: list[Stmt] = []
    for statement in body:
        moved = attempt(statement, context, _unswitch) if is_loop(statement) else (statement,)
        if moved == (statement,):
            moved = (with_blocks(statement, lambda inner: _rewrite(inner, context)),)
        result += moved
    return tuple(result)


def _unswitch(loop: Stmt, context: Context) -> Block:
    tests = [test for test in _tests(loop.body, context) if effects(test).reads]
    if not tests:
        raise Refusal("it has no conditional")
    invariant = [test for test in tests if is_invariant(test, loop)]
    if not invariant:
        raise Refusal(f"{summary(tests[0])} may change while it runs")
    require_copyable(loop)
    preheader = Preheader(loop, context)
    test = next(filter(preheader.admits, invariant), None)
    if test is None:
        raise Refusal(f"{summary(invariant[0])} could fail where the loop would not evaluate it")
    preheader.take(test)
    context.fired(loop, f"moved the test {summary(test)} out of the loop")

    def versions(init: Block) -> Block:
        taken, other = (
            loop.changed(init=init, body=assuming(loop.body, test, outcome, context))
            for outcome in (True, False)
        )
        return (branch(test, (taken,), without_comments((other,))),)

    return preheader.around(versions)


def _tests(body: Block, context: Context) -> Iterator[Expr]:
    for statement in statements(body):
        test = statement.expr
        if test is None or (statement.variable and statement.variable.storage == "static"):
            continue
        yield from (expr.operands[0] for expr in values(test) if can_split(expr, context))
        if statement.kind == "if":
            yield test
            while test.kind == "logical" and not test.macro:
                yield (test := test.operands[0])


TRANSFORMATION = Transformation(
    "m",
    "move loop-invariant conditionals",
    "Tests an unchanging condition before a loop, and copies the loop for each outcome.",
    _rewrite,
    "there is no loop",
)
