"""Several files, folders and texts of rules work together, and keep their helpers apart."""

import pickle
from pathlib import Path

import pytest

import featlog

CODE = """
    int copy(int *p, int *q) { *p = q[0] + q[1]; return 0; }
    int none(int x) { return x; }
"""


def counting(feature, relation):
    """A file whose helper, type, component and instance have the names of every other's."""
    return f"""
        .include "featlog.dl"
        .type Item = Instruction
        .decl helper(i: Item)
        helper(i) :- {relation}(i).
        .comp Counter {{
            .decl own(f: Function, i: Item)
            own(f, i) :- helper(i), instruction_function(i, f).
        }}
        .init counter = Counter
        @[feature(rollup = [sum])]
        .decl {feature}(f: Function, n: number)
        {feature}(f, n) :- function(f), n = count : {{ counter.own(f, _) }}.
    """


@pytest.fixture(autouse=True)
def files(write):
    write("a.c", CODE)
    write("rules/reads.dl", counting("reads", "load"))
    write("rules/writes.dl", counting("writes", "store"))


def values(**arguments):
    table = featlog.extract("a.c", **arguments)
    return dict(zip(table.columns, table.to_numpy().T.tolist(), strict=True))


@pytest.mark.filterwarnings("error")
def test_each_file_of_a_folder_keeps_its_helpers():
    assert values(rules="rules") == {"reads": [2, 0], "writes": [1, 0]}


def test_a_fingerprint_does_not_depend_on_other_files(write):
    write("top.dl", '.include "rules/reads.dl"\n' + counting("writes", "store"))
    alone, beside = (featlog.extract("a.c", rules=x) for x in ("rules/writes.dl", "top.dl"))
    assert beside.columns == ["writes"]
    assert beside.fingerprint == alone.fingerprint


def test_a_name_that_two_files_declare_must_be_told_apart(cli):
    result = cli("query", "a.c", "helper(i)", "--rules", "rules")
    assert "write `helper__reads` or `helper__writes`" in result.err
    for name, count in (("helper__reads", 2), ("helper__writes", 1)):
        assert len(cli("query", "a.c", f"{name}(i)", "--rules", "rules").rows) == count


def test_files_still_see_what_only_one_declares():
    twice = "@[feature] .decl twice(f: Function, n: number) twice(f, 2 * n) :- reads(f, n)."
    assert values(rules=["rules/reads.dl", featlog.Rules(twice)])["twice"] == [4, 0]


BUILDS_ON = """
    .include "reads.dl"
    @[feature(rollup = [sum])]
    .decl twice(f: Function, n: number)
    twice(f, 2 * n) :- reads(f, n), helper(_).
"""


def test_an_included_file_adds_no_columns(cli, write):
    write("top.dl", BUILDS_ON)
    assert list(cli("extract", "a.c", "--rules", "top.dl", "-I", "rules").rows[0])[3:] == ["twice"]
    both = cli("extract", "a.c", "--rules", "top.dl", "--rules", "rules", "-Irules").rows[0]
    assert list(both.items())[3:] == [("twice", "4"), ("reads", "2"), ("writes", "1")]


def test_a_file_without_features_stands_for_those_that_it_includes(write):
    write("all.dl", '.include "rules/writes.dl"\n.include "rules/reads.dl"')
    assert values(rules="all.dl") == {"writes": [1, 0], "reads": [2, 0]}


def test_a_stored_pipeline_keeps_the_columns_of_an_included_file(write):
    write("rules/top.dl", BUILDS_ON)
    fitted = featlog.FeatureExtractor(rules=["rules/top.dl", "rules/reads.dl"]).fit(["a.c"])
    fitted.rules = "rules/top.dl"  # The first two releases gave both columns for this.
    assert pickle.loads(pickle.dumps(fitted)).transform(["a.c"]).tolist() == [[4, 2]]


def test_a_compilers_include_folder_is_not_taken_for_the_rules(cli):
    result = cli("extract", "a.c", "-Irules")
    assert (result.status, "-- -Irules" in result.err) == (2, True)


def test_select_writes_one_file_of_several(cli, write):
    write("a.c", CODE + "void fill(int *p) { p[0] = p[1] = p[2] = 0; }")
    assert cli("select", "a.c", "--rules", "rules", "-o", "kept.dl").status == 0
    assert cli("check", "kept.dl") == (0, "", "")
    assert values(rules="kept.dl") == {"reads": [2, 0, 0], "writes": [1, 0, 3]}


def test_the_exported_program_shares_no_name(cli):
    assert cli("facts", "a.c", "--rules", "rules", "-o", "out").status == 0
    assert cli("datalog", "out/main.dl", "-F", "out", "-D", "out").status == 0
    for name, counts in (("reads", ["0", "2"]), ("writes", ["0", "1"])):
        with open(f"out/{name}.csv") as lines:
            assert sorted(line.split()[1] for line in lines) == counts


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        (featlog.Code("x"), "featlog.Rules"),
        (".decl a()\na().", "wrap it in featlog.Rules"),
        (featlog.Rules("a() :- b("), "<rules>:1:10"),
        ([featlog.Rules("", "a.dl"), featlog.Rules(" ", "a.dl")], "give each its own name"),
        (".", "has no rule file"),
    ],
)
def test_wrong_rules_are_named(rules, said):
    with pytest.raises(featlog.FeatlogError, match=said):
        featlog.extract("a.c", rules=rules)


def test_files_of_one_name_get_different_long_names(cli, write):
    write("more/reads.dl", counting("more", "store"))
    options = "--rules", "rules/reads.dl", "--rules", "more"
    result = cli("query", "a.c", "helper(i)", *options)
    assert "write `helper__reads` or `helper__reads_`" in result.err
    assert len(cli("query", "a.c", "helper__reads_(i)", *options).rows) == 1


def with_level(name, feature, relation):
    return featlog.Rules(f"""
        @[level] .decl {name}(i: Instruction)
        {name}(i) :- {relation}(i).
        @[feature(level = {name}, rollup = [sum])] .decl {feature}(i: Instruction, n: number)
        {feature}(i, 1) :- instruction(i, _).
    """)


def test_two_levels_cannot_share_a_name():
    rules = [with_level("row", "loads", "load"), with_level("row", "stores", "store")]
    with pytest.raises(featlog.FeatlogError, match="there is already a level `row`"):
        values(rules=rules)


def test_a_level_keeps_its_name_beside_another_files_helper():
    rules = ["rules/reads.dl", with_level("helper", "stores", "store")]
    assert values(rules=rules) == {"reads": [2, 0], "stores.sum": [1, 0]}


def feature(name, body):
    return f"@[feature] .decl {name}(f: Function, n: number) {name}(f, n) :- function(f), {body}.\n"


HIDING = ".decl store(n: number) store(7).\n"
STORES = "n = count : { store(i), instruction_function(i, f) }"


@pytest.mark.parametrize("engine", ["numpy", "duckdb", "prolog"])
def test_a_name_of_the_library_is_hidden_only_along_includes(engine, write):
    write("h/a.dl", '.include "inner.dl"\n' + HIDING + feature("own", "store(n)"))
    write("h/inner.dl", feature("included", "store(n)"))
    write("h/outer.dl", '.include "a.dl"\n' + feature("including", "store(n)"))
    write("h/b.dl", feature("unrelated", STORES))
    with pytest.warns(featlog.FeatlogWarning, match="`store` hides the library's"):
        found = values(rules="h", engine=engine)
        assert list(featlog.query("a.c", "store(n)", rules="h")) == [(7,)]
    assert found.pop("unrelated") == [1, 0]
    assert found == {name: [7, 7] for name in ("own", "included", "including")}


@pytest.mark.filterwarnings("ignore:.*hides the library")
def test_nor_are_its_types_instances_and_functors_hidden_from_other_files(write):
    hiding = """.type Block <: symbol  .decl word(w: Block)  word("four").
        .comp Flow { .decl k(n: number) k(1). }  .init mine = Flow
        .functor sqrt(x: number): number
    """
    write("h/a.dl", hiding + feature("own", "word(w), mine.k(k), n = @sqrt(strlen(w) + k)"))
    using = ".decl start(b: Block) start(b) :- entry_block(b). .init theirs = Flow\n"
    body = "start(b), block(b, f), !theirs.reaches(_), n = to_number(@sqrt(9.0))"
    write("h/b.dl", using + feature("unrelated", body))
    found = values(rules="h", functors={"sqrt": lambda x: -x})
    assert found == {"own": [-5, -5], "unrelated": [3, 3]}


def test_exported_rules_keep_a_hidden_name_apart(cli, write):
    write("h/a.dl", HIDING + feature("own", "store(n)"))
    write("h/b.dl", feature("unrelated", STORES))
    assert "Soufflé rejects" not in cli("facts", "a.c", "--rules", "h", "-o", "out").err
    assert cli("datalog", "out/main.dl", "-F", "out", "-D", "out").status == 0
    for name, expected in (("own", ["7", "7"]), ("unrelated", ["0", "1"])):
        assert sorted(Path(f"out/{name}.csv").read_text().split()[1::2]) == expected


def test_none_stands_for_no_facts():
    assert values(rules="rules/reads.dl", facts=None) == {"reads": [2, 0]}
    assert len(featlog.query("a.c", "load(i)", facts=None)) == 2
