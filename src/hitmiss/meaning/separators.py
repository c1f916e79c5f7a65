"""Cells of joined labels, such as cat|dog, split once every cell has been seen.

One batch cannot tell whether "deep learning" is two labels, so until then the cell stays text.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from hitmiss.counting.rows import Coded, Rows, Settings, Value
from hitmiss.io.cells import merged, separator_in, split_labels


@dataclass(frozen=True)
class Separators:
    """What parts the labels of a cell. A cell that is just a known label is not split."""

    truth: str
    pred: str
    declared: frozenset[str]
    known: frozenset[str]  # those too that the truth holds

    @classmethod
    def of(cls, batches: Sequence[Rows], settings: Settings) -> "Separators | None":
        """None if no cell is left to split."""
        if not settings.multilabel:
            return None
        truths = {value for rows in batches for value in rows.truth.values}
        preds = {value for rows in batches if rows.pred for value in rows.pred.values}
        if not any(isinstance(value, str) for value in truths | preds):
            return None
        declared = frozenset(settings.labels or ())
        marks = [_separator(values, declared) for values in (truths, preds)]
        # Words that recur in a model's refusals are no sign that spaces separate labels.
        single = declared.union(*(value for value in truths if isinstance(value, tuple)))
        listing = any(len(single.intersection(v.split())) > 1 for v in preds if isinstance(v, str))
        spaced = (marks[0] == " " or listing) and set(marks) <= {" ", ""}
        truth, pred = (" " if spaced else mark.strip() for mark in marks)
        joined = [value for value in truths if isinstance(value, str) and value not in declared]
        known = single.union(split_labels(truth.join(joined), truth) if truth else joined)
        return cls(truth, pred, declared, known)

    def split(self, rows: Rows) -> Rows:
        pred = rows.pred and _sets(rows.pred, self.pred, self.known)
        return replace(rows, truth=_sets(rows.truth, self.truth, self.declared), pred=pred)


def split_cells(batches: Sequence[Rows], settings: Settings) -> list[Rows]:
    """Multilabel rows with only sets in them; any others as they are."""
    separators = Separators.of(batches, settings)
    return [separators.split(rows) if separators else rows for rows in batches]


def _separator(values: Collection[Value], known: Collection[str]) -> str:
    joined = [value for value in values if isinstance(value, str) and value not in known]
    alone = [value[0] for value in values if isinstance(value, tuple) and len(value) == 1]
    return separator_in(joined, alone)


def _set(cell: Value, separator: str, known: Collection[str]) -> Value:
    if not isinstance(cell, str):
        return cell
    return (cell,) if cell in known else tuple(sorted(set(split_labels(cell, separator))))


def _sets(column: Coded, separator: str, known: Collection[str]) -> Coded:
    return Coded(*merged(column.codes, (_set(cell, separator, known) for cell in column.values)))
