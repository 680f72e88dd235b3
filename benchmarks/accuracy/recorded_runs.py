"""Checks that no write, flow or call target of a generated program's run is missed.

Each program is read at two stages through both compilers, twenty in the same files at a time. A
third of them are read without the file that holds `main`.
Results are appended to a file, so a stopped run goes on from there.
"""

import argparse
import json
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks.shared import recording_programs as programs

KINDS = "writes", "calls", "flows", "changers"
BATCH = 20


def check(batch: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        programs.write_programs(range(batch * BATCH, (batch + 1) * BATCH), folder)
        real, missed = programs.happened(folder, BATCH), []
        if not batch % 3:
            (folder / "main.c").unlink()
        for cc, stage in product(("gcc", "clang"), ("source", "early")):
            found = programs.predicted(folder, cc=cc, stage=stage, cache=False)
            missed += [f"{cc} {stage} {each}" for each in programs.missed(real, found, stage)]
    return {"batch": batch, "missed": missed, **{kind: len(getattr(real, kind)) for kind in KINDS}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=1000)
    parser.add_argument("--results", type=Path, default=Path("build/recorded_runs.jsonl"))
    arguments = parser.parse_args()
    arguments.results.touch()
    results = [json.loads(line) for line in arguments.results.read_text().splitlines()]
    for batch in range(len(results), arguments.programs // BATCH):
        results.append(check(batch))
        with arguments.results.open("a") as file:
            print(json.dumps(results[-1]), file=file)
    totals = Counter({kind: sum(each[kind] for each in results) for kind in KINDS})
    print(len(results) * BATCH, "programs:", ", ".join(f"{n} {kind}" for kind, n in totals.items()))
    missed = [f"batch {each['batch']}: {event}" for each in results for event in each["missed"]]
    print(len(missed), "missed", *missed, sep="\n")


if __name__ == "__main__":
    main()
