"""The scores of a tally, each tied to the cell that its row fell in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hitmiss.counting.blocks import blocks, in_parts, row_blocks
from hitmiss.counting.shelf import end_to_end
from hitmiss.formulas.arrays import Bools, Floats, Ints

BLOCK = 1 << 17  # scores handled at a time, so that temporaries stay in the cache
ORDERED_SCORES = 1 << 20  # beyond this, a fixed order is not worth its sort
ODD = 0x9E3779B97F4A7C15  # its powers mix a row's scores into one key


@dataclass(frozen=True)
class Extent:
    """The range of the scores, and of each row's sum of them."""

    low: float
    high: float
    sum_low: float
    sum_high: float

    @classmethod
    def joined(cls, parts: Sequence["Extent"]) -> "Extent":
        ends = np.array([(p.low, p.high, p.sum_low, p.sum_high) for p in parts])
        (low, _, sum_low, _), (_, high, _, sum_high) = ends.min(0).tolist(), ends.max(0).tolist()
        return cls(low, high, sum_low, sum_high)


@dataclass(frozen=True)
class Spread:
    """The count, sum, sum of squares and range of one score column, in each group of rows."""

    rows: Floats
    total: Floats
    square: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class ScoreRows:
    """Every score, exactly."""

    cell: Ints
    values: Floats  # (rows, columns)
    weight: Floats | None
    amounts: Mapping[str, Floats] = field(default_factory=dict)  # see `Rows.amounts`

    def __len__(self) -> int:
        return len(self.cell)

    def take(self, index: Ints | Bools | slice) -> "ScoreRows":
        weight = None if self.weight is None else self.weight[index]
        amounts = {role: values[index] for role, values in self.amounts.items()}
        return ScoreRows(self.cell[index], self.values[index], weight, amounts)

    def blocks(self) -> Iterator[slice]:
        return row_blocks(self.values.shape, BLOCK)

    def by_row(self, by_cell: np.ndarray) -> np.ndarray:
        """Each row's entry of an array that has one for each cell."""
        spread = np.empty((len(self), *by_cell.shape[1:]), by_cell.dtype)
        for block in self.blocks():  # at once, the index would be widened to eight bytes a row
            by_cell.take(self.cell[block], axis=0, out=spread[block], mode="clip")
        return spread

    def moved(self, new_cell: Ints) -> "ScoreRows":
        if np.array_equal(new_cell, np.arange(len(new_cell))):
            return self
        return replace(self, cell=self.by_row(new_cell))

    def in_fixed_order(self) -> "ScoreRows":
        """Rows in an order that depends on their content alone, so that sums round the same."""
        if self.values.size > ORDERED_SCORES:
            return self
        factors = np.cumprod(np.full(self.values.shape[1], ODD, np.uint64))
        key = self.values.view(np.uint64) @ factors + self.cell.astype(np.uint64)
        if self.weight is not None:
            key ^= self.weight.view(np.uint64)
        for values in self.amounts.values():
            key = key * np.uint64(ODD) + values.view(np.uint64)
        return self.take(np.argsort(key))

    def extent(self) -> Extent:
        return self._extent

    @cached_property
    def _extent(self) -> Extent:
        def of_block(values: Floats) -> Extent:
            low, high = float(values.min()), float(values.max())
            if values.shape[1] == 1:
                return Extent(low, high, low, high)
            with np.errstate(over="ignore", invalid="ignore"):
                sums = values.sum(axis=1)
            return Extent(low, high, float(sums.min()), float(sums.max()))

        return Extent.joined([of_block(self.values[block]) for block in self.blocks()])

    def spread(self, group_of_cell: Ints, groups: int) -> Spread:
        """Of the first score column. Each group takes a pass over the rows, so they must be few."""

        def add(span: range) -> Floats:
            found = np.repeat([[0.0], [0], [0], [np.inf], [-np.inf]], groups, axis=1)
            for block in blocks(span):
                group, scores = narrow.take(self.cell[block]), self.values[block, 0]
                for own, out in enumerate(found.T):
                    if len(score := scores.compress(group == own)):
                        low, high = score.min(), score.max()
                        score = score if -1e100 < low <= high < 1e100 else score.clip(-1e100, 1e100)
                        out[:3] += len(score), score.sum(), np.einsum("i,i->", score, score)
                        out[3:] = min(out[3], low), max(out[4], high)
            return found

        narrow = group_of_cell.astype(np.min_scalar_type(groups))
        parts = np.stack(in_parts(add, len(self)))
        rows, total, square = parts[:, :3].sum(axis=0)
        low, high = parts[:, 3].min(axis=0), parts[:, 4].max(axis=0)
        return Spread(rows, total, square, low, high)


def concatenate_scores(parts: Sequence[ScoreRows]) -> ScoreRows:
    if len(parts) == 1:
        return parts[0]
    weights = [part.weight for part in parts if part.weight is not None]
    return ScoreRows(
        np.concatenate([part.cell for part in parts]),
        end_to_end([part.values for part in parts]),
        np.concatenate(weights) if weights else None,
        {role: np.concatenate([part.amounts[role] for part in parts]) for role in parts[0].amounts},
    )
