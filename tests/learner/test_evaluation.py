from itertools import permutations

import numpy as np
import pytest

from featlog.learner.gain_shares import (
    available_gain,
    best_so_far,
    folds,
    random_best_so_far,
    share,
    share_difference,
)


@pytest.mark.parametrize(("count", "made"), [(2, 2), (10, 4)])
def test_folds_hold_each_group_out_whole_and_once(count, made):
    groups = np.array(list("abacdcba"))
    splits = folds(groups, count)
    assert len(splits) == made
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(8))
    for train, test in splits:
        assert len(train) + len(test) == 8
        assert not set(groups[train]) & set(groups[test])


def test_the_default_build_is_kept_until_a_try_beats_it():
    gains = [[-1, 2, 5], [np.nan, -np.inf, -3]]
    assert best_so_far(gains, [[0, 2, 1]] * 2, [1, 2, 50]).tolist() == [[0, 5, 5], [0, 0, 0]]
    assert available_gain(gains).tolist() == [5, 0]


def test_random_order_is_the_mean_over_all_orders():
    gains, tries = [3, -np.inf, 1, 3, 8], [1, 2, 4, 9]
    orders = list(permutations(range(5)))
    mean = best_so_far([gains] * len(orders), orders, tries).mean(axis=0)
    assert random_best_so_far([gains], tries)[0] == pytest.approx(mean)


def test_the_interval_resamples_groups_not_programs():
    # A quarter of the resamples hold only a (1 of 4), and a quarter only b (6 of 6).
    assert share([0, 1, 6], [2, 2, 6], list("aab")) == (0.7, 0.25, 1)


def test_a_steady_lead_is_certain_however_the_groups_differ():
    lead = share_difference([1, 4, 2], [0, 3, 1], [4, 4, 4], list("abc"))
    assert lead == (0.25, 0.25, 0.25)


def test_what_the_data_cannot_tell_is_nan():
    assert np.isnan(share([0, 0], [0, 0], list("ab"))).all()
    assert np.isnan(share([1, 1], [2, 2], list("aa"))).tolist() == [False, True, True]
    assert share([0, 1], [0, 2], list("ab")) == (0.5, 0.5, 0.5)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (folds, (["a", "a"], 5), "at least 2 of them"),
        (folds, (["a", "b"], 1), "at least 2 folds"),
        (best_so_far, ([[1, 2]], [[0]], [2]), "at least 2 tries"),
        (best_so_far, ([[1, 2]], [[-1]], [1]), "from 0 to 1"),
        (random_best_so_far, ([[1, 2]], [0]), "from 1 up"),
        (share, ([1], [1, 2], ["a"]), "one value for each"),
        (share_difference, ([1], [1, 2], [1], ["a"]), "shapes differ"),
    ],
)
def test_wrong_calls(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
