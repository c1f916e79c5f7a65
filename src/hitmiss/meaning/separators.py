"""Cells of joined labels, such as cat|dog, split once every cell has been seen.

One batch cannot tell whether "deep learning" is two labels, so until then the cell stays text.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat

import numpy as np

from hitmiss.counting.rows import Coded, Rows, Settings
from hitmiss.io.cells import label_text, merged, separator_in
from hitmiss.io.sets import with_sets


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
        truths, true_sets = _texts_and_sets([rows.truth for rows in batches])
        preds, pred_sets = _texts_and_sets([rows.pred for rows in batches if rows.pred])
        if not (truths or preds):
            return None
        declared = frozenset(settings.labels or ())
        joined = _without(truths, declared)
        marks = _separator(joined, true_sets), _separator(_without(preds, declared), pred_sets)
        single = declared.union(*true_sets)
        # Words that recur in a model's refusals are no sign that spaces separate labels.
        listing = (len(single.intersection(cell.split())) > 1 for cell in preds)
        spaced = set(marks) <= {" ", ""} and (marks[0] == " " or any(listing))
        truth, pred = (" " if spaced else mark.strip() for mark in marks)
        labels = filter(None, map(label_text, set(_pieces(joined, truth)))) if truth else joined
        known = single.union(labels)
        return cls(truth, pred, declared, known)

    def split(self, rows: Rows) -> Rows:
        pred = rows.pred and _sets(rows.pred, self.pred, self.known)
        return replace(rows, truth=_sets(rows.truth, self.truth, self.declared), pred=pred)


def split_cells(batches: Sequence[Rows], settings: Settings) -> list[Rows]:
    """Multilabel rows with only sets in them; any others as they are."""
    separators = Separators.of(batches, settings)
    return [separators.split(rows) if separators else rows for rows in batches]


def _texts_and_sets(columns: Sequence[Coded]) -> tuple[list[str], list[tuple[str, ...]]]:
    """The distinct cells that are still text, and all that are sets."""
    values = list(chain.from_iterable(column.values for column in columns))
    texts = list(dict.fromkeys([value for value in values if isinstance(value, str)]))
    return texts, [value for value in values if isinstance(value, tuple)]


def _without(cells: list[str], known: Collection[str]) -> list[str]:
    return [cell for cell in cells if cell not in known] if known else cells


def _separator(joined: Sequence[str], sets: Sequence[tuple[str, ...]]) -> str:
    return separator_in(joined, [labels[0] for labels in sets if len(labels) == 1])


def _pieces(cells: list[str], separator: str) -> Iterable[str]:
    return chain.from_iterable(map(str.split, cells, repeat(separator))) if separator else cells


def _sets(column: Coded, separator: str, known: Collection[str]) -> Coded:
    values = tuple([(v,) if isinstance(v, str) and v in known else v for v in column.values])
    places = [at for at, value in enumerate(values) if isinstance(value, str)]
    cells = [value for value in values if isinstance(value, str)]
    if not cells:
        return Coded(*merged(column.codes, values))
    marks = map(str.count, cells, repeat(separator)) if separator else repeat(0)
    sizes = np.fromiter(marks, np.intp, len(cells)) + 1
    pieces = _pieces(cells, separator)
    return with_sets(Coded(column.codes, values), places, pieces, sizes, label_text)
