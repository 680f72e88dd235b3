"""Predict for and tune whole programs that no model has seen.

python -m benchmarks.tuning.whole_tuning {predict,time,linked-size} [PROGRAM...]

`predict` times only the prediction and `-O3 -flto`.
Timings are in interleaved pairs, and better on an idle machine.
"""

import argparse
import math
import statistics
from collections.abc import Sequence

from benchmarks.tuning.whole_programs import NEVER_SEEN, program
from featlog.extractor.toolchain.gcc import Gcc
from featlog.search.lab import Lab
from featlog.search.measuring.timing import Comparison
from featlog.search.objectives import PLAIN_SWITCHES
from featlog.search.program_vectors import Extraction
from featlog.search.spaces.flags.flag_prediction import Advisor
from featlog.search.spaces.search_space import GUIDED, Search
from featlog.search.stored_model import model_for
from featlog.search.suite import Suite
from featlog.search.tuner import tune

LINK_TIME = ("-O3", "-flto")
BUDGET = 20
LINKED = ("chipmunk", "libyaml", "lua", "lz4", "stb_image")


def predict(lab: Lab, names: Sequence[str]) -> None:
    """Each figure is a share of the time at -O3, with its 95% interval."""
    model, rows = model_for("time", None), []
    print(f"{'':<12}{'predict':<23}-O3 -flto")
    for name in names or NEVER_SEEN:
        workload = program(name)
        advisor = Advisor(model, workload, Extraction(lab.compiler, lab.jobs))
        flags = advisor.predict(advisor.profile(Suite().names)).flags
        bench = lab.space.bench(workload)
        timed = {each: bench.time_afresh(each) for each in {flags, LINK_TIME} - {bench.default}}
        row = timed.get(flags, Comparison(0, 1, 1, 1)), timed[LINK_TIME]
        rows.append([each.ratio for each in row])
        cells = (f"{each.ratio:.3f} [{each.low:.3f}, {each.high:.3f}]  " for each in row)
        print(f"{name:<11}", *cells, *flags, flush=True)
    for title, summary in (("geometric", statistics.geometric_mean), ("worst", max)):
        print(f"{title:<11}", *(f"{summary(each):<22.3f}" for each in zip(*rows, strict=True)))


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
    parser.add_argument("step", choices=("predict", "time", "linked-size"))
    parser.add_argument("programs", nargs="*")
    options = parser.parse_args()
    with Lab(Gcc.find("gcc"), options.step.replace("predict", "time")) as lab:
        (predict if options.step == "predict" else compare)(lab, options.programs)


if __name__ == "__main__":
    main()
