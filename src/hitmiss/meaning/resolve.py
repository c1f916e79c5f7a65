"""Rows or cells in terms of classes, once their meaning is settled."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hitmiss.counting.blocks import row_blocks
from hitmiss.counting.calls import calls, unscored
from hitmiss.counting.cells import pruned
from hitmiss.counting.mass import Mass
from hitmiss.counting.part import Part, mass_of, mass_of_rows
from hitmiss.counting.rows import UNKNOWN, Coded, Rows
from hitmiss.counting.scores import ScoreRows
from hitmiss.counting.sets import LabelSets, Sets
from hitmiss.counting.tables import Evidence, Pairs, Scored
from hitmiss.counting.tasks import MULTICLASS, MULTILABEL
from hitmiss.formulas.arrays import Bools, Floats, Ints
from hitmiss.formulas.forecasts import Forecasts
from hitmiss.meaning.scoring import reordered
from hitmiss.meaning.sets import of_column
from hitmiss.meaning.settled import Meaning


class ScoredRows(NamedTuple):
    """The rows that metrics of scores can use."""

    values: Floats
    outcomes: np.ndarray  # see `Task.outcomes`
    mass: Mass
    known: Bools | None = None  # like `outcomes`: all but `Resolved.unknown`
    amounts: Mapping[str, Floats] = {}  # of a part's rows; see `Rows.amounts`
    order: Ints | None = None  # see `Scoring.order`; reordering all of `values` would double them

    def oriented(self, rows: Ints | slice = slice(None)) -> Floats:
        """See `Scoring.oriented`."""
        return reordered(self.values[rows], self.order)

    @property
    def columns(self) -> list[Floats]:
        """Those of `oriented`."""
        return (
            list(self.values.T) if self.order is None else [self.values[:, c] for c in self.order]
        )

    @property
    def top_label(self) -> Scored:
        """See `Evidence.top_label`."""
        highest, right = np.empty(len(self.mass)), np.empty(len(self.mass), bool)
        for block in row_blocks(self.values.shape):
            best = (scores := self.oriented(block)).argmax(axis=1)
            highest[block] = Forecasts(scores, best).of_truth
            right[block] = best == self.outcomes[block]
        return Scored(highest, right, self.mass, probability=True)


def _strays(sets: Coded, index: Mapping[str, int]) -> Floats | None:
    """How many labels of each entry's set are unknown, if any are."""
    if not (unknown := set().union(*filter(None, sets.values)).difference(index)):
        return None
    sizes = [len(unknown.intersection(labels or ())) for labels in sets.values]
    strays = np.array(sizes, np.float64)[sets.codes]
    return strays if strays.any() else None


def _columns(rows: Rows, meaning: Meaning) -> Floats | None:
    merged = meaning.families and meaning.families.scores
    return merged.of(rows.scores) if merged and rows.scores is not None else rows.scores


@dataclass(frozen=True)
class Resolved:
    """An entry for each row, or for each cell of a part. Each field is worked out on first use."""

    meaning: Meaning
    keys: Rows
    call: Coded | None
    mass: Mass
    held: ScoreRows | None = None  # a part's scores, of which a cell has many

    def _classes(self, column: Coded, index: Mapping[str, int]) -> Any:
        task, size = self.meaning.task, len(self.meaning.labels)
        return of_column(column, index, size) if task.of_sets else task.classes(column, index, size)

    @cached_property
    def truth(self) -> Any:
        """See `Task.classes` and `Task.of_sets`."""
        return self._classes(self.keys.truth, self.meaning.truth)

    @cached_property
    def unknown(self) -> Sets | None:
        """Of sets of labels: those that may or may not apply, if there can be any."""
        if not self.meaning.settings.partial:
            return None
        marks = {UNKNOWN + label: place for label, place in self.meaning.truth.items()}
        # A family applies if one of its labels does, whatever is known of the others.
        return self._classes(self.keys.truth, marks) > self.truth

    def hits(self, place: int) -> Bools:
        """The entries that are truly of one class."""
        return self.meaning.task.hits(self.truth, place)

    @property
    def support(self) -> Mass:
        """By true class."""
        return self.meaning.task.support(self.truth, self.mass, len(self.meaning.labels))

    @cached_property
    def score_owner(self) -> Ints | None:
        """Where scores are of the predicted class: that class, or 2 for none."""
        scoring, pred = self.meaning.scoring, self.keys.pred
        needed = scoring is not None and scoring.of_prediction
        return self._classes(pred, self.meaning.pred) if pred and needed else None

    @cached_property
    def decisions(self) -> Pairs | LabelSets:
        """The truth beside the predictions, which are the scores' if there are calls."""
        meaning, said, index = self.meaning, self.keys.pred, self.meaning.pred
        if self.call is not None and meaning.scoring is not None:
            said, index = meaning.scoring.predictions(
                self.call, meaning.scored_class, meaning.threshold is not None, self.score_owner
            )
        assert said is not None
        said = pruned(said) if meaning.task.of_sets else said  # a slice has few of all the sets
        pred = self._classes(said, index)
        if not meaning.task.of_sets:
            return Pairs(len(meaning.labels), self.truth, pred, self.mass, meaning.adjusted)
        answered = np.array([labels is not None for labels in said.values], bool)[said.codes]
        strays = _strays(said, index) if meaning.task is MULTILABEL else None
        pred = pred if self.unknown is None else pred > self.unknown
        return LabelSets(self.truth, pred, answered, self.mass, strays, self.unknown)

    @property
    def pred(self) -> Any:
        return self.decisions.pred

    @cached_property
    def wrong(self) -> Bools:
        return ~self.decisions.right

    @cached_property
    def columns(self) -> Floats | None:
        """Of rows, not cells: the score columns that `Meaning.scoring` is about."""
        return _columns(self.keys, self.meaning)

    @cached_property
    def oriented(self) -> Floats | None:
        """Of rows, not cells: see `Scoring.oriented`."""
        scoring, own, owner = self.meaning.scoring, self.meaning.scored_class, self.score_owner
        if scoring is None or self.columns is None:
            return None
        return scoring.oriented(self.columns, own, None if owner is None else owner == own)

    @cached_property
    def usable(self) -> Bools:
        """Of rows, not cells: those that metrics of scores can use."""
        if self.meaning.scoring is None or self.keys.scores is None:
            return np.zeros(len(self.keys), bool)
        usable = ~unscored(self.keys.scores)
        return usable if self.score_owner is None else usable & (self.score_owner < 2)

    @cached_property
    def scores(self) -> ScoredRows | None:
        meaning, own, owner = self.meaning, self.meaning.scored_class, self.score_owner
        if meaning.scoring is None or not (self.held or self.usable.any()):
            return None
        outcomes = meaning.task.outcomes(self.truth, own, len(meaning.labels))
        known = None if self.unknown is None else ~self.unknown.toarray()
        if self.held is None:
            assert self.oriented is not None
            kept = slice(None) if self.usable.all() else self.usable
            known = None if known is None else known[kept]
            return ScoredRows(self.oriented[kept], outcomes[kept], self.mass.take(kept), known)
        rows, fold, said_own = self.held.in_fixed_order(), self.mass.fold, None
        if owner is not None:
            rows = rows.take(rows.by_row(owner < 2))
            said_own = rows.by_row(owner == own)
        fold = None if fold is None else rows.by_row(fold.astype(np.uint16))
        mass = mass_of_rows(len(rows), rows.weight, meaning.settings, fold)
        order = meaning.scoring.order
        values = (
            meaning.scoring.oriented(rows.values, own, said_own) if order is None else rows.values
        )
        known = None if known is None else rows.by_row(known)
        found = ScoredRows(values, rows.by_row(outcomes), mass, known, rows.amounts, order)
        return found if rows else None

    @property
    def _covered(self) -> Bools | None:
        """Of many classes that nobody listed, those in the truth, unless that is just one."""
        if self.meaning.task is not MULTICLASS or self.meaning.settings.labels is not None:
            return None
        present = np.bincount(self.truth, minlength=len(self.meaning.labels)) > 0
        return present if 1 < present.sum() < len(present) else None

    @property
    def evidence(self) -> Evidence:
        """Nothing is merged, so the evidence of two models on the same rows can be paired."""
        meaning, scoring = self.meaning, self.meaning.scoring
        decisions = self.decisions if meaning.decides else None
        found = Evidence(
            meaning.task,
            meaning.labels,
            meaning.positive,
            decisions,
            covered=self._covered,
            background=meaning.background,
        )
        if meaning.settings.priced:
            from hitmiss.meaning.prices import prices_of

            found = replace(found, prices=prices_of(meaning))
        if scoring is None or self.scores is None:
            return found
        rows = self.scores
        outcomes, mass, known = rows.outcomes, rows.mass, rows.known
        hits = meaning.task.by_column(outcomes, meaning.scored_class, len(meaning.labels))
        scored = {
            place: Scored(score, hit, mass, scoring.flipped, scoring.probability)
            for score, (place, hit) in zip(rows.columns, hits.items(), strict=True)
        }
        if known is not None:
            scored = {place: own.only(known[:, place]) for place, own in scored.items()}
            found = replace(found, whole=mass)
        top = rows.top_label if meaning.task is MULTICLASS and scoring.probability else None
        return replace(found, scored=scored, top_label=top)


def resolve(source: Rows | Part, meaning: Meaning) -> Resolved:
    """Truth, predictions, oriented scores and mass. A sketch's scores are for `tally.coarse`."""
    if isinstance(source, Part):
        held = source.scores if isinstance(source.scores, ScoreRows) else None
        mass = replace(source.mass, fold=source.folds())
        return Resolved(meaning, source.keys, source.call, mass, held)
    settings, cluster = meaning.merged_settings, source.cluster
    scores = _columns(source, meaning) if settings.from_scores else None
    call = None if scores is None else calls(scores, settings)
    fold = None if cluster is None else np.unique(cluster, return_inverse=True)[1]
    return Resolved(meaning, source, call, mass_of(source, settings, fold))
