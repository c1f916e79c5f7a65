"""What a team gets that can look at only so many rows: those with the highest scores."""

import numpy as np

from hitmiss.formulas.arrays import Floats, Ratio, divide
from hitmiss.formulas.metric import Reads, metric, numbered
from hitmiss.formulas.ranking import Ranking

USUAL = 100


def room(r: Ranking, rows: float) -> Floats:
    """The weight of that many average rows, or of all the rows if there are fewer."""
    return np.asarray(np.minimum(rows * r.row_weight, r.positives + r.negatives))


def taken(room: Floats, before: Floats, size: Floats) -> Floats:
    """The part of each run of equal scores that fits: the mean over every order of its rows."""
    return np.asarray(np.nan_to_num(divide(room[..., None] - before, size)).clip(0, 1))


def caught(r: Ranking, rows: float) -> Floats:
    before = np.cumsum(r.found, axis=-1) - r.found + r.above
    return np.asarray((r.found * taken(room(r, rows), before, r.found + r.tied)).sum(axis=-1))


@metric(Reads.RANKING, title="precision in the top 100", parameter=USUAL)
def precision_at_top_100(r: Ranking, rows: float = USUAL) -> Ratio:
    """Of the 100 rows with the highest scores, the share that are positive."""
    return Ratio(np.minimum(caught(r, rows), room(r, rows)), room(r, rows))


@metric(
    Reads.RANKING,
    title="recall in the top 100",
    undefined="no row is truly positive",
    parameter=USUAL,
)
def recall_at_top_100(r: Ranking, rows: float = USUAL) -> Ratio:
    """Of the positive rows, the share that are among the 100 with the highest scores."""
    return Ratio(caught(r, rows), r.positives)


AT_TOP = (precision_at_top_100, recall_at_top_100)

for own in AT_TOP:
    name, title, summary = (x.replace(str(USUAL), "{}") for x in (own.name, own.title, own.summary))
    numbered(own, name, title, summary, r"\d{1,12}")
