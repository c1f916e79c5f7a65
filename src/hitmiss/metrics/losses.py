"""Log loss, the Brier score, and the share of each that a model explains."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hitmiss.counting.blocks import each, row_blocks
from hitmiss.counting.labels import Array, Labels
from hitmiss.errors import InputError
from hitmiss.formulas import forecasts
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.forecasts import Forecasts
from hitmiss.metrics.arguments import (
    check_array_like,
    check_flag,
    check_pos_label,
    read_scores,
    read_weights,
    row_sum_extent,
    total_weight,
)
from hitmiss.metrics.classes import (
    check_class_columns,
    check_same_columns,
    has_usual_coding,
    is_text,
    positive_rows,
    read_labels,
    shown,
    with_labels,
)
from hitmiss.metrics.problems import bad_argument, warn, warn_undefined
from hitmiss.metrics.targets import Indicators, read_truth

Loss = Callable[[Forecasts], Floats]


@dataclass(frozen=True)
class Predicted:
    """Checked scores, with the truth coded by their columns."""

    truth: Labels | Indicators
    scores: Array
    weight: Floats | None

    def sum(self, loss: Loss, *, absent_labels: bool = False) -> float:
        """The weighted sum of a loss. In a 0/1 matrix, each entry is a forecast of its own."""

        def total(block: slice) -> float:
            scores = self.scores[block].astype(np.float64, copy=False)
            if isinstance(self.truth, Labels):
                losses = loss(Forecasts(scores, self.truth[block]))
            else:
                marks = self.truth.marks(block)
                entries = loss(Forecasts(scores.ravel(), marks.ravel())).reshape(marks.shape)
                losses = entries.sum(axis=1, where=absent_labels | marks)
            return float((losses if self.weight is None else losses * self.weight[block]).sum())

        return sum(each(total, list(row_blocks(self.scores.shape)), self.scores.size))

    def mean(self, loss: Loss, *, absent_labels: bool = False) -> float:
        return self.sum(loss, absent_labels=absent_labels) / total_weight(
            self.weight, len(self.truth)
        )

    def shares(self) -> Floats:
        """How common each class is: the forecast of a model that ignores its input."""
        columns = 2 if self.scores.ndim == 1 else self.scores.shape[1]
        mass = np.zeros(columns)
        for block in row_blocks(self.scores.shape):
            weight = None if self.weight is None else self.weight[block].astype(np.float64)
            if isinstance(self.truth, Labels):
                mass += np.bincount(self.truth[block], weight, columns)
            else:
                marks = self.truth.marks(block)
                mass += marks.sum(axis=0) if weight is None else weight @ marks
        total = total_weight(self.weight, len(self.truth))
        return mass / (mass.sum() if isinstance(self.truth, Labels) else total)

    @property
    def precision(self) -> float:
        """How finely the scores were stored."""
        dtype = self.scores.dtype
        return float(np.finfo(dtype).eps) if dtype.kind == "f" else forecasts.CLIP


def log_loss(
    y_true: Any,
    y_proba: Any = None,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = "deprecated",
) -> float:
    """The mean, or if not `normalize` the sum, of minus the log of the truth's probability.

    Example:
        >>> round(metrics.log_loss([1, 0], [0.5, 0.5]), 3)
        0.693

    Args:
        y_proba: A column for each sorted class; or, for two classes, the greater one's alone. It is
            kept one machine epsilon of its dtype away from 0 and 1.
        labels: All the classes, if `y_true` lacks some. Their order does not reorder the columns.
        y_pred: The former name of `y_proba`.
    """
    check_flag("normalize", normalize)
    data = _by_class(read_truth(y_true), y_true, _renamed(y_proba, y_pred), sample_weight, labels)
    loss = partial(forecasts.log_loss, clip=data.precision)
    return data.mean(loss) if normalize else data.sum(loss)


def d2_log_loss_score(
    y_true: Any,
    y_proba: Any = None,
    *,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = "deprecated",
) -> float:
    """The share of log loss saved against always forecasting the classes' frequencies.

    The arguments are those of `log_loss`.

    Example:
        >>> round(metrics.d2_log_loss_score([1, 0], [0.75, 0.25]), 3)
        0.585
    """
    truth, y_proba = read_truth(y_true), _renamed(y_proba, y_pred)
    if _too_few(truth, y_proba):
        return np.nan
    data = _by_class(truth, y_true, y_proba, sample_weight, labels)
    shares = data.shares()
    null = shares @ forecasts.log_loss(Forecasts(shares, np.ones(len(shares), np.intp)))
    return float(1 - data.mean(partial(forecasts.log_loss, clip=data.precision)) / null)


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean squared error of the probabilities, summed over the classes.

    Example:
        >>> metrics.brier_score_loss([1, 0], [0.75, 0.5])
        0.15625

    Args:
        y_proba: A column for each sorted class; or the probability of `pos_label` alone.
        pos_label: By default 1, or else the greater of two numbers. Text labels need it.
        labels: All the classes of a matrix `y_proba`, if `y_true` lacks some.
        scale_by_half: Bring the range from 0-2 to 0-1. "auto" does so for two classes.
    """
    auto = isinstance(scale_by_half, str) and scale_by_half == "auto"
    if not auto and not isinstance(scale_by_half, (bool, np.bool_)):
        raise bad_argument("scale_by_half", scale_by_half, "True, False or 'auto'")
    data = _for_brier(read_truth(y_true), y_true, y_proba, sample_weight, pos_label, labels)
    halve = data.scores.shape[1:] <= (2,) if auto else scale_by_half
    return _summed_brier(data) / (2 if halve else 1)


def d2_brier_score(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
) -> float:
    """The share of the Brier score saved against always forecasting the classes' frequencies.

    The arguments are those of `brier_score_loss`.

    Example:
        >>> metrics.d2_brier_score([1, 0], [0.75, 0.25])
        0.75
    """
    truth = read_truth(y_true)
    if _too_few(truth, y_proba):
        return np.nan
    data = _for_brier(truth, y_true, y_proba, sample_weight, pos_label, labels)
    shares = data.shares()
    absent, present = (
        forecasts.brier(Forecasts(shares, np.full(len(shares), came))) for came in (0, 1)
    )
    return float(1 - _summed_brier(data) / (shares @ present + (1 - shares) @ absent))


def _summed_brier(data: Predicted) -> float:
    return data.mean(forecasts.brier, absent_labels=True) * (2 if data.scores.ndim == 1 else 1)


def _renamed(y_proba: Any, y_pred: Any) -> Any:
    if isinstance(y_pred, str) and y_pred == "deprecated":
        return y_proba
    if y_proba is not None:
        raise InputError("y_proba and y_pred are two names for one argument.\nGive only y_proba.")
    warn("The argument y_pred is now called y_proba.", FutureWarning)
    return y_pred


def _too_few(truth: Labels | Indicators, y_proba: Any) -> bool:
    if len(truth) > 1:
        return False
    read_scores("y_proba", y_proba, len(truth))
    warn_undefined("D² is ill-defined for a single row, and is NaN.")
    return True


def _for_brier(
    truth: Labels | Indicators,
    y_true: Any,
    y_proba: Any,
    sample_weight: Any,
    pos_label: Any,
    labels: Any,
) -> Predicted:
    check_pos_label(pos_label)
    check_array_like("y_proba", y_proba)
    scores = read_scores("y_proba", y_proba, len(truth), probabilities=True)
    if scores.ndim > 1:
        return _by_class(truth, y_true, y_proba, sample_weight, labels, scores)
    if isinstance(truth, Indicators) or len(truth.classes) > 2:
        raise InputError(
            "y_proba has one column, and y_true is not binary.\nGive a column for each class."
        )
    if pos_label is None and not is_text(truth.classes) and not has_usual_coding(truth.classes):
        pos_label = truth.classes[-1]
    binary = Labels(positive_rows(truth, pos_label), np.arange(2))
    return Predicted(binary, scores, read_weights(sample_weight, len(truth)))


def _by_class(
    truth: Labels | Indicators,
    y_true: Any,
    y_proba: Any,
    sample_weight: Any,
    labels: Any,
    scores: Array | None = None,
) -> Predicted:
    if scores is None:
        scores = read_scores("y_proba", y_proba, len(truth), probabilities=True)
    if isinstance(truth, Labels):
        truth = with_labels(truth, labels)
        check_class_columns("y_proba", y_proba, scores, truth.classes)
        if labels is not None and not np.array_equal(read_labels(labels), truth.classes):
            warn(
                "labels is not in sorted order, but the columns of y_proba are still read as "
                f"{shown(truth.classes)}."
            )
    elif labels is not None:
        raise InputError("labels has no meaning for a 0/1 matrix y_true.\nLeave it out.")
    else:
        if scores.ndim == 1:
            scores = np.stack([1 - scores.astype(np.result_type(scores, 1.0)), scores], axis=1)
        check_same_columns("y_proba", y_proba, scores.shape, y_true, truth.width)
    data = Predicted(truth, scores, read_weights(sample_weight, len(truth)))
    if scores.ndim > 1:
        low, high = row_sum_extent(scores)
        if max(high - 1, 1 - low) > np.sqrt(data.precision) + 1e-8:
            warn("Some rows of y_proba do not add up to 1, so they are not probabilities.")
    return data
