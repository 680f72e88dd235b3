"""Evaluates rules over facts, on the chosen engine."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

from . import core, mathematics
from .check.checked_program import CheckedProgram
from .engines.limits import LimitError, Limits, runaway
from .engines.phases import phases
from .engines.timings import open_timings, timings
from .pruning import pruned
from .rule_errors import EvaluationError, Location
from .rule_schema import Functors
from .ruleset import RuleSet, program_of

if TYPE_CHECKING:
    import pyarrow

Database: TypeAlias = Mapping[str, "pyarrow.Table"]
DEFAULT_LIMITS = Limits()
_RULES_SHOWN = 5
AUTO = "auto"
ENGINES = (AUTO, "numpy", "duckdb", "prolog")


def evaluate(
    rules: RuleSet,
    facts: Database,
    outputs: Sequence[str],
    *,
    engine: str = "auto",
    limits: Limits = DEFAULT_LIMITS,
    functors: Functors | None = None,
) -> dict[str, pyarrow.Table]:
    """Gives the tuples of each output, in no particular order, computing only what they need.

    `facts` holds a table without duplicates for each `.input` relation, by key, with columns
    matched by position. A missing table is empty. `functors` has a function for each `.functor`.
    """
    return evaluate_program(program_of(rules), facts, outputs, engine, limits, functors)


def evaluate_program(
    program: CheckedProgram,
    facts: Database,
    outputs: Sequence[str],
    engine: str,
    limits: Limits,
    functors: Functors | None = None,
) -> dict[str, pyarrow.Table]:
    is_timed, start = open_timings() is not None, time.perf_counter()
    with timings() as own:
        try:
            return _evaluate(program, facts, outputs, engine, limits, functors)
        except LimitError as error:
            if is_timed or not own.rules():  # Whoever measures shows them all.
                raise
            slowest = ["the slowest rules so far:", *own.lines(_RULES_SHOWN)]
            raise LimitError("\n".join([str(error), *slowest])) from None
        finally:
            own.seconds = time.perf_counter() - start


def _evaluate(
    program: CheckedProgram,
    facts: Database,
    outputs: Sequence[str],
    engine: str,
    limits: Limits,
    functors: Functors | None,
) -> dict[str, pyarrow.Table]:
    from .arrow_tables import check_table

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
    functors = _functions_for(program, wanted, functors or {})
    from .engines.numpy.evaluation_state import Symbols
    from .engines.numpy.numpy_engine import OutOfMemoryError, run

    try:
        if engine in (AUTO, "numpy"):
            try:
                return run(program, needed, wanted, limits, Symbols(functors))
            except OutOfMemoryError:  # DuckDB streams a join that NumPy has to hold whole.
                if engine != AUTO:
                    raise
        if engine == "prolog":
            from .engines.prolog.prolog_engine import run as run_other
        else:
            from .engines.duckdb.duckdb_engine import run as run_other
        symbols, known = Symbols(functors), dict[str, "pyarrow.Table"]()
        for is_numpys, keys in phases(program, wanted):
            rest = _resumed(program, frozenset(known))
            tables = needed | known
            given = {key: tables[key] for key in rest.needed_by(keys) if key in tables}
            asked = rest, given, tuple(keys), limits
            known |= run(*asked, symbols) if is_numpys else run_other(*asked)
        return {key: known[key] for key in wanted}
    except OutOfMemoryError as error:
        raise runaway(error.args[0], program.relations, limits.memory_limit) from None


@lru_cache(maxsize=16)
def _resumed(program: CheckedProgram, known: frozenset[str]) -> CheckedProgram:
    return program.resumed(known) if known else program


def _functions_for(program: CheckedProgram, outputs: Sequence[str], given: Functors) -> Functors:
    """Gives the function of each functor that is called, by its key."""
    found = {}
    for key, at in called_functors(program, outputs).items():
        name = program.functor_names.get(key, key)
        shipped = mathematics.FUNCTIONS.get(name.removeprefix(mathematics.PREFIX))
        if callable(given.get(name)):
            found[key] = given[name]
        elif shipped and {column.primitive for column in program.functors[key]} == {"float"}:
            found[key] = shipped.compute  # A file that is written for Soufflé declares it.
        else:
            hint = "name a Python file that defines it with --functors, or pass `functors`"
            message = f"no function was given for `@{name}`"
            raise EvaluationError(at.describe("error", message, hint))
    return found


def called_functors(program: CheckedProgram, outputs: Sequence[str]) -> dict[str, Location]:
    """Gives the key of each functor behind some relations, with the place of its first call."""
    found: dict[str, Location] = {}
    clauses = (clause for key in program.needed_by(outputs) for clause in program.clauses[key])
    for clause in clauses:
        # The library calls none, and looking through its rules would slow every run down.
        for call in () if clause.head.at.source.in_library else core.functors_in(clause):
            if call.functor[0] == "@":
                found.setdefault(call.functor[1:], call.at)
    return found
