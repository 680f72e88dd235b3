"""Programs run from files to files, and facts written for Soufflé and for Prolog."""

import gzip
import io
import subprocess

import pytest
from datalog_harness import database, load, on_every_engine

from featlog.datalog import DatalogError, EvaluationError
from featlog.datalog.fact_export import write_prolog_facts, write_souffle_facts
from featlog.datalog.standalone import run_program


@pytest.fixture
def run(tmp_path):
    def run_in_folder(text, files, **options):
        for name, data in {"program.dl": text.encode(), **files}.items():
            (tmp_path / name).write_bytes(data)
        run_program(tmp_path / "program.dl", tmp_path, tmp_path / "out", **options)
        return {path.name: path.read_bytes() for path in tmp_path.glob("out/*")}

    return run_in_folder


@on_every_engine
def test_default_files(run, capsys, engine):
    text = """
        .decl a(n: number, u: unsigned, x: float, s: symbol) .input a .output a .printsize a
        .decl yes, no() .input yes, no .output yes, no
    """
    files = {
        "a.facts": b'10\t0x10\t1e3\t"q" r\r\n-2\t3\t0.5\t\n-2\t3\t.5\t\textra',
        "yes.facts": b"()\n",
        "no.facts": b"",
    }
    assert run(text, files, engine=engine) == {
        "a.csv": b'-2\t3\t0.5\t\n10\t16\t1000\t"q" r\n',
        "yes.csv": b"()\n",
        "no.csv": b"",
    }
    assert capsys.readouterr().out == "a\t2\n"


def test_options(run):
    text = """
        .decl a(s: symbol, n: number)
        .input a(IO=file, filename="one.txt", delimiter=", ", headers=true, columns="2:0")
        .input a(filename="two.gz", rfc4180=true)
        .output a(filename="quoted.csv", rfc4180=true, headers=true)
        .output a(compress=true, delimiter="|")
    """
    files = {
        "one.txt": b"n, x, s\n1, _, [a, b]\n",
        "two.gz": gzip.compress(b'"x,""y""\nz",2\nw,"3"\n'),
    }
    written = run(text, files)
    assert written["quoted.csv"] == b's,n\n"[a, b]",1\n"w",3\n"x,""y""\nz",2\n'
    assert gzip.decompress(written["a.csv.gz"]) == b'[a, b]|1\nw|3\nx,"y"\nz|2\n'


def test_standard_streams_and_include_folders(run, tmp_path, capsys, monkeypatch):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/a.dl").write_text(".decl a(n: number) .input a(IO=stdin)")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"2\n1\n")))
    assert run('.include "a.dl" .output a(IO=stdout)', {}, include_dirs=[tmp_path / "parts"]) == {}
    rule = "=" * 15
    assert capsys.readouterr().out.splitlines() == ["-" * 15, "a", rule, "1", "2", rule]


@pytest.mark.parametrize(
    ("options", "data", "words"),
    [
        ("", None, r"cannot read the facts .*a\.facts: No such file"),
        ("", b"1\tx\n2 y\n", r"a\.facts:2: error: 1 field where a\(n: number, s: symbol\) needs 2"),
        ("", b"1.5\tx\n", r"a\.facts:1: error: '1.5' does not fit the number column `n`"),
        ("", b"9223372036854775808\tx\n", "does not fit"),
        ("", b"1\tx\n2\t\xe9\n", r"a\.facts:2: error: this line is not UTF-8"),
        ("", b"\x1f\x8bbroken", "cannot read the facts"),
        ("rfc4180=true", b'1,"x\n2,y\n', r"a\.facts:1: error: a quoted field is never closed"),
    ],
)
def test_wrong_fact_files(run, options, data, words):
    text = f".decl a(n: number, s: symbol) .input a({options}) .output a"
    with pytest.raises(EvaluationError, match=words):
        run(text, {} if data is None else {"a.facts": data})


def test_an_unwritable_output(run):
    with pytest.raises(DatalogError, match=r"cannot write .*a\.csv"):
        run(".decl a() .output a", {"out": b"a file, not a folder"})


SCHEMA = (
    ".decl call(n: number, s: symbol) .decl Weight(x: float) .decl none() .input call, Weight, none"
)
FACTS = {"call": [(-1, "it's é\\")], "Weight": [(1e22,), (0.25,)]}


def test_facts_for_souffle(tmp_path):
    rules = load(SCHEMA)
    write_souffle_facts(rules, database(rules, FACTS), tmp_path)
    assert {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()} == {
        "call.facts": "-1\tit's é\\\n",
        "Weight.facts": "1e+22\n0.25\n",
        "none.facts": "",
    }
    with pytest.raises(DatalogError, match="no escape for the tab"):
        write_souffle_facts(rules, database(rules, {"call": [(1, "a\tb")]}), tmp_path)


def test_swi_prolog_consults_the_facts(tmp_path):
    rules = load(SCHEMA)
    write_prolog_facts(rules, database(rules, FACTS), tmp_path / "facts.pl")
    goal = "call_(N, S), atom_codes(S, C), \\+ none, findall(X, 'Weight'(X), [A, B]), A =:= 1e22"
    command = ["swipl", "-q", "-g", f"{goal}, print([N, B|C])", "-t", "halt", "facts.pl"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    codes = ",".join(str(ord(character)) for character in FACTS["call"][0][1])
    assert (done.stdout, done.stderr) == (f"[-1,0.25,{codes}]", "")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(("kind", "text"), [("number", "0x10"), ("number", "1 "), ("float", "1 ")])
def test_the_line_ending_does_not_change_what_is_a_number(cli, write, ending, kind, text):
    write("a.facts", (text + ending).encode())
    result = cli("datalog", write("p.dl", f".decl a(x: {kind}) .input a .output a"))
    assert f"does not fit the {kind} column" in result.err
