"""Finds the features that may be chosen to predict a column, at that column's level."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from featlog.extractor import (
    FUNCTION,
    Catalog,
    FeatlogError,
    Feature,
    Level,
    RuleSource,
    find_feature,
    load_catalog,
    load_everything,
    set_names,
    set_path,
)
from featlog.rules import RULES_DIR

from . import rule_text as text
from .owning_functions import homes_of
from .selected_rules import feature_annotation

_LABELS = [(RULES_DIR / "schema" / name).resolve() for name in ("decisions.dl", "machine")]
_USUAL_SETS = {"call": "calls", "natural_loop": "natural_loops", "loop": "loops"}


class Candidates(NamedTuple):
    catalog: Catalog
    level: Level
    columns: list[str]
    withheld: list[str]
    """Holds the other features that give away what the compiler did."""


def candidates_for(
    column: str,
    sets: Sequence[str],
    rule_files: Sequence[RuleSource],
    level: str | None,
    scratch: Path,
) -> Candidates:
    """Features of functions are given to the rows inside them, through a rule file in `scratch`."""
    everything = load_everything(rule_files, level, sets)
    label = find_feature(everything, column)
    level = level or label.level.name
    own_set = [x for x in set_names() if set_path(x) == label.relation.location.path]
    if not rule_files and set(sets) <= set(own_set):
        sets = [*sets, _USUAL_SETS.get(level, "milepost")]
    given = load_catalog([*sets, *own_set], rule_files, level, everything.rules)
    rows = given.only([find_feature(given, column)]).level(level)
    if column not in (own := find_feature(given, column).columns_at(rows)):
        raise FeatlogError(f"a {rows} has no column `{column}`; try `{own[0]}`")
    homes = _homes(given, rows)
    lowered = [x for x in given.features if homes and x.level == FUNCTION and not x.slots]
    (path := scratch / "lowered.dl").write_text(text.as_file(_lowering(lowered, rows, homes)))
    catalog = load_catalog([*sets, *own_set], [*rule_files, path], level)
    label = find_feature(catalog, column)
    usable = [x for x in catalog.features if x.level != FUNCTION or x.slots or not lowered]
    others = [x for x in usable if x != label and not _reads_labels(catalog, x)]
    withheld = [x.name for x in usable if x not in (label, *others) and not x.relation.in_library]
    unasked = {set_path(name) for name in own_set if name not in sets}
    others = [x for x in others if x.relation.location.path not in unasked]
    catalog = catalog.only([label, *others])
    rows = catalog.level(level)
    columns = [name for feature in others for name in feature.columns_at(rows)]
    return Candidates(catalog, rows, columns, withheld)


def _reads_labels(catalog: Catalog, feature: Feature) -> bool:
    inputs = catalog.rules.inputs_for([feature.relation.key])
    files = {catalog.rules.relations[x].location.path.resolve() for x in inputs}
    return any(file.is_relative_to(schema) for file in files for schema in _LABELS)


def _homes(catalog: Catalog, level: Level) -> dict[str, str]:
    """Gives the body of a rule for each function `f` that a row `x` takes features from."""
    if level.name == "call":
        return {"caller": "instruction_function(x, f), call(x)", "callee": "direct_call(x, f)"}
    bodies = {home.type: home.body.format(x="x") for home in homes_of(catalog.rules)}
    return {"function": bodies[level.type]} if level.rows and level.type in bodies else {}


def _lowering(features: Sequence[Feature], level: Level, homes: dict[str, str]) -> Iterator[str]:
    for feature in features:
        value = feature.relation.columns[-1]
        for role, home in homes.items():
            name = f"{feature.name.replace('.', '_')}_of_{role}"
            yield f"/// `{feature.name}` of the {role}."
            yield feature_annotation(replace(feature, level=level), (), names_level=True)
            yield f".decl {name}(x: {level.type}, n: {value.primitive})"
            yield f"{name}(x, n) :- {home}, {feature.relation.name}(f, n)."
