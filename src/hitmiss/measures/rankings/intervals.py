"""Intervals for ROC AUC, average precision and their averages over classes.

Each is Wilson's interval on the number of trials that the linearised variance is worth. For ROC
AUC that variance is DeLong's (DeLong, DeLong and Clarke-Pearson 1988). Its rate of change is
unknown where a sample holds few mistakes, so a stray row is imagined beside those that were seen.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hitmiss.counting.mass import Mass
from hitmiss.counting.ordered import Bins, Ordered
from hitmiss.counting.stack import Stack
from hitmiss.counting.tables import Evidence, Scored
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, divide
from hitmiss.formulas.averages import mean_of_defined
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.ranking import average_precision, roc_auc
from hitmiss.measures.family import Estimates, Metrics, all_bounded, withholding
from hitmiss.stats import design
from hitmiss.stats.influence import (
    Term,
    across_classes,
    as_independent,
    by_cell,
    design_effect,
    hidden_weight,
    side_sizes,
    widening,
)
from hitmiss.stats.proportions import Share


@dataclass(frozen=True)
class Linear:
    """A statistic of one class's ranking, to first order."""

    influence: Floats  # (2, bins)
    sizes: Floats  # the effective numbers of positives and of negatives
    freedom: Floats  # of each side's variance
    steps: Floats  # the parts of the way to 0, and to 1, that one stray row would take it
    strays: int = 1  # how many kinds of stray row there are
    bias: float = 0


def unbiased(influence: Floats, sizes: Floats) -> Floats:
    """With Bessel's correction, n / (n - 1), for the positives and for the negatives."""
    return np.asarray(influence * np.sqrt(sizes / np.maximum(sizes - 1, 0.5))[:, None])


def _roc_auc(bins: Bins) -> Linear:
    totals, sizes = bins.weight.sum(axis=1, keepdims=True), side_sizes(bins)
    above = (np.cumsum(bins.weight, axis=1) - bins.weight / 2) / totals
    placements = np.stack([1 - above[1], above[0]])
    centre = placements[0] @ bins.weight[0] / totals[0]
    # A stray row falls anywhere in the other side, so it loses half of its pairs.
    positives = sizes[0] / np.array([hidden_weight(bins), 1])
    steps = 0.5 / (np.minimum(positives, sizes[1]).clip(1) - 0.5)
    return Linear(unbiased((placements - centre) / totals, sizes), sizes, sizes - 1, steps)


def _precision_bias(bins: Bins) -> float:
    """The bias of average precision, to second order."""
    found, squares = bins.weight[0], np.cumsum(bins.square, axis=1)
    caught, alarms = np.cumsum(bins.weight, axis=1)
    flagged, total = caught + alarms, caught[-1]
    precision, share = caught / flagged, found / total
    # Each positive counts itself among the rows flagged. What are the others?
    own = np.fmax(divide(bins.square[0], found), 0)
    rest = flagged - own
    alone = rest <= 1e-9 * flagged
    neighbour = bins.weight[1, :2].sum() / max(rest[:2][-1], 1e-9 * flagged[0])
    false = np.where(alone, neighbour, alarms / np.where(alone, 1, rest)).clip(0, 1)
    counting_itself = own * (false / flagged - (1 - precision) * precision / total)
    # A ratio of weighted sums is biased too, where one side's rows are the heavier.
    of_ratio = (precision * squares[1] - (1 - precision) * squares[0]) / flagged**2
    return float(share @ (counting_itself + of_ratio))


def _average_precision(bins: Bins) -> Linear:
    """With the jackknife's influence (Tukey 1958): a derivative understates the top few rows'."""
    found, sizes, reached = bins.weight[0], side_sizes(bins), np.cumsum(bins.weight, axis=1)
    caught, flagged, total = reached[0], reached.sum(axis=0), reached[0, -1]
    precision, share = caught / flagged, found / total
    # Leaving a row out changes the precision of every other positive at or below it.
    left_out = np.fmax(divide(np.cumsum(bins.square, axis=1), reached), 0)
    pull = np.stack([1 - precision, -precision]) * share
    pull /= np.maximum(flagged - left_out, 1e-9 * flagged)
    influence = np.cumsum(pull[:, ::-1], axis=1)[:, ::-1]
    itself = np.nan_to_num(divide(bins.square[0], found * found))
    influence[0] += (precision - share @ precision) / total - pull[0] * itself
    # A stray row is a positive at the bottom, or a negative among the positives. Where negatives
    # are the heavier, one of them spoils the precision of many: it is put in the upper half.
    lumps = reached[:, -1] / sizes
    extra, credit = max(lumps[1] - lumps[0], 0), share * precision / (share @ precision)
    spoiled = (credit * (1 + np.cumsum(credit)) / 2) @ (extra / (flagged + extra))
    steps = np.array([spoiled, 0]) + 1 / sizes[0]
    # Only the negatives that rank among the positives have a say.
    freedom = np.minimum(sizes, sizes[0]) - 1
    return Linear(unbiased(influence, sizes), sizes, freedom, steps, 2, _precision_bias(bins))


LINEARISED: dict[Metric, tuple[Callable[[Bins], Linear], str]] = {
    roc_auc: (_roc_auc, "modified Wilson on DeLong's variance"),
    average_precision: (_average_precision, "bias-corrected score interval"),
}


def _linear(base: Metric, ordered: Ordered) -> Linear:
    """It serves both the class's own interval and those of the averages."""
    if (key := f"linear {base.name}") not in ordered.derived:
        ordered.derived[key] = LINEARISED[base][0](ordered.bins)
    found: Linear = ordered.derived[key]
    return found


@dataclass(frozen=True)
class ClassPart:
    """One class's part in an average. A class by itself is an average of one."""

    bins: Bins
    linear: Linear
    share: float
    influence: Floats  # on the average

    @property
    def variances(self) -> Floats:
        """From the positives, and from the negatives."""
        return np.asarray((np.square(self.influence) * self.bins.square).sum(axis=1))


class ClassMean(NamedTuple):
    """An average over classes, with all that its interval needs."""

    value: float
    mass: Mass
    variance: float  # what it would be without clusters
    by_row: float  # and if no row fed two classes
    freedom: float
    bias: float
    steps: Floats
    strays: int
    clustered: Floats | None  # with clusters: each cell's influence, and its leverage

    @classmethod
    def of(cls, value: float, parts: Sequence[ClassPart], variance: float) -> "ClassMean":
        mass = (
            Mass.joined([part.bins.cells for part in parts]) if parts[1:] else parts[0].bins.cells
        )
        # A stray row falls in one class, by the classes' shares.
        steps = np.sqrt(sum(part.share**3 * part.linear.steps**2 for part in parts))
        variances = np.concatenate([part.variances for part in parts])
        by_row, freedom, clustered = float(variances.sum()), math.inf, None
        if by_row > 0:  # Satterthwaite's degrees of freedom
            each = np.maximum(np.concatenate([part.linear.freedom for part in parts]), 1)
            freedom = 1 / (np.square(variances / by_row) / each).sum()
        if mass.fold is not None:
            cells = [by_cell(np.array([p.influence, _leverage(p)]), p.bins) for p in parts]
            clustered = np.concatenate(cells, axis=1)
        bias, strays = sum(part.share * part.linear.bias for part in parts), parts[0].linear.strays
        return cls(value, mass, variance, by_row, freedom, bias, steps, strays, clustered)


def _estimates(slices: Sequence[ClassMean], base: Metric, confidence: float) -> list[Estimate]:
    mass = Stack.of([own.mass for own in slices])
    numbers = [(s.value, s.variance, s.by_row, s.freedom, s.bias, *s.steps) for s in slices]
    value, seen, by_row, freedom, bias, *steps = np.array(numbers).T
    if all(reasons := design.each_withheld(mass, len(slices))):
        return withholding(base, value, reasons)
    variance = seen * widening(confidence, freedom)
    if mass.fold is not None:
        influence, leverage = np.hstack([s.clustered for s in slices if s.clustered is not None])
        seen = design.squared(mass.by_fold(influence))
        count, steady = design.effective_clusters(mass, leverage), design.steadiness(mass, 1)
        variance = design.clustered_variance(value, variance, seen, count, confidence, steady)
    effect = design_effect(seen, by_row, steps[0], mass)
    centre = np.clip(value - bias * effect, value / 2, (1 + value) / 2)
    # The bias grows with 1 - value, so taking it off adds to the noise.
    variance = variance * (1 + np.fmax(divide(value - centre, 1 - centre), 0)) ** 2
    fall, rise = np.array([centre, 1 - centre]) * np.minimum(np.array(steps) * effect, 1)
    lows, highs = Share(centre, variance, fall, rise, slices[0].strays).bounds(confidence)
    method = design.method_name(LINEARISED[base][1], mass)
    return all_bounded(base, value, lows, highs, method, reasons)


def _leverage(part: ClassPart) -> Floats:
    """Each bin's part in the smaller of the two sides, whose clusters limit the precision."""
    leverage, side = np.zeros(part.influence.shape), part.linear.sizes.argmin()
    leverage[side] = part.share / (part.bins.weight[side].sum() or math.inf)
    return leverage


def _parts(
    tables: Sequence[Scored], linear: dict[int, Linear], metric: Metric
) -> tuple[float, dict[int, ClassPart]]:
    """The mean over the tables, and the part of each one in which the metric is defined."""
    values = np.array([table.ordered.values[(metric.base or metric).name] for table in tables])
    by_support = metric.average == "weighted"
    counted = np.array([t.ordered.bins.weight[0].sum() if by_support else 1.0 for t in tables])
    mean = mean_of_defined(values, counted)
    value, parts = float(mean.value), {}
    for index, own in linear.items():
        share = float(counted[index] / mean.bottom)
        influence = own.influence * share
        if by_support:  # the supports are drawn by chance too
            influence[0] += (values[index] - value) / mean.bottom
        parts[index] = ClassPart(tables[index].ordered.bins, own, share, influence)
    return min(value, 1.0), parts


def linearised(
    slices: Sequence[tuple[Evidence, Sequence[Scored]]], metrics: Metrics, confidence: float
) -> list[Estimates]:
    """Metrics of the same tables: one class's, a pool, or every class's. They share one pass."""
    averages = [_averages(*own, metrics) if metrics else {} for own in slices]
    found: list[Estimates] = [{} for _ in slices]
    for m in metrics:
        defined = [own[m.name] for own in averages if m.name in own]
        each = iter(_estimates(defined, m.base or m, confidence) if defined else ())
        for out, own in zip(found, averages, strict=True):
            out[m.name] = next(each) if m.name in own else Estimate(None, reason=m.undefined)
    return found


def _averages(
    evidence: Evidence, tables: Sequence[Scored], metrics: Metrics
) -> dict[str, ClassMean]:
    """Of the metrics that are defined."""
    linear = {
        base: {
            index: _linear(base, table.ordered)
            for index, table in enumerate(tables)
            if not math.isnan(table.ordered.values[base.name])
        }
        for base in {metric.base or metric for metric in metrics}
    }
    averages = [_parts(tables, linear[metric.base or metric], metric) for metric in metrics]
    terms = []
    for index, table in enumerate(tables):
        blank = np.zeros(table.ordered.bins.weight.shape)
        influence = [parts[index].influence if index in parts else blank for _, parts in averages]
        if any(index in parts for _, parts in averages):
            terms.append(Term(table, table.ordered.bins, np.stack(influence)))
    variances = sum((as_independent(t.influence, t.bins) for t in terms), np.zeros(len(metrics)))
    if terms and metrics[0].average and tables[0].mass.fold is None:  # a row feeds every class
        if metrics[0].average == "micro":
            terms = [replace(terms[0], scored=scored) for scored in evidence.averaged_scores]
        variances = across_classes(terms, evidence)
    return {
        m.name: ClassMean.of(value, list(parts.values()), variance)
        for m, (value, parts), variance in zip(metrics, averages, variances, strict=True)
        if parts
    }
