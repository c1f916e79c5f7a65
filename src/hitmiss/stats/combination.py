"""Score intervals for weighted sums of independent shares, and two corrected rates that use them.

As in Wilson's interval, the variance is taken at the bound and not at the estimate, with the shares
that make the data likeliest there. So a stratum in which no mistake was seen still adds its doubt.
"""

import numpy as np
from numpy.typing import ArrayLike

from hitmiss.formulas.arrays import Floats, divide
from hitmiss.stats.design import normal_critical
from hitmiss.stats.proportions import Bounds


def _fall(parts: Floats, shares: Floats, trials: Floats, spread: ArrayLike, z: float) -> Floats:
    """How far the lower bound of the sum of `parts * shares`, over the last axis, lies below it.
    `spread` is a further variance."""
    step = parts / trials
    unit = (parts * step).sum(axis=-1) / np.maximum(parts.sum(axis=-1), 1e-300)  # one label's pull
    low, high = np.full(unit.shape, -15.0), np.full(unit.shape, 25.0)
    for _ in range(40):  # bisection on the log of the Lagrange multiplier
        middle = (low + high) / 2
        pull = (np.exp(middle) / np.maximum(unit, 1e-300))[..., None] * step
        root = np.sqrt(np.square(1 - pull) + 4 * pull * (1 - shares))
        moved = 2 * shares / (1 + pull + root)
        fall = (parts * (shares - moved)).sum(axis=-1)
        variance = (parts * step * moved * (1 - moved)).sum(axis=-1) + spread
        far = fall > z * np.sqrt(np.maximum(variance, 0))
        low, high = np.where(far, low, middle), np.where(far, middle, high)
    return np.asarray(fall)


def stratified(parts: Floats, shares: Floats, labels: Floats) -> Floats:
    """The rate, from each stratum's part of the rows and share among its labels.
    A stratum without labels gets the rate of the others."""
    known = np.where(labels > 0, parts, 0)
    return divide((known * np.nan_to_num(shares)).sum(axis=-1), known.sum(axis=-1))


def stratified_bounds(
    parts: Floats, shares: Floats, labels: Floats, rows: ArrayLike, confidence: float
) -> Bounds:
    """Of that rate, where the parts come from `rows` rows. A stratum without labels may be all of
    the class or none of it."""
    rate, z = stratified(parts, shares, labels), normal_critical(confidence)
    known, shares = np.where(labels > 0, parts, 0), np.nan_to_num(shares)
    between = (known * np.square(shares - rate[..., None])).sum(axis=-1) / rows
    low, short = (
        (known * side).sum(axis=-1) - _fall(known, side, np.maximum(labels, 1e-9), between, z)
        for side in (shares, 1 - shares)
    )
    return np.clip(low, 0, rate), np.clip(1 - short, rate, 1)


def rogan_gladen(shares: Floats) -> Floats:
    """The rate, from the share that a judge flags of all rows, of positives and of negatives."""
    flagged, recall, fpr = shares
    return np.asarray(np.clip(divide(flagged - fpr, recall - fpr), 0, 1))


def rogan_gladen_bounds(shares: Floats, trials: Floats, confidence: float) -> Bounds:
    """The rates r at which flagged = r recall + (1 - r) fpr is not rejected, as by Fieller (1954).
    Where it is rejected at every rate, both bounds are the nearer end."""
    z, signed = normal_critical(confidence), np.array([shares[0], 1 - shares[1], 1 - shares[2]])
    sides = np.array([signed, 1 - signed])[:, None]
    # The lower bound is the last rate that is too low; the upper, the first that is too high.
    low, high = np.array([[0.0, 0], [1, 1]])
    for _ in range(3):
        rates = np.linspace(low, high, 101, axis=1)
        parts = np.stack([np.ones_like(rates), rates, 1 - rates], axis=-1)
        beyond = (parts * sides).sum(axis=-1) - _fall(parts, sides, trials, 0, z) > 1
        below = np.array([beyond[0], ~beyond[1]])
        at = np.array([below[0].cumprod().sum(), 101 - (~below[1])[::-1].cumprod().sum()])
        low, high = (rates[[0, 1], np.clip(at + move, 0, 100)] for move in (-1, 0))
    return low[0], high[1]
