"""The miner, against brute force and networkx."""

import random

import pytest
from patterns_oracle import (
    as_graphs,
    every_pattern,
    networkx_matches,
    normal_form,
    random_hosts,
    substitutions,
)

from featlog.extractor.errors import FeatlogError
from featlog.patterns import frequent_patterns as mining
from featlog.patterns.frequent_patterns import mine, support_threshold
from featlog.patterns.pattern import Edge, canonical, pieces
from featlog.patterns.pattern_counting import PatternCounter
from featlog.patterns.search_settings import MiningSettings


def counts_of(graphs, distinct=False):
    counter = PatternCounter(graphs, distinct=distinct, max_rows=10**7)
    return lambda pattern: counter.count(pattern).tolist()


def unlabelled(*edges):
    return canonical([""] * 9, [Edge(*edge) for edge in edges])


@pytest.mark.parametrize("distinct", [False, True])
@pytest.mark.parametrize(
    ("max_edges", "labels", "degrees", "two_sided"),
    [
        (4, {}, {}, False),
        (3, {}, {"max_out": 3, "max_in": 1}, False),
        (3, {"node_labels": ('"p"', '"q"')}, {}, False),
        (3, {"edge_labels": ("1", "2")}, {}, False),
        (3, {"edge_labels": ("1", "2")}, {}, True),
    ],
)
def test_patterns_and_counts_equal_brute_force(max_edges, labels, degrees, two_sided, distinct):
    hosts = random_hosts(max_edges, 10, two_sided=two_sided, **labels)
    expected = {}
    for pattern in every_pattern(max_edges, **labels, **degrees):
        counts = [substitutions(pattern, host, distinct) for host in hosts]
        if sum(map(bool, counts)) >= 2:
            expected[pattern] = counts

    graphs = as_graphs(hosts, two_sided)
    settings = MiningSettings(max_edges, "2", distinct=distinct, **degrees)
    mined, count = mine(graphs, settings), counts_of(graphs, distinct)
    assert len(mined.patterns) == len(expected) > 5
    assert {normal_form(*p): count(p) for p, _, _ in mined.patterns} == expected
    for pattern, support, example in mined.patterns:
        assert support == sum(map(bool, count(pattern)))
        assert count(pattern)[example] > 0


def test_large_patterns_equal_networkx_and_plain_substitution():
    edges = [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 0), (3, 4), (4, 1), (4, 5), (2, 5), (5, 6)]
    host = ([""] * 7, [(a, b, "") for a, b in [*edges, (5, 5), (6, 5)]])
    graphs = as_graphs([host])
    chance = random.Random(0)
    samples = (chance.sample(host[1], 6) for _ in range(60))
    patterns = [unlabelled(*edges) for edges in samples if len(pieces(edges)) == 1]
    complete = unlabelled((0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (3, 0))
    assert len(patterns) > 20
    matches, everything = counts_of(graphs, distinct=True), counts_of(graphs)
    for pattern in [complete, *patterns]:
        assert matches(pattern) == [networkx_matches(pattern.edges, host[1])]
        assert len(pattern.labels) > 5 or everything(pattern) == [substitutions(pattern, host)]


def test_a_pattern_with_an_infrequent_part_is_never_counted(monkeypatch):
    counted = []
    count = PatternCounter.count
    monkeypatch.setattr(PatternCounter, "count", lambda s, p: counted.append(p) or count(s, p))
    mined = mine(as_graphs(random_hosts(1, 12)), MiningSettings(4, "4", distinct=True))
    frequent = {normal_form(*found.pattern) for found in mined.patterns}
    assert mined.pruned > 0
    assert len(counted) == len(set(counted)) == mined.candidates - mined.pruned
    for pattern in counted:
        for smaller in every_pattern(2) - frequent:
            assert len(smaller[1]) >= len(pattern.edges) or not substitutions(
                smaller, pattern, True
            )


def test_closed_patterns_have_no_larger_one_with_their_support():
    graphs = as_graphs(random_hosts(2, 12))
    everything = mine(graphs, MiningSettings(3, "2", distinct=True)).patterns
    expected = [
        found
        for found in everything
        if not any(
            other != found
            and other.support == found.support
            and substitutions(found.pattern, other.pattern, distinct=True)
            for other in everything
        )
    ]
    assert mine(graphs, MiningSettings(3, "2", distinct=True, closed=True)).patterns == expected
    assert 0 < len(expected) < len(everything)
    top = mine(graphs, MiningSettings(3, "2", distinct=True, top=4)).patterns
    assert [found.support for found in top] == sorted(f.support for f in everything)[:-5:-1]


def test_support_by_program_counts_each_program_once():
    line, loop = (["", ""], [(0, 1, "")]), ([""], [(0, 0, "")])
    graphs = as_graphs([loop, loop, line, line], programs=[0, 0, 1, 2])
    mined = mine(graphs, MiningSettings(1, "1", support_by="program"))
    assert {p: n for p, n, _ in mined.patterns} == {unlabelled((0, 1)): 3, unlabelled((0, 0)): 1}


def test_a_fold_is_mined_as_if_it_were_all_there_is():
    hosts, settings = random_hosts(3, 8), MiningSettings(3, "2")
    fold = as_graphs(hosts).only([1, 4, 6])
    assert mine(fold, settings) == mine(as_graphs([hosts[n] for n in (1, 4, 6)]), settings)


def test_batches_change_nothing(monkeypatch):
    graphs = as_graphs(random_hosts(4, 12), programs=[n // 3 for n in range(12)])
    choices = [MiningSettings(3, "2", closed=True), MiningSettings(3, "2", support_by="program")]
    whole = [mine(graphs, settings) for settings in choices]
    monkeypatch.setattr(mining, "_NODES_PER_BATCH", 7)
    assert [mine(graphs, settings) for settings in choices] == whole


def star(ways):
    return [""] * (ways + 1), [(0, way + 1, "") for way in range(ways)]


def test_a_count_that_would_overflow_is_left_out():
    graphs = as_graphs([star(1000)])
    mined = mine(graphs, MiningSettings(7, "1", max_out=7, max_in=1))
    assert counts_of(graphs)(mined.patterns[-1].pattern) == [1000**6]
    assert mined.too_numerous == [unlabelled(*((0, leaf) for leaf in range(1, 8)))]


def test_budgets_stop_the_search_and_are_reported():
    ways = range(1, 101)
    switch = [""] * 102, [*((0, way, "") for way in ways), *((way, 101, "") for way in ways)]
    mined = mine(as_graphs([switch]), MiningSettings(4, "1", max_rows=5000))
    assert unlabelled((0, 2), (0, 3), (1, 2), (1, 3)) in mined.too_costly
    assert unlabelled((0, 1), (0, 2), (1, 3), (2, 3)) in [p for p, _, _ in mined.patterns]

    steps = []
    mined = mine(as_graphs([switch]), MiningSettings(max_candidates=9), lambda *s: steps.append(s))
    assert (mined.candidates, mined.stopped_at) == (9, 3)
    assert steps[-1][0] == "Patterns of 3 edges"


@pytest.mark.parametrize(
    ("text", "count"), [("1", 1), ("1.0", 100), ("0.07", 7), ("7%", 7), (".001", 1), ("250", 250)]
)
def test_support_is_a_count_or_a_fraction(text, count):
    assert support_threshold(text, 100) == count


@pytest.mark.parametrize("text", ["0", "-1", "1.5", "0.0", "nan", "", "101%", "0,05"])
def test_other_supports_are_refused(text):
    with pytest.raises(FeatlogError, match="--min-support"):
        support_threshold(text, 100)
