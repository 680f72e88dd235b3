"""Runs random search and the genetic algorithm over any space. A distribution focuses them."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import Protocol

import numpy as np

from featlog.learner import Distribution, Floats, Integers, distributions

from .objectives import Configuration

POPULATION = 50

_ELITE = 5
_MUTATION_ODDS = 0.02
_BATCH = 64
# A space counts as used up after this many draws in a row that were all tried before.
_PATIENCE = 4096


class Strategy(Protocol):
    def ask(self) -> Configuration | None:
        """Gives the next configuration to try, or None if there is no other."""

    def tell(self, configuration: Configuration, gain: float) -> None: ...


class Genes(Protocol):
    @property
    def sizes(self) -> Integers: ...

    def decode(self, genes: Sequence[int]) -> Configuration: ...

    def learn(self, good: Sequence[Configuration], focus: str) -> Distribution: ...


def focused(
    space: Genes, focus: str, configurations: Sequence[Configuration], gains: Floats
) -> Distribution:
    return space.learn(list(compress(configurations, distributions.is_good(gains))), focus)


class RandomSearch:
    def __init__(self, space: Genes, distribution: Distribution | None = None, seed: int = 0):
        self._space, self._chance = space, np.random.default_rng(seed)
        self._draws = self._endless(distribution or distributions.uniform(space.sizes))
        self._asked: dict[Configuration, list[int]] = {}

    def ask(self) -> Configuration | None:
        return self._first_new(self._draws)

    def tell(self, configuration: Configuration, gain: float) -> None:
        pass

    def _first_new(self, candidates: Iterator[list[int]]) -> Configuration | None:
        for genes in islice(candidates, _PATIENCE):
            if (configuration := self._space.decode(genes)) not in self._asked:
                self._asked[configuration] = genes
                return configuration
        return None

    def _endless(self, distribution: Distribution) -> Iterator[list[int]]:
        while True:
            yield from distribution.sample(_BATCH, self._chance).tolist()


class GeneticSearch(RandomSearch):
    """The first generation is drawn. Later ones are the best tenth, and children of fit parents."""

    def __init__(self, space: Genes, distribution: Distribution | None = None, seed: int = 0):
        super().__init__(space, distribution, seed)
        self._sizes = space.sizes
        self._parents: list[list[int]] = []
        self._generation: list[tuple[float, list[int]]] = []

    def ask(self) -> Configuration | None:
        return self._first_new(self._mutants(self._child())) if self._parents else super().ask()

    def tell(self, configuration: Configuration, gain: float) -> None:
        self._generation.append((gain, self._asked[configuration]))
        if len(self._generation) == POPULATION:
            self._generation.sort(key=lambda member: -member[0])
            self._parents = [genes for _, genes in self._generation]
            del self._generation[_ELITE:]

    def _child(self) -> list[int]:
        # Odds fall evenly with rank, since gains are often negative, or all but equal.
        ranks = (int(POPULATION * (1 - math.sqrt(1 - x))) for x in self._chance.random(2))
        mother, father = (self._parents[rank] for rank in ranks)
        cut = self._chance.integers(1, max(len(mother), 2))
        child = mother[:cut] + father[cut:]
        for place in np.flatnonzero(self._chance.random(len(child)) < _MUTATION_ODDS):
            child[place] = int(self._chance.integers(self._sizes[place]))
        return child

    def _mutants(self, genes: list[int]) -> Iterator[list[int]]:
        while True:
            yield genes.copy()
            place = self._chance.integers(len(genes))
            genes[place] = int(self._chance.integers(self._sizes[place]))
