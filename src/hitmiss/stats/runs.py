"""Means over training runs, which vary from run to run as well as with the rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from hitmiss.formulas.arrays import Floats
from hitmiss.stats.contrasts import ROUNDING, Contrast
from hitmiss.stats.design import last_true

FARTHEST = 8.0  # standard errors, beyond which a p-value is not told from 0


@dataclass(frozen=True)
class AcrossRuns(Contrast):
    """Student's reach for the runs and the normal one for the rows, added in squares.

    That is Banerjee's (1960) bound. Satterthwaite's degrees of freedom for the sum would be too
    many just when a few runs happen to agree.
    """

    run_error: float
    freedom: float

    def _reach(self, alpha: float) -> float:
        runs = float(stdtrit(self.freedom, alpha / 2)) * self.run_error
        return math.hypot(runs, float(ndtri(alpha / 2)) * math.sqrt(self.variance))

    @property
    def p_value(self) -> float:
        errors = last_true(lambda z: self._reach(2 * ndtr(-z)) < abs(self.value), 0, FARTHEST, 40)
        return float(2 * ndtr(-errors))

    def bounds(self, alpha: float) -> tuple[float, float]:
        reach = self._reach(alpha)
        return self.value - reach, self.value + reach


def run_error(*recipes: Floats) -> tuple[float, float]:
    """The standard error of a mean over runs, or of a difference of two, and its freedom.

    These are Welch's, guarded where one recipe has fewer runs: the error is at least the pooled
    one, and the freedom at most what two such recipes would have. A lone run is a fixed model.
    """
    varied = [runs for runs in recipes if len(runs) > 1]
    sizes = np.array([len(runs) for runs in varied])
    spreads = np.array([runs.var(ddof=1) for runs in varied])
    if not (shares := spreads / sizes).sum() > ROUNDING**2:
        return 0.0, 1.0
    pooled = np.average(spreads, weights=sizes - 1) * (1 / sizes).sum()
    freedom = 1 / (np.square(shares / shares.sum()) / (sizes - 1)).sum()
    return math.sqrt(max(shares.sum(), pooled)), float(min(freedom, 2 * (sizes.min() - 1)))


def pairs_of_runs(old: int, new: int) -> list[list[tuple[int, int]]]:
    """Which runs to test, numbering the old recipe's first: a ring in each, then pairs across.

    Pairs across are out of step, since two runs with one seed may be more alike than others.
    """

    def ring(start: int, size: int) -> list[tuple[int, int]]:
        return [(start + i, start + (i + 1) % size) for i in range(size if size > 2 else size - 1)]

    across = [(i % old, old + (i + 1) % new) for i in range(max(old, new))]
    return [ring(0, old), ring(old, new), across]


def across_runs(
    old: int, new: int, test: Callable[[tuple[int, int]], Contrast | None], alpha: float
) -> AcrossRuns | None:
    """The difference of two recipes' means, from a `test` of each of their `pairs_of_runs`.

    The rows' variance of that difference is the mean one of a pair across the recipes, less
    (1 - 1/k) / 2 times that of a pair within each recipe of k runs.
    """
    groups = [[test(pair) for pair in pairs] for pairs in pairs_of_runs(old, new)]
    *rings, across = found = [[each for each in group if each is not None] for group in groups]
    if [*map(len, found)] != [*map(len, groups)]:
        return None
    sizes = np.array([old, new])
    before, after = (_from_first(ring, size) for ring, size in zip(rings, sizes, strict=True))
    value = across[0].value + (after.mean() - after[1 % new]) - before.mean()
    noise = np.array([fmean([each.variance for each in ring] or [0]) / 2 for ring in rings])
    # Read from the intervals, which allow for few rows, few disagreements and few clusters.
    apart = fmean((np.ptp(each.bounds(alpha)) / 2 / ndtri(alpha / 2)) ** 2 for each in across)
    variance = float(max(apart - noise.sum(), 0) + (noise / sizes).sum())
    value = float(value) if abs(value) > ROUNDING else 0.0
    method = f"{across[0].method}, across runs"
    return AcrossRuns(value, method, variance, 0, *run_error(before, after))


def _from_first(ring: Sequence[Contrast], size: int) -> Floats:
    """Each run's value, less that of the first."""
    return np.cumsum([0.0, *(each.value for each in ring[: size - 1])])
