"""Ratings by several raters, with the items that were rated alike as one cell."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hitmiss.counting.cells import merge_alike, number_cells
from hitmiss.counting.mass import Mass
from hitmiss.formulas.arrays import Bools, Floats, Ints, divide, group_sum


class ClassCounts(NamedTuple):
    """An entry for each class that a cell's raters chose."""

    cell: Ints
    label: Ints
    raters: Floats
    of_rating: Ints  # each rating's entry


@dataclass(frozen=True)
class Panel:
    """`cell`, `rater` and `label` have an entry for each rating of a cell, in order of rater."""

    cell: Ints
    rater: Ints
    label: Ints
    classes: int
    mass: Mass

    def by_cell(self, values: Floats) -> Floats:
        """Sums over the entries of `counts`."""
        return group_sum(self.counts.cell, values, len(self.mass))

    def by_class(self, values: Floats) -> Floats:
        """Weighted sums over the entries of `counts`."""
        return group_sum(self.counts.label, values * self._entry_weights, self.classes)

    @cached_property
    def _entry_weights(self) -> Floats:
        return self.mass.weight[self.counts.cell]

    @cached_property
    def counts(self) -> ClassCounts:
        entry, sample = number_cells([(self.cell, len(self.mass)), (self.label, self.classes)])
        raters = np.bincount(entry).astype(np.float64)
        return ClassCounts(self.cell[sample], self.label[sample], raters, entry)

    @cached_property
    def size(self) -> Floats:
        """The ratings of each of a cell's items."""
        return self.by_cell(self.counts.raters)

    @cached_property
    def shares(self) -> Floats:
        """Each class's share of the ratings."""
        pool = self.by_class(self.counts.raters)
        return np.asarray(pool / pool.sum())

    @cached_property
    def paired(self) -> Bools:
        return self.size > 1

    @cached_property
    def agreeing(self) -> Floats:
        """For each cell, the ordered pairs of raters who chose one class."""
        return self.by_cell(self.counts.raters * (self.counts.raters - 1))

    @cached_property
    def disagreement(self) -> Floats:
        """For each cell, the share of pairs of raters who differ; 0 without a pair."""
        return np.nan_to_num(1 - divide(self.agreeing, self.size * (self.size - 1)))

    @cached_property
    def standings(self) -> tuple[Ints, list[Floats]]:
        """The kind of each entry of the counts, and each kind's `size`, raters and `agreeing`."""
        cell, raters = self.counts.cell, self.counts.raters
        most = int(self.size.max()) + 1
        shape, _ = number_cells(
            [(self.size.astype(int), most), (self.agreeing.astype(int), most**2)]
        )
        kind, sample = number_cells(
            [(shape[cell], int(shape.max()) + 1), (raters.astype(int), most)]
        )
        return kind, [self.size[cell[sample]], raters[sample], self.agreeing[cell[sample]]]

    def select(self, cells: Bools) -> "Panel":
        kept = cells[self.cell]
        cell, mass = (np.cumsum(cells) - 1)[self.cell[kept]], self.mass.take(cells)
        return replace(self, cell=cell, rater=self.rater[kept], label=self.label[kept], mass=mass)

    def ratings_of(self, rater: int) -> slice:
        return slice(*self.rater.searchsorted([rater, rater + 1]))

    def column(self, rater: int) -> Ints:
        """One rater's class in each cell, counted from 1, or 0."""
        narrow = np.min_scalar_type((self.classes + 1) ** 2)  # wide enough for `crossed`
        labels, own = np.zeros(len(self.mass), narrow), self.ratings_of(rater)
        labels[self.cell[own]] = self.label[own] + 1
        return labels

    def merged(self, key: Ints, bound: int, cells: Ints | None = None) -> tuple[Ints, Mass]:
        """The distinct keys of some cells, again for each cluster, and their mass."""
        mass = self.mass if cells is None else self.mass.take(cells)
        if mass.fold is None and bound <= 4 * len(key):
            mass = mass.grouped(key, bound)
            return (used := np.flatnonzero(mass.rows)), mass.take(used)
        if not len(key):
            return key, mass
        mass, sample = merge_alike(mass, [(key, bound)])
        return key[sample], mass

    def crossed(self, first: Ints, second: Ints) -> tuple[Ints, Ints, Mass]:
        """From two `column`s, the table of their classes on the items that both rated."""
        width = self.classes + 1
        keys, mass = self.merged(first * width + second, width * width)
        one, other = np.divmod(keys.astype(np.intp), width)
        both = (one > 0) & (other > 0)
        return one[both] - 1, other[both] - 1, mass.take(both)
