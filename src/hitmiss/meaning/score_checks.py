"""What the scores of all rows can show to be wrong with a reading. None of it chooses another."""

from dataclasses import replace

import numpy as np

from hitmiss.counting.part import Part
from hitmiss.counting.rows import Origin
from hitmiss.counting.scores import ScoreRows
from hitmiss.counting.tasks import BINARY, MULTILABEL
from hitmiss.meaning import submissions
from hitmiss.meaning.resolve import resolve
from hitmiss.meaning.score_order import ContradictionError, Positions, check_order
from hitmiss.meaning.settled import Meaning


def checked(part: Part, meaning: Meaning, origin: Origin) -> Meaning:
    """The same meaning, less scores that nobody asked for and that contradict the predictions."""
    try:
        check_columns(part, meaning)
    except ContradictionError as error:
        if meaning.settings.from_scores or not origin.score_guessed:
            raise
        return replace(meaning, scoring=None, unused_score=" ".join(str(error).splitlines()))
    rows = float(part.mass.rows.sum())
    if origin.truth_doubtful and rows >= submissions.LEAST_ROWS and _follows_scores(part, meaning):
        raise submissions.graded_against_itself(str(origin.true), rows)
    return meaning


def check_columns(part: Part, meaning: Meaning) -> None:
    """Rows that are now in a sketch were checked on their way into it."""
    scoring, rows, keys = meaning.scoring, part.scores, part.keys
    if scoring and scoring.competing and isinstance(rows, ScoreRows):
        truth = keys.truth.translate(meaning.truth)
        pred = None if keys.pred is None else keys.pred.translate(meaning.pred)
        check_order(
            Positions(rows, meaning.labels, scoring.columns, truth, pred, meaning.merged_settings)
        )


def _follows_scores(part: Part, meaning: Meaning) -> bool:
    scoring, scores = meaning.scoring, part.scores
    if scoring is None or scores is None:
        return False
    columns, truth = np.array(scoring.columns, np.intp), resolve(part, meaning).truth
    if meaning.task is MULTILABEL:
        return submissions.is_reached(scores, truth.toarray()[:, np.argsort(columns)])
    if meaning.task is BINARY and submissions.is_cut(scores, truth):
        return True
    return scoring.competing and submissions.is_highest(scores, columns[truth])
