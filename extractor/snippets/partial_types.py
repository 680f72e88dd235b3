"""Unifies types that are only partly known. Two that clash stay as they are."""

import re
from enum import Enum, auto

_NARROW = re.compile(r"char|short|[bB]ool|(?<!\d)(?:8|16)(?!\d)")
_REAL = re.compile(r"float|double")


class Kind(Enum):
    FREE = auto()
    FIXED = auto()
    """A fixed type is one that the snippet or a header declares."""
    POINTER = auto()
    FUNCTION = auto()
    RECORD = auto()


class Use(Enum):
    """Lists what the uses of a free type may demand of it, in rising order."""

    ANY = 0
    SCALAR = 1
    NUMBER = 2
    INTEGER = 3


class Term:
    def __init__(
        self, kind: Kind = Kind.FREE, spelling: str = "", target: "Term | None" = None
    ) -> None:
        self.kind = kind
        self.spelling = spelling
        """The spelling is empty if the type has none yet, or none that holds before the snippet."""
        self._target = target
        self.fields: dict[str, Term] = {}
        self.is_defined = False
        self.use = Use.ANY
        self._same: Term | None = None

    def find(self) -> "Term":
        root = self
        while root._same:
            root = root._same
        if root is not self:
            self._same = root
        return root

    @property
    def target(self) -> "Term":
        root = self.find()
        return root._target.find() if root._target else Term(Kind.FIXED)

    def demand(self, use: Use) -> "Term":
        root = self.find()
        root.use = max(root.use, use, key=lambda each: each.value)
        return root

    def become(self, kind: Kind) -> "Term":
        """Gives a free type a shape. A use that shows the shape outweighs any other."""
        root = self.find()
        if root.kind is Kind.FREE:
            root.kind, root._target = kind, None if kind is Kind.RECORD else Term()
        return root

    def pointee(self) -> "Term":
        root = self.become(Kind.POINTER)
        return root if root.kind is Kind.FUNCTION else root.target

    def result(self) -> "Term":
        root = self.become(Kind.FUNCTION)
        return (
            root.target.become(Kind.FUNCTION).target if root.kind is Kind.POINTER else root.target
        )

    def field(self, name: str) -> "Term":
        root = self.become(Kind.RECORD)
        if root.kind is Kind.RECORD and not root.is_defined:
            return root.fields.setdefault(name, Term())
        return root.fields.get(name) or Term(Kind.FIXED)


def pointer_to(target: Term) -> Term:
    return Term(Kind.POINTER, target=target)


def unify(first: Term, second: Term) -> None:
    pending = [(first, second, True)]
    while pending:
        one, other, is_outermost = pending.pop()
        one, other = one.find(), other.find()
        if other.kind is Kind.FREE or (one.kind is other.kind and _is_named(one)):
            one, other = other, one
        if one is other:
            continue
        if one.kind is Kind.FREE:
            _bind(one, other, is_outermost)
        elif one.kind is other.kind and one.kind in (Kind.POINTER, Kind.FUNCTION):
            pending.append((one.target, other.target, False))
            if "void" not in (one.target.spelling, other.target.spelling):
                one._same = other
        elif one.kind is other.kind is Kind.RECORD and not (_is_named(one) or other.is_defined):
            one._same = other
            pending += [
                (x, other.fields.setdefault(name, x), True) for name, x in one.fields.items()
            ]


def _is_named(term: Term) -> bool:
    return term.kind is Kind.RECORD and (bool(term.spelling) or term.is_defined)


def _bind(free: Term, other: Term, is_outermost: bool) -> None:
    if other.kind is Kind.FREE:
        fits = True
        other.demand(free.use)
    elif other.kind is not Kind.FIXED:
        least = Use.SCALAR if other.kind is Kind.RECORD else Use.NUMBER
        fits = free.use.value < least.value and not (other.is_defined and not other.spelling)
    elif is_outermost and _NARROW.search(other.spelling):  # Comparisons with it would be folded.
        fits = False
        free.demand(Use.SCALAR)
    else:
        is_real = bool(_REAL.search(other.spelling))
        fits = other.spelling not in ("", "void") and not (is_real and free.use is Use.INTEGER)
    if fits:
        free._same = other
