"""Joins units into one database in which each of a program's functions appears once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from featlog.datalog import Database, arrow_tables as arrow

from .fact_columns import Batch, Layout
from .program_index import CompiledUnit, ProgramIndex
from .unit_result import FunctionKey


@dataclass(frozen=True)
class LinkedProgram:
    facts: Database
    functions: dict[FunctionKey, int]
    starts: Sequence[tuple[int, int]] = ()
    """The first entity of each unit, with the number of its program."""


class Outline(NamedTuple):
    """Holds what must be known of every unit before the first one is linked."""

    program: int
    number: int
    entities: int
    claimed: dict[FunctionKey, int]

    @classmethod
    def of(cls, unit: CompiledUnit) -> Self:
        assert unit.result.facts is not None
        claimed = {key: unit.result.functions[key] for key in unit.claimed}
        return cls(unit.program, unit.number, len(unit.result.facts.owners), claimed)


def link(
    programs: Sequence[ProgramIndex], units: Sequence[CompiledUnit], layout: Layout
) -> LinkedProgram:
    """Links all the `units` of `programs`. Calls to a header's function lead to its one copy."""
    return link_in_turn(programs, [*map(Outline.of, units)], units, layout)


def link_in_turn(
    programs: Sequence[ProgramIndex],
    outlines: Sequence[Outline],
    units: Iterable[CompiledUnit],
    layout: Layout,
) -> LinkedProgram:
    """Does what `link` does, but needs only one unit in memory at a time."""
    functions: dict[FunctionKey, int] = {}
    offset, starts = 0, []
    for outline in outlines:
        functions |= {key: offset + entity for key, entity in outline.claimed.items()}
        starts.append((offset, outline.program))
        offset += outline.entities

    compilations_left = Counter(outline.number for outline in outlines)
    batch = Batch(layout)
    excluded = {file for program in programs for file in program.excluded_files}
    shared: dict[int, dict[str, int]] = defaultdict(dict)
    for unit in units:
        assert unit.result.facts is not None
        copies = {
            entity: functions[key]
            for key, entity in unit.result.functions.items()
            if key in functions and functions[key] != batch.next_offset + entity
        }
        for origin in unit.result.origins.values():  # Its row may be from another compilation.
            mentioned = unit.result.shared.get(f"function {origin.function}")
            if mentioned and origin in functions and origin not in unit.result.functions:
                copies[mentioned] = functions[origin]
        # A unit that was compiled again, for its unused functions, still has each global once.
        defined = set(unit.result.functions.values())
        for name, entity in unit.result.shared.items():
            if name not in shared[unit.number]:
                shared[unit.number][name] = copies.get(entity, batch.next_offset + entity)
            elif entity not in defined:
                copies[entity] = shared[unit.number][name]
        compilations_left[unit.number] -= 1
        if not compilations_left[unit.number]:
            shared.pop(unit.number, None)
        bodiless = [entity for key, entity in unit.result.functions.items() if key.file in excluded]
        batch.add(unit.result.facts.without_bodies(bodiless, layout), copies)
    membership = {(file, program.name) for program in programs for file in program.files}
    columns = [[pair[k] for pair in sorted(membership)] for k in (0, 1)]
    tables = batch.tables() | {
        "program": arrow.table([arrow.strings(sorted({program.name for program in programs}))]),
        "file_program": arrow.table(map(arrow.strings, columns)),
    }
    return LinkedProgram(tables, functions, starts)
