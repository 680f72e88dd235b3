"""Count what `featlog generate` finds in the schema, by extracting with the file that it writes.

python -m benchmarks.speed.generation [PACKAGE...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import featlog
from benchmarks.shared import corpus

FEATLOG = Path(sys.executable).with_name("featlog")
FEATURES_TARGET = 1000
MILEPOST_TARGET = 20


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def verdict(value: int, target: int) -> str:
    return f"{value} (target {target}: {'met' if value >= target else 'MISSED'})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_package_argument(parser)
    databases = [corpus.fetch(name) for name in parser.parse_args().packages or corpus.DEFAULT]

    # This fills the cache, so that the times below are those of the rules alone.
    milepost = featlog.extract(databases)
    with tempfile.TemporaryDirectory() as scratch:
        rules = Path(scratch, "generated.dl")
        start = cpu_seconds()
        subprocess.run([FEATLOG, "generate", *databases, "-o", rules], check=True)
        generated = cpu_seconds()
        table = featlog.extract(databases, rules=rules)
    print(
        f"{len(table)} functions. CPU on cached facts: generating {generated - start:.0f} s, "
        f"extracting the generated features {cpu_seconds() - generated:.0f} s."
    )

    matrix = table.to_numpy()
    varying = matrix[:, np.ptp(matrix, axis=0) > 0]
    different = np.unique(varying, axis=1).shape[1]
    print(
        f"Of {len(table.columns)}, distinct and not constant: {verdict(different, FEATURES_TARGET)}"
    )
    equals = {}
    for name, column in zip(milepost.columns, milepost.to_numpy().T, strict=True):
        same = np.flatnonzero(np.isclose(matrix, column[:, None], rtol=1e-12, atol=0).all(axis=0))
        if len(same) and np.ptp(column) > 0:
            equals[name] = table.columns[same[0]]
    print(f"MILEPOST features that have an equal: {verdict(len(equals), MILEPOST_TARGET)}")
    for name, equal in equals.items():
        print(f"  {name:<36}{equal}")


if __name__ == "__main__":
    main()
