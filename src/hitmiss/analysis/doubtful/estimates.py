"""The doubted rows, counted in all, by class and by pair, with intervals."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hitmiss.counting.mass import Mass
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, Ints, divide, group_sum
from hitmiss.results.doubtful_labels import ClassDoubt, GroupDoubt, PairDoubt
from hitmiss.stats import confident, design
from hitmiss.stats.confident import Disputes, Joint

METHOD = "Wilson on the confident rows"


@dataclass(frozen=True)
class Doubts:
    labels: tuple[str, ...]
    joint: Joint
    listed: Disputes
    mass: Mass  # of the listed rows
    confidence: float

    def of_all(self) -> GroupDoubt:
        by_class = group_sum(self.listed.given, self.mass.weight, self.joint.size)
        spread = by_class @ (1 / self.joint.confident_share)
        sure = by_class.sum() / spread if spread else self.joint.confident_share.mean()
        (whole,) = self._groups(0 * self.listed.given, 0 * self.joint.given, np.array([sure]))
        return whole

    def by_class(self, thresholds: Floats) -> dict[str, ClassDoubt]:
        groups = self._groups(self.listed.given, self.joint.given, self.joint.confident_share)
        return {
            label: ClassDoubt(**vars(group), threshold=None if math.isinf(level) else level)
            for label, group, level in zip(self.labels, groups, thresholds.tolist(), strict=True)
        }

    def by_pair(self) -> tuple[PairDoubt, ...]:
        """Those with any doubtful label, the largest first."""
        size = self.joint.size
        keys = self.listed.given * size + self.listed.suggested
        keys, group = np.unique(keys, return_inverse=True)
        counts = self._counts(group, self.joint.confident_share[keys // size])
        given, suggested = np.array(self.labels, object)[np.array(np.divmod(keys, size))]
        order = np.argsort(-counts[0].astype(np.int64), kind="stable")
        return tuple(map(PairDoubt, *counts[:, order], given[order], suggested[order]))

    def _groups(self, group: Ints, of_cells: Ints, sure: Floats) -> Iterator[GroupDoubt]:
        """`group` is that of each listed row, and `of_cells` that of each cell of the joint."""
        size, whole = len(sure), self.joint.mass
        rows, weight = (group_sum(of_cells, each, size) for each in (whole.rows, whole.weight))
        share = divide(group_sum(group, self.mass.weight, size), weight).clip(max=1)
        sizes = np.column_stack([rows, rows])
        reasons: list[str | None] = [None] * size
        if not whole.plain:
            wholes = list(self._by_fold(whole, of_cells, size))
            parts = zip(self._by_fold(self.mass, group, size), wholes, strict=True)
            sizes = np.array([confident.trials(*each, self.confidence) for each in parts])
            reasons = [design.withheld(each) for each in wholes]
        ends = confident.bounds(share, sizes, sure, self.confidence).T.tolist()
        method = design.method_name(METHOD, whole)
        for at, count in enumerate(self._counts(group, sure).T):
            if not weight[at]:
                estimate = Estimate(None, reason="the class has no rows")
            elif reasons[at]:
                estimate = Estimate(float(share[at]), reason=reasons[at])
            else:
                estimate = Estimate(float(share[at]), ends[at][0], ends[at][1], method)
            found, low, high = count
            if not rows[at]:
                low = high = None
            yield GroupDoubt(found, low, high, round(rows[at]), estimate)

    def _counts(self, group: Ints, sure: Floats) -> np.ndarray:
        """Each group's count, lower end and upper end, as three rows of `int` or None.

        They are rows of this input, whatever their sampling weights, and a share of all of them.
        """
        size, cells = len(sure), self.joint.mass
        found, total = group_sum(group, self.mass.rows, size), cells.rows.sum()
        sizes = np.full((size, 2), total)
        if cells.fold is not None and size:
            (whole,) = self._by_fold(Mass.of_counts(cells.rows, cells.fold), 0 * cells.fold, 1)
            parts = self._by_fold(Mass.of_counts(self.mass.rows, self.mass.fold), group, size)
            sizes = np.array([confident.trials(part, whole, self.confidence) for part in parts])
        ends = np.round(total * confident.bounds(found / total, sizes, sure, self.confidence), 6)
        counts = np.array([np.round(found), np.floor(ends[0]), np.ceil(ends[1])])
        whole_numbers = np.nan_to_num(counts).astype(np.int64).astype(object)
        whole_numbers[np.isnan(counts)] = None
        return np.asarray(whole_numbers)

    def _by_fold(self, mass: Mass, group: Ints, size: int) -> Iterator[Mass]:
        """Each group's mass, with a cell for every fold of the whole."""
        every = self.joint.mass.fold
        folds = None if every is None else np.arange(every.max() + 1)
        order = np.argsort(group, kind="stable")
        for rows in np.split(order, group[order].searchsorted(np.arange(1, size))):
            own = mass.take(rows)
            fold = 0 * rows if own.fold is None else own.fold
            yield own.grouped(fold, 1 if folds is None else len(folds), folds)
