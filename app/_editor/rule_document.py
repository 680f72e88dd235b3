"""Answers an editor's questions about the text of one rule file, which may be half written."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from featlog.datalog import (
    Location,
    Relation,
    RuleError,
    RuleFile,
    RuleSet,
    mathematics,
    program_of,
    sources_of,
    tree,
    values_of,
)
from featlog.extractor import (
    FeatlogError,
    Finding,
    check_rules,
    included_set,
    is_shipped,
    load_everything,
    visible_relations,
)
from featlog.rules import RULES_DIR

_WORD = re.compile(r"@?[A-Za-z_?][\w?]*(?:\.[A-Za-z_?][\w?]*)*")
_TYPED = re.compile(r"@?[\w?.]*$")
_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"?', re.DOTALL)
_AFTER_COLON = re.compile(r"(?:\.decl\s+[\w.]+\s*\([^)]*:|<:)\s*$")
_INCLUDE = re.compile(r'\s*[.#]include\s+"([^"]*)"')
_VALUES_SHOWN = 40


class Symbol(NamedTuple):
    """Describes something that a name may stand for."""

    name: str
    kind: str
    """The kind is "relation", "type", "functor", "component", "instance" or "constant"."""
    signature: str = ""
    doc: str = ""
    at: Location | None = None


class RuleDocument:
    def __init__(self, file: RuleFile, sets: Sequence[str], earlier: "RuleDocument | None") -> None:
        """Checks the text. If it can't be read at all, names mean what they meant `earlier`."""
        self._file, self._text = file, file.text or ""
        self.findings: list[Finding] = []
        rules = None
        if not is_shipped(file):  # The library is sound, and checking all of it takes seconds.
            try:
                self.findings, rules = check_rules([file], sets)
            except FeatlogError as error:
                self.findings = [Finding(str(file), 1, 1, "error", str(error), None, str(error))]
        self._rules: RuleSet = rules or (earlier._rules if earlier else load_everything().rules)
        self._program = program_of(self._rules)

    def symbol_at(self, offset: int) -> Symbol | None:
        start = self._text.rfind("\n", 0, offset) + 1
        words = _WORD.finditer(self._text, start, start + len(self._line_at(offset)))
        if not (word := next((x for x in words if x.start() <= offset <= x.end()), None)):
            return None
        if word[0].startswith("@"):
            return next((x for x in self._functors() if x.name == word[0][1:]), None)
        is_atom = self._text[word.end() :].lstrip().startswith("(")
        if relation := self._relation(word[0]):
            is_named = re.search(r"\.(in|out)put|level\s*=|slots\s*=", self._line_at(offset))
            if is_atom or is_named or self._enclosing(word.start()) is None:
                return self._described(relation, with_values=True)
        return next((x for x in (*self._types(), *self._parts()) if x.name == word[0]), None)

    def included_at(self, offset: int) -> Path | None:
        if not (include := _INCLUDE.match(self._line_at(offset))):
            return None
        folders = self._file.path.parent, *self._file.include_dirs, RULES_DIR
        paths = (folder / include[1] for folder in folders)
        found = next((x for x in paths if x.is_file() and x != self._file.path), None)
        with suppress(FeatlogError):
            return found or included_set(include[1])
        return None

    def completions(self, offset: int) -> tuple[int, list[Symbol]]:
        """Gives where the word that is being typed starts, and what it may become."""
        before = self._text[:offset]
        last = next((x for x in _COMMENT_OR_STRING.finditer(before) if x.end() == offset), None)
        if last and last[0].startswith('"'):
            is_closed = len(last[0]) > 1 and last[0].endswith('"')
            return last.start() + 1, [] if is_closed else self._constants(last.start(), "")
        if last and not last[0].endswith("*/"):
            return offset, []
        line_start = before.rfind("\n") + 1
        typed = next(_TYPED.finditer(before, line_start))
        if typed[0].startswith("@"):
            return typed.start() + 1, list(self._functors())
        if typed[0].startswith("."):  # A directive, or the end of a rule.
            return offset, []
        if _AFTER_COLON.search(before[-2000 : typed.start()]):
            return typed.start(), list(self._types())
        if self._enclosing(typed.start()):
            return typed.start(), self._constants(typed.start(), '"')
        return typed.start(), [self._described(x) for x in visible_relations(self._rules)]

    def _line_at(self, offset: int) -> str:
        return self._text[self._text.rfind("\n", 0, offset) + 1 :].partition("\n")[0]

    def _enclosing(self, offset: int) -> tuple[Relation, int] | None:
        """Gives the relation among whose arguments a place is, and the number of the argument."""
        code = _COMMENT_OR_STRING.sub(lambda x: " " * len(x[0]), self._text[:offset])
        depth = commas = 0
        for mark in reversed(list(re.finditer(r"([\w?.]*)\s*\(|:-|[),{}\[\]]", code))):
            last = mark[0][-1]
            if mark[0] == ":-" or (last in "{[" and not depth):
                return None
            if last == "(" and not depth:
                relation = self._relation(mark[1])
                return (relation, commas) if relation else None
            depth += (last in ")}]") - (last in "({[")
            commas += last == "," and not depth
        return None

    def _constants(self, offset: int, quote: str) -> list[Symbol]:
        relation, position = self._enclosing(offset) or (None, 0)
        if relation is None or position >= len(relation.columns):
            return []
        column = relation.columns[position].name
        return [
            Symbol(f"{quote}{value}{quote}", "constant", f"{column} of {relation.name}")
            for value in self._values(relation, position)
            if isinstance(value, str)
        ]

    def _values(self, relation: Relation, position: int) -> list[int | float | str]:
        return sorted(values_of(self._program, relation.key, position) or ())

    def _relation(self, name: str) -> Relation | None:
        """Finds a relation of the top level, or else of a component, this file's first."""
        key: str | None = name
        if source := sources_of(self._rules).get(self._file.path.resolve()):
            with suppress(RuleError):
                written = tree.Name(name, Location(source, 0))
                key = self._program.names.files.meaning("relation", written) or name
        relations, path = self._rules.relations, self._file.path.resolve()
        inner = [each for key, each in relations.items() if key.endswith(f".{name}")]
        here = (each for each in inner if each.location.path.resolve() == path)
        is_library = is_shipped(self._file)
        outer = relations.get(key or name)
        return outer or next(here, None) or (inner[0] if inner and is_library else None)

    def _described(self, relation: Relation, with_values: bool = False) -> Symbol:
        paragraphs = [relation.doc]
        for position, column in enumerate(relation.columns if with_values else ()):
            if column.primitive == "symbol" and (values := self._values(relation, position)):
                more = len(values) - _VALUES_SHOWN
                shown = ", ".join(f'`"{value}"`' for value in values[:_VALUES_SHOWN])
                rest = f" and {more} more" if more > 0 else ""
                paragraphs.append(f"`{column.name}` is one of {shown}{rest}.")
        doc = "\n\n".join(filter(None, paragraphs))
        return Symbol(relation.name, "relation", str(relation), doc, relation.location)

    def _types(self) -> Iterator[Symbol]:
        yield from (
            Symbol(name, "type", name) for name in ("number", "unsigned", "float", "symbol")
        )
        for key, info in self._rules.types.items():
            if key == info.name:
                signature = f".type {key} <: {info.primitive}"
                yield Symbol(key, "type", signature, info.doc, info.location)

    def _functors(self) -> Iterator[Symbol]:
        for name, item, _ in self._program.names.functors.entries.values():
            parameters = ", ".join(each.text for each in item.parameters)
            signature = f".functor {name}({parameters}): {item.result.text}"
            yield Symbol(name, "functor", signature, "", item.name.at)
        for name, function in mathematics.FUNCTIONS.items():
            yield Symbol(name, "functor", mathematics.declaration(name), function.meaning)

    def _parts(self) -> Iterator[Symbol]:
        for (_, name), component in sorted(self._program.names.components.items()):
            yield Symbol(name, "component", f".comp {name}", "", component.name.at)
