"""The NumPy engine's indexes, held against Python's sets, and its way back to DuckDB."""

import numpy as np
import pytest
from datalog_harness import solve
from hypothesis import given, settings, strategies as st

from featlog.datalog import EvaluationError, Limits
from featlog.datalog.engines.numpy.row_keys import Index, distinct_rows, groups_of

VALUES = st.sampled_from([0, 1, 2, -1, 5000, 2**30, -(2**30), 2**40, 2**63 - 1, -(2**63)])


def rows_of_width(width):
    return st.lists(st.tuples(*[VALUES] * width), min_size=1, max_size=12)


def columns_of(rows):
    return [np.array(column, np.int64) for column in zip(*rows, strict=True)]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 4).flatmap(lambda width: st.tuples(*[rows_of_width(width)] * 2)))
def test_keys_of_any_spread(both):
    rows, others = both
    others += rows[::2]
    index = Index(columns_of(rows), 0)
    keys = index.keys_of(columns_of(others))
    left, right = index.pairs(keys, index.count(keys))
    assert sorted(zip(range(len(others)) if left is None else left, right, strict=True)) == [
        (a, b) for a, one in enumerate(others) for b, two in enumerate(rows) if one == two
    ]
    kept = distinct_rows(columns_of(others))
    assert sorted(others if kept is None else [others[k] for k in kept]) == sorted(set(others))
    groups, chosen = groups_of(columns_of(others))
    assert [others[chosen[k]] for k in groups] == others and len(chosen) == len(set(others))


@pytest.mark.parametrize("spread", [1, 10**6, 2**50])
@pytest.mark.parametrize("disorder", [5, 10**4])
def test_many_keys_in_rough_order_or_in_none(spread, disorder):
    chance = np.random.default_rng(0)
    columns = [(np.arange(3000) // 4 + chance.integers(0, 2, 3000)) * spread for _ in range(2)]
    order = np.argsort(np.arange(3000) + chance.integers(0, disorder, 3000))
    columns = [column[order] for column in columns]
    rows = list(zip(*columns, strict=True))
    assert sorted(rows[k] for k in distinct_rows(columns)) == sorted(set(rows))
    groups, chosen = groups_of(columns)
    assert [rows[chosen[k]] for k in groups] == rows and len(chosen) == len(set(rows))


def test_a_join_that_does_not_fit_is_streamed():
    rules = """
        .decl n(x: number)  n(x) :- x = range(0, 2000).
        .decl pairs(k: number)  pairs(k) :- k = count : { n(x), n(y), x < y }.
    """
    how = {"outputs": ["pairs"], "limits": Limits(memory_mb=100)}
    assert solve(rules, **how) == {"pairs": {(2000 * 1999 // 2,)}}
    with pytest.raises(EvaluationError, match="memory limit"):
        solve(rules, engine="numpy", **how)
