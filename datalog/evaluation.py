"""Evaluates rules over facts, on the chosen engine."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, TypeAlias

from .check.program import CheckedProgram
from .engines.limits import Limits
from .errors import EvaluationError
from .pruning import pruned
from .ruleset import RuleSet, program_of

if TYPE_CHECKING:
    import pyarrow

Database: TypeAlias = Mapping[str, "pyarrow.Table"]
DEFAULT_LIMITS = Limits()
AUTO = "auto"
ENGINES = (AUTO, "numpy", "duckdb", "prolog")


def evaluate(
    rules: RuleSet,
    facts: Database,
    outputs: Sequence[str],
    *,
    engine: str = "auto",
    limits: Limits = DEFAULT_LIMITS,
) -> dict[str, pyarrow.Table]:
    """The tuples of each output, in no particular order, computing only what they need.

    `facts` holds a table without duplicates for each `.input` relation, by key, with columns
    matched by position. A missing table is empty.
    """
    return evaluate_program(program_of(rules), facts, outputs, engine, limits)


def evaluate_program(
    program: CheckedProgram, facts: Database, outputs: Sequence[str], engine: str, limits: Limits
) -> dict[str, pyarrow.Table]:
    from .tables import check_table

    inputs = {
        key: facts[program.inputs[key]]
        for key in program.needed_by(outputs)
        if key in program.inputs and program.inputs[key] in facts
    }
    for key, table in inputs.items():
        check_table(program.relations[key], table)
    if engine not in ENGINES:
        raise EvaluationError(f"unknown engine `{engine}`; choose one of {', '.join(ENGINES)}")
    wanted = tuple(dict.fromkeys(outputs))
    program = pruned(program, wanted, frozenset(k for k, x in inputs.items() if x.num_rows))
    if program.shelf:
        program.shelf.save()
    needed = {key: inputs[key] for key in program.needed_by(wanted) if key in inputs}
    if engine == AUTO:
        from .engines.numpy.run import OutOfMemoryError, attempt

        # DuckDB streams a join that NumPy has to hold whole.
        with suppress(OutOfMemoryError):
            return attempt(program, needed, wanted, limits)
    module = import_module(f".engines.{'duckdb' if engine == AUTO else engine}.run", __package__)
    results: dict[str, pyarrow.Table] = module.run(program, needed, wanted, limits)
    return results
