"""Costs of estimators, and metrics that an estimator cannot give."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, RepeatedKFold

import hitmiss as hm

rng = np.random.default_rng(0)
X = rng.normal(size=(240, 2))
Y = (X[:, 0] + rng.normal(size=240) > 0.8).astype(int)
AMOUNT = rng.lognormal(3, 1, 240).round(2)
PRICES = {"cost_fn": AMOUNT, "cost_fp": 5}


def paid(truth, said, amount=AMOUNT):
    return np.where(truth == 1, (said == 0) * amount, (said == 1) * 5)


def held_out_cost(cv):
    each = (
        paid(Y, LogisticRegression().fit(X[train], Y[train]).predict(X))[test]
        for train, test in cv.split(X)
    )
    return np.concatenate([*each]).mean()


def test_a_fitted_estimator_pays_each_rows_amount():
    model = LogisticRegression().fit(X, Y)
    halves = np.arange(240) % 2
    report = hm.evaluate_model(model, X, Y, by={"half": halves}, require="cost<=0", **PRICES)
    each = paid(Y, model.predict(X))
    assert report["cost"].value == pytest.approx(each.mean())
    assert report.slices["half"]["1"].metrics["cost"].value == pytest.approx(each[1::2].mean())
    assert report.costs.baselines["flag_nothing"].value == pytest.approx((AMOUNT * Y).mean())
    assert not report.checks[0].met


@pytest.mark.parametrize("prices", [PRICES, {"cost_fn": 9}, {"cost_matrix": [[0, 1], [9, 0]]}])
def test_training_rows_are_priced_only_where_their_costs_are_known(prices):
    model = LogisticRegression().fit(X + 1e-3, Y)
    report = hm.evaluate_model(model, X, Y, train=(X + 1e-3, Y), **prices)
    trained = report.train_metrics["cost"].value
    assert "cost" in str(report)
    assert trained == (None if prices is PRICES else pytest.approx(report["cost"].value))


@pytest.mark.parametrize("cv", [KFold(3), RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)])
def test_held_out_rows_pay_once(cv):
    report = hm.evaluate_model(LogisticRegression(), X, Y, cv=cv, **PRICES)
    assert report["cost"].value == pytest.approx(held_out_cost(cv))
    models = {"guess": DummyClassifier(), "line": LogisticRegression()}
    compared = hm.compare_models(models, X, Y, cv=cv, **PRICES)
    assert compared.metrics["line"]["cost"].value == pytest.approx(held_out_cost(cv))
    assert compared.metrics["guess"]["cost"].value == pytest.approx((AMOUNT * Y).mean())
    assert compared.verdict.startswith("line ranks first in cost")


def test_costs_rank_a_searchs_candidates_and_need_its_rows():
    search = GridSearchCV(LogisticRegression(), {"class_weight": [None, "balanced"]}, cv=3)
    search.fit(X, Y)
    assert search.best_params_ == {"class_weight": None}
    assert "balanced" in hm.compare_models(search, X, Y, cost_fn=50).ranking[0]
    with pytest.raises(hm.InputError, match="Pass X and y"):
        hm.compare_models(search, cost_fn=AMOUNT)


def test_a_matrix_prices_families():
    names = np.array(["a.x", "a.y", "b"])[np.digitize(X[:, 0] + X[:, 1], [-1, 1])]
    model = LogisticRegression().fit(X[:, :1], names)
    report = hm.evaluate_model(
        model, X[:, :1], names, label_map="a.*=a", cost_matrix="b as a=7, a as b=1"
    )
    true, said = names == "b", model.predict(X[:, :1]) == "b"
    assert report["cost"].value == pytest.approx((7 * (true & ~said) + (said & ~true)).mean())


def test_pricing_a_baseline_does_not_change_it():
    frame = pd.DataFrame({"x": X[:, 0], "amount": AMOUNT, "y": Y})
    plain = hm.baseline(frame, "y", folds=3)
    priced = hm.baseline(frame, "y", folds=3, cost_fn="amount", cost_fp=5)
    assert priced["log_loss"].value == pytest.approx(plain["log_loss"].value)
    assert priced.costs.baselines["flag_nothing"].value == pytest.approx((AMOUNT * Y).mean())
    fixed = hm.baseline(frame, "y", folds=3, cost_fn=9)
    counts = plain.classes["1"].counts
    assert fixed["cost"].value == pytest.approx((9 * counts["fn"] + counts["fp"]) / 240)
    both = hm.baseline(frame, "y", folds=3, compare=True, cost_fn="amount", cost_fp=5)
    assert both.metrics["logistic"]["cost"].value == pytest.approx(priced["cost"].value)


class PredictsOnly(DummyClassifier):
    predict_proba = property()


def test_an_estimator_without_scores_is_told_what_it_lacks():
    model = PredictsOnly().fit(X, Y)
    both = {"plain": model, "line": LogisticRegression()}
    for call in (
        lambda: hm.evaluate_model(model, X, Y, metrics="roc_auc"),
        lambda: hm.evaluate_model(model, X, Y, cv=2, require="log_loss<=1"),
        lambda: hm.compare_models(both, X, Y, cv=2, metrics="roc_auc"),
        lambda: hm.compare_models(both, X, Y, cv=2, require="delta.roc_auc>=0"),
        lambda: hm.scorer("roc_auc")(model, X, Y),
    ):
        with pytest.raises(hm.InputError, match="the estimator gives none"):
            call()


def test_a_search_can_be_scored_by_cost():
    model = LogisticRegression().fit(X, Y)
    want = -paid(Y, model.predict(X), 20).mean()
    for prices in ({"cost_fn": 20, "cost_fp": 5}, {"cost_matrix": [[0, 5], [20, 0]]}):
        assert hm.scorer("cost", **prices)(model, X, Y) == pytest.approx(want)
    with pytest.raises(hm.InputError, match="which rows a fold holds"):
        hm.scorer("cost", cost_fn=AMOUNT)
    with pytest.raises(hm.InputError, match="no part in f1"):
        hm.scorer("f1", cost_fn=20)
