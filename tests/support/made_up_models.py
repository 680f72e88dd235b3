"""Models whose right answers are known."""

import numpy as np

from featlog.search.feature_recipe import Recipe
from featlog.search.stored_model import Model


def made_up_model(features, gains, families, origins=None, **changes):
    features, gains = np.array(features, float), np.array(gains, float)
    columns = tuple(f"x{n}" for n in range(features.shape[1]))
    others = (("-Os", f"-f{n}") for n in range(1, gains.shape[1]))
    fields = {
        "objective": "size",
        "space": "flags",
        "compiler": "12.2.0",
        "target": "x86_64-linux-gnu",
        "programs": tuple(f"p{n}" for n in range(len(gains))),
        "families": tuple(map(str, families)),
        "default_builds": ("",) * len(gains),
        "configurations": (("-Oz",), *others),
        "recipe": Recipe((), {}, columns, origins or ("milepost",) * len(columns), ""),
    }
    return Model(features=features, gains=gains, **fields | changes)
