"""Writes a function's body as C. What has not changed keeps the user's own text."""

import re
from collections import Counter
from collections.abc import Container, Iterator

from .c_tree import Block, Expr, Stmt, Variable, memoised

# Marks in printed text, which `with_names` and `with_line_numbers` resolve.
MARKS = re.compile("[\x01-\x05]")
_TEMPORARY = re.compile("([\x01\x02])(\\w+) (\\d+)\x03")
_SPLICE = re.compile(r"\\[ \t]*\n")
_LINE = re.compile("\x04(\\d+)\x05")

_COMMA, _ASSIGNMENT, _CONDITIONAL, _PREFIX, _POSTFIX = 0, 1, 2, 13, 14
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_BINARY = {word: level for level, words in enumerate(_LEVELS, 3) for word in words.split()}
# GCC's -Wparentheses wants these to bracket any other operator under them.
_EASILY_MISREAD = ("|", "^", "&", "<<", ">>")
_PRECEDENCE = {
    "comma": _COMMA, "assign": _ASSIGNMENT, "conditional": _CONDITIONAL, "unary": _PREFIX,
    "cast": _PREFIX, "deref": _PREFIX, "address": _PREFIX, "increment": _PREFIX,
}  # fmt: skip


def declared_name(variable: Variable) -> str:
    is_temporary = variable.storage == "temporary"
    return f"\x02{variable.name} {variable.serial}\x03" if is_temporary else variable.name


def line_mark(line: int) -> str:
    return f"\x04{line}\x05"


def with_names(text: str, taken: Container[str]) -> str:
    """Numbers temporaries in the order of their declarations, whichever step made them."""
    names: dict[str, str] = {}
    counts: Counter[str] = Counter()

    def resolve(found: re.Match[str]) -> str:
        mark, stem, serial = found.groups()
        if mark == "\x02":
            counts[stem] += 1
            while f"{stem}{counts[stem]}" in taken:
                counts[stem] += 1
            names[serial] = f"{stem}{counts[stem]}"
        return names[serial]

    return _TEMPORARY.sub(resolve, text)


def with_line_numbers(text: str) -> str:
    rows = []
    for row in text.split("\n"):
        pending, *marked = _LINE.split(row)
        current = None
        for number, rest in zip(marked[::2], marked[1::2], strict=True):
            if current not in (None, number):
                rows.append(pending)
                pending = ""
            if current != number:
                rows.append(f"#line {number}")
            current, pending = number, pending + rest
        rows.append(pending)
    return "\n".join(rows)


def summary(expr: Expr) -> str:
    text = " ".join(_TEMPORARY.sub(r"\2", _LINE.sub("", code(expr))).split())
    return f"`{text}`" if len(text) <= 48 else f"`{text[:45]}...`"


@memoised
def code(expr: Expr) -> str:
    if expr.macro:
        return expr.macro
    if expr.variable:
        return declared_name(expr.variable).replace("\x02", "\x01")
    text, operands = expr.text, expr.operands
    match expr.kind:
        case "binary" | "logical":
            left, right = operands
            return f"{_operand(expr, left, 0)} {text} {_operand(expr, right, 1)}"
        case "assign":
            return f"{_at(operands[0], _PREFIX)} {text} {_at(operands[1], _ASSIGNMENT)}"
        case "conditional":
            test, chosen, other = (_at(operand, _CONDITIONAL + 1) for operand in operands)
            return f"{test} ? {chosen} : {other}"
        case "comma":
            return ", ".join(_at(operand, _ASSIGNMENT) for operand in operands)
        case "cast":
            return f"({text}){_at(operands[0], _PREFIX)}"
        case "index":
            return f"{_at(operands[0], _POSTFIX)}[{code(operands[1])}]"
        case "member":
            return _at(operands[0], _POSTFIX) + text
        case "call":
            arguments = ", ".join(_at(operand, _ASSIGNMENT) for operand in operands[1:])
            return f"{_at(operands[0], _POSTFIX)}({arguments})"
        case "increment" if text[0] == "p":
            return _at(operands[0], _POSTFIX) + text[1:]
        case "unary" | "deref" | "address" | "increment":
            operand = _at(operands[0], _PREFIX)
            return f"{text}({operand})" if operand[0] == text[0] != "*" else text + operand
    return text


def _precedence(expr: Expr) -> int:
    if expr.is_bracketed or (expr.kind == "increment" and expr.text[0] == "p"):
        return _POSTFIX
    if expr.kind in ("binary", "logical"):
        return _BINARY[expr.text]
    if expr.kind == "constant" and expr.text.startswith(("sizeof", "_Alignof", "__alignof")):
        return _PREFIX
    return _PRECEDENCE.get(expr.kind, _POSTFIX)


def _at(expr: Expr, level: int) -> str:
    return code(expr) if _precedence(expr) >= level else f"({code(expr)})"


def _operand(parent: Expr, operand: Expr, side: int) -> str:
    level = _BINARY[parent.text] + side
    if parent.text in _EASILY_MISREAD and operand.text != parent.text:
        level = _PREFIX
    elif parent.text == "||" and operand.text == "&&":
        level = _BINARY["|"]
    elif _BINARY[parent.text] in (_BINARY["=="], _BINARY["<"]):
        level = _POSTFIX if operand.text == "!" else _BINARY["<<"]
    return _at(operand, level)


def _test(expr: Expr | None) -> str:
    if expr is None:
        return ""
    return _at(expr, _CONDITIONAL) if expr.kind == "assign" else code(expr)


def _declarator(statement: Stmt) -> str:
    value = f" = {_at(statement.expr, _ASSIGNMENT)}" if statement.expr else ""
    return statement.declarator + value


@memoised
def _head(statement: Stmt) -> str:
    kind, expr = statement.kind, statement.expr
    match kind:
        case "declare":
            return f"{statement.text} {_declarator(statement)};"
        case "evaluate":
            return f"{code(expr) if expr else ''};"
        case "if" | "switch" | "while":
            return f"{kind} ({_test(expr)})"
        case "for":
            first = _head(statement.init[0]) if statement.init else ";"
            init = ", ".join([first[:-1], *map(_declarator, statement.init[1:])])
            step = code(statement.step) if statement.step else ""
            return f"for ({init};{f' {_test(expr)}'.rstrip()};{f' {step}'.rstrip()})"
        case "return":
            return f"return {code(expr)};" if expr else "return;"
        case "break" | "continue":
            return f"{kind};"
        case "goto":
            return f"goto {statement.text};"
        case "label" | "case":
            return f"{statement.text}:"
        case "macro" | "directive":
            return statement.text
    return "do" if kind == "do" else ""


@memoised
def shape(statement: Stmt) -> str:
    if statement.kind == "macro" or not (statement.body or statement.otherwise or statement.expr):
        return _head(statement) or "{}"
    body, otherwise = ("".join(map(shape, part)) for part in (statement.body, statement.otherwise))
    test = _test(statement.expr) if statement.kind == "do" else ""
    return f"{_head(statement)}{min(statement.unrolled, 2)}{{{body}}}{{{otherwise}}}{test}"


class Printer:
    def __init__(self, indent: str) -> None:
        self._indent = indent

    def rows(self, block: Block, margin: str) -> Iterator[str]:
        at = 0
        while at < len(block):
            statement, origin = block[at], block[at].origin
            comments = (
                origin.before[1:] if at == 0 and origin.before[:1] == ("",) else origin.before
            )
            yield from (_indented(comment, margin) for comment in comments)
            count = origin.part[1]
            parts = [(each.origin.text, each.origin.part) for each in block[at : at + count]]
            as_written = [(origin.text, (k, count)) for k in range(count)]
            if origin.text is not None and parts == as_written:
                rows = [_indented(origin.text, margin)]
                at += count
            else:
                at += 1
                rows = list(self._statement(statement, block[at : at + 1], margin))
            after = block[at - 1].origin.after
            yield from rows[:-1]
            yield rows[-1] + _indented(after, margin).removeprefix(margin)

    def _statement(self, statement: Stmt, following: Block, margin: str) -> Iterator[str]:
        kind, head = statement.kind, _head(statement)
        if statement.unrolled == 1:
            yield f"{margin}#pragma GCC unroll 1"
        if kind in ("label", "case"):
            is_followed = following and following[0].kind not in ("declare", "macro", "directive")
            empty_statement = "" if is_followed and following[0].unrolled != 1 else ";"
            yield margin.removesuffix(self._indent) + head + empty_statement
        elif kind == "directive":
            yield head
        elif kind == "if":
            yield from self._if(statement, margin + head, margin)
        elif kind in ("for", "while") and _is_one_liner(statement.body):
            yield margin + head
            yield from self.rows(statement.body, margin + self._indent)
        elif kind in ("block", "switch", "for", "while", "do"):
            yield margin + f"{head} {{".lstrip()
            yield from self.rows(statement.body, margin + self._indent)
            yield margin + (f"}} while ({_test(statement.expr)});" if kind == "do" else "}")
        else:
            yield _indented(head, margin)

    def _if(self, statement: Stmt, opening: str, margin: str) -> Iterator[str]:
        body, otherwise, inner = statement.body, statement.otherwise, margin + self._indent
        is_bare = _is_one_liner(body) and (not otherwise or _is_one_liner(otherwise))
        yield opening if is_bare else f"{opening} {{"
        yield from self.rows(body, inner)
        chained = otherwise[0] if len(otherwise) == 1 and otherwise[0].kind == "if" else None
        if chained and not (chained.origin.before or chained.origin.after):
            yield from self._if(chained, f"{margin}}} else {_head(chained)}", margin)
            return
        if otherwise:
            yield margin + ("else" if is_bare else "} else {")
            yield from self.rows(otherwise, inner)
        if not is_bare:
            yield margin + "}"


def _is_one_liner(body: Block) -> bool:
    simple = ("evaluate", "break", "continue", "return", "goto")
    return len(body) == 1 and body[0].kind in simple and not any(body[0].origin.before)


def _indented(text: str, margin: str) -> str:
    if _SPLICE.search(text):  # The spaces could end up inside a string.
        return margin + text
    return "\n".join(row if row[:1] in ("", "#") else margin + row for row in text.split("\n"))
