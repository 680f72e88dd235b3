"""Chooses the relations that generation starts from, and reads their tuples as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from featlog.datalog import Column, Relation, RuleSet
from featlog.extractor import (
    Extractor,
    FeatlogError,
    GimpleDump,
    RuleSource,
    layout_for,
    needs_own_build,
    suggest,
)
from featlog.learner import Integers
from featlog.rules import RULES_DIR

from . import rule_text as text
from .corpus import encoded, read_corpus
from .owning_functions import Home, entity_type, homes_of
from .rule_excerpt import Excerpt, enclosed_name, enclosed_type, with_library

# Names and places say which code this is, not what it is like.
_IDENTIFYING_COLUMNS = {"name", "text", "hash", "line", "file"}
_IDENTIFYING_TYPES = {"File", "Program"}
_IDENTIFYING_RELATIONS = {"block_number", "known_opcode", "known_operand_kind"}
_DIALECTS = RULES_DIR.resolve() / "dialects"


class Domain(NamedTuple):
    type: str
    primitive: str
    extent: frozenset[str]
    entity: str | None
    home: Home | None


@dataclass(frozen=True, eq=False)
class Base:
    name: str
    spelling: str
    domains: tuple[Domain, ...]
    columns: tuple[Integers, ...]
    values: tuple[list[Any] | None, ...]


@dataclass(frozen=True)
class Facts:
    bases: list[Base]
    function_count: int
    homes: Integers
    """Holds for each entity, the number of the function that it is or belongs to, or -1."""
    real_blocks: Integers


class Vocabulary:
    """Holds the named relations, or by default the schema of GCC's facts and all the user's."""

    def __init__(self, rules: RuleSet, paths: Sequence[RuleSource], names: Sequence[str]) -> None:
        self._rules = rules
        self._paths = paths
        for name in names:
            if name not in rules.relations:
                hint = suggest(name, [key for key in rules.relations if "." not in key])
                raise FeatlogError(f"unknown relation `{name}`; {hint}")
        named = [rules.relations[name] for name in dict.fromkeys(names)]
        self._relations = named or [x for x in rules.relations.values() if _is_default(rules, x)]
        layout_for(rules, [relation.key for relation in self._relations])
        if not any(domain.home for r in self._relations for domain in self._domains(r)):
            raise FeatlogError(
                f"no column of {', '.join(f'`{name}`' for name in names)} can be tied to a "
                "function; add a relation on blocks, instructions, operands or variables"
            )

    def own_rules(self, spellings: set[str]) -> list[str]:
        keys = [r.key for r in self._relations if enclosed_name(r) in spellings]
        return Excerpt(self._rules, self._paths, keys).enclosed()

    def read(self, extractor: Extractor) -> Facts:
        relations = [relation for relation in self._relations if relation.columns]
        domains = [self._domains(relation) for relation in relations]
        homes = sorted({domain.home for each in domains for domain in each if domain.home})
        lines = self.own_rules(set(map(enclosed_name, relations)))
        for home in homes:
            lines.append(f".decl home_{home.type}(x: {home.type}, f: Function)")
            lines.append(f"home_{home.type}(x, f) :- {home.body.format(x='x')}.")
        rules = with_library("generate", text.component("known", lines))
        keys = [
            inner if (inner := f"known.{enclosed_name(r)}") in rules.relations else r.name
            for r in relations
        ]
        tied = [*(f"known.home_{home.type}" for home in homes), "real_block"]
        corpus = read_corpus(extractor, rules, list(dict.fromkeys([*keys, *tied])))

        tables = [corpus.relations[key] for key in keys]
        members, functions = map(
            np.concatenate, zip(*(corpus.relations[key] for key in tied), strict=True)
        )
        mentioned = [
            column
            for table, each in zip(tables, domains, strict=True)
            for column, domain in zip(table, each, strict=True)
            if domain.entity
        ]
        entities = np.unique(np.concatenate([members, *mentioned]))
        numbers = np.full(len(entities), -1)
        numbers[np.searchsorted(entities, members)] = corpus.numbers_of(functions)

        def coded(column: NDArray[Any], domain: Domain) -> tuple[list[Any] | None, Integers]:
            return (None, np.searchsorted(entities, column)) if domain.entity else encoded(column)

        bases = []
        for relation, table, each in zip(relations, tables, domains, strict=True):
            values, columns = zip(*map(coded, table, each), strict=True)
            bases.append(Base(relation.name, enclosed_name(relation), each, columns, values))
        blocks = np.sort(np.searchsorted(entities, corpus.relations["real_block"][0]))
        return Facts(bases, len(corpus.functions), numbers, blocks[numbers[blocks] >= 0])

    def _domains(self, relation: Relation) -> tuple[Domain, ...]:
        def domain(column: Column) -> Domain:
            homes = homes_of(self._rules, column)
            return Domain(
                enclosed_type(self._rules, relation, column),
                column.primitive,
                column.extent,
                entity_type(self._rules, column),
                homes[0] if len(homes) == 1 else None,
            )

        return tuple(map(domain, relation.columns))


def _is_default(rules: RuleSet, relation: Relation) -> bool:
    if not relation.in_library:
        return "." not in relation.name
    file = relation.location.path.resolve()
    return (
        (GimpleDump().states(file) or file.parent == _DIALECTS)
        and relation.name not in _IDENTIFYING_RELATIONS
        and "." not in relation.name
        and not any(
            column.name in _IDENTIFYING_COLUMNS or column.type in _IDENTIFYING_TYPES
            for column in relation.columns
        )
        and not needs_own_build(rules, relation.key)
    )
