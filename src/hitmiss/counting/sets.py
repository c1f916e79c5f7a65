"""Rows that each have a set of labels. Time and memory follow the labels that are set."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hitmiss.counting.mass import Mass
from hitmiss.formulas.arrays import Bools, Floats, Ints, group_sum
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.multilabel import RowCounts

Sets = Any  # a boolean `csr_array` of rows by labels that stores no False; see `meaning.sets`

# The outcomes in the order of `Counts.cells`; then an unknown truth, with an answer and without.
TP, FP, FN, TN, BLANK_POSITIVE, BLANK_NEGATIVE, UNKNOWN, BLANK_UNKNOWN = range(8)
# By whether the row has an answer, then by 1 for true + 2 for predicted + 4 for unknown.
_OUTCOME = np.array(
    [[BLANK_NEGATIVE, BLANK_POSITIVE, FP, TP, BLANK_UNKNOWN], [TN, FN, FP, TP, UNKNOWN]], np.uint8
)
# The outcomes that take the place of each usual one.
INSTEAD_OF = {TN: [TP, FP, FN, UNKNOWN], BLANK_NEGATIVE: [BLANK_POSITIVE, BLANK_UNKNOWN]}


def _only(sets: Sets, labels: Bools) -> Sets:
    kept = sets.copy()
    kept.data &= labels[kept.indices]
    kept.eliminate_zeros()
    return kept


def has_label(sets: Sets, place: int) -> Bools:
    return np.asarray(sets[:, [place]].toarray()[:, 0])


def labels_of(sets: Sets, row: int) -> list[int]:
    return sorted(sets.indices[sets.indptr[row] : sets.indptr[row + 1]].tolist())


def set_sizes(sets: Sets) -> Ints:
    return np.asarray(np.diff(sets.indptr))


def entries(sets: Sets) -> tuple[Ints, Ints]:
    """The row and the label of each stored entry."""
    return np.repeat(np.arange(sets.shape[0]), set_sizes(sets)), sets.indices.astype(np.intp)


class Marks(NamedTuple):
    """The labels that are true, predicted or unknown in a cell. All the others have the usual
    outcome: true negative, or unanswered negative."""

    cell: Ints
    label: Ints
    outcome: Ints


@dataclass(frozen=True)
class LabelSets:
    """Multilabel rows, one cell for each pairing of a true set with a predicted set.

    In counts, invented labels are together one further label, which has only false positives.
    """

    truth: Sets
    pred: Sets
    answered: Bools  # (cells,); where it is False, `pred` is empty
    mass: Mass
    stray: Floats | None = None  # (cells,); predicted labels that are none of the known ones
    unknown: Sets | None = None  # the labels that may or may not apply, which the other two lack
    blank_is_wrong: bool = False  # no answer counts as the wrong answer on every label

    @property
    def classes(self) -> int:
        return int(self.truth.shape[1])

    def take(self, cells: Ints, mass: Mass) -> "LabelSets":
        parts = self.stray, self.unknown
        stray, unknown = (None if part is None else part[cells] for part in parts)
        sets = self.truth[cells], self.pred[cells], self.answered[cells]
        return LabelSets(*sets, mass, stray, unknown, self.blank_is_wrong)

    def only(self, labels: Bools) -> "LabelSets":
        """With the other labels neither true nor predicted anywhere."""
        return replace(self, truth=_only(self.truth, labels), pred=_only(self.pred, labels))

    @cached_property
    def _coded(self) -> Any:
        coded = self.truth * np.uint8(1) + self.pred * np.uint8(2)
        return coded if self.unknown is None else coded + self.unknown * np.uint8(4)

    @cached_property
    def marks(self) -> Marks:
        cell, label = entries(self._coded)
        return Marks(cell, label, _OUTCOME[self.answered[cell].view(np.uint8), self._coded.data])

    @property
    def counted_as(self) -> list[int]:
        """The outcome that each of the six is counted as."""
        return [TP, FP, FN, TN, *((FN, FP) if self.blank_is_wrong else range(4, 6))]

    def _counts(self, totals: list[Floats]) -> Counts:
        for outcome, other in enumerate(self.counted_as):
            if other != outcome:
                totals[other] += totals[outcome]
                totals[outcome][:] = 0
        return Counts(*totals)

    def counts(self, weight: Floats | None = None) -> Counts:
        """`weight`, of shape (..., cells), replaces the cells' own."""
        whole = np.zeros(len(self.mass), np.intp)
        return self.counts_by(whole, 1, weight).map(lambda cell: cell[..., 0, :])

    def counts_by(self, group: Ints, groups: int, weight: Floats | None = None) -> Counts:
        """(..., groups, labels), from each cell's group."""
        weight = self.mass.weight if weight is None else weight
        (cell, label, outcome), size = self.marks, self.classes + (self.stray is not None)
        key = group[cell].astype(np.intp) * size + label

        def total(marks: Bools) -> Floats:
            sums = group_sum(key[marks], weight[..., cell[marks]], groups * size)
            return sums.reshape(*weight.shape[:-1], groups, size)

        def unmarked(cells: Bools) -> Floats:
            own = weight * cells
            whole = group_sum(group, own, groups)[..., None]
            # Both sums run in the order of the cells, so a label that they all have leaves just 0.
            rest = whole - total(cells[cell])
            rest[..., self.classes :] = 0
            # Subtracting would lose a weight of 3 beside one of 1e16.
            left = rest.reshape(-1, size).sum(axis=0)[: self.classes]
            if len(lost := np.flatnonzero(left < 1e-4 * whole.sum())):
                absent = self._coded[:, lost].toarray().T == 0
                exact = group_sum(group, absent * own[..., None, :], groups)
                rest[..., lost] = exact.swapaxes(-1, -2)
            return rest

        usual = {TN: self.answered, BLANK_NEGATIVE: ~self.answered}
        totals = [unmarked(usual[k]) if k in usual else total(outcome == k) for k in range(6)]
        if self.stray is not None:
            totals[FP][..., -1] = group_sum(group, self.stray * weight, groups)
        return self._counts(totals)

    @cached_property
    def _by_cell(self) -> Counts:
        cells, (cell, _, outcome) = len(self.answered), self.marks
        totals = np.bincount(outcome * np.intp(cells) + cell, None, 8 * cells).reshape(8, cells)
        rest = self.classes - set_sizes(self._coded)
        totals[TN], totals[BLANK_NEGATIVE] = rest * self.answered, rest * ~self.answered
        found = totals[:6].astype(np.float64)
        found[FP] += 0 if self.stray is None else self.stray
        return self._counts([*found])

    def row_counts(self, weight: Floats | None = None) -> RowCounts:
        return RowCounts(self._by_cell, self.mass.weight if weight is None else weight)

    def mistakes(self) -> Floats:
        """The wrong, unanswered and invented labels on a row of each cell."""
        return self.row_counts().mistakes

    @property
    def right(self) -> Bools:
        """The cells with every label right."""
        return np.asarray((self.mistakes() == 0) & self.answered)

    def sums(self, values: Floats) -> Floats:
        """For each cell, the sum of `values`, of shape (6, labels), over its labels' outcomes."""
        cell, label, outcome = self.marks
        own = np.zeros((8, self.classes))
        own[:6] = values[self.counted_as, : self.classes]
        for usual, others in INSTEAD_OF.items():
            own[others] -= own[usual]
        sums: Floats = np.where(self.answered, own[TN].sum(), own[BLANK_NEGATIVE].sum())
        sums += group_sum(cell, own[outcome, label], len(sums))
        return sums if self.stray is None else sums + self.stray * values[FP, -1]
