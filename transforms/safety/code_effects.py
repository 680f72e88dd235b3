"""Finds what code reads, writes and jumps to, and which memory may overlap."""

from collections.abc import Iterable
from typing import NamedTuple

from featlog.extractor.frontends.c_source import CType

from ..c_tree import LOOPS, Expr, Place, Stmt, Through, Variable, memoised

ANYWHERE = Through(None)

_FEW = 8


class Effects(NamedTuple):
    reads: frozenset[Place] = frozenset()
    writes: frozenset[Place] = frozenset()
    mentions: frozenset[Variable] = frozenset()
    pinned: frozenset[Variable] = frozenset()
    """Variables are pinned if they are named in a macro or other text that can't be rewritten."""
    declares: frozenset[Variable] = frozenset()
    traits: frozenset[str] = frozenset()
    """A trait is "observable" (a call or a volatile access), "opaque", "loop", "endless",
    "static", "label", "directive", or a jump or case that belongs to something outside.
    """
    size: int = 0
    samples: tuple[Place, ...] = ()
    """If there are many writes, this holds one of each kind."""

    def has(self, *traits: str) -> bool:
        return not self.traits.isdisjoint(traits)

    @property
    def is_pure(self) -> bool:
        return not self.writes and not self.traits

    @property
    def can_be_entered(self) -> bool:
        return self.has("label", "case")

    @property
    def may_not_finish(self) -> bool:
        return self.has("observable", "endless", "break", "continue", "return", "goto")

    def clobbers(self, other: "Effects") -> bool:
        if not self.writes.isdisjoint(other.reads):
            return True
        writes = self.samples or self.writes
        return any(may_overlap(written, read) for read in other.reads for written in writes)


_NOTHING = Effects()
_ONE_NODE = Effects(size=1)
_UNKNOWN = Effects(frozenset([ANYWHERE]), frozenset([ANYWHERE]), traits=frozenset(["observable"]))


def may_overlap(written: Place, read: Place) -> bool:
    if written == read:
        return True
    if isinstance(written, Variable):
        return isinstance(read, Through) and written.is_exposed and not _is_restricted(read)
    if isinstance(read, Variable):
        is_constant = "const" in read.type.qualifiers
        return read.is_exposed and not is_constant and not _is_restricted(written)
    return ANYWHERE in (written, read) or not (_is_restricted(written) or _is_restricted(read))


def kind_of(place: Place) -> tuple[bool, ...]:
    """Gives all that `may_overlap` asks of a written place that is not the one read."""
    if isinstance(place, Variable):
        return (place.is_exposed,)
    return place == ANYWHERE, _is_restricted(place)


def _is_restricted(place: Through) -> bool:
    return place.pointer is not None and "restrict" in place.pointer.type.qualifiers


def is_volatile(of: CType) -> bool:
    if of.kind == "unknown" or not of.qualifiers.isdisjoint(("volatile", "_Atomic")):
        return True
    if of.kind == "array" and of.element:
        return is_volatile(of.element)
    return of.record is not None and any(is_volatile(each.type) for each in of.record.members)


def effects_of(nodes: Iterable[Expr | Stmt | None]) -> Effects:
    return _merged([effects(node) for node in nodes if node is not None])


@memoised
def effects(node: Expr | Stmt) -> Effects:
    if isinstance(node, Stmt):
        return _of_statement(node)
    return _sealed(node, _merged([_ONE_NODE, *_parts(node)]))


def early_effects(expr: Expr) -> Effects:
    """Gives all that may happen before the last operand has been evaluated."""
    return effects_of(expr.operands) if expr.kind in ("assign", "call") else effects(expr)


def place_of(expr: Expr) -> Place:
    if expr.variable:
        return expr.variable
    if expr.kind == "member" and expr.text[0] == ".":
        return place_of(expr.operands[0])
    return target_of(expr.operands[0]) if expr.kind in ("index", "member", "deref") else ANYWHERE


def target_of(pointer: Expr) -> Place:
    if pointer.type.kind == "array":
        return place_of(pointer)
    if variable := pointer.variable:
        if variable.storage == "parameter" and variable.is_register and not variable.is_assigned:
            return Through(variable)
        return variable.points_into or ANYWHERE
    if pointer.kind == "binary" and pointer.operands[0].type.kind in ("pointer", "array"):
        return target_of(pointer.operands[0])
    return ANYWHERE


def _merged(parts: list[Effects]) -> Effects:
    if len(parts) < 2:
        return parts[0] if parts else _NOTHING
    *columns, sizes, _ = zip(*parts, strict=True)
    reads, writes, mentions, pinned, declares, traits = (
        column[0].union(*column[1:]) if any(column[1:]) else column[0] for column in columns
    )
    samples = {kind_of(place): place for place in writes} if len(writes) > _FEW else {}
    return Effects(
        reads, writes, mentions, pinned, declares, traits, sum(sizes), (*samples.values(),)
    )


def _sealed(expr: Expr, found: Effects) -> Effects:
    return found._replace(pinned=found.mentions) if expr.is_sealed else found


def _parts(expr: Expr) -> list[Effects]:
    match expr.kind:
        case "name" | "index" | "member" | "deref":
            return [_of_address(expr), _access(expr, reads=True, writes=False)]
        case "address":
            return [_of_address(expr.operands[0])]
        case "assign" | "increment":
            target, *rest = expr.operands
            access = _access(target, reads=expr.text != "=", writes=True)
            return [_of_address(target), access, *map(effects, rest)]
        case "constant":
            return [Effects(mentions=effects_of(expr.operands).mentions)]
        case "opaque":
            named = effects_of(expr.operands).mentions
            own = Effects(reads=frozenset(named), mentions=named, traits=frozenset(["opaque"]))
            return [_UNKNOWN, own]
        case "call":
            return [_UNKNOWN, *map(effects, expr.operands)]
    return list(map(effects, expr.operands))


def _of_address(expr: Expr) -> Effects:
    if expr.variable:
        found = Effects(mentions=frozenset([expr.variable]))
    elif expr.kind == "member" and expr.text[0] == ".":
        found = _of_address(expr.operands[0])
    elif expr.kind in ("index", "member", "deref"):
        found = effects_of(expr.operands)
    else:
        found = effects(expr)
    return _sealed(expr, found)


def _access(expr: Expr, reads: bool, writes: bool) -> Effects:
    if expr.type.kind in ("array", "function"):
        return _NOTHING
    place = place_of(expr)
    touched = frozenset([place])
    found = Effects(touched if reads else frozenset(), touched if writes else frozenset())
    if is_volatile(expr.type) or (isinstance(place, Variable) and place.is_volatile):
        return _merged([found, _UNKNOWN])
    return found


def _of_statement(statement: Stmt) -> Effects:
    kind, variable = statement.kind, statement.variable
    inner = (*statement.init, statement.expr, statement.step, *statement.body, *statement.otherwise)
    found = _merged([_ONE_NODE, effects_of(inner)])
    traits = found.traits
    if variable:
        own = frozenset([variable])
        found = _merged([found, Effects(writes=frozenset(own), declares=own)])
        traits |= {"static"} if variable.storage == "static" else set()
        traits |= {"observable"} if variable.is_volatile else set()
    elif kind in LOOPS:
        traits -= {"break", "continue"}
        value = statement.expr.value if statement.expr else 1
        # C lets a loop be assumed to end, unless its condition is constant.
        traits |= {"loop"} if value is None else {"loop", "endless"} if value else set()
    elif kind == "switch":
        traits -= {"break", "case"}
    elif kind == "directive":  # Like a label, it must not be copied, dropped or crossed.
        traits |= {"label", "directive"}
    elif kind == "macro":
        found = found._replace(pinned=found.mentions)
    elif kind in ("break", "continue", "return", "goto", "label", "case"):
        traits |= {kind}
    return found._replace(traits=traits)
