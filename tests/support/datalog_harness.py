"""Loads and evaluates rule text in one call."""

import tempfile
from pathlib import Path

import pytest

from featlog.datalog import RuleError, evaluate, load_rules
from featlog.datalog.arrow_tables import rows_of, table_of

ENGINES = ["numpy", "duckdb", "prolog"]
on_every_engine = pytest.mark.parametrize("engine", ENGINES)


def load(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rules.dl")
        path.write_text(text, encoding="utf-8")
        return load_rules([path])


def database(rules, rows_by_key):
    return {key: table_of(rules.relations[key], list(rows)) for key, rows in rows_by_key.items()}


def solve(rules, facts=None, outputs=None, **options):
    """The tuples of the outputs, or of every relation, as sets."""
    rules = load(rules) if isinstance(rules, str) else rules
    outputs = list(outputs or rules.relations)
    tables = evaluate(rules, database(rules, facts or {}), outputs, **options)
    answers = {key: set(rows_of(table)) for key, table in tables.items()}
    for key, table in tables.items():
        assert table.num_rows == len(answers[key]), f"{key} has duplicate tuples"
    return answers


def refusal(text):
    with pytest.raises(RuleError) as caught:
        load(text)
    return str(caught.value)


def pointed_at(message):
    """The source text from a diagnostic's caret to the end of its line."""
    _, line, caret, *_ = message.splitlines()
    return line[caret.index("^") :]
