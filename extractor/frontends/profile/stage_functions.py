"""Collects the user's functions of one unit, as the stage has them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...facts.fact_columns import Facts
from ...facts.unit_result import FunctionKey, Keep
from ..front_end import UnitFacts
from .profiled_bodies import ASSIGN, BRANCHES, CALL, CONDITION, STORE, Body, Mark

_OUTCOMES = {"true_value": True, "false_value": False}
_SPECIAL_MEMBER = re.compile(r"(?<=[CD])[12](?=[EIB])")
_NO_COPY = re.compile(r"D0Ev$|\.(_omp_fn|resolver|simdclone|actor|destroy)")
"""The symbols that match have other code than the function that they are named after."""


class StageFunctions:
    def __init__(self, facts: UnitFacts) -> None:
        self.bodies: dict[FunctionKey, Body] = {}
        self.places: dict[FunctionKey, tuple[str, int, int]] = {}
        self.paths: dict[str, str] = {}
        self._keys: dict[str, set[FunctionKey]] = defaultdict(set)
        self._names: dict[str, str] = {}
        self.add(facts)

    def add(self, facts: UnitFacts) -> None:
        stated, keys = facts.out.pack(), {f: key for key, f in facts.result.functions.items()}
        names = dict(stated.rows("function_name"))
        self.paths |= facts.result.paths
        for function, symbol in stated.rows("linkage_name"):
            for each in _with_abstract_forms(symbol):
                self._names[each] = names.get(function, symbol)
                if function in keys:
                    self._keys[each].add(keys[function])
        for function, file, line, column in stated.rows("function_location"):
            if function in keys:
                self.places.setdefault(keys[function], (file, line, column))
        for function, body in _bodies(stated, names).items():
            if function in keys:
                self.bodies.setdefault(keys[function], body)

    def add_inlined_everywhere(self, facts: UnitFacts) -> None:
        """Adds the functions that are always inlined. This unit has a share of their counts."""
        job, discarded = facts.job, facts.result.discarded
        if names := tuple(key.function for key, is_unused in discarded.items() if not is_unused):
            keep = Keep(names, () if job.stage.is_local else names, are_unused=False)
            kept = UnitFacts(replace(job, keep=keep, layout={}, states_all=False))
            job.front_ends[0].read(kept)
            self.add(kept)

    @property
    def clones(self) -> list[FunctionKey]:
        """Lists the functions that the compiler has named itself, such as `f.part.0`."""
        return sorted({key for symbol, keys in self._keys.items() if "." in symbol for key in keys})

    def keys_of(self, symbol: str) -> set[FunctionKey]:
        """Gives the functions, mostly one, that a symbol of the training build may be a body of."""
        if symbol in self._keys and not symbol.endswith("D0Ev"):
            return self._keys[symbol]
        return set() if _NO_COPY.search(symbol) else self._keys.get(symbol.partition(".")[0], set())

    def name_of(self, symbol: str) -> str:
        name = self._names.get(symbol) or self._names.get(symbol.partition(".")[0], symbol)
        return name.removeprefix("__builtin_")


def _with_abstract_forms(symbol: str) -> Iterator[str]:
    """Gives a symbol, and the names that it goes by as an inlined constructor or destructor."""
    yield symbol
    for found in _SPECIAL_MEMBER.finditer(symbol) if symbol.startswith("_Z") else ():
        yield f"{symbol[: found.start()]}4{symbol[found.end() :]}"


def _bodies(facts: Facts, names: Mapping[int, str]) -> dict[int, Body]:
    """Gives the body of each function's entity. Blocks go by their numbers."""
    bodies: dict[int, Body] = defaultdict(Body)
    numbers, following = dict(facts.rows("block_number")), dict(facts.rows("next_block"))
    homes = {block: bodies[function] for block, function in facts.rows("block")}
    for block in homes.keys() - following.values():
        while block is not None:
            homes[block].marks[numbers[block]] = []
            block = following.get(block)
    for source, target in facts.rows("bb_edge"):
        homes[source].edges.append((numbers[source], numbers[target]))
    for source, target, flag in facts.rows("edge_flag"):
        body, edge = homes[source], (numbers[source], numbers[target])
        if flag in _OUTCOMES:
            body.targets[edge[0], _OUTCOMES[flag]] = edge[1]
        elif flag in ("eh", "abnormal"):
            (body.exceptional if flag == "eh" else body.abnormal).add(edge)
    kinds, codes = dict(facts.rows("instruction_kind")), dict(facts.rows("opcode"))
    callees = {i: names[f].removeprefix("__builtin_") for i, f in facts.rows("direct_call")}
    codes |= {i: STORE for i, _ in facts.rows("virtual_definition") if kinds.get(i) == ASSIGN}
    places = {statement: place for statement, *place in facts.rows("statement_location")}
    for statement, block, position in sorted(facts.rows("statement"), key=lambda row: row[1:]):
        if (kind := kinds.get(statement)) is None:
            continue
        body, number = homes[block], numbers[block]
        (body.ends_in_call.add if kind == CALL else body.ends_in_call.discard)(number)
        if kind == CONDITION:
            body.comparisons[number] = codes[statement]
        if kind in (CALL, *BRANCHES) or (kind == ASSIGN and statement in places):
            detail = codes[statement] if kind == ASSIGN else callees.get(statement, "")
            file, line, column = places.get(statement, ("", 0, 0))
            body.positions[number, len(body.marks[number])] = position
            body.marks[number].append(Mark(file, line, column, kind, detail))
    return bodies
