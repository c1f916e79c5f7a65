"""Which wrong rows come first in a list of mistakes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.counting.rows import Rows
from hitmiss.counting.sets import LabelSets, set_sizes
from hitmiss.counting.tables import complement
from hitmiss.counting.tags import SHIFTED
from hitmiss.counting.tasks import BINARY, MULTICLASS
from hitmiss.formulas.arrays import Bools, Floats, Ints
from hitmiss.io.names import meaning as parsed
from hitmiss.meaning.resolve import Resolved, resolve
from hitmiss.meaning.settled import Meaning
from hitmiss.schema import names


class MistakeOrder(NamedTuple):
    """Of some wrong rows: what orders them, highest first, and the score to show for each."""

    words: str  # completes "Mistakes are listed ..."
    key: Floats  # NaN comes last
    score: Floats  # NaN where there is none
    flagged: Bools | None = None  # if the order is by distance from a threshold: the rows above it

    def around(self, cut: float) -> Floats:
        """The key, where the threshold is `cut` and not 0."""
        assert self.flagged is not None
        return self.key - np.where(self.flagged, cut, -cut)


def _highest(key: Floats, top: int) -> Ints:
    return np.argsort(-key, kind="stable")[:top]


def is_listed(rows: Resolved) -> Bools:
    """The wrong rows. A wrong boundary makes two, and is listed as the true span's."""
    if not (rows.meaning.settings.spans and (pred := rows.keys.pred)):
        return rows.wrong
    shifted = np.array([str(value).startswith(SHIFTED) for value in pred.values], bool)
    return np.asarray(rows.wrong & ~shifted[pred.codes])


def contenders(rows: Rows, meaning: Meaning, top: int) -> Ints:
    """The rows, in their order, that can be among the `top` whatever other rows there are."""
    rows = replace(rows, cluster=None, by={})
    every = resolve(rows, meaning)
    wrong = np.flatnonzero(is_listed(every) & (every.mass.rows > 0))
    order = _order(resolve(rows.take(wrong), meaning))
    sides = [slice(None)] if order.flagged is None else [order.flagged, ~order.flagged]
    return np.sort(np.concatenate([wrong[s][_highest(order.key[s], top)] for s in sides]))


def worst_rows(rows: Rows, model: CountedModel, top: int) -> tuple[str, Ints, Floats]:
    """The order in words, the first `top` of the rows in it, and the score to show for each."""
    places = contenders(rows, model.meaning, top)
    order = _order(resolve(rows.take(places), model.meaning))
    first = _highest(order.key if order.flagged is None else order.around(_cut(model)), top)
    return order.words, places[first], order.score[first]


def is_confidence(meaning: Meaning) -> bool:
    """Among many classes a lone score is of the predicted one, unless it names a class."""
    if meaning.task is not MULTICLASS or len(meaning.settings.scores) != 1:
        return False
    name = meaning.settings.scores[0]
    return (
        name is None
        or names.is_confidence(name)
        or (names.is_score(name) and not parsed(name).stem)
    )


def _cut(model: CountedModel) -> float:
    """The threshold, or else the score that would flag as many rows as the predictions do."""
    meaning = model.meaning
    if isinstance(meaning.threshold, float):
        return meaning.threshold
    cells, scored = model.cells, model.evidence().scored[meaning.scored_class]
    share = 1 - np.average(cells.pred == meaning.scored_class, weights=cells.mass.rows)
    if ((rows := scored.mass.rows) == 1).all():
        return float(np.quantile(scored.score, share))
    order = np.argsort(scored.score)
    ends, score = np.cumsum(rows[order]), scored.score[order]
    at = share * (ends[-1] - 1)  # as if each row stood alone
    around = score[ends.searchsorted([np.floor(at), np.ceil(at)], "right")]
    return float(np.quantile(around, at % 1))


def _order(wrong: Resolved) -> MistakeOrder:
    meaning, scores = wrong.meaning, wrong.oriented
    none = np.full(len(wrong.keys), np.nan)
    if meaning.settings.spans:
        order = MistakeOrder("in the order of the text", none, none)
    elif isinstance(wrong.decisions, LabelSets):
        order = _of_label_sets(wrong, wrong.decisions, none)
    elif scores is not None:
        order = (_of_two if meaning.task is BINARY else _of_many)(wrong, scores)
    elif wrong.keys.scores is not None and is_confidence(meaning):
        given = wrong.keys.scores[:, 0]
        order = MistakeOrder("by the score, read as confidence in the prediction", given, given)
    else:
        order = MistakeOrder("in the order of the rows, as there are no scores", none, none)
    blank = np.where(wrong.decisions.answered, 0, np.nan)
    return order._replace(key=order.key + blank, score=order.score + blank)


def _of_two(wrong: Resolved, scores: Floats) -> MistakeOrder:
    scoring, score = wrong.meaning.scoring, scores[:, 0]
    assert scoring is not None
    flagged = wrong.pred == wrong.meaning.scored_class
    if scoring.probability:
        # Taken from the score as given, since 1 - (1 - p) would tie the smallest ones.
        given, own = np.abs(score), flagged != scoring.flipped
        key, shown = np.where(own, -(1 - given), -given), np.where(own, given, complement(given))
        return MistakeOrder("by the probability that the model gave its answer", key, shown)
    key, shown = np.where(flagged, score, -score), -score if scoring.flipped else score
    return MistakeOrder("by how far the score lies past the threshold", key, shown, flagged)


def _of_many(wrong: Resolved, scores: Floats) -> MistakeOrder:
    assert wrong.meaning.scoring is not None
    rows = np.arange(len(scores))
    given = scores[rows, wrong.pred.clip(max=scores.shape[1] - 1)]
    if wrong.meaning.scoring.within_unit:
        return MistakeOrder("by the score that the model gave its answer", given, given)
    lead = given - scores[rows, wrong.truth]
    return MistakeOrder("by how far the answer's score lies above the truth's", lead, given)


def _of_label_sets(wrong: Resolved, sets: LabelSets, none: Floats) -> MistakeOrder:
    scoring, scores, missed = wrong.meaning.scoring, wrong.oriented, sets.truth != sets.pred
    if scores is None or scoring is None:
        count = np.add(set_sizes(missed), 0 if sets.stray is None else sets.stray, dtype=float)
        return MistakeOrder("by the number of wrong labels", count, none)
    other = complement(scores) if scoring.within_unit else -scores
    said = np.where(sets.pred.toarray(), scores, other)
    sure = np.fmax.reduce(np.where(missed.toarray(), said, np.nan), axis=1)
    return MistakeOrder("by the model's confidence in its most confident wrong label", sure, sure)
