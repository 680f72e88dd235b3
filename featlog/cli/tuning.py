"""`featlog predict` and `tune`."""

import json
import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click

from featlog.cli import measuring, options
from featlog.cli.measuring import change
from featlog.cli.printing import complain, print_records
from featlog.cli.signatures import Option
from featlog.datalog.errors import plural
from featlog.extractor.errors import FeatlogError
from featlog.search.objectives import DEFAULT_BUILDS, DEFAULT_TIMEOUT, UNITS, check_objective

if TYPE_CHECKING:
    from featlog.search.prediction import Prediction
    from featlog.search.trials import Trial
    from featlog.search.tuning import Verdict

_ProgramName = Annotated[
    str | None, Option("--program", metavar="NAME", help="Which program of a suite.")
]


def predict(
    context: click.Context,
    paths: measuring.Programs,
    objective: measuring.Objective,
    model: measuring.ModelFile = None,
    each_file: Annotated[
        bool, Option("--each-file", help="A table, with flags for each file.")
    ] = False,
    program: _ProgramName = None,
    as_json: measuring.AsJson = False,
    language: options.Language = None,
    cc: options.Compiler = "gcc",
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
) -> None:
    """Print good flags, without a trial build. All the PATHs are one program."""
    from featlog.search.model import model_for
    from featlog.search.prediction import Advisor
    from featlog.search.suite import load_program

    learnt = model_for(check_objective(objective), model)
    with measuring.extracting(cc, jobs, not no_cache) as found:
        workload, suite = load_program(paths, context.obj, None, program, language or None)
        measuring.take_notes(found, suite)
        advisor = Advisor(learnt, workload, found)
        with measuring.progress_of("Compiling") as found.progress:
            profile = advisor.profile(suite.names, each_file)
        if profile is None:
            return
        if each_file:
            files = dict(zip(profile.names, advisor.predict_each(profile), strict=True))
            _print_each_file(files, as_json)
            return
        prediction = advisor.predict(profile)
        print(
            json.dumps(_record(prediction)) if as_json else shlex.join(prediction.flags), flush=True
        )
        complain(
            f"featlog: expected: {change(math.exp(-prediction.gain), learnt.objective)} than "
            f"{shlex.join(DEFAULT_BUILDS[objective])}; neighbours: {_neighbours(prediction)}"
        )


def _record(prediction: "Prediction") -> dict[str, object]:
    return {
        "flags": prediction.flags,
        "expected_ratio": math.exp(-prediction.gain),
        "neighbours": [{"program": name, "weight": part} for name, part in prediction.neighbours],
    }


def _neighbours(prediction: "Prediction") -> str:
    return ", ".join(f"{name} ({weight:.0%})" for name, weight in prediction.neighbours)


def _print_each_file(files: "dict[str, Prediction]", as_json: bool) -> None:
    from featlog.extractor.features.writers import Flags

    if as_json:
        print(json.dumps([{"file": name, **_record(each)} for name, each in files.items()]))
        return
    rows = [
        (name, Flags(shlex.join(each.flags)), round(math.exp(-each.gain), 4), _neighbours(each))
        for name, each in files.items()
    ]
    print_records([("file", "flags", "expected_ratio", "neighbours"), *rows])


def tune(
    context: click.Context,
    paths: measuring.Programs,
    objective: measuring.Objective = "time",
    space: measuring.Space = "flags",
    strategy: Annotated[
        str,
        Option(
            metavar="NAME",
            help="guided; random or genetic; or those two with -iid or -markov, to focus them.",
        ),
    ] = "guided",
    budget: Annotated[int, Option(metavar="N", min=1, help="Evaluations to spend.")] = 10,
    model: measuring.ModelFile = None,
    minimize: Annotated[
        bool, Option("--minimize", help="Cut the winner down, beyond the budget.")
    ] = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="PATH", help="For the tuned source or IR [NAME.tuned.c]."),
    ] = None,
    log: Annotated[
        Path | None, Option(metavar="FILE.jsonl", help="A trial log to append to.")
    ] = None,
    program: _ProgramName = None,
    unsafe: measuring.Unsafe = False,
    seed: measuring.Seed = 0,
    run: measuring.RunCommand = None,
    stdin: measuring.Stdin = None,
    emulator: measuring.Emulator = None,
    timeout: measuring.Timeout = DEFAULT_TIMEOUT,
    as_json: measuring.AsJson = False,
    language: options.Language = None,
    cc: options.Compiler = "gcc",
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
) -> None:
    """Search for the best build, starting from a model. All the PATHs are one program."""
    from featlog.extractor.output import check_output
    from featlog.search import tuning
    from featlog.search.choosing import choose
    from featlog.search.measuring.bench import Bench, Lab, UnusableProgramError
    from featlog.search.measuring.staged import StagedBuilder
    from featlog.search.sequences.handover import plan_handover
    from featlog.search.suite import load_program
    from featlog.search.trials import append_trials

    check_objective(objective, space)
    if output and space == "flags":
        raise FeatlogError("--output is for the spaces `source` and `passes`; flags are printed")
    if log:
        check_output(log, [".jsonl"])
    launcher = measuring.emulator_words(emulator)
    with (
        measuring.extracting(cc, jobs, not no_cache) as found,
        Lab(found.compiler, objective, launcher, jobs, timeout, space) as lab,
    ):
        choice = choose(strategy, objective, space, model, unsafe, seed, found.notes)
        way_to_run = measuring.run_of(run, stdin, objective)
        workload, suite = load_program(paths, context.obj, way_to_run, program, language or None)
        measuring.take_notes(found, suite)
        try:
            bench = Bench(workload, lab)
        except UnusableProgramError as error:
            raise FeatlogError(f"{workload.name}: {error}") from None
        found.notes += bench.notes
        handover = None
        if isinstance(bench.builder, StagedBuilder):
            handover = plan_handover(bench.workload, bench.builder, output, paths)

        def measure(configuration: tuple[str, ...]) -> "Trial":
            trial = bench.measure(configuration)
            if log:
                append_trials(log, [trial])
            return trial

        trials = []
        for trial in tuning.search(choice.start(bench, lab, found, suite.names), measure, budget):
            trials.append(trial)
            result = trial.failure or change(math.exp(-(trial.gain or 0)), objective)
            complain(f"featlog: {len(trials)}/{budget}: {result}")
        candidates = tuning.ranked(trials)
        if minimize and candidates:
            candidates.insert(0, tuning.minimized(candidates[0], measure))
        verdict = tuning.verdict(bench, candidates, found.notes)
        record = _verdict_record(verdict, objective, space, trials)
        line = shlex.join(verdict.winner or DEFAULT_BUILDS[objective])
        if handover:
            sequence = handover.trimmed(verdict.winner or ())
            # Whoever names a file expects one, even if it is no different.
            written = handover.write(sequence, timeout, found.notes) if sequence or output else []
            record |= {"flags": DEFAULT_BUILDS[objective], "sequence": sequence, "output": written}
            line = ("" if space == "source" else " ").join(sequence)
        print(json.dumps(record) if as_json else line, flush=True)
        _print_verdict(verdict, objective, space, len(trials))


def _verdict_record(
    verdict: "Verdict", objective: str, space: str, trials: "list[Trial]"
) -> dict[str, object]:
    return {
        "flags": verdict.winner or DEFAULT_BUILDS[objective],
        "objective": objective,
        "space": space,
        "improved": verdict.winner is not None,
        "baseline_flags": DEFAULT_BUILDS[objective],
        "baseline": verdict.baseline,
        "value": round(verdict.baseline * (verdict.ratio if verdict.winner else 1), 6),
        "ratio": verdict.ratio,
        "interval": verdict.interval,
        "evaluations": len(trials),
        "failures": sum(trial.failure is not None for trial in trials),
    }


def _print_verdict(verdict: "Verdict", objective: str, space: str, evaluations: int) -> None:
    value = verdict.baseline * verdict.ratio
    detail = f"{value:,.0f} against {verdict.baseline:,.0f} {UNITS[objective]}"
    if verdict.interval:
        low, high = verdict.interval
        detail = (
            f"timed afresh, {verdict.ratio:.3f} of its time; 95% interval {low:.3f} to {high:.3f}"
        )
    result = change(verdict.ratio, objective) if verdict.winner else "no better"
    default = "clang " * (space == "passes") + shlex.join(DEFAULT_BUILDS[objective])
    shown = f" ({detail})" if verdict.winner or verdict.interval else ""
    complain(f"featlog: {result} than {default} after {plural(evaluations, 'evaluation')}{shown}")
