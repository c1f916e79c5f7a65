"""Intervals whose ends can be worked out another way."""

import numpy as np
import pytest
from scipy import stats

import hitmiss as hm


def wilson(hits, rows):
    return np.array(stats.binomtest(hits, rows).proportion_ci(0.95, "wilson"))


def ends(estimate):
    return [estimate.low, estimate.high]


def rows(tp, fp, fn, tn):
    return np.repeat([1, 0, 1, 0], [tp, fp, fn, tn]), np.repeat([1, 1, 0, 0], [tp, fp, fn, tn])


@pytest.mark.parametrize(
    ("name", "hits", "trials"),
    [
        *[("accuracy", 85, 100), ("micro_f1", 85, 100), ("weighted_recall", 85, 100)],
        *[("precision", 50, 60), ("recall", 50, 55), ("specificity", 35, 45)],
        *[("npv", 35, 40), ("fpr", 10, 45), ("fnr", 5, 55), ("jaccard", 50, 65)],
    ],
)
def test_proportions_have_wilsons_interval(name, hits, trials):
    report = hm.evaluate(*rows(50, 10, 5, 35), metrics=name)
    assert ends(report[name]) == pytest.approx(wilson(hits, trials))


def test_f1_is_the_jaccard_interval_mapped_back():
    jaccard = wilson(50, 65)
    report = hm.from_counts(tp=50, fp=10, fn=5, tn=35)
    assert ends(report["f1"]) == pytest.approx(2 * jaccard / (1 + jaccard))


def test_a_likelihood_ratio_solves_fiellers_equation():
    name = "positive_likelihood_ratio"
    low, high = ends(hm.evaluate(*rows(50, 10, 5, 35), metrics=name)[name])
    p, q = 50 / 55, 10 / 45
    (p_low, p_high), (q_low, q_high) = wilson(50, 55), wilson(10, 45)
    assert p - low * q == pytest.approx(np.hypot(p - p_low, low * (q_high - q)))
    assert high * q - p == pytest.approx(np.hypot(p_high - p, high * (q - q_low)))


def test_weights_that_go_by_class_leave_recall_alone():
    truth, pred = rows(50, 10, 5, 35)
    report = hm.evaluate(truth, pred, sample_weight=np.where(truth, 1, 40))
    assert ends(report["recall"]) == pytest.approx(wilson(50, 55))
    assert ends(report["specificity"]) == pytest.approx(wilson(35, 45))


def test_a_perfect_score_rests_on_the_effective_rows():
    truth = np.tile([0, 1], 20)
    report = hm.evaluate(truth, truth, sample_weight=np.repeat([1, 3], 20))
    assert report["accuracy"].low == pytest.approx(wilson(32, 32)[0])  # 80 * 80 / 200


def test_a_perfect_score_rests_on_the_clusters():
    truth = np.tile([0, 1], 100)
    report = hm.evaluate(truth, truth, cluster=np.arange(200) // 10)
    assert report["accuracy"].low == pytest.approx(wilson(20, 20)[0])


def test_heavy_mistakes_in_one_class_cast_doubt_on_another():
    truth, pred = rows(15, 9, 0, 76)
    report = hm.evaluate(truth, pred, sample_weight=np.where(truth == pred, 1, 3))
    assert report["recall"].low < wilson(15, 15)[0] - 0.1


def test_frequency_weights_are_repeated_rows():
    counted = hm.evaluate(
        [1, 0, 1, 0], [1, 1, 0, 0], sample_weight=[50, 10, 5, 35], frequency_weights=True
    )
    for name, estimate in hm.evaluate(*rows(50, 10, 5, 35)).metrics.items():
        assert ends(counted[name]) == pytest.approx(ends(estimate))


def test_one_row_feeds_all_its_labels():
    """Five copies of a label say no more than one does."""
    truth, pred = (np.tile(column[:, None], 5) for column in rows(50, 10, 5, 35))
    report = hm.evaluate(truth, pred, multilabel=True)
    assert ends(report["hamming_loss"]) == pytest.approx(wilson(15, 100))
    assert ends(report["micro_recall"]) == pytest.approx(wilson(50, 55), abs=0.02)


def test_grades_keep_their_distances():
    truth, pred = [1, 1, 2, 2, 5, 5] * 10, [1, 2, 2, 5, 5, 5] * 10
    report = hm.evaluate(truth, pred, ordinal=True)
    # A mistake costs 4/6 on average, and 68/36 if the predictions are shuffled.
    assert report["linear_kappa"].value == pytest.approx(1 - 24 / 68)
    assert report["linear_kappa"].low < 1 - 24 / 68 < report["linear_kappa"].high


@pytest.mark.parametrize("confidence", [95, 0.0, 1.0, float("nan"), "0.95"])
def test_a_confidence_outside_0_to_1_is_refused(confidence):
    with pytest.raises(hm.InputError, match="between 0 and 1"):
        hm.evaluate([0, 1], [0, 1], confidence=confidence)


def test_unknown_labels_leave_hamming_loss_in_the_middle_of_its_interval():
    truth, pred = [["a"], ["b"]] * 500, [["a"], ["b", "x", "y"], ["a"], ["b"]] * 250
    loss = hm.evaluate(truth, pred, multilabel=True)["hamming_loss"]
    assert loss.high - loss.value == pytest.approx(loss.value - loss.low, rel=0.2)


def test_weights_too_small_to_square_are_refused():
    with pytest.raises(hm.InputError, match="below 1e-100"):
        hm.evaluate([0, 1], [0, 1], sample_weight=[1e-200, 2e-200])


@pytest.mark.parametrize("tiny", [1e-320, 1e-200])
@pytest.mark.parametrize(
    ("light", "says"),
    [([2, 3], "truth is '1'"), ([1, 3], "prediction is '1'"), ([0, 3], "'site' is 'a'")],
)
def test_a_class_or_slice_too_light_for_an_interval_is_named(light, says, tiny):
    def report(weight):
        weights = [weight if row in light else 1 for row in range(4)] * 10
        by = {"site": [*"abba"] * 10}
        return hm.evaluate([0, 0, 1, 1] * 10, [0, 1, 0, 1] * 10, sample_weight=weights, by=by)

    with pytest.raises(hm.InputError, match=f"whose {says} weigh {20 * tiny:.3g} in all"):
        report(tiny)
    least, usual = (report(weight)["recall"] for weight in (1e-100, 1e-20))
    assert (least.value, least.low) == pytest.approx((usual.value, usual.low))


def test_a_light_row_among_others_counts_for_nothing():
    def metrics(light):
        scores, weights = [0.1, 0.6, 0.4, 0.99, 0.8] * 20, [1, 1, 1, light, 3] * 20
        return hm.evaluate([0, 0, 1, 1, 1] * 20, y_score=scores, sample_weight=weights).metrics

    assert metrics(1e-320)["recall"].value == 0.75
    assert metrics(1e-320) == metrics(1e-200) == metrics(0)
