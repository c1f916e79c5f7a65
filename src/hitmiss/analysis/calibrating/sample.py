"""Rows of several classes' scores, kept beside the counts in case those become a sketch.

A sketch has each column alone, and a softmax needs them side by side.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hitmiss.counting.part import concatenate_rows
from hitmiss.counting.rows import Rows
from hitmiss.engines.accumulator import Accumulator, Sources
from hitmiss.formulas.arrays import Floats
from hitmiss.io.ids import number_hashes
from hitmiss.schema.source import Chunk
from hitmiss.tally.ledger import Ledger

MOST_SCORES, ENOUGH_ROWS = 1_000_000, 10_000


def most_rows(columns: int) -> int:
    """How many distinct rows of several classes are worth fitting maps to."""
    return max(MOST_SCORES // columns, ENOUGH_ROWS)


class Drawn(NamedTuple):
    """The rows whose lots lie below `share`."""

    rows: Rows
    lots: Floats
    share: float = 1

    def within(self, most: int) -> "Drawn":
        share = self.share
        while np.count_nonzero(kept := self.lots < share) > most:
            share /= 2
        index = slice(None) if kept.all() else kept
        return Drawn(self.rows.take(index), self.lots[index], share)

    def stands_for(self, total: int, counts: bool) -> bool:
        """Equal rows share a lot, so where many are equal the sample is not a fair one."""
        kinds = np.unique(self.lots, return_inverse=True)[1]
        sizes = np.bincount(kinds, self.rows.weight if counts else None)
        wanted, rows = total * self.share, float(sizes.sum())
        near = abs(rows - wanted) < 0.01 * wanted + 5 * np.sqrt(wanted)
        return bool(rows and near and sizes @ sizes < 1.2 * rows)


@dataclass(frozen=True)
class DrawnRows(Accumulator[Drawn | None, tuple[Ledger, Drawn | None]]):
    """A row's lot is a hash of the seed and of its scores, so neither order nor engine matters."""

    seed: int

    @classmethod
    def start(cls, seed: int, sources: Sources) -> "DrawnRows":
        return cls(seed)

    def of(self, chunks: Sequence[Chunk]) -> Drawn | None:
        rows = chunks[0].rows
        if rows.scores is None or (width := rows.scores.shape[1]) < 3 or not len(rows):
            return None
        factors = number_hashes(np.arange(width) + self.seed % 2**32 * width) | np.uint64(1)
        bits = np.add(rows.scores, 0.0, dtype=np.float64).view(np.uint64)
        bits ^= bits >> np.uint64(32)  # a narrower float has only zeros in the low bits
        lots = (number_hashes(bits @ factors) >> np.uint64(11)) / 2**53
        return Drawn(rows, lots).within(2 * most_rows(width))

    def merge(self, earlier: Drawn | None, later: Drawn | None) -> Drawn | None:
        if earlier is None or later is None:
            return earlier or later
        rows = concatenate_rows([earlier.rows, later.rows])
        both = Drawn(rows, np.append(earlier.lots, later.lots), min(earlier.share, later.share))
        assert rows.scores is not None
        return both.within(2 * most_rows(rows.scores.shape[1]))

    def finish(self, state: Drawn | None, ledgers: Sequence[Ledger]) -> tuple[Ledger, Drawn | None]:
        return ledgers[0].merged(), state
