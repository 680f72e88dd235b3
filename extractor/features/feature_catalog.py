"""Finds the features that rule files declare, and checks their annotations."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from featlog.datalog import Relation, RuleSet, Shelf, load_rules
from featlog.rules import RULES_DIR

from ..errors import FeatlogError, suggest
from ..facts.cache_folders import tools_store
from ..options import PathLike
from .feature import MOST_DENSE_SLOTS, STATISTICS, Feature as Feature, read_feature, with_article
from .levels import FUNCTION, OUTER_LEVELS, Level, declared_levels
from .rule_migration import migrated

LIBRARY = RULES_DIR / "featlog.dl"
DEFAULT_SET = "milepost"

_SETS_DIR = RULES_DIR / "features"
_ANNOTATIONS = ("feature", "level")


@dataclass(frozen=True)
class Catalog:
    rules: RuleSet
    features: tuple[Feature, ...]
    paths: tuple[Path, ...]
    levels: Mapping[str, Level]

    def only(self, features: Iterable[Feature]) -> "Catalog":
        return replace(self, features=tuple(dict.fromkeys(features)))

    def level(self, name: str | None = None) -> Level:
        """Gives the level called `name`, and checks that all features can be given there.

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

    def refuse_wide_vectors(self, command: str) -> None:
        for feature in (feature for feature in self.features if feature.is_sparse):
            raise FeatlogError(
                f"`{feature.name}` has {len(feature.slots):,} slots, and `featlog {command}` takes "
                f"vectors of up to {MOST_DENSE_SLOTS}; see `featlog embed` and `featlog similar`"
            )


def set_names() -> list[str]:
    return sorted(path.stem for path in _SETS_DIR.glob("*.dl"))


def set_path(name: str) -> Path:
    if name not in set_names():
        hint = "pass it with --rules" if name.endswith(".dl") else suggest(name, set_names())
        raise FeatlogError(f"unknown feature set `{name}`; {hint}")
    return _SETS_DIR / f"{name}.dl"


def load_library(rule_files: Sequence[Path] = ()) -> RuleSet:
    """Gives the schema and the analyses, with further files on top."""
    paths = (LIBRARY, *rule_files)
    is_shipped = all(path.parent == _SETS_DIR for path in rule_files)
    return (_load_shipped if is_shipped else _load_files)(paths)


def _load_files(paths: Sequence[Path]) -> RuleSet:
    return load_rules(paths, library=RULES_DIR, lazily=True, shelf=_shelf(), migrate=migrated)


_load_shipped = lru_cache(maxsize=8)(_load_files)


@cache
def _shelf() -> Shelf:
    return Shelf(tools_store(), RULES_DIR)


def load_catalog(
    sets: Sequence[str] = (),
    rule_files: Sequence[PathLike] = (),
    level: str | None = None,
    loaded: RuleSet | None = None,
) -> Catalog:
    """Gives the features of the named sets, then those of the user's own files.

    With neither there is the default set, unless it has nothing for the `level` that is wanted.
    `loaded` may give rules that hold all those files already.
    """
    if not sets and not rule_files and level in (None, *map(str, OUTER_LEVELS)):
        sets = [DEFAULT_SET]
    catalog = _load(sets, rule_files, level, loaded)
    catalog = catalog.only(_possible_at(catalog.features, catalog.levels.get(level or "")))
    taken = {"featlog"}
    for feature in catalog.features:
        _check_name(feature, taken)
        taken.update(feature.own_columns)
    return catalog


def load_everything(rule_files: Sequence[PathLike] = (), level: str | None = None) -> Catalog:
    """Gives all shipped features and the user's own, to be looked up by name."""
    return _load(set_names(), rule_files, level)


def visible_relations(rules: RuleSet) -> list[Relation]:
    """Gives all but the helpers, which the library keeps inside components."""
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
    """Gives each feature under its name and its roll-ups' names. The user's own features win."""
    return {
        name: feature
        for feature in catalog.features
        for own in feature.own_columns
        for name in (own, *(f"{own}.{rollup}" for rollup in feature.rollups))
    }


def find_feature(catalog: Catalog, column: str) -> Feature:
    if column not in (features := features_by_column(catalog)):
        raise FeatlogError(unknown_column(column, features))
    return features[column]


def unknown_column(column: str, features: Mapping[str, Feature]) -> str:
    for feature in dict.fromkeys(features.values()):
        if feature.slots and feature.name in (column, column.rpartition("_")[0]):
            return f"`{feature.name}` is a vector; name one of its columns, {feature.span}"
    names = [name for name, feature in features.items() if not feature.is_sparse]
    return f"unknown feature `{column}`; {suggest(column, names)}"


def _load(
    sets: Sequence[str],
    rule_files: Sequence[PathLike],
    level: str | None,
    loaded: RuleSet | None = None,
) -> Catalog:
    paths = [*map(set_path, dict.fromkeys(sets)), *map(Path, rule_files)]
    return _catalog_of(loaded or load_library(paths), tuple(paths), level)


@lru_cache(maxsize=8)
def _catalog_of(rules: RuleSet, paths: tuple[Path, ...], level: str | None) -> Catalog:
    marked = [relation for relation in rules.relations.values() if _is_marked(relation)]
    # A file that builds on a shipped set includes it, but does not ask for its columns.
    chosen = [relation for path in paths for relation in _from(path, marked)]
    chosen += [relation for relation in marked if not relation.in_library]
    levels = declared_levels(rules)
    features = [read_feature(rules, relation, levels) for relation in dict.fromkeys(chosen)]
    return Catalog(rules, _for_level(features, level), tuple(paths), {x.name: x for x in levels})


def _for_level(features: Sequence[Feature], level: str | None) -> tuple[Feature, ...]:
    """Keeps one instance of each declaration: that of `level`, or else that of a function."""
    instances = defaultdict(list)
    for feature in features:
        instances[feature.name, feature.relation.location].append(feature)
    return tuple(
        max(alike, key=lambda each: (each.level.name == level, each.level == FUNCTION))
        for alike in instances.values()
    )


def _possible_at(features: Sequence[Feature], level: Level | None) -> Iterator[Feature]:
    """Leaves out the features that `level` can't have, if their shipped set has some for it."""
    files = {each.relation.location.path for each in features if each.level == level}
    for feature in features:
        is_apart = level and feature.level != level and feature.level.height >= level.height
        if not (
            is_apart and feature.relation.in_library and feature.relation.location.path in files
        ):
            yield feature


def _is_marked(relation: Relation) -> bool:
    for name in () if relation.in_library else relation.annotations.keys() - set(_ANNOTATIONS):
        import difflib

        if close := difflib.get_close_matches(name.lower(), _ANNOTATIONS, cutoff=0.75):
            raise relation.location.error(
                f"unknown annotation `{name}`", suggest(name.lower(), close)
            )
    return "feature" in relation.annotations


def _from(path: Path, relations: Sequence[Relation]) -> list[Relation]:
    """Gives the relations that a file declares, or its parts in a folder of the same name."""
    real = path.resolve()
    files = {file: file.resolve() for file in {each.location.path for each in relations}}
    own = {file for file, its in files.items() if real in (its, Path(f"{its.parent}.dl"))}
    return [relation for relation in relations if relation.location.path in own]


def _check_name(feature: Feature, taken: Collection[str]) -> None:
    for column in (column for column in feature.own_columns if column in taken):
        raise feature.relation.location.error(
            f"the table already has a column `{column}`", "rename this feature"
        )


def _check_level(feature: Feature, level: Level) -> None:
    error, own = feature.relation.location.error, feature.level
    if own == level:
        _check_name(feature, level.keys)
    elif own.height >= level.height:
        raise error(
            f"`{feature.name}` describes {with_article(own)}, so {with_article(level)} has no "
            "value for it",
            f"use --level {own}",
        )
    elif not feature.rollups:
        raise error(
            f"`{feature.name}` does not say how it climbs from {own} to {level}",
            f"write `@[feature(rollup = [sum])]`, choosing from {', '.join(STATISTICS)}",
        )
