"""Finds the names that a snippet does not declare, and what their uses say of their types."""

import re
from collections.abc import Container

from tree_sitter import Node

from ..frontends.grammars import text_of
from .partial_types import Kind, Term, Use, pointer_to
from .snippet_scopes import Scopes, Unknown
from .snippet_tokens import Either

_ON_INTEGERS = ("%", "&", "|", "^", "<<", ">>", "~")
_BUILT_IN = re.compile(
    r"__(?:builtin_|atomic_|sync_|func__|FUNCTION__|PRETTY_|FILE|LINE|DATE|TIME"
    r"|BASE_FILE|COUNTER|INCLUDE_LEVEL)"
)
_REAL_LITERAL = re.compile(r"[-+]?(?!0[xX])[\d']*[.eE]")
_HINT = re.compile(
    r"(?i:(?:^|_)(?<!is_)(?:un)?likely(?:_notrace)?|predict_?(?:true|false))_*$"
    r"|^(?:UN)?EXPECTED$|(?:^|_)expect_(?:true|false)$"
)
_ELEMENT_METHODS = ("front", "back", "at", "top")
_OF_ONE_TYPE = ("min", "max", "swap")
_MEET_A_VALUE = ("==", "!=", "&", "|", "+", "-", "*")
_ONLY_PASS_ON = (
    "argument_list", "return_statement", "subscript_expression", "assignment_expression",
    "init_declarator", "initializer_list",
)  # fmt: skip


class Inference(Scopes):
    def _on_return_statement(self, node: Node) -> None:
        for value in node.named_children:
            self._initialise(self._returned, value)

    def _on_switch_statement(self, node: Node) -> None:
        self._part(node, "condition").demand(Use.INTEGER)
        self._part(node, "body")

    def _on_case_statement(self, node: Node) -> None:
        value = node.child_by_field_name("value")
        self._part(node, "value", "constant").demand(Use.INTEGER)
        for child in node.named_children:
            if child != value:
                self._visit(child)

    def _on_bitfield_clause(self, node: Node) -> None:
        return None

    def _on_identifier(self, node: Node) -> Term:
        name, parent = text_of(node), node.parent
        is_argument = parent is not None and parent.type == "argument_list"
        term = self._declared(name) or self._later.get(name)
        if name in self._type_names and not term:
            if is_argument and not _is_argument_of(node, self._library.every):
                self.replacements.append((node, f"sizeof({name})"))
            self._named_type(name)
            return Term(Kind.FIXED)
        is_known = name in self._macros or name in self._own_types or name in self._keywords
        if term or not name or is_known or _BUILT_IN.match(name):
            return term or Term(Kind.FIXED)
        if name in self._library.every and not self._is_misused(node, name):
            return Term(Kind.FIXED)
        unknown = self.values.setdefault(name, Unknown(self.types.pop(name, Term())))
        unknown.must_be_constant |= bool(self._needs)
        unknown.is_size |= self._needs == "size"
        unknown.decides |= _decides(node)
        return unknown.term

    def _is_misused(self, node: Node, name: str) -> bool:
        """Tells whether a library function's name is an operand, and so probably a variable."""
        parent = node.parent
        if name not in self._library.functions or parent is None:
            return False
        if parent.type == "binary_expression" and _operator(parent) in ("<<", ">>"):
            return not self._is_cxx or parent.child_by_field_name("left") == node
        if parent.type == "argument_list":
            return self._is_cxx or name in self.values
        return parent.type not in ("call_expression", "template_function", "using_declaration")

    def _on_qualified_identifier(self, node: Node) -> Term:
        is_type = node.parent and node.parent.type == "type_descriptor"
        return self._type(node) if is_type else self._type_arguments(node)

    def _type_arguments(self, node: Node) -> Term:
        return Term(Kind.FIXED, target=self._type(node).target)

    _on_template_function = _type_arguments

    def _on_this(self, node: Node) -> Term:
        return self._this

    def _on_number_literal(self, node: Node) -> Term:
        return Term(Kind.FIXED, "double" if _REAL_LITERAL.match(text_of(node)) else "char")

    def _on_char_literal(self, node: Node) -> Term:
        return Term(Kind.FIXED, "char")

    _on_true = _on_false = _on_char_literal

    def _on_string_literal(self, node: Node) -> Term:
        return Term(Kind.FIXED) if self._is_cxx else pointer_to(Term(Kind.FIXED, "char"))

    def _on_sizeof_expression(self, node: Node) -> Term:
        self._part(node, "value", "")
        self._part(node, "type", "")
        return Term(Kind.FIXED, "long")

    def _on_offsetof_expression(self, node: Node) -> Term:
        if member := node.child_by_field_name("member"):
            self._part(node, "type").field(text_of(member))
        return Term(Kind.FIXED, "long")

    def _on_cast_expression(self, node: Node) -> Term:
        self._part(node, "value").demand(Use.ANY if self._is_cxx else Use.SCALAR)
        return self._part(node, "type").demand(Use.ANY if self._is_cxx else Use.SCALAR)

    def _on_compound_literal_expression(self, node: Node) -> Term:
        term = self._part(node, "type")
        self._initialise(term, node.named_children[-1])
        return term

    def _on_new_expression(self, node: Node) -> Term:
        term = self._part(node, "type")
        if arguments := node.child_by_field_name("arguments"):
            self._initialise(term, arguments)
        self._part(node, "declarator")
        return pointer_to(term)

    def _on_delete_expression(self, node: Node) -> None:
        self._visit(node.named_children[-1]).pointee()

    def _on_field_expression(self, node: Node) -> Term:
        whole, name = self._part(node, "argument", ""), text_of(node.named_children[-1])
        self.members[name] = None
        if _operator(node) == "->":
            whole = whole.pointee()
        elif name in _ELEMENT_METHODS and whole.find().kind is Kind.FIXED:
            return Term(Kind.FUNCTION, target=whole.target)
        return whole.field(name)

    def _on_subscript_expression(self, node: Node) -> Term:
        base = self._part(node, "argument", "")
        index = self._part(node, "indices" if self._is_cxx else "index")
        if self._is_cxx and base.find().kind is Kind.FREE:  # It may be a map.
            return Term(Kind.FIXED)
        if not self._is_cxx or base.find().kind is Kind.POINTER:
            index.demand(Use.INTEGER)
        return base.pointee()

    def _on_pointer_expression(self, node: Node) -> Term:
        term = self._part(node, "argument", "")
        if _operator(node) == "*":
            return term.pointee()
        self._write(node.child_by_field_name("argument"))
        return pointer_to(term)

    def _on_call_expression(self, node: Node) -> Term:
        callee, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        name = text_of(callee) if callee else ""
        if (
            self._needs
            and name.isidentifier()
            and not (self._declared(name) or name in self._library.every or name in self._macros)
        ):
            self.replacements.append((node, constant := f"FEATLOG_{node.start_byte}"))
            self.values[constant] = Unknown(must_be_constant=True, is_size=self._needs == "size")
            return Term(Kind.FIXED, "int")
        arguments = [self._visit(each) for each in listed.named_children] if listed else []
        if len(arguments) == 1 and name.isidentifier() and self._is_hint(name):
            self.hints[name] = None
            return Term(Kind.FIXED, "char")
        if self._is_cxx and name.removeprefix("std::") in _OF_ONE_TYPE and len(arguments) == 2:
            self._equations.append((arguments[0], arguments[1]))
        if name.strip("() ") in self._type_names and not self._declared(name):
            made = self._named_type(name.strip("() "))
            return made.become(Kind.RECORD) if len(arguments) != 1 and self._is_cxx else made
        return self._visit(callee).result()

    def _is_hint(self, name: str) -> bool:
        is_known = name in Either(self._later, self._macros, self._library.every)
        return bool(_HINT.search(name)) and not (is_known or self._declared(name))

    def _on_unary_expression(self, node: Node) -> Term:
        term, operator = self._part(node, "argument"), _operator(node)
        term.demand({"!": Use.SCALAR, "~": Use.INTEGER}.get(operator, Use.NUMBER))
        return Term(Kind.FIXED, "char") if operator == "!" else term

    def _on_update_expression(self, node: Node) -> Term:
        term = self._part(node, "argument")
        self._write(node.child_by_field_name("argument"))
        return term.demand(Use.SCALAR)

    def _on_conditional_expression(self, node: Node) -> Term:
        self._part(node, "condition")
        term = self._part(node, "consequence")
        self._equations.append((term, self._part(node, "alternative")))
        return term

    def _on_assignment_expression(self, node: Node) -> Term:
        if _operator(node) != "=":
            term = self._on_binary_expression(node)
        elif value := node.child_by_field_name("right"):
            self._initialise(term := self._part(node, "left"), value)
        self._write(node.child_by_field_name("left"))
        return term

    def _on_binary_expression(self, node: Node) -> Term:
        left, right, operator = self._part(node, "left"), self._part(node, "right"), _operator(node)
        if node.type == "assignment_expression":
            operator = operator[:-1]
        is_by_number = right.find().spelling in ("char", "int")
        if self._is_cxx and operator in ("<<", ">>", "+") and not is_by_number:
            return left if operator == "+" else Term(Kind.FIXED)  # Streams and strings have these.
        if operator in _ON_INTEGERS and not (self._is_cxx and operator in ("<<", ">>")):
            right.demand(Use.INTEGER)
            left.demand(Use.INTEGER)
            return Term(Kind.FIXED, "int")
        if operator in ("*", "/"):
            self._equations.append((left.demand(Use.NUMBER), right.demand(Use.NUMBER)))
            return left
        if operator in ("+", "-", "<<", ">>"):
            is_fixed = right.find().kind is Kind.FIXED
            is_offset = operator == "+" or is_fixed or node.type != "binary_expression"
            right.demand(Use.NUMBER if operator == "+" else Use.SCALAR)
            left.demand(Use.SCALAR if operator in "+-" else Use.ANY)
            if right.find().kind is Kind.POINTER:
                return right if operator == "+" else Term(Kind.FIXED, "long")
            return left if is_offset else Term()
        if operator not in ("&&", "||"):
            self._equations.append((left, right))
        return Term(Kind.FIXED, "char")

    def _write(self, target: Node | None) -> None:
        while target and target.type == "parenthesized_expression" and target.named_children:
            target = target.named_children[0]
        callee = target.child_by_field_name("function") if target else None
        if target and (unknown := self.values.get(text_of(callee or target))):
            unknown.is_result_written |= callee is not None
            unknown.is_written |= callee is None


def _operator(node: Node) -> str:
    operator = node.child_by_field_name("operator")
    return operator.type if operator else ""


def _is_argument_of(argument: Node, names: Container[str]) -> bool:
    call = argument.parent.parent if argument.parent else None
    callee = call.child_by_field_name("function") if call else None
    return callee is not None and text_of(callee) in names


def _decides(name: Node) -> bool:
    """Tells whether a value does more than be passed on, or meet an operand that varies."""
    parent = name.parent
    if parent is None or parent.type in _ONLY_PASS_ON:
        return False
    if parent.type == "binary_expression" and _operator(parent) in _MEET_A_VALUE:
        sides = parent.named_children
        return all(text_of(side).isupper() or side.type == "number_literal" for side in sides)
    return True
