"""Run generated loops and arithmetic, and hold `parallel_loop` and `range_at` to what happened.

python -m benchmarks.accuracy.generated_loops [--seeds N]

Each seed is a program of 100 loop nests and one of 25 functions of integers. Each is analysed at
two stages and through both compilers. The results are kept under build/generated_loops, so a
stopped run resumes; delete them after changing a rule.
"""

import argparse
import json
from collections import Counter
from itertools import product

from benchmarks.shared import ROOT, recorded_loops

KEPT = ROOT / "build" / "generated_loops"


def results(seed: int) -> tuple[list[str], dict[str, int]]:
    path = KEPT / f"{seed}.json"
    if not path.exists():
        loops, values = KEPT / f"loops{seed}.c", KEPT / f"values{seed}.c"
        loops.write_text(recorded_loops.loop_program(seed, 100))
        values.write_text(recorded_loops.value_program(seed, 25))
        checks = [
            (recorded_loops.check_loops, loops, recorded_loops.recorded_dependences(loops)),
            (recorded_loops.check_values, values, recorded_loops.recorded_values(values)),
        ]
        faults, counts = [], Counter()
        for (check, source, run), cc, stage in product(
            checks, ["gcc", "clang"], ["source", "early"]
        ):
            found, more = check(source, run, cc=cc, stage=stage)
            faults += [f"{source.name}, {cc}, {stage}: {fault}" for fault in found]
            counts += more
        path.write_text(json.dumps([faults, counts]))
    return json.loads(path.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=10)
    KEPT.mkdir(parents=True, exist_ok=True)
    totals = Counter()
    for seed in range(parser.parse_args().seeds):
        faults, counts = results(seed)
        totals.update(counts, faults=len(faults))
        for fault in faults:
            print(fault, flush=True)
    for outcome, count in sorted(totals.items()):
        print(f"{count:8,} {outcome}")


if __name__ == "__main__":
    main()
