"""Reads from the rules which facts there are, and which of their values are entities."""

from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import get_args

from featlog.datalog import SHADOWED, Column, Database, Relation, RuleSet, core, program_of
from featlog.rules import RULES_DIR

from ..reachability import reachable
from .fact_columns import ColumnKind, Declaration

_KINDS: dict[str, ColumnKind] = {kind: kind for kind in get_args(ColumnKind)}


def entity_types(rules: RuleSet) -> list[str]:
    """Lists the types marked `@[entity]`. Each of their values belongs to one unit."""
    return [info.name for info in rules.types.values() if "entity" in info.annotations]


def extent_of(rules: RuleSet, library_type: str) -> frozenset[str]:
    extents = program_of(rules).types.extents
    return extents.get(SHADOWED + library_type, extents.get(library_type, frozenset()))


def holds_entities(rules: RuleSet, column: Column) -> bool:
    return column.extent <= _entity_extent(rules)


def stays_in_unit(rules: RuleSet, keys: Iterable[str]) -> bool:
    """Tells whether the relations come out the same from each unit's facts alone."""
    types = entity_types(rules)
    return all(rules.is_local(key, types) for key in keys)


def stays_in_program(rules: RuleSet, keys: Iterable[str]) -> bool:
    """Tells whether the relations follow from each program's facts alone, if no file is shared."""
    types = [*entity_types(rules), "File", "Program"]
    return all(rules.is_local(key, types) for key in keys)


def library_relation(rules: RuleSet, name: str) -> Relation:
    """Gives the library's relation, even where a declaration of the user's hides it."""
    return rules.relations.get(SHADOWED + name) or rules.relations[name]


def needed_by_all(rules: RuleSet, keys: Iterable[str]) -> set[str]:
    """Gives what the relations depend on with any compiler, leaving out the dialects' rules."""

    def read_by(key: str) -> Iterable[str]:
        clauses = (x for x in program_of(rules).clauses[key] if not _is_dialect(x.head.at.path))
        return (atom.relation for clause in clauses for atom in core.atoms_in(clause.body))

    return set(reachable(keys, read_by))


@cache
def _is_dialect(file: Path) -> bool:
    return file.resolve().is_relative_to(RULES_DIR.resolve() / "dialects")


def declaration_of(rules: RuleSet, fact: Relation) -> Declaration:
    kinds: list[ColumnKind] = [
        "entity" if holds_entities(rules, column) else _KINDS[column.primitive]
        for column in fact.columns
    ]
    hashed = fact.annotations.get("hash", {}).get("of") if fact.in_library else None
    return Declaration(kinds, fact.location.path.resolve(), str(hashed) if hashed else None)


def keyed_for(rules: RuleSet, tables: Database) -> Database:
    """Files facts under the schema's relations, which a user's declarations may shadow."""
    return {
        key: tables[relation.name]
        for key, relation in rules.relations.items()
        if relation.is_input and relation.name in tables
    }


@lru_cache(maxsize=8)
def _entity_extent(rules: RuleSet) -> frozenset[str]:
    return frozenset().union(*(extent_of(rules, name) for name in entity_types(rules)))
