"""Measure how many of GCC's records join a row, and how well the features predict its decisions.

python -m benchmarks.accuracy.decisions [--unseen] [--only inlining|vectorising]

The tables are kept under build/decisions, so a stopped run resumes; delete them after changing a
rule. Each package is predicted by a model of all the others. `--unseen` adds the packages that the
rules were not written on, and scores them apart too.
"""

import argparse
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

import featlog
from benchmarks.accuracy.decision_packages import DEVELOPMENT, UNSEEN, database_of
from benchmarks.shared import ROOT

KEPT = ROOT / "build" / "decisions"
JOINS = Path(__file__).with_name("decision_joins.dl")


class Task(NamedTuple):
    features: str
    level: str
    stage: str
    flags: str
    label: str
    size: str


TASKS = {
    "inlining": Task("calls", "call", "source", "-O2", "was_inlined", "callee_instructions"),
    "vectorising": Task(
        "natural_loops", "natural_loop", "early", "-O3", "was_vectorised", "nest_instructions"
    ),
}


def rows_of(package: str, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """The table, and the counts of GCC's records."""
    task, path = TASKS[name], KEPT / f"{package}-{name}.parquet"
    options = {"stage": task.stage, "flags": task.flags, "language": "all"}
    if not path.exists():
        database, sets = database_of(package), [task.features, "opcodes", "decisions"]
        table = featlog.extract(database, sets=sets, level=task.level, **options)
        records = featlog.extract(database, rules=JOINS, level="program", **options)
        records.save(path.with_suffix(".npz"))
        table.save(path)
    counts = featlog.FeatureTable.load(path.with_suffix(".npz")).to_pandas().iloc[0]
    return pd.read_parquet(path).assign(package=package), counts.filter(like=name)


def scored_rows(rows: pd.DataFrame, task: Task) -> pd.DataFrame:
    if task.level == "call":
        forced = rows.callee_is_always_inline + rows.callee_is_noinline
        rows = rows[(rows.callee_has_body == 1) & (forced == 0)]
    print(f"{len(rows):,} rows, of which {rows[task.label].isna().mean():.1%} have no label")
    return rows.dropna(subset=task.label)


def predictions(rows: pd.DataFrame, columns: list[str], label: str) -> np.ndarray:
    """The calls of one callee resemble each other, so each of many weighs less."""
    model = HistGradientBoostingClassifier(
        max_iter=150, max_leaf_nodes=15, max_features=0.3, min_samples_leaf=40,
        class_weight="balanced", early_stopping=False, random_state=0,
    )  # fmt: skip
    alike = rows.groupby(["package", "callee" if "callee" in rows else rows.index]).line
    weights = {"sample_weight": alike.transform("size") ** -0.5}
    folds = {"groups": rows.package, "cv": LeaveOneGroupOut(), "params": weights}
    return cross_val_predict(model, rows[columns], rows[label], **folds)


def report(name: str, packages: list[str]) -> pd.DataFrame:
    task = TASKS[name]
    tables, counts = zip(*(rows_of(package, name) for package in packages), strict=True)
    print(f"\n{name} at {task.flags}; records that join a row:")
    for package, (records, joined) in (*zip(packages, counts, strict=True), ("all", sum(counts))):
        print(f"  {package:<12}{joined:>8,} of {records:>7,}{joined / records:>8.1%}")
    rows = scored_rows(pd.concat(tables, ignore_index=True), task)
    own = featlog.extract(featlog.Code("void f(void) {}"), sets=task.features, level=task.level)
    choices = {
        "size alone": [task.size],
        "`opcodes`": [column for column in rows if column.startswith(("op_", "type_"))],
        f"`{task.features}`": own.columns,
    }
    parts = {"all": np.ones(len(rows), bool), "unseen": rows.package.isin(UNSEEN).to_numpy()}
    parts = {title: part for title, part in parts.items() if part.any()}
    for title, part in parts.items():
        print(f"{title}: {part.sum():,} rows, {rows[task.label][part].mean():.1%} positive")
    print("balanced accuracy; that of the majority class is 50.0%")
    for title, columns in choices.items():
        rows["predicted"] = predictions(rows, columns, task.label)
        scores = (
            f"{part} {balanced_accuracy_score(rows[task.label][x], rows.predicted[x]):.1%}"
            for part, x in parts.items()
        )
        print(f"  {title:<16}", *scores, flush=True)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unseen", action="store_true")
    parser.add_argument("--only", choices=TASKS)
    options = parser.parse_args()
    KEPT.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", featlog.FeatlogWarning)
    for name in [options.only] if options.only else TASKS:
        rows = report(name, [*DEVELOPMENT, *UNSEEN * options.unseen])
        rows[rows.predicted != rows[TASKS[name].label]].to_csv(KEPT / f"{name}-misses.csv")


if __name__ == "__main__":
    main()
