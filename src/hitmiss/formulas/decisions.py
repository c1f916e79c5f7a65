"""What acting on predictions brings: how many rows are flagged, how rich they are, the cost."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from hitmiss.formulas.arrays import Floats, Ratio, divide
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.metric import Metric, Reads, metric
from hitmiss.formulas.rates import precision

LARGEST_RATIO = 1e100  # stands for that of a row which it costs nothing to flag


def at_prevalence(c: Counts, prevalence: float | None) -> Counts:
    """Bayes' theorem: the same recall and specificity, with this share of the rows positive."""
    if prevalence is None:
        return c
    scales = divide(prevalence, c.positives), divide(1 - prevalence, c.negatives)
    return Counts(*(cell * scales[place % 2] for place, cell in enumerate(c.cells())))


burden = partial(metric, Reads.CLASS, higher_is_better=False)


@burden()
def flagged(c: Counts) -> Ratio:
    """The share of all rows that are flagged positive."""
    return Ratio(c.flagged, c.total)


@burden(title="false alarms per 1,000", range=(0, 1000))
def false_alarms_per_1000(c: Counts) -> Ratio:
    """Of every 1,000 rows, how many are flagged wrongly."""
    return Ratio(1000 * c.fp, c.total)


@metric(Reads.CLASS, range=(0, math.inf), undefined="no row is positive, or none was flagged")
def lift(c: Counts) -> Ratio:
    """How many times richer in positives the flagged rows are than all rows."""
    return Ratio(precision(c), divide(c.positives, c.total))


@burden()
def cost(c: Counts, false_alarm: float = 1, miss: float = 1) -> Ratio:
    """The mean cost of a row. A wrong answer, or none, costs 1 unless costs are given."""
    return Ratio(false_alarm * c.not_cleared + miss * c.missed, c.total)


def cost_at(false_alarm: float, miss: float) -> Metric:
    """`cost`, with these costs of the two kinds of mistake."""
    formula = partial(cost.formula, false_alarm=false_alarm, miss=miss)
    return replace(cost, formula=formula, range=(0, max(false_alarm, miss)))


# `cost` under the prices in `Evidence`, for `measures.decisions.priced`. Counts do not give it.
PRICED_COST = replace(
    cost,
    formula=lambda c: np.full(c.tp.shape[:-1], np.nan),
    reads=Reads.CLASSES,
    range=(0, math.inf),
    variant_of=cost,
)


def is_priced(metric: Metric) -> bool:
    return metric.variant_of is cost


def loss_ratio(probability: Floats, false_alarm: Floats | float, miss: Floats | float) -> Floats:
    """The expected cost of letting a row pass, over that of flagging it (Elkan 2001)."""
    with np.errstate(over="ignore"):
        ratio = divide(probability * miss, (1 - probability) * false_alarm)
    return np.minimum(np.nan_to_num(ratio, nan=LARGEST_RATIO), LARGEST_RATIO)


def net_benefit(c: Counts, odds: Floats) -> Floats:
    """Catches per row, less false alarms that count `odds` each (Vickers and Elkin 2006)."""
    return divide(c.tp - np.where(c.fp > 0, odds, 0) * c.fp, c.total)
