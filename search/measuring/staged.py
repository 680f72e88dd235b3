"""Builds with a sequence in two stages, and skips the second for a text that it has seen."""

import hashlib
import os
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

from featlog.extractor.errors import FeatlogError
from featlog.extractor.project import Unit
from featlog.extractor.project.languages import LLVM_IR
from featlog.extractor.toolchain.compiler import Compiler

from ..objectives import DEFAULT_BUILDS, SIZES, Configuration
from ..sequences.passes import DEFAULT, opt_arguments
from ..transforms import Version, load
from ..workload import Workload
from .building import Build, Builder
from .llvm import Llvm, count_instructions, open_to_passes, without_comments
from .sandbox import Sandbox, TrialError
from .unit_flags import assembler_folders, clang_flags, gcc_words, spelled_source

LLC_FLAGS = ("-O3", "-filetype=obj", "-relocation-model=pic")
_NO_PASSES = "-disable-llvm-passes"

# Versions share what they have worked out, and are not made for threads.
_TRANSFORMING = threading.Lock()


class StagedBuilder(Builder, ABC):
    suffix: str
    """Of the texts."""

    def __init__(
        self,
        workload: Workload,
        compiler: Compiler,
        sandbox: Sandbox,
        cores: Executor,
        objective: str,
    ) -> None:
        super().__init__(workload, compiler, sandbox, cores)
        self._objective, self._level = objective, DEFAULT_BUILDS[objective]
        self._kept = sandbox.new_folder()
        self._locks: dict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    @abstractmethod
    def text(self, unit: Unit, sequence: Sequence[str], seconds: float) -> bytes:
        """What the sequence makes of the unit."""

    def identify(self, sequence: Configuration) -> Hashable:
        """Equal for sequences that are known, without a build, to make the same program."""
        return sequence

    @abstractmethod
    def _second_stage(self, unit: Unit, text: Path, output: Path) -> list[str]: ...

    def _compile(self, unit: Unit, flags: Sequence[str], output: Path, seconds: float) -> str:
        self._make_object(unit, self.text(unit, flags, seconds), output, seconds)
        return ""

    def _make_object(self, unit: Unit, text: bytes, output: Path, seconds: float) -> None:
        kept = self._kept / f"{_digest([os.fsencode(unit.source), text])}.o"
        with self._locks[kept]:
            if not kept.exists():
                with self._sandbox.folder() as folder:
                    # The object records the file's name.
                    (path := folder / unit.source.name).write_bytes(text)
                    self._run(self._second_stage(unit, path, output), unit.directory, seconds)
                output.replace(kept)
        os.link(kept, output)


class SourceBuilder(StagedBuilder):
    """Transforms the source, and compiles it with GCC at the default level."""

    suffix = ".c"

    def __init__(
        self,
        workload: Workload,
        compiler: Compiler,
        sandbox: Sandbox,
        cores: Executor,
        objective: str,
    ) -> None:
        super().__init__(workload, compiler, sandbox, cores, objective)
        self._originals: dict[Unit, Version] = {}

    @contextmanager
    def versions(self) -> Iterator[Mapping[Unit, Version]]:
        """The files as they are. They may be transformed only inside the context."""
        with _TRANSFORMING:
            try:
                for unit in self._workload.units[len(self._originals) :]:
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
        return _digest([self.text(unit, sequence) for unit in self._workload.units])

    def _second_stage(self, unit: Unit, text: Path, output: Path) -> list[str]:
        home = os.path.join(os.path.dirname(spelled_source(unit)), "")
        as_at_home = ["-iquote", home or ".", f"-fmacro-prefix-map={text.parent}/={home}"]
        return [self._compiler.path, *self._level, *as_at_home, *gcc_words(unit, output, str(text))]


class PassBuilder(StagedBuilder):
    """Runs passes over a program's IR, which clang makes once unless it is given.

    For speed they follow the level's pipeline, which no twenty passes can replace. For size they
    take its place, since it makes code grow in ways that no later pass undoes.
    """

    suffix = ".ll"

    def __init__(
        self,
        workload: Workload,
        compiler: Compiler,
        sandbox: Sandbox,
        cores: Executor,
        objective: str,
        llvm: Llvm,
    ) -> None:
        super().__init__(workload, compiler, sandbox, cores, objective)
        self._llvm = llvm

    def build(self, flags: Sequence[str], folder: Path, seconds: float) -> Build:
        if self._objective != "ir-size":
            return super().build(flags, folder, seconds)
        units = self._workload.units
        texts = list(self._cores.map(lambda unit: self.text(unit, flags, seconds), units))
        # Code is generated only to check the output.
        files = [folder / f"{number}.o" for number in range(len(units)) if self._workload.run]
        for unit, text, file in zip(units, texts, files, strict=False):
            self._make_object(unit, text, file, seconds)
        return Build(tuple(files), _digest(texts), "", sum(map(count_instructions, texts)))

    def text(self, unit: Unit, sequence: Sequence[str], seconds: float) -> bytes:
        if unknown := [word for word in sequence if word not in self._llvm.passes]:
            raise FeatlogError(f"`{unknown[0]}` is not one of the passes")
        level_flags, opt_flags = self.steps(sequence)
        ir = self._front_end(unit, level_flags, seconds)
        with self._sandbox.folder() as folder:
            words = [self._llvm.opt, "-discard-value-names", *opt_flags, "-S", str(ir), "-o", "ir"]
            self._run(words, folder, seconds)
            return without_comments((folder / "ir").read_bytes())

    def steps(self, sequence: Sequence[str]) -> tuple[list[str], list[str]]:
        """The flags for clang, and for opt."""
        (level,) = self._level
        if self._objective not in SIZES or not sequence:
            return [level], opt_arguments(sequence, level)
        if sequence[0] == DEFAULT:
            return [level], opt_arguments(sequence[1:], level)
        return [level, "-Xclang", _NO_PASSES], opt_arguments(sequence, level, False)

    def _front_end(self, unit: Unit, flags: Sequence[str], seconds: float) -> Path:
        path = self._kept / f"{self._workload.units.index(unit)}{''.join(flags)}.bc"
        with self._locks[path]:
            if not path.exists() and unit.language == LLVM_IR:
                self._prepare(unit, flags, path, seconds)
            elif not path.exists():
                target = [f"--target={self._compiler.target}", "-fPIE"]
                words = [self._llvm.clang, *target, *flags, *clang_flags(unit), "-emit-llvm", "-c"]
                self._run([*words, spelled_source(unit), "-o", path], unit.directory, seconds)
        return path

    def _prepare(self, unit: Unit, flags: Sequence[str], path: Path, seconds: float) -> None:
        """Does to a module what clang does to its own under these flags."""
        text, opt = path.with_suffix(".ll"), self._llvm.opt
        try:
            self._run([opt, "-S", unit.source, "-o", text], unit.directory, seconds)
        except TrialError as error:
            advice = "IR needs an LLVM as new as its own, first on the PATH"
            raise TrialError(f"{error} (this is LLVM {self._llvm.version}; {advice})") from None
        text.write_bytes(open_to_passes(text.read_bytes()))
        passes = opt_arguments(() if _NO_PASSES in flags else (DEFAULT,), flags[0])
        self._run([opt, *passes, text, "-o", path], unit.directory, seconds)

    def _second_stage(self, unit: Unit, text: Path, output: Path) -> list[str]:
        folders = [f"-I={folder}" for folder in assembler_folders(unit)]
        return [self._llvm.llc, *LLC_FLAGS, *folders, str(text), "-o", str(output)]


def _digest(texts: Sequence[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(t).digest() for t in texts)).hexdigest()[:16]
