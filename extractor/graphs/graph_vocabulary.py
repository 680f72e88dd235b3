"""Lists the words that classify nodes and edges. A word's number is its place in its list.

Stored graphs and trained models hold these numbers, so a new word goes at the end of its list.
"""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

OTHER = "other"
NODE_CLASSES = ("type", "operation", "data_type")

_WORDS = {
    "type": "instruction variable constant other",
    "operation": """
        other add subtract multiply widening_multiply multiply_high divide exact_divide real_divide
        remainder negate absolute min max and or xor not shift_left shift_right rotate_left
        rotate_right convert to_float to_integer address pointer_add pointer_difference equal
        not_equal less less_equal greater greater_equal unordered_less unordered_less_equal
        unordered_greater unordered_greater_equal select copy constant load store call indirect_call
        internal_call branch switch return phi asm branch_equal branch_not_equal branch_less
        branch_less_equal branch_greater branch_greater_equal parameter local temporary global
        integer real string function_address function external entry exit block declaration if case
        default for while do break continue goto computed_goto label pragma empty identifier unary
        binary assign increment conditional comma cast subscript member dereference label_address
        va_arg compound_literal initializer_list statement_expression sizeof type_definition
    """,
    "data_type": """
        none other bool int8 int16 int32 int64 int128 float32 float64 long_float float pointer
        vector complex aggregate
    """,
    "edge_label": """
        control data call flow_argument flow_result flow_write flow_read other none true false eh
        abnormal parameter body item init condition step then else left right operand target value
        size base index callee argument output input cleanup
    """,
}
VOCABULARY: Mapping[str, tuple[str, ...]] = MappingProxyType(
    {name: tuple(words.split()) for name, words in _WORDS.items()}
)
FLOW_LABELS = tuple(word for word in VOCABULARY["edge_label"] if word.startswith("flow_"))

_ARRAYS = {name: pa.array(words) for name, words in VOCABULARY.items()}


def number_of(name: str, word: str) -> int:
    """Gives a word's number. The empty text is `none`, and a word that is not listed `other`."""
    words, word = VOCABULARY[name], word or "none"
    return words.index(word if word in words else OTHER)


def numbers_of(name: str, texts: pa.ChunkedArray | pa.Array) -> NDArray[np.int64]:
    distinct = pc.unique(texts)
    numbers = np.array([number_of(name, word) for word in distinct.to_pylist()], np.int64)
    return numbers.take(np.asarray(pc.index_in(texts, distinct), np.int64))


def words_of(name: str, numbers: NDArray[np.int64]) -> pa.Array:
    return _ARRAYS[name].take(numbers)
