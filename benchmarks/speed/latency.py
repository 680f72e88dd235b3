"""Measure the CPU of the small jobs of an edit-and-run loop, each against a yardstick.

python -m benchmarks.speed.latency [--earlier FEATLOG] [--generated]

`--earlier` names another release's command, for `predict` and, with `--generated`, 2,000 features.
"""

import argparse
import os
import resource
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import featlog
from benchmarks.shared import ROOT, corpus
from benchmarks.usage import FEATLOG, PLUGINS, run_quietly

SMALL_FILE = ROOT / "examples" / "search.c"
SUM = "int sum(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }\n"
TEN_SUMS = "".join(SUM.replace("sum", f"sum{k}").replace("= 0", f"= {k}") for k in range(10))


def cpu() -> float:
    both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in both)


def compare(
    title: str, ours: Callable[[], object], theirs: Callable[[], object], pairs: int
) -> None:
    times: tuple[list[float], list[float]] = [], []
    for _ in range(pairs):
        for run, found in zip((ours, theirs), times, strict=True):
            start = cpu()
            run()
            found.append(cpu() - start)
    own, other = map(statistics.median, times)
    print(f"{title}: {own:.3f} s against {other:.3f} s, {own / other:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--earlier", type=Path, metavar="FEATLOG")
    parser.add_argument("--generated", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"FEATLOG_PLUGIN_DIR": str(PLUGINS), "FEATLOG_CACHE_DIR": f"{scratch}/cache"}
        serial = count()

        def run(*words: str | Path, **variables: str) -> None:
            run_quietly(words, Path(scratch), **variables)

        def cold() -> None:
            run(FEATLOG, "extract", SMALL_FILE, FEATLOG_CACHE_DIR=f"{scratch}/{next(serial)}")

        imports = partial(run, sys.executable, "-c", "import duckdb, pyarrow")
        compare("one small file, cold, against the imports", cold, imports, 21)
        for name, text in (("one loop", SUM), ("ten of them", TEN_SUMS)):
            Path(scratch, "string.c").write_text(text)
            again = partial(featlog.extract, featlog.Code(text))
            compiling = partial(run, "gcc", "-O2", "-c", "string.c")
            compare(f"{name} as a string, again, against gcc -O2 -c", again, compiling, 21)
        if not options.earlier:
            return
        commands = FEATLOG, options.earlier
        predict = "predict", SMALL_FILE, "--objective", "size"
        compare("predict", *(partial(run, each, *predict) for each in commands), 5)
        if options.generated:
            databases = [corpus.fetch(name) for name in corpus.DEFAULT]
            run(options.earlier, "generate", *databases, "-o", "g.dl")
            words = "extract", *databases, "-o", "x.parquet"
            for each in commands:  # This fills their caches.
                run(each, *words)
            both = (partial(run, each, *words, "--rules", "g.dl") for each in commands)
            compare("2,000 generated features, cached", *both, 1)


if __name__ == "__main__":
    main()
