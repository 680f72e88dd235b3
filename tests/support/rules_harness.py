"""Evaluates the shipped rules on C code or on made-up facts, and gives plain sets of tuples."""

import functools
import random
from collections import defaultdict

import corpus
import pyarrow as pa
import toolchains

from featlog.datalog import evaluate
from featlog.extractor import Extractor, Options
from featlog.extractor.facts.linking import link
from featlog.extractor.features.feature_catalog import load_catalog
from featlog.extractor.frontends import is_at_hand, layout_for

PROGRAMS = toolchains.ROOT / "tests" / "oracle" / "programs"


@functools.cache
def catalog():
    return load_catalog(["semantic"])


class Relations:
    """`relations["dominates"]` is a set of tuples, or of values if the relation has one column."""

    def __init__(self, facts, engine="auto"):
        self.facts = facts
        self._engine = engine
        self._known = {}

    def compute(self, *names):
        """Saves time: relations that are computed together share their work."""
        if missing := [name for name in names if name not in self._known]:
            tables = evaluate(catalog().rules, self.facts, missing, engine=self._engine)
            for name, table in tables.items():
                columns = [column.to_pylist() for column in table.columns]
                rows = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
                self._known[name] = set(rows)
        return self

    def __getitem__(self, name):
        return self.compute(name)._known[name]

    def grouped(self, name, key=0, value=1):
        groups = defaultdict(set)
        for row in self[name]:
            groups[row[key]].add(row[value])
        return groups


def layout_of_one_build(rules):
    """All facts but labels and profile counts."""
    inputs = [found for found in rules.relations.values() if found.is_input]
    return layout_for(rules, [found.key for found in inputs if is_at_hand(found)])


def compiled(path, **options):
    """The relations of a C file, a folder or a compilation database, as one program."""
    rules = catalog().rules
    layout = layout_of_one_build(rules)
    sources = Extractor([path], Options(jobs=1, **options))
    units = list(sources.compile(layout))
    assert units and all("did not run" in problem.message for problem in sources.problems)
    return Relations(link(sources.programs, units, layout).facts)


def of_code(folder, **files):
    for name, code in files.items():
        (folder / f"{name}.c").write_text(code)
    return compiled(folder)


@functools.cache
def sample(name):
    """One of the inputs on which the analyses are compared with other implementations."""
    if name == "random":
        return of_graphs(random_graphs(seed=1, count=600))
    if name.startswith("lz4"):
        return compiled(corpus.fetch("lz4").with_name(name))
    return compiled(PROGRAMS, stage=name)


def random_graphs(seed, count):
    """Edge lists over ENTRY (0), EXIT (1) and real blocks, each with a layout.

    They have dead ends, endless loops, unreachable blocks and cycles with several entries.
    """
    chance = random.Random(seed)
    for _ in range(count):
        size = chance.choice([3, 5, 8, 13, 21, 60])
        reach, onward = chance.choice([2, 4, size]), chance.choice([0.6, 0.9, 1])
        blocks = range(2, size)
        edges = {(0, 2)}
        for b in blocks:
            if chance.random() < onward:
                edges.add((b, b + 1 if b + 1 < size else 1))
            for _ in range(chance.choice([0, 0, 1, 1, 2])):
                edges.add((b, chance.choice([x for x in blocks if abs(x - b) <= reach])))
        order = chance.choice([blocks, blocks[::-1], chance.sample(blocks, len(blocks))])
        yield [0, *order, 1], sorted(edges)


def of_graphs(graphs, engine="auto"):
    rows = defaultdict(list)
    for layout, edges in graphs:
        function = len(rows["function"]) + len(rows["block"])
        entity = {number: function + place for place, number in enumerate(layout, 1)}
        rows["function"].append((function,))
        rows["block"] += [(b, function) for b in entity.values()]
        rows["block_number"] += [(b, number) for number, b in entity.items()]
        rows["bb_edge"] += [(entity[a], entity[b]) for a, b in edges]
    return of_rows(rows, engine)


def of_rows(rows, engine="auto"):
    def table(tuples):
        return pa.table({f"c{k}": column for k, column in enumerate(zip(*tuples, strict=True))})

    return Relations({name: table(tuples) for name, tuples in rows.items()}, engine)
