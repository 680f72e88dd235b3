"""Finds functions by a name as people type it, without the scopes, arguments and parameters."""

import re
from collections.abc import Collection

from ..errors import FeatlogError, suggest

_OPERATOR = re.compile(r"\boperator ?(\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?)")
_INNERMOST = re.compile(r"<[^<>]*>|\([^()]*\)|\[abi:\w+\]")
_QUALIFIERS = re.compile(r"( const| volatile| &&?| #\d+)+$")
# Letters that no name holds stand for an operator's brackets while the others are removed.
_HIDDEN = str.maketrans("<>()[]", "\1\2\3\4\5\6")


def functions_called(asked: str, names: Collection[str]) -> set[str]:
    """Finds functions: `area` finds `geo::Circle::area() const`, but a whole name wins."""
    if asked in names:
        return {asked}
    ending = re.compile(rf"(?:^|::| ){re.escape(_hidden(asked))}$")
    return {name for name in names if ending.search(_bare(name))}


def no_such_function(asked: str, names: Collection[str]) -> FeatlogError:
    hint = f"; {suggest(asked, list(names))}" if names else ""
    return FeatlogError(f"there is no function `{asked}`{hint}")


def _hidden(name: str) -> str:
    return _OPERATOR.sub(lambda found: f"operator{found[1].translate(_HIDDEN)}", name)


def _bare(name: str) -> str:
    name, count = _hidden(name), 1
    while count:
        name, count = _INNERMOST.subn("", name)
    return _QUALIFIERS.sub("", name.rstrip()).rstrip()
