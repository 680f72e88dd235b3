"""Resolves types, as the GIMPLE dump spells them, to what they are on the target."""

import re
from collections.abc import Mapping

from ...facts.type_facts import Type as Type
from ...toolchain.dwarf import DebugInfo, Entry
from .dump_syntax import Operand, Place
from .qualifiers import declares

INTEGRAL = ("integer", "boolean", "enum")

_UID = re.compile(r"D_\d+\b(?![^{]*\})")
_QUALIFIERS = r"const|volatile|restrict|atomic|\{ref-all\}|<address-space-\d+>"
_OUTER_QUALIFIERS = re.compile(rf"^(?:(?:{_QUALIFIERS}) )+|(?: (?:{_QUALIFIERS}))+$")
_VECTOR = re.compile(r"vector\((.*?)\) (.*)")
_SIZED = re.compile(
    r"<unnamed-(?P<sign>signed|unsigned):(?P<bits>\d+)>|<(?P<truth>signed|unsigned)-boolean:(\d+)>"
    r"|<float:(\d+)>|_(?:Float|Decimal)(\d+)|(?P<u>u)?int(\d+)_t"
    r"|(?P<unsigned>unsigned )?_BitInt\((\d+)\)"
)
_TRANSPARENT_TAGS = {"typedef", "const_type", "volatile_type", "restrict_type", "atomic_type"}
_AGGREGATE_KINDS = {"structure_type": "struct", "union_type": "union"}
# DWARF's DW_ATE_* numbers.
_ENCODINGS = {2: "boolean", 3: "complex", 4: "float", 13: "fixed", 14: "fixed", 15: "float"}
_ENCODINGS |= {0x80: "complex"}
_UNSIGNED_ENCODINGS = {2, 7, 8, 14, 16}
# Other ways in which some version of GCC spells a basic type.
_SPELLINGS = {
    "signed short": "short int", "unsigned short": "short unsigned int", "signed int": "int",
    "signed long": "long int", "unsigned long": "long unsigned int",
    "signed long long": "long long int", "unsigned long long": "long long unsigned int",
    "bool": "_Bool", "__SIZETYPE__": "sizetype", "__SSIZETYPE__": "ssizetype",
    "__BITSIZETYPE__": "bitsizetype", "__SBITSIZETYPE__": "sbitsizetype",
}  # fmt: skip


class Types:
    def __init__(self, debug: DebugInfo, macros: Mapping[str, str]) -> None:
        self.unknown: set[str] = set()
        self._debug = debug
        self._interned: dict[tuple[object, ...], Type] = {}
        self._by_text: dict[str, Type | None] = {}
        self._by_entry: dict[Entry, Type] = {}
        self._members: dict[Type, list[tuple[str, Type]]] = {}
        self._depends_on_place = False
        self._byte = int(macros["__CHAR_BIT__"])
        self._pointer_width = self._byte * int(macros["__SIZEOF_POINTER__"])
        self.void = self._make("void", "void")
        self._basic = self._basic_types(macros)

    def parse(self, text: str, place: Place | None) -> Type | None:
        """Gives the type that `text` means at `place`; a local typedef may shadow another."""
        if text in self._by_text:
            return self._by_text[text]
        self._depends_on_place = False
        found = self._parse(_UID.sub("", text), place)
        if not self._depends_on_place:
            self._by_text[text] = found
        return found

    def pointer_to(self, element: Type | None) -> Type:
        return self._make("pointer", "", self._pointer_width, False, element)

    def function_returning(self, result: Type | None) -> Type:
        return self._make("function", element=result)

    def array_of(self, element: Type | None, length: int | None, kind: str = "array") -> Type:
        size = self._size(element)
        width = size * length if size is not None and length is not None else None
        return self._make(kind, "", width, False, element, length)

    def of(self, declaration: Entry) -> Type:
        return self._from_entry(self._debug.target(declaration))

    def of_reference(self, reference: Operand, first_part: Type | None) -> Type | None:
        match reference.kind:
            case "addr_expr":
                return self.pointer_to(first_part)
            case "component_ref":
                return self._member(first_part, reference.name)
            case "with_size_expr" | "array_range_ref":
                return first_part
        return first_part.element if first_part else None

    def members(self, aggregate: Type) -> list[tuple[str, Type]]:
        if aggregate not in self._members:
            entries = aggregate.entry.children if aggregate.entry else []
            self._members[aggregate] = [
                (entry.get("name"), self._member_type(entry))
                for entry in entries
                if entry.tag == "member"
            ]
        return self._members[aggregate]

    def is_volatile_member(self, aggregate: Type | None, name: str) -> bool:
        return any(
            member.get("name") == name and declares("volatile", self._debug, member)
            for owner in self._meant_by(aggregate)
            for member in (owner.entry.children if owner.entry else ())
        )

    def _meant_by(self, aggregate: Type | None) -> list[Type]:
        """Lists the types that an aggregate may be: `__MEM` does not name an anonymous struct."""
        if aggregate is not None and aggregate.entry is not None:
            return [aggregate]
        return [self._from_entry(entry) for entry in self._debug.anonymous_aggregates]

    def _member(self, aggregate: Type | None, name: str) -> Type | None:
        owners = self._meant_by(aggregate)
        found = {kind for owner in owners for known, kind in self.members(owner) if known == name}
        return found.pop() if len(found) == 1 else None

    def _parse(self, text: str, place: Place | None) -> Type | None:
        text = _OUTER_QUALIFIERS.sub("", text.strip())
        if text.endswith(("*", "&")):
            return self.pointer_to(self._parse(text[:-1], place))
        if text.endswith("]"):
            return self._parse_array(text, place)
        if sized := _SIZED.fullmatch(text):
            return self._basic.get(text) or self._named(text, place) or self._sized(sized)
        if text.endswith(")"):
            return self._parse_function(text, place)
        if vector := _VECTOR.fullmatch(text):
            length = int(vector[1]) if vector[1].isdigit() else None
            return self.array_of(self._parse(vector[2], place), length, "vector")
        keyword, _, rest = text.partition(" ")
        if keyword in ("struct", "union"):
            return self._aggregate(keyword, rest, place)
        if keyword in ("complex", "__complex__") and rest:
            return self._complex(self._parse(rest, place))
        found = self._basic.get(_SPELLINGS.get(text, text)) or self._named(text, place)
        if found is None:
            self.unknown.add(text)
        return found

    def _parse_array(self, text: str, place: Place | None) -> Type | None:
        lengths = []
        while text.endswith("]"):
            start = _opening(text)
            bound = text[start + 1 : -1]
            lengths.append(int(bound) if bound.isdigit() else None)
            text = text[:start]
        element = self._parse(text, place)
        for length in lengths:
            element = self.array_of(element, length)
        return element

    def _parse_function(self, text: str, place: Place | None) -> Type:
        """Parses `R (*name) (arguments)` as a pointer, and `R name (arguments)` as a function."""
        head = text[: _opening(text)].rstrip()
        if head.endswith(")"):
            result = self._parse(head[: _opening(head)], place)
            return self.pointer_to(self.function_returning(result))
        return self.function_returning(self._parse(head.rpartition(" ")[0], place))

    def _aggregate(self, kind: str, name: str, place: Place | None) -> Type:
        """Parses what follows `struct`: a tag, a typedef's name, or the members."""
        if name.startswith("{"):
            members = name[1:-1].split(" ")
            candidates = [e for e in self._debug.anonymous_aggregates if _members(e) == members]
        else:
            candidates = self._debug.named("tag", name) + self._debug.named("type", name)
        candidates = [entry for entry in candidates if self._from_entry(entry).kind == kind]
        return self._choose(candidates, place) or self._make(kind, name.partition("{")[0])

    def _named(self, name: str, place: Place | None) -> Type | None:
        candidates = self._debug.named("type", name) + self._debug.named("enum", name)
        # A struct, pointer or array would have been printed as one.
        printed_by_name = (*INTEGRAL, "float", "fixed", "complex", "vector", "void")
        scalars = [entry for entry in candidates if self._from_entry(entry).kind in printed_by_name]
        return self._choose(scalars or candidates, place)

    def _choose(self, candidates: list[Entry], place: Place | None) -> Type | None:
        if len({self._from_entry(entry) for entry in candidates}) > 1:
            self._depends_on_place = True
        entry = self._debug.visible(candidates, place)
        return self._from_entry(entry) if entry else None

    def _sized(self, found: re.Match[str]) -> Type:
        width = next(int(group) for group in found.groups() if group and group.isdigit())
        if found[0].startswith(("<float", "_Float", "_Decimal")):
            return self._make("float", found[0], width)
        unsigned = "unsigned" in found[0] or bool(found["u"])
        return self._make("boolean" if found["truth"] else "integer", "", width, unsigned)

    def _complex(self, part: Type | None) -> Type:
        size = self._size(part)
        return self._make("complex", "", size and 2 * size, False, part)

    def _from_entry(self, entry: Entry | None) -> Type:
        while entry is not None and entry.tag in _TRANSPARENT_TAGS:
            entry = self._debug.target(entry)
        if entry is None:
            return self.void
        if entry not in self._by_entry:
            self._by_entry[entry] = self._convert(entry)
        return self._by_entry[entry]

    def _convert(self, entry: Entry) -> Type:
        name, size = entry.get("name"), entry.number("byte_size")
        width = None if size is None else size * self._byte
        unsigned = entry.number("encoding") in _UNSIGNED_ENCODINGS
        match entry.tag:
            case "pointer_type" | "reference_type":
                return self.pointer_to(self.of(entry))
            case "subroutine_type":
                return self.function_returning(self.of(entry))
            case "structure_type" | "union_type":
                return Type(_AGGREGATE_KINDS[entry.tag], name, width, entry=entry)
            case "enumeration_type":
                return Type("enum", name, width, unsigned)
            case "array_type":
                return self._convert_array(entry)
            case "base_type":
                kind = _ENCODINGS.get(entry.number("encoding") or 0, "integer")
                if kind == "complex":
                    return self._complex(self._basic.get(name.removeprefix("complex ")))
                width = 1 if kind == "boolean" else entry.number("bit_size") or width
                return self._make(kind, _SPELLINGS.get(name, name), width, unsigned)
        return self.pointer_to(self.void)  # nullptr_t

    def _convert_array(self, entry: Entry) -> Type:
        kind = "vector" if entry.get("GNU_vector") else "array"
        element = self.of(entry)
        for dimension in reversed(entry.children):
            last = dimension.number("upper_bound")
            length = dimension.number("count") if last is None else last + 1
            element = self.array_of(element, length, kind)
        return element

    def _member_type(self, member: Entry) -> Type:
        declared, bits = self.of(member), member.number("bit_size")
        if bits is None or bits == declared.width:
            return declared
        return self._make("integer", "", bits, declared.unsigned)

    def _size(self, of: Type | None) -> int | None:
        return None if of is None or of.width is None else -(-of.width // self._byte) * self._byte

    def _make(
        self,
        kind: str,
        name: str = "",
        width: int | None = None,
        unsigned: bool = False,
        element: Type | None = None,
        length: int | None = None,
    ) -> Type:
        key = (kind, name, width, unsigned, element, length)
        if key not in self._interned:
            self._interned[key] = Type(*key)
        return self._interned[key]

    def _basic_types(self, macros: Mapping[str, str]) -> dict[str, Type]:
        def bits(name: str) -> int:
            return self._byte * int(macros[f"__SIZEOF_{name}__"])

        integers = [
            ("signed char", "unsigned char", self._byte),
            ("short int", "short unsigned int", bits("SHORT")),
            ("int", "unsigned int", bits("INT")),
            ("long int", "long unsigned int", bits("LONG")),
            ("long long int", "long long unsigned int", bits("LONG_LONG")),
            ("__int128", "__int128 unsigned", 128),
            ("ssizetype", "sizetype", bits("SIZE_T")),
            ("sbitsizetype", "bitsizetype", 2 * bits("SIZE_T")),
        ]
        basic = [self.void, self._make("boolean", "_Bool", 1, True)]
        basic.append(self._make("integer", "char", self._byte, "__CHAR_UNSIGNED__" in macros))
        for signed_name, unsigned_name, width in integers:
            basic.append(self._make("integer", signed_name, width))
            basic.append(self._make("integer", unsigned_name, width, True))
        for name in ("float", "double", "long double"):
            basic.append(self._make("float", name, bits(name.upper().replace(" ", "_"))))
        anonymous_enum = self._make("enum", "", bits("INT"), True)
        return {known.name: known for known in basic} | {"<unnamed type>": anonymous_enum}


def _members(aggregate: Entry) -> list[str]:
    return [child.get("name") for child in aggregate.children if child.tag == "member"]


def _opening(text: str) -> int:
    depth = 0
    for at in range(len(text) - 1, -1, -1):
        depth += (text[at] in ")]") - (text[at] in "([")
        if depth == 0:
            return at
    return 0
