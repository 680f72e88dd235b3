"""Measure two workers against one, and a cluster: its lost workers and its share of the work.

python -m benchmarks.speed.parallel [PACKAGE...] [--only PART]...

`workers` compares times on the clock, so it needs an idle machine.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil

from benchmarks.shared import ROOT, corpus, dask_cluster
from benchmarks.usage import (
    PLUGINS,
    adopt_orphans,
    children_cpu,
    extract,
    run_quietly,
    verdict,
    wait_for_orphans,
)

SMALL_FILE = ROOT / "examples" / "search.c"
OWN_CPU = """
import sys, time, distributed, featlog.cli.dispatch, featlog.extractor.extractor
print(time.process_time())
featlog.cli.dispatch.run(["extract", "-o", "x.parquet", *sys.argv[1:]])
"""


def folder(scratch: Path, name: object) -> Path:
    (scratch / str(name)).mkdir()
    return scratch / str(name)


def workers(packages: Sequence[str], scratch: Path) -> None:
    databases, seconds = list(map(corpus.fetch, packages)), {}
    for jobs in (1, 2):
        start = time.perf_counter()
        extract([*databases, f"-j{jobs}"], folder(scratch, jobs))
        seconds[jobs] = time.perf_counter() - start
    gain = seconds[1] / seconds[2]
    print(
        f"two workers, cold: {seconds[2]:.1f} s against {seconds[1]:.1f} s for one, "
        f"{gain:.2f} times as fast {verdict(gain, least=1.7)}"
    )


def cluster(packages: Sequence[str], scratch: Path) -> None:
    databases = list(map(corpus.fetch, packages))
    halfway = sum(len(corpus.units(name)) for name in packages) // 2
    extract(databases, folder(scratch, "local"))
    expected = (scratch / "local" / "x.parquet").read_bytes()
    with (
        dask_cluster.LoopbackCluster(folder(scratch, "dask")) as dask,
        ThreadPoolExecutor(1) as thread,
    ):
        victim, _ = dask.add_worker(), dask.add_worker()
        for kills in (False, True):
            place = folder(scratch, kills)
            run = thread.submit(extract, [*databases, "--scheduler", dask.address], place)
            story = "two Dask workers"
            while kills and not wait([run], 0.1).done:
                if (done := len(list(place.glob("cache/*.facts")))) >= halfway:
                    dask.kill(victim)
                    story += f", one killed after {done} files"
                    break
            run.result()
            is_same = (place / "x.parquet").read_bytes() == expected
            print(f"{story}: {'the same' if is_same else 'OTHER'} bytes as a local run", flush=True)


def share(packages: Sequence[str], scratch: Path) -> None:
    """The user's share is the CPU time of featlog's own process and of all its children."""
    databases = list(map(corpus.fetch, packages))
    with dask_cluster.LoopbackCluster(folder(scratch, "dask")) as dask:
        roots = [dask.scheduler, dask.add_worker(), dask.add_worker()]

        def cluster_cpu() -> float:
            tops = [psutil.Process(each.pid) for each in roots]
            tree = (each for top in tops for each in (top, *top.children(recursive=True)))
            return sum(sum(each.cpu_times()[:4]) for each in tree)

        for name in ("milepost", "semantic"):
            place, words = folder(scratch, name), [*databases, "--set", name]
            variables = {"FEATLOG_CACHE_DIR": str(place / "cache"), "OPENBLAS_NUM_THREADS": "1"}
            before, here = cluster_cpu(), children_cpu()
            command = [sys.executable, "-c", OWN_CPU, *words, "--scheduler", dask.address]
            started = float(run_quietly(command, place, **variables))
            own, remote = children_cpu() - here, cluster_cpu() - before
            extract(words, place, "local.parquet")
            is_same = (place / "x.parquet").read_bytes() == (place / "local.parquet").read_bytes()
            print(
                f"{name}: the cluster {remote:.1f} s, this machine "
                f"{own:.1f} s, of which {started:.1f} s are imports: {own / (own + remote):.1%}; "
                f"{'the same' if is_same else 'OTHER'} bytes as a local run"
            )


PARTS = {part.__name__.replace("_", "-"): part for part in (workers, cluster, share)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_package_argument(parser, corpus.LARGE)
    parser.add_argument("--only", action="append", choices=PARTS, help="measure only this")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    adopt_orphans()
    os.environ["FEATLOG_PLUGIN_DIR"] = str(PLUGINS)
    with tempfile.TemporaryDirectory() as scratch:
        extract([SMALL_FILE.parent], Path(scratch))  # Python compiles its modules only once.
        for name in options.only or PARTS:
            PARTS[name](options.packages or corpus.LARGE, folder(Path(scratch), name))
            wait_for_orphans()  # Their CPU would count towards the next part.


if __name__ == "__main__":
    main()
