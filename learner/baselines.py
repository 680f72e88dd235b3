"""Has the two baselines that `Recommender` must beat: a portfolio, and the nearest neighbour."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.metrics import pairwise_distances_argmin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .array_types import Floats, Integers, known, varying
from .base_learner import Learner


class Portfolio(Learner):
    """Ignores the features, and picks what together does best on the training programs."""

    def _fit(self, features: Floats, groups: Integers) -> None:
        pass

    def _weights(self, features: Floats) -> Floats:
        return self._even_weights(features)

    def _recommend(self, features: Floats, k: int) -> Integers:
        return np.tile(super()._recommend(features[:1], k), (len(features), 1))


class NearestNeighbour(Learner):
    """Scales, applies PCA, and takes the nearest training program's best configurations.

    `variance` is the share of the features' variance that the principal components keep.
    """

    def __init__(self, variance: float = 0.95) -> None:
        self.variance = variance

    def _fit(self, features: Floats, groups: Integers) -> None:
        features = known(features)
        self.columns_ = varying(features)
        if self.columns_.any():
            self.projection_ = make_pipeline(
                SimpleImputer(), StandardScaler(), PCA(self.variance, svd_solver="full")
            )
            self.points_ = self.projection_.fit_transform(features[:, self.columns_])

    def _weights(self, features: Floats) -> Floats:
        if not self.columns_.any():
            return self._even_weights(features)
        features = known(features)
        points = self.projection_.transform(features[:, self.columns_])
        weights = np.zeros((len(features), len(self.gains_)))
        weights[np.arange(len(features)), pairwise_distances_argmin(points, self.points_)] = 1
        return weights
