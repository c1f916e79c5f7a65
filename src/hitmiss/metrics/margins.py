"""Metrics of where the true class's score stands among the others."""

from functools import partial
from typing import Any

import numpy as np

from hitmiss.counting.labels import Labels, extent
from hitmiss.errors import InputError
from hitmiss.formulas import forecasts
from hitmiss.formulas.arrays import Floats, count_true
from hitmiss.formulas.forecasts import Forecasts
from hitmiss.metrics.arguments import (
    as_vector,
    check_flag,
    check_whole,
    read_scores,
    read_weights,
)
from hitmiss.metrics.classes import check_class_columns, places, read_labels, with_labels
from hitmiss.metrics.losses import Predicted
from hitmiss.metrics.problems import warn_undefined
from hitmiss.metrics.targets import read_one_label_each


def hinge_loss(
    y_true: Any, pred_decision: Any, *, labels: Any = None, sample_weight: Any = None
) -> float:
    """The mean shortfall of the true class's margin from 1.

    Example:
        >>> metrics.hinge_loss([1, 1, 0, 0], [3.0, 0.5, -2.0, 0.5])
        0.5

    Args:
        pred_decision: For two classes, a number that is positive for the greater label. Otherwise a
            column for each sorted class.
        labels: All the classes, if `y_true` lacks some.
    """
    truth = read_one_label_each(y_true)
    scores = read_scores("pred_decision", pred_decision, len(truth))
    classes = truth.classes if labels is None else np.unique(read_labels(labels))
    if len(classes) > 2:
        truth = with_labels(truth, labels)
        check_class_columns("pred_decision", pred_decision, scores, truth.classes)
    else:
        scores = as_vector("pred_decision", scores)
        if len(truth.classes) > 2:
            raise InputError("y_true has more classes than labels.\nList every class in labels.")
        if len(truth.classes) == 1 and places(truth.classes, classes)[0] == 1:
            truth = with_labels(truth, labels)
    return Predicted(truth, scores, read_weights(sample_weight, len(truth))).mean(forecasts.hinge)


def top_k_accuracy_score(
    y_true: Any,
    y_score: Any,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
) -> float:
    """The share, or if not `normalize` the number, of rows whose class is among the top `k`.

    Example:
        >>> scores = [[0.3, 0.6, 0.1], [0.5, 0.3, 0.2]]
        >>> metrics.top_k_accuracy_score(["a", "c"], scores, k=2, labels=["a", "b", "c"])
        0.5

    Args:
        y_score: A column for each sorted class, the later one winning a tie. For two classes, the
            greater one's score, which wins above 0.5; or above 0, if some score is no probability.
        labels: The sorted classes, if `y_true` lacks some.
    """
    check_whole("k", k, 1)
    check_flag("normalize", normalize)
    truth: Labels = with_labels(read_one_label_each(y_true), labels, must_be_sorted=True)
    scores = read_scores("y_score", y_score, len(truth))
    check_class_columns("y_score", y_score, scores, truth.classes)
    threshold = 0.0
    if len(truth.classes) == 2:
        low, high = extent(scores := as_vector("y_score", scores))
        threshold = 0.5 if low >= 0 and high <= 1 else 0.0
    if k >= len(truth.classes):
        warn_undefined(f"The top {k} hold every class, so any model gets a perfect score.")
    data = Predicted(truth, scores, read_weights(sample_weight, len(truth)))
    hits = partial(_in_top, k=k, threshold=threshold)
    return data.mean(hits) if normalize else data.sum(hits)


def _in_top(f: Forecasts, k: int, threshold: float) -> Floats:
    """Top-k accuracy once ties are settled in scikit-learn's way."""
    if f.scores.ndim == 1:
        return np.asarray(((f.scores > threshold) == f.truth) | (k > 1), np.float64)
    above, level = f.standing
    if level.max() > 1:
        later = np.arange(f.scores.shape[1]) > f.truth[:, None]
        above = above + count_true(later & (f.scores == f.of_truth[:, None]), 1)
    return (above < k).astype(np.float64)
