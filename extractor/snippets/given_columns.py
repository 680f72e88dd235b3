"""Takes the columns in a snippet's facts back to the text as it was given."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache

import numpy as np

from ..facts.fact_columns import Facts
from .snippet_job import FILE_NAME

_LOCATIONS = ("function_location", "statement_location", "variable_location", "class_location")
_TOKEN = re.compile(r"\w+|\S", re.ASCII)
_MOST_TOKENS_COMPARED = 2000


def with_given_columns(facts: Facts, given: str, read: str) -> Facts:
    """Moves the columns from the text that was `read`. What is only in that text gets column 0."""
    old_lines, new_lines = (re.split(r"\r\n?|\n", text) for text in (given, read))

    @cache
    def moves(line: int) -> dict[int, int] | None:
        old, new = ("".join(lines[line - 1 : line]) for lines in (old_lines, new_lines))
        return None if old == new else _moves(old, new)

    def moved(file: str, line: int, column: int) -> int:
        places = moves(line) if file == FILE_NAME else None
        return column if places is None else places.get(column, 0)

    columns = dict(facts.columns)
    for name in columns.keys() & _LOCATIONS:
        own = np.array([moved(*row[1:]) for row in facts.rows(name)], np.int64)
        columns[name] = [*columns[name][:3], own]
    return replace(facts, columns=columns)


def _moves(old: str, new: str) -> dict[int, int]:
    """Gives the column of each token of a new line that is in the old line too."""
    before, after = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    ours, theirs = ([x[0].rstrip("_") for x in line] for line in (before, after))  # `y1_` is `y1`.
    if len(ours) > _MOST_TOKENS_COMPARED:
        shift = new.find(old)
        return {x.start() + shift + 1: x.start() + 1 for x in before} if shift >= 0 else {}
    places = {}
    for i, j, size in SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks():
        for was, now in zip(before[i : i + size], after[j : j + size], strict=True):
            places[now.start() + 1] = was.start() + 1
    return places
