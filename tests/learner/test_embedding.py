"""The projection, on made-up counts."""

import numpy as np
import pytest
from scipy import sparse

from featlog.learner.embedding import fit_projection, weighted


def styled(classes, seed):
    """A row has 3 slots of its class and 12 of one of two styles, so that style dominates."""
    generator = np.random.default_rng(seed)
    counts = (generator.random((len(classes), 80)) < 0.02).astype(float)
    for row, label in zip(counts, classes, strict=True):
        row[[label, label + 1, label + 2]] = 1
        row[50 + 12 * generator.integers(2) :][:12] = 1
    return sparse.csr_array(counts)


def contrast(points, classes):
    cosines, same = points @ points.T, np.equal.outer(classes, classes)
    return cosines[same].mean() - cosines[~same].mean()


def test_labels_take_out_what_varies_within_a_class():
    classes, groups = np.repeat(np.arange(0, 48, 3), 30), np.ones(80, int)
    train, new = styled(classes, 0), styled(classes, 1)
    plain, taught = (fit_projection(train, groups, x, 16).apply(new) for x in (None, classes))
    assert contrast(taught, classes) > 0.85 > contrast(plain, classes)
    np.testing.assert_allclose(np.linalg.norm(taught, axis=1), 1, rtol=1e-5)


def test_unlabelled_rows_are_no_class():
    classes, groups = np.repeat(np.arange(0, 48, 3), 30), np.ones(80, int)
    some = np.where(np.arange(len(classes)) % 2, classes, -1)
    points = fit_projection(styled(classes, 0), groups, some, 16).apply(styled(classes, 1))
    assert contrast(points, classes) > 0.85


def test_a_group_counts_the_same_however_much_of_it_is_filled():
    counts = sparse.csr_array([[1, 5, 1, 1, 0], [1, 1, 1, 0, 1]])
    rows = weighted(counts, np.array([1, 1, 1, 2, 2]))
    assert (rows @ rows.T).toarray() == pytest.approx(np.array([[1, 0.5], [0.5, 1]]))
