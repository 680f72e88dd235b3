"""Evaluates the strata that some outputs need, and drops each relation after its last use."""

import time
from collections.abc import Mapping, Sequence
from functools import lru_cache

import pyarrow

from ... import core
from ...check.checked_program import CheckedProgram
from ..limits import Limits, runaway
from .evaluation_state import OutOfTimeError, State, Symbols
from .fixpoint import Fixpoint
from .table_coding import Loader, table_from


class OutOfMemoryError(Exception):
    pass


def run(
    program: CheckedProgram,
    facts: Mapping[str, pyarrow.Table],
    outputs: tuple[str, ...],
    limits: Limits,
    symbols: Symbols,
) -> dict[str, pyarrow.Table]:
    """Evaluates the outputs, or raises `OutOfMemoryError` with the stratum as its argument."""
    state, results, wanted = State(program, limits, symbols), {}, set(outputs)
    loader = Loader(state)
    for fixpoint, last_read in _plan(program, outputs):
        stratum, start = fixpoint.stratum, time.perf_counter()
        try:
            for key in stratum.relations:
                given = loader.tuples(program.relations[key], facts.get(key))
                state.keep(given)
                state.relations[key] = [given] if given.size else []
            fixpoint.complete(state)
            for key in wanted.intersection(stratum.relations):
                results[key] = table_from(program.relations[key], state.relations[key], state)
        except MemoryError:
            raise OutOfMemoryError(stratum) from None
        except OutOfTimeError:
            raise runaway(stratum, program.relations, limits.time_limit) from None
        finally:
            state.timings.add_stratum(stratum, start)
        for key in last_read:
            state.drop(key)
    return {key: results[key] for key in outputs}


@lru_cache(maxsize=16)
def _plan(program: CheckedProgram, outputs: Sequence[str]) -> list[tuple[Fixpoint, list[str]]]:
    strata = program.strata_for(outputs)
    last_reader = {
        other: number
        for number, stratum in enumerate(strata)
        for key in stratum.relations
        for other in (key, *program.dependencies[key])
    }
    plan = [(_fixpoint(program, stratum), list[str]()) for stratum in strata]
    for key, number in last_reader.items():
        plan[number][1].append(key)
    return plan


def _fixpoint(program: CheckedProgram, stratum: core.Stratum) -> Fixpoint:
    key = stratum.relations, tuple(map(id, stratum.clauses))
    if key not in program.compiled:
        program.compiled[key] = Fixpoint(program, stratum)
    found: Fixpoint = program.compiled[key]
    return found
