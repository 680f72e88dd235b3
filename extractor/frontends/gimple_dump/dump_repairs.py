"""Puts back what a dump leaves out, where the rest of the dump implies it."""

from dataclasses import dataclass

from .dump_syntax import Function, Operand, Statement
from .dump_types import Type
from .dump_values import Values
from .typing_rules import alike_operands

_WIDE_TYPES = ("int128", "_BitInt", "bit_insert_expr", "bitsizetype", "BITSIZETYPE")


@dataclass(frozen=True)
class Omissions:
    ampersands: bool
    """GCC 11 prints the address of a function or a string without `&`."""
    temporary_types: bool
    """Before SSA form, GCC does not declare its temporaries."""
    wide_suffixes: bool
    """GCC prints a positive 128-bit constant just as it prints an int."""

    def repair(self, function: Function, values: Values) -> None:
        if not (self.ampersands or self.temporary_types or self.wide_suffixes):
            return
        for block in function.blocks:
            for statement in block.statements:
                if self.ampersands:
                    _restore_addresses(statement, function, values)
                if self.temporary_types:
                    _infer_temporary_types(statement, values)
                if self.wide_suffixes:
                    _widen_constants(statement, function, values)


def mentions_wide_types(*texts: str) -> bool:
    return any(word in text for text in texts for word in _WIDE_TYPES)


def _restore_addresses(statement: Statement, function: Function, values: Values) -> None:
    def restored(operand: Operand) -> Operand:
        if operand.kind == "mem_ref":
            operand.parts = (restored(operand.parts[0]),)
        elif operand.kind == "string_cst" or values.names_function(operand, statement.place):
            address = Operand("addr_expr", "&" + operand.text, (operand,))
            return function.operands.setdefault(address.text, address)
        elif operand.parts and operand.parts[0].parts:
            restored(operand.parts[0])
        return operand

    if statement.code != "string_cst":
        statement.inputs = list(map(restored, statement.inputs))
    statement.results = list(map(restored, statement.results))


def _infer_temporary_types(statement: Statement, values: Values) -> None:
    for operand, of in _implied_types(statement, values):
        if operand.kind == "ssa_name" and values.type_of(operand, None) is None:
            values.set_type(operand, of)


def _widen_constants(statement: Statement, function: Function, values: Values) -> None:
    for operand, of in _implied_types(statement, values):
        if operand.kind == "integer_cst" and of.kind == "integer" and (of.width or 0) > 64:
            wide = Operand(operand.kind, operand.text, value=operand.value)
            wide = function.operands.setdefault(f"({of.name}:{of.width}) {operand.text}", wide)
            values.set_type(wide, of)
            statement.inputs = [wide if o is operand else o for o in statement.inputs]


def _implied_types(statement: Statement, values: Values) -> list[tuple[Operand, Type]]:
    alike = alike_operands(statement)
    implied = list(values.expected_types(statement))
    if known := [of for operand in alike if (of := values.type_of(operand, statement.place))]:
        widest = max(known, key=lambda of: of.width or 0)
        implied += [(operand, widest) for operand in alike]
    return implied
