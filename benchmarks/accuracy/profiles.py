"""Train Lua at several levels, and hold featlog's counts against gcov's and against each other.

python -m benchmarks.accuracy.profiles

A build at -O0 has the source's own blocks, so its counts are the truth for an optimised one.
"""

import argparse
import json
import subprocess
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

import featlog
from benchmarks.shared import corpus

# With these, Lua does the same in every run.
SEEDED = ["-Dluai_makeseed(L)=1", "-DSTRCACHE_N=1", "-DSTRCACHE_M=1"]
SCRIPT = """
    local words, total = {}, 0
    for k = 1, 3000 do words[k] = string.format("%d:%s", k * 7919 % 1000, ("ab"):rep(k % 5)) end
    table.sort(words)
    local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
    for _, word in ipairs(words) do total = total + #word:gsub("%d+", "<%0>") + fib(#word % 9) end
    local steps = coroutine.wrap(function() for k = 1, 50 do coroutine.yield(k / 3) end end)
    for _ = 1, 50 do total = total + math.floor(steps()) end
    print(total, pcall(error, "stop"), load("return 6 * 7")())
    """


def train(level: str, folder: Path) -> None:
    def build(unit: corpus.Unit) -> None:
        words = ["gcc", level, "--coverage", *SEEDED, *unit.flags, "-c", unit.file]
        subprocess.run(words, cwd=folder, check=True)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, corpus.units("lua")))
    subprocess.run(["gcc", "--coverage", *folder.glob("*.o"), "-lm"], cwd=folder, check=True)
    subprocess.run(["./a.out", "-e", SCRIPT], cwd=folder, check=True, capture_output=True)


def gcov_counts(folder: Path) -> tuple[Counter, Counter]:
    lines, entries = Counter(), Counter()
    words = ["gcov", "--json-format", "--stdout", *folder.glob("*.gcda")]
    for report in subprocess.check_output(words, cwd=folder, text=True).splitlines():
        for file in json.loads(report)["files"]:
            name = Path(file["file"]).name
            lines.update({(name, x["line_number"]): x["count"] for x in file["lines"]})
            entries.update({(name, x["name"]): x["execution_count"] for x in file["functions"]})
    return lines, entries


def compare_with_gcov(folder: Path, options: dict[str, object]) -> None:
    names = "measured_line_count", "measured_entry_count", "function_name", "function_file"
    tables = featlog.relations(corpus.fetch("lua"), names, **options)
    lines, entries, named, files = (
        [tuple(x.values()) for x in tables[n].to_pylist()] for n in names
    )
    named, files = dict(named), dict(files)
    own = (
        Counter({(Path(file).name, line): n for file, line, n in lines}),
        Counter({(Path(files[f]).name, named[f]): n for f, n in entries}),
    )
    for what, ours, theirs in zip(("lines", "entries"), own, gcov_counts(folder), strict=True):
        differing = sum(ours[key] != theirs[key] for key in {*ours, *theirs})
        print(f"  {differing} of {len(theirs):,} {what} differ from gcov's")


def block_counts(options: dict[str, object]) -> pd.DataFrame:
    table = featlog.extract(corpus.fetch("lua"), sets="profile", level="block", **options)
    return table.to_pandas().set_index(list(table.key_columns))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    warnings.simplefilter("ignore", featlog.FeatlogWarning)
    truth = None
    for level in ("-O0", "-O2"):
        with tempfile.TemporaryDirectory() as scratch:
            train(level, Path(scratch))
            print(f"trained at {level}")
            options = {"flags": [level, *SEEDED], "profile": scratch, "strict": True}
            compare_with_gcov(Path(scratch), options | {"stage": "source"})
            for stage in ("early", "source"):
                blocks = block_counts(options | {"stage": stage})
                unknown = blocks.executions.isna().mean()
                print(f"  `{stage}`: {unknown:.1%} of {len(blocks):,} blocks have no count")
        if truth is None:
            truth = blocks
            continue
        ran, known = truth.executions > 0, blocks.executions.notna() & truth.executions.notna()
        wrong = (blocks.executions != truth.executions)[known].sum()
        print(f"  {wrong} of {known.sum():,} blocks have another count than at -O0")
        print(f"  of the {ran.sum():,} blocks that ran, {1 - known[ran].mean():.1%} have no count")


if __name__ == "__main__":
    main()
