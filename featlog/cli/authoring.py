"""`featlog query`, `explain`, `test` and `facts`: tools for those who write rules."""

from pathlib import Path
from typing import Annotated

import typer

from featlog.cli import options
from featlog.cli.printing import (
    SOME_INPUT_FAILED,
    complain,
    print_records,
    reported,
    warn_about,
)
from featlog.datalog import Limits
from featlog.datalog.errors import plural
from featlog.extractor.errors import FeatlogError
from featlog.extractor.features.catalog import (
    features_by_column,
    load_catalog,
    load_everything,
    suggest,
)
from featlog.extractor.gimple.stages import DEFAULT_STAGE

_SECONDS, _MEGABYTES = options.DEFAULT_LIMITS.seconds, options.DEFAULT_LIMITS.memory_mb


def query(
    context: typer.Context,
    paths: options.Paths,
    body: Annotated[str, typer.Argument(metavar="BODY", help="Such as 'store(i), !load(i)'.")],
    rules: options.RuleFiles = None,
    ids: Annotated[bool, typer.Option("--ids", help="Show entities as numbers.")] = False,
    stage: options.Stage = DEFAULT_STAGE,
    engine: options.Engine = "duckdb",
    cc: options.Compiler = "gcc",
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    time_limit: options.TimeLimit = _SECONDS,
    memory_limit: options.MemoryLimit = _MEGABYTES,
) -> None:
    """Answer a rule body, with a column for each of its variables."""
    from featlog.datalog.query import with_query
    from featlog.extractor.features.values import Evaluator
    from featlog.extractor.inspection.query import answer_query

    rule_set = warn_about(with_query(load_everything(rules or ()).rules, body))
    evaluator = Evaluator(rule_set, engine, Limits(time_limit, memory_limit))
    with reported(paths, context.obj, cc, stage, jobs, cache=not no_cache) as sources:
        answer = answer_query(sources, evaluator, labelled=not ids)
        if answer.columns:
            print_records([answer.columns, *answer.rows])
        else:
            print("yes" if answer.rows else "no")


def explain(
    context: typer.Context,
    paths: options.Paths,
    feature: Annotated[str, typer.Argument(metavar="FEATURE", help="A column's name.")],
    function: Annotated[str | None, typer.Option(metavar="NAME", help="Only this one.")] = None,
    rules: options.RuleFiles = None,
    depth: Annotated[int, typer.Option(metavar="N", help="Levels of rules to follow.")] = 2,
    tuples: Annotated[int, typer.Option(metavar="N", help="Most to list for an aggregate.")] = 10,
    stage: options.Stage = DEFAULT_STAGE,
    engine: options.Engine = "duckdb",
    cc: options.Compiler = "gcc",
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    time_limit: options.TimeLimit = _SECONDS,
    memory_limit: options.MemoryLimit = _MEGABYTES,
) -> None:
    """Show the rule, the tuples and the C source lines behind a value."""
    from featlog.extractor.features.values import Evaluator
    from featlog.extractor.inspection.explanation import explain_feature

    catalog = load_everything(rules or ())
    features = features_by_column(catalog)
    if feature not in features:
        raise FeatlogError(f"unknown feature `{feature}`; {suggest(feature, list(features))}")
    evaluator = Evaluator(warn_about(catalog.rules), engine, Limits(time_limit, memory_limit))
    with reported(paths, context.obj, cc, stage, jobs, cache=not no_cache) as sources:
        for line in explain_feature(sources, features[feature], evaluator, function, depth, tuples):
            print(line)


def test(
    context: typer.Context,
    paths: options.Paths,
    rules: options.RuleFiles = None,
    stage: options.Stage = DEFAULT_STAGE,
    engine: options.Engine = "duckdb",
    cc: options.Compiler = "gcc",
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    time_limit: options.TimeLimit = _SECONDS,
    memory_limit: options.MemoryLimit = _MEGABYTES,
) -> None:
    """Check the `// expect: name=value` comments in C files."""
    from featlog.extractor.features.values import Evaluator
    from featlog.extractor.inspection.expectations import check_expectations

    catalog = load_everything(rules or ())
    evaluator = Evaluator(warn_about(catalog.rules), engine, Limits(time_limit, memory_limit))
    with reported(paths, context.obj, cc, stage, jobs, cache=not no_cache) as sources:
        outcome = check_expectations(sources, features_by_column(catalog), evaluator)
        if not (outcome.passed or outcome.failures or sources.problems):
            raise FeatlogError(f"there is no `// expect: name=value` comment in {' '.join(paths)}")
        for file, line, failure in outcome.failures:
            print(f"{file}:{line}: {failure}")
        print(f"{len(outcome.passed)} passed, {len(outcome.failures)} failed")
    if outcome.failures:
        raise typer.Exit(SOME_INPUT_FAILED)


def facts(
    context: typer.Context,
    paths: options.Paths,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")],
    form: Annotated[
        str, typer.Option("--format", metavar="NAME", help="souffle or prolog.")
    ] = "souffle",
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    stage: options.Stage = DEFAULT_STAGE,
    cc: options.Compiler = "gcc",
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
) -> None:
    """Write the facts of C code for Soufflé or Prolog."""
    from featlog.extractor.inspection.export import check_folder, export_facts

    check_folder(output, form)
    catalog = load_catalog(sets or (), rules or ())
    warn_about(catalog.rules)
    with reported(paths, context.obj, cc, stage, jobs, cache=not no_cache) as sources:
        export_facts(sources, catalog, output, form)
        functions = {key for program in sources.programs for key in program.functions}
        complain(f"featlog: wrote the facts of {plural(len(functions), 'function')} to {output}")
