"""Replay Agakov et al. (CGO 2006) from the trials in benchmarks/data/, leaving one program out.

python -m benchmarks.tuning.focused_search [-o FOLDER]    # tables, and figures in build/focused/
python -m benchmarks.tuning.focused_search --real-time    # times the x86-64 winners, when idle
"""

import argparse
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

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
from featlog.datalog.fact_export import write_file
from featlog.extractor.toolchain.gcc import Gcc
from featlog.learner import Portfolio, gain_shares as evaluation
from featlog.search.lab import Lab
from featlog.search.method_comparison import Score, saving
from featlog.search.objectives import Configuration
from featlog.search.plots import share_plot
from featlog.search.spaces.search_space import ALGORITHMS, GUIDED, nearest_program
from featlog.search.spaces.sequences.sequence_advice import SequenceAdvice
from featlog.search.stored_model import Model, load_model, shipped_path
from featlog.search.strategies import RandomSearch, Strategy, focused
from featlog.search.suite import load_suite

REPEATS = 20
CURVE = (1, 2, 5, 10, 20, 50, 100, 200, 500)
COLUMNS = (1, 2, 5, 10, 50)
TIMED_PAIRS = 12
FOCUSES = ("iid", "markov")
PORTFOLIO, DISTINCT = "portfolio", "random, no source twice"

# The paper's Table 2: % less time on its TI and AMD boards.
PAPERS_TABLE = {
    "fft": (3.64, 4.49), "fir": (45.5, 26.7), "iir": (16.3, 29.5), "latnrm": (0.34, 27.1),
    "lmsfir": (0.39, 30.3), "mult": (0.0, 30.5), "adpcm": (24.0, 0.75), "compress": (39.1, 24.0),
    "edge_detect": (5.06, 23.1), "histogram": (0.0, 24.7), "lpc": (10.7, 6.01),
    "spectral": (7.46, 8.53), "mean": (15.2, 19.6),
}  # fmt: skip
# Its shares after 10 evaluations, TI / AMD, where its text gives them.
PAPERS_SHARES = {
    "random": "32 / 22", "genetic": "27 /", "random-iid": "60 /", "genetic-iid": "62 /",
    "random-markov": "79 /", "random-iid oracle": "70 / 40", "random-markov oracle": "87 / 66",
}  # fmt: skip
# Its Figure 7: mean speed-ups on the TI after 2, 5, 10 and 50 evaluations.
PAPERS_SPEEDUPS = {
    "random": "1.08 1.12 1.16 1.29",
    "random-markov": "1.21 1.22 1.23 1.30",
    "random-iid": "1.22 1.34 1.36 1.41",
}
FIGURES = {
    "2-plain": ["random", "genetic"],
    **{f"3-4-oracles-{a}": [a, *(f"{a}-{f} oracle" for f in FOCUSES)] for a in ALGORITHMS},
    **{
        f"5-6-learnt-{a}": [a, *(f"{a}-{f}" for f in FOCUSES), PORTFOLIO, GUIDED]
        for a in ALGORITHMS
    },
}


def print_table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")


def percent_saved(gain: float) -> str:
    return f"{-100 * np.expm1(-gain):.1f}"


def vectors_of(programs: np.ndarray, space: str) -> Model:
    model = load_model(shipped_path("time", space))
    assert list(model.programs) == programs.tolist()
    return model


class Replay:
    """Searches of one program in the small space, in which an evaluation is a look-up."""

    def __init__(self, data: SmallSpace, row: int) -> None:
        self._data, self._row = data, row
        self._successors = data.successors.tolist()
        self._numbers = {word: number for number, word in enumerate(data.space.words)}
        self._best = max(data.everything[1][row].max(), 0)

    def source(self, sequence: Configuration) -> int:
        source = int(self._data.starts[self._row])
        for word in sequence:
            source = self._successors[source][self._numbers[word]]
        return source

    def curve(self, strategy: Strategy, skips_seen: bool = False) -> np.ndarray:
        """The best gain after each of CURVE's numbers of evaluations."""
        best, seen = [0.0], {self.source(())}
        while len(best) <= CURVE[-1] and best[-1] < self._best:
            if (sequence := strategy.ask()) is None:
                break
            gain = self._data.source_gains[source := self.source(sequence)]
            strategy.tell(sequence, gain)
            if not (skips_seen and source in seen):
                best.append(max(best[-1], gain))
            seen.add(source)
        return np.array(best)[np.minimum(CURVE, len(best) - 1)]

    def reached(self, like: Model) -> dict[str, np.ndarray]:
        data, row, space = self._data, self._row, self._data.space
        others, vector = all_but(row, len(data.programs)), like.features[row]
        model = data.model(like, others)
        # The paper learns from the sequences of full length.
        full = slice(-(len(space.words) ** space.length), None)
        sequences, gains = data.everything[0][full], data.everything[1][:, full]
        teachers = {"": others[nearest_program(model, vector)], " oracle": row}
        distributions = {"": None} | {
            f"-{focus}{kind}": focused(space, focus, sequences, gains[teacher])
            for kind, teacher in teachers.items()
            for focus in FOCUSES
        }
        starters: dict[str, Callable[..., Strategy]] = {
            name + ending: partial(algorithm, space, distribution)
            for ending, distribution in distributions.items()
            for name, algorithm in ALGORITHMS.items()
        }
        starters[DISTINCT] = partial(RandomSearch, space)
        starters[GUIDED] = partial(SequenceAdvice(model, space, vector).search, self.source)
        seeds = range(row * REPEATS, (row + 1) * REPEATS)
        reached = {
            name: np.mean([self.curve(start(seed=s), name == DISTINCT) for s in seeds], axis=0)
            for name, start in starters.items()
        }
        own = [data.source_gains[self.source(each)] for each in model.configurations]
        return reached | {PORTFOLIO: portfolio_curve(model, np.array(own), CURVE)}


def portfolio_curve(model: Model, own_gains: np.ndarray, tries: Sequence[int]) -> np.ndarray:
    learner = Portfolio().fit(model.features, model.gains)
    choices = learner.recommend(model.features[:1], min(max(tries), len(own_gains)))
    return evaluation.best_so_far(own_gains[None], choices, tries)[0]


def small_winners(data: SmallSpace) -> list[Configuration]:
    sequences, gains = data.everything
    return [sequences[row.argmax()] if row.max() > 0 else () for row in gains]


def show_small(target: str, folder: Path) -> None:
    data = SmallSpace.load(target)
    title = f"{target}, up to {data.length} transformations"
    names, available = data.programs.tolist(), evaluation.available_gain(data.everything[1])
    unrolled = gains_of(data.unrolled, data.counts[data.starts])
    savings = [
        [*map(percent_saved, each), f"{np.mean(-100 * np.expm1(-each)):.1f}"]
        for each in (available, unrolled)
    ]
    sizes = [*np.diff([*data.starts, len(data.counts)]), ""]
    winners = [*("".join(each) for each in small_winners(data)), ""]
    rows = zip([*names, "mean"], sizes, savings[0], winners, savings[1], strict=True)
    print_table(
        f"Table 2, % fewer instructions; {title}; {(data.counts == FAILED).sum()} failures",
        ["Program", "Sources", "Best", "Sequence", "-funroll-loops", "Paper: TI", "AMD"],
        [(*row, *PAPERS_TABLE[row[0]]) for row in rows],
    )

    like = vectors_of(data.programs, "source")
    each = [Replay(data, row).reached(like) for row in range(len(names))]
    reached = {method: np.array([own[method] for own in each]) for method in each[0]}
    reached["-funroll-loops"] = np.tile(np.maximum(unrolled, 0)[:, None], len(CURVE))
    scores = {
        (method, tries): Score(
            method,
            tries,
            evaluation.share(own, available, names),
            evaluation.share_difference(own, portfolio, available, names),
            saving(own),
        )
        for method, table in reached.items()
        for tries, own, portfolio in zip(CURVE, table.T, reached[PORTFOLIO].T, strict=True)
    }
    gaining, ten = available > 0, CURVE.index(10)
    print_table(
        f"Share of the available gain in %; {title}",
        ["Evaluations", *COLUMNS, "Interval at 10", "Programs' mean at 10", "Paper at 10"],
        [
            (
                method,
                *(f"{100 * scores[method, tries].share.value:.0f}" for tries in COLUMNS),
                "{:.0f} to {:.0f}".format(*(100 * x for x in scores[method, 10].share[1:])),
                f"{100 * (table[gaining, ten] / available[gaining]).mean():.0f}",
                PAPERS_SHARES.get(method, ""),
            )
            for method, table in reached.items()
        ],
    )
    for figure, methods in FIGURES.items():
        shown = [scores[method, tries] for method in methods for tries in CURVE]
        write_file(folder / f"figure-{figure}-{target}.png", share_plot(shown, title, ".png"))


def show_large(target: str) -> None:
    data, searches = LargeSpace.load(target), Searches.load(target)
    names, like, tries = data.programs.tolist(), vectors_of(data.programs, "passes"), COLUMNS[1:]
    drawn = data.finders == NOBODY
    reached = {"random": evaluation.random_best_so_far(data.gains[:, drawn], tries)}
    reached |= {name: each[:, np.subtract(tries, 1)] for name, each in searches.reached().items()}
    models = (data.model(like, all_but(row, len(names))) for row in range(len(names)))
    own = (gains[data.finders != row] for row, gains in enumerate(data.gains))
    reached[PORTFOLIO] = np.array(list(map(partial(portfolio_curve, tries=tries), models, own)))
    unrolled = np.maximum(gains_of(data.unrolled, data.baselines), 0)
    reached["loop-unroll alone"] = np.tile(unrolled[:, None], len(tries))

    def speedups(gains: np.ndarray) -> list[str]:
        return [f"{each:.3f}" for each in np.atleast_2d(np.exp(gains)).mean(axis=0)]

    def lead(table: np.ndarray) -> str:
        ahead = np.exp(table[:, tries.index(5)]) - np.exp(reached["random"][:, -1])
        return "{:+.3f} ({:+.3f} to {:+.3f})".format(
            *evaluation.share(ahead, np.ones(len(names)), names)
        )

    failures = (data.counts[:, drawn] == FAILED).mean()
    print_table(
        f"Mean speed-up in instructions; {target}, passes; "
        f"{drawn.sum()} random trials a program, of which {failures:.2%} failed",
        ["Evaluations", *tries, "Its 5 less random's 50", "Paper: TI"],
        [(m, *speedups(t), lead(t), PAPERS_SPEEDUPS.get(m, "")) for m, t in reached.items()],
    )
    print_table(
        f"Figures 7 and 8, after {', '.join(map(str, tries))} evaluations; {target}",
        ["Program", *reached],
        [
            (n, *(" ".join(speedups(t[row])) for t in reached.values()))
            for row, n in enumerate(names)
        ],
    )


def show_size(target: str) -> None:
    data = SizeSearches.load(target)
    # A search that was stopped early keeps its best so far.
    gains = np.fmax.accumulate(data.reached()[GUIDED], axis=1)[:, np.subtract(COLUMNS, 1)]
    packages = [name.partition("/")[0] for name in data.programs.tolist()]
    left = data.baselines @ np.exp(-gains) / data.baselines.sum()
    _, low, high = evaluation.share(gains[:, -1], np.ones(len(gains)), packages)
    print_table(
        f"% fewer IR instructions than -Oz; {len(gains)} files of {len(set(packages))} packages",
        ["Evaluations", *COLUMNS, "Interval at 50"],
        [
            (
                "Geometric mean",
                *map(percent_saved, gains.mean(axis=0)),
                f"{percent_saved(low)} to {percent_saved(high)}",
            ),
            ("Median", *map(percent_saved, np.median(gains, axis=0)), ""),
            ("Of the sum", *(f"{100 * (1 - each):.1f}" for each in left), ""),
        ],
    )


def show_real_time(target: str) -> None:
    """Of each program: the best in the small space, and the best that we found in passes."""
    searches = Searches.load(target)
    ours = searches.methods.tolist().index(GUIDED)
    counts = np.where(searches.counts > 0, searches.counts, np.inf)[ours, :, 0]
    best = searches.genes[ours, np.arange(len(counts)), 0, counts.argmin(axis=1)]
    winners: Mapping[str, Sequence[Configuration]] = {
        "source": small_winners(SmallSpace.load(target)),
        "passes": list(map(LargeSpace.load(target).space.decode, best)),
    }
    workloads = load_suite([str(ROOT / "benchmarks" / "programs" / "dsp.toml")]).workloads
    columns = []
    for space, sequences in winners.items():
        with Lab(Gcc.find(COMPILERS[target]), "time", space=space) as lab:
            pairs = zip(workloads, sequences, strict=True)
            times = [lab.space.bench(each).time_afresh(won, TIMED_PAIRS) for each, won in pairs]
        mean = np.exp(np.mean([np.log(each.ratio) for each in times]))
        columns.append(
            [*("{:.2f} ({:.2f} to {:.2f})".format(*t[1:]) for t in times), f"{mean:.2f}"]
        )
    print_table(
        f"The winner's time over the default build's: median of {TIMED_PAIRS} pairs, 95% interval",
        ["Program", *winners],
        zip([*(each.name for each in workloads), "geometric mean"], *columns, strict=True),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "build" / "focused")
    parser.add_argument("--real-time", action="store_true")
    arguments = parser.parse_args()
    if arguments.real_time:
        show_real_time("x86-64")
        return
    parts = [(SmallSpace, partial(show_small, folder=arguments.output)), (Searches, show_large)]
    for kind, show, target in [
        *((*part, target) for part in parts for target in COMPILERS),
        (SizeSearches, show_size, "x86-64"),
    ]:
        if kind.path(target).exists():
            show(target)
        else:
            print(f"\nNot measured: {kind.path(target).stem}; see sequence_trials.py")


if __name__ == "__main__":
    main()
