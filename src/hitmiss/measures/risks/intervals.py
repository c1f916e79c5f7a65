"""Intervals for metrics of risks. None needs resampling."""

import math
from dataclasses import replace

import numpy as np

from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, dot
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.risks import (
    calibration_intercept,
    calibration_slope,
    net_benefit_20,
    observed_expected,
)
from hitmiss.measures.family import bounded
from hitmiss.measures.risks.influences import (
    INFLUENCES,
    moderate,
    shift_information,
    slope_fading,
    slope_information,
)
from hitmiss.measures.risks.sandwich import Sandwich
from hitmiss.stats import design
from hitmiss.stats.design import Level
from hitmiss.stats.influence import as_independent

SIGNS = np.array([-1, 1])
STRETCHES = np.sinh(np.linspace(-2, 2, 33))  # of a linear reach, among which the true one lies


def _classic(
    metric: Metric, value: float, s: Sandwich, influence: Floats, z: float
) -> tuple[str, Floats]:
    """The interval that papers give. It may have no width."""
    r = s.risks
    if metric is observed_expected:
        observed = dot(r.weight, r.hit)
        error = math.sqrt(max(1 / observed - 1 / r.weight.sum(), 0)) if observed else 0
        return "Wald on the log", value * np.exp(SIGNS * z * error)
    variance = float(as_independent(influence, s.bins))
    if metric in (calibration_slope, calibration_intercept):
        slope = metric is calibration_slope
        variance = 1 / (slope_information(r)[1] if slope else shift_information(r))
    return "Wald", value + SIGNS * z * math.sqrt(variance)


def _shifts(s: Sandwich, linear: Floats) -> Floats:
    """The changes in the intercept that move the expected positives as far as `linear` would."""
    used, tries = s.binned.weight > 0, STRETCHES * np.abs(linear).max()
    logits = s.binned.logit[used] + s.risks.shift + tries[:, None]
    expected = dot(np.tanh(logits / 2), s.binned.weight[used]) / 2
    moved = expected - expected[len(tries) // 2]
    return np.asarray(np.interp(linear * shift_information(s.risks), moved, tries))


def _usual(
    metric: Metric, value: float, s: Sandwich, influence: Floats, confidence: float
) -> tuple[str, Floats]:
    if metric is calibration_slope:
        # A steeper line is less sure, so as in a profile likelihood both ends move that way.
        # The other end comes in only a little, since a few rows may be all that show the skew.
        reach = SIGNS * s.wald(influence, confidence)
        reach *= 1 + np.clip(slope_fading(s.risks) * reach / 6, -0.1, 1)
        return "modified Wald on the sandwich variance", value + reach
    # Where few rows are flagged, or none, they show too little of what the next one would bring.
    least = s.strays(np.asarray(-metric.range[0])) if metric.first is net_benefit_20 else 0
    reach = SIGNS * s.score(influence, confidence, least)
    reach = _shifts(s, reach) if metric is calibration_intercept else reach
    return "score interval on the sandwich variance", value + reach


def _error_bound(metric: Metric, s: Sandwich) -> float:
    """To first order, the most by which coarsening can have moved a metric."""
    if not s.ranges:
        return 0
    low, middle, high = map(INFLUENCES[metric.first](metric, s.risks), s.ranges)
    return float(np.maximum(abs(low - middle), abs(high - middle)) @ s.ranges[0].weight)


def interval(metric: Metric, value: float, s: Sandwich, level: Level) -> Estimate:
    influence = s.centred(INFLUENCES[metric.first](metric, s.risks)(s.binned))
    if not moderate(influence, s.risks):
        return Estimate(value, reason="the probabilities are too close to 0 or 1 for an interval")
    method, ends = _usual(metric, value, s, influence, level.confidence)
    if level.textbook(s.bins.cells) and np.isfinite(ends).all():
        classic = _classic(metric, value, s, influence, design.normal_critical(level.confidence))
        method, ends = classic if np.ptp(classic[1]) > 0 else (method, ends)
    error = _error_bound(metric, s)
    low, high = (ends + SIGNS * error).tolist()
    found = bounded(metric, value, low, high, design.method_name(method, s.bins.cells))
    return replace(found, error_bound=error or None)
