import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from featlog import FeatlogError, FeatlogWarning, FeatureExtractor, extract

STRAIGHT = "int f(int x) { return x * 3; }"
BRANCH = "void g(void); void f(int x) { if (x) g(); }"
RECURSIVE = "void f(int x) { if (x) f(x - 1); }"
BLOCKS = """\
    @[feature(rollup = [sum])] .decl blocks(f: Function, n: number)
    blocks(f, n) :- function(f), n = count : { real_block(_, f) }.
    """


@pytest.fixture
def blocks(write):
    return write("blocks.dl", BLOCKS)


def test_rows_follow_the_samples_and_equal_those_of_extract(write, blocks, capfd):
    write("two/a.c", STRAIGHT), write("two/b.c", BRANCH.replace("f(", "h("))
    extractor = FeatureExtractor(rules=blocks)
    matrix = extractor.fit_transform(iter(["two/b.c", "two", "./two/b.c"]))
    table = extract(["two", "two/b.c"], rules=blocks, level="program")
    np.testing.assert_array_equal(matrix, table.to_numpy()[[1, 0, 1]])
    assert extractor.get_feature_names_out().tolist() == table.columns
    assert extractor.fingerprint_ == table.fingerprint
    assert matrix.tolist() == [[3], [1 + 3], [3]]
    assert capfd.readouterr() == ("", "")


def test_data_frames_in_and_out(blocks):
    frame = pd.DataFrame({"code": [BRANCH, STRAIGHT], "year": [1999, 2024]}, index=["b", "s"])
    extractor = FeatureExtractor(input="code", rules=blocks).set_output(transform="pandas")
    assert extractor.fit_transform(frame["code"]).to_dict() == {"blocks.sum": {"b": 3, "s": 1}}
    both = ColumnTransformer([("c", extractor, ["code"])], remainder="passthrough")
    assert both.set_output(transform="pandas").fit_transform(frame).to_dict("list") == {
        "c__blocks.sum": [3, 1],
        "remainder__year": [1999, 2024],
    }


def call_miner():
    return FeatureExtractor(input="code", mine="calls", max_edges=1, stage="source")


def test_patterns_come_from_fit_alone():
    plain = call_miner().fit([BRANCH])
    assert plain.transform([RECURSIVE]).tolist() == [[1]]
    assert plain.get_feature_names_out().tolist() == ["calls_ab.sum"]
    both = pickle.loads(pickle.dumps(clone(plain).fit([BRANCH, RECURSIVE])))
    assert both.get_feature_names_out().tolist() == ["calls_ab.sum", "calls_aa.sum"]
    assert both.transform([BRANCH, STRAIGHT]).tolist() == [[1, 0], [0, 0]]
    assert ".decl calls_aa(" in both.mined_rules_


def test_a_grid_search_finds_the_setting_that_tells_the_classes_apart():
    # Both classes have one call. Only the self-edge, which half of the functions have, differs.
    pipeline = Pipeline([("features", call_miner()), ("tree", DecisionTreeClassifier())])
    grid = {"features__min_support": [1.0, 0.5]}
    search = GridSearchCV(pipeline, grid, cv=[([0, 1], [2, 3])], error_score="raise", refit=False)
    search.fit([RECURSIVE, BRANCH] * 2, [1, 0] * 2)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1.0]


def test_a_sample_that_fails_is_an_error_or_a_row_of_nan(blocks):
    extractor = FeatureExtractor(input="code", rules=blocks).fit([STRAIGHT])
    with pytest.raises(FeatlogError, match="<code 0>"):
        extractor.transform(["int f(void) {", BRANCH])
    with pytest.warns(FeatlogWarning, match="<code 0>"):
        matrix = extractor.set_params(strict=False).transform(["int f(void) {", BRANCH])
    np.testing.assert_array_equal(matrix, [[np.nan], [3]])


def test_transform_refuses_what_differs_from_fit(blocks, write):
    extractor = FeatureExtractor(input="code", rules=blocks).fit([STRAIGHT])
    with pytest.raises(FeatlogError, match=r"GCC version: \S+ against 11\."):
        pickle.loads(pickle.dumps(extractor)).set_params(cc="gcc-11").transform([STRAIGHT])
    write(blocks, BLOCKS.replace("real_block", "block"))
    with pytest.raises(FeatlogError, match="the same columns are defined differently"):
        extractor.transform([STRAIGHT])


@pytest.mark.parametrize(
    ("options", "samples", "cause"),
    [
        ({}, [STRAIGHT], 'input="code"'),
        ({"input": "code"}, STRAIGHT, "a sequence of samples, not one str"),
        ({"input": "code"}, [STRAIGHT, np.nan], "sample 1 is neither a path nor code, but nan"),
        ({"input": "code"}, pd.DataFrame({"a": [""], "b": [""]}), "one column"),
        ({"input": "text"}, [STRAIGHT], 'input is "path", "code" or "snippet"'),
        ({"input": "code", "mine": "cfg", "top": 2.5}, [STRAIGHT], "a whole number, not 2.5"),
        ({"input": "code", "mine": "cgf"}, [STRAIGHT], "unknown graph `cgf`"),
        ({"input": "code", "mine": "cfg"}, ["syntax error"], "<code>.*error"),
    ],
)
def test_a_wrong_call_names_its_cause(options, samples, cause):
    with pytest.raises(FeatlogError, match=cause):
        FeatureExtractor(**options).fit(samples)


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        FeatureExtractor(input="code").transform([STRAIGHT])


@pytest.mark.parametrize("selector", ["code", ["code"]])
def test_a_shuffled_frame_keeps_each_row_with_its_features(blocks, selector):
    frame = pd.DataFrame({"code": [STRAIGHT, BRANCH], "year": [1999, 2024]}).iloc[::-1]
    extractor = FeatureExtractor(input="code", rules=blocks)
    both = ColumnTransformer([("c", extractor, selector)], remainder="passthrough")
    assert both.set_output(transform="pandas").fit_transform(frame).to_dict("index") == {
        0: {"c__blocks.sum": 1, "remainder__year": 1999},
        1: {"c__blocks.sum": 3, "remainder__year": 2024},
    }
