"""Makes the table of some snippets, with one row for each."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from featlog.datalog.errors import plural

from ..errors import Problem
from ..frontends import layout_for
from ..running.snippets import Snippets
from ..snippets.model import FAILED, QUALITIES, SYNTAX, Reading
from .assembly import make_table
from .catalog import Catalog
from .levels import PROGRAM
from .table import RECORD_KEY, FeatureTable, parts_of, replaced

LEVEL = "snippet"
OWN_KEYS = ("quality", "problem")
DECLARATIONS = "declarations"

# An .npz file has arrays of these names.
_TAKEN = (RECORD_KEY, "features", "columns", "is_integer")


def snippet_table(snippets: Snippets, catalog: Catalog, others: pa.Table) -> FeatureTable:
    """Its keys are the `others`, then its own. Its features are a program's."""
    own_keys = (*OWN_KEYS, DECLARATIONS) if snippets.options.declarations else OWN_KEYS
    layout = layout_for(catalog.rules, (key for f in catalog.features for key in f.relations))
    parts = [
        _rows_of(group, make_table(snippets, catalog, PROGRAM), own_keys)
        for group in snippets.groups(layout)
    ]
    data, vectors = parts_of(joined := FeatureTable.concat(parts))
    taken = {*_TAKEN, *own_keys, *joined.columns}
    names = [_free_name(name, taken, others.column_names) for name in others.column_names]
    snippets.warnings += [
        f"the input's column `{old}` is called `{new}`, since the table has its own"
        for old, new in zip(others.column_names, names, strict=True)
        if old != new
    ]
    failed = zip(*(data[key].to_pylist() for key in OWN_KEYS), strict=True)
    problems = [Problem(f"row {n}", why) for n, (how, why) in enumerate(failed) if how == FAILED]
    whole = pa.Table.from_arrays([*others.columns, *data.columns], [*names, *data.column_names])
    return replaced(joined, whole, vectors, key_columns=(*names, *own_keys), problems=problems)


def summary_of(table: FeatureTable) -> list[str]:
    """A line with the count of each quality, and one for each cause of empty cells."""
    data, _ = parts_of(table)
    rows = list(zip(*(data[key].to_pylist() for key in OWN_KEYS), strict=True))
    qualities = Counter(quality for quality, _ in rows)
    counts = ", ".join(f"{qualities[each]:,} {each}" for each in QUALITIES if qualities[each])
    causes = Counter((how, why.partition(": ")[0]) for how, why in rows if how in (SYNTAX, FAILED))
    return [
        f"{plural(len(rows), LEVEL)}{': ' if rows else ''}{counts}",
        *(f"  {n:,} {quality}: {cause}" for (quality, cause), n in causes.most_common()),
    ]


def _rows_of(
    readings: Sequence[Reading], programs: FeatureTable, own_keys: Sequence[str]
) -> FeatureTable:
    """A snippet that gave no program gets empty cells."""
    data, vectors = parts_of(programs)
    places = np.array([int(name) for (name,) in programs.keys], np.int64)
    sources = np.full(len(readings), -1)
    sources[places] = np.arange(len(places))
    chosen = pa.array(sources, mask=sources < 0)
    columns = {name: data[name].take(chosen) for name in data.column_names[1:]}
    vectors = tuple(vector.spread(places, len(readings)) for vector in vectors)
    has_value = np.zeros(len(readings), np.bool_)
    for known in (*(x.is_valid() for x in columns.values()), *(x.known for x in vectors)):
        has_value |= np.asarray(known)
    readings = [x if kept else _failed(x) for x, kept in zip(readings, has_value, strict=True)]
    keys = {key: pa.array([getattr(x, key) for x in readings], pa.string()) for key in own_keys}
    return replaced(
        programs, pa.table(keys | columns), vectors, level=LEVEL, key_columns=tuple(own_keys)
    )


def _failed(reading: Reading) -> Reading:
    """One that gives no value. If it compiles, its language lacks the facts that are asked for."""
    compiles = reading.quality not in (SYNTAX, FAILED)
    problem = (
        f"has none of these features: it is {reading.language}" if compiles else reading.problem
    )
    return replace(reading, quality=FAILED, problem=problem)


def _free_name(name: str, taken: Collection[str], siblings: Collection[str]) -> str:
    new = name
    while new in taken or (new != name and new in siblings):
        new = f"input_{new}"
    return new
