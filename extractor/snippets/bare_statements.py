"""Tells bare statements from functions, and gives their jumps somewhere to go."""

import re

from .snippet_tokens import Tokens

WRAPPER = "{ /* featlog */"
"""This text opens the function that bare statements are put in."""

_LOOP_NAME = re.compile(r"for_?each|for_?all|(?:^|_)(?:each|iterate)(?:_|$)", re.IGNORECASE)
_BLOCK_WORDS = ("if", "else", "for", "while", "switch", "do", "try")
_STATEMENT_STARTS = (*_BLOCK_WORDS, "return", "goto")
_AFTER_OPERAND = ("=", "+=", "-=", "|=", "++", "--", "->", ".", "[")


def has_only_macro_blocks(tokens: Tokens) -> bool:
    """Tells whether all that looks like a function without a type is a macro that heads a block."""
    heads = [(start, body) for start, body in tokens.bodies() if not _is_statement(tokens, start)]
    if not heads or not all(_is_call(tokens, start, body) for start, body in heads):
        return False
    if any(_LOOP_NAME.search(tokens[start].text) for start, _ in heads):
        return True
    outer = list(tokens.level(0, len(tokens)))
    # Statements before a brace that closes nothing are the end of another function.
    closed = max((k for k in outer if k < heads[0][0] and tokens[k].text == "}"), default=-1)
    starts = (k for k in outer if k > closed and tokens[k - 1].text in ("", ";", "}"))
    is_test = all(tokens[start].text.isupper() for start, _ in heads)  # As in `TEST(a, b) {`.
    return any(
        _is_statement(tokens, k) or (_is_expression(tokens, k) and not is_test) for k in starts
    )


def _is_statement(tokens: Tokens, k: int) -> bool:
    return tokens[k].text in _STATEMENT_STARTS


def _is_expression(tokens: Tokens, k: int) -> bool:
    """Tells an assignment or a call from a line such as `EXPORT_SYMBOL(f);`."""
    if tokens[k].kind != "name" or tokens[k].text.isupper():
        return False
    closer = tokens.call_end(k)
    return tokens[closer + 1].text == ";" if closer else tokens[k + 1].text in _AFTER_OPERAND


def _is_call(tokens: Tokens, start: int, body: int) -> bool:
    if tokens[start].kind != "name" or tokens[start].text == "main":
        return False
    if tokens.call_end(start) != body - 1:
        return False
    items = list(tokens.items(start + 1))
    return not items or not all(
        tokens[first].is_word and (tokens[first + 1].is_word or tokens[first + 1].text in "*&")
        for first, _ in items
    )


def add_labels(tokens: Tokens) -> None:
    """Puts each label that was cut away at the end of the function that jumps to it."""
    for _, body in tokens.bodies_at_any_depth():
        inside = range(body, end := tokens.partners.get(body, body))
        names = [k for k in inside if tokens[k].kind == "name"]
        wanted = {tokens[k].text for k in names if tokens[k - 1].text == "goto"}
        labels = (k for k in names if tokens[k - 1].text not in ("?", "case"))
        missing = wanted - {tokens[k].text for k in labels if tokens[k + 1].text == ":"}
        tokens.insert(end, "".join(f" {name}:; " for name in sorted(missing)))


def add_loop(tokens: Tokens) -> None:
    """Lets `break` and `continue` leave bare statements, by a loop that runs only once."""
    _surround(tokens, " do { ", " } while (0); ")


def add_switch(tokens: Tokens) -> None:
    """Puts a `switch` around bare statements. Those before the first label get one of their own."""
    first = next((x for x in tokens.all if x.start > tokens.text.find(WRAPPER)), tokens[0])
    label = "" if first.text in ("case", "default") else "case FEATLOG_FIRST_CASE:; "
    _surround(tokens, f" switch (featlog_choice) {{ {label}", " } ")


def _surround(tokens: Tokens, before: str, after: str) -> None:
    if (start := tokens.text.find(WRAPPER)) >= 0 and before not in tokens.text:
        brace = next(k for k, token in enumerate(tokens.all) if token.start >= start)
        tokens.change(start + len(WRAPPER), start + len(WRAPPER), before)
        tokens.insert(tokens.partners.get(brace, len(tokens)), after)
