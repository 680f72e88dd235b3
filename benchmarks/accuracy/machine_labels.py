"""Measure how well the other sets predict `code_bytes` and `machine_spills` at -O2.

python -m benchmarks.accuracy.machine_labels [PACKAGE...]

Each package is predicted by a model of all the others. The tables are kept under
build/machine-labels, so a stopped run resumes; delete them after changing a rule.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

import featlog
from benchmarks.accuracy.decision_packages import PACKAGES, database_of
from benchmarks.shared import ROOT

KEPT = ROOT / "build" / "machine-labels"
DEFAULT = ("bzip2", "chipmunk", "libgsm", "libpng", "lua", "zlib")
SETS = ("milepost", "opcodes", "semantic")
COUNT = "ft25_instructions"


def rows_of(package: str) -> pd.DataFrame:
    path = KEPT / f"{package}.parquet"
    if not path.exists():
        sets = [*SETS, "machine"]
        featlog.extract(database_of(package), sets=sets, flags="-O2", jobs=1).save(path)
    return pd.read_parquet(path).assign(package=package)


def predicted(model, inputs: pd.DataFrame, rows: pd.DataFrame, label: str) -> np.ndarray:
    """The models learn logarithms, since both labels span several orders of magnitude."""
    folds = {"groups": rows.package, "cv": LeaveOneGroupOut()}
    return np.expm1(cross_val_predict(model, inputs, np.log1p(rows[label]), **folds)).clip(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help=", ".join(PACKAGES))
    packages = parser.parse_args().packages or DEFAULT
    KEPT.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", featlog.FeatlogWarning)
    rows = pd.concat(map(rows_of, packages), ignore_index=True).dropna(subset=["code_bytes", COUNT])
    sizes, spills = rows.code_bytes, rows.machine_spills
    print(f"{len(rows):,} functions, of which {(spills > 0).mean():.1%} spill")
    print(f"always 0 spills: mean error {spills.mean():.2f}")
    columns = {x: featlog.extract(featlog.Code("void f(void) {}"), sets=x).columns for x in SETS}
    trees = HistGradientBoostingRegressor(early_stopping=False, random_state=0)
    choices = {
        "instructions, a power law": (LinearRegression(), np.log1p(rows[[COUNT]])),
        "instructions, trees": (trees, rows[[COUNT]]),
        **{name: (trees, rows[list(own)]) for name, own in columns.items()},
        "all three": (trees, rows[[name for own in columns.values() for name in own]]),
    }
    for title, (model, inputs) in choices.items():
        off = abs(predicted(model, inputs, rows, "code_bytes") - sizes)
        missed = abs(predicted(model, inputs, rows, "machine_spills") - spills)
        print(
            f"{title:<27}bytes: median error {(off / sizes).median():.1%}, mean {off.mean():.0f}; "
            f"spills: mean error {missed.mean():.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
