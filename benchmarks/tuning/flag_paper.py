"""Replay the experiment of Namolaru et al. (CASES 2010) from stored trials, leaving one out.

python -m benchmarks.tuning.flag_paper            the replay
python -m benchmarks.tuning.flag_paper --time     real time of the x86-64 winners, when idle
python -m benchmarks.tuning.flag_paper --collect  measure again, resuming from build/trials/
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.shared import ROOT
from benchmarks.training.flag_models import OWN_SUITES, TRIALS, measure
from benchmarks.tuning.public_data import cell, print_row
from featlog.extractor.toolchain.gcc import Gcc
from featlog.learner import Recommender, gain_shares as evaluation
from featlog.search.lab import Lab
from featlog.search.method_comparison import OURS, PAPER, RANDOM, Comparison, compare
from featlog.search.model_training import Trainer
from featlog.search.objectives import PLAIN_SWITCHES
from featlog.search.program_vectors import Extraction
from featlog.search.spaces.flags.gcc_settings import flag_space
from featlog.search.spaces.flags.samplers import sample
from featlog.search.stored_model import Model, load_model
from featlog.search.suite import load_suite

DATA = ROOT / "benchmarks" / "data"
COMPILERS = {"x86": "gcc", "mips": "mipsel-linux-gnu-gcc"}
PROGRAMS = [
    "adpcm",
    "fir",
    "histogram",
    "iir",
    "mult",
    "latnrm",
    "dijkstra",
    "hash_table",
    "string_search",
    "sort",
]
PLAIN = PLAIN_SWITCHES["instructions"]
COMBINATIONS = 500


def programs() -> dict:
    return {each.name: each for each in load_suite(OWN_SUITES).workloads if each.name in PROGRAMS}


def collect(jobs: int | None) -> None:
    # Both targets try the same combinations, so that one can predict for the other.
    native = Gcc.find("gcc")
    drawn = sample("half", native, flag_space(native), "-O3", COMBINATIONS, 0)
    for target, command in COMPILERS.items():
        compiler, name = Gcc.find(command), f"paper-{target}"
        with Lab(compiler, "instructions", jobs=jobs) as lab:
            measure(list(programs().values()), [PLAIN, *drawn], lab, name)
        model = Trainer(Extraction(compiler, jobs)).train([TRIALS / f"{name}.jsonl"])
        model.save(DATA / f"cases-{target}.npz")


def stored(target: str) -> tuple[Model, np.ndarray]:
    """The random combinations alone, and what the plain switches gain."""
    model = load_model(DATA / f"cases-{target}.npz")
    assert model.configurations[0] == PLAIN
    drawn = replace(model, configurations=model.configurations[1:], gains=model.gains[:, 1:])
    return drawn, model.gains[:, 0]


def left_out(trained_on: str, tested_on: str) -> Comparison:
    return compare(stored(trained_on)[0], [], stored(tested_on)[0], fold_count=len(PROGRAMS))


def predicted(model: Model, tested: Model) -> np.ndarray:
    """What `featlog predict` gains. It has no build to fall back on, so it weighs losses too."""
    gains = np.zeros(len(tested.programs))
    for row, family in enumerate(tested.families):
        others = np.array(model.families) != family
        learner = Recommender().fit(model.features[others], model.gains[others])
        (expected,) = learner.expected_gains(tested.features[[row]])
        gains[row] = tested.gains[row, expected.argmax()] * (expected.max() > 0)
    return gains


def replay(trained_on: str, tested_on: str) -> None:
    result = left_out(trained_on, tested_on)
    gains, families = result.tested.gains, result.tested.families
    best, rows = evaluation.available_gain(gains), np.arange(len(gains))
    first = {
        RANDOM: gains.mean(axis=1),
        " ".join(PLAIN): stored(tested_on)[1],
        **{name: gains[rows, result.choices[name][:, 0]] for name in ("portfolio", PAPER)},
        OURS: predicted(stored(trained_on)[0], result.tested),
    }
    tried = result.reached([1, 10]) | {" ".join(PLAIN): np.fmax(first[" ".join(PLAIN)], 0)[:, None]}
    print(
        f"\nTrained on {trained_on}, tested on {tested_on}: {len(gains)} programs, instructions. "
        f"The best of {gains.shape[1]} is {np.expm1(best.mean()):.1%} faster than -O3 "
        "(the paper: 11% of 15%, a share of 74%, in time on ARC)."
    )
    print_row("", ["speed-up, unchecked", "share, unchecked", "share, 1 try", "share, 10 tries"])
    for name, own in first.items():
        shares = (own, tried[name][:, 0], tried[name][:, -1])
        cells = [cell(evaluation.share(each, best, families)) for each in shares]
        print_row(name, [f"{np.expm1(own.mean()):.1%}", *(f" {each}" for each in cells)])


def time_winners() -> None:
    result, workloads = left_out("x86", "x86"), programs()
    model, ratios = result.tested, []
    print_row("time over -O3's", ["best of 500", "ours, 1 try", " ".join(PLAIN)])
    with Lab(Gcc.find("gcc"), "time") as lab:
        for row, name in enumerate(model.programs):
            bench = lab.space.bench(workloads[name])
            picks = model.gains[row].argmax(), result.choices[OURS][row, 0]
            flags = [*(model.configurations[pick] for pick in picks), PLAIN]
            timed = [bench.time_afresh(each) for each in flags]
            print_row(name, [f"{t.ratio:.2f} [{t.low:.2f}, {t.high:.2f}]" for t in timed])
            ratios.append([each.ratio for each in timed])
    print_row("geometric mean", [f"{x:.3f}" for x in np.exp(np.log(ratios).mean(axis=0))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--collect", action="store_true")
    parser.add_argument("--time", action="store_true")
    parser.add_argument("-j", "--jobs", type=int)
    arguments = parser.parse_args()
    if arguments.collect:
        collect(arguments.jobs)
    elif arguments.time:
        time_winners()
    else:
        for pair in (("x86", "x86"), ("mips", "mips"), ("x86", "mips"), ("mips", "x86")):
            replay(*pair)


if __name__ == "__main__":
    main()
