"""Orders a body so that each step finds its inputs bound, or names the variable that never is."""

from collections.abc import Iterable, Sequence

from .. import core
from ..rule_errors import RuleError, did_you_mean
from .flatten_rules import is_construct


def order_steps(
    steps: Sequence[core.Step], given: Iterable[str], results: Sequence[core.Term | None]
) -> tuple[core.Step, ...]:
    """Filters come first, then joins, then computed values, and cross products last."""
    bound = set(given)
    waiting = [(step, core.names_in(core.operands(step))) for step in steps]
    ordered: list[core.Step] = []
    calls = core.calls_in(term for step in steps for term in core.operands(step))
    has_records = any(is_construct(call.functor) for call in calls)
    while waiting:
        choice = _choose(waiting, bound, has_records)
        if choice is None:
            raise _unbound([step for step, _ in waiting], bound, results)
        index, step = choice
        del waiting[index]
        if isinstance(step, core.Aggregate):
            group = core.names_in(step.group)
            step = step._replace(body=order_steps(step.body, group, [step.target]))
        elif isinstance(step, core.Atom):
            _mark_joins(waiting, bound, core.bound_by(step))
        ordered.append(step)
        bound |= core.bound_by(step)
    if not core.names_in(results) <= bound:
        raise _unbound([], bound, results)
    return tuple(ordered)


def starting_with(first: core.Atom, others: Iterable[core.Step]) -> tuple[core.Step, ...]:
    """Orders steps that were ordered before again, behind an atom that now comes first."""
    return first, *order_steps([_unordered(step) for step in others], core.bound_by(first), ())


def _unordered(step: core.Step) -> core.Step:
    if isinstance(step, core.Assignment):
        return core.Test("=", step.result, step.value, step.result.at)
    if isinstance(step, core.Aggregate):
        return step._replace(body=tuple(map(_unordered, step.body)))
    return step


_Waiting = list[tuple[core.Step, set[str]]]


def _choose(waiting: _Waiting, bound: set[str], has_records: bool) -> tuple[int, core.Step] | None:
    generated = {s.result.name for s, _ in waiting if isinstance(s, core.Aggregate | core.Range)}
    best: tuple[float, int, core.Step] | None = None
    rank: float
    for index, (step, names) in enumerate(waiting):
        if isinstance(step, core.Atom):
            rank = 0 if names <= bound else 1 if names & bound or not bound else 4
        elif names <= bound:
            rank = 0 if isinstance(step, core.Test | core.Negation) else 3
        elif isinstance(step, core.Test) and (assignment := _solve(step, bound, generated)):
            step, rank = assignment, _rank_of(assignment.value, has_records)
        else:
            continue
        if best is None or rank < best[0]:
            best = (rank, index, step)
    return best and best[1:]


def _rank_of(value: core.Term, has_records: bool) -> float:
    """A record's parts are keys to join on. A counter is last, to number each binding."""
    functors = [call.functor for call in core.calls_in([value])]
    if "autoinc" in functors:
        return 5
    return 0.5 if has_records and all(x == "field" or is_construct(x) for x in functors) else 2


def _solve(test: core.Test, bound: set[str], generated: set[str]) -> core.Assignment | None:
    if test.operator == "=":
        for side, value in ((test.left, test.right), (test.right, test.left)):
            is_known = core.names_in([value]) <= bound
            if is_known and isinstance(side, core.Variable) and side.name not in generated:
                return core.Assignment(side, value)
    return None


def _mark_joins(waiting: _Waiting, bound: set[str], added: set[str]) -> None:
    """Marks the equations that are the only link between an atom and what came before it."""
    if bound & added:
        return
    for index, (step, names) in enumerate(waiting):
        if isinstance(step, core.Test) and step.operator == "=" and names & bound and names & added:
            left, right = core.names_in([step.left]), core.names_in([step.right])
            if (left <= bound and right <= added) or (left <= added and right <= bound):
                waiting[index] = (step._replace(is_join=True), names)


def _unbound(
    stuck: Sequence[core.Step], bound: set[str], results: Sequence[core.Term | None]
) -> RuleError:
    # A variable that an equation would define is only a symptom of those on its other side.
    defined = {
        side.name
        for step in stuck
        if isinstance(step, core.Test) and step.operator == "="
        for side in (step.left, step.right)
        if isinstance(side, core.Variable)
    }
    uses = [(step, v) for step in stuck for v in core.variables_in(core.operands(step))]
    step, variable = min(
        (
            (step, variable)
            for step, variable in [*uses, *((None, v) for v in core.variables_in(results))]
            if variable.name not in bound
        ),
        key=lambda use: (
            not core.written_name(use[1].name),
            use[1].name in defined,
            not isinstance(use[0], core.Aggregate),
        ),
    )
    if not (name := core.written_name(variable.name)):
        return variable.at.error(
            "nothing gives this a value", "`_` can only stand for what is known"
        )
    if isinstance(step, core.Aggregate) and variable.name in defined:
        return variable.at.error(f"this aggregate needs `{name}`, which needs the aggregate")
    hint = "a variable gets its values from a positive atom, or from `=` with a known value"
    if isinstance(step, core.Negation):
        hint = "a negation binds nothing: bind it in a positive atom, or write `_` for any value"
    elif name != variable.name:
        hint = "bind it with a positive atom, inside the aggregate's braces or outside"
    others = {core.written_name(other) for other in bound} - {name, ""}
    suggestion = did_you_mean(name, others) if len(name) > 2 else None
    return variable.at.error(f"the variable `{name}` is not bound", suggestion or hint)
