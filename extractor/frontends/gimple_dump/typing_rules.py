"""Tells what GIMPLE's typing rules say about the operands of a statement.

The dump leaves two things open that these rules settle: which of several variables with one
name an SSA name belongs to, and whether a plain `1` is an int or a 128-bit integer.
"""

from collections.abc import Iterator

from .dump_syntax import Operand, Statement
from .dump_types import INTEGRAL, Type


def _codes(names: str) -> set[str]:
    return {f"{name}_expr" for name in names.split()}


_COMPARISONS = _codes("lt le gt ge eq ne ltgt unlt unle ungt unge uneq ordered unordered")
_ALL_ALIKE = _codes(
    "plus minus mult rdiv trunc_div ceil_div floor_div round_div exact_div trunc_mod ceil_mod "
    "floor_mod round_mod bit_and bit_ior bit_xor bit_not min max negate abs paren conj "
    "mult_highpart"
)
_RESULT_LIKE_FIRST = _codes("lshift rshift lrotate rrotate pointer_plus bit_insert")
_POINTER, _FLOAT = ("pointer",), ("float",)
# For each code, the kinds of type that the result and then the inputs can have.
_KINDS: dict[str, tuple[tuple[str, ...], ...]] = {
    "pointer_plus_expr": (_POINTER, _POINTER, INTEGRAL),
    "pointer_diff_expr": (INTEGRAL, _POINTER, _POINTER),
    "float_expr": (_FLOAT, INTEGRAL),
    "fix_trunc_expr": (INTEGRAL, _FLOAT),
    "switch": (INTEGRAL,),
}
_KINDS |= dict.fromkeys(_codes("lshift rshift"), ((*INTEGRAL, "vector"),) * 3)


def alike_operands(statement: Statement) -> list[Operand]:
    code, results, inputs = statement.code, statement.results, statement.inputs
    if code in _COMPARISONS or code in ("pointer_diff_expr", "complex_expr"):
        return inputs
    if code in _RESULT_LIKE_FIRST:
        return results + inputs[:1]
    if code in ("cond_expr", "vec_cond_expr"):
        return results + inputs[1:]
    if code in _ALL_ALIKE or code == "phi" or is_move(statement):
        return results + inputs
    return []


def is_move(statement: Statement) -> bool:
    code = statement.code
    return statement.kind == "assign" and (
        code == statement.inputs[0].kind or code.endswith(("_decl", "mem_ref"))
    )


def possible_kinds(statement: Statement) -> Iterator[tuple[Operand, tuple[str, ...]]]:
    operands = statement.results + statement.inputs
    yield from zip(operands, _KINDS.get(statement.code, ()), strict=False)
    if statement.kind == "assign" and statement.code in _COMPARISONS:
        yield operands[0], (*INTEGRAL, "vector")
    if statement.code in _ALL_ALIKE and not statement.code.startswith(("bit_", "min_", "max_")):
        yield from ((operand, (*INTEGRAL, "float", "complex", "vector")) for operand in operands)
    for operand in operands:
        if operand.kind == "real_cst" and operand in alike_operands(statement):
            yield from ((other, _FLOAT) for other in alike_operands(statement))


def signature(of: Type) -> tuple[object, ...]:
    """Gives a key that is equal for types that GIMPLE mixes without a conversion."""
    if of.kind == "pointer":
        return _POINTER
    return ("integer" if of.kind in INTEGRAL else of.kind, of.width, of.unsigned)
