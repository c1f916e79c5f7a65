"""Intervals for precision and recall among the highest scores.

The share of the rows that is taken stays fixed, and the threshold moves with the sample. So a row
that enters the top pushes out one from the cut, and adds only what it has over such a row.
"""

import math

import numpy as np

from hitmiss.counting.ordered import Bins
from hitmiss.formulas.arrays import Floats, divide
from hitmiss.formulas.capacity import recall_at_top_100, room, taken
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.ranking import Ranking
from hitmiss.stats import design
from hitmiss.stats.influence import by_cell
from hitmiss.stats.proportions import Share, share_variance, wilson

REACH = 2.0  # standard errors of the cut's place, within which its share of positives is read


def _top(weight: Floats, size: float) -> Floats:
    """The part of each score's rows that lies within the first `size` of the weight."""
    level = weight.sum(axis=0)
    return taken(np.asarray(size), np.cumsum(level) - level, level)


def _influence(metric: Metric, weight: Floats, size: float, lump: float, lean: int = 0) -> Floats:
    """(2, scores): the derivative by each weight. `lump` is that of an independent row.

    The share of positives at the cut is read around it; or with `lean` -1 above, and 1 below.
    """
    total, top = weight.sum(), _top(weight, size)
    reach = REACH * math.sqrt(lump * size * max(1 - size / total, 0)) + lump
    first, last = size - reach * (lean < 1), size + reach * (lean > -1)
    near = weight @ (_top(weight, last) - _top(weight, min(first, total - lump)))
    at_cut, caught = near[0] / near.sum(), weight[0] @ top
    hit = np.array([[1.0], [0.0]])
    more = (hit - at_cut) * top + at_cut * size / total
    if metric.first is recall_at_top_100:
        return np.asarray((more - hit * caught / weight[0].sum()) / weight[0].sum())
    return np.asarray((more - caught / total) / size)


def influence(metric: Metric, weight: Floats, lumps: Floats) -> Floats:
    """Of weights whose mean is 1."""
    size = float(room(Ranking.of_bins(*weight), metric.parameter or 0))
    return _influence(metric, weight, size, float(np.nanmax(lumps)))


def bounds(metric: Metric, ranking: Ranking, bins: Bins, confidence: float) -> Floats:
    value, size = float(metric(ranking)), float(room(ranking, metric.parameter or 0))
    of_positives, mass = metric.first is recall_at_top_100, bins.cells
    hit = (bins.place < len(bins.edges)).astype(np.float64)
    trials = hit if of_positives else by_cell(np.stack([_top(bins.weight, size)] * 2), bins)
    own = mass.take(trials > 0)
    within = design.correlation_within(hit[trials > 0], own)
    steady, lump = design.steadiness(own, within), design.lump(mass, 0)
    # Where the positives run out near the cut, a lucky value comes with a small variance. So the
    # lower end also tries the side of the cut on which the value would be worse.
    pulls = (_influence(metric, bins.weight, size, lump, x) for x in (0, -1 if of_positives else 1))
    usual, worse = (
        share_variance(value, by_cell(pull, bins), trials, mass, confidence, steady)
        for pull in pulls
    )
    # The rows seen may all be of one side, and a row of the other may be the heavier.
    lumps = np.fmax(divide(bins.square.sum(axis=1), bins.weight.sum(axis=1)), 0)
    lumps = np.maximum(lumps[[0, 0] if of_positives else [1, 0]], design.lump(own, within))
    fall, rise = np.minimum(lumps / (trials @ mass.weight), 1) * [value, 1 - value]
    low, high = (
        Share(np.asarray(value), variance, fall, rise).bounds(confidence)[end]
        for end, variance in enumerate([np.maximum(usual, worse), usual])
    )
    # Wilson's interval narrows towards 1, but the luck of how many positives there are does not.
    count = own.weight.sum() / design.lump(own, within)
    beyond = math.sqrt(max(usual - value * (1 - value) / count, 0))
    reach = wilson(value * count, count, confidence)[1] - value
    further = value + math.hypot(reach, design.normal_critical(confidence) * beyond)
    return np.array([low, max(high, further) if beyond else high])
