"""Find the shipped configurations that make GCC slow, on libgsm's short_term.c and other files.

python -m benchmarks.tuning.compile_times [--files N] [--prune]

The others are spread over the suites `size` and `size_unseen` of training_sets.py. `--prune` takes
out of the models what the space no longer has, and each configuration that is over 4 times slower.
"""

import argparse
import os
import subprocess
from dataclasses import replace

import numpy as np

from benchmarks.training.training_sets import SUITES
from benchmarks.usage import children_cpu
from featlog.extractor.project import Unit
from featlog.search.objectives import DEFAULT_BUILDS
from featlog.search.stored_model import model_for, shipped_path
from featlog.search.suite import load_suite

SLOWEST = 4
DROPPED_WORDS = ("--param=max-jump-thread-duplication-stmts=60",)


def seconds(unit: Unit, flags: tuple[str, ...]) -> float:
    words = [*flags, "-ffat-lto-objects", *unit.flags, "-w", "-c", unit.source, "-o", os.devnull]
    start = children_cpu()
    subprocess.run(["timeout", "30", "gcc", *words], cwd=unit.directory)
    return max(children_cpu() - start, 0.01)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20)
    parser.add_argument("--prune", action="store_true")
    options = parser.parse_args()
    suites = [str(SUITES / f"{name}.toml") for name in ("size", "size_unseen")]
    everything = [each.units[0] for each in load_suite(suites).workloads]
    gsm = next(unit for unit in everything if "libgsm" in str(unit.source))
    units = [replace(gsm, source=gsm.source.with_name("short_term.c"))]
    units += [everything[k * len(everything) // options.files] for k in range(options.files)]
    for objective in ("size", "instructions", "time"):
        model = model_for(objective, None)
        tries = [tuple(x for x in each if x not in DROPPED_WORDS) for each in model.configurations]
        default = np.array([seconds(unit, DEFAULT_BUILDS[objective]) for unit in units])
        ratios = {each: [seconds(unit, each) for unit in units] / default for each in set(tries)}
        kept = [k for k, x in enumerate(tries) if x not in tries[:k] and ratios[x].max() <= SLOWEST]
        worst = np.array([ratios[tries[k]] for k in kept])
        print(
            f"{objective}: {len(kept)} of {len(tries)} are kept; at most {worst.max():.1f} times "
            f"as long, and {worst[:, 0].max():.1f} on short_term.c",
            flush=True,
        )
        if options.prune and tuple(tries[k] for k in kept) != model.configurations:
            chosen = tuple(tries[k] for k in kept)
            replace(model, configurations=chosen, gains=model.gains[:, kept]).save(
                shipped_path(objective)
            )


if __name__ == "__main__":
    main()
