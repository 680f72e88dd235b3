from . import gnu_nodes as gnu_nodes
from .c_lexer import TOKEN as TOKEN, WORD as WORD, Tokens as Tokens, tokenize as tokenize
from .c_scopes import Meanings as Meanings, Symbol as Symbol
from .ctype import (
    ARITHMETIC as ARITHMETIC,
    INTEGRAL as INTEGRAL,
    UNKNOWN as UNKNOWN,
    CType as CType,
    Record as Record,
    compatible as compatible,
)
from .definition_reader import Definition as Definition, Reader as Reader
from .gnu_nodes import Range as Range
from .gnu_parser import GnuParser as GnuParser
from .literals import COMPARISONS as COMPARISONS, fold as fold
from .outline import Item as Item, Outline as Outline
from .preprocessing import check_compiles as check_compiles, preprocess as preprocess
from .target_types import Target as Target
from .token_stream import deep_recursion as deep_recursion
