"""Adds up the time and the tuples of each rule, over all rounds and evaluations."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from .. import core
from ..rule_errors import Location

_Rule = tuple[str, Location]
_OPEN: ContextVar["Timings | None"] = ContextVar("timings", default=None)


class RuleTime(NamedTuple):
    seconds: float
    tuples: int | None
    """Counts what the rule derived, duplicates included. Only NumPy's engine knows it."""
    relation: str
    place: str


class Timings:
    def __init__(self) -> None:
        self.seconds = 0.0
        self._rules: dict[_Rule, tuple[float, int | None]] = {}
        self._strata: list[tuple[core.Stratum, float, bool]] = []
        self._seconds = defaultdict[int, float](float)
        self._tuples = defaultdict[int, int](int)

    def add_clause(self, clause: core.Clause, start: float, tuples: int) -> None:
        self._seconds[id(clause)] += time.perf_counter() - start
        self._tuples[id(clause)] += tuples

    def add_stratum(self, stratum: core.Stratum, start: float, has_clauses: bool = True) -> None:
        """Without `has_clauses`, an engine can't tell how the time is shared between the rules."""
        self._strata.append((stratum, time.perf_counter() - start, has_clauses))

    def take_over(self, other: "Timings") -> None:
        self.seconds += other.seconds
        for rule, (seconds, tuples) in other._settled().items():
            self._add_rule(rule, seconds, tuples)

    def rules(self) -> list[RuleTime]:
        """Lists the rules, slowest first."""
        rows = (RuleTime(*spent, name, at.short) for (name, at), spent in self._settled().items())
        return sorted(rows, key=lambda row: -row.seconds)

    def _settled(self) -> dict[_Rule, tuple[float, int | None]]:
        """Shares the time of storing a stratum's tuples between the rules that derived them."""
        for stratum, spent, has_clauses in self._strata:
            clauses = stratum.clauses if has_clauses else stratum.clauses[-1:]
            own = [(self._seconds.pop(id(x), 0.0), self._tuples.pop(id(x), 0)) for x in clauses]
            rest = max(0.0, spent - sum(seconds for seconds, _ in own))
            weight = sum(tuples + 1 for _, tuples in own)
            for clause, (seconds, tuples) in zip(clauses, own, strict=True):
                rule, share = (clause.head.relation, clause.rule.at), rest * (tuples + 1) / weight
                self._add_rule(rule, seconds + share, tuples if has_clauses else None)
        self._strata.clear()
        return self._rules

    def _add_rule(self, rule: _Rule, seconds: float, tuples: int | None) -> None:
        before, known = self._rules.get(rule, (0.0, None))
        self._rules[rule] = before + seconds, known if tuples is None else (known or 0) + tuples

    def lines(self, most: int | None = None) -> Iterator[str]:
        rules = self.rules()
        yield f"{'seconds':>9} {'tuples':>13}  rule"
        for each in rules[:most]:
            tuples = "" if each.tuples is None else f"{each.tuples:,}"
            yield f"{each.seconds:9.3f} {tuples:>13}  {each.relation} at {each.place}"
        if most is None:
            rest = max(0.0, self.seconds - sum(each.seconds for each in rules))
            yield f"{rest:9.3f} {'':>13}  planning, loading facts and all else"

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def open_timings() -> Timings | None:
    return _OPEN.get()


@contextmanager
def timings() -> Iterator[Timings]:
    """Measures the rules that are evaluated in the context, in this thread."""
    outer, token = _OPEN.get(), _OPEN.set(own := Timings())
    try:
        yield own
    finally:
        _OPEN.reset(token)
        if outer:
            outer.take_over(own)
