"""Follows `getelementptr`s to what they select, so that a load names `p->items[i]` and no number.

The schema has arithmetic on pointers as instructions, and members and elements as operands.
"""

from collections.abc import Iterable
from typing import NamedTuple

from .ir_module import Module
from .ir_syntax import Instruction, Typed, split, typed

SUM = " sum"
"""A `getelementptr`'s name with this suffix names the pointer that its first index leads to."""


class Whole(NamedTuple):
    name: str
    type: str


class Memory(NamedTuple):
    """Stands for what lies some bytes after a pointer, or after the start of a whole."""

    base: Typed | Whole
    offset: int
    type: str


class Piece(NamedTuple):
    whole: "Reference"
    choice: Typed | str
    type: str


Reference = Whole | Memory | Piece
Target = Memory | Piece
"""A target is what a pointer points to. A `Memory` has no type yet while it is a target."""


class Pointers:
    def __init__(self, module: Module) -> None:
        self._module, self._shape = module, module.types.shape
        self.targets: dict[str, Target] = {}
        self.sums: dict[str, tuple[Typed, Typed, int]] = {}
        """Holds the pointer, index and size of each `getelementptr` that adds a scaled index."""

    def add_slot(self, name: str, of: str) -> None:
        self.targets[name] = Memory(Whole(name, of), 0, "")

    def add_copy(self, name: str, pointer: Typed) -> None:
        self.targets[name] = self.target(pointer)

    def add_indexing(self, instruction: Instruction) -> bool:
        """Follows a `getelementptr`, unless it makes a vector or steps by an unknown size."""
        return self._index(instruction.name, instruction.type, instruction.operands)

    def target(self, pointer: Typed) -> Target:
        text = pointer[1]
        if text not in self.targets and text[0] != "%":
            self._add_constant(pointer)
        return self.targets.get(text) or Memory(pointer, 0, "")

    def reference(self, pointer: Typed, of: str) -> Reference:
        target = self.target(pointer)
        if isinstance(target, Memory):
            base = target.base
            is_whole = isinstance(base, Whole) and not target.offset and base.type == of
            if isinstance(base, Whole) and base.type == "function":
                return Memory(("ptr", f"code({base.name})"), target.offset, of)
            return base if is_whole and isinstance(base, Whole) else Memory(base, target.offset, of)
        piece = target
        while piece.type != of:  # LLVM leaves out the indices that are 0.
            shape = self._shape(piece.type)
            if shape.kind == "union":
                return Piece(piece, of, of)
            if not (inner := shape.element or next(iter(shape.fields), "")):
                return Memory(pointer, 0, of)
            piece = Piece(piece, ("i64", "0") if shape.element else "0", inner)
        return piece

    def _add_constant(self, pointer: Typed) -> None:
        text, module = pointer[1], self._module
        if aliasee := module.aliases.get(text):
            self.add_copy(text, (pointer[0], aliasee))
        elif text[0] == "@":
            of = "function" if module.function_named(text) else module.global_named(text).type
            self.targets[text] = Memory(Whole(text, of), 0, "")
        elif text.startswith("getelementptr "):
            first, *operands = split(split(text, " ")[-1][1:-1])
            parts = list(map(typed, operands))
            if all(_integer(index) is not None for _, index in parts[1:]):
                self._index(text, first, parts)
        elif text.startswith("addrspacecast "):
            self.add_copy(text, typed(text.partition("(")[2].rpartition(" to ")[0]))

    def _index(self, name: str, of: str, operands: list[Typed]) -> bool:
        size = self._shape(of).size
        if size is None or any(kind[0] == "<" for kind, _ in operands):
            return False
        pointer, *indices = operands
        start, step = self.target(pointer), _integer(indices[0][1]) if indices else 0
        if step is None and (element := self._element_of_variable(start, of, indices[0])):
            start = element
        elif step is None:
            self.sums[name] = pointer, indices[0], size
            start = Memory((pointer[0], name + SUM), 0, "")
        elif isinstance(start, Memory):
            start = Memory(start.base, _wrapped(start.offset + step * size), "")
        elif step:
            start = Memory(pointer, _wrapped(step * size), "")
        self.targets[name] = start
        if indices[1:]:
            is_own = isinstance(start, Memory) or step != 0
            whole = self.reference((pointer[0], name) if is_own else pointer, of)
            self.targets[name] = self._select(whole, indices[1:])
        return True

    def _element_of_variable(self, start: Target, of: str, index: Typed) -> Piece | None:
        if isinstance(start, Memory) and isinstance(start.base, Whole) and not start.offset:
            shape = self._shape(start.base.type)
            if shape.kind == "array" and shape.element == of:
                return Piece(start.base, index, of)
        return None

    def _select(self, whole: Reference, indices: Iterable[Typed]) -> Piece:
        for index in indices:
            is_element = bool(self._shape(whole.type).element)
            of = self._module.types.part(whole.type, index[1])
            whole = Piece(whole, index if is_element else index[1], of)
        assert isinstance(whole, Piece)
        return whole


def is_constant(reference: Reference) -> bool:
    """Tells whether a reference has the same address throughout a call."""
    while isinstance(reference, Piece):
        if isinstance(reference.choice, tuple) and reference.choice[1][0] == "%":
            return False
        reference = reference.whole
    return isinstance(reference, Whole) or isinstance(reference.base, Whole)


def _integer(text: str) -> int | None:
    return int(text) if text[0] in "-0123456789" else None


def _wrapped(offset: int) -> int:
    return (offset + 2**63) % 2**64 - 2**63
