"""Curves that follow a binary classifier through every threshold."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from hitmiss.counting.blocks import blocks
from hitmiss.counting.labels import Array, Labels, extent
from hitmiss.counting.ranks import sweep
from hitmiss.errors import InputError
from hitmiss.formulas import rates
from hitmiss.formulas.arrays import Bools, Floats
from hitmiss.metrics.arguments import (
    as_numbers,
    as_vector,
    check_flag,
    check_pos_label,
    read_scores,
    read_weights,
)
from hitmiss.metrics.classes import positive_rows, shown
from hitmiss.metrics.problems import warn, warn_undefined
from hitmiss.metrics.targets import EXACT_FLOATS, read_one_label_each

Function = TypeVar("Function", bound=Callable[..., Any])


class _Curve(NamedTuple):
    """From the point that flags nothing, through every distinct score."""

    fp: Floats
    tp: Floats
    steps: Floats  # the thresholds as floats; or their places in `distinct`
    distinct: Array | None
    dtype: np.dtype[Any]

    @property
    def thresholds(self) -> Array:
        """The scores as they were given, so without the first point."""
        steps = self.steps[1:]
        if self.distinct is not None:
            return self.distinct[steps.astype(np.intp)]
        return steps.astype(self.dtype, copy=False)

    @property
    def from_infinity(self) -> Floats:
        if self.distinct is None:
            return self.steps
        return np.concatenate([[np.inf], self.thresholds], dtype=float)

    def thinned(self, needed: Callable[[Floats, Floats], Bools], first: int) -> "_Curve":
        """The points up to `first`, the last one, and those that their neighbours make `needed`."""
        kept = np.ones(len(self.fp), np.bool_)
        for block in blocks(range(first + 1, len(kept) - 1)):
            around = slice(block.start - 1, block.stop + 1)
            kept[block] = needed(self.fp[around], self.tp[around])
        if len(points := kept.nonzero()[0]) == len(kept):
            return self
        return _Curve(
            self.fp.take(points), self.tp.take(points), self.steps.take(points), *self[3:]
        )


def _options_by_position(function: Function) -> Function:
    """scikit-learn 1.9 still takes `pos_label` and `sample_weight` by position, and warns."""

    @wraps(function)
    def lenient(*args: Any, **options: Any) -> Any:
        named = dict(zip(("pos_label", "sample_weight"), args[2:], strict=False))
        if named:
            warn(f"Pass {' and '.join(named)} by keyword, not by position.", FutureWarning)
        return function(*args[:2], *args[4:], **named, **options)

    return cast(Function, lenient)


@_options_by_position
def confusion_matrix_at_thresholds(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None
) -> tuple[Floats, Floats, Floats, Floats, Array]:
    """tn, fp, fn and tp at each distinct score, and those scores, highest first.

    A row is predicted positive if its score is at least the threshold. `pos_label` is needed
    unless the classes are 0 and 1, or -1 and 1. Rows of weight 0 give no threshold.

    Example:
        >>> tn, fp, fn, tp, at = metrics.confusion_matrix_at_thresholds([1, 0, 1], [0.9, 0.7, 0.6])
        >>> tp.tolist(), at.tolist()
        ([1.0, 1.0, 2.0], [0.9, 0.7, 0.6])
    """
    curve = _sweep(read_one_label_each(y_true), y_score, pos_label, sample_weight)
    fp, tp = curve.fp[1:], curve.tp[1:]
    return fp[-1] - fp, fp, tp[-1] - tp, tp, curve.thresholds


def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """False and true positive rates, and their thresholds, which fall from infinity.

    `drop_intermediate` leaves out points that lie midway between their neighbours.

    Example:
        >>> fpr, recall, thresholds = metrics.roc_curve([1, 0, 1], [0.9, 0.7, 0.6])
        >>> fpr.tolist(), recall.tolist(), thresholds.tolist()
        ([0.0, 0.0, 1.0, 1.0], [0.0, 0.5, 0.5, 1.0], [inf, 0.9, 0.7, 0.6])
    """
    check_flag("drop_intermediate", drop_intermediate)
    curve = _sweep(read_one_label_each(y_true), y_score, pos_label, sample_weight)
    if drop_intermediate:
        curve = curve.thinned(_bends, first=1)
    for metric, reached in ((rates.fpr, curve.fp), (rates.recall, curve.tp)):
        if reached[-1] > 0:
            reached /= reached[-1]
        else:
            warn_undefined(f"The ROC curve's {metric.title} is NaN, since {metric.undefined}.")
            reached[:] = np.nan
    return curve.fp, curve.tp, curve.from_infinity


def precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Array]:
    """Precision and recall at rising thresholds, and those thresholds.

    A last point, of precision 1 and recall 0, has no threshold. `drop_intermediate` keeps only
    the ends of each stretch of equal recall.

    Example:
        >>> precision, recall, thresholds = metrics.precision_recall_curve([1, 0], [0.3, 0.8])
        >>> precision.tolist(), recall.tolist(), thresholds.tolist()
        ([0.5, 0.0, 1.0], [1.0, 0.0, 0.0], [0.3, 0.8])
    """
    check_flag("drop_intermediate", drop_intermediate)
    curve = _sweep(read_one_label_each(y_true), y_score, pos_label, sample_weight)
    if drop_intermediate:
        curve = curve.thinned(_recall_moves, first=1)
    tp, flagged = curve.tp, np.add(curve.fp, curve.tp, out=curve.fp)
    precision = np.divide(tp, flagged, out=flagged, where=flagged != 0)
    if tp[-1]:
        recall = np.divide(tp, tp[-1], out=tp)
    else:
        warn("No row is truly positive, so recall is given as 1 at every threshold.")
        recall = np.ones(len(tp))
    precision[0], recall[0] = 1, 0
    return precision[::-1].copy(), recall[::-1].copy(), curve.thresholds[::-1]


def det_curve(
    y_true: Any,
    y_score: Any,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Floats]:
    """False positive and false negative rates at rising thresholds, and those thresholds.

    The curve runs from the last threshold that misses nothing to the first with no false alarm.

    Example:
        >>> fpr, fnr, thresholds = metrics.det_curve([1, 0, 1], [0.9, 0.7, 0.6])
        >>> fpr.tolist(), fnr.tolist(), thresholds.tolist()
        ([1.0, 1.0, 0.0], [0.0, 0.5, 0.5], [0.6, 0.7, 0.9])
    """
    check_flag("drop_intermediate", drop_intermediate)
    truth = read_one_label_each(y_true)
    if len(truth.classes) != 2:
        raise InputError(
            f"a DET curve needs two classes, and y_true holds {shown(truth.classes)}.\n"
            "Give rows of a positive and a negative class."
        )
    curve = _sweep(truth, y_score, pos_label, sample_weight)
    if drop_intermediate:
        curve = curve.thinned(_recall_moves, first=0)
    fp, tp = curve.fp, curve.tp
    span = slice(fp.searchsorted(0, "right") - 1, tp.searchsorted(tp[-1]) + 1)
    negatives, positives = fp[-1], tp[-1]
    if not (negatives and positives):
        warn("One class has no weight, so its error rate is NaN.", RuntimeWarning)
    fp, fn = fp[span], np.subtract(positives, tp[span], out=tp[span])
    fp /= negatives or np.nan
    fn /= positives or np.nan
    return fp[::-1], fn[::-1], curve.from_infinity[span][::-1]


def auc(x: Any, y: Any) -> float:
    """The area under the straight lines between points, whose `x` only rises or only falls.

    Example:
        >>> metrics.auc([0, 0.5, 1], [0, 1, 1])
        0.75
    """
    across, up = (
        as_vector(name, as_numbers(name, values)).astype(np.float64, copy=False)
        for name, values in (("x", x), ("y", y))
    )
    if len(across) != len(up) or len(across) < 2:
        raise InputError(
            f"x has length {len(across)} and y has length {len(up)}.\n"
            "Give both coordinates of two points or more."
        )
    area, falls, only_falls = 0.0, False, True
    for block in blocks(len(across) - 1):
        after = slice(block.start + 1, block.stop + 1)
        steps = across[after] - across[block]
        falls = falls or bool((steps < 0).any())
        only_falls = only_falls and bool((steps <= 0).all())
        steps *= up[after] + up[block]
        area += float(steps.sum()) / 2
    if falls and not only_falls:
        raise InputError("x both rises and falls.\nSort the points by x.")
    return -area if falls else area


def as_floats(score: Array) -> tuple[Floats, Array | None]:
    """Scores in a form that ranks exactly. Numbers too long for a float become their places."""
    if score.itemsize < 8 or score.dtype == np.float64:
        return score, None
    if score.dtype.kind != "f" and max(map(abs, extent(score))) <= EXACT_FLOATS:
        return score, None
    distinct, place = np.unique(score, return_inverse=True)
    return place.reshape(score.shape).astype(np.float64), distinct


def _sweep(truth: Labels, y_score: Any, pos_label: Any, sample_weight: Any) -> _Curve:
    check_pos_label(pos_label)
    given = as_vector("y_score", read_scores("y_score", y_score, len(truth)))
    weight = read_weights(sample_weight, len(truth))
    hit = positive_rows(truth, pos_label)
    score, distinct = as_floats(given)
    if weight is not None and not (kept := weight != 0).all():
        score, hit, weight = score[kept], hit[kept], weight[kept]
    steps, fp, tp = sweep(score, hit, weight)
    return _Curve(fp, tp, steps, distinct, given.dtype)


def _bends(fp: Floats, tp: Floats) -> Bools:
    across, up = fp[1:] - fp[:-1], tp[1:] - tp[:-1]
    bends: Bools = across[1:] != across[:-1]
    bends |= up[1:] != up[:-1]
    return bends


def _recall_moves(fp: Floats, tp: Floats) -> Bools:
    moved: Bools = tp[1:] != tp[:-1]
    return moved[1:] | moved[:-1]
