"""The family of metrics that read how scores rank one class above the rest."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hitmiss.counting.blocks import row_blocks
from hitmiss.counting.tables import Evidence, Scored
from hitmiss.counting.tasks import BINARY
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.averages import mean_of_defined
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.formulas.ranking import Ranking, roc_auc
from hitmiss.measures import family
from hitmiss.measures.family import Contrasts, Estimates, Given, Metrics
from hitmiss.measures.rankings import special
from hitmiss.measures.rankings.error_bounds import widened
from hitmiss.measures.rankings.intervals import LINEARISED, linearised
from hitmiss.stats import design
from hitmiss.stats.design import Level


def obstacle(metric: Metric, given: Given) -> str | None:
    if metric.average and given.task is BINARY:
        return "with two classes there is nothing to average. Use the plain metric."
    return None


def ranks_every_class(metric: Metric) -> bool:
    return metric.reads is Reads.RANKINGS


def _batches(metrics: Metrics) -> Iterable[Metrics]:
    """Metrics that read the same tables."""
    kinds = dict.fromkeys((m.reads, bool(m.average)) for m in metrics)
    return ([m for m in metrics if (m.reads, bool(m.average)) == kind] for kind in kinds)


def _tables(evidence: Evidence, metric: Metric) -> list[Scored]:
    if metric.average == "micro" and evidence.averaged_scores:
        return [evidence.pooled]
    if metric.average:
        return evidence.averaged_scores
    return [] if evidence.main_scores is None else [evidence.main_scores]


def _table(metric: Metric, rankings: Iterable[Ranking]) -> object:
    return rankings if ranks_every_class(metric) else next(iter(rankings))


def _exact(metric: Metric, tables: Sequence[Scored]) -> tuple[float, Sequence[Scored]]:
    return float(metric(_table(metric, (table.ordered.ranking for table in tables)))), tables


def _binned(metric: Metric, tables: Iterable[tuple[Scored, Floats]]) -> object:
    return _table(metric, (Ranking.of_bins(weight[:, 0], weight[:, 1]) for _, weight in tables))


def _generic(
    evidence: Evidence, tables: Sequence[Scored], metric: Metric, level: Level
) -> Estimate:
    from hitmiss.measures import binned

    model = _exact(metric, tables)
    if evidence.aligned or len(tables) == 1 or design.withheld(tables[0].mass):
        return binned.estimate(metric, _binned, model, evidence, level)
    # Sketches cannot match their rows, so take the worst case: classes that err together.
    assert metric.base is not None
    each = [_generic(evidence, [table], metric.base, level) for table in tables]
    support = np.array([table.ordered.ranking.positives for table in tables])
    ends = np.array([(own.low, own.high) for own in each], np.float64).T
    low, high = mean_of_defined(ends, support if metric.average == "weighted" else None).value
    return family.bounded(
        metric, model[0], low, high, design.method_name("modified bootstrap", tables[0].mass)
    )


def _delong(usual: Estimate, scored: Scored, confidence: float) -> Estimate:
    """DeLong, DeLong and Clarke-Pearson (1988). Where that has no width, the usual one stands."""
    from hitmiss.measures.rankings.paired import delong_variance

    if usual.value is None or scored.ordered.bins.weight.sum(axis=1).min() < 2:
        return usual
    reach = design.normal_critical(confidence) * delong_variance(scored.finer or scored) ** 0.5
    ends = usual.value - reach, usual.value + reach
    return family.bounded(roc_auc, usual.value, *ends, "DeLong") if reach > 1e-14 else usual


def _of_tables(
    slices: Sequence[tuple[Evidence, list[Scored]]], asked: Metrics, level: Level
) -> Iterator[Estimates]:
    metrics = [*dict.fromkeys(map(special.as_auc, asked))]
    own = [metric for metric in metrics if (metric.base or metric) in LINEARISED]
    usual = iter(linearised([each for each in slices if each[1]], own, level.confidence))
    for evidence, tables in slices:
        if not tables:
            reason = "" if asked[0].average else "there is no positive class with scores"
            yield {m.name: Estimate(None, reason=reason or m.undefined) for m in asked}
            continue
        found = next(usual)
        if level.textbook(tables[0].mass) and roc_auc in own:
            found[roc_auc.name] = _delong(found[roc_auc.name], tables[0], level.confidence)
        for m in metrics:
            if m.first in special.METHODS:
                found[m.name] = special.estimate(m, tables[0], level.confidence)
            found[m.name] = widened(
                found.get(m.name) or _generic(evidence, tables, m, level), m, tables
            )
        yield {
            m.name: found.get(m.name) or special.as_gini(found[special.as_auc(m).name])
            for m in asked
        }


def estimate(slices: Sequence[Evidence], metrics: Metrics, level: Level) -> list[Estimates]:
    found: list[Estimates] = [{} for _ in slices]
    for batch in _batches(metrics):
        tables = [(evidence, _tables(evidence, batch[0])) for evidence in slices]
        for out, more in zip(found, _of_tables(tables, batch, level), strict=True):
            out |= more
    return found


def by_class(evidence: Evidence, metrics: Metrics, level: Level) -> dict[int, Estimates]:
    tables, found = [(evidence, [own]) for own in evidence.scored.values()], list[Estimates]()
    # With clusters, a class's bins may have as many cells as there are rows.
    cells = max((len(own.ordered.bins.cells) for own in evidence.scored.values()), default=0)
    for block in row_blocks((len(tables), cells)):
        found += _of_tables(tables[block], metrics, level)
    return dict(zip(evidence.scored, found, strict=True))


def contrasts(old: Evidence, new: Evidence, metrics: Metrics, seed: int) -> Contrasts:
    from hitmiss.measures.binned import resampled
    from hitmiss.measures.rankings.paired import TESTS, delta_method
    from hitmiss.stats.contrasts import Student

    found: Contrasts = {}
    for batch in _batches([*dict.fromkeys(map(special.as_auc, metrics))]):
        models = _tables(old, batch[0]), _tables(new, batch[0])
        if own := [metric for metric in batch if (metric.base or metric) in TESTS]:
            found |= delta_method(own, *models, old.scored_mass)
        for m in (metric for metric in batch if metric not in own):
            found[m.name] = (
                special.contrast(m, models[0][0], models[1][0])
                if m.first in special.METHODS
                else resampled(m, _binned, [_exact(m, each) for each in models], old, seed)
            )
    for m in (metric for metric in metrics if metric.name not in found):
        test = found[special.as_auc(m).name]
        found[m.name] = special.doubled(test) if isinstance(test, Student) else None
    return found


TABLES = dict.fromkeys([Reads.RANKING, Reads.RANKINGS], "Of scores")
FAMILY = family.Family(TABLES, True, obstacle, estimate, contrasts, Reads.RANKING, by_class)
