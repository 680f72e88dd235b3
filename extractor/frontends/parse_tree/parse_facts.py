"""States the facts of one function's tree."""

import re
from collections.abc import Container

from tree_sitter import Node

from ...facts.fact_columns import FactWriter
from ..grammars import NAMES, declared_name, text_of

_LONGEST_TEXT = 200
SKIPPED = frozenset(("comment", "attribute_specifier", "attribute_declaration"))
# The two grammars differ in these, and they say nothing that their parents do not.
_SEEN_THROUGH = frozenset((
    "parenthesized_expression", "condition_clause", "subscript_argument_list", "argument_list",
    "expression_statement", "else_clause", "type_descriptor",
))  # fmt: skip
_QUOTED = frozenset(("string_literal", "char_literal", "raw_string_literal"))
LEAVES = _QUOTED | {"sized_type_specifier", "null"}
_WORD = re.compile(r"%[-+ #\d.*]*[hlLjzt]*[a-zA-Z]|\\.|[^\W\d_]+|\d+|\S")
_STAND_FOR_THEIR_NAME = frozenset(("qualified_identifier", "template_function", "template_method"))
_SCOPES = frozenset((
    "compound_statement", "for_statement", "for_range_loop", "lambda_expression", "catch_clause",
    "if_statement", "while_statement", "switch_statement",
))  # fmt: skip
_DECLARING = frozenset((
    "declaration", "parameter_declaration", "optional_parameter_declaration", "for_range_loop",
    "type_definition",
))  # fmt: skip
_BINDINGS = "structured_binding_declarator"
_CALLEE_FIELDS = {"call_expression": "function", "field_expression": "field"}


def own_name(function: Node) -> str:
    is_named = function.type == "function_definition"
    return text_of(declared_name(function)).rpartition("::")[2].strip() if is_named else ""


class _Named:
    def __init__(self, scope: str) -> None:
        self.scope, self.first, self.mentions = scope, 0, 0


class TreeWriter:
    def __init__(self, out: FactWriter, function: int, file: str, defined: Container[str]) -> None:
        self._out, self._function, self._file, self._defined = out, function, file, defined
        self._visible: dict[str, _Named] = {}
        self._hidden: list[list[tuple[str, _Named | None]]] = [[]]
        self._declaring: set[int] = set()
        self._callees: set[int] = set()
        self._entities: dict[int, int] = {}

    def write(self, root: Node, first_line: int) -> None:
        out = self._out
        out.enter_function(self._function)
        self._visible[own_name(root)] = _Named("self")
        children: dict[int, int] = {}
        pending: list[tuple[Node | None, int]] = [(root, 0)]
        while pending:
            node, parent = pending.pop()
            if node is None:
                self._close_scope()
                continue
            written, node = node, plain(node)
            kind = node.type
            if kind in SKIPPED or node.is_missing:
                continue
            inside = [] if kind in LEAVES else node.named_children
            if kind not in _SEEN_THROUGH:
                entity = out.entity()
                children[entity] = 0
                out.add("parse_kind", entity, kind)
                out.add("parse_function", entity, self._function)
                out.add("parse_order", entity, len(children))
                out.add("parse_location", entity, self._file, first_line + node.start_point.row)
                if parent:
                    children[parent] += 1
                    out.add("parse_child", parent, children[parent], entity)
                self._describe(node, kind, entity, bool(inside))
                parent = entity
                self._entities[written.id] = entity
            if kind in _SCOPES:
                self._hidden.append([])
                pending.append((None, 0))
            pending += [(child, parent) for child in reversed(inside)]

    def _describe(self, node: Node, kind: str, entity: int, has_children: bool) -> None:
        if kind in NAMES:
            self._add_name(node, kind, entity)
        elif not has_children:
            self._out.add("parse_text", entity, text := _readable(node))
            for word in _words(text) if kind in _QUOTED else ():
                self._out.add("parse_word", entity, word)
        elif operator := node.child_by_field_name("operator"):
            self._out.add("parse_text", entity, operator.type)
        if kind in _DECLARING:
            for name in map(declared_name, node.children_by_field_name("declarator")):
                bound = name.named_children if name.type == _BINDINGS else [name]
                self._declaring.update(each.id for each in bound if not _is_prototype(each))
        elif kind == "call_expression":
            callee: Node | None = node
            while callee and (field := _CALLEE_FIELDS.get(callee.type)):
                callee = (part := callee.child_by_field_name(field)) and plain(part)
                if callee and callee.type == "call_expression":  # That one has its own turn.
                    return
            self._callees.update([callee.id] if callee else [])

    def _add_name(self, node: Node, kind: str, entity: int) -> None:
        out, name = self._out, text_of(node)
        out.add("parse_text", entity, name if name.isascii() else _readable(node))
        if node.id in self._declaring:
            self._hidden[-1].append((name, self._visible.get(name)))
            self._visible[name] = _Named("local")
        outer = _Named("file" if name in self._defined else "other")
        named = outer if kind == "field_identifier" else self._visible.setdefault(name, outer)
        out.add("parse_scope", entity, named.scope)
        if node.id in self._callees:
            out.add("parse_callee", entity)
        if kind == "identifier":
            named.first, named.mentions = named.first or entity, named.mentions + 1
            out.add("parse_mention", entity, named.first, named.mentions)

    def _close_scope(self) -> None:
        for name, hidden in reversed(self._hidden.pop()):
            del self._visible[name]
            self._visible.update({name: hidden} if hidden else {})


def plain(node: Node) -> Node:
    while node.type in _STAND_FOR_THEIR_NAME and (name := node.child_by_field_name("name")):
        node = name
    return node


def _is_prototype(name: Node) -> bool:
    """Tells a prototype from C++'s `vector<int> v(n)`, which parses with an unnamed parameter."""
    parent = name.parent
    if not (parent and parent.type == "function_declarator"):
        return False
    parameters = parent.child_by_field_name("parameters")
    return parameters is None or not any(
        [child.type for child in each.named_children] == ["type_identifier"]
        for each in parameters.named_children
    )


def _words(literal: str) -> list[str]:
    inside = re.sub(r"^\w*[\"']|[\"']$", "", literal)
    return list(dict.fromkeys(_WORD.findall(inside.lower())))


def _readable(node: Node) -> str:
    return (node.text or b"")[:_LONGEST_TEXT].decode(errors="backslashreplace")
