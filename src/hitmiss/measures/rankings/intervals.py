"""Intervals for ROC AUC, average precision and their averages over classes.

Each is Wilson's interval on the number of trials that the linearised variance is worth. For ROC
AUC that variance is DeLong's (DeLong, DeLong and Clarke-Pearson 1988). Its rate of change is
unknown where a sample holds few mistakes, so a stray row is imagined beside those that were seen.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hitmiss.counting.mass import Mass
from hitmiss.counting.ordered import Bins
from hitmiss.counting.tables import Evidence, Scored
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, divide
from hitmiss.formulas.averages import mean_of_defined
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.ranking import average_precision, roc_auc
from hitmiss.measures.family import Estimates, Metrics, bounded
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
    own = np.nan_to_num(divide(bins.square[0], found))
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
    left_out = np.nan_to_num(divide(np.cumsum(bins.square, axis=1), reached))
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


def _estimate(
    value: float, parts: Sequence[ClassPart], variance: float, base: Metric, confidence: float
) -> Estimate:
    """`variance` is what it would be without clusters."""
    mass = Mass.joined([part.bins.cells for part in parts])
    if reason := design.withheld(mass):
        return Estimate(value, reason=reason)
    # A stray row falls in one class, by the classes' shares.
    steps = np.sqrt(np.sum([part.share**3 * part.linear.steps**2 for part in parts], axis=0))
    variances = np.concatenate([part.variances for part in parts])
    by_row, seen = float(variances.sum()), variance
    if by_row > 0:  # Satterthwaite's degrees of freedom
        freedom = np.maximum(np.concatenate([part.linear.freedom for part in parts]), 1)
        variance *= widening(confidence, 1 / (np.square(variances / by_row) / freedom).sum())
    if mass.fold is not None:
        influence = np.concatenate([by_cell(part.influence, part.bins) for part in parts])
        seen = float(np.square(mass.by_fold(influence)).sum())
        count = design.effective_clusters(mass, np.concatenate([_leverage(part) for part in parts]))
        steady = design.steadiness(mass, 1)
        variance = float(
            design.clustered_variance(value, variance, seen, count, confidence, steady)
        )
    effect = design_effect(seen, by_row, float(steps[0]), mass)
    bias = sum(part.share * part.linear.bias for part in parts) * effect
    centre = min(max(value - bias, value / 2), (1 + value) / 2)
    if centre < value:  # the bias grows with 1 - value, so taking it off adds to the noise
        variance *= (1 + (value - centre) / (1 - centre)) ** 2
    fall, rise = np.array([centre, 1 - centre]) * np.minimum(steps * effect, 1)
    share = Share(np.asarray(centre), np.asarray(variance), fall, rise, parts[0].linear.strays)
    low, high = map(float, share.bounds(confidence))
    return bounded(base, value, low, high, design.method_name(LINEARISED[base][1], mass))


def _leverage(part: ClassPart) -> Floats:
    """Each cell's part in the smaller of the two sides, whose clusters limit the precision."""
    leverage, side = np.zeros(part.influence.shape), part.linear.sizes.argmin()
    leverage[side] = np.nan_to_num(divide(part.share, part.bins.weight[side].sum()))
    return by_cell(leverage, part.bins)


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
    evidence: Evidence, tables: Sequence[Scored], metrics: Metrics, confidence: float
) -> Estimates:
    """Metrics of the same tables: one class's, a pool, or every class's. They share one pass."""
    linear = {
        base: {
            index: LINEARISED[base][0](table.ordered.bins)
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
        m.name: _estimate(value, list(parts.values()), variance, m.base or m, confidence)
        if parts
        else Estimate(None, reason=m.undefined)
        for m, (value, parts), variance in zip(metrics, averages, variances, strict=True)
    }
