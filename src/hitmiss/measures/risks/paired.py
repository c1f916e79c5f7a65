"""Differences in metrics of risks, from how each row moves them in both models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hitmiss.counting.blocks import by_block
from hitmiss.counting.tables import Scored
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.risks import Risks
from hitmiss.measures.family import Contrasts, Metrics
from hitmiss.measures.risks.influences import INFLUENCES, moderate
from hitmiss.measures.risks.tables import of_cells
from hitmiss.stats.contrasts import Contrast, Student, student, sum_of_squares


@dataclass(frozen=True)
class AboutIdeal(Student):
    """A difference in a metric that is best at some value, such as a slope of 1."""

    offset: Contrast  # the two models' mean, less that value

    def rise_is_better(self, alpha: float) -> bool | None:
        """The higher of two values is the nearer when their mean is below the ideal."""
        return self.offset.value < 0 if self.offset.p_value < alpha else None


def _by_cell(metric: Metric, own: Scored, table: Risks) -> Floats:
    influence, weight = INFLUENCES[metric.first](metric, table), own.mass.weight
    return by_block(
        lambda at: influence(of_cells(own, own.score[at], own.hit[at], weight[at])), len(weight)
    )


def _contrast(metric: Metric, models: Sequence[Scored], tables: Sequence[Risks]) -> Student | None:
    mass, (was, now) = models[0].mass, (float(metric(table)) for table in tables)
    if math.isnan(now - was):
        return None
    before, after = map(partial(_by_cell, metric), models, tables)
    if not (moderate(before, tables[0]) and moderate(after, tables[1])):
        return None
    # Net benefit moves by whole rows, however alike the models are.
    alone = 0 if metric.ideal is None else sum_of_squares(before, mass)
    change = np.subtract(after, before, out=after)
    test = student("paired delta method", now - was, change, None, 1, mass, alone)
    if metric.ideal is None:
        return test
    change /= 2
    middle = np.add(before, change, out=before)
    offset = student("", (was + now) / 2 - metric.ideal, middle, None, 1, mass)
    return AboutIdeal(**vars(test), offset=offset)


def delta_method(metrics: Metrics, models: Sequence[Scored], tables: Sequence[Risks]) -> Contrasts:
    return {metric.name: _contrast(metric, models, tables) for metric in metrics}
