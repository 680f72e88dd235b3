"""The stored trials of the two sequence spaces, and the models that are made of them."""

import io
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from benchmarks.shared import ROOT
from featlog.datalog.fact_export import write_file
from featlog.search.objectives import Configuration
from featlog.search.spaces.sequences.alphabets import SequenceSpace
from featlog.search.stored_model import Model

DATA = ROOT / "benchmarks" / "data"
FORMAT_VERSION = 1
COMPILERS = {"x86-64": "gcc", "mips": "mipsel-linux-gnu-gcc"}
FAILED = -1
"""A count of 0 is a trial that was not made."""
NOBODY = -1

SHORT = 3


def gains_of(counts: np.ndarray, baselines: np.ndarray) -> np.ndarray:
    gains = np.log(baselines / np.maximum(counts, 1))
    return np.select([counts == FAILED, counts == 0], [-np.inf, np.nan], gains)


@dataclass(frozen=True)
class Stored:
    """Arrays in an .npz file. Genes are numbers of `words`."""

    kind: ClassVar[str]
    programs: np.ndarray
    words: np.ndarray

    @classmethod
    def path(cls, target: str) -> Path:
        return DATA / f"{cls.kind}-{target}.npz"

    @classmethod
    def load(cls, target: str) -> Self:
        with np.load(cls.path(target), allow_pickle=False) as stored:
            if (version := int(stored["format_version"])) != FORMAT_VERSION:
                raise SystemExit(f"{cls.path(target)}: format {version}, not {FORMAT_VERSION}")
            return cls(**{each.name: stored[each.name] for each in fields(cls)})

    def save(self, target: str) -> None:
        content = io.BytesIO()
        arrays = {each.name: getattr(self, each.name) for each in fields(self)}
        np.savez_compressed(content, format_version=FORMAT_VERSION, **arrays)
        write_file(self.path(target), content.getvalue())


@dataclass(frozen=True)
class SmallSpace(Stored):
    """Every distinct source that up to `length` transformations make of each program."""

    kind = "source"
    length: np.ndarray
    starts: np.ndarray
    """For each program, the number of its own source. Its other sources follow."""
    successors: np.ndarray
    """Sources x words."""
    counts: np.ndarray
    """Of each source's instructions."""
    unrolled: np.ndarray
    """Each program's count with -funroll-loops."""

    @cached_property
    def space(self) -> SequenceSpace:
        return SequenceSpace(self.kind, tuple(self.words.tolist()), int(self.length))

    @cached_property
    def source_gains(self) -> np.ndarray:
        sizes = np.diff([*self.starts, len(self.counts)])
        return gains_of(self.counts, np.repeat(self.counts[self.starts], sizes))

    @cached_property
    def everything(self) -> tuple[list[Configuration], np.ndarray]:
        """All the sequences, shortest first, and programs x sequences: their gains."""
        level, sources = [()], self.starts[:, None]
        sequences, tables = [], []
        for _ in range(self.space.length):
            level = [(*each, word) for each in level for word in self.space.words]
            sources = self.successors[sources].reshape(len(self.starts), -1)
            sequences += level
            tables.append(self.source_gains[sources])
        return sequences, np.hstack(tables)

    def model(self, like: Model, rows: Sequence[int]) -> Model:
        """The short sequences, and each program's best. Of those that gain alike, one stands."""
        sequences, gains = self.everything
        gains, short = gains[rows], bisect_right(sequences, SHORT, key=len)
        distinct = np.unique(gains[:, :short], axis=1, return_index=True)[1]
        kept = np.union1d(distinct, gains.argmax(axis=1))
        return narrowed(like, rows, [sequences[each] for each in kept], gains[:, kept])


@dataclass(frozen=True)
class LargeSpace(Stored):
    """The training trials in the space of passes."""

    kind = "passes"
    baselines: np.ndarray
    genes: np.ndarray
    finders: np.ndarray
    """The program whose own search found each sequence. NOBODY's were drawn at random."""
    counts: np.ndarray
    """Programs x sequences."""
    unrolled: np.ndarray
    """Each program's count with the pass loop-unroll alone."""

    @cached_property
    def space(self) -> SequenceSpace:
        return SequenceSpace(self.kind, tuple(self.words.tolist()), self.genes.shape[1])

    @cached_property
    def gains(self) -> np.ndarray:
        return gains_of(self.counts, self.baselines[:, None])

    def model(self, like: Model, rows: Sequence[int], random_only: bool = False) -> Model:
        """What other programs found is left out with them."""
        kept = np.isin(self.finders, [NOBODY, *([] if random_only else rows)])
        sequences = [self.space.decode(each) for each in self.genes[kept]]
        return narrowed(like, rows, sequences, self.gains[rows][:, kept])


@dataclass(frozen=True)
class Searches(Stored):
    """The trials of searches, in order: methods x programs x repeats x evaluations."""

    kind = "passes-searches"
    methods: np.ndarray
    baselines: np.ndarray
    genes: np.ndarray
    counts: np.ndarray

    def reached(self) -> dict[str, np.ndarray]:
        """For each method, programs x evaluations: the best gain so far, in the repeats' mean."""
        gains = gains_of(self.counts, self.baselines[:, None, None])
        best = np.maximum.accumulate(np.maximum(gains, 0), axis=-1)
        means = np.ma.masked_invalid(best).mean(axis=2).filled(np.nan)
        return dict(zip(self.methods.tolist(), means, strict=True))


@dataclass(frozen=True)
class SizeSearches(Searches):
    kind = "ir-size-searches"


def narrowed(
    like: Model, rows: Sequence[int], sequences: Sequence[Configuration], gains: np.ndarray
) -> Model:
    names = ("programs", "families", "default_builds")
    labels = {name: tuple(getattr(like, name)[row] for row in rows) for name in names}
    features = like.features[rows]
    return replace(like, **labels, features=features, configurations=tuple(sequences), gains=gains)


def all_but(row: int, count: int) -> list[int]:
    return [each for each in range(count) if each != row]
