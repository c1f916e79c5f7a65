"""Count true labels against predicted ones, for every metric that reads hard decisions."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hitmiss.counting.blocks import BLOCK
from hitmiss.counting.labels import Array, Labels, aligned
from hitmiss.counting.pairs import Bits, count_bits, count_bytes, count_classes, count_pairs
from hitmiss.errors import InputError
from hitmiss.formulas.arrays import Floats, Ints, group_sum
from hitmiss.formulas.counts import Counts
from hitmiss.metrics.arguments import check_rows, read_weights, unit_of
from hitmiss.metrics.classes import check_same_columns, is_text, places, read_labels, shown
from hitmiss.metrics.problems import warn
from hitmiss.metrics.sets import Sets
from hitmiss.metrics.targets import Indicators, encoded, unpack


class LabelCounts(NamedTuple):
    """Each class against the rest, where a row has one class."""

    classes: Array
    counts: Counts
    weight: Floats | None
    rows: int

    def of_labels(self, labels: Array | None) -> Counts:
        return self.counts if labels is None else self.at(places(labels, self.classes))

    def at(self, index: Ints | int) -> Counts:
        """Some of the classes. Index -1 is one that never occurs, for which every row is a tn."""
        if index >= 0 if isinstance(index, int) else (index >= 0).all():
            return self.counts.take(index)
        absent = Counts.of(0, 0, 0, self.counts.positives.sum(axis=-1, keepdims=True))
        both = zip(self.counts.cells(), absent.cells(), strict=True)
        return Counts(*(np.concatenate(cells, axis=-1) for cells in both)).take(index)

    def rescaled(self) -> "LabelCounts":
        """For a metric that multiplies counts, and is the same at any scale of the weights."""
        if self.weight is None:
            return self
        unit = unit_of(np.abs(self.counts.total).max(initial=0))
        return self._replace(counts=self.counts.map(lambda cell: cell / unit))

    @property
    def whole(self) -> bool:
        """Whether scikit-learn gives these counts as integers: not if no row is right."""
        return self.weight is None and bool(self.counts.tp.any())


class Cells(NamedTuple):
    """A sparse confusion matrix. Passed as `y_pred`, it stands for decisions already counted."""

    classes: Array
    truth: Ints
    pred: Ints
    mass: Floats  # (..., cells); a leading axis is a sweep of thresholds
    weight: Floats | None
    rows: int

    def tally(self) -> LabelCounts:
        right, size = self.truth == self.pred, len(self.classes)
        tp, fp, fn = (
            group_sum(side[cells], self.mass[..., cells], size)
            for side, cells in ((self.truth, right), (self.pred, ~right), (self.truth, ~right))
        )
        counts = _completed(tp, fp, fn, self.weight)
        return LabelCounts(self.classes, counts, self.weight, self.rows)

    def tightened(self) -> "Cells":
        """Without the classes that no row has."""
        seen = np.zeros(len(self.classes), np.bool_)
        seen[self.truth] = seen[self.pred] = True
        if seen.all():
            return self
        place = np.cumsum(seen) - 1
        return self._replace(
            classes=self.classes[seen], truth=place[self.truth], pred=place[self.pred]
        )

    def among(self, labels: Any) -> "Cells":
        """The rows and columns that `labels` names, in its order."""
        if labels is None:
            return self
        wanted = read_labels(labels)
        place = places(self.classes, wanted)
        truth, pred = place[self.truth], place[self.pred]
        if not (truth >= 0).any():
            true = self.classes[np.unique(self.truth)]
            raise InputError(
                f"labels names none of the true classes ({shown(true)}).\nList one or more."
            )
        kept = (truth >= 0) & (pred >= 0)
        return self._replace(
            classes=wanted, truth=truth[kept], pred=pred[kept], mass=self.mass[..., kept]
        )

    def matrix(self, dtype: type) -> Array:
        size = len(self.classes)
        matrix: Array = np.zeros((*self.mass.shape[:-1], size, size), dtype)
        matrix[..., self.truth, self.pred] = self.mass
        return matrix


def tally(y_true: Any, y_pred: Any, sample_weight: Any) -> LabelCounts | Sets:
    if isinstance(y_pred, Cells):
        return y_pred.tally()
    read = _read(y_true, y_pred, sample_weight)
    if isinstance(read, Sets):
        return read
    truth, pred, weight = read
    if bits := _bits(truth, pred, weight):
        classes, (_, (tn, fp, fn, tp)) = bits
        table = np.array([tn, tp, fn, fp, fp, fn, tp, tn, 0, 0, 0, 0], np.float64).reshape(6, 2)
        return LabelCounts(classes, Counts(*table), weight, len(truth))
    if small := _bytes(truth, pred, weight):
        return small.tally()
    own = encoded("y_true", truth)
    truth, pred = _coded(own, pred)
    hits, false, missed, seen = count_classes(truth, pred, len(truth.classes), weight)
    counts, classes = _completed(hits[seen], false[seen], missed[seen], weight), truth.classes[seen]
    if classes.dtype != own.classes.dtype and len(true := own.tightened().classes) == len(classes):
        classes = true  # 1 or 1.0 or True: the truth's spelling stands, if it has every class
    return LabelCounts(classes, counts, weight, len(truth))


def class_tally(y_true: Any, y_pred: Any, sample_weight: Any) -> LabelCounts:
    """Like `tally`, for a metric that has no multilabel form."""
    table = tally(y_true, y_pred, sample_weight)
    if isinstance(table, Sets):
        raise table.truth.refusal()
    return table


def cells(y_true: Any, y_pred: Any, sample_weight: Any) -> Cells:
    if isinstance(y_pred, Cells):
        return y_pred
    read = _read(y_true, y_pred, sample_weight)
    if isinstance(read, Sets):
        raise read.truth.refusal()
    truth, pred, weight = read
    if bits := _bits(truth, pred, weight):
        return Cells(bits[0], *bits[1].cells(), weight, len(truth))
    if small := _bytes(truth, pred, weight):
        return small
    truth, pred = _coded(truth, pred)
    size = len(truth.classes)
    pairs = count_pairs(truth, pred, size, size, weight)
    return Cells(truth.classes, *pairs, weight, len(truth)).tightened()


def warn_if_one_class(classes: Array) -> None:
    if len(classes) == 1:
        warn(f"The confusion matrix has one class, {shown(classes)}. labels can name the others.")


Column = Array | Labels


def _read(
    y_true: Any, y_pred: Any, sample_weight: Any
) -> Sets | tuple[Column, Column, Floats | None]:
    truth, pred = unpack("y_true", y_true), unpack("y_pred", y_pred)
    check_rows("y_pred", len(pred), len(truth))
    weight = read_weights(sample_weight, len(truth))
    if isinstance(truth, Indicators) and isinstance(pred, Indicators):
        check_same_columns("y_pred", y_pred, pred.matrix.shape, y_true, truth.width)
        return Sets(truth, pred, weight)
    if isinstance(truth, Indicators) or isinstance(pred, Indicators):
        raise InputError(
            "one of y_true and y_pred is a matrix, and the other a column of labels.\n"
            "Give both in one form. argmax(axis=1) turns one-hot rows into labels."
        )
    return truth, pred, weight


def _bits(truth: Column, pred: Column, weight: Floats | None) -> tuple[Array, Bits] | None:
    """The commonest input, 0 and 1 with both present, which needs no encoding."""
    if isinstance(truth, Labels) or isinstance(pred, Labels):
        return None
    bits = count_bits(truth, pred, weight)
    if bits is None or len(truth) in (bits.rows[0], bits.rows[3]):
        return None
    varies = 0 < bits.rows[0] + bits.rows[1] < len(truth)
    return np.array((0, 1), truth.dtype if varies else np.result_type(truth, pred)), bits


def _bytes(truth: Column, pred: Column, weight: Floats | None) -> Cells | None:
    """The next commonest, small integers, in enough rows to repay a table of every pair."""
    if len(truth) <= 4 * BLOCK or isinstance(truth, Labels) or isinstance(pred, Labels):
        return None
    if (pairs := count_bytes(truth, pred, weight)) is None:
        return None
    return Cells(np.arange(256), *pairs, weight, len(truth)).tightened()


def _coded(truth: Column, pred: Column) -> tuple[Labels, Labels]:
    truth, pred = encoded("y_true", truth), encoded("y_pred", pred)
    kinds = [(is_text(side.classes), side.classes.dtype.kind in "Mm") for side in (truth, pred)]
    if kinds[0] != kinds[1]:
        raise InputError(
            f"y_true holds {shown(truth.tightened().classes)}, and y_pred holds labels of another "
            f"type: {shown(pred.tightened().classes)}.\nGive both as text, or both as numbers."
        )
    return aligned(truth, pred)


def _completed(tp: Floats, fp: Floats, fn: Floats, weight: Floats | None) -> Counts:
    counts = Counts.of_classes(tp, fp, fn)
    if weight is None or weight.min() >= 0:
        return counts
    # With negative weights a cell may be below 0, which `of_classes` would take for rounding.
    return replace(counts, tn=(tp + fn).sum(axis=-1, keepdims=True) - tp - fp - fn)
