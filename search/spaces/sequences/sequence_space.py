"""Has the base class of the spaces `source` and `passes`, whose configurations are sequences."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import ClassVar

from featlog.extractor import FeatlogError
from featlog.extractor.project import LLVM_IR

from ...measuring.bench import Bench, UnusableProgramError
from ...objectives import DEFAULT_BUILDS, Configuration
from ...program_vectors import is_missing
from ...strategies import RandomSearch, Strategy
from ...workload import Workload
from ..search_space import (
    GUIDED,
    Handover,
    Outcome,
    Samples,
    Search,
    Space,
    built_file_by_file,
    unguided,
)
from .alphabets import SequenceSpace
from .handover import plan_handover
from .sequence_advice import SequenceAdvice
from .staged_builder import StagedBuilder


class Sequences(Space):
    samplers: ClassVar[Sequence[str]] = ("random",)
    languages: ClassVar[Sequence[str]]
    separator: ClassVar[str]

    @property
    @abstractmethod
    def words(self) -> SequenceSpace: ...

    def admitted(self, workload: Workload, notes: list[str]) -> Workload:
        if LLVM_IR not in self.languages:
            super().admitted(workload, notes)
        if others := [each for each in workload.languages if each not in self.languages]:
            raise UnusableProgramError(f"only flags can be tuned for {' or '.join(others)}")
        return built_file_by_file(self.name, workload, notes)

    def strategy(self, bench: Bench, search: Search) -> Strategy:
        assert isinstance(bench.builder, StagedBuilder)
        model, extraction, vector = search.model, search.extraction, None
        if model:
            usable = self.words.usable(model.configurations, extraction.notes)
            model = replace(model, configurations=tuple(usable))
        if model and extraction.suits([bench.workload], model.recipe):
            matrix = extraction.like([bench.workload], model.recipe)
            vector = None if is_missing(matrix)[0] else matrix[0]
        elif model:
            extraction.notes.append("the model's features are another compiler's, and are not used")
        if model and search.strategy == GUIDED:
            advice = SequenceAdvice(model, self.words, vector)
            return advice.search(bench.builder.identify, search.seed)
        return unguided(self.words, search, model, vector)

    def handover(self, bench: Bench, output: Path | None, paths: Sequence[str]) -> Handover:
        assert isinstance(bench.builder, StagedBuilder)
        files = plan_handover(bench.workload, bench.builder, output, paths)

        def hand_over(winner: Configuration | None, notes: list[str]) -> Outcome:
            sequence = files.trimmed(winner or ())
            # Whoever names a file expects one, even if it is no different.
            written = files.write(sequence, self.lab.timeout, notes) if sequence or output else []
            more: dict[str, object] = {"sequence": sequence, "output": written}
            return Outcome(self.separator.join(sequence), DEFAULT_BUILDS[self.lab.objective], more)

        return hand_over

    def samples(
        self, sampler: str, count: int, length: int | None, seed: int, unsafe: bool
    ) -> Samples:
        return random_sequences(self.shortened(length), count, seed)

    def repeated(self, earlier: Sequence[Configuration], count: int, notes: list[str]) -> Samples:
        return self.words.usable(earlier[:count], notes)

    def shortened(self, length: int | None) -> SequenceSpace:
        if length is not None and not 1 <= length <= self.words.length:
            raise FeatlogError(f"--length must be from 1 to {self.words.length}, not {length}")
        return replace(self.words, length=length or self.words.length)


def random_sequences(words: SequenceSpace, count: int, seed: int) -> list[Configuration]:
    return list(islice(iter(RandomSearch(words, seed=seed).ask, None), count))
