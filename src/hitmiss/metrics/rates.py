"""Precision, recall and the other metrics of one class against the rest."""

import math
from collections.abc import Collection
from typing import Any, Protocol

import numpy as np

from hitmiss.formulas import rates
from hitmiss.formulas.metric import Metric
from hitmiss.metrics.arguments import is_within
from hitmiss.metrics.averaging import ChosenClasses, check_zero_division, select
from hitmiss.metrics.decisions import tally
from hitmiss.metrics.problems import bad_argument


def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> tuple[Any, Any, Any, Any]:
    """Precision, recall, F-beta and support from one count. An average has None for support.

    `warn_for` names the metrics that may warn of 0/0. See `f1_score` for the other options.

    Example:
        >>> metrics.precision_recall_fscore_support([1, 1, 0], [1, 0, 1], average="binary")
        (0.5, 0.5, 0.5, None)
    """
    _check_beta(beta)
    check_zero_division(zero_division)
    if not isinstance(warn_for, (list, tuple, set)):
        raise bad_argument("warn_for", warn_for, "a list, tuple or set of metrics' names")
    table = tally(y_true, y_pred, sample_weight)
    chosen = select(table, average, labels, pos_label)
    support = (
        None if average else chosen.counts.positives.astype(np.int64 if table.whole else float)
    )
    return (
        chosen.value(rates.precision, zero_division, "precision" in warn_for),
        chosen.value(rates.recall, zero_division, "recall" in warn_for),
        _f_score(chosen, beta, zero_division, "f-score" in warn_for),
        support,
    )


def fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """Like F1, with recall counting `beta` times as much as precision.

    The options are those of `f1_score`.

    Example:
        >>> round(metrics.fbeta_score([1, 1, 0, 0], [1, 1, 1, 1], beta=2), 3)
        0.833
    """
    _check_beta(beta)
    check_zero_division(zero_division)
    chosen = select(tally(y_true, y_pred, sample_weight), average, labels, pos_label)
    return _f_score(chosen, beta, zero_division)


class RateFunction(Protocol):
    def __call__(
        self,
        y_true: Any,
        y_pred: Any,
        *,
        labels: Any = None,
        pos_label: Any = 1,
        average: str | None = "binary",
        sample_weight: Any = None,
        zero_division: Any = "warn",
    ) -> Any: ...


def _rate(metric: Metric, docstring: str) -> RateFunction:
    """The metric as a function that pickles and shows in `help()` under its public name."""

    def score(
        y_true: Any,
        y_pred: Any,
        *,
        labels: Any = None,
        pos_label: Any = 1,
        average: str | None = "binary",
        sample_weight: Any = None,
        zero_division: Any = "warn",
    ) -> Any:
        check_zero_division(zero_division, or_nan=metric is not rates.jaccard)
        chosen = select(tally(y_true, y_pred, sample_weight), average, labels, pos_label)
        return chosen.value(metric, zero_division)

    score.__name__ = score.__qualname__ = f"{metric.name}_score"
    score.__doc__ = docstring
    return score


f1_score = _rate(
    rates.f1,
    """The harmonic mean of precision and recall: 2 tp / (2 tp + fp + fn).

    Example:
        >>> metrics.f1_score([1, 1, 1, 0, 0], [1, 1, 0, 1, 0], average=None).round(2)
        array([0.5 , 0.67])

    Args:
        y_true, y_pred: A label for each row; or, for multilabel, 0/1 matrices, dense or sparse.
        labels: The classes to score, in order, unless `average` is "binary". Default: all, sorted.
        pos_label: The class that "binary" scores.
        average: "binary"; "macro", the mean of the classes; "weighted", their mean by support;
            "micro", their counts pooled; "samples", the mean of multilabel rows; or None, for an
            array with each class's value.
        sample_weight: How much each row counts.
        zero_division: The value of 0/0. "warn" is 0 with a warning; NaN stays out of averages.
    """,
)
precision_score = _rate(
    rates.precision,
    """Of the rows predicted positive, the share that are: tp / (tp + fp).

    The options are those of `f1_score`.

    Example:
        >>> metrics.precision_score([1, 1, 1, 0, 0], [1, 1, 1, 1, 0])
        0.75
    """,
)
recall_score = _rate(
    rates.recall,
    """Of the positive rows, the share that were caught: tp / (tp + fn).

    The options are those of `f1_score`.

    Example:
        >>> metrics.recall_score(["ill", "ill", "well"], ["ill", "well", "well"], pos_label="ill")
        0.5
    """,
)
specificity_score = _rate(
    rates.specificity,
    """Of the negative rows, the share that were cleared: tn / (tn + fp).

    The options are those of `f1_score`.

    Example:
        >>> metrics.specificity_score([1, 0, 0, 0, 0], [1, 1, 0, 0, 0])
        0.75
    """,
)
npv_score = _rate(
    rates.npv,
    """Of the rows predicted negative, the share that are: tn / (tn + fn).

    The options are those of `f1_score`.

    Example:
        >>> metrics.npv_score([1, 1, 0, 0, 0], [1, 0, 0, 0, 0])
        0.75
    """,
)
jaccard_score = _rate(
    rates.jaccard,
    """The overlap of the positive and the predicted rows: tp / (tp + fp + fn).

    The options are those of `f1_score`, except that `zero_division` cannot be NaN.

    Example:
        >>> metrics.jaccard_score([1, 1, 1, 0, 0], [1, 1, 0, 1, 0])
        0.5
    """,
)


def _check_beta(beta: Any) -> None:
    if not is_within(beta, 0, math.inf):
        raise bad_argument("beta", beta, "a number, 0 or more")


def _f_score(chosen: ChosenClasses, beta: float, zero_division: Any, warns: bool = True) -> Any:
    # At either end F-beta is precision or recall, and scikit-learn leaves the warning to those.
    return chosen.value(rates.f1, zero_division, warns and 0 < beta < math.inf, beta=float(beta))
