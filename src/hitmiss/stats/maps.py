"""Maps from scores to probabilities, and how each is fitted.

Scores have a column for each class. Of two classes there is one column, which is that of class 1.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import softmax

from hitmiss.counting.blocks import row_blocks
from hitmiss.counting.mass import Mass
from hitmiss.formulas import logistic
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.formulas.forecasts import CLIP
from hitmiss.record import Record, derived

TINY = 1e-300
ROUNDING = 0.005  # the most that a probability of 0 is taken to stand for
PRIOR_VARIANCE = 4.0  # of each class's intercept, and of the log of the slope
FARTHEST = 30.0  # that either may go
LONGEST = 300.0  # log odds beyond this count for nothing, and would be slow to work with


class Knots(Record):
    """A rising line through these points, which is level beyond its ends."""

    x: tuple[float, ...]  #: The linked scores, rising.
    y: tuple[float, ...]  #: The probability at each.


class ScoreMap(Record):
    """A score is held within `limits`, and x is its `link`. The probability is then the sigmoid or
    softmax of `slope` * x + `intercepts`, or is read off the `knots` and scaled to a sum of 1."""

    method: str  #: `none`, `intercept`, `temperature`, `platt` or `isotonic`.
    #: The logit of one probability, the log of each of several, or any other score as it is.
    link: Literal["logit", "log", "identity"]
    limits: tuple[float, float]  #: The lowest and the highest score.
    slope: float | None = None  #: Null if there are knots, or no map.
    #: Under temperature scaling, 1 over the slope.
    temperature: float | None = derived(
        lambda self: 1 / self.slope if self.method == "temperature" and self.slope else None
    )
    intercepts: tuple[float, ...] = ()  #: One for each column.
    knots: tuple[Knots, ...] = ()  #: Under isotonic regression, one set for each column.

    @classmethod
    def unfitted(cls, scores: Floats, probability: bool) -> "ScoreMap":
        """The map that changes nothing. Its limits come from the scores, and never the truth."""
        if not probability:
            finite = np.abs(scores) < 1e100
            low = float(scores.min(where=finite, initial=1e100))
            return cls("none", "identity", (low, float(scores.max(where=finite, initial=low))))
        if scores.shape[1] > 1:
            return cls("none", "log", (_floor(scores, TINY), 1.0))
        return cls("none", "logit", (_floor(scores, CLIP), 1 - _floor(1 - scores, CLIP)))

    def linked(self, scores: Floats) -> Floats:
        held = scores.clip(*self.limits)
        if self.link == "identity":
            return held
        return logistic.logit(held) if self.link == "logit" else np.log(held, out=held)

    def __call__(self, scores: Floats) -> Floats:
        if self.method == "none":
            return scores.clip(0, 1)
        x, lone = self.linked(scores), scores.shape[1] == 1
        if self.slope is not None:
            line = self.slope * x + self.intercepts
            return logistic.expit(line) if lone else softmax(line, axis=1)
        curves = zip(x.T, self.knots, strict=True)
        found = np.column_stack([np.interp(own, knots.x, knots.y) for own, knots in curves])
        return found if lone else found / found.sum(axis=1, keepdims=True)


def _floor(probabilities: Floats, least: float) -> float:
    """A 0 stands for half of the smallest other value. Any lower, it would decide a line alone."""
    if probabilities.min() > 0:
        return least
    smallest = float(probabilities.min(where=probabilities > 0, initial=1))
    return min(max(smallest / 2, least), ROUNDING)


@dataclass(frozen=True)
class Training:
    """The rows that a map is fitted to."""

    x: Floats  # (cells, columns), from `ScoreMap.linked`
    truth: Ints
    mass: Mass
    # By class: the log of how much commoner it is where the map will serve than in these rows.
    shift: Floats

    def outcomes(self, column: int, place: int) -> tuple[Floats, Floats]:
        """A column's distinct values, and the weight at each of the misses and of a class's hits.

        With Platt's (1999) targets: about one row of each side is spread over the other side's
        scores, so that a fit exists even where the scores separate the two.
        """
        x, at = np.unique(self.x[:, column], return_inverse=True)
        hit, mass = self.truth == place, self.mass
        weight = np.bincount(at + hit * len(x), mass.weight, 2 * len(x)).reshape(2, -1)
        rows = np.bincount(hit, mass.rows, 2)[:, None]
        usual = np.full((2, 1), weight.sum() / rows.sum())
        np.divide(weight.sum(axis=1, keepdims=True), rows, out=usual, where=rows > 0)
        given = weight / (rows + 2)
        return x, weight - given + (given / usual)[::-1] * usual


def _sigmoid(rows: Training, method: str) -> tuple[float, Floats]:
    x, weight = rows.outcomes(0, 1)
    x, hit, weight = np.tile(x, 2), np.repeat([False, True], len(x)), weight.ravel()
    shift, ones = float(rows.shift[1] - rows.shift[0]), np.ones((1, len(x)))
    if method == "intercept":
        return 1.0, logistic.fit(ones, hit, weight, x) + shift
    if method == "temperature":
        return float(logistic.fit(x[None], hit, weight, -shift)[0]), np.zeros(1)
    centre, scale = x.mean(), x.std() or 1
    level, slope = logistic.fit(np.vstack([ones, (x - centre) / scale]), hit, weight)
    return float(slope / scale), np.array([level - slope * centre / scale + shift])


def _multinomial(rows: Training, method: str, link: str) -> tuple[float, Floats]:
    """The most likely slope and intercepts, under a weak prior that keeps them finite."""
    from scipy.optimize import minimize

    x, truth, classes = rows.x - rows.x.max(axis=1, keepdims=True), rows.truth, rows.x.shape[1]
    share, prior = rows.mass.weight / rows.mass.weight.sum(), 1 / rows.mass.rows.sum()
    prior /= PRIOR_VARIANCE
    usual = 1 if link == "log" else 1 / (x.std() or 1)
    seen, own = np.bincount(truth, share, classes), share @ x[np.arange(len(x)), truth]
    # In these units the loss curves about equally by each parameter. One of 0 is held fixed.
    units = np.append(method != "intercept", (method != "temperature") / np.sqrt(seen + prior))

    deepest = x.min()

    def cost(scaled: Floats) -> tuple[float, Floats]:
        free = scaled * units
        slope, levels = usual * np.exp(free[0]), free[1:] - rows.shift
        factors, (totals, moments), met = np.exp(levels), np.empty((2, len(x))), np.zeros(classes)
        for block in row_blocks(x.shape):
            odds = slope * x[block]
            np.exp(odds if slope * deepest > -LONGEST else odds.clip(-LONGEST), out=odds)
            totals[block] = odds @ factors
            met += (share[block] / totals[block]) @ odds
            moments[block] = np.multiply(odds, x[block], out=odds) @ factors
        loss = share @ np.log(totals) - slope * own - seen @ levels + prior * (free @ free) / 2
        by_slope, by_level = slope * ((share / totals) @ moments - own), met * factors - seen
        return loss, (np.append(by_slope, by_level) + prior * free) * units

    bounds = [(-reach, reach) for reach in (FARTHEST / np.maximum(units, 1)).tolist()]
    start, tolerance = np.zeros(classes + 1), {"gtol": 1e-6, "ftol": 1e-10}
    best = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=tolerance).x
    return float(usual * np.exp(best[0])), best[1:] * units[1:]


def _isotonic(rows: Training, column: int) -> Knots:
    from scipy.optimize import isotonic_regression

    lone, scales = rows.x.shape[1] == 1, np.exp(rows.shift - rows.shift.max())
    x, (misses, hits) = rows.outcomes(column, 1 if lone else column)
    found = isotonic_regression(hits / (hits + misses), weights=hits + misses)
    ends = np.union1d(found.blocks[:-1], found.blocks[1:] - 1)
    y = found.x[ends] * scales[1 if lone else column]
    if lone:
        y /= y + (1 - found.x[ends]) * scales[0]
    return Knots(tuple(x[ends].tolist()), tuple(y.tolist()))


def fitted(blank: ScoreMap, method: str, rows: Training) -> ScoreMap:
    """The map of one method, with the link and the limits of `blank`."""
    columns = rows.x.shape[1]
    if method == "none":
        return blank
    if method == "isotonic":
        knots = tuple(_isotonic(rows, column) for column in range(columns))
        return replace(blank, method=method, knots=knots)
    line = _sigmoid(rows, method) if columns == 1 else _multinomial(rows, method, blank.link)
    return replace(blank, method=method, slope=line[0], intercepts=tuple(line[1].tolist()))


def complexities(link: str, columns: int) -> dict[str, float]:
    """The methods that suit such scores, simplest first, with their numbers of parameters."""
    levels = max(columns - 1, 1)
    sizes = {"none": 0, "intercept": levels, "temperature": 1, "platt": levels + 1}
    if link == "identity":  # such scores have no scale to keep, and a lone one has no zero
        sizes = {m: sizes[m] for m in ["temperature"] * (columns > 1) + ["platt"]}
    return dict(sorted(sizes.items(), key=lambda item: item[1])) | {"isotonic": np.inf}
