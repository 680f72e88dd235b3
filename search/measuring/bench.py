"""Measures configurations of a program against its default build."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from featlog.extractor import FeatlogError
from featlog.extractor.project import C

from ..build_targets import link_order
from ..objectives import DEFAULT_BUILDS, SIZES, Configuration
from ..trials import Trial
from ..workload import Workload
from .build_size import sections_of
from .equipment import Equipment
from .program_builder import Build, Builder
from .program_runner import Outcome, Runner
from .sandbox import TrialError
from .timing import Comparison, compare

SEARCH_PAIRS = 10
FINAL_PAIRS = 30

# A candidate may take this many times as long as the default build, and a little more.
_PATIENCE = 10
_SPARE_SECONDS_TO_RUN = 3
_SPARE_SECONDS_TO_BUILD = 30
_REPEATS = 2


class UnusableProgramError(FeatlogError):
    """A program can't be built in the space, or its default build can't serve as the reference."""


class Bench:
    """Holds one program's default build, and all that was measured of it. Threads may share it."""

    def __init__(
        self, builder: Builder, default: Configuration, space: str, version: str, notes: list[str]
    ) -> None:
        """The trials name `space`, and the `version` of the compiler that makes the code."""
        self.builder, self.default, self.notes = builder, default, notes
        self._space, self._version = space, version
        self.workload = workload = builder.workload
        self._lab = lab = builder.lab
        self._runner = _runner(workload, lab)
        self.builder.trainer = self._train if self._runner else None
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
            space=self._space,
            configuration=configuration,
            objective=lab.objective,
            value=None if isinstance(result, str) else result,
            baseline=self.baseline,
            failure=result if isinstance(result, str) else None,
            compiler=self._version,
            target=lab.compiler.target,
            family=workload.family,
            language=None if workload.languages == [C] else ",".join(workload.languages),
            suite=str(workload.suite) if workload.suite else None,
            default_build=self.default_build,
        )

    def fails(self, configuration: Configuration, like: Trial) -> bool:
        """Tries a build. If the trial `like` failed in one file, only that is compiled."""
        unit = self.builder.failed_units.get(like.configuration)
        if unit is None:
            return self.measure(configuration).failure is not None
        return self.builder.fails_on(unit, configuration, self._build_seconds)

    def time_afresh(self, configuration: Configuration, pairs: int = FINAL_PAIRS) -> Comparison:
        """Times a winner again, since its first timing was partly luck. Raises `TrialError`."""
        with self._lab.sandbox.folder() as folder:
            build = self.builder.build(configuration, folder, self._build_seconds)
            return self._time(self.builder.link(build, self._build_seconds), pairs)

    def _measure_default(self) -> None:
        lab, start = self._lab, time.perf_counter()
        build = self.builder.build(self.default, self._folder, lab.timeout)
        if (self._runner or lab.objective == "linked-size") and not self.workload.build:
            self.builder.link_order = link_order(self.builder, build)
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
        counted, is_linked = build.ir_instructions, self._lab.objective == "linked-size"
        files = self.builder.link(build, self._build_seconds) if is_linked else build.files
        if counted is None:
            counted = sum(size for _, size in sections_of(files, self._lab.compiler, is_linked))
        if counted:
            return counted
        raise TrialError("it has no code or data")

    def _train(self, binaries: Sequence[Path]) -> None:
        assert self._runner
        run = self._runner.run
        runner = replace(self._runner, words=run.training_words or run.words, keeps_profile=True)
        runner(binaries, self._lab.timeout)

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


def _runner(workload: Workload, lab: Equipment) -> Runner | None:
    if (run := workload.run) is None:
        if lab.objective in SIZES:
            return None
        raise UnusableProgramError(f"it has no `run` command, which `{lab.objective}` needs")
    words = run.timed_words if lab.objective == "time" and run.timed_words else run.words
    return Runner(run, words, lab.launcher, lab.objective == "instructions", lab.sandbox)
