"""The intervals of what a map does to each mean loss."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hitmiss.counting.tables import Evidence
from hitmiss.estimate import Estimate
from hitmiss.formulas.metric import Metric
from hitmiss.measures import losses
from hitmiss.measures.registry import estimate_metrics
from hitmiss.stats.design import Level, normal_critical
from hitmiss.stats.means import Moments
from hitmiss.stats.mover import Ends, least_difference


def with_luck_of_fit(
    expected: Mapping[str, Estimate], apparent: Evidence, level: Level
) -> dict[str, Estimate]:
    """Rows that mislead a fit also favour it when they are held out, which pooled rows hide.

    If a loss on the rows that were fitted, in `apparent`, is g below the held-out one, that error
    is about g (1 - chi-squared). Its variance is 2 g squared, or less with several parameters.
    """
    found = dict(expected)
    for name, sums in apparent.sums.items():
        own = found[name]
        if own.value is None or own.low is None or own.high is None:
            continue
        gap = max(own.value - float(Moments.of(sums).mean), 0)
        luck = normal_critical(level.confidence) * math.sqrt(2) * gap
        fall, rise = (math.hypot(end - own.value, luck) for end in (own.low, own.high))
        found[name] = replace(own, low=max(own.value - fall, 0.0), high=own.value + rise)
    return found


def paired_changes(
    old: Evidence, new: Evidence, metrics: Sequence[Metric], level: Level
) -> dict[str, Estimate]:
    """Each end is the further of the paired test's, and MOVER's from the two losses' intervals.

    Most of a gain comes from a few confident mistakes. A sample that lacks them shows a small gain
    with a small variance, and only the losses' own intervals allow for that skew.
    """
    means, changes = losses.summed(metrics), {}
    before, after = (estimate_metrics(own, means, level) for own in (old, new))
    for name, test in losses.contrasts(old, new, means, level.seed).items():
        if test is None:
            continue
        was, now = (
            Ends(*np.array([own.value, own.low, own.high], np.float64))
            for own in (before[name], after[name])
        )
        first, second = (float(Moments.of(own.sums[name]).second) for own in (old, new))
        scale = 2 * math.sqrt(first * second)
        together = float(np.clip((first + second - test.variance) / scale, -1, 1)) if scale else 0
        low, high = test.bounds(1 - level.confidence)
        low = float(np.fmin(low, least_difference(now, was, together)))
        high = float(np.fmax(high, -least_difference(was, now, together)))
        changes[name] = Estimate(test.value, low, high, f"{test.method}, with MOVER")
    return changes
