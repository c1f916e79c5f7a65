"""Adding exact scores and sketches up into one sketch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from hitmiss.counting import budget
from hitmiss.counting.blocks import each
from hitmiss.counting.histogram import Histogram, added, finest_level, narrowed
from hitmiss.counting.losses import Losses, forecasts
from hitmiss.counting.mass import Mass
from hitmiss.counting.rows import Settings
from hitmiss.counting.scores import Extent, ScoreRows
from hitmiss.counting.sketch import LOSSES, Binding, Layout, Sketch, Track
from hitmiss.counting.ties import add_ties, common
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.formulas.forecasts import Forecasts


@dataclass(frozen=True)
class Intake:
    """Rows with exact scores that are about to be added to a sketch."""

    rows: ScoreRows
    mass: Mass
    binding: Binding
    layout: Layout
    truth: np.ndarray | None  # by cell, from the binding

    def _track(self, index: int) -> tuple[Floats, Ints]:
        """Each row's score and side."""
        values, width = self.rows.values, self.binding.width
        if self.layout.side is not None:
            with np.errstate(over="ignore"):
                score = values[:, index] if index < width else values[:, 0] - values[:, 1]
            return score, self.rows.by_row(narrowed(self.layout.side))
        assert self.truth is not None
        if index == width:
            right = values.argmax(axis=1) == self.rows.by_row(self.truth)
            return values.max(axis=1), right.view(np.uint8)
        hit = self.truth[:, index] if self.binding.multilabel else self.truth == index
        return np.ascontiguousarray(values[:, index]), self.rows.by_row(hit).view(np.uint8)

    def table(self, index: int, stratum: Ints | None = None) -> Histogram:
        """A track's rows in order: by any `stratum` that cells have, and by side."""
        score, side = self._track(index)
        group = side if stratum is None else self._strata(stratum, self.layout.sides) + side
        return Histogram.of(group, score, self.mass)

    def _strata(self, stratum: Ints | None, sides: int = 1) -> Ints:
        if stratum is None:
            return np.zeros(len(self.rows), np.uint8)
        wide = np.min_scalar_type((int(stratum.max()) + 1) * sides)
        return self.rows.by_row((stratum * sides).astype(wide))

    def _readings(self, index: Ints | slice) -> list[Forecasts]:
        values = self.rows.values[index]
        if self.truth is not None:
            return [forecasts(values, self.truth[self.rows.cell[index]])]
        outcomes = np.zeros(len(values), bool), np.ones(len(values), bool)
        return [forecasts(column, outcome) for column in values.T for outcome in outcomes]

    def losses(self, cells: int) -> Losses:
        return Losses.of(self._readings, LOSSES, self.mass, self.rows.cell, cells)

    def ranks(self) -> Histogram:
        places = np.empty(len(self.rows))
        for block in self.rows.blocks():
            (seen,) = self._readings(block)
            above, level = seen.standing
            places[block] = above * self.binding.width + level - 1
        return Histogram.of(self._strata(self.layout.stratum), places, self.mass).at(0)


class Room(NamedTuple):
    """How much each track may hold."""

    distinct: int
    bins: int
    local_bins: int  # for each stratum
    slice_bins: int  # for each slice, where there are clusters too

    @classmethod
    def of(cls, settings: Settings, slices: int, folds: int) -> "Room":
        limits, width = budget.BUDGET, len(settings.scores)
        # With clusters, cells take much memory, and the table of strata serves only for variances.
        divisor = 4 if settings.clustered else 1
        share = limits.local_bins // (width * slices)
        return cls(
            limits.most_distinct(settings),
            min(limits.bins, limits.all_bins // width) // divisor,
            max(share // (folds * divisor), limits.fewest_bins),
            max(share // 8, limits.fewest_bins),
        )


def _track(index: int, old: Sequence[Sketch], new: Intake | None, room: Room) -> Track:
    tracks, layout = [sketch.tracks[index] for sketch in old], (new or old[0]).layout
    wholes = [track.whole for track in tracks]
    level = max((table.level for table in wholes), default=0)
    fresh, rows = None, sum(float(table.mass.rows.sum()) for table in wholes)
    if new is not None:
        table, rows = new.table(index), rows + float(new.mass.rows.sum())
        wholes.append(table.fitted(room.distinct, room.bins, level))
        level, shared = wholes[-1].level, common(table)
        if layout.stratum is not None:
            del table  # before the next is made
            table = new.table(index, layout.stratum)
        fresh = shared, table
        del table
    ties = add_ties([track.ties for track in tracks], fresh, rows, room.local_bins)
    whole = added(wholes, level).fitted(room.distinct, room.bins) if old else wholes[0]
    if layout.stratum is None:
        return Track(whole, None, ties)

    def coarser(bins: int, *given: Histogram | None) -> Histogram:
        """The grid follows from `whole`, since the number of strata can fall as parts are added."""
        tables = [table for table in given if table is not None]
        level = finest_level(joins, bins, max(table.level for table in (whole, *tables)))
        return added([table.at(level) if table.level < level else table for table in tables], level)

    joins = whole.joins()
    local = coarser(room.local_bins, *(track.local for track in tracks), fresh and fresh[1])
    if layout.slices is None:
        return Track(whole, local, ties)
    del fresh, wholes
    further = new.table(index, layout.slices) if new else None
    sliced = coarser(room.slice_bins, *(track.sliced for track in tracks), further)
    return Track(whole, local, ties, sliced)


def add_sketches(
    old: Sequence[tuple[Sketch, Ints]],
    new: Intake | None,
    binding: Binding,
    layout: Layout,
    cells: int,
    room: Room,
) -> Sketch:
    """One sketch of several, each with the new place of its cells, and of further rows."""
    moved = [sketch.moved(new_cell, layout) for sketch, new_cell in old]
    losses: list[Losses] = []
    ranks = [sketch.ranks for sketch in moved if sketch.ranks is not None]
    spans = [sketch.span for sketch in moved]

    def sum_up() -> None:
        losses.extend(sketch.losses.grouped(new_cell, cells) for sketch, new_cell in old)
        if new is not None:
            losses.append(new.losses(cells))
            spans.append(new.rows.extent())
            if binding.ranked:
                ranks.append(new.ranks())

    jobs: list[Callable[[], Track | None]] = [
        partial(_track, i, moved, new, room) for i in range(binding.tracks)
    ]
    jobs.append(sum_up)
    size = (0 if new is None else new.rows.values.size) + sum(len(s.tracks[0].whole) for s in moved)
    # Strata make the tables large, and every thread would keep the memory that it once used.
    tracks = tuple(filter(None, each(lambda job: job(), jobs, size * (layout.stratum is None))))
    return Sketch(
        binding,
        layout,
        tracks,
        reduce(add, losses),
        added(ranks, 0) if ranks else None,
        Extent.joined(spans),
    )
