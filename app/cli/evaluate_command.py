import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click

from featlog.datalog import plural
from featlog.extractor import FeatlogError
from featlog.patterns import MiningSettings

from . import shared_options as options, tuning_options as measuring
from .click_signatures import Argument, Option
from .printing import complain, print_records, print_rows

if TYPE_CHECKING:
    from featlog.search import Score

_MINED_PATTERNS = 50


def evaluate(
    context: click.Context,
    inputs: Annotated[
        list[Path] | None,
        Argument(metavar="FILE", help="Trial logs or models [the shipped model]."),
    ] = None,
    objective: Annotated[
        str | None, Option(metavar="NAME", help="Which trials, or which shipped model.")
    ] = None,
    space: measuring.ModelSpace = None,
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    mine: Annotated[
        str | None, Option(metavar="GRAPH", help="Add patterns, mined inside each fold.")
    ] = None,
    max_edges: Annotated[int, Option(metavar="N", help="Most edges in a pattern.")] = 3,
    test: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Test on these trials, as of another target."),
    ] = None,
    folds: Annotated[int, Option(metavar="N", min=2, help="Most folds.")] = 10,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the table: .png, .svg or .pdf")
    ] = None,
    programs: measuring.ProgramPaths = None,
    seed: measuring.Seed = 0,
    cc: options.Compiler = "gcc",
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
) -> None:
    """Compare methods and feature sets, on families of programs that they have not seen."""
    from featlog.datalog import write_file
    from featlog.extractor import check_output
    from featlog.search import SHIPPED_NAME, Trainer, method_comparison

    if plot:
        from featlog.search import plots

        check_output(plot, plots.SUFFIXES)
    settings = MiningSettings(max_edges=max_edges, closed=True, top=_MINED_PATTERNS)
    with measuring.extracting(cc, jobs, not no_cache) as found:
        trainer = Trainer(found, programs or (), context.obj, sets or (), rules or (), space)
        with measuring.progress_of("Compiling") as found.progress:
            model = trainer.train(inputs or [Path(SHIPPED_NAME)], objective)
            tested = trainer.train(test, objective, model.recipe) if test else model
        found.progress, miner = None, None
        if mine:
            from featlog.search import FoldMiner

            names = list(dict.fromkeys([*model.programs, *tested.programs]))
            if len(workloads := trainer.workloads(names)) < len(names):
                raise FeatlogError("--mine needs the sources of every program")
            miner = FoldMiner(found, workloads, mine, settings, rules or ())
        with measuring.progress_of("Fitting") as progress:
            result = method_comparison.compare(
                model, found.notes, tested, folds, miner, progress, seed
            )
        scores, tested = result.scores(), result.tested
        title = (
            f"{tested.objective}: {plural(len(tested.programs), 'program')}, "
            f"{plural(len(tested.configurations), 'configuration')}, {plural(result.folds, 'fold')}"
        )
        _print_scores(scores)
        if math.isnan(scores[0].share.value):
            found.notes.append("no configuration beat the default build, so there are no shares")
        complain(f"featlog: {title}; the best of each program saves {result.best_saving:.1%}")
        if plot:
            write_file(plot, plots.share_plot(scores, title, plot.suffix))


def _print_scores(scores: "Sequence[Score]") -> None:
    if not sys.stdout.isatty():
        header = "method tries share low high lead lead_low lead_high saving"
        figures = ([*each.share, *each.lead, each.saving] for each in scores)
        cells = ([None if math.isnan(x) else round(x, 4) for x in row] for row in figures)
        rows = [(each.method, each.tries, *row) for each, row in zip(scores, cells, strict=True)]
        print_records([header.split(), *rows])
        return
    table = {"share in %, at tries": [str(n) for n in dict.fromkeys(s.tries for s in scores)]}
    for score in scores:
        table.setdefault(score.method, []).append(_cell(score.share))
    table["ours - portfolio"] = [_cell(each.lead) for each in scores if each.method == "ours"]
    print_rows([(name, *row) for name, row in table.items()])


def _cell(estimate: Sequence[float]) -> str:
    value, low, high = (f"{100 * x:.0f}" for x in estimate)
    return "" if value == "nan" else value if low == "nan" else f"{value} [{low}, {high}]"
