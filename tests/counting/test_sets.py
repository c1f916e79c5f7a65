import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import hitmiss as hm
from hitmiss.counting.mass import Mass
from hitmiss.meaning.sets import of_matrices
from hitmiss.stats.outcomes import OutcomeMoments

ROWS, LABELS, FOLDS = 90, 5, 12


@pytest.mark.parametrize("blank_is_wrong", [False, True])
def test_every_sum_is_that_of_the_dense_outcomes(blank_is_wrong):
    rng = np.random.default_rng(0)
    answered, known = rng.random(ROWS) < 0.8, rng.random((ROWS, LABELS)) < 0.8
    truth, pred = (rng.random((2, ROWS, LABELS)) < 0.4) & known
    pred &= answered[:, None]
    stray = rng.integers(3, size=ROWS) * answered * 1.0
    mass = Mass.of_rows(ROWS, rng.lognormal(size=ROWS), rng.integers(FOLDS, size=ROWS))
    table = of_matrices(truth, pred, answered, mass, known)
    table = replace(table, stray=stray, blank_is_wrong=blank_is_wrong)

    said = answered[:, None] | blank_is_wrong
    pred = np.where(answered[:, None], pred, ~truth & blank_is_wrong)
    calls = (pred, ~pred & said, ~said)
    dense = np.zeros((6, ROWS, LABELS + 1))
    dense[..., :-1] = [side & call & known for call in calls for side in (truth, ~truth)]
    dense[1, :, -1] = stray
    slopes = rng.normal(size=(6, LABELS + 1))
    by_fold = ((mass.fold == np.arange(FOLDS)[:, None]) * mass.weight) @ dense

    assert np.allclose(table.counts().cells(), mass.weight @ dense)
    assert np.allclose(table.counts(np.eye(ROWS)).cells(), dense)
    assert np.allclose(table.counts_by(mass.fold, FOLDS).cells(), by_fold)
    assert np.array_equal(table.row_counts().labels.cells(), dense.sum(axis=2))
    assert np.allclose(table.sums(slopes), np.einsum("orl,ol->r", dense, slopes))
    products = OutcomeMoments(table, table.counts(), 0.95).products
    assert np.allclose(products, np.einsum("ifl,jfl->lij", by_fold, by_fold))


def test_true_negatives_are_exact_beside_heavy_rows():
    truth = np.array([[1, 1, 0], [1, 0, 0], [1, 1, 1]], bool)
    mass = Mass.of_rows(3, np.array([1e17, 3, 0.1]))
    assert of_matrices(truth, truth, np.ones(3, bool), mass).counts().tn.tolist() == [0, 3, 1e17]


def test_memory_follows_the_labels_that_are_set():
    rows, labels = 3000, 3000
    codes = np.random.default_rng(0).integers(labels, size=(2, rows, 3))
    truth, pred = np.char.add("tag", codes.astype(str)).tolist()
    hm.evaluate(truth[:9], truth[:9], multilabel=True)  # for its imports
    tracemalloc.start()
    report = hm.evaluate(truth, pred, multilabel=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report.rows == rows
    assert peak < 3 * rows * labels
