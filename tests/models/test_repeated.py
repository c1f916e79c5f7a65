"""Splitters that hold a row out several times, and fits in several processes."""

import numpy as np
import pytest
from sklearn.model_selection import (
    GroupShuffleSplit,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import ExtraTreeClassifier

import hitmiss as hm

rng = np.random.default_rng(0)
y = np.arange(200) % 2
X = rng.normal(size=(200, 3)) + y[:, None]
REPEATED = RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=0)


def test_repeats_give_the_mean_and_count_each_row_once():
    gates = ["rows==200", "answered==200", "roc_auc>0.7"]
    report = hm.evaluate_model(GaussianNB(), X, y, cv=REPEATED, by=X[:, 0] > 0, require=gates)
    expected = cross_val_score(GaussianNB(), X, y, cv=REPEATED).mean()
    assert report["accuracy"].value == pytest.approx(expected)
    assert report.passed
    assert sum(sum(row.values()) for row in report.confusion.values()) == pytest.approx(200)
    assert sum(part["rows"] for part in report.to_dict()["slices"]["by"].values()) == 200
    assert "rows_held_out_again" in [finding.code for finding in report.findings]


@pytest.mark.parametrize("weight", [None, rng.uniform(0.5, 2, 200)])
def test_the_same_splits_again_make_nothing_surer(weight):
    splits = list(StratifiedKFold(4).split(X, y))
    once, often = (
        hm.evaluate_model(GaussianNB(), X, y, cv=splits * times, sample_weight=weight)
        for times in (1, 5)
    )
    for name in ("accuracy", "f1", "mcc", "roc_auc", "log_loss"):
        assert often[name].value == pytest.approx(once[name].value)
        assert often[name].high - often[name].low > 0.9 * (once[name].high - once[name].low)


def test_shuffled_splits_count_the_rows_that_any_holds_out():
    cluster, cv = np.arange(200) // 4, GroupShuffleSplit(6, test_size=0.3, random_state=0)
    held = np.concatenate([test for _, test in cv.split(X, groups=cluster)])
    report = hm.evaluate_model(GaussianNB(), X, y, cv=cv, cluster=cluster)
    assert report.rows == len(set(held)) < len(held)


def test_a_mistake_is_listed_once_and_saved_rows_read_back(tmp_path):
    report = hm.evaluate_model(GaussianNB(), X, y, cv=REPEATED, show_errors=20)
    assert len({mistake.line for mistake in report.mistakes}) == 20
    report.save_predictions(tmp_path / "held.csv")
    again = hm.evaluate(data=tmp_path / "held.csv", cluster="cluster", sample_weight="weight")
    assert again["f1"].value == pytest.approx(report["f1"].value)


def test_processes_change_nothing_even_without_a_random_state():
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    one, two, other = (
        hm.evaluate_model(ExtraTreeClassifier(), X, y, cv=ShuffleSplit(3), **given).to_dict()
        for given in ({}, {"n_jobs": 2}, {"seed": 1})
    )
    assert one == two
    assert one["metrics"] != other["metrics"]
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002
