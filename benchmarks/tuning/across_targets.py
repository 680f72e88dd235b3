"""Learn size on x86-64 and RISC-V and predict for Thumb, as Namolaru et al. (CASES 2010) propose.

python -m benchmarks.tuning.across_targets [-j N]

Each target brings the first configurations of its shipped model's portfolio. Those of Thumb count
towards the possible gain, but only a model that was learnt on Thumb can choose them. Each package
is held out on all targets. It needs the suite `size_firmware`, and resumes from build/trials/.
"""

import argparse

import numpy as np

from benchmarks.training.firmware_targets import HOST, TARGETS
from benchmarks.training.flag_models import PLANS, measure
from benchmarks.tuning.feature_leads import percent
from featlog.extractor.toolchain.gcc import Gcc
from featlog.learner import NearestNeighbour, Portfolio, Recommender, gain_shares
from featlog.search.lab import Lab
from featlog.search.objectives import Configuration
from featlog.search.stored_model import Model, model_for
from featlog.search.suite import load_suite

EACH_BRINGS = 6
MACHINES = {"x86-64": HOST, **TARGETS}


def portfolio_of(model: Model) -> list[Configuration]:
    (best,) = (
        Portfolio().fit(model.features, model.gains).recommend(model.features[:1], EACH_BRINGS)
    )
    return [model.configurations[each] for each in best]


def table(
    name: str, model: Model, pool: list[Configuration], jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Gives the features and the gains. Only what the model lacks is measured."""
    files = load_suite(PLANS["arm"].suites, MACHINES[name].flags).workloads
    rows = [model.programs.index(each.name) for each in files]
    gains = dict(zip(model.configurations, model.gains[rows].T, strict=True))
    lacking = [each for each in pool if each not in gains]
    with Lab(Gcc.find(MACHINES[name].cc), "size", jobs=jobs) as lab:
        gains |= zip(lacking, measure(files, lacking, lab, f"across-{name}").T, strict=True)
    return model.features[rows], np.array([gains[each] for each in pool]).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-j", "--jobs", type=int)
    jobs = parser.parse_args().jobs
    models = {k: model_for("size", None, target=Gcc.find(x.cc).target) for k, x in MACHINES.items()}
    pool = [*portfolio_of(models["x86-64"]), *portfolio_of(models["riscv"])]
    foreign = [table(name, models[name], pool, jobs) for name in ("x86-64", "riscv")]
    features, gains = table("arm", models["arm"], [*pool, *portfolio_of(models["arm"])], jobs)
    sources = {
        "x86-64 and RISC-V": foreign,
        "Thumb, their lists": [(features, gains[:, : len(pool)])],
        "Thumb": [(features, gains)],
    }
    families = np.array(models["arm"].families)
    best, theirs = map(gain_shares.available_gain, (gains, gains[:, : len(pool)]))
    print(f"Possible gain: {best.mean():.2%}, and {theirs.mean():.2%} with the others' lists")
    print("Share unchecked, after one try, and unchecked of what the others' lists can gain")
    for source, parts in sources.items():
        for learner in (Portfolio(), NearestNeighbour(), Recommender()):
            reached = np.zeros(len(gains))
            for train, test in gain_shares.folds(families):
                known = (np.vstack([part[side][train] for part in parts]) for side in (0, 1))
                learner.fit(*known, np.tile(families[train], len(parts)))
                reached[test] = gains[test, learner.expected_gains(features[test]).argmax(axis=1)]
            pairs = (reached, best), (np.maximum(reached, 0), best), (reached, theirs)
            shares = (percent(gain_shares.share(*pair, families)) for pair in pairs)
            print(f"{source:<20}{type(learner).__name__:<18}", *shares, sep="  ", flush=True)


if __name__ == "__main__":
    main()
