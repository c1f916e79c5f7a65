"""The tables of many slices as one, so that each step of an interval is taken once for them all."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hitmiss.counting.mass import Mass, PerTable
from hitmiss.counting.tables import Evidence, Pairs
from hitmiss.formulas.arrays import Bools, Floats, Ints, group_sum


@dataclass(frozen=True)
class Stack(Mass):
    """The cells of several tables, end to end. A sum over cells gains a last axis, by table."""

    sizes: Ints = field(kw_only=True)  # each table's cells, of which it has at least one

    @classmethod
    def of(cls, tables: Sequence[Mass]) -> Mass:
        """A lone table stays as it is."""
        if len(tables) == 1:
            return tables[0]
        mass, sizes = Mass.joined(tables), np.array([len(table) for table in tables])
        return cls(mass.rows, mass.weight, mass.square, mass.weighted, mass.fold, sizes=sizes)

    @cached_property
    def _table(self) -> Ints:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def total(self, values: Floats, times: Floats | None = None) -> PerTable:
        starts = np.cumsum(self.sizes) - self.sizes
        return np.add.reduceat(values if times is None else values * times, starts)

    def spread(self, by_table: PerTable) -> PerTable:
        return np.repeat(by_table, self.sizes)

    def keyed(self, key: Ints) -> Ints:
        return np.asarray(key.astype(np.intp) * len(self.sizes) + self._table)

    def sum_by(
        self, key: Ints, values: Floats, size: int, cells: Bools | slice = slice(None)
    ) -> Floats:
        sums = group_sum(self.keyed(key)[cells], values[cells], size * len(self.sizes))
        return sums.reshape(size, -1)


def stacked(slices: Sequence[Evidence]) -> Evidence:
    """The predictions of slices that share their classes, each of which has one to a row."""
    first, tables = slices[0], [own.decisions for own in slices if isinstance(own.decisions, Pairs)]
    if len(slices) == 1:
        return first
    truth, pred = np.hstack([(table.truth, table.pred) for table in tables])
    mass = Stack.of([table.mass for table in tables])
    every = np.ones(len(first.labels), bool)
    covered = np.array([every if own.covered is None else own.covered for own in slices])
    decisions = replace(tables[0], truth=truth, pred=pred, mass=mass)
    return replace(first, decisions=decisions, covered=covered, scored={}, sums={})
