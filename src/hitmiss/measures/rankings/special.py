"""Metrics of one class's ranking that have an interval and a paired test of their own."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hitmiss.counting.ordered import Bins
from hitmiss.counting.tables import Scored
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, divide
from hitmiss.formulas.averages import averaged
from hitmiss.formulas.capacity import AT_TOP
from hitmiss.formulas.cutoffs import CUTOFFS, ks
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.ranking import Ranking, gini, partial_auc_10, roc_auc
from hitmiss.measures.family import bounded, without_interval
from hitmiss.measures.rankings import capacity, cutoffs, shapes
from hitmiss.stats import design

if TYPE_CHECKING:
    from hitmiss.stats.contrasts import Student


class Method(NamedTuple):
    name: str
    bounds: Callable[[Metric, Ranking, Bins, float], Floats]
    # By the weight of each side at each score, given the weight of an independent row of each.
    # The weights are scaled so that a row's is 1 on average.
    influence: Callable[[Metric, Floats, Floats], Floats]
    luck: Callable[[Bins], float] = lambda bins: 0  # how much too high the value tends to be


METHODS = {
    ks: Method(
        "bias-corrected score interval", shapes.gap_bounds, shapes.gap_influence, shapes.luck
    ),
    partial_auc_10: Method(
        "modified Wilson on effective size", shapes.area_bounds, shapes.area_influence
    ),
    **dict.fromkeys(
        CUTOFFS, Method("MOVER on the share and its threshold", cutoffs.bounds, cutoffs.influence)
    ),
    **dict.fromkeys(
        AT_TOP, Method("modified Wilson on effective size", capacity.bounds, capacity.influence)
    ),
}


def estimate(metric: Metric, scored: Scored, confidence: float) -> Estimate:
    ranking, bins, method = scored.ordered.ranking, scored.ordered.bins, METHODS[metric.first]
    value, reason = float(metric(ranking)), design.withheld(bins.cells)
    if reason or math.isnan(value):
        return without_interval(metric, value, reason or "")
    low, high = method.bounds(metric, ranking, bins, confidence).tolist()
    return bounded(metric, value, low, high, design.method_name(method.name, bins.cells))


def contrast(metric: Metric, old: Scored, new: Scored) -> "Student | None":
    from hitmiss.measures.rankings.paired import by_score
    from hitmiss.stats.contrasts import student

    was, now = (float(metric(own.ordered.ranking)) for own in (old, new))
    if math.isnan(now - was):
        return None
    mass, method = old.mass, METHODS[metric.first]
    sides = mass.grouped((~old.hit).astype(np.intp), 2)
    lumps, unit = divide(sides.square, sides.weight), old.ordered.row_weight
    before, after = (
        method.influence(metric, weight / unit, lumps / unit).take(entry) / unit
        for entry, weight in map(by_score, (old, new))
    )
    thinner = 1.0 * (old.hit != np.nanargmin(sides.weight / lumps))
    alone = float((np.square(before) + np.square(after)) @ mass.square) / 2
    test = student("paired delta method", now - was, after - before, thinner, 1, mass, alone)
    luck = method.luck(new.ordered.bins) - method.luck(old.ordered.bins)
    return replace(test, rivals=(test.value - luck,))


def as_auc(metric: Metric) -> Metric:
    """Gini is ROC AUC on another scale, so it takes that one's methods. Others stay as they are."""
    if (metric.base or metric) is not gini:
        return metric
    return averaged(roc_auc, metric.average) if metric.average else roc_auc


def as_gini(auc: Estimate) -> Estimate:
    value, low, high = (x if x is None else 2 * x - 1 for x in (auc.value, auc.low, auc.high))
    error = auc.error_bound and 2 * auc.error_bound
    return replace(auc, value=value, low=low, high=high, error_bound=error)


def doubled(test: "Student") -> "Student":
    """The test of a difference in Gini, from that in ROC AUC."""
    twice = {name: 2 * getattr(test, name) for name in ("value", "step", "error")}
    textbook = test.textbook and doubled(test.textbook)
    return replace(test, variance=4 * test.variance, textbook=textbook, **twice)
