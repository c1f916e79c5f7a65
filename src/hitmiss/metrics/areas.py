"""ROC AUC and average precision, of one class or averaged."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from hitmiss.counting.blocks import row_blocks
from hitmiss.counting.labels import Array, Labels, extent
from hitmiss.counting.ranks import rank, rank_rows
from hitmiss.errors import InputError
from hitmiss.formulas import ranking
from hitmiss.formulas.arrays import Bools, Floats
from hitmiss.formulas.ranking import Ranking
from hitmiss.metrics.arguments import (
    as_vector,
    check_choice,
    check_pos_label,
    is_within,
    plain,
    read_scores,
    read_weights,
    row_sum_extent,
    unit_of,
)
from hitmiss.metrics.classes import (
    check_class_columns,
    check_same_columns,
    positive_place,
    with_labels,
)
from hitmiss.metrics.curves import as_floats
from hitmiss.metrics.problems import bad_argument, warn, warn_undefined
from hitmiss.metrics.targets import Indicators, read_truth

AVERAGES = ("micro", "macro", "samples", "weighted", None)
Area = Callable[[Ranking], Floats]


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
) -> Any:
    """The chance that a positive row scores above a negative one, a tie counting half.

    Example:
        >>> metrics.roc_auc_score([1, 0, 1, 0, 0, 0], [0.9, 0.7, 0.6, 0.3, 0.2, 0.1])
        0.875

    Args:
        y_score: For two classes, the score of the greater label. Otherwise a column for each label,
            or the probabilities of the sorted classes.
        average: "macro", "weighted", "micro", "samples", or None for each class's value.
        max_fpr: Take the area up to this false positive rate, rescaled so that guessing scores 0.5.
        multi_class: "ovr" ranks each class against the rest, and "ovo" against each other class.
        labels: The sorted classes of a multiclass `y_score`, if `y_true` lacks some.
    """
    check_choice("average", average, AVERAGES)
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    if max_fpr is not None and not (is_within(max_fpr, 0, 1) and max_fpr > 0):
        raise bad_argument("max_fpr", max_fpr, "a number above 0 and up to 1, or None")
    truth = read_truth(y_true)
    scores = read_scores("y_score", y_score, len(truth))
    weight = read_weights(sample_weight, len(truth))
    low, high = (1, 1) if weight is None else extent(weight)
    if weight is not None and (unit := unit_of(max(high, -low))) != 1:
        weight = weight.astype(np.float64) / unit
    area = partial(_roc_area, max_fpr=max_fpr, signed=low < 0)
    if isinstance(truth, Indicators):
        check_same_columns("y_score", y_score, scores.shape, y_true, truth.width)
        return _averaged(area, truth.marks(), scores, weight, average)
    if len(truth.classes) <= 2 and scores.shape[1:] <= (2,):
        return _binary(area, truth.rows_of(1), scores, weight)
    _check_multiclass(multi_class, average, max_fpr, weight)
    truth = with_labels(truth, labels, must_be_sorted=True)
    check_class_columns("y_score", y_score, scores, truth.classes)
    if scores.ndim == 1 or not np.allclose(1, row_sum_extent(scores)):
        raise InputError(
            "the rows of y_score do not add up to 1.\n"
            "For multiclass ROC AUC, give each class's probability, as predict_proba does."
        )
    if multi_class == "ovo":
        return _one_against_one(truth, scores, average)
    return _averaged(area, _one_hot(truth), scores, weight, average)


def average_precision_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: Any = None,
) -> Any:
    """The precision at each positive row's score, averaged, with no interpolation.

    Example:
        >>> metrics.average_precision_score([1, 0, 0, 1], [0.9, 0.7, 0.6, 0.2])
        0.75

    Args:
        y_score: For two classes, the score of `pos_label`. Otherwise a column for each sorted
            class.
        average: "macro", "weighted", "micro", "samples", or None for each class's value.
    """
    check_choice("average", average, AVERAGES)
    check_pos_label(pos_label)
    if pos_label is None:
        raise bad_argument("pos_label", pos_label, "the positive class")
    truth = read_truth(y_true)
    scores = read_scores("y_score", y_score, len(truth))
    weight = read_weights(sample_weight, len(truth))
    if isinstance(truth, Labels) and len(truth.classes) <= 2:
        hit = truth.rows_of(positive_place(pos_label, truth.classes))
        return _binary(_precision_area, hit, scores, weight)
    if pos_label != 1:
        raise InputError("pos_label is for binary data, and y_true is not.\nLeave pos_label out.")
    if isinstance(truth, Indicators):
        check_same_columns("y_score", y_score, scores.shape, y_true, truth.width)
        hit = truth.matrix == 1 if truth.low == 1 else truth.marks()  # even beside 2, 1 is positive
        return _averaged(_precision_area, hit, scores, weight, average)
    check_class_columns("y_score", y_score, scores, truth.classes)
    return _averaged(_precision_area, _one_hot(truth), scores, weight, average)


def _roc_area(ranked: Ranking, max_fpr: float | None = None, signed: bool = False) -> Floats:
    whole = max_fpr is None or max_fpr == 1
    area = (
        ranking.roc_auc(ranked) if whole else ranking.partial_roc_auc(ranked, float(max_fpr or 1))
    )
    undefined = np.isnan(area) | (ranked.negatives < 0) | (ranked.positives < 0)
    if signed and not undefined.any():
        passed = np.diff(ranked.above, prepend=0, append=ranked.negatives[..., None])
        if (passed < 0).any():
            raise InputError(
                "the negative entries of sample_weight turn the ROC curve back on itself, so it "
                "has no area.\nGive weights of 0 or more."
            )
    if not undefined.any():
        return area
    warn_undefined(f"ROC AUC is ill-defined where {ranking.roc_auc.undefined}, and is NaN.")
    return np.where(undefined, np.nan, area)


def _precision_area(ranked: Ranking) -> Floats:
    area = ranking.average_precision(ranked)
    if np.isnan(area).any():
        warn(f"Average precision counts as 0 where {ranking.average_precision.undefined}.")
    return np.where(area > 0, area, 0)


def _binary(area: Area, hit: Bools, scores: Array, weight: Floats | None) -> float:
    return float(area(rank(as_floats(as_vector("y_score", scores))[0], hit, weight)))


def _one_hot(truth: Labels) -> Bools:
    return np.stack([truth.rows_of(code) for code in range(len(truth.classes))]).T


def _averaged(
    area: Area, hit: Bools, scores: Array, weight: Floats | None, average: str | None
) -> Any:
    if average == "micro":
        repeated = None if weight is None else np.repeat(weight, hit.shape[1])
        return _binary(area, hit.ravel(), scores.ravel(), repeated)
    if average == "samples":
        parts = [area(rank_rows(scores[block], hit[block])) for block in row_blocks(hit.shape)]
        return _mean(np.concatenate(parts), weight)
    support = None
    if average == "weighted":
        mass = np.ones(len(hit)) if weight is None else weight
        support = np.einsum("i,ij->j", mass, hit, dtype=np.float64, casting="unsafe")
        if support.sum() == 0:
            return 0.0
    columns = zip(hit.T, scores.T, strict=True)
    values = np.array([_binary(area, *column, weight) for column in columns])
    return values if average is None else _mean(values, support)


def _mean(values: Floats, weights: Floats | None) -> float:
    """An undefined value makes the mean undefined too, unless it has no weight."""
    counted = values if weights is None else np.where(weights == 0, 0, values)
    return float(np.average(counted, weights=weights))


def _one_against_one(truth: Labels, scores: Array, average: str | None) -> Any:
    """Hand and Till's measure: for each pair of classes, the mean of its two AUCs."""
    codes = truth[:]
    members = {
        code: scores.compress(codes == code, axis=0).T.copy()
        for code in np.flatnonzero(np.bincount(codes)).tolist()
    }

    def area(own: int, other: int) -> float:
        score = np.concatenate([members[own][own], members[other][own]])
        return _binary(_roc_area, np.arange(len(score)) < members[own].shape[1], score, None)

    pairs = list(combinations(members, 2))
    values = [(area(first, second) + area(second, first)) / 2 for first, second in pairs]
    sizes = [members[first].shape[1] + members[second].shape[1] for first, second in pairs]
    if not values:
        warn("y_true holds one class, so there is no pair to rank.", RuntimeWarning)
        return np.nan
    return plain(np.average(values, weights=sizes if average == "weighted" else None))


def _check_multiclass(
    multi_class: str, average: str | None, max_fpr: float | None, weight: Floats | None
) -> None:
    if max_fpr not in (None, 1):
        raise InputError("max_fpr is for binary or multilabel data.\nLeave it out.")
    if multi_class == "raise":
        raise InputError(
            "the data has more than two classes.\n"
            "Set multi_class to 'ovr' (each against the rest) or 'ovo' (each against each)."
        )
    if average == "samples" or (multi_class, average) == ("ovo", "micro"):
        raise InputError(
            f"average={average!r} does not go with multi_class={multi_class!r}.\n"
            "Use 'macro' or 'weighted'."
        )
    if multi_class == "ovo" and average is None:
        raise NotImplementedError("multi_class='ovo' has no value for each class.\nUse 'ovr'.")
    if multi_class == "ovo" and weight is not None:
        raise InputError("multi_class='ovo' takes no sample_weight.\nUse 'ovr'.")
