"""Finds and keeps the results of jobs. Whatever goes wrong here costs only time."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from featlog.datalog.store import Store

from ..facts.columns import Column, Facts, SymbolColumn
from ..facts.packing import pack, unpack
from ..facts.results import FunctionKey, UnitResult
from ..frontends.base import Job, code_digest
from ..toolchain.inputs import Inputs
from ..toolchain.processes import CompileError
from ..toolchain.snapshot import Snapshot

_VARIABLES = (
    "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX",
    "SOURCE_DATE_EPOCH",
)  # fmt: skip
# Nothing tells what these read.
_RUN_UNKNOWN_CODE = ("-fplugin", "-wrapper")
_EXTRACTOR = Path(__file__).parents[1]
_WITNESS_BYTES = 64


class FactCache:
    """An entry holds every relation of its front ends, so that it serves any rule."""

    def __init__(self, store: Store, snapshot: Snapshot) -> None:
        self.failure: str | None = None
        """Why some facts could not be kept."""
        self._store = store
        self._snapshot = snapshot

    def find(self, job: Job) -> UnitResult | None:
        try:
            entry = self._store.read(self._key(job))
            if entry is None:
                return None
            result = unpack(entry[_WITNESS_BYTES:], job.layout)
            assert result.inputs is not None
            if self._witness(job, result.inputs) != entry[:_WITNESS_BYTES]:
                return None
        except (OSError, CompileError):  # Compiling the unit will name the cause.
            return None
        names = {name: job.names.display(Path(path)) for name, path in result.paths.items()}
        return result if all(old == new for old, new in names.items()) else renamed(result, names)

    def keep(self, job: Job, result: UnitResult) -> None:
        if result.inputs is None or any(f.startswith(_RUN_UNKNOWN_CODE) for f in job.unit.flags):
            return
        try:
            key, witness = self._key(job), self._witness(job, result.inputs)
            if not self._snapshot.is_settled(result.inputs):
                return
        except (OSError, CompileError):
            return
        with self._noting_failure():
            self._store.write(key, witness + (result.packed or pack(result)))

    def close(self) -> None:
        with self._noting_failure():
            self._store.trim()

    def _key(self, job: Job) -> str:
        """Of all that decides the facts, but for the headers. Raises `OSError`."""
        unit, flags = job.unit, job.own_flags()
        parts: list[object] = [
            code_digest(_EXTRACTOR),
            [(each.name, each.identity(), each.depends_on(job)) for each in job.front_ends],
            job.compiler.build,
            repr(job.stage),
            job.keep,
            [str(unit.source), str(unit.directory), unit.language_option, flags],
            repr(unit.prerequisites),
            self._snapshot.digest_of(str(unit.source)).hex(),
            [os.environ.get(name) for name in _VARIABLES],
        ]
        # These select what lies outside the flags. Machines may share a home folder.
        if any(flag.endswith("=native") or flag.startswith(("-B", "-specs")) for flag in flags):
            parts.append(job.environment().build)
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def _witness(self, job: Job, inputs: Inputs) -> bytes:
        """Where macros decide what the preprocessor looks at, only running it can tell."""
        state = hashlib.sha256(self._snapshot.witness(inputs).encode())
        if not self._snapshot.are_plain(inputs, "\n".join(job.unit.flags)):
            for words in job.preprocessor_runs():
                state.update(os.fsencode(job.compiler.output([*words, "-E"], job.unit.directory)))
        return state.hexdigest().encode()

    @contextlib.contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self._store.complaint(error)


def renamed(result: UnitResult, names: Mapping[str, str]) -> UnitResult:
    """The result for a run that spells its paths differently, as from another folder."""

    def function(key: FunctionKey) -> FunctionKey:
        return key._replace(file=names[key.file])

    def column(old: Column) -> Column:
        if isinstance(old, SymbolColumn) and old.names_files:
            return replace(old, symbols=[names[name] for name in old.symbols])
        return old

    assert result.facts is not None
    columns = {name: list(map(column, row)) for name, row in result.facts.columns.items()}
    return replace(
        result,
        file=names[result.file],
        facts=Facts(columns, result.facts.owners),
        functions={function(key): entity for key, entity in result.functions.items()},
        origins={function(key): function(origin) for key, origin in result.origins.items()},
        gaps={function(key): front_ends for key, front_ends in result.gaps.items()},
        unreadable=set(map(function, result.unreadable)),
        discarded={function(key): is_unused for key, is_unused in result.discarded.items()},
        paths={names[name]: path for name, path in result.paths.items()},
    )
