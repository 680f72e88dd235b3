"""Each file in cases/ gives the result that its first comment states."""

from pathlib import Path

import pytest

import featlog

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def about(cli):
    def answers(case, body):
        result = cli("query", CASES / case, body)
        assert result.status == 0, result.err
        return [tuple(row.values()) for row in result.rows]

    return answers


def test_each_case_has_its_functions_and_loops():
    table = featlog.extract(CASES, sets="loops", jobs=1, strict=True).to_pandas()
    table["loops"] = table["is_for.sum"] + table["is_while.sum"] + table["is_do.sum"]
    found = [
        (Path(row["file"]).stem, row["function"], row["loops"], row["nest_depth.max"])
        for _, row in table.iterrows()
    ]
    assert found == [
        ("attribute_positions", "fence", 0, 0),
        ("attribute_positions", "length", 0, 0),
        ("computed_goto", "walk", 0, 0),
        ("deep_else_if", "pick", 0, 0),
        ("generic_select", "shrink", 0, 0),
        ("latin1_crlf", "drink", 0, 0),
        ("pragma_in_enum", "rising", 0, 0),
        ("pragma_loop_body", "damp", 2, 2),
        ("system_headers", "show", 0, 0),
        ("typeof_decl", "total", 1, 1),
    ]


def test_a_long_else_if_chain_has_all_its_conditions(about):
    body = 'n = count : { syntax_child(_, "condition", _, _) }'
    assert about("deep_else_if.c", body) == [("1000",)]


def test_only_the_chosen_generic_arm_is_called(about):
    assert about("generic_select.c", "source_call(_c), source_callee(_c, f)") == [("halve_d",)]


def test_a_pragma_does_not_take_the_place_of_a_loops_body(about):
    body = (
        "source_store(_s), array_reference(_s), node_loop(_s, _l), nest_depth(_l, depth), "
        "syntax_edge(_block, _p), node_loop(_p, _), pragma_text(_p, text)"
    )
    assert about("pragma_loop_body.c", body) == [("2", "GCC ivdep")]


def test_typeof_gives_a_floating_point_add(about):
    body = 'node_operator(_n, "+="), node_loop(_n, _), node_type(_n, t), float_type(t)'
    assert about("typeof_decl.c", body) == [("double",)]
