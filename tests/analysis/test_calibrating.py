import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax
from sklearn.calibration import _sigmoid_calibration
from sklearn.isotonic import IsotonicRegression

import hitmiss as hm
from benchmarks.coverage import forecasts
from benchmarks.decisions.calibrating import Setting, simulate
from hitmiss.analysis.calibrating import rows as tables
from hitmiss.analysis.calibrating import sample
from hitmiss.counting import budget

FRESH = np.array([-2.0, 0, 1])


def two(rows=2000, seed=0):
    """The truth, and its true logits."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 2, rows)
    return 1 * (rng.random(rows) < expit(logits)), logits


def several(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 1.5, (rows, 3))
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), logits


def codes(result):
    return [finding.code for finding in result.findings]


Y, Z = two()
BOLD = expit(3 * Z + 1)


@pytest.mark.parametrize(
    ("slope", "level", "method"),
    [(1, 0, "none"), (1, 1, "intercept"), (3, 0, "temperature"), (3, 2, "platt")],
)
def test_the_simplest_map_that_undoes_the_fault_is_chosen(slope, level, method):
    choice = hm.calibrate(Y, expit(slope * Z + level))
    assert (choice.method, choice.needed) == (method, method != "none")
    assert choice.apply(expit(slope * FRESH + level)) == pytest.approx(expit(FRESH), abs=0.04)
    report = hm.evaluate(Y, y_score=expit(slope * Z + level))
    assert choice.before == {name: report[name] for name in ("log_loss", "brier", "ece")}
    assert choice.expected["log_loss"].value == pytest.approx(0.46, abs=0.02)


def test_a_trifling_gain_is_called_slight():
    truth, logits = two(40_000)
    assert hm.calibrate(truth, expit(1.15 * logits)).verdict.startswith("There is a slight gain")


def test_clusters_widen_the_interval_in_the_json():
    plain, clustered = (
        json.loads(hm.calibrate(Y.repeat(4), BOLD.repeat(4), cluster=cluster).to_json())
        for cluster in (None, np.arange(8000) // 4)
    )
    narrow, wide = (own["expected"]["log_loss"] for own in (plain, clustered))
    assert wide["high"] - wide["low"] == pytest.approx(2 * (narrow["high"] - narrow["low"]), 0.15)


def test_a_bent_curve_takes_isotonic_regression():
    assert hm.calibrate(Y, expit(np.where(Z > 0, 8 * Z + 5, Z / 4))).method == "isotonic"


@pytest.mark.parametrize(
    ("slope", "levels", "method"),
    [
        (1, 0, "none"),
        (2.5, 0, "temperature"),
        (1, [1, 0, -1], "intercept"),
        (2, [2, 0, 0], "platt"),
    ],
)
def test_several_classes(slope, levels, method):
    truth, logits = several()
    choice = hm.calibrate(truth, slope * logits + levels, logits=True)
    assert choice.method == method
    assert np.abs(choice.apply(slope * logits + levels) - softmax(logits, axis=1)).mean() < 0.02


def test_platt_and_isotonic_agree_with_scikit_learn():
    found = hm.calibrate(Y, BOLD, method="platt").map
    theirs = _sigmoid_calibration(logit(BOLD), Y)
    assert (-found.slope, -found.intercepts[0]) == pytest.approx(theirs, rel=1e-4)
    ones = Y.sum()
    targets = np.where(Y, (ones + 1) / (ones + 2), 1 / (len(Y) - ones + 2))
    theirs = IsotonicRegression(out_of_bounds="clip").fit(Z, targets).predict(FRESH)
    assert hm.calibrate(Y, Z, method="isotonic").apply(FRESH) == pytest.approx(theirs)


def test_expected_is_held_out():
    truth, noise = two(200)[0], np.random.default_rng(5).random(200)
    choice = hm.calibrate(truth, noise, method="isotonic")
    fitted = hm.evaluate(truth, y_score=choice.apply(noise))["log_loss"]
    assert choice.expected["log_loss"] > fitted + 0.01


def test_the_json_is_enough_to_apply_the_map():
    found = json.loads(hm.calibrate(Y, BOLD).to_json())["map"]
    by_hand = expit(found["slope"] * (3 * FRESH + 1) + found["intercepts"][0])
    assert by_hand == pytest.approx(expit(FRESH), abs=0.04)


@pytest.mark.parametrize("method", ["temperature", "isotonic"])
def test_a_saved_result_applies_as_before(method, tmp_path):
    truth, logits = several(300)
    frame = pd.DataFrame(softmax(3 * logits, axis=1), columns=["p_c", "p_a", "p_b"])
    frame["label"] = np.array(["c", "a", "b"])[truth]
    choice = hm.calibrate(data=frame, method=method)
    choice.save(tmp_path / "map.json")
    applied = choice.apply(frame.iloc[:, :3].to_numpy())
    assert np.abs(applied - softmax(logits, axis=1)).mean() < 0.06
    for again in (hm.load(tmp_path / "map.json"), pickle.loads(pickle.dumps(choice))):
        assert (again.apply(frame.iloc[:, ::-1]) == applied).all()
        assert str(again) == str(choice)


@pytest.mark.parametrize(
    ("form", "options", "wanted"),
    [
        (lambda z: 3 * z + 1, {"logits": True}, expit),
        (lambda z: 100 * z + 600, {}, expit),
        (lambda z: expit(-3 * z), {"score_labels": [0], "positive": 1}, lambda z: expit(-z)),
        (lambda z: expit(np.c_[-3 * z, 3 * z]), {}, lambda z: expit(np.c_[-z, z])),
        (lambda z: np.c_[5 - z, 5 + 2 * z], {}, lambda z: expit(np.c_[-z, z])),
        (
            lambda z: np.c_[-z, 2 * z],
            {"logits": True, "positive": 0},
            lambda z: expit(np.c_[-z, z]),
        ),
    ],
    ids=["logits", "points", "other class", "two columns", "margin", "two logits"],
)
def test_apply_takes_scores_in_the_form_that_was_fitted(form, options, wanted):
    choice = hm.calibrate(Y, form(Z), **options)
    assert choice.apply(form(FRESH)) == pytest.approx(wanted(FRESH), abs=0.04)
    assert choice.expected["log_loss"].value == pytest.approx(0.46, abs=0.02)
    assert np.isnan(choice.apply(form(np.array([np.nan])))).all()


def test_scores_that_are_no_probabilities_have_no_before():
    truth, logits = several()
    choice = hm.calibrate(truth, 40 * logits)
    assert (choice.before, choice.method) == ({}, "temperature")
    assert choice.map.temperature == pytest.approx(40, rel=0.1)
    with pytest.raises(hm.InputError, match="needs probabilities"):
        hm.calibrate(Y, Z, method="temperature")


def test_apply_refuses_another_form():
    truth, logits = several(300)
    choice = hm.calibrate(truth, softmax(3 * logits, axis=1))
    for scores, says in ((logits, "run from"), (expit(logits), "sum to"), (BOLD, "3 columns")):
        with pytest.raises(hm.InputError, match=says):
            choice.apply(scores)


def test_a_map_for_families_takes_their_probabilities():
    truth, logits = several()
    names = np.array(["a.x", "a.y", "b"])
    frame = pd.DataFrame(3 * logits, columns=names).add_prefix("logit_").assign(label=names[truth])
    bold, right = (softmax(k * logits, axis=1) @ [[1, 0], [1, 0], [0, 1]] for k in (3, 1))
    assert np.abs(hm.calibrate(data=frame, label_map="a.*=a").apply(bold) - right).mean() < 0.04


def test_one_of_several_labels():
    other, noise = two(seed=1)
    truth, scores = np.c_[other, Y], np.c_[expit(noise), BOLD]
    with pytest.raises(hm.InputError, match="Name one at a time"):
        hm.calibrate(truth, scores, multilabel=True)
    choice, alone = hm.calibrate(truth, scores, multilabel=True, positive=1), hm.calibrate(Y, BOLD)
    assert choice.apply(scores) == pytest.approx(alone.apply(BOLD))
    assert choice.before["brier"].value == pytest.approx(alone.before["brier"].value)


@pytest.mark.parametrize("method", [None, "isotonic"])
def test_a_prevalence_moves_the_odds(method):
    choice = hm.calibrate(Y, expit(Z), prevalence=0.01, method=method)
    assert choice.method == (method or "intercept")
    mapped = choice.apply(expit(Z))
    assert 0.01 * mapped[Y == 1].mean() + 0.99 * mapped[Y == 0].mean() == pytest.approx(0.01, 0.1)
    assert not hm.calibrate(Y, expit(Z + logit(0.01)), prevalence=0.01).needed


def test_a_prevalence_of_one_class_in_several():
    truth, logits = several()
    found = hm.calibrate(truth, logits, logits=True, positive=2, prevalence=0.05).map.intercepts
    assert found[2] - found[0] == pytest.approx(logit(0.05) - logit(1 / 3), abs=0.25)


def test_weights_are_honoured_whatever_their_scale():
    weight = np.where(Y, 1, 5.0)
    choice, scaled = (hm.calibrate(Y, expit(Z), sample_weight=weight * k) for k in (1, 1e6))
    assert choice.map.intercepts[0] == pytest.approx(-np.log(5), abs=0.15)
    assert scaled.expected["log_loss"].high == pytest.approx(choice.expected["log_loss"].high)


def test_counts_are_repeated_rows():
    counts = np.arange(len(Y)) % 3
    counted = hm.calibrate(Y, BOLD, sample_weight=counts, frequency_weights=True)
    repeated = hm.calibrate(Y.repeat(counts), BOLD.repeat(counts))
    assert (counted.map, counted.expected) == (repeated.map, repeated.expected)


def test_copies_of_a_row_do_not_vouch_for_one_another():
    truth, logits = (own.repeat(30) for own in two(60))
    assert hm.calibrate(truth, expit(logits)).method == "isotonic"
    assert hm.calibrate(truth, expit(logits), cluster=np.arange(1800) // 30).method == "none"


@pytest.mark.parametrize("classes", [2, 3])
def test_neither_order_nor_batches_matter(classes):
    truth, logits = two(400) if classes == 2 else several(400)
    rng = np.random.default_rng(1)
    scores, weight, order = (3 * logits).round(), rng.integers(1, 4, 400), rng.permutation(400)
    whole = hm.calibrate(truth, scores, sample_weight=weight, logits=True)
    parts = (
        hm.Tally(truth[at], y_score=scores[at], sample_weight=weight[at], logits=True)
        for at in np.split(order, 4)
    )
    assert hm.calibrate(sum(parts)).to_flat() == pytest.approx(whole.to_flat(), rel=1e-9)


def test_certainties_that_were_wrong():
    truth = np.arange(400) % 2
    choice = hm.calibrate(truth, 1.0 * (truth ^ (np.arange(400) < 40)))
    assert choice.apply([0, 1]) == pytest.approx([0.1, 0.9], abs=0.01)
    assert "worse_than_constant" in codes(choice)


@pytest.mark.parametrize("method", ["temperature", "platt", "isotonic"])
def test_separation_gives_no_certainty(method):
    mapped = hm.calibrate(Z > 0, expit(Z), method=method).apply([0.45, 0.55])
    assert 0 < mapped[0] < 0.1 < 0.9 < mapped[1] < 1


def test_constant_and_inverted_scores():
    assert hm.calibrate(Y, np.full(len(Y), 0.9)).apply(0.9) == pytest.approx(Y.mean(), abs=1e-3)
    assert "scores_inverted" in codes(hm.calibrate(Y, expit(-Z), score_labels=[1]))


def test_many_scores_are_binned_and_a_sketch_serves(monkeypatch):
    exact = hm.calibrate(Y, BOLD)
    monkeypatch.setattr(tables, "EXACT_SCORES", 100)
    monkeypatch.setattr(budget, "BUDGET", budget.Budget(rows=500, distinct=500, bins=1024))
    coarse = hm.calibrate(Y, BOLD)
    assert "scores_coarsened" in codes(coarse)
    assert coarse.apply(BOLD) == pytest.approx(exact.apply(BOLD), abs=0.005)
    assert coarse.before["log_loss"].value == pytest.approx(exact.before["log_loss"].value)


def test_many_rows_of_several_classes_are_sampled(monkeypatch):
    monkeypatch.setattr(sample, "MOST_SCORES", 300)
    monkeypatch.setattr(sample, "ENOUGH_ROWS", 700)
    truth, logits = several()
    choice = hm.calibrate(truth, 3 * logits, logits=True)
    assert "rows_sampled" in codes(choice)
    assert choice.map.temperature == pytest.approx(3, rel=0.15)

    monkeypatch.setattr(budget, "BUDGET", budget.Budget(rows=500))
    frame = pd.DataFrame(3 * logits).add_prefix("logit_").assign(label=truth)
    batches = (frame.iloc[::-1].iloc[at : at + 200] for at in range(0, 1500, 200))
    drawn = hm.calibrate(data=frame)
    assert drawn.map.temperature == pytest.approx(3, rel=0.15)
    assert hm.calibrate(data=batches).to_flat() == drawn.to_flat()
    for unfit in (frame.round(-1), hm.Tally(data=frame)):
        with pytest.raises(hm.InputError, match="A sample is enough"):
            hm.calibrate(data=unfit)


@pytest.mark.parametrize(
    ("truth", "options", "says"),
    [
        (np.arange(2000) < 9, {}, "too few rows to fit a map: 1,991 of 'False', and 9 others"),
        (np.zeros(2000, int), {}, "too few rows"),
        (Y, {"cluster": np.arange(2000) % 4}, "only 4 clusters"),
        (Y, {"method": "beta"}, "no map called"),
        (Y, {"metrics": "f1"}, "does not judge probabilities"),
        (Y, {"prevalence": 3}, "between 0 and 1"),
        (Y, {"require": "ece[1]<=0.1"}, "names a class"),
    ],
)
def test_bad_input(truth, options, says):
    with pytest.raises(hm.InputError, match=says):
        hm.calibrate(truth, BOLD, **options)


def test_gates_read_the_expected_metrics_and_no_row_may_lack_a_score():
    gates = ["ece<=0.05", "calibration_slope.low>=0.8", "log_loss<=0.3", "rows==2000"]
    assert [c.met for c in hm.calibrate(Y, BOLD, require=gates).checks] == [True, True, False, True]
    gaps = np.where(np.arange(2000) < 5, np.nan, BOLD)
    for missing in ("drop", "wrong"):
        assert not hm.calibrate(Y, gaps, missing=missing, require="ece<=0.05")


def test_the_command(cli, tmp_path):
    pd.DataFrame({"label": Y, "score": BOLD}).to_csv(tmp_path / "p.csv", index=False)
    done = cli("calibrate p.csv -o a.html -o a.md -o a.json --require 'brier<=0.01'")
    assert done.status == 1
    assert "Recalibrate with Platt scaling" in " ".join(done.out.split())
    assert "Reliability before and after" in (tmp_path / "a.html").read_text("utf-8")
    assert "expected on new rows" in (tmp_path / "a.md").read_text("utf-8")
    assert "Maps tried" in cli("a.json").out
    assert "Try hitmiss calibrate" in " ".join(cli("p.csv").out.split())


def test_a_gain_may_be_further_above_its_estimate_than_below():
    rng = np.random.default_rng(0)
    logit = rng.normal(0, 2, 300)
    truth = rng.random(300) < 1 / (1 + np.exp(-logit))
    change = hm.calibrate(truth, 1 / (1 + np.exp(-2 * logit)), method="platt").changes["log_loss"]
    assert change.value - change.low > 1.2 * (change.high - change.value) > 0


def test_few_clusters_that_show_no_skew_still_leave_room_for_a_bad_one():
    cluster = np.repeat(np.arange(12), 200)
    truth, loss = np.arange(2400) % 2, np.linspace(0.2, 0.6, 12)[cluster]
    score = np.where(truth, np.exp(-loss), 1 - np.exp(-loss))
    found = hm.calibrate(truth, score, cluster=cluster).before["log_loss"]
    assert found.high - found.value > 1.5 * (found.value - found.low)


@pytest.mark.slow
@pytest.mark.parametrize("boldness", [1, 2])
def test_error_rates(boldness, monkeypatch):
    monkeypatch.setattr(forecasts, "POOL", 20_000)
    setting = Setting("", forecasts.binary(0.4, 0.85, boldness=boldness), 300)
    chosen, covered = simulate(setting, 50, np.random.default_rng(0))
    assert chosen["none"] >= 47 if boldness == 1 else chosen["none"] <= 3
    assert min(covered["log_loss"], covered["brier"]) >= 0.88
