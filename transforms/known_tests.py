"""Simplifies code once the outcome of a test is known."""

from featlog.extractor.frontends.c_source import ARITHMETIC, compatible

from .c_tree import Block, Expr, Stmt
from .node_builder import block
from .rewriting import Context, in_place_of, with_blocks
from .safety.early_evaluation import identity


def arm(choice: Expr, outcome: bool, context: Context) -> Expr | None:
    chosen = choice.operands[1 if outcome else 2]
    if choice.type.kind in ARITHMETIC:
        return context.build.converted(chosen, choice.type)
    # The whole has the composite of its arms' types, which may say more than either.
    build = context.build
    own, *arms = (build.target.decayed(each.type) for each in (chosen, *choice.operands[1:]))
    if not own.kind == choice.type.kind == "pointer":
        return None
    others = [choice.type, *(of for of in arms if compatible(of, own))]
    return chosen if all(build.can_stand_for(own, of) for of in others) else None


def can_split(choice: Expr, context: Context) -> bool:
    if choice.kind != "conditional" or choice.macro or choice.operands[0].value is not None:
        return False
    if choice.type.kind == "float" and not context.build.has_exact_floats:
        return False
    return all(arm(choice, outcome, context) for outcome in (True, False))


def assuming(body: Block, test: Expr, outcome: bool, context: Context) -> Block:
    """Simplifies `body`, which must have no labels, for a `test` that keeps its value there."""

    def decided(condition: Expr) -> Expr | bool:
        if identity(condition) == identity(test):
            return outcome
        if condition.kind == "logical" and not condition.macro:
            left = decided(condition.operands[0])
            if isinstance(left, bool):
                return left if left == (condition.text == "||") else condition.operands[1]
        return condition

    def choose(expr: Expr) -> Expr | None:
        if not can_split(expr, context) or identity(expr.operands[0]) != identity(test):
            return None
        chosen = arm(expr, outcome, context)
        return chosen and context.replace_values(chosen, choose)

    def prune(statements: Block) -> Block:
        result: list[Stmt] = []
        for statement in statements:
            statement = with_blocks(statement, prune)
            if statement.kind != "if" or statement.expr is None:
                result.append(statement)
            elif isinstance(condition := decided(statement.expr), bool):
                taken = statement.body if condition else statement.otherwise
                result += in_place_of(statement, block(taken))
            else:
                result.append(statement.changed(expr=condition))
        return tuple(result)

    return tuple(context.replace_in(statement, choose) for statement in prune(body))
