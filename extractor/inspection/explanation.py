"""Shows the rule, the tuples and the source lines behind a feature's value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from featlog.datalog import Database, Relation, RuleSet, did_you_mean, rows_of

from ..errors import FeatlogError
from ..facts.fact_columns import Batch, Layout
from ..facts.linking import LinkedProgram, link
from ..facts.program_index import CompiledUnit
from ..facts.unit_result import FunctionKey
from ..features.feature_catalog import (
    Catalog,
    Feature,
    features_by_column,
    find_feature,
    find_relation,
    visible_relations,
)
from ..features.feature_values import is_local, owners_in
from ..features.levels import FUNCTION, Level, Rows, find_rows
from ..frontends import layout_for, unstated
from ..running.sources import Sources
from .derivation_text import TreePrinter, indented
from .entity_labels import label_facts
from .function_names import functions_called, no_such_function
from .relation_explanation import explain_relation

MOST_SUBJECTS = 10


@dataclass(frozen=True)
class _Subject:
    title: str
    key: int | str
    facts: Database
    values: list[Any]


def explain_name(
    sources: Sources,
    catalog: Catalog,
    name: str,
    function: str | None,
    line: int | None,
    depth: int,
    width: int,
) -> Iterator[str]:
    """Explains a column of a table, or else any relation."""
    if depth < 1 or width < 0:
        raise FeatlogError("the depth must be at least 1, and the number of tuples at least 0")
    asked = function, line, depth, width
    if isinstance(found := explained_by(catalog, name), Relation):
        return explain_relation(sources, catalog.rules, found, *asked)
    return _explain_feature(sources, catalog.rules, found, found.slot_of(name), *asked)


def explained_by(catalog: Catalog, name: str) -> Feature | Relation:
    """Finds what a name means. A relation of the user's wins over a shipped feature."""
    feature, rules = features_by_column(catalog).get(name), catalog.rules
    relation = rules.relations.get(name)
    is_plain = relation and "feature" not in relation.annotations
    if relation and is_plain and not (feature and relation.in_library):
        return find_relation(rules, name)
    if not (feature or relation):
        plain = (x.name for x in visible_relations(rules) if "feature" not in x.annotations)
        features = [each.name for each in catalog.features]
        if (close := did_you_mean(name, [*plain, *features])) != did_you_mean(name, features):
            raise FeatlogError(f"unknown feature or relation `{name}`; {close}")
    return find_feature(catalog, name)


def _explain_feature(
    sources: Sources,
    rules: RuleSet,
    feature: Feature,
    slot: tuple[int | str, ...],
    function: str | None,
    line: int | None,
    depth: int,
    width: int,
) -> Iterator[str]:
    """Explains the value of each subject, or of those with the highest values if they are many.

    `slot` names a vector's slot, and is empty for any other feature.
    """
    if (function or line) and feature.level.owner != FUNCTION:
        option = "--function" if function else "--line"
        raise FeatlogError(f"`{feature.name}` describes a {feature.level}; leave out {option}")
    shown = subjects = list(_subjects(sources, rules, feature, slot, function, line))
    if not (subjects or sources.problems):
        where = f" on line {line}" if line else ""
        yield f"There is no {feature.level}{where} to explain."
    if len(subjects) > MOST_SUBJECTS:
        shown = sorted(subjects, key=lambda s: -max(s.values, default=feature.default or 0))
        shown = shown[:MOST_SUBJECTS]
    for number, subject in enumerate(shown):
        yield from [""] if number else []
        yield from _explain_subject(sources, rules, feature, slot, subject, depth, width)
    if len(shown) < len(subjects):
        counts = f"the highest {len(shown)} of {len(subjects)}"
        yield f"\nThese are {counts}; choose with --function or --line."


def _subjects(
    sources: Sources,
    rules: RuleSet,
    feature: Feature,
    slot: tuple[int | str, ...],
    function: str | None,
    line: int | None,
) -> Iterator[_Subject]:
    level = feature.level
    needed, spare = layout_for(rules, feature.relations), layout_for(rules, label_facts(rules))
    units, layout = list(sources.compile(needed, spare)), {**needed, **spare}
    names = sorted({found.function for program in sources.programs for found in program.functions})
    meant = functions_called(function, names) if function else set(names)
    if function and not meant and not sources.problems:
        raise no_such_function(function, names)

    is_apart = is_local(rules, level, feature.relations)
    for programs, own in sources.in_groups(rules, feature.relations, units):
        linked = _link_apart(own, layout, meant) if is_apart else link(programs, own, layout)
        owners: dict[Any, FunctionKey | str] = {}
        for program in programs:
            functions = {
                key: linked.functions[key]
                for key in program.ordered_functions
                if key in linked.functions
                and key.function in meant
                and not unstated(needed, program.readers[key])
            }
            owners |= owners_in(program, level, functions)
        if owners:
            results = sources.evaluate(rules, linked.facts, feature.relations)
            rows = find_rows(level, list(owners), results)
            values: dict[Any, list[Any]] = {subject: [] for subject in rows.subjects.tolist()}
            for subject, *own_slot, value in sorted(rows_of(results[feature.relation.key])):
                if tuple(own_slot) == slot:
                    values.get(subject, []).append(value)
            titles = _titles(level, rows, [*owners.values()])
            for key, (title, at) in zip(values, titles, strict=True):
                if line in (None, at):
                    yield _Subject(title, key, linked.facts, values[key])


def _titles(
    level: Level, rows: Rows, owners: Sequence[FunctionKey | str]
) -> Iterator[tuple[str, int]]:
    firsts: dict[int, int] = {}
    for row, number in enumerate(rows.owners.tolist()):
        if isinstance(owner := owners[number], str):
            yield owner, 0
            continue
        file, line = (
            rows.keys[k][row] if k in rows.keys else getattr(owner, k) for k in ("file", "line")
        )
        within = f"{level} {row - firsts.setdefault(number, row) + 1} of " if level.rows else ""
        yield f"{within}{owner.function} ({file}:{line})", line


def _link_apart(units: Sequence[CompiledUnit], layout: Layout, meant: set[str]) -> LinkedProgram:
    """Joins units so that each keeps its own copy of a header's functions, as for a table."""
    batch = Batch(layout)
    keys: dict[FunctionKey, int] = {}
    for unit in units:
        wanted = [key for key in unit.claimed if key.function in meant]
        if wanted and unit.result.facts:
            keys |= {key: batch.next_offset + unit.result.functions[key] for key in wanted}
            batch.add(unit.result.facts)
    return LinkedProgram(batch.tables(), keys)


def _explain_subject(
    sources: Sources,
    rules: RuleSet,
    feature: Feature,
    slot: tuple[int | str, ...],
    subject: _Subject,
    depth: int,
    width: int,
) -> Iterator[str]:
    relation = feature.relation
    printer = TreePrinter(sources, rules, subject.facts, feature.relations, width)
    column = "_".join([feature.name, *map(str, slot)])
    if not subject.values:
        shown = "is empty" if feature.default is None else f"= {feature.default}"
        yield f"{column} {shown} for {subject.title}"
        yield from indented(["This is the default: no rule gives a value."])
        yield from indented(printer.absence(relation, [subject.key, *slot], depth))
    for value in subject.values:
        yield f"{column} = {value} for {subject.title}"
        yield from indented(printer.reasons(relation, (subject.key, *slot, value), depth))
