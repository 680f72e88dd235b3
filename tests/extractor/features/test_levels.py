"""Rows inside a function: the shipped levels, and one that a rule file declares."""

from collections import Counter
from pathlib import Path

import pytest

import featlog
from featlog import FeatureTable

CODE = """\
    #define TWICE(x) (g(x) + g(x))
    int g(int);
    int flat(int *a) { *a = 1; return 0; }
    int nest(int *a, int n, int (*p)(int)) {
        for (int i = 0; i < n; i++) {
            a[i] = 0;  // expect: store_depth=1
            for (int j = 0; j < n; j++)
                a[j] = TWICE(j);  // expect: store_depth=2 store_depth.max=2
        }
        return p(n);  // expect: arguments=1
    }
    """
STORES = """\
    .include "featlog.dl"

    /// A row for each store in a loop.
    @[level]
    .decl loop_store(i: Instruction)
    loop_store(i) :- store(i), instruction(i, b), natural_loop_block(_, b).

    @[feature(level = loop_store, rollup = [max])]
    .decl store_depth(i: Instruction, n: number)
    store_depth(i, n) :- loop_store(i), instruction(i, b), natural_loop_depth(b, n).
    """
# Each has a feature `x`, and the shipped column that its sum must equal.
SHIPPED = {
    "call": ("Instruction", "level = call,", "x(e, 1) :- direct_call(e, _).", "ft19_direct_calls"),
    "natural_loop": ("Block", "level = natural_loop,", "x(e, 1) :- block(e, _).", "natural_loops"),
    "block": ("Block", "", "x(e, n) :- block_size(e, n).", "ft25_instructions"),
    "instruction": ("Instruction", "", "x(e, 1) :- instruction(e, _).", "ft25_instructions"),
}
FIRST_KEYS = ("file", "function", "line", "column", "ordinal")


def feature_of(level):
    kind, option, rule, _ = SHIPPED[level]
    return f"@[feature({option} rollup = [sum])] .decl x(e: {kind}, n: number)\n{rule}\n"


@pytest.fixture(autouse=True)
def files(write):
    write("a.c", CODE)
    write("stores.dl", STORES)


@pytest.mark.parametrize("engine", ["auto", "prolog"])
def test_a_rule_file_declares_a_level(cli, engine):
    result = cli(
        "extract", "a.c", "--rules", "stores.dl", "--level", "loop_store", "--engine", engine
    )
    assert result.out.splitlines() == [
        "file,function,line,column,ordinal,store_depth",
        "a.c,nest,6,14,1,1",  # GCC places a store at its `=`.
        "a.c,nest,8,18,2,2",
    ]


@pytest.mark.parametrize(("level", "expected"), [(None, [0, 2]), ("file", [2]), ("program", [2])])
def test_its_features_roll_up(level, expected):
    table = featlog.extract("a.c", rules="stores.dl", level=level)
    assert (table.columns, table.to_numpy()[:, 0].tolist()) == (["store_depth.max"], expected)


@pytest.mark.parametrize("level", SHIPPED)
def test_a_shipped_level_adds_up_to_its_function(write, level):
    rules = write("x.dl", feature_of(level))
    rows = featlog.extract("a.c", rules=rules, level=level).to_pandas()
    whole = featlog.extract("a.c", sets=["milepost", "semantic"], rules=rules).to_pandas()
    assert tuple(rows.columns[:5]) == FIRST_KEYS
    sums = rows.groupby("function").x.sum().reindex(whole.function, fill_value=0)
    assert sums.tolist() == whole["x.sum"].tolist() == whole[SHIPPED[level][3]].tolist()
    for _, ordinals in rows.groupby("function").ordinal:
        assert ordinals.tolist() == list(range(1, len(ordinals) + 1))


def test_calls_from_one_macro_have_keys_of_their_own():
    table = featlog.extract("a.c", level="call")
    assert (table.key_columns, table.columns) == ((*FIRST_KEYS, "callee"), [])
    assert [key[2:] for key in table.keys] == [(8, 20, 1, "g"), (8, 20, 2, "g"), (10, 12, 3, "")]


def test_inlined_code_keeps_its_functions_file_and_a_unique_key(write):
    write("h.h", "void g(void);\n\n\nstatic inline void twice(void) { g(); g(); }\n")
    own = "#ifdef ONE\nvoid f(void) { twice(); }\n#else\nvoid f(void) { twice(); }\n#endif\n"
    write("b.c", f'#include "h.h"\n{own}')
    write("c.c", '#define ONE\n#include "b.c"\n')
    keys = featlog.extract(["b.c", "c.c"], level="call", stage="milepost").keys
    assert [key[2:5] for key in keys if key[:2] == ("b.c", "f")] == [
        (5, 0, 1), (5, 0, 2), (3, 0, 3), (3, 0, 4),
    ]  # fmt: skip


@pytest.mark.parametrize("extension", ["parquet", "npz", "jsonl"])
def test_a_table_of_any_level_loads_and_joins(write, extension):
    table = featlog.extract("a.c", rules=write("x.dl", feature_of("call")), level="call")
    table.save(f"t.{extension}")
    both = FeatureTable.concat([FeatureTable.load(f"t.{extension}"), table])
    assert (both.level, both.keys, both.columns) == ("call", table.keys * 2, ["x"])


def test_a_changed_level_changes_the_fingerprint(write):
    before = featlog.extract("a.c", rules="stores.dl")
    level = "@[level] .decl rows(i: Instruction)\nrows(i) :- {}(i).\n"
    feature = feature_of("instruction").replace("rollup", "level = rows, rollup")
    loads, stores = (
        featlog.extract("a.c", rules=write("x.dl", level.format(kind) + feature))
        for kind in ("load", "store")
    )
    assert len({table.fingerprint for table in (before, loads, stores)}) == 3


def test_the_bytes_do_not_depend_on_workers_cache_or_batches(cli, write, monkeypatch):
    for number in range(3):
        write(f"p/{number}.c", CODE.replace("nest", f"nest{number}").replace("flat", "static f"))
    far = "@[feature] .decl y(e: Instruction, n: number)\n"
    far += "y(e, n) :- instruction(e, _), n = count : { function(_) }."
    options = ("extract", "p", "--rules", write("x.dl", feature_of("instruction") + far))
    options += ("--level", "instruction", "-o")
    assert cli(*options, "1.parquet", "-j", 1, "--no-cache").status == 0
    cli(*options, "2.parquet", "-j", 2)
    monkeypatch.setattr("featlog.extractor.features.batch_evaluation.FACTS_PER_BATCH", 1)
    cli(*options, "3.parquet")
    assert len({Path(f"{number}.parquet").read_bytes() for number in (1, 2, 3)}) == 1
    assert set(map(tuple, FeatureTable.load("1.parquet").to_numpy())) == {(1, 6)}


@pytest.mark.parametrize(
    ("declaration", "body", "names"),
    [
        ("v: Variable, name: symbol", "parameter(_, _, v), variable_name(v, name)", "a a n p"),
        ("v: Node, name: symbol", "node_kind(v, name), source_loop(v, _)", "for for"),
        ("v: Function, name: symbol", "function_name(v, name)", "flat nest"),
        ("v: Phi, name: symbol", 'phi(v, _), !virtual_phi(v), name = "phi"', "phi phi"),
    ],
)
def test_a_row_can_be_any_entity_and_have_further_keys(write, declaration, body, names):
    rules = write("x.dl", f"@[level] .decl row({declaration})\nrow(v, name) :- {body}.")
    keys = featlog.extract("a.c", rules=rules, level="row").keys
    assert Counter(key[5] for key in keys) == Counter(names.split())


def test_expectations_and_explanations(cli, write):
    calls = "@[feature(level = call)] .decl arguments(i: Instruction, n: number)\n"
    calls += "arguments(i, n) :- call(i), n = count : { call_argument(i, _, _) }."
    rules = ("--rules", "stores.dl", "--rules", write("calls.dl", calls))
    assert cli("test", "a.c", *rules).out == "4 passed, 0 failed\n"
    write("a.c", CODE.replace("depth=1", "depth=3"))
    assert "a.c:6: nest: expected store_depth=3, but it is 1" in cli("test", "a.c", *rules).out
    lines = cli("explain", "a.c", "store_depth", *rules, "--line", 8).out.splitlines()
    assert [x for x in lines if x[0] != " "] == ["store_depth = 2 for loop_store 2 of nest (a.c:8)"]


@pytest.mark.parametrize("shadow", ["", ".decl load(i: Instruction)\n"])
def test_select_takes_labels_of_a_level_and_writes_the_level(cli, write, shadow):
    deep, shallow = "for (;;) for (int j = 0; j < n; j++)", "for (;;)"
    for number in range(8):
        loops = deep if number % 2 else shallow
        write(f"p/{number}.c", f"int g(void); void f(int *a, int n) {{ {loops} *a = g(); }}")
    rules = ("--rules", write("my.dl", STORES + shadow))
    rows = cli("extract", "p", *rules, "--level", "loop_store").out
    write("labels.csv", rows.replace("store_depth", "Cost").replace(",", ";"))
    result = cli("select", "p", *rules, "--labels", "labels.csv", "-o", "kept.dl")
    assert [row["feature"] for row in result.rows] == ["store_depth"], result.err
    Path("my.dl").unlink()
    assert cli("extract", "p", "--rules", "kept.dl", "--level", "loop_store").out == rows


def test_a_keys_name_is_reserved_only_where_it_is_one(cli, write):
    rules = "@[feature(rollup = [sum])] .decl ordinal(b: Block, n: number)\n"
    rules += "@[feature] .decl column(f: Function, n: number)\n"
    assert featlog.extract("a.c", rules=write("x.dl", rules)).columns == ["ordinal.sum", "column"]
    assert (
        "already has a column `ordinal`"
        in cli("extract", "a.c", "--rules", "x.dl", "--level", "block").err
    )


@pytest.mark.parametrize(
    ("text", "level", "cause"),
    [
        ("@[level] .decl x(n: number)", "x", "first column of a level"),
        ("@[level] .decl x()", "x", "first column of a level"),
        ("@[level] .decl x(t: Type)", "x", "inside a function"),
        ("@[levl] .decl x(b: Block)", "x", "did you mean `level`"),
        ("@[level(nme = y)] .decl x(b: Block)", "x", "did you mean `name`"),
        ("@[level(name = file)] .decl x(b: Block)", "x", "already a level `file`"),
        ("@[level] .decl x(b: Block, ordinal: number)", "x", "can't be a key"),
        ("@[level] .decl x(b: Block, p: float)", "x", "can't be a key"),
        (
            "@[level] .decl x(b: Block, n: number) x(b, n) :- bb_edge(b, s), block_number(s, n).",
            "x",
            "more than one `n`",
        ),
        ("@[feature(level = cal)] .decl x(i: Instruction, n: number)", "call", "mean `call`"),
        ("@[feature(level = call)] .decl x(b: Block, n: number)", "call", "not a Block"),
        ("@[feature] .decl x(o: Operand, n: number)", "call", "`@[level]`"),
        ("@[feature(rollup = [sum])] .decl x(b: Block, n: number)", "call", "use --level block"),
        (
            "@[feature] .decl x(b: Block, n: number) x(b, n) :- bb_edge(b, s), block_number(s, n).",
            "block",
            "for the block in `nest` (a.c:",
        ),
    ],
)
def test_a_wrong_level(cli, write, text, level, cause):
    result = cli("extract", "a.c", "--rules", write("my.dl", text), "--level", level)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err and "my.dl:1:" in result.err
