"""Score the sets `effects`, `parallelism` and `cost` for ordering a function's trials.

python -m benchmarks.tuning.feature_leads [x86-64] [arm] [riscv]

It takes the trials of the shipped models for functions, and compares as `featlog evaluate` does.
It needs the suites `size` and `size_firmware` of training_sets.py.
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.training.firmware_targets import HOST, TARGETS
from benchmarks.training.training_sets import SUITES
from featlog.extractor.features.feature_catalog import load_catalog
from featlog.extractor.features.levels import FUNCTION
from featlog.extractor.toolchain.gcc import Gcc
from featlog.learner import Estimate, gain_shares
from featlog.search.method_comparison import OURS, PORTFOLIO, compare
from featlog.search.program_vectors import DEFAULT_SETS, Extraction
from featlog.search.stored_model import Model, model_for
from featlog.search.suite import load_suite

FURTHER_SETS = ("effects", "parallelism", "cost")
USUAL = " ".join(DEFAULT_SETS)
VARIANTS = {
    USUAL: DEFAULT_SETS,
    **{f"with {name}": (*DEFAULT_SETS, name) for name in FURTHER_SETS},
    "with all three": (*DEFAULT_SETS, *FURTHER_SETS),
}
FOLDS = 5


def percent(estimate: Estimate) -> str:
    return "{:5.1f} [{:5.1f}, {:5.1f}]".format(*(100 * each for each in estimate))


def print_leads(model: Model, features: Mapping[str, np.ndarray], tries: Sequence[int]) -> None:
    """`features` holds a matrix for each variant, with the model's rows."""
    reached = {}
    for name, matrix in features.items():
        # One origin keeps `compare` from also leaving out each set in turn.
        columns = ("",) * matrix.shape[1]
        recipe = replace(model.recipe, columns=columns, origins=columns)
        result = compare(replace(model, recipe=recipe, features=matrix), [], fold_count=FOLDS)
        found = result.reached(tries)
        reached |= {PORTFOLIO: found[PORTFOLIO], name: found[OURS]}
    rest = gain_shares.available_gain(result.tested.gains), model.families
    print(f"{'':<20}tries  {'share':<22}{'lead over portfolio':<22}lead over {USUAL}")
    for column, count in enumerate(tries):
        for name, table in reached.items():
            own, others = table[:, column], (reached[x][:, column] for x in (PORTFOLIO, USUAL))
            leads = (gain_shares.share_difference(own, other, *rest) for other in others)
            cells = map(percent, (gain_shares.share(own, *rest), *leads))
            print(f"{name:<20}{count:5}", *cells, sep="  ", flush=True)


def score_functions(name: str) -> None:
    target, suite = TARGETS.get(name, HOST), "size_firmware" if name in TARGETS else "size"
    compiler = Gcc.find(target.cc)
    model = model_for("size", None, "functions", compiler.target)
    places = [program.rpartition(":")[::2] for program in model.programs]
    everything = load_suite([str(SUITES / f"{suite}.toml")], target.flags).workloads
    files = {each.name: each for each in everything if each.name in dict(places)}
    extractor = Extraction(compiler).extractor(list(files.values()))
    table = extractor.table(load_catalog(VARIANTS["with all three"]), FUNCTION)
    rows = {(Path(key[0]).resolve(), key[1]): row for row, key in enumerate(table.keys)}
    found = [rows.get((files[file].units[0].source.resolve(), own)) for file, own in places]
    kept = [n for n, row in enumerate(found) if row is not None]  # The others are from headers.
    matrix = table.to_numpy()[[found[n] for n in kept]]
    names = "programs", "families", "default_builds"
    texts = {each: tuple(getattr(model, each)[n] for n in kept) for each in names}
    model = replace(model, features=model.features[kept], gains=model.gains[kept], **texts)

    def columns_of(sets: Sequence[str]) -> list[int]:
        wanted = {feature.name for feature in load_catalog(sets).features}
        return [n for n, column in enumerate(table.columns) if column.split(".")[0] in wanted]

    print(f"\n{name}: {len(kept)} functions, {len(model.configurations) - 1} choices")
    print_leads(model, {x: matrix[:, columns_of(sets)] for x, sets in VARIANTS.items()}, (2, 8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="default: all")
    for name in parser.parse_args().targets or ("x86-64", *TARGETS):
        score_functions(name)


if __name__ == "__main__":
    main()
