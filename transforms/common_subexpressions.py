"""`s`: computes a repeated expression once."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable

from .c_printer import summary
from .c_tree import Block, Expr, Stmt, statements, values
from .node_builder import name
from .rewriting import Context, Transformation, in_place_of, with_blocks
from .safety.code_effects import effects
from .safety.early_evaluation import (
    Identity,
    always_evaluated,
    identity,
    is_computation,
    is_steady,
    leading_expression,
)
from .safety.lookahead import Lookahead


def _rewrite(body: Block, context: Context) -> Block:
    return _Eliminator(body, context).run()


class _Eliminator:
    def __init__(self, body: Block, context: Context) -> None:
        self._context = context
        self._uses = 0
        self._body = list(body)
        self._lookahead = Lookahead(body)
        self._remaining = Counter[Identity]()
        self._positions: dict[Identity, list[int]] = defaultdict(list)
        for position, statement in enumerate(body):
            self._note(statement, position)

    def run(self) -> Block:
        done: list[Stmt] = []
        for position in range(len(self._body)):
            pending: Block = (self._body[position],)
            while pending:
                if shared := self._share_one(pending, position):
                    pending = shared
                else:
                    self._remaining.subtract(_occurrences(pending[:1]))
                    done.append(with_blocks(pending[0], lambda b: _rewrite(b, self._context)))
                    pending = pending[1:]
        return tuple(done)

    def _note(self, statement: Stmt, position: int) -> None:
        occurrences = _occurrences((statement,))
        self._remaining.update(occurrences)
        for positions in map(self._positions.__getitem__, occurrences):
            at = bisect_left(positions, position)
            if positions[at : at + 1] != [position]:
                positions.insert(at, position)

    def _share_one(self, pending: Block, position: int) -> Block | None:
        """Names the largest expression of the first statement that is computed again.

        `pending` is what has become of the statement at `position`, and is given back changed.
        """
        first, build = pending[0], self._context.build
        leading = leading_expression(first)
        if leading is None or effects(first).can_be_entered:
            return None
        reasons: list[Expr] = []
        for expr in always_evaluated(leading):
            if self._remaining[identity(expr)] < 2 or not is_computation(expr) or _is_offset(expr):
                continue
            if first.variable in effects(expr).mentions or not is_steady(expr, leading):
                continue
            if (temporary := build.temporary_for(expr)) is None:
                continue
            later = self._within_reach(expr, position)
            before = (*pending, *(self._body[each] for each in later))
            self._uses = 0
            after = self._while_available(before, expr, name(temporary))
            if self._uses > 1:
                self._context.fired(first, f"computed {summary(expr)} once for {self._uses} uses")
                self._remaining.subtract(_occurrences(before))
                definition = build.declare(temporary, expr)
                for each, statement in zip(later, after[len(pending) :], strict=True):
                    self._body[each] = statement
                    self._note(statement, each)
                shared = in_place_of(first, (definition, after[0])) + after[1 : len(pending)]
                self._remaining.update(_occurrences(shared))
                return shared
            reasons.append(expr)
        for expr in reasons[:1]:
            self._context.refused(first, f"{summary(expr)} may change before it is computed again")
        return None

    def _within_reach(self, expr: Expr, position: int) -> list[int]:
        positions = self._positions[identity(expr)]
        end = self._lookahead.first_threat(expr, position)
        return positions[bisect_right(positions, position) : bisect_right(positions, end)]

    def _while_available(self, body: Block, expr: Expr, holder: Expr) -> Block:
        context, replacer = self._context, self._replacer(expr, holder)
        result: list[Stmt] = []
        for statement in body:
            found = effects(statement)
            if found.can_be_entered:
                break
            if not found.clobbers(effects(expr)):
                is_near = effects(expr).mentions <= found.mentions
                result.append(context.replace_in(statement, replacer) if is_near else statement)
                continue
            leading = leading_expression(statement)
            if leading and is_steady(expr, leading):
                statement = statement.changed(expr=context.replace_values(leading, replacer))
            is_intact = leading is not None and not effects(leading).clobbers(effects(expr))
            if statement.kind == "block" or (statement.kind == "if" and is_intact):
                statement = with_blocks(statement, lambda b: self._while_available(b, expr, holder))
            result.append(statement)
            break
        return (*result, *body[len(result) :])

    def _replacer(self, wanted: Expr, holder: Expr) -> Callable[[Expr], Expr | None]:
        def replacer(expr: Expr) -> Expr | None:
            if identity(expr) != identity(wanted):
                return None
            self._uses += 1
            return holder

        return replacer


def _is_offset(expr: Expr) -> bool:
    if expr.kind != "binary" or expr.text not in ("+", "-"):
        return False
    variable, amount = expr.operands[0].variable, expr.operands[1].value
    return variable is not None and variable.is_register and amount is not None


def _occurrences(body: Block) -> Counter[Identity]:
    return Counter(
        identity(expr)
        for statement in statements(body)
        for whole in (statement.expr, statement.step)
        if whole
        for expr in values(whole)
        if expr.operands
    )


TRANSFORMATION = Transformation(
    "s",
    "common subexpressions",
    "Computes a repeated expression or load once, while nothing can change it.",
    _rewrite,
    "no expression is sure to be computed twice",
)
