"""Defines the space of source-to-source transformations."""

import os
import threading
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from featlog.extractor import FeatlogError
from featlog.extractor.project import C, Unit
from featlog.transforms import Version, load

from ..measuring.bench import Bench
from ..measuring.equipment import Equipment
from ..measuring.sandbox import TrialError
from ..measuring.unit_flags import gcc_words, spelled_source
from ..objectives import Configuration
from ..workload import Workload
from .search_space import Samples
from .sequences.alphabets import SOURCE, SequenceSpace
from .sequences.enumeration import Enumeration, enumerate_space
from .sequences.sequence_space import Sequences
from .sequences.staged_builder import StagedBuilder, digest_of

# Versions share what they have worked out, and are not made for threads.
_TRANSFORMING = threading.Lock()


class SourceSpace(Sequences):
    name = "source"
    samplers = ("random", "all")
    languages = (C,)
    separator = ""

    @property
    def words(self) -> SequenceSpace:
        return SOURCE

    def builder(self, workload: Workload) -> "SourceBuilder":
        return SourceBuilder(workload, self.lab)

    def samples(
        self, sampler: str, count: int, length: int | None, seed: int, unsafe: bool
    ) -> Samples:
        if sampler != "all":
            return super().samples(sampler, count, length, seed, unsafe)
        words = self.shortened(length)
        return lambda bench: enumerated(bench, words).sequences


def enumerated(bench: Bench, words: SequenceSpace) -> Enumeration:
    assert isinstance(bench.builder, SourceBuilder)
    with bench.builder.versions() as originals:
        return enumerate_space(list(originals.values()), words)


class SourceBuilder(StagedBuilder):
    suffix = ".c"

    def __init__(self, workload: Workload, lab: Equipment) -> None:
        super().__init__(workload, lab)
        self._originals: dict[Unit, Version] = {}

    @contextmanager
    def versions(self) -> Iterator[Mapping[Unit, Version]]:
        """Yields the files as they are. They may be transformed only inside the context."""
        with _TRANSFORMING:
            try:
                for unit in self.workload.units[len(self._originals) :]:
                    self._originals[unit] = load(unit, self._compiler)
            except FeatlogError as error:
                raise TrialError(str(error)) from None
            yield self._originals

    def text(self, unit: Unit, sequence: Sequence[str], seconds: float = 0) -> bytes:
        with self.versions() as originals:
            version = originals[unit]
            for label in sequence:
                version = version.apply(label)
            return version.text.encode(errors="surrogateescape")

    def identify(self, sequence: Configuration) -> Hashable:
        return digest_of([self.text(unit, sequence) for unit in self.workload.units])

    def _second_stage(self, unit: Unit, text: Path, output: Path) -> list[str]:
        home = os.path.join(os.path.dirname(spelled_source(unit)), "")
        as_at_home = ["-iquote", home or ".", f"-fmacro-prefix-map={text.parent}/={home}"]
        return [self._compiler.path, *self._level, *as_at_home, *gcc_words(unit, output, str(text))]
