"""The variance of a statistic of binned scores, when one row feeds several classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hitmiss.counting.blocks import blocks
from hitmiss.counting.mass import Mass, PerTable
from hitmiss.counting.ordered import Bins
from hitmiss.counting.tables import Evidence, Scored
from hitmiss.counting.tasks import MULTICLASS
from hitmiss.formulas.arrays import Floats, divide
from hitmiss.stats import design

# The part of one mistake, as large as a cluster, that is imagined beside the variation seen.
SUSPICION = 0.25


@dataclass(frozen=True)
class Term:
    """How statistics depend on one class's scores."""

    scored: Scored
    bins: Bins  # its own, or those of a pool that it is in
    influence: Floats  # (statistics, 2, bins): the derivative by the weight in each bin

    def of_cells(self, cells: slice = slice(None)) -> Floats:
        flat = self.influence.reshape(len(self.influence), -1)
        place = self.bins.locate(self.scored.score[cells], self.scored.hit[cells])
        return self.scored.if_known(flat.take(place, axis=1, mode="clip"), cells)


def by_cell(influence: Floats, bins: Bins) -> Floats:
    """From (..., 2, bins) to one entry for each of `bins.cells`."""
    return influence.reshape(*influence.shape[:-2], -1).take(bins.place, axis=-1)


def as_independent(influence: Floats, bins: Bins) -> Floats:
    """The variance if no two entries of the table had a row or a cluster in common."""
    return np.asarray((np.square(influence) * bins.square).sum(axis=(-2, -1)))


def across_classes(terms: Sequence[Term], evidence: Evidence) -> Floats:
    """The variance of the sum of the terms, where the rows are independent."""
    if evidence.aligned:
        square = (evidence.whole or terms[0].scored.mass).square
        totals = (
            np.square(sum(term.of_cells(block) for term in terms)) @ square[block]
            for block in blocks(len(square))
        )
        return np.asarray(sum(totals))
    # Rows cannot be matched, so take the worst case: classes that err together.
    positives, negatives = np.stack([_by_side(term) for term in terms], axis=-1)
    worst = np.sqrt(positives + negatives).sum(axis=-1)
    if evidence.task is MULTICLASS:  # no row is a positive of two classes
        worst = np.minimum(worst, np.sqrt(positives.sum(axis=-1)) + np.sqrt(negatives).sum(axis=-1))
    return np.asarray(np.square(worst))


def _by_side(term: Term) -> Floats:
    place = term.bins.locate(term.scored.score, term.scored.hit)
    square = np.bincount(place, term.scored.mass.square, term.bins.square.size).reshape(2, -1)
    return np.asarray((np.square(term.influence) * square).sum(axis=-1).T)


def side_sizes(bins: Bins) -> Floats:
    """The effective numbers of positives and of negatives."""
    totals = bins.weight.sum(axis=1)
    sizes = totals * divide(totals, bins.square.sum(axis=1))
    return np.where(np.isnan(sizes), 1, sizes)


def hidden_weight(bins: Bins) -> float:
    """How many times the usual positive an unseen one with a low score may weigh.

    If the top negatives weigh what positives do and the rest weigh more, rows were sampled by their
    score. Such a positive would then be as heavy as the negatives around it.
    """
    positive, negative = divide(bins.square.sum(axis=1), bins.weight.sum(axis=1))
    first = (bins.weight[1] > 0).argmax()
    top = divide(bins.square[1, first], bins.weight[1, first])
    by_score = negative > positive and top * top < positive * negative
    return float(negative / positive) if by_score else 1.0


def design_effect(variance: PerTable, by_row: PerTable, step: PerTable, mass: Mass) -> PerTable:
    """Kish's (1965) design effect: the variance over that of independent rows.

    It is shrunk towards the size of a cluster, by an imagined row that moves the value by `step`.
    """
    size = design.lump(mass, 1) / design.lump(mass, 0)
    unseen = SUSPICION * step * step
    return np.maximum((variance + size * unseen) / (by_row + unseen), 1)


def widening(confidence: float, freedom: PerTable) -> PerTable:
    """Student's critical value over the normal one, squared, by Fisher's (1925) series."""
    z2, freedom = design.normal_critical(confidence) ** 2, np.maximum(freedom, 2)
    return (1 + (z2 + 1) / (4 * freedom) + (5 * z2 * z2 + 16 * z2 + 3) / (96 * freedom**2)) ** 2
