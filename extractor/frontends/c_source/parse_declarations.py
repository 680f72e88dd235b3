"""Extends pycparser's declarations: attributes, asm labels, implicit int and nested functions."""

from typing import Any

from pycparser import c_ast

from .c_lexer import GNU_ATTRIBUTE
from .gnu_nodes import Range, Verbatim
from .token_stream import TokenParser

_QUALIFIERS = ("CONST", "RESTRICT", "VOLATILE", "_ATOMIC", "ATTRIBUTE_BEGIN")


def innermost(declarator: Any) -> c_ast.TypeDecl:
    while not isinstance(declarator, c_ast.TypeDecl):
        declarator = declarator.type
    return declarator


class DeclarationParser(TokenParser):
    """A GNU attribute among the specifiers is kept as a qualifier, and elsewhere as `Verbatim`."""

    def _at_gnu_attribute(self, k: int = 1) -> bool:
        return self._items[self._at + k - 1].value.startswith(GNU_ATTRIBUTE + "(")

    def _gnu_attributes(self) -> list[str]:
        texts = []
        while self._at_gnu_attribute():
            texts.append(self._advance().value)
        return texts

    def _parse_attribute_specifier_sequence(self) -> list[Any]:
        found = []
        while (token := self._items[self._at]).type in ("ATTRIBUTE_BEGIN", "RESTRICT", "ASM"):
            if token.type == "ASM" and self._items[self._at - 1].type != "ATTRIBUTE_BEGIN":
                self._at += 2
                text = f"{token.value}({self._parse_unified_string_literal().value})"
                self._expect("RPAREN")
            elif token.type == "ATTRIBUTE_BEGIN" or self._at_gnu_attribute():
                text = self._advance().value
            else:
                break
            found.append(Verbatim(text, token.coord))
        return found

    def _keep_attributes(self, declarator: Any, texts: list[str]) -> Any:
        """Adds to the specifiers the attributes that pycparser's tree has no place for."""
        if texts:
            named = innermost(declarator)
            named.quals = [*(named.quals or ()), *texts]
        return declarator

    def _fix_decl_name_type(self, decl: Any, typename: list[Any]) -> Any:
        named = innermost(decl)
        kept = named.quals
        fixed = super()._fix_decl_name_type(decl, typename)
        if kept:
            named.quals += kept
        return fixed

    def _specifiers(self, with_storage: bool) -> Any:
        if self._peek_type() == "ID" and self._peek_type(2) == "ID":
            self.declare_type(self._peek().value)  # One of the target's own types.
        spec, _, _ = self._parse_specifiers(allow_storage_and_function=with_storage)
        if spec is None:
            spec = self._add_declaration_specifier(None, "", "qual")
            spec["qual"].clear()
        if not spec["type"]:
            coord = self._peek().coord
            may_infer = {"auto", "__auto_type", "constexpr"}.intersection(spec["storage"])
            inferred = "__auto_type" in may_infer or (may_infer and self._peek_type(2) == "EQUALS")
            implied = (
                c_ast.InferredType(coord) if inferred else c_ast.IdentifierType(["int"], coord)
            )
            spec["type"] = [implied]
        return spec

    def _parse_specifier_qualifier_list(self) -> Any:
        return self._specifiers(with_storage=False)

    def _parse_declaration(self) -> list[Any]:
        if self._peek_type() in ("ATTRIBUTE_BEGIN", "_STATIC_ASSERT"):
            return list(super()._parse_declaration())
        spec = self._specifiers(with_storage=True)
        if self._accept("SEMI"):
            tagged = isinstance(spec["type"][0], c_ast.Struct | c_ast.Union | c_ast.Enum)
            return self._build_declarations(spec, [{"decl": spec["type"][0]}]) if tagged else []
        declared: list[Any] = []
        while True:
            declarator = self._parse_declarator()
            is_function = isinstance(declarator, c_ast.FuncDecl)
            if is_function and (self._peek_type() == "LBRACE" or self._starts_declaration()):
                return [self._parse_function_definition(spec, declarator)]
            # A name is in scope in its own initializer.
            declared += self._build_declarations(spec, [{"decl": declarator}], True)
            if self._accept("EQUALS"):
                declared[-1].init = self._parse_initializer()
            if not self._accept("COMMA"):
                self._expect("SEMI")
                return declared

    def _parse_declaration_end(self, decls: list[Any]) -> list[Any]:
        if self._peek_type() != "RBRACE":  # The last member may lack its semicolon.
            self._expect("SEMI")
        return decls

    def _parse_struct_or_union_specifier(self) -> Any:
        self._nest()
        node = self._with_closing_attributes(super()._parse_struct_or_union_specifier())
        self._depth -= 1
        return node

    def _parse_enum_specifier(self) -> Any:
        return self._with_closing_attributes(super()._parse_enum_specifier())

    def _with_closing_attributes(self, node: Any) -> Any:
        if self._items[self._at - 1].type == "RBRACE":
            closing = [Verbatim(text, node.coord) for text in self._gnu_attributes()]
            node.attributes = [*node.attributes, *closing]
        return node

    def _parse_struct_declarator(self) -> Any:
        member = super()._parse_struct_declarator()
        self._keep_attributes(member["decl"], self._gnu_attributes())
        return member

    def _parse_any_declarator(
        self, allow_abstract: bool = False, typeid_paren_as_abstract: bool = False
    ) -> tuple[Any, bool]:
        """Parses a parameter's declarator, and tells whether it has a name.

        A typedef's name is the parameter's, except right after `(`, where it starts a prototype.
        """
        ahead, previous = 1, ""
        while True:
            kind = self._peek_type(ahead)
            if kind in ("TIMES", "LPAREN"):
                previous = kind
            elif not (
                self._at_gnu_attribute(ahead) or (previous == "TIMES" and kind in _QUALIFIERS)
            ):
                break
            ahead += 1
        if kind == "ID" or (kind == "TYPEID" and previous != "LPAREN"):
            return self._parse_declarator(), True
        return self._parse_abstract_declarator_opt(), False

    def _parse_declarator(self) -> Any:
        return self._parse_declarator_kind("id", True)

    def _parse_declarator_kind(self, kind: str, allow_paren: bool) -> Any:
        before = self._gnu_attributes()
        self._nest()
        declarator = super()._parse_declarator_kind(kind, allow_paren)
        self._depth -= 1
        after = self._parse_attribute_specifier_sequence()
        if after and after[0].text.startswith(GNU_ATTRIBUTE):
            before += [attribute.text for attribute in after]
        elif after:
            declarator.attributes = [*declarator.attributes, *after]
        return self._keep_attributes(declarator, before)

    def _parse_direct_abstract_declarator(self) -> Any:
        ahead = 2
        while self._at_gnu_attribute(ahead):
            ahead += 1
        if self._peek_type() != "LPAREN" or ahead == 2 or self._peek_type(ahead) != "TIMES":
            return super()._parse_direct_abstract_declarator()
        self._advance()
        texts = self._gnu_attributes()
        declarator = self._keep_attributes(self._parse_abstract_declarator_opt(), texts)
        self._expect("RPAREN")
        return self._parse_decl_suffixes(declarator)

    def _parse_array_decl_common(self, base_type: Any, coord: Any = None) -> Any:
        if self._peek_type(2) == "TIMES" and self._peek_type(3) != "RBRACKET":
            self._peek(2).type = "NOT"  # A prefix operator, which pycparser would take for `[*]`.
        return super()._parse_array_decl_common(base_type, coord)

    def _parse_parameter_type_list(self) -> Any:
        self._nest()
        self._push_scope()
        parameters = super()._parse_parameter_type_list()
        while self._accept("SEMI"):  # What came before were forward declarations.
            parameters = super()._parse_parameter_type_list()
        self._pop_scope()
        self._depth -= 1
        return parameters

    def _parse_parameter_declaration(self) -> Any:
        parameter = super()._parse_parameter_declaration()
        if parameter.name:
            self._add_identifier(parameter.name, parameter.coord)
        self._keep_attributes(parameter, self._gnu_attributes())
        return parameter

    def _parse_initializer(self) -> Any:
        if self._items[self._at].type != "LBRACE":
            return self._parse_assignment_expression()
        self._nest()
        initializer = super()._parse_initializer()
        self._depth -= 1
        return initializer

    def _parse_initializer_item(self) -> Any:
        """Parses an item, also in the obsolete forms `member: value` and `[index] value`."""
        first = self._items[self._at]
        if first.type in ("LBRACKET", "PERIOD"):
            designators = self._parse_designator_list()
            self._accept("EQUALS")
        elif first.type in ("ID", "TYPEID") and self._peek_type(2) == "COLON":
            designators = [c_ast.ID(first.value, first.coord)]
            self._at += 2
        else:
            return self._parse_initializer()
        return c_ast.NamedInitializer(designators, self._parse_initializer(), first.coord)

    def _parse_constant_expression(self) -> Any:
        low = self._parse_conditional_expression()
        if self._accept("ELLIPSIS"):
            return Range(low, self._parse_conditional_expression(), low.coord)
        return low
