"""One class's scores in order: exact where a value is reported, binned where it is not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from hitmiss.counting.blocks import BLOCK, blocks
from hitmiss.counting.mass import Mass
from hitmiss.counting.ruler import edges_reached
from hitmiss.formulas.arrays import Bools, Floats, Ints, divide, group_sum
from hitmiss.formulas.calibration import ECE_ENDS
from hitmiss.formulas.ranking import Ranking, average_precision, roc_auc

QUANTILES = 256  # of each side; with no more rows than this, every score has a bin to itself
GROWTH = 1.1  # from one bin to the next, starting with a single row at either end of a side


def _single(mass: Mass) -> bool:
    """Each cell is one row."""
    return mass.rows.strides == (0,)


@dataclass(frozen=True)
class SortedCells:
    """The positive or the negative cells, lowest score first."""

    score: Floats
    mass: Mass
    middle: Floats | None = None  # of a cell's scores, where `score` is only the lowest

    @classmethod
    def of(
        cls, scores: Floats, mass: Mass, ranges: tuple[Floats, Floats] | None, cells: Bools
    ) -> "SortedCells":
        if mass.uniform and mass.fold is None:
            score = np.empty(np.count_nonzero(cells))
            done = 0
            for block in blocks(len(cells)):  # three times as fast as a mask on the whole
                own = scores[block].compress(cells[block])
                score[done : (done := done + len(own))] = own
            score.sort()
            return cls(score, Mass.of_rows(len(score)))
        index = np.flatnonzero(cells if mass.uniform else cells & (mass.weight > 0))
        index = index[np.argsort(scores[index])]
        middle = np.mean(ranges, 0)[index] if ranges else None
        if _single(mass) and mass.weighted:  # two of the three arrays need no shuffling
            fold = None if mass.fold is None else mass.fold[index]
            return cls(scores[index], Mass.of_rows(len(index), mass.weight[index], fold))
        return cls(scores[index], mass.take(index), middle)

    def __len__(self) -> int:
        return len(self.score)

    @property
    def centre(self) -> Floats:
        return self.score if self.middle is None else self.middle

    def weight_from(self) -> Callable[[Ints], Floats]:
        """A look-up of the weight of the cells from an index to the top."""
        if self.mass.uniform:
            return lambda index: np.subtract(len(self), index, dtype=np.float64)
        reached = np.zeros(len(self) + 1)
        np.cumsum(self.mass.weight[::-1], out=reached[-2::-1] if len(self) else None)
        return lambda index: reached[index]

    def landmarks(self, probability: bool = False) -> Floats:
        """Scores at even quantiles, and ever closer together towards both ends. Of probabilities,
        also the first in each of ECE's bins."""
        reached = None if _single(self.mass) or not len(self) else np.cumsum(self.mass.rows)
        rows = len(self) if reached is None else reached[-1]
        if rows <= QUANTILES:
            return self.score
        tail = GROWTH ** np.arange(np.log(rows / QUANTILES / (GROWTH - 1)) / np.log(GROWTH))
        ranks = np.concatenate([np.linspace(0, rows, QUANTILES), tail - 1, rows - tail])
        index = ranks.astype(np.intp) if reached is None else reached.searchsorted(ranks, "right")
        if probability:  # those of a flipped table lie 1 lower
            index = np.append(index, self.score.searchsorted(ECE_ENDS - (self.score[0] < 0)))
        return np.asarray(self.score[index.clip(0, len(self) - 1)])


@dataclass(frozen=True)
class Bins:
    """At most a few thousand runs of scores, highest first. Equal scores are never split.

    Arrays of shape (2, bins) hold the positives, then the negatives.
    """

    edges: Floats  # a bin holds the scores from its edge up to the edge before
    rows: Floats
    weight: Floats
    square: Floats
    score: Floats  # the mean, for probabilities; 0 where there is no weight
    # The same mass as cells that each lie in one fold, and their index in a flat (2, bins) array.
    cells: Mass
    place: Ints

    def locate(self, score: Floats, hit: Bools) -> Ints:
        """The `place` of cells whose scores went into these bins."""
        size = len(self.edges)
        place = np.subtract(2 * size - 1, edges_reached(self.edges[-2::-1], score), dtype=np.intp)
        place -= hit * size
        return place


@dataclass(frozen=True)
class Ordered:
    """One class's scores, with the positives and the negatives each sorted."""

    positives: SortedCells
    negatives: SortedCells
    probability: bool
    finer: Callable[[], "Ordered"] | None = None  # sorts `Scored.finer` when it is first needed
    stands_for: float = 1  # see `Scored`
    # Tables that other modules derive from these cells, kept so that each is made once.
    derived: dict[str, Any] = field(default_factory=dict, init=False, compare=False)

    @property
    def sides(self) -> tuple[SortedCells, SortedCells]:
        return self.positives, self.negatives

    @cached_property
    def values(self) -> dict[str, float]:
        """ROC AUC and average precision, exactly. Each is a mean over the positives, so it is built
        block by block, with the blocks before standing in as a single step at the top."""
        if self.finer is not None:
            return self.finer().values
        metrics = roc_auc, average_precision
        values, before = np.full(len(metrics), np.nan), 0.0
        for block in self._rankings():
            if before:
                stand_in = Ranking(np.array([before]), np.zeros(1), np.zeros(1), block.negatives)
                tied, above = np.append(0, block.tied), np.append(0, block.above)
                block = Ranking(np.append(before, block.found), tied, above, block.negatives)
                values = (values - [m(stand_in) for m in metrics]) * before / block.positives
                values = (values + [m(block) for m in metrics]).clip(0, 1)
            else:
                values = np.array([m(block) for m in metrics])
            before = float(block.positives)
        return dict(zip((metric.name for metric in metrics), values.tolist(), strict=True))

    @cached_property
    def ranking(self) -> Ranking:
        """The whole ranking at once, for any other metric."""
        if self.finer is not None:
            return replace(self.finer().ranking, row_weight=self.row_weight)
        steps = [np.stack([block.found, block.tied, block.above]) for block in self._rankings()]
        found, tied, above = np.hstack([np.zeros((3, 0)), *steps])
        negatives = np.asarray(self.negatives.mass.weight.sum())
        return Ranking(found, tied, above, negatives, self.row_weight)

    @cached_property
    def row_weight(self) -> float:
        """The mean weight of the rows that these cells stand for."""
        masses = [side.mass for side in self.sides if side.mass.weighted]
        weight, rows = sum(m.weight.sum() for m in masses), sum(m.rows.sum() for m in masses)
        return float(weight / rows if rows else 1) / self.stands_for

    def _rankings(self) -> Iterator[Ranking]:
        """The steps of the ranking in blocks, from the top. Equal scores stay in one block."""
        scores, others = self.positives.score, self.negatives.score
        weight_from, stop = self.negatives.weight_from(), len(scores)
        total = weight_from(np.zeros(1, np.intp)).reshape(())
        while stop:
            start = int(scores.searchsorted(scores[max(stop - BLOCK, 0)]))
            steps, found = scores[start:stop], self.positives.mass.weight[start:stop]
            if (repeated := steps[1:] == steps[:-1]).any():
                starts = np.flatnonzero(np.append(True, ~repeated))
                steps, found = steps[starts], np.add.reduceat(found, starts)
            # Searching only the stretch that the block spans keeps the search in the cache.
            first, last = others.searchsorted(steps[0]), others.searchsorted(steps[-1], "right")
            passed = first + others[first:last].searchsorted(steps, "right")
            above, tied = weight_from(passed), np.zeros(len(steps))
            if first < last:
                level = np.flatnonzero(others[passed - 1] == steps)
                reached = weight_from(first + others[first:last].searchsorted(steps[level]))
                tied[level] = reached - above[level]
            yield Ranking(found[::-1], tied[::-1], above[::-1], total)
            stop = start

    @cached_property
    def bins(self) -> Bins:
        """Running totals over the bins are exact points of the ROC curve."""
        marks = np.concatenate([side.landmarks(self.probability) for side in self.sides])
        with np.errstate(over="ignore"):  # a landmark's bin ends just above it, to keep corners
            edges = np.sort(np.append(marks, np.nextafter(marks, np.inf)))
        starts = np.stack([side.score.searchsorted(edges) for side in self.sides])
        sizes = np.diff(starts, append=[[len(side)] for side in self.sides])
        used = sizes.any(axis=0)
        edges, starts, sizes = edges[used], starts[:, used], sizes[:, used]

        def totals(of: Callable[[SortedCells], Floats]) -> Floats:
            sums = np.zeros(sizes.shape)
            for side, out, start, filled in zip(self.sides, sums, starts, sizes > 0, strict=True):
                out[filled] = np.add.reduceat(of(side), start[filled])
            return sums[:, ::-1].copy()

        mass = self.positives.mass
        if mass.uniform:
            rows = weight = square = sizes[:, ::-1].astype(np.float64)
        else:
            rows, weight = totals(lambda s: s.mass.rows), totals(lambda s: s.mass.weight)
            square = totals(lambda s: s.mass.square)
        score = np.zeros(sizes.shape)
        if self.probability:
            summed = totals(lambda s: s.score if mass.uniform else s.centre * s.mass.weight)
            score = np.nan_to_num(divide(summed, weight))
        if mass.fold is None:
            cells = Mass(rows.ravel(), weight.ravel(), square.ravel(), mass.weighted)
            place: Ints = np.arange(sizes.size)
        else:
            cells, place = self._by_fold(sizes)
        return Bins(edges[::-1], rows, weight, square, score, cells, place)

    def _by_fold(self, sizes: Ints) -> tuple[Mass, Ints]:
        """One cell for each side, bin and fold that has any rows."""
        places = np.arange(sizes.size).reshape(sizes.shape)[:, ::-1]
        fold = np.concatenate([side.mass.fold for side in self.sides])
        folds = int(fold.max(initial=0)) + 1
        key = np.repeat(places.ravel() * folds, sizes.ravel())
        key += fold
        kept = np.arange(sizes.size * folds) if sizes.size * folds <= len(key) else None
        if kept is None:
            kept, key = np.unique(key, return_inverse=True)
        keys = np.split(key, [len(self.positives)])

        sums = [
            np.add(*(group_sum(own, of, len(kept)) for own, of in zip(keys, pair, strict=True)))
            for pair in zip(self.positives.mass.sums, self.negatives.mass.sums, strict=True)
        ]
        place, fold = np.divmod(kept, folds)
        return Mass.of_sums(sums, fold).take(sums[0] > 0), place[sums[0] > 0]
