"""Measures configurations of a program against its default build."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

from featlog.extractor.errors import FeatlogError
from featlog.extractor.project.languages import LLVM_IR, C
from featlog.extractor.running.workers import available_cores
from featlog.extractor.toolchain.compiler import Compiler

from ..objectives import DEFAULT_BUILDS, DEFAULT_TIMEOUT, SIZES, Configuration, check_objective
from ..sequences.space import LLVM, SOURCE, SequenceSpace
from ..trials import Trial
from ..workload import Workload
from .building import Build, Builder
from .launchers import counting_launcher, plain_launcher
from .llvm import Llvm, find_llvm
from .running import Outcome, Runner
from .sandbox import Sandbox, TrialError
from .size import size_of
from .staged import PassBuilder, SourceBuilder
from .timing import Comparison, compare

SEARCH_PAIRS = 10
FINAL_PAIRS = 30

# A candidate may take this many times as long as the default build, and a little more.
_PATIENCE = 10
_SPARE_SECONDS_TO_RUN = 3
_SPARE_SECONDS_TO_BUILD = 60
_REPEATS = 2


class UnusableProgramError(FeatlogError):
    """The default build can't serve as the reference."""


class Lab:
    """What the measurements of one command share."""

    def __init__(
        self,
        compiler: Compiler,
        objective: str,
        emulator: Sequence[str] = (),
        jobs: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        space: str = "flags",
    ) -> None:
        if jobs is not None and jobs < 1:
            raise FeatlogError(f"the number of jobs must be at least 1, not {jobs}")
        if not 0 < timeout < threading.TIMEOUT_MAX:
            raise FeatlogError(f"--timeout must be a number of seconds above 0, not {timeout:g}")
        self.compiler, self.objective = compiler, check_objective(objective, space)
        self.space = space
        self.jobs, self.timeout = jobs or available_cores(), timeout
        self.emulator = emulator
        self.cores = ThreadPoolExecutor(self.jobs)
        self.sandbox = Sandbox()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.sandbox:
            self.sandbox.stop()
            self.cores.shutdown(cancel_futures=True)

    @cached_property
    def launcher(self) -> list[str]:
        if self.objective == "instructions":
            return counting_launcher(self.compiler, self.emulator, self.sandbox)
        return plain_launcher(self.compiler, self.emulator)

    @cached_property
    def llvm(self) -> Llvm:
        return find_llvm(self.sandbox)

    @property
    def version(self) -> str:
        """Of the compiler that makes the code."""
        return f"clang {self.llvm.version}" if self.space == LLVM.name else self.compiler.version

    @property
    def sequences(self) -> SequenceSpace:
        """The space, unless it is `flags`."""
        return replace(LLVM, words=self.llvm.passes) if self.space == LLVM.name else SOURCE


class Bench:
    """One program's default build, and all that was measured of it. Threads may share it."""

    def __init__(self, workload: Workload, lab: Lab) -> None:
        self.notes: list[str] = []
        if lab.space != "flags" and (first := workload.first_builds()) != workload:
            self.notes.append(f"the space `{lab.space}` builds each file only in its first way")
            workload = first
        self.workload, self._lab = workload, lab
        self.builder = _builder(workload, lab)
        self._runner = _runner(workload, lab)
        self._build_seconds = self._run_seconds = lab.timeout
        self._results: dict[str, float | str] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._folder = lab.sandbox.new_folder()
        try:
            self._measure_default()
        except TrialError as error:
            flags = " ".join(DEFAULT_BUILDS[lab.objective])
            raise UnusableProgramError(f"the default build ({flags}): {error}") from None

    @property
    def default_outputs(self) -> dict[str, str]:
        return dict(self._expected.outputs) if self._runner else {}

    def measure(self, configuration: Configuration) -> Trial:
        try:
            with self._lab.sandbox.folder() as folder:
                build = self.builder.build(configuration, folder, self._build_seconds)
                with self._locks[build.digest]:
                    if build.digest not in self._results:
                        self._results[build.digest] = self._result(build)
            result = self._results[build.digest]
        except TrialError as error:
            result = str(error)
        workload, lab = self.workload, self._lab
        return Trial(
            program=workload.name,
            space=lab.space,
            configuration=configuration,
            objective=lab.objective,
            value=None if isinstance(result, str) else result,
            baseline=self.baseline,
            failure=result if isinstance(result, str) else None,
            compiler=lab.version,
            target=lab.compiler.target,
            family=workload.family,
            language=None if workload.languages == [C] else ",".join(workload.languages),
            suite=str(workload.suite) if workload.suite else None,
            default_build=self.default_build,
        )

    def time_afresh(self, configuration: Configuration, pairs: int = FINAL_PAIRS) -> Comparison:
        """A winner's first timing was partly luck. Raises TrialError if it fails this time."""
        with self._lab.sandbox.folder() as folder:
            build = self.builder.build(configuration, folder, self._build_seconds)
            return self._time(self.builder.link(build, self._build_seconds), pairs)

    def _measure_default(self) -> None:
        lab, start = self._lab, time.perf_counter()
        default = DEFAULT_BUILDS[lab.objective] if lab.space == "flags" else ()
        build = self.builder.build(default, self._folder, lab.timeout)
        self.default_build = build.digest
        patience = _PATIENCE * (time.perf_counter() - start) + _SPARE_SECONDS_TO_BUILD
        self._build_seconds = min(lab.timeout, patience)
        if self.workload.build:
            self._check_flags_arrive()
        if self._runner:
            self._binaries = self.builder.link(build, lab.timeout)
            self._expected = self._steady_outcome(self._runner)
            patience = _PATIENCE * self._expected.seconds + _SPARE_SECONDS_TO_RUN
            self._run_seconds = min(lab.timeout, patience)
        if lab.objective in SIZES:
            self.baseline: float = self._size(build)
        else:
            self.baseline = self._expected.instructions or self._expected.seconds
        self._results[build.digest] = self.baseline

    def _check_flags_arrive(self) -> None:
        with self._lab.sandbox.folder() as folder:
            try:
                digest = self.builder.build(["-O1"], folder, self._build_seconds).digest
            except TrialError:
                return
        if digest == self.default_build:
            raise UnusableProgramError(
                "the build command makes the same binary at -O1, so the flags don't reach the "
                "compiler; see that no later -O overrides them, and clean old build products"
            )

    def _steady_outcome(self, runner: Runner) -> Outcome:
        first = runner(self._binaries, self._lab.timeout)
        # A seed from time() is the same for a whole second.
        if any(b"time\0" in binary.read_bytes() for binary in self._binaries):
            time.sleep(1.02 - time.time() % 1)
        for _ in range(_REPEATS):
            again = runner(self._binaries, self._lab.timeout)
            if varying := first.difference(again):
                raise UnusableProgramError(
                    f"its {varying} varies from run to run, so a wrong result could not be told "
                    "from a right one; fix its seeds, and print timings to standard error"
                )
        if first.is_silent:
            self.notes.append(f"{self.workload.name} puts nothing out, so only its status counts")
        return again

    def _result(self, build: Build) -> float | str:
        try:
            if self._runner is None:
                return self._size(build)
            binaries = self.builder.link(build, self._build_seconds)
            outcome = self._checked_run(binaries)
            if self._lab.objective == "time":
                return self.baseline * self._time(binaries, SEARCH_PAIRS).ratio
            return outcome.instructions or self._size(build)
        except TrialError as error:
            return str(error)

    def _size(self, build: Build) -> int:
        counted = build.ir_instructions
        if size := size_of(build.files, self._lab.compiler) if counted is None else counted:
            return size
        raise TrialError("it has no code or data")

    def _checked_run(self, binaries: Sequence[Path]) -> Outcome:
        assert self._runner
        outcome = self._runner(binaries, self._run_seconds)
        if wrong := self._expected.difference(outcome):
            raise TrialError(f"wrong output: {wrong} differs from the default build's")
        return outcome

    def _time(self, binaries: Sequence[Path], pairs: int) -> Comparison:
        def timer(files: Sequence[Path]) -> Callable[[], float]:
            return lambda: self._checked_run(files).seconds

        return compare(timer(self._binaries), timer(binaries), pairs)


def _builder(workload: Workload, lab: Lab) -> Builder:
    tools = workload, lab.compiler, lab.sandbox, lab.cores
    if LLVM_IR in workload.languages and lab.space != LLVM.name:
        raise UnusableProgramError("only passes can be tuned for LLVM IR; give `--space passes`")
    if lab.space == "flags":
        return Builder(*tools)
    if others := [language for language in workload.languages if language not in (C, LLVM_IR)]:
        raise UnusableProgramError(f"only flags can be tuned for {' or '.join(others)}")
    if workload.build:
        raise UnusableProgramError(
            f"the space `{lab.space}` compiles each file itself, so it takes no `build` command; "
            "give `sources`, `flags` and `link` instead"
        )
    if lab.space == SOURCE.name:
        return SourceBuilder(*tools, lab.objective)
    return PassBuilder(*tools, lab.objective, lab.llvm)


def _runner(workload: Workload, lab: Lab) -> Runner | None:
    if (run := workload.run) is None:
        if lab.objective in SIZES:
            return None
        raise UnusableProgramError(f"it has no `run` command, which `{lab.objective}` needs")
    words = run.timed_words if lab.objective == "time" and run.timed_words else run.words
    return Runner(run, words, lab.launcher, lab.objective == "instructions", lab.sandbox)
