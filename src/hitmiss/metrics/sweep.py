"""Any metric of hard decisions, at every threshold."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from hitmiss.counting.blocks import row_blocks
from hitmiss.counting.labels import Array, aligned
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.metrics import agreement, matrices, rates
from hitmiss.metrics.arguments import as_array, as_vector, read_scores, read_weights
from hitmiss.metrics.decisions import Cells
from hitmiss.metrics.problems import bad_argument
from hitmiss.metrics.targets import encoded, read_one_label_each

# These take counted `Cells` in place of predictions, and keep the axis of thresholds.
_FROM_COUNTS = (
    agreement.accuracy_score,
    agreement.balanced_accuracy_score,
    agreement.class_likelihood_ratios,
    agreement.cohen_kappa_score,
    agreement.hamming_loss,
    agreement.matthews_corrcoef,
    agreement.zero_one_loss,
    matrices.confusion_matrix,
    matrices.multilabel_confusion_matrix,
    rates.f1_score,
    rates.fbeta_score,
    rates.jaccard_score,
    rates.npv_score,
    rates.precision_recall_fscore_support,
    rates.precision_score,
    rates.recall_score,
    rates.specificity_score,
)


def metric_at_thresholds(
    y_true: Any,
    y_score: Any,
    metric_func: Callable[..., Any],
    *,
    sample_weight: Any = None,
    metric_params: dict[str, Any] | None = None,
) -> tuple[Array, Array]:
    """`metric_func(y_true, y_score >= t)` at each distinct score t, and those, highest first.

    Predictions are 0 and 1, and rows of weight 0 are left out. A count metric of this module, or
    a `functools.partial` of one, costs one sort in all. Any other is called for each threshold.

    Example:
        >>> metrics.metric_at_thresholds([1, 0, 1], [0.9, 0.7, 0.6], metrics.recall_score)
        (array([0.5, 0.5, 1. ]), array([0.9, 0.7, 0.6]))
    """
    if not callable(metric_func):
        raise bad_argument("metric_func", metric_func, "a function of y_true and y_pred")
    if metric_params is not None and not isinstance(metric_params, dict):
        raise bad_argument("metric_params", metric_params, "a dict or None")
    read_one_label_each(y_true)
    truth = as_array("y_true", y_true).reshape(-1)
    score = as_vector("y_score", read_scores("y_score", y_score, len(truth)))
    options = dict(metric_params or {})
    if (weight := read_weights(sample_weight, len(truth))) is not None:
        kept = weight != 0
        truth, score, options["sample_weight"] = truth[kept], score[kept], weight[kept]
    measure = partial(metric_func, **options)
    rising, step = np.unique(score, return_inverse=True)
    thresholds = rising[::-1]

    def at(threshold: Any) -> Any:
        return measure(truth, (score >= threshold).astype(np.int32))

    if measure.func not in _FROM_COUNTS or measure.args:
        return np.asarray([at(threshold) for threshold in thresholds]), thresholds
    # The lowest threshold stands apart: it predicts no 0, so it may have a class fewer.
    last = np.asarray([at(thresholds[-1])])
    weight = read_weights(measure.keywords.get("sample_weight"), len(truth))
    swept = _swept(truth, len(rising) - 1 - step, len(rising), weight)
    return np.concatenate(
        [*(_by_threshold(measure(truth, part)) for part in swept), last]
    ), thresholds


def _swept(y_true: Array, step: Ints, steps: int, weight: Floats | None) -> Iterator[Cells]:
    """The confusion matrix at every threshold but the lowest, a block of thresholds at a time."""
    present = read_one_label_each(y_true)
    truth, pred = aligned(present, encoded("y_pred", np.arange(2, dtype=np.int32)))
    size = len(present.classes)
    mass = np.bincount(step * size + present[:], weight, steps * size).reshape(steps, size)
    flagged = np.cumsum(mass[:-1], axis=0, dtype=np.float64)
    cleared = np.cumsum(mass[:0:-1], axis=0, dtype=np.float64)[::-1]
    rows, columns = np.tile(truth.classes.searchsorted(present.classes), 2), pred[:].repeat(size)
    for block in row_blocks(flagged.shape):
        both = np.concatenate([cleared[block], flagged[block]], axis=1)
        yield Cells(truth.classes, rows, columns, both, weight, len(step))


def _by_threshold(result: Any) -> Array:
    if not isinstance(result, tuple):
        return np.asarray(result)
    return np.stack(np.broadcast_arrays(*result), axis=1)
