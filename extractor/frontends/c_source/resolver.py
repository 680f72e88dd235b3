"""Resolves the names and types of a unit's declarations and statements, in order."""

import re
from typing import Any

from pycparser import c_ast

from . import gnu_nodes as nodes
from .c_scopes import Meanings, Symbol
from .ctype import VOID, CType
from .initializers import completed
from .literals import convert
from .parse_declarations import innermost
from .resolve_expressions import ExpressionResolver
from .resolve_types import attribute_texts

_SCOPES = (c_ast.Compound, c_ast.For, c_ast.While, c_ast.DoWhile, c_ast.Switch)
_WITHOUT_MEANING = (c_ast.StaticAssert, c_ast.AttributeDeclaration, nodes.Verbatim)
_CLEANUP = re.compile(r"[(,:[]\s*(?:__)?cleanup(?:__)?\s*\(\s*([\w$]+)")
_NORETURN = re.compile(r"[(,:[]\s*(?:noreturn|__noreturn__|_Noreturn)\s*[),\]]")
_TARGET = re.compile(r'[(,:[]\s*(?:__)?(?:alias|weakref)(?:__)?\s*\(\s*"([\w$]+)"')
_ALIAS = re.compile(r"^_*asm|[(,:[]\s*(?:__)?(?:alias|weak|weakref)(?:__)?\s*[(),\]]")


class Resolver(ExpressionResolver):
    def resolve_item(self, declarations: list[Any], packing: int | None) -> Meanings:
        self.scopes.return_to_file()
        self.meanings, self.packing = Meanings(), packing
        self._specified.clear()
        for declaration in declarations:
            self._statement(declaration)
        return self.meanings

    def block_type(self, block: c_ast.Compound) -> CType:
        self._statement(block)
        statements = [item for item in block.block_items if not isinstance(item, c_ast.Pragma)]
        last = statements[-1] if statements else None
        while isinstance(last, c_ast.Label):
            last = last.stmt
        return self.target.decayed(self.meanings.types.get(last, VOID))

    def _statement(self, node: Any) -> None:
        kind = type(node)
        if kind in self._rules:
            self.expression(node)
        elif kind is c_ast.Decl:
            self._declare(node)
        elif kind is c_ast.Typedef:
            self.scopes.current[node.name] = Symbol(node.name, "typedef", self.declared_type(node))
        elif kind is c_ast.FuncDef:
            self._define(node)
        elif kind is c_ast.If:
            self._if_chain(node)
        elif kind in _SCOPES:
            self.scopes.push()
            for child in node:
                self._statement(child)
            self.scopes.pop()
        elif kind not in _WITHOUT_MEANING:
            for child in node:
                self._statement(child)

    def _if_chain(self, node: Any) -> None:
        """One scope serves all of an `else if` chain, so a long one does not slow lookups down."""
        self.scopes.push()
        while isinstance(node, c_ast.If):
            self.expression(node.cond)
            self._statement(node.iftrue)
            node = node.iffalse
        if node is not None:
            self._statement(node)
        self.scopes.pop()

    def _declare(self, node: c_ast.Decl, is_definition: bool = False) -> Symbol | None:
        if node.name is None:
            if isinstance(node.type, c_ast.Struct | c_ast.Union) and node.type.decls is None:
                self._tag(type(node.type).__name__.lower(), node.type.name, defines=True)
            self.declared_type(node)
            return None
        is_inferred = isinstance(innermost(node).type, c_ast.InferredType)
        of = self.declared_type(node)
        if is_inferred:
            of = self.target.decayed(self.expression(node.init)).qualified(of.qualifiers)
        symbol = self.meanings.symbols[node] = self._symbol(node, of, is_definition)
        self.scopes.current[node.name] = symbol
        if node.init is not None:
            if not is_inferred:
                self.expression(node.init)
            symbol.type = completed(symbol.type, node.init, self.meanings)
            symbol.value = convert(self.meanings.values.get(node.init), of)
            symbol.is_constant = "constexpr" in node.storage
        if symbol.kind == "variable":
            self._apply_attributes(node, symbol)
        elif "_Noreturn" in node.funcspec or any(map(_NORETURN.search, attribute_texts(node))):
            symbol.never_returns = True
        for found in filter(None, map(_TARGET.search, attribute_texts(node))):
            target = self.scopes.current.get(found[1])
            symbol.alias_of = (target and target.alias_of) or found[1]
        return symbol

    def _apply_attributes(self, node: c_ast.Decl, symbol: Symbol) -> None:
        for text in attribute_texts(node):
            if symbol.storage != "local":
                symbol.is_aliased |= bool(_ALIAS.search(text))
            elif found := _CLEANUP.search(text):
                callee, own = (c_ast.ID(name, node.coord) for name in (found[1], node.name))
                arguments = c_ast.ExprList([c_ast.UnaryOp("&", own, node.coord)], node.coord)
                self.meanings.cleanups[node] = c_ast.FuncCall(callee, arguments, node.coord)
                self.expression(self.meanings.cleanups[node])

    def _symbol(self, node: c_ast.Decl, of: CType, is_definition: bool) -> Symbol:
        """Gives a new symbol, or the one that an earlier declaration with linkage made."""
        scopes, coord = self.scopes, innermost(node).coord
        kind = "function" if of.kind == "function" else "variable"
        if scopes.current is not scopes.file:
            if kind == "function" and (is_definition or "auto" in node.storage):
                earlier = scopes.current.get(node.name)
                if earlier is None or not earlier.is_nested:
                    earlier = Symbol(node.name, kind, of, storage="static", is_nested=True)
                earlier.coord = coord
                return earlier
            if kind == "variable" and "extern" not in node.storage:
                storage = "static" if "static" in node.storage else "local"
                return Symbol(node.name, kind, of, coord, storage)
        symbol = scopes.file.get(node.name)
        if symbol is None or symbol.kind != kind:
            storage = "static" if "static" in node.storage else "extern"
            symbol = Symbol(node.name, kind, of, coord, storage)
            scopes.file.setdefault(node.name, symbol)
        elif is_definition or node.init is not None:
            symbol.coord = coord
        if of.length is not None or of.parameters is not None or is_definition:
            symbol.type = of
        return symbol

    def _define(self, node: c_ast.FuncDef) -> None:
        symbol = self._declare(node.decl, is_definition=True)
        assert symbol is not None
        self.meanings.symbols[node] = symbol
        parameters = self.meanings.parameters[node] = []
        self.scopes.push()
        old_style = {found.name: found for found in node.param_decls or ()}
        types = {name: self._parameter(found) for name, found in old_style.items() if name}
        for parameter in node.decl.type.args.params if node.decl.type.args else ():
            if isinstance(parameter, c_ast.ID):
                implied = Symbol(parameter.name, "variable", self.target.int, parameter.coord)
                found = self.scopes.current[parameter.name] = types.get(parameter.name, implied)
            elif isinstance(parameter, c_ast.Decl):
                found = self._parameter(parameter)
            else:
                continue
            found.storage = "parameter"
            self.meanings.symbols[parameter] = found
            parameters.append(parameter)
        self._statement(node.body)
        self.scopes.pop()

    def _parameter(self, node: c_ast.Decl) -> Symbol:
        symbol = Symbol(node.name, "variable", self.parameter_type(node), innermost(node).coord)
        self.scopes.current[node.name] = symbol
        return symbol
