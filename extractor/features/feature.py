"""Reads a feature's annotation. A feature gives each row a number or a vector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from featlog.datalog import SHADOWED, Relation, RuleSet, core, program_of, tree

from ..errors import suggest
from ..facts.fact_schema import extent_of
from .levels import Level

STATISTICS = ("sum", "mean", "variance", "min", "max")
MOST_SLOTS = 65_536
MOST_DENSE_SLOTS = 256

_OPTIONS = ["default", "level", "rollup", "slots"]
_LEVEL_OF_INSTANCE = "instance"
EMPTY = "empty"

Slots = Sequence[int] | Sequence[str]


@dataclass(frozen=True)
class Feature:
    relation: Relation
    level: Level
    default: int | float | None
    """A default of None leaves the cell empty."""
    rollups: tuple[str, ...]
    name: str
    """The instances of a component for several levels all have the same name."""
    slots: Slots = field(default=(), compare=False)
    """Lists what a vector's second column may hold. A feature of one number has no slots."""

    @property
    def is_whole(self) -> bool:
        return self.relation.columns[-1].primitive != "float"

    @property
    def is_sparse(self) -> bool:
        return len(self.slots) > MOST_DENSE_SLOTS

    @property
    def relations(self) -> list[str]:
        return [self.relation.key, *self.level.relations]

    @property
    def own_columns(self) -> list[str]:
        return [f"{self.name}_{slot}" for slot in self.slots] or [self.name]

    @property
    def span(self) -> str:
        first, *others = self.own_columns
        return f"{first} to {others[-1]}" if others else first

    def columns_at(self, level: Level) -> list[str]:
        own = self.own_columns
        return own if level == self.level else [f"{c}.{s}" for c in own for s in self.rollups]

    def slot_of(self, column: str) -> tuple[int | str, ...]:
        """Gives what stands between the row and the value in the tuple behind a column."""
        if not self.slots:
            return ()
        own = self.own_columns
        return (self.slots[own.index(column if column in own else column.rpartition(".")[0])],)


def with_article(thing: object) -> str:
    return f"{'an' if str(thing)[:1].lower() in 'aeiou' else 'a'} {thing}"


def read_feature(rules: RuleSet, relation: Relation, levels: Sequence[Level]) -> Feature:
    error, columns = relation.location.error, relation.columns
    options = dict(relation.annotations["feature"])
    is_vector = "slots" in options
    slot = "slot: number, " if is_vector else ""
    shape = f"declare it as `{relation.name}(f: Function, {slot}n: number)`"
    if is_vector and len(columns) != 3:
        raise error("a vector has three columns: what it describes, a slot, and a number", shape)
    if not is_vector and len(columns) != 2:
        if len(columns) == 3:
            shape += ", or make it a vector with `@[feature(slots = N)]`"
        raise error("a feature has two columns: what it describes, and a number", shape)
    name, named_level = program_of(rules).names.files.written(relation.name), options.get("level")
    if named_level == _LEVEL_OF_INSTANCE and "." in name:
        named_level, name = name.split(".")[-2:]
    level = _level_of(rules, relation, named_level, levels)
    if columns[-1].primitive == "symbol":
        raise error("a feature's value is a number, not a symbol", shape)

    for unknown in (option for option in options if option not in _OPTIONS):
        raise error(f"unknown option `{unknown}`", suggest(unknown, _OPTIONS))
    default = _default(relation, options.get("default", 0))
    rollups = _rollups(relation, options)
    if is_vector and (default != 0 or set(rollups) - {"sum"}):
        raise error(
            "a vector's default is 0, and its only roll-up is `sum`",
            "for any other, write a feature of the higher level",
        )
    slots = _slots(rules, relation, options["slots"]) if is_vector else ()
    return Feature(relation, level, default, rollups, name, slots)


def _default(relation: Relation, given: object) -> int | float | None:
    if given == EMPTY:
        return None
    primitive = relation.columns[-1].primitive
    if not isinstance(given, int | float) or not (primitive == "float" or _is_int64(given)):
        raise relation.location.error(f"the default `{given}` is not a {primitive}, nor `{EMPTY}`")
    return given


def _rollups(relation: Relation, options: Mapping[str, object]) -> tuple[str, ...]:
    listed = options.get("rollup", [])
    rollups = [str(name) for name in (listed if isinstance(listed, list) else [listed])]
    for name in rollups:
        if name not in STATISTICS:
            raise relation.location.error(f"unknown rollup `{name}`", suggest(name, STATISTICS))
    return tuple(dict.fromkeys(rollups))


def _slots(rules: RuleSet, relation: Relation, given: object) -> Slots:
    error, primitive = relation.location.error, relation.columns[1].primitive
    slots: Slots
    if isinstance(given, list):
        slots = list(dict.fromkeys(map(str, given)))
    elif isinstance(given, str):
        slots = _listed_by(rules, relation, given)
    else:
        slots = range(min(given, MOST_SLOTS + 1) if isinstance(given, int) else 0)
    if not 1 <= len(slots) <= MOST_SLOTS:
        raise error(f"a vector has from 1 to {MOST_SLOTS:,} slots, so it can't have `{given}`")
    if (primitive == "symbol") == isinstance(slots, range) or primitive == "float":
        raise error(
            f"the slots of `{relation.name}` do not fit its {primitive} column",
            "`slots = 8` is for a number, and `slots = [first, second]` for a symbol",
        )
    return slots


def _listed_by(rules: RuleSet, feature: Relation, name: str) -> list[str]:
    """Gives the symbols that a relation's facts list, in the order that they are written."""
    program = program_of(rules)
    key = SHADOWED + name if feature.in_library and SHADOWED + name in rules.relations else name
    if not feature.in_library:
        key = program.names.files.meaning("relation", tree.Name(name, feature.location)) or key
    if key in rules.relations:
        program.needed_by([key])
        heads = [(*clause.head.arguments, *clause.body) for clause in program.clauses[key]]
        found = [
            x.value for x, *rest in filter(None, heads) if isinstance(x, core.Constant) and not rest
        ]
        if len(found) == len(heads) and all(isinstance(value, str) for value in found):
            return list(dict.fromkeys(map(str, found)))
    raise feature.location.error(
        f"`{name}` is not a relation that lists slots",
        f'declare `{name}(slot: symbol)`, and give it only facts such as `{name}("first").`',
    )


def _level_of(rules: RuleSet, relation: Relation, name: object, levels: Sequence[Level]) -> Level:
    error, subject = relation.location.error, relation.columns[0]
    if name is None:
        defaults = {level.type: level for level in levels if level.is_default}
        if subject.type not in defaults:
            raise error(
                f"a feature describes {with_article(' or '.join(defaults))}, not "
                f"{with_article(subject.type)}",
                "aggregate with count, sum, min, max or mean, or declare rows for it with "
                "`@[level]` and name them in `@[feature(level = ...)]`",
            )
        return defaults[subject.type]
    named = {level.name: level for level in levels}
    if (level := named.get(str(name))) is None:
        raise error(f"unknown level `{name}`", suggest(str(name), list(named)))
    extent = level.rows.columns[0].extent if level.rows else extent_of(rules, level.type)
    if subject.extent.isdisjoint(extent):
        raise error(
            f"a row of `{level}` is {with_article(level.type)}, not {with_article(subject.type)}"
        )
    return level


def _is_int64(value: float) -> bool:
    return -(2**63) <= value < 2**63 and value == int(value)
