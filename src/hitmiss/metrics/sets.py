"""Count true sets of labels against predicted ones, from dense or sparse matrices."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hitmiss.counting.blocks import BLOCK, row_blocks
from hitmiss.counting.labels import Array
from hitmiss.counting.pairs import count_pairs
from hitmiss.errors import InputError
from hitmiss.formulas.arrays import Floats, Ints, by_column, count_true
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.multilabel import RowCounts
from hitmiss.metrics.arguments import is_sparse
from hitmiss.metrics.classes import is_text, places, shown
from hitmiss.metrics.targets import Indicators, with_entries


@dataclass(frozen=True)
class Sets:
    """True and predicted sets of labels."""

    truth: Indicators
    pred: Indicators
    weight: Floats | None

    @property
    def rows(self) -> int:
        return len(self.truth)

    @property
    def classes(self) -> Array:
        return np.arange(self.truth.width)

    @property
    def whole(self) -> bool:
        return self.weight is None

    def of_labels(self, labels: Array | None) -> Counts:
        """Each label against the rest."""
        columns = self._columns(labels)
        rows, mass = np.zeros((2, 3, self.truth.width))
        for block in self._blocks():
            weight = None if self.weight is None else self.weight[block].astype(np.float64)
            for kind, marks in enumerate(self._outcomes(block)):
                rows[kind] += _sum(marks, axis=0)
                if weight is not None:
                    mass[kind] += _weighed(marks, weight)
        tn = self.rows - rows.sum(axis=0)
        if self.weight is None:
            return Counts.of(rows[0], rows[1], rows[2], tn).take(columns)
        # Rounding must not leave a crumb of weight where there is no row.
        tn = np.where(tn > 0, self.weight.sum(dtype=np.float64) - mass.sum(axis=0), 0)
        return Counts.of(mass[0], mass[1], mass[2], tn).take(columns)

    def of_rows(self, labels: Array | None) -> Counts:
        """Each row's labels, sorted into the four cells."""
        cells = np.concatenate([cells for _, cells in self._row_cells(labels)], axis=1)
        return self._with_tn(cells, labels)

    def kinds_of_row(self, labels: Array | None) -> tuple[Counts, Floats]:
        """The distinct results of `of_rows`, and the weight of the rows that have each."""
        found: list[tuple[Ints, Floats]] = []
        for block, cells in self._row_cells(labels):
            found.append(_kinds(cells, None if self.weight is None else self.weight[block]))
            if len(found) > 1 and (len(found) == 16 or block.stop == self.rows):
                found = [_kinds(*(np.concatenate(each, -1) for each in zip(*found, strict=True)))]
        ((cells, masses),) = found
        return self._with_tn(cells, labels), masses

    def agreement(self) -> RowCounts:
        """Rows by their number of mistakes, which needs no telling which value is positive."""
        width = self.truth.width
        mass = np.zeros(width + 1)
        for block in self._blocks():
            wrong = _sum(self.truth.matrix[block] != self.pred.matrix[block], axis=1)
            mass += np.bincount(
                wrong, None if self.weight is None else self.weight[block], width + 1
            )
        mistakes = np.arange(width + 1)
        return RowCounts(Counts.of(0, mistakes, 0, width - mistakes), mass)

    def _row_cells(self, labels: Array | None) -> Iterator[tuple[slice, Ints]]:
        columns = None if labels is None else self._columns(labels)
        for block in self._blocks():
            chosen = (m if columns is None else m[:, columns] for m in self._outcomes(block))
            yield block, np.stack([_sum(marks, axis=1) for marks in chosen])

    def _with_tn(self, cells: Ints, labels: Array | None) -> Counts:
        width = self.truth.width if labels is None else len(labels)
        return Counts.of(cells[0], cells[1], cells[2], width - cells.sum(axis=0))

    def _blocks(self) -> list[slice]:
        if is_sparse(self.truth.matrix) and is_sparse(self.pred.matrix):
            return [slice(None)]
        return list(row_blocks(self.truth.matrix.shape, 4 * BLOCK))

    def _outcomes(self, block: slice) -> tuple[Any, Any, Any]:
        """tp, fp and fn, as sparse matrices if both sides are."""
        truth, pred = self.truth.marks(block), self.pred.marks(block)
        if is_sparse(truth) and is_sparse(pred):
            # Merging the two is most of the cost, so it is done once.
            pred.data = pred.data * np.uint8(2)
            both = truth + pred
            tp, fp, fn = (with_entries(both, both.data == code) for code in (3, 2, 1))
            return tp, fp, fn
        truth, pred = (by_column(m.toarray() if is_sparse(m) else m) for m in (truth, pred))
        missed = truth > pred
        return truth > missed, pred > truth, missed

    def _columns(self, labels: Array | None) -> Ints:
        if labels is None:
            return self.classes
        columns = places(labels, self.classes)
        if is_text(labels) or (columns < 0).any():
            raise InputError(
                f"labels holds {shown(labels)}, but multilabel classes are column numbers.\n"
                f"Give numbers from 0 to {self.truth.width - 1}."
            )
        return columns


def _kinds(cells: Ints, weight: Floats | None) -> tuple[Ints, Floats]:
    """The distinct columns, and the weight of each."""
    shape = (cells.max(axis=1) + 1).tolist()
    keys = np.ravel_multi_index(tuple(cells), shape)
    kinds, _, mass = count_pairs(keys, np.zeros_like(keys), math.prod(shape), 1, weight)
    return np.stack(np.unravel_index(kinds, shape)), mass


def _weighed(marks: Any, weight: Floats) -> Floats:
    return np.asarray(marks.T @ weight if is_sparse(marks) else np.einsum("i,ij->j", weight, marks))


def _sum(marks: Any, axis: int) -> Ints:
    if not is_sparse(marks):
        return count_true(by_column(np.asarray(marks)), axis)
    if axis == 0:
        return np.bincount(marks.indices.compress(marks.data), minlength=marks.shape[1])
    reached: Ints = np.append(0, marks.data.cumsum()).take(marks.indptr)
    return np.diff(reached)
