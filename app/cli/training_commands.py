from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import click

from featlog.datalog import plural
from featlog.extractor import FeatlogError
from featlog.search import DEFAULT_TIMEOUT, SIZES, check_objective

from . import shared_options as options, tuning_options as measuring
from .click_signatures import Argument, Option, output_option
from .printing import complain


def collect(
    context: click.Context,
    paths: measuring.Programs,
    objective: measuring.Objective,
    output: Annotated[Path, output_option("FILE.jsonl", "The log to append to.")],
    space: measuring.Space = "flags",
    sampler: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For flags: sparse, half (the paper's) or single. Else random, or all of source.",
        ),
    ] = None,
    length: Annotated[
        int | None, Option(metavar="N", help="Of sequences [5 of source, 20 passes].")
    ] = None,
    count: Annotated[int, Option(metavar="N", min=0, help="Most configurations.")] = 500,
    like: Annotated[
        str | None,
        Option(metavar="FILE", help="Try those of a log, a model or `shipped` instead."),
    ] = None,
    each_file: Annotated[
        bool, Option("--each-file", help="Each file is a program; for size.")
    ] = False,
    unsafe: measuring.Unsafe = False,
    seed: measuring.Seed = 0,
    run: measuring.RunCommand = None,
    stdin: measuring.Stdin = None,
    emulator: measuring.Emulator = None,
    timeout: measuring.Timeout = DEFAULT_TIMEOUT,
    language: options.Language = None,
    cc: options.Compiler = "gcc",
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Try builds of programs, and append each trial to a log. Each PATH is a program.

    The same command again resumes where it stopped.
    """
    from featlog.extractor import Cluster, check_output
    from featlog.search import Lab, load_suite, trial_collection

    check_objective(objective, space)
    check_output(output, [".jsonl"])
    if each_file and (objective not in SIZES or run or stdin):
        raise FeatlogError("--each-file compiles each file alone, so it measures size and no run")
    with measuring.extracting(cc, jobs, not no_cache) as found:
        way_to_run = measuring.run_of(run, stdin, objective)
        suite = load_suite(paths, context.obj, way_to_run, each_file, language or None)
        measuring.take_notes(found, suite)
        launcher, notes = measuring.emulator_words(emulator), found.notes
        with (
            Lab(found.compiler, objective, launcher, jobs, timeout, space) as lab,
            Cluster(scheduler, cc, lab.compiler, "featlog.search")
            if scheduler
            else nullcontext() as cluster,
            measuring.progress_of("Trying") as progress,
        ):
            configurations = lab.space.planned(sampler, count, length, seed, unsafe, like, notes)
            done = trial_collection.collect(
                suite.workloads, configurations, lab, output, progress, cluster
            )
        found.notes += done.notes
        found.problems += done.problems
        known = f"; it had {done.known} already" if done.known else ""
        complain(
            f"featlog: added {plural(done.new, 'trial')} to {output}, "
            f"of which {done.failed} failed{known}"
        )


def train(
    context: click.Context,
    inputs: Annotated[
        list[Path], Argument(metavar="FILE", help="Trial logs, earlier models or `shipped`.")
    ],
    output: Annotated[Path, output_option("FILE.npz", "The model to write.")],
    objective: Annotated[
        str | None, Option(metavar="NAME", help="Which trials, if there are several kinds.")
    ] = None,
    space: measuring.ModelSpace = None,
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    programs: measuring.ProgramPaths = None,
    cc: options.Compiler = "gcc",
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
) -> None:
    """Make a model from trials. To add trials to a model, give it too."""
    from featlog.extractor import check_output
    from featlog.search import Trainer

    check_output(output, [".npz"])
    with measuring.extracting(cc, jobs, not no_cache) as found:
        with measuring.progress_of("Compiling") as found.progress:
            trainer = Trainer(found, programs or (), context.obj, sets or (), rules or (), space)
            model = trainer.train(inputs, objective)
        model.save(output)
        complain(
            f"featlog: wrote a model for {model.objective} to {output}: "
            f"{plural(len(model.programs), 'program')}, "
            f"{plural(len(model.configurations), 'configuration')}, "
            f"{plural(len(model.recipe.columns), 'feature')}"
        )
