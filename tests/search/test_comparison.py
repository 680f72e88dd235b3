import numpy as np
import pytest
from made_up_models import made_up_model

from featlog.extractor.errors import FeatlogError
from featlog.search.method_comparison import compare

KINDS = np.arange(40) % 2
FAMILIES = np.arange(40) // 10
# -Oz gains 1 everywhere; each of the others gains 4 on its kind of program.
GAINS = 0.01 * np.column_stack([np.ones(40), 4 * KINDS, 4 * (1 - KINDS)])
NOISE = np.random.default_rng(0).random(40)


def shares(comparison, tries=1):
    return {each.method: each.share.value for each in comparison.scores([tries])}


def test_each_method_gets_the_share_that_it_deserves():
    model = made_up_model(np.column_stack([KINDS, np.ones(40)]), GAINS, FAMILIES, ("a.dl", "b.dl"))
    result = compare(model, [])
    assert shares(result) == pytest.approx(
        {
            "random": 5 / 12,
            "plain -Oz": 1 / 4,
            "portfolio": 1 / 2,
            "nearest neighbour": 1,
            "ours": 1,
            "ours without a.dl": 1 / 2,
            "ours without b.dl": 1,
        }
    )
    assert shares(result, 2)["portfolio"] == 1
    assert result.best_saving == pytest.approx(1 - np.exp(-0.04))


def test_what_only_a_programs_own_family_knows_does_not_count():
    model = made_up_model(FAMILIES[:, None], 0.1 * np.eye(4)[FAMILIES], FAMILIES)
    result = shares(compare(model, []))
    assert result["ours"] == result["nearest neighbour"] == result["portfolio"] == 0


def test_patterns_are_mined_on_a_folds_training_programs_alone():
    model, seen = made_up_model(NOISE[:, None], GAINS, FAMILIES), []

    def mined(training):
        seen.append({FAMILIES[model.programs.index(name)] for name in training})
        return dict(zip(model.programs, KINDS[:, None], strict=True))

    result = shares(compare(model, [], mined=mined))
    assert sorted(map(sorted, seen)) == [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]
    assert result["ours"] == 1 > result["ours without mined patterns"]


def test_another_target_is_scored_by_its_own_gains():
    model = made_up_model(KINDS[:, None], GAINS, FAMILIES)
    opposite = made_up_model(KINDS[:, None], GAINS[:, [0, 2, 1]], FAMILIES, target="mips")
    assert shares(compare(model, [], opposite))["ours"] == 0


def test_a_configuration_that_one_program_tried_is_left_out():
    gains, notes = np.column_stack([GAINS, [9, *[np.nan] * 39]]), []
    assert shares(compare(made_up_model(KINDS[:, None], gains, FAMILIES), notes))["ours"] == 1
    assert "few programs tried: 1" in notes[0]


def test_one_family_is_too_few():
    with pytest.raises(FeatlogError, match="at least 2 programs"):
        compare(made_up_model(KINDS[:, None], GAINS, [0] * 40), [])
