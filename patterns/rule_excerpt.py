"""Copies the rules behind some relations, so that a written file needs only the library."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from featlog.datalog import (
    SHADOWED,
    CheckedProgram,
    Column,
    Location,
    Relation,
    Respelling,
    RuleSet,
    Source,
    parse_program,
    program_of,
    read_items,
    tokenize,
    tree,
)
from featlog.extractor import LIBRARY, RuleSource, included_set, load_library, migrated, rule_files
from featlog.rules import RULES_DIR

from . import rule_text as text

OWN = "own"
"""This instance holds the copy of the user's rules."""


@cache
def _library_items() -> Sequence[tree.Item]:
    return read_items([LIBRARY], RULES_DIR)


def with_library(name: str, lines: Iterable[str]) -> RuleSet:
    return _checked(name, text.as_file(lines))


@lru_cache(maxsize=4)
def _checked(name: str, rules: str) -> RuleSet:
    items = parse_program(Source(Path(f"<{name}>"), rules))
    return RuleSet(CheckedProgram(migrated([*_library_items(), *items])))


def enclosed_name(relation: Relation) -> str:
    return relation.name if relation.in_library else f"{OWN}.{relation.name}"


def enclosed_type(rules: RuleSet, relation: Relation, column: Column) -> str:
    declared = rules.types.get(column.type)
    if relation.in_library or declared is None or declared.location.source.in_library:
        return column.type
    return f"{OWN}.{column.type}"


class Excerpt:
    """Holds what the relations `keys` need of the files `paths`, without `@[feature]` marks.

    Items are chosen by name, so a namesake in another component may come along.
    """

    def __init__(self, rules: RuleSet, paths: Sequence[RuleSource], keys: Sequence[str]) -> None:
        items = read_items([LIBRARY, *rule_files(paths)], RULES_DIR, included_set) if paths else []
        self._items = Respelling(rules).items(items[len(_library_items()) :])
        needed = (key for key in program_of(rules).needed_by(keys) if _may_be_copied(rules, key))
        self._names = {name for key in needed for name in _segments(key.removeprefix(SHADOWED))}
        self._mentions: dict[int, set[str]] = {}
        while not (mentioned := set(self._mentioned(self._items))) <= self._names:
            self._names |= mentioned

    def shipped(self, marks: Mapping[Location, str]) -> list[str]:
        """Gives the rules from shipped sets. `marks` has annotations for some declarations."""
        return list(self._lines((i for i in self._items if _is_shipped(i)), marks))

    def shipped_names(self) -> set[str]:
        items = filter(self._is_needed, filter(_is_shipped, self._items))
        return {item.name.text for item in items if isinstance(item, tree.RelationDeclaration)}

    def own(self, marks: Mapping[Location, str]) -> list[str]:
        return list(self._lines((i for i in self._items if not _is_shipped(i)), marks))

    def enclosed(self) -> list[str]:
        """Gives all the rules, with the user's in a component, where they hide no other name."""
        own = self.own({})
        return [*self.shipped({}), *(text.component(OWN, own) if own else ())]

    def _is_needed(self, item: tree.Item) -> bool:
        assert not isinstance(item, tree.UnparsedRule)  # `read_items` parses every rule.
        if isinstance(item, tree.Rule):
            return any(_segments(head.name) <= self._names for head in item.heads)
        if isinstance(item, tree.Override):
            return item.relation.text in self._names
        if isinstance(item, tree.Directive):
            return item.kind == "input" and _segments(item.relation.text) <= self._names
        if isinstance(item, tree.Include | tree.Once):
            return False
        return item.name.text in self._names

    def _mentioned(self, items: Iterable[tree.Item]) -> Iterator[str]:
        for item in filter(self._is_needed, items):
            if id(item) not in self._mentions:
                tokens = tokenize(Source(Path(), _spelling(item)))
                names = (token.value for token in tokens if token.type == "NAME")
                self._mentions[id(item)] = {part for name in names for part in _segments(name)}
            yield from self._mentions[id(item)]
            if isinstance(item, tree.Component):
                yield from self._mentioned(item.items)

    def _lines(self, items: Iterable[tree.Item], marks: Mapping[Location, str]) -> Iterator[str]:
        places = {(at.path, at.offset): mark for at, mark in marks.items()}
        for item in filter(self._is_needed, items):
            if isinstance(item, tree.RelationDeclaration | tree.TypeDeclaration):
                yield ""
                yield from (text.comment(line, "///") for line in item.doc.splitlines())
                if mark := places.get((item.name.at.path, item.name.at.offset)):
                    yield mark
            if isinstance(item, tree.Component):
                body = list(self._lines(item.items, marks))
                yield from ("", _spelling(item), *text.indented(body), "}")
            else:
                yield from _spelling(item).split("\n")


def _may_be_copied(rules: RuleSet, key: str) -> bool:
    """Tells whether any rule of a relation can lie outside the library, which is never copied."""
    if (relation := rules.relations.get(key)) is None:
        return False
    is_included = relation.in_library and key.removeprefix(SHADOWED) in load_library().relations
    return not is_included or "extensible" in relation.annotations


def _segments(name: str) -> set[str]:
    return set(re.split(r"[.#]", name))


def _is_shipped(item: tree.Item) -> bool:
    return tree.place_of(item).source.in_library


def _spelling(item: tree.Item) -> str:
    if isinstance(item, tree.Rule):
        return item.text.replace("\n" + " " * (item.at.column - 1), "\n")
    if isinstance(item, tree.RelationDeclaration):
        columns = (f"{name.text}: {kind.text}" for name, kind in item.attributes)
        qualifiers = sorted(item.qualifiers - {"output", "printsize"})
        return " ".join([".decl", text.atom(item.name.text, columns), *qualifiers])
    if isinstance(item, tree.TypeDeclaration):
        members = " | ".join(member.text for member in item.members)
        return f".type {item.name.text} {'<:' if item.is_subtype else '='} {members}"
    if isinstance(item, tree.Component):
        bases = f" : {', '.join(_applied(*base) for base in item.bases)}" if item.bases else ""
        return f".comp {_applied(item.name, item.parameters)}{bases} {{"
    if isinstance(item, tree.Instantiation):
        return f".init {item.name.text} = {_applied(*item.component)}"
    if isinstance(item, tree.Directive):
        options = [f"{name}={text.constant(value)}" for name, value in item.options.items()]
        return f".input {text.atom(item.relation.text, options) if options else item.relation.text}"
    assert isinstance(item, tree.Override)
    return f".override {item.relation.text}"


def _applied(name: tree.Name, arguments: Sequence[tree.Name]) -> str:
    return name.text + (f"<{', '.join(a.text for a in arguments)}>" if arguments else "")
