"""Copies the statements of a function from pycparser's tree."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pycparser import c_ast

from featlog.extractor.frontends.c_source import Range, Symbol

from ..c_printer import code
from ..c_tree import Block, Origin, Stmt, Variable
from ..node_builder import evaluate
from ..safety.counted_loops import Refusal
from .expression_reader import ExpressionReader, defines_type, descendants, require_supported

_LABELS = (c_ast.Label, c_ast.Case, c_ast.Default)
_KEPT_AS_TEXT = (c_ast.Typedef, c_ast.StaticAssert, c_ast.AttributeDeclaration)


class FunctionReader(ExpressionReader):
    def read(self, function: c_ast.FuncDef) -> Block:
        require_supported(function.body)
        self._require_distinct_names(function)
        self._outermost = set(function.body.block_items or ())
        for parameter in self._meanings.parameters[function]:
            self._declared(parameter)
        return self._block(function.body)

    def _require_distinct_names(self, function: c_ast.FuncDef) -> None:
        """Only the scopes of variables are followed when code moves."""
        symbols = set(self._meanings.symbols.values())
        own = {each for each in symbols if each.kind == "variable" and not self._is_global(each)}
        types = {node.name for node in descendants(function.body) if defines_type(node)} - {None}
        others = types | {each.name for each in symbols if each.kind != "variable"}
        others |= {each.name for each in own if self._is_typedef(each.name)}
        spellings = {f"{tag}{name}" for name in types for tag in ("", "struct ", "union ")}
        clashes = ({each.name for each in own} & others) | (spellings & self._file_scope.keys())
        if clashes:
            raise Refusal(f"`{min(clashes)}` hides a type, an enumerator or a function")

    def _is_global(self, symbol: Symbol) -> bool:
        return self._file_scope.get(symbol.name) is symbol

    def _is_typedef(self, name: str) -> bool:
        return name in self._file_scope and self._file_scope[name].kind == "typedef"

    def _block(self, node: Any) -> Block:
        if node is None:
            return ()
        self._nest(1)
        is_braced = isinstance(node, c_ast.Compound) and not self._is_macro(node)
        items = list(_flattened(node.block_items or () if is_braced else [node]))
        result: list[Stmt] = []
        for item in items:
            result += self._directives(self._parser.statement_span(item)[0]) if is_braced else ()
            result.append(self._statement(item, is_braced and item is items[-1]))
        result += self._directives(self._parser.statement_span(node)[1] - 1) if is_braced else ()
        self._nest(-1)
        return tuple(each for each in result if each.kind != "evaluate" or each.expr)

    def _directives(self, token: int) -> Block:
        text = self._spelling.take_directives(token)
        return () if text is None else (Stmt("directive", text=text),)

    def _is_macro(self, node: Any) -> bool:
        return self._spelling.is_macro_statement(self._parser.statement_span(node))

    def _statement(self, node: Any, is_last: bool) -> Stmt:
        span = self._parser.statement_span(node)
        if isinstance(node, _LABELS):
            above = self._spelling.origin((span[0], span[0] + 1))
            return replace(self._label(node), origin=Origin(above.line, above.before))
        origin = self._spelling.origin(span, is_last)
        siblings = self._parser.siblings.get(node, [node])
        if all(map(self._is_kept_as_text, siblings)):
            if self._named(node):
                raise Refusal("a type or a static assertion in it depends on a variable")
            text = self._spelling.text(span).removesuffix(";")
            kept = Stmt("macro", text=f"{text};", origin=origin._replace(text=None))
            return kept if node is siblings[0] else Stmt("evaluate")
        statement = self._bare(node)
        if len(siblings) > 1:
            index = siblings.index(node)
            before = origin.before if index == 0 else ()
            after = origin.after if node is siblings[-1] else ""
            origin = origin._replace(before=before, after=after, part=(index, len(siblings)))
        elif origin.text is not None and self._is_macro(node):
            return Stmt("macro", body=(statement,), text=origin.text, origin=origin)
        inner = statement.otherwise or statement.body
        if (
            inner
            and inner[-1].origin.after == origin.after
            and self._parser.words[span[1] - 1] == ";"
        ):
            statement = _without_last_comment(statement)
        return replace(statement, origin=origin)

    def _is_kept_as_text(self, node: Any) -> bool:
        if not isinstance(node, c_ast.Decl):
            return isinstance(node, _KEPT_AS_TEXT)
        symbol = self._meanings.symbols.get(node)
        is_kept = symbol is None or symbol.kind == "function" or "extern" in node.storage
        return is_kept and node in self._outermost

    def _label(self, node: Any) -> Stmt:
        if isinstance(node, c_ast.Label):
            return Stmt("label", text=node.name)
        if isinstance(node, c_ast.Default):
            return Stmt("case", text="default")
        if self._named(node.expr):
            raise Refusal("a `case` label names a variable")
        ends = [node.expr.low, node.expr.high] if isinstance(node.expr, Range) else [node.expr]
        return Stmt("case", text="case " + " ... ".join(code(self._value(end)) for end in ends))

    def _bare(self, node: Any) -> Stmt:
        match node:
            case c_ast.Decl():
                return self._declaration(node)
            case c_ast.Compound():
                items = _flattened(node.block_items or ())
                if self._is_macro(node):
                    return Stmt("block", body=tuple(self._statement(each, False) for each in items))
                return Stmt("block", body=self._block(node))
            case c_ast.If():
                test = self._value(node.cond)
                return Stmt("if", test, self._block(node.iftrue), self._block(node.iffalse))
            case c_ast.Switch():
                return Stmt("switch", self._value(node.cond), self._block(node.stmt))
            case c_ast.While():
                return Stmt("while", self._value(node.cond), self._block(node.stmt))
            case c_ast.DoWhile():
                return Stmt("do", self._value(node.cond), self._block(node.stmt))
            case c_ast.For():
                init, step = self._loop_init(node.init), self._optional(node.next)
                goes_on, body = self._optional(node.cond), self._block(node.stmt)
                return Stmt("for", goes_on, body, init=init, step=step)
            case c_ast.Return():
                return Stmt("return", self._optional(node.expr))
            case c_ast.Goto():
                return Stmt("goto", text=node.name)
            case c_ast.Break():
                return Stmt("break")
            case c_ast.Continue():
                return Stmt("continue")
            case c_ast.EmptyStatement():
                return Stmt("evaluate")
            case c_ast.AttributedStatement():
                raise Refusal("it has a statement with an attribute")
        return evaluate(self._value(node))

    def _loop_init(self, node: Any) -> Block:
        if isinstance(node, c_ast.DeclList):
            return tuple(map(self._declaration, node.decls))
        return () if node is None else (evaluate(self._value(node)),)

    def _declaration(self, node: c_ast.Decl) -> Stmt:
        symbol = self._meanings.symbols.get(node)
        if symbol is None or symbol.kind != "variable" or "extern" in node.storage:
            raise Refusal("it has an external declaration in an inner block or beside a variable")
        parser = self._parser
        start, own = parser.statement_span(node)[0], parser.span(node.type)
        specifiers = start, parser.span(parser.siblings[node][0].type)[0]
        for word in parser.words[slice(*specifiers)] + parser.words[slice(*own)]:
            is_attribute = word.startswith(("__attribute__", "[["))
            if (is_attribute and "cleanup" in word) or word in ("asm", "__asm", "__asm__"):
                raise Refusal(f"`{node.name}` has a cleanup function or a fixed register")
            if word in ("__auto_type", "auto", "constexpr"):
                raise Refusal(f"`{node.name}` is declared with `{word}`")
        variable = self._declared(node)
        has_definition = any(map(defines_type, descendants(node.type)))
        if has_definition and len(parser.siblings[node]) > 1:
            raise Refusal("it defines a type and several variables at once")
        is_plain = symbol.type.size is not None and not has_definition
        in_type = self._opaque(node.type, "") if self._named(node.type) or not is_plain else None
        return Stmt(
            "declare",
            self._optional(node.init),
            step=in_type,
            variable=variable,
            text=self._spelling.text(specifiers),
            declarator=self._spelling.text(own),
        )

    def _declared(self, node: Any) -> Variable:
        variable = self._variable(self._meanings.symbols[node])
        declarator = getattr(node, "type", None)
        if isinstance(declarator, c_ast.TypeDecl) and hasattr(declarator.type, "names"):
            typedef = self._file_scope.get(declarator.type.names[0])
            if typedef and typedef.type.kind == "integer" and not typedef.type.qualifiers:
                is_same = typedef.type.size == variable.type.size
                variable.type_name = typedef.name if is_same else ""
        # The brackets of an array parameter can hold qualifiers of the pointer.
        if qualifiers := set(getattr(declarator, "dim_quals", None) or ()):
            variable.is_volatile |= any("volatile" in word for word in qualifiers)
        return variable


def _flattened(items: Any) -> Iterator[Any]:
    for item in items:
        yield item
        if isinstance(item, _LABELS):
            yield from _flattened([item.stmt] if isinstance(item, c_ast.Label) else item.stmts)


def _without_last_comment(statement: Stmt) -> Stmt:
    part = "otherwise" if statement.otherwise else "body"
    *rest, last = getattr(statement, part)
    return statement.changed(
        **{part: (*rest, replace(last, origin=last.origin._replace(after="")))}
    )
