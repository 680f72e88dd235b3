"""Tries configurations on programs, and appends each trial to a log."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

from featlog.extractor import FeatlogError, Problem, WorkerDiedError
from featlog.extractor.toolchain import Snapshot

from .lab import Lab
from .measuring.bench import Bench, UnusableProgramError
from .objectives import Configuration
from .remote_trials import Shipment, measure_shipped, shipment_of
from .trials import Trial, append_trials, read_trials
from .workload import Workload

if TYPE_CHECKING:
    from featlog.extractor import Cluster

_AHEAD_PER_JOB = 4
# A worker makes the default build again for each batch, and a lost worker loses its batch.
_TRIALS_PER_BATCH = 20
# Each build and run in a batch has its own time limit.
_BATCH_SECONDS = 10**7


@dataclass
class Collected:
    new: int = 0
    failed: int = 0
    known: int = 0
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def collect(
    workloads: Sequence[Workload],
    configurations: Sequence[Configuration] | Callable[[Bench], Sequence[Configuration]],
    lab: Lab,
    log: Path,
    progress: Callable[[int, int], None] = lambda done, total: None,
    cluster: "Cluster | None" = None,
) -> Collected:
    """Leaves out what the log has for the same build of a program, so a second call resumes."""
    setting = (lab.objective, lab.space.name, lab.space.version, lab.compiler.target)
    done = {
        (trial.program, trial.default_build, trial.configuration)
        for trial in (read_trials(log).trials if log.exists() else ())
        if (trial.objective, trial.space, trial.compiler, trial.target) == setting
    }
    if cluster and lab.objective == "time" and (busy := cluster.busy_machines()):
        raise FeatlogError(
            f"timings on {busy[0]} would disturb each other; "
            "give each machine one worker with `--nthreads 1`"
        )
    append_trials(log, [])
    result = Collected()
    counts: list[int] = []

    def tasks() -> Iterator[tuple[Bench, Configuration]]:
        for workload in workloads:
            try:
                bench = lab.space.bench(workload)
            except UnusableProgramError as error:
                result.problems.append(Problem(workload.name, str(error)))
                continue
            result.notes += bench.notes
            own = dict.fromkeys(
                configurations(bench) if callable(configurations) else configurations
            )
            counts.append(len(own))
            for configuration in own:
                if (workload.name, bench.default_build, configuration) in done:
                    result.known += 1
                else:
                    yield bench, configuration

    trials = (
        _measured_on(cluster, tasks(), lab, result.notes) if cluster else _measured(tasks(), lab)
    )
    for trial in trials:
        append_trials(log, [trial])
        result.new += 1
        result.failed += trial.failure is not None
        usable = len(workloads) - len(result.problems)
        progress(result.new + result.known, usable * sum(counts) // len(counts))
    return result


def _measured(tasks: Iterator[tuple[Bench, Configuration]], lab: Lab) -> Iterator[Trial]:
    if lab.objective == "time":  # anything beside a timed run would disturb it
        yield from (bench.measure(configuration) for bench, configuration in tasks)
        return
    running: deque[Future[Trial]] = deque()
    with ThreadPoolExecutor(lab.jobs) as threads:
        try:
            for bench, configuration in tasks:
                running.append(threads.submit(bench.measure, configuration))
                while running and (running[0].done() or len(running) > lab.jobs * _AHEAD_PER_JOB):
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except BaseException:
            lab.sandbox.stop()
            raise


def _measured_on(
    cluster: "Cluster", tasks: Iterator[tuple[Bench, Configuration]], lab: Lab, notes: list[str]
) -> Iterator[Trial]:
    def remotely(shipment: Shipment | None, batch: list[Configuration]) -> list[Trial] | None:
        if shipment is None:
            return None
        try:
            return cluster.call(partial(measure_shipped, shipment, batch), _BATCH_SECONDS)
        except WorkerDiedError:
            return None

    def finished() -> Iterator[Trial]:
        bench, batch, future = running.popleft()
        if (trials := future.result()) is None:
            name = bench.workload.name
            notes.append(f"measured {name} here, since a worker could not repeat its default build")
            yield from _measured(((bench, configuration) for configuration in batch), lab)
        for trial in trials or ():
            # Other flags may have needed a file that was not sent.
            is_doubtful = (trial.failure or "").startswith("build failed")
            yield bench.measure(trial.configuration) if is_doubtful else trial

    running: deque[tuple[Bench, list[Configuration], Future[list[Trial] | None]]] = deque()
    snapshot, threads = Snapshot(), ThreadPoolExecutor(cluster.capacity)
    try:
        for bench, own in groupby(tasks, key=lambda task: task[0]):
            shipment = shipment_of(bench, lab, snapshot)
            configurations = (configuration for _, configuration in own)
            while batch := list(islice(configurations, _TRIALS_PER_BATCH)):
                running.append((bench, batch, threads.submit(remotely, shipment, batch)))
                while running and (running[0][2].done() or len(running) > 2 * cluster.capacity):
                    yield from finished()
        while running:
            yield from finished()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
