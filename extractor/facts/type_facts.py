"""States types, each once in a unit, whichever front end meets them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .fact_columns import FactWriter

if TYPE_CHECKING:
    from ..toolchain.dwarf import Entry

_UNKNOWN = -1


@dataclass(slots=True, eq=False)
class Type:
    """Stands for a type without its typedef names and qualifiers. Equal types are one object."""

    kind: str
    name: str = ""
    width: int | None = None
    unsigned: bool = False
    element: "Type | None" = None
    length: int | None = None
    entry: "Entry | None" = None
    """The members of a struct or union are in this entry of the debug dump."""


Members = Callable[[Type], list[tuple[str, Type]]]


class TypeFacts:
    """A struct, union or enum is known by its declaration, and any other type by its parts."""

    def __init__(self, out: FactWriter) -> None:
        self._out = out
        self.stated: dict[Type, int] = {}
        self._by_parts: dict[tuple[object, ...], int] = {}
        self._pending: list[Type] = []
        self._names: dict[int | None, str] = {None: ""}

    def adopt(self, untagged: Iterable[tuple[Any, ...]]) -> None:
        """Takes the types that an earlier front end has stated and identified by itself."""
        self._names |= {entity: name for name, entity in self._out.shared.items()}
        for entity, kind, name, width, unsigned, element, length in untagged:
            width, length = (None if n == _UNKNOWN else n for n in (width, length))
            self._by_parts[kind, name, width, bool(unsigned), element or None, length] = entity
            self._names.setdefault(entity, f"{kind} {name}")

    def entity(self, of: Type, members: Members) -> int:
        """States a type and, without recursion through members, all those that it is made of."""
        result = self.stated.get(of) or self._state(of, members)
        while self._pending:
            owner = self._pending.pop()
            for position, (name, member) in enumerate(members(owner), 1):
                entity = self.stated.get(member) or self._state(member, members)
                self._out.add("type_field", self.stated[owner], position, name, entity)
        return result

    def _state(self, of: Type, members: Members) -> int:
        out = self._out
        inner = of.element
        element = (self.stated.get(inner) or self._state(inner, members)) if inner else None
        is_tagged = of.kind in ("struct", "union", "enum")
        parts = (
            (of,) if is_tagged else (of.kind, of.name, of.width, of.unsigned, element, of.length)
        )
        if parts in self._by_parts:
            return self.stated.setdefault(of, self._by_parts[parts])
        entity = self.stated[of] = self._by_parts[parts] = out.shared_entity()
        fields = (of.entry is None, *(name for name, _ in members(of))) if is_tagged else ()
        width, length = (_UNKNOWN if n is None else n for n in (of.width, of.length))
        name = (of.kind, of.name, width, int(of.unsigned), length, *fields, self._names[element])
        self._names[entity] = " ".join(map(str, name))
        out.identify(entity, self._names[entity])
        out.add("type_kind", entity, of.kind)
        if of.name:
            out.add("type_name", entity, of.name)
        if of.width is not None and of.width < 2**63:
            out.add("type_width", entity, of.width)
        if of.unsigned:
            out.add("unsigned_type", entity)
        if element:
            out.add("type_element", entity, element)
        if of.length is not None and of.length < 2**63:
            out.add("type_length", entity, of.length)
        if is_tagged:
            self._pending.append(of)
        return entity
