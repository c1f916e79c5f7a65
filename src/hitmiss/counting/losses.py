"""The sums behind the metrics that are means over rows: log loss, Brier score, top-k accuracy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from hitmiss.counting.blocks import blocks, in_parts
from hitmiss.counting.mass import Mass
from hitmiss.counting.sums import POWERS, moments
from hitmiss.formulas.arrays import Floats, Ints, group_sum
from hitmiss.formulas.forecasts import CLIP, Forecasts, log_loss
from hitmiss.formulas.metric import Metric

BLOCK = 1 << 15  # scores at a time, so that the temporaries stay in the cache

# Some rows' scores and truth, in each of the ways in which they might be read.
Readings = Callable[[Ints | slice], Sequence[Forecasts]]


def forecasts(scores: Floats, truth: np.ndarray) -> Forecasts:
    """`truth` is each row's column, or a yes or no for each score."""
    if truth.dtype == bool:
        return Forecasts(scores.ravel(), truth.ravel().view(np.uint8))
    return Forecasts(scores, truth)


@dataclass(frozen=True)
class Losses:
    """By group of rows, which is the last axis."""

    mass: Mass
    moments: Floats  # (readings, metrics, 7, groups)
    clipped: Floats  # (readings, groups): rows whose probability log loss had to clip

    @classmethod
    def of(
        cls,
        readings: Readings,
        metrics: Sequence[Metric],
        mass: Mass,
        group: Ints | None,
        groups: int,
    ) -> "Losses":
        """`mass` and `group` are by row; without `group`, there is only one."""
        sample = readings(slice(1))
        step = max(BLOCK // max(sample[0].scores.size, 1), 16)

        def add(span: range) -> tuple[Floats, Floats]:
            totals = np.zeros((len(sample), len(metrics), len(POWERS), groups))
            clipped = np.zeros((len(sample), groups))
            for rows, own, place in _stretches(span, group, groups, step):
                held, size = mass.take(rows), place.stop - place.start
                for index, seen in enumerate(readings(rows)):
                    sums, low = _block(seen, metrics, held, own, size)
                    totals[index, ..., place] += sums
                    clipped[index, place] += low
            return totals, clipped

        totals, clipped = (reduce(np.add, x) for x in zip(*in_parts(add, len(mass)), strict=True))
        return cls(_by_group(mass, group, groups), totals, clipped)

    def take(self, index: np.ndarray) -> "Losses":
        return Losses(self.mass.take(index), self.moments[..., index], self.clipped[..., index])

    def grouped(self, group: Ints, size: int) -> "Losses":
        sums = (group_sum(group, values, size) for values in (self.moments, self.clipped))
        return Losses(self.mass.grouped(group, size), *sums)

    def __add__(self, other: "Losses") -> "Losses":
        mass = Mass.of_sums(np.add(self.mass.sums, other.mass.sums))
        return Losses(mass, self.moments + other.moments, self.clipped + other.clipped)


def _block(
    raw: Forecasts, metrics: Sequence[Metric], mass: Mass, group: Ints | None, groups: int
) -> tuple[Floats, Floats]:
    """By group: each metric's moments, and the rows that log loss clipped."""
    weight = None if mass.uniform else mass.weight
    sums, clipped = [], np.zeros(groups)
    for metric in metrics:
        values = raw.scored_by(metric)
        if metric is log_loss and values.max() >= -np.log(CLIP):
            low = (raw.probabilities.of_truth < CLIP).reshape(len(mass), -1).any(axis=1)
            where = np.zeros(len(mass), np.intp) if group is None else group
            clipped = group_sum(where, mass.rows * low, groups)
        if len(values) > len(mass):  # a row's loss is the mean over its labels
            values = values.reshape(len(mass), -1).mean(axis=1)
        sums.append(moments(values, group, groups, weight, frequency=not mass.weighted))
    return np.stack(sums), clipped


def _by_group(mass: Mass, group: Ints | None, groups: int) -> Mass:
    if group is None:
        return Mass.of_sums([np.array([values.sum()]) for values in mass.sums])
    pieces = blocks(len(mass), max(BLOCK * 8, groups))
    sums = [mass.take(piece).grouped(group[piece], groups) for piece in pieces]
    return Mass.joined(sums).grouped(np.tile(np.arange(groups), len(sums)), groups)


def _stretches(
    rows: range, group: Ints | None, groups: int, step: int
) -> Iterator[tuple[Ints | slice, Ints | None, slice]]:
    """For each block: its rows, each row's group less the block's first (None if all share one),
    and the range of groups that it covers."""
    if group is None:
        yield from ((block, None, slice(0, 1)) for block in blocks(rows, step))
        return
    for stretch in blocks(rows, 32 * step):
        order = stretch.start + np.argsort(group[stretch], kind="stable")
        ordered = group[order]
        # Summing the rows of one group is several times faster than counting them into several.
        cuts = np.flatnonzero((ordered[1:] != ordered[:-1]) & (groups <= 64)) + 1
        for index, own in zip(np.split(order, cuts), np.split(ordered, cuts), strict=True):
            for block in blocks(len(index), step):
                first, last = int(own[block.start]), int(own[block.stop - 1])
                local = None if first == last else own[block].astype(np.intp) - first
                yield index[block], local, slice(first, last + 1)
