"""The reliability curve, the parts of the Brier score, and the findings on calibration."""

import math
from dataclasses import replace

import numpy as np

from hitmiss.advice import on_command_line
from hitmiss.analysis.curves import points_of
from hitmiss.analysis.projection import scores_at
from hitmiss.counting.tables import Evidence
from hitmiss.counting.tasks import BINARY
from hitmiss.errors import quoted
from hitmiss.formulas.calibration import brier_parts, debiased_ece
from hitmiss.formulas.forecasts import CLIP, Forecasts, brier, log_loss
from hitmiss.formulas.metric import Metric
from hitmiss.measures.calibration.groups import Probabilities
from hitmiss.measures.risks.curves import decision, smooth
from hitmiss.measures.risks.sandwich import Sandwich
from hitmiss.measures.risks.tables import of_scores
from hitmiss.results.curves import Calibration, Curve
from hitmiss.results.parts import Finding
from hitmiss.stats.design import Level, withheld

SIGNIFICANCE = 0.05
# A gap matters from two points, or from a quarter of the Brier score where mistakes are rare.
LARGE_GAP, LARGE_PART = 0.02, 0.25
# So does one of this part of the rarer outcome's predicted share, however small that is.
LARGE_RELATIVE = 0.15
# It is grave from five points, from a quarter of that share, or from half again as many mistakes.
GRAVE_GAP, GRAVE_RELATIVE, GRAVE_MISTAKES = 0.05, 0.25, 1.5
LEAST_EXCESS = 0.01  # over the loss of a constant, which has the advantage of fitting these rows


def setting(prevalence: float | None) -> str:
    """Where probabilities are judged, to follow "The probabilities"."""
    return "" if prevalence is None else f" where {100 * prevalence:.6g}% are positive"


def calibration(
    evidence: Evidence, level: Level, prevalence: float | None = None
) -> tuple[Calibration | None, tuple[Finding, ...]]:
    """Nothing, unless the scores are probabilities."""
    measured, evidence = evidence, scores_at(evidence, prevalence)
    there = setting(None if evidence is measured else prevalence)
    probabilities = Probabilities.of(evidence)
    if probabilities is None:
        return None, ()
    p_value = probabilities.p_value()
    parts = brier_parts(probabilities.reliability, _brier(probabilities))
    alike = evidence.task is BINARY and evidence.positive is None
    result = Calibration(
        quoted(evidence.labels[0]) if alike else evidence.task.calibrated + there,
        reliability_curve(probabilities, level),
        p_value,
        {name: float(part) for name, part in parts.items()},
    )
    if found := faults(probabilities, p_value, there):
        tool = "hitmiss calibrate" if on_command_line() else "hm.calibrate"
        found[0] = replace(found[0], message=f"{found[0].message} Try {tool} for a correction.")
    if there:
        message = f"Calibration and net benefit are for a setting{there}."
        found.append(Finding("calibration_projected", message, "note"))
    return _with_risk_curves(result, evidence, level), tuple(found)


def reliability_curve(p: Probabilities, level: Level) -> Curve:
    band = () if withheld(p.bins.cells) else p.band(level.confidence)
    return Curve(*map(points_of, (p.reliability.predicted, p.reliability.observed, *band)))


def faults(p: Probabilities, p_value: float | None, there: str) -> list[Finding]:
    """What a test shows to be wrong with the probabilities, gravest first."""
    if p_value is None or p_value >= SIGNIFICANCE:
        return []
    r, (sure, right) = p.reliability, _confidence(p)
    gap, predicted = max(float(debiased_ece(r)), abs(sure - right)), float(r.mean(r.predicted))
    rarer = min(predicted, 1 - predicted)
    if gap < min(LARGE_GAP, LARGE_PART * _brier(p), LARGE_RELATIVE * rarer):
        return []
    found = []
    if worse := _worse_than_constant(p):
        message = f"The probabilities{there} are worse than a constant: {worse}."
        found.append(Finding("worse_than_constant", message))
    off_level = not p.of_top_label and abs(r.mean(r.gap)) >= GRAVE_RELATIVE * rarer
    grave = worse or off_level or gap >= GRAVE_GAP or 1 - right >= GRAVE_MISTAKES * (1 - sure)
    message = f"The probabilities{there} {_fault(p, sure, right, '' if grave else 'slightly ')}."
    return [*found, Finding("miscalibrated", message, "warning" if grave else "note")]


def _worse_than_constant(p: Probabilities) -> str | None:
    """The loss, if any, on which they do worse than giving every row the base rates."""
    evidence = p.evidence
    sides = np.array([own.ordered.bins.weight.sum(axis=1) for own in evidence.scored.values()])
    if not sides.all(axis=1).any():  # with one class, the constant would be known to be right
        return None
    rates = sides / sides.sum(axis=1, keepdims=True)
    rates = rates[:, :1].T if p.of_top_label else rates  # a row for each question that is asked
    spread = (rates * (1 - rates)).sum(axis=1).mean() / (1 if p.of_top_label else 2)
    entropy = -(rates * np.log(np.maximum(rates, CLIP))).sum(axis=1).mean()
    for metric, constant in ((brier, spread), (log_loss, entropy)):
        if (loss := _loss(p, metric)) is not None and loss > constant * (1 + LEAST_EXCESS):
            digits = 3 if loss - constant >= 0.002 else 2 - math.floor(math.log10(loss - constant))
            return (
                f"their {metric.title} is {loss:.{digits}f}, against {constant:.{digits}f} for "
                f"giving every row the base rate{'s' * (len(sides) > 1)}"
            )
    return None


def _loss(p: Probabilities, metric: Metric) -> float | None:
    """Of all the probabilities: exact where the report has that loss, and else from the bins."""
    if (sums := p.evidence.sums.get(metric.name)) is not None:
        return float(sums.moments[0].sum() / sums.mass.weight.sum())
    return None if p.of_top_label else _binned_loss(p, metric)


def _binned_loss(p: Probabilities, metric: Metric) -> float:
    bins = Forecasts(p.stated.ravel(), np.repeat([1, 0], len(p.weight)))
    return float(bins.scored_by(metric) @ p.bins.weight.ravel() / p.weight.sum())


def _with_risk_curves(result: Calibration, evidence: Evidence, level: Level) -> Calibration:
    scored = evidence.main_scores
    if evidence.task is not BINARY or scored is None:
        return result
    if not (sides := scored.ordered.bins.weight.sum(axis=1)).all():
        return result
    sandwich = Sandwich(scored, of_scores(scored), evidence.projected)
    if lines := smooth(sandwich, level.confidence):
        result = replace(result, smooth=Curve(*map(points_of, lines)))
    if evidence.positive is None:
        return result
    benefit = Curve(*map(points_of, decision(sandwich, level.confidence)))
    return replace(result, decision=benefit, prevalence=float(sides[0] / sides.sum()))


def _brier(p: Probabilities) -> float:
    """Of the probabilities that are judged: exact where the report has that Brier score."""
    exact = None if p.of_top_label else _loss(p, brier)
    return _binned_loss(p, brier) if exact is None else exact


def _confidence(p: Probabilities) -> tuple[float, float]:
    """How sure the model was of the answer that it favoured, and how often that was right."""
    favoured = (p.predicted >= 0.5) | p.of_top_label
    sure = np.where(favoured, p.predicted, 1 - p.predicted) @ p.weight
    right = np.where(favoured, p.bins.weight[0], p.bins.weight[1]).sum()
    return float(sure / p.weight.sum()), float(right / p.weight.sum())


def _percents(first: float, second: float) -> tuple[str, str]:
    """With enough digits to tell the two apart."""
    gap = abs(first - second)
    digits = next((digits for digits in range(6) if gap * 10**digits >= 0.05), 6)

    def shown(share: float) -> str:
        """With more decimals where it would look like none or all, and is not."""
        rest = min(share, 1 - share) * 100
        enough = (more for more in range(digits, 5) if round(rest, more) > 0)
        return f"{share:.{next(enough, digits)}%}"

    return shown(first), shown(second)


def _fault(p: Probabilities, sure: float, right: float, degree: str) -> str:
    r = p.reliability
    error, shift = float(debiased_ece(r)), float(r.mean(r.gap))
    lean = abs(sure - right)
    if lean >= error / 2 and (p.of_top_label or lean > abs(shift) * 1.001):
        said, was = _percents(sure, right)
        fault = degree + ("overconfident" if sure > right else "underconfident")
        told = f"are {fault}: the model was {said} sure on average, and right {was} of the time"
    elif abs(shift) >= error / 2:
        said, was = _percents(float(r.mean(r.predicted)), float(r.mean(r.observed)))
        side = "low" if shift > 0 else "high"
        told = f"run {degree}too {side}: they average {said}, and {was} came true"
    else:
        worst = np.argmax(r.share * np.abs(r.gap))
        said, was = _percents(r.predicted[worst], r.observed[worst])
        told = f"are {degree}miscalibrated: of those around {said}, {was} came true"
    return told
