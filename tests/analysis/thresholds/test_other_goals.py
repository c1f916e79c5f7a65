"""Limits that cannot be met, answering only when sure, and a threshold for each label."""

import numpy as np
import pytest

import hitmiss as hm
from benchmarks.decisions.abstaining import rates
from hitmiss.counting.budget import Budget

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=1000)
SCORE = 1 / (1 + np.exp(-3 * RNG.normal(2 * TRUTH - 1, 0.8)))


@pytest.mark.parametrize("point", [False, True])
@pytest.mark.parametrize(
    ("where", "faults"),
    [
        (["f1>=0.99", "recall>=0.5"], [True, False]),
        (["fpr<=0.02", "recall>=0.97"], [True, True]),
    ],
)
def test_what_is_called_attainable_is_so_and_little_more_is(where, faults, point):
    def choose(limits):
        return hm.choose_threshold(TRUTH, SCORE, where=limits, point_estimate=point)

    refused = choose(where)
    assert [limit.at_fault for limit in refused.constraints] == faults
    assert [text in refused.verdict for text in where] == faults
    start, best = where[0].partition("=")[0], refused.constraints[0].attainable
    assert choose([f"{start}={best}", where[1]]).feasible
    assert not choose([f"{start}={best + (0.01 if '>' in start else -0.01)}", where[1]]).feasible


def forms():
    pred, sure = (SCORE >= 0.5).astype(int), np.maximum(SCORE, 1 - SCORE)
    three = np.where(np.arange(1000) % 3, 0, 2)
    yield {"y_true": TRUTH, "y_score": SCORE}
    yield {"y_true": TRUTH, "y_score": np.column_stack([1 - SCORE, SCORE]), "positive": 0}
    yield {"data": {"label": TRUTH, "pred": pred, "confidence": sure}}
    yield {"y_true": TRUTH + three, "y_pred": pred + three, "y_score": sure}


@pytest.mark.parametrize("given", list(forms()))
def test_abstaining_reads_every_form_of_confidence(given):
    choice = hm.choose_threshold(**given, abstain=True, where="accuracy>=0.95")
    answered = np.maximum(SCORE, 1 - SCORE) >= choice.threshold
    right = ((SCORE >= 0.5) == TRUTH)[answered].mean()
    assert choice.certified
    assert right > 0.95
    assert 0.6 < answered.mean() < 0.9
    assert choice.apparent["coverage"].value == pytest.approx(answered.mean())
    assert choice.apparent["accuracy"].value == pytest.approx(right)
    assert "Accuracy by coverage" in choice.to_html()


def test_a_row_without_an_answer_lowers_only_the_coverage():
    pred, sure = (SCORE >= 0.5).astype(int).tolist(), np.maximum(SCORE, 1 - SCORE)
    weight, cluster = 1 + np.arange(1000) % 2, np.arange(1000) // 5
    data = {"label": TRUTH, "pred": [None] * 100 + pred[100:], "confidence": sure}
    choice = hm.choose_threshold(
        data=data,
        abstain=True,
        where="error_rate<=0.05",
        missing="wrong",
        sample_weight=weight,
        cluster=cluster,
        require="coverage>=0.95",
    )
    answered = (sure >= choice.threshold) & (np.arange(1000) >= 100)
    errors = np.average((pred != TRUTH)[answered], weights=weight[answered])
    assert choice.apparent["coverage"].value == pytest.approx(np.average(answered, weights=weight))
    assert choice.apparent["error_rate"].value == pytest.approx(errors)
    assert choice.verdict.startswith("The requirement coverage>=0.95 is not met.")


def test_abstaining_can_be_infeasible_or_wrongly_asked():
    choice = hm.choose_threshold(TRUTH, SCORE, abstain=True, where="accuracy>=0.9999")
    assert not choice
    assert 0.95 < choice.constraints[0].attainable < 0.9999
    assert "at fault" in str(choice)
    for asked in ({}, {"where": "recall>=0.9"}, {"where": "accuracy>=0.9", "maximize": "f1"}):
        with pytest.raises(hm.InputError, match="abstaining"):
            hm.choose_threshold(TRUTH, SCORE, abstain=True, **asked)


SETS = {"y_true": np.column_stack([TRUTH, 1 - TRUTH]), "multilabel": True}
SETS["y_score"] = np.column_stack([SCORE**3, 1 - SCORE / 2])


def test_each_label_gets_its_own_threshold():
    choice = hm.choose_threshold(
        **SETS, maximize="macro_f1", require=["f1[*]>=0.5", "macro_f1>=0.99"]
    )
    for label, at in choice.threshold.items():
        assert at == hm.choose_threshold(**SETS, positive=label).threshold
    report = hm.evaluate(**SETS, threshold=choice.threshold)
    for name in ("macro_f1", "micro_f1", "macro_precision"):
        here, later = choice.apparent[name], choice.expected[name]
        assert (here.value, here.low) == pytest.approx((report[name].value, report[name].low))
        assert later.low <= here.low < later.value < here.high <= later.high
    assert [check.met for check in choice.checks] == [True, False]
    assert "expect macro F1" in choice.to_html()


def test_the_labels_share_the_risk_of_a_limit():
    choice = hm.choose_threshold(**SETS, where="precision>=0.9")
    alone = hm.choose_threshold(**SETS, where="precision>=0.9", positive=0, confidence=0.975)
    assert choice.certified
    assert choice.threshold["0"] == alone.threshold
    refused = hm.choose_threshold(**SETS, where="precision>=0.9999")
    assert not refused
    assert refused.threshold == {"0": None, "1": None}
    assert "attainable" in str(refused)


def test_a_label_that_no_row_has_keeps_the_usual_threshold():
    truth, score = np.column_stack([TRUTH, 0 * TRUTH]), SETS["y_score"]
    choice = hm.choose_threshold(truth, score, multilabel=True)
    assert choice.threshold["1"] == 0.5
    assert choice.findings[0].code == "label_not_tuned"


def test_a_limit_on_abstaining_that_never_holds_is_seldom_certified():
    assert rates(200, 0.9, 0.895, 0.895, samples=60)[1] <= 0.05


def test_a_limit_that_is_no_share_has_an_attainable_value():
    where = ["false_alarms_per_1000<=1", "recall>=0.9"]
    best = hm.choose_threshold(TRUTH, SCORE, where=where).constraints[0].attainable
    assert hm.choose_threshold(TRUTH, SCORE, where=[f"{where[0][:-1]}{best}", where[1]]).feasible


def test_past_the_score_budget_abstaining_is_right_or_refused(monkeypatch):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=1000)
    scores = np.exp(rng.normal(size=(1000, 3)) + 2.5 * np.eye(3)[truth])
    scores /= scores.sum(axis=1, keepdims=True)
    goal = {"abstain": True, "where": "accuracy>=0.95"}
    monkeypatch.setattr("hitmiss.counting.budget.BUDGET", Budget(rows=300))
    choice = hm.choose_threshold(truth, scores, **goal)
    right = (scores.argmax(axis=1) == truth)[scores.max(axis=1) >= choice.threshold]
    assert choice.apparent["accuracy"].value == pytest.approx(right.mean())
    assert choice.apparent["coverage"].value == pytest.approx(len(right) / 1000)
    other = np.where(np.arange(1000) % 5, scores.argmax(axis=1), 0)
    with pytest.raises(hm.InputError, match="too many to keep"):
        hm.choose_threshold(truth, scores, y_pred=other, **goal)
    with pytest.raises(hm.InputError, match="too many to keep"):
        hm.choose_threshold(TRUTH, SCORE, **goal)
