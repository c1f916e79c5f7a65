"""Bounds on a difference or a ratio, recovered from each side's own (Donner and Zou 2012).

Each function gives the lower bound. Swapping the sides gives the upper one. Arrays broadcast.
"""

from typing import Any, NamedTuple

import numpy as np

from hitmiss.formulas.arrays import Floats, divide


class Ends(NamedTuple):
    """Estimates with the ends of their intervals."""

    value: Floats
    low: Floats
    high: Floats

    def take(self, index: Any) -> "Ends":
        return Ends(self.value[index], self.low[index], self.high[index])


def least_difference(a: Ends, b: Ends, correlation: Floats | float = 0.0) -> Floats:
    """Of a - b. For two proportions it is Newcombe's (1998)."""
    fall, rise = a.value - a.low, b.high - b.value
    square = fall * fall + rise * rise - 2 * correlation * fall * rise
    return np.asarray(a.value - b.value - np.sqrt(np.maximum(square, 0)))


def least_ratio(a: Ends, b: Ends, correlation: Floats | float = 0.0) -> Floats:
    """Of a / b, as in Fieller's interval. Neither is below 0, and either may be 0."""
    middle = a.value * b.value - correlation * (a.value - a.low) * (b.high - b.value)
    constant = a.low * (2 * a.value - a.low)
    root = np.sqrt(np.maximum(middle**2 - constant * b.high * (2 * b.value - b.high), 0))
    return np.where(constant == 0, 0, divide(constant, middle + root))
