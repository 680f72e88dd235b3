"""Takes a function's name apart. That of C++ is as `nm -C` prints it."""

import re
from functools import lru_cache
from typing import NamedTuple

LAMBDA = "lambda"
HOLDER = "featlog_holder"
"""A snippet's lone method is put in this class, whose base stands for its own class."""

_OPERATOR = (
    r"\boperator\b(?:\(\)|\[\]|\"\" ?\w+| (?:new|delete)(?:\[\])?|<=>|<<=?(?![\w(:])|<<(?=\()"
    r"|>>=?|->\*?|&&|\|\||\+\+|--|[-+*/%&|^!=<>]=?|[~,])"
)
_PIECE = re.compile(rf"\(anonymous namespace\)|{_OPERATOR}|::|->|[\w$~.]+|.", re.DOTALL)
_CLOSURE = re.compile(r"\{lambda|\$_\d+$|'lambda")
_CLOSERS = {"(": ")", "<": ">", "[": "]", "{": "}"}


class NameParts(NamedTuple):
    scopes: tuple[str, ...]
    """Lists the namespaces, classes and functions around it, without any arguments."""
    short: str

    @property
    def is_lambda(self) -> bool:
        return self.short == LAMBDA and self.scopes[-1:] == ("",)

    @property
    def is_special(self) -> bool:
        """Tells whether it is a constructor, a destructor or an assignment."""
        return self.scopes[-1:] == (self.short.removeprefix("~"),) or self.short == "operator="

    @property
    def is_held(self) -> bool:
        """Tells whether it lies in the class that featlog has put around a snippet's method."""
        return any(scope.startswith(HOLDER) for scope in self.scopes)

    @property
    def scope(self) -> str:
        return "::".join(filter(None, self.scopes))


@lru_cache(maxsize=4096)
def name_parts(name: str) -> NameParts:
    """Gives the scopes ("ns", "Stack") and the short name "top" for `int ns::Stack<int>::top()`."""
    parts, closers, has_parameters = [""], list[str](), False
    for piece in _PIECE.findall(name):
        is_conversion = parts[-1].startswith("operator ") or parts[-1] == "operator"
        if closers:
            if piece == closers[-1]:
                closers.pop()
            elif piece in _CLOSERS and not (piece == "<" and closers[-1] == ")"):
                closers.append(_CLOSERS[piece])
        elif piece in _CLOSERS:
            closers.append(_CLOSERS[piece])
            has_parameters |= piece == "(" and bool(parts[-1])
            parts[-1] += "{lambda" if piece == "{" else ""
        elif piece == "::" and (has_parameters or not is_conversion):
            parts.append("")
            has_parameters = False
        elif has_parameters:  # Such as `const`.
            continue
        elif piece == " " and not is_conversion:  # A template's name starts with what it returns.
            parts = parts if parts[-1].startswith("operator") else [""]
        else:
            parts[-1] += piece
    *scopes, short = parts
    scopes = [each for each in scopes if each != "(anonymous namespace)"]
    is_lambda = short == "operator()" and bool(scopes and _CLOSURE.match(scopes[-1]))
    # A lambda's class has no name.
    named = ("" if _CLOSURE.match(each) else each for each in scopes if each != "operator()")
    return NameParts(tuple(named), LAMBDA if is_lambda else short or name)
