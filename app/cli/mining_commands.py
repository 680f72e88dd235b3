from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Annotated

from featlog.datalog import RuleFile, RuleSet, plural
from featlog.extractor import FeatlogError
from featlog.patterns import GenerationSettings, MiningSettings, as_options

from . import shared_options as options
from .click_signatures import Option, output_option
from .code_commands import Code, reads_code
from .printing import complain, note, progress_bar, warn_about

_MINING, _GENERATION = MiningSettings(), GenerationSettings()

RuleOutput = Annotated[Path, output_option("FILE.dl", "The rule file to write.")]
_Prefix = Annotated[str | None, Option(metavar="NAME", help="What the columns start with.")]
_MaxRows = Annotated[int, Option(metavar="N", help="Budget: the rows of one join.")]


@reads_code
def mine(
    code: Code,
    output: RuleOutput,
    graph: Annotated[
        str,
        Option(
            metavar="NAME", help="cfg, dominators, control, data, calls, syntax, or a relation."
        ),
    ] = "cfg",
    rules: options.RuleFiles = None,
    max_edges: Annotated[
        int, Option(metavar="N", help="Most edges in a pattern.")
    ] = _MINING.max_edges,
    min_support: Annotated[
        str, Option(metavar="S", help="A count such as 20, or a fraction such as 0.05.")
    ] = _MINING.min_support,
    support_by: Annotated[
        str, Option(metavar="NAME", help="What support counts: function or program.")
    ] = _MINING.support_by,
    max_out: Annotated[
        int, Option(metavar="N", help="Most edges out of a variable.")
    ] = _MINING.max_out,
    max_in: Annotated[
        int, Option(metavar="N", help="Most edges into a variable.")
    ] = _MINING.max_in,
    distinct: Annotated[
        bool, Option("--distinct", help="Count only matches whose nodes all differ.")
    ] = False,
    closed: Annotated[
        bool, Option("--closed", help="Drop a pattern if a larger one has its support.")
    ] = False,
    top: Annotated[int | None, Option(metavar="N", help="Keep the N most frequent.")] = None,
    draw: Annotated[
        Path | None, Option(metavar="FILE", help="A contact sheet: .png, .svg or .pdf")
    ] = None,
    prefix: _Prefix = None,
    max_candidates: Annotated[
        int, Option(metavar="N", help="Budget: the patterns to consider.")
    ] = _MINING.max_candidates,
    max_rows: _MaxRows = _MINING.max_rows,
) -> None:
    """Find the frequent patterns of a graph, and write a feature for each."""
    arguments = dict(locals())
    from featlog.datalog import write_file
    from featlog.extractor import check_output, load_library
    from featlog.patterns import (
        check_prefix,
        default_prefix,
        fit_patterns,
        graph_rules,
        pattern_name,
        support_threshold,
    )

    settings = MiningSettings(
        **{each.name: arguments[each.name] for each in fields(MiningSettings)}
    )
    support_threshold(min_support, 1)
    library = warn_about(load_library(rules or ()), graph)
    check_output(output, [".dl"], files_of(library))
    if draw:
        from featlog.patterns import pattern_drawing

        check_output(draw, pattern_drawing.SUFFIXES)
    chosen = graph_rules(library, rules or (), graph)
    prefix = check_prefix(prefix or default_prefix(chosen, settings))
    own = ["--graph", graph, *rule_options(rules), *as_options(settings), "--prefix", prefix]
    command = ["mine", *code.paths, *own, *code.compiler_words()]

    with code.opened() as extractor:
        with progress_bar() as progress:
            text, mined, notes = fit_patterns(
                extractor, chosen, settings, prefix, command, progress
            )
        for message in notes:
            note(message)
        write_file(output, text.encode())
        among = f"{mined.threshold} of {plural(mined.population, support_by)}"
        complain(
            f"featlog: wrote {plural(len(mined.patterns), 'pattern')} to {output}; of "
            f"{plural(mined.candidates, 'candidate')}, {mined.pruned} were pruned uncounted "
            f"and {mined.frequent} occur in at least {among}"
        )
        if draw:
            cells = [
                (pattern, pattern_name(prefix, pattern), f"in {plural(support, support_by)}")
                for pattern, support, _ in mined.patterns[: pattern_drawing.MOST_PATTERNS]
            ]
            write_file(draw, pattern_drawing.contact_sheet(cells, draw.suffix.lower()))
            first = "the first " if len(cells) < len(mined.patterns) else ""
            complain(f"featlog: drew {first}{plural(len(cells), 'pattern')} in {draw}")


@reads_code
def generate(
    code: Code,
    output: RuleOutput,
    relations: Annotated[
        list[str] | None,
        Option("--relation", metavar="NAME", help="Start from this, not the whole schema."),
    ] = None,
    rules: options.RuleFiles = None,
    max_joins: Annotated[
        int, Option(metavar="N", help="Most joins behind a relation.")
    ] = _GENERATION.max_joins,
    max_repeats: Annotated[
        int, Option(metavar="N", help="Most times that one relation takes part.")
    ] = _GENERATION.max_repeats,
    max_arity: Annotated[
        int, Option(metavar="N", help="Most columns of a join's result.")
    ] = _GENERATION.max_arity,
    prefix: _Prefix = None,
    max_features: Annotated[
        int, Option(metavar="N", help="Budget: the features to write, simplest first.")
    ] = _GENERATION.max_features,
    max_candidates: Annotated[
        int, Option(metavar="N", help="Budget: the relations and features to try.")
    ] = _GENERATION.max_candidates,
    max_rows: _MaxRows = _GENERATION.max_rows,
) -> None:
    """Join relations, turn them into numbers, and write the features that differ."""
    from featlog.datalog import write_file
    from featlog.extractor import check_output, load_library
    from featlog.patterns import (
        Vocabulary,
        check_prefix,
        feature_generation,
        omissions,
        text_of_generated,
    )

    settings = GenerationSettings(
        max_joins, max_repeats, max_arity, max_features, max_candidates, max_rows
    )
    prefix = check_prefix(prefix or "gen")
    library = load_library(rules or ())
    warn_about(library, *(relations or library.relations))
    check_output(output, [".dl"], files_of(library))
    vocabulary = Vocabulary(library, rules or (), relations or ())
    own = [*repeated("--relation", relations), *rule_options(rules), *as_options(settings)]
    command = ["generate", *code.paths, *own, "--prefix", prefix, *code.compiler_words()]

    with code.opened() as extractor:
        facts = vocabulary.read(extractor)
        with progress_bar() as progress:
            generated = feature_generation.generate(facts, settings, progress)
        for omission in omissions(generated, settings):
            note(omission)
        if not generated.features:
            functions = plural(facts.function_count, "function")
            raise FeatlogError(f"every feature is constant on {functions}; give more varied code")
        write_file(
            output, text_of_generated(vocabulary, generated, settings, prefix, command).encode()
        )
        complain(
            f"featlog: wrote {plural(len(generated.features), 'feature')} to {output}; dropped "
            f"{generated.constant} constant and {generated.duplicate} duplicate ones"
        )


def files_of(rules: RuleSet) -> set[Path]:
    return {relation.location.path for relation in rules.relations.values()}


def rule_options(rules: Sequence[RuleFile] | None) -> list[str]:
    folders = dict.fromkeys(folder for each in rules or () for folder in each.include_dirs)
    return [*repeated("--rules", rules), *repeated("-I", list(folders))]


def repeated(option: str, values: Sequence[object] | None) -> list[str]:
    return [word for value in values or () for word in (option, str(value))]
