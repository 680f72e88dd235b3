"""Evaluates the strata that some outputs need, each in semi-naive rounds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import pyarrow

from ... import core
from ...check.order import starting_with
from ...check.program import CheckedProgram
from ..limits import Limits, runaway
from .arrow import Loader, table_from
from .clauses import NEWEST, Pipeline
from .state import OutOfTimeError, State
from .tuples import Tuples

# A growing relation is kept in parts, each this many times as large as the next. So a tuple is
# indexed a few times in all, and not in each round.
_PART_RATIO = 4
_LEAST_PART = 512


class OutOfMemoryError(Exception):
    """The argument is the stratum."""


def run(
    program: CheckedProgram,
    facts: Mapping[str, pyarrow.Table],
    outputs: tuple[str, ...],
    limits: Limits,
) -> dict[str, pyarrow.Table]:
    try:
        return attempt(program, facts, outputs, limits)
    except OutOfMemoryError as error:
        raise runaway(error.args[0], program.relations, limits.memory_limit) from None


def attempt(
    program: CheckedProgram,
    facts: Mapping[str, pyarrow.Table],
    outputs: tuple[str, ...],
    limits: Limits,
) -> dict[str, pyarrow.Table]:
    """Raises `OutOfMemoryError`."""
    state, results, wanted = State(limits), {}, set(outputs)
    loader = Loader(state)
    for fixpoint, last_read in _plan(program, outputs):
        stratum = fixpoint.stratum
        try:
            for key in stratum.relations:
                given = loader.tuples(program.relations[key], facts.get(key))
                state.keep(given)
                state.relations[key] = [given] * bool(given.size)
            fixpoint.complete(state)
        except MemoryError:
            raise OutOfMemoryError(stratum) from None
        except OutOfTimeError:
            raise runaway(stratum, program.relations, limits.time_limit) from None
        for key in wanted.intersection(stratum.relations):
            results[key] = table_from(program.relations[key], state.relations[key], state)
        for key in last_read:
            state.drop(key)
    return {key: results[key] for key in outputs}


@lru_cache(maxsize=16)
def _plan(program: CheckedProgram, outputs: Sequence[str]) -> "list[tuple[_Fixpoint, list[str]]]":
    """Each stratum, with the relations that no later one reads."""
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


def _fixpoint(program: CheckedProgram, stratum: core.Stratum) -> "_Fixpoint":
    """Most strata are the same in each batch, whichever facts it lacks."""
    key = stratum.relations, tuple(map(id, stratum.clauses))
    if key not in program.compiled:
        program.compiled[key] = _Fixpoint(program, stratum)
    found: _Fixpoint = program.compiled[key]
    return found


class _Fixpoint:
    def __init__(self, program: CheckedProgram, stratum: core.Stratum) -> None:
        self.stratum = stratum
        self._first: list[tuple[str, Pipeline]] = []
        self._later: list[tuple[str, str, Pipeline]] = []
        """Each with its head's relation, and the one whose newest tuples it starts from."""
        for clause in stratum.clauses:
            head = clause.head.relation
            name, atoms = program.relations[head].name, core.atoms_in(clause.body)
            recursive = [atom for atom in atoms if atom.relation in stratum.relations]
            if not recursive:
                self._first.append((head, Pipeline(clause, name, clause.body)))
            for atom in recursive:
                steps = starting_with(atom, (step for step in clause.body if step is not atom))
                self._later.append((head, atom.relation, Pipeline(clause, name, steps, atom)))

    def complete(self, state: State) -> None:
        """The state has the stratum's facts, and all that it reads."""
        relations = state.relations
        _add(self._first, state)
        newest = {key: list(relations[key]) for key in self.stratum.relations if relations[key]}
        while self._later and newest:
            relations.update({key + NEWEST: parts for key, parts in newest.items()})
            newest = _add([(k, x) for k, start, x in self._later if start in newest], state)
        for key in self.stratum.relations:
            relations.pop(key + NEWEST, None)
            relations[key] = [Tuples.joined(relations[key])] if relations[key] else []
        state.memo.clear()


def _add(pipelines: Iterable[tuple[str, Pipeline]], state: State) -> dict[str, list[Tuples]]:
    """Gives the tuples that are new."""
    derived: dict[str, list[tuple[Tuples, bool]]] = defaultdict(list)
    for key, pipeline in pipelines:
        if (found := pipeline.derive(state)).size:
            derived[key].append((found, pipeline.gives_set))
    added = {}
    for key, results in derived.items():
        new, parts = Tuples.joined([found for found, _ in results]), state.relations[key]
        if len(results) > 1 or not results[0][1]:
            new = new.distinct()
        for part in parts:
            new = new.without(part)
        if new.size:
            state.keep(new)
            added[key] = [new]
            merged = [new]
            while parts and parts[-1].size < max(
                _LEAST_PART, _PART_RATIO * sum(x.size for x in merged)
            ):
                merged.insert(0, parts.pop())
            parts.append(Tuples.joined(merged))
    return added
