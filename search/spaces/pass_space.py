"""Defines the space of LLVM's passes."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from featlog.extractor import FeatlogError
from featlog.extractor.project import LLVM_IR, C, Unit
from featlog.extractor.toolchain import open_to_passes

from ..measuring.equipment import Equipment
from ..measuring.program_builder import Build
from ..measuring.sandbox import TrialError
from ..measuring.unit_flags import assembler_folders, clang_flags, spelled_source
from ..objectives import SIZES, Configuration
from ..workload import Workload
from .sequences.alphabets import LLVM, SequenceSpace
from .sequences.llvm_passes import DEFAULT, opt_arguments
from .sequences.llvm_tools import Llvm, count_instructions, find_llvm, without_comments
from .sequences.sequence_space import Sequences
from .sequences.staged_builder import StagedBuilder, digest_of

LLC_FLAGS = ("-O3", "-filetype=obj", "-relocation-model=pic")
_NO_PASSES = "-disable-llvm-passes"


class PassSpace(Sequences):
    name = "passes"
    languages = (C, LLVM_IR)
    separator = " "
    baseline_compiler = "clang"

    @cached_property
    def _llvm(self) -> Llvm:
        return find_llvm(self.lab.sandbox)

    @property
    def version(self) -> str:
        return f"clang {self._llvm.version}"

    @property
    def words(self) -> SequenceSpace:
        return replace(LLVM, words=self._llvm.passes)

    def builder(self, workload: Workload) -> "PassBuilder":
        return PassBuilder(workload, self.lab, self._llvm)


class PassBuilder(StagedBuilder):
    """Runs passes over a program's IR, which clang makes once unless it is given.

    For speed they follow the level's pipeline, which no twenty passes can replace. For size they
    take its place, since it makes code grow in ways that no later pass undoes.
    """

    suffix = ".ll"

    def __init__(self, workload: Workload, lab: Equipment, llvm: Llvm) -> None:
        super().__init__(workload, lab)
        self._llvm = llvm

    def build(self, flags: Sequence[str], folder: Path, seconds: float) -> Build:
        if self._objective != "ir-size":
            return super().build(flags, folder, seconds)
        units = self.workload.units
        texts = list(self._cores.map(lambda unit: self.text(unit, flags, seconds), units))
        # Code is generated only to check the output.
        files = [folder / f"{number}.o" for number in range(len(units)) if self.workload.run]
        for unit, text, file in zip(units, texts, files, strict=False):
            self._make_object(unit, text, file, seconds)
        return Build(tuple(files), digest_of(texts), sum(map(count_instructions, texts)))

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
        (level,) = self._level
        if self._objective not in SIZES or not sequence:
            return [level], opt_arguments(sequence, level)
        if sequence[0] == DEFAULT:
            return [level], opt_arguments(sequence[1:], level)
        return [level, "-Xclang", _NO_PASSES], opt_arguments(sequence, level, False)

    def advice(self, sequence: Configuration) -> Iterator[str]:
        for_clang, for_opt = map(shlex.join, self.steps(sequence))
        start = f"the IR of `clang {for_clang}`"
        if self.workload.languages == [LLVM_IR]:
            start = f"your IR, as `clang {for_clang}` would leave it,"
        yield f"this is {start} after `opt {for_opt}`; compile it with `llc {' '.join(LLC_FLAGS)}`"
        if self.workload.run is None:
            yield "the program was not run, and passes can miscompile; give --run"

    def _front_end(self, unit: Unit, flags: Sequence[str], seconds: float) -> Path:
        path = self._kept / f"{self.workload.units.index(unit)}{''.join(flags)}.bc"
        with self._locks[path]:
            if not path.exists() and unit.language == LLVM_IR:
                self._prepare(unit, flags, path, seconds)
            elif not path.exists():
                target = [f"--target={self._compiler.target}", "-fPIE"]
                words = [self._llvm.clang, *target, *flags, *clang_flags(unit), "-emit-llvm", "-c"]
                self._run([*words, spelled_source(unit), "-o", path], unit.directory, seconds)
        return path

    def _prepare(self, unit: Unit, flags: Sequence[str], path: Path, seconds: float) -> None:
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
