"""Defines C's types, and tells when two of them are compatible."""

from dataclasses import dataclass, field, replace

INTEGRAL = frozenset(("integer", "boolean", "enum"))
ARITHMETIC = INTEGRAL | {"float", "complex", "fixed"}
NO_QUALIFIERS: frozenset[str] = frozenset()


@dataclass(slots=True, eq=False)
class Member:
    name: str
    type: "CType"
    offset: int | None = None
    """The offset is in bytes. A bit-field has none."""
    is_padding: bool = False


@dataclass(slots=True, eq=False)
class Record:
    """Identifies a struct, union or enum, which is completed after its first mention."""

    members: list[Member] = field(default_factory=list)
    size: int | None = None
    alignment: int | None = None


@dataclass(slots=True, eq=False)
class CType:
    """A type's `kind` is as in `type_kind`, or "unknown" if only the target's GCC knows it."""

    kind: str
    name: str = ""
    own_size: int | None = None
    precision: int | None = None
    unsigned: bool = False
    element: "CType | None" = None
    """The element is also what a function returns, and what an enum is compatible with."""
    length: int | None = None
    record: Record | None = None
    parameters: "tuple[CType, ...] | None" = None
    variadic: bool = False
    qualifiers: frozenset[str] = NO_QUALIFIERS
    own_alignment: int | None = None

    @property
    def size(self) -> int | None:
        if self.kind == "array":
            each = self.element.size if self.element else None
            return None if each is None or self.length is None else each * self.length
        return (
            self.record.size if self.kind in ("struct", "union") and self.record else self.own_size
        )

    @property
    def alignment(self) -> int | None:
        if self.own_alignment is None and self.kind == "array" and self.element:
            return self.element.alignment
        return self.own_alignment or (self.record.alignment if self.record else None)

    def qualified(self, qualifiers: frozenset[str]) -> "CType":
        if qualifiers <= self.qualifiers:
            return self
        element = self.element
        if self.kind == "array" and element:
            element = element.qualified(qualifiers)
        return replace(self, qualifiers=self.qualifiers | qualifiers, element=element)

    def unqualified(self) -> "CType":
        return replace(self, qualifiers=NO_QUALIFIERS) if self.qualifiers else self

    def member(self, name: str) -> Member | None:
        """Finds a member, also inside anonymous members."""
        for member in self.record.members if self.record else ():
            if member.name == name:
                return member
            if not member.name and (inner := member.type.member(name)):
                known = member.offset is not None and inner.offset is not None
                offset = (member.offset or 0) + (inner.offset or 0) if known else None
                return Member(name, inner.type, offset)
        return None

    def wrap(self, value: int) -> int:
        if self.kind == "boolean":
            return int(value != 0)
        bits = self.precision or 64
        value &= (1 << bits) - 1
        return value - (1 << bits) if not self.unsigned and value >> (bits - 1) else value


UNKNOWN = CType("unknown")
VOID = CType("void", "void", own_alignment=1)


def array_of(element: CType, length: int | None) -> CType:
    return CType("array", element=element, length=length, qualifiers=element.qualifiers)


def compatible(a: CType, b: CType, with_qualifiers: bool = True) -> bool:
    if with_qualifiers and a.kind != "array" and a.qualifiers != b.qualifiers:
        return False
    if {a.kind, b.kind} == {"enum", "integer"}:
        a, b = (a.element or a, b) if a.kind == "enum" else (a, b.element or b)
    if a.kind != b.kind or a.record is not b.record:
        return False
    if a.record is not None:
        return True
    if a.element is None or b.element is None:
        return (a.name, a.precision, a.unsigned) == (b.name, b.precision, b.unsigned)
    if None not in (a.length, b.length) and a.length != b.length:
        return False
    if a.parameters is not None and b.parameters is not None:
        if (len(a.parameters), a.variadic) != (len(b.parameters), b.variadic):
            return False
        if not all(
            compatible(p, q, False) for p, q in zip(a.parameters, b.parameters, strict=True)
        ):
            return False
    return compatible(a.element, b.element, a.kind == "pointer" or with_qualifiers)
