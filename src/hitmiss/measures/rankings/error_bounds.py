"""How far a ranking metric can be from the truth, when scores that were close share a bin."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hitmiss.counting.histogram import runs
from hitmiss.counting.tables import Scored
from hitmiss.counting.ties import USED
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, divide, group_sum
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.ranking import Ranking, average_precision, roc_auc


def _tied(scored: Scored, floors: Floats) -> Floats:
    """(2, runs): the positives and the negatives that are known to share one score of a run."""
    tied, known = np.zeros((2, len(floors))), scored.ties
    if known is not None:
        scores, place = np.unique(known.score, return_inverse=True)
        weights = [known.mass.weight * side for side in (known.hit, ~known.hit)]
        found, false, rows = group_sum(place, np.stack([*weights, known.mass.rows]), len(scores))
        used = np.flatnonzero((found * false > 0) & (rows >= USED * scored.mass.rows.sum()))
        used = used[np.argsort(-(found * false)[used], kind="stable")]
        run, first = np.unique(floors.searchsorted(scores[used], "right") - 1, return_index=True)
        tied[:, run] = found[used[first]], false[used[first]]
    return tied


def _precision(caught: Floats, alarms: Floats) -> Floats:
    return np.asarray(np.nan_to_num(divide(caught, caught + alarms)))


def _extremes(scored: Scored, metric: Metric, row_weight: float) -> dict[Metric, Floats]:
    """The least and the most that a metric can be, whatever the order within each run."""
    assert scored.ranges is not None
    run, low, high = runs(*scored.ranges)
    weight, mixed = scored.mass.weight, (low < high)[::-1]  # one value alone is a true tie
    found, false = (group_sum(run, weight * s, len(low))[::-1] for s in (scored.hit, ~scored.hit))
    ranking = replace(Ranking.of_bins(found, false), row_weight=row_weight)
    if metric not in (roc_auc, average_precision):
        # A higher ROC curve never harms it, so put a run's positives last, and then first.
        tied, ends = false * ~mixed, (ranking.above + false * mixed, ranking.above)
        return {metric: np.array([metric(replace(ranking, tied=tied, above=end)) for end in ends])}
    mixed &= found > 0
    own, rivals = found[mixed], false[mixed]
    level, beside = np.minimum(_tied(scored, low)[:, ::-1][:, mixed], [own, rivals])
    centre = float(roc_auc(ranking))
    half = float(divide((own * rivals - level * beside).sum(), 2 * found.sum() * false.sum()))

    # Precision is best when a run's positives tie above its negatives. It is worst when they
    # come one by one below them, which is more than the integral of that precision. Those that
    # are known to tie come at once, and with their negatives.
    before, loose = (np.cumsum(found) - found)[mixed], own - level
    above, alarms = ranking.above[mixed], ranking.above[mixed] + rivals
    as_tied = own @ _precision(before + own, alarms)
    best = loose @ _precision(before + own, above) + level @ _precision(
        before + own, above + beside
    )
    worst = loose.sum() - alarms @ np.log1p(loose / np.maximum(before + alarms, own * 1e-300))
    worst += level @ _precision(before + level, alarms)
    rest = float(average_precision(ranking) - divide(as_tied, found.sum()))
    return {
        roc_auc: np.array([centre - half, centre + half]),
        average_precision: rest + divide([worst, best], found.sum()),
    }


def error_bound(scored: Scored, metric: Metric) -> float:
    """The most by which coarsening can have moved a metric: 0 if the scores are exact."""
    usual, scored = scored.ordered, scored.finer or scored
    if scored.ranges is not None and metric.name not in scored.error_bounds:
        for own, ends in _extremes(scored, metric, usual.row_weight).items():
            value = usual.values.get(own.name) or own(usual.ranking)
            scored.error_bounds[own.name] = float(np.nan_to_num(np.abs(ends - value).max()))
    return scored.error_bounds.get(metric.name, 0)


def widened(estimate: Estimate, metric: Metric, tables: Sequence[Scored]) -> Estimate:
    """The estimate, allowing for that error. A mean is off by no more than its worst term."""
    error = max(error_bound(table, metric.base or metric) for table in tables)
    if not error or estimate.value is None:
        return estimate
    least, most = map(float, metric.range)
    low = None if estimate.low is None else max(estimate.low - error, least)
    high = None if estimate.high is None else min(estimate.high + error, most)
    return replace(estimate, low=low, high=high, error_bound=error)
