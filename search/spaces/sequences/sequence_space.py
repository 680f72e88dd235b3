"""Has the base class of the spaces `source` and `passes`, whose configurations are sequences."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import ClassVar

from featlog.datalog import write_file
from featlog.extractor import FeatlogError, check_output
from featlog.extractor.project import LLVM_IR, a_few
from featlog.transforms import include_hint

from ...measuring.bench import Bench, UnusableProgramError
from ...objectives import DEFAULT_BUILDS, Configuration
from ...output_paths import check_folder, free_name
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
from .sequence_advice import SequenceAdvice
from .staged_builder import StagedBuilder


class Sequences(Space):
    samplers: ClassVar[Sequence[str]] = ("random",)
    languages: ClassVar[Sequence[str]]
    separator: ClassVar[str]

    @property
    @abstractmethod
    def words(self) -> SequenceSpace: ...

    def default(self, workload: Workload) -> Configuration:
        return ()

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
        builder, units = bench.builder, bench.workload.units
        assert isinstance(builder, StagedBuilder)
        targets = _targets(bench.workload, builder.suffix, output, paths)

        def hand_over(winner: Configuration | None, notes: list[str]) -> Outcome:
            sequence = _trimmed(winner or (), builder)
            # Whoever names a file expects one, even if it is no different.
            if written := list(map(str, targets)) if sequence or output else []:
                notes.append(f"wrote {a_few(written)}")
                for unit, target in zip(units, targets, strict=True):
                    write_file(target, text := builder.text(unit, sequence, self.lab.timeout))
                    if hint := include_hint(text.decode(errors="replace"), unit.source, target):
                        notes.append(hint)
                notes += builder.advice(sequence)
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


def _targets(work: Workload, suffix: str, output: Path | None, paths: Sequence[str]) -> list[Path]:
    """Checks `output`, which is a file for a program of one file, and otherwise a folder."""
    sources = [unit.source for unit in work.units]
    if len(sources) == 1:
        if output:
            check_output(output, [suffix], sources)
        return [output or free_name(sources[0].stem, suffix, paths)]
    output = output or free_name(work.root.name, "", paths)
    check_folder(output, "the program has several files")
    targets = [(output / work.file_name(unit)).with_suffix(suffix) for unit in work.units]
    for target in targets:
        if target.parent.is_dir():
            check_output(target, [suffix], sources)
    return targets


def _trimmed(sequence: Configuration, builder: StagedBuilder) -> Configuration:
    program = builder.identify(sequence)
    for place in reversed(range(len(sequence))):
        if builder.identify(shorter := sequence[:place] + sequence[place + 1 :]) == program:
            sequence = shorter
    return sequence


def random_sequences(words: SequenceSpace, count: int, seed: int) -> list[Configuration]:
    return list(islice(iter(RandomSearch(words, seed=seed).ask, None), count))
