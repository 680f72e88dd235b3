"""Parses C and C++ as it is written, with tree-sitter. No text is too broken to give a tree."""

from collections.abc import Iterator
from functools import cache

import tree_sitter_c
import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from ..project.languages import CXX, C

NAMES = frozenset(("identifier", "field_identifier", "type_identifier"))
# These hold their inner declarator in no field.
_WRAPPERS = ("parenthesized_declarator", "reference_declarator", "attributed_declarator")


def parse(text: bytes, language: str) -> Node:
    return Parser(_grammar(language)).parse(text).root_node


def text_of(node: Node) -> str:
    """Gives one character for each byte, so that offsets in the tree are offsets in the text."""
    return (node.text or b"").decode("latin-1")


def descendants(root: Node, stop_at: tuple[str, ...] = ()) -> Iterator[Node]:
    """Gives the named nodes, parents first. A tree may be too deep for recursion."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        if node.type not in stop_at:
            pending += reversed(node.named_children)


def inner_declarator(declarator: Node) -> Node | None:
    if declarator.type in _WRAPPERS:
        inside = declarator.named_children
        return next((n for n in inside if n.type in NAMES or "declarator" in n.type), None)
    return declarator.child_by_field_name("declarator")


def declared_name(declarator: Node) -> Node:
    """Gives the innermost part of a declarator or definition, which is its name if it has one."""
    while inner := inner_declarator(declarator):
        declarator = inner
    return declarator


def node_kinds() -> set[str]:
    """Gives the kinds of named node that the installed grammars of C and C++ have."""
    kinds = {
        grammar.node_kind_for_id(number)
        for grammar in map(_grammar, (C, CXX))
        for number in range(grammar.node_kind_count)
        if grammar.node_kind_is_named(number) and grammar.node_kind_is_visible(number)
    }
    return {"ERROR", *filter(None, kinds)}


def field_names() -> set[str]:
    """Gives the fields, such as `condition`, that the installed grammars of C and C++ have."""
    names = (
        grammar.field_name_for_id(number)
        for grammar in map(_grammar, (C, CXX))
        for number in range(1, grammar.field_count + 1)
    )
    return set(filter(None, names))


@cache
def _grammar(language: str) -> Language:
    return Language((tree_sitter_cpp if language == CXX else tree_sitter_c).language())
