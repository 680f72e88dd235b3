"""Parses the operands of GIMPLE statements."""

import re
from collections.abc import Callable, Container

from .dump_syntax import NotUnderstood, Operand

# Names that GCC makes up hold dots and dollars: FRAME.13, s$len, *.LC0.
# Listing all but \w, `$.*\` and non-ASCII characters is many times quicker to compile.
NAME = r"[^\x00-#%-)+,\-/:-@\[\]^`{-\x7f]"
STRING = r'"(?:[^"\\]|\\.)*"'

_DECLARATION = re.compile(rf"({NAME}*?)([DCL])_(\d+)(?:ptD\.\d+)?(?![\w$]|\.\d|\((?:D|ab)\))")
_SSA_NAME = re.compile(rf"({NAME}*|<retval>)_(\d+)(?:\(D\))?(?:\(ab\))?(?![\w$])")
_NAMELESS_LABEL = re.compile(r"[LD]\d+\b")
_INTEGER = re.compile(r"(-?(?:0x[0-9a-f]+|\d+))(u?)(l{0,2})(?:\(OVF\))?(?![\w]|\.\d)")
_REAL = re.compile(r"(?: ?overflow)? ?(-?(?:\d+\.\d+(?:e[-+]\d+)?|Inf\b|Nan\b)|-?\d+E[-+]\d+)")
_STRING = re.compile(STRING)
_ASM_CONSTRAINT = re.compile(rf"(?:{STRING} )+")
_COMPARISON = re.compile(r" (u?[<>]=?|u?==|!=|<>|ord|unord) ")
_ALIGNMENT = re.compile(r", \d+$")
_CLOBBER = re.compile(r"\{CLOBBER(?:\(\w+\))?\}")
_DESIGNATOR = re.compile(rf"\.{NAME}+=|\[[^\]]*\]=")
_CLIQUE = re.compile(r" clique \d+ base \d+|, \d+:\d+")
_BRACKET = re.compile(r"[][(){}<>]")
_KEYWORD = re.compile(
    r"_Literal \(|__MEM <|MEM(?= <|\[)|__BIT_FIELD_REF <|__VIEW_CONVERT <|__real |__imag "
    r"|__complex__ \(|WITH_SIZE_EXPR <|POLY_INT_CST \[|<retval>(?!_)|__builtin_va_arg_pack \(\)"
    r"|[&(]"
)
_COMPARISON_CODES = {
    "<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne", "<>": "ltgt",
    "u<": "unlt", "u<=": "unle", "u>": "ungt", "u>=": "unge", "u==": "uneq",
    "ord": "ordered", "unord": "unordered",
}  # fmt: skip
_SUFFIX_TYPES = {"": "int", "l": "long int", "ll": "long long int"}
_SUFFIX_TYPES |= {"u": "unsigned int", "ul": "long unsigned int", "ull": "long long unsigned int"}


class OperandParser:
    """Parses the operands of one function.

    `pD_5` is version 5 of a variable `pD`, or the declaration `p` with uid 5. The function's
    own `variables` (names) and `declarations` (as printed) tell which.
    """

    def __init__(
        self, known: dict[str, Operand], variables: Container[str], declarations: Container[str]
    ) -> None:
        self._known = known
        self._variables = variables
        self._declarations = declarations
        self._text = ""
        self._at = 0

    def parse(self, text: str) -> Operand:
        found = self._known.get(text) or self._plain_ssa_name(text)
        if found is None:
            self._text, self._at = text, 0
            found = self._expression()
            self._expect_end()
        return found

    def parse_list(self, text: str, constraints: bool = False) -> list[Operand]:
        """Parses operands with commas between them; an asm's each follow their `constraints`."""
        known = self._known
        operands = []
        # Most operands have been seen before or are SSA names, and hold no comma.
        start = 0
        for piece in text.split(", "):
            found = known.get(piece) or self._plain_ssa_name(piece)
            if found is None:
                break
            operands.append(found)
            start += len(piece) + 2
        else:
            return operands
        self._text, self._at = text, start
        while True:
            if constraints:
                self._match(_ASM_CONSTRAINT)
            operands.append(self._expression())
            if not self._accept(", "):
                self._expect_end()
                return operands

    def _plain_ssa_name(self, text: str) -> Operand | None:
        name, separator, version = text.rpartition("_")
        is_name = not name or name == ".MEM" or (name in self._variables and name[-1] not in "DCL")
        if not (is_name and separator and version.isdecimal()):
            return None
        kind = "memory_state" if name == ".MEM" else "ssa_name"
        found = self._known[text] = Operand(kind, text, (), name, int(version))
        return found

    def _expression(self) -> Operand:
        start = self._at
        left = self._operand()
        comparison = self._match(_COMPARISON)
        if comparison is None:
            return left
        code = _COMPARISON_CODES[comparison[1]] + "_expr"
        return self._make(start, code, (left, self._operand()), type_text="_Bool")

    def _operand(self) -> Operand:
        start = self._at
        operand = self._primary()
        text = self._text
        while self._at < len(text) and text[self._at] in "-.[":
            if self._accept("["):
                index = self._operand()
                kind = "array_range_ref" if self._accept(" ...") else "array_ref"
                self._expect("]")
                self._skip_layout()
                operand = self._make(start, kind, (operand, index))
                continue
            if self._accept("->"):
                operand = self._intern(Operand("mem_ref", "*" + operand.text, (operand,)))
            else:
                self._expect(".")
            member = self._require(_DECLARATION)
            self._skip_layout()
            operand = self._make(start, "component_ref", (operand,), member[1], int(member[3]))
        return operand

    def _primary(self) -> Operand:
        start = self._at
        if keyword := self._match(_KEYWORD):
            return _KEYWORD_PARSERS[keyword[0]](self, start)
        first = self._text[start : start + 1]
        if first == '"':
            return self._make(start, "string_cst", value=self._require(_STRING)[0][1:-1])
        if first.isdigit() or first in " -":
            if real := self._match(_REAL):
                return self._make(start, "real_cst", value=float(real[1]))
            return self._integer(start, "")
        return self._name(start)

    def _name(self, start: int) -> Operand:
        found = _DECLARATION.match(self._text, start)
        if found and (found[0] in self._declarations or found[1] + found[2] not in self._variables):
            self._at = found.end()
            kind = {"D": "decl", "C": "const_decl", "L": "label_decl"}[found[2]]
            return self._make(start, kind, name=found[1], number=int(found[3]))
        if found := self._match(_SSA_NAME):
            kind = "memory_state" if found[1] == ".MEM" else "ssa_name"
            return self._make(start, kind, name=found[1], number=int(found[2]))
        self._require(_NAMELESS_LABEL)
        return self._make(start, "label_decl")

    def _integer(self, start: int, type_text: str) -> Operand:
        found = self._require(_INTEGER)
        type_text = type_text or _SUFFIX_TYPES[found[2] + found[3]]
        return self._make(start, "integer_cst", type_text=type_text, value=int(found[1], 0))

    def _literal(self, start: int) -> Operand:
        type_text = self._until(")")
        self._accept(" ")
        if self._match(_CLOBBER):
            return self._make(start, "clobber", type_text=type_text)
        if self._accept("{ "):
            self._until("}")
            return self._make(start, "vector_cst", type_text=type_text)
        if not self._accept("{"):
            return self._integer(start, type_text)
        elements = []
        while not self._accept("}"):
            self._match(_DESIGNATOR)
            elements.append(self._operand())
            self._accept(", ")
        return self._make(start, "constructor", tuple(elements), type_text=type_text)

    def _memory(self, start: int) -> Operand:
        type_text = _ALIGNMENT.sub("", self._until(">"))
        self._expect(" (")
        if self._accept("("):
            self._until(")")
        parts, offset = self._address_terms()
        self._expect(")")
        # GCC prints both kinds alike when there is no index; the statement's code then tells.
        kind = "mem_ref" if len(parts) == 1 else "target_mem_ref"
        return self._make(start, kind, parts, number=offset, type_text=type_text)

    def _target_memory(self, start: int) -> Operand:
        type_text = ""
        if self._accept(" <"):
            type_text = self._until(">")
            self._expect(" ")
        self._expect("[(")
        pointer_text = self._until(")")
        parts, offset = self._address_terms()
        self._expect("]")
        type_text = type_text or pointer_text.rpartition(" *")[0]
        return self._make(start, "target_mem_ref", parts, number=offset, type_text=type_text)

    def _address_terms(self) -> tuple[tuple[Operand, ...], int]:
        """Parses `base + offset + index * step`, giving the base and indices, and the offset."""
        parts, offset = [self._operand()], 0
        while self._accept(" + "):
            term = self._operand()
            if self._accept(" * "):
                self._match(_INTEGER)  # GCC 16 prints nothing for a step of 1.
                parts.append(term)
            elif isinstance(term.value, int):
                offset = term.value
            else:
                parts.append(term)
        self._match(_CLIQUE)
        return tuple(parts), offset

    def _bit_field(self, start: int) -> Operand:
        type_text = _ALIGNMENT.sub("", self._until(">"))
        self._expect(" (")
        whole = self._operand()
        self._until(")")
        return self._make(start, "bit_field_ref", (whole,), type_text=type_text)

    def _view(self, start: int) -> Operand:
        type_text = self._until(">")
        self._expect("(")
        inner = self._operand()
        self._expect(")")
        return self._make(start, "view_convert_expr", (inner,), type_text=type_text)

    def _sized(self, start: int) -> Operand:
        inner = self._operand()
        self._expect(", ")
        size = self._operand()
        self._expect(">")
        return self._make(start, "with_size_expr", (inner, size))

    def _parenthesised(self, start: int) -> Operand:
        inner = self._expression()
        self._expect(")")
        return inner

    def _prefixed(self, start: int, kind: str) -> Operand:
        return self._make(start, kind, (self._operand(),))

    def _opaque(self, start: int, kind: str, closer: str) -> Operand:
        self._until(closer)
        return self._make(start, kind)

    def _skip_layout(self) -> None:
        """Skips the `{lb: 0 sz: n}` or `{off: n}` of an object whose layout is not constant."""
        if self._accept("{"):
            self._until("}")

    def _until(self, closer: str) -> str:
        """Consumes through the `closer` of a bracket that is open, giving the text inside."""
        depth = angles = 0
        for bracket in _BRACKET.finditer(self._text, self._at):
            character = bracket[0]
            if character == closer and depth == 0 and (closer != ">" or angles == 0):
                inside = self._text[self._at : bracket.start()]
                self._at = bracket.end()
                return inside
            if character not in "<>":
                depth += 1 if character in "([{" else -1
            elif depth == 0:  # Array bounds may hold `->` and `<<`.
                angles += 1 if character == "<" else -1
        raise NotUnderstood(self._text)

    def _make(
        self,
        start: int,
        kind: str,
        parts: tuple[Operand, ...] = (),
        name: str = "",
        number: int = 0,
        type_text: str = "",
        value: int | float | str | None = None,
    ) -> Operand:
        text = self._text[start : self._at]
        return self._intern(Operand(kind, text, parts, name, number, type_text, value))

    def _intern(self, operand: Operand) -> Operand:
        return self._known.setdefault(operand.text, operand)

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._at)
        if found:
            self._at = found.end()
        return found

    def _require(self, pattern: re.Pattern[str]) -> re.Match[str]:
        found = self._match(pattern)
        if found is None:
            raise NotUnderstood(self._text)
        return found

    def _accept(self, token: str) -> bool:
        if self._text.startswith(token, self._at):
            self._at += len(token)
            return True
        return False

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise NotUnderstood(self._text)

    def _expect_end(self) -> None:
        if self._at != len(self._text):
            raise NotUnderstood(self._text)


_KEYWORD_PARSERS: dict[str, Callable[[OperandParser, int], Operand]] = {
    "_Literal (": OperandParser._literal,
    "__MEM <": OperandParser._memory,
    "MEM": OperandParser._target_memory,
    "__BIT_FIELD_REF <": OperandParser._bit_field,
    "__VIEW_CONVERT <": OperandParser._view,
    "WITH_SIZE_EXPR <": OperandParser._sized,
    "(": OperandParser._parenthesised,
    "&": lambda parser, start: parser._prefixed(start, "addr_expr"),
    "__real ": lambda parser, start: parser._prefixed(start, "realpart_expr"),
    "__imag ": lambda parser, start: parser._prefixed(start, "imagpart_expr"),
    "__complex__ (": lambda parser, start: parser._opaque(start, "complex_cst", ")"),
    "POLY_INT_CST [": lambda parser, start: parser._opaque(start, "poly_int_cst", "]"),
    "<retval>": lambda parser, start: parser._make(start, "result_decl", name="<retval>"),
    "__builtin_va_arg_pack ()": lambda parser, start: parser._make(start, "argument_pack"),
}
