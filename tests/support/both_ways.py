"""Compares the tables that the plugin and the dumps give for the same C, in the shipped sets."""

import os
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import oracle
import oracle_compare
import toolchains

import featlog
from featlog.extractor.features.feature_catalog import set_names
from featlog.extractor.features.table import parts_of

# Three need a second build, one needs LLVM, and the others read facts that the dumps lack.
LEFT_OUT = (
    "decisions", "machine", "profile", "autophase", "calls", "effects", "parallelism", "cost",
)  # fmt: skip
SETS = [name for name in set_names() if name not in LEFT_OUT]


def compare(path, cc="gcc-12", stage="early", flags=(), jobs=1, sets=SETS):
    """The dumps take the oracle's place in the comparison."""
    options = {"cc": toolchains.compiler(cc), "stage": stage, "flags": flags, "jobs": jobs}
    with warnings.catch_warnings(action="ignore", category=featlog.FeatlogWarning):
        plugin = featlog.extract(path, sets=sets, **options)
        with mock.patch.dict(os.environ, FEATLOG_NO_PLUGIN="1"):
            dumps = featlog.extract(path, sets=sets, **options)
    plugin.check_compatible(dumps)
    ours, theirs = map(_rows, (plugin, dumps))
    comparison = oracle_compare.Comparison(problems=list(map(str, plugin.problems)))
    comparison.only_featlog = sorted(ours.keys() - theirs.keys())
    comparison.only_oracle = sorted(theirs.keys() - ours.keys())
    columns = list(_columns(plugin))
    for function in sorted(ours.keys() & theirs.keys()):
        truths = dict(zip(columns, theirs[function], strict=True))
        comparison.add(function, columns, columns, ours[function], truths)
    return comparison


def _columns(table):
    """A wide vector is one column: the sum of its slots, each with a weight of its own."""
    data, vectors = parts_of(table)
    matrix, width = table.to_sparse(), data.num_columns - len(table.key_columns)
    columns = dict(zip(table.columns, matrix[:, :width].toarray().T, strict=False))
    for vector in vectors:
        slots, width = matrix[:, width : width + len(vector.names)], width + len(vector.names)
        columns[vector.names[0]] = slots @ np.random.default_rng(0).integers(1, 999, slots.shape[1])
    return columns


def _rows(table):
    """An empty cell equals only another."""
    functions = (oracle.Function(Path(file), name, line) for file, name, line in table.keys)
    matrix = np.nan_to_num(np.column_stack(list(_columns(table).values())), nan=-np.inf)
    return dict(zip(functions, matrix.tolist(), strict=True))
