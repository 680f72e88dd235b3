"""C++ and Fortran against the oracle and `nm`, and the plugin against the dumps."""

import json
from pathlib import Path

import both_ways
import corpus
import oracle_compare
import oracle_languages
import pytest
import toolchains

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("cc", "stage"),
    [*((cc, "early") for cc in toolchains.NATIVE), ("gcc-12", "source"), ("newest", "milepost")],
)
def test_rows_and_values(cc, stage, tmp_path):
    folder = HERE / "languages"
    entries = [
        {"directory": str(folder), "file": file.name, "arguments": ["cc", "-c", file.name]}
        for file in folder.iterdir()
        if file.suffix != ".hpp"
    ]
    (database := tmp_path / "compile_commands.json").write_text(json.dumps(entries))
    comparison = oracle_languages.compare(database, cc, stage)
    assert comparison.agrees, comparison.report()
    assert comparison.functions >= 20
    assert comparison.symbols >= 20


def test_both_ways_agree_on_real_code(tmp_path):
    wanted = ("lz4frame.c", "lvm.c", "brotli_bit_stream.c")
    units = [u for p in ("lz4", "lua", "brotli") for u in corpus.units(p) if u.file.name in wanted]
    corpus.write_database(units, database := tmp_path / "compile_commands.json")
    comparison = both_ways.compare(database)
    assert comparison.agrees, comparison.report()


def test_both_ways_agree_on_random_programs(tmp_path):
    oracle_compare.write_csmith_programs(tmp_path, 1)
    comparison = both_ways.compare(tmp_path, flags=oracle_compare.CSMITH_FLAGS)
    assert comparison.agrees, comparison.report()


def test_both_ways_agree_on_parallel_loops_and_exact_costs(tmp_path):
    oracle_compare.write_csmith_programs(tmp_path, 1)
    sets = ["parallelism", "cost"]
    comparison = both_ways.compare(tmp_path, flags=oracle_compare.CSMITH_FLAGS, sets=sets)
    # The dumps lack initial values, and can't tell variables of one name apart.
    approximate = ("approximate_", "arithmetic_intensity", "alias_obstacles", "private_scalars")
    assert [name for name in comparison.mismatches if not name.startswith(approximate)] == []
    assert comparison.functions > 10


def test_both_ways_agree_where_preparing_for_link_time_removes_a_block(write):
    code = """\
        __attribute__((noipa)) void check(char *p) {
            int i;
            for (i = 0; i < 4; i++) if (p[i] != "word"[i]) __builtin_trap();
            for (; i < 16; i++) if (p[i]) __builtin_trap();
        }
        """
    comparison = both_ways.compare(write("a.c", code))
    assert comparison.agrees, comparison.report()


def test_only_what_the_dumps_approximate_differs_in_the_awkward_programs():
    comparison = both_ways.compare(HERE / "programs")
    assert not (comparison.only_featlog or comparison.only_oracle or comparison.problems)
    # The dumps lack the frames of nested functions, and take a typedef's name by its line.
    typed = ("type_", "data_flow", "control_flow")
    assert {x for x in comparison.mismatches if not x.startswith(typed)} == {"stack_bytes"}


def test_both_ways_agree_on_calls_but_for_what_the_dumps_lack_of_declarations():
    comparison = both_ways.compare(HERE.parent / "rules" / "calls", stage="source", sets="calls")
    lacking = {f"callee_is_{name}.sum" for name in ("inline", "pure", "cold", "hot")}
    assert set(comparison.mismatches) - lacking <= {"call_is_cold.sum"}
    assert comparison.functions > 10
