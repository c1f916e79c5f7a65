"""The family of metrics that are means over the rows' scores, such as log loss."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from hitmiss.counting.blocks import by_block, weighted_sum
from hitmiss.counting.losses import forecasts
from hitmiss.counting.mass import Mass, PerTable
from hitmiss.counting.ordered import Bins
from hitmiss.counting.stack import Stack
from hitmiss.counting.sums import moments_of_cells
from hitmiss.counting.tables import Evidence, Sums
from hitmiss.counting.tasks import MULTICLASS
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, divide
from hitmiss.formulas.forecasts import CLIP, Forecasts, brier
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.measures.family import (
    Contrasts,
    Estimates,
    Family,
    Given,
    Metrics,
    all_bounded,
    bounded,
)
from hitmiss.stats import design
from hitmiss.stats.design import Level
from hitmiss.stats.influence import design_effect, hidden_weight, widening
from hitmiss.stats.means import Moments
from hitmiss.stats.proportions import Bounds, Share, published

if TYPE_CHECKING:
    from hitmiss.stats.contrasts import Contrast

# Probabilities that stay at 1/2 still get an interval: a row may differ by this part of the mean.
LEAST_CHANGE = 0.05
FEWEST_LEVELS = 5  # fewer probabilities may lie in even steps by chance
ENOUGH_CLUSTERS = 30  # to show how skewed their totals are
NO_PROBABILITIES = "the scores are not probabilities"
ONLY_RANK = "it needs probabilities, and these scores only rank."


def _could_be_certain(stated: Floats, rows: float) -> bool:
    """Whether the probabilities come in even steps, as votes do, and stop just short of 0 or 1."""
    levels = np.unique(stated.round(6))
    if not FEWEST_LEVELS <= len(levels) <= rows * 2 / 3:
        return False
    step, short = np.diff(levels).min(), min(levels[0], 1 - levels[-1])
    even = step > 1e-3 and np.allclose(levels / step, np.round(levels / step), atol=0.1)
    return bool(even and 0 < short < 3.5 * step)


def _mislabelled(evidence: Evidence, metric: Metric) -> tuple[Floats, Floats, Floats]:
    """For each bin: the loss if its rows had the other label, the relative weight of rows with
    that label, and the number of rows."""
    tables = [(scored, scored.ordered.bins) for scored in evidence.scored.values()]
    stated = np.hstack([scored.shown(bins.score).clip(0, 1) for scored, bins in tables])
    rows = np.hstack([bins.rows for _, bins in tables])
    weight = np.hstack([_relative_weight(bins) for _, bins in tables])[::-1]
    if _could_be_certain(stated[rows > 0], rows.sum()):  # so one such row is imagined
        certain = [[1], [0]], [[0], [1]], [[1], [1]]
        stated, rows, weight = map(np.hstack, zip((stated, rows, weight), certain, strict=True))
    if evidence.task is not MULTICLASS:
        wrong = Forecasts(stated.ravel(), np.repeat([0, 1], stated.shape[1]))
        return wrong.scored_by(metric), weight.ravel(), rows.ravel()
    if metric is brier:  # it also depends on how the rest is spread over the other classes
        return (rows * stated**2).sum() / rows[0].sum() + 1 - 2 * stated[1], weight[1], rows[1]
    wrong = Forecasts(np.stack([1 - stated[1], stated[1]], 1), np.ones(stated.shape[1], np.intp))
    return wrong.scored_by(metric), weight[1], rows[1]


def _relative_weight(bins: Bins) -> Floats:
    """(2, bins): the weight of a row of each side, over that of a row of either."""
    weight, square = bins.weight.sum(axis=1), bins.square.sum(axis=1)
    ratio = np.nan_to_num(divide(square / square.sum(), weight / weight.sum()), nan=1)
    ratio[0] *= hidden_weight(bins)
    return np.broadcast_to(ratio[:, None], bins.weight.shape)


def _changes(evidence: Evidence, metric: Metric, mean: float) -> Floats:
    """How far below `mean`, and above it, a wrong label would take a row: root mean squares.

    A sample may hold no such row, yet one can dominate: a probability of 0 has a log loss of 36.
    """
    changes = np.zeros(2)
    if evidence.scored:
        losses, weight, rows = _mislabelled(evidence, metric)
        beyond = np.maximum([mean - losses, losses - mean], 0) * weight
        changes = np.sqrt(np.square(beyond) @ rows / rows.sum())
    # A row's loss is a mean over its labels, and some of those err together.
    changes /= math.sqrt(evidence.task.decisions_per_row(len(evidence.labels)))
    return np.maximum(changes, max(abs(mean) * LEAST_CHANGE, CLIP))


def _upward_third(m: Moments, mass: Mass) -> PerTable:
    """Few clusters often lack the bad one, and then show no skew. So their skewness is taken to be
    at least one that rises towards the exponential distribution's 2 as they get fewer."""
    if mass.fold is None:
        return m.third
    count = np.count_nonzero(mass.by_fold(), axis=0)
    least = 2 * (1 - count / ENOUGH_CLUSTERS) * m.second**1.5 / np.sqrt(count)
    return np.where(count < ENOUGH_CLUSTERS, np.maximum(m.third, least), m.third)


def _skewed(m: Moments, changes: Floats, mass: Mass, confidence: float) -> Bounds:
    """A score interval whose variance moves with the mean, at the rate that the skew gives.

    It corrects for skew to the same order as Johnson (1978).
    """
    z, rows = design.normal_critical(confidence), design.effective_rows(mass)
    units = rows if mass.fold is None else design.effective_clusters(mass)
    variance = np.maximum(m.second * units / np.maximum(units - 1, 0.5), m.by_row)
    variance *= widening(confidence, m.units - 1)

    def reach(third: PerTable, step: Floats) -> Floats:
        """The distance d at which d = z * sqrt(variance + slope * d)."""
        step = step * design_effect(m.second, m.by_row, step, mass)
        slope = (third + step**3) / (m.second + step**2)  # with one mislabelled row imagined
        # Against the skew, the end comes in no further than Cornish and Fisher's expansion has it.
        shift = slope * np.where(slope > 0, z * z / 2, min(z * z / 2, (2 * z * z + 1) / 6))
        return np.asarray(shift + np.sqrt(shift * shift + z * z * variance))

    down, up = changes / rows
    return m.mean - reach(-m.third, down), m.mean + reach(_upward_third(m, mass), up)


def _share(m: Moments, mass: Mass, confidence: float) -> Bounds:
    share, variance, step = np.minimum(m.mean, 1), m.by_row, 1 / design.effective_rows(mass)
    if mass.fold is not None:
        count = design.effective_clusters(mass)
        steady = design.steadiness(mass, 1)
        variance = design.clustered_variance(share, m.by_row, m.second, count, confidence, steady)
        step = np.minimum(step * design_effect(m.second, m.by_row, step, mass), 1)
    return Share(share, variance, share * step, (1 - share) * step).bounds(confidence)


def _otherwise(sums: Sums | None, metric: Metric, level: Level) -> Estimate | None:
    """The estimate, unless it has the default interval."""
    if sums is None:
        return Estimate(None, reason=NO_PROBABILITIES)
    if not sums.mass.weight.any():
        return Estimate(None, reason=metric.undefined)
    reason = design.withheld(sums.mass)
    if not (reason or level.textbook(sums.mass)):
        return None
    moments, rows = Moments.of(sums), sums.mass.weight.sum()
    value = min(moments.mean, metric.range[1])
    if reason:
        return Estimate(float(value), reason=reason)
    if metric.proportion:
        method, (low, high) = published(value * rows, rows, level)
        return bounded(metric, value, low, high, method)
    if moments.by_row <= (1e-7 * value) ** 2 / rows or rows <= 1:
        return None
    error = math.sqrt(moments.by_row * rows / (rows - 1))
    reach = float(design.student_critical(level.confidence, rows - 1)) * error
    return bounded(metric, value, value - reach, value + reach, "Student's t")


def _default(
    slices: Sequence[Evidence], metric: Metric, top: float, level: Level
) -> list[Estimate]:
    sums = [evidence.sums[metric.name] for evidence in slices]
    moments = Moments(*np.array([tuple(vars(Moments.of(own)).values()) for own in sums]).T)
    mass, values = Stack.of([own.mass for own in sums]), np.minimum(moments.mean, top)
    if metric.proportion:
        method, ends = "modified Wilson", _share(moments, mass, level.confidence)
    else:
        changes = [_changes(own, metric, value) for own, value in zip(slices, values, strict=True)]
        method = "skew-corrected score interval"
        ends = _skewed(moments, np.transpose(changes), mass, level.confidence)
    within = replace(metric, range=(metric.range[0], top))
    return all_bounded(within, values, *ends, design.method_name(method, mass))


def estimate(slices: Sequence[Evidence], metrics: Metrics, level: Level) -> list[Estimates]:
    found: list[Estimates] = [{} for _ in slices]
    for metric in metrics:
        top = slices[0].task.worst_brier if metric is brier else float(metric.range[1])
        within = replace(metric, range=(metric.range[0], top))
        each = [_otherwise(own.sums.get(metric.name), within, level) for own in slices]
        rest = [own for own, done in zip(slices, each, strict=True) if done is None]
        default = iter(_default(rest, metric, top, level) if rest else ())
        for out, done in zip(found, each, strict=True):
            out[metric.name] = next(default) if done is None else done
    return found


def summed(metrics: Metrics) -> Metrics:
    """Those whose `Evidence.sums` take a pass over the rows."""
    return [metric for metric in metrics if metric.reads in TABLES]


def reads_standing(metric: Metric) -> bool:
    return metric.reads is Reads.STANDING


def obstacle(metric: Metric, given: Given) -> str | None:
    if not reads_standing(metric):
        return None if given.probabilities else ONLY_RANK
    return None if given.task is MULTICLASS else "it needs three or more classes, one to a row."


def _rows(evidence: Evidence, cells: slice) -> Forecasts:
    tables = list(evidence.scored.values())
    score = np.array([table.score[cells] for table in tables]).T
    hit = np.array([table.hit[cells] for table in tables]).T
    if tables[0].flipped:  # a loss is the same from either side, and this side is not rounded
        score, hit = -score, ~hit
    return forecasts(score, hit.argmax(axis=1) if evidence.task is MULTICLASS else hit)


def _by_cell(evidence: Evidence, metrics: Metrics) -> Floats:
    """(metrics, cells)"""

    def of_block(cells: slice) -> Floats:
        rows = _rows(evidence, cells)
        values = np.stack([rows.scored_by(metric) for metric in metrics])
        if (labels := values.shape[1] // len(first[cells])) > 1:
            return np.asarray(values.reshape(len(metrics), -1, labels).mean(axis=2))
        return values

    first = evidence.averaged_scores[0].hit
    return by_block(of_block, len(first))


def with_sums(evidence: Evidence, metrics: Metrics) -> Evidence:
    """With the sums of any means over rows, from scores whose cells are the same in every table."""
    if not (means := summed(metrics)):
        return evidence
    mass, values = evidence.averaged_scores[0].mass, _by_cell(evidence, means)
    sums = {
        metric.name: Sums(mass, moments_of_cells(own, mass))
        for metric, own in zip(means, values, strict=True)
    }
    return replace(evidence, sums=sums)


def _contrast(metric: Metric, was: Floats, now: Floats, mass: Mass) -> "Contrast":
    from hitmiss.stats.contrasts import STEADY_FROM, McNemar, student

    change, total = now - was, float(mass.weight.sum())
    if metric.proportion and mass.plain and (change == change.round()).all():
        gains, losses = (float(mass.weight[change == sign].sum()) for sign in (1, -1))
        return McNemar.of(gains, losses, total)

    def mean(of: Callable[[slice], Floats]) -> float:
        return weighted_sum(of, mass.weight) / total

    value, before = mean(lambda at: change[at]), mean(lambda at: was[at])
    # On an unseen row, one model might suffer a loss of the size that makes up most of the sum.
    reach, lost = 1.0, mean(lambda at: abs(was[at]) + abs(now[at]))
    if lost and not metric.proportion:
        reach = mean(lambda at: was[at] ** 2 + now[at] ** 2) / lost
    alone = weighted_sum(
        lambda at: (was[at] - before) ** 2 + (now[at] - (before + value)) ** 2, mass.square
    )
    change -= value
    change /= total
    test = student("modified paired t-test", value, change, None, reach, mass, alone / 2 / total**2)
    if not mass.plain or total <= 1:
        return test
    steady = test.freedom >= STEADY_FROM and test.error**2 <= test.variance * 1.001
    return test.beside("paired t-test", test.variance * total / (total - 1), total - 1, steady)


def contrasts(old: Evidence, new: Evidence, metrics: Metrics, seed: int) -> Contrasts:
    mass = old.averaged_scores[0].mass
    each = zip(metrics, _by_cell(old, metrics), _by_cell(new, metrics), strict=True)
    return {metric.name: _contrast(metric, was, now, mass) for metric, was, now in each}


TABLES = dict.fromkeys([Reads.FORECASTS, Reads.STANDING], "Of scores")
FAMILY = Family(TABLES, True, obstacle, estimate, contrasts)
