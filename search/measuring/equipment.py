"""Holds what one command's measurements share: a compiler, an objective, cores and a sandbox."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Self

from featlog.extractor import FeatlogError, available_cores
from featlog.extractor.toolchain import Compiler

from .launchers import counting_launcher, plain_launcher
from .sandbox import Sandbox


class Equipment:
    def __init__(
        self,
        compiler: Compiler,
        objective: str,
        emulator: Sequence[str],
        jobs: int | None,
        timeout: float,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise FeatlogError(f"the number of jobs must be at least 1, not {jobs}")
        if not 0 < timeout < threading.TIMEOUT_MAX:
            raise FeatlogError(f"--timeout must be a number of seconds above 0, not {timeout:g}")
        self.compiler, self.objective = compiler, objective
        self.jobs, self.timeout = jobs or available_cores(), timeout
        self.emulator = emulator
        self.cores = ThreadPoolExecutor(self.jobs)
        self.sandbox = Sandbox()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.sandbox:
            self.sandbox.stop()
            self.cores.shutdown(cancel_futures=True)

    @cached_property
    def launcher(self) -> list[str]:
        if self.objective == "instructions":
            return counting_launcher(self.compiler, self.emulator, self.sandbox)
        return plain_launcher(self.compiler, self.emulator)
