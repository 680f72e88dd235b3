"""Spells flags as rows of numbers, for the strategies that work on any space."""

from collections.abc import Sequence

import numpy as np

from featlog.learner import Distribution, Integers, distributions

from ...objectives import Configuration
from .gcc_settings import LEVEL, Setting, consistent


class FlagGenes:
    def __init__(self, settings: Sequence[Setting]) -> None:
        self._choices = [
            each.words if each.name == LEVEL else ("", *each.words) for each in settings
        ]

    @property
    def sizes(self) -> Integers:
        return np.array([len(words) for words in self._choices])

    def decode(self, genes: Sequence[int]) -> Configuration:
        chosen = (words[gene] for words, gene in zip(self._choices, genes, strict=True))
        return consistent([word for word in chosen if word])

    def learn(self, good: Sequence[Configuration], focus: str) -> Distribution:
        """Flags have no order, so they are independent whatever the focus."""
        genes = np.zeros((len(good), len(self._choices)), np.int64)
        for row, present in zip(genes, map(set, good), strict=True):
            for place, words in enumerate(self._choices):
                row[place] = next((n for n, word in enumerate(words) if word in present), 0)
        return distributions.by_position(genes, self.sizes)
