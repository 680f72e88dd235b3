"""Shares an evaluation between SQL or Prolog, and NumPy for what those two can't express.

They have no rounds, no way to call Python, and regular expressions of their own.
"""

from collections.abc import Iterator, Sequence

from .. import core
from ..check.checked_program import CheckedProgram
from ..rule_schema import RECORD


def phases(program: CheckedProgram, outputs: Sequence[str]) -> Iterator[tuple[bool, list[str]]]:
    """Gives each phase: whether NumPy runs it, and the relations that it must hand on."""
    numbers: dict[str, int] = {}
    strata = program.strata_for(outputs)
    clauses = (clause for stratum in strata for clause in stratum.clauses)
    if any(call.functor == "ord" for clause in clauses for call in core.functors_in(clause)):
        # Symbols are numbered as they are first seen, and the others give tuples in any order.
        yield True, list(outputs)
        return
    for stratum in strata:
        reads = (other for key in stratum.relations for other in program.dependencies[key])
        number = max((numbers.get(other, 0) for other in reads), default=0)
        number += number % 2 != _needs_numpy(program, stratum)
        numbers |= dict.fromkeys(stratum.relations, number)
    handed_on = set(outputs).union(
        other
        for key in numbers
        for other in program.dependencies[key]
        if numbers[other] < numbers[key]
    )
    for number in sorted(set(numbers.values())):
        if keys := [key for key in numbers if numbers[key] == number and key in handed_on]:
            yield bool(number % 2), keys


def _needs_numpy(program: CheckedProgram, stratum: core.Stratum) -> bool:
    for key in stratum.relations:
        has_records = any(each.primitive == RECORD for each in program.relations[key].columns)
        if has_records or key in program.choices or key in program.size_limits:
            return True
    return any(map(_is_special, stratum.clauses)) or any(
        column.primitive == RECORD
        for key in stratum.relations
        for other in program.dependencies[key]
        for column in program.relations[other].columns
    )


def _is_special(clause: core.Clause) -> bool:
    for call in core.functors_in(clause):
        sources = [core.primitive_of(term, clause.primitives) for term in call.arguments]
        is_parsing = call.functor.startswith("to_") and sources == ["symbol"]
        if is_parsing or call.primitive == RECORD or call.functor.startswith(("@", "autoinc")):
            return True
    tests = (step for step in core.all_steps(clause.body) if isinstance(step, core.Test))
    return clause.subsumes or any(test.operator.endswith("match") for test in tests)
