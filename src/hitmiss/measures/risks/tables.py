"""One class's probabilities as `Risks`: row by row, in fine cells, or in bins."""

from functools import cache
from typing import cast

import numpy as np

from hitmiss.counting.grid import MARKS
from hitmiss.counting.ordered import SortedCells
from hitmiss.counting.tables import Scored
from hitmiss.formulas.arrays import Bools, Floats
from hitmiss.formulas.logistic import expit, logit
from hitmiss.formulas.risks import Risks

MOST_CELLS = 1 << 15  # of a side. Past this, rows whose logits agree to about `WIDTH` share a cell
WIDTH = 2.0**-9  # a cell's mean stands for its rows to about a twelfth of its square


def of_cells(scored: Scored, score: Floats, hit: Bools, weight: Floats) -> Risks:
    """`score` is on the scale of `scored.score`."""
    score = score.astype(np.float64, copy=False)
    logits = -logit((-score).clip(0, 1)) if scored.flipped else logit(score.clip(0, 1))
    return Risks(scored.shown(score).clip(0, 1), logits, hit, weight)


def of_bins(scored: Scored, weight: Floats) -> Risks:
    """Both sides of each bin, with a `weight` of shape (..., 2, bins)."""
    bins = scored.ordered.bins
    score = np.where(bins.weight > 0, bins.score, bins.score[::-1])  # for a row that might come
    hit = np.repeat([True, False], len(bins.edges))
    return of_cells(scored, score.ravel(), hit, weight.reshape(*weight.shape[:-2], -1))


@cache
def _edges(flipped: bool) -> Floats:
    """Even in the logit, but wider far out. No cell reaches across a threshold, 0 or 1."""
    logits = 8 * np.sinh(np.arange(-42, 19, WIDTH) / 8)
    marks = np.append(np.arange(MARKS + 1) / MARKS, np.nextafter([0, 1], 0.5))
    edges = np.concatenate([[-np.inf, np.inf], marks, expit(logits)])
    return np.unique(-edges if flipped else edges)


def _merged(side: SortedCells, flipped: bool) -> tuple[Floats, Floats]:
    """The mean score and the weight of each cell, in one pass over sorted rows."""
    score, weight = side.centre, side.mass.weight
    if len(side) <= MOST_CELLS:
        return score, weight
    cuts = np.unique(side.score.searchsorted(_edges(flipped)))
    if side.mass.uniform:
        totals, sums = np.diff(cuts).astype(np.float64), np.add.reduceat(score, cuts[:-1])
    else:
        totals, sums = (np.add.reduceat(values, cuts[:-1]) for values in (weight, score * weight))
    # A mean must not round its way out of the cell, to 1 or below a threshold.
    highest = np.inf if side.middle is not None else score[cuts[1:] - 1]
    return (sums / totals).clip(side.score[cuts[:-1]], highest), totals


def of_scores(scored: Scored) -> Risks:
    """The table that values come from. It keeps its fitted lines for the next to ask."""
    ordered = (scored.finer or scored).ordered
    if "risks" not in ordered.derived:
        sides = [_merged(side, scored.flipped) for side in ordered.sides]
        score, weight = map(np.concatenate, zip(*sides, strict=True))
        hit = np.arange(len(score)) < len(sides[0][0])
        ordered.derived["risks"] = of_cells(scored, score, hit, weight)
    return cast(Risks, ordered.derived["risks"])
