"""Confusion matrices. Rows are the truth, so a binary one is [[tn, fp], [fn, tp]]."""

from typing import Any

import numpy as np

from hitmiss.counting.labels import Array
from hitmiss.metrics.arguments import check_choice, check_flag
from hitmiss.metrics.averaging import multilabel
from hitmiss.metrics.classes import read_labels
from hitmiss.metrics.decisions import cells, tally, warn_if_one_class

_SUMMED_AXES = {"true": (-1,), "pred": (-2,), "all": (-2, -1)}


def confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    normalize: str | None = None,
) -> Array:
    """The number of rows with each true class (down) and predicted class (across).

    Example:
        >>> metrics.confusion_matrix(["ham", "ham", "ham", "spam"], ["ham", "ham", "spam", "spam"])
        array([[2, 1],
               [0, 1]])

    Args:
        labels: The classes to show, in order. Default: all, sorted.
        normalize: "true", "pred" or "all", for shares of each row, each column or the whole.
    """
    check_choice("normalize", normalize, (*_SUMMED_AXES, None))
    pairs = cells(y_true, y_pred, sample_weight).among(labels)
    warn_if_one_class(pairs.classes)
    if normalize is None:
        whole = pairs.weight is None or pairs.weight.dtype.kind != "f"
        fits = np.abs(pairs.mass).max(initial=0) < 2.0**63
        return pairs.matrix(np.int64 if whole and fits else np.float64)
    matrix = pairs.matrix(np.float64)
    totals = matrix.sum(axis=_SUMMED_AXES[normalize], keepdims=True)
    matrix /= np.where(totals == 0, np.inf, totals)
    return matrix


def multilabel_confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    labels: Any = None,
    samplewise: bool = False,
) -> Array:
    """A 2 by 2 matrix for each class against the rest; if `samplewise`, for each multilabel row.

    Example:
        >>> metrics.multilabel_confusion_matrix([[1, 0], [1, 1]], [[1, 1], [0, 1]]).tolist()
        [[[0, 0], [1, 1]], [[0, 1], [0, 1]]]
    """
    check_flag("samplewise", samplewise)
    table = tally(y_true, y_pred, sample_weight)
    wanted = None if labels is None else read_labels(labels)
    c = multilabel(table).of_rows(wanted) if samplewise else table.of_labels(wanted)
    matrices = np.stack([c.tn, c.fp, c.fn, c.tp], axis=-1).reshape(*c.tp.shape, 2, 2)
    if samplewise and table.weight is not None:
        weighted: Array = matrices.astype(np.int64) * table.weight[:, None, None]
        return weighted
    return matrices.astype(np.int64) if table.whole else matrices
