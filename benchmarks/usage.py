"""Runs commands, and measures the time and memory of all the processes that they start."""

import contextlib
import ctypes
import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.shared import ROOT

FEATLOG = Path(sys.executable).with_name("featlog")
PLUGINS = ROOT / "build" / "plugins"
GIGABYTE = 10**9
SAMPLE_SECONDS = 0.1
PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: float


def measure(run: Callable[[], object]) -> Usage:
    """What all the processes that `run` starts use, however deep in the tree."""
    finished = threading.Event()
    with ThreadPoolExecutor(1) as sampler:
        peak = sampler.submit(watch_memory, finished)
        before, start = children_cpu(), time.perf_counter()
        try:
            run()
            wall = time.perf_counter() - start
            wait_for_orphans()
        finally:
            finished.set()
    return Usage(children_cpu() - before, wall, peak.result())


def adopt_orphans() -> None:
    """A worker that outlives its parent would otherwise take its CPU time to init."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt orphaned processes")


def wait_for_orphans() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def watch_memory(finished: threading.Event) -> int:
    """The peak sum of resident sizes. Shared pages count in each process, so it errs high."""
    peak = 0
    while not finished.wait(SAMPLE_SECONDS):
        total = 0
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        peak = max(peak, total)
    return peak


def run_quietly(command: Sequence[str | Path], directory: Path, **environment: str) -> str:
    variables = os.environ | environment
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # An ordinary install has its bytecode.
    done = subprocess.run(command, cwd=directory, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def extract(arguments: Sequence[str | Path], scratch: Path, output: str = "x.parquet") -> None:
    run_featlog(["extract", "-o", output, *arguments], scratch)


def run_featlog(arguments: Sequence[str | Path], scratch: Path) -> None:
    """The cache is in `scratch`, so a new folder makes a first run, but for GCC's plugin."""
    command, cache = [FEATLOG, *arguments], str(scratch / "cache")
    run_quietly(command, scratch, FEATLOG_CACHE_DIR=cache, FEATLOG_PLUGIN_DIR=str(PLUGINS))


def median(runs: list[Usage]) -> Usage:
    return Usage(
        statistics.median(run.cpu_seconds for run in runs),
        statistics.median(run.wall_seconds for run in runs),
        statistics.median(run.peak_bytes for run in runs),
    )


def verdict(value: float, most: float | None = None, least: float | None = None) -> str:
    if most is not None:
        return f"(at most {most:g}: {'met' if value <= most else 'MISSED'})"
    if least is not None:
        return f"(at least {least:g}: {'met' if value >= least else 'MISSED'})"
    return ""
