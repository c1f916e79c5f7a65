"""Paired tests of a difference. Each interval agrees with its p-value."""

import math
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import betainc, ndtr, ndtri, stdtr, stdtrit

from hitmiss.counting.blocks import weighted_sum
from hitmiss.counting.mass import Mass
from hitmiss.formulas.arrays import Floats
from hitmiss.stats import design
from hitmiss.stats.design import last_true
from hitmiss.stats.proportions import wilson

KNOTS = 41
TAIL_DRAWS = 10  # a quantile with fewer draws beyond it is extrapolated
FAR = 40.0  # standard errors at which a p-value underflows
# Models that never differ get an interval of three unseen rows at 95%, as in the rule of three.
LEAST_ERROR = 3 / 1.96
ROUNDING = 1e-14
STEADY_FROM = 30  # rows behind a variance, from which a published test keeps its size
LEAST_UNLIKE = 1e-3  # so that the noise of floating point is never a difference


@dataclass(frozen=True)
class Contrast(ABC):
    """A metric of the challenger minus that of the reference."""

    value: float
    method: str
    variance: float  # as seen in the rows
    step: float  # how far one more disagreement would move the value

    @property
    @abstractmethod
    def p_value(self) -> float:
        """Two-sided, of no difference."""

    @abstractmethod
    def bounds(self, alpha: float) -> tuple[float, float]:
        """An interval that leaves out 0 just when `p_value` is below `alpha`."""

    def published(self, exact: bool) -> "Contrast":
        """The test as its authors gave it, if there is such a one."""
        return self


def _tail(wins: float, losses: float, chance: float, tie: float) -> float:
    """The chance of more wins than were seen, plus `tie` times that of just as many."""
    at_least = betainc(wins, losses + 1, chance) if wins else 1.0
    more = betainc(wins + 1, losses, chance) if losses else 0.0
    return float(tie * at_least + (1 - tie) * more)


@dataclass(frozen=True)
class McNemar(Contrast):
    """The mid-p test (Fagerland, Lydersen and Laake 2013) of two shares of the same rows."""

    gains: float
    losses: float
    rows: float
    tie: float = 0.5  # 1 makes it the exact test

    @classmethod
    def of(cls, gains: float, losses: float, rows: float) -> "McNemar":
        value = (gains - losses) / rows
        variance = max((gains + losses) / rows - value**2, 0) / rows
        return cls(value, "mid-p McNemar", variance, 1 / rows, gains, losses, rows)

    @property
    def p_value(self) -> float:
        fewer, more = sorted((self.gains, self.losses))
        return 1.0 if fewer == more else min(2 * _tail(more, fewer, 0.5, self.tie), 1)

    def published(self, exact: bool) -> Contrast:
        if exact:
            return replace(self, method="exact McNemar", tie=1)
        return replace(Tango(**vars(self)), method="McNemar, with Tango's interval")

    def bounds(self, alpha: float) -> tuple[float, float]:
        """The difference is the share of rows that differ, times how far they lean one way.

        Wilson's limits for the first and mid-p limits for the second are added in squares.
        """
        differing = self.gains + self.losses
        share = differing / self.rows
        least, most = map(float, wilson(differing, self.rows, 1 - alpha))

        def lower(wins: float, losses: float) -> float:
            low = last_true(lambda p: _tail(wins, losses, p, self.tie) < alpha / 2, 0, 1)
            lean, value = 2 * low - 1, (wins - losses) / self.rows
            return value - math.hypot(
                value - share * lean, lean * (share - (least if lean > 0 else most))
            )

        return lower(self.gains, self.losses), -lower(self.losses, self.gains)


@dataclass(frozen=True)
class Tango(McNemar):
    """McNemar's (1947) chi-squared test, and the score interval that inverts it (Tango 1998)."""

    def _score(self, wins: float, losses: float, difference: float) -> float:
        rows, spread = self.rows, difference * (1 - difference)
        half = (wins + losses - (2 * rows - wins + losses) * difference) / (4 * rows)
        lost = half + math.sqrt(max(half * half + losses * spread / (2 * rows), 0))
        error = math.sqrt(max(rows * (2 * lost + spread), ROUNDING))
        return (wins - losses - rows * difference) / error

    @property
    def p_value(self) -> float:
        return float(2 * ndtr(-abs(self._score(self.gains, self.losses, 0))))

    def bounds(self, alpha: float) -> tuple[float, float]:
        def lower(wins: float, losses: float) -> float:
            return last_true(lambda d: self._score(wins, losses, d) > -ndtri(alpha / 2), -1, 1)

        return lower(self.gains, self.losses), -lower(self.losses, self.gains)


@dataclass(frozen=True)
class Student(Contrast):
    """A difference over its standard error. With infinite `freedom` it is a z-test."""

    error: float
    freedom: float
    _: KW_ONLY
    rivals: tuple[float, ...] = ()  # other estimates, where the bias is in doubt. All have to agree
    textbook: "Student | None" = field(default=None, repr=False)

    def beside(self, name: str, variance: float, freedom: float, preferred: bool) -> "Student":
        """With the published test that it modifies; or that one, where it is `preferred`."""
        if variance <= ROUNDING**2:
            return self
        textbook = replace(self, method=name, error=math.sqrt(variance), freedom=freedom)
        return textbook if preferred else replace(self, textbook=textbook)

    def published(self, exact: bool) -> Contrast:
        return self.textbook or self

    @property
    def p_value(self) -> float:
        low, high = self._span
        return float(2 * stdtr(self.freedom, -max(low, -high, 0) / self.error))

    def bounds(self, alpha: float) -> tuple[float, float]:
        reach = float(-stdtrit(self.freedom, alpha / 2)) * self.error
        return self._span[0] - reach, self._span[1] + reach

    @property
    def _span(self) -> tuple[float, float]:
        return min((self.value, *self.rivals)), max((self.value, *self.rivals))


def sum_of_squares(values: Floats, mass: Mass) -> float:
    """The variance that an influence gives, if the rows are independent."""
    return weighted_sum(lambda cells: np.square(values[cells]), mass.square)


def student(
    name: str,
    value: float,
    influence: Floats,
    leverage: Floats | None,
    reach: float,
    mass: Mass,
    alone: float = 0,
) -> Student:
    """The t-test of a difference, from its derivative by each cell's weight.

    `leverage` is how much it leans on each cell, unless on all alike. `reach` is how far one unseen
    row's own value might differ between the models. Models that are alike on the rows seen are
    taken to be so on that one too, going by how the variance of the difference compares with that
    of one model `alone`.
    """

    def shares(cells: slice) -> Floats:
        """What a row of each cell adds to the variance or, with clusters, what a cluster does."""
        if mass.fold is not None:
            return np.asarray(by_cluster[cells])
        squares, rows = np.square(influence[cells]), mass.rows[cells]
        return squares if mass.uniform else squares * (mass.square[cells] / (rows + (rows == 0)))

    by_row, times = sum_of_squares(influence, mass), mass.rows
    if ROUNDING**2 < by_row < alone:
        reach *= max(math.sqrt(by_row / alone), LEAST_UNLIKE)
    if leverage is None:
        count = design.effective_rows(mass)
    else:
        leaning = weighted_sum(lambda cells: leverage[cells], mass.weight)
        count = leaning * (leaning / sum_of_squares(leverage, mass))
    variance, step = by_row, reach / count
    if mass.fold is not None:
        count = design.effective_clusters(mass, leverage)
        by_cluster = np.square(mass.by_fold(influence)) * count / max(count - 1, 0.5)
        variance, times = float(by_cluster.sum()), np.ones(len(by_cluster))
        # Whole clusters are taken to differ at once, until enough rows have been seen to differ.
        doubt = design.DOUBT * step**2
        step += (reach / count - step) * doubt / (doubt + by_row)
    error = max(math.sqrt(variance), LEAST_ERROR * step)
    # Satterthwaite's (1946) degrees of freedom: few, where a few rows make up the variance.
    mean = variance / times.sum()
    unsteady = weighted_sum(lambda cells: np.square((shares(cells) - mean) / error**2), times)
    freedom = max(1 / max(unsteady / 2, 1 / max(count - 1, 1)), 1)
    value = value if abs(value) > ROUNDING else 0.0
    return Student(value, design.method_name(name, mass), variance, step, error, freedom)


@dataclass(frozen=True)
class Resampled(Contrast):
    """A difference read from the quantiles of its draws."""

    draws: Floats

    @cached_property
    def _knots(self) -> tuple[Floats, Floats]:
        """Normal scores, and the draws' quantiles there."""
        ordered = np.sort(self.draws)
        edge = -ndtri(TAIL_DRAWS / len(ordered))
        scores = np.linspace(-edge, edge, KNOTS)
        quantiles = np.interp(ndtr(scores) * len(ordered) - 0.5, np.arange(len(ordered)), ordered)
        # Each tail goes on as steeply as it ended, and is never lighter than a normal one.
        outer = KNOTS // 6
        rises = quantiles[outer] - quantiles[0], quantiles[-1] - quantiles[-1 - outer]
        slopes = np.maximum(np.array(rises) / (scores[outer] - scores[0]), ordered.std())
        low, high = quantiles[[0, -1]] + slopes * [edge - FAR, FAR - edge]
        return np.r_[-FAR, scores, FAR], np.r_[low, quantiles, high]

    @property
    def p_value(self) -> float:
        scores, quantiles = self._knots
        return float(2 * ndtr(-abs(np.interp(0, quantiles, scores)))) if self.value else 1.0

    def bounds(self, alpha: float) -> tuple[float, float]:
        low, high = np.interp(ndtri([alpha / 2, 1 - alpha / 2]), *self._knots).tolist()
        return low, high
