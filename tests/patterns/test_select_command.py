"""`featlog select`, and the rules that it writes."""

from pathlib import Path

import pytest
from patterns_code import CODE, columns_of

from featlog.extractor.features.feature_catalog import load_catalog
from featlog.patterns.selected_rules import text_of_selected
from featlog.search.trials import Trial, append_trials

RULES = """
    .include "featlog.dl"
    @[feature(rollup = [sum, max])]
    .decl call_sites(f: Function, n: number)
    call_sites(f, n) :- function(f), n = count : { instruction_function(i, f), call(i) }.
    @[feature(rollup = [sum])]
    .decl inputs(f: Function, n: number)
    inputs(f, n) :- function(f), n = count : { parameter(f, _, _) }.
"""


def function(name, calls, parameters):
    declared = ", ".join(f"int p{n}" for n in range(parameters + 1))
    return f"void {name}({declared}) {{ {'g();' * calls} }}\n"


@pytest.fixture
def shapes(write):
    """Three files of functions, each with its number of calls and of parameters."""
    shapes = {(f"{p}.c", f"f{n}"): (n % 4, n // 4) for p in "abc" for n in range(12)}
    for name in ("a.c", "b.c", "c.c"):
        functions = (function(f, *shape) for (file, f), shape in shapes.items() if file == name)
        write(name, "void g(void);\n" + "".join(functions))
    write("own.dl", RULES)
    return shapes


def select(cli, *arguments):
    return cli("select", "--rules", "own.dl", "--keep", "1", "-j1", "-o", "kept.dl", *arguments)


def test_numbers_across_programs(cli, write, shapes):
    rows = [f"{file};{name};{inputs},5" for (file, name), (_, inputs) in shapes.items()]
    write("labels.csv", "\n".join(["File;Function;Time", *rows, "a.c;gone;1"]))
    result = select(cli, "a.c", "b.c", "c.c", "--labels", "labels.csv")
    assert result.status == 1
    assert "labels.csv:38: nothing matches file `a.c`, function `gone`" in result.err
    assert "with whole programs held out in 3 folds, they score 1.000" in result.err
    assert [row["feature"] for row in result.rows] == ["inputs"]
    assert float(result.rows[0]["worth"]) > 1
    Path("own.dl").unlink()
    kept = columns_of(cli("extract", "a.c", "--rules", "kept.dl").rows)
    assert kept == {"inputs": [1 + n // 4 for n in range(12)]}


def test_classes_in_one_program(cli, write, shapes):
    rows = [f"{file},{f},{'busy' if n > 1 else 'idle'}" for (file, f), (n, _) in shapes.items()]
    write("labels.csv", "\n".join(["file,function,kind", *rows]))
    result = select(cli, ".", "--labels", "labels.csv")
    assert (result.status, result.rows[0]["feature"]) == (0, "call_sites")
    assert "only one program, so files are held out" in result.err


def test_trials_and_rolled_up_columns(cli, write):
    write("own.dl", RULES)
    trials = []
    for n in range(8):
        # Inlining pays where one function has many calls; the total is the same everywhere.
        most = 4 if n % 2 else 8
        write(
            f"{n}.c", "void g(void);\n" + function("f", most, n // 2) + function("h", 8 - most, 0)
        )
        common = {"program": f"{n}.c", "space": "flags", "compiler": "12", "target": "t"}
        for words, value in ((("-finline",), 100 - 5 * most), (("-O2",), 100)):
            trials.append(
                Trial(configuration=words, objective="size", value=value, baseline=100, **common)
            )
    trials.append(Trial(configuration=(), objective="time", failure="crash", **common))
    append_trials(Path("log.jsonl"), trials)
    arguments = [*(f"{n}.c" for n in range(8)), "--trials", "log.jsonl"]
    assert "the trials measure size, time; pick one" in select(cli, *arguments).err
    result = select(cli, *arguments, "--objective", "size")
    assert (result.status, result.rows[0]["feature"]) == (0, "call_sites.max")
    rows = cli("extract", "0.c", "--rules", "kept.dl", "--level", "program").rows
    assert rows == [{"program": "0.c", "call_sites.max": "8"}]


def test_without_labels(cli, write):
    result = cli("select", write("a.c", CODE), "--keep", "5", "-o", "kept.dl")
    # Four points span three dimensions.
    assert (result.status, len(result.rows)) == (0, 3)
    assert result.rows[-1]["variance"] == result.rows[-1]["pca_variance"] == "1.0"
    kept = cli("extract", "a.c", "--rules", "kept.dl")
    everything = columns_of(cli("extract", "a.c").rows)
    assert kept.err == ""
    assert columns_of(kept.rows) == {r["feature"]: everything[r["feature"]] for r in result.rows}


def test_components_defaults_and_hidden_names_survive(cli, write):
    own = write(
        "own.dl",
        """
        .include "features/milepost.dl"
        .decl real_block(b: Block)
        real_block(b) :- entry_block(b).
        .comp Tally {
            .decl member(b: Block)
            @[feature(default = -1, rollup = [min])]
            .decl size(f: Function, n: number)
            size(f, n) :- ft16_edges(f, k), k > 2, n = count : { block(b, f), member(b) }.
        }
        .init few = Tally
        few.member(b) :- real_block(b).
        .init all = Tally
        all.member(b) :- block(b, _).
        """,
    )
    columns = ["ft2_blocks_one_successor", "ft43_calls_with_pointers", "few.size"]
    before = columns_of(
        cli("extract", write("a.c", CODE), "--set", "milepost", "--rules", own).rows
    )
    text, renamed = text_of_selected(load_catalog(["milepost"], [own]), columns, ["select"], [])
    after = cli("extract", "a.c", "--rules", write("kept.dl", text))
    assert (renamed, after.err) == ({"few.size": "few_size"}, "")
    assert columns_of(after.rows) == {renamed.get(name, name): before[name] for name in columns}
    assert before["few.size"] == [-1, 1, 1, 1]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("function,x\nsum,1\npick,1", [], "every function has the same outcome"),
        ("function,x\nsum,1\nother,2", [], "only 1 function can be used"),
        ("function,x\nsum,1 ms\npick,2 ms\nwalk,3 ms", [], "3 labels make 3 classes"),
        ("function,x\nsum,1", ["--level", "file"], "is keyed by function, not by file"),
        ("function,x\nsum,1", ["--trials", "log"], "not both"),
        ("function,x\nsum,1", ["--keep", "0"], "--keep must be at least 1"),
    ],
    ids=range(6),
)
def test_wrong_calls(cli, write, labels, options, message):
    write("own.dl", RULES)
    result = select(cli, write("a.c", CODE), "--labels", write("l.csv", labels), *options)
    assert (result.status, Path("kept.dl").exists()) == (2, False)
    assert message in result.err
