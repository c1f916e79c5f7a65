"""Intervals for a mean of amounts, such as money lost, of which a few rows can make up the most."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammainccinv, gammaincinv

from hitmiss.counting.mass import Mass
from hitmiss.counting.sums import scaled
from hitmiss.counting.tables import Sums
from hitmiss.formulas.arrays import Floats, Ints, divide, group_sum
from hitmiss.stats import design
from hitmiss.stats.contrasts import LEAST_ERROR, Contrast
from hitmiss.stats.influence import widening
from hitmiss.stats.means import Moments

METHOD = "modified gamma"
TAIL = 3.0  # the longest tails make the imagined amount this many times larger again
SMALLEST_P = 1e-100


@dataclass(frozen=True)
class Stakes:
    """By cell: an amount that each row has, of which it pays some multiple."""

    mass: Mass
    moments: Floats  # (7, cells), as in `Sums`
    kind: Ints  # rows of a kind, such as a true class, have like amounts
    most: Floats  # the largest multiple that a row could pay

    def paying(self, times: Floats) -> Moments:
        return Moments.of(Sums(self.mass, scaled(self.moments, values=times)))

    def _sizes(self, times: Floats) -> tuple[Floats, Floats, Floats]:
        """By kind: the effective number of payments, their mean size as weighted by size, and as
        weighted by squared size. The last lies near the largest."""
        sums = group_sum(self.kind, scaled(self.moments, values=times), int(self.kind.max()) + 1)
        first, second, third = sums[[0, 2, 6]]
        usual, large = (np.nan_to_num(divide(a, b)) for a, b in ((second, first), (third, second)))
        return np.nan_to_num(divide(first, usual)), usual, large

    def unseen(self, times: Floats, clustering: float) -> float:
        """How far one more payment might move the mean. While few were seen, it is as large as
        those that were at stake, and comes with the rest of its cluster."""
        seen, _, large = self._sizes(times)
        _, usual, worst = self._sizes(self.most)
        tail = 1 - np.nan_to_num(divide(usual, worst), nan=1).clip(0, 1)
        size = (seen * large + design.DOUBT * worst) / (seen + design.DOUBT) * (1 + TAIL * tail)
        if (mass := self.mass).fold is not None:
            rows, paid = (np.bincount(self.kind, mass.rows * kept) for kept in (1, times > 0))
            together = np.maximum(rows / design.effective_clusters(mass), clustering)
            size *= (paid + together) / (paid / clustering + 1)
        return float(size.max() / mass.weight.sum())


@dataclass(frozen=True)
class MeanAmount:
    """A mean of payments that are 0 or more."""

    value: float
    variance: float
    unseen: float
    freedom: float

    @classmethod
    def of(cls, stakes: Stakes, times: Floats) -> "MeanAmount":
        m = stakes.paying(times)
        variance = _variance(m, stakes.mass)
        clustering = variance / m.by_row if m.by_row and stakes.mass.fold is not None else 1
        # Rows that all paid alike show no variance, yet the next may pay nothing.
        variance = max(variance, (LEAST_ERROR * m.mean / design.effective_rows(stakes.mass)) ** 2)
        return cls(m.mean, variance, stakes.unseen(times, clustering), m.units - 1)

    def bounds(self, alpha: float) -> tuple[float, float]:
        """Fay and Feuer's (1997) gamma limits. The upper one imagines a further payment."""
        variance = self.variance * widening(1 - max(alpha, 1e-12), self.freedom)
        low = _gamma(self.value, variance, alpha / 2)
        high = _gamma(self.value + self.unseen, variance + self.unseen**2, alpha / 2, upper=True)
        return min(low, self.value), max(high, self.value)


def _variance(m: Moments, mass: Mass) -> float:
    units = design.effective_rows(mass) if mass.fold is None else design.effective_clusters(mass)
    return float(max(m.second * units / max(units - 1, 0.5), m.by_row))


def _gamma(mean: float, variance: float, tail: float, upper: bool = False) -> float:
    if not (mean > 0 and variance > 0):
        return mean
    scale = variance / mean
    return float((gammainccinv if upper else gammaincinv)(mean / scale, tail)) * scale


@dataclass(frozen=True)
class AmountChange(Contrast):
    """What is paid more on some rows, less what is saved on others. The limits of the two are
    added in squares (Zou and Donner 2008)."""

    rise: MeanAmount
    fall: MeanAmount

    @classmethod
    def of(
        cls, stakes: Stakes, change: Floats, limits: tuple[Floats, Floats] | None = None
    ) -> "AmountChange":
        """`change` is by cell, in the multiple that is paid. `limits` are the most by which that
        could rise and fall, if not by all that is at stake."""
        rise, fall = (
            MeanAmount.of(replace(stakes, most=most), np.maximum(sign * change, 0))
            for sign, most in zip((1, -1), limits or (stakes.most, stakes.most), strict=True)
        )
        variance = _variance(stakes.paying(change), stakes.mass)
        # The two may move against each other, most of all from cluster to cluster.
        apart = rise.variance + fall.variance
        more = max(variance / apart, 1) if apart else 1
        rise, fall = (replace(side, variance=side.variance * more) for side in (rise, fall))
        method = design.method_name(f"paired {METHOD}", stakes.mass)
        step = max(rise.unseen, fall.unseen)
        return cls(rise.value - fall.value, method, variance, step, rise, fall)

    def bounds(self, alpha: float) -> tuple[float, float]:
        rise, fall = (np.subtract(s.bounds(alpha), s.value) for s in (self.rise, self.fall))
        return self.value - math.hypot(rise[0], fall[1]), self.value + math.hypot(rise[1], fall[0])

    @property
    def p_value(self) -> float:
        low, high = math.log(SMALLEST_P), 0.0
        for _ in range(40):
            middle = (low + high) / 2
            least, most = self.bounds(math.exp(middle))
            low, high = (middle, high) if least <= 0 <= most else (low, middle)
        return math.exp(high)
