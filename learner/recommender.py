"""Recommends a portfolio for each program, made on the training programs that are like it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.utils.extmath import randomized_svd

from .array_types import Arrays, Floats, Integers, known, varying
from .base_learner import Learner
from .blend import EXTREME, Blend, proper
from .coverage import greedy_cover
from .regressions import fit_forest, fit_kernel
from .scaling import RankScaler

_COMPONENTS = 8
# The kernel is tuned to tell this many of the portfolio's configurations apart.
_CONTENDERS = 10


class Recommender(Learner):
    """Weighs the training programs by the mean of a forest and a kernel ridge regression.

    The forest finds the features that bear on which configuration wins, and the kernel measures
    distance by those. The less they explain on groups held out, the more the weights are evened
    out, towards the portfolio. Each try is the one expected to add the most to the earlier ones.
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def expected_gains(self, features: ArrayLike) -> Floats:
        table = self._checked(features)
        return self.blend_.expected(self.blend_(table)) if len(table) else self.gains_[:0].copy()

    def _fit(self, features: Floats, groups: Integers) -> None:
        self.usual_best_ = float(self.benefits_.max(axis=1).mean())
        # Or else the few programs with extreme gains would decide for all that are near them.
        self.damped_ = np.log1p(self.benefits_ / (EXTREME * self.usual_best_ or 1))
        arrays = {"gains": self.gains_, "usual_best": np.array(self.usual_best_)}
        varies = varying(known(features)).any()
        self.blend_ = Blend(arrays | self._regressions(features, groups) if varies else arrays)

    def _regressions(self, features: Floats, groups: Integers) -> Arrays:
        points = RankScaler(features).transform(features)
        # Ranks add what the losses say about a program, whatever their size.
        views = self.damped_, rankdata(self.gains_, axis=1)
        targets = np.hstack([_components(_contrasts(each), self.random_state) for each in views])
        forest = fit_forest(points, targets, self.random_state)
        even = self._even_weights(features[:1])[0]
        contenders = self._cover(even, min(_CONTENDERS, self.damped_.shape[1]))
        # On a handful of programs no tree splits, and then no feature stands out.
        scales = forest["importances"] if forest["importances"].any() else np.ones(points.shape[1])
        kernel = fit_kernel(points, _contrasts(self.damped_[:, contenders]), groups, scales)
        return {"features": features, **forest, **kernel}

    def _weights(self, features: Floats) -> Floats:
        return proper(self.blend_(features))

    def _recommend(self, features: Floats, k: int) -> Integers:
        blend = self.blend_(features)
        pairs = zip(blend, self.blend_.expected(blend), strict=True)
        return np.array([greedy_cover(self.damped_, row, gains, k) for row, gains in pairs])


def _contrasts(values: Floats) -> Floats:
    centred: Floats = values - values.mean(axis=1, keepdims=True)
    return centred


def _components(values: Floats, seed: int) -> Floats:
    count = min(_COMPONENTS, *values.shape)
    left, sizes, _ = randomized_svd(
        values - values.mean(axis=0), count, n_iter=2, random_state=seed
    )
    scores: Floats = left * sizes / (np.linalg.norm(sizes) or 1)
    return scores
