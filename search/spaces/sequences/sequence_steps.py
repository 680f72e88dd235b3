"""Extends tries by one word, by what that word added to the sequences of training programs."""

from collections.abc import Iterator, Sequence

import numpy as np

from featlog.learner import Floats

from ...objectives import Configuration
from .alphabets import SequenceSpace

# How often a word does on a new program what any other word did in training.
_NOVELTY = 0.1
_LEAST_PART_WITH_PREFIX = 0.5
_MOST_PARENTS = 32


class Steps:
    """Learns from the sequences whose prefix was measured too, unless those are the fewer.

    A step that changed nothing is left out, since the search sees for itself where a word does not
    fire. So a word that rarely fires is not taken for one that rarely pays.
    """

    def __init__(
        self,
        space: SequenceSpace,
        sequences: Sequence[Configuration],
        gains: Floats,
        weights: Floats,
    ) -> None:
        self._space = space
        self._changes, self._odds = np.empty(0), np.empty((len(space.words), 0))
        columns = {(): -1} | {each: column for column, each in enumerate(sequences) if each}
        longer = [each for each in columns if each and each[:-1] in columns]
        if len(longer) < _LEAST_PART_WITH_PREFIX * len(sequences):
            return
        padded = np.hstack([gains, np.zeros((len(gains), 1))])
        before = padded[:, [columns[each[:-1]] for each in longer]]
        after = padded[:, [columns[each] for each in longer]]
        # Undoing a loss says little of what a word adds to a try that is worth extending.
        programs, steps = np.nonzero((before >= 0) & (after != before) & ~np.isnan(after))
        if not len(steps):
            return
        self._changes = after[programs, steps] - before[programs, steps]
        words = space.encode([each[-1:] for each in longer])[steps, 0]
        # A program has one say on each word, however many steps it has of it.
        alike = np.unique(programs * len(space.words) + words, return_inverse=True)[1]
        own = np.zeros((len(space.words), len(steps)))
        own[words, np.arange(len(steps))] = weights[programs] / np.bincount(alike)[alike]
        own /= np.maximum(own.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        self._odds = (1 - _NOVELTY) * own + _NOVELTY * own.sum(axis=0) / own.sum()

    def promising(self, tries: Sequence[tuple[float, Configuration]]) -> Iterator[Configuration]:
        gains, parents = zip((0.0, ()), *tries[:_MOST_PARENTS], strict=True)
        improvements = np.maximum(np.array(gains)[:, None] + self._changes - max(gains), 0)
        promises = improvements @ self._odds.T
        for place in np.argsort(-promises, axis=None, kind="stable")[: np.count_nonzero(promises)]:
            parent, word = divmod(int(place), len(self._space.words))
            if len(parents[parent]) < self._space.length:
                yield (*parents[parent], self._space.words[word])
