"""Measures a learner: the share of the available gain that it reaches on groups it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupKFold

from .array_types import Floats, Integers, as_table

_RESAMPLES = 2000


class Estimate(NamedTuple):
    """Holds a fraction and its 95% interval. NaN stands for what the data cannot tell."""

    value: float
    low: float
    high: float


def folds(groups: ArrayLike, count: int = 10) -> list[tuple[Integers, Integers]]:
    names, codes = np.unique(np.asarray(groups), return_inverse=True)
    if len(names) < 2:
        raise ValueError(f"holding groups out needs at least 2 of them, not {len(names)}")
    if count < 2:
        raise ValueError(f"there must be at least 2 folds, not {count}")
    return list(GroupKFold(min(count, len(names))).split(codes, groups=codes))


def available_gain(gains: ArrayLike) -> Floats:
    best: Floats = _benefits(gains).max(axis=1)
    return best


def best_so_far(gains: ArrayLike, choices: ArrayLike, tries: Sequence[int]) -> Floats:
    """Gives programs x tries: the best gain among that many of each program's first `choices`.

    The default build can be kept, so a loss, a failure or an unmeasured choice counts as 0.
    """
    benefits, order = _benefits(gains), np.asarray(choices)
    counts = _counts(tries, benefits)
    if order.ndim != 2 or len(order) != len(benefits) or order.shape[1] < max(counts):
        raise ValueError(
            f"choices must be {len(benefits)} programs x at least {max(counts)} tries, "
            f"but its shape is {order.shape}"
        )
    if order.dtype.kind not in "iu" or ((order < 0) | (order >= benefits.shape[1])).any():
        raise ValueError(f"choices must be indices from 0 to {benefits.shape[1] - 1}")
    return np.maximum.accumulate(np.take_along_axis(benefits, order, axis=1), axis=1)[:, counts - 1]


def random_best_so_far(gains: ArrayLike, tries: Sequence[int]) -> Floats:
    """Gives the exact mean of `best_so_far` over all orders of the configurations."""
    benefits = _benefits(gains)
    counts = _counts(tries, benefits)
    left = np.arange(benefits.shape[1], 0, -1)[:, None]
    # Going down from the best: the chance that one is drawn, given that no better one was.
    drawn = np.minimum(counts / left, 1)
    none_better = np.cumprod(np.vstack([np.ones(len(counts)), 1 - drawn[:-1]]), axis=0)
    expected: Floats = np.sort(benefits, axis=1)[:, ::-1] @ (drawn * none_better)
    return expected


def share(reached: ArrayLike, available: ArrayLike, groups: ArrayLike, seed: int = 0) -> Estimate:
    """Divides the summed gain by the summed best gain. Each argument has a value per program.

    The interval resamples whole groups, since the programs of one are alike.
    """
    gain, best = np.asarray(reached, dtype=float), np.asarray(available, dtype=float)
    labels = np.asarray(groups)
    if gain.ndim != 1 or not gain.shape == best.shape == labels.shape:
        raise ValueError(
            "reached, available and groups must each have one value for each program, "
            f"but their shapes are {gain.shape}, {best.shape} and {labels.shape}"
        )
    if not best.sum() > 0:
        return Estimate(np.nan, np.nan, np.nan)
    value = float(gain.sum() / best.sum())
    names, codes = np.unique(labels, return_inverse=True)
    if len(names) < 2:
        return Estimate(value, np.nan, np.nan)
    draws = np.random.default_rng(seed).integers(len(names), size=(_RESAMPLES, len(names)))
    gains, bests = (np.bincount(codes, each)[draws].sum(axis=1) for each in (gain, best))
    low, high = np.percentile(gains[bests > 0] / bests[bests > 0], [2.5, 97.5])
    return Estimate(value, float(low), float(high))


def share_difference(
    reached: ArrayLike, other: ArrayLike, available: ArrayLike, groups: ArrayLike, seed: int = 0
) -> Estimate:
    if np.shape(reached) != np.shape(other):
        raise ValueError(f"the methods' shapes differ: {np.shape(reached)} and {np.shape(other)}")
    return share(np.subtract(reached, other), available, groups, seed)


def _benefits(gains: ArrayLike) -> Floats:
    return np.fmax(as_table(gains, "gains", "configurations"), 0)


def _counts(tries: Sequence[int], benefits: Floats) -> Integers:
    if not len(tries) or min(tries) < 1:
        raise ValueError(f"tries must be one or more numbers from 1 up, not {list(tries)}")
    counts: Integers = np.minimum(tries, benefits.shape[1])
    return counts
