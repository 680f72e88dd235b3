"""Show how the cost of the `semantic` rules grows when a function is ten times larger.

python benchmarks/scaling.py [SHAPE...] [--size N] [--copies N] [--repeat N]

The time of an evaluation should grow no faster than the number of tuples in all the relations that
the features need, facts included. Planning the queries takes the same time for any input, and would
hide the growth. So each evaluation has several copies of the function, and "net CPU" takes off the
time for a function of the least size.
"""

import argparse
import time
from dataclasses import dataclass

from shared import large_functions

from featlog.datalog import Database, evaluate
from featlog.extractor.features.feature_catalog import Catalog, load_catalog

GROWTH = 10
LEAST_SIZE = 12


@dataclass(frozen=True)
class Cost:
    blocks: int
    tuples: int
    seconds: float


def seconds_for(facts: Database, catalog: Catalog) -> float:
    start = time.process_time()
    evaluate(catalog.rules, facts, large_functions.feature_keys(catalog))
    return time.process_time() - start


def measure(codes: list[str], catalog: Catalog, copies: int, repeat: int) -> list[Cost]:
    batches = [large_functions.facts_for(code, catalog, copies) for code in codes]
    # Interleaved, so that a change in the machine's load falls on all sizes alike.
    runs = [[seconds_for(batch, catalog) for batch in batches] for _ in range(repeat)]
    return [
        Cost(
            batch["block"].num_rows // copies,
            large_functions.count_tuples(batch, catalog) // copies,
            min(times),
        )
        for batch, times in zip(batches, zip(*runs, strict=True), strict=True)
    ]


def print_row(name: str, least: Cost, small: Cost, large: Cost) -> None:
    tuples = (large.tuples - least.tuples) / (small.tuples - least.tuples)
    extra = small.seconds - least.seconds
    net = f"{(large.seconds - least.seconds) / extra:.1f}" if extra > 0 else "-"
    print(
        f"{name:<8}{small.blocks:>6,}{large.blocks:>7,}{small.tuples:>10,}{large.tuples:>11,}"
        f"{least.seconds:>7.2f}{small.seconds:>7.2f}{large.seconds:>7.2f}"
        f"{tuples:>8.1f}{large.seconds / small.seconds:>6.1f}{net:>9}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "shapes", nargs="*", metavar="SHAPE", help=f"any of {', '.join(large_functions.SHAPES)}"
    )
    parser.add_argument("--size", type=int, default=500, metavar="N", help="of the small function")
    parser.add_argument("--copies", type=int, default=10, metavar="N", help="in each evaluation")
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="take the best of N")
    options = parser.parse_args()
    if unknown := [name for name in options.shapes if name not in large_functions.SHAPES]:
        parser.error(f"{unknown[0]!r} is not one of {', '.join(large_functions.SHAPES)}")
    if options.size < 2 * LEAST_SIZE or min(options.copies, options.repeat) < 1:
        parser.error(f"--size must be at least {2 * LEAST_SIZE}; --copies and --repeat at least 1")

    catalog = load_catalog(["semantic"])
    sizes = (LEAST_SIZE, options.size, GROWTH * options.size)
    print(f"{'blocks':>21}{'tuples':>21}{'CPU seconds':>21}{'growth':>23}")
    print(
        f"{'small':>14}{'large':>7}{'small':>10}{'large':>11}{'least':>7}{'small':>7}{'large':>7}"
        f"{'tuples':>8}{'CPU':>6}{'net CPU':>9}"
    )
    for name in options.shapes or large_functions.SHAPES:
        codes = [large_functions.SHAPES[name](size) for size in sizes]
        print_row(name, *measure(codes, catalog, options.copies, options.repeat))


if __name__ == "__main__":
    main()
