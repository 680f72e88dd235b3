"""Finds the relations and features that are to be attributes, and gives nodes their values."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import ARROW_TYPES, Column, Relation, RuleSet, arrow_tables as arrow

from ..errors import FeatlogError
from ..facts.fact_schema import extent_of, holds_entities
from ..features.feature import MOST_DENSE_SLOTS, Feature, read_feature, with_article
from ..features.feature_catalog import find_relation
from ..features.feature_values import Owner, values_of_feature
from ..features.levels import FUNCTION, Level, declared_levels, find_rows, places_in
from ..features.rollup import Rollup, roll_up
from .graph_contents import NODE_COLUMNS, Indices


@dataclass(frozen=True)
class Attribute:
    name: str
    relation: Relation
    feature: Feature | None = None
    slot: int | None = None
    """Gives the place of the column among those of a vector."""
    statistic: str | None = None
    """Names the roll-up that takes the feature to a function."""

    @property
    def relations(self) -> list[str]:
        return self.feature.relations if self.feature else [self.relation.key]


def find_attributes(
    rules: RuleSet, names: Sequence[str], ends: Sequence[Column]
) -> list[Attribute]:
    """Finds relations, features, vectors, and columns as a table of the nodes' level names them."""
    levels = declared_levels(rules)
    found = [each for name in names for each in _attributes(rules, levels, name, ends)]
    for attribute in found:
        if attribute.name in NODE_COLUMNS:
            raise FeatlogError(f"each node already has a `{attribute.name}`; use another name")
    return list({attribute.name: attribute for attribute in found}.values())


def _attributes(
    rules: RuleSet, levels: Sequence[Level], name: str, ends: Sequence[Column]
) -> list[Attribute]:
    relation = rules.relations.get(name)
    features = [
        read_feature(rules, each, levels)
        for each in ([relation] if relation else rules.relations.values())
        if "feature" in each.annotations and each.name.rpartition(".")[2] in name
    ]
    # The user's own feature wins, and then the plainest kind of row.
    features.sort(key=lambda x: (x.relation.in_library, x.level.height, not x.level.is_default))
    named = [(feature, own) for feature in features if (own := list(_columns(feature, name)))]
    for feature, columns in named:
        extent = feature.relation.columns[0].extent
        if columns[0].statistic:
            extent = extent_of(rules, FUNCTION.type)
        if feature.level.owner == FUNCTION and any(extent & end.extent for end in ends):
            if len(columns) > MOST_DENSE_SLOTS:
                raise FeatlogError(
                    f"`{name}` has {len(columns):,} slots, and a node takes vectors of up to "
                    f"{MOST_DENSE_SLOTS}; name some of its columns, {feature.span}"
                )
            return columns
    if named and not relation:
        levels = [FUNCTION if own[0].statistic else feature.level for feature, own in named]
        kinds = " or ".join(map(with_article, dict.fromkeys(levels)))
        raise FeatlogError(f"`{name}` describes {kinds}, and a node is {_types(ends)}")
    relation = find_relation(rules, name)
    _check_relation(rules, relation, ends)
    return [Attribute(name, relation)]


def _columns(feature: Feature, name: str) -> Iterator[Attribute]:
    """Gives the columns of a feature that `name` asks for."""
    statistics = feature.rollups if feature.level.height < FUNCTION.height else ()
    for suffix, statistic in [("", None), *((f".{each}", each) for each in statistics)]:
        is_whole = name in (feature.name + suffix, feature.relation.name + suffix)
        for slot, column in enumerate(feature.own_columns):
            if is_whole or name == column + suffix:
                own = (column + suffix, slot) if feature.slots else (name, None)
                yield Attribute(own[0], feature.relation, feature, own[1], statistic)


def _types(ends: Sequence[Column]) -> str:
    return with_article(" or ".join(dict.fromkeys(end.type for end in ends)))


def _check_relation(rules: RuleSet, attribute: Relation, ends: Sequence[Column]) -> None:
    columns = attribute.columns
    if len(columns) not in (1, 2) or not any(
        columns[0].extent & end.extent
        and holds_entities(rules, columns[0]) == holds_entities(rules, end)
        for end in ends
    ):
        types = " or ".join(dict.fromkeys(end.type for end in ends))
        raise FeatlogError(
            f"`{attribute}` can't be an attribute: it needs a first column of type {types}, "
            "and at most one more, for the value"
        )
    if len(columns) == 2 and holds_entities(rules, columns[1]):
        raise FeatlogError(f"`{attribute}` can't be an attribute: its value is an entity")


def relation_values(
    relation: Relation, result: pa.Table, subjects: Indices, nodes: Indices, labels: pa.Array
) -> pa.Array:
    """Gives each node its value, or else 0 or an empty text. Two values are an error."""
    primitive = relation.columns[1].primitive if len(relation.columns) == 2 else "number"
    kind = ARROW_TYPES[primitive]
    values = (
        result.column(1).cast(kind) if len(relation.columns) == 2 else pa.repeat(1, len(result))
    )
    distinct, counts = np.unique(subjects, return_counts=True)
    for node in np.flatnonzero(np.isin(nodes, distinct[counts > 1]))[:1].tolist():
        first, second, *_ = sorted(values.filter(subjects == nodes[node]).to_pylist())
        raise relation.location.error(
            f"`{relation.name}` has more than one value for `{labels[node]}`, "
            f"such as {first} and {second}",
            "reduce them to one with count, sum, min, max or mean",
        )
    places = places_in(subjects, nodes)
    default = pa.scalar("" if primitive == "symbol" else 0, kind)
    return values.take(arrow.numbers(places, places >= 0)).fill_null(default)


class FeatureValues:
    """Gives nodes the values that a table has in their rows."""

    def __init__(
        self,
        results: Mapping[str, pa.Table],
        functions: Mapping[int, Owner],
        were_read: Callable[[Feature], NDArray[np.bool_]],
    ) -> None:
        self._results, self._functions, self._were_read = results, functions, were_read
        self._found: dict[Feature, tuple[Any, ...]] = {}

    def column(self, attribute: Attribute, nodes: Indices) -> pa.Array:
        feature = attribute.feature
        assert feature is not None
        subjects, owners, values, is_known, were_read = self._rows(feature)
        if attribute.slot is not None:
            values = values[:, [attribute.slot]].toarray()[:, 0]
        if attribute.statistic:
            rollup = Rollup(feature, attribute.statistic, values[is_known], owners[is_known])
            subjects = np.array(list(self._functions), np.int64)
            (values,), is_known = roll_up([rollup], len(subjects)), were_read.copy()
            if feature.default is None:
                is_known &= np.bincount(rollup.groups, minlength=len(subjects)) > 0
        # What is no row, such as a constant among instructions, has the place -1.
        places = places_in(subjects, nodes)
        values = np.append(values, np.array(feature.default or 0, values.dtype))
        # Nothing is known of a callee without a body, so 0 would be a guess.
        describes_functions = attribute.statistic or feature.level == FUNCTION
        return arrow.numbers(values[places], np.append(is_known, not describes_functions)[places])

    def _rows(self, feature: Feature) -> tuple[Any, ...]:
        if feature not in self._found:
            result, were_read = self._results[feature.relation.key], self._were_read(feature)
            rows = find_rows(feature.level, list(self._functions), self._results)
            values = values_of_feature(feature, rows, list(self._functions.values()), result)
            is_known = were_read[rows.owners]
            if feature.default is None:
                is_known &= np.isin(rows.subjects, arrow.to_numpy(result.column(0)))
            self._found[feature] = rows.subjects, rows.owners, values, is_known, were_read
        return self._found[feature]
