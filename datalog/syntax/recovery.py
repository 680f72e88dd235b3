"""Parses as much of a broken rule file as it can, so that all its errors are found at once."""

import re
from collections.abc import Iterator

from ..rule_errors import Findings, RuleError, Source
from . import tree
from .rule_lexer import Token, tokenize
from .rule_parser import Parser
from .token_cursor import END

_MOST_ERRORS = 100
_DECLARED = re.compile(r"\.(?:decl|type|functor|comp|init)\s+([\w?.]+)")
_LINE = re.compile(r"^([ \t]*)(\S.*)$", re.MULTILINE)
_STARTS_ITEM = re.compile(r"[.#][a-z]|@\[|///|\}\s*(?://.*)?$")
_STARTS_RULE = re.compile(r"[\w?.]+\s*\(")


def parse_leniently(source: Source, findings: Findings) -> tuple[tree.Item, ...]:
    """Leaves out each item that has an error, and notes the error and what the item declares."""
    left_out: list[range] = []
    tokens = list(_tokens(source, findings, bad := list[int]()))
    for _ in range(_MOST_ERRORS):
        kept = (x for x in tokens if not any(x.offset in each for each in left_out))
        parser = Parser(source, kept)
        try:
            return parser.items(END)
        except RecursionError:
            error = parser.next.at.error("this rule is nested too deeply")
        except RuleError as raised:
            error = raised
        start, keyword = parser.item_start
        item = range(start, _end_of_item(source.text, keyword))
        if not any(offset in item for offset in bad):  # The lexer has named the cause.
            findings.add(error)
        if not item or item in left_out:
            break
        findings.lost.update(_DECLARED.findall(source.text, item.start, item.stop))
        findings.mentioned.update(token.value for token in tokens if token.offset in item)
        left_out.append(item)
    raise error


def _tokens(source: Source, findings: Findings, bad: list[int]) -> Iterator[Token]:
    """Gives a token that no rule takes for the rest of a line that can't be split."""
    start = 0
    while True:
        try:
            yield from tokenize(source, start)
            return
        except RuleError as error:
            findings.add(error)
            bad.append(offset := error.args[0].at.offset)
        yield Token("BAD", "?", source, offset, "")
        is_comment = source.text.startswith("/*", offset)
        if is_comment or not (start := source.text.find("\n", offset) + 1):
            return


def _end_of_item(text: str, start: int) -> int:
    """Finds the next line that starts an item, by its first word and its indentation."""
    line_start = text.rfind("\n", 0, start) + 1
    lines = _LINE.finditer(text, line_start)
    if not (first := next(lines, None)):
        return len(text)
    previous = first[2]
    for line in lines:
        indent, words = line.groups()
        goes_on = previous.partition("//")[0].rstrip().endswith((",", ":-", ";", "(", "{"))
        if _STARTS_ITEM.match(words) and (words[0] != "}" or len(indent) < len(first[1])):
            return line.start()
        if _STARTS_RULE.match(words) and len(indent) <= len(first[1]) and not goes_on:
            return line.start()
        previous = words
    return len(text)
