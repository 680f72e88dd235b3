"""Reads GCC's early debug dump: the declarations and types that the GIMPLE dump only names."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from ..project.path_names import Place

_ENTRY = re.compile(r"\n( *)DIE +\d+: DW_TAG_(\w+) \((\w+)\)")
_ATTRIBUTE = re.compile(r'DW_AT_(\w+): (?:"(.*)"|die -> \d+ \((\w+)\)|(.*))')
_NAME = re.compile(r'DW_AT_name: "(.*)"')
_LINKAGE_NAME = re.compile(r'DW_AT_linkage_name: "\*?(.*)"')
_FILE = re.compile(r'DW_AT_decl_file: "(.*)"')
_NAMESPACES = {
    "variable": "object",
    "subprogram": "object",
    "typedef": "type",
    "base_type": "type",
    "unspecified_type": "type",
    "enumeration_type": "enum",
    "structure_type": "tag",
    "union_type": "tag",
}


@dataclass(slots=True, eq=False)
class Entry:
    """Holds one entry of the dump. Most are never used, so attributes are parsed on demand."""

    tag: str
    text: str
    function: "Entry | None"
    children: list["Entry"] = field(default_factory=list)
    _attributes: dict[str, str] | None = None

    def get(self, attribute: str) -> str:
        if self._attributes is None:
            found = _ATTRIBUTE.findall(self.text)
            self._attributes = {name: a or b or c for name, a, b, c in found}
        return self._attributes.get(attribute, "")

    def number(self, attribute: str) -> int | None:
        value = self.get(attribute)
        return int(value) if value.isdigit() else None

    @property
    def place(self) -> Place | None:
        line = self.number("decl_line")
        return Place(self.get("decl_file"), line, self.number("decl_column") or 0) if line else None

    def move_to(self, place: Place) -> None:
        self.get("decl_file")
        assert self._attributes is not None
        moved = zip(("decl_file", "decl_line", "decl_column"), map(str, place), strict=True)
        self._attributes.update(moved)

    @property
    def is_definition(self) -> bool:
        return "DW_AT_declaration:" not in self.text

    def descendants(self) -> list["Entry"]:
        """Gives a function's parameters and locals, through all its blocks."""
        found = []
        pending = list(self.children)
        while pending:
            entry = pending.pop()
            if entry.tag == "lexical_block":
                pending += entry.children
            else:
                found.append(entry)
        return found


class DebugInfo:
    def __init__(self, dump: str) -> None:
        self.files = set(_FILE.findall(dump))
        self.entries: dict[str, Entry] = {}
        self.anonymous_aggregates: list[Entry] = []
        self._named: dict[tuple[str, str], list[Entry]] = defaultdict(list)

        pieces = _ENTRY.split(dump)
        path: list[Entry] = []
        for indent, tag, address, text in zip(*(pieces[k::4] for k in range(1, 5)), strict=True):
            del path[len(indent) // 4 :]
            parent = path[-1] if path else None
            function = parent and (parent if parent.tag == "subprogram" else parent.function)
            entry = self.entries[address] = Entry(tag, text, function)
            if parent:
                parent.children.append(entry)
            path.append(entry)
            if tag in _NAMESPACES:
                self._index(entry)

    def _index(self, entry: Entry) -> None:
        namespace = _NAMESPACES[entry.tag]
        name = _NAME.search(entry.text)
        if name is None:
            if namespace == "tag":
                self.anonymous_aggregates.append(entry)
            return
        if entry.tag == "variable" and entry.function:
            namespace = "local"
        self._named[namespace, name[1]].append(entry)
        # Under -flto, the GIMPLE dump names a function by its assembler name.
        if entry.tag == "subprogram" and (linkage := _LINKAGE_NAME.search(entry.text)):
            self._named["linkage", linkage[1]].append(entry)

    @property
    def type_names(self) -> list[str]:
        return [name for namespace, name in self._named if namespace == "type"]

    def named(self, namespace: str, name: str) -> list[Entry]:
        return self._named.get((namespace, name), [])

    def visible(self, candidates: list[Entry], place: Place | None) -> Entry | None:
        """Chooses, among entries that share a name, the one that the name means at `place`."""
        if len(candidates) <= 1:
            return candidates[0] if candidates else None
        if place and (function := self._function_at(place)):
            local = [entry for entry in candidates if entry.function is function]
            earlier = [entry for entry in local if (entry.number("decl_line") or 0) <= place.line]
            if earlier:
                return max(earlier, key=lambda entry: entry.number("decl_line") or 0)
        return min(candidates, key=lambda entry: (bool(entry.function), not entry.is_definition))

    @cached_property
    def definitions(self) -> dict[str, list[tuple[int, Entry]]]:
        """Lists the functions that each file defines, with their lines, in order."""
        found = defaultdict(list)
        for entry in self.entries.values():
            if entry.tag == "subprogram" and entry.is_definition and entry.place:
                found[entry.place.file].append((entry.place.line, entry))
        return {file: sorted(pairs, key=lambda pair: pair[0]) for file, pairs in found.items()}

    def defines_public_function(self, file: str) -> bool:
        return any(entry.get("external") for _, entry in self.definitions.get(file, ()))

    def _function_at(self, place: Place) -> Entry | None:
        definitions = self.definitions.get(place.file, [])
        after = bisect_right(definitions, place.line, key=lambda definition: definition[0])
        return definitions[after - 1][1] if after else None

    def target(self, entry: Entry) -> Entry | None:
        """Gives the type of a declaration, or what a type is made from. None means void."""
        return self.entries.get(entry.get("type"))
