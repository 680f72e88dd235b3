"""Finds and keeps the results of tasks. Whatever goes wrong here costs only time."""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from featlog.datalog import Store

from ..facts.result_packing import pack, unpack
from ..facts.unit_result import UnitResult
from ..frontends.front_end import code_digest
from ..toolchain.file_snapshot import Snapshot
from ..toolchain.processes import CompileError
from .tasks import Task

_EXTRACTOR = Path(__file__).parents[1]
_WITNESS_BYTES = 64


class FactCache:
    """Keeps every relation of a unit's front ends in its entry, so that it serves any rule."""

    def __init__(self, store: Store, snapshot: Snapshot) -> None:
        self.failure: str | None = None
        self._store = store
        self._snapshot = snapshot
        self.witnessed: dict[int, Task] = {}
        """Holds the tasks whose inputs are all in the snapshot, so that no `id` is used again."""

    def find(self, task: Task) -> UnitResult | None:
        with contextlib.suppress(OSError, CompileError):  # Compiling the unit will name the cause.
            if (key := self._key(task)) and (entry := self._store.read(key)):
                result = unpack(entry[_WITNESS_BYTES:], task.layout)
                assert result.inputs is not None
                if task.witness(self._snapshot, result.inputs) == entry[:_WITNESS_BYTES].decode():
                    self.witnessed[id(task)] = task
                    return task.named_for_run(result)
        return None

    def keep(self, task: Task, result: UnitResult) -> None:
        if result.inputs is None:
            return
        try:
            key, witness = self._key(task), task.witness(self._snapshot, result.inputs)
            if not (key and witness and self._snapshot.is_settled(result.inputs)):
                return
        except (OSError, CompileError):
            return
        self.witnessed[id(task)] = task
        with self._noting_failure():
            self._store.write(key, witness.encode() + (result.packed or pack(result)))

    def close(self) -> None:
        with self._noting_failure():
            self._store.trim()

    def _key(self, task: Task) -> str | None:
        if (parts := task.cache_key(self._snapshot)) is None:
            return None
        return hashlib.sha256(json.dumps([code_digest(_EXTRACTOR), parts]).encode()).hexdigest()

    @contextlib.contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self._store.complaint(error)
