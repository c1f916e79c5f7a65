"""What weights and clusters do to a standard error: the one mechanism behind every interval."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from hitmiss.counting.mass import Mass, PerTable
from hitmiss.errors import InputError, listed
from hitmiss.formulas.arrays import Floats, divide, group_sum
from hitmiss.options.declaration import declared
from hitmiss.options.functions import IntervalOptions

FEWEST_CLUSTERS = 10
# How many rows that the sample may have missed are imagined at each end of an interval: rows of
# the most telling kind, or of the usual kind. Neither changes the interval of a plain proportion.
UNSEEN = 2.0
UNSEEN_USUAL = 4.0
# The worst case counts as this many mistakes, where an estimate is shrunk towards it.
DOUBT = 3.0


@dataclass(frozen=True)
class Level:
    """What the user asked of the intervals."""

    confidence: float = 0.95
    seed: int = 0
    intervals: str = "default"

    @classmethod
    def of(cls, options: IntervalOptions) -> "Level":
        return cls(options["confidence"], options["seed"], options["intervals"])

    def textbook(self, mass: Mass) -> bool:
        """Whether to use published methods, which are for independent rows of equal weight."""
        return self.intervals != "default" and mass.plain

    def __post_init__(self) -> None:
        if not isinstance(self.confidence, float | np.floating) or not 0 < self.confidence < 1:
            raise InputError(
                f"the confidence is {self.confidence!r}, but it must lie between 0 and 1.\n"
                "For 95% intervals, give 0.95."
            )
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise InputError(f"the seed is {self.seed!r}.\nGive a whole number, 0 or more.")
        if self.intervals not in (kinds := declared(IntervalOptions)["intervals"].choices):
            raise InputError(
                f"there are no intervals called {self.intervals!r}.\nChoose from {listed(kinds)}."
            )


def generator(seed: int) -> "np.random.Generator":
    """Not `default_rng(seed)`: users draw their rows from that, and the same numbers again would
    sort the rows by class where they should be dealt at random."""
    return np.random.default_rng([seed, int.from_bytes(b"hitmiss")])


def variance(influence: Floats, mass: Mass) -> Floats:
    """The linearised variance (Woodruff 1971) of a statistic that is free of the weights' scale.

    `influence`, of shape (..., cells), is its derivative by each cell's weight.
    """
    if mass.fold is None:
        return np.asarray(np.square(influence) @ mass.square)
    totals = group_sum(mass.fold, influence * mass.weight, int(mass.fold.max(initial=0)) + 1)
    count = np.count_nonzero(mass.by_fold())
    return np.asarray(np.square(totals).sum(axis=-1) * count / max(count - 1, 1))


_VALUES_ONLY = ContextVar("values_only", default=False)


@contextmanager
def values_only() -> Iterator[None]:
    """Within this every interval is withheld, which saves working it out."""
    token = _VALUES_ONLY.set(True)
    try:
        yield
    finally:
        _VALUES_ONLY.reset(token)


def withheld(mass: Mass) -> str | None:
    """Why these rows can have no interval, if they cannot."""
    return each_withheld(mass, 1)[0]


def each_withheld(mass: Mass, tables: int) -> list[str | None]:
    """The same for each table of a stack."""
    if _VALUES_ONLY.get() or mass.fold is None:
        return ["none was asked for" if _VALUES_ONLY.get() else None] * tables

    def reason(count: int) -> str | None:
        found = "there is only 1 cluster" if count == 1 else f"there are only {count} clusters"
        return f"{found}, and an interval needs {FEWEST_CLUSTERS}"

    counts = (mass.by_fold() != 0).sum(axis=0).ravel().tolist()
    return [reason(count) if count < FEWEST_CLUSTERS else None for count in counts]


def squared(by_fold: Floats) -> PerTable:
    """The sum of the squares of the clusters' totals."""
    return np.square(by_fold).sum(axis=0)


def _or_else(values: PerTable, default: float) -> PerTable:
    """With `default` wherever they are undefined."""
    found = np.where(np.isnan(values), default, values)
    return found if found.ndim else float(found)


def method_name(method: str, mass: Mass) -> str:
    """The method, with what it allowed for."""
    return method + ", weighted" * mass.weighted + ", clustered" * (mass.fold is not None)


@cache
def normal_critical(confidence: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    return max(-NormalDist().inv_cdf((1 - float(confidence)) / 2), 1e-6)


def student_critical(confidence: float, freedom: ArrayLike) -> Floats:
    from scipy.special import stdtrit

    return np.asarray(np.maximum(-stdtrit(freedom, (1 - float(confidence)) / 2), 1e-6))


def critical(mass: Mass, confidence: float) -> float:
    """The normal critical value, or Student's with clusters. Unequal clusters count as fewer."""
    if mass.fold is None:
        return normal_critical(confidence)
    return float(student_critical(confidence, max(effective_clusters(mass) - 1, 1)))


def last_true(holds: Callable[[float], bool], low: float, high: float, steps: int = 45) -> float:
    """By bisection, the highest number that passes a test which only lower ones pass."""
    for _ in range(steps):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


def rounded_up(rows: float, figures: int = 2) -> int:
    """A sample size, rounded up to so many figures."""
    unit: int = 10 ** max(len(str(math.ceil(rows))) - figures, 0)
    return math.ceil(rows / unit) * unit


def effective_rows(mass: Mass) -> PerTable:
    """Kish's (1965) effective sample size: the number of rows, if their weights are equal."""
    total = mass.total(mass.weight)
    return _or_else(total * divide(total, mass.total(mass.square)), 0)


def effective_clusters(mass: Mass, leverage: Floats | None = None) -> PerTable:
    """Kish's (1965) effective number of clusters. `leverage` is each cell's part in a statistic."""
    totals = mass.by_fold(leverage)
    return _or_else(divide(1, squared(divide(totals, totals.sum(axis=0)))), 1)


def effective_size(
    share: ArrayLike, spread: ArrayLike, fall: ArrayLike, unseen: float = UNSEEN
) -> Floats:
    """How many independent trials a share with variance `spread` is worth, at its lower end.

    That is the effective size of Korn and Graubard (1998), with one change.
    A sample with few failures says little about how much a failure weighs, so some are imagined
    that each lower it by `fall`. For plain rows `fall` is share / n, and the result is n.
    For the upper end, pass 1 - share and the rise that one more success would bring.
    """
    share, fall = np.asarray(share), np.asarray(fall)
    return divide(share * (1 - share + unseen * fall), spread + unseen * np.square(fall))


def clustered_variance(
    share: ArrayLike,
    by_row: ArrayLike,
    by_cluster: ArrayLike,
    count: ArrayLike,
    confidence: float,
    steady: PerTable = 1,
) -> Floats:
    """The variance of a share, widened for resting on `count` effective clusters.

    `by_cluster` is the plain sum of the clusters' squared influences. The widening stops where
    each cluster counts as one trial, and clusters never make a share surer than its rows do.
    `steady` comes from `steadiness`.
    """
    share, count = np.asarray(share), np.maximum(count, 1)
    freedom = np.maximum(count - 1, 0.5)
    student = student_critical(confidence, np.maximum(count * steady - 1, 0.5))
    student = student / normal_critical(confidence)
    widened = np.asarray(by_cluster) * count / freedom * np.square(student)
    one_trial_each = share * (1 - share) / count
    # With next to no degrees of freedom, a small variance is no evidence.
    widened = np.maximum(widened, one_trial_each * (2 - count))
    return np.asarray(
        np.maximum(np.minimum(widened, one_trial_each), np.maximum(by_row, by_cluster))
    )


def steadiness(mass: Mass, correlation: PerTable) -> PerTable:
    """The part of the effective clusters that a variance rests on, by Satterthwaite's (1946) rule.

    Where rows are related, a cluster adds to a variance by the square of its size, so the few
    largest decide it. It stops at a third, as the imagined mistakes grow with those clusters too.
    """
    if mass.fold is None or not mass.weight.any():
        return 1.0
    total = mass.total(mass.weight)
    sizes = mass.by_fold() / total
    squares = mass.sum_by(mass.fold, mass.square, mass.folds) / total / total
    parts = squares + correlation * (np.square(sizes) - squares)
    part = squared(sizes) * parts.sum(axis=0) ** 2 / squared(parts)
    return np.minimum(np.maximum(part, 1 / 3), 1)


def correlation_within(failed: Floats, mass: Mass) -> PerTable:
    """The correlation of failures within a cluster, from 0 to 1: the moment estimate (Fleiss and
    Cuzick 1979), shrunk towards 1 while few failures have been seen."""
    if mass.fold is None or not mass.weight.any():
        return 0.0
    total, square = mass.total(mass.weight), mass.total(mass.square)
    rate = mass.total(failed, mass.weight) / total
    residual = failed - mass.spread(rate)
    excess = squared(mass.by_fold(residual)) - mass.total(np.square(residual), mass.square)
    most = rate * (1 - rate) * (squared(mass.by_fold()) - square)
    found = np.where(most > 0, divide(excess, most).clip(0, 1), 1)
    # Failures that came together are one piece of evidence.
    return _shrunk(found, rate * (1 - rate) * total / lump(mass, found), 1)


def mistake_size(sizes: Floats, mass: Mass, worst: float) -> float:
    """The typical size of a mistake, such as its number of wrong labels: the size-weighted mean,
    shrunk towards `worst` while few mistakes have been seen."""
    total = float(sizes @ mass.weight)
    if total == 0:
        return worst
    found = float(np.square(sizes) @ mass.weight) / total
    return float(_shrunk(found, total / found / lump(mass, 0), worst))


def _shrunk(found: PerTable, seen: PerTable, worst: float) -> PerTable:
    return (seen * found + DOUBT * worst) / (seen + DOUBT)


def lump(mass: Mass, correlation: PerTable) -> PerTable:
    """The weight of one independent trial: a row's, up to a cluster's at a `correlation` of 1."""
    square = mass.total(mass.square)
    if mass.fold is not None:
        square = square + correlation * (squared(mass.by_fold()) - square)
    return divide(square, mass.total(mass.weight))[()]
