"""Measure start-up, two workers against one, ten times the code, and a cluster that loses a worker.

python benchmarks/scale.py [PACKAGE...] [--only PART]...

`start-up` and `workers` compare times on the clock, so they need an idle machine.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from shared import corpus
from usage import (
    GIGABYTE,
    adopt_orphans,
    children_cpu,
    extract,
    measure,
    run_quietly,
    verdict,
    wait_for_orphans,
)

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "support"))

from dask_cluster import LoopbackCluster  # noqa: E402

SMALL_FILE = ROOT / "examples" / "search.c"
START_UP_RUNS = 21
GROWN_PACKAGE, GROWTH = "lua", 10


def folder(scratch: Path, name: object) -> Path:
    (scratch / str(name)).mkdir()
    return scratch / str(name)


def start_up(packages: Sequence[str], scratch: Path) -> None:
    commands = {
        "import": lambda place: run_quietly(
            [sys.executable, "-c", "import duckdb, pyarrow"], place
        ),
        "extract": lambda place: extract([SMALL_FILE], place, "x.csv"),
    }
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for number in range(START_UP_RUNS):
        place = folder(scratch, number)
        for name, command in commands.items():
            wall, cpu = time.perf_counter(), children_cpu()
            command(place)
            runs[name].append((time.perf_counter() - wall, children_cpu() - cpu))
    (wall, cpu), (own_wall, own_cpu) = (
        map(statistics.median, zip(*each, strict=True)) for each in runs.values()
    )
    print(
        f"one small file, cold: {own_wall:.2f} s against {wall:.2f} s for the imports, "
        f"{own_wall / wall:.1f} times {verdict(own_wall / wall, 4)}; in CPU, {own_cpu / cpu:.1f}"
    )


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


def growth(packages: Sequence[str], scratch: Path) -> None:
    """Each copy has paths of its own, so none is served by another's cache entries."""
    databases = []
    for number in range(GROWTH):
        copy = scratch / f"copy{number}"
        shutil.copytree(corpus.fetch(GROWN_PACKAGE).parent, copy)
        units = [
            corpus.Unit(copy, copy / unit.file.relative_to(unit.directory), unit.flags)
            for unit in corpus.units(GROWN_PACKAGE)
        ]
        databases.append(copy / "compile_commands.json")
        corpus.write_database(units, databases[-1])
    one = measure(lambda: extract(databases[:1], folder(scratch, "one")))
    ten = measure(lambda: extract(databases, folder(scratch, "ten")))
    for what, small, large, most in (
        ("seconds", one.wall_seconds, ten.wall_seconds, 11),
        ("CPU seconds", one.cpu_seconds, ten.cpu_seconds, 11),
        ("GB", one.peak_bytes / GIGABYTE, ten.peak_bytes / GIGABYTE, 1.5),
    ):
        print(
            f"{GROWTH} copies of {GROWN_PACKAGE}: {large:.2f} {what} against {small:.2f}, "
            f"{large / small:.2f} times {verdict(large / small, most)}"
        )


def cluster(packages: Sequence[str], scratch: Path) -> None:
    databases = list(map(corpus.fetch, packages))
    halfway = sum(len(corpus.units(name)) for name in packages) // 2
    extract(databases, folder(scratch, "local"))
    expected = (scratch / "local" / "x.parquet").read_bytes()
    with LoopbackCluster(folder(scratch, "dask")) as dask, ThreadPoolExecutor(1) as thread:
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


PARTS = {part.__name__.replace("_", "-"): part for part in (start_up, workers, growth, cluster)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_package_argument(parser, corpus.LARGE)
    parser.add_argument("--only", action="append", choices=PARTS, help="measure only this")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    adopt_orphans()
    with tempfile.TemporaryDirectory() as scratch:
        extract([SMALL_FILE.parent], Path(scratch))  # Python compiles its modules only once.
        for name in options.only or PARTS:
            PARTS[name](options.packages or corpus.LARGE, folder(Path(scratch), name))
            wait_for_orphans()  # Their CPU would count towards the next part.


if __name__ == "__main__":
    main()
