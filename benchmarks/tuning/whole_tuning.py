"""Train the model for time, and tune whole programs that no model has seen.

python -m benchmarks.tuning.whole_tuning {train,time,linked-size} [PROGRAM...]

`train` resumes from build/trials/. Timings are in interleaved pairs, and better on an idle machine.
"""

import argparse
import math
import statistics
from collections.abc import Sequence

import numpy as np

from benchmarks.training.training_sets import SUITES
from benchmarks.tuning.whole_programs import NEVER_SEEN, TRAINING, program
from featlog.extractor.toolchain.gcc import Gcc
from featlog.search.lab import Lab
from featlog.search.objectives import PLAIN_SWITCHES
from featlog.search.program_vectors import DEFAULT_SETS, Extraction
from featlog.search.spaces.flags.flag_prediction import Advisor
from featlog.search.spaces.search_space import GUIDED, Search
from featlog.search.stored_model import Model, model_for, shipped_path
from featlog.search.suite import Suite
from featlog.search.trial_collection import collect
from featlog.search.trials import read_trials
from featlog.search.tuner import tune

LOG = SUITES.parent / "trials" / "time.jsonl"
BUDGET = 20
LINKED = ("chipmunk", "libyaml", "lua", "lz4", "stb_image")
CANDIDATES = """
    -O3 -flto
    -O3 -funroll-loops
    -O2 -flto -ftree-vectorize
    -O3 -flto -funroll-loops
    -O3 -flto -funroll-loops -fvariable-expansion-in-unroller -fira-loop-pressure -ftracer
    -O3 -flto --param=max-inline-insns-auto=100 --param=inline-unit-growth=200
    -O3 -flto -fipa-pta -fgcse-sm -fgcse-las -fno-tree-pre
    -O3 -flto -fno-tree-vectorize -funroll-loops --param=max-unroll-times=4
    -O3 -flto -fschedule-insns -fsched-pressure
"""


def train(lab: Lab, names: Sequence[str]) -> None:
    workloads = [program(name) for name in names or TRAINING]
    tries = [tuple(line.split()) for line in CANDIDATES.strip().splitlines()]
    LOG.parent.mkdir(parents=True, exist_ok=True)
    print(*collect(workloads, tries, lab, LOG).problems)
    gains = {(x.program, x.configuration): x.gain for x in read_trials(LOG).trials}
    table = np.array([[gains[each.name, flags] for flags in tries] for each in workloads], float)
    recipe, features = Extraction(lab.compiler).fresh(workloads, DEFAULT_SETS, [])
    names = tuple(each.name for each in workloads)
    about = "time", "flags", lab.compiler.version, lab.compiler.target, names, names
    model = Model(*about, ("",) * len(names), tuple(tries), recipe, features, table)
    model.save(shipped_path("time"))
    print(names, np.exp(-table).round(3), sep="\n")


def compare(lab: Lab, names: Sequence[str]) -> None:
    """Each figure is a share of the default build's, and a timing is taken afresh."""
    model, is_timed, rows = model_for(lab.objective, None), lab.objective == "time", []
    print(f"{'':<12}{'predict':>9}{'plain':>9}{'tuned':>9}")
    for name in names or (NEVER_SEEN if is_timed else LINKED):
        workload, extraction = program(name), Extraction(lab.compiler, lab.jobs)
        advisor, bench = Advisor(model, workload, extraction), lab.space.bench(workload)
        fixed = advisor.predict(advisor.profile(Suite().names)).flags, PLAIN_SWITCHES[lab.objective]
        row = [
            bench.time_afresh(each).ratio if is_timed else math.exp(-bench.measure(each).gain)
            for each in fixed
        ]
        search = Search(extraction, Suite().names, GUIDED, model, BUDGET)
        verdict = tune(workload, lab, search, output=lab.sandbox.new_folder()).verdict
        rows.append([*row, verdict.ratio if verdict.winner else 1])
        print(f"{name:<12}", *(f"{x:8.3f}" for x in rows[-1]), *(verdict.winner or ()), flush=True)
    print(
        f"{'geometric':<12}",
        *(f"{statistics.geometric_mean(x):8.3f}" for x in zip(*rows, strict=True)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("train", "time", "linked-size"))
    parser.add_argument("programs", nargs="*")
    options = parser.parse_args()
    with Lab(Gcc.find("gcc"), options.step.replace("train", "time")) as lab:
        (train if options.step == "train" else compare)(lab, options.programs)


if __name__ == "__main__":
    main()
