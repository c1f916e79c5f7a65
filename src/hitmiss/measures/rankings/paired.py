"""Differences in ROC AUC and average precision, from how each row moves them.

For ROC AUC that is the test of DeLong, DeLong and Clarke-Pearson (1988). One sort of each class's
scores gives every row's influence, so the cost is O(n log n).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from hitmiss.counting.blocks import by_block, each, each_block, weighted_sum
from hitmiss.counting.mass import Mass
from hitmiss.counting.ranks import tabulate
from hitmiss.counting.tables import Scored
from hitmiss.formulas.arrays import Bools, Floats, Ints, divide
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.ranking import Ranking, average_precision, roc_auc
from hitmiss.measures.family import Contrasts, Metrics
from hitmiss.measures.rankings.intervals import unbiased
from hitmiss.stats.contrasts import ROUNDING, STEADY_FROM, Student, student

# Each test's name, and what a stray row loses: half of its pairs, or all of its precision.
TESTS = {roc_auc: ("modified DeLong", 0.5), average_precision: ("paired delta method", 1.0)}


@dataclass
class _Sum:
    """A weighted mean of differences over classes, built up one class at a time."""

    influence: Floats  # the derivative by each row's weight
    # Of each class: its table, whether it leans on the positives, and how much on each row.
    leaning: list[tuple[Scored, bool, float]] = field(default_factory=list)
    value: float = 0.0
    total: float = 0.0
    alone: float = 0.0  # about the variance of one model's own value

    def leverage(self, at: slice) -> Floats:
        """How much it leans on each of some rows."""
        parts = (own.if_known((own.hit[at] == side) * by, at) for own, side, by in self.leaning)
        return np.asarray(sum(parts))


def by_score(scored: Scored) -> tuple[Ints, Floats]:
    """Each row's entry in a table of the weight of positives and negatives, highest score first."""
    return tabulate(scored.score, scored.hit, None if scored.mass.uniform else scored.mass.weight)


def _influence(base: Metric, weight: Floats) -> tuple[float, Floats]:
    """A ranking metric, and its derivative by each entry of the table."""
    reached = np.cumsum(weight, axis=1)
    positives, negatives = reached[:, -1]
    value = float(base(Ranking(weight[0], weight[1], reached[1] - weight[1], negatives)))
    if math.isnan(value):
        return value, weight
    if base is roc_auc:
        reached -= weight / 2
        found = np.multiply(reached[::-1], [[-1 / negatives], [1 / positives]])
        found += [[1 - value], [-value]]
        return value, np.divide(found, [[positives], [negatives]], out=found)
    flagged = reached[0] + reached[1]
    flagged[: flagged.searchsorted(0, "right")] = 1  # where nothing is caught either
    precision, pull = reached[0] / flagged, reached  # whose memory serves again
    # A row changes the precision of every positive at or below it.
    pull[0], pull[1] = 1 - precision, -precision
    pull *= weight[0] / flagged
    np.cumsum(pull[:, ::-1], axis=1, out=pull[:, ::-1])
    pull[0] += precision - value
    return value, np.divide(pull, positives, out=pull)


def delong_variance(scored: Scored) -> float:
    """Of one model's ROC AUC on plain rows, from every distinct score."""
    weight = by_score(scored)[1]
    influence = unbiased(_influence(roc_auc, weight)[1], weight.sum(axis=1))
    return float((np.square(influence) * weight).sum())


def _add_class(sums: dict[Metric, _Sum], old: Scored, new: Scored) -> None:
    sides = old.mass.grouped((~old.hit).view(np.uint8), 2)
    sizes = np.nan_to_num(sides.weight * divide(sides.weight, sides.square))
    thinner = int(np.where(sizes > 0, sizes, np.inf).argmin())
    entries, tables = zip(*each(by_score, [old, new], len(old.hit)), strict=True)

    def add(
        shares: dict[Metric, float], change: float, was: Floats, now: Floats, at: slice
    ) -> None:
        influence = now.take(entries[1][at]) - was.take(entries[0][at])
        if sizes[thinner] < 1.5:  # a lone row has no spread, so all that it shows may be chance
            influence += change * (old.hit[at] != bool(thinner)) / sides.weight[thinner]
        for metric, share in shares.items():
            sums[metric].influence[at] += share * old.if_known(influence, at)
            if metric.average == "weighted":  # the supports are drawn by chance too
                sums[metric].influence[at] += change * old.hit[at]

    for base in {metric.base or metric for metric in sums}:
        (was, before), (now, after) = each(partial(_influence, base), tables, len(old.hit))
        if math.isnan(change := now - was):
            continue
        both = sum(
            np.einsum("ij,ij,ij->i", own, own, table)
            for own, table in zip((before, after), tables, strict=True)
        )
        alone = np.nansum(both * divide(sides.square, sides.weight)) / 2
        bessel = unbiased(np.ones((2, 1)), sizes)
        before *= bessel
        after *= bessel
        shares = {
            metric: sides.weight[0] if metric.average == "weighted" else 1.0
            for metric in sums
            if (metric.base or metric) is base
        }
        for metric, share in shares.items():
            sums[metric].value += share * change
            sums[metric].total += share
            sums[metric].alone += share**2 * alone
            sums[metric].leaning.append((old, not thinner, share / sides.weight[thinner]))
        each_block(partial(add, shares, change, before, after), len(old.hit))
        del before, after  # ahead of the next metric's


def _delong(test: Student, influence: Floats, hit: Bools, mass: Mass) -> Student:
    """As published. With few rows of a class that is too bold, so Welch's t replaces the normal."""

    def of_side(side: Bools) -> tuple[float, float]:
        part = weighted_sum(lambda at: np.square(influence[at]) * side[at], mass.rows)
        return weighted_sum(lambda at: side[at].astype(np.float64), mass.rows), part

    rows, parts = np.transpose([of_side(~hit), of_side(hit)])
    if rows.min() < 2 or test.variance <= ROUNDING**2:
        return test
    freedom = 1 / float((np.square(parts / test.variance) / (rows - 1)).sum())
    welch = replace(test, error=math.sqrt(test.variance), freedom=freedom)
    return welch.beside("DeLong", test.variance, math.inf, rows.min() >= STEADY_FROM)


def delta_method(
    metrics: Metrics, olds: Sequence[Scored], news: Sequence[Scored], mass: Mass
) -> Contrasts:
    """The mean over the tables. A pooled one holds each of the rows of `mass` several times."""
    sums = {metric: _Sum(np.zeros(len(olds[0].mass))) for metric in metrics}
    for old, new in zip(olds, news, strict=True):
        _add_class(sums, old, new)
    found: Contrasts = dict.fromkeys(metric.name for metric in metrics)
    for metric, total in sums.items():
        if not total.total:
            continue
        value = total.value / total.total
        # Only the shape of the leverage counts, and not its scale.
        influence, leverage = (
            by_cell if len(by_cell) == len(mass) else by_cell.reshape(-1, len(mass)).sum(axis=0)
            for by_cell in (total.influence, by_block(total.leverage, len(total.influence)))
        )
        influence /= total.total
        if metric.average == "weighted":
            influence -= value * sum(old.hit for old in olds) / total.total
        name, reach = TESTS[metric.base or metric]
        test = student(name, value, influence, leverage, reach, mass, total.alone / total.total**2)
        if metric is roc_auc and mass.plain:
            test = _delong(test, influence, olds[0].hit, mass)
        found[metric.name] = test
    return found
