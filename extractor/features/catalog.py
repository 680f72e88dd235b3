"""Finds the features that rule files declare, and checks their annotations."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from featlog.datalog import Relation, RuleSet, load_rules
from featlog.rules import RULES_DIR

from ..errors import FeatlogError, suggest
from ..facts.schema import extent_of
from ..options import PathLike
from .levels import FUNCTION, OUTER_LEVELS, Level, declared_levels

LIBRARY = RULES_DIR / "featlog.dl"
DEFAULT_SET = "milepost"
STATISTICS = ("sum", "mean", "variance", "min", "max")

_SETS_DIR = RULES_DIR / "features"
_ANNOTATIONS = ("feature", "level")


@dataclass(frozen=True)
class Feature:
    relation: Relation
    level: Level
    default: int | float
    rollups: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.relation.name

    @property
    def is_whole(self) -> bool:
        return self.relation.columns[1].primitive != "float"

    @property
    def relations(self) -> list[str]:
        """The keys of all that must be evaluated for its values."""
        return [self.relation.key, *self.level.relations]

    def columns_at(self, level: Level) -> list[str]:
        return [self.name] if level == self.level else [f"{self.name}.{s}" for s in self.rollups]


@dataclass(frozen=True)
class Catalog:
    rules: RuleSet
    features: tuple[Feature, ...]
    paths: tuple[Path, ...]
    """The files of the sets, and the user's own."""
    levels: Mapping[str, Level]

    def only(self, features: Iterable[Feature]) -> "Catalog":
        return replace(self, features=tuple(dict.fromkeys(features)))

    def level(self, name: str | None = None) -> Level:
        """Checks that all features can be given at the level of that name.

        By default it is the lowest where they can, but not below a function if they all roll up.
        """
        if name is not None and name not in self.levels:
            raise FeatlogError(f"unknown level `{name}`; {suggest(name, list(self.levels))}")
        own = list(dict.fromkeys(feature.level for feature in self.features))
        if name is not None:
            level = self.levels[name]
        elif len(own) == 1 and not all(feature.rollups for feature in self.features):
            level = own[0]
        else:
            level = max([FUNCTION, *own], key=lambda each: each.height)
        if not (own or level.rows):
            raise FeatlogError(
                "the rule files declare no feature; put `@[feature]` before the `.decl` of each"
            )
        for feature in self.features:
            _check_level(feature, level)
        return level


def set_names() -> list[str]:
    return sorted(path.stem for path in _SETS_DIR.glob("*.dl"))


def set_path(name: str) -> Path:
    if name not in set_names():
        hint = "pass it with --rules" if name.endswith(".dl") else suggest(name, set_names())
        raise FeatlogError(f"unknown feature set `{name}`; {hint}")
    return _SETS_DIR / f"{name}.dl"


def load_library(rule_files: Sequence[Path] = ()) -> RuleSet:
    """The schema and the analyses, with further files on top."""
    return load_rules([LIBRARY, *rule_files], library=RULES_DIR, lazily=True)


def load_catalog(
    sets: Sequence[str] = (), rule_files: Sequence[PathLike] = (), level: str | None = None
) -> Catalog:
    """The features of the named sets, then those of the user's own files.

    With neither there is the default set, unless it has nothing for the `level` that is wanted.
    """
    if not sets and not rule_files and level in (None, *map(str, OUTER_LEVELS)):
        sets = [DEFAULT_SET]
    catalog = _load(sets, rule_files)
    taken = {"featlog"}
    for feature in catalog.features:
        _check_name(feature, taken)
        taken.add(feature.name)
    return catalog


def load_everything(rule_files: Sequence[PathLike] = ()) -> Catalog:
    """All shipped features and the user's own, to be looked up by name."""
    return _load(set_names(), rule_files)


def visible_relations(rules: RuleSet) -> list[Relation]:
    """All but the helpers, which the library keeps inside components."""
    return [
        relation
        for key, relation in rules.relations.items()
        if key == relation.name and not (relation.in_library and "." in key)
    ]


def find_relation(rules: RuleSet, name: str) -> Relation:
    if name not in rules.relations:
        names = [relation.name for relation in visible_relations(rules)]
        raise FeatlogError(f"unknown relation `{name}`; {suggest(name, names)}")
    return rules.relations[name]


def features_by_column(catalog: Catalog) -> dict[str, Feature]:
    """Each feature under its name and its roll-ups' names. The user's own come last, and win."""
    return {
        name: feature
        for feature in catalog.features
        for name in (feature.name, *(f"{feature.name}.{rollup}" for rollup in feature.rollups))
    }


def find_feature(catalog: Catalog, column: str) -> Feature:
    if column not in (features := features_by_column(catalog)):
        raise FeatlogError(f"unknown feature `{column}`; {suggest(column, list(features))}")
    return features[column]


def _load(sets: Sequence[str], rule_files: Sequence[PathLike]) -> Catalog:
    paths = [*map(set_path, dict.fromkeys(sets)), *map(Path, rule_files)]
    rules = load_library(paths)
    marked = [relation for relation in rules.relations.values() if _is_marked(relation)]
    # A file that builds on a shipped set includes it, but does not ask for its columns.
    chosen = [relation for path in paths for relation in _from(path, marked)]
    chosen += [relation for relation in marked if not relation.in_library]
    levels = declared_levels(rules)
    features = tuple(_feature(rules, relation, levels) for relation in dict.fromkeys(chosen))
    return Catalog(rules, features, tuple(paths), {level.name: level for level in levels})


def _is_marked(relation: Relation) -> bool:
    for name in () if relation.in_library else relation.annotations.keys() - set(_ANNOTATIONS):
        if close := difflib.get_close_matches(name.lower(), _ANNOTATIONS, cutoff=0.75):
            raise relation.location.error(
                f"unknown annotation `{name}`", suggest(name.lower(), close)
            )
    return "feature" in relation.annotations


def _from(path: Path, relations: Sequence[Relation]) -> list[Relation]:
    """Those that a file declares. A large set has its parts in a folder of the same name."""
    real = path.resolve()
    files = {relation.location.path for relation in relations}
    own = {file for file in files if real in (file.resolve(), Path(f"{file.resolve().parent}.dl"))}
    return [relation for relation in relations if relation.location.path in own]


def _check_name(feature: Feature, taken: Collection[str]) -> None:
    if feature.name in taken:
        raise feature.relation.location.error(
            f"the table already has a column `{feature.name}`", "rename this feature"
        )


def _check_level(feature: Feature, level: Level) -> None:
    error, own = feature.relation.location.error, feature.level
    if own == level:
        _check_name(feature, level.keys)
    elif own.height >= level.height:
        raise error(
            f"`{feature.name}` describes {_a(own)}, so {_a(level)} has no value for it",
            f"use --level {own}",
        )
    elif not feature.rollups:
        raise error(
            f"`{feature.name}` does not say how it climbs from {own} to {level}",
            f"write `@[feature(rollup = [sum])]`, choosing from {', '.join(STATISTICS)}",
        )


def _a(thing: object) -> str:
    return f"{'an' if str(thing)[:1].lower() in 'aeiou' else 'a'} {thing}"


def _level_of(rules: RuleSet, relation: Relation, name: object, levels: Sequence[Level]) -> Level:
    error, subject = relation.location.error, relation.columns[0]
    if name is None:
        defaults = {level.type: level for level in levels if level.is_default}
        if subject.type not in defaults:
            raise error(
                f"a feature describes {_a(' or '.join(defaults))}, not {_a(subject.type)}",
                "aggregate with count, sum, min, max or mean, or declare rows for it with "
                "`@[level]` and name them in `@[feature(level = ...)]`",
            )
        return defaults[subject.type]
    named = {level.name: level for level in levels}
    if (level := named.get(str(name))) is None:
        raise error(f"unknown level `{name}`", suggest(str(name), list(named)))
    extent = level.rows.columns[0].extent if level.rows else extent_of(rules, level.type)
    if subject.extent.isdisjoint(extent):
        raise error(f"a row of `{level}` is {_a(level.type)}, not {_a(subject.type)}")
    return level


def _feature(rules: RuleSet, relation: Relation, levels: Sequence[Level]) -> Feature:
    error, columns = relation.location.error, relation.columns
    shape = f"declare it as `{relation.name}(f: Function, n: number)`"
    if len(columns) != 2:
        raise error("a feature has two columns: what it describes, and a number", shape)
    options = dict(relation.annotations["feature"])
    level = _level_of(rules, relation, options.pop("level", None), levels)
    if columns[1].primitive == "symbol":
        raise error("a feature's value is a number, not a symbol", shape)

    default, rollups = options.pop("default", 0), options.pop("rollup", [])
    for unknown in options:
        raise error(f"unknown option `{unknown}`", suggest(unknown, ["default", "level", "rollup"]))
    is_float = columns[1].primitive == "float"
    if not isinstance(default, int | float) or not (is_float or _is_int64(default)):
        raise error(f"the default `{default}` is not a {columns[1].primitive}")
    rollups = [str(name) for name in (rollups if isinstance(rollups, list) else [rollups])]
    for name in rollups:
        if name not in STATISTICS:
            raise error(f"unknown rollup `{name}`", suggest(name, STATISTICS))
    return Feature(relation, level, default, tuple(dict.fromkeys(rollups)))


def _is_int64(value: float) -> bool:
    return -(2**63) <= value < 2**63 and value == int(value)
