"""Compare the NumPy joins of `generate` and `mine` with DuckDB, on the joins that they make.

python -m benchmarks.speed.joins [PACKAGE...]
"""

import argparse
import time
from collections.abc import Callable, Sequence

import duckdb
import pyarrow as pa

from benchmarks.shared import corpus
from featlog.extractor import Extractor
from featlog.extractor.features.feature_catalog import load_library
from featlog.learner.array_types import Integers
from featlog.patterns import (
    bounded_arithmetic as arrays,
    feature_generation as generation,
    inferred_relations as joins,
    pattern_counting as counting,
)
from featlog.patterns.pattern_fitting import mine_rules
from featlog.patterns.search_settings import GenerationSettings, MiningSettings
from featlog.patterns.vocabulary import Vocabulary

DATABASE = duckdb.connect(config={"threads": 1})


def join_in_duckdb(left: Sequence[Integers], right: Sequence[Integers]) -> int:
    for name, columns in (("a", left), ("b", right)):
        named = {f"c{k}": column for k, column in enumerate(columns)}
        DATABASE.register(name, pa.table({**named, "row": pa.arange(0, len(columns[0]))}))
    shared = ", ".join(f"c{k}" for k in range(len(left)))
    return len(DATABASE.sql(f"SELECT a.row, b.row FROM a JOIN b USING ({shared})").to_arrow_table())


def compare(title: str, work: Callable[[], object]) -> None:
    seconds: list[tuple[float, float]] = []

    def both(left: Sequence[Integers], right: Sequence[Integers], limit: int) -> object:
        start = time.process_time()
        pairs = arrays.matching_rows(left, right, limit)
        middle = time.process_time()
        assert join_in_duckdb(left, right) == len(pairs[0])
        seconds.append((middle - start, time.process_time() - middle))
        return pairs

    joins.matching_rows = counting.matching_rows = both
    work()
    own, other = map(sum, zip(*seconds, strict=True))
    print(f"{title}: {len(seconds)} joins; NumPy {own:.1f} s, DuckDB {other / own:.1f} times that")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_package_argument(parser)
    code = Extractor(
        [corpus.fetch(name) for name in parser.parse_args().packages or corpus.DEFAULT]
    )
    facts = Vocabulary(load_library(), (), ()).read(code)
    compare("generate", lambda: generation.generate(facts, GenerationSettings()))
    compare("mine", lambda: mine_rules(code, "cfg", MiningSettings(max_edges=6)))


if __name__ == "__main__":
    main()
