"""Writes a rule file that gives only some of a table's columns."""

import re
from collections.abc import Sequence
from decimal import Decimal

from featlog.datalog import SHADOWED, Location
from featlog.extractor import EMPTY, Catalog, Feature, features_by_column, holds_entities

from . import rule_text as text
from .rule_excerpt import OWN, Excerpt


def text_of_selected(
    catalog: Catalog, columns: Sequence[str], command: Sequence[str], notes: Sequence[str]
) -> tuple[str, dict[str, str]]:
    """Gives the file, and the new name of each feature that could not keep its own."""
    by_column = features_by_column(catalog)
    kept: dict[Feature, list[str]] = {}
    slots = [(column, by_column[column]) for column in columns if by_column[column].slots]
    for column in (column for column in columns if not by_column[column].slots):
        feature = by_column[column]
        is_rollup = column != feature.name
        kept.setdefault(feature, []).extend(
            [column.rpartition(".")[2]] if is_rollup else feature.rollups
        )
    rules = catalog.rules
    used = [feature.level for feature in (*kept, *dict(slots).values())]
    levels = {level.rows: level for level in used if level.rows and not level.rows.in_library}
    wanted = {rows: f"@[level(name = {text.constant(x.name)})]" for rows, x in levels.items()}
    wanted |= {
        feature.relation: feature_annotation(feature, rollups) for feature, rollups in kept.items()
    }
    excerpt = Excerpt(
        rules, catalog.paths, [each.key for each in (*wanted, *(f.relation for _, f in slots))]
    )
    # Side by side with the shipped rules, a name that hides one of theirs would change them.
    encloses = any(key.startswith(SHADOWED) for key in (*rules.relations, *rules.types))

    marks: dict[Location, str] = {}
    renamed: dict[str, str] = {}
    renamed |= {x.name: x.relation.name for x in kept if x.relation.name.startswith(f"{x.name}__")}
    aliases = []
    for relation, mark in wanted.items():
        is_enclosed = encloses and not relation.in_library
        if not is_enclosed and "." not in relation.name:
            marks[relation.location] = mark
            continue
        # A component's declaration serves all its instances, so it can't be marked for one.
        name = relation.name.replace(".", "_")
        taken = excerpt.shipped_names() | {*rules.relations, *renamed.values()} - {relation.name}
        while name in taken:
            name += "_"
        if name != relation.name and relation not in levels:
            renamed[relation.name] = name
        typed = [
            f"{c.name}: {c.type if k == 0 or holds_entities(rules, c) else c.primitive}"
            for k, c in enumerate(relation.columns)
        ]
        variables = [f"x{number}" for number in range(len(typed))]
        source = f"selected.{OWN}.{relation.name}" if is_enclosed else relation.name
        aliases += [
            "",
            *(text.comment(line, "///") for line in relation.doc.splitlines()),
            mark,
            f".decl {text.atom(name, typed)}",
            f"{text.atom(name, variables)} :- {text.atom(source, variables)}.",
        ]
    for column, vector in slots:
        prefix = f"selected.{OWN}." if encloses and not vector.relation.in_library else ""
        aliases += _one_slot(vector, column, prefix + vector.relation.name)
    own = excerpt.own(marks)
    if encloses and own:
        own = text.component("selected", text.component(OWN, own))
    lines = [*text.heading(command, notes), *excerpt.shipped(marks), *own, *aliases]
    return text.as_file(lines), renamed


def _one_slot(vector: Feature, column: str, source: str) -> list[str]:
    (slot,), value = vector.slot_of(column), vector.relation.columns[-1]
    name = re.sub(r"\W", "_", f"{vector.name}_{slot}")
    return [
        "",
        *(text.comment(line, "///") for line in vector.relation.doc.splitlines()),
        feature_annotation(vector, vector.rollups),
        f".decl {name}(x: {vector.level.type}, n: {value.primitive})",
        f"{name}(x, n) :- {text.atom(source, ['x', text.constant(slot), 'n'])}.",
    ]


def feature_annotation(feature: Feature, rollups: Sequence[str], names_level: bool = False) -> str:
    options = [f"default = {Decimal(repr(feature.default)):f}"] if feature.default else []
    if isinstance(feature.default, float) and options and "." not in options[0]:
        options[0] += ".0"
    if feature.default is None:
        options.append(f"default = {EMPTY}")
    if names_level or "level" in feature.relation.annotations["feature"]:
        options.append(f"level = {text.constant(feature.level.name)}")
    options += [f"rollup = [{', '.join(rollups)}]"] if rollups else []
    return f"@[feature({', '.join(options)})]" if options else "@[feature]"
