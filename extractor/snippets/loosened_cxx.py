"""Rewrites the C++ that needs to know a type, so that a made-up class will do."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate, pairwise

from .class_members import drop_packs, free_names
from .made_up_declarations import ANYTHING
from .snippet_tokens import Tokens
from .standard_headers import Vocabulary

_NUMBER_TYPE = re.compile(r"\w+_t$|__")


def doubt(tokens: Tokens, line: range, names: Vocabulary, blamed: Collection[str] | None) -> None:
    """Makes unknown the library's names on a line: those that are `blamed`, or else all.

    Overloads and templates can't choose for a made-up type, and the project may have its own.
    """
    found = [k for k in line if _is_of_library(tokens, k, names)]
    chosen = [k for k in found if blamed is None or tokens[k].text in blamed]
    doubted = {tokens[k].text for k in chosen}
    everywhere = (k for k, token in enumerate(tokens.all) if token.text in doubted)
    _make_unknown(tokens, (k for k in everywhere if _is_of_library(tokens, k, names)))


def without_library(text: str, names: Vocabulary) -> str:
    """Makes all the library unknown but its macros and its types of numbers, as a last resort."""
    tokens = Tokens(text, is_cxx=True)
    _make_unknown(tokens, (k for k in range(len(tokens)) if _is_of_library(tokens, k, names)))
    text = free_names(tokens.edited(), names.known)
    for repair in (_convert_operands, _name_auto, _lists_as_calls):
        tokens = Tokens(text, is_cxx=True)
        repair(tokens, range(len(tokens)), names)
        text = tokens.edited()
    return text


def _is_of_library(tokens: Tokens, k: int, names: Vocabulary) -> bool:
    name, before = tokens[k].text, tokens[k - 1].text
    if tokens[k].kind != "name" or name in ("std", "featlog", "main") or before in (".", "->"):
        return False
    if name in names.library.macros or (_NUMBER_TYPE.match(name) and tokens[k + 1].text != "<"):
        return False
    if before == "::" and tokens[k - 2].kind == "name":
        return tokens[k - 2].text == "std"
    return name in names.library.every


def _make_unknown(tokens: Tokens, places: Iterable[int]) -> None:
    for k in places:
        is_in_std = tokens.words(k - 2, k - 1) == ["std", "::"]
        first = k - 2 if is_in_std else k
        tokens.replace(first, k, f"{'std_' if is_in_std else ''}{tokens[k].text}_")


def _statement_end(tokens: Tokens, k: int) -> int:
    ends = (n for n in tokens.level(k, len(tokens)) if tokens[n].text in (";", ")", "]", "}", ","))
    return next(ends, len(tokens))


def _convert_operands(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Converts the operands of `switch`, `delete` and `new`, which allow only one conversion."""
    for k in line:
        word, closer = tokens[k].text, tokens.call_end(k)
        if word == "switch" and closer and tokens.words(k + 2, k + 3) != ["(", "long"]:
            parts = [n for n in tokens.level(k + 2, closer) if tokens[n].text == ";"]
            tokens.append(parts[-1] if parts else k + 1, "(long)(")
            tokens.insert(closer, ")")
        elif word == "delete" and tokens[k - 1].text not in ("=", "operator"):
            last = k + 2 if tokens[k + 1].text == "[" else k
            tokens.replace(k, last, "featlog_delete(")
            tokens.insert(_statement_end(tokens, last + 1), ")")
        elif word == "new":
            for n in tokens.level(k, _statement_end(tokens, k)):
                if tokens[n].text == "[" and tokens.words(n + 1, n + 2) != ["(", "long"]:
                    tokens.append(n, "(long)(")
                    tokens.insert(tokens.partners.get(n, n), ")")
                    break


def _name_auto(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Replaces `auto`, since a made-up class yields no pointer, nor can it be taken apart."""
    for k in (k for k in line if tokens[k].text == "auto"):
        last = k
        while tokens[last + 1].text in ("*", "&", "&&", "const"):
            last += 1
        if tokens[last + 1].text == "[" and last + 1 in tokens.partners:
            tokens.replace(k, tokens.partners[last + 1], f"{ANYTHING} featlog_{tokens[k].line}")
        elif "*" in tokens.words(k, last):
            tokens.replace(k, last, f"{ANYTHING} ")


def _lists_as_calls(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Makes calls of lists in braces, which only a known parameter or member could take."""
    lists: list[int] = []  # For each open bracket, the place of the outermost that holds values.
    for k, token in enumerate(tokens.all):
        before = tokens[k - 1].text
        if token.text == "{" and before in ("(", ",", "{", "=", "return"):
            outer = lists[-1] if lists else -1
            is_value = outer >= 0 or before == "return"
            root = outer if outer >= 0 else k
            is_array = tokens[root].text == "{" and tokens[root - 2].text == "]"
            is_near = root < line.stop and tokens.partners.get(root, 0) >= line.start
            is_block = ";" in (
                tokens[n].text for n in tokens.level(k + 1, tokens.partners.get(k, k))
            )
            if is_value and is_near and not is_block and not (is_array and _is_row(tokens, root)):
                _as_call(tokens, k)
            lists.append(root if (is_value or before == "=") and not is_block else -1)
        elif token.text in ("(", "[", "{"):
            is_list = token.text == "(" or (token.text == "{" and _is_typed_list(tokens, k))
            lists.append(k if is_list else -1)
        elif token.text in (")", "]", "}") and lists:
            lists.pop()


def _is_row(tokens: Tokens, root: int) -> bool:
    return tokens[tokens.partners.get(root - 2, 0) - 1].text == "]"


def _is_typed_list(tokens: Tokens, brace: int) -> bool:
    inside = (tokens[n].text for n in tokens.level(brace + 1, tokens.partners.get(brace, brace)))
    is_named = tokens[brace - 1].kind == "name" or tokens[brace - 1].text == ">"
    return is_named and ";" not in inside and tokens.is_in_body(brace)


def _as_call(tokens: Tokens, brace: int) -> None:
    if closer := tokens.partners.get(brace):
        tokens.replace(brace, brace, " featlog_list(")
        tokens.replace(closer - (tokens[closer - 1].text == ","), closer, ")")
        for first, _ in tokens.items(brace):
            if tokens[first].text == "." and tokens[first + 2].text == "=":
                tokens.replace(first, first + 2)


def _loosen_choices(tokens: Tokens, line: range, names: Vocabulary) -> None:
    for k in range(line.stop):
        if tokens[k].text != "?" or tokens.words(k + 1, k + 3) == ["featlog", "::", "Anything"]:
            continue
        end = _statement_end(tokens, k)
        marks = [n for n in tokens.level(k + 1, end) if tokens[n].text in ("?", ":")]
        depths = accumulate(1 if tokens[n].text == "?" else -1 for n in marks)
        colons = [n for n, depth in zip(marks, depths, strict=True) if depth < 0]
        if colons and end >= line.start:
            _wrap(tokens, k, colons[0])
            _wrap(tokens, colons[0], colons[1] if len(colons) > 1 else end)


def _loosen_values(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Makes what is assigned or returned convertible to any type."""
    for k in range(line.stop):
        is_assignment = tokens[k].text == "=" and tokens[k - 1].text not in (">", "<<", "[")
        if (is_assignment or tokens[k].text == "return") and tokens.is_in_body(k):
            end = _statement_end(tokens, k)
            is_new = tokens[k + 1].text not in ("featlog", "{", ";", "[")
            if is_new and end >= line.start:
                _wrap(tokens, k, end)


def _loosen_returns(tokens: Tokens, line: range, names: Vocabulary) -> None:
    for k, token in enumerate(tokens.all):
        if token.text == "return" and tokens[k + 1].text not in ("featlog", "{", ";"):
            _wrap(tokens, k, _statement_end(tokens, k))


def _wrap(tokens: Tokens, before: int, after: int) -> None:
    tokens.append(before, f" {ANYTHING}(")
    tokens.insert(after, ")")


def _call_through(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Makes a variable callable, though its made-up type is no function."""
    variables = {x.text for x, after in pairwise(tokens.all) if after.text in ("=", ";", ",", ")")}
    for k in line:
        is_plain = tokens[k].kind == "name" and tokens[k - 1].text not in (".", "->", "::")
        if is_plain and tokens[k].text in variables and tokens[k + 1].text == "(":
            tokens.replace(k, k, f"featlog_callee({tokens[k].text})")


def _part_from_members(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Renames a type that a member hides. A made-up class has every member that is named."""
    members = {x.text for before, x in pairwise(tokens.all) if before.text in (".", "->")}
    free = [k for k in range(len(tokens)) if tokens[k - 1].text not in (".", "->", "::")]
    hidden = members.intersection(
        tokens[k].text
        for k in free
        if k in line and (tokens[k + 1].is_word or tokens[k + 1].text in ("*", "&", "<"))
    )
    for k in (k for k in free if tokens[k].text in hidden and tokens[k].kind == "name"):
        tokens.append(k, "_")


def _stream_from_text(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Puts a stream in front of `"size " << n`, as a macro would have."""
    for k, token in enumerate(tokens.all):
        if token.kind == "string" and tokens[k - 1].text in ("(", ","):
            last = k
            while tokens[last + 1].kind == "string":
                last += 1
            if tokens[last + 1].text == "<<":
                tokens.insert(k, "featlog_stream << ")


def _other_overload(tokens: Tokens, line: range, names: Vocabulary) -> None:
    """Renames a function's own name in its body, where it may stand for another function."""
    for start, body in tokens.bodies_at_any_depth():
        own = {tokens[k].text for k in tokens.level(start, body) if tokens[k + 1].text == "("}
        for k in range(max(body, line.start), min(tokens.partners.get(body, 0), line.stop)):
            is_member = tokens[k - 1].text in (".", "->") and tokens[k - 2].text != "this"
            if tokens[k].kind == "name" and tokens[k].text in own and not is_member:
                tokens.append(k, "_")


BY_ERROR: Sequence[tuple[str, Callable[[Tokens, range, Vocabulary], None]]] = (
    (
        "default type conversion|switch quantity|'delete'|conversions from|cannot delete",
        _convert_operands,
    ),
    ("(?:unable to|cannot) deduce|decompose|structured binding", _name_auto),
    ("brace-enclosed|designated|initializer list", _lists_as_calls),
    ("'const char.* to binary 'operator<<'", _stream_from_text),
    (r"operands to '\?:'|incompatible operand|conditional expression", _loosen_choices),
    ("^expected|not a type|does not name a type|not declared|undeclared", _part_from_members),
    ("parameter pack", lambda tokens, line, names: drop_packs(tokens)),
    ("inconsistent (?:types|deduction)|must match previous", _loosen_returns),
    ("cannot be used as a function|call operator|not a function", _call_through),
    ("Anything.*(?:in assignment|in initialization|in return)|no viable", _loosen_values),
    ("featlog_holder|arguments to function|void|call of overloaded|no matching", _other_overload),
)
