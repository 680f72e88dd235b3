"""Gives the rows of snippets the keys of the table that they came from."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from ..errors import Problem
from ..facts.unit_result import FAILED, SYNTAX, Verdict
from ..running.sources import Sources
from .feature_values import Integers
from .fingerprint import SNIPPETS
from .levels import PROGRAM
from .table import FeatureTable, parts_of, replaced, signature_of_table
from .table_format import RECORD_KEY

LEVEL = "snippet"

# An .npz file has arrays of these names.
_TAKEN = (RECORD_KEY, "features", "columns", "is_integer")


def with_snippet_keys(sources: Sources, table: FeatureTable) -> FeatureTable:
    """Replaces a row's first key by the input's other columns, `quality` and `problem`."""
    snippets = sources.project.snippets
    assert snippets is not None
    data, vectors = parts_of(table)
    places = {program.name: place for place, program in enumerate(sources.programs)}
    owners = np.array([places[name] for name in data.column(0).to_pylist()], np.int64)
    data, others, own = data.remove_column(0), snippets.others, {}
    if table.level == PROGRAM.name:  # Every snippet has a row, with empty cells if need be.
        rows = np.full(len(places), -1)
        rows[owners] = np.arange(len(owners))
        data = data.take(pa.array(rows, mask=rows < 0)) if data.num_columns else data
        vectors = tuple(vector.spread(owners, len(places)) for vector in vectors)
        has_value = np.zeros(len(places), np.bool_) if table.columns else rows >= 0
        for known in (*(x.is_valid() for x in data.columns), *(x.known for x in vectors)):
            has_value |= np.asarray(known)
        _fail(sources, np.flatnonzero(~has_value).tolist())
        owners = np.arange(len(places))
    else:
        others = others.take(owners) if others.num_columns else others
        own[LEVEL] = pa.array(np.asarray(snippets.rows, np.int64)[owners])
    for key in ("quality", "problem", "declarations")[: 3 if sources.options.declarations else 2]:
        values = [getattr(program.verdict, key) for program in sources.programs]
        own[key] = pa.array(values, pa.string()).take(owners)
    names = input_names(sources, {*_TAKEN, *own, *table.key_columns[1:], *table.columns})
    columns = [*others.columns, *own.values(), *data.columns]
    return replaced(
        table,
        pa.Table.from_arrays(columns, [*names, *own, *data.column_names]),
        vectors,
        level=LEVEL if table.level == PROGRAM.name else table.level,
        key_columns=(*names, *own, *table.key_columns[1:]),
        revisions=(*signature_of_table(table).revisions, (SNIPPETS, 2)),
        problems=sorted(sources.problems, key=lambda problem: places.get(problem.path, -1)),
    )


def input_names(sources: Sources, taken: Collection[str]) -> list[str]:
    """Names the other columns of the snippets' table, and warns of each name that is taken."""
    assert sources.project.snippets is not None
    given = sources.project.snippets.others.column_names
    names = [_free_name(name, taken, given) for name in given]
    sources.warn(
        f"the input's column `{old}` is called `{new}`, since the table has its own"
        for old, new in zip(given, names, strict=True)
        if old != new
    )
    return names


def with_input_columns(sources: Sources, data: pa.Table, owners: Integers) -> pa.Table:
    """Puts the other columns and the row number of the snippets at `owners` before `data`."""
    snippets = sources.project.snippets
    assert snippets is not None
    front = dict(zip(snippets.others.column_names, snippets.others.columns, strict=True))
    front[_free_name(LEVEL, front, ())] = pa.array(snippets.rows, pa.int64())
    names = [_free_name(name, data.column_names, front) for name in front]
    columns = [*(column.take(owners) for column in front.values()), *data.columns]
    return pa.Table.from_arrays(columns, [*names, *data.column_names])


def _fail(sources: Sources, places: Collection[int]) -> None:
    """Marks the snippets that have no value. If one compiles, its language lacks the facts."""
    for program in (sources.programs[place] for place in places):
        quality, problem, language, _ = program.verdict or Verdict(FAILED)
        if quality not in (SYNTAX, FAILED):
            problem = f"has none of these features: it is {language}, or they need a `main`"
        program.verdict = Verdict(FAILED, problem, language)
        sources.record([Problem(program.name, problem)])


def _free_name(name: str, taken: Collection[str], siblings: Collection[str]) -> str:
    new = name
    while new in taken or (new != name and new in siblings):
        new = f"input_{new}"
    return new
