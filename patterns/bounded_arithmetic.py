"""Joins, multiplies and sums integer columns, and refuses to grow past a limit."""

from collections.abc import Sequence

import numpy as np

from featlog.datalog import Index, sorted_groups
from featlog.learner import Integers

# Just under 2^63, by more than the rounding of the floats that are checked against it.
_LARGEST = 9.2e18


class TooManyRowsError(Exception):
    pass


def distinct(columns: Sequence[Integers]) -> list[Integers]:
    _, rows = sorted_groups(columns)
    return [column[rows] for column in columns]


def matching_rows(
    left: Sequence[Integers], right: Sequence[Integers], max_rows: int
) -> tuple[Integers, Integers]:
    if not len(right[0]):
        return right[0], right[0]
    index = Index(right, len(left[0]))
    keys = index.keys_of(left)
    if (total := index.count(keys)) > max_rows:
        raise TooManyRowsError
    ours, theirs = index.pairs(keys, total)
    return np.arange(total) if ours is None else ours, theirs


def exact_product(left: Integers, right: Integers) -> Integers:
    may_overflow = int(left.max(initial=0)) * int(right.max(initial=0)) > _LARGEST
    if may_overflow and (left.astype(float) * right).max() > _LARGEST:
        raise OverflowError
    return left * right


def exact_sums(values: Integers, groups: Integers, size: int) -> Integers:
    """Sums each group. It raises `OverflowError` unless the total fits too, for roll-ups."""
    if values.sum(dtype=float) > _LARGEST:
        raise OverflowError
    sums = np.zeros(size, np.int64)
    np.add.at(sums, groups, values)
    return sums
