"""Decides in which order a function tries its choices.

Most choices do nothing to most functions, so the first trials hold several each. These bundles are
the same for all functions, and the features decide only their order.
"""

import numpy as np

from featlog.learner import Floats, proper

from ...model_fitting import fitted
from ...objectives import Configuration
from ...stored_model import Model

_SIZE_PROXY = "ft25_instructions"
_BUNDLES = 24
_LARGEST_BUNDLE = 12
# A further choice must add this part to what its bundle is expected to save.
_LEAST_ADDITION = 0.02
_WORST = -0.5
# The features are this much of the evidence. The rest is what all training functions gained.
_TRUST = 0.5


class Ordering:
    """The model's first configuration holds the flags of all files, and each other one choice."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.flags, *choices = model.configurations
        effects = np.maximum(np.nan_to_num(model.gains[:, 1:], neginf=_WORST), _WORST)
        # What counts is bytes, so a large function counts for more.
        self._sizes = np.nan_to_num(model.features[:, model.recipe.columns.index(_SIZE_PROXY)]) + 1
        bundles, self._gains = _bundled(effects, self._sizes)
        self._bundles = [tuple(choices[k][0] for k in each) for each in bundles]
        self._singles, self._single_gains = choices, np.maximum(effects, 0)

    def of(self, features: Floats | None) -> list[list[Configuration]]:
        weights = np.full((1, len(self._sizes)), 1 / len(self._sizes))
        if features is not None:
            weights = _TRUST * proper(fitted(self._model)(features)) + (1 - _TRUST) * weights
        weights = weights * self._sizes
        bundles = np.argsort(-weights @ self._gains, kind="stable")
        singles = np.argsort(-weights @ self._single_gains, kind="stable")
        return [
            [*(self._bundles[k] for k in first), *(self._singles[k] for k in then)]
            for first, then in zip(bundles, singles, strict=True)
        ]


def _bundled(effects: Floats, sizes: Floats) -> tuple[list[list[int]], Floats]:
    effects, bundles, gains = effects.copy(), list[list[int]](), []
    while len(bundles) < _BUNDLES:
        bundle: list[int] = []
        total, worth, left = np.zeros(len(effects)), 0.0, effects.copy()
        while len(bundle) < _LARGEST_BUNDLE:
            worths = sizes @ np.maximum(total[:, None] + left, 0)
            if worths[best := int(worths.argmax())] <= worth * (1 + _LEAST_ADDITION):
                break
            bundle.append(best)
            total, worth = total + left[:, best], worths[best]
            left[left == left[:, best, None]] = 0  # An equal effect is mostly the same change.
        if not bundle:
            break
        effects[total > 0] = left[total > 0]
        bundles.append(bundle)
        gains.append(np.maximum(total, 0))
    return bundles, np.reshape(gains, (len(bundles), len(effects))).T
