"""Derivation trees."""

import pytest
from datalog_harness import database, load, on_every_engine
from datalog_random import RandomProgram

from featlog.datalog import EvaluationError
from featlog.datalog.provenance import explain

RULES = load("""\
.decl edge(a: number, b: number) .decl closed(a: number, why: symbol) .input edge, closed
.decl path(a: number, b: number)
path(a, c) :- path(a, b), path(b, c).
path(a, b) :- edge(a, b), !closed(b, _).
.decl reach, farthest(a: number, n: number)
reach(a, n) :- edge(a, _), n = count : { path(a, b) }.
farthest(a, n) :- edge(a, _), n = max b : { path(a, b) }.
""")
EDGES = [(1, 2), (2, 3), (3, 1), (3, 4), (5, 4)]
FACTS = database(RULES, {"edge": EDGES, "closed": [(4, "works")]})


def tuples(support):
    return [(node.relation.name, *node.values) for node in support.tuples]


@on_every_engine
def test_a_rule_its_bindings_and_its_body(engine):
    tree = explain(RULES, FACTS, "path", (1, 3), engine=engine)
    assert (tree.rule, tree.location.line) == ("path(a, c) :- path(a, b), path(b, c).", 3)
    assert tree.support.bindings == {"a": 1, "b": 2, "c": 3}
    assert tuples(tree.support) == [("path", 1, 2), ("path", 2, 3)]
    step = tree.support.tuples[0].support
    assert tuples(step) == [("edge", 1, 2)]
    assert step.tuples[0].is_input
    assert [(gap.relation.name, gap.values) for gap in step.absences] == [("closed", (2, None))]


def test_an_aggregate_lists_its_members_up_to_the_width_and_depth():
    tree = explain(RULES, FACTS, "reach", (1, 3), depth=1, width=2)
    assert tuples(tree.support) == [("edge", 1, 2)]
    (count,) = tree.support.aggregations
    assert (count.function, count.value, count.size) == ("count", 3, 3)
    assert [tuples(member) for member in count.members] == [[("path", 1, 1)], [("path", 1, 2)]]
    cut_off = count.members[0].tuples[0]
    assert (cut_off.is_input, cut_off.support) == (False, None)


def test_the_extreme_leads_and_an_empty_group_has_no_members():
    (greatest,) = explain(RULES, FACTS, "farthest", (1, 3), width=1).support.aggregations
    assert [member.bindings["b"] for member in greatest.members] == [3]
    (count,) = explain(RULES, FACTS, "reach", (5, 0)).support.aggregations
    assert (count.size, count.members) == (0, ())


def test_tuples_that_do_not_hold_or_fit():
    assert explain(RULES, FACTS, "path", (3, 4)) is None
    assert explain(RULES, FACTS, "reach", (1, 2)) is None
    assert explain(RULES, FACTS, "edge", (9, 9)) is None
    assert explain(RULES, FACTS, "edge", (1, 2)).is_input
    with pytest.raises(EvaluationError, match="does not fit"):
        explain(RULES, FACTS, "path", (1, "2"))


def check_support(support, model, facts, ancestors):
    for node in support.tuples:
        check_tree(node, model, facts, ancestors)
    for gap in support.absences:
        for row in model[gap.relation.key]:
            assert any(
                value not in (None, field) for value, field in zip(gap.values, row, strict=True)
            )
    for aggregation in support.aggregations:
        assert aggregation.function != "count" or aggregation.size == aggregation.value
        for member in aggregation.members:
            check_support(member, model, facts, ancestors)


def check_tree(node, model, facts, ancestors):
    key = node.relation.key
    assert (key, node.values) not in ancestors
    assert node.values in (facts if node.is_input else model)[key]
    if not node.is_input:
        check_support(node.support, model, facts, {*ancestors, (key, node.values)})


@pytest.mark.parametrize("seed", range(12))
def test_random_trees_are_true_and_end_in_facts(seed):
    program = RandomProgram(seed, strata=3)
    rules, model = load(program.text()), program.model()
    key = [name for name, rows in model.items() if rows][-1]
    tree = explain(rules, database(rules, program.facts), key, max(model[key]), depth=50, width=2)
    check_tree(tree, model, program.facts, set())
