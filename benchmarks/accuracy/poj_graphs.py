"""Train a small graph network on POJ-104, beside `structure`, and measure writing its graphs.

python -m benchmarks.accuracy.poj_graphs learn POJ_FOLDER [--each N] [--test]
python -m benchmarks.accuracy.poj_graphs memory POJ_FOLDER [--each N] [--rows N]

Both take 100 programs of each class unless `--each` says otherwise; 500 takes them all. `learn`
needs `pip install torch torch_geometric`, and only `--test` scores the test part. `memory` repeats
the programs until the table has `--rows` rows. The results are kept under build/poj_graphs.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

import featlog
from benchmarks.accuracy import poj, poj_data
from benchmarks.accuracy.poj_data import TEST, VALIDATION, Programs
from benchmarks.shared import ROOT
from benchmarks.usage import FEATLOG, GIGABYTE, adopt_orphans, measure, run_quietly

ATTRIBUTES = ["integer_value", "string_hash", "function_name_hash"]


def table_of(programs: Programs) -> pa.Table:
    return pa.table({"code": programs.texts, "label": programs.classes - 1, "part": programs.parts})


def first_of_each_class(programs: Programs, count: int) -> Programs:
    rows = np.flatnonzero(programs.ranks < count)
    arrays = (each[rows] for each in (programs.classes, programs.parts, programs.ranks))
    return Programs([programs.texts[k] for k in rows], *arrays, len(rows))


def learn(programs: Programs, folder: Path, scored: int) -> None:
    from benchmarks.accuracy import graph_network

    if not any((shards := folder / "graphs").glob("*.parquet")):
        table = table_of(programs)
        graphs = featlog.graphs(table, "program", code_column="code", attributes=ATTRIBUTES)
        featlog.save_graphs(graphs, shards)
    print(f"graph network {graph_network.accuracy(shards, folder / 'network.pt', scored):.2f}")
    for name, vectors in poj.extracted(programs, folder).items():
        right = poj.accuracy(vectors, programs.classes, programs.parts, scored)
        print(f"{'structure' if name == 'featlog' else name:<14}{right:.2f}", flush=True)


def memory(programs: Programs, folder: Path, rows: int) -> None:
    adopt_orphans()
    table = table_of(programs).take(np.arange(rows) % len(programs.texts))
    pyarrow.parquet.write_table(table, folder / "code.parquet")
    words = ["graph", "code.parquet", "--code-column", "code", "--graph", "program", "-o", "all"]
    # The status is 1, since a few programs do not compile.
    command = ["sh", "-c", '"$@"; test $? -le 1', "sh", FEATLOG, *words, "-j", "1"]
    usage = measure(lambda: run_quietly(command, folder))
    size = sum(path.stat().st_size for path in (folder / "all").iterdir())
    count = pyarrow.parquet.read_table(folder / "all", columns=["snippet"]).num_rows
    print(f"{count:,} graphs: {usage.cpu_seconds:.0f} s of CPU,", end=" ")
    print(f"{usage.peak_bytes / GIGABYTE:.2f} GB at the peak, {size / GIGABYTE:.3f} GB on disk")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["learn", "memory"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keep", type=Path, default=ROOT / "build" / "poj_graphs")
    parser.add_argument("--each", type=int, default=100)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--test", action="store_true")
    options = parser.parse_args()
    kept = options.keep / str(options.each)
    kept.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", featlog.FeatlogWarning)
    programs = first_of_each_class(poj_data.load(options.folder), options.each)
    if options.step == "learn":
        learn(programs, kept, TEST if options.test else VALIDATION)
    else:
        memory(programs, kept, options.rows or len(programs.texts))


if __name__ == "__main__":
    main()
