"""Finds the tree of each function of a unit."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from tree_sitter import Node

from ...facts.unit_result import FunctionKey
from ..front_end import UnitFacts
from ..grammars import declared_name, descendants, parse, text_of
from .parse_facts import TreeWriter, own_name
from .role_facts import RoleWriter

_FUNCTIONS = ("function_definition", "lambda_expression")
_NAMED_DEFINITIONS = (
    "preproc_def", "preproc_function_def", "struct_specifier", "class_specifier", "union_specifier",
    "enum_specifier", "enumerator", "alias_declaration",
)  # fmt: skip
_WITH_DECLARATORS = ("function_definition", "declaration", "type_definition", "field_declaration")
_LINE_END = re.compile(rb"\r\n?")
_HEAD = re.compile(rb"[^{;]*\)(?:[^{;]|;\s*\n(?!\s*\n))*\{")
_LAST_LINE = re.compile(rb"^\}", re.MULTILINE)


class _File:
    def __init__(self, text: bytes, language: str) -> None:
        self._language = language
        text = _LINE_END.sub(b"\n", text)
        self._lines = text.split(b"\n")
        self.root = parse(text, language)
        self.defined = _defined_names(self.root)
        self._heads: dict[int, list[Node]] = defaultdict(list)
        for node in descendants(self.root):
            if node.type in _FUNCTIONS and (body := node.child_by_field_name("body")):
                for row in range(node.start_point.row, body.start_point.row + 1):
                    self._heads[row + 1].append(node)

    def tree_of(self, key: FunctionKey, next_line: int | None) -> tuple[Node, int] | None:
        """Gives a function's tree, with the number of the line that the tree's text starts on."""
        is_lambda = "{lambda" in key.function and "}::operator()" in key.function
        found = [n for n in self._heads[key.line] if (n.type == _FUNCTIONS[1]) == is_lambda]
        if found:
            words = set(re.findall(r"\w+", key.function.partition("(")[0]))
            return max(found, key=lambda node: own_name(node) in words), 1
        # A macro or an `#if` has misled the parser, so the function's lines are parsed alone.
        text = b"\n".join(self._lines[key.line - 1 : next_line and next_line - 1])
        if _HEAD.match(text) and (end := _LAST_LINE.search(text)):
            return parse(text[: end.end()], self._language), key.line
        return None


def add_trees(facts: UnitFacts, front_end: str, with_roles: bool) -> None:
    """States the trees of the functions that an earlier front end has found."""
    result, keep = facts.result, facts.job.keep
    writer = RoleWriter if with_roles else TreeWriter
    by_file = defaultdict(list)
    for key in result.written_functions:
        by_file[key.file].append(key)
    for name, keys in by_file.items():
        lines = sorted({key.line for key in (*keys, *result.discarded) if key.file == name})
        following = dict(pairwise(lines))
        path = Path(result.paths[name])  # `#line` can name a file that is not there.
        file = _file(path.read_bytes() if path.is_file() else b"", facts.job.unit.language)
        for key in keys:
            is_wanted = keep is None or key.function in keep.wanted
            if is_wanted and (found := file.tree_of(key, following.get(key.line))):
                writer(facts.out, result.functions[key], key.file, file.defined).write(*found)
            else:
                result.gaps.setdefault(key, set()).add(front_end)


def add_functions_and_trees(facts: UnitFacts) -> None:
    """States functions and trees. If code lies outside all functions, the whole text is one."""
    unit, out = facts.job.unit, facts.out
    file, name = _file(unit.source.read_bytes(), unit.language), facts.file_name(str(unit.source))
    outer = list(descendants(file.root, stop_at=_FUNCTIONS))
    trees = [node for node in outer if node.type == _FUNCTIONS[0]]
    if not trees or any(node.is_error or node.type.endswith("_statement") for node in outer):
        trees = [file.root]
    for number, tree in enumerate(trees, 1):
        key = FunctionKey(name, own_name(tree) or "snippet", tree.start_point.row + 1)
        if key in facts.result.functions:
            key = key._replace(function=f"{key.function} #{number}")
        entity = facts.result.functions[key] = out.shared_entity()
        out.add("function_name", entity, key.function)
        out.add("function_location", entity, name, key.line, tree.start_point.column + 1)
        head = text_of(tree).partition("{")[0]
        if re.search(r"\bstatic\b", head):
            out.add("static_function", entity)
        if "..." in head:
            out.add("variadic_function", entity)
        RoleWriter(out, entity, name, file.defined).write(tree, 1)


@lru_cache(maxsize=16)  # Many units include the same header.
def _file(text: bytes, language: str) -> _File:
    return _File(text, language)


def _defined_names(root: Node) -> frozenset[str]:
    """Lists the functions, variables, types and macros that a file defines, without prototypes."""
    names: list[Node | None] = []
    for node in descendants(root, stop_at=("compound_statement", "parameter_list")):
        if node.type in _NAMED_DEFINITIONS:
            if not node.type.endswith("_specifier") or node.child_by_field_name("body"):
                names.append(node.child_by_field_name("name"))
        elif node.type in _WITH_DECLARATORS:
            for name in map(declared_name, node.children_by_field_name("declarator")):
                is_function = name.parent is not None and name.parent.type == "function_declarator"
                if not (is_function and node.type.endswith("declaration")):
                    names.append(name)
    return frozenset(text_of(name).rpartition("::")[2] for name in names if name)
