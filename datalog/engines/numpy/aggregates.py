"""Reduces the bindings to one value for each group; see "Aggregates" in docs/engine.md."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import core
from .. import faults
from .bindings import NO_FAULT, Bindings, first_faults
from .column_terms import Terms, magnitude
from .evaluation_state import typed
from .row_keys import Integers, groups_of
from .tuples import Tuples

_EXACT_IN_FLOATS = 2**53


class Totals(NamedTuple):
    groups: Tuples
    values: Integers
    faults: Integers | None


def totals_of(step: core.Aggregate, rows: Bindings, terms: Terms) -> Totals:
    """Reduces the rows of each group to one value. There must be at least one row."""
    keys = [rows.columns[variable.name] for variable in step.group]
    numbers, chosen = groups_of(keys) if keys else (np.zeros(rows.size, np.int64), np.arange(1))
    size, failed = len(chosen), None
    found: list[Integers] = []
    if rows.faults is not None:
        found.append(np.full(size, NO_FAULT))
        np.maximum.at(found[0], numbers, rows.faults)
    if step.target is None:
        values = np.bincount(numbers)
    else:
        primitive = terms.primitives[step.target.name]
        targets = typed(rows.columns[step.target.name], primitive)
        if step.function in ("min", "max"):
            values = targets[chosen]
            (np.minimum if step.function == "min" else np.maximum).at(values, numbers, targets)
        elif primitive == "float":
            values = _float_sums(numbers, targets)
            values = (values / np.bincount(numbers) if step.function == "mean" else values) + 0.0
            failed, cause = np.isnan(values), faults.NOT_A_NUMBER
        else:
            values, failed = _integer_sums(numbers, targets, size)
            cause = faults.OVERFLOW
    if failed is not None and failed.any():
        found.append(np.where(failed, terms.fault(cause, step.at), NO_FAULT))
    groups = Tuples([key[chosen] for key in keys], size)
    return Totals(groups, values.view(np.int64), first_faults(found) if found else None)


def _float_sums(numbers: Integers, values: Any) -> Any:
    is_exact = (
        magnitude(values) * len(values) < _EXACT_IN_FLOATS and (values == np.rint(values)).all()
    )
    order = slice(None) if is_exact else values.argsort()
    return np.bincount(numbers[order], values[order])


def _integer_sums(numbers: Integers, values: Any, size: int) -> tuple[Any, Any]:
    """Gives each group's sum, and a mask of the sums that overflow if any can."""
    limits = np.iinfo(values.dtype)
    is_safe = magnitude(values) * len(values) <= limits.max
    sums = np.zeros(size, values.dtype if is_safe else object)
    np.add.at(sums, numbers, values.astype(sums.dtype, copy=False))
    if is_safe:
        return sums, None
    failed = (sums < limits.min) | (sums > limits.max)
    return np.where(failed, 0, sums).astype(values.dtype), failed


def with_totals(
    step: core.Aggregate, totals: Totals | None, rows: Bindings, live: frozenset[str]
) -> Bindings:
    names: Sequence[str] = [variable.name for variable in step.group]
    positions, keys = tuple(range(len(names))), [rows.columns[name] for name in names]
    places: Integers = np.zeros(rows.size, np.int64)
    is_found = np.full(rows.size, totals is not None)
    if totals and names:
        index = totals.groups.index(positions, rows.size)
        found = index.keys_of(keys)
        is_found = index.is_present[found]
        if (undefined := rows.faults_of(names)) is not None:
            is_found &= undefined == NO_FAULT
        places = np.where(is_found, index.rows[found], 0)
    values = np.where(is_found, totals.values[places], 0) if totals else places
    failed = None
    if totals and totals.faults is not None:
        failed = np.where(is_found, totals.faults[places], NO_FAULT)
    rows.bind(step.result.name, values, failed)
    return rows if step.function in ("count", "sum") else rows.where(is_found, live)
