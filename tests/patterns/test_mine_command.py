"""`featlog mine`, and the rules that it writes."""

from pathlib import Path

import pytest
from patterns_code import CODE, columns_of
from patterns_oracle import as_graphs, random_hosts, substitutions

import featlog
from featlog.datalog import RuleError, evaluate
from featlog.datalog.arrow_tables import rows_of, table_of
from featlog.extractor import Extractor
from featlog.extractor.errors import FeatlogError
from featlog.extractor.facts.fact_schema import stays_in_unit
from featlog.extractor.features.feature_catalog import load_catalog, load_library
from featlog.patterns.frequent_patterns import mine
from featlog.patterns.function_graphs import graph_rules, read_graphs
from featlog.patterns.mined_rules import mined_rules, pattern_name
from featlog.patterns.pattern_counting import PatternCounter
from featlog.patterns.search_settings import MiningSettings

OWN_RULES = r"""
    .include "featlog.dl"
    .type Hot <: Block
    .comp Base { .decl edge(a: Block, b: Block) overridable  edge(a, b) :- bb_edge(b, a). }
    .comp Forward : Base { .override edge  edge(a, b) :- bb_edge(a, b), a < b. }
    .init forward = Forward

    .decl edge(a: Hot, b: Hot)
    edge(as(a, Hot), as(b, Hot)) :- forward.edge(a, b).

    .decl touches(v: Variable, b: Block)
    touches(v, b) :- instruction(i, b), operand(i, _, _, o), operand_variable(o, v).

    .decl marked(a: Block, mark: symbol, b: Block)
    marked(a, "it's \"*/\\\n", b) :- edge_flag(a, b, "true_value").
    marked(a, "$other", b) :- bb_edge(a, b).

    .decl follows(f: Function, a: symbol, b: symbol)
    follows(f, x, y) :- def_use(i, j), instruction_function(i, f), opcode(i, x), opcode(j, y).

    .decl words(a: symbol, b: symbol)
    words("a", "b").

    @[feature]
    .decl unrelated(f: Function, n: number)
    unrelated(f, n) :- function(f), n = count : { words(_, _) }.
"""


@pytest.fixture(scope="module")
def own_rules(tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / "rules.dl"
    path.write_text(OWN_RULES)
    return load_library([path]), [path]


@pytest.mark.parametrize("distinct", [False, True])
def test_written_rules_count_as_brute_force_does(tmp_path, own_rules, distinct):
    hosts = random_hosts(5, 6)
    graphs, settings = as_graphs(hosts), MiningSettings(4, "1", distinct=distinct)
    mined = mine(graphs, settings)
    mined.patterns = mined.patterns[:: 1 if distinct else 4]
    path = tmp_path / "mined.dl"
    cfg = graph_rules(*own_rules, "cfg")
    path.write_text(mined_rules(cfg, graphs, mined, settings, "p", ["mine"]))
    rules = load_catalog(files=[path]).rules
    numbered = list(enumerate(hosts, 1))
    rows = {
        "function": [(f,) for f, _ in numbered],
        "block": [(10 * f + b, f) for f, (nodes, _) in numbered for b in range(len(nodes))],
        "bb_edge": [(10 * f + a, 10 * f + b) for f, (_, edges) in numbered for a, b, _ in edges],
    }
    facts = {name: table_of(rules.relations[name], tuples) for name, tuples in rows.items()}
    names = {pattern_name("p", found.pattern): found.pattern for found in mined.patterns}
    results = [evaluate(rules, facts, list(names), engine=name) for name in ("auto", "prolog")]
    assert len(names) > 20
    for name, pattern in names.items():
        expected = [(f, substitutions(pattern, host, distinct)) for f, host in numbered]
        assert [sorted(rows_of(result[name])) for result in results] == [expected, expected]


@pytest.mark.parametrize(
    ("graph", "distinct", "engine"),
    [
        ("dominators", True, "auto"),
        ("control_dependence", False, "auto"),
        ("data", True, "prolog"),
        ("calls", False, "auto"),
        ("syntax", False, "auto"),
        ("edge", False, "prolog"),
        ("touches", True, "auto"),
        ("marked", True, "auto"),
        ("follows", False, "auto"),
    ],
)
def test_a_written_file_stands_alone_and_gives_the_miners_counts(
    write, own_rules, graph, distinct, engine
):
    sources, rules = Extractor([write("a.c", CODE)]), graph_rules(*own_rules, graph)
    graphs, _ = read_graphs(sources, rules)
    settings = MiningSettings(3, "1", distinct=distinct, top=10)
    mined = mine(graphs, settings)
    path = write("far/mined.dl", mined_rules(rules, graphs, mined, settings, "p", ["mine"]))
    assert path.read_text().count(".include") == 1

    catalog = load_catalog(files=[path])
    table = featlog.extract("a.c", rules=path, engine=engine)
    counter = PatternCounter(graphs, distinct=distinct, max_rows=10**6)
    assert not catalog.rules.warnings
    assert dict(zip(table.columns, table.to_numpy().T.tolist(), strict=True)) == {
        pattern_name("p", p): counter.count(p).tolist() for p, _, _ in mined.patterns
    }
    assert all(stays_in_unit(catalog.rules, feature.relations) for feature in catalog.features)


def test_a_diamond_by_hand(cli, write):
    write("a.c", "void g(int);\nvoid f(int x) { if (x) g(1); else g(2); g(3); }\nvoid h(void) {}")
    write("b.c", "void g(int);\nvoid k(int x) { if (x) g(1); else g(2); g(3); if (x > 4) g(4); }")
    arguments = ["mine", "a.c", "b.c", "--distinct", "--min-support", "2", "--prefix", "cfg"]
    assert cli(*arguments, "-o", "one.dl", "-j", "1", "--draw", "one.svg").status == 0
    assert cli(*arguments, "-o", "two.dl", "-j", "2", "--draw", "two.svg").status == 0
    text = Path("one.dl").read_text()
    assert text == Path("two.dl").read_text()
    assert Path("one.svg").read_bytes() == Path("two.svg").read_bytes()
    assert "cfg_ab_ac_bd_cd" in Path("one.svg").read_text()
    assert text.startswith("// featlog mine a.c b.c --graph cfg --max-edges 4 --min-support 2 ")
    assert "// Format version 1.\n" in text
    assert (
        "bb_edge(a, b), bb_edge(a, c), bb_edge(b, d), bb_edge(c, d).\n"
        "/// Support: 2 of 3 functions. Example: `f` at a.c:2.\n"
    ) in text
    # Either arm can be `b`.
    rows = cli("extract", ".", "--rules", "one.dl", "--level", "file", "-j1").rows
    assert columns_of(rows)["cfg_ab_ac_bd_cd.sum"] == [2, 2]


def test_labels_and_neighbours_by_hand(cli, write):
    write(
        "a.c", "void h(void);\nint g(int x) { h(); h(); return x * x + 1; }\nvoid f(void) { g(1); }"
    )
    for graph in ("calls", "data"):
        options = ["--graph", graph, "--max-edges", "2", "-o", f"{graph}.dl"]
        assert cli("mine", "a.c", *options, "--stage", "ssa").status == 0
    both = ["--rules", "data.dl", "--rules", "calls.dl", "--stage", "ssa"]
    counts = columns_of(cli("extract", "a.c", *both).rows)
    assert counts["data_ab__mult_expr__plus_expr"] == [1, 0]
    assert (counts["calls_ab"], counts["calls_ab_bc"]) == ([1, 2], [0, 1])


def test_a_thousand_way_switch_is_counted_exactly(cli, write):
    cases = "".join(f"case {n}: g({n * n}); break;" for n in range(999))
    write("a.c", f"void g(int); void f(int x) {{ switch (x) {{ {cases} default: g(-1); }} g(x); }}")
    assert cli("mine", "a.c", "--distinct", "-o", "a.dl").status == 0
    counts = columns_of(cli("extract", "a.c", "--rules", "a.dl").rows)
    assert counts["cfg_distinct_ab_ac"] == counts["cfg_distinct_ab_ac_bd_cd"] == [1000 * 999]
    assert counts["cfg_distinct_ac_ad_be_ce"] == [1000 * 999 * 998]


def test_what_is_left_out_is_said(cli, write):
    result = cli("mine", write("a.c", CODE), "--max-candidates", "5", "-o", "a.dl")
    assert result.status == 0
    for text in (result.err, Path("a.dl").read_text()):
        assert "--max-candidates 5: it left out some patterns of 3 edges" in text


def test_a_broken_file_costs_only_its_own_functions(cli, write):
    write("src/a.c", CODE)
    write("src/b.c", "int broken(")
    result = cli("mine", "src", "--max-edges", "1", "-o", "a.dl", "-j1", "--", "-DX=\\\n.decl y")
    assert (result.status, "src/b.c" in result.err) == (1, True)
    assert [feature.name for feature in load_catalog(files=["a.dl"]).features] == ["cfg_ab"]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("words", "its nodes (symbol and symbol) can't be tied to a function"),
        ("store", "it has 1 column"),
        ("edge_probability", "an edge's label is a symbol or a whole number"),
        ("dominator", "did you mean `dominators`?"),
    ],
)
def test_relations_that_are_no_graph(own_rules, graph, message):
    with pytest.raises((FeatlogError, RuleError)) as raised:
        graph_rules(*own_rules, graph)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--min-support", "5"], "no pattern of `bb_edge` occurs in 5 of 4 functions"),
        (["--max-edges", "0"], "--max-edges must be at least 1"),
        (["--prefix", "a b"], "--prefix takes a letter"),
        (["--draw", "a.gif"], "use one of .png, .svg, .pdf"),
        (["-o", "missing/a.dl"], "the folder missing does not exist"),
        (["-o", "own.dl"], "it is an input of this command"),
    ],
)
def test_wrong_calls(cli, write, options, message):
    own = write("own.dl", OWN_RULES)
    result = cli("mine", write("a.c", CODE), "--rules", own, "-o", "out.dl", *options)
    assert result.status == 2
    assert message in result.err
    assert sorted(path.name for path in Path().iterdir()) == ["a.c", "own.dl"]
