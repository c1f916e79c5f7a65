"""Rows without a truth: the labelled rows of each stratum are weighted to stand for all of it.

This is the correction of Begg and Greenes (1983), as weights, so every metric has it at once.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.cells import concatenate, number_cells
from hitmiss.counting.mass import Mass
from hitmiss.counting.part import Part, mass_of
from hitmiss.counting.rows import Coded, Settings
from hitmiss.counting.scores import ScoreRows
from hitmiss.counting.sums import reweighed
from hitmiss.errors import InputError, quoted
from hitmiss.formulas.arrays import Bools, Floats, Ints, divide, group_sum
from hitmiss.meaning.classes import distinct_labels
from hitmiss.meaning.resolve import Resolved, resolve
from hitmiss.meaning.settled import Meaning
from hitmiss.schema.spelling import match
from hitmiss.stats.strata import divide_strata

MARKS = ("na", "n/a", "#n/a", "nan", "null", "-", "?", "unlabelled", "unlabeled")
MOST_REPEATS = 10_000_000  # labelled rows with scores that frequency weights may stand for


def has_truth(part: Part) -> Bools:
    """By cell."""
    return part.keys.truth.translate({None: 0}) < 0


def with_marks_blank(part: Part, settings: Settings) -> Part:
    """With no truth in the cells that only say so, unless their mark is listed or predicted."""
    truth, pred = part.keys.truth, part.keys.pred
    if settings.exact_labels or settings.labels:
        return part
    said = {str(value).casefold() for value in (pred.values if pred else ())}
    unsaid = [value is not None and str(value).casefold() not in said for value in truth.values]
    blanked = tuple(
        None if odd and str(value).casefold() in MARKS else value
        for value, odd in zip(truth.values, unsaid, strict=True)
    )
    if None in blanked:
        return replace(
            part, keys=replace(part.keys, truth=concatenate([Coded(truth.codes, blanked)]))
        )
    rows = np.bincount(truth.codes, part.mass.rows, len(blanked))
    if pred and len(rows) > 2 and unsaid[top := int(rows.argmax())] and rows[top] > rows.sum() / 2:
        label = str(blanked[top])
        if not match(distinct_labels(pred), [label], exact=False):
            raise InputError(
                f"most rows have the truth {quoted(label)}, which is never predicted, so it may "
                f"mean no label.\nIf so, empty those cells. If not, list it in {option('labels')}."
            )
    return part


def labelled_part(part: Part) -> Part:
    """The rows with a truth, as they were counted."""
    if not (cells := has_truth(part)).any():
        raise InputError(
            f"none of the {part.mass.rows.sum():,.0f} rows has a truth.\n"
            f"Label some of them, or check the column given as {option('true')}."
        )
    return part.select(cells)


@dataclass(frozen=True)
class Review:
    """All the rows, labelled or not. An entry is a row with scores, or the rest of a cell."""

    whole: Part
    meaning: Meaning
    groups: Ints | None = None  # by cell: what no stratum may cross, such as a slice

    @cached_property
    def cells(self) -> Resolved:
        return resolve(self.whole, self.meaning)

    @property
    def _scores(self) -> ScoreRows | None:
        assert self.whole.scores is None or isinstance(self.whole.scores, ScoreRows)
        return self.whole.scores if self.meaning.scoring else None

    @cached_property
    def _entries(self) -> tuple[Ints, Mass]:
        mass, rows = self.whole.mass, self._scores
        if rows is None:
            return np.arange(len(mass)), mass
        each = mass_of(rows, self.meaning.settings)
        rest = mass.without(each.grouped(rows.cell, len(mass)))
        cells = np.flatnonzero(rest.rows)
        return np.append(rows.cell, cells), Mass.joined([each, rest.take(cells)])

    @property
    def cell(self) -> Ints:
        return self._entries[0]

    @property
    def mass(self) -> Mass:
        return self._entries[1]

    @property
    def scored_rows(self) -> int:
        return round(float(self.mass.rows[: len(self._scores or ())].sum()))

    @cached_property
    def labelled(self) -> Bools:
        return has_truth(self.whole)[self.cell]

    @cached_property
    def predicted(self) -> Ints:
        """By cell: the class, or one more for no answer, as where the scores only rank."""
        if self.meaning.decides:
            return np.asarray(self.cells.pred)
        return np.full(len(self.whole.keys), len(self.meaning.labels))

    @cached_property
    def score(self) -> Floats | None:
        """What rows may have been chosen by: a lone score, the margin of two, or the highest."""
        if (rows := self._scores) is None:
            return None
        values = rows.values
        score = values[:, 0] - values[:, 1] if values.shape[1] == 2 else values.max(axis=1)
        return np.append(score, np.full(len(self.cell) - len(score), -np.inf))

    @cached_property
    def stratum(self) -> Ints:
        keys, size = self.whole.keys, len(self.meaning.labels) + 1
        group = self.predicted + (0 if self.groups is None else self.groups.astype(np.intp) * size)
        columns = [column.codes for column in keys.by.values()]
        if keys.pred is not None and self.whole.call is not None:
            columns.append(keys.pred.translate(self.meaning.pred) + 1)
        if keys.pred is not None and (families := self.meaning.families):
            # Rows may have been chosen by their predicted class, before it was merged.
            places = {label: place for place, label in enumerate(families.classes)}
            columns.append(keys.pred.translate(places) + 1)
        rows = self.mass.rows * (self.mass.weight > 0)
        # Entries without weight stand for nothing, so they decide no cut.
        cell, held = self.cell[rows > 0], rows > 0
        stratum = np.zeros(len(rows), np.intp)
        if held.any():
            stratum[held] = divide_strata(
                group[cell],
                (rows * self.labelled)[held],
                rows[held],
                None if self.score is None else self.score[held],
                [codes[cell] for codes in columns],
            )
        return stratum

    @cached_property
    def factor(self) -> Floats:
        """By stratum: how much a labelled row stands for. It is NaN where there is none."""
        weight = self.mass.weight
        seen = np.bincount(self.stratum, weight * self.labelled)
        return np.where(seen > 0, divide(np.bincount(self.stratum, weight), seen), np.nan)

    @cached_property
    def unseen(self) -> Floats:
        """By cell: the rows that lie in a stratum without any label."""
        lost = np.isnan(self.factor)[self.stratum] & (self.mass.weight > 0)
        return group_sum(self.cell[lost], self.mass.rows[lost], len(self.whole.keys))

    @property
    def cell_weights(self) -> Floats:
        """By cell: the weight of all the rows that its labelled ones stand for."""
        weight = self.mass.weight * self.labelled * np.nan_to_num(self.factor)[self.stratum]
        return group_sum(self.cell, weight, len(self.whole.keys))

    def adjusted(self) -> tuple[Part, Meaning, Ints]:
        """The labelled rows under sampling weights, and each new cell's place in the whole."""
        whole, settings = self.whole, self.meaning.settings
        kept = np.flatnonzero(self.labelled)
        old, stratum, mass = self.cell[kept], self.stratum[kept], self.mass.take(kept)
        factor = np.nan_to_num(self.factor)[stratum]
        cell, sample = number_cells([(old, len(whole.keys)), (stratum, len(self.factor))])
        mass = reweighed(mass, factor)
        scores = None
        if (rows := self._scores) is not None:
            at = np.flatnonzero(kept < len(rows))
            weight = mass.weight
            if settings.weights == "frequency":
                at, weight = np.repeat(at, _repeats(mass.rows[at])), factor
            scores = replace(rows.take(kept[at]), cell=cell[at], weight=weight[at])
        part = replace(
            whole,
            keys=whole.keys.take(old[sample]),
            call=whole.call and whole.call.take(old[sample]),
            mass=mass.grouped(cell, len(sample)),
            scores=scores,
        )
        meaning = replace(
            self.meaning, settings=replace(settings, weights="sampling"), adjusted=True
        )
        return part, meaning, old[sample]


def _repeats(rows: Floats) -> Ints:
    if rows.sum() > MOST_REPEATS:
        raise InputError(
            f"the counts stand for {rows.sum():,.0f} labelled rows with scores, and at most "
            f"{MOST_REPEATS:,} can be adjusted.\nGive the counts as {option('weight')} instead."
        )
    return rows.astype(np.intp)
