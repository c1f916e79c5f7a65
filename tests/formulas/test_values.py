"""Each formula against a value worked out by hand."""

import math
from fractions import Fraction as F

import numpy as np
import pytest

from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import Pairs
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.forecasts import Forecasts
from hitmiss.formulas.ranking import Ranking
from hitmiss.meaning.sets import of_matrices
from hitmiss.measures.registry import lookup


def pairs(matrix):
    matrix = np.array(matrix, float)
    truth, pred = np.nonzero(matrix)
    return Pairs(len(matrix), truth, pred, Mass.of_counts(matrix[truth, pred]))


def exactly(fraction):
    return pytest.approx(float(fraction), rel=1e-14)


@pytest.mark.parametrize(
    ("name", "value"),
    {
        "precision": F(6, 8),
        "recall": F(6, 9),
        "specificity": F(9, 11),
        "npv": F(9, 12),
        "fpr": F(2, 11),
        "fnr": F(3, 9),
        "jaccard": F(6, 11),
        "f1": F(12, 17),
        "f2": F(30, 44),
        "f0.5": F(30, 41),
        "positive_likelihood_ratio": F(6, 9) / F(2, 11),
        "negative_likelihood_ratio": F(3, 9) / F(9, 11),
    }.items(),
)
def test_one_class(name, value):
    assert lookup(name)(Counts.of(tp=6, fp=2, fn=3, tn=9)) == exactly(value)


@pytest.mark.parametrize(
    ("name", "value"),
    {
        "accuracy": F(8, 13),
        "null_accuracy": F(6, 13),
        "balanced_accuracy": (F(5, 6) + F(3, 5)) / 3,
        "kappa": F(8 * 13 - 73, 169 - 73),
        "mcc": (8 * 13 - 73) / math.sqrt((169 - 89) * (169 - 65)),
        "macro_precision": (F(5, 8) + F(3, 5) + 0) / 3,
        "weighted_precision": (6 * F(5, 8) + 5 * F(3, 5)) / 13,
        "micro_f1": F(8, 13),
        "macro_f1": (F(10, 14) + F(6, 10) + 0) / 3,
    }.items(),
)
def test_three_classes_of_which_one_is_never_predicted(name, value):
    assert lookup(name)(pairs([[5, 1, 0], [2, 3, 0], [1, 1, 0]]).counts()) == exactly(value)


def test_no_answer_lowers_recall_and_specificity_but_not_precision_or_npv():
    counts = pairs([[7, 1, 2], [1, 3, 4]]).counts()
    values = {n: float(lookup(n)(counts)[1]) for n in ("recall", "specificity", "precision", "npv")}
    assert values == {"recall": 3 / 8, "specificity": 7 / 10, "precision": 3 / 4, "npv": 7 / 8}
    assert lookup("accuracy")(counts) == exactly(F(10, 18))


def test_zero_over_zero_is_nan_and_not_zero():
    counts = Counts.of(tp=0, fp=0, fn=4, tn=9)
    assert np.isnan(lookup("precision")(counts))
    assert np.isnan(lookup("mcc")(counts.as_two_classes()))
    assert lookup("f1")(counts) == 0


def test_small_counts_survive_beside_a_huge_one():
    assert lookup("mcc")(pairs([[1e16, 1], [1, 3]]).counts()) == exactly(F(3, 4))


def test_tied_scores_count_half_and_share_their_precision():
    ranking = Ranking.of_bins(np.array([1.0, 2, 0]), np.array([0.0, 1, 3]))
    assert lookup("roc_auc")(ranking) == exactly(F(4 + 2 * 3 + 1, 12))
    assert lookup("average_precision")(ranking) == exactly((1 + 2 * F(3, 4)) / 3)


def test_what_flagging_rows_brings():
    counts = Counts.of(tp=6, fp=2, fn=4, tn=28)
    names = "flagged", "false_alarms_per_1000", "lift", "cost"
    assert [lookup(name)(counts) for name in names] == [0.2, 50, 3, 0.15]


def test_forecasts():
    forecasts = Forecasts(np.array([[0.5, 0.25, 0.25], [0.0, 0.5, 0.5]]), np.array([1, 0]))
    assert lookup("log_loss")(forecasts) == pytest.approx([math.log(4), 52 * math.log(2)])
    assert lookup("brier")(forecasts).tolist() == [0.875, 1.5]
    assert lookup("top_2_accuracy")(forecasts.standing).tolist() == [0.5, 0]


def test_weighted_kappas_use_the_distances_of_the_scale():
    grades = pairs([[1, 1, 0], [0, 1, 0], [0, 0, 1]]).grades(np.array([1.0, 2, 5]))
    # By chance, 16 pairings hold the distance 1 five times, 3 three times and 4 three times.
    assert lookup("linear_kappa")(grades) == exactly(1 - F(1, 4) / F(26, 16))
    assert lookup("quadratic_kappa")(grades) == exactly(1 - F(1, 4) / F(80, 16))


def test_samples_averages_leave_out_rows_with_nothing_in_them():
    truth = np.array([[1, 1, 0], [0, 0, 0], [0, 0, 1], [1, 0, 0]], bool)
    pred = np.array([[1, 0, 0], [0, 0, 0], [0, 0, 0], [1, 0, 0]], bool)
    rows = of_matrices(truth, pred, np.ones(4, bool), Mass.of_rows(4)).row_counts()
    assert lookup("samples_f1")(rows) == exactly((F(2, 3) + 0 + 1) / 3)
    assert lookup("samples_precision")(rows) == exactly(F(2, 3))
    assert lookup("subset_accuracy")(rows) == exactly(F(2, 4))
    assert lookup("hamming_loss")(rows) == exactly(F(2, 12))
