"""The family of metrics that read one class's probabilities as risks."""

import math
from collections.abc import Iterable

from hitmiss.counting.tables import Evidence, Scored
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.formulas.risks import Risks, calibration_slope
from hitmiss.measures import family
from hitmiss.measures.calibration import obstacle
from hitmiss.measures.family import Contrasts, Estimates, Metrics
from hitmiss.measures.losses import NO_PROBABILITIES
from hitmiss.measures.risks.influences import INFLUENCES
from hitmiss.measures.risks.intervals import interval
from hitmiss.measures.risks.sandwich import Sandwich
from hitmiss.measures.risks.tables import of_bins, of_scores
from hitmiss.stats import design
from hitmiss.stats.design import Level


def _binned(metric: Metric, tables: Iterable[tuple[Scored, Floats]]) -> Risks:
    scored, weight = next(iter(tables))
    return of_bins(scored, weight)


def _estimate(metric: Metric, sandwich: Sandwich, evidence: Evidence, level: Level) -> Estimate:
    value, scored = float(metric(sandwich.risks)), sandwich.scored
    if math.isnan(value):
        reason = sandwich.risks.no_line if metric is calibration_slope else None
        return Estimate(None, reason=reason or metric.undefined)
    if reason := design.withheld(scored.ordered.bins.cells):
        return Estimate(value, reason=reason)
    if metric.first in INFLUENCES:
        return interval(metric, value, sandwich, level)
    from hitmiss.measures import binned

    return binned.estimate(metric, _binned, (value, [scored]), evidence, level)


def _of_class(
    evidence: Evidence, scored: Scored | None, metrics: Metrics, level: Level
) -> Estimates:
    if scored is None or not scored.probability:
        reason = NO_PROBABILITIES if scored else "there is no positive class with scores"
    elif not scored.ordered.bins.weight.any():
        reason = "no row has any weight"
    else:
        sandwich = Sandwich(scored, of_scores(scored), evidence.projected)
        return {metric.name: _estimate(metric, sandwich, evidence, level) for metric in metrics}
    return {metric.name: Estimate(None, reason=reason) for metric in metrics}


def estimate(evidence: Evidence, metrics: Metrics, level: Level) -> Estimates:
    return _of_class(evidence, evidence.main_scores, metrics, level)


def by_class(evidence: Evidence, metrics: Metrics, level: Level) -> dict[int, Estimates]:
    return {i: _of_class(evidence, own, metrics, level) for i, own in evidence.scored.items()}


def contrasts(old: Evidence, new: Evidence, metrics: Metrics, seed: int) -> Contrasts:
    from hitmiss.measures.binned import resampled
    from hitmiss.measures.risks.paired import delta_method

    models = [own for own in (old.main_scores, new.main_scores) if own and own.probability]
    if len(models) < 2 or not models[0].mass.weight.any():
        return {}
    tables = [of_scores(scored) for scored in models]
    found = delta_method([m for m in metrics if m.first in INFLUENCES], models, tables)
    for m in (metric for metric in metrics if metric.name not in found):
        exact = [(float(m(table)), [own]) for table, own in zip(tables, models, strict=True)]
        found[m.name] = resampled(m, _binned, exact, old, seed)
    return found


TABLES = {Reads.RISKS: "Of one class's probabilities"}
FAMILY = family.Family(
    TABLES, True, obstacle, family.one_by_one(estimate), contrasts, Reads.RISKS, by_class
)
