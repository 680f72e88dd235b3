"""Measure and write the shipped models for flags. A second run resumes from build/trials/.

python -m benchmarks.training.flag_models size|instructions|arm|riscv [--vectors-only] [-j N]

Random configurations are mostly bad, so the pool is found in four rounds:
1. every single change, on a few programs;
2. the changes that helped any of those, on more programs, which gives the best on average;
3. that one with each promising word put in or taken out, on all programs;
4. for clusters of programs, the words of round 3 that help them, on all programs.
Rounds 3 and 4 make the model. The models for size on a microcontroller start at round 2, from the
changes that bear on size. Since that screen is small, a fifth round prunes their best list.
It needs the suites of training_sets.py.
"""

import argparse
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from benchmarks.shared import ROOT
from benchmarks.training.firmware_targets import HOST, TARGETS, Target
from benchmarks.training.function_model import FLAGS
from benchmarks.training.training_sets import SUITES
from featlog.extractor.toolchain.compiler import Compiler
from featlog.extractor.toolchain.gcc import Gcc
from featlog.learner import Recommender, gain_shares as evaluation
from featlog.search.lab import Lab
from featlog.search.model_training import Trainer
from featlog.search.objectives import PLAIN_SWITCHES, Configuration
from featlog.search.program_vectors import DEFAULT_SETS, Extraction
from featlog.search.spaces.flags.gcc_settings import consistent, flag_space, setting_name
from featlog.search.spaces.flags.samplers import sample
from featlog.search.stored_model import SHIPPED, Model, shipped_path
from featlog.search.suite import load_suite
from featlog.search.trial_collection import collect
from featlog.search.trials import read_trials
from featlog.search.workload import Workload

TRIALS = SUITES.parent / "trials"
OWN_SUITES = [str(ROOT / "benchmarks" / "programs" / f"{n}.toml") for n in ("dsp", "general")]

KEPT_CHANGES = 56
ALIKE = 0.9
# A word is worth its place in a list from this gain.
LEAST_GAIN = 0.0003
# With FLAGS, these are the changes that bear on size. One that is in force is not tried.
SIZE_WORDS = """
    -fno-caller-saves -fno-move-loop-invariants -fno-shrink-wrap -fno-tree-loop-im -fno-ivopts
    -fno-tree-scev-cprop -fno-tree-tail-merge -ftree-slp-vectorize
    -fno-schedule-insns2 -fno-ipa-sra -fno-partial-inlining -fno-early-inlining -fipa-pta
    -fno-inline-functions-called-once -fno-tree-slsr -fno-tree-sra -fno-tree-pre
    -fno-tree-switch-conversion -fno-optimize-sibling-calls -fno-reorder-blocks -fno-tree-ch
    -fno-tree-loop-distribute-patterns -fno-tree-loop-ivcanon -fno-rerun-cse-after-loop
    -fno-cprop-registers -fno-if-conversion2 --param=max-grow-copy-bb-insns=2
    --param=max-jump-thread-duplication-stmts=0 --param=logical-op-non-short-circuit=0
    --param=uninlined-function-insns=0 --param=uninlined-function-insns=5
    --param=max-completely-peel-times=4 --param=ira-loop-reserved-regs=0
"""


@dataclass(frozen=True)
class Plan:
    objective: str
    path: Path
    suites: Sequence[str]
    few: slice | None
    more: slice
    target: Target = HOST
    toggles: int = 24
    # Into how many clusters the programs are cut, by what their features predict and what they did.
    predicted_clusters: Sequence[int] = (2, 4, 8)
    measured_clusters: Sequence[int] = (4, 10)


def firmware_plan(name: str, target: Target) -> Plan:
    path, suites = SHIPPED / f"size-{name}.npz", [str(SUITES / "size_firmware.toml")]
    return Plan("size", path, suites, None, slice(1, None, 4), target, 18, (2,), (4,))


PLANS = {
    "size": Plan(
        "size",
        shipped_path("size"),
        [str(SUITES / "size.toml")],
        slice(5, None, 30),
        slice(2, None, 6),
    ),
    "instructions": Plan(
        "instructions",
        shipped_path("instructions"),
        [*OWN_SUITES, str(SUITES / "speed.toml")],
        slice(1, None, 4),
        slice(None),
    ),
    **{name: firmware_plan(name, target) for name, target in TARGETS.items()},
}


def measure(
    workloads: Sequence[Workload], configurations: Sequence[Configuration], lab: Lab, name: str
) -> np.ndarray:
    """Programs x configurations. A failure counts as a loss of 1."""
    TRIALS.mkdir(parents=True, exist_ok=True)
    log, start = TRIALS / f"{name}.jsonl", time.perf_counter()
    done = collect(workloads, configurations, lab, log)
    print(f"{name}: {done} in {time.perf_counter() - start:.0f} s", flush=True)
    gains = {(each.program, each.configuration): each.gain for each in read_trials(log).trials}
    table = [[gains[each.name, tried] for tried in configurations] for each in workloads]
    return np.nan_to_num(np.array(table, dtype=float), nan=-1)


def toggled(configuration: Configuration, word: str) -> Configuration:
    others = [each for each in configuration if setting_name(each) != setting_name(word)]
    return consistent(others if word in configuration else [*others, word])


def combined(base: Configuration, words: Sequence[str], effects: np.ndarray) -> Configuration:
    """`base` with each toggle that helps; of rivals, the better."""
    for index in np.argsort(effects, kind="stable"):
        if effects[index] > LEAST_GAIN:
            base = toggled(base, words[index])
    return (base[0], *sorted(base[1:]))


def most_promising(words: Sequence[str], effects: np.ndarray, count: int) -> list[str]:
    """By what they gain where they help. Of words with the same effects, the first stands."""
    distinct = np.sort(np.unique(effects, axis=1, return_index=True)[1])
    worth = np.maximum(effects, 0).mean(axis=0)
    return [words[n] for n in distinct[np.argsort(-worth[distinct], kind="stable")][:count]]


def unlike(words: Sequence[str], effects: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Of two words that do nearly the same, the better. Either would hide the other's toggle."""
    directions, kept = normalize(np.clip(effects, -0.1, 0.1).T), []
    for index in np.argsort(-effects.mean(axis=0), kind="stable"):
        if not (directions[kept] @ directions[index] > ALIKE).any():
            kept.append(index)
    return [words[index] for index in kept], effects[:, kept]


def single_effects(
    base: Configuration, words: Sequence[str], workloads: Sequence[Workload], lab: Lab, name: str
) -> np.ndarray:
    gains = measure(workloads, [base, *(toggled(base, word) for word in words)], lab, name)
    return gains[:, 1:] - gains[:, :1]


def predicted(model: Model, effects: np.ndarray) -> np.ndarray:
    """What the features say of each program's effects, with its family held out."""
    result, families = np.empty_like(effects), np.array(model.families)
    for train, test in evaluation.folds(families):
        learner = Recommender().fit(model.features[train], effects[train], families[train])
        result[test] = learner.expected_gains(model.features[test])
    return result


def centres(effects: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
    """Clusters go by what helps, since a large loss tells no more than a small one."""
    points = np.tanh(effects / effects.max(axis=1).mean())
    found = (KMeans(count, n_init=10, random_state=0).fit_predict(points) for count in counts)
    return [effects[labels == each].mean(axis=0) for labels in found for each in np.unique(labels)]


def run_rounds(plan: Plan, lab: Lab, name: str) -> None:
    workloads = load_suite(plan.suites, plan.target.flags).workloads
    plain = PLAIN_SWITCHES[lab.objective]
    singles = sample("single", lab.compiler, flag_space(lab.compiler), plain[0], 10_000, 0)
    words = [each[1] for each in singles if each[1:] and each[1] not in plain]
    if plan.few:
        effects = single_effects(plain, words, workloads[plan.few], lab, f"{name}-screen")
        words = most_promising(words, effects, KEPT_CHANGES)
    else:
        words = [word for word in words if word in (FLAGS + SIZE_WORDS).split()]
    effects = single_effects(plain, words, workloads[plan.more], lab, f"{name}-screen2")
    words, effects = unlike(words, effects)
    best = combined(plain, words, effects.mean(axis=0))
    # A word that is in the best configuration is promising if leaving it out can help.
    turned = np.where([word in best for word in words], -effects, effects)
    words = most_promising(words, turned, plan.toggles)
    print(f"best on average: {' '.join(best)}\ntoggles: {' '.join(words)}", flush=True)
    effects = single_effects(best, words, workloads, lab, name)
    model = train(plan, lab.compiler, lab.jobs)
    assert list(model.programs) == [each.name for each in workloads]
    wanted = [
        effects.mean(axis=0),
        *centres(predicted(model, effects), plan.predicted_clusters),
        *centres(effects, plan.measured_clusters),
    ]
    tried = {frozenset(each) for each in (best, *(toggled(best, word) for word in words))}
    joined = (combined(best, words, each) for each in wanted)
    measure(workloads, [plain, *(c for c in joined if frozenset(c) not in tried)], lab, name)
    if not plan.few:
        prune(plan, workloads, lab, name)


def prune(plan: Plan, workloads: Sequence[Workload], lab: Lab, name: str) -> None:
    """Tries the best list without each of its words, on programs that were not screened."""
    model = train(plan, lab.compiler, lab.jobs)
    best = model.configurations[model.gains.mean(axis=0).argmax()]
    effects = single_effects(best, best[1:], workloads[::2], lab, f"{name}-prune")
    idle = [word for word, own in zip(best[1:], effects.mean(axis=0), strict=True) if own >= 0]
    measure(workloads, [tuple(word for word in best if word not in idle)], lab, name)


def train(plan: Plan, compiler: Compiler, jobs: int) -> Model:
    trainer = Trainer(Extraction(compiler, jobs), flags=plan.target.flags)
    return trainer.train([TRIALS / f"{plan.path.stem}.jsonl"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=PLANS)
    parser.add_argument("--vectors-only", action="store_true", help="after a change of the rules")
    parser.add_argument("-j", "--jobs", type=int)
    arguments = parser.parse_args()
    plan = PLANS[arguments.model]
    compiler, path = Gcc.find(plan.target.cc), plan.path
    if arguments.vectors_only:
        extraction = Extraction(compiler, arguments.jobs)
        model = Trainer(extraction, plan.suites, plan.target.flags, DEFAULT_SETS).train([path])
    else:
        with Lab(compiler, plan.objective, jobs=arguments.jobs) as lab:
            run_rounds(plan, lab, path.stem)
        model = train(plan, compiler, lab.jobs)
    replace(model, machine_flags=plan.target.machine_flags).save(path)
    print(f"{path}: {len(model.programs)} programs x {len(model.configurations)} configurations")


if __name__ == "__main__":
    main()
