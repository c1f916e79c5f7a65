"""Intervals in closed form for metrics of predictions."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from hitmiss.counting.blocks import blocks
from hitmiss.counting.mass import PerTable
from hitmiss.counting.sets import LabelSets
from hitmiss.formulas import agreement, multilabel, ordinal, rates
from hitmiss.formulas.arrays import Bools, Floats, divide
from hitmiss.formulas.averages import averaged, class_values, row_values
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.formulas.multilabel import RowCounts
from hitmiss.formulas.ordinal import Grades
from hitmiss.formulas.spans import span_accuracy
from hitmiss.stats import design
from hitmiss.stats.mover import Ends, least_ratio
from hitmiss.stats.outcomes import SIDES, OutcomeMoments, combined
from hitmiss.stats.proportions import Bounds, Share, mean_share, share_variance
from hitmiss.stats.weights import outcome_sums

DecisionTable = Counts | RowCounts | Grades
# The last two arguments are the metric's table and its value.
Method = Callable[[OutcomeMoments, Metric, Any, PerTable], Bounds]

# The outcome whose rate among the positive rows is divided by the next one's among the negative.
RATE_RATIOS = {rates.positive_likelihood_ratio: 0, rates.negative_likelihood_ratio: 2}
# Why each is infinite, where it is.
UNBOUNDED = {
    rates.positive_likelihood_ratio: "there was no false alarm",
    rates.negative_likelihood_ratio: "no negative row was cleared",
}
MOVER = "MOVER on modified Wilson"


@cache
def _coefficients(metric: Metric) -> tuple[Floats, Floats]:
    """What each outcome adds to the top and to the bottom of a proportion."""
    top, bottom = map(np.ravel, metric.ratio(Counts(*np.eye(6)[..., None])))
    return top / top.max(), bottom / top.max()


def is_infinite(metric: Metric, counts: Counts) -> Bools:
    """Where a ratio of rates is something over 0. Unlike 0/0, that is above any limit."""
    if metric not in UNBOUNDED:
        return np.zeros(counts.tp.shape, bool)
    top, bottom = metric.ratio(counts)
    return np.asarray((top > 0) & (bottom == 0))


def of_classes(outcomes: OutcomeMoments, metric: Metric, classes: slice) -> tuple[str, Floats]:
    """The method's name and its bounds, as (2, classes), for any metric of one class."""
    if metric in RATE_RATIOS:
        return MOVER, np.array(_rate_ratio(outcomes, RATE_RATIOS[metric]))[:, classes]
    if not metric.proportion:
        from hitmiss.stats.operating import OperatingPoints

        points = OperatingPoints.of(outcomes).take(classes)
        some = map(points.take, blocks(len(points.counts.tp), 1024))  # each takes about 13 kB
        return MOVER, np.hstack([p.bounds(metric, outcomes.confidence) for p in some])
    top, bottom = _coefficients(metric)
    # An F-score counts a mistake as part of a trial. Counted in full, F1 is the Jaccard index,
    # whose interval maps back (Lam, Gopal and Qian 2023).
    part = (bottom - top).max()
    shares = outcomes.class_shares(top, top + (bottom - top) / part)
    ends = np.array(shares.bounds(outcomes.confidence))[:, classes]
    method = "modified Wilson" + " on Jaccard" * (not np.isin(bottom, (0, 1)).all())
    return method, ends / (ends + part * (1 - ends))


def _rate_ratio(outcomes: OutcomeMoments, outcome: int) -> Bounds:
    """Fieller's interval, with variances recovered from the rates' own (Donner and Zou 2012)."""
    parts = list(zip(np.eye(6)[outcome : outcome + 2], SIDES, strict=True))
    top, bottom = (outcomes.class_shares(*part) for part in parts)
    correlation: Floats | float = 0.0
    if outcomes.mass.fold is not None:
        covariance = outcomes.covariance(*(outcomes.slopes(*part)[1] for part in parts))
        spread = np.sqrt(top.variance * bottom.variance)
        correlation = np.clip(np.nan_to_num(divide(covariance, spread)), -1, 1)

    over, under = (Ends(rate.value, *rate.bounds(outcomes.confidence)) for rate in (top, bottom))
    return least_ratio(over, under, correlation), divide(1, least_ratio(under, over, correlation))


def _pooled(outcomes: OutcomeMoments, metric: Metric, counts: Counts, value: PerTable) -> Bounds:
    """Of a ratio of counts that were added over the classes: accuracy, or a micro average."""
    slopes, leverage = _class_rates(metric, counts, pooled=True)
    return outcomes.table_share(value, slopes, leverage).bounds(outcomes.confidence)


def too_thin(outcomes: OutcomeMoments) -> list[str | None]:
    """For each table, why a macro average can have no interval, if it cannot.

    Classes of one or two rows hint at others that the sample missed, and bias the mean in a way
    that nothing seen can measure. That grows with their number, and the noise only with the root
    of the number of classes.
    """
    sizes = outcomes.sides[0] / outcomes.arrivals[0]
    counts = np.array([(sizes > 0) & (sizes < 2.51), sizes != 0]).sum(axis=1).reshape(2, -1)
    mass = outcomes.mass
    unit = "effective " * mass.weighted + ("rows" if mass.fold is None else "clusters")
    return [
        f"{thin:,} of the {classes:,} classes have only one or two {unit}, too few to average"
        if thin * thin > 4 * classes
        else None
        for thin, classes in counts.T.tolist()
    ]


def _over_classes(
    outcomes: OutcomeMoments, metric: Metric, counts: Counts, value: PerTable
) -> Bounds:
    """Of a macro or weighted average."""
    assert metric.base is not None
    top, bottom = _coefficients(metric.base)
    values, column = class_values(metric.base, counts).T, outcomes.column
    counted = ~np.isnan(values)
    values = np.where(counted, values, 0)
    weighted = metric.average == "weighted"
    parts = counted * (counts.positives.T if weighted else 1.0)
    whole = parts.sum(axis=0)
    trials = combined(bottom, outcomes.weights)
    # A class that was never predicted would have one row behind its precision, if it had any.
    trials = np.where(trials > 0, trials, outcomes.lumps[0])
    own = (column(top) - values * column(bottom)) / trials
    leverage, parts = column(bottom) / trials, parts / whole
    # Each class's ratio has a small bias, which averaging does not shrink as it does the noise.
    bias = -(outcomes.covariance(own, leverage) * parts).sum(axis=0)
    if weighted:
        slopes = own * parts + column(SIDES[0]) * (counted * (values - value) / whole)
        bias += outcomes.covariance(own, column(SIDES[0]) * (counted / whole)).sum(axis=0)
    else:
        # Bessel's n / (n - 1) in each class, less the one class's worth that Wilson allows for.
        fitted = np.minimum(outcomes.covariance(leverage, leverage), 0.5)
        slopes = own * parts * np.sqrt(1 + (1 - parts) * fitted / (1 - fitted))
    slopes = slopes + own * parts * (outcomes.unfitted(bottom) - 1)
    centre = np.clip(value - bias, 0, 1)
    return outcomes.table_share(centre, slopes, leverage * parts).bounds(outcomes.confidence)


def _over_rows(outcomes: OutcomeMoments, metric: Metric, rows: RowCounts, _: float) -> Bounds:
    """Of the mean of a number that each multilabel row has."""
    assert isinstance(outcomes.table, LabelSets)
    mass, reach = outcomes.mass, 1.0
    if metric.base is not None:
        values = row_values(metric.base, rows)
        values, mass = values[~np.isnan(values)], mass.take(~np.isnan(values))
    elif metric is multilabel.hamming_loss:
        # A predicted label that is none of the known ones is one more decision on its row.
        decisions = rows.labels.total
        mass = replace(mass, weight=mass.weight * decisions, square=mass.square * decisions**2)
        values, reach = rows.mistakes / decisions, outcomes.together / outcomes.table.classes
    else:
        values = (rows.mistakes == 0).astype(np.float64)
    return mean_share(values, mass, outcomes.confidence, reach).bounds(outcomes.confidence)


def closed_form(metric: Metric) -> Method | None:
    """The interval of a metric of all the classes. Without one, it gets the bootstrap."""
    if metric in SPECIAL or not metric.proportion:
        return SPECIAL.get(metric)
    if metric.reads is Reads.CLASSES:
        return _over_classes if metric.average in ("macro", "weighted") else _pooled
    return _over_rows if metric.average else None


def stacks(metric: Metric) -> bool:
    """Whether the interval can be worked out for a stack of tables."""
    if metric.reads is Reads.CLASS:
        return metric.proportion
    either = closed_form(metric), AGREEMENTS.get(metric)
    return any(method in (_pooled, _over_classes, _beyond_chance) for method in either)


def _largest_share(outcomes: OutcomeMoments, *_: object) -> Bounds:
    """Of the commonest class's share. The lower end is Bonferroni-corrected for rivals."""
    shares = outcomes.class_shares(SIDES[0], np.ones(6))
    low, high = shares.bounds(outcomes.confidence)
    rivals = np.count_nonzero(high >= low.max())
    if rivals > 2:
        low = shares.bounds(min(1 - (1 - outcomes.confidence) / (rivals - 1), 1 - 1e-16))[0]
    return low.max(), high.max()


def _signed(outcomes: OutcomeMoments, metric: Metric, table: Any, value: PerTable) -> Bounds:
    """Of a measure of agreement, back from 0..1 to -1..1."""
    low, high = AGREEMENTS[metric](outcomes, metric, table, value).bounds(outcomes.confidence)
    return 2 * low - 1, 2 * high - 1


def _beyond_chance(outcomes: OutcomeMoments, metric: Metric, _: Counts, value: PerTable) -> Share:
    """Of MCC or kappa, by the delta method (for kappa, Fleiss, Cohen and Everitt 1969)."""
    total = outcomes.mass.total(outcomes.mass.weight)
    tp, fp, fn, tn, blank_positive, blank_negative = outcomes.weights / total
    missed, spared = fn + blank_positive, tn + blank_negative
    positive, negative, flagged, rest = tp + missed, fp + spared, tp + fp, missed + spared
    covariance = np.array([spared, -missed, -fp, tp, -fp, tp])
    # `growth` is the derivative of the log of the denominator, `scale`.
    if metric is agreement.kappa:
        scale = (positive * rest).sum(axis=0)
        growth = np.array([rest, 0 * rest, *[rest + positive, positive] * 2]) / scale
    else:
        truth = (positive * negative).sum(axis=0)
        blank, answered = blank_positive.sum(axis=0), flagged.sum(axis=0)
        predicted, called = (flagged * rest).sum(axis=0) + blank * answered, rest + blank
        by_predicted = np.array([called, called, flagged, flagged, flagged + answered, flagged])
        scale = np.sqrt(truth) * np.sqrt(predicted)
        growth = (np.array([negative, positive] * 3) / truth + by_predicted / predicted) / 2
    slopes = (covariance / scale - value * growth) / total
    return outcomes.table_share((1 + value) / 2, slopes / 2, growth)


def _distances(scale: Floats, shares: Floats, power: int) -> Floats:
    """The mean distance, or squared distance, from each grade to a grade drawn by `shares`."""
    centred = scale - shares @ scale
    if power == 2:
        return np.asarray(np.square(centred) + shares @ np.square(centred))
    order = np.argsort(scale)
    below, moment = np.cumsum(shares[order]), np.cumsum((shares * centred)[order])
    distances = np.empty(len(scale))
    distances[order] = centred[order] * (2 * below - 1) - 2 * moment
    return distances


def _graded(outcomes: OutcomeMoments, metric: Metric, grades: Grades, value: float) -> Share:
    """Of linear or quadratic kappa, by the delta method (Fleiss, Cohen and Everitt 1969)."""
    power = 1 if metric is ordinal.linear_kappa else 2
    scale, total = grades.scale, grades.weight.sum()
    truth, pred = grades.shares(grades.truth), grades.shares(grades.pred)
    from_truth, from_pred = _distances(scale, pred, power), _distances(scale, truth, power)
    chance = truth @ from_truth
    unit = 2 * chance * total
    leverage = from_truth[grades.truth] + from_pred[grades.pred]
    cost = np.abs(scale[grades.truth] - scale[grades.pred]) ** power
    influence = ((1 - value) * (leverage - chance) - cost) / unit
    share = (1 + value) / 2
    variance = share_variance(
        share, influence, leverage, outcomes.mass, outcomes.confidence, outcomes.steady
    )
    hit = (1 - value) * (from_truth + from_pred - chance) / unit
    slip = design.mistake_size(cost, outcomes.mass, np.ptp(scale) ** power) / unit
    steps = outcomes.class_steps(np.array([hit, hit - slip]), influence)
    fall, rise = np.maximum(-steps.min(), 0), np.maximum(steps.max(), 0)
    return Share(np.asarray(share), variance, fall, rise, design.UNSEEN_USUAL)


def _class_rates(rate: Metric, counts: Counts, pooled: bool = False) -> tuple[Floats, Floats]:
    """The slopes and the leverage of each class's rate, or of the one that pools their counts."""
    top, bottom = _coefficients(rate)
    cells = outcome_sums(counts)
    cells = cells.sum(axis=1, keepdims=True) if pooled else cells
    # A background class has no counts.
    scale = np.nan_to_num(divide(1, combined(bottom, cells))) * (counts.total.T > 0)
    leverage = np.multiply.outer(bottom, scale)
    return np.multiply.outer(top, scale) - combined(top, cells) * scale * leverage, leverage


def _informed(outcomes: OutcomeMoments, metric: Metric, counts: Counts, value: float) -> Share:
    """Of an average of Youden's J, by the delta method."""
    pooled, weighted = metric.average == "micro", metric.average == "weighted"
    both = [_class_rates(r, counts, pooled) for r in (rates.recall, rates.specificity)]
    slopes, leverage = np.sum(both, axis=0)
    if not pooled:
        values = class_values(rates.youden, counts)
        parts = ~np.isnan(values) * (counts.positives if weighted else 1.0)
        slopes, leverage = slopes * parts / parts.sum(), leverage * parts / parts.sum()
        if weighted:
            slopes += np.outer(SIDES[0], np.nan_to_num(values - value) / parts.sum())
    return outcomes.table_share((1 + value) / 2, slopes / 2, leverage)


def _geometric(outcomes: OutcomeMoments, _: Metric, counts: Counts, value: float) -> Bounds:
    """Of the G-mean, by the delta method."""
    present = counts.positives > 0
    if value == 0:  # it has no slope there, so every recall goes to its upper end
        highs = of_classes(outcomes, rates.recall, slice(None))[1][1, present]
        return np.zeros(()), np.exp(np.log(highs).mean())
    slopes, leverage = _class_rates(rates.recall, counts)
    parts = np.where(present, divide(value, rates.recall(counts) * present.sum()), 0)
    return outcomes.table_share(value, slopes * parts, leverage * parts).bounds(outcomes.confidence)


# Each gives (1 + value) / 2 with its variance.
AGREEMENTS: dict[Metric, Callable[[OutcomeMoments, Metric, Any, PerTable], Share]] = {
    **dict.fromkeys([agreement.mcc, agreement.kappa], _beyond_chance),
    **dict.fromkeys([ordinal.linear_kappa, ordinal.quadratic_kappa], _graded),
    **{averaged(rates.youden, way): _informed for way in rates.youden.averages},
}
SPECIAL: dict[Metric, Method] = {
    agreement.null_accuracy: _largest_share,
    agreement.balanced_accuracy: _over_classes,
    agreement.gmean: _geometric,
    **dict.fromkeys(AGREEMENTS, _signed),
    **dict.fromkeys([multilabel.subset_accuracy, multilabel.hamming_loss], _over_rows),
    span_accuracy: _over_rows,
}
