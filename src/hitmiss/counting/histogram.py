"""Scores counted in the bins of one grid, separately for each group of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from hitmiss.counting import grid
from hitmiss.counting.blocks import blocks
from hitmiss.counting.mass import Mass
from hitmiss.formulas.arrays import Bools, Floats, Ints

NEVER = 255  # the level at which entries of different groups would join
STRETCH = 1 << 16  # entries handled at a time, which bounds the temporaries
FEW_GROUPS = 8


def narrowed(group: Ints) -> Ints:
    """In the smallest type, which NumPy sorts in linear time if it has at most 16 bits."""
    return group.astype(np.min_scalar_type(int(group.max(initial=0))), copy=False)


def _changes(values: np.ndarray) -> Bools:
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


@dataclass(frozen=True)
class Histogram:
    """Entries in order of group, then of score. Each lies within one bin of the grid."""

    group: Ints
    low: Floats  # the lowest and the highest score in the entry
    high: Floats
    mass: Mass
    level: int = 0

    @classmethod
    def of(cls, group: Ints, scores: Floats, mass: Mass) -> "Histogram":
        """An entry for each row."""
        group = narrowed(group)
        groups = int(group.max(initial=0)) + 1
        if not mass.uniform or groups > max(len(group) // 64, FEW_GROUPS):
            return cls(group, scores, scores, mass).in_order()
        if groups <= FEW_GROUPS:
            runs = [scores.compress(group == own) for own in range(groups)]
            group = np.repeat(np.arange(groups, dtype=group.dtype), [len(run) for run in runs])
            scores = np.concatenate(runs)
        else:
            order = np.argsort(group, kind="stable")
            group, scores = group[order], scores[order]
        for own in np.split(scores, np.flatnonzero(_changes(group))[1:]):
            own.sort()  # several times faster than sorting an index
        return cls(group, scores, scores, mass)

    def __len__(self) -> int:
        return len(self.group)

    def take(self, index: Ints | Bools | slice) -> "Histogram":
        low = self.low[index]
        high = self.high[index] if self.level else low
        return Histogram(self.group[index], low, high, self.mass.take(index), self.level)

    def in_order(self, mostly: bool = False) -> "Histogram":
        """`mostly` says that the entries are a few sorted runs."""
        order = np.argsort(self.low, kind="stable" if mostly else None)
        if len(self) and self.group.min() < self.group.max():
            order = order[np.argsort(self.group[order], kind="stable")]
        return self.take(order)

    @cached_property
    def _starts(self) -> Ints:
        return np.flatnonzero(_changes(self.group))

    @property
    def groups(self) -> Ints:
        """Those that have an entry."""
        return self.group[self._starts].astype(np.intp)

    def regrouped(self, new: Ints) -> "Histogram":
        """With each of its `groups` renamed to `new`, or left out where that is negative."""
        if np.array_equal(new, self.groups):
            return self
        kept = new >= 0
        table, sizes = self, np.diff(self._starts, append=len(self))[kept]
        if not kept.all():
            skipped = self._starts[kept] - (np.cumsum(sizes) - sizes)
            table = self.take(np.arange(sizes.sum()) + np.repeat(skipped, sizes))
        table = replace(table, group=np.repeat(narrowed(new[kept]), sizes))
        return table if (np.diff(new[kept]) > 0).all() else table.in_order(mostly=True)

    def joins(self) -> grid.Levels:
        """For each entry, the finest level at which it is one with the entry before it."""
        levels = grid.joins(self.low)
        levels[self._starts] = NEVER
        return levels

    def _first(self, level: int) -> Bools:
        """The entries that begin a bin."""
        return self.joins() > level if level else _changes(self.low) | _changes(self.group)

    def at(self, level: int) -> "Histogram":
        """With one entry for each group and bin of `level`, which is no finer than its own."""
        return self._added(level, self._first(level))

    def _added(self, level: int, first: Bools) -> "Histogram":
        size = int(np.count_nonzero(first))
        if size == len(self) and not self.mass.uniform:
            return replace(self, level=level)
        high = np.full(size if level else 0, -np.inf)
        sums = np.zeros((len(self.mass.sums), size))
        done = 0
        for block in blocks(len(self), STRETCH):
            starts = np.append(0, np.flatnonzero(first[block][1:]) + 1)
            done -= not first[block.start]  # an entry that began in the block before
            out = slice(done, done := done + len(starts))
            ends = np.append(starts[1:], block.stop - block.start)
            if self.mass.uniform:
                sums[0, out] += ends - starts
            else:
                for total, values in zip(sums, self.mass.sums, strict=True):
                    total[out] += np.add.reduceat(values[block], starts)
            if level and self.level:
                high[out] = np.maximum(high[out], np.maximum.reduceat(self.high[block], starts))
            elif level:
                high[out] = self.low[block][ends - 1]
        low = self.low[first]
        return Histogram(self.group[first], low, high if level else low, Mass.of_sums(sums), level)

    def fitted(self, distinct: int, bins: int, finest: int = 0) -> "Histogram":
        """Exact if it has at most `distinct` scores, else on the finest grid that fits `bins`.

        More rows can only make a grid coarser, so the order of adding leaves no trace.
        """
        least = max(self.level, finest)
        if not least and self._is_small(first := self._first(0), distinct):
            return self._added(0, first)
        joins = self.joins()
        level = finest_level(joins, bins, max(least, 1))
        return self._added(level, joins > level)

    def _is_small(self, first: Bools, distinct: int) -> bool:
        further = int(np.count_nonzero(first)) - len(self._starts)
        if further < distinct or further > 2 * distinct:  # a score may occur in both classes
            return further < distinct
        scores = self.low[first]
        scores.sort()
        return bool(np.count_nonzero(_changes(scores)) <= distinct)

    def locate(self, group: int, score: float) -> int:
        """The number of entries that come before this one would."""
        if not len(self) or group > self.group[-1]:
            return len(self)
        own = self.group.dtype.type(group)
        start, stop = self.group.searchsorted(own), self.group.searchsorted(own, "right")
        return int(start + self.low[start:stop].searchsorted(score))


def finest_level(joins: grid.Levels, bins: int, least: int) -> int:
    """The first from `least` that leaves at most `bins` entries, besides one for each group."""
    counts = np.zeros(NEVER + 1, np.int64)
    for block in blocks(len(joins), STRETCH):
        counts += np.bincount(joins[block], minlength=NEVER + 1)
    further = counts[:NEVER].sum() - np.cumsum(counts[: grid.COARSEST + 1])
    return max(int(np.argmax(further <= bins)), least)


def _end_to_end(tables: Sequence[Histogram], level: int) -> Histogram:
    low = np.concatenate([table.low for table in tables])
    high = np.concatenate([table.high for table in tables]) if level else low
    group = np.concatenate([table.group for table in tables])
    return Histogram(group, low, high, Mass.joined([table.mass for table in tables]), level)


def added(tables: Sequence[Histogram], level: int) -> Histogram:
    """The tables' sum at `level`. Bins are joined stretch by stretch, which spares a whole copy."""
    size, largest = sum(map(len, tables)), max(tables, key=len)
    pivots = list(zip(largest.group[::STRETCH].tolist(), largest.low[::STRETCH], strict=True))[1:]
    cuts = [pairwise([0, *(table.locate(*p) for p in pivots), len(table)]) for table in tables]
    group = np.empty(size, np.result_type(*(table.group for table in tables)))
    low, sums = np.empty(size), np.empty((len(largest.mass.sums), size))
    high = np.empty(size) if level else low
    total, done = Histogram(group, low, high, Mass.of_sums(sums), level), 0
    for spans in zip(*cuts, strict=True):
        pieces = [table.take(slice(*span)) for table, span in zip(tables, spans, strict=True)]
        start = max(done - 1, 0)  # the last bin may go on in this stretch
        piece = _end_to_end([total.take(slice(start, done)), *pieces], level)
        piece = piece.in_order(mostly=True).at(level)
        out = slice(start, done := start + len(piece))
        group[out], low[out], high[out] = piece.group, piece.low, piece.high
        for column, values in zip(sums, piece.mass.sums, strict=True):
            column[out] = values
    # A view would hold on to the room that was not needed.
    return total.take(slice(done) if 4 * done > 3 * size else np.arange(done))


def runs(low: Floats, high: Floats) -> tuple[Ints, Floats, Floats]:
    """Spans that overlap make up a run. Gives each span's run, from the lowest, and their ends."""
    order = np.argsort(low, kind="stable")
    low, reach = low[order], np.maximum.accumulate(high[order])
    first = np.append(True, low[1:] > reach[:-1])
    run = np.empty(len(order), np.intp)
    run[order] = np.cumsum(first) - 1
    return run, low[first], reach[np.roll(first, -1)]
