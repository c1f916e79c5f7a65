"""Metrics of all the decisions together."""

import math
from typing import Any

import numpy as np

from hitmiss.errors import InputError
from hitmiss.formulas import agreement, multilabel, ordinal, rates
from hitmiss.formulas.arrays import Ratio, divide
from hitmiss.metrics.arguments import check_choice, check_flag, is_within, plain, total_weight
from hitmiss.metrics.classes import shown
from hitmiss.metrics.decisions import LabelCounts, cells, class_tally, tally, warn_if_one_class
from hitmiss.metrics.problems import bad_argument, warn, warn_undefined
from hitmiss.metrics.sets import Sets


def accuracy_score(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows predicted right, or their number if not `normalize`.

    A multilabel row is right only if all its labels are.

    Example:
        >>> metrics.accuracy_score(["ham", "spam", "ham", "ham"], ["ham", "spam", "spam", "ham"])
        0.75
    """
    check_flag("normalize", normalize)
    table = tally(y_true, y_pred, sample_weight)
    return _share(_right(table), table, normalize)


def zero_one_loss(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows with a mistake, or their number if not `normalize`.

    Example:
        >>> metrics.zero_one_loss(["ham", "spam", "ham", "ham"], ["ham", "spam", "spam", "ham"])
        0.25
    """
    check_flag("normalize", normalize)
    table = tally(y_true, y_pred, sample_weight)
    right, total = _right(table)
    if normalize:
        return 1 - _share(Ratio(right, total), table)
    return _share(Ratio(total - right, total), table, normalize)


def hamming_loss(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The share of decisions that were wrong. A multilabel row has one for each label.

    Example:
        >>> metrics.hamming_loss([[1, 0, 0, 1], [0, 1, 1, 0]], [[1, 0, 0, 0], [0, 1, 1, 0]])
        0.125
    """
    table = tally(y_true, y_pred, sample_weight)
    if isinstance(table, Sets):
        return _share(multilabel.hamming_loss.ratio(table.agreement()), table)
    return _share(Ratio(table.counts.fn.sum(axis=-1), _right(table).bottom), table)


def balanced_accuracy_score(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, adjusted: bool = False
) -> float:
    """The mean recall of the true classes. `adjusted` rescales it so that guessing scores 0.

    Example:
        >>> metrics.balanced_accuracy_score(["well"] * 9 + ["ill"], ["well"] * 10)
        0.5
    """
    check_flag("adjusted", adjusted)
    table = class_tally(y_true, y_pred, sample_weight)
    warn_if_one_class(table.classes)
    true = table.counts.positives != 0
    if not true.all():
        warn("Some predicted classes are not in y_true. They are left out of the mean recall.")
    classes = true.sum(axis=-1)
    score = agreement.balanced_accuracy.ratio(table.counts).top / classes
    return plain((score - 1 / classes) / (1 - 1 / classes) if adjusted else score)


def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The correlation of predictions with the truth, from -1 to 1; 0 if either never varies.

    Example:
        >>> metrics.matthews_corrcoef([1, 1, 1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 1, 0, 0, 0])
        0.5
    """
    table = class_tally(y_true, y_pred, sample_weight)
    warn_if_one_class(table.classes)
    value = agreement.mcc(table.rescaled().counts)
    return plain(np.where(np.isnan(value), 0, value))


def cohen_kappa_score(
    y1: Any,
    y2: Any,
    *,
    labels: Any = None,
    weights: str | None = None,
    sample_weight: Any = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """How far two raters agree beyond chance, from -1 to 1.

    Example:
        >>> metrics.cohen_kappa_score(list("yyyynnnn"), list("yyynynnn"))
        0.5

    Args:
        labels: The classes to count, in order. Rows with any other class are left out.
        weights: "linear" or "quadratic", to charge a disagreement by its distance in that order.
        replace_undefined_by: The value, given with a warning, when chance alone would agree fully.
    """
    check_choice("weights", weights, ("linear", "quadratic", None))
    if not is_within(replace_undefined_by, -1, 1, or_nan=True):
        raise bad_argument("replace_undefined_by", replace_undefined_by, "-1 to 1, or np.nan")
    if labels is None and weights is None:
        table = class_tally(y1, y2, sample_weight)
        classes, value = table.classes, agreement.kappa(table.rescaled().counts)
    else:
        pairs = cells(y1, y2, sample_weight).among(labels)
        classes = pairs.classes
        if weights is None:
            value = agreement.kappa(pairs.tally().rescaled().counts)
        else:
            kappa = ordinal.linear_kappa if weights == "linear" else ordinal.quadratic_kappa
            scale = np.arange(len(classes), dtype=float)
            value = kappa(ordinal.Grades(scale, pairs.truth, pairs.pred, pairs.mass))
    warn_if_one_class(classes)
    if np.isnan(value).any():
        warn_undefined(
            "Kappa is ill-defined, since the rows that count hold fewer than two classes. "
            f"It is given as {replace_undefined_by}, the value of replace_undefined_by."
        )
    return plain(np.where(np.isnan(value), replace_undefined_by, value))


def class_likelihood_ratios(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    replace_undefined_by: Any = np.nan,
) -> tuple[float, float]:
    """LR+ and LR-: how a positive and a negative prediction multiply the odds of being positive.

    Example:
        >>> metrics.class_likelihood_ratios([1, 1, 1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 1, 1, 0, 0])
        (1.5, 0.5)

    Args:
        labels: [negative, positive]. Default: The two classes, sorted.
        replace_undefined_by: LR+ without a false positive, and LR- without a true negative. It is
            NaN, 1, or a dict such as {"LR+": np.inf, "LR-": 0}.
    """
    stand_ins = _likelihood_stand_ins(replace_undefined_by)
    pairs = cells(y_true, y_pred, sample_weight)
    chosen = pairs.among(labels)
    if len(pairs.classes) > 2 or len(chosen.classes) != 2:
        warn_if_one_class(chosen.classes)
        found = pairs.classes if len(pairs.classes) > 2 else chosen.classes
        raise InputError(
            f"likelihood ratios need two classes, and found {shown(found)}.\n"
            "Give binary data, with labels=[negative, positive] if a class may be absent."
        )
    counts = chosen.tally().rescaled().at(1)
    if not counts.positives.all():
        warn_undefined("The likelihood ratios are ill-defined, since no row is truly positive.")
    ratios = []
    for metric, needed, cell in (
        (rates.positive_likelihood_ratio, counts.fp, "false positive"),
        (rates.negative_likelihood_ratio, counts.tn, "true negative"),
    ):
        if not needed.all():
            warn_undefined(
                f"{metric.title} is ill-defined, since there is no {cell}. It is given as "
                f"{stand_ins[metric.title]}, the value of replace_undefined_by."
            )
        ratios.append(plain(np.where(needed == 0, stand_ins[metric.title], metric(counts))))
    return ratios[0], ratios[1]


def _likelihood_stand_ins(given: Any) -> dict[str, float]:
    if is_within(given, 1, 1, or_nan=True):
        return {"LR+": given, "LR-": given}
    if (
        isinstance(given, dict)
        and given.keys() == {"LR+", "LR-"}
        and is_within(given["LR+"], 1, math.inf, or_nan=True)
        and is_within(given["LR-"], 0, 1, or_nan=True)
    ):
        return given
    wanted = "np.nan, 1, or a dict with 'LR+' (1 or more) and 'LR-' (0 to 1)"
    raise bad_argument("replace_undefined_by", given, wanted)


def _right(table: LabelCounts | Sets) -> Ratio:
    if isinstance(table, Sets):
        return multilabel.subset_accuracy.ratio(table.agreement())
    return agreement.accuracy.ratio(table.counts)


def _share(ratio: Ratio, table: LabelCounts | Sets, normalize: bool = True) -> float:
    if normalize and not ratio.bottom.all():
        total_weight(table.weight, table.rows)
    return plain(divide(*ratio) if normalize else ratio.top)
