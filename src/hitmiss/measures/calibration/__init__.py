"""The family of metrics that read whether probabilities come true as often as they say.

ECE reads 15 bins of equal width. Any other metric reads every row as a bin of its own.
"""

from collections.abc import Iterable

import numpy as np

from hitmiss.counting.tables import Evidence, Scored
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.calibration import Reliability
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.measures import family
from hitmiss.measures.calibration import error
from hitmiss.measures.calibration.groups import Probabilities
from hitmiss.measures.family import Contrasts, Estimates, Given, Metrics
from hitmiss.measures.losses import NO_PROBABILITIES, ONLY_RANK
from hitmiss.stats.design import Level


def judges_calibration(metric: Metric) -> bool:
    """Whether the metric is right for one share of positives only."""
    return metric.reads in (Reads.RELIABILITY, Reads.RISKS)


def obstacle(metric: Metric, given: Given) -> str | None:
    return None if given.probabilities else ONLY_RANK


def _table(scored: Scored, score: Floats, hit: np.ndarray, weight: Floats) -> Reliability:
    share, stated = weight / weight.sum(axis=-1, keepdims=True), scored.shown(score).clip(0, 1)
    return Reliability(share, stated, hit.astype(np.float64), np.zeros(len(hit)))


def _exact(metric: Metric, p: Probabilities) -> tuple[float, list[Scored]]:
    own = p.scored.finer or p.scored
    score = own.score if own.ranges is None else np.mean(own.ranges, axis=0)
    return float(metric(_table(own, score, own.hit, own.mass.weight))), [p.scored]


def _binned(metric: Metric, tables: Iterable[tuple[Scored, Floats]]) -> Reliability:
    scored, weight = next(iter(tables))
    bins, used = scored.ordered.bins, np.asarray(weight.any(axis=0))
    score = np.where(bins.weight > 0, bins.score, bins.score[::-1])  # imagined rows need one too
    return _table(scored, score[used], used.nonzero()[0] == 0, weight[:, used])


def _estimate(
    evidence: Evidence, p: Probabilities | None, metric: Metric, level: Level
) -> Estimate:
    if p is None:
        given = any(scored.probability for scored in evidence.scored.values())
        return Estimate(None, reason=metric.undefined if given else NO_PROBABILITIES)
    if metric in error.BINNED:
        return error.estimate(metric, p, level.confidence)
    from hitmiss.measures import binned

    return binned.estimate(metric, _binned, _exact(metric, p), evidence, level)


def estimate(evidence: Evidence, metrics: Metrics, level: Level) -> Estimates:
    probabilities = Probabilities.of(evidence, equal_width=True)
    return {metric.name: _estimate(evidence, probabilities, metric, level) for metric in metrics}


def contrasts(old: Evidence, new: Evidence, metrics: Metrics, seed: int) -> Contrasts:
    from hitmiss.measures.binned import resampled

    was, now = (Probabilities.of(model, equal_width=True) for model in (old, new))
    if was is None or now is None:
        return {}
    own = [metric for metric in metrics if metric in error.BINNED]
    found = error.contrasts(own, was, now, old.averaged_scores[0].mass) if own else {}
    for m in (metric for metric in metrics if metric not in own):
        found[m.name] = resampled(m, _binned, [_exact(m, was), _exact(m, now)], old, seed)
    return found


FAMILY = family.Family(
    {Reads.RELIABILITY: "Of scores"}, True, obstacle, family.one_by_one(estimate), contrasts
)
