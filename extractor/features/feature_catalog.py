"""Finds the features that rule files declare, and checks their annotations."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from featlog.datalog import (
    Findings,
    Location,
    Relation,
    RuleFile,
    RuleSet,
    Shelf,
    Source,
    load_rules,
    noting,
    program_of,
    sources_of,
    tree,
)
from featlog.rules import RULES_DIR

from ..errors import FeatlogError, suggest
from ..facts.cache_folders import tools_store
from ..frontends.stated_values import stated_values
from .feature import MOST_DENSE_SLOTS, STATISTICS, Feature as Feature, read_feature, with_article
from .levels import FUNCTION, OUTER_LEVELS, Level, declared_levels
from .rule_migration import migrated
from .rule_sources import RuleSource, included_set, installed_set, installed_set_names, rule_files

LIBRARY = RULES_DIR / "featlog.dl"
DEFAULT_SET = "milepost"

_SETS_DIR = RULES_DIR / "features"
_ANNOTATIONS = ("feature", "level")


@dataclass(frozen=True)
class Catalog:
    rules: RuleSet
    features: tuple[Feature, ...]
    paths: tuple[RuleFile, ...]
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
    """Gives the main file of a shipped set, or else of one that an installed package offers."""
    if name in set_names():
        return _SETS_DIR / f"{name}.dl"
    if installed := installed_set(name):
        return installed
    hint = suggest(name, [*set_names(), *installed_set_names()])
    hint = "pass it with --rules" if name.endswith(".dl") else hint
    raise FeatlogError(f"unknown feature set `{name}`; {hint}")


def set_file(name: str) -> RuleFile:
    return RuleFile(path := set_path(name), is_package=path.parent != _SETS_DIR)


def load_library(files: Sequence[RuleSource] = ()) -> RuleSet:
    """Gives the schema and the analyses, with further files on top."""
    paths = tuple(rule_files(files))
    is_shipped = all(each.path.parent == _SETS_DIR for each in paths)
    return (_load_shipped if is_shipped else inspect_library)(paths)


def inspect_library(files: Sequence[RuleFile], findings: Findings | None = None) -> RuleSet:
    """Reads the files on top of the library. With `findings` it notes their errors and goes on."""
    return load_rules(
        (LIBRARY, *files),
        library=RULES_DIR,
        lazily=True,
        shelf=_shelf(),
        migrate=migrated,
        packages=included_set,
        known_values=stated_values,
        findings=findings,
    )


_load_shipped = lru_cache(maxsize=8)(inspect_library)


@cache
def _shelf() -> Shelf:
    return Shelf(tools_store(), RULES_DIR)


def load_catalog(
    sets: Sequence[str] = (),
    files: Sequence[RuleSource] = (),
    level: str | None = None,
    loaded: RuleSet | None = None,
    keeping: Collection[str] = (),
) -> Catalog:
    """Gives the features of the named sets, then those of the user's own files.

    With neither there is the default set, unless it has nothing for the `level` that is wanted.
    `loaded` may give rules that hold all those files already. The features of a file that is only
    included are left out, but for those with a column in `keeping`, which a stored model reads.
    """
    if not sets and not files and level in (None, *map(str, OUTER_LEVELS)):
        sets = [DEFAULT_SET]
    return _asked_for(_load(sets, files, level, loaded), level, keeping)


def catalog_of(rules: RuleSet, paths: Sequence[RuleFile], findings: Findings) -> Catalog:
    """Checks the features as `load_catalog` does, but notes their errors and goes on."""
    everything = _catalog_of.__wrapped__(rules, tuple(paths), None, findings)
    return _asked_for(everything, None, (), findings)


def load_everything(
    files: Sequence[RuleSource] = (), level: str | None = None, sets: Sequence[str] = ()
) -> Catalog:
    """Gives all shipped features and the user's own, to be looked up by name.

    An installed package's are among them only if it is one of `sets`, or if a file includes it.
    """
    catalog = _load([*set_names(), *sets], files, level)
    if not files:
        return catalog
    # A feature that is only included gives way to one of the same name that is asked for.
    asking = _asking_files(catalog)
    asked = {each.name for each in catalog.features if each.relation.home in asking}
    return catalog.only(
        each
        for each in catalog.features
        if each.relation.in_library or each.relation.home in asking or each.name not in asked
    )


def _asked_for(
    catalog: Catalog, level: str | None, keeping: Collection[str], findings: Findings | None = None
) -> Catalog:
    asking, features = _asking_files(catalog), catalog.features
    asked = [x for x in features if x.relation.in_library or x.relation.home in asking]
    given = {name for each in asked for name in each.own_columns} if keeping else set()
    by_column = features_by_column(catalog) if keeping else {}
    kept = {*asked, *(by_column.get(x) for x in keeping if x.partition(".")[0] not in given)}
    chosen = [each for each in features if each in kept]
    catalog = catalog.only(_possible_at(chosen, catalog.levels.get(level or "")))
    taken = {"featlog"}
    for feature in catalog.features:
        with noting(findings):
            _check_name(feature, taken)
        taken.update(feature.own_columns)
    return catalog


def _asking_files(catalog: Catalog) -> set[Source]:
    """Gives the user's files whose features become columns.

    They are the named files and their parts, in a folder of the same name. A file that has no
    feature of its own stands for those that it includes.
    """
    sources = sources_of(catalog.rules)
    with_features = {each.relation.home for each in catalog.features}
    named = (each.path.resolve() for each in catalog.paths) if sources else ()
    pending, asking = [sources[path] for path in named if path in sources], set[Source]()
    while pending:
        asking.add(file := pending.pop())
        parts = file.path.resolve().with_suffix("")
        pending += [
            other
            for other in file.includes
            if other not in asking
            and (file not in with_features or other.path.resolve().parent == parts)
        ]
    return asking


def visible_relations(rules: RuleSet) -> list[Relation]:
    """Gives all but the helpers, which the library keeps inside components."""
    return [
        relation
        for key, relation in rules.relations.items()
        if key == relation.name and not (relation.in_library and "." in key)
    ]


def find_relation(rules: RuleSet, name: str) -> Relation:
    written = tree.Name(name, Location(Source(Path("<name>"), name), 0))
    key = program_of(rules).names.files.meaning("relation", written) or name
    if key not in rules.relations:
        names = [relation.name for relation in visible_relations(rules)]
        raise FeatlogError(f"unknown relation `{name}`; {suggest(name, names)}")
    return rules.relations[key]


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
    files: Sequence[RuleSource],
    level: str | None,
    loaded: RuleSet | None = None,
) -> Catalog:
    paths = [*map(set_file, dict.fromkeys(sets)), *rule_files(files)]
    return _catalog_of(loaded or load_library(paths), tuple(paths), level)


@lru_cache(maxsize=8)
def _catalog_of(
    rules: RuleSet, paths: tuple[RuleFile, ...], level: str | None, findings: Findings | None = None
) -> Catalog:
    for relation in (each for each in rules.relations.values() if not each.in_library):
        with noting(findings):
            _check_annotations(relation)
    marked = [each for each in rules.relations.values() if "feature" in each.annotations]
    # A file that builds on a shipped set includes it, but does not ask for its columns.
    chosen = [relation for each in paths for relation in _from(each.path, marked)]
    chosen += [relation for relation in marked if not relation.in_library]
    levels = declared_levels(rules)
    features = []
    for relation in dict.fromkeys(chosen):
        with noting(findings):
            features.append(read_feature(rules, relation, levels))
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


def _check_annotations(relation: Relation) -> None:
    for name in relation.annotations.keys() - set(_ANNOTATIONS):
        import difflib

        if close := difflib.get_close_matches(name.lower(), _ANNOTATIONS, cutoff=0.75):
            raise relation.location.error(
                f"unknown annotation `{name}`", suggest(name.lower(), close)
            )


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
