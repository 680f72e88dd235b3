"""Builds a program with some flags, outside the user's tree."""

import hashlib
import os
import re
import shlex
import shutil
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from featlog.extractor import FeatlogError
from featlog.extractor.project import CXX, FORTRAN, Unit, flags_for_linking
from featlog.extractor.toolchain import CompileError, compiler_variables, working_folder

from ..workload import OwnBuild, Workload, by_source
from .build_size import binary_tool
from .equipment import Equipment
from .sandbox import TrialError
from .unit_flags import gcc_words, has_debug_flags, own_flags, spelled_source

_PATIENCE = 10
_SPARE_SECONDS = 10
_LIBRARIES = {CXX: "-lstdc++", FORTRAN: "-lgfortran"}
_PLACE_OR_QUOTE = re.compile(r"""\\.|['"]|\{(flags|cc)\}""")
_ERROR = re.compile(r"error\b|undefined reference|multiple definition|sorry|\*\*\*", re.IGNORECASE)
_NO_CAUSE = re.compile(r"^collect2|warning:|note:|in function", re.IGNORECASE)
# Leftovers of the user's last build would look up to date, and keep their old flags.
_NOT_COPIED = shutil.ignore_patterns(".git", "*.o", "*.lo", "*.obj")


@dataclass(frozen=True)
class Build:
    files: tuple[Path, ...]
    digest: str
    ir_instructions: int | None = None
    link_flags: Sequence[str] = ()


class Builder:
    def __init__(self, workload: Workload, lab: Equipment) -> None:
        self.workload, self.lab = workload, lab
        self._compiler, self._sandbox, self._cores = lab.compiler, lab.sandbox, lab.cores
        # A fixed date keeps __TIME__ from making equal builds differ.
        self._variables = compiler_variables() | {
            "SOURCE_DATE_EPOCH": "0",
            "TMPDIR": str(lab.sandbox.root),
        }
        self._own_build_lock = threading.Lock()
        self._has_debug_flags = not workload.build and any(map(has_debug_flags, workload.units))
        self._tree = lab.sandbox.root / f"tree{id(self)}"
        self._default_seconds: dict[Unit, float] = {}
        self.failed_units: dict[tuple[str, ...], Unit] = {}
        """Maps each configuration that failed to compile to the unit that it failed on."""
        self.trainer: Callable[[Sequence[Path]], None] | None = None
        self.link_order: Sequence[Unit] = ()

    def build(self, flags: Sequence[str], folder: Path, seconds: float) -> Build:
        if own := self.workload.build:
            with self._own_build_lock:
                files = self._run_own_build(own, flags, folder, seconds)
        else:
            units = self.workload.units
            files = [folder / f"{number}.o" for number in range(len(units))]
            each = map if len(units) == 1 else self._cores.map
            list(each(lambda x, to: self._compile_in_time(x, flags, to, seconds), units, files))
        return Build(tuple(files), self._digest(files, seconds))

    def _digest(self, files: Sequence[Path], seconds: float) -> str:
        digest = hashlib.sha256()
        for file in files:
            digest.update(hashlib.sha256(self._essence(file, seconds)).digest())
        return digest.hexdigest()[:16]

    def objects(self, build: Build) -> dict[Unit, Path]:
        return self._assembled | dict(zip(self.workload.units, build.files, strict=True))

    @cached_property
    def _assembled(self) -> dict[Unit, Path]:
        files = {unit: self._sandbox.new_folder() / "0.o" for unit in self.workload.assembly}
        for unit, file in files.items():
            Builder._compile(self, unit, (), file, self.lab.timeout)
        return files

    def link(self, build: Build, seconds: float) -> tuple[Path, ...]:
        if self.workload.build:
            return build.files
        program, objects = build.files[0].with_name("program"), self.objects(build)
        unit, link = self.workload.units[0], self.workload.link
        words = [*build.link_flags, *flags_for_linking(unit.flags, unit.directory)]
        words += [*(str(objects[each]) for each in self.link_order or objects), *link]
        if {"-nostdlib", "-nodefaultlibs"}.isdisjoint(words):
            words += [*(_LIBRARIES[x] for x in self.workload.languages if x in _LIBRARIES), "-lm"]
        if len(by_source(objects)) < len(objects):
            # Two builds of a file may be for a static and a shared library.
            words.append("-Wl,--allow-multiple-definition")
        if any("-Map" in word for word in link):  # The user's own map must stay as it is.
            words.append(f"-Wl,-Map={os.devnull}")
        if not program.exists():
            self._run([self._compiler.path, *words, "-o", program], self.workload.folder, seconds)
        return (program,)

    def fails_on(self, unit: Unit, flags: Sequence[str], seconds: float) -> bool:
        with self._sandbox.folder() as folder:
            try:
                self._compile_in_time(unit, flags, folder / "0.o", seconds)
            except TrialError:
                return True
        return False

    def _compile_in_time(self, unit: Unit, flags: Sequence[str], to: Path, seconds: float) -> None:
        """A file may take `_PATIENCE` times as long as it did in the default build."""
        start, first = time.perf_counter(), self._default_seconds.get(unit)
        limit = seconds if first is None else min(seconds, _PATIENCE * first + _SPARE_SECONDS)
        try:
            self._compile(unit, flags, to, limit)
        except TrialError as error:
            self.failed_units[tuple(flags)] = unit
            if unit.source.name in str(error) or first is None:
                raise
            raise TrialError(f"{error} in {spelled_source(unit)}") from None
        self._default_seconds.setdefault(unit, time.perf_counter() - start)

    def _compile(self, unit: Unit, flags: Sequence[str], output: Path, seconds: float) -> None:
        words = [self._compiler.path, *flags, *gcc_words(unit, output)]
        try:
            with working_folder(self._compiler, unit, own_flags) as folder:
                self._run(words, folder, seconds)
        except CompileError as error:
            raise TrialError(f"build failed: {str(error).strip().splitlines()[-1]}") from None

    def _essence(self, file: Path, seconds: float) -> bytes:
        """Debug information records the flags and the folder, so equal code would differ in it."""
        if not self._has_debug_flags:
            return file.read_bytes()
        stripped, objcopy = file.with_suffix(".stripped"), binary_tool(self._compiler, "objcopy")
        self._run([objcopy.path, "--strip-debug", file, stripped], file.parent, seconds)
        return stripped.read_bytes()

    def _run_own_build(
        self, own: OwnBuild, flags: Sequence[str], folder: Path, seconds: float
    ) -> list[Path]:
        # Always the same path, since a build may record it.
        tree = self._tree
        try:
            _copy_tree(own.folder, tree)
            for binary in own.binaries:
                (tree / binary).unlink(missing_ok=True)
            command = fill_in(own.command, {"flags": flags, "cc": [self._compiler.path]})
            self._run(["/bin/sh", "-c", command], tree, seconds)
            for binary in own.binaries:
                if not (tree / binary).is_file():
                    raise TrialError(f"build failed: the command did not make {binary}")
            return [Path(shutil.copy(tree / b, folder / b.name)) for b in own.binaries]
        finally:
            shutil.rmtree(tree, ignore_errors=True)

    def _run(self, words: Sequence[str | Path], folder: Path, seconds: float) -> None:
        finished = self._sandbox.run(words, folder, self._variables, seconds)
        if finished.status is None:
            raise TrialError(f"build timed out after {seconds:.3g} s")
        if finished.status:
            lines = [line.strip() for line in finished.messages.strip().splitlines()]
            cause = next(filter(_ERROR.search, lines), None) or "".join(lines[-1:])
            if "ld returned" in finished.messages:  # The linker has said why.
                cause = "\n".join([x for x in lines if not _NO_CAUSE.search(x)][-4:] or lines[:4])
            if "No space left on device" in finished.messages:
                raise FeatlogError(f"{self._sandbox.root.parent} is full; free it, or set TMPDIR")
            raise TrialError(f"build failed: {cause or f'status {finished.status}'}")


def fill_in(command: str, places: Mapping[str, Sequence[str]]) -> str:
    """Puts words into a shell command, quoted as their place needs.

    `gcc {flags}` gets several words, while `CFLAGS={flags}` and `"{flags}"` stay one.
    """
    quote = ""

    def replacement(found: re.Match[str]) -> str:
        nonlocal quote
        if found[1] is None:
            if found[0] in ("'", '"') and quote in ("", found[0]):
                quote = "" if quote else found[0]
            return found[0]
        words = places[found[1]]
        if not quote and command[: found.start()][-1:] in ("", " ", "\t", "\n", ";", "&", "("):
            return shlex.join(words)
        return quote + shlex.quote(" ".join(words)) + quote

    return _PLACE_OR_QUOTE.sub(replacement, command)


def _copy_tree(source: Path, target: Path) -> None:
    # Links are followed, since a build could write through one into the user's tree.
    try:
        shutil.copytree(source, target, ignore=_NOT_COPIED, ignore_dangling_symlinks=True)
    except shutil.Error as error:
        path, _, cause = error.args[0][0]
        raise FeatlogError(f"can't copy {os.path.relpath(path)} to build it: {cause}") from None
