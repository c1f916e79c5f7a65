"""Metrics that score each row's forecast, as Brier (1950) did, and take the mean."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from hitmiss.formulas.arrays import Floats, Ints, by_column, count_true
from hitmiss.formulas.metric import Metric, Reads, metric, numbered

CLIP = float(np.finfo(np.float64).eps)


class Standing(NamedTuple):
    """For each row, how many classes score above the true one, and how many tie for its place."""

    above: Ints
    level: Ints  # the true class is one of them


@dataclass(frozen=True)
class Forecasts:
    """Scores and what came true. Either of two classes may be class 1."""

    scores: Floats  # (rows, classes); or (rows,), the probability of class 1 out of two
    truth: Ints

    @property
    def places(self) -> Ints:
        """Where each true class's score lies in the flattened matrix, which is quicker to index."""
        places = np.arange(0, self.scores.size, width := self.scores.shape[1])
        places += self.truth
        places[self.truth < 0] += width
        return places

    @property
    def of_truth(self) -> Floats:
        """The score that each row gave to its true class."""
        if self.scores.ndim == 1:
            return np.asarray(np.abs(self.scores - (self.truth == 0)))
        if self.scores.flags.c_contiguous:
            return self.scores.take(self.places)
        return self.scores[np.arange(len(self.scores)), self.truth]

    @cached_property
    def standing(self) -> Standing:
        scores, own = by_column(self.scores), self.of_truth[:, None]
        return Standing(count_true(scores > own, 1), count_true(scores == own, 1))

    @cached_property
    def probabilities(self) -> "Forecasts":
        """Without the little by which rounding took any past 0 or 1."""
        return replace(self, scores=self.scores.clip(0, 1))

    def scored_by(self, metric: Metric) -> Floats:
        """Each row's value of a metric of this module."""
        return metric(self.standing if metric.reads is Reads.STANDING else self.probabilities)


loss = partial(metric, Reads.FORECASTS, higher_is_better=False)


@loss(range=(0, math.inf))
def log_loss(f: Forecasts, clip: float = CLIP) -> Floats:
    """Minus the log of the probability given to the truth. Confident mistakes cost the most."""
    return -np.log(np.clip(f.of_truth, clip, 1 - clip))


@loss(title="Brier score", range=(0, 2))
def brier(f: Forecasts) -> Floats:
    """The squared error of the probabilities: of one class if there are two, else summed."""
    if f.scores.ndim == 1:
        return np.square(f.scores - f.truth)
    error = f.scores.copy()
    error.ravel()[f.places] -= 1
    return np.asarray(np.einsum("ij,ij->i", error, error))


@metric(Reads.STANDING, title="top-2 accuracy", proportion=True, parameter=2)
def top_2_accuracy(s: Standing, k: float = 2) -> Floats:
    """The share of rows whose true class is among the two highest scores."""
    # Tied classes share the places that are left, so the order of the columns does not matter.
    return np.asarray(np.clip((k - s.above) / s.level, 0, 1))


TOP_K = "The share of rows whose true class is among the {} highest scores."
numbered(top_2_accuracy, "top_{}_accuracy", "top-{} accuracy", TOP_K)


def hinge(f: Forecasts) -> Floats:
    """How far the true class's lead falls short of 1. A lone score is class 1's lead."""
    if f.scores.ndim == 1:
        return np.maximum(1 - (2 * f.truth - 1) * f.scores, 0)
    rivals = f.scores.copy()
    rivals.ravel()[f.places] = -np.inf
    return np.asarray(np.maximum(1 - (f.of_truth - by_column(rivals).max(axis=1)), 0))
