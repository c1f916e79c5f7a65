"""The family of metrics that read predictions: of one class, of all, of label sets, of grades."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.mass import PerTable
from hitmiss.counting.sets import LabelSets
from hitmiss.counting.stack import stacked
from hitmiss.counting.tables import Evidence, Pairs
from hitmiss.counting.tasks import MULTILABEL, SPANS
from hitmiss.estimate import Estimate
from hitmiss.formulas import rates
from hitmiss.formulas.agreement import balanced_accuracy
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.decisions import at_prevalence, is_priced
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.formulas.spans import OF_SPANS
from hitmiss.measures import family
from hitmiss.measures.decisions import intervals, textbook
from hitmiss.measures.family import Contrasts, Estimates, Given, Metrics
from hitmiss.stats import design
from hitmiss.stats.design import Level
from hitmiss.stats.outcomes import OutcomeMoments

# These are the same whatever the share of positives.
PORTABLE = (rates.recall, rates.specificity, rates.fpr, rates.fnr, *intervals.RATE_RATIOS)


def obstacle(metric: Metric, given: Given) -> str | None:
    if is_priced(metric) and given.task.of_sets:
        return "it needs one class to a row. Give one label's column at a time."
    if metric in OF_SPANS:
        return None if given.task is SPANS else "it needs sequences of tags, such as B-PER I-PER O."
    # Those with a samples average are the ones that true negatives play no part in.
    overlap = "samples" in (metric.base or metric).averages and metric.average != "samples"
    if given.task is SPANS and (metric is balanced_accuracy or not overlap):
        return "spans have no true negatives. Use span_f1, or precision, recall and F by type."
    if metric.reads is Reads.LABEL_SETS and given.task is not MULTILABEL:
        return "it is for multilabel data."
    if metric.reads is Reads.CLASSES and not metric.average and given.task is MULTILABEL:
        return "it needs one class to a row. Use subset_accuracy, hamming_loss or an average."
    if metric.reads is Reads.GRADES and not given.ordinal:
        return f"it needs ordered classes. Say that they are with {option('ordinal', True)}."
    return None


def reads_counts(metric: Metric) -> bool:
    return metric.reads in (Reads.CLASS, Reads.CLASSES)


def reads_grades(metric: Metric) -> bool:
    return metric.reads is Reads.GRADES


def of_positive(metric: Metric, c: Counts) -> Floats:
    """Any metric that `reads_counts`, from those of the positive class against the rest."""
    return metric(c if metric.reads is Reads.CLASS else c.as_two_classes())


def _outcomes(evidence: Evidence, level: Level) -> OutcomeMoments:
    assert evidence.decisions is not None
    assert evidence.counts is not None
    return OutcomeMoments(evidence.decisions, evidence.counts, float(level.confidence))


def _of_classes(
    outcomes: OutcomeMoments, metric: Metric, classes: slice, level: Level
) -> list[Estimate]:
    """By class, and within that by table."""
    values = metric(outcomes.counts).T[classes]
    infinite = intervals.is_infinite(metric, outcomes.counts).T[classes].ravel()
    reasons = design.each_withheld(outcomes.mass, values[:1].size) * len(values)
    values = values.ravel()
    if all(reasons) or (np.isnan(values) & ~infinite).all():
        return family.withholding(metric, values, reasons)
    method, ends = intervals.of_classes(outcomes, metric, classes)
    method, (lows, highs) = design.method_name(method, outcomes.mass), ends.reshape(2, -1)
    found = family.all_bounded(metric, values, lows, highs, method, reasons)
    if level.textbook(outcomes.mass):
        found = textbook.of_classes(metric, outcomes.counts.take(classes), level, found)
    for place in np.flatnonzero(infinite):
        found[place] = Estimate(None, float(lows[place]), None, method, intervals.UNBOUNDED[metric])
    return found


def _estimates(
    evidence: Evidence, outcomes: OutcomeMoments, metric: Metric, level: Level
) -> list[Estimate]:
    """One for each table of a stack, or else just one."""
    if is_priced(metric):
        from hitmiss.measures.decisions import priced

        return [priced.estimate(evidence, level)]
    table: intervals.DecisionTable = outcomes.counts
    if metric.reads is Reads.CLASS:
        if evidence.positive is None:
            return [Estimate(None, reason="no class is the positive one")] * outcomes.tables
        positive = slice(evidence.positive, evidence.positive + 1)
        return _of_classes(outcomes, metric, positive, level)
    if metric.reads is Reads.LABEL_SETS:
        if not isinstance(outcomes.table, LabelSets):
            return [Estimate(None, reason="the rows do not have sets of labels")]
        table = evidence.sets_for(metric.average, outcomes.table).row_counts()
    elif metric.reads is Reads.GRADES:
        if not isinstance(outcomes.table, Pairs) or evidence.scale is None:
            return [Estimate(None, reason="the classes have no order")]
        table = outcomes.table.grades(evidence.scale)
    elif metric.average:
        table = evidence.for_average(metric.average, outcomes.counts)
    value: PerTable = np.clip(metric(table), *metric.range)
    values, reasons = np.ravel(value), design.each_withheld(outcomes.mass, outcomes.tables)
    if all(reasons) or np.isnan(values).all():
        return family.withholding(metric, values, reasons)
    if level.textbook(outcomes.mass) and (
        found := textbook.of_table(outcomes, metric, table, float(value), level)
    ):
        return [found]
    if metric.average == "macro" or metric is balanced_accuracy:
        reasons = [a or b for a, b in zip(reasons, intervals.too_thin(outcomes), strict=True)]
    if all(reasons):
        return family.withholding(metric, values, reasons)
    if (bounds := intervals.closed_form(metric)) is None:
        from hitmiss.measures.decisions.resampled import resampled

        (draws,) = resampled([metric], [evidence], level.seed)
        return [family.bootstrapped(metric, float(value), draws, level)]
    lows, highs = map(np.ravel, bounds(outcomes, metric, table, value))
    method = "modified Wilson"
    method += "" if metric.proportion and not metric.average else " on effective size"
    method = design.method_name(method, outcomes.mass)
    return family.all_bounded(metric, values, lows, highs, method, reasons)


def _by_name(evidence: Evidence, metrics: Metrics, level: Level) -> dict[str, list[Estimate]]:
    outcomes = _outcomes(evidence, level)
    return {metric.name: _estimates(evidence, outcomes, metric, level) for metric in metrics}


def estimate_each(slices: Sequence[Evidence], metrics: Metrics, level: Level) -> list[Estimates]:
    if (table := slices[0].decisions) is None:
        none = Estimate(None, reason="there are no predictions")
        return [{metric.name: none for metric in metrics} for _ in slices]
    together = {}
    if len(slices) > 1 and isinstance(table, Pairs) and not level.textbook(table.mass):
        with np.errstate(divide="ignore", invalid="ignore"):  # in slices where a value is undefined
            together = _by_name(stacked(slices), [*filter(intervals.stacks, metrics)], level)
    rest = [metric for metric in metrics if metric.name not in together]
    found = [{name: own[at] for name, own in together.items()} for at in range(len(slices))]
    for estimates, evidence in zip(found, slices, strict=True) if rest else ():
        estimates |= {name: own for name, (own,) in _by_name(evidence, rest, level).items()}
    return found


def estimate(evidence: Evidence, metrics: Metrics, level: Level) -> Estimates:
    return estimate_each([evidence], metrics, level)[0]


def by_class(evidence: Evidence, metrics: Metrics, level: Level) -> dict[int, Estimates]:
    outcomes = _outcomes(evidence, level)
    columns = {metric.name: _of_classes(outcomes, metric, slice(None), level) for metric in metrics}
    return {i: {name: own[i] for name, own in columns.items()} for i in range(len(evidence.labels))}


def estimate_at(
    evidence: Evidence, metrics: Metrics, prevalence: float | None, level: Level
) -> Estimates:
    """Metrics of the positive class against the rest, where it is `prevalence` of the rows."""
    assert evidence.counts is not None
    both_sides = (evidence.counts.positives * evidence.counts.negatives)[evidence.positive]

    def projected(metric: Metric) -> Metric:
        return replace(
            metric,
            formula=lambda counts: of_positive(metric, at_prevalence(counts, prevalence)),
            reads=Reads.CLASS,
            proportion=False,
            undefined=metric.undefined if both_sides else "a class has no rows",
        )

    moved = [m if prevalence is None or m in PORTABLE else projected(m) for m in metrics]
    found = estimate(evidence, moved, level)
    if evidence.prices and "cost" in found:
        from hitmiss.measures.decisions import priced

        found["cost"] = priced.estimate(priced.at_prevalence(evidence, prevalence), level)
    return found


def beats_null(evidence: Evidence, level: Level) -> bool:
    """Whether accuracy is shown to be above that of always guessing the commonest class."""
    return _outcomes(evidence, level).beats_every_guess()


def contrasts(old: Evidence, new: Evidence, metrics: Metrics, seed: int) -> Contrasts:
    from hitmiss.measures.decisions.resampled import paired

    counted = [metric for metric in metrics if not is_priced(metric)]
    found = paired(old, new, counted, seed) if counted else {}
    for metric in filter(is_priced, metrics):
        from hitmiss.measures.decisions import priced

        found[metric.name] = priced.contrast(old, new)
    return found


TABLES = {
    Reads.CLASS: "Of one class against the rest",
    Reads.CLASSES: "Of the whole confusion matrix",
    Reads.GRADES: "Of ordered classes (`--ordinal`)",
    Reads.LABEL_SETS: "Of sets of labels (`--multilabel`)",
}
FAMILY = family.Family(TABLES, False, obstacle, estimate_each, contrasts, Reads.CLASS, by_class)
