"""Evaluates the strata that some outputs need, each by semi-naive rounds."""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache

import pyarrow

from ... import core
from ...check.order import starting_with
from ...check.program import CheckedProgram
from ...tables import rows_of, table_of
from ..faults import Faults
from ..limits import Limits, runaway
from .clauses import Pipeline
from .relations import Row, Tuples
from .state import OverLimitError, State


def run(
    program: CheckedProgram,
    facts: Mapping[str, pyarrow.Table],
    outputs: tuple[str, ...],
    limits: Limits,
    work_per_clause: float = math.inf,
) -> dict[str, pyarrow.Table]:
    """Raises `TooMuchWorkError` once it has made more rows than that, on average."""
    strata = _compiled(program, outputs)
    state = State(limits, work_per_clause * sum(1 + len(x.stratum.clauses) for x in strata))
    for each in strata:
        for key in each.stratum.relations:
            state.relations[key] = Tuples(rows_of(facts[key]) if key in facts else ())
        each.complete(state)
    return {key: table_of(program.relations[key], [*state.relations[key].rows]) for key in outputs}


@lru_cache(maxsize=16)
def _compiled(program: CheckedProgram, outputs: tuple[str, ...]) -> "list[Fixpoint]":
    return [Fixpoint(program, stratum) for stratum in program.strata_for(outputs)]


class Fixpoint:
    def __init__(self, program: CheckedProgram, stratum: core.Stratum) -> None:
        self.stratum, self._relations = stratum, program.relations
        self._first: list[tuple[str, Pipeline]] = []
        self._later: list[tuple[str, str, Pipeline]] = []
        """Each with its head's relation, and the one whose newest tuples it starts from."""
        faults = Faults()
        for clause in stratum.clauses:
            head = clause.head.relation
            name, atoms = program.relations[head].name, core.atoms_in(clause.body)
            recursive = [atom for atom in atoms if atom.relation in stratum.relations]
            if not recursive:
                self._first.append((head, Pipeline(clause, clause.body, name, faults)))
            for atom in recursive:
                steps = starting_with(atom, (step for step in clause.body if step is not atom))
                self._later.append(
                    (head, atom.relation, Pipeline(clause, steps, name, faults, atom))
                )

    def complete(self, state: State) -> None:
        """The state has the stratum's facts, and all that it reads."""
        try:
            self._add(state, [(key, each.derive(state)) for key, each in self._first])
            newest = {key: state.relations[key] for key in self.stratum.relations}
            while self._later and newest:
                state.newest = newest
                ready = [(key, each) for key, start, each in self._later if start in newest]
                newest = self._add(state, [(key, each.derive(state)) for key, each in ready])
        except OverLimitError as error:
            raise runaway(self.stratum, self._relations, *error.args) from None

    def _add(self, state: State, derived: list[tuple[str, Iterable[Row]]]) -> dict[str, Tuples]:
        new: dict[str, Tuples] = {}
        for key, rows in derived:
            if added := state.relations[key].add(rows):
                state.keep(len(added))
                if self._later:
                    new.setdefault(key, Tuples()).rows.update(added)
        return new
