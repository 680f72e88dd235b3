"""Marks up source text for the page, with a few short classes so that the page stays small."""

from functools import cache
from itertools import groupby
from pathlib import Path

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Number, String

from featlog.extractor.project import FORTRAN, LLVM_IR, C, language_of_file

_LEXERS = {C: "c", FORTRAN: "fortran", LLVM_IR: "llvm"}
_FIXED_FORM = (".f", ".for", ".ftn")
_CLASSES = (
    (Comment.Preproc, "d"), (Comment, "c"), (Keyword, "k"), (String, "s"), (Number, "n"),
)  # fmt: skip


def highlighted(text: str, file: str) -> Markup:
    """Gives HTML in which all of `text` is escaped."""
    is_fixed = Path(file).suffix.lower() in _FIXED_FORM
    name = "fortranfixed" if is_fixed else _LEXERS.get(language_of_file(Path(file)) or "", "cpp")
    parts = []
    for kind, run in groupby(_lexer(name).get_tokens(text), key=lambda token: _class_of(token[0])):
        piece = escape("".join(own for _, own in run))
        parts.append(f'<span class="{kind}">{piece}</span>' if kind else piece)
    return Markup("".join(parts).removesuffix("\n"))


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, stripnl=False)


@cache
def _class_of(kind: tuple[str, ...]) -> str:
    return next((name for family, name in _CLASSES if kind in family), "")
