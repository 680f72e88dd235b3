"""Measure `featlog mine` on control-flow graphs, beside networkx and fast-gspan.

python -m benchmarks.speed.mining [PACKAGE...] [--sample N] [--only NAME]...
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import networkx as nx
import numpy as np

from benchmarks.shared import corpus
from featlog.extractor import Extractor, Options
from featlog.extractor.features.feature_catalog import load_library
from featlog.patterns import factoring, pattern
from featlog.patterns.frequent_patterns import Mined, mine, support_threshold
from featlog.patterns.function_graphs import graph_rules, read_graphs
from featlog.patterns.mined_rules import mined_rules
from featlog.patterns.pattern_counting import Graphs, PatternCounter
from featlog.patterns.search_settings import MiningSettings

FEATLOG = Path(sys.executable).with_name("featlog")
SUBSTITUTIONS = MiningSettings(max_edges=6, min_support="0.05")
MATCHES = replace(SUBSTITUTIONS, distinct=True)
PARTS = ("search", "networkx", "gspan", "scaling", "extraction")
# networkx lists every match, and one large switch has billions.
SAMPLE_MAX_DEGREE = 10
GSPAN_SECONDS = 120

Result = TypeVar("Result")


def cpu_of(run: Callable[[], Result]) -> tuple[float, Result]:
    """Seconds of CPU, those of child processes included."""

    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = now()
    result = run()
    return now() - start, result


def cold_mine(graphs: Graphs, settings: MiningSettings) -> tuple[float, Mined]:
    for cached in (pattern.renumbered, pattern.coincidences, factoring.step_of):
        cached.cache_clear()
    return cpu_of(lambda: mine(graphs, settings))


def as_networkx(graphs: Graphs) -> list[nx.DiGraph]:
    result = [nx.DiGraph() for _ in graphs.functions]
    for sources, targets in graphs.edges.values():
        for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
            result[graphs.owners[source]].add_edge(source, target)
    return result


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def search(graphs: Graphs) -> None:
    for name, settings in (("substitutions", SUBSTITUTIONS), ("--distinct", MATCHES)):
        seconds, mined = cold_mine(graphs, settings)
        left_out = len(mined.too_costly) + len(mined.too_numerous)
        print(
            f"{name}: {mined.candidates} candidates, {mined.pruned} pruned "
            f"({mined.pruned / mined.candidates:.0%}), {mined.frequent} frequent, "
            f"{left_out} left out, {seconds:.1f} s"
        )


def beside_networkx(graphs: Graphs, size: int) -> None:
    """networkx takes one function at a time, so its time on a sample scales to all of them."""
    hosts = as_networkx(graphs)
    tame = [
        number
        for number, host in enumerate(hosts)
        if max((degree for _, degree in host.degree), default=0) <= SAMPLE_MAX_DEGREE
    ]
    chosen = sorted(random.Random(0).sample(tame, min(size, len(tame))))
    ours, mined = cold_mine(graphs, MATCHES)
    shapes = [nx.DiGraph([edge[:2] for edge in found.pattern.edges]) for found in mined.patterns]

    def matches(host: nx.DiGraph, shape: nx.DiGraph) -> int:
        return sum(
            1 for _ in nx.isomorphism.DiGraphMatcher(host, shape).subgraph_monomorphisms_iter()
        )

    theirs, expected = cpu_of(lambda: [[matches(hosts[n], s) for n in chosen] for s in shapes])
    counter = PatternCounter(graphs.only(chosen), distinct=True, max_rows=MATCHES.max_rows)
    if [counter.count(found.pattern).tolist() for found in mined.patterns] != expected:
        sys.exit("the counts differ from networkx's")
    scaled = theirs * len(tame) / len(chosen)
    print(
        f"mining all functions with --distinct: {ours:.1f} s. networkx, counting only the "
        f"{len(shapes)} frequent patterns: {theirs:.1f} s, with the same counts, on {len(chosen)} "
        f"of the {len(tame)} functions with no block of more than {SAMPLE_MAX_DEGREE} edges, so "
        f"about {scaled:.0f} s on those; ratio {scaled / ours:.0f} "
        f"(target 20: {verdict(scaled >= 20 * ours)})"
    )


def beside_gspan(graphs: Graphs) -> None:
    from fast_gspan.gbolt_wrapper import GBoltWrapper

    hosts = [nx.Graph(host) for host in as_networkx(graphs)]
    for host in hosts:
        host.remove_edges_from(list(nx.selfloop_edges(host)))
    support = support_threshold(MATCHES.min_support, len(hosts))
    print("fast-gspan is undirected, limits vertices and not edges, and counts no occurrences:")
    for vertices in range(4, MATCHES.max_edges + 2):
        miner = GBoltWrapper(
            min_support=support, max_vertices=vertices, num_threads=1, timeout=GSPAN_SECONDS
        )
        try:
            seconds, found = cpu_of(lambda miner=miner: miner.mine_frequent_subgraphs(hosts))
        except RuntimeError as error:  # as when it times out
            print(f"  up to {vertices} vertices: {error}")
            return
        outcome = f"{len(found)} patterns in" if found else "failed after"
        print(f"  up to {vertices} vertices: {outcome} {seconds:.1f} s")
        if not found:
            return


def scaling(graphs: Graphs) -> None:
    """Ten copies of the corpus, so that the same patterns are frequent."""
    nodes, functions = len(graphs.owners), len(graphs.functions)

    def repeated(values: np.ndarray, stride: int) -> np.ndarray:
        return np.concatenate([values + copy * stride for copy in range(10)])

    larger = Graphs(
        list(graphs.functions) * 10,
        repeated(graphs.programs, 0),
        repeated(graphs.owners, functions),
        repeated(graphs.node_labels, 0),
        graphs.label_names,
        {x: (repeated(s, nodes), repeated(t, nodes)) for x, (s, t) in graphs.edges.items()},
    )
    once, few = cold_mine(graphs, SUBSTITUTIONS)
    tenfold, many = cold_mine(larger, SUBSTITUTIONS)
    print(
        f"{functions} functions {once:.1f} s ({few.frequent} patterns), ten copies of them "
        f"{tenfold:.1f} s ({many.frequent}); ratio {tenfold / once:.1f} "
        f"(target 12: {verdict(tenfold <= 12 * once)})"
    )


def extraction(graphs: Graphs, databases: Sequence[Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch:

        def extract(*options: str | Path) -> float:
            command = [FEATLOG, "extract", *databases, *options, "-o", Path(scratch, "x.parquet")]
            command += ["--no-cache", "-j1"]
            return cpu_of(lambda: subprocess.run(command, check=True, capture_output=True))[0]

        baseline = extract()
        for name, settings in (("substitutions", SUBSTITUTIONS), ("--distinct", MATCHES)):
            settings = replace(settings, top=200)
            mined, path = mine(graphs, settings), Path(scratch, "mined.dl")
            rules = graph_rules(load_library(), (), "cfg")
            path.write_text(mined_rules(rules, graphs, mined, settings, "cfg", ["mine"]))
            seconds = extract("--rules", path)
            print(
                f"extracting the top {len(mined.patterns)}, {name}: {seconds:.1f} s, milepost "
                f"{baseline:.1f} s; ratio {seconds / baseline:.2f} "
                f"(target 2: {verdict(seconds <= 2 * baseline)})"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_package_argument(parser)
    parser.add_argument("--sample", type=int, default=50, help="functions to give networkx")
    parser.add_argument("--only", action="append", choices=PARTS, help="run only this part")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)

    databases = [corpus.fetch(name) for name in options.packages or corpus.DEFAULT]
    rules = graph_rules(load_library(), (), "cfg")
    graphs, _ = read_graphs(Extractor(databases, Options(jobs=1)), rules)
    print(
        f"{len(graphs.functions)} functions, {len(graphs.owners)} blocks. "
        "Up to 6 edges, 5% support; all times are CPU."
    )
    parts: dict[str, Callable[[], None]] = {
        "search": lambda: search(graphs),
        "networkx": lambda: beside_networkx(graphs, options.sample),
        "gspan": lambda: beside_gspan(graphs),
        "scaling": lambda: scaling(graphs),
        "extraction": lambda: extraction(graphs, databases),
    }
    for name in options.only or PARTS:
        parts[name]()


if __name__ == "__main__":
    main()
