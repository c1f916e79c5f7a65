"""Populations of two classes in which a model has the values that are expected of it.

Within each class a model's score is normal. Two models' scores are jointly normal.
"""

import math
from collections.abc import Callable, Mapping
from itertools import combinations, product

import numpy as np
from scipy.special import expit, ndtr, ndtri

from hitmiss.advice import option
from hitmiss.analysis.sizing.population import Models
from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import Evidence, Pairs, Scored
from hitmiss.counting.tasks import BINARY
from hitmiss.errors import InputError, joined
from hitmiss.formulas.arrays import Bools, Floats
from hitmiss.formulas.metric import Metric
from hitmiss.measures.registry import estimate_metrics, needs_scores
from hitmiss.stats.design import Level, last_true

Values = Mapping[str, float]  # by the names of their options

LABELS = ("negative", "positive")
ROWS = 1e6  # in a population; only the shares matter
# Of the cells tp, fp, fn and tn: those that a share counts, and those that it is a share of.
SHARES = {
    "prevalence": ((1, 0, 1, 0), (1, 1, 1, 1)),
    "recall": ((1, 0, 0, 0), (1, 0, 1, 0)),
    "specificity": ((0, 0, 0, 1), (0, 1, 0, 1)),
    "precision": ((1, 0, 0, 0), (1, 1, 0, 0)),
    "accuracy": ((1, 0, 0, 1), (1, 1, 1, 1)),
}
GRID = 800  # scores of one model
LATTICE = (1597, 987)  # points for two, and the stride: Fibonacci numbers spread them evenly
LEAST_AUC = 0.51  # stands in where only O/E is planned, which is least sure without a signal


def _named(names: list[str], word: str = "and") -> str:
    return joined([option(name) for name in names], word)


def _of_decisions(truth: Bools, flagged: Bools, shares: Floats) -> Evidence:
    table = Pairs(2, truth.astype(np.intp), flagged.astype(np.intp), Mass.of_counts(shares * ROWS))
    return Evidence(BINARY, LABELS, 1, table)


def _of_cells(cells: Floats) -> Evidence:
    return _of_decisions(np.array([1, 0, 1, 0], bool), np.array([1, 1, 0, 0], bool), cells)


def _corners(values: Values) -> Floats:
    """The extreme confusion matrices that have these values, as shares of tp, fp, fn and tn."""
    given = [name for name in SHARES if name in values]
    rules = [np.subtract(SHARES[n][0], np.multiply(SHARES[n][1], values[n])) for n in given]
    system, totals = np.array([np.ones(4), *rules]), np.eye(len(rules) + 1)[0]
    corners = []
    for free in (list(c) for size in range(1, 5) for c in combinations(range(4), size)):
        cells = np.zeros(4)
        cells[free] = np.linalg.lstsq(system[:, free], totals, rcond=None)[0]
        if cells.min() > -1e-13 and np.abs(system @ cells - totals).max() < 1e-13:
            corners.append(cells.clip(0))
    if not corners or np.max(corners, axis=0).min() < 1e-13:
        raise InputError(
            f"no model has {joined([f'{name} {values[name]:g}' for name in given])} together.\n"
            "Correct one, or leave one out: any three fix the rest."
        )
    return np.array(corners)


def _cells(values: Values, metric: Metric) -> Floats:
    """A confusion matrix with these values. Any other must give the metric the same interval."""
    corners = _corners(values)
    centre = corners.mean(axis=0)
    tables = [_of_cells((centre + corner) / 2) for corner in corners]
    found = [estimate_metrics(table, [metric], Level())[metric.name] for table in tables]
    if not np.ptp(np.array([(e.low, e.high) for e in found], np.float64), axis=0).max() < 1e-9:
        lacking = [name for name in SHARES if name not in values]
        lacking = lacking[:1] if "prevalence" in lacking else lacking
        raise InputError(
            f"the rows for {metric.name} depend on more than was given.\n"
            f"Add {_named(lacking, 'or')}."
        )
    return np.asarray(centre)


def _both(first: float, second: float, correlation: float) -> float:
    """The chance of two events with these chances, whose normal scores are so correlated."""
    own = ndtri((np.arange(4000) + 0.5) / 4000 * first)
    other = ndtr((ndtri(second) - correlation * own) / math.sqrt(1 - correlation**2))
    return float(np.clip(first * other.mean(), first + second - 1, second))


def _paired_decisions(old: Floats, new: Floats, correlation: float) -> Models:
    shares = []
    for (flagged, cleared), also in zip(old.reshape(2, 2).T, new[:2], strict=True):
        side = flagged + cleared
        both = side * _both(flagged / side, also / side, correlation)
        shares += [both, flagged - both, also - both, cleared - also + both]
    truth, *calls = np.array(list(product((True, False), repeat=3))).T
    return tuple(_of_decisions(truth, own, np.clip(shares, 0, 1)) for own in calls)


def _separation(auc: float) -> float:
    """Between the classes' mean scores, in standard deviations."""
    return math.sqrt(2) * float(ndtri(auc))


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    return last_true(lambda at: rising(at) < 0, low, high, 60)


def _probabilities(values: Values) -> Evidence:
    """The true log odds are linear in the score. The stated ones are those over the slope, moved
    to give the ratio of observed to expected."""
    prevalence, ratio = values["prevalence"], values.get("observed_expected", 1)
    if prevalence >= ratio:
        raise InputError(
            f"with a prevalence of {prevalence:g}, an observed/expected ratio of {ratio:g} needs "
            "probabilities above 1.\nCorrect one of them."
        )
    apart = _separation(values.get("auc", LEAST_AUC))
    score = np.linspace(-1, 1, GRID) * (abs(apart) / 2 + 6)
    density = np.exp(-np.square(score - np.array([[apart], [-apart]]) / 2) / 2)
    shares = density / density.sum(axis=1, keepdims=True) * [[prevalence], [1 - prevalence]]
    log_odds = max(abs(apart), 1e-6) * score / values.get("calibration_slope", 1)
    shift = _root(lambda by: expit(log_odds + by) @ shares.sum(0) - prevalence / ratio, -99, 99)
    stated, hit = np.tile(expit(log_odds + shift), 2), np.arange(2 * GRID) < GRID
    table = Scored(stated, hit, Mass.of_counts(shares.ravel() * ROWS), probability=True)
    return Evidence(BINARY, LABELS, 1, None, {1: table})


def _paired_scores(old: Values, new: Values, correlation: float) -> Models:
    (points, stride), prevalence = LATTICE, old["prevalence"]
    quantiles = ndtri((np.arange(points) + 0.5) / points)
    other = quantiles[np.arange(points) * stride % points]
    mixed = correlation * quantiles + math.sqrt(1 - correlation**2) * other
    noises = quantiles, quantiles[mixed.argsort().argsort()]
    hit = np.arange(2 * points) < points
    mass = Mass.of_counts(np.where(hit, prevalence, 1 - prevalence) * ROWS / points)
    scores = (
        np.tile(noise, 2) + hit * _separation(own["auc"])
        for noise, own in zip(noises, (old, new), strict=True)
    )
    return tuple(Evidence(BINARY, LABELS, 1, None, {1: Scored(s, hit, mass)}) for s in scores)


def expected_models(
    metric: Metric, values: Values, challenger: Values | None, correlation: float
) -> Models:
    """One model, or two if a `challenger` has values too, as far as the metric reads them."""
    if not needs_scores(metric):
        old = _cells(values, metric)
        if challenger is None:
            return (_of_cells(old),)
        new = _cells({"prevalence": float(old[0] + old[2]), **challenger}, metric)
        return _paired_decisions(old, new, correlation)
    needed = ["prevalence"] if metric.name == "observed_expected" else ["auc", "prevalence"]
    if lacking := [name for name in needed if name not in values]:
        raise InputError(
            f"the rows for {metric.name} depend on more than was given.\nAdd {_named(lacking)}."
        )
    if challenger is None:
        return (_probabilities(values),)
    return _paired_scores(values, challenger, correlation)
