"""A front end for a made-up language, which is added without a change to the package."""

from pathlib import Path
from typing import ClassVar

import pytest

import featlog
from featlog.extractor.facts.unit_result import FunctionKey
from featlog.extractor.frontends import FRONT_ENDS
from featlog.extractor.frontends.front_end import FrontEnd
from featlog.extractor.toolchain.processes import CompileError

SCHEMA = Path(__file__).with_name("toy.dl")
# A line is a function: its name, a colour, and edges between blocks. 0 is ENTRY and 1 is EXIT.
PROGRAM = "straight red 0>2 2>1\nspin blue 0>2 2>3 3>2 3>1\n"


def make_toy():
    """A local class travels to workers whole, so that they need not import this file."""
    schema_file = SCHEMA

    class Toy(FrontEnd):
        name = "toy"
        languages: ClassVar = {"Toy": [".toy"]}
        schema = ("core/functions.dl", "core/blocks.dl", schema_file)

        def read(self, facts):
            source, out = facts.job.unit.source, facts.out
            source.with_suffix(".read").touch()
            file = facts.file_name(str(source))
            for line, text in enumerate(source.read_text().splitlines(), 1):
                if ">" not in text:
                    raise CompileError(f"{source}:{line}:1: error: no edge")
                name, colour, *words = text.split()
                function = facts.result.functions[FunctionKey(file, name, line)] = out.entity()
                out.enter_function(function)
                out.add("function_name", function, name)
                out.add("function_location", function, file, line, 1)
                out.add("colour", function, colour)
                edges = [[int(end) for end in word.split(">")] for word in words]
                blocks = [out.entity() for _ in range(1 + max(map(max, edges)))]
                for number, block in enumerate(blocks):
                    out.add("block", block, function)
                    out.add("block_number", block, number)
                for start, end in edges:
                    out.add("bb_edge", blocks[start], blocks[end])

    return Toy()


@pytest.fixture(autouse=True)
def toy(write):
    write("p/a.toy", PROGRAM)
    write("p/b.c", "int f(int x) { return x + 1; }")
    FRONT_ENDS.append(make_toy())
    yield
    FRONT_ENDS.pop()


def cells(result, *columns):
    return [tuple(row[column] for column in ("function", *columns)) for row in result.rows]


@pytest.mark.parametrize("jobs", [1, 2])
def test_shipped_features_work_and_those_that_need_more_are_empty(cli, jobs):
    result = cli(
        "extract", "p", "--language", "all", "--set", "milepost", "--set", "semantic", "-j", jobs
    )
    assert cells(
        result, "ft1_basic_blocks", "ft16_edges", "natural_loops", "ft25_instructions"
    ) == [
        ("straight", "3", "2", "0", ""),
        ("spin", "4", "4", "1", ""),
        ("f", "3", "2", "0", "2"),
    ]
    assert result.status == 0
    assert "note: no front end states `" in result.err and " for Toy; " in result.err


def test_a_roll_up_leaves_out_what_is_not_stated():
    with pytest.warns(featlog.FeatlogWarning, match="for Toy"):
        rows = featlog.extract("p", level="file", language=["c", "toy"]).to_arrow().to_pydict()
    assert (rows["ft16_edges.sum"], rows["ft25_instructions.sum"]) == ([6, 2], [None, 2])


def test_it_may_have_relations_of_its_own(cli, write):
    rules = f"""\
        .include "{SCHEMA}"
        @[feature] .decl is_red(f: Function, n: number)
        is_red(f, 1) :- colour(f, "red").
        """
    result = cli("extract", "p", "--language", "all", "--rules", write("red.dl", rules))
    assert cells(result, "is_red") == [("straight", "1"), ("spin", "0"), ("f", "")]
    assert "no front end states `colour` for C" in result.err


def test_its_facts_are_cached_until_the_file_changes(cli, write):
    def edges():
        Path("p/a.read").unlink(missing_ok=True)
        count = len(cli("query", "p/a.toy", "bb_edge(a, b)").rows)
        return count, Path("p/a.read").exists()

    assert [edges(), edges()] == [(6, True), (6, False)]
    write("p/a.toy", "one red 0>1\n")
    assert edges() == (1, True)


def test_a_file_that_it_refuses_costs_only_its_own_rows(cli, write):
    write("p/a.toy", "nonsense\n")
    result = cli("extract", "p", "--language", "all")
    assert (result.status, cells(result)) == (1, [("f",)])
    assert "p/a.toy:1:1: error: no edge" in result.err


@pytest.mark.parametrize("jobs", [1, 2])
def test_it_needs_no_gcc_and_is_not_fingerprinted_as_gcc(monkeypatch, tmp_path, jobs):
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    with pytest.warns(featlog.FeatlogWarning, match="for Toy"):
        table = featlog.extract("p", exclude="*.c", jobs=jobs)
    assert (table.keys[1][1], table.to_numpy()[:, 0].tolist()) == ("spin", [3, 4])
    assert (table.fingerprint.compiler, table.omitted) == ("none", {})
