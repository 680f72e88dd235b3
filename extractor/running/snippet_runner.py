"""Gets the readings of snippets, from the cache or from worker processes."""

import hashlib
import json
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path

from ..facts.packing import pack, unpack
from ..facts.store import users_store
from ..frontends.base import code_digest
from ..options import Options
from ..snippets.model import FAILED, Readers, Reading, SnippetJob
from ..toolchain.inputs import Inputs
from ..toolchain.snapshot import Snapshot
from .deadline import WAITING_FACTOR, Overdue, Stalled, within_cpu_time
from .workers import WorkerDiedError, Workers, available_cores, in_order

LARGEST_SNIPPET = 1_000_000

_MISSING = ("None", "nan", "<NA>")
_WORTH_PRECOMPILING = 2
_READINGS_AHEAD = 500  # The workers go on while the rules are evaluated.
_BEHIND_FACTS = ("project", "toolchain", "facts", "frontends", "snippets")
_BYTE_ORDER_MARK = "\N{BYTE ORDER MARK}".encode()


class SnippetRunner:
    def __init__(self, readers: Readers, options: Options) -> None:
        self._readers = readers
        self._threads = options.jobs or available_cores()
        self._seconds = options.file_time_limit if readers.ir else options.snippet_time_limit
        self._cache = _Cache(readers) if options.cache else None
        self._compiled = Counter[str]()
        self._lock = threading.Lock()
        self._workers = Workers()

    @property
    def notes(self) -> list[str]:
        return [self._cache.failure] if self._cache and self._cache.failure else []

    def map(self, snippets: Sequence[object]) -> Iterator[Reading]:
        try:
            with self._workers:
                yield from in_order(self._reading, snippets, self._threads, ahead=_READINGS_AHEAD)
        finally:
            if self._cache:
                self._cache.close()

    def _reading(self, snippet: object) -> Reading:
        if not isinstance(snippet, str | bytes):
            other = f"is not text: it is of type {type(snippet).__name__}"
            return Reading(FAILED, "is missing" if str(snippet) in _MISSING else other)
        text = snippet if isinstance(snippet, bytes) else snippet.encode(errors="replace")
        if not (text := text.removeprefix(_BYTE_ORDER_MARK)).strip():
            return Reading(FAILED, "is empty")
        if len(text) > LARGEST_SNIPPET and not self._readers.ir:
            return Reading(FAILED, f"is over the limit of {LARGEST_SNIPPET:,} bytes")
        if b"\0" in text and not self._readers.ir:
            return Reading(FAILED, "is not text: it holds a null character")
        reading = self._cache.find(text) if self._cache else None
        if reading is None:
            reading = self._read(SnippetJob(text, self._readers))
            if self._cache and reading.is_repeatable:
                self._cache.keep(text, reading)
            self._count(reading.language)
        if (result := reading.result) and result.facts:
            reading = replace(
                reading, result=replace(result, facts=result.facts.only(self._readers.layout))
            )
        return reading

    def _read(self, job: SnippetJob) -> Reading:
        from ..snippets.reading import read_snippet

        try:
            return self._workers.call(partial(within_cpu_time, read_snippet, self._seconds), job)
        except Stalled:
            obstacle = f"was stopped after it had waited for {self._seconds * WAITING_FACTOR:g} s"
        except Overdue:
            obstacle = f"was stopped at the limit of {self._seconds:g} s of CPU time"
        except WorkerDiedError:
            obstacle = "killed its worker"
        if job.obstacle:
            return Reading(FAILED, job.obstacle, is_repeatable=False)
        return self._read(replace(job, obstacle=obstacle))

    def _count(self, language: str) -> None:
        """The others wait while a header is precompiled, since that is quicker than going on."""
        with self._lock:
            self._compiled[language] += 1
            library = self._readers.front_ends.get(language) and self._readers.libraries.get(
                language
            )
            if library and self._compiled[language] == _WORTH_PRECOMPILING:
                library.precompile()


class _Cache:
    """An entry goes by a snippet's text: a line of JSON, and then its facts."""

    def __init__(self, readers: Readers) -> None:
        self.failure: str | None = None
        self._store, self._snapshot, self._layout = users_store(), Snapshot(), readers.layout
        settings: list[object] = [code_digest(Path(__file__).parents[1] / x) for x in _BEHIND_FACTS]
        for language, library in readers.libraries.items():
            build = library.build
            front_ends = (*readers.front_ends[language], readers.without_compiler)
            settings += [language, build.compiler.build, repr(build.stage), build.own_flags()]
            settings += [library.digest, library.include_folders]
            settings += [(each.name, each.identity()) for each in front_ends]
        if readers.ir:
            settings += [repr(readers.ir.stage), readers.ir.compiler.build]
        self._settings = hashlib.sha256(json.dumps(settings).encode()).digest()

    def find(self, text: bytes) -> Reading | None:
        if (entry := self._store.read(self._key(text))) is None:
            return None
        line, _, packed = entry.partition(b"\n")
        *words, inputs, witness = json.loads(line)
        with suppress(OSError):
            if not inputs or self._snapshot.witness(Inputs(*map(tuple, inputs))) == witness:
                quality, problem, language, made_up = words
                result = unpack(packed, self._layout) if packed else None
                return Reading(quality, problem, language, result, declarations=made_up)
        return None

    def keep(self, text: bytes, reading: Reading) -> None:
        inputs, snapshot = reading.inputs, self._snapshot
        try:
            if inputs and not (
                snapshot.is_settled(inputs) and snapshot.are_plain(inputs, text.decode("latin-1"))
            ):
                return
            seen = [astuple(inputs), snapshot.witness(inputs)] if inputs else [None, None]
        except OSError:
            return
        words = reading.quality, reading.problem, reading.language, reading.declarations
        line = json.dumps([*words, *seen]).encode()
        try:
            self._store.write(
                self._key(text), line + b"\n" + (pack(reading.result) if reading.result else b"")
            )
        except OSError as error:
            self.failure = self._store.complaint(error)

    def close(self) -> None:
        with suppress(OSError):
            self._store.trim()

    def _key(self, text: bytes) -> str:
        return hashlib.sha256(self._settings + text).hexdigest()
