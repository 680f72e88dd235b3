"""States the facts of each function's text."""

import hashlib
import os
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter

from ...facts.fact_columns import FactWriter
from ...facts.unit_result import FunctionKey
from ...project.path_names import printable
from ...toolchain.invocation import unit_words
from ...toolchain.unit_inputs import output_and_files
from ..front_end import UnitFacts
from .function_spans import SourceFile, Span
from .lexed_text import KEYWORD, NAME, Aside, LexedText
from .macro_history import MacroHistory, Meaning
from .span_matching import Found, SpanMatcher, text_of_file, whole_text

_HASH_DIGITS = 16
_FOLLOWING_TOKEN = attrgetter("before")


def add_outlines(facts: UnitFacts) -> None:
    for key, file, span in SpanMatcher(facts):
        _add_outline(facts.out, facts.result.functions[key], file.tokens, span)


def add_tokens(facts: UnitFacts, preprocessor_flags: Sequence[str]) -> None:
    job = facts.job
    if not (found := list(SpanMatcher(facts))):
        return
    if job.snippet:
        macros = MacroHistory.of_snippet(job.snippet, found[0][1].tokens.directives)
    else:
        words = [*preprocessor_flags, "-w", "-E", "-dD", *unit_words(job.unit)]
        text, files = output_and_files(job.compiler, words, job.unit.directory)
        facts.note_files(files)
        macros = MacroHistory.of_unit(text, job.unit)
    _add_all(facts, found, macros)


def add_functions_and_tokens(facts: UnitFacts) -> None:
    """Reads a snippet without a compiler. A text that defines no function is one as a whole."""
    out, result, snippet = facts.out, facts.result, facts.job.snippet
    assert snippet is not None
    file = text_of_file(facts, facts.own_file)
    unclaimed, found = dict(result.functions), list[Found]()  # The parse tree may have found some.
    for number, span in enumerate(file.functions or filter(None, [whole_text(file)]), 1):
        name, (line, column) = printable(span.name) or "snippet", file.place_of(span.first)
        lines = range(line, file.tokens.lines[span.body] + 1)
        is_only = len(file.functions) <= 1 and len(unclaimed) == 1
        key = next((each for each in unclaimed if each.line in lines or is_only), None)
        if key is None:
            key = FunctionKey(facts.own_file, name, line)
            key = key._replace(function=f"{name} #{number}") if key in result.functions else key
            entity = result.functions[key] = out.shared_entity()
            out.enter_function(entity)
            out.add("function_name", entity, key.function)
            out.add("function_location", entity, key.file, line, column)
            head = file.tokens.texts[span.first : span.body]
            for word, relation in (("static", "static_function"), ("...", "variadic_function")):
                if word in head:
                    out.add(relation, entity)
        unclaimed.pop(key, None)
        found.append((key, file, span))
    _add_all(facts, found, MacroHistory.of_snippet(snippet, file.tokens.directives))


def _add_all(facts: UnitFacts, found: Sequence[Found], macros: MacroHistory) -> None:
    for key, file, span in found:
        out, function = facts.out, facts.result.functions[key]
        _add_outline(out, function, file.tokens, span)
        _add_tokens(out, function, file, span)
        _add_asides(out, function, file.tokens, span)
        _add_macros(out, function, file.tokens, span, macros, facts.result.paths[key.file])


def _add_outline(out: FactWriter, function: int, tokens: LexedText, span: Span) -> None:
    head = _spelling(tokens, span.first, span.body - 1)
    body = _spelling(tokens, span.body, span.last)
    digest = hashlib.sha256(os.fsencode(body)).hexdigest()[:_HASH_DIGITS]
    out.add("function_first_line", function, tokens.lines[span.first])
    out.add("function_last_line", function, tokens.last_line(span.last))
    out.add("function_text", function, printable(f"{head} {body}".lstrip()))
    out.add("function_body_hash", function, digest)


def _spelling(tokens: LexedText, first: int, last: int) -> str:
    words = tokens.texts[first : last + 1]
    for directive in reversed(_between(tokens.directives, first, last)):
        words[directive.before - first] = f"#{directive.text} {words[directive.before - first]}"
    return " ".join(words)


def _between(asides: Sequence[Aside], first: int, last: int) -> Sequence[Aside]:
    start = bisect_right(asides, first, key=_FOLLOWING_TOKEN)
    return asides[start : bisect_right(asides, last, key=_FOLLOWING_TOKEN)]


def _add_tokens(out: FactWriter, function: int, file: SourceFile, span: Span) -> None:
    tokens, base = file.tokens, span.first - 1
    words, lines = out.values_of("token", 4), out.values_of("token_line", 3)
    for number in range(span.first, span.last + 1):
        position, text = number - base, tokens.texts[number]
        words += (
            function,
            position,
            tokens.kinds[number],
            text if text.isascii() else printable(text),
        )
        lines += function, position, tokens.lines[number]
        if "\n" in text:
            for line in range(tokens.lines[number], tokens.last_line(number)):
                lines += function, position, line + 1
        if text in ("(", "[", "{"):
            closer = tokens.closers.get(number, None if span.is_closed else span.last + 1)
            if closer is not None:
                out.add("bracket_pair", function, position, min(closer, span.last + 1) - base)
    out.add("body_token", function, span.body - base)
    if span.name_token is not None:
        out.add("name_token", function, span.name_token - base)
    if span.parameters is not None:
        out.add("parameters_token", function, span.parameters - base)
    start = bisect_left(file.lambdas, span.body, key=attrgetter("first"))
    for inner in file.lambdas[
        start : bisect_left(file.lambdas, span.last, key=attrgetter("first"))
    ]:
        out.add("lambda_tokens", function, inner.first - base, inner.body - base)


def _add_asides(out: FactWriter, function: int, tokens: LexedText, span: Span) -> None:
    for _, first, last, text in _between(tokens.directives, span.first, span.last):
        name, _, rest = printable(text).partition(" ")
        out.add("function_directive", function, first, last, name, rest)
    line, above = tokens.lines[span.first], list[Aside]()
    ended = tokens.last_line(span.first - 1) if span.first else 0
    for comment in reversed(_between(tokens.comments, span.first - 1, span.first)):
        if comment.last_line < line - 1 or comment.first_line == ended:
            break
        above.append(comment)
        line = comment.first_line
    after = _between(tokens.comments, span.last, span.last + 1)
    inside = [
        *_between(tokens.comments, span.first, span.last),
        *(each for each in after if each.first_line == tokens.last_line(span.last)),
    ]
    for place, comments in (("above", above), ("inside", inside)):
        for _, first, last, text in comments:
            out.add("function_comment", function, place, first, last, printable(text))


def _add_macros(
    out: FactWriter, function: int, tokens: LexedText, span: Span, macros: MacroHistory, path: str
) -> None:
    for number in range(span.first, span.last + 1):
        if tokens.kinds[number] in (NAME, KEYWORD):
            meaning = macros.meaning_of(tokens.texts[number], path, tokens.lines[number])
            if meaning is Meaning.OBJECT:
                out.add("macro_token", function, number - span.first + 1, "object")
            elif meaning is Meaning.FUNCTION and tokens.at(number + 1) == "(":
                out.add("macro_token", function, number - span.first + 1, "function")
