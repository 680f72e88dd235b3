"""`i`: hoists a test above the code before it.

An `if` moves into the arms of the previous `if` where these decide it, and the test of a `?:`
moves above the statement that it is part of.
"""

from dataclasses import replace

from .c_printer import summary
from .c_tree import SCALAR, Block, Expr, Origin, Stmt, Variable, values
from .known_tests import arm, can_split
from .node_builder import assign, block, branch
from .rewriting import Context, Transformation, attempt, with_blocks
from .safety.code_effects import early_effects, effects, effects_of
from .safety.counted_loops import LARGEST_COPY, Refusal, require_copyable
from .safety.early_evaluation import always_evaluated, identity, leading_expression


def _rewrite(body: Block, context: Context) -> Block:
    result: list[Stmt] = []
    for original in body:
        inner = with_blocks(original, lambda each: _rewrite(each, context))
        for statement in attempt(inner, context, _lift_choice):
            is_chain = bool(result) and result[-1].kind == statement.kind == "if"
            try:
                if is_chain:
                    result[-1] = _joined(result[-1], statement, context)
                    continue
            except Refusal as refusal:
                context.refused(statement, str(refusal))
            result.append(statement)
    return tuple(result)


def _lift_choice(statement: Stmt, context: Context) -> Block:
    whole, variable = leading_expression(statement), statement.variable
    if whole is None or statement.kind not in ("evaluate", "declare", "return"):
        return (statement,)
    if not any(can_split(expr, context) for expr in values(whole)):
        return (statement,)
    choice = next((expr for expr in always_evaluated(whole) if can_split(expr, context)), None)
    if choice is None:
        raise Refusal("a call or another test may come before its `?:`")
    test = choice.operands[0]
    if not effects(test).is_pure or early_effects(whole).clobbers(effects(test)):
        raise Refusal(f"the statement may change {summary(test)}")
    require_copyable(statement)
    if variable and (variable.type.qualifiers or variable.type.kind not in SCALAR):
        raise Refusal(f"the declaration of `{variable.name}` can't be split from its value")

    def side(outcome: bool) -> Block:
        value = context.replace_values(
            whole, lambda expr: arm(choice, outcome, context) if expr is choice else None
        )
        if variable:
            return (assign(variable, value),)
        return (replace(statement, expr=value, origin=Origin()),)

    context.fired(statement, f"hoisted the test {summary(test)} above its statement")
    lifted = branch(test, side(True), side(False))
    return (statement.changed(expr=None), lifted) if variable else (lifted,)


def _joined(first: Stmt, second: Stmt, context: Context) -> Stmt:
    test = second.expr
    assert test is not None
    if effects_of((first, second)).can_be_entered:
        raise Refusal("one of the two `if`s has a label or a preprocessor directive inside")
    if effects(first).size > LARGEST_COPY:  # Each join looks through all that was joined before.
        raise Refusal("the `if` before it is too large")
    outcomes = [_outcome(first, taken, test, context) for taken in (True, False)]
    if outcomes == [None, None]:
        raise Refusal(f"the `if` before it does not decide {summary(test)}")
    if outcomes[0] == outcomes[1] or None in outcomes:
        require_copyable(second)
    body, otherwise = (
        block(own)
        + ((second,) if outcome is None else block(second.body if outcome else second.otherwise))
        for own, outcome in zip((first.body, first.otherwise), outcomes, strict=True)
    )
    context.fired(second, f"hoisted the test {summary(test)} into the `if` that decides it")
    return first.changed(body=body, otherwise=otherwise)


def _outcome(first: Stmt, taken: bool, test: Expr, context: Context) -> bool | None:
    own, needed = first.body if taken else first.otherwise, effects(test)
    assert first.expr is not None
    if not needed.is_pure:
        return None
    if identity(first.expr) == identity(test) and not effects_of(own).clobbers(needed):
        return taken
    known = {each: value for each in needed.mentions if (value := _constant(each, own, context))}
    if not known:
        return None
    value = context.replace_values(
        test, lambda expr: known.get(expr.variable) if expr.variable else None
    )
    return None if value.value is None else bool(value.value)


def _constant(variable: Variable, body: Block, context: Context) -> Expr | None:
    writers = [each for each in body if variable in effects(each).writes]
    last = writers[-1].expr if writers and writers[-1].kind == "evaluate" else None
    if last is None or not variable.is_register or (last.kind, last.text) != ("assign", "="):
        return None
    target, value = last.operands
    if target.variable is not variable or value.value is None:
        return None
    return context.build.converted(value, variable.type)


TRANSFORMATION = Transformation(
    "i",
    "hoist ifs",
    "Moves an `if` into the previous one that decides it, and a `?:` above its statement.",
    _rewrite,
    "there is no `?:` in a simple statement, and no `if` right after another",
)
