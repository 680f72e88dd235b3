"""Defines the kinds of row. Those inside a function are relations that `@[level]` marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import Relation, RuleSet, arrow_tables as arrow, program_of

from ..errors import suggest
from ..facts.fact_schema import extent_of, holds_entities

_FIRST_KEYS = ("file", "function", "line", "column", "ordinal")
# A level's own columns may stand in for its place, but not for these, nor for what a file holds.
_TAKEN_KEYS = ("function", "ordinal", "featlog", "features", "columns", "is_integer")
_PLACES, _PLACE = "places.of_", ".place"


@dataclass(frozen=True)
class Level:
    name: str
    keys: tuple[str, ...]
    height: int
    """Features roll up to any level with a greater height."""
    type: str
    is_default: bool = True
    """A feature of the level's type belongs to the default level, unless it names another."""
    rows: Relation | None = None
    places: Relation | None = None
    own_keys: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.name

    @property
    def relations(self) -> list[str]:
        return [relation.key for relation in (self.rows, self.places) if relation]

    @property
    def owner(self) -> "Level":
        """Gives the function level for a level inside functions, and any other level itself."""
        return FUNCTION if self.rows else self


FUNCTION = Level("function", ("file", "function", "line"), 1, "Function")
FILE = Level("file", ("file",), 2, "File")
PROGRAM = Level("program", ("program",), 3, "Program")
OUTER_LEVELS = (FUNCTION, FILE, PROGRAM)


class Rows(NamedTuple):
    subjects: NDArray[Any]
    owners: NDArray[np.int64]
    keys: dict[str, NDArray[Any]]


def declared_levels(rules: RuleSet) -> list[Level]:
    marked = [each for each in rules.relations.values() if "level" in each.annotations]
    levels = [_level(rules, relation) for relation in marked]
    for place, (level, relation) in enumerate(zip(levels, marked, strict=True)):
        rivals = [each for each in levels[:place] if each.rows and not each.rows.in_library]
        if any(other.name == level.name for other in (*OUTER_LEVELS, *rivals)):
            raise relation.location.error(f"there is already a level `{level}`", "rename this one")
    return [*levels, *OUTER_LEVELS]


def find_rows(level: Level, owners: Sequence[Any], results: Mapping[str, pa.Table]) -> Rows:
    if not (level.rows and level.places):
        kind = np.int64 if level == FUNCTION else object
        return Rows(np.array(owners, kind), np.arange(len(owners)), {})
    listed = results[level.rows.key]
    entities, firsts, inverse = np.unique(arrow.to_numpy(listed.column(0)), True, True)
    placed, homes, lines, columns, order = map(arrow.to_numpy, results[level.places.key].columns)
    owner, entity = places_in(np.array(owners, np.int64), homes), places_in(entities, placed)
    kept = np.flatnonzero((owner >= 0) & (entity >= 0))
    kept = kept[np.lexsort((placed[kept], order[kept], owner[kept]))]
    keys = {"line": lines[kept], "column": columns[kept]}
    for column, values in zip(level.rows.columns, map(arrow.to_numpy, listed.columns), strict=True):
        if column.name in level.own_keys:
            if len(odd := np.flatnonzero(values[firsts][inverse] != values)):
                both = f"{values[firsts][inverse][odd[0]]} and {values[odd[0]]}"
                raise level.rows.location.error(
                    f"a row of `{level}` has more than one `{column.name}`, such as {both}",
                    "each entity is one row, so the level's other columns must follow from it",
                )
            keys[column.name] = values[firsts][entity[kept]]
    return Rows(placed[kept], owner[kept], keys)


def places_in(known: NDArray[Any], sought: NDArray[Any]) -> NDArray[np.int64]:
    """Gives the place of each sought value among the distinct known ones, or else -1."""
    if not len(known):
        return np.full(len(sought), -1)
    order = np.argsort(known)
    places = order[np.searchsorted(known, sought, sorter=order).clip(max=len(known) - 1)]
    return np.where(known[places] == sought, places, -1)


def _level(rules: RuleSet, relation: Relation) -> Level:
    error, options = relation.location.error, dict(relation.annotations["level"])
    allowed = ["name", "default", "keys"] if relation.in_library else ["name"]
    for unknown in options.keys() - set(allowed):
        raise error(f"unknown option `{unknown}`", suggest(unknown, allowed))
    placings = {
        each.name.removeprefix(_PLACES).removesuffix(_PLACE): each
        for each in rules.relations.values()
        if each.in_library and each.name.startswith(_PLACES) and each.name.endswith(_PLACE)
    }
    entity, *others = relation.columns or [None]
    fitting = [name for name in placings if entity and entity.extent <= extent_of(rules, name)]
    if not (entity and fitting):
        raise error(
            "the first column of a level is what a row stands for, inside a function",
            f"its type is one of {', '.join(placings)}, or a subtype such as Instruction",
        )
    own = [column for column in others if column and not holds_entities(rules, column)]
    for column in own:
        if column.name in _TAKEN_KEYS or column.primitive not in ("number", "symbol"):
            raise error(
                f"`{column.name}: {column.type}` can't be a key column",
                f"a key is a number or a symbol, and is not called {' or '.join(_TAKEN_KEYS)}",
            )
    own_keys = tuple(column.name for column in own)
    keys = options.get("keys") or list(dict.fromkeys([*_FIRST_KEYS, *own_keys]))
    assert isinstance(keys, list)
    places = placings[min(fitting, key=lambda name: len(extent_of(rules, name)))]
    name = str(options.get("name", program_of(rules).names.files.written(relation.name)))
    return Level(
        name, tuple(keys), 0, entity.type, "default" in options, relation, places, own_keys
    )
