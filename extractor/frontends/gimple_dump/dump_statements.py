"""Parses GIMPLE statements in their raw form, such as `gimple_assign <plus_expr, a, b, c>`."""

import re
from collections.abc import Callable

from .dump_operands import OperandParser
from .dump_syntax import Case, NotUnderstood, Statement

_CALL_FLAG = re.compile(r" \[([a-z -]+)\]$")
_STATIC_CHAIN = re.compile(r"> \[static-chain: (.*)\]$")
_INTERNAL_CALL = re.compile(r"\.([A-Z][A-Z0-9_]*), ")
# A few internal functions print their first argument, an int, as the name of an enumerator.
_ENUMERATOR = re.compile(r"^([^,]+), [A-Z][A-Z_]*(?=,|$)")
_PHI_SOURCE = re.compile(r", __BB(\d+): ")
_CASE = re.compile(r"(?:default|case (.+?)(?: \.\.\. (.+?))?): (\S+)")
_SWITCH_INDEX_END = ", default: "


def parse_statement(line: str, operands: OperandParser) -> Statement:
    """Gives parses a statement other than an asm, with no locations left in `line`."""
    keyword, _, rest = line.partition(" <")
    parser = _PARSERS.get(keyword)
    if parser is None:
        raise NotUnderstood(line)
    return parser(rest, operands)


def parse_asm(sections: dict[str, str], operands: OperandParser) -> Statement:
    outputs, inputs = (
        operands.parse_list(sections[name], constraints=True) if name in sections else []
        for name in ("OUTPUT", "INPUT")
    )
    return Statement("asm", "asm", outputs, inputs)


def _inside(text: str, closer: str = ">") -> str:
    if not text.endswith(closer):
        raise NotUnderstood(text)
    return text[: -len(closer)]


def _assignment(text: str, operands: OperandParser) -> Statement:
    code, _, rest = _inside(text).partition(", ")
    result, *inputs = operands.parse_list(rest.removesuffix(", NULL").removesuffix(", NULL"))
    if not inputs:
        raise NotUnderstood(text)
    if inputs[0].kind == "clobber":
        return Statement("clobber", "clobber", [result], [])
    if code == "target_mem_ref":
        inputs[0].kind = code
    return Statement("assign", code, [result], inputs)


def _condition(text: str, operands: OperandParser) -> Statement:
    code, _, rest = _inside(text, ", NULL, NULL>").partition(", ")
    return Statement("condition", code, [], operands.parse_list(rest))


def _call(text: str, operands: OperandParser) -> Statement:
    statement = Statement("call", "call", [], [])
    while flag := _CALL_FLAG.search(text):
        statement.flags += (flag[1],)
        text = text[: flag.start()]
    if chain := _STATIC_CHAIN.search(text):
        statement.chain = operands.parse(chain[1])
        text = text[: chain.start() + 1]
    text = _inside(text)

    if internal := _INTERNAL_CALL.match(text):
        statement.kind, statement.code = "internal_call", internal[1]
        text = _ENUMERATOR.sub(r"\1", text[internal.end() :])
    else:
        callee_text, _, text = text.partition(", ")
        # GCC 16 has builtins whose names end in a space.
        callee = operands.parse(callee_text.replace(" D_", "D_"))
        # GCC 11 prints no `&` before a callee.
        statement.callee = callee.parts[0] if callee.kind == "addr_expr" else callee

    if text.startswith("NULL, "):
        statement.inputs = operands.parse_list(text.removeprefix("NULL, "))
    elif text != "NULL":
        result, *statement.inputs = operands.parse_list(text)
        statement.results = [result]
    if statement.inputs and statement.inputs[-1].kind == "argument_pack":
        statement.inputs.pop()
    return statement


def _return(text: str, operands: OperandParser) -> Statement:
    value = _inside(text)
    return Statement("return", "return", [], [] if value == "NULL" else [operands.parse(value)])


def _goto(text: str, operands: OperandParser) -> Statement:
    return Statement("goto", "goto", [], [operands.parse(_inside(text))])


def _phi(text: str, operands: OperandParser) -> Statement:
    result, *rest = _PHI_SOURCE.split(_inside(text, ");").removesuffix(", "))
    inputs = [operands.parse(value) for value in rest[1::2]]
    sources = tuple(map(int, rest[0::2]))
    return Statement("phi", "phi", [operands.parse(result)], inputs, sources=sources)


def _switch(text: str, operands: OperandParser) -> Statement:
    index, found, rest = _inside(text, "; }").partition(_SWITCH_INDEX_END)
    if not found:
        raise NotUnderstood(text)
    cases = []
    for piece in ("default: " + rest).split("; "):
        case = _CASE.fullmatch(piece)
        if case is None:
            raise NotUnderstood(text)
        low, high, label = case.groups()
        bounds = (operands.parse(low), operands.parse(high or low)) if low else None
        cases.append(Case(label, bounds))
    return Statement("switch", "switch", [], [operands.parse(index)], cases=tuple(cases))


def _without_operands(kind: str) -> Callable[[str, OperandParser], Statement]:
    return lambda text, operands: Statement(kind, kind, [], [])


_PARSERS: dict[str, Callable[[str, OperandParser], Statement]] = {
    "gimple_assign": _assignment,
    "gimple_cond": _condition,
    "gimple_call": _call,
    "gimple_return": _return,
    "gimple_goto": _goto,
    "gimple_phi": _phi,
    "gimple_switch": _switch,
    "gimple_resx": _without_operands("resx"),
    "gimple_eh_dispatch": _without_operands("eh_dispatch"),
    "gimple_transaction": _without_operands("transaction"),
}
