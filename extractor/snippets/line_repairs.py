"""Changes the line of a snippet that the compiler has refused, in a way that keeps its code."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..frontends.grammars import parse
from ..project.languages import CXX, C
from . import bare_statements, loosened_cxx
from .class_members import free_names, without_template_heads
from .macro_words import likeness_to_macro
from .snippet_tokens import Tokens
from .standard_headers import Vocabulary

IN_HEADER = "an error in a header"

_QUOTED = re.compile(r"'([^']*)'")
_SYNTAX_ERROR = re.compile(
    r"^expected|two or more data types|does not name a type|unknown type name|duplicate '"
    r"|has initializer but incomplete|declared void|specifier"
)
_MOST_WORDS_TRIED = 12
_COMPLETIONS = (
    ("used but not defined|undeclared label", bare_statements.add_labels),
    ("(?:break|continue)'? statement not", bare_statements.add_loop),
    ("(?:case|default).* not (?:with)?in (?:a )?switch", bare_statements.add_switch),
)


class Refusal(NamedTuple):
    text: str
    line: int = 0

    @property
    def message(self) -> str:
        return f"line {self.line}: {self.text}" if self.line else self.text

    @property
    def quoted_words(self) -> set[str]:
        return set(re.findall(r"\w+", " ".join(_QUOTED.findall(self.text))))


NO_CODE = Refusal("the compiler makes no code of it")

Repair = Callable[[Tokens, range, Vocabulary], None]


def repaired(text: str, refusal: Refusal, names: Vocabulary) -> str:
    """Gives the text after the first repair that applies, or as it was."""
    if refusal == NO_CODE and names.is_cxx:
        return without_template_heads(text, names.known)
    for pattern, complete in _COMPLETIONS:
        if re.search(pattern, refusal.text):
            complete(tokens := Tokens(text, names.is_cxx))
            if (edited := tokens.edited()) != text:
                return edited
    tokens = Tokens(text, names.is_cxx)
    on_line = [k for k, token in enumerate(tokens.all) if token.line == refusal.line]
    for repair in _repairs_for(refusal, names) if on_line else ():
        repair(tokens, range(on_line[0], on_line[-1] + 1), names)
        if (edited := tokens.edited()) != text:
            return free_names(edited, names.known) if names.is_cxx else edited
    return text


def _repairs_for(refusal: Refusal, names: Vocabulary) -> Iterator[Repair]:
    said = refusal.text
    if re.search("duplicate.* case value|case label|empty range", said):
        yield _new_case_labels
    if re.search("static.assert", said):
        yield _drop_assertion
    if re.search("invalid operands.* binary (?:'?(?:operator)?[&*]|expression)", said):
        yield _drop_casts
    if _SYNTAX_ERROR.search(said):
        yield _drop_macro_word
        yield _mend_macro_arguments
    if names.is_cxx:
        yield from (each for pattern, each in loosened_cxx.BY_ERROR if re.search(pattern, said))
        yield lambda tokens, line, names: loosened_cxx.doubt(
            tokens, line, names, None if said == IN_HEADER else refusal.quoted_words
        )
    yield _drop_neighbour


def _errors(text: str, is_cxx: bool) -> int:
    pending, count = [parse(text.encode("latin-1"), CXX if is_cxx else C)], 0
    while pending:
        node = pending.pop()
        count += node.is_error or node.is_missing
        pending += [child for child in node.children if child.has_error]
    return count


def _drop_macro_word(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Drops an unknown name beside an operand, as a macro. The parser tells which, if many are."""
    lone = {k: last for k in range(len(tokens)) if (last := _lone_word_end(tokens, k, names))}
    used = {token.text for k, token in enumerate(tokens.all) if k not in lone}

    def likeness(k: int) -> int:
        return likeness_to_macro(tokens[k].text) - 4 * (tokens[k].text in used)

    near = [k for k, last in lone.items() if last >= line.start - 1 and k < line.stop]
    choices = []
    for k in sorted(near, key=likeness, reverse=True)[:_MOST_WORDS_TRIED]:
        start, end = tokens[k].start, tokens[lone[k]].end
        is_statement = lone[k] > k and tokens[k - 1].text in (";", "{", "}", ":", "else")
        if is_statement and tokens[lone[k] + 1].text == ";":
            continue
        for rank, new in enumerate([tokens.text[start:end] + ";", " "] if is_statement else " "):
            errors = _errors(tokens.text[:start] + new + tokens.text[end:], names.is_cxx)
            choices.append((errors, -likeness(k), rank, k, new))
    if not choices:
        return
    errors, unlikeness, _, k, new = min(choices)
    before = _errors(tokens.text, names.is_cxx)
    if errors < before or (errors == before and unlikeness < 0):
        for other in (n for n in lone if tokens[n].text == tokens[k].text):
            if new != " ":
                tokens.append(lone[other], ";")
            elif other == k or (
                tokens[k].text not in used and errors < before and _is_twin(tokens, k, other)
            ):
                tokens.replace(other, lone[other])


def _is_twin(tokens: Tokens, one: int, other: int) -> bool:
    return all(tokens[one + d].is_word == tokens[other + d].is_word for d in (-1, 1))


def _lone_word_end(tokens: Tokens, k: int, names: Vocabulary) -> int | None:
    """Finds the end of an unknown name and its arguments, if no operator parts it from another."""
    if tokens[k].kind != "name" or tokens[k].text in names.known:
        return None
    if tokens[k - 1].text in (".", "->", "::"):
        return None
    last = tokens.call_end(k) or k
    before, after = tokens[k - 1], tokens[last + 1]
    follows = before.kind not in ("punctuation", "") or before.text in (")", "]", "}", ">", "++")
    precedes = after.kind not in ("punctuation", "") or after.text in ("!", "~", "{", "::", "[")
    is_operand = before.text in ("return", "case", "goto", "new", "throw", "else", "do", "delete")
    is_operand |= tokens[tokens.partners.get(k - 1, 0) - 1].text in ("if", "while", "for")
    return last if (follows and not is_operand) or precedes else None


def _mend_macro_arguments(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Makes expressions of a macro's arguments, which may be statements, types or any tokens."""
    calls = [
        k
        for k in range(line.stop)
        if tokens[k].kind == "name"
        and tokens[k].text not in names.known
        and (tokens.call_end(k) or -1) >= line.start
        and not (tokens[k - 1].is_word and tokens[k - 1].text not in ("return", "else", "do"))
        and tokens.is_in_body(k)
    ]
    for name in reversed(calls):
        if [item for item in tokens.items(name + 1) if _mend_argument(tokens, *item)]:
            return


def _mend_argument(tokens: Tokens, first: int, last: int) -> bool:
    """Makes an expression of an argument, and tells whether it was none before."""
    text, words = tokens.text[tokens[first].start : tokens[last].end], tokens.words(first, last)
    if last < first or words[:2] == ["(", "{"] or words[0] == "[":
        return False
    if words[0] in ("return", "break", "continue", "goto"):  # The macro decides whether to jump.
        tokens.insert(first, "({ if (featlog_condition) { ")
        tokens.append(last, "; } 0; })")
    elif not _errors(f"int x = 1 + ({text}\n);", tokens.is_cxx):
        return False
    elif {"=", ";", "{"}.isdisjoint(words):
        tokens.replace(first, last, "0")
    else:
        tokens.insert(first, "({ ")
        tokens.append(last, "; 0; })")
    return True


def _new_case_labels(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Makes a new constant of each label, since those computed from made-up ones may collide."""
    for k in (k for k, token in enumerate(tokens.all) if token.text == "case"):
        colon = next((n for n in tokens.level(k, len(tokens)) if tokens[n].text == ":"), k)
        label = tokens.all[k + 1 : colon]
        is_unknown = any(x.kind == "name" and x.text not in names.known for x in label)
        if is_unknown and (len(label) > 1 or (k in line and "FEATLOG" not in label[0].text)):
            tokens.replace(k + 1, colon - 1, f" FEATLOG_CASE_{tokens[k].line}_{k}")


def _drop_casts(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Drops the cast in `(handle) &x`, which reads as a binary operation if the type is unknown."""
    for k in (k for k in line if tokens[k].kind == "name" and tokens[k - 2].kind != "name"):
        if tokens[k - 1].text + "".join(tokens.words(k + 1, k + 2)) in ("()&", "()*"):
            tokens.replace(k - 1, k + 1)


def _drop_assertion(tokens: Tokens, line: range, names: Vocabulary) -> None:
    for k, token in enumerate(tokens.all):
        if token.text in ("static_assert", "_Static_assert"):
            tokens.replace(k, tokens.call_end(k) or k)


def _drop_neighbour(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Drops a declaration outside all functions. It has no code, and its names can be made up."""
    start = 0
    for k in tokens.level(0, len(tokens)):
        if tokens[k].text == ";" and start < min(k, line.stop) and k >= line.start:
            tokens.replace(start, k)
        if tokens[k].text in (";", "{"):
            start = max(k, tokens.partners.get(k, len(tokens) if tokens[k].text == "{" else k)) + 1
