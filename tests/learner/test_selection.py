import numpy as np
import pytest

from featlog.learner.feature_selection import one_hot, select_features
from featlog.learner.redundancy import different_columns, spanning_subset


def test_planted_features_are_found_among_noise_and_copies():
    features = np.random.default_rng(0).normal(size=(150, 70))
    features[:, 60] = features[:, 7] * 3 + 1
    targets = 2 * features[:, 7] + 2 * (features[:, 31] > 0)
    chosen = select_features(features, targets, np.arange(150) % 2, keep=2)
    assert chosen.columns == [7, 31]
    assert chosen.worth[0] > chosen.worth[1] > 0.1
    assert chosen.score > max(0.85, chosen.score_of_all)


def test_a_feature_that_only_names_the_program_is_not_kept():
    random = np.random.default_rng(1)
    programs = np.arange(240) // 30
    signal = random.normal(size=240)
    # Neighbouring programs differ, so what is learnt from their numbers misleads on a new one.
    targets = signal + 3 * (programs % 2)
    assert select_features(np.c_[programs, signal], targets, programs, keep=1).columns == [1]
    assert select_features(np.c_[programs, signal], targets, np.arange(240), keep=1).columns == [0]


def test_classes_are_not_ordered():
    features = np.random.default_rng(2).uniform(size=(90, 3))
    classes = [("b", "a", "c")[int(x * 3)] for x in features[:, 1]]
    assert select_features(features, one_hot(classes), np.arange(90) % 2, keep=1).columns == [1]


def test_columns_that_rank_rows_alike_count_once():
    x = np.array([1.0, 2, 5, 9])
    assert different_columns(np.c_[x * 0, x, -(x**2), x % 2]).tolist() == [1, 3]


def test_a_subset_explains_what_least_squares_says_and_no_more_than_pca():
    random = np.random.default_rng(3)
    features = random.normal(size=(50, 4)) @ random.normal(size=(4, 9))
    subset = spanning_subset(np.c_[features, np.ones(50)], keep=6)
    assert len(subset.columns) == 4
    scaled = (features - features.mean(axis=0)) / features.std(axis=0)
    eigenvalues = np.linalg.eigvalsh(np.corrcoef(features.T))[::-1]
    for count in (1, 2, 3):
        residuals = np.linalg.lstsq(scaled[:, subset.columns[:count]], scaled, rcond=None)[1]
        assert sum(subset.added[:count]) == pytest.approx(1 - residuals.sum() / scaled.size)
        assert sum(subset.components[:count]) == pytest.approx(eigenvalues[:count].sum() / 9)
        assert sum(subset.added[:count]) <= sum(subset.components[:count])
