"""Compares the tables that the plugin and the dumps give for the same C, in all shipped sets."""

import os
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import oracle
import oracle_compare
import toolchains

import featlog
from featlog.extractor.features.catalog import set_names


def compare(path, cc="gcc-12", stage="early", flags=(), jobs=1):
    """The dumps take the oracle's place in the comparison."""
    options = {"cc": toolchains.compiler(cc), "stage": stage, "flags": flags, "jobs": jobs}
    with warnings.catch_warnings(action="ignore", category=featlog.FeatlogWarning):
        plugin = featlog.extract(path, sets=set_names(), **options)
        with mock.patch.dict(os.environ, FEATLOG_NO_PLUGIN="1"):
            dumps = featlog.extract(path, sets=set_names(), **options)
    plugin.check_compatible(dumps)
    ours, theirs = map(_rows, (plugin, dumps))
    comparison = oracle_compare.Comparison(problems=list(map(str, plugin.problems)))
    comparison.only_featlog = sorted(ours.keys() - theirs.keys())
    comparison.only_oracle = sorted(theirs.keys() - ours.keys())
    columns = plugin.columns
    for function in sorted(ours.keys() & theirs.keys()):
        truths = dict(zip(columns, theirs[function], strict=True))
        comparison.add(function, columns, columns, ours[function], truths)
    return comparison


def _rows(table):
    """An empty cell equals only another."""
    functions = (oracle.Function(Path(file), name, line) for file, name, line in table.keys)
    return dict(zip(functions, np.nan_to_num(table.to_numpy(), nan=-np.inf).tolist(), strict=True))
