"""The largest gap between any two groups, with an interval that allows for picking it.

Noise alone makes the largest of many gaps large. So the lower end is the greatest of all the pairs'
lower bounds, at Bonferroni's level. The upper end is the greatest of their upper bounds, and needs
no correction: it can fall short only if that of the pair that is truly furthest apart does.

A ratio is handled as minus the lower rate over the higher, so that it too grows with the gap.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hitmiss.formulas.arrays import Floats, Ints, divide
from hitmiss.stats.design import normal_critical
from hitmiss.stats.mover import Ends, least_difference, least_ratio

CANDIDATES = 64  # at each extreme. Only those are paired, which keeps the cost linear


@dataclass(frozen=True)
class Dependence:
    """How the estimates of groups that share clusters move together."""

    units: Floats  # (groups, clusters), each row of length 1 or 0
    trust: Floats | None  # how much of a positive correlation counts; None if its sign is unknown

    @classmethod
    def measured(cls, influence: Floats, ends: Ends, confidence: float) -> "Dependence":
        """From each cluster's influence on each group's estimate.

        What an interval adds to the plain variance is not shared. Nor is a cluster that the sample
        may have missed, so groups that have always agreed so far still get some width.
        """
        z, seen = normal_critical(confidence), np.square(influence).sum(axis=1)
        allowed = np.fmax(seen, np.square((ends.high - ends.low) / 2 / z))
        allowed += z * z * np.square(influence).max(axis=1)
        units = np.nan_to_num(divide(influence, np.sqrt(seen)[:, None]))
        return cls(units, np.sqrt(np.nan_to_num(divide(seen, allowed))))

    @classmethod
    def at_worst(cls, weight: Floats) -> "Dependence":
        """From weights by cluster alone: as far as two groups share them, they move oppositely."""
        return cls(np.sqrt(np.nan_to_num(divide(weight, weight.sum(axis=1)[:, None]))), None)

    def between(self, some: Ints, others: Ints) -> Floats:
        """The correlations, as (some, others)."""
        found = np.clip(self.units[some] @ self.units[others].T, -1, 1)
        if self.trust is None:
            return np.asarray(-found)
        return np.where(found > 0, found * np.outer(self.trust[some], self.trust[others]), found)


class GroupRates(NamedTuple):
    """One rate in each group."""

    usual: Ends
    strict: Ends  # at `strict_confidence`
    dependence: Dependence | None = None

    def moved(self, by: Floats) -> "GroupRates":
        usual, strict = (Ends(*(part + by for part in ends)) for ends in self[:2])
        return GroupRates(usual, strict, self.dependence)


class LargestGap(NamedTuple):
    """On the scale on which more is further apart."""

    value: float
    low: float
    high: float
    extremes: tuple[int, int]  # the highest group and the lowest
    clearest: tuple[int, int]  # the pair that gives `low`


def strict_confidence(confidence: float, groups: int, rates: int = 1) -> float:
    """The level at which the intervals of all the pairs hold together."""
    return 1 - max((1 - confidence) / max(rates * groups * (groups - 1) / 2, 1), 1e-15)


def _apart(top: Floats, bottom: Floats, ratio: bool) -> Floats:
    if not ratio:
        return top - bottom
    return np.nan_to_num(-divide(np.maximum(bottom, 0), np.maximum(top, 0)), nan=-np.inf)


def _bounds(
    top: Ends, bottom: Ends, correlation: Floats | float, ratio: bool
) -> tuple[Floats, Floats]:
    if not ratio:
        low = least_difference(top, bottom, correlation)
        return low, -least_difference(bottom, top, correlation)
    top, bottom = (Ends(*(np.maximum(part, 0) for part in ends)) for ends in (top, bottom))
    low = _apart(least_ratio(top, bottom, correlation), np.ones(1), ratio)
    return low, -least_ratio(bottom, top, correlation)


def _best_pair(
    tops: Floats, bottoms: Floats, measure: Callable[[Ints, Ints], Floats]
) -> tuple[float, tuple[int, int]]:
    """The greatest measure of two different groups, among the highest tops and lowest bottoms."""
    some, others = (np.argsort(keys, kind="stable")[:CANDIDATES] for keys in (-tops, bottoms))
    found, pairs = measure(some, others), np.argwhere(some[:, None] != others)
    row, column = pairs[found[pairs[:, 0], pairs[:, 1]].argmax()]
    return float(found[row, column]), (int(some[row]), int(others[column]))


def largest_gap(above: GroupRates, below: GroupRates, ratio: bool) -> LargestGap:
    """Of two groups or more. The rates as the higher of a pair, and as the lower, are the same
    unless they are known only within a range."""

    def bound(top: Ends, bottom: Ends, end: int) -> Callable[[Ints, Ints], Floats]:
        def of(some: Ints, others: Ints) -> Floats:
            together = above.dependence.between(some, others) if above.dependence else 0.0
            return _bounds(top.take(some[:, None]), bottom.take(others), together, ratio)[end]

        return of

    top, bottom = above.usual, below.usual
    value, extremes = _best_pair(
        top.value, bottom.value, lambda i, j: _apart(top.value[i, None], bottom.value[j], ratio)
    )
    low, clearest = _best_pair(
        above.strict.low, below.strict.high, bound(above.strict, below.strict, 0)
    )
    high, _ = _best_pair(top.high, bottom.low, bound(top, bottom, 1))
    if len(top.value) > CANDIDATES:  # no other pair reaches beyond the ends of its own intervals
        highs, lows = np.sort(top.high)[::-1], np.sort(bottom.low)
        high = max(high, float(_apart(highs[[0, CANDIDATES]], lows[[CANDIDATES, 0]], ratio).max()))
    level = -1.0 if ratio else 0.0
    return LargestGap(value, min(max(low, level), value), max(high, value), extremes, clearest)
