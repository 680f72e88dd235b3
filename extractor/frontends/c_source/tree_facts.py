"""States the syntax tree of one function."""

from collections.abc import Callable, Iterable
from typing import Any

from pycparser import c_ast

from . import gnu_nodes as nodes
from .ctype import INTEGRAL
from .definition_reader import Definition
from .run_time_types import run_by_designator, run_by_operand, run_by_type
from .source_entities import Entities, fits

_PREFIX_KINDS = {"*": "dereference", "&": "address"}
_INCREMENTS = ("++", "--", "p++", "p--")
_SIZES = ("sizeof", "_Countof")
_ALIGNMENTS = ("_Alignof", "alignof", "__alignof", "__alignof__")
_NOT_IN_TREE = (c_ast.StaticAssert, c_ast.FuncDef, c_ast.Typename)
_LOOP_KINDS = {c_ast.For: "for", c_ast.While: "while", c_ast.DoWhile: "do"}


class TreeWriter:
    def __init__(self, definition: Definition, function: int, entities: Entities) -> None:
        self._loops = 0
        self._meanings = definition.meanings
        self._last_lines = definition.last_lines
        self._function = function
        self._entities = entities
        self._add = entities.out.add
        self._count = 0
        self._repeating: list[int] = []
        self._scope = self._breaks = self._continues = self._switch = 0
        self._local_labels: dict[str, object] = {}
        self._labels: dict[object, int] = {}
        self._jumps: list[tuple[int, object]] = []
        self._sizes_stated: set[Any] = set()
        # Each rule states a node's own facts and its children, and gives its kind.
        self._rules: dict[type, Callable[[Any, int], str]] = {
            c_ast.ID: self._identifier,
            c_ast.Constant: lambda node, n: "string" if node.type == "string" else "constant",
            c_ast.UnaryOp: self._unary,
            c_ast.BinaryOp: self._binary,
            c_ast.Assignment: self._assignment,
            c_ast.ArrayRef: self._subscript,
            c_ast.StructRef: self._member,
            c_ast.FuncCall: self._call,
            c_ast.Cast: lambda node, n: self._typed("cast", n, node.to_type, operand=node.expr),
            c_ast.TernaryOp: lambda node, n: self._choice("conditional", node, n),
            c_ast.ExprList: lambda node, n: self._list("comma", node.exprs, n),
            c_ast.InitList: lambda node, n: self._list("initializer_list", node.exprs, n),
            c_ast.CompoundLiteral: self._compound_literal,
            nodes.StatementExpression: self._statement_expression,
            nodes.LabelAddress: lambda node, n: self._jump("label_address", node.name, n),
            c_ast.FuncDef: self._root,
            c_ast.Decl: self._declaration,
            c_ast.Typedef: self._declaration,
            c_ast.Compound: self._block,
            c_ast.If: lambda node, n: self._choice("if", node, n),
            c_ast.Switch: self._switch_statement,
            c_ast.Case: self._case,
            c_ast.Default: self._case,
            c_ast.Break: lambda node, n: self._leave("break", self._breaks, n),
            c_ast.Continue: lambda node, n: self._leave("continue", self._continues, n),
            c_ast.Return: lambda node, n: self._with("return", n, value=node.expr),
            c_ast.Goto: lambda node, n: self._jump("goto", node.name, n),
            nodes.ComputedGoto: lambda node, n: self._with("computed_goto", n, operand=node.expr),
            c_ast.Label: self._label,
            nodes.Asm: self._asm,
            c_ast.Pragma: self._pragma,
            c_ast.EmptyStatement: lambda node, n: "empty",
            c_ast.AttributeDeclaration: lambda node, n: "empty",
        } | dict.fromkeys(_LOOP_KINDS, self._loop)

    def write(self, tree: c_ast.FuncDef) -> None:
        self._node(tree)
        self._rules.clear()  # They refer to the writer, and the cycle would keep the tree alive.
        for jump, label in self._jumps:
            if label in self._labels:  # A nested function may jump to its parent's label.
                self._add("jump_target", jump, self._labels[label])

    def _node(self, node: Any, rule: Callable[[Any, int], str] | None = None) -> int:
        meanings, add, entities = self._meanings, self._add, self._entities
        while node in meanings.chosen:
            node = meanings.chosen[node]
        if type(node) is c_ast.NamedInitializer or self._is_own_real_part(node):
            return self._node(node.expr)
        if type(node) is c_ast.AttributedStatement:
            return self._node(node.stmt)
        n = entities.out.entity()
        first = self._count = self._count + 1
        add("node_function", n, self._function)
        if self._repeating:
            add("node_loop", n, self._repeating[-1])
        if entities.wants_locations:
            add("node_location", n, entities.file_name(node.coord.file), node.coord.line)
        if (of := meanings.types.get(node)) is not None:
            if type_entity := entities.type(of):
                add("node_type", n, type_entity)
            if (value := meanings.values.get(node)) is not None:
                add("constant_expression", n)
                if fits(value):
                    add("constant_value", n, value)
        add("node_kind", n, (rule or self._rules[type(node)])(node, n))
        add("node_order", n, first, self._count)
        return n

    def _child(self, parent: int, role: str, node: Any) -> None:
        if node is not None:
            self._add("syntax_child", parent, role, 1, self._node(node))

    def _children(self, parent: int, role: str, children: Iterable[Any]) -> None:
        position = 0
        for child in children:
            if isinstance(child, nodes.LocalLabels):
                self._local_labels = self._local_labels | {name: object() for name in child.names}
            elif self._is_in_tree(child):
                position += 1
                self._add("syntax_child", parent, role, position, self._node(child))

    def _is_in_tree(self, node: Any) -> bool:
        if type(node) in (c_ast.Decl, c_ast.Typedef):
            return self._is_variable(node) or bool(list(run_by_type(node, self._meanings)))
        return type(node) not in _NOT_IN_TREE

    def _is_variable(self, declaration: Any) -> bool:
        symbol = self._meanings.symbols.get(declaration)
        return symbol is not None and symbol.kind == "variable"

    def _is_own_real_part(self, node: Any) -> bool:
        """`__real__ x` is `x` itself, also as a target, unless `x` is complex."""
        is_real = type(node) is c_ast.UnaryOp and node.op.startswith("__real")
        return is_real and self._meanings.types[node.expr].kind != "complex"

    def _sizes(self, n: int, sizes: Iterable[Any]) -> bool:
        """States the sizes that are new: the specifiers that declarators share run only once."""
        new = [size for size in sizes if size not in self._sizes_stated]
        self._sizes_stated.update(new)
        self._children(n, "size", new)
        return bool(new)

    def _typed(self, kind: str, n: int, spelled_type: Any, **children: Any) -> str:
        self._sizes(n, run_by_type(spelled_type, self._meanings))
        return self._with(kind, n, **children)

    def _compound_literal(self, node: c_ast.CompoundLiteral, n: int) -> str:
        return self._typed("compound_literal", n, node.type, value=node.init)

    def _with(self, kind: str, n: int, **children: Any) -> str:
        for role, child in children.items():
            self._child(n, role, child)
        return kind

    def _list(self, kind: str, items: Iterable[Any], n: int) -> str:
        self._children(n, "item", items)
        return kind

    def _identifier(self, node: c_ast.ID, n: int) -> str:
        self._add("node_name", n, node.name)
        symbol = self._meanings.symbols.get(node)
        if symbol is None:
            return "identifier"
        if symbol.kind == "variable":
            self._add("names_variable", n, self._entities.variable(symbol))
        elif symbol.kind == "function":
            self._add("names_function", n, self._entities.function(symbol))
        return "constant" if symbol.kind == "enumerator" else "identifier"

    def _unary(self, node: c_ast.UnaryOp, n: int) -> str:
        if node.op in _SIZES and node not in self._meanings.values:
            is_run = self._sizes(n, run_by_operand(node.expr, self._meanings))
            return "sizeof" if is_run else "constant"
        if node.op in (*_SIZES, *_ALIGNMENTS):
            return "constant"
        is_increment = node.op in _INCREMENTS
        if node.op not in _PREFIX_KINDS:
            self._add("node_operator", n, node.op)
        self._child(n, "target" if is_increment else "operand", node.expr)
        return "increment" if is_increment else _PREFIX_KINDS.get(node.op, "unary")

    def _binary(self, node: c_ast.BinaryOp, n: int) -> str:
        self._add("node_operator", n, node.op)
        return self._with("binary", n, left=node.left, right=node.right)

    def _assignment(self, node: c_ast.Assignment, n: int) -> str:
        self._add("node_operator", n, node.op)
        return self._with("assign", n, target=node.lvalue, value=node.rvalue)

    def _subscript(self, node: c_ast.ArrayRef, n: int) -> str:
        base, index = node.name, node.subscript
        if self._meanings.types[base].kind in INTEGRAL:
            base, index = index, base
        return self._with("subscript", n, base=base, index=index)

    def _member(self, node: c_ast.StructRef, n: int) -> str:
        self._add("node_operator", n, node.type)
        self._add("node_name", n, node.field.name)
        return self._with("member", n, base=node.name)

    def _call(self, node: c_ast.FuncCall, n: int) -> str:
        arguments = node.args.exprs if node.args else []
        if node.name not in self._meanings.types:  # A builtin that only looks like a call.
            kinds = {"__builtin_va_arg": "va_arg", "__builtin_convertvector": "cast"}
            kind = kinds.get(node.name.name)
            if kind:
                return self._typed(kind, n, arguments[1], operand=arguments[0])
            is_offset = node.name.name == "__builtin_offsetof"
            is_run = is_offset and self._sizes(n, run_by_designator(arguments[1], self._meanings))
            return "sizeof" if is_run else "constant"
        self._child(n, "callee", node.name)
        self._children(n, "argument", arguments)
        return "call"

    def _choice(self, kind: str, node: Any, n: int) -> str:
        self._child(n, "condition", node.cond)
        self._child(n, "then", node.iftrue)
        self._child(n, "else", node.iffalse)
        return kind

    def _statement_expression(self, node: nodes.StatementExpression, n: int) -> str:
        return self._with("statement_expression", n, body=node.block)

    def _root(self, node: c_ast.FuncDef, n: int) -> str:
        self._scope = n
        for position, parameter in enumerate(self._meanings.parameters[node], 1):
            self._add("syntax_child", n, "parameter", position, self._node(parameter, self._named))
        return self._with("function", n, body=node.body)

    def _named(self, node: Any, n: int) -> str:
        symbol = self._meanings.symbols[node]
        self._add("node_name", n, symbol.name)
        self._add("declares", n, self._entities.variable(symbol, is_declared=True), self._scope)
        return "declaration"

    def _declaration(self, node: c_ast.Decl, n: int) -> str:
        if not self._is_variable(node):
            return self._typed("type_definition", n, node)
        kind = self._typed(self._named(node, n), n, node)
        if self._meanings.symbols[node].storage == "local":
            self._with(kind, n, value=node.init, cleanup=self._meanings.cleanups.get(node))
        return kind

    def _block(self, node: c_ast.Compound, n: int) -> str:
        outer = self._scope, self._local_labels
        self._scope = n
        self._children(n, "item", node.block_items)
        self._scope, self._local_labels = outer
        return "block"

    def _loop(self, node: Any, n: int) -> str:
        kind = _LOOP_KINDS[type(node)]
        outer = self._scope, self._breaks, self._continues
        repeats = kind != "do" or self._meanings.values.get(node.cond) != 0
        if repeats:
            file, line = self._entities.file_name(node.coord.file), node.coord.line
            self._loops += 1
            self._add("loop_position", n, self._loops, len(self._repeating) + 1)
            self._add("source_loop", n, self._function)
            self._add("loop_lines", n, file, line, max(line, self._last_lines[node]))
        if kind == "for" and node.init is not None:
            self._scope = n
            self._children(n, "init", getattr(node.init, "decls", [node.init]))
        if repeats:
            self._repeating.append(n)
        if kind != "do":
            self._with(kind, n, condition=node.cond, step=getattr(node, "next", None))
        self._breaks = self._continues = n
        self._child(n, "body", node.stmt)
        self._scope, self._breaks, self._continues = outer
        if kind == "do":
            self._child(n, "condition", node.cond)
        if repeats:
            self._repeating.pop()
        return kind

    def _switch_statement(self, node: c_ast.Switch, n: int) -> str:
        self._child(n, "condition", node.cond)
        outer = self._switch, self._breaks
        self._switch = self._breaks = n
        self._child(n, "body", node.stmt)
        self._switch, self._breaks = outer
        return "switch"

    def _case(self, node: Any, n: int) -> str:
        self._add("jump_target", self._switch, n)
        if is_case := isinstance(node, c_ast.Case):
            is_range = isinstance(node.expr, nodes.Range)
            self._children(n, "value", node.expr if is_range else [node.expr])
        return self._list("case" if is_case else "default", node.stmts, n)

    def _leave(self, kind: str, target: int, n: int) -> str:
        if target:
            self._add("jump_target", n, target)
        return kind

    def _jump(self, kind: str, label: str, n: int) -> str:
        self._add("node_name", n, label)
        self._jumps.append((n, self._local_labels.get(label, label)))
        return kind

    def _label(self, node: c_ast.Label, n: int) -> str:
        self._add("node_name", n, node.name)
        self._labels[self._local_labels.get(node.name, node.name)] = n
        return self._with("label", n, body=node.stmt)

    def _asm(self, node: nodes.Asm, n: int) -> str:
        self._children(n, "output", [operand.expr for operand in node.outputs or ()])
        self._children(n, "input", [operand.expr for operand in node.inputs])
        self._jumps += [(n, self._local_labels.get(name, name)) for name in set(node.labels)]
        return "asm"

    def _pragma(self, node: c_ast.Pragma, n: int) -> str:
        self._add("node_name", n, node.string)
        return "pragma"
