import re

import numpy as np
import pytest

import hitmiss as hm
from hitmiss.measures.glossary import entry
from hitmiss.measures.registry import registered
from hitmiss.views.working import workings

CELLS = "counts --tp 50 --fp 10 --fn 5 --tn 35"
EXTRA = ["fdr", "youden", "gmean", "error_rate", "f2", "jaccard", "lift", "flagged"]


def test_the_working_holds_the_counts(cli):
    out = " ".join(cli(f"{CELLS} --explain --prevalence 0.01").out.split())
    assert "precision = TP / (TP + FP) = 50 / (50 + 10) = 0.833" in out
    assert "recall = TP / (TP + FN) = 50 / (50 + 5) = 0.909" in out
    assert "= 0.9091 * 0.01 / (0.9091 * 0.01 + 0.2222 * (1 - 0.01)) = 0.040" in out
    assert "TP / " not in cli(CELLS).out
    assert "50 / (50 + 10)" in hm.from_counts(tp=50, fp=10, fn=5, tn=35).to_html()


def test_the_further_metrics_by_hand():
    report = hm.from_counts(tp=50, fp=10, fn=5, tn=35, metrics=EXTRA)
    values = [report[name].value for name in EXTRA[:4]]
    assert values == pytest.approx([1 / 6, 10 / 11 + 7 / 9 - 1, (70 / 99) ** 0.5, 0.15])


def test_never_predicting_a_class_does_not_lower_macro_fdr():
    report = hm.evaluate(list("aabbcc"), list("aabbbb"), metrics="fdr")
    assert report["macro_fdr"].value == pytest.approx(1 - report["macro_precision"].value)


@pytest.mark.parametrize("classes", [2, 4, 15])
@pytest.mark.parametrize("weighted", [False, True])
def test_each_working_comes_to_its_number(classes, weighted):
    rng = np.random.default_rng(classes)
    truth = rng.integers(classes, size=600)
    scores = rng.dirichlet(np.ones(classes), 600) + 0.3 * np.eye(classes)[truth]
    options = {"sample_weight": rng.random(600)} if weighted else {}
    report = hm.evaluate(truth, y_score=scores / 1.3, metrics=EXTRA[:6], **options)
    found = workings(report)
    for title, steps, estimate, headline in found:
        assert len(steps) == 2 or weighted or not headline, title
        if len(steps) == 2:
            sums = steps[1].replace(",", "").replace("^", "**")
            assert eval(sums, {"sqrt": np.sqrt}) == pytest.approx(estimate.value, abs=2e-3), title
    assert sum(len(working.steps) == 2 for working in found) > 15


def test_unanswered_rows_stand_in_the_formula():
    report = hm.evaluate([1, 1, 1, 0, 0], [1, 0, None, 0, 1], missing="wrong")
    (recall,) = (working for working in workings(report) if working.title == "recall")
    assert recall.steps == ["TP / (TP + (FN + unanswered positives))", "1 / (1 + (1 + 1))"]


def test_a_cost_is_worked_with_its_prices():
    choice = hm.choose_threshold([0, 1, 0, 1] * 9, y_score=[0.1, 0.4, 0.6, 0.9] * 9, cost_fp=20)
    assert "(20 * FP + 1 * FN) / rows = (20 * 0 + 1 * 9) / 36" in str(choice.styled(explain=True))


def test_every_metric_is_explained(cli):
    known = {name: entry(metric) for name, metric in registered().items()}
    assert not [name for name, own in known.items() if not (own.formula and own.pitfall)]
    out = " ".join(cli("explain sensitivity f1 macro_f2").out.split())
    assert re.search("TP / .TP . FN.*true positive rate.*Pitfalls.*harmonic.*macro F2 =", out, re.I)
    assert "youden" in cli("explain").out
    assert cli("explain f11x").status == 2


def test_the_working_of_abstaining_holds_the_rows_that_are_answered():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=500)
    score = 1 / (1 + np.exp(-3 * rng.normal(2 * truth - 1, 0.8)))
    choice = hm.choose_threshold(truth, score, abstain=True, where="accuracy>=0.95")
    answered = np.maximum(score, 1 - score) >= choice.threshold
    n, right = answered.sum(), ((score >= 0.5) == truth)[answered].sum()
    shown = [working.steps[1] for working in workings(choice)]
    assert shown == [f"{n} / 500", f"{right} / {n}", f"{n - right} / {n}"]
    assert not workings(hm.choose_threshold(truth, score, abstain=True, where="accuracy>=0.9999"))


def test_the_working_of_thresholds_by_label_holds_each_label():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=(200, 2))
    score = 1 / (1 + np.exp(-rng.normal(2 * truth - 1)))
    choice = hm.choose_threshold(truth, score, multilabel=True)
    first, second = (own.apparent["f1"].value for own in choice.labels.values())
    assert workings(choice)[0].steps[1] == f"({first:.4g} + {second:.4g}) / 2"


def test_the_methods_say_which_one_is_for_an_infinite_ratio(cli):
    cells = "counts --tp 20 --fp 0 --fn 5 --tn 30"
    out = cli(f"{cells} --intervals classic --metric positive_likelihood_ratio").out
    methods = " ".join(out.partition("Methods of the intervals")[2].split())
    assert "MOVER on modified Wilson LR+ when infinite" in methods


def test_an_average_whose_classes_are_not_shown_has_its_formula_alone():
    report = hm.evaluate([*"abcabc"], [*"abcacb"], metrics=["macro_f2"])
    (working,) = [w for w in workings(report) if w.estimate is report["macro_f2"]]
    assert working.steps == ["sum of each class's F2 / classes"]
