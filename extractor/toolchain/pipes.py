"""Takes GCC's output files through named pipes.

GCC does not check its writes to a dump, so a full disk would cut one short without a word.
"""

import os
import threading
from pathlib import Path
from typing import Self


class Pipe:
    """Collects all that is written to `path`, however often that is opened, inside the context."""

    def __init__(self, folder: Path, name: str) -> None:
        self.path = folder / name
        self._content = b""

    def __enter__(self) -> Self:
        os.mkfifo(self.path)
        reading = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        # While there is a writer, GCC's closing of the pipe does not end it.
        self._writing = os.open(self.path, os.O_WRONLY)
        os.set_blocking(reading, True)
        self._is_whole = False
        self._reader = threading.Thread(target=self._read, args=[reading], daemon=True)
        self._reader.start()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        os.close(self._writing)
        self.path.unlink(missing_ok=True)
        if error_type is None or issubclass(error_type, Exception):
            self._reader.join()

    @property
    def content(self) -> bytes:
        if not self._is_whole:
            raise MemoryError("GCC's output does not fit in memory")
        return self._content

    @property
    def text(self) -> str:
        return self.content.decode(errors="surrogateescape")

    def _read(self, descriptor: int) -> None:
        with open(descriptor, "rb", buffering=0) as stream:
            self._content = stream.readall()
        self._is_whole = True
