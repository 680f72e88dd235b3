"""Extract a set from millions of lines of Linux, in one command.

python -m benchmarks.speed.kernel FOLDER [--lines N] [--set NAME] [--cache FOLDER]

FOLDER is the unpacked archive of Debian's linux-source. The database has the commands that its own
Makefile gives for `defconfig`, for the longest files, until those have N lines. Nothing is built,
so a file fails if it needs a header that the build would generate.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet

from benchmarks.usage import FEATLOG, GIGABYTE, PLUGINS, run_quietly

COMPILATION = re.compile(r"; +(gcc -Wp,-MMD,[^;]*? -c -o \S+ (\S+\.c))")


def write_database(folder: Path, lines: int) -> Path:
    run_quietly(["make", "-s", "defconfig"], folder)
    run_quietly(["make", "-s", "-j2", "prepare"], folder)
    planned = subprocess.run(["make", "-n", "-k", "-i"], cwd=folder, capture_output=True, text=True)
    found = COMPILATION.findall(planned.stdout)
    commands = {file: words for words, file in found if (folder / file).exists()}
    sizes = {file: (folder / file).read_bytes().count(b"\n") for file in commands}
    entries, total = [], 0
    for file in sorted(sizes, key=lambda file: -sizes[file]):
        if total < lines:
            entries.append({"directory": str(folder), "file": file, "command": commands[file]})
            total += sizes[file]
    print(f"{len(entries)} of {len(commands)} files, {total:,} lines without headers", flush=True)
    database = folder / "compile_commands.json"
    database.write_text(json.dumps(sorted(entries, key=lambda entry: entry["file"])))
    return database


def own_memory(top: psutil.Process) -> int:
    """That of featlog's processes, without GCC's."""
    total = 0
    with suppress(psutil.Error):
        for each in (top, *top.children(recursive=True)):
            with suppress(psutil.Error):
                total += each.memory_info().rss * (each.name() not in ("gcc", "cc1"))
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lines", type=int, default=2_000_000)
    parser.add_argument("--set", default="milepost")
    parser.add_argument("--cache", type=Path, help="keep the facts here, so that a run can resume")
    options = parser.parse_args()
    database = write_database(options.folder.resolve(), options.lines)
    with tempfile.TemporaryDirectory() as scratch, open(database.with_name("said"), "w+") as said:
        variables = {
            "FEATLOG_CACHE_DIR": str(options.cache or f"{scratch}/cache"),
            "FEATLOG_CACHE_MB": "20000",
            "FEATLOG_PLUGIN_DIR": str(PLUGINS),
        }
        before, peak = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), 0
        words = [FEATLOG, "extract", database, "--set", options.set, "-o", f"{scratch}/x.parquet"]
        with subprocess.Popen(words, stderr=said, env=os.environ | variables) as process:
            while process.poll() is None:
                peak = max(peak, own_memory(psutil.Process(process.pid)))
                time.sleep(0.5)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        values = pyarrow.parquet.read_table(f"{scratch}/x.parquet").columns[-1]
        print(f"{len(values):,} rows, of which {values.null_count} are empty")
        print(f"{seconds:,.0f} s of CPU, and {peak / GIGABYTE:.2f} GB")
        said.seek(0)
        problems = (line for line in said if not line.startswith((" ", "featlog:")))
        causes = Counter(re.sub(r"`.*`|\S*[./]\S*|\d+", "_", x).strip()[:150] for x in problems)
        print(*(f"{count:5} {cause}" for cause, count in causes.most_common()), sep="\n")


if __name__ == "__main__":
    main()
