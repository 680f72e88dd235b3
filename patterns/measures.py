"""Turns a relation into numbers: counts, projections, and statistics of values and of counts."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from featlog.datalog import sorted_groups
from featlog.learner import Floats, Integers

from .bounded_arithmetic import distinct
from .inferred_relations import Query
from .vocabulary import Facts

STATISTICS = ("sum", "mean", "variance", "min", "max")
TALLIES = {"none": (0, 0), "one": (1, 1), "two": (2, 2), "many": (3, None)}
"""Each tally counts the keys whose number of values lies in a range."""

# A variance this small beside the squared mean is rounding.
_NEGLIGIBLE = 1e-20


class Measure(NamedTuple):
    """A measure with `keys` is a statistic of how many values of `variables` each key has.

    Without keys it counts their values, or is a statistic of one numeric variable.
    """

    statistic: str
    variables: tuple[int, ...]
    keys: tuple[int, ...] = ()


def ranges_over_blocks(query: Query, keys: Sequence[int]) -> bool:
    """A block without tuples has a count of 0. Keys of other types count only if they occur."""
    return len(keys) == 1 and query.variables[keys[0]].domain.type == "Block"


def measurements(
    facts: Facts, query: Query, functions: Integers, columns: dict[int, Integers], size: int
) -> Iterator[tuple[Measure, Floats]]:
    """Gives each measure that singles out `size` variables, with every function's value."""
    total = facts.function_count
    everything = tuple(columns)
    if size == 0:
        yield Measure("count", everything), _tally(functions, total)
        return
    for chosen in combinations(everything, size):
        domain, values = query.variables[chosen[0]]
        if size == 1 and values is not None and domain.primitive != "symbol":
            numbers = np.array(values, float)[columns[chosen[0]]]
            # The engines add in ascending order, and large values round by the order.
            order = np.argsort(numbers, kind="stable")
            for statistic, result in _statistics(numbers[order], functions[order], total):
                yield Measure(statistic, chosen), result
        owners, *rest = distinct([functions, *(columns[v] for v in chosen)])
        projected = dict(zip(chosen, rest, strict=True))
        if chosen != everything:
            yield Measure("count", chosen), _tally(owners, total)
        for keys in (keys for n in range(1, size) for keys in combinations(chosen, n)):
            counted = tuple(v for v in chosen if v not in keys)
            if ranges_over_blocks(query, keys):
                blocks = projected[keys[0]]
                at_home = blocks[facts.homes[blocks] == owners]
                counts = np.bincount(at_home, minlength=len(facts.homes))[facts.real_blocks]
                groups = facts.homes[facts.real_blocks]
            else:
                key_numbers, rows = sorted_groups([owners, *(projected[v] for v in keys)])
                counts, groups = np.bincount(key_numbers), owners[rows]
            for statistic, result in _statistics(counts.astype(float), groups, total):
                yield Measure(statistic, counted, keys), result
            for name, (least, most) in TALLIES.items():
                inside = (counts >= least) & (counts <= (np.inf if most is None else most))
                yield Measure(name, counted, keys), _tally(groups[inside], total)


def _tally(functions: Integers, total: int) -> Floats:
    return np.bincount(functions, minlength=total).astype(float)


def _statistics(values: Floats, functions: Integers, total: int) -> list[tuple[str, Floats]]:
    """Each statistic is 0 for a function without values, as a feature's default is."""
    sizes = np.bincount(functions, minlength=total)
    least, most = np.full(total, np.inf), np.full(total, -np.inf)
    np.minimum.at(least, functions, values)
    np.maximum.at(most, functions, values)
    least[sizes == 0] = most[sizes == 0] = 0
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.bincount(functions, values, total).astype(float)
        means = sums / np.maximum(sizes, 1)
        squares = np.bincount(functions, (values - means[functions]) ** 2, total)
        variances = squares / np.maximum(sizes, 1)
        variances[variances < _NEGLIGIBLE * means**2] = 0
    return list(zip(STATISTICS, (sums, means, variances, least, most), strict=True))
