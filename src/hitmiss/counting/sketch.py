"""Histograms that replace the scores once there are too many to keep. They add up exactly.

Which class a score belongs to is settled only after the last merge. With one or two columns a
sketch therefore holds what is needed whichever class that is.
With more, each true label is bound to a column beforehand, and that is checked afterwards.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hitmiss.counting.blocks import blocks
from hitmiss.counting.cells import number_cells
from hitmiss.counting.histogram import Histogram
from hitmiss.counting.losses import Losses
from hitmiss.counting.rows import Coded, Rows
from hitmiss.counting.scores import Extent, Spread
from hitmiss.formulas.arrays import Bools, Ints
from hitmiss.formulas.forecasts import brier, log_loss

LOSSES = (log_loss, brier)
UNBOUND = -1


@dataclass(frozen=True)
class Binding:
    """Which score column belongs to which true label."""

    width: int
    multilabel: bool
    columns: Mapping[str, int]  # of each true label, unless it is `free`

    @property
    def free(self) -> bool:
        return self.width <= 2 and not self.multilabel

    @property
    def ranked(self) -> bool:
        """Whether a row has one true column, whose rank gives top-k accuracy."""
        return not (self.free or self.multilabel)

    @property
    def tracks(self) -> int:
        """One for each column; then two columns' difference, or several classes' highest score."""
        return self.width + (self.width > 1 and not self.multilabel)

    def __or__(self, other: "Binding") -> "Binding":
        """A label on which the two disagree has no column, which is reported in the end."""
        both = {**self.columns, **other.columns}
        clashes = [label for label, column in self.columns.items() if both[label] != column]
        return replace(self, columns=both | dict.fromkeys(clashes, UNBOUND))

    def truth(self, column: Coded) -> np.ndarray:
        """Each cell's true column; for multilabel, whether each column is one of them."""
        if not self.multilabel:
            return column.translate(self.columns)
        flags = np.zeros((len(column.values), self.width + 1), bool)
        for row, labels in zip(flags, column.values, strict=True):
            row[[self.columns.get(label, UNBOUND) for label in labels or ()]] = True
        return flags[column.codes, :-1]


@dataclass(frozen=True)
class Layout:
    """How a part's cells are grouped in the histograms."""

    side: Ints | None  # a cell's truth, prediction and call; with a binding, sides are miss and hit
    stratum: Ints | None  # a cell's cluster and slices, if there are any
    slices: Ints | None  # its slices alone, if there are both

    @classmethod
    def of(cls, keys: Rows, call: Coded | None, binding: Binding) -> "Layout":
        def numbered(columns: Sequence[tuple[Ints, int]]) -> Ints | None:
            return number_cells(columns)[0].astype(np.intp) if columns else None

        labels = [c for c in (keys.truth, keys.pred, call) if c is not None and binding.free]
        strata = [(column.codes, len(column.values)) for _, column in sorted(keys.by.items())]
        slices = None
        if keys.cluster is not None:
            slices = numbered(strata)
            strata.append((np.unique(keys.cluster, return_inverse=True)[1], len(keys)))
        return cls(numbered([(c.codes, len(c.values)) for c in labels]), numbered(strata), slices)

    def by_slice(self, local: Histogram | None) -> Histogram | None:
        """A `Track.sliced` that is no finer than `local`, for where there is no other."""
        if local is None or self.stratum is None or self.slices is None:
            return None
        stratum, side = np.divmod(local.groups, self.sides)
        slices = of_groups(self.stratum, self.slices)
        return local.regrouped(slices[stratum] * self.sides + side).at(local.level)

    @property
    def sides(self) -> int:
        return 2 if self.side is None else int(self.side.max(initial=0)) + 1


def of_groups(group_of_cell: Ints, value_of_cell: np.ndarray) -> np.ndarray:
    """By group, a value that is the same for all of its cells."""
    values = np.zeros(int(group_of_cell.max(initial=-1)) + 1, value_of_cell.dtype)
    values[group_of_cell] = value_of_cell
    return values


class Track(NamedTuple):
    """The histograms of one score column, or of one number derived from the columns."""

    whole: Histogram  # by side
    # By stratum * sides + side. It has a grid of its own, so that strata cost `whole` nothing.
    local: Histogram | None
    ties: Histogram  # some of the rows again, at scores that many have; by stratum and side
    # With both slices and clusters, by slice * sides + side. Clusters then cost a slice nothing.
    sliced: Histogram | None = None


@dataclass(frozen=True)
class Sketch:
    binding: Binding
    layout: Layout
    tracks: tuple[Track, ...]
    losses: Losses  # by cell. If the binding is free: each column as a miss, then as a hit
    # Multiclass, by stratum: (classes above the truth) * width + (others that tie with it).
    ranks: Histogram | None
    span: Extent

    def __bool__(self) -> bool:
        return len(self.tracks[0].whole) > 0

    def extent(self) -> Extent:
        return self.span

    def spread(self, group_of_cell: Ints, groups: int) -> Spread:
        assert self.layout.side is not None
        table = self.tracks[0].whole
        group_of_side = of_groups(self.layout.side, group_of_cell)
        low, high = np.full(groups, np.inf), np.full(groups, -np.inf)
        sums = np.zeros((3, groups))
        for piece in map(table.take, blocks(len(table))):
            group = group_of_side[piece.group]
            middle = (piece.low / 2 + piece.high / 2).clip(-1e100, 1e100)
            np.minimum.at(low, group, piece.low)
            np.maximum.at(high, group, piece.high)
            sums += [np.bincount(group, piece.mass.rows * middle**n, groups) for n in range(3)]
        return Spread(sums[0], sums[1], sums[2], low, high)

    def moved(self, new_cell: Ints, layout: Layout, cells: Bools | slice = slice(None)) -> "Sketch":
        """Regrouped for a part in which `cells` are numbered `new_cell`. Losses do not move."""

        def renamed(old: Ints | None, new: Ints | None, size: int) -> Ints:
            if old is None or new is None:
                return np.arange(size)
            names = np.full(int(old.max(initial=0)) + 1, -1)
            names[old[cells]] = new[new_cell]
            return names

        side = renamed(self.layout.side, layout.side, 2)
        stratum = renamed(self.layout.stratum, layout.stratum, 1)

        slices = renamed(self.layout.slices, layout.slices, 1)

        def within(outer: Ints, table: Histogram) -> Histogram:
            outer, inner = outer[table.groups // len(side)], side[table.groups % len(side)]
            new = np.where((outer < 0) | (inner < 0), -1, outer * layout.sides + inner)
            return table.regrouped(new)

        tracks = tuple(
            Track(
                whole.regrouped(side[whole.groups]),
                None if local is None else within(stratum, local),
                within(stratum, ties),
                None if sliced is None else within(slices, sliced),
            )
            for whole, local, ties, sliced in self.tracks
        )
        ranks = None if self.ranks is None else self.ranks.regrouped(stratum[self.ranks.groups])
        return replace(self, layout=layout, tracks=tracks, ranks=ranks)

    def select(self, cells: Bools, layout: Layout) -> "Sketch":
        """The sketch of some slices or clusters, at the resolution that those have."""
        if cells.all():
            return self

        def follows(group: Ints | None) -> bool:
            return group is not None and bool((of_groups(group, cells)[group] == cells).all())

        def summed(track: Track) -> Track:
            sliced = track.sliced if by_slices else layout.by_slice(track.local)
            finest = track.local if sliced is None else sliced
            assert finest is not None
            whole = finest.regrouped(finest.groups % layout.sides).at(finest.level)
            return track._replace(whole=whole, sliced=sliced)

        if not follows(self.layout.stratum):
            raise ValueError("a sketch divides only by slices and clusters")
        by_slices = follows(self.layout.slices)
        # The tables of the whole are made anew, so they are not worth moving.
        bare = tuple(track._replace(whole=track.whole.take(slice(0))) for track in self.tracks)
        moved = replace(self, tracks=bare).moved(np.arange(np.count_nonzero(cells)), layout, cells)
        return replace(
            moved, tracks=tuple(map(summed, moved.tracks)), losses=self.losses.take(cells)
        )
