"""Splits preprocessed GNU C into the tokens that pycparser's grammar expects."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from pycparser import c_ast
from pycparser.c_parser import Coord

WORD = r"[A-Za-z_$\x80-\U0010ffff][0-9A-Za-z_$\x80-\U0010ffff]*"
QUOTED = r""""[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'"""
TOKEN = re.compile(
    rf"[(),;\[\]{{}}]|(?:u8|[uUL])?(?:{QUOTED})|{WORD}|\.?[0-9](?:[eEpP][-+]|[\w.])*"
    r"|->|\+\+|--|&&|\|\||\.\.\.|(?:<<|>>|[-+*/%&|^<>=!])=?|\S"
)
LINE_MARKER = re.compile(r'# (\d+) "((?:[^"\\]|\\.)*)"')
GNU_ATTRIBUTE = "__attribute__"
END = "END"

_PRAGMA = re.compile(r"#\s*pragma\b\s*(.*)")
_INTEGER = re.compile(r"(?:0[xX][0-9a-fA-F]+|0[bBoO][0-7]+|[0-9]+)(?:[uUlLijIJ]|wb|WB)*")
_PUNCTUATION = """
    ... ELLIPSIS <<= LSHIFTEQUAL >>= RSHIFTEQUAL ++ PLUSPLUS -- MINUSMINUS -> ARROW && LAND || LOR
    << LSHIFT >> RSHIFT <= LE >= GE == EQ != NE *= TIMESEQUAL /= DIVEQUAL %= MODEQUAL += PLUSEQUAL
    -= MINUSEQUAL &= ANDEQUAL |= OREQUAL ^= XOREQUAL = EQUALS + PLUS - MINUS * TIMES / DIVIDE % MOD
    | OR & AND ~ NOT ^ XOR ! LNOT < LT > GT ? CONDOP ( LPAREN ) RPAREN [ LBRACKET ] RBRACKET
    { LBRACE } RBRACE , COMMA . PERIOD ; SEMI : COLON
"""
_STANDARD = """
    auto break case char const continue default do double else enum extern float for goto if int
    long register return short signed sizeof static struct switch typedef union unsigned void
    volatile while _Bool _Complex _Generic _Noreturn _Thread_local _Static_assert _Atomic _Alignof
    _Alignas _BitInt __int128 __builtin_va_arg
"""
# A GNU word takes the token type of a standard one that may stand in the same places.
_GNU = {
    "ASM": "__asm __asm__",
    "AUTO": "__auto_type",
    "CONST": "__const __const__",
    "DOUBLE": "_Float16 _Float32 _Float64 _Float128 _Float32x _Float64x _Float128x _Decimal32 "
    "_Decimal64 _Decimal128 _Decimal64x _Fract _Accum _Sat",
    "EXTENSION": "__extension__",
    "INLINE": "__inline __inline__",
    "LOCAL_LABEL": "__label__",
    "NOT": "__real __real__ __imag __imag__",
    "OFFSETOF": "__builtin_offsetof",
    "RESTRICT": "__restrict __restrict__ __seg_fs __seg_gs __attribute __attribute__",
    "SIGNED": "__signed __signed__",
    "TYPEOF": "__typeof __typeof__",
    "TYPEOF_UNQUAL": "__typeof_unqual __typeof_unqual__",
    "VOLATILE": "__volatile __volatile__",
    "_ALIGNOF": "__alignof __alignof__ _Countof",
    "_COMPLEX": "__complex __complex__",
    "_THREAD_LOCAL": "__thread",
    "__INT128": "__int128__",
}
_C23 = {
    "alignas": "_ALIGNAS", "alignof": "_ALIGNOF", "bool": "_BOOL", "constexpr": "CONSTEXPR",
    "false": "BOOL_CONST", "true": "BOOL_CONST", "nullptr": "NULLPTR", "typeof": "TYPEOF",
    "static_assert": "_STATIC_ASSERT", "thread_local": "_THREAD_LOCAL",
    "typeof_unqual": "TYPEOF_UNQUAL",
}  # fmt: skip


@dataclass(frozen=True)
class Dialect:
    """Tells which words are keywords: old code has variables like `bool`, `asm` and `restrict`."""

    gnu: bool = True
    c99: bool = True
    c23: bool = False


@dataclass(slots=True)
class Token:
    type: str
    value: str
    coord: Coord


@dataclass
class Tokens:
    items: list[Token]
    pragmas: dict[int, list[c_ast.Pragma]] = field(default_factory=dict)
    """Pragmas may stand anywhere, so they are kept apart, by the index of the next token."""


@cache
def token_types(dialect: Dialect) -> Mapping[str, str]:
    words = _PUNCTUATION.split()
    types = dict(zip(words[::2], words[1::2], strict=True))
    types |= {word: word.upper() for word in _STANDARD.split()}
    types |= {word: kind for kind, spellings in _GNU.items() for word in spellings.split()}
    if dialect.gnu:
        types |= {"asm": "ASM", "typeof": "TYPEOF", "inline": "INLINE"}
    if dialect.c99:
        types |= {"inline": "INLINE", "restrict": "RESTRICT"}
    return types | _C23 if dialect.c23 else types


def marker_file(spelled: str) -> str:
    return re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], spelled)


def tokenize(text: str, file: str, line: int, dialect: Dialect) -> Tokens:
    """Makes one token of each attribute, and gives no columns, which preprocessing loses."""
    types = token_types(dialect)
    tokens = Tokens([])
    items = tokens.items
    attribute: list[str] = []
    depth = 0
    for row in text.split("\n"):
        if row.startswith("#"):
            if marker := LINE_MARKER.match(row):
                file, line = marker_file(marker[2]), int(marker[1])
                continue
            if pragma := _PRAGMA.match(row):
                found = c_ast.Pragma(pragma[1].strip(), Coord(file, line))
                tokens.pragmas.setdefault(len(items), []).append(found)
        elif row:
            coord = Coord(file, line)
            for value in TOKEN.findall(row):
                kind = types.get(value) or _type_of(value)
                if attribute:
                    attribute.append(value)
                    depth += (value in ("(", "[")) - (value in (")", "]"))
                    if depth == 0:
                        items[-1].value = "".join(map(_spaced, attribute))
                        attribute = []
                elif kind not in _SPECIAL:
                    items.append(Token(kind, value, coord))
                elif kind == "RESTRICT" and value.startswith("__attribute"):
                    attribute = [GNU_ATTRIBUTE]
                    items.append(Token(kind, value, coord))
                elif kind == "LBRACKET" and items and items[-1].type == kind:
                    attribute, depth = ["[", "["], 2
                    items[-1].type = "ATTRIBUTE_BEGIN"
                elif kind != "EXTENSION":
                    items.append(Token(kind, value, coord))
        line += 1
    items += [Token(END, "the end", items[-1].coord if items else Coord(file, line))] * 3
    return tokens


_SPECIAL = frozenset(("RESTRICT", "LBRACKET", "EXTENSION"))


def _spaced(value: str) -> str:
    return value if value in ("(", ")", "[", "]", ":", ",", GNU_ATTRIBUTE) else f" {value}"


def _type_of(value: str) -> str:
    last = value[-1]
    if last == '"':
        return "STRING_LITERAL"
    if last == "'":
        return "CHAR_CONST"
    if value[0] in "0123456789.":
        return "INT_CONST_DEC" if _INTEGER.fullmatch(value) else "FLOAT_CONST"
    return "ID"
