"""Registers the front end that states the syntax of C and C++ as it is written."""

from functools import cache
from typing import ClassVar

from ...project.languages import CXX, OPENCL, C, suffixes_of
from ..front_end import FrontEnd, UnitFacts


class ParseTree(FrontEnd):
    name = "parse_tree"
    title = "tree-sitter"
    languages: ClassVar = {language: suffixes_of(language) for language in (C, CXX, OPENCL)}
    schema: ClassVar[tuple[str, ...]] = ("parse_tree.dl",)
    finds_rows = False

    def read(self, facts: UnitFacts) -> None:
        from .function_trees import add_trees

        add_trees(facts, self.name, "parse_roles.dl" in self.schema)

    def identity(self) -> str:
        return super().identity() + _versions()


class ParseRoles(ParseTree):
    """States more of the same tree, which the shipped sets should not have to wait for."""

    name = "parse_roles"
    schema = ("parse_tree.dl", "parse_roles.dl")


class ParseTreeAlone(ParseTree):
    """Reads a snippet that no compiler takes. It is never chosen for a file."""

    name = "parse_tree_alone"
    languages: ClassVar = {}
    schema = ("parse_tree.dl", "parse_roles.dl", "core/functions.dl")

    def read(self, facts: UnitFacts) -> None:
        from .function_trees import add_functions_and_trees

        add_functions_and_trees(facts)


@cache
def _versions() -> str:
    from importlib.metadata import version

    return " ".join(map(version, ("tree-sitter", "tree-sitter-c", "tree-sitter-cpp")))
