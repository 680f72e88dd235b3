"""Tune each function of packages that the model never saw, and check what the plans build.

python -m benchmarks.tuning.function_plans {sizes,portfolio,outputs} [--budget N]

Sizes are those of real final builds, which count as one of the compiles. It needs the suite
`size_unseen` of training_sets.py.
"""

import argparse
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.training.training_sets import SUITES
from benchmarks.tuning.whole_programs import program
from featlog.extractor.toolchain.gcc import Gcc
from featlog.search.lab import Lab
from featlog.search.measuring.bench import UnusableProgramError
from featlog.search.program_vectors import Extraction
from featlog.search.spaces.search_space import GUIDED, Search
from featlog.search.stored_model import model_for
from featlog.search.suite import Suite, load_program, load_suite
from featlog.search.tuner import search, tune
from featlog.search.workload import BINARY, Run

CHECKPOINTS = (4, 6, 8, 15, 30, 50, 75, 100)
CSMITH_BUDGET = 4


def how(lab: Lab, budget: int, seed: int = 0) -> Search:
    model, extraction = model_for("size", None, "functions"), Extraction(lab.compiler, lab.jobs)
    return Search(extraction, Suite().names, GUIDED, model, budget, seed=seed)


def sizes(lab: Lab, budget: int, with_features: bool = True) -> np.ndarray:
    """Gives the share of -Os's size, by checkpoint and package."""
    files = load_suite([str(SUITES / "size_unseen.toml")]).workloads
    names = list(dict.fromkeys(each.family for each in files))
    units = {name: tuple(x.units[0] for x in files if x.family == name) for name in names}
    benches = [lab.space.bench(replace(files[0], name=name, units=units[name])) for name in names]
    endless = how(lab, 10**6)
    endless = replace(endless, model=replace(endless.model, uses_features=with_features))
    stacks = [lab.space.strategy(each, endless) for each in benches]
    print("compiles", *names, "geometric", "failures", flush=True)
    done, failures, table = 0, 0, []
    for compiles in (each for each in CHECKPOINTS if each <= budget):
        ratios = []
        for bench, stack in zip(benches, stacks, strict=True):
            trials = search(stack, bench.measure, compiles - 1 - done)
            failures += sum(trial.failure is not None for trial in trials)
            ratios.append(bench.measure(stack.best()).value / bench.baseline)
        done, mean = compiles - 1, np.exp(np.log(ratios).mean())
        print(compiles, *(f"{100 * (1 - x):.2f}" for x in (*ratios, mean)), failures, flush=True)
        table.append(ratios)
    return np.array(table)


def portfolio(lab: Lab, budget: int) -> None:
    """Against the same bundles in one order for all, with the training functions weighted alike."""
    print_leads(*(sizes(lab, min(budget, 6), with_features) for with_features in (True, False)))


def print_leads(ours: np.ndarray, theirs: np.ndarray) -> None:
    """In points of size. The intervals resample packages."""
    for compiles, leads in zip(CHECKPOINTS, 100 * np.log(theirs / ours), strict=False):
        means = np.random.default_rng(0).choice(leads, (10_000, len(leads))).mean(axis=1)
        low, high = np.percentile(means, [2.5, 97.5])
        print(f"{compiles - 2} trials: a lead of {leads.mean():.2f} [{low:.2f}, {high:.2f}]")


def outputs(lab: Lab, budget: int) -> None:
    """Each trial is linked and run, and fails if its output differs from that of -Os."""

    def failures(workload, search: Search) -> list[str]:
        result = tune(workload, lab, search, output=lab.sandbox.new_folder())
        return [trial.failure for trial in result.trials if trial.failure]

    for name in ("libyaml", "lua", "lz4"):
        print(name, failures(program(name), how(lab, min(budget, 12))), flush=True)

    def random_program(seed: int) -> list[str] | None:
        source = Path(scratch, f"{seed}.c")
        words = ["csmith", "--seed", str(seed), "--max-funcs", "3", "-o", source]
        subprocess.run(words, cwd=scratch, check=True)
        run = Run((BINARY,), Path(scratch))
        workload, _ = load_program([str(source)], ["-I/usr/include/csmith", "-w"], run, None)
        try:  # In a random order, a few trials of many programs reach all the choices.
            return failures(
                workload, replace(how(lab, CSMITH_BUDGET, seed), strategy="random", model=None)
            )
        except UnusableProgramError:  # It does not end.
            return None

    lab.timeout, found, seeds = 3, [], iter(range(1, 10**4))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(lab.jobs) as pool:
        while missing := 200 - len(found):
            batch = [next(seeds) for _ in range(missing)]
            found += [each for each in pool.map(random_program, batch) if each is not None]
    print(len(found), "csmith programs:", [x for each in found for x in each])


def main() -> None:
    steps = {step.__name__: step for step in (sizes, portfolio, outputs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("--budget", type=int, default=100)
    options = parser.parse_args()
    with Lab(Gcc.find("gcc"), "size", space="functions") as lab:
        steps[options.step](lab, options.budget)


if __name__ == "__main__":
    main()
