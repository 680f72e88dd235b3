"""Has GCC and gcov read the profiles of one unit, and states their counts."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import Problem
from ...project.flags import optimisation_flags
from ...project.hints import first_error
from ...project.names import printable
from ...project.profiles import COUNTS, NOTES
from ...toolchain.compiler import Compiler
from ...toolchain.invocation import NO_BACK_END, scratch_folder
from ...toolchain.processes import CompileError
from ...toolchain.rebuilding import OUTPUT_STEM, original_name, rebuild
from ..base import UnitFacts, UnreadableError
from .bodies import Body, measured_bodies, stage_bodies
from .gcov_files import Function, GcovFile, MismatchError
from .transfer import transferred

_INSTRUMENTING = ("-w", "-fprofile-arcs", "-ftest-coverage")
_READING = (
    "-fbranch-probabilities", "-fprofile-correction", "-Wno-missing-profile",
    "-Werror=coverage-mismatch",
)  # fmt: skip
_DUMP = "-fdump-ipa-profile-blocks-details-lineno-raw"
_DRIVER = re.compile(r"(gcc|g\+\+|gfortran|c\+\+|cc)(?=(-[\d.]+)?$)")


def add_counts(facts: UnitFacts) -> None:
    with scratch_folder() as folder:
        try:
            _Reader(facts, folder).read()
        except CompileError as error:
            said = first_error(facts.job.unit, str(error), facts.job.names)[0]
            message = f"its profile can't be read: {said}"
            raise UnreadableError(Problem(facts.result.file, message)) from None


class _Reader:
    def __init__(self, facts: UnitFacts, folder: Path) -> None:
        self._facts, self._job, self._folder = facts, facts.job, folder
        self._notes: dict[tuple[str, ...], GcovFile] = {}
        stated, keep = facts.out.pack(), facts.job.keep
        bodies = stage_bodies(stated)
        self._keys = {entity: key for key, entity in facts.result.functions.items()}
        self._wanted = {
            x for x, key in self._keys.items() if not keep or key.function in keep.wanted
        }
        self._bodies = {entity: bodies[entity] for entity in self._keys if entity in bodies}
        self._entities = {name: f for f, name in stated.rows("linkage_name") if f in self._bodies}

    def read(self) -> None:
        files = [path for path in self._job.profiles if path.suffix == COUNTS]
        faults = {}
        for path in files:
            try:
                self._read_profile(path)
            except MismatchError as error:
                faults[path] = error
        if len(faults) < len(files):
            return None
        # GCC writes no counts for a file that has no code, or that no program was linked with.
        own = self._notes_for(NO_BACK_END).functions
        unlinked = (x for x in self._job.profiles if not x.with_suffix(COUNTS).exists())
        if not own or any(_shapes(_functions_in(x)) == _shapes(own) for x in unlinked):
            return self._add_block_counts("", {})
        raise UnreadableError(self._problem(faults))

    def _problem(self, faults: dict[Path, MismatchError]) -> Problem:
        name, stem = self._facts.result.file, self._job.unit.source.stem
        if not faults:
            hint = "build it with --coverage, and link it into a program that the training runs"
            return Problem(name, f"the profile has no {stem}{COUNTS}", hint)
        causes = (f"{self._job.names.display(path)}: {error}" for path, error in faults.items())
        flags = " ".join(optimisation_flags(self._job.unit.flags)) or "no -O flag"
        hint = f"the source and the flags must be those of the training build; featlog has {flags}"
        return Problem(name, f"the profile does not match it: {'; '.join(causes)}", hint)

    def _read_profile(self, path: Path) -> None:
        counts = GcovFile(path.read_bytes())
        implied = ("-finline-functions",) * counts.has_value_profiles  # by -fprofile-generate
        try:
            flags = (*implied, *NO_BACK_END)
            content = counts.renumbered(self._notes_for(flags))
        except MismatchError:  # Stopping before the back end changes a rare function.
            content = counts.renumbered(self._notes_for(flags := implied))
        stem, dump = self._folder / OUTPUT_STEM, self._folder / "profile"
        stem.with_suffix(COUNTS).write_bytes(content)
        stem.with_suffix(NOTES).write_bytes(self._notes[flags].content)
        dump.unlink(missing_ok=True)
        try:
            rebuild(self._job, [*flags, *_READING, f"{_DUMP}={dump}"], self._folder)
        except CompileError as error:
            if "coverage-mismatch" not in str(error):
                raise
            raise MismatchError(
                first_error(self._job.unit, str(error), self._job.names)[1]
            ) from None
        origin = printable(path)
        self._add_block_counts(origin, measured_bodies(dump, self._facts.file_name))
        if self._job.keep is None:
            self._add_gcov_counts(origin, stem.with_suffix(COUNTS))

    def _notes_for(self, flags: Sequence[str]) -> GcovFile:
        if (flags := tuple(flags)) not in self._notes:
            self._facts.note_files(rebuild(self._job, [*flags, *_INSTRUMENTING], self._folder))
            self._notes[flags] = GcovFile((self._folder / f"{OUTPUT_STEM}{NOTES}").read_bytes())
        return self._notes[flags]

    def _add_block_counts(self, origin: str, measured: dict[str, Body]) -> None:
        # A constructor has several names, and one body.
        names = {
            f: name for name, f in sorted(self._entities.items(), key=lambda x: x[0] in measured)
        }
        stage = {name: self._bodies[f] for f, name in names.items()}
        files = {name: self._keys[f].file for f, name in names.items()}
        for name, counts in transferred(stage, files, measured):
            if (entity := self._entities[name]) not in self._wanted:
                continue
            file, function, line = self._keys[entity]
            about = origin, self._facts.file_name(self._facts.result.paths[file]), line, function
            for counted, n in counts.items():
                if isinstance(counted, int):
                    self._facts.out.add("block_profile", *about, counted, n)
                else:
                    self._facts.out.add("edge_profile", *about, *counted, n)

    def _add_gcov_counts(self, origin: str, counts: Path) -> None:
        gcov = replace(self._job.compiler, path=_gcov_of(self._job.compiler), leading_flags=())
        report = json.loads(gcov.output(["--json-format", "--stdout", str(counts)], self._folder))
        out, lines = self._facts.out, Counter[tuple[str, int]]()
        for file in report["files"]:
            name = self._facts.file_name(file["file"])
            for line in file["lines"]:
                lines[name, line["line_number"]] += line["count"]
            for function in file["functions"]:
                about = name, function["start_line"], original_name(function["name"])
                out.add("entry_profile", origin, *about, function["execution_count"])
        for place, n in lines.items():
            out.add("line_profile", origin, *place, n)


def _functions_in(notes: Path) -> Sequence[Function | None]:
    try:
        return GcovFile(notes.read_bytes()).functions
    except MismatchError:
        return []


def _shapes(functions: Sequence[Function | None]) -> list[tuple[str, int]]:
    return [(each.name, each.shape_checksum) for each in functions if each]


def _gcov_of(compiler: Compiler) -> str:
    """The one beside it, with its prefix and version."""
    for driver in (Path(compiler.path).resolve(), Path(compiler.path)):
        if _DRIVER.search(driver.name) and (
            found := shutil.which(driver.with_name(_DRIVER.sub("gcov", driver.name)))
        ):
            return str(found)
    return shutil.which(f"gcov-{compiler.major}") or "gcov"
