"""Reads code as one graph, or as a stream of graphs for its functions, programs or snippets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from featlog.datalog import LibraryMemoryError

from ..errors import FeatlogError, Problem, suggest
from ..facts.fact_schema import stays_in_program
from ..facts.linking import link
from ..facts.program_index import CompiledUnit
from ..facts.unit_result import FAILED, SYNTAX, Verdict
from ..features.batch_evaluation import FACTS_PER_BATCH
from ..features.snippet_rows import input_names
from ..features.table_assembly import fingerprint_of, were_read
from ..frontends import layout_for
from ..inspection.entity_labels import label_facts
from ..inspection.source_excerpts import line_reader
from ..running.sources import Sources
from .graph import Graph, Origin
from .graph_assembly import Assembly
from .graph_contents import NO_FUNCTION, Contents, joined
from .graph_plan import GraphPlan
from .graph_shards import SHARD_COLUMNS

_FUNCTION, _PROGRAM, _SNIPPET = "function", "program", "snippet"
_OWN_KEYS = (_SNIPPET, "quality", "problem")
_KEYS_ONCE_SPLIT = (_FUNCTION, "line")


def is_per_function(per: str | None, plan: GraphPlan, *, of_snippets: bool) -> bool:
    """Checks what a graph is to stand for. By default it is a snippet, or else a function."""
    choices = [_FUNCTION, _PROGRAM, _SNIPPET] if of_snippets else [_FUNCTION, _PROGRAM]
    if per is not None and per not in choices:
        raise FeatlogError(f"there is no graph for each `{per}`; {suggest(per, choices)}")
    if per == _FUNCTION or (per is None and not of_snippets):
        plan.refuse_flow_in_one_function()
        return True
    return False


class GraphReader:
    def __init__(self, sources: Sources, plan: GraphPlan) -> None:
        self._sources, self._plan = sources, plan
        sources.given.read(plan.rules, plan.keys)
        self._needed = layout_for(plan.rules, plan.keys)
        self._spare = layout_for(plan.rules, label_facts(plan.rules, plan.ends))
        self._lines_of = line_reader(sources)

    def whole(self) -> Graph:
        if self._sources.project.snippets:
            parts = list(self._of_snippets())
            contents = joined([contents for _, contents in parts] or [self._empty])
            rows = self._rows([number for number, _ in parts])
            sizes = [(len(part.functions), len(part.nodes)) for _, part in parts]
            return Graph(self._origin, contents, rows, sizes)
        units = list(self._sources.compile(self._needed, self._spare))
        return Graph(self._origin, self._together(range(len(self._sources.programs)), units))

    def each(self, *, per_function: bool) -> Iterator[Graph]:
        """Gives the graphs in the order of a table's rows."""
        if self._sources.project.snippets:
            for number, contents in self._of_snippets():
                graph = Graph(self._origin, contents, self._rows([number]))
                yield from graph.split() if per_function else [graph]
        elif per_function:
            yield from self.whole().split()
        else:
            units = defaultdict(list)
            for unit in self._sources.compile(self._needed, self._spare):
                units[unit.program].append(unit)
            for number in sorted(units):
                row = pa.table({_PROGRAM: [self._sources.programs[number].name]})
                yield Graph(self._origin, self._together([number], units.pop(number)), row)

    @cached_property
    def _origin(self) -> Origin:
        plan = self._plan
        fingerprint = fingerprint_of(self._sources, plan.rules, plan.defining)
        return Origin(plan.name, fingerprint, plan.has_parallel_edges)

    @cached_property
    def _empty(self) -> Contents:
        return self._together([], [])

    def _together(self, programs: Sequence[int], units: Sequence[CompiledUnit]) -> Contents:
        contents, _ = self._assembly(programs, units)[0].contents()
        return contents.in_order(np.lexsort((contents.owners == NO_FUNCTION, contents.batch())))

    def _assembly(
        self, programs: Sequence[int], units: Sequence[CompiledUnit]
    ) -> tuple[Assembly, Sequence[tuple[int, int]]]:
        indexes = [self._sources.programs[number] for number in programs]
        linked = link(indexes, units, {**self._needed, **self._spare})
        return Assembly(self._sources, self._plan, linked, programs, self._lines_of), linked.starts

    def _of_snippets(self) -> Iterator[tuple[int, Contents]]:
        """Gives each snippet's number and graph, which is empty if it could not be read."""
        done = 0
        for batch in self._batches():
            for number, contents in self._of_batch(batch):
                yield from ((skipped, self._empty) for skipped in range(done, number))
                yield number, contents
                done = number + 1
        yield from ((skipped, self._empty) for skipped in range(done, len(self._sources.programs)))

    def _batches(self) -> Iterator[list[CompiledUnit]]:
        """Groups the snippets, wherever that makes no difference to their graphs."""
        plan, batch, size = self._plan, list[CompiledUnit](), 0
        has_only_entities = all(plan.sort_of(end) == "entity" for end in plan.ends)
        is_joint = has_only_entities and stays_in_program(plan.rules, plan.keys)
        for unit in self._sources.compile(self._needed, self._spare):
            if self._has_facts(unit):
                assert unit.result.facts is not None
                batch.append(unit)
                size += unit.result.facts.size
                if size >= FACTS_PER_BATCH or not is_joint:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch

    def _has_facts(self, unit: CompiledUnit) -> bool:
        """Tells whether the front ends of the edges have read a snippet, or else fails it."""
        programs, keys = self._sources.programs, [self._plan.edges[0].relation.key]
        program = programs[unit.program]
        if were_read(programs, [(unit.program, program.name)], self._plan.rules, keys)[0]:
            return True
        quality, problem, language, _ = program.verdict or Verdict(FAILED)
        cause = f"has no graph `{self._plan.name}`: it is {language}"
        self._fail(unit.program, problem if quality == SYNTAX else cause)
        return False

    def _fail(self, number: int, problem: str) -> None:
        program = self._sources.programs[number]
        program.verdict = (program.verdict or Verdict(FAILED))._replace(
            quality=FAILED, problem=problem
        )
        self._sources.record([Problem(program.name, problem)])

    def _of_batch(self, units: Sequence[CompiledUnit]) -> Iterator[tuple[int, Contents]]:
        """Snippets that need too much memory together are halved. One alone costs only its row."""
        programs = [unit.program for unit in units]
        try:
            assembly, starts = self._assembly(programs, units)
        except LibraryMemoryError as error:
            if len(units) == 1:
                self._fail(programs[0], f"needs a higher --memory-limit: {error}")
            else:
                yield from self._of_batch(units[: len(units) // 2])
                yield from self._of_batch(units[len(units) // 2 :])
            return
        contents, entities = assembly.contents()
        parts = np.searchsorted([start for start, _ in starts[1:]], entities, side="right")
        of_functions = [number for number, _ in assembly.functions.values()]
        bounds = np.searchsorted(of_functions, [*programs, programs[-1] + 1])
        batch = np.maximum(contents.batch(), bounds[parts])
        order = np.lexsort((contents.owners == NO_FUNCTION, batch, parts))
        graphs = contents.in_order(order).cut(bounds.tolist(), parts[order])
        yield from zip(programs, graphs, strict=True)

    def _rows(self, numbers: Sequence[int]) -> pa.Table:
        """Gives the other columns of some snippets, with their numbers, qualities and problems."""
        sources, snippets = self._sources, self._sources.project.snippets
        assert snippets is not None
        names = input_names(sources, {*_OWN_KEYS, *_KEYS_ONCE_SPLIT, *SHARD_COLUMNS})
        start = numbers[0] if numbers else 0
        verdicts = [sources.programs[number].verdict or Verdict(FAILED) for number in numbers]
        columns = [
            *(column.slice(start, len(numbers)) for column in snippets.others.columns),
            pa.array([snippets.rows[number] for number in numbers], pa.int64()),
            pa.array([verdict.quality for verdict in verdicts], pa.string()),
            pa.array([verdict.problem for verdict in verdicts], pa.string()),
        ]
        return pa.Table.from_arrays(columns, [*names, *_OWN_KEYS])
