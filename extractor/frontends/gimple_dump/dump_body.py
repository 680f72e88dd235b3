"""States the blocks, edges and statements of one function."""

import re
from collections import defaultdict
from itertools import pairwise

from ...facts.fact_columns import FactWriter
from ...toolchain.dwarf import Entry
from .dump_repairs import Omissions
from .dump_symbols import Symbol, Symbols
from .dump_syntax import ENTRY, EXIT, Declaration, Function, Statement
from .dump_values import Values, as_number, readable

_MEMORY_SET = re.compile(r"([^{]*)(?:\{(.*)\} ?(?:\((.*)\))?)?")
_ALIGNMENT = re.compile(r"(\d+), MISALIGN = (\d+)")


class _StatementRows:
    def __init__(self, out: FactWriter) -> None:
        self.instruction = out.values_of("instruction", 2)
        self.instruction_kind = out.values_of("instruction_kind", 2)
        self.opcode = out.values_of("opcode", 2)
        self.operand = out.values_of("operand", 4)
        self.statement = out.values_of("statement", 3)
        self.statement_location = out.values_of("statement_location", 4)
        self.statement_text = out.values_of("statement_text", 2)


class BodyWriter:
    def __init__(self, function: Function, symbol: Symbol, entry: Entry, symbols: Symbols) -> None:
        self._function = function
        self._entity = symbol.entity
        self._symbols = symbols
        self._out = symbols.out
        self._rows = _StatementRows(symbols.out)
        self._wants_text = symbols.out.wants("statement_text")
        self._values = Values(function, symbol, entry, symbols)
        layout = [ENTRY, *(block.number for block in function.blocks), EXIT]
        self._blocks = {number: self._out.entity() for number in layout}
        self._memory_sets: dict[str, int] = {}
        self._by_alias_uid: dict[int, list[Declaration]] = defaultdict(list)
        for declaration in function.parameters + function.locals:
            self._by_alias_uid[declaration.alias_uid].append(declaration)

    def write(self, omissions: Omissions) -> None:
        function = self._function
        omissions.repair(function, self._values)
        self._write_graph()
        for block in function.blocks:
            for position, statement in enumerate(block.statements, 1):
                self._write_statement(statement, self._blocks[block.number], position)
        for text, (_, notes) in function.initial_values.items():
            if text in function.operands:
                self._write_pointer(self._values.entity(function.operands[text], None), notes)

    def _write_graph(self) -> None:
        add, blocks, function = self._out.add, self._blocks, self._function
        for number, entity in blocks.items():
            add("block", entity, self._entity)
            add("block_number", entity, number)
        for earlier, later in pairwise(blocks.values()):
            add("next_block", earlier, later)
        for number in (ENTRY, EXIT):
            add("gcc_loop_depth", blocks[number], 0)
        if function.entry_count is not None:
            add("block_count", blocks[ENTRY], function.entry_count)
        for block in function.blocks:
            entity = blocks[block.number]
            add("gcc_loop_depth", entity, block.loop_depth)
            if block.executions is not None:
                add("block_count", entity, block.executions)
            if block.line is not None:
                add("block_line", entity, block.line)
        for edge in function.edges:
            ends = (blocks[edge.source], blocks[edge.target])
            add("bb_edge", *ends)
            for flag in edge.flags:
                add("edge_flag", *ends, flag)
            if edge.probability is not None:
                add("edge_probability", *ends, edge.probability)
            if edge.executions is not None:
                add("edge_count", *ends, edge.executions)

    def _write_statement(self, statement: Statement, block: int, position: int) -> None:
        out, rows, place = self._out, self._rows, statement.place
        entity = out.entity()
        rows.statement += entity, block, position
        if place is not None:
            file, line, column = place
            rows.statement_location += entity, self._symbols.file_name(file), line, column
        if self._wants_text:
            rows.statement_text += entity, _statement_text(statement)
        if statement.kind == "phi":
            operand = self._values.entity
            out.add("phi", entity, block)
            out.add("phi_result", entity, operand(statement.results[0], place))
            for source, value in zip(statement.sources, statement.inputs, strict=True):
                out.add("phi_argument", entity, self._blocks[source], operand(value, place))
        elif statement.kind == "clobber":
            out.add("clobber", entity, self._values.entity(statement.results[0], place))
        else:
            self._write_instruction(statement, entity, block)
        if statement.notes:
            self._write_notes(statement, entity)

    def _write_instruction(self, statement: Statement, entity: int, block: int) -> None:
        rows, values, kind = self._rows, self._values, statement.kind
        rows.instruction += entity, block
        rows.instruction_kind += entity, kind
        if kind == "internal_call":
            self._out.add("internal_call", entity, statement.code)
        rows.opcode += entity, kind if kind == "internal_call" else statement.code
        for role, operands in (("result", statement.results), ("input", statement.inputs)):
            for position, operand in enumerate(operands, 1):
                number = values.stated.get(operand) or values.entity(operand, statement.place)
                rows.operand += entity, role, position, number
        if statement.callee:
            self._write_call(statement, entity)
        elif statement.cases:
            self._write_cases(statement, entity)

    def _write_cases(self, statement: Statement, entity: int) -> None:
        add = self._out.add
        for label, bounds in statement.cases:
            target = self._blocks[self._function.labels[label]]
            if bounds is None:
                add("switch_default", entity, target)
            elif None not in (numbers := [as_number(bound.value) for bound in bounds]):
                add("switch_case", entity, *numbers, target)

    def _write_call(self, call: Statement, entity: int) -> None:
        assert call.callee is not None
        add, values, place = self._out.add, self._values, call.place
        if values.is_direct(call.callee):
            callee = self._symbols.callee(call.callee, place)
            add("direct_call", entity, callee.entity)
            returns = callee.type
        else:
            add("operand", entity, "callee", 1, values.entity(call.callee, place))
            pointer = values.type_of(call.callee, place)
            returns = pointer and pointer.element and pointer.element.element
        if call.results:
            returns = values.type_of(call.results[0], place) or returns
        self._symbols.state_type("call_type", entity, returns)
        if call.chain:
            add("operand", entity, "chain", 1, values.entity(call.chain, place))
        for flag in call.flags:
            add("call_flag", entity, flag)

    def _write_notes(self, statement: Statement, entity: int) -> None:
        add, notes = self._out.add, statement.notes
        for note, relation in (("VUSE", "virtual_use"), ("VDEF", "virtual_definition")):
            if note in notes:
                state = self._function.operands[notes[note]]
                add(relation, entity, self._values.entity(state, None))
        for note, relation in (("USE", "call_read_set"), ("CLB", "call_write_set")):
            if note in notes:
                add(relation, entity, self._memory_set(notes[note]))
        if statement.results and ("PT" in notes or "ALIGN" in notes):
            self._write_pointer(self._values.entity(statement.results[0], statement.place), notes)

    def _write_pointer(self, pointer: int, notes: dict[str, str]) -> None:
        if "PT" in notes:
            self._out.add("points_to_set", pointer, self._memory_set(notes["PT"]))
        if "ALIGN" in notes and (found := _ALIGNMENT.match(notes["ALIGN"])):
            self._out.add("pointer_alignment", pointer, int(found[1]), int(found[2]))

    def _memory_set(self, text: str) -> int:
        text = text.strip()
        if text in self._memory_sets:
            return self._memory_sets[text]
        entity = self._memory_sets[text] = self._out.entity()
        found = _MEMORY_SET.match(text)
        assert found is not None
        words, members, properties = found.groups("")
        for flag in words.split() + [f"has {word}" for word in properties.split(", ") if word]:
            self._out.add("memory_set_flag", entity, flag)
        for member in members.split():
            for variable in self._variables_with_alias_uid(int(member.removeprefix("D."))):
                self._out.add("memory_set_variable", entity, variable)
        return entity

    def _variables_with_alias_uid(self, uid: int) -> list[int]:
        if uid in self._by_alias_uid:
            return [self._values.variable(found).entity for found in self._by_alias_uid[uid]]
        return [self._symbols.named_in_set(uid)]


def _statement_text(statement: Statement) -> str:
    return readable(statement.text.removeprefix("gimple_")).replace(", NULL, NULL>", ">")
