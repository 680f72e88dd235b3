"""Chooses the configurations that `collect` tries."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from featlog.extractor.toolchain import Compiler

from ...objectives import Configuration
from .gcc_settings import Setting, consistent, in_force

Sampler = Callable[[Compiler, Sequence[Setting], str, random.Random], Iterator[Configuration]]

_SPARSE_SHARE = 0.1
_OTHER_LEVEL_SHARE = 0.2


def _half(
    compiler: Compiler, space: Sequence[Setting], level: str, chance: random.Random
) -> Iterator[Configuration]:
    while True:
        yield level, *(chance.choice(each.words) for each in space if each.kind == "boolean")


def _sparse(
    compiler: Compiler, space: Sequence[Setting], level: str, chance: random.Random
) -> Iterator[Configuration]:
    while True:
        own = chance.choice(space[0].words) if chance.random() < _OTHER_LEVEL_SHARE else level
        drawn = [each for each in changes(compiler, space, own) if chance.random() < _SPARSE_SHARE]
        yield own, *map(chance.choice, drawn)


def _single(
    compiler: Compiler, space: Sequence[Setting], level: str, chance: random.Random
) -> Iterator[Configuration]:
    yield from ((other,) for other in space[0].words if other != level)
    yield from ((level, word) for words in changes(compiler, space, level) for word in words)


SAMPLERS: Mapping[str, Sampler] = {"sparse": _sparse, "half": _half, "single": _single}


def sample(
    name: str, compiler: Compiler, space: Sequence[Setting], level: str, count: int, seed: int
) -> list[Configuration]:
    """A larger count gives the same configurations and more, so that a log can grow."""
    drawn = SAMPLERS[name](compiler, space, level, random.Random(seed))
    return [consistent(words) for words in islice(drawn, count)]


def changes(compiler: Compiler, space: Sequence[Setting], level: str) -> list[list[str]]:
    implied = in_force(compiler, level)
    others = ([word for word in each.words if word not in implied] for each in space[1:])
    return [words for words in others if words]
