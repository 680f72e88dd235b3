"""States the symbols, blocks and instructions of a unit's machine code."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from pathlib import Path

from ...facts.fact_columns import FileName
from ...project.flag_kinds import debug_levels, unrepeated_flag
from ...project.path_names import printable
from ...toolchain.invocation import CLANG_QUIET
from ...toolchain.rebuilding import OUTPUT_STEM, rebuild
from ..front_end import UnitFacts
from .asm_statements import instructions_in
from .assembling import assembled, clang_assembler_flags
from .assembly_listing import (
    ASSEMBLY,
    DATA,
    INSTRUCTION,
    Body,
    Listing,
    Piece,
    Position,
    without_comment,
)
from .elf_object import ElfObject, Function
from .frame_reports import Frame, clang_frames, gcc_frames, inlined_by_gcc, text_of
from .inlining_scopes import Scopes, SourceFunction
from .instruction_lines import patterns_of_lines
from .origin_names import origin_names
from .rtl_patterns import NO_PATTERN, Pattern, pattern_of

_RED_ZONE_BYTES = 128
_CLANG_SPILLING = re.compile(r"-(?:byte|size) (?:Folded )?(Spill|Reload)\b")
_CALLS = ("bl", "blx", "blr", "call", "jal", "jalr", "rcall")
_JUMPS = ("tail", "jmp")
_SYMBOL = re.compile(r"([A-Za-z_][\w.$]*)(?:@\w+|\(PLT\))?")
_REGISTER = re.compile(r"[rxta]\d+|[re]?[a-d]x|[re]?[sd]i|[re]?bp|[il][pr]|ra")


def add_gcc_code(facts: UnitFacts, folder: Path) -> None:
    if _add_if_unrepeated(facts):
        return
    out, listing = facts.out, _listing_in(folder)
    frames = gcc_frames(folder / f"{OUTPUT_STEM}.ci")
    code = _MachineCode(facts, listing, Scopes(listing), assembled(facts, listing, folder), frames)
    for name in inlined_by_gcc(folder / "clones"):
        code.add_source(SourceFunction(name, "", None))
    red_zones = [x for x in facts.job.all_flags() if x in ("-mred-zone", "-mno-red-zone")]
    if code.object.architecture == "x86_64" and red_zones[-1:] != ["-mno-red-zone"]:
        out.add("machine_red_zone", code.unit, _RED_ZONE_BYTES)
    for symbol, body in code.bodies:
        if body.pushed_bytes:
            out.add("machine_unreported_frame", symbol, body.pushed_bytes)
        blocks = {str(block.number): code.blocks[id(block)] for block in body.blocks}
        for block in body.blocks:
            for before in block.predecessors:
                if before == "ENTRY":
                    out.add("machine_entry_block", code.blocks[id(block)])
                elif before in blocks:
                    out.add("machine_edge", blocks[before], code.blocks[id(block)])
    lines = (each for each in code.pieces if each[1].kind == INSTRUCTION)
    for _, own in groupby(lines, key=lambda each: (each[1].rtl, id(each[1].block))):
        _add_instruction(facts, list(own), code.object.architecture)
    for entity, piece in code.pieces:
        if piece.kind == ASSEMBLY:
            _add_asm_statement(facts, entity, piece.text)


def add_clang_code(facts: UnitFacts, folder: Path) -> None:
    """Compiles once more, since asking clang for debug information can change its code."""
    if _add_if_unrepeated(facts):
        return
    (plain := folder / "plain").mkdir()
    own = debug_levels(facts.job.unit.flags)
    rebuild(facts.job, [*own, "-fverbose-asm", "-fstack-usage", *CLANG_QUIET], plain)
    listing, annotated = _listing_in(plain), _listing_in(folder)
    unplaced = (scopes := Scopes(annotated)).move_to(listing, annotated)
    target = assembled(facts, listing, plain, clang_assembler_flags(facts.job))
    code = _MachineCode(facts, listing, scopes, target, clang_frames(plain / f"{OUTPUT_STEM}.su"))
    for symbol, body in code.bodies:
        if body.name in unplaced:
            facts.out.add("unplaced_symbol", symbol)
            for number in unplaced[body.name]:
                facts.out.add("unplaced_copy", code.copies[number])
        for block in body.blocks:
            facts.out.add("machine_reported_depth", code.blocks[id(block)], block.depth)
    for entity, piece in code.pieces:
        for word in _CLANG_SPILLING.findall(piece.text) if piece.kind == INSTRUCTION else ():
            facts.out.add("machine_spilling", entity, word.lower())


def _add_if_unrepeated(facts: UnitFacts) -> bool:
    """States a unit without code, if the user's build makes other code than featlog's does."""
    if flag := unrepeated_flag(facts.job.unit.flags):
        facts.out.add("unrepeated_unit", _add_unit(facts), flag)
    return bool(flag)


def _add_unit(facts: UnitFacts) -> int:
    out = facts.out
    out.add("machine_unit", unit := out.shared_entity(), facts.own_file)
    for key in (*facts.result.functions, *facts.result.discarded):
        out.add("machine_unit_function", unit, FileName(key.file), key.function, key.line)
    return unit


def _add_asm_statement(facts: UnitFacts, entity: int, text: str) -> None:
    for mnemonic, has_local_target, words in instructions_in(text):
        facts.out.add("machine_asm_mnemonic", entity, printable(mnemonic), int(has_local_target))
        for word in words:
            facts.out.add("machine_asm_operand", entity, printable(word))


def _add_instruction(facts: UnitFacts, lines: Sequence[tuple[int, Piece]], processor: str) -> None:
    """States the lines that one instruction of the RTL has printed. A thunk has no RTL."""
    rtl = lines[0][1].rtl
    texts = [without_comment(piece.text) for _, piece in lines]
    whole = pattern_of(rtl) if rtl else NO_PATTERN
    main = max((k for k, (_, piece) in enumerate(lines) if piece.is_marked), default=0)
    parts = patterns_of_lines(whole, texts, main, processor) if rtl else [whole] * len(lines)
    for (entity, _), text, part in zip(lines, texts, parts, strict=True):
        _add_pattern(facts, entity, part)
        if whole.callee is None and text.startswith((*_CALLS, *_JUMPS)):
            _add_hidden_call(facts, entity, text)


def _add_pattern(facts: UnitFacts, entity: int, pattern: Pattern) -> None:
    add, (effects, flags, callee) = facts.out.add, pattern
    for operation in effects.operations:
        add("machine_operation", entity, operation)
    for mode in effects.modes:
        add("machine_mode", entity, *mode)
    for access in effects.accesses:
        add("machine_access", entity, *access)
    for kind in effects.spilling:
        add("machine_spilling", entity, kind)
    for flag in flags:
        add("machine_flag", entity, flag)
    if callee is not None:
        add("machine_call", entity, printable(callee))


def _add_hidden_call(facts: UnitFacts, entity: int, text: str) -> None:
    """States a call that the RTL does not show, as of the helper for a `switch` in Thumb-1."""
    mnemonic, _, operands = text.partition(" ")
    target = operands.rpartition(",")[2].strip()
    found = None if _REGISTER.fullmatch(target) else _SYMBOL.fullmatch(target)
    is_far_jump = mnemonic == "bl" and target.startswith(".L")
    if (mnemonic in _CALLS and not is_far_jump) or (mnemonic in _JUMPS and found):
        facts.out.add("machine_call", entity, found[1] if found else "")
        facts.out.add("machine_flag", entity, "hidden_call")


def _listing_in(folder: Path) -> Listing:
    return Listing(text_of(folder / f"{OUTPUT_STEM}.s"))


class _MachineCode:
    """States what GCC and clang both tell, and keeps the entities for what only one does."""

    def __init__(
        self,
        facts: UnitFacts,
        listing: Listing,
        scopes: Scopes,
        target: ElfObject,
        frames: Mapping[str, Frame],
    ) -> None:
        self._facts, self._out = facts, facts.out
        self._listing, self._scopes, self.object = listing, scopes, target
        self._files: dict[int, str] = {}
        self._sources: dict[SourceFunction, int] = {}
        self.unit = _add_unit(facts)
        self._add_object()
        self._symbols = [self._add_symbol(each, frames) for each in self.object.functions]
        self.pieces: list[tuple[int, Piece]] = []
        self.bodies: list[tuple[int, Body]] = []
        self.blocks: dict[int, int] = {}
        """Gives the entity for the `id` of each block."""
        self.copies = [self._out.shared_entity() for _ in scopes.scopes]
        self._add_code()

    def add_source(self, function: SourceFunction) -> int:
        """States a function that was inlined, once."""
        if function in self._sources:
            return self._sources[function]
        out, (linkage_name, name, position) = self._out, function
        source = self._sources[function] = out.shared_entity()
        out.add("inlined_source", source, self.unit)
        for rank, each in enumerate(origin_names(linkage_name or name)):
            out.add("inlined_source_name", source, rank, printable(each))
        if name and not linkage_name:
            stem = name if name.startswith("operator") else name.partition("<")[0]
            out.add("inlined_source_word", source, printable(stem))
            self._add_place("inlined_source_location", source, position)
        return source

    def _add_object(self) -> None:
        self._out.add("machine_architecture", self.unit, self.object.architecture)
        sizes: dict[str, int] = defaultdict(int)
        for number, size in self.object.code_sections.items():
            sizes[printable(self.object.section_names[number])] += size
        for name, size in sizes.items():
            self._out.add("machine_section", self.unit, name, size)

    def _add_symbol(self, function: Function, frames: Mapping[str, Frame]) -> int:
        out, labels = self._out, self._listing.labels
        symbol = out.shared_entity()
        name = max(function.bindings, key=lambda x: (x in frames, x in labels, "." not in x))
        for each in function.resolved:
            out.add("machine_resolver", symbol, printable(each))
        out.add("machine_symbol", symbol, self.unit, printable(name), function.size)
        section = self.object.section_names[function.section]
        out.add("machine_symbol_section", symbol, printable(section))
        for each, binding in function.bindings.items():
            out.add("machine_symbol_name", symbol, printable(each), binding)
        for rank, each in enumerate(origin_names(name)):
            out.add("machine_origin_name", symbol, rank, printable(each))
        if function.section in self.object.groups:
            out.add("machine_group", symbol, printable(self.object.groups[function.section]))
        if name in frames:
            out.add("machine_frame", symbol, *frames[name])
        return symbol

    def _add_code(self) -> None:
        out, listing, scopes = self._out, self._listing, self._scopes
        copies = self.copies
        for copy, scope in zip(copies, scopes.scopes, strict=True):
            out.add("inlined_copy", copy, self.add_source(scope.function))
            self._add_place("inlined_copy_call", copy, scope.call)
            if scope.parent is not None:
                out.add("inlined_copy_parent", copy, copies[scope.parent])
        entities: dict[int, tuple[int, int]] = {}
        for symbol, number, offset, size in self._extents():
            entity = out.shared_entity()
            if number is None:
                out.add("machine_piece", entity, symbol, offset, size, ASSEMBLY)
                continue
            piece, entities[number] = listing.pieces[number], (entity, symbol)
            self.pieces.append((entity, piece))
            out.add("machine_piece", entity, symbol, offset, size, piece.kind)
            if piece.kind in (INSTRUCTION, ASSEMBLY):
                text = (
                    without_comment(piece.text) if piece.kind == INSTRUCTION else piece.text.strip()
                )
                out.add("machine_text", entity, printable(text))
                self._add_place("machine_location", entity, piece.position)
                if (scope_number := scopes.innermost[number]) is not None:
                    out.add("machine_piece_copy", entity, copies[scope_number])
        for body in listing.bodies:
            self._add_body(body, entities)

    def _add_body(self, body: Body, entities: Mapping[int, tuple[int, int]]) -> None:
        out = self._out
        numbers = [number for number in range(body.first, body.stop) if number in entities]
        if not numbers:
            return
        symbol, *parts = dict.fromkeys(entities[number][1] for number in numbers)
        self.bodies.append((symbol, body))
        for part in parts:
            out.add("machine_cold_part", part, symbol)
        for block in body.blocks:
            entity = self.blocks[id(block)] = out.shared_entity()
            out.add("machine_block", entity, symbol, block.number)
        for number in numbers:
            piece = self._listing.pieces[number]
            if piece.block and piece.kind != DATA:
                out.add("machine_piece_block", entities[number][0], self.blocks[id(piece.block)])

    def _extents(self) -> Iterator[tuple[int, int | None, int, int]]:
        """Gives each piece that has bytes, with its symbol, its number, its offset and its size.

        Code that the listing does not show as a function's own comes as a piece without a number.
        """
        functions = self.object.functions
        starts = [(each.section, each.address) for each in functions]
        inside: list[list[tuple[int, int | None]]] = [[(0, None)] for _ in functions]
        for number, at in sorted(self.object.piece_addresses.items()):
            if (k := bisect_right(starts, at) - 1) >= 0 and at[0] == starts[k][0]:
                inside[k].append((min(at[1] - starts[k][1], functions[k].size), number))
        for symbol, function, labels in zip(self._symbols, functions, inside, strict=True):
            labels.sort(key=lambda label: label[0])
            for (offset, piece), (end, _) in pairwise([*labels, (function.size, None)]):
                if end > offset:
                    yield symbol, piece, offset, end - offset

    def _add_place(self, relation: str, entity: int, position: Position | None) -> None:
        if position and position[1] and position[0] in self._scopes.files:
            number, line, column = position
            if number not in self._files:
                self._files[number] = self._facts.file_name(self._scopes.files[number])
            self._out.add(relation, entity, self._files[number], line, column)
