import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import Annotated

from featlog.datalog import DatalogError, RuleFile
from featlog.extractor import (
    FeatlogError,
    has_words,
    installed_set_names,
    load_catalog,
    load_everything,
    load_library,
    one_line,
    search_relations,
    set_file,
    set_names,
    set_summary,
    suggest,
)

from . import shared_options as options, tuning_options as measuring
from .click_signatures import Argument, Option
from .printing import note, print_records, warn_about


def list_things(
    what: Annotated[
        str, Argument(metavar="[sets|features|levels|relations|flags|transformations]")
    ] = "sets",
    words: Annotated[
        list[str] | None, Argument(metavar="[WORD]", help="Only what has these words or types.")
    ] = None,
    types: Annotated[
        list[str] | None,
        Option("--type", metavar="NAME", help="Only relations with a column of this type."),
    ] = None,
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    unsafe: measuring.Unsafe = False,
    cc: options.Compiler = "gcc",
) -> None:
    """List the feature sets, features, levels, relations, flags or transformations."""
    chosen = sets or ([] if rules else set_names()), rules or []
    listers = {
        "sets": _sets(sets or ([] if rules else [*set_names(), *installed_set_names()])),
        "features": _features(*chosen),
        "levels": _levels(rules or []),
        "relations": _relations(sets or [], rules or [], words or [], types or []),
        "flags": _flags(cc, unsafe),
        "transformations": _transformations(),
    }
    if what not in listers:
        raise FeatlogError(f"can't list `{what}`; {suggest(what, list(listers))}")
    if rules:
        warn_about(load_everything(rules, None, sets or ()).rules)
    if types and what != "relations":
        raise FeatlogError("--type is for `featlog list relations`")
    header, *found = listers[what]
    if words and what != "relations":
        found = [row for row in found if has_words(" ".join(row), words)]
    if (words or types) and not found:
        note(f"none of the {what} matches {' '.join([*(words or ()), *(types or ())])}")
    rows = [header, *found]
    if what in ("sets", "transformations") or not sys.stdout.isatty():
        print_records(rows)
        return
    for name, *_, description in rows[1:]:
        print(name, textwrap.indent(textwrap.fill(description, 76), "    "), sep="\n")


def _sets(sets: Sequence[str]) -> Iterator[Sequence[str]]:
    yield "set", "features", "description"
    for name in dict.fromkeys(sets):
        try:
            count = sum(len(each.own_columns) for each in load_catalog([name]).features)
            yield name, str(count), set_summary(name)
        except (FeatlogError, DatalogError) as error:
            if name not in installed_set_names():
                raise
            note(f"the installed set `{name}` is broken: {error}")


def _features(sets: Sequence[str], rules: Sequence[RuleFile]) -> Iterator[Sequence[str]]:
    yield "feature", "set", "level", "rollup", "description"
    for feature in load_catalog(sets, rules).features:
        relation = feature.relation
        source = relation.location.path.stem
        about = source, feature.level.name, " ".join(feature.rollups), one_line(relation.doc)
        names = [feature.span] if feature.is_sparse else feature.own_columns
        yield from ((name, *about) for name in names)


def _levels(rules: Sequence[RuleFile]) -> Iterator[Sequence[str]]:
    yield "level", "keys", "description"
    for level in load_everything(rules).levels.values():
        described = one_line(level.rows.doc) if level.rows else f"A {level}."
        yield level.name, " ".join(level.keys), described


def _relations(
    sets: Sequence[str], rules: Sequence[RuleFile], words: Sequence[str], types: Sequence[str]
) -> Iterator[Sequence[str]]:
    yield "relation", "description"
    for relation in search_relations(load_library([*map(set_file, sets), *rules]), words, types):
        yield str(relation), one_line(relation.doc)


def _flags(cc: str, unsafe: bool) -> Iterator[Sequence[str]]:
    from featlog.extractor import Flags
    from featlog.extractor.toolchain import Gcc
    from featlog.search import descriptions, flag_space

    compiler = Gcc.find(cc)
    said = descriptions(compiler)
    yield "flag", "kind", "choices", "description"
    for each in flag_space(compiler, unsafe):
        kind = f"unsafe {each.kind}" if each.is_unsafe else each.kind
        yield Flags(each.name), kind, Flags(" ".join(each.words)), said.get(each.name, "")


def _transformations() -> Iterator[Sequence[str]]:
    from featlog.transforms import TRANSFORMATIONS

    yield "label", "name", "description"
    for each in TRANSFORMATIONS.values():
        yield each.label, each.name, each.description
