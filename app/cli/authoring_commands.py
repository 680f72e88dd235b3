from pathlib import Path
from typing import Annotated

from featlog.datalog import plural
from featlog.extractor import FeatlogError, find_feature, load_catalog, load_everything

from . import shared_options as options
from .click_signatures import Argument, Option, output_option
from .code_commands import Code, reads_code
from .printing import SOME_INPUT_FAILED, complain, print_records, warn_about


@reads_code
def query(
    code: Code,
    body: Annotated[str, Argument(metavar="BODY", help="Such as 'store(i), !load(i)'.")],
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    ids: Annotated[bool, Option("--ids", help="Show entities as numbers.")] = False,
    output: Annotated[Path | None, output_option("FILE", ".csv, .parquet or .jsonl")] = None,
) -> None:
    """Answer a rule body, with a column for each of its variables."""
    from featlog.datalog import QUERY, rows_of, with_query
    from featlog.extractor import ROW_SUFFIXES, check_output, save_rows

    rule_set = warn_about(with_query(load_everything(rules or (), None, sets or ()).rules, body))
    has_columns = bool(rule_set.relations[QUERY].columns)
    if output is not None:
        check_output(output, ROW_SUFFIXES)
        if not has_columns:
            raise FeatlogError("the query has no variable, so it gives yes or no; leave out -o")
    with code.opened() as extractor:
        answer = extractor.query(rule_set, labelled=not ids)
        if output is not None:
            save_rows(answer, output)
            complain(f"featlog: wrote {plural(len(answer), 'row')} to {output}")
        elif has_columns:
            print_records([answer.column_names, *rows_of(answer)])
        else:
            print("yes" if len(answer) else "no")


@reads_code
def explain(
    code: Code,
    feature: Annotated[str, Argument(metavar="NAME", help="A column, or any relation.")],
    function: options.Function = None,
    line: Annotated[int | None, Option(metavar="N", help="Only rows of this line.")] = None,
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    level: Annotated[
        str | None, Option(metavar="NAME", help="For a feature that many levels have.")
    ] = None,
    depth: Annotated[int, Option(metavar="N", help="Levels of rules to follow.")] = 2,
    tuples: Annotated[int, Option(metavar="N", help="Most to list for an aggregate.")] = 10,
) -> None:
    """Show the rule, the tuples and the source lines behind a value or a relation."""
    catalog = load_everything(rules or (), level, sets or ())
    if level is not None:
        catalog.only([find_feature(catalog, feature)]).level(level)
    warn_about(catalog.rules, feature)
    with code.opened() as extractor:
        for text in extractor.explain(catalog, feature, function, line, depth, tuples):
            print(text)


@reads_code
def test(
    code: Code,
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
) -> None:
    """Check the `// expect: name=value` comments in source files."""
    catalog = load_everything(rules or (), None, sets or ())
    warn_about(catalog.rules)
    with code.opened() as extractor:
        outcome = extractor.check(catalog)
        if not (outcome.passed or outcome.failures or extractor.problems):
            raise FeatlogError(
                f"there is no `// expect: name=value` comment in {' '.join(code.paths)}"
            )
        for file, line, failure in outcome.failures:
            print(f"{file}:{line}: {failure}")
        print(f"{len(outcome.passed)} passed, {len(outcome.failures)} failed")
    if outcome.failures:
        raise SystemExit(SOME_INPUT_FAILED)


@reads_code
def facts(
    code: Code,
    output: Annotated[Path, output_option("DIR", "Where to write.")],
    form: Annotated[str, Option("--format", metavar="NAME", help="souffle or prolog.")] = "souffle",
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
) -> None:
    """Write the facts of the code for Soufflé or Prolog."""
    from featlog.extractor import check_folder

    check_folder(output, form)
    catalog = load_catalog(sets or (), rules or ())
    warn_about(catalog.rules)
    with code.opened() as extractor:
        extractor.export(catalog, output, form)
        functions = {key for program in extractor.programs for key in program.functions}
        complain(f"featlog: wrote the facts of {plural(len(functions), 'function')} to {output}")
