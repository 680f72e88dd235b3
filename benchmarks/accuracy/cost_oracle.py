"""Hold the exact counts of the set `cost` to generated programs that count for themselves.

python -m benchmarks.accuracy.cost_oracle [--first SEED] [--files N] [--groups N]
"""

import argparse
from collections import Counter

from benchmarks.shared import ROOT, cost_programs

FOLDER = ROOT / "build" / "cost-oracle"
SETTINGS = [(cc, stage) for cc in ("gcc", "clang") for stage in ("source", "early")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the seed to start or resume from")
    parser.add_argument("--files", type=int, default=40)
    parser.add_argument("--groups", type=int, default=25, help="programs in each file")
    options = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    tally: Counter[str] = Counter()
    for seed in range(options.first, options.first + options.files):
        source = FOLDER / f"seed{seed}.c"
        source.write_text(cost_programs.Generator(seed).program(options.groups))
        cc, stage = SETTINGS[seed % len(SETTINGS)]
        # Later stages inline loops, whose copies keep the lines of the callee.
        levels = ("function", "natural_loop") if stage == "source" else ("function",)
        outcome = cost_programs.compare(source, levels, cc=cc, stage=stage)
        tally.update(outcome.tally, wrong=len(outcome.wrong))
        print(f"seed {seed}, {cc}, {stage}; so far {dict(tally)}", flush=True)
        for line in outcome.wrong:
            print(line)
    raise SystemExit(tally["wrong"] > 0)


if __name__ == "__main__":
    main()
