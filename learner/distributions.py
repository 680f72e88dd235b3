"""Models where good configurations lie, with the IID and Markov models of Agakov et al.

A configuration is a row of genes, each the number of a word. Short sequences end in `ABSENT`.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .array_types import Floats, Integers

ABSENT = -1

_GOOD_SHARE = 0.95
# Smoothing leaves this part of the genes to chance, but no more than a few of a long row.
_UNIFORM_SHARE = 0.1
_UNIFORM_GENES = 2


class Distribution(Protocol):
    def sample(self, count: int, chance: np.random.Generator) -> Integers: ...


@dataclass(frozen=True)
class Independent:
    odds: Floats
    """The odds have a row for each position, and a column for each word."""

    def sample(self, count: int, chance: np.random.Generator) -> Integers:
        return _draw(np.broadcast_to(self.odds, (count, *self.odds.shape)), chance)


@dataclass(frozen=True)
class Markov:
    first: Floats
    transitions: Floats
    length: int

    def sample(self, count: int, chance: np.random.Generator) -> Integers:
        columns = [_draw(np.tile(self.first, (count, 1)), chance)]
        while len(columns) < self.length:
            columns.append(_draw(self.transitions[columns[-1]], chance))
        return np.stack(columns, axis=1)


def is_good(gains: Floats) -> NDArray[np.bool_]:
    """Tells which configurations save at least 95% of what the best one saves, if any saves."""
    savings = -np.expm1(-np.fmax(gains, 0))
    good: NDArray[np.bool_] = (savings > 0) & (savings >= _GOOD_SHARE * savings.max(initial=0))
    return good


def uniform(sizes: Integers) -> Independent:
    return Independent((np.arange(sizes.max()) < sizes[:, None]) / sizes[:, None])


def by_position(good: Integers, sizes: Integers) -> Independent:
    even = uniform(sizes).odds
    counts = np.array([_counts(column, even.shape[1]) for column in good.T])
    return Independent(_smoothed(counts, even, len(sizes)))


def iid(good: Integers, size: int, length: int) -> Independent:
    """A word is as likely as it is frequent in the good sequences, wherever it stands."""
    odds = _smoothed(_counts(good, size), np.full(size, 1 / size), length)
    return Independent(np.tile(odds, (length, 1)))


def markov(good: Integers, size: int, length: int) -> Markov:
    """A word's odds depend on the word before it."""
    before, after = good[:, :-1], good[:, 1:]
    pairs = _counts((before * size + after)[after != ABSENT], size * size).reshape(size, size)
    # One made-up IID observation in each row speaks where the good sequences say little.
    frequencies = _counts(good, size) / max((good != ABSENT).sum(), 1)
    even = np.full(size, 1 / size)
    return Markov(
        _smoothed(_counts(good[:, :1], size) + frequencies, even, length),
        _smoothed(pairs + frequencies, even, length),
        length,
    )


def _counts(genes: Integers, size: int) -> Floats:
    return np.bincount(genes[genes != ABSENT], minlength=size).astype(float)


def _smoothed(counts: Floats, even: Floats, length: int) -> Floats:
    totals = counts.sum(axis=-1, keepdims=True)
    share = np.where(totals > 0, min(_UNIFORM_SHARE, _UNIFORM_GENES / length), 1)
    odds: Floats = (1 - share) * counts / np.where(totals > 0, totals, 1) + share * even
    return odds


def _draw(odds: Floats, chance: np.random.Generator) -> Integers:
    sums = odds.cumsum(axis=-1)
    drawn: Integers = (sums <= chance.random((*sums.shape[:-1], 1)) * sums[..., -1:]).sum(axis=-1)
    return drawn
