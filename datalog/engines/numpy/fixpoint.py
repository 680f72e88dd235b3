"""Evaluates one stratum in semi-naive rounds; see "Recursion" in docs/engine.md."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from ... import core
from ...check.checked_program import CheckedProgram
from ...check.step_order import starting_with
from ...record_values import text_of
from ...rule_schema import RECORD
from .clause_pipeline import NEWEST, Pipeline
from .evaluation_state import State
from .small_rounds import SmallRounds, Variant
from .tuples import Tuples

_PART_RATIO = 4
_LEAST_PART = 512

_Parts = dict[str, list[Tuples]]


class Fixpoint:
    def __init__(self, program: CheckedProgram, stratum: core.Stratum) -> None:
        self.stratum = stratum
        self._first: list[tuple[str, Pipeline]] = []
        self._later: list[tuple[str, str, Pipeline]] = []
        self._subsuming: list[tuple[str, str, Pipeline]] = []
        self._limits = {k: n for k, n in program.size_limits.items() if k in stratum.relations}
        self._variants: list[Variant] = []
        for clause in stratum.clauses:
            head = clause.head.relation
            name, atoms = program.relations[head].name, core.atoms_in(clause.body)
            recursive = [atom for atom in atoms if atom.relation in stratum.relations]
            if not recursive:
                self._first.append((head, Pipeline(clause, name, clause.body)))
            for atom in recursive:
                steps = starting_with(atom, (step for step in clause.body if step is not atom))
                own = self._subsuming if clause.subsumes else self._later
                own.append((head, atom.relation, Pipeline(clause, name, steps, atom)))
                self._variants.append(Variant(clause, atom, steps))
        has_choice = any(key in program.choices for key in stratum.relations)
        self._only_grows = not (self._subsuming or self._limits or has_choice)

    def complete(self, state: State) -> None:
        """Derives the stratum's tuples. The state must have its facts, and all that it reads."""
        relations, keys = state.relations, self.stratum.relations
        for key in (key for key in keys if key in state.program.choices and relations[key]):
            given, relations[key] = relations[key][0], []
            relations[key] = [_chosen(key, given, state)]
        _add(_shedding(self._first, state), state)
        newest = {key: list(relations[key]) for key in keys if relations[key]}
        small_rounds = SmallRounds(self._variants, state)
        while newest and self.stratum.is_recursive:
            if self._only_grows and small_rounds.are_due(newest):
                newest = small_rounds.run(newest, partial(_append, state))
            relations.update({key + NEWEST: parts for key, parts in newest.items()})
            if self._subsuming:
                self._subsume(newest, state)
            if any(sum(x.size for x in relations[key]) >= n for key, n in self._limits.items()):
                break
            newest = _add([(k, x) for k, start, x in self._later if start in newest], state)
        for key in keys:
            relations.pop(key + NEWEST, None)
            relations[key] = [Tuples.joined(relations[key])] if relations[key] else []
        state.memo.clear()
        state.shed_indexes()

    def _subsume(self, newest: _Parts, state: State) -> None:
        for is_new in (True, False):
            ready = [(key, each) for key, start, each in self._subsuming if start in newest]
            for key, beaten in _derived(ready, state).items():
                fresh = state.relations[key + NEWEST] if key in newest else []
                if is_new:
                    older = beaten
                    for part in fresh:
                        older = older.without(part)
                    beaten = beaten.without(older)
                for name in (key, key + NEWEST) if key in newest else (key,):
                    left = (part.without(beaten) for part in state.relations[name])
                    state.relations[name] = [part for part in left if part.size]


def _shedding(
    pipelines: Iterable[tuple[str, Pipeline]], state: State
) -> Iterator[tuple[str, Pipeline]]:
    """Makes room between clauses that run only once. Later rounds need their indexes again."""
    for each in pipelines:
        state.shed_indexes()
        yield each


def _derived(pipelines: Iterable[tuple[str, Pipeline]], state: State) -> dict[str, Tuples]:
    derived: dict[str, list[tuple[Tuples, bool]]] = defaultdict(list)
    for key, pipeline in pipelines:
        if (found := pipeline.derive(state)).size:
            derived[key].append((found, pipeline.gives_set))
    return {
        key: own[0][0]
        if len(own) == 1 and own[0][1]
        else Tuples.joined([x for x, _ in own]).distinct()
        for key, own in derived.items()
    }


def _add(pipelines: Iterable[tuple[str, Pipeline]], state: State) -> _Parts:
    added = {}
    for key, new in _derived(pipelines, state).items():
        for part in state.relations[key]:
            new = new.without(part)
        if new.size and key in state.program.choices:
            new = _chosen(key, new, state)
        if new.size:
            added[key] = [new]
            _append(state, key, new)
    return added


def _append(state: State, key: str, new: Tuples) -> None:
    state.keep(new)
    parts, merged = state.relations[key], [new]
    while parts and parts[-1].size < max(_LEAST_PART, _PART_RATIO * sum(x.size for x in merged)):
        merged.insert(0, parts.pop())
    parts.append(Tuples.joined(merged))


def _chosen(key: str, new: Tuples, state: State) -> Tuples:
    """Applies a choice: an earlier round wins, and within a round the least tuple.

    As in Soufflé, the symbols that rules state come before those that are read or computed.
    """
    domains: Sequence[tuple[int, ...]] = state.program.choices[key]
    for domain in domains:
        for part in state.relations[key]:
            if new.size:
                is_taken = part.has(domain, [new.columns[k] for k in domain], new.size)
                new = new.take((~is_taken).nonzero()[0])
    columns = []
    for column, declared in zip(new.columns, state.program.relations[key].columns, strict=True):
        values = state.decoded(column, declared.primitive)
        if declared.primitive == "symbol":
            values = [(value not in state.program.written, value) for value in values]
        columns.append([*map(text_of, values)] if declared.primitive == RECORD else values)
    taken, kept = set[object](), []
    for *row, place in sorted(zip(*columns, range(new.size), strict=True)):
        keys = [(domain, *(row[k] for k in domain)) for domain in domains]
        if taken.isdisjoint(keys):
            taken.update(keys)
            kept.append(place)
    return new.take(np.array(sorted(kept), np.int64))
