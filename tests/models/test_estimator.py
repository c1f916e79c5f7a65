import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris, make_classification, make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, OneClassSVM

import hitmiss as hm
from hitmiss.models.widening import renamed, widened
from hitmiss.stats.design import Level

X, y = make_classification(240, n_features=6, weights=[0.7], flip_y=0.1, random_state=0)
TRAIN, TEST = (X[:160], y[:160]), (X[160:], y[160:])
FLOWERS, SPECIES = load_iris(return_X_y=True)


def test_a_fitted_pipeline_is_neither_refitted_nor_changed():
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(*TRAIN)
    before = pickle.dumps(model)
    report = hm.evaluate_model(model, *TEST, train=TRAIN)
    hm.evaluate_model(model, X, y, cv=3)
    assert pickle.dumps(model) == before
    plain = hm.evaluate(TEST[1], model.predict(TEST[0]), y_score=model.predict_proba(TEST[0]))
    assert report.metrics == plain.metrics
    assert report.train_metrics["accuracy"].value == pytest.approx(model.score(*TRAIN))
    assert hm.evaluate_model(model, *TEST).train_metrics == {}


def test_the_estimators_own_threshold_stands_unless_one_is_given():
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.1).fit(*TRAIN)
    recall = metrics.recall_score(TEST[1], model.predict(TEST[0]))
    assert hm.evaluate_model(model, *TEST)["recall"].value == pytest.approx(recall)
    assert hm.evaluate_model(model, *TEST, threshold=0.9)["recall"].value < recall


@pytest.mark.parametrize("frame", [np.asarray, np.ndarray.tolist, pd.DataFrame, pl.DataFrame])
def test_folds_are_those_of_cross_val_predict(frame):
    report = hm.evaluate_model(LogisticRegression(), frame(X), y, cv=4)
    scores = cross_val_predict(LogisticRegression(), X, y, cv=4, method="predict_proba")
    assert report["log_loss"].value == pytest.approx(metrics.log_loss(y, scores))
    assert [fold.rows for fold in report.folds] == [60] * 4


@pytest.mark.parametrize("names", [["10", "9", "100"], [10, 9, 100], ["z", "-x", ".y"]])
def test_columns_follow_classes(names):
    target = np.array(names)[SPECIES]
    model = GaussianNB().fit(FLOWERS, target)
    loss = metrics.log_loss(target, model.predict_proba(FLOWERS))
    assert hm.evaluate_model(model, FLOWERS, target)["log_loss"].value == pytest.approx(loss)


@pytest.mark.filterwarnings("ignore:Number of classes in training fold")
def test_a_fold_that_lacks_a_class_gives_it_no_chance():
    report = hm.evaluate_model(GaussianNB(), FLOWERS, SPECIES, cv=KFold(3))
    scores = cross_val_predict(GaussianNB(), FLOWERS, SPECIES, cv=KFold(3), method="predict_proba")
    assert report.predictions.rows.scores == pytest.approx(scores)
    assert report["accuracy"].value == 0
    margins = hm.evaluate_model(RidgeClassifier(), FLOWERS, SPECIES, cv=KFold(3))
    assert margins.predictions.rows.scores.argmin(axis=1).tolist() == SPECIES.tolist()


@pytest.mark.parametrize(
    "model", [GaussianNB(), RidgeClassifier(), SVC(decision_function_shape="ovo")]
)
def test_rows_that_lack_a_class_of_the_model(model):
    model.fit(FLOWERS, SPECIES)
    report = hm.evaluate_model(model, FLOWERS[:100], SPECIES[:100], train=(FLOWERS, SPECIES))
    expected = metrics.f1_score(
        SPECIES[:100], model.predict(FLOWERS[:100]), labels=[0, 1], average="macro"
    )
    assert (report.labels, report.positive) == (("0", "1", "2"), None)
    assert report["macro_f1"].value == pytest.approx(expected)
    assert ("macro_roc_auc" in report) != isinstance(model, SVC)


@pytest.mark.parametrize("names", [["no", "yes"], ["well", "ill"], [False, True]])
def test_a_margin_ranks_for_the_positive_class(names):
    target = np.array(names)[y]
    model = RidgeClassifier().fit(X, target)
    report = hm.evaluate_model(model, X, target)
    auc = metrics.roc_auc_score(y, RidgeClassifier().fit(X, y).decision_function(X))
    assert (report.positive, report["roc_auc"].value) == (str(names[1]), pytest.approx(auc))
    assert "log_loss" not in report


def test_mistakes_give_their_positions():
    model = GaussianNB().fit(*TRAIN)
    (worst,) = hm.evaluate_model(model, *TEST, show_errors=1).mistakes
    assert worst.line == model.predict_proba(TEST[0])[np.arange(80), TEST[1]].argmin()


class Rule:
    def predict(self, rows):
        return [int(row[0] > 0) for row in rows]


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_a_class_of_one_row_is_unknown_to_its_own_fold():
    report = hm.evaluate_model(LogisticRegression(), X, np.r_[0, y[1:] + 1], cv=3)
    assert report.predictions.rows.scores[0, 0] == 0
    assert report.predictions.rows.scores.sum(axis=1) == pytest.approx(1)
    assert report["accuracy"].value > 0.8


def test_predict_is_enough():
    report = hm.evaluate_model(Rule(), X, y)
    assert report["accuracy"].value == pytest.approx(((X[:, 0] > 0) == y).mean())
    assert "roc_auc" not in report


def test_a_precomputed_kernel_is_cut_both_ways():
    kernel = hm.evaluate_model(SVC(kernel="precomputed"), X @ X.T, y, cv=3)
    assert kernel.confusion == hm.evaluate_model(SVC(kernel="linear"), X, y, cv=3).confusion


@pytest.mark.parametrize(
    "model", [OneVsRestClassifier(GaussianNB()), RandomForestClassifier(5, random_state=0)]
)
def test_multilabel(model, tmp_path):
    rows, flags = make_multilabel_classification(120, n_classes=3, random_state=0)
    report = hm.evaluate_model(model, rows, flags, cv=3)
    f1 = metrics.f1_score(flags, cross_val_predict(model, rows, flags, cv=3), average="micro")
    assert (report.task, report["micro_f1"].value) == ("multilabel", pytest.approx(f1))
    assert report["macro_roc_auc"].value > 0.6
    report.save_predictions(tmp_path / "sets.csv")
    level = widened(Level(), report.model.variance_factor).confidence
    again = hm.evaluate(data=tmp_path / "sets.csv", confidence=level)
    assert renamed(again).metrics == report.metrics


@pytest.mark.parametrize("cv", [4, GroupKFold(4)])
def test_clusters_stay_in_one_fold(cv):
    group = np.arange(240) % 30
    report = hm.evaluate_model(GaussianNB(), X, y, cv=cv, cluster=group, by=group % 2)
    assert len(set(zip(group, report.predictions.fold, strict=True))) == 30
    assert [part.rows for parts in report.slices.values() for part in parts.values()] == [120, 120]


def test_rows_that_no_split_holds_out_are_counted(found):
    report = hm.evaluate_model(GaussianNB(), X, y, cv=TimeSeriesSplit(3))
    assert report.rows == 180
    assert "60 rows" in found(report)["rows_not_held_out"].message


def test_leave_one_out_has_no_spread():
    report = hm.evaluate_model(GaussianNB(), X[:30], y[:30], cv=LeaveOneOut())
    assert (report.rows, report.model.folds, report.fold_spread) == (30, 30, {})


def test_dropped_rows_keep_x_and_y_in_step():
    gaps = [None if row % 10 == 0 else label for row, label in enumerate(y.tolist())]
    kept = np.arange(240) % 10 > 0
    fitted = GaussianNB().fit(X, y)
    for options in ({}, {"cv": 3}, {"cv": KFold(3)}):
        report = hm.evaluate_model(fitted, X, gaps, missing="drop", **options)
        assert report.metrics == hm.evaluate_model(fitted, X[kept], y[kept], **options).metrics


class Network:
    def predict(self, rows):
        return np.full((len(rows), 2), 0.5)


FITTED = GaussianNB().fit(X, y)


@pytest.mark.parametrize(
    ("arguments", "options", "says"),
    [
        ((GaussianNB(), X, y), {}, "not been fitted"),
        ((make_pipeline(StandardScaler(), GaussianNB()), X, y), {}, "not been fitted"),
        ((GaussianNB, X, y), {}, "is a class"),
        ((y, X, y), {}, "no predict"),
        ((LinearRegression(), X, y), {"cv": 3}, "regressor"),
        ((FITTED, X[:9], y), {}, "240 values, but its X has 9 rows"),
        ((FITTED, X, np.array(["ham", "spam"])[y]), {}, "no class in common"),
        ((FITTED, X, 2 * y - 1), {}, "coded differently"),
        ((FITTED, X, X[:, 0]), {"cv": 3}, "continuous"),
        ((FITTED, X, y), {"cv": 3, "train": TRAIN}, "not both"),
        ((FITTED, X, y), {"train": X}, "not a pair"),
        ((FITTED, X, y), {"cv": 0.2}, "whole number"),
        ((FITTED, X, y), {"cv": 3, "n_jobs": 0}, "n_jobs is 0"),
        ((FITTED, X, y), {"cv": [(range(200), range(100, 240))]}, "100 rows on both sides"),
        ((FITTED, X, y), {"cv": KFold(3), "cluster": np.arange(240) % 30}, "one cluster"),
        ((FITTED, X, y), {"cv": GroupKFold(3)}, "cluster="),
        ((FITTED, X, y), {"cv": 200}, "fewer folds"),
        ((FITTED, pd.DataFrame(X, y.argsort()), pd.Series(y)[::-1]), {}, "different order"),
        ((Network(), X, y), {}, "gives scores"),
        ((Network(), X, np.eye(2, dtype=int)[y]), {}, "gives scores"),
        ((Rule(), X, y), {"cv": 3}, "cannot be cloned"),
        ((Rule(), X, y), {"threshold": 0.3}, "needs scores"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_bad_input_is_named(arguments, options, says):
    with pytest.raises(hm.InputError, match=says):
        hm.evaluate_model(*arguments, **options)


def test_outputs_follow_the_columns_that_were_trained_on():
    rows = np.random.default_rng(0).normal(size=(200, 3))
    flags = pd.DataFrame((rows > 0).astype(int), columns=["z", "m", "a"])
    model = OneVsRestClassifier(GaussianNB()).fit(rows, flags)
    for truth, options in [
        (flags, {"labels": ["a", "m", "z"]}),
        (flags, {"labels": ["a", "m", "z"], "cv": 3}),
        (flags[["a", "z", "m"]], {"train": (rows, flags)}),
    ]:
        report = hm.evaluate_model(model, rows, truth, **options)
        assert min(report["micro_f1"].value, report["macro_roc_auc"].value) > 0.9


def test_a_splitter_gets_the_groups_as_given():
    class LaterYears:
        def split(self, X, y, groups):
            return [(np.flatnonzero(groups < 2010), np.flatnonzero(groups >= 2010))]

    years = (2000 + np.arange(240) % 12).tolist()
    assert hm.evaluate_model(GaussianNB(), X, y, cv=LaterYears(), cluster=years).rows == 40


@pytest.mark.parametrize("classes", [3, 4])
@pytest.mark.parametrize("wrap", ["search", "frozen", "pipeline"])
def test_margins_of_pairs_are_no_scores_in_any_wrapper(classes, wrap):
    truth = np.arange(120) % classes
    rows = 2 * np.eye(classes)[truth] + np.random.default_rng(0).normal(size=(120, classes))
    for shape in ("ovo", "ovr"):
        svm = SVC(decision_function_shape=shape).fit(rows, truth)
        model = {
            "search": GridSearchCV(SVC(), {"decision_function_shape": [shape]}, cv=2),
            "frozen": FrozenEstimator(svm),
            "pipeline": make_pipeline(svm),
        }[wrap].fit(rows, truth)
        assert ("macro_roc_auc" in hm.evaluate_model(model, rows, truth).metrics) == (
            shape == "ovr"
        )


def test_a_threshold_around_a_fitted_model_needs_no_fit():
    model = FixedThresholdClassifier(GaussianNB().fit(X, y), threshold=0.2)
    report = hm.evaluate_model(model, X, y)
    assert report["accuracy"].value == pytest.approx((model.predict(X) == y).mean())
    assert report["roc_auc"].value == pytest.approx(roc_auc_score(y, model.predict_proba(X)[:, 1]))
    with pytest.raises(hm.InputError, match="not been fitted"):
        hm.evaluate_model(FixedThresholdClassifier(GaussianNB()), X, y)


def test_an_outlier_detector():
    truth = np.repeat([1, -1], [90, 10])
    rows = np.random.default_rng(0).normal(size=(100, 2)) * np.where(truth == 1, 1, 4)[:, None]
    model = make_pipeline(OneClassSVM(nu=0.1)).fit(rows)
    report = hm.evaluate_model(model, rows, truth, positive=-1)
    assert report["recall"].value == pytest.approx((model.predict(rows)[90:] == -1).mean())
    area = roc_auc_score(truth == -1, -model.decision_function(rows))
    assert report["roc_auc"].value == pytest.approx(area)
    assert hm.evaluate_model(model, rows, truth, positive=-1, cv=2).rows == 100
    with pytest.raises(hm.InputError, match="-1 for an outlier"):
        hm.evaluate_model(model, rows, (truth == -1).astype(int))


def test_a_long_tail_of_numbered_classes_is_no_other_coding():
    y = np.repeat(np.arange(12), 4)
    X = np.eye(12)[y]
    model = LogisticRegression().fit(X[y != 3], y[y != 3])
    assert hm.evaluate_model(model, X[y != 5], y[y != 5])["accuracy"].value == 10 / 11
    with pytest.raises(hm.InputError, match="coded differently"):
        hm.evaluate_model(LogisticRegression().fit(X, y + 1), X, y)


def test_pairwise_margins_passed_by_hand_stop_without_predictions_too():
    X, y = load_iris(return_X_y=True)
    margins = SVC(decision_function_shape="ovo").fit(X, y).decision_function(X)
    with pytest.raises(hm.InputError, match="margins of pairs of classes"):
        hm.evaluate(y, y_score=margins)
