"""Lists the words that sequences are made of: source transformations, or LLVM's passes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featlog.extractor.project import a_few
from featlog.learner import ABSENT, Distribution, Floats, Integers, distributions
from featlog.transforms import TRANSFORMATIONS

from ...objectives import Configuration
from .llvm_passes import PASSES


@dataclass(frozen=True)
class SequenceSpace:
    """Holds the sequences of up to `length` words. Random ones have the full length."""

    name: str
    words: tuple[str, ...]
    length: int

    @property
    def sizes(self) -> Integers:
        return np.full(self.length, len(self.words))

    def decode(self, genes: Sequence[int]) -> Configuration:
        return tuple([self.words[gene] for gene in genes if gene != ABSENT])

    def encode(self, sequences: Sequence[Configuration]) -> Integers:
        genes = np.full((len(sequences), self.length), ABSENT)
        for row, sequence in zip(genes, sequences, strict=True):
            row[: len(sequence)] = [self._numbers[word] for word in sequence]
        return genes

    def counts(self, sequences: Sequence[Configuration]) -> Floats:
        is_word = self.encode(sequences)[:, :, None] == np.arange(len(self.words))
        counts: Floats = is_word.sum(axis=1, dtype=float)
        return counts

    def learn(self, good: Sequence[Configuration], focus: str) -> Distribution:
        learn = distributions.markov if focus == "markov" else distributions.iid
        return learn(self.encode(good), len(self.words), self.length)

    def usable(self, sequences: Sequence[Configuration], notes: list[str]) -> list[Configuration]:
        if unknown := sorted({word for each in sequences for word in each} - set(self.words)):
            notes.append(f"dropped what is not in the space `{self.name}`: {a_few(unknown)}")
        kept = [tuple(word for word in each if word in self._numbers) for each in sequences]
        if any(len(each) > self.length for each in kept):
            notes.append(f"cut the sequences that are longer than {self.length}")
        return [each[: self.length] for each in kept]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}


SOURCE = SequenceSpace("source", tuple(TRANSFORMATIONS), 5)
LLVM = SequenceSpace("passes", tuple(PASSES), 20)
