"""Gets the results of tasks: from the cache, a cluster, worker processes or this process."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

from ..facts.cache_folders import users_store
from ..facts.unit_result import UnitResult
from ..options import Options
from ..project.path_names import a_few
from ..toolchain.compiler import Compiler
from ..toolchain.file_snapshot import Snapshot
from .deadline import Overdue, can_set_deadline, deadline
from .fact_cache import FactCache
from .tasks import FileTask, Places, Task
from .workers import WorkerDiedError, available_cores, in_order, workers_of_run

if TYPE_CHECKING:
    from .unit_rules import Delegated

# On one core, a run this short has less to lose by a crash than it costs to start a worker.
_MOST_UNITS_WITHOUT_WORKER = 32


class Runner:
    def __init__(
        self, options: Options, compiler: Compiler, count: int, delegated: "Delegated | None" = None
    ) -> None:
        self._jobs, self._count = 1 if count <= 1 else options.jobs, count
        self.snapshot = snapshot = Snapshot(waits=options.cache)
        self._cache = FactCache(users_store(), snapshot) if options.cache else None
        self._exit = ExitStack()
        self._kept_here: list[str] = []
        cluster = packer = None
        if options.scheduler and count:
            from .cluster.cluster_client import Cluster
            from .cluster.shipped_jobs import Packer

            packer = Packer(snapshot)
            cluster = Cluster(options.scheduler, os.fspath(options.cc), compiler)
            self._exit.enter_context(cluster)
        self._workers = self._exit.enter_context(workers_of_run())
        self._places = Places(self._call, self._call_apart, cluster, packer, delegated, snapshot)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()
        if self._cache:
            self._cache.close()

    @property
    def notes(self) -> Iterator[str]:
        if self._cache and self._cache.failure:
            yield self._cache.failure
        if self._kept_here:
            files = a_few(sorted(set(self._kept_here)))
            yield f"compiled here, since the cluster could not give the same result: {files}"

    def has_witness(self, task: Task) -> bool:
        """Tells whether the snapshot has seen all that a finished task has read."""
        return self._cache is not None and id(task) in self._cache.witnessed

    def map(self, tasks: Sequence[Task]) -> Iterator[UnitResult]:
        """Gives the results in the order of the tasks."""
        for done, task in enumerate(tasks):
            if not (self._cache and (result := self._cache.find(task))):
                yield from self._map_on_threads(tasks[done:])
                return
            yield _as_wanted(task, result)

    @cached_property
    def _cores(self) -> int:
        return self._jobs or available_cores()

    @property
    def _is_short(self) -> bool:
        is_few = self._count <= _MOST_UNITS_WITHOUT_WORKER
        return is_few and self._cores == 1 and not self._places.cluster

    def _map_on_threads(self, tasks: Sequence[Task]) -> Iterator[UnitResult]:
        self._local_slots = threading.Semaphore(self._cores)
        if self._cores > 1 and not self._places.cluster:
            self._workers.prepare()
        threads = self._places.cluster.capacity if self._places.cluster else self._cores
        largest = sorted(range(len(tasks)), key=lambda k: -tasks[k].size)[: threads // 2]
        result_of = partial(self._result_of, missing=tasks[0])
        return in_order(result_of, tasks, threads, largest, tasks[0].results_ahead)

    def _result_of(self, task: Task, missing: Task) -> UnitResult:
        """`missing` has been looked for in the cache already."""
        result = self._cache.find(task) if self._cache and task is not missing else None
        return _as_wanted(task, result or self._read(task))

    def _read(self, task: Task) -> UnitResult:
        places = self._places
        try:
            remote = places.cluster and task.read_remotely(places.cluster, places)
            result = remote or task.read_here(places)
        except (Overdue, WorkerDiedError) as error:
            outcome = task.after_stop(error)
            return self._read(outcome) if isinstance(outcome, Task) else outcome
        if self._cache:
            self._cache.keep(task, result)
            while result.ahead and isinstance(task, FileTask):
                keep, later = result.ahead.popitem()
                self._cache.keep(task.keeping(keep), later)
        result = task.named_for_run(result)
        if places.cluster and not (remote or result.problems):
            self._kept_here.append(result.file)
        return result

    def _call(self, function: Callable[[Any], Any], argument: object, seconds: float) -> Any:
        if self._is_short and can_set_deadline():
            with deadline(seconds):
                return function(argument)
        return self._call_apart(function, argument, seconds)

    def _call_apart(self, function: Callable[[Any], Any], argument: object, *seconds: float) -> Any:
        with self._local_slots:
            return self._workers.call(function, argument, *seconds)


def _as_wanted(task: Task, result: UnitResult) -> UnitResult:
    facts = result.facts and result.facts.only(task.layout)
    return replace(result, facts=facts, inputs=None, packed=None)
