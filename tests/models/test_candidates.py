import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    RandomizedSearchCV,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import hitmiss as hm
from benchmarks.decisions.candidates import Setting

rng = np.random.default_rng(0)
y = rng.integers(2, size=240)
X = rng.normal(size=(240, 3)) + 1.3 * y[:, None]
MODELS = {"guess": DummyClassifier(), "bayes": GaussianNB(), "ridge": RidgeClassifier()}
PAIR = {name: MODELS[name] for name in ("guess", "bayes")}
# With the last, no leaf is large enough to split.
LEAVES = {"min_samples_leaf": [5, 10, 20, 150]}
TREE = DecisionTreeClassifier(random_state=0)


@pytest.fixture(scope="module")
def search():
    return GridSearchCV(TREE, LEAVES).fit(X, y)


def test_learners_are_ranked_on_the_same_splits_and_each_row_counts_once(tmp_path):
    cv = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
    gates = ["delta.accuracy.low>0.1", "rows==240", "delta.accuracy[by=*]>0", "bayes.roc_auc>0.99"]
    got = hm.compare_models(
        MODELS, X, y, cv=cv, metrics="accuracy", by=X[:, 0] > 0.6, require=gates
    )
    assert (set(got.leaders), got.ranking[-1]) == ({"bayes", "ridge"}, "guess")
    for name, model in MODELS.items():
        expected = cross_val_score(model, X, y, cv=cv).mean()
        assert got.metrics[name]["accuracy"].value == pytest.approx(expected)
    assert [check.requirement for check in got.checks if not check.met] == gates[-1:]
    assert got.changes["bayes"].overall.rows == pytest.approx(240, abs=2)
    assert sum(part.rows for part in got.slices["by"].values()) == got.rows == 240
    assert "shown to be better than guess" in got.verdict
    assert got.provenance.confidence == 0.95
    got.save(tmp_path / "result.json")
    assert hm.load(tmp_path / "result.json").to_markdown() == got.to_markdown()


def test_the_test_is_stricter_than_one_of_fixed_models_however_often_splits_repeat():
    splits, models = list(StratifiedKFold(4).split(X, y)), {"bayes": GaussianNB(), "tree": TREE}
    said = {name: cross_val_predict(model, X, y, cv=splits) for name, model in models.items()}
    fixed = hm.compare(y, said)["accuracy"]
    for times in (1, 3):
        found = hm.compare_models(models, X, y, cv=splits * times)["accuracy"]
        assert found.value == pytest.approx(fixed.value)
        assert found.high - found.low > 1.3 * (fixed.high - fixed.low)


def test_weights_groups_and_a_reference_are_honoured():
    weight, cluster = rng.uniform(0.2, 3, 240), np.arange(240) // 4
    given = {"cv": 3, "sample_weight": weight, "cluster": cluster}
    got = hm.compare_models(PAIR, X, y, reference="bayes", **given)
    alone = hm.evaluate_model(GaussianNB(), X, y, **given)
    assert got.metrics["bayes"]["f1"].value == pytest.approx(alone["f1"].value)
    assert "weighted, clustered" in got["accuracy"].method
    assert got.verdict.startswith("Keep the reference, bayes")


def test_too_few_groups_are_said_to_allow_no_test():
    got = hm.compare_models(PAIR, X, y, cv=3, cluster=np.arange(240) % 4)
    assert "cannot be tested against it: there are only 4 clusters" in got.verdict


def test_a_metric_that_is_best_at_one_has_a_loser():
    models = {"bayes": GaussianNB(), "timid": GaussianNB(var_smoothing=10, priors=[0.5, 0.5])}
    assert hm.compare_models(models, X, y, metrics="calibration_slope").leaders == ("bayes",)


def test_a_search_is_read_from_its_own_scores(search, tmp_path):
    got = hm.compare_models(search)
    assert got.ranking[0] == f"min_samples_leaf={search.best_params_['min_samples_leaf']}"
    assert set(got.ranking) - set(got.leaders) == {"min_samples_leaf=150"}
    won = got.search
    assert won.score == pytest.approx(search.best_score_)
    assert won.optimism.low < 0 < won.optimism.value < won.optimism.high
    assert won.expected.value == pytest.approx(won.score - won.optimism.value)
    assert "flatters" in got.to_html()
    got.save(tmp_path / "result.json")
    assert str(hm.load(tmp_path / "result.json")) == str(got)


def test_a_search_with_its_rows_is_fitted_again(search):
    got = hm.compare_models(search, X, y)
    assert got.standings.metric == "accuracy"
    assert got.metrics[got.ranking[0]]["accuracy"].value == pytest.approx(search.best_score_)
    assert set(got.ranking) - set(got.leaders) == {"min_samples_leaf=150"}
    assert got.search == hm.compare_models(search).search


def test_a_clear_winner_is_not_flattered():
    search = GridSearchCV(TREE, {"min_samples_leaf": [10, 150]}, scoring="neg_brier_score")
    got = hm.compare_models(search.fit(X, y))
    assert got.leaders == ("min_samples_leaf=10",)
    assert got.search.optimism.value == pytest.approx(0, abs=1e-4)


def test_halving_compares_its_last_round():
    grid = {"min_samples_leaf": range(2, 11)}
    search = HalvingGridSearchCV(TREE, grid, cv=3, factor=3, random_state=0).fit(X, y)
    got = hm.compare_models(search)
    assert len(got.ranking) == [n for n in search.n_candidates_ if n > 1][-1] < 9
    assert "halving" in got.findings[0].message


@pytest.mark.filterwarnings("ignore")
def test_a_search_with_several_scorers_and_a_failed_candidate():
    search = RandomizedSearchCV(
        KNeighborsClassifier(),
        {"n_neighbors": [1, 15, 1000]},
        n_iter=3,
        scoring=["f1", "roc_auc"],
        refit=False,
        cv=ShuffleSplit(3, test_size=0.3, random_state=0),
    ).fit(X, y)
    with pytest.raises(hm.InputError, match="refits by none"):
        hm.compare_models(search)
    got = hm.compare_models(search, metrics="roc_auc")
    assert (got.metric, got.ranking) == ("roc_auc", ("n_neighbors=15", "n_neighbors=1"))
    assert "could not score 1 candidate" in got.findings[0].message


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (({"one": TREE}, X, y), {}, "2 to 50 models"),
        (([TREE, TREE], X, y), {}, "neither a mapping"),
        ((GridSearchCV(TREE, LEAVES), X, y), {}, "nor a fitted search"),
        ((PAIR,), {}, "Pass both X and y"),
        (({**PAIR, "line": LinearRegression()}, X, y), {}, "'line', LinearRegression is a regr"),
        ((PAIR, X, y), {"reference": "bays"}, "Did you mean 'bayes'"),
        ((PAIR, X, y), {"require": "f1>0.5"}, "could mean a difference"),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises(hm.InputError, match=message):
        hm.compare_models(*arguments, **options)


def test_a_search_without_rows_refuses_what_needs_them(search):
    for options in ({"require": "new.f1>0"}, {"sample_weight": X[:, 0]}, {"metrics": "f1"}):
        with pytest.raises(hm.InputError, match="Pass X and y too"):
            hm.compare_models(search, **options)


def test_a_baseline_compares_its_learners(cli, tmp_path):
    table = pd.DataFrame(X, columns=[*"abc"]).assign(label=y)
    got = hm.baseline(table, "label", compare=True, folds=3)
    assert (got.reference, set(got.leaders)) == ("logistic", {"logistic", "naive-bayes"})
    alone = hm.baseline(table, "label", model="naive-bayes", folds=3)
    assert got.metrics["naive-bayes"]["log_loss"].value == pytest.approx(alone["log_loss"].value)
    table.to_csv(tmp_path / "rows.csv", index=False)
    command = "baseline rows.csv --target label --compare"
    assert cli(f"{command} --folds 2 --require 'naive-bayes.f1>0.99'").status == 1
    assert "about one model" in cli(f"{command} --save-predictions held.csv").err


@pytest.mark.slow
def test_learners_that_differ_only_by_luck_are_seldom_told_apart():
    setting, rng = Setting("erratic", 400, 4, 2, "5 folds", 2), np.random.default_rng(0)
    by_rows, by_scores, covered, *_ = np.mean([setting.run(rng) for _ in range(50)], axis=0)
    assert max(by_rows, by_scores) <= 0.06
    assert covered >= 0.9
