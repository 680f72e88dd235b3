"""Rolls features up to a higher level, through the rules of `rollup.dl`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import arrow_tables as arrow, evaluate, load_rules
from featlog.rules import RULES_DIR

from .feature_catalog import Feature


@dataclass(frozen=True)
class Rollup:
    feature: Feature
    statistic: str
    values: NDArray[Any]
    groups: NDArray[np.int64]

    @property
    def is_whole(self) -> bool:
        return self.feature.is_whole and self.statistic in ("sum", "min", "max")


def roll_up(rollups: Sequence[Rollup], group_count: int) -> list[NDArray[Any]]:
    """Gives a column for each rollup. Of no values the sum is 0, and any other the default."""
    if not rollups:
        return []
    facts = {
        "group": arrow.table([arrow.numbers(np.arange(group_count))]),
        "statistic": arrow.table(
            [
                arrow.numbers(np.arange(len(rollups))),
                arrow.strings([rollup.statistic for rollup in rollups]),
            ]
        ),
        "whole": _values(rollups, whole=True),
        "real": _values(rollups, whole=False),
    }
    rules = load_rules([RULES_DIR / "rollup.dl"])
    results = {
        name: [arrow.to_numpy(column) for column in table.columns]
        for name, table in evaluate(rules, facts, ["whole_rollup", "real_rollup"]).items()
    }
    columns = []
    for number, rollup in enumerate(rollups):
        numbers, groups, values = results["whole_rollup" if rollup.is_whole else "real_rollup"]
        default = 0 if rollup.statistic == "variance" else rollup.feature.default or 0
        column = np.full(group_count, default, values.dtype)
        column[groups[numbers == number]] = values[numbers == number]
        columns.append(column)
    return columns


def _values(rollups: Sequence[Rollup], whole: bool) -> pa.Table:
    dtypes = (np.int64, np.int64, np.int64, np.int64 if whole else np.float64)
    parts = [
        (np.full(len(r.values), number), r.groups, np.arange(len(r.values)), r.values)
        for number, r in enumerate(rollups)
        if r.is_whole == whole
    ]
    return arrow.table(
        arrow.numbers(np.concatenate([np.empty(0, dtype), *(part[k] for part in parts)]))
        for k, dtype in enumerate(dtypes)
    )
