"""Compares the tables that the plugin and the dumps give for the same C."""

import os
import warnings
from unittest import mock

import numpy as np

import featlog
from featlog.extractor.features.catalog import set_names

EXAMPLES_SHOWN = 2


def through_dumps():
    return mock.patch.dict(os.environ, FEATLOG_NO_PLUGIN="1")


def compare(path, **options):
    """How many functions there are, and a line for each column or other part that differs."""
    with warnings.catch_warnings(action="ignore", category=featlog.FeatlogWarning):
        plugin = featlog.extract(path, sets=set_names(), **options)
        with through_dumps():
            dumps = featlog.extract(path, sets=set_names(), **options)
    plugin.check_compatible(dumps)
    if plugin.keys != dumps.keys:
        return len(plugin), [f"rows: {sorted(set(plugin.keys) ^ set(dumps.keys))[:5]}"]
    ours, theirs, keys = plugin.to_numpy(), dumps.to_numpy(), plugin.keys
    differs = ~np.isclose(ours, theirs, rtol=1e-12, atol=0, equal_nan=True)
    lines = []
    for column in np.flatnonzero(differs.any(axis=0)):
        rows = np.flatnonzero(differs[:, column])
        examples = [
            f"{keys[row][0]} {keys[row][1]}: {ours[row, column]:g} against {theirs[row, column]:g}"
            for row in rows[:EXAMPLES_SHOWN]
        ]
        lines.append(f"{plugin.columns[column]} in {len(rows)}: {'; '.join(examples)}")
    return len(plugin), lines
