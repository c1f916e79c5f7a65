"""The rows and the weight in each cell of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from hitmiss.counting.blocks import BLOCK, blocks
from hitmiss.formulas.arrays import Bools, Floats, Ints, group_sum

PerTable = Any  # a number, or for a `Stack` an array with one for each table


@dataclass(frozen=True)
class Mass:
    """How much each cell of a table holds. Weights and clusters act through this alone.

    Without sampling weights, `weight` and `square` are `rows`.
    """

    rows: Floats
    weight: Floats
    square: Floats  # the sum of the squared weights
    weighted: bool = False
    fold: Ints | None = None  # with clusters: the cell's cluster, or group of clusters, from 0
    # Of each column of costs, by role: its moments, (7, cells), as `counting.sums` has them.
    amounts: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def of_counts(cls, rows: Floats, fold: Ints | None = None) -> "Mass":
        return cls(rows, rows, rows, False, fold)

    @classmethod
    def of_rows(cls, size: int, weight: Floats | None = None, fold: Ints | None = None) -> "Mass":
        """One row to a cell."""
        ones = np.broadcast_to(np.float64(1), size)
        if weight is None:
            return cls.of_counts(ones, fold)
        return cls(ones, weight, np.square(weight), True, fold)

    @classmethod
    def of_sums(cls, sums: Sequence[Floats] | Floats, fold: Ints | None = None) -> "Mass":
        """The inverse of `sums`."""
        if len(sums) == 1:
            return cls.of_counts(sums[0], fold)
        return cls(sums[0], sums[1], sums[2], True, fold)

    @classmethod
    def joined(cls, parts: Sequence["Mass"]) -> "Mass":
        """The cells of several tables, end to end."""
        folds = [part.fold for part in parts if part.fold is not None]
        fold = np.concatenate(folds) if folds else None
        if all(part.uniform for part in parts):
            mass = cls.of_rows(sum(map(len, parts)), fold=fold)
        else:
            names = ("rows", "weight", "square")[: len(parts[0].sums)]
            sums = [np.concatenate([getattr(part, name) for part in parts]) for name in names]
            mass = cls.of_sums(sums, fold)
        roles = [
            r for first in parts[:1] for r in first.amounts if all(r in p.amounts for p in parts)
        ]
        return mass.holding({r: np.hstack([part.amounts[r] for part in parts]) for r in roles})

    def holding(self, amounts: Mapping[str, Floats]) -> "Mass":
        return replace(self, amounts=amounts) if amounts else self

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def sums(self) -> tuple[Floats, ...]:
        """The arrays that differ: `rows`, and with sampling weights `weight` and `square`."""
        return (self.rows, self.weight, self.square) if self.weighted else (self.rows,)

    @property
    def plain(self) -> bool:
        """There are neither sampling weights nor clusters."""
        return not self.weighted and self.fold is None

    @property
    def uniform(self) -> bool:
        """Every cell is one unweighted row, and the arrays take no memory."""
        return not self.weighted and self.weight.strides == (0,)

    def take(self, index: Ints | Bools | slice) -> "Mass":
        fold = None if self.fold is None else self.fold[index]
        if self.uniform:
            mass = Mass.of_rows(len(np.broadcast_to(False, len(self))[index]), fold=fold)
        else:
            mass = Mass.of_sums([values[index] for values in self.sums], fold)
        return mass.holding({role: own[:, index] for role, own in self.amounts.items()})

    def grouped(self, group: Ints, size: int, fold: Ints | None = None) -> "Mass":
        """Cells merged into `size` groups, which lie in `fold`."""
        if self.uniform:
            rows = np.zeros(size)
            for block in blocks(
                len(group), max(BLOCK, 16 * size)
            ):  # each is copied as it is counted
                rows += np.bincount(group[block], minlength=size)
            mass = Mass.of_counts(rows, fold)
        else:
            mass = Mass.of_sums([group_sum(group, values, size) for values in self.sums], fold)
        return mass.holding({r: group_sum(group, own, size) for r, own in self.amounts.items()})

    def without(self, part: "Mass") -> "Mass":
        """What is left of each cell, once some of its rows are taken out."""
        sums = np.maximum(np.subtract(self.sums, part.sums), 0)
        amounts = {r: np.maximum(own - part.amounts[r], 0) for r, own in self.amounts.items()}
        return Mass.of_sums(sums, self.fold).holding(amounts)

    def total(self, values: Floats, times: Floats | None = None) -> PerTable:
        """The sum over the cells of a value that each has, or of the product of two."""
        return values.sum() if times is None else values @ times

    def spread(self, by_table: PerTable) -> PerTable:
        """A number of the whole table, fit to combine with those of its cells."""
        return by_table

    def keyed(self, key: Ints) -> Ints:
        """Each cell's place in the flattened result of `sum_by`."""
        return key

    def sum_by(
        self, key: Ints, values: Floats, size: int, cells: Bools | slice = slice(None)
    ) -> Floats:
        """The sum of some cells' values for each key, which is the first axis."""
        return group_sum(key[cells], values[..., cells], size).T

    @cached_property
    def folds(self) -> int:
        assert self.fold is not None
        return int(self.fold.max()) + 1 if len(self.fold) else 0

    def by_fold(self, values: Floats | None = None) -> Floats:
        """Each cluster's weighted sum of a value that each cell has; by default, its weight."""
        assert self.fold is not None
        if values is None:
            return self._fold_weights.copy()
        return self.sum_by(self.fold, values * self.weight, self.folds)

    @cached_property
    def _fold_weights(self) -> Floats:
        assert self.fold is not None
        return self.sum_by(self.fold, self.weight, self.folds)
