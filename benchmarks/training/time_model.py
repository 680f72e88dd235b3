"""Measure a suite's programs, and write the shipped model for time. Each step resumes.

python -m benchmarks.training.time_model {check,build,time,ship} SUITE.toml [PROGRAM...]

check  builds at -O0 and -O3, and compares the outputs.
build  builds every configuration into build/timed/, so that nothing compiles beside a timed run.
time   runs a program's builds in rounds, each in another order. It needs an idle machine.
ship   compares the learnt models with the best fixed list on held-out programs, and writes the
       winner. It also renews the features after a change of the rules.
"""

import argparse
import hashlib
import itertools
import random
import shutil
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.training.training_sets import SUITES
from benchmarks.tuning.feature_leads import USUAL, VARIANTS, percent, print_leads
from featlog.extractor.toolchain.gcc import Gcc
from featlog.learner import Estimate, Portfolio, Recommender, gain_shares
from featlog.learner.base_learner import Learner
from featlog.search.lab import Lab
from featlog.search.measuring.program_runner import Outcome, Runner
from featlog.search.measuring.sandbox import TrialError
from featlog.search.model_training import Trainer
from featlog.search.objectives import DEFAULT_BUILDS, Configuration
from featlog.search.program_vectors import Extraction
from featlog.search.stored_model import Model, shipped_path
from featlog.search.suite import load_suite
from featlog.search.trials import Trial, append_trials, read_trials
from featlog.search.workload import Workload

BUILDS = SUITES.parent / "timed"
LOG = SUITES.parent / "trials" / "time.jsonl"
REFERENCE, DEFAULT = ("-O0",), DEFAULT_BUILDS["time"]
INLINE = "--param=max-inline-insns-auto=100 --param=inline-unit-growth=200"
LINES = f"""
    -O3 -flto
    -O3 -funroll-loops
    -O2 -flto -fvect-cost-model=dynamic
    -O3 -flto -funroll-loops
    -O3 -flto {INLINE}
    -O3 -flto -funroll-loops --param=max-unroll-times=4 {INLINE}
    -O3 -flto -funroll-loops -ftracer -fipa-pta -fira-loop-pressure
    -O3 -flto -fschedule-insns -fsched-pressure
    -O3 -flto -fno-plt --param=max-inline-insns-auto=60 --param=early-inlining-insns=30
"""
CANDIDATES = [tuple(line.split()) for line in LINES.strip().splitlines()]
LEAST_ROUNDS = 7
LEAST_PROGRAMS = 40
RUN_SECONDS = 30


def built(workload: Workload, flags: Configuration, lab: Lab) -> Path:
    key = hashlib.sha256(repr((workload.units, lab.compiler.version, flags)).encode())
    kept = BUILDS / key.hexdigest()[:16] / "program"
    if not kept.exists():
        builder = lab.space.builder(workload)
        with lab.sandbox.folder() as folder:
            (binary,) = builder.link(builder.build(flags, folder, lab.timeout), lab.timeout)
            kept.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.copy(binary, kept.with_suffix(".partial"))).replace(kept)
    return kept


def run(workload: Workload, binary: Path, lab: Lab) -> Outcome:
    words = workload.run.timed_words or workload.run.words
    runner = Runner(workload.run, words, lab.launcher, False, lab.sandbox)
    with lab.sandbox.folder() as folder:
        return runner([Path(shutil.copy(binary, folder))], RUN_SECONDS)


def check(workloads: Sequence[Workload], lab: Lab) -> None:
    failures = 0
    for each in workloads:
        try:
            plain, fast = (run(each, built(each, x, lab), lab) for x in (REFERENCE, DEFAULT))
            fault = "it is silent" if fast.is_silent else None
            fault = f"{wrong} differs" if (wrong := plain.difference(fast)) else fault
        except TrialError as error:
            fault = str(error)
        failures += fault is not None
        print(f"{each.name:<20}", fault or f"{fast.seconds:.3f} s", flush=True)
    if failures:
        raise SystemExit(f"{failures} of {len(workloads)} programs failed")


def build(workloads: Sequence[Workload], lab: Lab) -> None:
    tasks = itertools.product(workloads, [DEFAULT, *CANDIDATES])
    with ThreadPoolExecutor(lab.jobs) as threads:
        print(len(list(threads.map(lambda task: built(*task, lab), tasks))), "builds")


def timed_trials(workload: Workload, lab: Lab, seconds: float) -> list[Trial]:
    """A ratio is the median over the rounds. Equal binaries share their runs."""
    binaries = {flags: built(workload, flags, lab) for flags in [DEFAULT, *CANDIDATES]}
    first = {path.read_bytes(): path for path in reversed(binaries.values())}
    binaries = {flags: first[path.read_bytes()] for flags, path in binaries.items()}
    default, chance = binaries[DEFAULT], random.Random(0)
    expected, end = run(workload, default, lab), time.monotonic() + seconds
    # All ratios share the default build's noise, so it runs twice in a round.
    order, rounds, failures = [default, *first.values()], [], {}
    while len(rounds) < LEAST_ROUNDS or time.monotonic() < end:
        chance.shuffle(order)
        rounds.append(times := {path: [] for path in order})
        for path in (each for each in order if each not in failures):
            try:
                outcome = run(workload, path, lab)
                if wrong := expected.difference(outcome):
                    raise TrialError(f"wrong output: {wrong} differs from the default build's")
                times[path].append(outcome.seconds)
            except TrialError as error:
                if path == default:
                    raise SystemExit(f"{workload.name} at -O3: {error}") from None
                failures[path] = str(error)
    baseline = float(np.median([times[default] for times in rounds]))
    print(f"{workload.name:<20}{baseline:.3f} s, {len(rounds)} rounds", *failures.values())

    def trial(flags: Configuration) -> Trial:
        ratios = (np.mean(times[binaries[flags]]) / np.mean(times[default]) for times in rounds)
        failure = failures.get(binaries[flags])
        return Trial(
            program=workload.name,
            space="flags",
            configuration=flags,
            objective="time",
            value=None if failure else baseline * float(np.median(list(ratios))),
            baseline=baseline,
            failure=failure,
            compiler=lab.compiler.version,
            target=lab.compiler.target,
            family=workload.family,
            suite=str(workload.suite),
        )

    return list(map(trial, CANDIDATES))


def take_times(workloads: Sequence[Workload], lab: Lab, seconds: float, log: Path) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    append_trials(log, [])
    done = {(each.program, each.configuration) for each in read_trials(log).trials}
    for each in workloads:
        if not done >= {(each.name, flags) for flags in CANDIDATES}:
            append_trials(log, timed_trials(each, lab, seconds))


def held_out_gains(learner: Learner, model: Model) -> np.ndarray:
    """What `predict` gains, which has no build to fall back on. A failure is a loss of 1."""
    gains, families = np.zeros(len(model.programs)), np.array(model.families)
    for train, test in gain_shares.folds(families):
        learner.fit(model.features[train], model.gains[train], families[train])
        expected = learner.expected_gains(model.features[test])
        chosen = np.maximum(model.gains[test, expected.argmax(axis=1)], -1)
        gains[test] = np.where(expected.max(axis=1) > 0, chosen, 0)
    return gains


def ship(compiler: Gcc, suite: str, log: Path, output: Path) -> None:
    """A model must lead by its whole 95% interval, and further sets must also lead the usual."""
    extraction = Extraction(compiler)
    models = {x: Trainer(extraction, [suite], sets=own).train([log]) for x, own in VARIANTS.items()}
    for problem in dict.fromkeys(extraction.problems):
        print(problem)
    usual = models[USUAL]
    assert all(each.programs == usual.programs for each in models.values())
    print(f"{len(usual.programs)} programs. Time over that of -O3: geometric mean, median, worst")
    for flags, ratios in zip(CANDIDATES, np.exp(-usual.gains).T, strict=True):
        figures = np.exp(np.log(ratios).mean()), np.median(ratios), ratios.max()
        print(*(f"{each:.3f}" for each in figures), *flags)
    print(f"{np.exp(-gain_shares.available_gain(usual.gains).mean()):.3f} each program's best\n")
    print_leads(usual, {name: each.features for name, each in models.items()}, (1, 2))

    def lead(own: np.ndarray, other: np.ndarray) -> Estimate:
        return gain_shares.share_difference(own, other, np.ones(len(own)), usual.families)

    fixed = held_out_gains(Portfolio(), usual)
    gains = {name: held_out_gains(Recommender(), each) for name, each in models.items()}
    print("\n`predict`, held out: time over that of -O3, worst, and % saved against the fixed list")
    for name, own in {"fixed list": fixed, **gains}.items():
        ratios = f"{np.exp(-own.mean()):.3f}  {np.exp(-own.min()):.3f}"
        print(f"{name:<20}{ratios}  {percent(lead(own, fixed))}")
    leading = [
        name
        for name, own in gains.items()
        if lead(own, fixed).low > 0 and (name == USUAL or lead(own, gains[USUAL]).low > 0)
    ]
    winner = max(leading, key=lambda name: gains[name].mean(), default=None)
    if output == shipped_path("time") and len(usual.programs) < LEAST_PROGRAMS:
        raise SystemExit(f"the shipped model needs {LEAST_PROGRAMS} programs; give --output")
    (models[winner] if winner else replace(usual, uses_features=False)).save(output)
    best = " ".join(usual.configurations[usual.gains.mean(axis=0).argmax()])
    print(f"\nThe best fixed list is {best}\n{output} holds: {winner or 'that list'}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=("check", "build", "time", "ship"))
    parser.add_argument("suite")
    parser.add_argument("programs", nargs="*", help="default: all")
    parser.add_argument("--seconds", type=float, default=10, help="to time each program")
    parser.add_argument("--log", type=Path, default=LOG)
    parser.add_argument("--output", type=Path, default=shipped_path("time"))
    parser.add_argument("-j", "--jobs", type=int)
    options, compiler = parser.parse_args(), Gcc.find("gcc")
    if options.step == "ship":
        ship(compiler, options.suite, options.log, options.output)
        return
    suite = {each.name: each for each in load_suite([options.suite]).workloads}
    if unknown := set(options.programs) - set(suite):
        parser.error(f"{options.suite} has no program {', '.join(sorted(unknown))}")
    workloads = [suite[name] for name in options.programs or suite]
    with Lab(compiler, "time", jobs=options.jobs) as lab:
        (check if options.step == "check" else build)(workloads, lab)
        if options.step == "time":
            take_times(workloads, lab, options.seconds, options.log)


if __name__ == "__main__":
    main()
