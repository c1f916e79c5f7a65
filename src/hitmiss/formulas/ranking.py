"""Metrics of how well scores put the positive rows above the negative ones."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from hitmiss.formulas.arrays import Floats, Ratio
from hitmiss.formulas.metric import OVER_CLASSES, Reads, in_percent, metric

ranking = partial(metric, Reads.RANKING, averages=OVER_CLASSES)
ONE_CLASS = "the truth holds only one class"


@dataclass(frozen=True)
class Ranking:
    """Steps from the highest score down, along the last axis.

    Only scores that some positive row has need a step. Rows with equal scores share one.
    """

    found: Floats  # positives at this step's score
    tied: Floats  # negatives at that same score
    above: Floats  # negatives at higher scores
    negatives: Floats  # all of them; has no step axis
    row_weight: float = 1  # the mean weight of a row

    @classmethod
    def of_bins(cls, positives: Floats, negatives: Floats) -> "Ranking":
        """From the mass of each class at every distinct score, highest first."""
        reached = np.cumsum(negatives, axis=-1)
        return cls(positives, negatives, reached - negatives, negatives.sum(axis=-1))

    @property
    def positives(self) -> Floats:
        return np.asarray(self.found.sum(axis=-1))


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", a, b))


@ranking(title="ROC AUC", undefined=ONE_CLASS, symmetric=True)
def roc_auc(r: Ranking) -> Ratio:
    """The chance that a positive row scores above a negative one, a tie counting half."""
    pairs = r.positives * r.negatives
    lost = _dot(r.found, r.above) + _dot(r.found, r.tied) / 2
    return Ratio(np.maximum(pairs - lost, 0), pairs)


@ranking(title="Gini", range=(-1, 1), undefined=ONE_CLASS, symmetric=True)
def gini(r: Ranking) -> Floats:
    """How much more often a positive row outscores a negative one than the reverse: 2 AUC - 1."""
    return 2 * roc_auc(r) - 1


@ranking(undefined="no row is truly positive")
def average_precision(r: Ranking) -> Ratio:
    """The precision at each positive row's score, averaged: the area under precision-recall."""
    caught = np.cumsum(r.found, axis=-1)
    flagged = caught + r.above
    flagged += r.tied
    precision = np.divide(caught, flagged, out=caught, where=flagged != 0)
    return Ratio(np.minimum(_dot(r.found, precision), r.positives), r.positives)


def partial_roc_auc(r: Ranking, max_fpr: float) -> Floats:
    """The ROC curve's area up to `max_fpr`, rescaled so that guessing gets 0.5 (McClish 1989)."""
    room = np.maximum(max_fpr * r.negatives[..., None] - r.above, 0)
    # Across the negatives that tie with a step, the curve climbs in a straight line.
    slope = np.minimum(room, r.tied)
    climbed = np.divide(slope, r.tied, out=np.zeros(slope.shape), where=r.tied != 0)
    area = Ratio(_dot(r.found, room - slope + slope * climbed / 2), r.positives * r.negatives).value
    guessing = max_fpr**2 / 2
    return (1 + (area - guessing) / (max_fpr - guessing)) / 2


@ranking(title="partial AUC to 10% FPR", undefined=ONE_CLASS, averages=(), parameter=10)
def partial_auc_10(r: Ranking, percent: float = 10) -> Floats:
    """The area under the ROC curve up to an FPR of 10%, scaled so that guessing gets 0.5."""
    return partial_roc_auc(r, percent / 100).clip(0, 1)


in_percent(partial_auc_10)
