"""Parses the user's functions, and of all other declarations only those that they need."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from pycparser import c_ast
from pycparser.c_parser import Coord

from .c_lexer import tokenize
from .c_scopes import Meanings, Symbol
from .ctype import UNKNOWN
from .gnu_parser import GnuParser
from .outline import Item, Outline
from .resolve_expressions import BuiltinResult
from .resolver import Resolver
from .skim import Skimmed, mentions, skim
from .target_types import BUILTIN_TYPE, Target
from .token_stream import SourceError


@dataclass
class Definition:
    """Stands for a function at file scope. Once it is read, it has a tree or an error."""

    name: str
    file: str
    line: int
    is_public: bool
    item: Item
    tree: c_ast.FuncDef | None = None
    meanings: Meanings = field(default_factory=Meanings)
    last_lines: dict[c_ast.Node, int] = field(default_factory=dict)
    error: SourceError | None = None
    symbol: Symbol | None = None
    """This is all that the callers of a function with an error know of it."""


class Reader:
    """Reads one preprocessed unit. Use it under `deep_recursion`."""

    def __init__(
        self,
        text: str,
        target: Target,
        builtin_result: BuiltinResult,
        parser: GnuParser | None = None,
    ) -> None:
        self._outline = outline = Outline(text)
        self._dialect = target.dialect
        self._parser = parser or GnuParser()
        self._resolver = Resolver(target, self._parser, builtin_result)
        self._skimmed = [skim(outline.head(item).strip(), self._dialect) for item in outline.items]
        self._definitions = {
            index: self._definition(item, skimmed)
            for index, (item, skimmed) in enumerate(zip(outline.items, self._skimmed, strict=True))
            if item.body is not None
        }

    @property
    def file_scope(self) -> dict[str, Symbol]:
        return self._resolver.scopes.file

    def defines_public_function(self, file: str) -> bool:
        return any(found.is_public and found.file == file for found in self._definitions.values())

    def read(self, is_wanted: Callable[[Definition], bool]) -> Iterator[Definition]:
        # A GNU `extern inline` function may be defined again, and the last definition counts.
        latest = {found.name: index for index, found in self._definitions.items()}
        wanted = {
            index
            for index, found in self._definitions.items()
            if index == latest[found.name] or "INLINE" not in self._skimmed[index].specifiers
            if is_wanted(found)
        }
        failed: dict[str, SourceError] = {}
        for index, (text, words) in sorted(self._needed(wanted).items()):
            item, skimmed = self._outline.items[index], self._skimmed[index]
            # A copy, so that its tree lives no longer than the caller needs it.
            found = replace(self._definitions[index]) if index in wanted else None
            try:
                for word in sorted(failed.keys() & words):
                    raise failed[word]
                self._read(item, text, found)
            except SourceError as error:
                if found is None:
                    failed |= dict.fromkeys(skimmed.names, error)
                else:
                    found.error = error
                    found.symbol = self._declare_only(found, failed)
            if found is not None:
                yield found

    def _declare_only(self, found: Definition, failed: dict[str, SourceError]) -> Symbol:
        """Reads only a function's head, which is all that its callers need."""
        try:
            self._read(found.item, self._outline.head(found.item) + "{}", None)
        except SourceError as error:
            failed[found.name] = error
        unknown = Symbol(found.name, "function", UNKNOWN, Coord(found.file, found.line))
        return self._resolver.scopes.file.get(found.name, unknown)

    def _definition(self, item: Item, skimmed: Skimmed) -> Definition:
        name, head = next(iter(skimmed.declarators), "?"), self._outline.head(item)
        offset = max(head.find(name), 0)
        if head.count(name) > 1:
            uses = re.finditer(rf"#.*|(?<![\w$]){re.escape(name)}(?=(?:\s|\)|#.*)*[(\[])", head)
            offset = next((use.start() for use in uses if use[0] == name), offset)
        file, line = self._outline.place(item.start + offset)
        return Definition(name, file, line, not skimmed.specifiers & {"STATIC", "INLINE"}, item)

    def _needed(self, wanted: set[int]) -> dict[int, tuple[str, set[str]]]:
        """Gives the text to parse, and the words in it, for the items that `wanted` depend on."""
        outline = self._outline
        declaring = defaultdict(list)
        for index, skimmed in enumerate(self._skimmed):
            for name in skimmed.names:
                declaring[name].append(index)
        needed: dict[int, tuple[str, set[str]]] = {}
        seen: set[str] = set()
        pending = list(wanted)
        while pending:
            if (index := pending.pop()) in needed:
                continue
            item = outline.items[index]
            is_whole = item.body is None or index in wanted
            text = outline.text[item.start : item.end] if is_whole else outline.head(item) + "{}"
            needed[index] = text, (words := mentions(text))
            for word in words - seen:
                pending += declaring.get(word, ())
                if word not in declaring and BUILTIN_TYPE.fullmatch(word):
                    self._parser.declare_type(word)
            seen |= words
        return needed

    def _read(self, item: Item, text: str, definition: Definition | None) -> None:
        tokens = tokenize(text, *self._outline.place(item.start), self._dialect)
        try:
            trees = self._parser.parse_item(tokens)
            last_lines = self._parser.last_lines
            meanings = self._resolver.resolve_item(trees, item.packing)
            if definition is not None:
                (definition.tree,) = meanings.parameters.keys() & trees
                definition.meanings, definition.last_lines = meanings, last_lines
        except SourceError:
            raise
        except RecursionError:
            raise SourceError("it nests too deeply", tokens.items[0].coord) from None
        except Exception as error:  # One declaration's surprise must not cost the whole file.
            cause = f"it was not understood ({type(error).__name__}: {error})"
            raise SourceError(cause, tokens.items[0].coord) from error
