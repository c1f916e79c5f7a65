"""Wilson's interval, and its use for any statistic that lies between 0 and 1."""

import math
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from hitmiss.counting.mass import Mass, PerTable
from hitmiss.formulas.arrays import Floats, divide
from hitmiss.stats import design

Bounds = tuple[Floats, Floats]


@cache
def _poisson_floors(confidence: float) -> Floats:
    """For 0, 1, 2... events, up to z squared: the one-sided lower bound on a Poisson mean."""

    def too_low(events: int, mean: float) -> bool:
        fewer = math.exp(-mean) * sum(mean**k / math.factorial(k) for k in range(events))
        return fewer > confidence

    most = max(int(design.normal_critical(confidence) ** 2), 1)
    return np.array([design.last_true(partial(too_low, n), 0, n, 60) for n in range(most + 1)])


def _score_root(share: Floats, successes: Floats, confidence: float) -> Floats:
    """Wilson's lower end, in the form that subtracts nothing."""
    z = design.normal_critical(confidence)
    root = z * np.sqrt(successes * (1 - share) + z * z / 4)
    return successes * share / (successes + z * z / 2 + root)


def _lower(share: Floats, trials: Floats, confidence: float) -> Floats:
    successes = share * trials
    low = _score_root(share, successes, confidence)
    # With a few successes that is too high, so the exact one-sided bound takes over.
    floors = _poisson_floors(confidence)
    events = np.interp(successes, np.arange(len(floors)), floors)
    exact = -np.expm1(-divide(events, trials - np.maximum(successes - 1, 0) / 2))
    taken_over = np.minimum(np.maximum(len(floors) - successes, 0), 1)
    return np.asarray(low - taken_over * np.maximum(low - exact, 0))


def wilson(successes: ArrayLike, trials: ArrayLike, confidence: float) -> Bounds:
    """Wilson (1927), mended at the boundary as by Brown, Cai and DasGupta (2001)."""
    trials = np.asarray(trials, dtype=np.float64)
    share = np.clip(divide(successes, trials), 0, 1)
    return _lower(share, trials, confidence), 1 - _lower(1 - share, trials, confidence)


def published(successes: ArrayLike, trials: ArrayLike, level: design.Level) -> tuple[str, Floats]:
    """Wilson's (1927) interval or Clopper and Pearson's (1934), unchanged, with its name."""
    hits = np.array([successes, np.subtract(trials, successes)], dtype=np.float64)
    if level.intervals == "exact":
        from scipy.special import betaincinv

        name, low = "Clopper-Pearson", betaincinv(hits, hits[::-1] + 1, (1 - level.confidence) / 2)
    else:
        name, low = "Wilson", _score_root(divide(hits, trials), hits, level.confidence)
    low = np.where(hits > 0, low, 0)
    return name, np.array([low[0], 1 - low[1]])


@dataclass(frozen=True)
class Share:
    """Statistics between 0 and 1, with what their intervals need."""

    value: Floats
    variance: Floats
    fall: Floats  # how far one more bad row, or lump of a cluster, would lower the value
    rise: Floats
    unseen: float = design.UNSEEN  # how many such rows to imagine

    def sizes(self) -> Floats:
        """The effective number of trials at the lower end, and at the upper."""
        shares, steps = np.array([self.value, 1 - self.value]), np.array([self.fall, self.rise])
        sizes = design.effective_size(shares, self.variance, steps, self.unseen)
        # An end that nothing can move has no size of its own.
        return np.where(sizes > 0, sizes, np.where(sizes[::-1] > 0, sizes[::-1], 1))

    def bounds(self, confidence: float) -> Bounds:
        """Wilson's interval, with each end on its own effective number of trials."""
        low, short = _lower(np.array([self.value, 1 - self.value]), self.sizes(), confidence)
        return low, 1 - short


def share_variance(
    share: PerTable,
    influence: Floats,
    leverage: Floats,
    mass: Mass,
    confidence: float,
    steady: PerTable = 1,
) -> Floats:
    """The variance to build a share's interval on, from its derivative by each cell's weight."""
    by_row = np.asarray(mass.total(np.square(influence), mass.square))
    if mass.fold is None:
        return by_row
    by_cluster = design.squared(mass.by_fold(influence))
    count = design.effective_clusters(mass, leverage)
    return design.clustered_variance(share, by_row, by_cluster, count, confidence, steady)


def mean_share(values: Floats, mass: Mass, confidence: float, reach: float = 1) -> Share:
    """The mean of a number between 0 and 1 that each cell's rows share, such as right or wrong.

    `reach` is the part of the way to 0 or to 1 that a single row is likely to go.
    """
    total = mass.total(mass.weight)
    mean = np.minimum(mass.total(values, mass.weight) / total, 1)
    within = design.correlation_within(values, mass)
    influence = (values - mass.spread(mean)) / mass.spread(total)
    steady = design.steadiness(mass, within)
    spread = share_variance(mean, influence, np.ones(len(mass)), mass, confidence, steady)
    step = reach * design.lump(mass, within) / total
    return Share(np.asarray(mean), spread, np.asarray(mean * step), np.asarray((1 - mean) * step))
