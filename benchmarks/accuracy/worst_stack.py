"""Run generated programs on a painted stack, and compare its use with `worst_stack_bytes`.

python -m benchmarks.accuracy.worst_stack [--programs N]
"""

import argparse
import tempfile
import warnings
from itertools import product
from pathlib import Path

import numpy as np

import featlog
from benchmarks.shared import painted_stacks

LEVELS = ("-O0", "-Os", "-O2", "-O3")


def pairs_of(seed: int, target: painted_stacks.Target, level: str) -> np.ndarray:
    """Gives a row for each function, with the bytes that were touched and those that are stated."""
    with tempfile.TemporaryDirectory() as scratch:
        names = painted_stacks.write_program(seed, folder := Path(scratch, "program"))
        touched = painted_stacks.touched_bytes(target, level, folder, names)
        flags = painted_stacks.flags_for(target, level)
        table = featlog.extract(folder, sets="machine", cc=target.cc, flags=flags, cache=False)
    stated = table.to_pandas().set_index("function").worst_stack_bytes
    return np.array([(touched[name], stated[name]) for name in names], float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=4, help="for each target and level")
    count = parser.parse_args().programs
    warnings.simplefilter("ignore", featlog.FeatlogWarning)
    for name, target in painted_stacks.TARGETS.items():
        cases = enumerate(product(LEVELS, range(count)))
        touched, stated = np.vstack([pairs_of(seed, target, x) for seed, (x, _) in cases]).T
        known = ~np.isnan(stated)
        slack = (stated - touched)[known]
        print(
            f"{name}: {known.sum()} of {len(known)} functions have a bound, {(slack < 0).sum()} "
            f"exceed it, {(slack == 0).sum()} reach it; median slack {np.median(slack):.0f} bytes",
            flush=True,
        )


if __name__ == "__main__":
    main()
