"""Evaluates features over a run's units: in batches, on a cluster, or a program at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import TYPE_CHECKING, Any

import numpy as np

from featlog.datalog import Database, LibraryMemoryError, RuleSet, open_timings, release_free_memory

from ..errors import Problem
from ..facts.fact_columns import Batch
from ..facts.fact_schema import declaration_of, stays_in_program
from ..facts.linking import Outline, link_in_turn
from ..facts.program_index import CompiledUnit
from ..facts.result_packing import pack, unpack
from ..frontends import layout_for
from ..running.refusals import refusals_behind
from ..running.sources import Sources
from .feature_catalog import Feature
from .feature_values import Owner, Values, is_local, owners_in
from .function_keys import AddedKeys
from .levels import Level
from .spill import Held, Spill

if TYPE_CHECKING:
    from ..running.unit_rules import Delegated
    from .result_memory import ResultMemory

# Each step of a rule has a cost whatever its size, so units are evaluated many at a time.
FACTS_PER_BATCH = 750_000


def compute_values(
    sources: Sources,
    rules: RuleSet,
    features: Sequence[Feature],
    level: Level,
    added: AddedKeys,
    memory: "ResultMemory | None",
) -> list[Values]:
    """Features that never look beyond one unit are evaluated in batches, as units arrive.

    The others need a whole program at once. So no value depends on how units are batched.
    """
    groups: dict[tuple[bool, Level], list[Feature]] = defaultdict(list)
    for feature in features:
        groups[is_local(rules, feature.level, feature.relations), feature.level].append(feature)
    if not features:  # The table has only its keys.
        groups[is_local(rules, level, level.relations), level] = []
    sources.given.read(rules, [key for feature in features for key in feature.relations])
    spill = Spill()
    values: dict[bool, list[Values]] = {True: [], False: []}
    for (local, own), alike in groups.items():
        values[local].append(Values(own, alike, spill))
    batcher = _Batcher(sources, rules, values[True], memory)
    programs = _Programs(sources, rules, values[False])
    delegated = batcher.for_cluster(frozenset([*programs.layout, *added.layout, *added.spare]))
    needed = {**batcher.layout, **programs.layout, **added.layout}
    for unit in sources.compile(needed, added.spare, delegated):
        added.add(unit)
        batcher.add(unit)
        programs.add(unit)
    batcher.flush()
    programs.evaluate()
    return [*values[True], *values[False]]


class _Evaluation:
    def __init__(self, sources: Sources, rules: RuleSet, values: Sequence[Values]) -> None:
        self._sources, self._rules, self._values = sources, rules, values
        self._outputs = [key for each in values for key in each.relations]
        self.layout = layout_for(rules, self._outputs)

    def _evaluate(self, facts: Database) -> Database:
        return self._sources.evaluate(self._rules, facts, self._outputs, with_refusals=True)

    def _take(self, values: Values, owners: Mapping[Any, Owner], results: Database) -> None:
        refused = self._sources.refused_in(self._rules, self._outputs, results)
        values.add({k: owner for k, owner in owners.items() if k not in refused}, results)


class _Batcher(_Evaluation):
    def __init__(
        self,
        sources: Sources,
        rules: RuleSet,
        values: Sequence[Values],
        memory: "ResultMemory | None",
    ) -> None:
        super().__init__(sources, rules, values)
        # The user's facts may be matched to other files in each run.
        self._memory = None if sources.given.read(rules, self._outputs) else memory
        self._all_outputs = [*self._outputs, *refusals_behind(rules, tuple(self._outputs))]
        self._waiting: list[CompiledUnit] = []
        self._size = 0

    def for_cluster(self, other_facts: frozenset[str]) -> "Delegated | None":
        sources, rules = self._sources, self._rules
        if not (sources.options.scheduler and self._values):
            return None
        # Only this machine has the user's facts and functions, and only here are rules timed.
        if sources.given.read(rules, self._outputs) or sources.options.functors or open_timings():
            return None
        from ..running.unit_rules import UnitRules

        how = sources.options.engine, sources.limits
        return UnitRules.of(rules, self._all_outputs, *how), other_facts

    def add(self, unit: CompiledUnit) -> None:
        if unit.claimed and self._values and (facts := unit.result.derived or unit.result.facts):
            if self._waiting and _is_derived(unit) != _is_derived(self._waiting[0]):
                self.flush()
            self._waiting.append(unit)
            self._size += facts.size
            if self._size >= FACTS_PER_BATCH:
                self.flush()

    def flush(self) -> None:
        units, self._waiting, self._size = self._waiting, [], 0
        if units:
            self._evaluate_in_parts(units)

    def _evaluate_in_parts(self, units: Sequence[CompiledUnit]) -> None:
        """Units that need too much memory together are halved. One alone costs only its rows."""
        try:
            self._evaluate_together(units)
            return
        except LibraryMemoryError as error:
            cause = str(error)
        if len(units) == 1:
            hint = "raise --memory-limit; no other file is affected"
            self._sources.record([Problem(units[0].result.file, f"no values: {cause}", hint)])
            return
        self._evaluate_in_parts(units[: len(units) // 2])
        self._evaluate_in_parts(units[len(units) // 2 :])

    def _evaluate_together(self, units: Sequence[CompiledUnit]) -> None:
        layout, relations = self.layout, self._rules.relations
        if self._memory or _is_derived(units[0]):
            layout = {k: declaration_of(self._rules, relations[k]) for k in self._all_outputs}
        if self._memory and not _is_derived(units[0]):
            units = self._memory.derived(units, self.layout, layout, self._evaluate)
        batch, owners = Batch(layout), dict[int, Owner]()
        for unit in units:
            for key in unit.claimed:
                owners[batch.next_offset + unit.result.functions[key]] = unit.program, key
            facts = unit.result.derived or unit.result.facts
            assert facts is not None
            batch.add(facts)
        tables = batch.tables()
        del batch
        results = tables if _is_derived(units[0]) else self._evaluate(tables)
        for values in self._values:
            self._take(values, owners, results)


def _is_derived(unit: CompiledUnit) -> bool:
    """Tells whether a cluster or an earlier run has evaluated the rules already."""
    return unit.result.derived is not None


class _Programs(_Evaluation):
    """Puts the facts aside until all are there, and then evaluates one program at a time."""

    def __init__(self, sources: Sources, rules: RuleSet, values: Sequence[Values]) -> None:
        super().__init__(sources, rules, values)
        self._spill = Spill()
        self._units: dict[int, list[tuple[Outline, Held]]] = defaultdict(list)
        self._sizes = Counter[int]()

    def add(self, unit: CompiledUnit) -> None:
        if self._values and unit.result.facts:
            packed = pack(replace(unit.result, facts=unit.result.facts.only(self.layout)))
            held = self._spill.put(np.frombuffer(packed, np.uint8))
            self._units[unit.program].append((Outline.of(unit), held))
            self._sizes[unit.program] += unit.result.facts.size

    def evaluate(self) -> None:
        programs = self._sources.programs
        for numbers in self._groups():
            own_units = [each for number in numbers for each in self._units[number]]
            outlines, units = [each for each, _ in own_units], starmap(self._unpacked, own_units)
            linked = link_in_turn([programs[n] for n in numbers], outlines, units, self.layout)
            release_free_memory()
            results = self._evaluate(linked.facts)
            for values in self._values:
                owners: dict[Any, Owner] = {}
                for number in numbers:
                    own = owners_in(programs[number], values.level, linked.functions)
                    owners |= {subject: (number, key) for subject, key in own.items()}
                self._take(values, owners, results)

    def _groups(self) -> Iterator[list[int]]:
        """Snippets have no file in common, so many can share an evaluation."""
        is_joint = self._sources.project.snippets and stays_in_program(self._rules, self._outputs)
        group, size = list[int](), 0
        for number in self._units:
            group.append(number)
            size += self._sizes[number]
            if size >= FACTS_PER_BATCH or not is_joint:
                yield group
                group, size = [], 0
        if group:
            yield group

    def _unpacked(self, outline: Outline, held: Held) -> CompiledUnit:
        result = unpack(self._spill.get(held).tobytes(), self.layout)
        return CompiledUnit(outline.program, outline.number, result, list(outline.claimed))
