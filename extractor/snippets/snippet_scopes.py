"""Walks a snippet's declarations, and keeps what each name in sight stands for."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tree_sitter import Node

from ..facts.function_naming import HOLDER
from ..frontends.grammars import NAMES, declared_name, descendants, inner_declarator, text_of
from ..project.compiler_options import word_set
from .partial_types import Kind, Term, Use, pointer_to, unify
from .snippet_tokens import TYPE_WORDS, Either, keywords_of
from .standard_headers import Names

_TAGGED = ("struct_specifier", "union_specifier", "enum_specifier", "class_specifier")
_SCOPES = (
    "compound_statement", "for_statement", "if_statement", "while_statement", "lambda_expression",
    "catch_clause",
)  # fmt: skip
_DECLARATIONS = (
    "declaration", "parameter_declaration", "optional_parameter_declaration", "type_definition",
    "field_declaration", "for_range_loop",
)  # fmt: skip
_UNREAD = ("comment", "attribute_specifier", "preproc_call", "preproc_def", "preproc_function_def")
_CONDITIONALS = ("preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef")
_PASSING_ON = word_set(
    "parenthesized_expression comma_expression condition_clause subscript_argument_list"
)
_NAMING_A_TYPE = word_set(
    "type_parameter_declaration optional_type_parameter_declaration alias_declaration"
)
_PARTS_OF_FUNCTION = word_set("declaration field_initializer_list compound_statement try_statement")
_MEMBERS_LOOKED_AT = 64


@dataclass
class Unknown:
    term: Term = field(default_factory=Term)
    must_be_constant: bool = False
    is_size: bool = False
    is_written: bool = False
    is_result_written: bool = False
    decides: bool = False
    """Tells whether a wrong guess at its value would make the compiler drop code."""


class Scopes(ABC):
    """Walks a tree, and calls the method `_on_KIND` for a node of that kind, where there is one."""

    def __init__(self, root: Node, library: Names, macros: Container[str], is_cxx: bool) -> None:
        self.values: dict[str, Unknown] = {}
        self.types: dict[str, Term] = {}
        self.tags: dict[str, Term] = {}
        """Holds the unknown tags by their spelling, such as `struct node`."""
        self.hints: dict[str, None] = {}
        """These unknown macros, such as `likely`, only say how a test will come out."""
        self.members: dict[str, None] = {}
        self.replacements: list[tuple[Node, str]] = []
        self.functions: list[Node] = []
        self.globals: dict[str, bool] = {}
        """Tells for each name that is declared outside functions whether it is a function."""
        self.prototypes: set[str] = set()
        self._library, self._macros, self._is_cxx = library, macros, is_cxx
        self._keywords = keywords_of(is_cxx)
        self._scopes: list[dict[str, Term]] = [{}]
        self._equations: list[tuple[Term, Term]] = []
        self._own_types: set[str] = set()
        self._type_names: set[str] = set()
        self._later: dict[str, Term] = {}
        self._returned = self._this = Term(Kind.FIXED)
        self._needs = ""
        self._survey(root)
        self._visit(root)
        for equation in self._equations:
            unify(*equation)

    @property
    def unknown_names(self) -> list[str]:
        return [*self.types, *self.tags, *self.values]

    def _survey(self, root: Node) -> None:
        """Notes what may be used before the walk reaches its declaration."""
        for node in descendants(root):
            kind = node.type
            if kind in _TAGGED and node.child_by_field_name("body") and _tag(node):
                self._own_types.update([_tag(node), _tag(node).split()[1]][: 1 + self._is_cxx])
            elif kind == "function_definition" or (kind == "field_declaration" and self._is_cxx):
                for name in map(declared_name, node.children_by_field_name("declarator")):
                    if kind == "function_definition" or _is_in_class_with_methods(node):
                        self._later[text_of(name)] = Term(Kind.FIXED)
            elif kind in _NAMING_A_TYPE:
                self._own_types.update(text_of(n) for n in node.named_children[:1])
            elif kind == "base_class_clause":
                self._type_names.update(map(text_of, node.named_children))
            if kind in (*_DECLARATIONS, "new_expression", "function_definition", "type_descriptor"):
                named = node.child_by_field_name("type")
                if named and named.type == "type_identifier" and _is_surely_type(node):
                    self._type_names.add(text_of(named))

    def _visit(self, node: Node | None) -> Term:
        """Gives the type of an expression. Any other node is only looked through."""
        if node is None or node.type in _UNREAD:
            return Term(Kind.FIXED)
        kind = node.type
        if kind in _DECLARATIONS:
            kind = "declaration"
        handler: Callable[[Node], Term | None] | None = getattr(self, f"_on_{kind}", None)
        if handler:
            return handler(node) or Term(Kind.FIXED)
        if kind in _TAGGED or kind in ("type_identifier", "template_type"):
            return self._type(node)
        children = node.named_children
        with self._scope(kind in _SCOPES):
            terms = [self._visit(child) for child in children[kind in _CONDITIONALS :]]
        return terms[-1] if terms and kind in _PASSING_ON else Term(Kind.FIXED)

    def _part(self, node: Node, name: str, needs: str | None = None) -> Term:
        """Visits a field. `needs` is "constant" or "size" where C asks for one; "" ends that."""
        before = self._needs
        self._needs = before if needs is None else needs
        try:
            return self._visit(node.child_by_field_name(name))
        finally:
            self._needs = before

    @contextmanager
    def _scope(self, is_new: bool = True) -> Iterator[None]:
        self._scopes += [{}] if is_new else []
        yield
        if is_new:
            self._scopes.pop()

    def _declared(self, name: str) -> Term | None:
        return next((scope[name] for scope in reversed(self._scopes) if name in scope), None)

    def _bind(self, name: str, term: Term, is_function: bool = False) -> None:
        self._scopes[-1][name] = term
        if len(self._scopes) == 1:
            self.globals.setdefault(name, is_function)

    @abstractmethod
    def _on_identifier(self, node: Node) -> Term: ...

    def _type(self, node: Node | None) -> Term:
        if node is None:
            return Term(Kind.FIXED, "int")
        name = text_of(node)
        if node.type in _TAGGED:
            return self._tagged(node)
        if node.type in ("primitive_type", "sized_type_specifier"):
            is_known = name in self._library.every or TYPE_WORDS.issuperset(name.split())
            return Term(Kind.FIXED, name) if is_known or " " in name else self._named_type(name)
        if node.type == "type_identifier":
            return self._named_type(name)
        if node.type == "placeholder_type_specifier":
            return Term()
        # A container or a smart pointer of the library acts as a pointer to its last argument.
        inside = descendants(node, ("template_argument_list",))
        lists = (each for each in inside if each.type == "template_argument_list")
        arguments = [self._visit(each) for found in lists for each in found.named_children]
        is_spelled = all(
            word in self._library.every or word in self.types
            for word in re.findall(r"[A-Za-z_]\w*", name)
            if word not in self._keywords
        )
        spelling = name if is_spelled and self._is_cxx else ""
        return Term(Kind.FIXED, spelling, arguments[-1] if arguments else None)

    def _named_type(self, name: str) -> Term:
        if term := self._declared(name):
            return term
        if name in Either(self._own_types, self._macros, self._later, self._keywords):
            return Term(Kind.FIXED)
        if name in self._library.every and name not in self._library.functions:
            return Term(Kind.FIXED, name)
        return (
            self.values[name].term if name in self.values else self.types.setdefault(name, Term())
        )

    def _tagged(self, node: Node) -> Term:
        tag, body = _tag(node), node.child_by_field_name("body")
        name = tag.partition(" ")[2]
        if not (body or tag in self._own_types):
            if name in self._library.tags or (self._is_cxx and name in self._library.every):
                return Term(Kind.FIXED, tag)
            if self._is_cxx:
                self.replacements.append((node, name))
                return self._named_type(name)
            kind = Kind.FIXED if node.type == "enum_specifier" else Kind.RECORD
            return self.tags.setdefault(tag, Term(kind, tag))
        record = self._declared(tag) or Term(Kind.RECORD)
        record.is_defined = True
        if tag:
            self._scopes[-1][tag] = record
        if body:
            if name and (self._is_cxx or name in self._library.tags):
                self._bind(name, record)
            self._define(node, body, record)
        return Term(Kind.FIXED, "int") if node.type == "enum_specifier" else record

    def _define(self, node: Node, body: Node, record: Term) -> None:
        if node.type == "enum_specifier":
            for each in body.named_children:
                self._part(each, "value", "constant")
                if name := each.child_by_field_name("name"):
                    self._bind(text_of(name), Term(Kind.FIXED, "int"))
            return
        clauses = (n for n in node.named_children if n.type == "base_class_clause")
        named = (n for clause in clauses for n in clause.named_children if "type" in n.type)
        bases, outer = [self._type(n).become(Kind.RECORD) for n in named], self._this
        self._this = pointer_to(bases[0] if HOLDER in _tag(node) and bases else record)
        with self._scope():
            for member in body.named_children:
                self._visit(member)
            record.fields = dict(self._scopes[-1])
        self._this = outer

    def _declarator(self, node: Node | None, term: Term, needs: str = "size") -> tuple[str, Term]:
        while node and node.type not in NAMES:
            kind = node.type.removeprefix("abstract_")
            if kind in ("pointer_declarator", "array_declarator"):
                term = pointer_to(term)
                self._part(node, "size", needs).demand(Use.INTEGER)
            elif kind == "function_declarator":
                term = Term(Kind.FUNCTION, target=term)
                with self._scope():
                    self._part(node, "parameters")
            elif kind == "structured_binding_declarator":
                for name in node.named_children:
                    self._bind(text_of(name), Term(Kind.FIXED))
            node = inner_declarator(node)
        return text_of(node) if node else "", term

    def _on_type_descriptor(self, node: Node) -> Term:
        base = self._type(node.child_by_field_name("type"))
        return self._declarator(node.child_by_field_name("declarator"), base)[1]

    def _on_alias_declaration(self, node: Node) -> None:
        self._bind(text_of(node.named_children[0]), self._part(node, "type"))

    def _on_declaration(self, node: Node) -> None:
        base = self._type(node.child_by_field_name("type"))
        is_static = len(self._scopes) == 1 or any(
            text_of(n) == "static" for n in node.named_children[:2]
        )
        with self._scope(node.type == "for_range_loop"):
            for declarator in node.children_by_field_name("declarator"):
                name, term = self._declarator(declarator, base)
                if term.kind is Kind.FUNCTION and self._is_object(declarator):
                    term = term.target
                if term.kind is Kind.FUNCTION and node.type == "declaration":
                    self.prototypes.add(name)
                self._bind(name, term, term.kind is Kind.FUNCTION)
                # In a condition, the value belongs to the declaration.
                value = declarator.child_by_field_name("value") or node.child_by_field_name("value")
                if value:
                    self._needs = "constant" if is_static and not self._is_cxx else ""
                    self._initialise(term, value)
                    self._needs = ""
            self._part(node, "default_value")
            if node.type == "for_range_loop":
                self._equations.append((self._part(node, "right").target, base))
                self._part(node, "body")

    def _is_object(self, declarator: Node) -> bool:
        """Tells whether a prototype is an object, as `Point p(x, y);` is in a C++ function."""
        return self._is_cxx and len(self._scopes) > 1 and declarator.type == "function_declarator"

    def _on_parameter_list(self, node: Node) -> None:
        owner = node.parent.parent if node.parent else None
        is_object = (
            owner and node.parent and owner.type == "declaration" and self._is_object(node.parent)
        )
        for each in node.named_children:
            parts = each.named_children
            if is_object and len(parts) == 1 and parts[0].type == "type_identifier":
                self._type_names.discard(text_of(parts[0]))
                self._on_identifier(parts[0])
            else:
                self._visit(each)

    def _initialise(self, term: Term, value: Node) -> None:
        if value.type not in ("initializer_list", "argument_list"):
            self._equations.append((term, self._visit(value)))
            return
        items = [each for each in value.named_children if each.type != "comment"]
        if self._is_cxx and len(items) != 1:
            term.become(Kind.RECORD)
        for item in items:
            part = term.target if term.find().kind is Kind.POINTER else Term()
            if item.type == "initializer_pair":
                part = term
                for step in item.children_by_field_name("designator"):
                    if step.type == "field_designator":
                        part = part.field(text_of(step)[1:].strip())
                    else:
                        self._needs, before = "constant", self._needs
                        self._visit(step)
                        self._needs, part = before, part.target
                item = item.child_by_field_name("value") or item
            self._initialise(part, item)

    def _on_function_definition(self, node: Node) -> None:
        self.functions.append(node)
        declarator = node.child_by_field_name("declarator")
        name, term = self._declarator(declarator, self._type(node.child_by_field_name("type")))
        if not (self._is_cxx and name in self._scopes[-1]):
            self._bind(name, term, True)
        self.prototypes.discard(name)
        outer, self._returned = self._returned, term.target
        parameters = None
        while declarator:
            parameters = declarator.child_by_field_name("parameters") or parameters
            declarator = inner_declarator(declarator)
        with self._scope():
            for each in parameters.named_children if parameters else ():
                if each.type == "identifier":  # Old style. A declaration may follow.
                    self._bind(text_of(each), Term(Kind.FIXED, "int"))
                else:
                    self._visit(each)
            for child in node.named_children:
                if child.type in _PARTS_OF_FUNCTION:
                    self._visit(child)
        self._returned = outer


def _tag(node: Node) -> str:
    name = node.child_by_field_name("name")
    return f"{node.type.removesuffix('_specifier')} {text_of(name)}" if name else ""


def _is_surely_type(owner: Node) -> bool:
    """Tells whether a name must be a type. The parser only guesses at `sizeof(x)` and `(x) - 1`."""
    if owner.type != "type_descriptor" or owner.child_by_field_name("declarator"):
        return True
    if owner.parent and owner.parent.type == "template_argument_list":
        return not re.match(r"k[A-Z]|[A-Z_\d]{2,}$", text_of(owner))
    value = owner.parent.child_by_field_name("value") if owner.parent else None
    return value is not None and value.start_byte > owner.end_byte and text_of(value)[:1].isalnum()


def _is_in_class_with_methods(member: Node) -> bool:
    siblings = member.parent.named_children[:_MEMBERS_LOOKED_AT] if member.parent else []
    holders = (declared_name(each).parent for each in siblings)
    return any(each is not None and each.type == "function_declarator" for each in holders)
