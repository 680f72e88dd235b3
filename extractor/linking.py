"""Joins units into one database in which each of a program's functions appears once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from featlog.datalog import Database, RuleSet

from . import arrow
from .facts import Batch, ColumnKind, Layout
from .sources import CompiledUnit, ProgramIndex
from .units import FunctionKey, LoopKey

ENTITY_TYPES = (
    "Function", "Block", "Statement", "Instruction", "Phi", "Operand", "Variable", "Type",
    "MemorySet", "Node", "Loop", "SourceVariable",
)  # fmt: skip
"""The types whose values belong to one translation unit."""

_KINDS: dict[str, ColumnKind] = {"number": "number", "float": "float", "symbol": "symbol"}


@dataclass(frozen=True)
class LinkedProgram:
    facts: Database
    functions: dict[FunctionKey, int]
    loops: dict[tuple[FunctionKey, LoopKey], int]


def layout_for(rules: RuleSet, outputs: Sequence[str]) -> Layout:
    """The facts that GCC must give for `outputs`, by their names in the schema."""
    layout: dict[str, list[ColumnKind]] = {}
    for key in sorted(rules.inputs_for(outputs)):
        relation = rules.relations[key]
        if not relation.in_library:
            raise relation.location.error(
                f"`{relation.name}` is an `.input`, but the facts here come from the C code",
                f"write its tuples in the rule file, as `{relation.name}(...).`",
            )
        layout[relation.name] = [
            "entity" if column.type in ENTITY_TYPES else _KINDS[column.primitive]
            for column in relation.columns
        ]
    return layout


def keyed_for(rules: RuleSet, tables: Database) -> Database:
    """Files facts under the schema's relations, which a user's declarations may shadow."""
    return {
        key: tables[relation.name]
        for key, relation in rules.relations.items()
        if relation.is_input and relation.in_library and relation.name in tables
    }


def link(
    programs: Sequence[ProgramIndex], units: Sequence[CompiledUnit], layout: Layout
) -> LinkedProgram:
    """Links all the `units` of `programs`. Calls to a header's function lead to its one copy."""
    functions: dict[FunctionKey, int] = {}
    offset = 0
    for unit in units:
        assert unit.result.facts is not None
        functions |= {key: offset + unit.result.functions[key] for key in unit.claimed}
        offset += len(unit.result.facts.owners)

    batch = Batch(layout)
    loops: dict[tuple[FunctionKey, LoopKey], int] = {}
    shared: dict[int, dict[str, int]] = defaultdict(dict)
    for unit in units:
        assert unit.result.facts is not None
        copies = {
            entity: functions[key]
            for key, entity in unit.result.functions.items()
            if key in functions and functions[key] != batch.next_offset + entity
        }
        own = [key for key in unit.claimed if unit.result.functions[key] not in copies]
        loops |= loop_entities(unit, own, batch.next_offset)
        # A unit that was compiled again, for its unused functions, still has each global once.
        defined = set(unit.result.functions.values())
        for name, entity in unit.result.shared.items():
            if name not in shared[unit.number]:
                shared[unit.number][name] = copies.get(entity, batch.next_offset + entity)
            elif entity not in defined:
                copies[entity] = shared[unit.number][name]
        batch.add(unit.result.facts, copies)
    membership = {(file, program.name) for program in programs for file in program.files}
    columns = [[pair[k] for pair in sorted(membership)] for k in (0, 1)]
    tables = batch.tables() | {
        "program": arrow.table([arrow.strings(sorted({program.name for program in programs}))]),
        "file_program": arrow.table(map(arrow.strings, columns)),
    }
    return LinkedProgram(tables, functions, loops)


def loop_entities(
    unit: CompiledUnit, functions: Sequence[FunctionKey], offset: int
) -> dict[tuple[FunctionKey, LoopKey], int]:
    """The loops of some of a unit's functions, as numbered in a batch."""
    return {
        (function, loop): offset + entity
        for function in functions
        for loop, entity in unit.result.loops.get(function, {}).items()
    }
