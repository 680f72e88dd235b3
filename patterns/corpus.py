"""Evaluates relations over all the code of a run, and gives them as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featlog.datalog import RuleSet, to_numpy
from featlog.extractor import Extractor, FeatlogError, FunctionKey, holds_entities, places_in
from featlog.learner import Integers

# Keeps apart the entities of programs that are evaluated one by one.
_ENTITIES_PER_PROGRAM = 2**32


@dataclass(frozen=True)
class Corpus:
    functions: list[FunctionKey]
    """Functions are in the table's order. One that programs share belongs to the first."""
    programs: Integers
    entities: Integers
    relations: dict[str, list[NDArray[Any]]]

    def numbers_of(self, entities: Integers) -> Integers:
        return places_in(self.entities, entities)


def read_corpus(extractor: Extractor, rules: RuleSet, keys: Sequence[str]) -> Corpus:
    """As in extraction, a relation that looks beyond its unit sees one program at a time."""
    entities: dict[FunctionKey, int] = {}
    chunks: dict[str, list[list[NDArray[Any]]]] = {key: [] for key in keys}
    for index, (functions, tables) in enumerate(extractor.relations_by_program(rules, keys)):
        offset = index * _ENTITIES_PER_PROGRAM
        entities = {key: entity + offset for key, entity in functions.items()} | entities
        for key, table in tables.items():
            columns = zip(rules.relations[key].columns, map(to_numpy, table.columns), strict=True)
            chunks[key].append([v + offset if holds_entities(rules, c) else v for c, v in columns])

    programs: dict[FunctionKey, int] = {}
    for number, program in enumerate(extractor.programs):
        for function in program.ordered_functions:
            if function in entities and function not in program.partly_read:
                programs.setdefault(function, number)
    if not programs:
        causes = map(str, extractor.problems[:1])
        raise FeatlogError("; ".join(["there is no function to learn from", *causes]))
    return Corpus(
        list(programs),
        np.array(list(programs.values()), np.int64),
        np.array([entities[function] for function in programs], np.int64),
        {key: list(map(np.concatenate, zip(*parts, strict=True))) for key, parts in chunks.items()},
    )


def encoded(values: NDArray[Any]) -> tuple[list[Any], Integers]:
    if values.dtype != object:
        names, codes = np.unique(values, return_inverse=True)
        return names.tolist(), codes
    symbols = sorted(set(values))
    places = {symbol: place for place, symbol in enumerate(symbols)}
    return symbols, np.fromiter(map(places.__getitem__, values), np.int64, len(values))
