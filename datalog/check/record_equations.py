"""Turns each record of a clause into equations, so that it can be built or taken apart.

`r = [a, b]` gains `is(r, "[]") = 1`, `a = field(r, "[]", 0)` and the same for `b`. Whichever side
is known first, ordering finds a way to the other, and the equations left over always hold.
"""

from collections.abc import Iterator, Mapping, Sequence

from .. import core
from .flatten_rules import is_construct


def with_equations(
    steps: Sequence[core.Step], primitives: Mapping[str, str]
) -> Iterator[core.Step]:
    for step in steps:
        if isinstance(step, core.Aggregate):
            step = step._replace(body=tuple(with_equations(step.body, primitives)))
        elif isinstance(step, core.Test) and isinstance(call := step.right, core.Call):
            yield from _equations(step.left, call, primitives) if is_construct(call.functor) else ()
        yield step


def _equations(
    record: core.Term, call: core.Call, primitives: Mapping[str, str]
) -> Iterator[core.Test]:
    at = call.at
    tag = core.Constant(call.functor, "symbol", at)
    yield core.Test(
        "=", core.Call("is", (record, tag), "number", at), core.Constant(1, "number", at), at
    )
    for place, field in enumerate(call.arguments):
        of = core.primitive_of(field, primitives)
        part = core.Call("field", (record, tag, core.Constant(place, "number", at)), of, at)
        yield core.Test("=", field, part, at)


def without_idle_equations(steps: Sequence[core.Step]) -> list[core.Step]:
    """Drops the record equations that always hold, once the steps are in their final order."""

    def call_of(step: core.Step) -> core.Call | None:
        sides = core.operands(step) if isinstance(step, core.Test | core.Assignment) else ()
        return next((side for side in sides if isinstance(side, core.Call)), None)

    calls = [call_of(step) for step in steps]
    built = {
        call.at
        for step, call in zip(steps, calls, strict=True)
        if call and isinstance(step, core.Assignment) and is_construct(call.functor)
    }

    def is_idle(step: core.Step, call: core.Call) -> bool:
        is_parting = call.functor in ("is", "field")
        return isinstance(step, core.Test) and (
            is_parting if call.at in built else is_construct(call.functor)
        )

    return [
        step for step, call in zip(steps, calls, strict=True) if not (call and is_idle(step, call))
    ]
