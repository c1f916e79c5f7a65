"""A published name means the published method: each is checked against another's code."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import hitmiss as hm

KINDS = {"classic": "wilson", "exact": "beta"}


def ends(estimate):
    return pytest.approx((estimate.low, estimate.high), abs=1e-9)


def models(rows, noise=0.5, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(rows) % 3 == 0
    logit = 1.5 * truth - 1 + rng.normal(size=rows)
    return truth, expit(logit).round(3), expit(logit + noise * rng.normal(size=rows)).round(3)


def delong(truth, *scores):
    """One AUC or a difference, with its standard error, from the matrix of all pairs."""
    wins = [(1 + np.sign(np.subtract.outer(s[truth], s[~truth]))) / 2 for s in scores]
    pairs = wins[-1] - sum(wins[:-1])
    return pairs.mean(), np.hypot(*(stats.sem(pairs.mean(axis=axis)) for axis in (0, 1)))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("tp", "fn", "fp", "tn"), [(29, 1, 10, 60), (5, 0, 2, 3), (0, 4, 1, 9000)])
def test_proportions(kind, tp, fn, fp, tn):
    report = hm.from_counts(tp=tp, fn=fn, fp=fp, tn=tn, intervals=kind, confidence=0.9)
    shares = {"recall": (tp, fn), "precision": (tp, fp), "fpr": (fp, tn), "npv": (tn, fn)}
    shares |= dict.fromkeys(["accuracy", "micro_f1"], (tp + tn, fp + fn))
    for name, (hits, rest) in shares.items():
        assert proportion_confint(hits, hits + rest, 0.1, KINDS[kind]) == ends(report[name])
    jaccard = np.array(proportion_confint(tp, tp + fp + fn, 0.1, KINDS[kind]))
    assert tuple(2 * jaccard / (1 + jaccard)) == ends(report["f1"])
    assert report.classes[report.positive]["recall"] == report["recall"]


def test_likelihood_ratios_and_kappas():
    names = ["positive_likelihood_ratio", "negative_likelihood_ratio"]
    report = hm.from_counts(tp=29, fn=3, fp=10, tn=60, intervals="classic", metrics=names)
    for name, counts in zip(names, [(29, 32, 10, 70), (3, 32, 60, 70)], strict=True):
        assert confint_proportions_2indep(*counts, "log", "ratio") == ends(report[name])
    table = np.array([[20, 5, 1], [4, 30, 6], [2, 3, 11]])
    report = hm.from_matrix(table, ordinal=True, intervals="classic")
    for name, weights in [("", None), ("linear_", "linear"), ("quadratic_", "quadratic")]:
        theirs = cohens_kappa(table, wt=weights)
        assert (theirs.kappa_low, theirs.kappa_upp) == ends(report[f"{name}kappa"])


@pytest.mark.parametrize("rows", [30, 1500])
def test_intervals_of_scores(rows):
    truth, score, _ = models(rows)
    report = hm.evaluate(truth, y_score=score, intervals="classic")
    low, high = stats.norm.interval(0.95, *delong(truth, score))
    assert (low, min(high, 1)) == ends(report["roc_auc"])
    assert stats.ttest_1samp((score - truth) ** 2, 0).confidence_interval() == ends(report["brier"])
    assert (
        hm.evaluate(hm.Tally(truth, y_score=score), intervals="classic").metrics == report.metrics
    )


@pytest.mark.parametrize(
    ("rows", "noise", "kind"), [(600, 0.5, "default"), (600, 0.01, "default"), (45, 0.5, "classic")]
)
def test_paired_tests_of_scores(rows, noise, kind):
    truth, old, new = models(rows, noise)
    found = hm.compare(truth, y_score={"old": old, "new": new}, intervals=kind)
    change, error = delong(truth, old, new)
    assert found["roc_auc"].method == "DeLong"
    assert found["roc_auc"].p_value == pytest.approx(2 * stats.norm.sf(abs(change) / error))
    assert stats.norm.interval(0.95, change, error) == ends(found["roc_auc"])
    theirs = stats.ttest_rel((new - truth) ** 2, (old - truth) ** 2)
    assert found["brier"].method == "paired t-test"
    assert theirs.confidence_interval() == ends(found["brier"])


@pytest.mark.parametrize("kind", KINDS)
def test_mcnemar(kind):
    old, new = np.repeat([1, 0, 1, 0], [60, 14, 5, 21]), np.repeat([1, 1, 0, 0], [60, 14, 5, 21])
    truth = np.arange(100) % 2
    answers = {"old": truth ^ old ^ 1, "new": truth ^ new ^ 1}
    found = hm.compare(truth, answers, intervals=kind)["accuracy"]
    theirs = mcnemar([[60, 5], [14, 21]], exact=kind == "exact", correction=False)
    assert found.p_value == pytest.approx(theirs.pvalue)
    assert (found.low > 0) == (found.p_value < 0.05)
    if kind == "classic":  # the score is 1.96 at the table that is likeliest under that end
        lost = np.linspace(1e-6, 0.3, 300_000)
        shares = np.array([lost + found.low, lost, 1 - 2 * lost - found.low])
        lost = lost[([14, 5, 81] @ np.log(shares)).argmax()]
        variance = (2 * lost + found.low * (1 - found.low)) / 100
        assert (0.09 - found.low) / variance**0.5 == pytest.approx(1.96, abs=1e-3)


def test_whatever_is_modified_says_so():
    truth, old, new = models(45)
    assert hm.compare(truth, y_score={"a": old, "b": new})["roc_auc"].method == "modified DeLong"
    usual = hm.evaluate(truth, y_score=old)
    assert all(usual[name].method.startswith("modified") for name in ("recall", "f1", "roc_auc"))


def test_the_default_stands_where_no_published_method_is_sound():
    truth, score, _ = models(60)
    for given in ({"sample_weight": 1 + score}, {"cluster": np.arange(60) // 3}):
        usual = hm.evaluate(truth, y_score=score, **given)
        assert (
            hm.evaluate(truth, y_score=score, intervals="exact", **given).metrics == usual.metrics
        )
    perfect = hm.evaluate(truth, y_score=truth * 0.8 + 0.1, intervals="classic")
    assert max(perfect[name].low for name in ("roc_auc", "kappa", "mcc")) < 0.99


def test_the_choice_reaches_every_result_and_is_shown():
    truth, score, _ = models(300)
    choice = hm.choose_threshold(truth, score, intervals="exact")
    assert choice.apparent["recall"].method == "Clopper-Pearson"
    assert "Clopper-Pearson" in str(choice)
    report = hm.evaluate(truth, y_score=score, by=np.arange(300) % 2, intervals="exact")
    assert report.to_dict()["intervals"] == "exact"
    assert "Clopper-Pearson" in str(report.to_dict()["slices"])
    with pytest.raises(hm.InputError, match="no intervals called 'wilson'"):
        hm.evaluate(truth, y_score=score, intervals="wilson")


def test_agreement_between_raters():
    truth, score, _ = models(200)
    found = hm.agreement({"a": 1 * truth, "b": 1 * (score > 0.5)}, intervals="exact")
    table = stats.contingency.crosstab(truth, score > 0.5).count
    theirs = cohens_kappa(table)
    assert (theirs.kappa_low, theirs.kappa_upp) == ends(found.pairs["a"]["b"].kappa)
    exact = proportion_confint(table.trace(), 200, method="beta")
    assert exact == ends(found.metrics["percent_agreement"])


def test_the_text_names_the_method_of_every_metric_in_full():
    rng = np.random.default_rng(0)
    report = hm.evaluate(rng.random(200) < 0.4, y_score=rng.random(200), intervals="classic")
    methods = str(report).split("Methods of the intervals")[1]
    assert "..." not in methods
    assert "FNR" in methods


def test_a_metric_that_was_asked_for_is_shown_for_each_slice():
    rng = np.random.default_rng(0)
    truth, score, site = rng.random((3, 200))
    report = hm.evaluate(truth < 0.4, y_score=score, by={"site": site < 0.5}, metrics="gini")
    assert "Gini" in str(report).split("By site")[1].splitlines()[1]


def test_paired_tests_of_more_rows_than_are_worked_on_at_once():
    truth, old, new = models(40_000)
    old, new = old.clip(0.001, 0.999), new.clip(0.001, 0.999)
    found = hm.compare(truth, y_score={"old": old, "new": new})

    def placements(score):
        ranks = stats.rankdata(score)
        return [(ranks[s] - stats.rankdata(score[s])) / (~s).sum() for s in (truth, ~truth)]

    moved = [b - a for a, b in zip(*map(placements, (old, new)), strict=True)]
    error = np.hypot(*map(stats.sem, moved))
    assert stats.norm.interval(0.95, moved[0].mean(), error) == ends(found["roc_auc"])
    theirs = stats.ttest_rel((new - truth) ** 2, (old - truth) ** 2)
    assert theirs.confidence_interval() == ends(found["brier"])
    order = np.random.default_rng(0).permutation(len(truth))
    again = hm.compare(truth[order], y_score={"old": old[order], "new": new[order]})
    for name in ("average_precision", "ece", "calibration_slope", "log_loss", "f1"):
        assert (again[name].low, again[name].high) == ends(found[name])
