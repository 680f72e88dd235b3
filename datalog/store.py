"""Keeps a folder of entries under a size cap, which any number of runs can use at once.

An entry appears by a rename and carries a checksum, so a reader gets all of it or nothing.
"""

import contextlib
import hashlib
import os
import re
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from .operating_system import private_folder

_FORMAT = b"featlog facts 1\n"
_CHECKSUM_BYTES = 32
_ABANDONED_SECONDS = 3600
_TRIMS_PER_CAP = 10


@dataclass(frozen=True, order=True)
class StoredFile:
    last_used: float
    size: int
    path: str


class Store:
    def __init__(self, folder: Path, cap: int, suffix: str = "facts") -> None:
        self.folder, self.cap, self._suffix = folder, cap, suffix
        # Only these files are ever removed, whatever folder the store is pointed at.
        self._own_file = re.compile(rf"[0-9a-f]{{64}}\.({suffix}|[0-9a-f]{{16}}\.partial)")
        self._written_since_trim = 0
        self._lock = threading.Lock()

    def read(self, key: str) -> bytes | None:
        """Gives an entry, or None if it is missing, damaged or of another format."""
        path = self._path(key)
        try:
            content = path.read_bytes()
        except OSError:
            return None
        start = len(_FORMAT) + _CHECKSUM_BYTES
        body = content[start:]
        if content[:start] != _FORMAT + _checksum(key, body):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return body

    def write(self, key: str, body: bytes) -> None:
        """Writes an entry, or raises `OSError` and leaves the folder as it was."""
        # Facts hold the code's names and strings, so they are for the user alone.
        private_folder(self.folder)
        partial = self.folder / f"{key}.{os.urandom(8).hex()}.partial"
        try:
            partial.write_bytes(_FORMAT + _checksum(key, body) + body)
            with contextlib.suppress(FileNotFoundError):  # Another run has cleared the cache.
                partial.replace(self._path(key))
        finally:
            partial.unlink(missing_ok=True)
        with self._lock:
            self._written_since_trim += len(body)
            if self._written_since_trim > self.cap / _TRIMS_PER_CAP:
                self.trim()

    def offer(self, key: str, body: bytes) -> None:
        """Writes an entry that only saves time, so a failure is ignored."""
        with contextlib.suppress(OSError):
            self.write(key, body)
            self.trim()

    def trim(self) -> None:
        """If anything was written, removes the entries that were used longest ago, to the cap."""
        if not self._written_since_trim:
            return
        self._written_since_trim = 0
        kept = 0
        for file in sorted(self.files(), reverse=True):
            if file.path.endswith(".partial"):
                is_spare = file.last_used < time.time() - _ABANDONED_SECONDS
            elif file.size > self.cap:
                is_spare = True
            else:
                kept += file.size
                is_spare = kept > self.cap
            if is_spare:
                Path(file.path).unlink(missing_ok=True)

    def complaint(self, error: OSError) -> str:
        return (
            f"can't write the cache in {self.folder}: {error.strerror}; "
            "set FEATLOG_CACHE_DIR, or pass --no-cache"
        )

    def clear(self) -> list[StoredFile]:
        files = self.files()
        for file in files:
            Path(file.path).unlink(missing_ok=True)
        return files

    def files(self) -> list[StoredFile]:
        found = []
        with contextlib.suppress(FileNotFoundError), os.scandir(self.folder) as entries:
            for entry in entries:
                if self._own_file.fullmatch(entry.name):
                    with contextlib.suppress(FileNotFoundError):
                        status = entry.stat()
                        found.append(StoredFile(status.st_mtime, status.st_size, entry.path))
        return found

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.{self._suffix}"


def _checksum(key: str, body: bytes) -> bytes:
    state = hashlib.sha256(key.encode())
    state.update(body)
    return state.digest()
