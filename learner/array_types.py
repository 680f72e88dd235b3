"""Names the learners' array types, and converts a caller's table to them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Arrays = dict[str, NDArray[Any]]


def as_table(values: ArrayLike, name: str, columns: str) -> Floats:
    """Gives a copy with a row for each program. `name` and `columns` are for the error message."""
    wanted = f"{name} must be a table of numbers, programs x {columns}"
    try:
        # A DataFrame's own missing value does not convert by itself.
        if hasattr(values, "to_numpy"):
            values = values.to_numpy(dtype=float, na_value=np.nan)
        table = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{wanted}: {error}") from error
    if table.ndim != 2:
        raise ValueError(f"{wanted}, but its shape is {table.shape}")
    return table


def known(features: Floats) -> Floats:
    return np.where(np.isfinite(features), features, np.nan)


def varying(features: Floats) -> NDArray[np.bool_]:
    differs: NDArray[np.bool_] = np.fmax.reduce(features) > np.fmin.reduce(features)
    return differs
