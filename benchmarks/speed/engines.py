"""Run each feature set on both engines over the same facts: their CPU, and whether they agree.

python -m benchmarks.speed.engines [PACKAGE...]
"""

import argparse
import math
import os
import sys

from benchmarks.shared import corpus
from featlog.datalog import Database, Limits, evaluate
from featlog.datalog.arrow_tables import rows_of
from featlog.extractor import Extractor
from featlog.extractor.features.feature_catalog import load_catalog, set_names

ENGINES = ("numpy", "duckdb", "prolog")
LIMITS = Limits(seconds=3600, memory_mb=16_000)


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def differing(one: Database, other: Database) -> list[str]:
    def same(key: str) -> bool:
        first, second = ({x[:-1]: x[-1] for x in rows_of(each[key])} for each in (one, other))
        return first.keys() == second.keys() and all(
            math.isclose(first[subject], second[subject], rel_tol=1e-9) for subject in first
        )

    return [key for key in one if not same(key)]


def compare(package: str, set_name: str) -> bool:
    catalog = load_catalog([set_name])
    outputs = [feature.relation.key for feature in catalog.features]
    facts = Extractor([corpus.fetch(package)]).linked(catalog.rules, outputs).facts

    results, seconds = [], []
    for engine in ENGINES:
        start = cpu_seconds()
        results.append(evaluate(catalog.rules, facts, outputs, engine=engine, limits=LIMITS))
        seconds.append(cpu_seconds() - start)
    different = [key for other in results[1:] for key in differing(results[0], other)]
    print(
        f"{package:<8}{set_name:<10}{sum(table.num_rows for table in facts.values()):>11,}"
        f"{seconds[0]:>10.1f}{seconds[1]:>10.1f}{seconds[2]:>10.1f}  "
        f"{', '.join(different) or 'none'}",
        flush=True,
    )
    return not different


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_package_argument(parser)
    packages = parser.parse_args().packages or ["lz4"]
    print(f"{'':<18}{'facts':>11}{'NumPy s':>10}{'DuckDB s':>10}{'Prolog s':>10}  differences")
    agreed = [compare(package, name) for package in packages for name in set_names()]
    sys.exit(not all(agreed))


if __name__ == "__main__":
    main()
