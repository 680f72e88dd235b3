"""Spends a budget of evaluations on one program, and says what won."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .build_fragments import Settings
from .build_targets import narrowed
from .lab import Lab
from .measuring.bench import Bench, UnusableProgramError
from .measuring.sandbox import TrialError
from .objectives import PLAIN_SWITCHES, TIME_NOISE, Configuration
from .output_paths import check_folder
from .spaces.flags.gcc_settings import LEVEL, setting_name
from .spaces.search_space import Outcome, Search, outcome_of
from .strategies import Strategy
from .trials import Trial, append_trials
from .workload import Workload

Measure = Callable[[Configuration], Trial]


@dataclass(frozen=True)
class Verdict:
    winner: Configuration | None
    """There is no winner if nothing was shown to be better than the default build."""
    baseline: float
    ratio: float = 1.0
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    outcome: Outcome
    trials: Sequence[Trial]
    default: Configuration

    @property
    def plain(self) -> Trial | None:
        if not self.trials or (first := self.trials[0]).objective not in ("time", "linked-size"):
            return None
        return first if {*first.configuration} & {*PLAIN_SWITCHES[first.objective][1:]} else None


def tune(
    workload: Workload,
    lab: Lab,
    how: Search,
    *,
    minimize: bool = False,
    output: Path | None = None,
    paths: Sequence[str] = (),
    log: Path | None = None,
    watch: Callable[[int, Trial], None] = lambda number, trial: None,
) -> Result:
    notes = how.extraction.notes
    try:
        bench = lab.space.bench(workload)
    except UnusableProgramError as error:
        raise UnusableProgramError(f"{workload.name}: {error}") from None
    notes += bench.notes
    hand_over = lab.space.handover(bench, output, paths)

    def measure(configuration: Configuration) -> Trial:
        trial = bench.measure(configuration)
        if log:
            append_trials(log, [trial])
        return trial

    trials: list[Trial] = []
    careful = _Careful(bench, measure, notes) if lab.space.has_flags else measure
    for trial in search(lab.space.strategy(bench, how), careful, how.budget):
        trials.append(trial)
        watch(len(trials), trial)
    candidates = ranked(trials)
    if minimize and candidates:
        candidates.insert(0, minimized(candidates[0], measure))
    found = verdict(bench, candidates, notes)
    return Result(found, hand_over(found.winner, notes), trials, bench.default)


def tune_each_file(
    workload: Workload, lab: Lab, how: Search, *, output: Path | None = None, **options: Any
) -> Result:
    if output:
        check_folder(output, "flags are handed over in several files")
    results = {
        workload.file_name(part.units[0]): tune(part, lab, how, **options)
        for part in workload.each_file(how.names)
    }
    verdicts, default = [x.verdict for x in results.values()], lab.space.default(workload)
    baseline = sum(each.baseline for each in verdicts)
    ratio = sum(each.baseline * each.ratio for each in verdicts) / baseline
    files = {name: result.outcome.flags for name, result in results.items()}
    outcome = outcome_of(Settings(default, (), files), output, how.extraction.notes)
    outcome.line = "\n".join(f"{name}: {result.outcome.line}" for name, result in results.items())
    trials = [trial for result in results.values() for trial in result.trials]
    return Result(
        Verdict(default if ratio < 1 else None, baseline, ratio), outcome, trials, default
    )


def target_of(workload: Workload, name: str, lab: Lab) -> Workload:
    with Lab(lab.compiler, "size", jobs=lab.jobs, timeout=lab.timeout) as plain:
        builder, folder = plain.space.builder(workload), plain.sandbox.new_folder()
        try:
            return narrowed(name, builder, builder.build(["-O0"], folder, lab.timeout))
        except TrialError as error:
            raise UnusableProgramError(f"{workload.name}: {error}") from None


class _Careful:
    """Finds the flag that a failure is due to, and leaves it out from then on."""

    def __init__(self, bench: Bench, measure: Measure, notes: list[str]) -> None:
        self._bench, self._measure, self._notes = bench, measure, notes
        self._harmless = set(bench.default)
        self._blamed: set[str] = set()

    def __call__(self, configuration: Configuration) -> Trial:
        words = tuple(word for word in configuration if word not in self._blamed)
        has_level = any(setting_name(word) == LEVEL for word in words)
        trial = self._measure(words if has_level else (*self._bench.default[:1], *words))
        if trial.failure is None:
            self._harmless.update(words)
        elif culprit := self._culprit(trial):
            self._blamed.add(culprit)
            self._notes.append(f"{culprit} is not tried again: {trial.failure}")
        return trial

    def _culprit(self, trial: Trial) -> str | None:
        """Bisects for the word that makes a trial fail, with the words not seen before last."""
        default = self._bench.default
        own = (word for word in trial.configuration if word not in default)
        words = sorted(own, key=lambda word: word not in self._harmless)
        passing, failing = 0, len(words)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            if self._bench.fails((*default, *words[:middle]), trial):
                failing = middle
            else:
                passing = middle
        return words[failing - 1] if words else None


def search(strategy: Strategy, measure: Measure, budget: int) -> Iterator[Trial]:
    for _ in range(budget):
        if (configuration := strategy.ask()) is None:
            return
        trial = measure(configuration)
        strategy.tell(configuration, -math.inf if trial.gain is None else trial.gain)
        yield trial


def ranked(trials: Sequence[Trial]) -> list[Trial]:
    better = [trial for trial in trials if (trial.gain or 0) > 0]
    return sorted(better, key=lambda trial: (trial.value, len(trial.configuration)))


def minimized(best: Trial, measure: Measure) -> Trial:
    """Leaves out words for as long as that costs nothing, first in large parts, at last singly."""
    assert best.value
    limit = best.value * (1 + TIME_NOISE if best.objective == "time" else 1)
    part = len(best.configuration)
    while True:
        part, length = (part + 1) // 2, len(best.configuration)
        for end in range(length, 0, -part):
            words, start = best.configuration, max(0, end - part)
            levels = (word for word in words[start:end] if setting_name(word) == LEVEL)
            shorter = (*words[:start], *levels, *words[end:])
            if shorter != words and ((trial := measure(shorter)).value or math.inf) <= limit:
                best = trial
        if part <= 1 and len(best.configuration) == length:
            return best


def verdict(bench: Bench, candidates: Sequence[Trial], notes: list[str]) -> Verdict:
    for trial in candidates:
        assert trial.value
        if trial.objective != "time":
            return Verdict(trial.configuration, bench.baseline, trial.value / bench.baseline)
        try:
            baseline, ratio, low, high = bench.time_afresh(trial.configuration)
        except TrialError as error:
            notes.append(f"{' '.join(trial.configuration)} failed when it was run again: {error}")
        else:
            return Verdict(trial.configuration if high < 1 else None, baseline, ratio, (low, high))
    return Verdict(None, bench.baseline)
