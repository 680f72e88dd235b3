"""Searches relations and their measures, simplest first, for features that tell something new."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from featlog.learner import Floats, Integers

from .bounded_arithmetic import TooManyRowsError, distinct
from .frequent_patterns import Progress
from .inferred_relations import Query, join, lone_atoms, pairings
from .measures import Measure, measurements
from .search_settings import GenerationSettings
from .vocabulary import Facts

_JOIN_COST = 2
# Values that agree to this many bits differ only by the order of a sum.
_SIGNIFICANT_BITS = 36


class Inferred(NamedTuple):
    query: Query
    variables: tuple[int, ...]
    cost: int


@dataclass
class Generated:
    features: list[tuple[Inferred, Measure]] = field(default_factory=list)
    candidates: int = 0
    constant: int = 0
    duplicate: int = 0
    infinite: int = 0
    too_costly: int = 0
    stopped_by: str | None = None
    """Names the option whose budget ran out, if one did."""


class _BudgetSpentError(Exception):
    pass


def generate(
    facts: Facts, settings: GenerationSettings, progress: Progress | None = None
) -> Generated:
    search = _Search(facts, settings, progress or (lambda task, done, total: None))
    try:
        search.run()
    except _BudgetSpentError as spent:
        search.result.stopped_by = str(spent)
    return search.result


class _Search:
    """A relation costs 1 for each column and constant, and 2 for each join and each constant in
    a join. A measure costs 1 for each variable that it singles out. Each round has one total cost.
    """

    def __init__(self, facts: Facts, settings: GenerationSettings, progress: Progress) -> None:
        self.facts = facts
        self.settings = settings
        self.progress = progress
        self.result = Generated()
        self.relations: list[Inferred] = []
        self.shapes: set[object] = set()
        self.contents: set[bytes] = set()
        self.vectors: set[bytes] = set()

    def run(self) -> None:
        atoms = [query for base in self.facts.bases for query in lone_atoms(base)]
        atoms.sort(key=lambda query: query.constants)
        # An atom with the tuples of an earlier one would only give the same joins again.
        atoms = [query for query in atoms if self._admit(query, None)]
        widest = max([self.settings.max_arity, *(len(query.variables) for query in atoms)])
        joins = self.settings.max_joins
        for cost in range(_JOIN_COST * (2 * joins + 1) + 2 * widest + 1):
            known = list(self.relations)
            for relation in known:
                self._measure(relation, cost - relation.cost)
            for query in self._joins(known, atoms, cost):
                if self._admit(query, cost):
                    self._measure(self.relations[-1], 0)

    def _joins(self, known: list[Inferred], atoms: list[Query], cost: int) -> Iterator[Query]:
        for left, variables, _ in known:
            least = _JOIN_COST * (len(left.atoms) + left.constants) + len(variables)
            if len(left.atoms) > self.settings.max_joins or least > cost:
                continue
            repeats = Counter(atom.base for atom in left.atoms)
            for right in atoms:
                added = cost - least - _JOIN_COST * right.constants
                if (
                    0 <= added < len(right.variables)
                    and len(variables) + added <= self.settings.max_arity
                    and repeats[right.atoms[0].base] < self.settings.max_repeats
                ):
                    for pairs in pairings(left, variables, right):
                        if len(right.variables) - len(pairs) == added:
                            yield join(left, right, pairs)

    def _admit(self, query: Query, cost: int | None) -> bool:
        if (shape := query.shape()) in self.shapes:
            return False
        self.shapes.add(shape)
        self._spend()
        try:
            rows = query.rows(self.settings.max_rows)
        except TooManyRowsError:
            self.result.too_costly += 1
            return False
        if not len(rows[0]) or not _is_new(_content(query, rows), self.contents):
            return False
        if query.anchor is not None:
            functions, columns = self._placed(query, rows)
            variables = tuple(
                v
                for v, column in enumerate(columns)
                if query.variables[v].domain.entity != "Function"
                or (self.facts.homes[column] != functions).any()
            )
            cost = query.constants + len(variables) if cost is None else cost
            self.relations.append(Inferred(query, variables, cost))
        return True

    def _placed(self, query: Query, rows: list[Integers]) -> tuple[Integers, list[Integers]]:
        assert query.anchor is not None
        functions = self.facts.homes[rows[query.anchor]]
        return functions[functions >= 0], [column[functions >= 0] for column in rows]

    def _measure(self, relation: Inferred, size: int) -> None:
        if not 0 <= size <= len(relation.variables):
            return
        query = relation.query
        functions, rows = self._placed(query, query.rows(self.settings.max_rows))
        columns = {v: rows[v] for v in relation.variables}
        for measure, values in measurements(self.facts, query, functions, columns, size):
            self._spend()
            if not np.isfinite(values).all():
                self.result.infinite += 1
            elif np.ptp(values := _rounded(values)) == 0:
                self.result.constant += 1
            elif not _is_new(values.tobytes(), self.vectors):
                self.result.duplicate += 1
            elif len(self.result.features) == self.settings.max_features:
                raise _BudgetSpentError(f"--max-features {self.settings.max_features}")
            else:
                self.result.features.append((relation, measure))

    def _spend(self) -> None:
        if self.result.candidates == self.settings.max_candidates:
            raise _BudgetSpentError(f"--max-candidates {self.settings.max_candidates}")
        self.result.candidates += 1
        self.progress("Features", len(self.result.features), self.settings.max_features)


def _content(query: Query, rows: list[Integers]) -> bytes:
    """Equal tuples mostly have equal content in any order of columns, and others never do."""
    order = sorted(range(len(rows)), key=lambda v: int(rows[v].sum()))
    kinds = [(query.variables[v].domain.entity, id(query.variables[v].values)) for v in order]
    return repr(kinds).encode() + np.array(distinct([rows[v] for v in order])).tobytes()


def _rounded(values: Floats) -> Floats:
    fractions, exponents = np.frexp(values)
    rounded: Floats = np.ldexp(np.round(fractions * 2**_SIGNIFICANT_BITS), exponents - 64)
    return rounded + 0.0  # -0.0 has other bytes than 0.0


def _is_new(content: bytes, seen: set[bytes]) -> bool:
    digest = hashlib.sha256(content).digest()
    is_new = digest not in seen
    seen.add(digest)
    return is_new
