import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import Annotated

from featlog.datalog import RuleFile
from featlog.extractor import (
    FeatlogError,
    load_catalog,
    load_everything,
    load_library,
    one_line,
    set_names,
    set_summary,
    suggest,
    visible_relations,
)

from . import shared_options as options, tuning_options as measuring
from .click_signatures import Argument
from .printing import print_records, warn_about


def list_things(
    what: Annotated[
        str, Argument(metavar="[sets|features|levels|relations|flags|transformations]")
    ] = "sets",
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    unsafe: measuring.Unsafe = False,
    cc: options.Compiler = "gcc",
) -> None:
    """List the feature sets, features, levels, relations, flags or transformations."""
    chosen = sets or ([] if rules else set_names()), rules or []
    listers = {
        "sets": _sets(chosen[0]),
        "features": _features(*chosen),
        "levels": _levels(rules or []),
        "relations": _relations(rules or []),
        "flags": _flags(cc, unsafe),
        "transformations": _transformations(),
    }
    if what not in listers:
        raise FeatlogError(f"can't list `{what}`; {suggest(what, list(listers))}")
    if rules:
        warn_about(load_everything(rules, None, sets or ()).rules)
    rows = list(listers[what])
    if what in ("sets", "transformations") or not sys.stdout.isatty():
        print_records(rows)
        return
    for name, *_, description in rows[1:]:
        print(name, textwrap.indent(textwrap.fill(description, 76), "    "), sep="\n")


def _sets(sets: Sequence[str]) -> Iterator[Sequence[str]]:
    yield "set", "features", "description"
    for name in sets:
        count = sum(len(each.own_columns) for each in load_catalog([name]).features)
        yield name, str(count), set_summary(name)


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


def _relations(rules: Sequence[RuleFile]) -> Iterator[Sequence[str]]:
    yield "relation", "description"
    for relation in visible_relations(load_library(rules)):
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
