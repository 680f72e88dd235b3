"""Builds with a sequence in two stages, and skips the second for a text that it has seen."""

import hashlib
import os
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

from featlog.extractor.project import Unit

from ...measuring.equipment import Equipment
from ...measuring.program_builder import Builder
from ...objectives import DEFAULT_BUILDS, Configuration
from ...workload import Workload


class StagedBuilder(Builder, ABC):
    suffix: str

    def __init__(self, workload: Workload, lab: Equipment) -> None:
        super().__init__(workload, lab)
        self._objective, self._level = lab.objective, DEFAULT_BUILDS[lab.objective]
        self._kept = lab.sandbox.new_folder()
        self._locks: dict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    @abstractmethod
    def text(self, unit: Unit, sequence: Sequence[str], seconds: float) -> bytes: ...

    def identify(self, sequence: Configuration) -> Hashable:
        """Gives equal values for sequences that are known to make the same program."""
        return sequence

    def advice(self, sequence: Configuration) -> Iterator[str]:
        yield from ()

    @abstractmethod
    def _second_stage(self, unit: Unit, text: Path, output: Path) -> list[str]: ...

    def _compile(self, unit: Unit, flags: Sequence[str], output: Path, seconds: float) -> None:
        self._make_object(unit, self.text(unit, flags, seconds), output, seconds)

    def _make_object(self, unit: Unit, text: bytes, output: Path, seconds: float) -> None:
        kept = self._kept / f"{digest_of([os.fsencode(unit.source), text])}.o"
        with self._locks[kept]:
            if not kept.exists():
                with self._sandbox.folder() as folder:
                    # The object records the file's name.
                    (path := folder / unit.source.name).write_bytes(text)
                    self._run(self._second_stage(unit, path, output), unit.directory, seconds)
                output.replace(kept)
        os.link(kept, output)


def digest_of(texts: Sequence[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(t).digest() for t in texts)).hexdigest()[:16]
