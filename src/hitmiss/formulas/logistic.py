"""Logistic regression on a few columns, by Newton's method."""

import numpy as np

from hitmiss.formulas.arrays import Bools, Floats, dot

MOST_STEPS = 200
FAR = 1000.0  # a logit past that of any float between 0 and 1


def expit(logit: Floats) -> Floats:
    return np.asarray(np.exp(np.minimum(logit, 0)) / (1 + np.exp(-np.abs(logit))))


def softplus(x: Floats) -> Floats:
    """log(1 + e^x), in a fifth of the time that `np.logaddexp` takes."""
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def logit(probability: Floats) -> Floats:
    """The log of the odds. It is `FAR` from 0 for a probability of 0 or 1."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probability / (1 - probability)).clip(-FAR, FAR))


def fit(columns: Floats, hit: Bools, weight: Floats, offset: Floats | float = 0) -> Floats:
    """The coefficients of `columns`, of shape (coefficients, cells). A maximum has to exist."""
    sign, share = np.where(hit, 1.0, -1.0), weight / weight.sum()
    best, step, least = np.zeros(len(columns)), np.zeros(len(columns)), np.inf
    for _ in range(MOST_STEPS):
        losses = softplus(-sign * (offset + dot(columns.T, best + step)))
        if (loss := dot(share, losses)) > least * (1 + 1e-13):
            step /= 2
            continue
        best, least, surprise = best + step, loss, -np.expm1(-losses)
        curvature = np.einsum("in,jn->ij", columns * (share * surprise * np.exp(-losses)), columns)
        # Where every row is saturated there is no curvature, and a step must still be finite.
        curvature += np.eye(len(columns)) * (1e-14 * curvature.trace() + 1e-200)
        step = np.linalg.solve(curvature, dot(columns, share * sign * surprise))
        if (size := np.abs(step).max()) < 1e-6:  # the error after it is about its square
            return np.asarray(best + step)
        step *= min((FAR + np.abs(best).max()) / size, 1)
    return best
