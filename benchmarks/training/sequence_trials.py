"""Measure the sequence spaces, and write benchmarks/data/ and the shipped models.

python -m benchmarks.training.sequence_trials small [--length N] [--target x86-64|mips] [-j N]
python -m benchmarks.training.sequence_trials large [--count N] [--target x86-64|mips] [-j N]
python -m benchmarks.training.sequence_trials large-test [--target x86-64|mips] [-j N]
python -m benchmarks.training.sequence_trials ir-size|ir-size-test [-j N]
python -m benchmarks.training.sequence_trials vectors        # after a change of the rules

A second run resumes from build/trials/, and so does one with a greater length or count. IR size
needs the suites of training_sets.py. focused_search.py prints the results.
"""

import argparse
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.shared import ROOT
from benchmarks.training.sequence_data import (
    COMPILERS,
    FAILED,
    NOBODY,
    LargeSpace,
    Searches,
    SizeSearches,
    SmallSpace,
    all_but,
    gains_of,
)
from benchmarks.training.training_sets import SUITES
from featlog.extractor.toolchain.gcc import Gcc
from featlog.learner.distributions import ABSENT
from featlog.search.lab import Lab
from featlog.search.measuring.bench import UnusableProgramError
from featlog.search.model_training import Trainer
from featlog.search.objectives import PLAIN_SWITCHES, Configuration
from featlog.search.program_vectors import SEQUENCE_SETS, Extraction
from featlog.search.spaces.search_space import GUIDED, nearest_program
from featlog.search.spaces.sequences.alphabets import SequenceSpace
from featlog.search.spaces.sequences.sequence_advice import SequenceAdvice
from featlog.search.spaces.sequences.sequence_space import random_sequences
from featlog.search.spaces.source_space import enumerated
from featlog.search.stored_model import Model, load_model, shipped_path
from featlog.search.strategies import RandomSearch, Strategy, focused
from featlog.search.suite import load_suite
from featlog.search.trials import Trial, append_trials, read_trials
from featlog.search.tuner import ranked, search
from featlog.search.workload import Workload

TRIALS = SUITES.parent / "trials"
DSP = str(ROOT / "benchmarks" / "programs" / "dsp.toml")
SHIPPED_TARGET = "x86-64"

RANDOM_TRIALS = 1000
EVALUATIONS = 50
# One search for each entry. The short ones steady the figures at 2, 5 and 10 evaluations.
TEST_BUDGETS = (50, 10, 10)
SIZE_ROUNDS = 1
SIZE_SETS = ("loops", "milepost")
# The first sequences for size are each of these openings with each of these endings.
OPENINGS = (
    "default",
    "default default",
    "default reg2mem instcombine sroa",
    "default loop-rotate licm indvars loop-idiom loop-deletion",
    "default argpromotion deadargelim constmerge inline globaldce",
    "sroa ipsccp globalopt function-attrs",
    "mem2reg ipsccp globalopt function-attrs instcombine gvn jump-threading",
    "mem2reg ipsccp globalopt early-cse correlated-propagation reassociate memcpyopt sroa",
    "sroa ipsccp globalopt instcombine simplifycfg function-attrs inline sroa",
    "sroa early-cse simplifycfg-common gvn-hoist gvn-sink instcombine default",
    "sroa instcombine simplifycfg mergefunc iroutliner default",
)
ENDINGS = (
    "simplifycfg-common instcombine newgvn gvn-hoist gvn-sink simplifycfg-late instcombine dse",
    "instcombine early-cse-memssa simplifycfg-common gvn-sink instsimplify adce simplifycfg-late",
    "instcombine gvn-no-pre jump-threading bdce simplifycfg-common instcombine mergefunc globaldce",
    "simplifycfg-common instcombine newgvn gvn-sink simplifycfg-late instcombine iroutliner "
    "simplifycfg sroa instcombine deadargelim mergefunc",
)
UNSEEN_FILES = slice(None, None, 4)


class Campaign:
    """Programs whose trials go to one log, and come from it when they are there."""

    def __init__(self, workloads: Iterable[Workload], lab: Lab, name: str) -> None:
        self.lab, self._log = lab, TRIALS / f"{name}.jsonl"
        TRIALS.mkdir(parents=True, exist_ok=True)
        trials = read_trials(self._log).trials if self._log.exists() else []
        self._known = {(t.program, t.default_build, t.configuration): t for t in trials}
        self.benches = []
        for workload in workloads:
            try:
                self.benches.append(lab.space.bench(workload))
            except UnusableProgramError as error:
                print(f"left out {workload.name}: {error}")
        self.rows = list(range(len(self.benches)))
        self.names = np.array([bench.workload.name for bench in self.benches])
        self.baselines = np.array([bench.baseline for bench in self.benches], np.int64)

    def trial(self, row: int, sequence: Configuration) -> Trial:
        bench = self.benches[row]
        if (key := (bench.workload.name, bench.default_build, sequence)) not in self._known:
            self._known[key] = bench.measure(sequence)
            append_trials(self._log, [self._known[key]])
        return self._known[key]

    def each(self, work: Callable[[int], object]) -> list:
        with ThreadPoolExecutor(self.lab.jobs) as threads:
            return list(threads.map(work, self.rows))

    def try_all(self, wanted: Iterable[tuple[int, Configuration]]) -> None:
        with ThreadPoolExecutor(self.lab.jobs) as threads:
            list(threads.map(lambda pair: self.trial(*pair), wanted))

    def counts(self, row: int, sequences: Iterable[Configuration]) -> list[int]:
        return [int(self.trial(row, each).value or FAILED) for each in sequences]

    def table(self, sequences: Sequence[Configuration]) -> np.ndarray:
        return np.array(self.each(lambda row: self.counts(row, sequences)))

    def search(self, row: int, strategy: Strategy, budget: int) -> list[Trial]:
        return list(search(strategy, partial(self.trial, row), budget))

    def blank_model(self, sets: Sequence[str] = SEQUENCE_SETS) -> Model:
        """With the programs' vectors, and no sequence but the empty one."""
        lab, workloads = self.lab, [bench.workload for bench in self.benches]
        recipe, features = Extraction(lab.compiler, 1).fresh(workloads, sets, ())
        return Model(
            *(lab.objective, lab.space.name, lab.space.version, lab.compiler.target),
            programs=tuple(self.names.tolist()),
            families=tuple(each.family for each in workloads),
            default_builds=tuple(bench.default_build for bench in self.benches),
            configurations=((),),
            recipe=recipe,
            features=features,
            gains=np.zeros((len(workloads), 1)),
        )


def measure_small(lab: Lab, target: str, length: int) -> None:
    workloads, space = load_suite([DSP]).workloads, replace(lab.space.words, length=length)
    campaign = Campaign(workloads, lab, f"source-{target}")
    graphs = [enumerated(bench, space) for bench in campaign.benches]
    sizes = [len(graph.sequences) for graph in graphs]
    print(f"distinct sources: {sum(sizes)} {sizes}", flush=True)
    # Shortest first, so that a run that is stopped has all of some shorter length.
    wanted = [(row, each) for row, graph in enumerate(graphs) for each in graph.sequences]
    campaign.try_all(sorted(wanted, key=lambda pair: len(pair[1])))
    counts = [campaign.counts(row, graph.sequences) for row, graph in enumerate(graphs)]
    starts = np.cumsum([0, *sizes[:-1]])
    successors = np.full((sum(sizes), len(space.words)), ABSENT, np.int32)
    for start, graph in zip(starts, graphs, strict=True):
        successors[start : start + len(graph.successors)] = start + graph.successors
    with Lab(lab.compiler, lab.objective, jobs=lab.jobs) as plain:
        flags = PLAIN_SWITCHES[lab.objective]
        unrolled = Campaign(workloads, plain, f"unrolled-{target}").table([flags])[:, 0]
    arrays = np.array(space.words), np.array(length), starts, successors, np.concatenate(counts)
    data = SmallSpace(campaign.names, *arrays, unrolled)
    data.save(target)
    if target == SHIPPED_TARGET:
        data.model(campaign.blank_model(), campaign.rows).save(shipped_path("time", lab.space.name))


def measure_large(lab: Lab, target: str, count: int) -> None:
    """The paper's random trials. Then each program searches on from its own, for our portfolio."""
    campaign, space = (
        Campaign(load_suite([DSP]).workloads, lab, f"passes-{target}"),
        lab.space.words,
    )
    blank, drawn = campaign.blank_model(), random_sequences(space, count, 0)
    unrolled = campaign.table([("loop-unroll",)])[:, 0]

    def stored(found: Sequence[Configuration]) -> LargeSpace:
        genes = space.encode([*drawn, *found]).astype(np.int8)
        finders = np.array([NOBODY] * len(drawn) + list(range(len(found))))
        arrays = campaign.baselines, genes, finders, campaign.table([*drawn, *found]), unrolled
        return LargeSpace(campaign.names, np.array(space.words), *arrays)

    first = stored([])

    def own_best(row: int) -> Configuration:
        advice = SequenceAdvice(first.model(blank, [row]), space, None)
        return best_of(campaign.search(row, advice.search(), EVALUATIONS))

    data = stored(campaign.each(own_best))
    data.save(target)
    if target == SHIPPED_TARGET:
        data.model(blank, campaign.rows).save(shipped_path("time", lab.space.name))


def test_large(lab: Lab, target: str) -> None:
    """Each program is searched with what the eleven others teach."""
    campaign, space = (
        Campaign(load_suite([DSP]).workloads, lab, f"passes-{target}"),
        lab.space.words,
    )
    data, blank = LargeSpace.load(target), campaign.blank_model()

    def starters(row: int) -> dict[str, Callable[..., Strategy]]:
        others, vector = all_but(row, len(campaign.rows)), blank.features[row]
        papers = data.model(blank, others, random_only=True)
        gains = papers.gains[nearest_program(papers, vector)]
        learnt = {f: focused(space, f, papers.configurations, gains) for f in ("iid", "markov")}
        return {f"random-{f}": partial(RandomSearch, space, each) for f, each in learnt.items()} | {
            GUIDED: SequenceAdvice(data.model(blank, others), space, vector).search
        }

    searched(Searches, campaign, space, starters, TEST_BUDGETS).save(target)


def measure_size(lab: Lab) -> None:
    """On each package's largest file. What a round's searches find is tried on all the files."""
    files = load_suite([str(SUITES / "size.toml")]).workloads
    by_size = sorted(files, key=lambda each: each.units[0].source.stat().st_size)
    largest = sorted({each.family: each for each in by_size}.values(), key=lambda each: each.name)
    campaign, space = Campaign(largest, lab, "ir-size"), lab.space.words
    blank = campaign.blank_model(SIZE_SETS)

    def model_of(pool: Sequence[Configuration]) -> Model:
        gains = gains_of(campaign.table(pool), campaign.baselines[:, None])
        print(f"{len(pool)} sequences; mean best gain {gains.max(axis=1).mean():.4f}", flush=True)
        return replace(blank, configurations=tuple(pool), gains=gains)

    def own_best(model: Model, number: int, row: int) -> Configuration:
        advice = SequenceAdvice(model, space, model.features[row])
        strategy = advice.search(seed=number * len(campaign.rows) + row)
        return best_of(campaign.search(row, strategy, EVALUATIONS))

    model = model_of([(*start.split(), *end.split()) for start in OPENINGS for end in ENDINGS])
    for number in range(SIZE_ROUNDS):
        found = filter(None, campaign.each(partial(own_best, model, number)))
        model = model_of(list(dict.fromkeys([*model.configurations, *found])))
        model.save(shipped_path(lab.objective, lab.space.name))


def test_size(lab: Lab) -> None:
    files = load_suite([str(SUITES / "size_unseen.toml")]).workloads[UNSEEN_FILES]
    campaign, space = Campaign(files, lab, "ir-size-unseen"), lab.space.words
    model = load_model(shipped_path(lab.objective, lab.space.name))
    vectors = Extraction(lab.compiler, 1).like([b.workload for b in campaign.benches], model.recipe)

    def starters(row: int) -> dict[str, Callable[..., Strategy]]:
        return {GUIDED: SequenceAdvice(model, space, vectors[row]).search}

    searched(SizeSearches, campaign, space, starters, [EVALUATIONS]).save(SHIPPED_TARGET)


def searched(
    kind: type[Searches],
    campaign: Campaign,
    space: SequenceSpace,
    starters: Callable[[int], dict[str, Callable[..., Strategy]]],
    budgets: Sequence[int],
) -> Searches:
    ready = [starters(row) for row in campaign.rows]
    shape = len(ready[0]), len(ready), len(budgets), max(budgets)
    counts, genes = np.zeros(shape, np.int64), np.full((*shape, space.length), ABSENT, np.int8)

    def run(row: int) -> None:
        for method, start in enumerate(ready[row].values()):
            for repeat, budget in enumerate(budgets):
                trials = campaign.search(row, start(seed=repeat * len(ready) + row), budget)
                tried = [trial.configuration for trial in trials]
                counts[method, row, repeat, : len(tried)] = campaign.counts(row, tried)
                genes[method, row, repeat, : len(tried)] = space.encode(tried)

    campaign.each(run)
    labels = campaign.names, np.array(space.words), np.array(list(ready[0]))
    return kind(*labels, campaign.baselines, genes, counts)


def best_of(trials: Sequence[Trial]) -> Configuration:
    return next((trial.configuration for trial in ranked(trials)), ())


def renew_vectors() -> None:
    for objective, space, suite in (
        ("time", "source", DSP),
        ("time", "passes", DSP),
        ("size", "passes", str(SUITES / "size.toml")),
    ):
        path = shipped_path(objective, space)
        model, extraction = load_model(path), Extraction(Gcc.find("gcc"))
        workloads = Trainer(extraction, [suite]).workloads(model.programs)
        recipe, features = extraction.fresh(workloads, model.recipe.sets, ())
        replace(model, recipe=recipe, features=features).save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = ["small", "large", "large-test", "ir-size", "ir-size-test", "vectors"]
    parser.add_argument("step", choices=steps)
    parser.add_argument("--target", choices=COMPILERS, default=SHIPPED_TARGET)
    parser.add_argument("--length", type=int, choices=range(1, 6), default=5)
    parser.add_argument("--count", type=int, default=RANDOM_TRIALS, help="random trials a program")
    parser.add_argument("-j", "--jobs", type=int)
    arguments = parser.parse_args()
    step, target = arguments.step, arguments.target
    if step == "vectors":
        renew_vectors()
        return
    objective = "ir-size" if step.startswith("ir-size") else "instructions"
    if objective == "ir-size" and target != SHIPPED_TARGET:
        parser.error(f"IR size is measured for {SHIPPED_TARGET} alone")
    measure = {
        "small": partial(measure_small, target=target, length=arguments.length),
        "large": partial(measure_large, target=target, count=arguments.count),
        "large-test": partial(test_large, target=target),
        "ir-size": measure_size,
        "ir-size-test": test_size,
    }[step]
    compiler, space = Gcc.find(COMPILERS[target]), "source" if step == "small" else "passes"
    with Lab(compiler, objective, jobs=arguments.jobs, space=space) as lab:
        measure(lab)
    print(f"{step}: {sum(os.times()[:4]):.0f} CPU seconds")


if __name__ == "__main__":
    main()
