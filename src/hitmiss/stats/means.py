"""The spread of a mean over rows, from the sums that were kept of them."""

from dataclasses import dataclass

import numpy as np

from hitmiss.counting.mass import PerTable
from hitmiss.counting.tables import Sums


@dataclass(frozen=True)
class Moments:
    """A mean, with sums of powers of the influences on it of its independent units."""

    mean: PerTable
    by_row: PerTable  # the squares, if rows were the units
    second: PerTable
    third: PerTable
    units: PerTable  # effective ones for a variance, which leans on heavy ones more than a mean

    @classmethod
    def of(cls, sums: Sums) -> "Moments":
        mass = sums.mass
        total = mass.weight.sum()
        wx, w2x, w2x2, w3, w3x, w3x2, w3x3 = sums.moments.sum(axis=1)
        mean = float(wx / total)
        by_row = max((w2x2 - 2 * mean * w2x + mean**2 * mass.square.sum()) / total**2, 0)
        if mass.fold is None:
            third = (w3x3 - 3 * mean * w3x2 + 3 * mean**2 * w3x - mean**3 * w3) / total**3
            return cls(mean, by_row, by_row, third, _units(mass.square.sum(), w3))
        totals = np.bincount(mass.fold, sums.moments[0] - mean * mass.weight) / total
        sizes = mass.by_fold() / total
        units = _units(sizes @ sizes, (sizes**3).sum())
        return cls(mean, by_row, totals @ totals, (totals**3).sum(), units)


def _units(squares: float, cubes: float) -> float:
    """From sums of powers of the units' weights. Where those are equal, it is their number."""
    return squares * (squares / cubes) ** 2
