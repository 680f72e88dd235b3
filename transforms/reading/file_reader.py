"""Reads the functions that a file itself defines."""

import re
import textwrap
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path

from featlog.extractor import FeatlogError
from featlog.extractor.frontends.c_source import (
    TOKEN,
    WORD,
    Definition,
    Item,
    Outline,
    Reader,
    Record,
    Symbol,
    Target,
    check_compiles,
    deep_recursion,
    preprocess,
    tokenize,
)
from featlog.extractor.project import PathNames, Unit, compile_problem, stage_flags, target_flags
from featlog.extractor.toolchain import CompileError, Compiler, function_result

from ..c_tree import Block
from ..node_builder import Builder
from ..safety.counted_loops import Refusal
from ..safety.name_capture import captured_name
from .macro_expansions import Macros, Piece, evened, expand
from .original_text import Spelling
from .statement_reader import FunctionReader
from .token_spans import SpanParser

_WORD = re.compile(WORD)
_DIRECTIVE = re.compile(r"^#.*\n?", re.MULTILINE)
_DEFINITIONS = re.compile(r"^#(?:define|undef) .*", re.MULTILINE)
_OTHER_NAME = re.compile(r"\b_*(?:alias|weak|weakref|asm)_*\b")
_FLOATING_ENVIRONMENT = re.compile(r"\bfe(?:[sg]et|test|clear|hold|update|enable)\w+|FENV_ACCESS")
_UNTRACEABLE = "its macros could not be traced back to the source"


@dataclass(frozen=True)
class Function:
    name: str
    line: int
    start: int
    end: int
    """The extent is that of the body in the source, braces included."""
    body: Block
    indent: str
    last_line: int | None
    """If later code uses `__LINE__`, it must have this value at the closing brace."""
    build: Builder


@dataclass(frozen=True)
class Unread:
    name: str
    line: int
    reason: str


@dataclass(frozen=True)
class File:
    source: str
    functions: Sequence[Function]
    unread: Sequence[Unread]
    words: frozenset[str]

    @cached_property
    def line_end(self) -> str:
        return max(
            ("\n", "\r\n", "\r"), key=Counter(re.findall("\r\n?|\n", self.source)).__getitem__
        )


def surprise(error: Exception) -> str:
    return textwrap.shorten(f"{type(error).__name__}: {error}", 80)


def read_file(unit: Unit, compiler: Compiler) -> File:
    flags = stage_flags(unit.flags, keep_optimisation=False)
    try:
        written = unit.source.read_bytes().decode(errors="surrogateescape")
        with_macros = preprocess(compiler, unit, [*flags, "-dD"])
        check_compiles(compiler, unit, flags, with_macros)
        predefined = compiler.environment(tuple(target_flags(flags)), unit.directory).macros
    except OSError as error:
        raise FeatlogError(f"{unit.source}: {error.strerror}") from None
    except CompileError as error:
        problem = compile_problem(unit, str(error), PathNames(Path.cwd()), unit.source.parent)
        hint = "give the compiler flags that it needs after `--`"
        raise FeatlogError(str(replace(problem, hint=hint))) from None
    source = evened(written)
    macros = Macros(with_macros)
    true_text = _DEFINITIONS.sub(lambda found: " " * len(found[0]), with_macros)
    words = frozenset(_WORD.findall(true_text + source)) | macros.names
    try:
        text, pieces = expand(source, macros, unit, compiler, flags)
    except CompileError:
        return File(written, (), [Unread("", 1, _UNTRACEABLE)], words)
    target = Target(predefined, flags)
    probe = cache(partial(function_result, compiler, unit.source, unit.directory, flags))
    parser = SpanParser()
    with deep_recursion():
        reader = Reader(text, target, probe, parser)
        file = _FileReader(source, text, pieces, macros, reader, parser, target)
        found = list(file.read(Outline(true_text), unit.flags, predefined))
    functions = [each for each in found if isinstance(each, Function)]
    return File(written, functions, [each for each in found if isinstance(each, Unread)], words)


class _FileReader:
    def __init__(
        self,
        source: str,
        text: str,
        pieces: Sequence[Piece],
        macros: Macros,
        reader: Reader,
        parser: SpanParser,
        target: Target,
    ) -> None:
        self._source, self._text, self._pieces, self._macros = source, text, pieces, macros
        self._reader, self._parser, self._target = reader, parser, target
        self._outline = outline = Outline(text)
        self._line_ends = [found.start() for found in re.finditer("\n", source)]
        self._ends = [piece.expansion_end for piece in pieces]
        heads = [outline.head(item) for item in outline.items if item.body is None]
        self._aliased = {
            word
            for head in [*heads, *re.findall(r"^#\s*pragma weak.*", text, re.MULTILINE)]
            if _OTHER_NAME.search(head)
            for word in _WORD.findall(head)
        }
        own = [_whole(outline, item) for item in outline.items if item.body is not None]
        self._has_plain_pointers = "__seg_" not in text and not any(
            "may_alias" in part and "vector_size" not in part for part in (*heads, *own)
        )
        using_lines = (
            piece.start
            for piece in pieces
            if piece.is_macro
            and macros.line_users.intersection(_WORD.findall(source, piece.start, piece.end))
        )
        self._last_use_of_lines = max(using_lines, default=-1)

    def read(
        self, truth: Outline, flags: Sequence[str], predefined: Mapping[str, str]
    ) -> Iterator[Function | Unread]:
        untraceable = self._untraceable(truth)
        if untraceable is None:
            yield Unread("", 1, _UNTRACEABLE)
            return
        real = {a.start: b for a, b in zip(self._outline.items, truth.items, strict=True)}
        wraps = bool({"-fwrapv", "-fno-strict-overflow"}.intersection(flags))
        fuses = "__FP_FAST_FMA" in predefined and "-ffp-contract=off" not in flags
        is_exact = (
            predefined.get("__FLT_EVAL_METHOD__") in ("0", "16")
            and not (fuses or "-frounding-math" in flags)
            and not _FLOATING_ENVIRONMENT.search(self._source)
        )
        names: dict[Record, str] = {}
        seen = 0
        for definition in self._reader.read(lambda found: self._piece_at(found.item.end - 1) >= 0):
            scope = self._reader.file_scope
            if new := _record_names(islice(reversed(scope.items()), len(scope) - seen)):
                names = new | names
            seen = len(scope)
            build = Builder(self._target, wraps, is_exact, self._has_plain_pointers, names)
            first = self._pieces[bisect_left(self._ends, definition.item.start + 1)]
            line = self._line_at(first.start)
            try:
                if definition.item.start in untraceable:
                    raise Refusal(_UNTRACEABLE)
                yield self._function(definition, real[definition.item.start], line, build)
            except Refusal as refusal:
                yield Unread(definition.name, line, str(refusal))
            except Exception as error:  # One function's surprise must not cost the whole file.
                cause = f"it was not understood ({surprise(error)})"
                yield Unread(definition.name, line, cause)

    def _untraceable(self, truth: Outline) -> set[int] | None:
        outline, found = self._outline, set()
        if len(truth.items) != len(outline.items):
            return None
        for real, item in zip(truth.items, outline.items, strict=True):
            if _whole(truth, real) == _whole(outline, item):
                continue
            if _tokens(truth.head(real)) != _tokens(outline.head(item)):
                return None
            if item.body and _tokens(_whole(truth, real)) != _tokens(_whole(outline, item)):
                found.add(item.start)
        return found

    def _piece_at(self, offset: int) -> int:
        """Gives the index of the piece at an offset, or -1 for text from another file."""
        index = bisect_left(self._ends, offset + 1)
        is_inside = index < len(self._ends) and self._pieces[index].expansion_start <= offset
        return index if is_inside else -1

    def _function(self, definition: Definition, real: Item, line: int, build: Builder) -> Function:
        item, parser = definition.item, self._parser
        if definition.tree is None or item.body is None:
            raise Refusal(definition.error.cause if definition.error else "it was not parsed")
        first, last = self._piece_at(item.body), self._piece_at(item.end - 1)
        pieces = self._pieces[first : last + 1]
        if first < 0 or pieces[0].is_macro or pieces[-1].is_macro:
            raise Refusal("a macro makes its braces")
        start, end = parser.span(definition.tree.body)
        sizes = [self._size(piece) for piece in pieces]
        is_defined = partial(self._macros.is_defined_in, start=real.start, end=real.end)
        spelling = Spelling(
            self._source,
            pieces,
            sizes,
            parser.words,
            start,
            self._macros,
            is_defined,
            self._line_of,
            self._line_at,
        )
        if sum(sizes) != end - start:
            raise Refusal(_UNTRACEABLE)
        scope = self._reader.file_scope
        reader = FunctionReader(definition.meanings, parser, spelling, build, scope, self._aliased)
        body = reader.read(definition.tree)
        spelling.require_directives_placed()
        if name := captured_name(body):
            raise Refusal(f"the scope of `{name}` is unusual")
        keeps_lines = self._last_use_of_lines > pieces[0].start
        last_line = self._line_of(pieces[-1]) if keeps_lines else None
        extent = pieces[0].start, pieces[-1].end
        return Function(definition.name, line, *extent, body, spelling.indent, last_line, build)

    def _size(self, piece: Piece) -> int:
        text = self._text[piece.expansion_start : piece.expansion_end]
        if not piece.is_macro:
            return int("__extension__" not in text.split())
        return len(tokenize(text, "", 0, self._target.dialect).items) - 3

    def _line_at(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + 1

    def _line_of(self, piece: Piece) -> int:
        return self._outline.place(piece.expansion_start)[1]


def _whole(outline: Outline, item: Item) -> str:
    return outline.text[item.start : item.end]


def _tokens(text: str) -> list[str]:
    """Splits text into tokens, without the insides of strings, since `__TIME__` moves on."""
    return [
        word[-1] if word[-1] == '"' else word for word in TOKEN.findall(_DIRECTIVE.sub("", text))
    ]


def _record_names(latest_first: Iterable[tuple[str, Symbol]]) -> dict[Record, str]:
    names: dict[Record, str] = {}
    for name, symbol in latest_first:
        of = symbol.type
        is_plain = not of.qualifiers and of.own_alignment is None and not name.endswith(" None")
        if symbol.kind == "typedef" and of.kind in ("struct", "union") and of.record and is_plain:
            names[of.record] = name
    return names
