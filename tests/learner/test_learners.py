import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from featlog.learner import NearestNeighbour, Portfolio, Recommender

each_learner = pytest.mark.parametrize("learner", [Portfolio, NearestNeighbour, Recommender])
NAN, INF = np.nan, np.inf


def test_the_portfolio_covers_programs_instead_of_ranking_means():
    # 1 has the second best mean, but adds nothing to 0. The loss of 2 is free: the default stays.
    gains = [[4, 3, -9, -1], [4, 3, 0, -1], [0, 0, 2, -1]]
    model = Portfolio().fit([[0], [1], [2]], gains)
    assert model.recommend([[5], [6]], 4).tolist() == [[0, 2, 1, 3]] * 2
    assert model.expected_gains([[5]])[0] == pytest.approx([8 / 3, 2, -7 / 3, -1])


def test_one_lucky_measurement_does_not_stand_for_the_unmeasured():
    gains = [[3, 2, NAN], [NAN, 2, NAN], [NAN, 2, NAN], [NAN, 2, NAN]]
    model = Portfolio().fit(np.zeros((4, 1)), gains)
    assert model.recommend([[0]], 3).tolist() == [[1, 0, 2]]


def test_the_nearest_neighbour_is_found_after_scaling():
    # In raw units the first program is nearest. Scaled, the new one is at (-0.2, 1), by (1, 1).
    model = NearestNeighbour().fit([[0, 0], [1000, 1]], [[3, 2, 1, 0], [-2, 1, 5, -1]])
    assert model.weights([[400, 1]]).tolist() == [[0, 1]]
    assert model.recommend([[400, 1]], 4).tolist() == [[2, 1, 3, 0]]
    assert model.expected_gains([[400, 1]]).tolist() == [[-2, 1, 5, -1]]


@pytest.fixture(scope="module")
def planted():
    """Configuration 0 wins where feature 3 is dense, 1 where it is sparse; sizes vary far more."""
    random = np.random.default_rng(0)
    is_dense = np.arange(400) % 2 == 0
    rates = np.exp(random.normal(0, 0.3, (400, 20)))
    rates[:, 3] *= np.where(is_dense, 2, 0.5)
    features = random.poisson(rates * np.exp(random.normal(5, 1.5, (400, 1))))
    gains = np.where(is_dense[:, None], [0.1, -0.05, 0.01, 0], [-0.05, 0.1, 0.01, 0])
    gains += random.normal(0, 0.01, gains.shape)
    gains[::7, 3] = -1e9
    model = Recommender().fit(features[:120], gains[:120], np.arange(120) // 20)
    return model, features, gains, is_dense


def test_a_density_is_found_among_noisy_counts(planted):
    model, features, _, is_dense = planted
    assert np.mean(model.recommend(features[120:], 1)[:, 0] == ~is_dense[120:]) >= 0.9
    nearest = model.weights(features[120:]).argmax(axis=1)
    assert np.mean(is_dense[nearest] == is_dense[120:]) >= 0.9


def test_losses_are_expected_and_failures_never_turn_into_gains(planted):
    model, features, _, is_dense = planted
    expected = model.expected_gains(features[120:])
    assert expected[is_dense[120:], 1].mean() < 0 < expected[is_dense[120:], 0].mean()
    assert expected.max() < 0.2


def test_a_clone_repeats_the_fit(planted):
    model, features, gains, _ = planted
    again = clone(model).fit(features[:120], gains[:120], np.arange(120) // 20)
    assert np.array_equal(again.weights(features), model.weights(features))


def test_features_that_say_nothing_leave_a_clear_portfolio_alone():
    random = np.random.default_rng(1)
    features, gains = random.normal(size=(100, 10)), random.normal([2, 1, 1], 1, (100, 3))
    choices = Recommender().fit(features[:60], gains[:60]).recommend(features[60:], 1)
    assert np.mean(choices == 0) >= 0.9


@each_learner
@pytest.mark.parametrize("features", [[[1, 2]], [[NAN, NAN]], [[]]])
def test_one_program_gives_its_own_order(learner, features):
    model = learner().fit(features, [[-1, 2, -INF, 3, -2]])
    assert model.recommend(features, 5).tolist() == [[3, 1, 0, 4, 2]]
    assert model.weights(features).tolist() == [[1]]


@each_learner
@pytest.mark.parametrize(
    "gains",
    [
        [[1, NAN, -INF], [0, NAN, 2], [-1, NAN, 1], [NAN, NAN, NAN], [3, NAN, -1e9]],
        [[0, 0], [0, 0]],
        [[1], [-1], [2]],
    ],
)
@pytest.mark.filterwarnings("error")
def test_untidy_tables(learner, gains):
    columns = {"a": [1, 1e12, 3, INF, 0], "b": pd.array([1, None, 2, 2, 5]), "c": 7, "d": NAN}
    features = pd.DataFrame(columns)
    count, width = np.shape(gains)
    model = learner().fit(features[:count], gains, ["one group"] * count)
    assert np.sort(model.recommend(features, width)).tolist() == [list(range(width))] * 5
    assert model.weights(features).min() >= 0
    assert model.weights(features).sum(axis=1) == pytest.approx(1)
    assert np.isfinite(model.expected_gains(features)).all()
    assert model.recommend(features[:0], 1).shape == (0, 1)
    assert model.expected_gains(features[:0]).shape == (0, width)


@each_learner
def test_wrong_calls(learner):
    with pytest.raises(NotFittedError):
        learner().recommend([[1]], 1)
    for arguments, message in [
        (([1, 2], [[1], [2]]), "programs x features"),
        (([["x"]], [[1]]), "table of numbers"),
        (([[1], [2]], [[1]]), "2 programs, but gains has 1"),
        (([[1]], [[]]), "at least one"),
        (([[1]], [[INF]]), "inf"),
        (([[1]], [[1]], ["a", "b"]), "one label"),
    ]:
        with pytest.raises(ValueError, match=message):
            learner().fit(*arguments)
    model = learner().fit([[1]], [[1, 2]])
    for k in (0, 3, 1.5):
        with pytest.raises(ValueError, match="from 1 to 2"):
            model.recommend([[1]], k)
    with pytest.raises(ValueError, match="2 columns"):
        model.weights([[1, 2]])


def test_importing_the_package_loads_no_learner():
    code = "import sys, featlog.learner; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
