"""Plans the tasks that read snippets. They are cached by their text, and limited in CPU time."""

import hashlib
import json
import os
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from ..errors import FeatlogError, Problem
from ..facts.fact_columns import Layout
from ..facts.unit_result import FAILED, UnitResult, Verdict
from ..frontends import front_ends_for, without_compiler
from ..frontends.front_end import FrontEnd
from ..project import Unit
from ..project.error_hints import first_error
from ..project.languages import LLVM_IR, C
from ..snippets.snippet_job import FILE_NAME, Readers, Reading, SnippetJob
from ..snippets.standard_headers import Library
from ..toolchain.compiler import Compiler
from ..toolchain.file_snapshot import Snapshot
from ..toolchain.invocation import scratch_folder
from ..toolchain.processes import CompileError
from ..toolchain.unit_build import Build
from ..toolchain.unit_inputs import Inputs
from .deadline import WAITING_FACTOR, Overdue, Stalled, within_cpu_time
from .task_planning import NumberedUnit, Planner
from .tasks import Places, Task, renamed

if TYPE_CHECKING:
    from .cluster.cluster_client import Cluster

COMPILER_MEMORY_MB = 2000
LARGEST_SNIPPET = 1_000_000

_MISSING = ("None", "nan", "<NA>")
_WORTH_PRECOMPILING = 2
_BYTE_ORDER_MARK = "\N{BYTE ORDER MARK}".encode()


class SnippetPlanner(Planner):
    def first_tasks(self, units: Sequence[NumberedUnit]) -> list[tuple[int, Unit, Task]]:
        table = self.project.snippets
        assert table is not None
        languages = table.languages
        ahead = [front_ends_for(each, self.needed, self.compiler) for each in languages]
        if any(each.repeats_build for choice in ahead for each in choice.front_ends):
            raise FeatlogError("a snippet has no build of its own, and so no labels or profile")
        front_ends = {name: choice.front_ends for name, choice in self.choose(languages).items()}
        folder = self.lifetime.enter_context(scratch_folder())
        alone = without_compiler(self.needed)
        readers = Readers({}, front_ends, alone, self.wanted, self.options.cache)
        seconds = self.options.snippet_time_limit
        if LLVM_IR in languages:
            ir = Build(Unit(folder, folder, (), language=LLVM_IR), self.compiler, self.stage)
            readers, seconds = replace(readers, ir=ir), self.options.file_time_limit
        else:
            libraries = {each: self._library(each, table.flags, folder) for each in languages}
            readers = replace(readers, libraries=libraries)
        shared = _Shared(readers, seconds)
        return [
            (n, unit, SnippetTask(unit.spelling, table.snippets[n], shared)) for n, unit in units
        ]

    def _library(self, language: str, flags: Sequence[str], folder: Path) -> Library:
        chosen, lack = self.choices[language]
        if lack and not chosen:
            cause = "; ".join(filter(None, lack.args))
            self.messages.note(f"{language} gives only its syntax: {cause}")
        unit = Unit(folder, Path.cwd(), tuple(flags), language=C)  # For syntax, C's names will do.
        if chosen:
            own = self.compiler.lenient_flags(language)
            unit = replace(unit, flags=(*own, *flags), language=language)
        compiler = replace(self.compiler, memory_mb=COMPILER_MEMORY_MB)
        try:
            library = Library.make(Build(unit, compiler, self.stage), Path(mkdtemp(dir=folder)))
        except CompileError as error:
            said = first_error(unit, str(error), self.project.names)[1]
            cause = f"{compiler.kind_title} can't read {language}'s standard headers"
            raise FeatlogError(f"{cause}: {said}") from None
        unit = replace(library.build.unit, language=language)
        return replace(library, build=replace(library.build, unit=unit))


class _Shared:
    def __init__(self, readers: Readers, seconds: float) -> None:
        self.readers, self.seconds = readers, seconds
        self._compiled, self._lock = Counter[str](), threading.Lock()
        settings: list[object] = [
            [(each.name, each.identity()) for each in (*own, *readers.without_compiler)]
            for own in readers.front_ends.values()
        ]
        for language, library in readers.libraries.items():
            build = library.build
            settings += [language, build.compiler.build, repr(build.stage), build.own_flags()]
            settings += [library.digest, library.include_folders]
        if readers.ir:
            settings += [repr(readers.ir.stage), readers.ir.compiler.build]
        self.digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()

    def count(self, language: str) -> None:
        """Counts a snippet, and precompiles the headers when due. The others gain by waiting."""
        with self._lock:
            self._compiled[language] += 1
            is_due = self._compiled[language] == _WORTH_PRECOMPILING
            if is_due and language in self.readers.libraries and self.readers.front_ends[language]:
                self.readers.libraries[language].precompile(self.readers.front_ends[language])


@dataclass(frozen=True)
class SnippetTask(Task):
    results_ahead = 500  # The workers go on while the rules are evaluated.

    name: str
    cell: object
    shared: _Shared
    obstacle: str = ""

    @property
    def layout(self) -> Layout:
        return self.shared.readers.layout

    def cache_key(self, snapshot: Snapshot) -> list[object] | None:
        if self._refusal():
            return None
        return [self.shared.digest, hashlib.sha256(self._text()).hexdigest()]

    def witness(self, snapshot: Snapshot, inputs: Inputs) -> str | None:
        is_plain = not inputs.folders or snapshot.are_plain(inputs, self._text().decode("latin-1"))
        return snapshot.witness(inputs) if is_plain else None

    def read_here(self, places: Places) -> UnitResult:
        if refusal := self._refusal():
            return _result_of(Reading(FAILED, refusal))
        reading = places.call_apart(partial(_read, self.shared.seconds), self._job())
        self.shared.count(reading.language)
        return _result_of(reading)

    def read_remotely(self, cluster: "Cluster", places: Places) -> UnitResult | None:
        if self._refusal():
            return None
        answer = cluster.call(partial(_read_on_worker, self.shared.seconds, self._job()), None)
        if answer is None or not answer[0].is_repeatable:
            return None
        result = _result_of(answer[0])
        assert result.inputs is not None
        try:
            return result if places.snapshot.witness(result.inputs) == answer[1] else None
        except OSError:  # The worker has a header that this machine lacks.
            return None

    def after_stop(self, error: BaseException) -> UnitResult | Task:
        if self.obstacle:
            return self.named_for_run(_result_of(Reading(FAILED, self.obstacle)))
        seconds, obstacle = self.shared.seconds, "killed its worker"
        if isinstance(error, Stalled):
            obstacle = f"was stopped after it had waited for {seconds * WAITING_FACTOR:g} s"
        elif isinstance(error, Overdue):
            obstacle = f"was stopped at the limit of {seconds:g} s of CPU time"
        return replace(self, obstacle=obstacle)

    def named_for_run(self, result: UnitResult) -> UnitResult:
        """Gives each snippet files of its own, so that rules can be evaluated on many at once."""
        assert result.verdict is not None
        if result.facts is None:
            return replace(
                result, file=self.name, problems=[Problem(self.name, result.verdict.problem)]
            )
        names = {name: f"{os.path.basename(name)} of {self.name}" for name in result.paths}
        return renamed(result, names | {result.file: self.name, FILE_NAME: self.name})

    def _text(self) -> bytes:
        assert isinstance(self.cell, str | bytes)
        text = self.cell if isinstance(self.cell, bytes) else self.cell.encode(errors="replace")
        return text.removeprefix(_BYTE_ORDER_MARK)

    def _job(self) -> SnippetJob:
        return SnippetJob(self._text(), self.shared.readers, self.obstacle)

    def _refusal(self) -> str | None:
        if not isinstance(self.cell, str | bytes):
            other = f"is not text: it is of type {type(self.cell).__name__}"
            return "is missing" if str(self.cell) in _MISSING else other
        if not (text := self._text()).strip():
            return "is empty"
        if self.shared.readers.ir:
            return None
        if len(text) > LARGEST_SNIPPET:
            return f"is over the limit of {LARGEST_SNIPPET:,} bytes"
        return "is not text: it holds a null character" if b"\0" in text else None


def _result_of(reading: Reading) -> UnitResult:
    return replace(
        reading.result or UnitResult(FILE_NAME),
        verdict=Verdict(reading.quality, reading.problem, reading.language, reading.declarations),
        inputs=(reading.inputs or Inputs((), ())) if reading.is_repeatable else None,
        problems=[],
        included=[],
    )


def _read(seconds: float, job: SnippetJob) -> Reading:
    from ..snippets.snippet_reading import read_snippet

    return within_cpu_time(read_snippet, seconds, job)


def _read_on_worker(
    seconds: float, job: SnippetJob, compiler: Compiler
) -> tuple[Reading, str] | None:
    """Reads a snippet on a cluster, and also gives a digest of that machine's headers for it."""
    libraries = {}
    for language, sent in job.readers.libraries.items():
        if (own := _rebuilt(sent, compiler, job.readers.front_ends[language])) is None:
            return None
        libraries[language] = own
    reading = _read(seconds, replace(job, readers=replace(job.readers, libraries=libraries)))
    return reading, Snapshot(waits=False).witness(reading.inputs or Inputs((), ()))


@lru_cache(maxsize=4)
def _rebuilt(sent: Library, compiler: Compiler, front_ends: tuple[FrontEnd, ...]) -> Library | None:
    """Makes the library on this machine, or gives None if its headers are not the sender's."""
    folder, unit = Path(mkdtemp()), sent.build.unit
    unit = replace(unit, directory=unit.directory if unit.directory.is_dir() else folder)
    limited = replace(compiler, memory_mb=COMPILER_MEMORY_MB)
    try:
        own = Library.make(Build(unit, limited, sent.build.stage), folder)
    except CompileError:
        return None
    if (own.digest, own.include_folders) != (sent.digest, sent.include_folders):
        return None
    own.precompile(front_ends)
    return own
