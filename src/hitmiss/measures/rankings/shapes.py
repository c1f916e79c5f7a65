"""Intervals for two summaries of the ROC curve's shape: its widest gap, and part of its area."""

import math

import numpy as np

from hitmiss.counting.ordered import Bins
from hitmiss.formulas.arrays import Floats, divide
from hitmiss.formulas.cutoffs import ks
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.ranking import Ranking
from hitmiss.stats import design
from hitmiss.stats.influence import (
    as_independent,
    by_cell,
    design_effect,
    hidden_weight,
    side_sizes,
    widening,
)
from hitmiss.stats.proportions import Share


def _shares(weight: Floats) -> Floats:
    return np.asarray(weight / weight.sum(axis=1, keepdims=True))


def _centred(values: Floats, weight: Floats) -> Floats:
    """The influence on the sum of the two sides' means of `values`."""
    means = np.average(values, 1, weight, keepdims=True)
    return np.asarray((values - means) / weight.sum(axis=1, keepdims=True))


def _positives(bins: Bins) -> Floats:
    """Their effective number, as it bears on an unseen one with a low score and with a high."""
    return np.asarray(side_sizes(bins)[0] / np.array([hidden_weight(bins), 1]))


def _bounds(
    value: float, influence: Floats, steps: Floats, bins: Bins, confidence: float, strays: float
) -> Floats:
    """Wilson on effective size. A stray row goes these parts of the way to 0, and to 1."""
    mass, sizes = bins.cells, side_sizes(bins)
    by_row = seen = float(as_independent(influence, bins))
    variance = by_row * widening(confidence, sizes.min() - 1)
    if mass.fold is not None:
        seen = float(np.square(mass.by_fold(by_cell(influence, bins))).sum())
        count = design.effective_clusters(
            mass, 1.0 * (bins.place // len(bins.edges) == sizes.argmin())
        )
        steady = design.steadiness(mass, 1)
        variance = float(
            design.clustered_variance(value, variance, seen, count, confidence, steady)
        )
    steps = np.minimum(steps * design_effect(seen, by_row, float(steps[0]), mass), 1)
    fall, rise = steps * [value, 1 - value]
    share = Share(np.asarray(value), np.asarray(variance), fall, rise, strays)
    return np.array(share.bounds(confidence))


def _gaps(weight: Floats) -> Floats:
    """Recall less FPR, down to each bin."""
    recall, fpr = np.cumsum(_shares(weight), axis=1)
    return np.asarray(recall - fpr)


def gap_influence(metric: Metric, weight: Floats, lumps: Floats) -> Floats:
    """On KS, whose threshold may move without changing it, to first order."""
    gaps = _gaps(weight)
    best = int(np.abs(gaps).argmax())
    flagged = math.copysign(1, gaps[best]) * (np.arange(len(gaps)) <= best)
    return _centred(np.stack([flagged, -flagged]), weight)


def luck(bins: Bins) -> float:
    """How much too high KS tends to be, for being the largest of many gaps.

    Near its top the gap is a parabola plus a random walk. If the walk gains a variance of t while
    the parabola is within d of its top, their maximum is too high by about (t^2 / d)^(1/3) / 2.
    """
    sizes, gaps = side_sizes(bins), np.abs(_gaps(bins.weight))
    influence = gap_influence(ks, bins.weight, sizes)
    by_row = float(as_independent(influence, bins))
    seen = float(design.variance(by_cell(influence, bins), bins.cells))
    effect = design_effect(seen, by_row, 1 / sizes.min(), bins.cells)
    depth = 2 * math.sqrt(effect * (by_row + np.square(1 / sizes).sum()))  # two standard errors
    near = np.flatnonzero(gaps >= gaps.max() - depth)
    walked = _shares(bins.weight)[:, near[0] + 1 : near[-1] + 1].sum(axis=1) @ (effect / sizes)
    return math.cbrt(walked**2 / depth) / 2


def gap_bounds(metric: Metric, ranking: Ranking, bins: Bins, confidence: float) -> Floats:
    """The interval of balanced accuracy at the best threshold, reaching down by `luck`."""
    sizes, balanced = side_sizes(bins), (1 + float(metric(ranking))) / 2
    influence, steps = (
        gap_influence(ks, bins.weight, sizes) / 2,
        0.5 / np.minimum(_positives(bins), sizes[1]),
    )
    ends = 2 * _bounds(balanced, influence, steps, bins, confidence, 2) - 1
    return np.asarray(ends - [luck(bins), 0])


def _mean_recall(weight: Floats, most: float) -> tuple[float, Floats]:
    """The mean recall up to an FPR of `most`, and its influence. Ties rise in a straight line."""
    found, tied = shares = _shares(weight)
    before, room = np.cumsum(shares, axis=1) - shares
    room = np.maximum(most - room, 0)
    part = np.where(
        tied > 0, np.fmin(divide(room, tied), 1), room > 0
    )  # of each step, within reach
    won = part * (room - part * tied / 2)
    lost = part * (found @ part - before - part * found / 2)
    return float(found @ won / most), _centred(np.stack([won, -lost]), weight) / most


def area_influence(metric: Metric, weight: Floats, lumps: Floats) -> Floats:
    most = (metric.parameter or 0) / 100
    return _mean_recall(weight, most)[1] / (2 - most)


def area_bounds(metric: Metric, ranking: Ranking, bins: Bins, confidence: float) -> Floats:
    """On the scale of the mean recall, which is a share, and then standardised."""
    most, negatives = (metric.parameter or 0) / 100, side_sizes(bins)[1]
    mean = min(max(float(metric(ranking)) * (2 - most) - 1 + most, 0), 1)
    # A stray negative may outrank all that were caught. One fewer wins back half as much.
    steps = np.maximum(1 / _positives(bins), np.array([1, 0.5]) / (negatives * most))
    ends = _bounds(mean, _mean_recall(bins.weight, most)[1], steps, bins, confidence, 1)
    return np.asarray((ends + 1 - most) / (2 - most))
