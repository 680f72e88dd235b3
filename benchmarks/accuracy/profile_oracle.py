"""Hold profiles to generated C and C++ programs that count for themselves.

python -m benchmarks.accuracy.profile_oracle [--programs 200] [--first 0]
    [--stages source early] [--cc gcc]

Each program is trained at -O0 and at -O2. Functions and statements are held to the program's own
counts, and all blocks and edges at -O2 to those at -O0. Wrong counts are listed, and the
status is then 1.
"""

import argparse
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import featlog
from benchmarks.shared import counting_programs
from featlog.extractor.toolchain.compiler import FIXED_STAGES

Count = counting_programs.Count


def counts_of(seed: int, stages: list[str], cc: str) -> Iterator[tuple[str, str, Count]]:
    program, unoptimised = counting_programs.generate(seed), {}
    for level in ("-O0", "-O2"):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            truth = counting_programs.train(program, folder, [level, "--coverage"], cc)
            for stage in stages:
                options = {"flags": level, "stage": stage, "cc": cc, "cache": False, "jobs": 1}
                # Only a fixed stage has the same blocks for both builds.
                earlier = unoptimised.get(stage, ()) if stage in FIXED_STAGES else ()
                counts = list(counting_programs.compare(program, truth, folder, earlier, **options))
                unoptimised.setdefault(stage, counts)
                yield from ((level, stage, count) for count in counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first program's seed")
    parser.add_argument("--stages", nargs="+", default=["source"])
    parser.add_argument("--cc", default="gcc")
    options = parser.parse_args()
    warnings.simplefilter("ignore", featlog.FeatlogWarning)
    total, wrong, empty = Counter(), Counter(), Counter()
    for seed in range(options.first, options.first + options.programs):
        for level, stage, count in counts_of(seed, options.stages, options.cc):
            group = f"{level}, `{stage}`, {count.kind}"
            total[group] += 1
            empty[group] += count.found is None
            if counting_programs.is_wrong(count):
                wrong[group] += 1
                print(f"seed {seed}, {group}: {count.place}: {count.found}, not {count.true}")
        print(f"seed {seed} is done", end="\r", file=sys.stderr, flush=True)
    for group, n in sorted(total.items()):
        print(f"{group}: {wrong[group]} of {n:,} are wrong, and {empty[group] / n:.2%} empty")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
