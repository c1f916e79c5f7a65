"""A smooth calibration curve and a decision curve, each with a pointwise band."""

import math

import numpy as np

from hitmiss.formulas import logistic
from hitmiss.formulas.arrays import Floats
from hitmiss.measures.risks.sandwich import Sandwich
from hitmiss.stats import design
from hitmiss.stats.influence import side_sizes

POINTS = 40
# The quantiles of Harrell's knots, by the effective rows of the rarer class that they call for.
KNOTS = {10: (0.1, 0.5, 0.9), 100: (0.05, 0.35, 0.65, 0.95), 500: (0.05, 0.275, 0.5, 0.725, 0.95)}
STEPS = (1, 2, 5, 10, 20)  # between thresholds, in thousandths
Lines = tuple[Floats, ...]  # x and y, and then the ends of the band unless it is withheld


def _spline(logit: Floats, knots: Floats) -> Floats:
    """The columns of a restricted cubic spline, which is straight beyond its outer knots."""
    span = knots[-1] - knots[0]
    cubes = np.maximum((logit - knots[:, None]) / span, 0) ** 3
    bends = (cubes[:-1] - cubes[-1]) * span / (knots[-1] - knots[:-1, None])
    return np.vstack([np.ones(len(logit)), (logit - knots[0]) / span, bends[:-1] - bends[-1]])


def smooth(s: Sandwich, confidence: float) -> Lines | None:
    """The truth's logistic regression on a spline of the logits. None if the rows are too few."""
    at, bins = s.binned, s.bins
    sides = bins.weight.sum(axis=1)
    if not (sides.all() and at.uncertain.any()):
        return None
    rarer = side_sizes(bins).min()
    quantiles = [own for least, own in KNOTS.items() if rarer > least - 1e-9]
    # A 0 or 1 lies just beyond the other probabilities, where a curve can reach it.
    logit = at.logit.clip(at.logit[at.uncertain].min() - 1, at.logit[at.uncertain].max() + 1)
    order = np.argsort(logit)
    reached = np.cumsum((bins.weight / sides[:, None]).ravel()[order]) / 2  # the classes alike
    wanted = np.array([0.01, *(quantiles or [()])[-1], 0.99])
    first, *inner, last = logit[order][reached.searchsorted(wanted - 1e-9)]
    if len(knots := np.unique(np.round(inner, 9))) < 3:
        return None
    # One imagined row for each coefficient comes out as stated, so separated classes fit too.
    columns, stated = _spline(logit, knots), logistic.expit(np.where(at.hit, logit, -logit))
    rows = design.effective_rows(bins.cells)
    weight = at.weight + np.tile(bins.weight.sum(axis=0), 2) * stated * len(knots) / rows / 2
    fitted = logistic.fit(columns, at.hit, weight)
    chance, even = logistic.expit(fitted @ columns), np.linspace(0, 1, POINTS // 2)
    ends = logistic.expit(np.array([first, last]))
    between = logistic.logit(ends[0] + even[1:-1] * np.diff(ends))
    x = np.sort(np.append(first + even * (last - first), between.clip(first, last)))
    y = fitted @ (shown := _spline(x, knots))
    if design.withheld(bins.cells):
        return logistic.expit(x), logistic.expit(y)
    curvature = (columns * (weight * chance * (1 - chance))) @ columns.T
    influence = shown.T @ np.linalg.pinv(curvature) @ (columns * (at.hit - chance))
    down, up = s.wald(s.centred(influence), confidence)
    return tuple(map(logistic.expit, (x, y, y - down, y + up)))


def decision(s: Sandwich, confidence: float) -> Lines:
    """Net benefit at round thresholds, up to where nothing is flagged (Vickers and Elkin 2006)."""
    r, at, total = s.risks, s.binned, s.risks.weight.sum()
    step = next((step for step in STEPS if r.stated.max() <= step / 20), STEPS[-1])
    count = min(max(math.ceil(r.stated.max() * 1000 / step), 5), 49)
    thresholds = step * np.arange(1, count + 1) / 1000
    odds, passed = thresholds / (1 - thresholds), thresholds.searchsorted(r.stated, "right")
    caught, alarms = (
        np.bincount(passed, r.weight * side, count + 1)[:0:-1].cumsum()[::-1]
        for side in (r.hit, ~r.hit)
    )
    value = (caught - odds * alarms) / total
    if design.withheld(s.bins.cells):
        return thresholds, value
    benefits = (at.stated >= thresholds[:, None]) * np.where(at.hit, 1, -odds[:, None])
    down, up = s.score(s.centred((benefits - value[:, None]) / total), confidence, s.strays(odds))
    return thresholds, value, np.maximum(value - down, -odds), np.minimum(value + up, 1)
