import json
import math
import shlex
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click

from featlog.datalog import plural
from featlog.extractor import FeatlogError
from featlog.search import DEFAULT_BUILDS, DEFAULT_TIMEOUT, PLAIN_SWITCHES, UNITS, check_objective

from . import shared_options as options, tuning_options as measuring
from .click_signatures import Option, output_option
from .printing import complain, print_records
from .tuning_options import change

if TYPE_CHECKING:
    from featlog.search import Extraction, Lab, Prediction, Result, Trial, Workload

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
    from featlog.search import Advisor, load_program, model_for

    check_objective(objective)
    with measuring.extracting(cc, jobs, not no_cache) as found:
        learnt = model_for(objective, model, target=found.compiler.target)
        workload, suite = load_program(paths, context.obj, None, program, language or None)
        measuring.take_notes(found, suite)
        if objective == "linked-size":
            switches = PLAIN_SWITCHES[objective][1:]
            allowed = [each for each in switches if not workload.wishes.forbids(each)]
            wishes = replace(workload.wishes, fixed=(*workload.wishes.fixed, *allowed))
            workload = replace(workload, wishes=wishes)
            found.notes.append(f"what {shlex.join(switches)} save comes on top of what is expected")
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
        # The range says nothing of the default build, nor of another target.
        held_out = advisor.held_out_range() if prediction.gain else None
        ratios = held_out and [math.exp(-gain) for gain in held_out]
        record = _record(prediction) | {"held_out_ratios": ratios}
        print(json.dumps(record) if as_json else shlex.join(prediction.flags), flush=True)
        expected = "no gain can be stated, since the model has one family of programs"
        if prediction.gain is None:
            measured = " ".join([learnt.target, *learnt.machine_flags])
            expected = (
                f"no gain can be stated, since the model was measured for another target "
                f"({measured}); `featlog tune` measures the gain on yours"
            )
        elif not prediction.gain:
            expected = f"nothing is expected to beat {shlex.join(DEFAULT_BUILDS[objective])}"
        elif ratios:
            least, most = (change(ratio, learnt.objective) for ratio in ratios)
            expected = (
                f"expected: {change(math.exp(-prediction.gain), learnt.objective)} than "
                f"{shlex.join(DEFAULT_BUILDS[objective])} (held out: from {least} to {most})"
            )
        basis = f"neighbours: {_neighbours(prediction)}"
        if not learnt.uses_features:
            basis = "this is one fixed list for all programs, since features did not beat it"
        complain(f"featlog: {expected}; {basis}")


def _record(prediction: "Prediction") -> dict[str, object]:
    return {
        "flags": prediction.flags,
        "expected_ratio": _ratio(prediction),
        "neighbours": [{"program": name, "weight": part} for name, part in prediction.neighbours],
    }


def _ratio(prediction: "Prediction", digits: int = 17) -> float | None:
    return None if prediction.gain is None else round(math.exp(-prediction.gain), digits)


def _neighbours(prediction: "Prediction") -> str:
    return ", ".join(f"{name} ({weight:.0%})" for name, weight in prediction.neighbours)


def _print_each_file(files: "dict[str, Prediction]", as_json: bool) -> None:
    from featlog.extractor import Flags

    if as_json:
        print(json.dumps([{"file": name, **_record(each)} for name, each in files.items()]))
        return
    rows = [
        (name, Flags(shlex.join(each.flags)), _ratio(each, 4), _neighbours(each))
        for name, each in files.items()
    ]
    print_records([("file", "flags", "expected_ratio", "neighbours"), *rows])


def tune(
    context: click.Context,
    paths: measuring.Programs,
    objective: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="time, instructions, size, linked-size or ir-size [time; size for `functions`].",
        ),
    ] = None,
    space: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="flags, functions, source or passes [flags; functions for size with -o].",
        ),
    ] = None,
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
        output_option("PATH", "A folder for Make's and CMake's files; or the tuned source or IR."),
    ] = None,
    log: Annotated[
        Path | None, Option(metavar="FILE.jsonl", help="A trial log to append to.")
    ] = None,
    program: _ProgramName = None,
    target: Annotated[
        str | None, Option(metavar="NAME", help="Which program, if the files make several.")
    ] = None,
    each_file: Annotated[
        bool, Option("--each-file", help="Flags for each file, each with the whole budget.")
    ] = False,
    march: Annotated[
        str | None, Option(metavar="NAME", help="A processor that may be built for, or native.")
    ] = None,
    training_run: Annotated[
        str | None, Option(metavar="COMMAND", help="The run that a profile is taken from.")
    ] = None,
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
    from featlog.extractor import check_output
    from featlog.search import Lab, Search, load_program, run_words, tuner

    is_timed_unasked = not (objective or run or emulator or space == "functions")
    objective = objective or ("size" if space == "functions" else "time")
    is_open, space = space is None and objective == "size" and not each_file, space or "flags"
    check_objective(objective, space)
    if log:
        check_output(log, [".jsonl"])
    if each_file and (objective, space, run, stdin) != ("size", "flags", None, None):
        raise FeatlogError("--each-file compiles each file alone, so it is for `size` in `flags`")
    launcher = measuring.emulator_words(emulator)
    with measuring.extracting(cc, jobs, not no_cache) as found, ExitStack() as stack:
        if is_timed_unasked and "linux" not in found.compiler.target:
            raise FeatlogError(
                f"{cc} builds for a board, and the default objective `time` would run the program "
                "here; give --objective size or --objective linked-size"
            )
        way_to_run = measuring.run_of(run, stdin, objective)
        workload, suite = load_program(paths, context.obj, way_to_run, program, language or None)
        measuring.take_notes(found, suite)
        if is_open:
            for_flags = {"--model": model, "--log": log, "--minimize": minimize, "--march": march}
            for_flags |= {"--unsafe": unsafe, "--strategy": strategy != "guided"}
            space = _best_for_size(workload, found, output, [k for k, x in for_flags.items() if x])
        lab = stack.enter_context(Lab(found.compiler, objective, launcher, jobs, timeout, space))
        lab.space.check_unsafe(unsafe)
        chosen = lab.space.model(strategy, model, found.notes)
        if objective == "linked-size" and _lacks_link_flags(workload):
            found.notes.append(
                "the default build is linked without -Wl,--gc-sections; a database has no link "
                "command, so give your build's link flags after `--`"
            )
        if march:
            workload = replace(workload, wishes=replace(workload.wishes, march=march))
        if training_run and workload.run:
            trained = replace(workload.run, training_words=run_words(training_run))
            workload = replace(workload, run=trained)
        if target:
            workload = tuner.target_of(workload, target, lab)

        def watch(number: int, trial: "Trial") -> None:
            said = trial.failure or change(math.exp(-(trial.gain or 0)), objective)
            complain(f"featlog: {number}/{budget}: {said}")

        how = Search(found, suite.names, *chosen, budget, unsafe, seed)
        result = (tuner.tune_each_file if each_file else tuner.tune)(
            workload, lab, how, minimize=minimize, output=output, paths=paths, log=log, watch=watch
        )
        print(
            json.dumps(_result_record(result, lab)) if as_json else result.outcome.line, flush=True
        )
        _print_verdict(result, lab)


def _best_for_size(
    workload: "Workload", found: "Extraction", output: Path | None, for_flags: list[str]
) -> str:
    """Chooses the space `functions` if it can be used, and otherwise notes what it would need."""
    from featlog.search import Lab

    if output is None:
        obstacle = "it needs a folder for its plan; give -o"
    elif for_flags:
        obstacle = f"it is not chosen with {for_flags[0]}; leave that out"
    else:
        try:
            with Lab(found.compiler, "size", space="functions") as lab:
                lab.space.builder(lab.space.admitted(workload, []))
            return "functions"
        except FeatlogError as error:
            obstacle = str(error)
    found.notes.append(f"choosing for each function usually saves more than flags, but {obstacle}")
    return "flags"


def _lacks_link_flags(workload: "Workload") -> bool:
    """A build that gives each function a section nearly always has the linker drop some."""
    flags = [*workload.units[0].flags, *workload.link]
    is_split = "-ffunction-sections" in flags
    return is_split and not (workload.build or any("-gc-sections" in flag for flag in flags))


def _result_record(result: "Result", lab: "Lab") -> dict[str, object]:
    verdict, plain = result.verdict, result.plain
    record = {
        "flags": result.outcome.flags,
        "objective": lab.objective,
        "space": lab.space.name,
        "improved": verdict.winner is not None,
        "baseline_flags": result.default or DEFAULT_BUILDS[lab.objective],
        "baseline": verdict.baseline,
        "value": round(verdict.baseline * (verdict.ratio if verdict.winner else 1), 6),
        "ratio": verdict.ratio,
        "interval": verdict.interval,
        "evaluations": len(result.trials),
        "failures": sum(trial.failure is not None for trial in result.trials),
    }
    if plain and plain.gain is not None:
        record |= {"plain_flags": plain.configuration, "plain_ratio": math.exp(-plain.gain)}
    return record | result.outcome.more


def _print_verdict(result: "Result", lab: "Lab") -> None:
    verdict, objective = result.verdict, lab.objective
    value = verdict.baseline * verdict.ratio
    detail = f"{value:,.0f} against {verdict.baseline:,.0f} {UNITS[objective]}"
    if verdict.interval:
        low, high = verdict.interval
        detail = (
            f"timed afresh, {verdict.ratio:.3f} of its time; 95% interval {low:.3f} to {high:.3f}"
        )
    gained = change(verdict.ratio, objective) if verdict.winner else "no better"
    flags = shlex.join(result.default or DEFAULT_BUILDS[objective])
    default = f"{lab.space.baseline_compiler} {flags}".strip()
    shown = f" ({detail})" if verdict.winner or verdict.interval else ""
    if (plain := result.plain) and plain.gain is not None:
        alone = change(math.exp(-plain.gain), objective)
        complain(f"featlog: the plain switches, {shlex.join(plain.configuration)}: {alone}")
    evaluations = plural(len(result.trials), "evaluation")
    complain(f"featlog: {gained} than {default} after {evaluations}{shown}")
