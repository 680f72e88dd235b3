"""Gives each function that a compiler has found its place in the text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from ...facts.function_naming import HOLDER, NameParts, name_parts
from ...facts.unit_result import FunctionKey
from ...project.languages import CXX
from ..front_end import UnitFacts
from .function_spans import SourceFile, Span, source_file

Found = tuple[FunctionKey, SourceFile, Span]


class SpanMatcher:
    def __init__(self, facts: UnitFacts) -> None:
        self._facts = facts
        self._on_line: dict[tuple[str, int], list[FunctionKey]] = defaultdict(list)
        for key in (*facts.result.written_functions, *facts.result.discarded):
            self._on_line[key.file, key.line].append(key)

    def __iter__(self) -> Iterator[Found]:
        """Leaves out the functions that have no text, such as those that a macro defines."""
        job, result = self._facts.job, self._facts.result
        files: dict[str, SourceFile] = {}
        for key in result.written_functions:
            if key.file not in files:
                files[key.file] = text_of_file(self._facts, key.file)
            span = self._span_of(key, files[key.file])
            if span and (span.is_closed or job.snippet):
                yield key, files[key.file], span

    def _span_of(self, key: FunctionKey, file: SourceFile) -> Span | None:
        parts = name_parts(key.function)
        if parts.is_lambda:
            return self._at_column(key, file, file.lambdas_on(key.line))
        if self._facts.job.snippet and not file.functions:
            return whole_text(file)
        near = file.functions_by_line.get(key.line, [])
        if named := [span for span in near if _is_named(span, parts)]:
            return self._at_column(key, file, named)
        # A macro has made the name, as in `TEST(Parser, Empty) {...}`, and perhaps more functions.
        others = [name_parts(each.function) for each in self._on_line[key.file, key.line]]
        rivals = {each.short for each in others if not (each.is_special or each.is_lambda)}
        free = [
            span
            for span in near
            if span.name_token is not None
            and file.tokens.lines[span.name_token] <= key.line
            and not any(_is_named(span, each) for each in others)
        ]
        if len(free) == 1 and HOLDER in parts.short:  # A snippet's constructor was renamed.
            return free[0]
        if len(free) != 1 or parts.is_special:
            return None
        # A head with a type, as in `int NAME(get)(void)`, serves each name that it is given.
        has_type = free[0].first != free[0].name_token
        return free[0] if has_type or rivals <= {parts.short} else None

    def _at_column(self, key: FunctionKey, file: SourceFile, spans: Sequence[Span]) -> Span | None:
        if len(spans) <= 1:
            return spans[0] if spans else None
        place = key.line, self._columns.get(self._facts.result.functions[key], 0)
        before = [span for span in spans if file.place_of(span.first) <= place]
        return before[-1] if before and place[1] else None

    @cached_property
    def _columns(self) -> dict[int, int]:
        located = self._facts.out.pack().rows("function_location")
        return {function: column for function, _, _, column in located}


def text_of_file(facts: UnitFacts, name: str) -> SourceFile:
    if snippet := facts.job.snippet:
        content = snippet.text
    else:
        path = Path(facts.result.paths[name])  # `#line` can name a file that is not there.
        content = path.read_bytes() if path.is_file() else b""
    return source_file(content, facts.job.unit.language == CXX)


def whole_text(file: SourceFile) -> Span | None:
    return Span(0, 0, len(file.tokens) - 1) if len(file.tokens) else None


def _is_named(span: Span, parts: NameParts) -> bool:
    """A conversion is named after its type, which the compiler may spell in another way."""
    if re.match(r"operator \w", span.name) and re.match(r"operator \w", parts.short):
        return True
    return span.name.replace(" ", "") == parts.short.replace(" ", "")
