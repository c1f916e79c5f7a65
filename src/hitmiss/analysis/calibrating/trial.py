"""Each map on held-out folds, and the choice between them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hitmiss.analysis.calibrating.rows import FoldedScores
from hitmiss.counting.mass import Mass
from hitmiss.formulas.arrays import Floats
from hitmiss.stats import design
from hitmiss.stats.maps import complexities, fitted

NEGLIGIBLE = 0.001  # of the log loss: about what a gap of two points costs


def _critical(mass: Mass, confidence: float) -> float:
    """A variance leans on the heaviest rows, so uneven weights leave few degrees of freedom."""
    if mass.fold is not None or not mass.weighted:
        return design.critical(mass, confidence)
    squares, cubes = mass.square.sum(), mass.square @ (mass.square / mass.weight)
    return float(design.student_critical(confidence, max(squares * (squares / cubes) ** 2 - 1, 1)))


def shown_worse(losses: Floats, rival: Floats, mass: Mass, confidence: float) -> bool:
    """Whether the rival made the held-out truth 1 / (1 - confidence) times as likely.

    A t-test of the losses would take a few certainties that were wrong for noise. Weights and
    clusters discount the ratio by their design effect (Rao and Scott 1981).
    """
    gain = float((losses - rival) @ mass.weight)
    if gain <= NEGLIGIBLE * (losses @ mass.weight):
        return False
    spread, unit = losses - rival - gain / mass.weight.sum(), design.lump(mass, 0)
    if plain := float(np.square(spread) @ mass.weight):
        seen = max(float(design.variance(spread, mass)), np.square(spread) @ mass.square)
        unit = seen / plain if mass.fold is None else max(seen / plain, unit)
    unit *= (_critical(mass, confidence) / design.normal_critical(confidence)) ** 2
    return bool(gain / unit > -math.log(1 - confidence))


@dataclass(frozen=True)
class MapTrial:
    """By method, simplest first."""

    held_out: Mapping[str, Floats]  # each cell's probabilities, from a fit to the other folds
    worse: Mapping[str, bool]  # than the best
    simplest: str  # of the others

    @classmethod
    def of(cls, table: FoldedScores, confidence: float) -> "MapTrial":
        sizes, mass = complexities(table.blank.link, table.scores.shape[1]), table.judged
        # By column, since each class's probabilities are then sorted.
        held_out = {method: np.empty(table.scores.shape, order="F") for method in sizes}
        for fold in np.unique(table.fold).tolist():
            rows, own = table.training(without=fold), table.fold == fold
            for method, found in held_out.items():
                found[own] = fitted(table.blank, method, rows)(table.scores[own])
        losses = {method: table.losses(found) for method, found in held_out.items()}
        totals = {method: float(own @ mass.weight) for method, own in losses.items()}
        best = losses[min(totals, key=totals.__getitem__)]
        worse = {method: shown_worse(own, best, mass, confidence) for method, own in losses.items()}
        return cls(held_out, worse, min(sizes, key=lambda m: (worse[m], sizes[m], totals[m])))
