import pytest
from hypothesis import given, settings, strategies as st

from featlog.extractor.frontends.gimple_dump.dump_operands import OperandParser
from featlog.extractor.frontends.gimple_dump.dump_syntax import NotUnderstood


def shape(operand):
    return (operand.kind, *map(shape, operand.parts)) if operand.parts else operand.kind


def parser(variables=(), declarations=()):
    return OperandParser({}, variables, declarations)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("p_1(D)(ab)", "ssa_name"),
        ("p_1->aD_7[i_2]", ("array_ref", ("component_ref", ("mem_ref", "ssa_name")), "ssa_name")),
        ("&FRAME.1D_5.xD_6", ("addr_expr", ("component_ref", "decl"))),
        (
            "__MEM <<unnamed-signed:3>[0:p_1->n], 8> ((char *)&xD_1 + 4ul)",
            ("mem_ref", ("addr_expr", "decl")),
        ),
        (
            "MEM <long int> [(int *)p_1 + 8ul + i_2 * 4ul]",
            ("target_mem_ref", "ssa_name", "ssa_name"),
        ),
        ("__MEM <int> (p_1 + i_2 * , 1:0)", ("target_mem_ref", "ssa_name", "ssa_name")),
        ("_1 u<= -1.5e+3", ("unle_expr", "ssa_name", "real_cst")),
        (" -Inf", "real_cst"),
    ],
)
def test_shapes(text, expected):
    assert shape(parser().parse(text)) == expected


def test_a_variable_whose_name_ends_in_d_is_no_declaration():
    operands = parser(variables={"ID", "I"}, declarations={"ID_900"})
    assert [o.kind for o in operands.parse_list("ID_5, ID_900")] == ["ssa_name", "decl"]


@settings(derandomize=True, max_examples=300, database=None)
@given(st.text('_1, >"\\[]()', max_size=12))
def test_a_string_is_one_operand_whatever_it_holds(text):
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    _, address, _ = parser().parse_list(f'_1, &"{escaped}", _1')
    assert address.parts[0].value == escaped


@settings(derandomize=True, max_examples=500, database=None)
@given(
    st.lists(st.sampled_from([*'&([{."', "_1", "xD_2", "->", "__MEM <", "_Literal ("]), max_size=6)
)
def test_an_unfinished_operand_is_refused(pieces):
    with pytest.raises(NotUnderstood):
        parser().parse("".join(pieces) + "[")
