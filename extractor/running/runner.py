"""Gets the results of jobs: from the cache, a cluster, worker processes or this process."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

from ..errors import Problem
from ..facts.results import UnitResult
from ..facts.store import users_store
from ..frontends.base import Job
from ..options import Options
from ..project.names import a_few
from ..toolchain.snapshot import Snapshot
from .cache import FactCache
from .deadline import Overdue, can_set_deadline, deadline
from .workers import WorkerDiedError, Workers, available_cores, in_order

if TYPE_CHECKING:
    from .cluster.connection import Cluster
    from .unit_rules import Delegated

# On one core, a run this short has less to lose by a crash than it costs to start a worker.
_MOST_UNITS_WITHOUT_WORKER = 32


class Runner:
    def __init__(
        self, options: Options, jobs: Sequence[Job], delegated: "Delegated | None" = None
    ) -> None:
        self._options, self._delegated = options, delegated
        self._cores = 1 if len(jobs) <= 1 else options.jobs or available_cores()
        self._local_slots = threading.Semaphore(self._cores)
        self._snapshot = Snapshot(waits=options.cache)
        self._cache = FactCache(users_store(), self._snapshot) if options.cache else None
        self._exit = ExitStack()
        self._kept_here: list[str] = []
        self._cluster = self._connect(options.scheduler, jobs) if options.scheduler else None
        self._workers = self._exit.enter_context(Workers())
        self._is_short = self._cores == 1 and len(jobs) <= _MOST_UNITS_WITHOUT_WORKER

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

    def map(self, jobs: Sequence[Job]) -> Iterator[UnitResult]:
        """The results, in order. The largest files start first, so that none is left for last."""
        threads = self._cluster.capacity if self._cluster else self._cores
        largest = sorted(range(len(jobs)), key=lambda k: -_size(jobs[k]))[: threads // 2]
        return in_order(self._result_of, jobs, threads, largest)

    def _connect(self, address: str, jobs: Sequence[Job]) -> "Cluster | None":
        from .cluster.connection import Cluster

        if not jobs:
            return None
        return self._exit.enter_context(
            Cluster(address, os.fspath(self._options.cc), jobs[0].compiler)
        )

    def _result_of(self, job: Job) -> UnitResult:
        result = self._cache.find(job) if self._cache else None
        if result is None:
            is_kept = self._cache is not None
            job = replace(job, states_all=is_kept, traces_inputs=is_kept)
            result = self._compile_within_limits(job)
            if self._cache:
                self._cache.keep(job, result)
        facts = result.facts and result.facts.only(job.layout)
        return replace(result, facts=facts, inputs=None, packed=None)

    def _compile_within_limits(self, job: Job) -> UnitResult:
        try:
            return self._compile(job)
        except Overdue:
            message = (
                f"was stopped at the limit of {self._options.file_time_limit:g} s for one file"
            )
            hint = "raise --file-time-limit, or leave the file out"
        except WorkerDiedError:
            message = "killed its worker, and another when it was tried again"
            hint = "it may need more memory than there is: try a lower -j, or leave the file out"
        name = job.names.display(job.unit.source)
        return UnitResult(name, problems=[Problem(name, message, hint)])

    def _compile(self, job: Job) -> UnitResult:
        from ..frontends.reading import extract_unit

        seconds = self._options.file_time_limit
        if self._cluster:
            if result := self._compile_on(self._cluster, job):
                return result
        elif self._is_short and can_set_deadline():
            with deadline(seconds):
                return extract_unit(job)
        with self._local_slots:
            result = self._workers.call(extract_unit, job, seconds)
        if self._cluster and not result.problems:
            self._kept_here.append(result.file)
        return result

    def _compile_on(self, cluster: "Cluster", job: Job) -> UnitResult | None:
        from .cluster.parcels import gathered, unwrap_and_derive

        seconds = self._options.file_time_limit
        with self._local_slots:
            parcel = self._workers.call(gathered, job, seconds)
        if parcel is None:
            return None
        rules, still_wanted = self._delegated or (None, frozenset[str]())
        return cluster.call(partial(unwrap_and_derive, parcel, rules, still_wanted), seconds)


def _size(job: Job) -> int:
    try:
        return os.stat(job.unit.source).st_size
    except OSError:
        return 0
