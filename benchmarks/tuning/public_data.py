"""Measure the learners on stored tuning measurements, with whole groups held out.

python -m benchmarks.tuning.public_data DATA.npz... [--folds N] [--seed N]

Each file holds `features` (programs x features), `gains` (programs x configurations) and `groups`.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from featlog.learner import NearestNeighbour, Portfolio, Recommender, gain_shares as evaluation
from featlog.learner.gain_shares import Estimate

TRIES = (1, 2, 5, 10, 50)


def measure(path: Path, fold_count: int, seed: int) -> None:
    with np.load(path) as data:
        features, gains, groups = data["features"], data["gains"], data["groups"]
    folds = evaluation.folds(groups, fold_count)
    count = min(max(TRIES), gains.shape[1])
    learners = {
        "portfolio": Portfolio(),
        "nearest neighbour": NearestNeighbour(),
        "ours": Recommender(seed),
    }
    reached = {"random": evaluation.random_best_so_far(gains, TRIES)}
    for name, learner in learners.items():
        choices = np.empty((len(gains), count), np.int64)
        for train, test in folds:
            learner.fit(features[train], gains[train], groups[train])
            choices[test] = learner.recommend(features[test], count)
        reached[name] = evaluation.best_so_far(gains, choices, TRIES)

    print(
        f"{path.name}: {len(gains)} programs x {gains.shape[1]} configurations, {len(folds)} folds"
    )
    print_row("share in %, at tries", [str(each) for each in TRIES])
    available = evaluation.available_gain(gains)
    for name, columns in reached.items():
        print_row(name, [cell(evaluation.share(each, available, groups)) for each in columns.T])
    pairs = zip(reached["ours"].T, reached["portfolio"].T, strict=True)
    leads = [evaluation.share_difference(*pair, available, groups) for pair in pairs]
    print_row("ours - portfolio", [cell(lead) for lead in leads])


def cell(estimate: Estimate) -> str:
    return f"{100 * estimate.value:.1f} [{100 * estimate.low:.1f}, {100 * estimate.high:.1f}]"


def print_row(name: str, cells: Sequence[str]) -> None:
    print(f"{name:<20}" + "".join(f"{each:>22}" for each in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--folds", type=int, default=20, help="the most folds to make")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for path in arguments.data:
        measure(path, arguments.folds, arguments.seed)


if __name__ == "__main__":
    main()
