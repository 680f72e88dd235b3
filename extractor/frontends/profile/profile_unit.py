"""Reads the files of a profile that are one unit's, and states their counts."""

import json
import operator
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import Problem
from ...facts.unit_result import FunctionKey
from ...project.error_hints import first_error
from ...project.flag_kinds import optimisation_flags
from ...project.path_names import printable, real_path
from ...project.profile_files import COUNTS, NOTES
from ...toolchain.compiler import Compiler
from ...toolchain.invocation import NO_BACK_END, scratch_folder
from ...toolchain.processes import CompileError
from ...toolchain.rebuilding import OUTPUT_STEM, original_name
from ..front_end import UnitFacts
from .function_pairing import Pair, check_notes, is_public, paired
from .gcov_files import GcovFile, MismatchError
from .inlined_copies import Sharing
from .profile_ownership import Owner, Ownership, likely_spellings, load, notes_of
from .profile_shares import Share, shares_of
from .stage_functions import StageFunctions
from .training_build import INLINE_MARKERS, TrainingBuild

_DRIVER = re.compile(r"(gcc|g\+\+|gfortran|c\+\+|cc)(?=(-[\d.]+)?$)")


def add_counts(facts: UnitFacts) -> None:
    functions = StageFunctions(facts)
    for key, entity in facts.result.functions.items():
        if key in functions.bodies:
            facts.out.add("profile_shape", entity, functions.bodies[key].shape)
    if facts.job.keep is None:  # The unit's first reading has all its counts.
        with scratch_folder() as folder:
            _Reader(facts, functions, folder).read()


class _Reader:
    def __init__(self, facts: UnitFacts, functions: StageFunctions, folder: Path) -> None:
        self._facts, self._job, self._folder = facts, facts.job, folder
        self._functions, self._ownership = functions, Ownership(facts.job)
        self._builds: dict[tuple[str, ...], TrainingBuild] = {}
        result = facts.result
        used = (key for key, is_unused in result.discarded.items() if not is_unused)
        self._used = [*result.functions, *used]

    def read(self) -> None:
        facts = self._facts
        self._await_other_units()
        try:
            self._functions.add_inlined_everywhere(facts)
            problem = self._read_own_files()
        except CompileError as error:
            said = first_error(self._job.unit, str(error), self._job.names)[0]
            problem = Problem(facts.result.file, f"its profile can't be read: {said}")
        if problem:
            facts.result.problems.append(problem)
            own = (key for key in facts.result.discarded if key.file == facts.result.file)
            reason = "the profile of a file that has it can't be used"
            self._doubt(self._job.unit.source, [*self._used, *own], reason)

    def _await_other_units(self) -> None:
        """Doubts the functions of headers until each unit with counts has said that it was read."""
        team, size = self._job.profile_context.team
        if size > 1:
            self._facts.out.add("profile_unit", team, printable(self._job.unit.source), size)
            shared = (key for key in self._used if key.file != self._facts.result.file)
            self._doubt(Path(team), shared, "a unit that has counts, and may use it, can't be read")

    def _read_own_files(self) -> Problem | None:
        owners = {path: self._owner(path) for path in self._job.profiles if path.suffix == COUNTS}
        notes = (path for path in self._job.profiles if path.suffix == NOTES)
        built = [path for path in notes if self._owner_of_notes(path) is Owner.THIS]
        own = [path for path in owners if owners[path] in (Owner.THIS, Owner.UNCLEAR)]
        if not (own or built):
            own = [path for path in owners if owners[path] is Owner.COPY]
        faults, matched = {}, {}
        for path in own:
            try:
                matched[path] = self._match(path)
                if owners[path] is Owner.UNCLEAR:
                    del matched[path]
                    faults[path] = f"without its {NOTES}, it fits another source of this name too"
            except MismatchError as error:
                if owners[path] is not Owner.UNCLEAR or not self._is_sound(path):
                    faults[path] = str(error)
        if faults and not (matched and self._job.profile_context.has_other_builds):
            return self._mismatch(faults)
        for path, fault in faults.items():  # Another build of the source may have written it.
            self._doubt(path, self._used, f"{self._job.names.display(path)} is left over: {fault}")
        # GCC writes no counts for a file that has no code, or that no program was linked with.
        if not matched and self._usual_notes().functions and not any(map(self._is_current, built)):
            return self._absence([path for path in owners if path not in own], own)
        for path, (build, pairs) in matched.items():
            self._add_profile(path, build, pairs)
        others = [path for path in owners if path not in matched and path not in faults]
        self._doubt_shared([*others, *self._job.profile_context.strangers])
        return None

    def _owner(self, path: Path) -> Owner:
        counts = load(path) if self._is_sound(path) else None
        notes = counts and notes_of(path, counts, self._job.profiles)
        if notes and (owner := self._ownership.by_notes(path, notes)):
            return owner
        if not counts and (owner := self._owner_of_notes(path.with_suffix(NOTES))):
            return owner
        return self._ownership.by_counts(path, counts, self._notes_like(counts))

    def _owner_of_notes(self, path: Path) -> Owner | None:
        if not (path.exists() and self._is_sound(path)):
            return None
        owner = self._ownership.by_notes(path, load(path))
        return owner or self._ownership.by_counts(path, load(path), self._usual_notes())

    def _is_sound(self, path: Path) -> bool:
        with suppress(MismatchError):
            return bool(load(path))
        return False

    def _is_current(self, notes: Path) -> bool:
        """Tells whether the notes of a build that left no counts are of the source as it is now."""
        with suppress(MismatchError):
            check_notes(load(notes), self._usual_notes())
            return not notes.with_suffix(COUNTS).exists()
        return False

    def _build(self, flags: Sequence[str]) -> TrainingBuild:
        if (flags := tuple(flags)) not in self._builds:
            name_of = self._functions.name_of
            self._builds[flags] = TrainingBuild(self._facts, flags, self._folder, name_of)
        return self._builds[flags]

    def _usual_notes(self) -> GcovFile:
        return self._build(NO_BACK_END).notes

    def _notes_like(self, counts: GcovFile | None) -> GcovFile:
        return self._build([*_implied_flags(counts), *NO_BACK_END]).notes

    def _match(self, path: Path) -> tuple[TrainingBuild, list[Pair]]:
        counts, directory = load(path), self._job.unit.directory
        notes = notes_of(path, counts, self._job.profiles)

        def spellings(file: str) -> list[str]:
            return likely_spellings(real_path(directory / file), path)

        def match(flags: Sequence[str]) -> tuple[TrainingBuild, list[Pair]]:
            build = self._build([*_implied_flags(counts), *flags])
            pairs = paired(counts, build.notes, spellings)
            if notes:
                check_notes(notes, build.notes)
            return build, pairs

        with suppress(MismatchError):
            return match(NO_BACK_END)
        return match(())  # Stopping before the back end changes a rare function.

    def _with_markers(self, build: TrainingBuild) -> TrainingBuild:
        """Builds with markers, unless they change the blocks. They always change gcov's lines."""
        inlined = (symbol for contents in build.contents.values() for symbol in contents)
        if not any(map(self._functions.keys_of, inlined)):
            return build
        marked = self._build([*build.flags, *INLINE_MARKERS])
        arcs = ([(x.name, x.arcs) for x in each.notes.present] for each in (build, marked))
        return marked if operator.eq(*arcs) else build

    def _mismatch(self, faults: dict[Path, str]) -> Problem:
        causes = (f"{self._job.names.display(path)}: {fault}" for path, fault in faults.items())
        flags = " ".join(optimisation_flags(self._job.unit.flags)) or "no -O flag"
        hint = f"the source and the flags must be those of the training build; featlog has {flags}"
        message = f"the profile does not match it: {'; '.join(causes)}"
        return Problem(self._facts.result.file, message, hint)

    def _absence(self, foreign: Sequence[Path], unfit: Sequence[Path]) -> Problem:
        message = f"the profile has no {self._job.unit.source.stem}{COUNTS}"
        if others := ", ".join(map(self._job.names.display, [*foreign, *unfit])):
            message += f" of its own, only that of other code: {others}"
        hint = "build it with --coverage, and link it into a program that the training runs"
        return Problem(self._facts.result.file, message, hint)

    def _about(self, origin: Path, key: FunctionKey) -> tuple[str, str, int, str]:
        file = self._facts.file_name(self._functions.paths[key.file])
        return printable(origin), file, key.line, key.function

    def _doubt(self, origin: Path, keys: Iterable[FunctionKey], reason: str) -> None:
        for key in dict.fromkeys(keys):
            self._facts.out.add("profile_doubt", *self._about(origin, key), reason)

    def _doubt_shared(self, others: Sequence[Path]) -> None:
        """Doubts each function of a header whose counts may be in a unit that is not read."""
        shared = [key for key in self._used if key.file != self._facts.result.file]
        if not (others and self._used):
            return
        own, defined = self._usual_notes(), self._build(NO_BACK_END).defined
        merged = {
            each.identity: self._functions.keys_of(printable(each.name))
            for each in own.present
            if is_public(each) and defined.get(printable(each.name), set()) & {"comdat", "weak"}
        }
        for path in filter(self._is_sound, others if merged or shared else ()):
            counts = load(path)
            ran = [each.identity for each in counts.present if any(each.counters or ())]
            keys = [key for identity in ran for key in merged.get(identity, ())]
            if ran and (notes := notes_of(path, counts)):
                keys += self._held_by(notes, shared)
            reason = "it is also in a unit that has counts, and is not under the same PATH"
            self._doubt(path, keys, reason)

    def _held_by(self, notes: GcovFile, keys: Sequence[FunctionKey]) -> Iterator[FunctionKey]:
        for key in keys:
            lines = notes.lines_by_path.get(self._functions.paths[key.file], set())
            marks = body.spots if lines and (body := self._functions.bodies.get(key)) else ()
            if any(mark.file == key.file and mark.line in lines for mark in marks):
                yield key

    def _add_profile(self, path: Path, build: TrainingBuild, pairs: Sequence[Pair]) -> None:
        self._facts.out.add("profile_origin", printable(path))
        shares = shares_of(
            pairs, Sharing(self._functions, self._with_markers(build), self._job.stage)
        )
        for key, share in shares.items():
            self._add_share(path, key, share)
        unread = [key for key in self._used if key not in self._functions.bodies]
        self._doubt(self._job.unit.source, unread, "a unit that has it gives no body for it")
        stem = self._folder / OUTPUT_STEM
        stem.with_suffix(COUNTS).write_bytes(load(path).renumbered(build.notes, pairs))
        stem.with_suffix(NOTES).write_bytes(build.notes.content)
        self._add_gcov_counts(printable(path), stem.with_suffix(COUNTS))

    def _add_share(self, path: Path, key: FunctionKey, share: Share) -> None:
        out, about, body = self._facts.out, self._about(path, key), self._functions.bodies.get(key)
        out.add("profile_share", *about, body.shape if body else "", share.reason)
        for block, n in share.counts.blocks.items():
            out.add("block_profile", *about, block, n)
        for edge, n in share.counts.edges.items():
            out.add("edge_profile", *about, *edge, n)
        for spot, loss in share.counts.losses.items() if body else ():
            position = self._functions.bodies[key].positions[spot]
            out.add("loss_profile", *about, spot[0], position, -1 if loss is None else loss)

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


def _implied_flags(counts: GcovFile | None) -> list[str]:
    return ["-finline-functions"] if counts and counts.has_value_profiles else []


def _gcov_of(compiler: Compiler) -> str:
    """Finds the gcov beside a compiler, with the same prefix and version."""
    for driver in (Path(compiler.path).resolve(), Path(compiler.path)):
        if _DRIVER.search(driver.name) and (
            found := shutil.which(driver.with_name(_DRIVER.sub("gcov", driver.name)))
        ):
            return str(found)
    return shutil.which(f"gcov-{compiler.major}") or "gcov"
