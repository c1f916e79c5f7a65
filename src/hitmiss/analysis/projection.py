"""What a model does where positives are rarer, or commoner, than in the rows it was tested on."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.tables import Evidence, Scored
from hitmiss.counting.tasks import BINARY
from hitmiss.errors import InputError
from hitmiss.estimate import Estimate
from hitmiss.formulas import decisions, rates
from hitmiss.formulas.agreement import accuracy
from hitmiss.formulas.metric import Metric
from hitmiss.measures.calibration import judges_calibration
from hitmiss.measures.registry import estimate_metrics
from hitmiss.results.report import Projection
from hitmiss.stats.design import Level

PROJECTED = (
    *(rates.precision, rates.npv, accuracy, rates.f1),
    *(decisions.flagged, decisions.false_alarms_per_1000),
    *(rates.positive_likelihood_ratio, rates.negative_likelihood_ratio),
)
# By the names that requirements call them.
GATED = {f"projected.{m.name}": replace(m, name=f"projected.{m.name}") for m in PROJECTED}
GATED["projected.cost"] = replace(decisions.PRICED_COST, name="projected.cost")


def check_prevalence(prevalence: float | None) -> float | None:
    if prevalence is not None and not (isinstance(prevalence, Real) and 0 < prevalence < 1):
        raise InputError(
            f"the prevalence is {prevalence!r}, but it must lie between 0 and 1.\n"
            "If 1% of rows are positive, give 0.01."
        )
    return None if prevalence is None else float(prevalence)


def _reweighed(scored: Scored, prevalence: float) -> Scored:
    mass, hit = scored.mass, scored.hit
    share = mass.weight[hit].sum() / mass.weight.sum()
    scale = np.where(hit, prevalence / share, (1 - prevalence) / (1 - share))
    mass = replace(mass, weight=mass.weight * scale, square=mass.square * scale**2, weighted=True)
    return replace(scored, mass=mass, finer=scored.finer and _reweighed(scored.finer, prevalence))


def scores_at(evidence: Evidence, prevalence: float | None) -> Evidence:
    """The positive class's scores, on rows weighted so that it is `prevalence` of them.

    Probabilities are right for one share of positives only, so calibration is judged on these.
    """
    scored, positive = evidence.main_scores, evidence.positive
    if prevalence is None or scored is None or positive is None:
        return evidence
    if not all(scored.mass.weight[side].any() for side in (scored.hit, ~scored.hit)):
        return evidence
    tables = {positive: _reweighed(scored, prevalence)}
    return Evidence(BINARY, evidence.labels, positive, None, tables, projected=True)


def estimates_at(
    evidence: Evidence, metrics: Sequence[Metric], prevalence: float | None, level: Level
) -> dict[str, Estimate]:
    """A report's metrics: those of calibration at the prevalence, and the others as measured."""
    moved = [m for m in metrics if prevalence is not None and judges_calibration(m)]
    found = estimate_metrics(evidence, [m for m in metrics if m not in moved], level)
    if moved:
        found |= estimate_metrics(scores_at(evidence, prevalence), moved, level)
    return {metric.name: found[metric.name] for metric in metrics}


def project(evidence: Evidence, prevalence: float, level: Level) -> Projection:
    """Of several classes, the positive one against the rest, which keep their mix."""
    from hitmiss.measures.decisions import estimate_at

    if evidence.decisions is None:
        raise InputError(
            f"a prevalence needs predictions.\nGive {option('threshold')} or {option('pred')}."
        )
    if evidence.positive is None:
        raise InputError(
            f"a prevalence is the share of one class.\nName it with {option('positive')}."
        )
    # Telling one class from the rest is not what accuracy means among several.
    metrics = [m for m in PROJECTED if m is not accuracy or evidence.task is BINARY]
    metrics += [decisions.PRICED_COST] * (evidence.prices is not None)
    return Projection(prevalence, estimate_at(evidence, metrics, prevalence, level))
