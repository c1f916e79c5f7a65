"""How each row moves each metric of risks."""

from collections.abc import Callable

import numpy as np

from hitmiss.formulas.arrays import Floats, divide, dot
from hitmiss.formulas.logistic import expit
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.risks import (
    Risks,
    benefits,
    calibration_intercept,
    calibration_slope,
    net_benefit_20,
    observed_expected,
)

# The derivative of one table's metric by the weight of each cell of another.
Influence = Callable[[Risks], Floats]


def on_line(r: Risks, at: Risks) -> Floats:
    """The chance of a positive in each cell of `at`, by the line that fits `r`."""
    return np.where(at.uncertain, expit(r.line[0] + r.line[1] * at.logit), at.stated)


def slope_information(r: Risks) -> tuple[float, float]:
    """The logit about which the line turns, and Fisher's information on its slope."""
    chance = on_line(r, r)
    spread = r.weight * chance * (1 - chance)
    centre = dot(spread, r.logit) / spread.sum()
    return centre, dot(spread, np.square(r.logit - centre))


def slope_fading(r: Risks) -> float:
    """How fast the log of that information falls as the slope rises."""
    chance, (centre, information) = on_line(r, r), slope_information(r)
    lean, away = r.weight * chance * (1 - chance) * (2 * chance - 1), r.logit - centre
    return float(dot(lean * away, np.square(away)) / information)


def _slope(metric: Metric, r: Risks) -> Influence:
    centre, information = slope_information(r)
    return lambda at: (at.logit - centre) * at.uncertain / information * (at.hit - on_line(r, at))


def shift_information(r: Risks) -> float:
    return float(dot(r.weight, expit(r.logit + r.shift) * expit(-r.logit - r.shift)))


def _intercept(metric: Metric, r: Risks) -> Influence:
    information = shift_information(r)
    return lambda at: divide(at.hit - expit(at.logit + r.shift), information)


def _ratio(metric: Metric, r: Risks) -> Influence:
    value, expected = metric(r), dot(r.weight, r.stated)
    return lambda at: (at.hit - value * at.stated) / expected


def _benefit(metric: Metric, r: Risks) -> Influence:
    value, total = metric(r), r.weight.sum()
    return lambda at: (benefits(at, metric.parameter or 0) - value) / total


def moderate(influence: Floats, r: Risks) -> bool:
    """Whether its powers fit in a float. They do not if every probability is next to 0 or 1."""
    return bool(max(influence.max(), -influence.min()) < 1e30 / r.weight.sum())


INFLUENCES: dict[Metric, Callable[[Metric, Risks], Influence]] = {
    calibration_slope: _slope,
    calibration_intercept: _intercept,
    observed_expected: _ratio,
    net_benefit_20: _benefit,
}
