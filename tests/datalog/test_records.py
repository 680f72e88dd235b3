"""Records and algebraic data types."""

from datalog_harness import database, load, on_every_engine, solve

from featlog.datalog.provenance import explain
from featlog.datalog.standalone import run_program

PATHS = """
.decl edge(a: number, b: number) .input edge
.type Path = [last: number, before: Path]
.decl path(p: Path)
path([1, nil]).
path([b, [a, rest]]) :- path([a, rest]), edge(a, b).
.decl length(p: Path, n: number)
length(nil, 0).
length(p, n + 1) :- path(p), p = [_, rest], length(rest, n).
.decl arrives(b: number, n: number)
arrives(b, n) :- length([b, _], n).
.decl ways(b: number, n: number)
ways(b, n) :- edge(_, b), n = count : { path(p), p = [b, _] }.
"""
DIAMOND = {"edge": [(1, 2), (1, 3), (2, 3), (3, 4)]}


@on_every_engine
def test_paths_are_built_and_taken_apart(engine):
    found = solve(PATHS, DIAMOND, engine=engine)
    assert found["arrives"] == {(1, 1), (2, 2), (3, 2), (3, 3), (4, 3), (4, 4)}
    assert found["ways"] == {(2, 1), (3, 2), (4, 2)}
    assert ("[4, [3, [1, nil]]]",) in found["path"]


def test_explain_follows_a_path_back():
    rules = load(PATHS)
    tree = explain(rules, database(rules, DIAMOND), "path", ("[3, [2, [1, nil]]]",))
    assert [each.values for each in tree.support.tuples] == [("[2, [1, nil]]",), (2, 3)]


@on_every_engine
def test_an_expression_tree_is_evaluated_branch_by_branch(engine):
    text = """
    .type Tree = Zero {} | Leaf {n: number} | Add {left: Tree, right: Tree}
    .decl tree(t: Tree)
    tree($Add($Leaf(2), $Add($Leaf(5), $Zero()))).
    tree(a), tree(b) :- tree($Add(a, b)).
    .decl value(t: Tree, n: number)
    value($Zero(), 0).
    value(t, n) :- tree(t), t = $Leaf(n).
    value(t, x + y) :- tree(t), t = $Add(a, b), value(a, x), value(b, y).
    .decl values, missing(n: number)
    values(n) :- value(_, n).
    missing(n) :- n = range(1, 6), !tree($Leaf(n)).
    """
    found = solve(text, engine=engine)
    assert found["values"] == {(0,), (2,), (5,), (7,)}
    assert found["missing"] == {(1,), (3,), (4,)}


def test_a_record_needs_no_declared_type_inside_one_rule():
    text = ".decl r(x: number) r(y) :- pair = [1, 2], other = pair, other = [_, y]."
    assert solve(text)["r"] == {(2,)}


def test_records_are_read_and_written_as_in_souffle(tmp_path):
    (tmp_path / "a.facts").write_text("[1, one]\t$Some(2.5)\nnil\t$None\n")
    (tmp_path / "p.dl").write_text("""
    .type Pair = [n: number, s: symbol] .type Maybe = None {} | Some {x: float}
    .decl a, b(p: Pair, m: Maybe) .input a .output b
    b([n + 1, s], $Some(x * 2)) :- a([n, s], $Some(x)).
    b(nil, m) :- a(nil, m).
    """)
    run_program(tmp_path / "p.dl", tmp_path, tmp_path)
    assert (tmp_path / "b.csv").read_text() == "[2, one]\t$Some(5)\nnil\t$None\n"
