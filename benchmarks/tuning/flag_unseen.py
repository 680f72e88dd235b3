"""Predict and tune size with the shipped model, on packages that it never saw.

python -m benchmarks.tuning.flag_unseen [PACKAGE...] [-j N]

It needs the suite `size_unseen` of training_sets.py.
"""

import argparse
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from benchmarks.training.training_sets import SUITES
from benchmarks.tuning.public_data import print_row
from featlog.extractor.toolchain.gcc import Gcc
from featlog.search import tuner as tuning
from featlog.search.lab import Lab
from featlog.search.objectives import PLAIN_SWITCHES, Configuration
from featlog.search.program_vectors import Extraction
from featlog.search.spaces.flags.flag_prediction import Advisor, Profile
from featlog.search.stored_model import model_for
from featlog.search.suite import Suite, load_suite
from featlog.search.trials import Trial
from featlog.search.workload import Workload

BUDGET = 10
COLUMNS = ["-Oz", "no features", "predict", "predict, each file", "tune", "tune, each file"]


def tuned(advisor: Advisor, profile: Profile, measure: Callable[[Configuration], Trial]) -> float:
    trials = list(tuning.search(advisor.guided(profile, "size"), measure, BUDGET))
    return min(trials[0].baseline, *(each.value for each in trials if each.value))


def package_sizes(files: Sequence[Workload], lab: Lab) -> list[float]:
    """At -Os, and then for each of the columns."""
    whole = replace(files[0], name=files[0].family, units=tuple(each.units[0] for each in files))
    advisor = Advisor(model_for("size", None), whole, Extraction(lab.compiler, lab.jobs))
    profile, bench = advisor.profile(Suite().names), lab.space.bench(whole)
    assert len(profile.names) == len(files)
    usual = advisor.model.configurations[advisor.model.gains.mean(axis=0).argmax()]
    predictions = advisor.predict_each(profile)

    def alone(row: int) -> tuple[float, float]:
        own = lab.space.bench(files[row])
        part = Profile([files[row].name], profile.features[row : row + 1], np.ones(1))
        first = own.measure(predictions[row].flags).value
        return first, tuned(advisor, part, own.measure)

    with ThreadPoolExecutor(lab.jobs) as threads:
        predicted_alone, tuned_alone = np.sum(list(threads.map(alone, range(len(files)))), axis=0)
    fixed = PLAIN_SWITCHES["size"], usual, advisor.predict(profile).flags
    return [
        bench.baseline,
        *(bench.measure(each).value for each in fixed),
        predicted_alone,
        tuned(advisor, profile, bench.measure),
        tuned_alone,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-j", "--jobs", type=int)
    parser.add_argument("packages", nargs="*", help="default: all")
    arguments = parser.parse_args()
    files = load_suite([str(SUITES / "size_unseen.toml")]).workloads
    print_row("smaller than -Os", COLUMNS)
    table = []
    with Lab(Gcc.find("gcc"), "size", jobs=arguments.jobs) as lab:
        for package in arguments.packages or dict.fromkeys(each.family for each in files):
            own = [each for each in files if each.family == package]
            table.append(sizes := package_sizes(own, lab))
            print_row(f"{package} ({len(own)})", [f"{1 - x / sizes[0]:.2%}" for x in sizes[1:]])
    ratios = np.array(table)[:, 1:] / np.array(table)[:, :1]
    print_row("geometric mean", [f"{1 - x:.2%}" for x in np.exp(np.log(ratios).mean(axis=0))])


if __name__ == "__main__":
    main()
