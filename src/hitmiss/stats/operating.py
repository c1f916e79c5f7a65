"""Bounds on any function of one class's counts, from bounds on the three shares that fix them.

Those are recall, specificity and the share of positives. Each may move part of the way to its
own bound, with the squares of the parts adding up to 1, and the worst such move is the function's
bound. For a sum of shares that is MOVER, and for a ratio of two it is Fieller's interval (Donner
and Zou 2012).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hitmiss.formulas.arrays import Floats, Ints, divide
from hitmiss.formulas.counts import Counts
from hitmiss.stats.outcomes import SIDES, OutcomeMoments
from hitmiss.stats.proportions import Bounds, wilson

SHARES = ((np.eye(6)[0], SIDES[0]), (np.eye(6)[3], SIDES[1]), (SIDES[0], np.ones(6)))
# Recall and specificity, were rows without an answer counted as right.
LENIENT = ((SIDES[0] - np.eye(6)[2], SIDES[0]), (SIDES[1] - np.eye(6)[1], SIDES[1]))

LowerBound = Callable[[Floats, Floats], Floats]  # of shares, from their effective sizes


def _directions() -> Floats:
    """(directions, 3): points on an eighth of a sphere, near enough to miss its top by under 1%."""
    up, around = np.meshgrid(*[np.linspace(0, np.pi / 2, 9)] * 2)
    points = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)
    return np.unique(points.reshape(-1, 3).round(12), axis=0)


DIRECTIONS = _directions()


def _forgiven(counts: Counts, positives: bool, negatives: bool) -> Counts:
    """The unanswered rows of these sides, counted as right."""
    caught = counts.unanswered_positives * positives
    cleared = counts.unanswered_negatives * negatives
    return replace(
        counts,
        tp=counts.tp + caught,
        tn=counts.tn + cleared,
        unanswered_positives=counts.unanswered_positives - caught,
        unanswered_negatives=counts.unanswered_negatives - cleared,
    )


def _forgives(function: Callable[[Counts], Floats]) -> tuple[bool, bool]:
    """For the positives and the negatives: whether no answer is as good as the right one."""
    table = Counts(*np.array([[53.0], [11], [7], [97], [5], [17]]))
    was = function(table)
    positives, negatives = (
        np.allclose(function(_forgiven(table, side, not side)), was, rtol=1e-12, atol=0)
        for side in (True, False)
    )
    return positives, negatives


@dataclass(frozen=True)
class OperatingPoints:
    """Tables of one class against the rest, along the last axis, with their effective sizes."""

    counts: Counts
    sizes: Floats  # (5, 2, points): the effective rows of `SHARES` and `LENIENT`, at either end
    correlation: Floats  # (5, 5, points)

    @classmethod
    def of(cls, outcomes: OutcomeMoments) -> "OperatingPoints":
        """One point for each class."""
        sizes = np.array([outcomes.class_shares(*share).sizes() for share in SHARES + LENIENT])
        slopes = [outcomes.slopes(*share)[1] for share in SHARES + LENIENT]
        moments = np.array([[outcomes.covariance(a, b) for b in slopes] for a in slopes])
        spread = np.sqrt(np.maximum(np.einsum("iik->ik", moments), 0))
        return cls(outcomes.counts, sizes, np.nan_to_num(divide(moments, spread * spread[:, None])))

    @classmethod
    def of_plain_rows(cls, counts: Counts) -> "OperatingPoints":
        sides = counts.positives, counts.negatives
        sizes = np.array([[n, n] for n in (*sides, counts.total, *sides)])
        return cls(counts, sizes, np.zeros((5, 5, len(counts.tp))))

    def take(self, index: Ints | slice) -> "OperatingPoints":
        return OperatingPoints(
            self.counts.take(index), self.sizes[..., index], self.correlation[..., index]
        )

    def scaled(self, factor: float) -> "OperatingPoints":
        """As if there were this many times the rows."""
        return replace(self, sizes=self.sizes * factor)

    def _shares(self) -> Floats:
        cells = np.array(self.counts.cells())
        return np.array([np.fmin(divide(top @ cells, of @ cells), 1) for top, of in SHARES])

    def _counts(self, shares: Floats) -> Counts:
        """Tables with other shares, of shape (..., 3, points). As many rows go unanswered."""
        recall, specificity, positive = np.moveaxis(shares, -2, 0)
        own, negative = self.counts, 1 - positive
        blank = np.minimum(np.fmax(divide(own.unanswered_positives, own.positives), 0), 1 - recall)
        spared = np.fmax(divide(own.unanswered_negatives, own.negatives), 0)
        spared = spared.clip(0, 1 - specificity)
        return Counts(
            positive * recall,
            negative * (1 - specificity - spared),
            positive * (1 - recall - blank),
            negative * specificity,
            positive * blank,
            negative * spared,
        )

    def bounds(self, function: Callable[[Counts], Floats], confidence: float) -> Bounds:
        """A two-sided interval, from Wilson's intervals of the shares."""

        def lower(share: Floats, size: Floats) -> Floats:
            return wilson(share * size, size, confidence)[0]

        return self.least(function, lower), -self.least(lambda c: -function(c), lower)

    def least(self, function: Callable[[Counts], Floats], lower: LowerBound) -> Floats:
        """The lower bound of a function that does not depend on the scale of the counts."""
        # To precision an unanswered negative is no false alarm, so their number adds no doubt.
        positives, negatives = _forgives(function)
        read = [3 if positives else 0, 4 if negatives else 1, 2]
        counts = _forgiven(self.counts, positives, negatives)
        points = OperatingPoints(counts, self.sizes[read], self.correlation[read][:, read])
        return points._least(function, lower)

    def _least(self, function: Callable[[Counts], Floats], lower: LowerBound) -> Floats:
        shares = self._shares()
        low, high = lower(shares, self.sizes[:, 0]), 1 - lower(1 - shares, self.sizes[:, 1])
        # Which end harms is judged off the boundary, where a share may seem not to matter.
        middle, alone = (low + high) / 2, np.eye(3, dtype=bool)[..., None]
        at_low, at_high = (function(self._counts(np.where(alone, e, middle))) for e in (low, high))
        sign = np.where(at_high < at_low, 1, -1)
        together = np.clip(self.correlation * sign * sign[:, None], alone, 1)
        pull = np.einsum("ijk,dj->dik", together, DIRECTIONS)
        part = pull / np.sqrt(np.einsum("dik,di->dk", pull, DIRECTIONS))[:, None]
        moved = shares + np.minimum(part, 1) * (np.where(sign > 0, high, low) - shares)
        return np.asarray(np.fmin.reduce(function(self._counts(moved.clip(0, 1)))))
