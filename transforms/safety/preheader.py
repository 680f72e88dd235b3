"""Decides what may move from inside a loop to just before it."""

from collections.abc import Callable
from functools import cached_property

from ..c_tree import Block, Expr, Stmt
from ..node_builder import block, branch
from ..rewriting import Context
from .code_effects import effects, effects_of
from .counted_loops import counted_or_none, entry_test, require_single_entry, surely_evaluated
from .early_evaluation import Identity, always_evaluated, identity, is_invariant


class Preheader:
    """An expression that can fail moves only if the first iteration is sure to evaluate it, and
    then behind a test that there is a first iteration."""

    def __init__(self, loop: Stmt, context: Context) -> None:
        require_single_entry(loop)
        self._loop = loop
        self._context = context
        self._count = counted_or_none(loop, context.build)
        self._needs_guard = False

    def admits(self, expr: Expr) -> bool:
        if not is_invariant(expr, self._loop):
            return False
        return self._is_free(expr) or identity(expr) in self._in_first_iteration

    def take(self, expr: Expr) -> None:
        self._needs_guard |= not self._is_free(expr) and not self._always_runs

    def around(self, finish: Callable[[Block], Block]) -> Block:
        """`finish` makes the new code, given what is left of the loop's initialisation."""
        loop, count = self._loop, self._count
        if not self._needs_guard:
            return finish(loop.init)
        if count and count.start:
            skipped = () if count.is_declared else loop.init
            return (branch(entry_test(count, self._context.build), finish(loop.init), skipped),)
        assert loop.expr is not None
        return block((*loop.init, branch(loop.expr, finish(()))))

    def _is_free(self, expr: Expr) -> bool:
        return self._context.can_speculate(expr) or identity(expr) in self._in_first_test

    @property
    def _always_runs(self) -> bool:
        test = self._loop.expr
        if self._loop.kind == "do" or test is None or test.value:
            return True
        return bool(self._count and self._count.trips)

    @cached_property
    def _in_first_test(self) -> set[Identity]:
        loop = self._loop
        if loop.kind == "do" or loop.expr is None or effects_of(loop.init).may_not_finish:
            return set()
        return set(map(identity, always_evaluated(loop.expr)))

    @cached_property
    def _in_first_iteration(self) -> set[Identity]:
        loop = self._loop
        is_test_pure = loop.kind == "do" or loop.expr is None or effects(loop.expr).is_pure
        if not is_test_pure or effects_of(loop.init).may_not_finish:
            return set()
        return set(map(identity, surely_evaluated(loop.body, self._context.build)))
