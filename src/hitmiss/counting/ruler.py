"""Where many scores fall among a few edges, several times faster than by bisection."""

from dataclasses import dataclass

import numpy as np

from hitmiss.formulas.arrays import Floats, Ints

TICKS = 1 << 15
FEWEST_SCORES = 4000  # fewer do not repay the table


@dataclass(frozen=True)
class Ruler:
    """Even steps from `low` to `high`: on a log scale, if those are above 0."""

    low: float
    high: float

    def ticks(self, scores: Floats) -> Ints:
        """Never lower for a higher score, and from 0 to `TICKS`."""
        held: Floats = np.clip(scores, self.low, self.high, dtype=np.float64)
        if self.low <= 0:
            held -= self.low
            held *= TICKS / (self.high - self.low)
            return held.astype(np.intp)
        bits, (first, last) = held.view(np.int64), np.array([self.low, self.high]).view(np.int64)
        bits -= first  # a positive float's bits rise with it
        bits >>= int((last - first) // TICKS).bit_length()
        return bits


def edges_reached(edges: Floats, scores: Floats) -> Ints:
    """`edges.searchsorted(scores, "right")`. Scores on a tick without an edge are looked up."""
    if len(scores) < FEWEST_SCORES or len(edges) < 16:
        return edges.searchsorted(scores, "right")
    spared = len(edges) // 16  # outliers would stretch the ruler
    ruler = Ruler(float(edges[spared]), float(edges[-spared]))
    if not 1e-290 < ruler.high - ruler.low < 1e290:
        return edges.searchsorted(scores, "right")
    marked, scores = ruler.ticks(edges), np.ascontiguousarray(scores)
    counts = np.arange(len(edges) + 1, dtype=np.int32)
    table = counts.repeat(np.diff(marked, prepend=0, append=TICKS + 1))
    table[marked] = -1
    reached = table.take(ruler.ticks(scores))
    close = np.flatnonzero(reached < 0)
    reached[close] = edges.searchsorted(scores[close], "right")
    return reached
