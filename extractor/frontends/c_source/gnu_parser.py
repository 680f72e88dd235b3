"""Extends pycparser's parser to the statements and expressions of GNU C."""

from typing import Any

from pycparser import c_ast

from .c_lexer import END, Tokens
from .gnu_nodes import (
    Asm,
    AsmOperand,
    ComputedGoto,
    LabelAddress,
    LocalLabels,
    StatementExpression,
    Verbatim,
)
from .parse_declarations import DeclarationParser

_POSTFIX = frozenset(("LBRACKET", "LPAREN", "PERIOD", "ARROW", "PLUSPLUS", "MINUSMINUS"))
_AFTER_EXPRESSION = frozenset(("COMMA", "RPAREN", "SEMI", "RBRACKET", "RBRACE"))
_CONTROL = frozenset(("IF", "SWITCH", "WHILE", "DO", "FOR"))
_NAMES = ("ID", "TYPEID")


class GnuParser(DeclarationParser):
    """Parses the top-level declarations of one unit, one at a time and in order."""

    def __init__(self) -> None:
        super().__init__()
        self.last_lines: dict[c_ast.Node, int] = {}

    def parse_item(self, tokens: Tokens) -> list[Any]:
        self._load(tokens)
        self.last_lines = {}
        nodes = self._parse_declaration()
        self._expect(END)
        if nodes and isinstance(definition := nodes[0], c_ast.FuncDef):
            # A pragma in the middle of a statement means nothing to GCC, so it can move.
            for at in sorted(self._pragmas.keys() - self._placed_pragmas):
                definition.body.block_items += self._pragmas[at]
        return nodes

    def parse_expression(self, tokens: Tokens) -> Any:
        self._load(tokens)
        return self._parse_expression()

    def _parse_compound_statement(self, *, new_scope: bool = True) -> Any:
        opening = self._expect("LBRACE")
        self._push_scope()
        items = self._pragmas_here()
        while not self._accept("RBRACE"):
            item = self._parse_block_item()
            items += item if isinstance(item, list) else [item]
            items += self._pragmas_here()
        self._pop_scope()
        return c_ast.Compound(items, opening.coord)

    def _parse_block_item(self) -> Any:
        token = self._peek()
        if token.type == "LOCAL_LABEL":
            self._advance()
            names = self._names()
            self._expect("SEMI")
            return LocalLabels(names, token.coord)
        if self._at_label() or self._at_attribute_statement():
            return self._parse_statement()
        if token.type == "ID" and self._peek_type(2) == "ID":
            return self._parse_declaration()
        return super()._parse_block_item()

    def _at_label(self) -> bool:
        return self._items[self._at + 1].type == "COLON" and self._peek_type() in _NAMES

    def _at_attribute_statement(self) -> bool:
        ahead = 1
        while self._at_gnu_attribute(ahead):
            ahead += 1
        return ahead > 1 and self._peek_type(ahead) == "SEMI"

    def _names(self) -> list[str]:
        names = [self._expect("ID").value]
        while self._accept("COMMA"):
            names.append(self._expect("ID").value)
        return names

    def _parse_pragmacomp_or_statement(self) -> Any:
        pragmas = self._pragmas_here()
        statement = self._parse_statement()
        return c_ast.Compound([*pragmas, statement], pragmas[0].coord) if pragmas else statement

    def _starts_statement(self) -> bool:
        if self._at_label() or self._at_attribute_statement() or self._peek_type() == "ASM":
            return True
        return bool(super()._starts_statement())

    def _parse_statement(self) -> Any:
        token = self._peek()
        if self._at_label():
            return self._parse_label()
        if token.type in ("CASE", "DEFAULT"):
            return self._parse_labeled_statement()
        if token.type == "ASM":
            return self._parse_asm()
        if self._at_gnu_attribute():
            attributes = [Verbatim(text, token.coord) for text in self._gnu_attributes()]
            self._expect("SEMI")
            return c_ast.AttributeDeclaration(attributes, token.coord)
        follows = self._items[self._at - 1].type
        if token.type == "IF" and follows == "ELSE":
            return super()._parse_statement()
        # An enum in a condition, or in an unbraced body, is declared only there.
        is_scope = token.type in _CONTROL or follows in ("RPAREN", "ELSE", "DO")
        self._nest()
        if is_scope:
            self._push_scope()
        statement = super()._parse_statement()
        if is_scope:
            self._pop_scope()
        self._depth -= 1
        return statement

    def _parse_label(self) -> Any:
        name = self._advance()
        self._advance()
        attributes = [Verbatim(text, name.coord) for text in self._gnu_attributes()]
        statement = c_ast.EmptyStatement(name.coord)
        if self._starts_statement():
            statement = self._parse_pragmacomp_or_statement()
        return c_ast.Label(name.value, statement, name.coord, attributes=attributes)

    def _parse_iteration_statement(self) -> Any:
        loop = super()._parse_iteration_statement()
        self.last_lines[loop] = self._items[self._at - 1].coord.line
        return loop

    def _parse_jump_statement(self) -> Any:
        if self._peek_type() != "GOTO" or self._peek_type(2) != "TIMES":
            return super()._parse_jump_statement()
        keyword = self._advance()
        self._advance()
        target = self._parse_expression()
        self._expect("SEMI")
        return ComputedGoto(target, keyword.coord)

    def _parse_asm(self) -> Asm:
        coord, keywords = self._peek().coord, []
        while not self._accept("LPAREN"):
            keywords.append(self._advance().value)
        template = self._parse_unified_string_literal().value
        outputs = self._asm_operands() if self._accept("COLON") else None
        inputs = self._asm_operands() if self._accept("COLON") else []
        clobbers = []
        if self._accept("COLON"):
            while self._peek_type() == "STRING_LITERAL":
                clobbers.append(self._parse_unified_string_literal().value)
                self._accept("COMMA")
        labels = self._names() if self._accept("COLON") else []
        self._expect("RPAREN")
        self._expect("SEMI")
        return Asm(keywords, template, outputs, inputs, clobbers, labels, coord)

    def _asm_operands(self) -> list[AsmOperand]:
        operands = []
        while self._peek_type() not in ("COLON", "RPAREN"):
            coord, constraint = self._peek().coord, []
            while not self._accept("LPAREN"):
                constraint.append(self._advance().value)
            operands.append(AsmOperand(" ".join(constraint), self._parse_expression(), coord))
            self._expect("RPAREN")
            self._accept("COMMA")
        return operands

    def _starts_expression(self, tok: Any = None) -> bool:
        return bool(super()._starts_expression(tok)) or self._peek_type() == "LAND"

    def _parse_assignment_expression(self) -> Any:
        # Most expressions are one token, and need not descend through every level of precedence.
        if self._items[self._at + 1].type in _AFTER_EXPRESSION and (leaf := self._leaf()):
            return leaf
        return super()._parse_assignment_expression()

    def _leaf(self) -> Any:
        token = self._items[self._at]
        if token.type == "INT_CONST_DEC" and token.value.isdigit():
            self._at += 1
            return c_ast.Constant("int", token.value, token.coord)
        if token.type == "ID" and token.value not in self._ever_typedefs:
            self._at += 1
            return c_ast.ID(token.value, token.coord)
        return None

    def _parse_conditional_expression(self) -> Any:
        condition = self._parse_binary_expression()
        if not self._accept("CONDOP"):
            return condition
        chosen = None if self._peek_type() == "COLON" else self._parse_expression()
        self._expect("COLON")
        otherwise = self._parse_conditional_expression()
        return c_ast.TernaryOp(condition, chosen, otherwise, condition.coord)

    def _parse_cast_expression(self) -> Any:
        token = self._items[self._at]
        if self._items[self._at + 1].type not in _POSTFIX and (leaf := self._leaf()):
            return leaf
        self._nest()
        if token.type == "ID":
            expression = self._parse_postfix_expression()
        else:
            expression = super()._parse_cast_expression()
        self._depth -= 1
        return expression

    def _parse_unary_expression(self) -> Any:
        token = self._items[self._at]
        if token.type == "LAND":
            self._advance()
            return LabelAddress(self._expect("ID").value, token.coord)
        if token.type == "_ALIGNOF":
            token.type = "SIZEOF"  # GNU's takes an expression too.
        return super()._parse_unary_expression()

    def _parse_primary_expression(self) -> Any:
        token = self._items[self._at]
        if token.type == "LPAREN" and self._peek_type(2) == "LBRACE":
            self._advance()
            block = self._parse_compound_statement()
            self._expect("RPAREN")
            return StatementExpression(block, token.coord)
        return super()._parse_primary_expression()

    def _parse_argument_expression_list(self) -> Any:
        arguments = [self._type_or_expression()]
        while self._accept("COMMA"):
            arguments.append(self._type_or_expression())
        return c_ast.ExprList(arguments, arguments[0].coord)

    def _parse_generic_selection(self) -> Any:
        keyword = self._advance()
        self._expect("LPAREN")
        controlling, associations = self._type_or_expression(), []
        while self._accept("COMMA"):
            associations.append(self._parse_generic_association())
        self._expect("RPAREN")
        return c_ast.GenericSelection(controlling, associations, keyword.coord)

    def _type_or_expression(self) -> Any:
        """Parses an argument. Builtins such as `__builtin_types_compatible_p` take types."""
        if self._starts_declaration():
            return self._parse_type_name()
        return self._parse_assignment_expression()
