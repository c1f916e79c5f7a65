"""The smallest sample that meets an aim often enough, found by simulation."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from hitmiss.formulas.arrays import Floats
from hitmiss.stats.design import generator, rounded_up

FIRST = 400  # the size that is tried first
LARGEST = 10**9
ROUGH_DRAWS = 30
AT_ONCE = 100  # samples, whose intervals are then worked out together
ROUNDS = 12
LONGEST_STEP = 30.0  # as a factor of the size

# For each of so many new samples of some size: how far its interval reaches, over how far it may.
# Up to 1 meets the aim, and no interval is infinite. It shrinks about as the root of the size.
Reach = Callable[[int, int, np.random.Generator], Sequence[float]]


class Size(NamedTuple):
    needed: int
    chance: float  # the share of the simulated samples of that size that met the aim
    even: int  # about the size that meets it half of the time


def _growth(reaches: Floats, power: float) -> float:
    """The factor by which the size must change for `power` of the samples to meet the aim."""
    return max(float(np.quantile(reaches, power, method="inverted_cdf")), 0) ** 2


def _search(
    simulate: Callable[[int], Floats], size: int, power: float, tolerance: float
) -> int | None:
    """Steps by the square-root law, and bisects where small samples do not follow that."""
    low, high = 0, None
    for _ in range(ROUNDS):
        growth = _growth(reaches := simulate(size), power)
        low, high = (low, size) if growth <= 1 else (size, high)
        spare = (np.mean(reaches <= 1) - power) / (1 - power)
        if growth <= 1 and (growth >= 1 - tolerance or spare <= 0.05):
            break
        if low >= LARGEST or (high and high - low <= max(tolerance * high, 1)):
            break
        # A little past the mark, so that the next try is likely to be the last.
        step = min(max(growth * (1 + tolerance / 2), 1 / LONGEST_STEP), LONGEST_STEP)
        size = min(rounded_up(size * step, 3), LARGEST)
        if high and not low < size < high:
            size = rounded_up(math.sqrt(max(low, 1) * high), 3)
    return high


def smallest_size(reach: Reach, power: float, draws: int, most: int, seed: int) -> Size | None:
    """None if no size up to `LARGEST` will do. Samples larger than `most` are not drawn: theirs
    are the reaches at that size, shrunk by the square-root law."""

    @cache
    def drawn(size: int, count: int) -> Floats:
        rng = generator(seed)
        counts = (min(count - done, AT_ONCE) for done in range(0, count, AT_ONCE))
        return np.concatenate([reach(some, size, rng) for some in counts])

    def simulate(size: int, count: int = draws) -> Floats:
        return drawn(min(size, most), count) * math.sqrt(min(most / size, 1))

    rough = _search(lambda size: simulate(size, ROUGH_DRAWS), FIRST, min(power, 0.9), 0.3)
    size = rough and _search(simulate, rough, power, 0.01)
    if not size:
        return None
    reaches = simulate(size)
    even = rounded_up(max(size * _growth(reaches, 0.5), 1), 3)
    return Size(size, float(np.mean(reaches <= 1)), min(even, size))
