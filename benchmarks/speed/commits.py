"""Compare one run over the last commits of a repository with cold runs on checkouts.

python -m benchmarks.speed.commits REPOSITORY [--commits 200] [--sample 20] [--exclude GLOB]...
"""

import argparse
import random
import shutil
import statistics
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.shared import ROOT
from benchmarks.usage import adopt_orphans, extract, measure, run_quietly, verdict

SAVED = ROOT / "build" / "commits.parquet"
SEED = 0


def git(repository: Path, *arguments: str) -> list[str]:
    return run_quietly(["git", *arguments], repository).splitlines()


def cold_run(scratch: Path, options: Sequence[str]) -> tuple[pa.Table, float]:
    shutil.rmtree(scratch / "cache", ignore_errors=True)
    usage = measure(partial(extract, ["code", "-j1", *options], scratch))
    return pq.read_table(scratch / "x.parquet"), usage.cpu_seconds


def touched_shares(clone: Path, commits: Sequence[str], table: pa.Table) -> tuple[float, float]:
    """Gives the mean share of the sources that a commit changes, and that with their headers."""
    files = (name.removeprefix("code/") for name in table["file"].unique().to_pylist())
    sources = [name for name in files if name.endswith(".c") and (clone / name).exists()]
    needs = [set(run_quietly(["gcc", "-MM", name], clone).split()) for name in sources]
    changes = [set(git(clone, "diff", "--name-only", f"{each}^", each)) for each in commits]
    own = statistics.mean(name in changed for name in sources for changed in changes)
    return own, statistics.mean(bool(read & changed) for read in needs for changed in changes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--sample", type=int, default=20)
    parser.add_argument("--exclude", action="append", default=[])
    parser.add_argument("--set", default="milepost")
    given = parser.parse_args()
    options = ["--set", given.set, *(f"--exclude={glob}" for glob in given.exclude)]
    adopt_orphans()
    with tempfile.TemporaryDirectory() as folder:
        scratch, clone = Path(folder), Path(folder, "code")
        git(scratch, "clone", "-q", str(given.repository.resolve()), "code")
        commits = git(clone, "rev-list", "--first-parent", f"-{given.commits}", "--reverse", "HEAD")
        cold_run(scratch, options)  # This builds the plugin.
        history, seconds = cold_run(scratch, [*options, "--revision", *commits])
        shutil.copy(scratch / "x.parquet", SAVED)
        print(f"{len(commits)} commits, {len(history):,} rows: {seconds:.1f} s", flush=True)
        own, reached = touched_shares(clone, commits, history)
        print(f"a commit changes {own:.1%} of the sources, and {reached:.1%} with their headers")
        cold, equal = [], 0
        for commit in random.Random(SEED).sample(commits, given.sample):
            git(clone, "checkout", "-q", commit)
            table, spent = cold_run(scratch, options)
            rows = history.filter(pc.field("revision") == commit).drop_columns(["revision"])
            cold.append(spent)
            equal += rows.equals(table)
    ratio = seconds / (statistics.mean(cold) * len(commits))
    print(f"{equal} of {len(cold)} checkouts have the same table")
    print(f"a cold run: {statistics.mean(cold):.2f} s, from {min(cold):.2f} to {max(cold):.2f}")
    print(f"the history costs {ratio:.2f} of {len(commits)} cold runs {verdict(ratio, most=0.2)}")


if __name__ == "__main__":
    main()
