"""Nested grids on the scores. Level 0 keeps every value, and each level joins pairs of bins.

Saved tallies depend on these grids, so they must not change: see docs/reference/tally-format.md.
"""

import numpy as np
from numpy.typing import NDArray

from hitmiss.counting.blocks import blocks
from hitmiss.formulas.arrays import Floats

Levels = NDArray[np.uint8]
Keys = NDArray[np.int64]

COARSEST = 64  # one bin holds everything
MARKS = 1000  # multiples of 1/1000, which defaults and thresholds tend to be, get bins of their own
MARKED_BELOW = 44  # the level from which they no longer do

_BINADE = 1 << 52


def _bits(values: Floats | float) -> Keys:
    return np.asarray(values, np.float64).view(np.int64)


def _depth(steps: Keys) -> Keys:
    """From a distance in floats to about log2(1 + that distance in powers of two).

    So a tail that runs on for 1,000 powers of two takes no more bins than the first few do.
    """
    return _bits((steps + _BINADE).astype(np.float64)) - _bits(float(_BINADE))


def _around_one(sizes: Floats) -> Keys:
    steps = _bits(sizes) - _bits(1.0)
    return np.asarray(np.sign(steps) * _depth(np.abs(steps)))


def keys(scores: Floats) -> Keys:
    """Integers that never fall as the scores rise. A bin is the keys that share their high bits.

    A probability is placed by its distance from the nearer of 0 and 1, so that saturated scores
    keep their resolution.
    """
    key = _depth(_bits(0.5) - _bits(np.abs(np.minimum(scores, 1 - scores))))
    np.negative(key, out=key, where=scores < 0.5)
    if scores.min() < 0 or scores.max() > 1:
        outside = _around_one(np.abs(scores))
        key = np.where(scores > 1, (1 << 57) + outside, key)
        key = np.where(scores < 0, -(1 << 58) - outside, key)
    return key


def _marks(scores: Floats) -> Floats:
    """Even on a mark, and odd between two."""
    inside = scores.clip(0, 1)
    nearest = np.rint(inside * MARKS)
    return np.asarray(2 * nearest + np.sign(inside - nearest / MARKS))


def joins(scores: Floats) -> Levels:
    """For each score, the finest level at which it shares a bin with the one before it."""
    levels = np.zeros(len(scores), np.uint8)
    for block in blocks(range(1, len(scores)), 1 << 15):
        own = scores[block.start - 1 : block.stop]
        key, mark = keys(own), _marks(own)
        differ = (key[1:] ^ key[:-1]).view(np.uint64)
        differ |= own[1:] != own[:-1]
        differ &= ~(differ >> np.uint64(1))  # or a run of ones would round up to the next power
        level = np.maximum((_bits(differ.astype(np.float64)) >> 52) - 1022, 0).astype(np.uint8)
        levels[block] = np.maximum(level, (mark[1:] != mark[:-1]) * np.uint8(MARKED_BELOW))
    return levels
