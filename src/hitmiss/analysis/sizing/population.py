"""Rows that stand for a population, and new samples from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hitmiss.counting.mass import Mass
from hitmiss.counting.part import FOLDS
from hitmiss.counting.sets import LabelSets
from hitmiss.counting.tables import Evidence, Scored
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.formulas.metric import Metric
from hitmiss.measures.registry import needs_scores
from hitmiss.stats.sample_size import LARGEST

FEW_CELLS = 5_000  # with no more than these, a sample of any size is quick to judge
LARGE_PILOT = 20_000  # independent units, whose own luck hardly moves a width
# A larger sample is simulated at these rows, or at these rows of its rarest class.
MOST_ROWS, MOST_OF_A_CLASS = 10_000, 500

Models = tuple[Evidence, ...]  # one, or the reference and a challenger on the same cells


def mass_of(model: Evidence) -> Mass:
    return (model.decisions or next(iter(model.scored.values()))).mass


def _taken(model: Evidence, cells: Ints, mass: Mass) -> Evidence:
    def scores(table: Scored) -> Scored:
        drawn = replace(table, score=table.score[cells], hit=table.hit[cells], mass=mass)
        return drawn if table.known is None else drawn.only(table.known[cells])

    if (table := model.decisions) is None:
        scored = {place: scores(own) for place, own in model.scored.items()}
        return replace(
            model,
            whole=model.whole and mass,
            scored=scored,
            top_label=model.top_label and scores(model.top_label),
        )
    if isinstance(table, LabelSets):
        table = table.take(cells, mass)
    else:
        table = replace(table, truth=table.truth[cells], pred=table.pred[cells], mass=mass)
    return replace(model, decisions=table)


def _repeated(mass: Mass, times: Floats, rng: np.random.Generator) -> Mass:
    """So many rows of each cell. A cell knows only the mean and the variance of its rows' weights,
    so they are taken to follow a gamma distribution."""
    if not mass.weighted:
        return Mass.of_counts(times)
    mean = mass.weight / mass.rows
    spread = np.maximum(mass.square / np.maximum(mass.weight * mean, 1e-300) - 1, 1e-12)
    weight = rng.gamma(times / spread, mean * spread)
    return Mass(times, weight, weight**2 * (1 + spread) / (times + spread), True)


@dataclass(frozen=True)
class Population:
    """It is sampled by the row, or by the cluster if it has those: either is a unit."""

    models: Models
    rarest: float  # the share of the rows that are of the rarest class

    @classmethod
    def of(cls, models: Sequence[Evidence], metric: Metric, rarest: float) -> "Population":
        """With only the tables that the metric reads, which share their cells."""
        if needs_scores(metric):
            return cls(tuple(replace(model, decisions=None) for model in models), rarest)
        return cls(tuple(replace(model, scored={}, top_label=None) for model in models), rarest)

    @property
    def mass(self) -> Mass:
        return mass_of(self.models[0])

    @cached_property
    def _units(self) -> Floats:
        """How many units each cell, or each fold, holds."""
        fold = self.mass.fold
        return self.mass.rows if fold is None else np.minimum(np.bincount(fold), 1.0)

    @cached_property
    def _reached(self) -> Floats:
        return np.cumsum(self._units)

    @cached_property
    def _cells_by_fold(self) -> tuple[Ints, Ints]:
        """The cells in the order of their folds, and where each fold starts."""
        assert self.mass.fold is not None
        return np.argsort(self.mass.fold), np.append(0, np.cumsum(np.bincount(self.mass.fold)))

    @property
    def units(self) -> float:
        return float(self._reached[-1])

    @property
    def most(self) -> int:
        """The most units that are worth simulating."""
        if self.mass.fold is None and len(self.mass) <= FEW_CELLS:
            return LARGEST
        rows = max(MOST_ROWS, MOST_OF_A_CLASS / self.rarest)
        return max(round(rows * self.units / self.mass.rows.sum()), FOLDS // 4)

    @property
    def understatement(self) -> float:
        """The factor by which resampling few clusters understates a width. For normal totals, the
        variance to expect is (m - 1) / (m - 3) of that seen; resampling gives (m - 1) / (m + 1).
        Clusters' errors are skewed, and a pilot tends to lack the worst, so that is applied twice.
        """
        return 1 if self.mass.fold is None else (self.units + 1) / (self.units - 3)

    def _chosen(self, size: int, rng: np.random.Generator, unsure: bool) -> tuple[Ints, Ints]:
        """The cells or folds that were drawn, and how many times each."""
        units, reached = self._units, self._reached
        if unsure and self.units < LARGE_PILOT:
            reached = np.cumsum(units := rng.gamma(units))
        if size < len(units):
            places = reached.searchsorted(np.sort(rng.random(size)) * reached[-1], "right")
            return np.unique(places, return_counts=True)
        times = rng.multinomial(size, units / units.sum())
        return np.flatnonzero(times), times[times > 0]

    def sample(self, size: int, rng: np.random.Generator, unsure: bool = False) -> Models:
        """`unsure` allows for these rows being a sample themselves: each draw is then from another
        population that they may have come from, by Rubin's (1981) Bayesian bootstrap."""
        cells, times = self._chosen(size, rng, unsure)
        if self.mass.fold is None:
            mass = _repeated(self.mass.take(cells), times.astype(np.float64), rng)
        else:
            (order, starts), folds = self._cells_by_fold, rng.permutation(np.repeat(cells, times))
            lengths = starts[folds + 1] - starts[folds]
            cluster = np.repeat(np.arange(size), lengths)
            cells = order[
                (starts[folds + 1] - np.cumsum(lengths))[cluster] + np.arange(len(cluster))
            ]
            mass = replace(self.mass.take(cells), fold=cluster % FOLDS)
        return tuple(_taken(model, cells, mass) for model in self.models)
