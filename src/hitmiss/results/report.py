"""The result of evaluating one model."""

from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Annotated

from hitmiss.counting.tasks import TaskName
from hitmiss.errors import nearest, quoted
from hitmiss.estimate import Difference, Estimate
from hitmiss.measures.parity import SPELLINGS
from hitmiss.measures.registry import find
from hitmiss.record import Count, Hidden, IfAny, Inline, Json, Record, derived
from hitmiss.results.base import Result
from hitmiss.results.costs import Costs
from hitmiss.results.curves import Calibration, Curves
from hitmiss.results.fairness import Fairness
from hitmiss.results.parts import Finding, Mistake, Provenance, Requirements, Threshold

Confusion = Mapping[str, Mapping[str, Count]]

DENSE_CLASSES = 100  # with more, the JSON's confusion matrix leaves out its zeros


class ClassResult(Record):
    """One class against the rest. Counts are sums of weights when rows are weighted."""

    support: Count  #: The rows of this class, or the sum of their weights.
    rows: int  #: Those rows, unweighted.
    #: `tp`, `fp`, `fn` and `tn`, unless the scores only rank. Spans have no `tn`, and have their
    #: errors by kind.
    counts: Inline[Mapping[str, Count]]
    metrics: Inline[Mapping[str, Estimate]]  #: Each metric, under its name.

    def __getitem__(self, name: str) -> Estimate:
        return self.metrics[name]


class Slice(Record):
    """The rows that share a value of one column."""

    rows: int
    metrics: Mapping[str, Estimate]
    #: By metric, this slice minus the rest, corrected for the number of slices.
    gaps: Mapping[str, Difference]
    #: Under `--versus`: by metric, this slice over the reference group, whose own are 1.
    ratios: IfAny[Mapping[str, Estimate]] = field(default_factory=dict)
    #: The same, for this slice minus that group.
    differences: IfAny[Mapping[str, Estimate]] = field(default_factory=dict)


class Projection(Record):
    """What to expect where positives are `prevalence` of the rows."""

    prevalence: float  #: The share of positives that was asked for.
    metrics: Mapping[str, Estimate]


class HeldOutRater(Record):
    """Accuracy against the majority of the other raters, on the rows that this one rated."""

    rows: int
    rater: Estimate  #: The rater's accuracy.
    model: Estimate  #: The model's, on the same rows.
    difference: Estimate  #: The model's minus the rater's.


class FamilyResult(Record):
    """Merged classes. The shares are of the rows whose truth is one of them."""

    classes: tuple[str, ...]  #: The classes that were merged.
    #: The share that was taken for another class of this family.
    within: IfAny[Estimate | None] = None
    across: IfAny[Estimate | None] = None  #: The share that was taken for another family.


class FamilyErrors(Record):
    """The shares of rows with the right family but the wrong class, and with the wrong family."""

    within: Estimate  #: The share of rows with the right family but the wrong class.
    across: Estimate  #: The share with the wrong family.
    share_within: Estimate  #: The first kind's share of the mistakes of both kinds.
    by_family: Mapping[str, FamilyResult]  #: The same within each family.


def _with_zeros(report: "Report") -> Confusion | None:
    if report.confusion is None:
        return None
    zeros = dict.fromkeys(report.labels if len(report.labels) <= DENSE_CLASSES else (), 0)
    return {truth: {**zeros, **report.confusion.get(truth, {})} for truth in report.labels}


class Report(Result):
    """How good a model is, what mistakes it makes, and how far each number can be trusted.

    Example:
        >>> report = hm.from_counts(tp=50, fp=10, fn=5, tn=35)
        >>> print(report["f1"])
        0.870 (0.790 to 0.922)
        >>> report.rows, report.task
        (100, 'binary')
    """

    task: TaskName
    rows: int
    answered: int
    #: Under `--missing adjust`, the rows with a truth. A class's `rows` are among those, and its
    #: counts are estimates for all.
    labelled: IfAny[int | None] = None
    labels: tuple[str, ...]
    positive: str | None
    threshold: Threshold
    provenance: Inline[Provenance]
    verdict: str
    reading: str  #: Precision and recall in words, with the weak side.
    headline: Hidden[tuple[str, ...]]  # the metrics to show first
    #: By truth, then prediction, without zeros. None for multilabel, and when scores only rank.
    confusion: Hidden[Confusion | None]
    #: By truth, then prediction: a count, or a sum of weights. Past 100 classes zeros are left out.
    #: Null for multilabel, and when scores only rank.
    _matrix: Annotated[Confusion | None, Json("confusion")] = derived(_with_zeros)
    metrics: Mapping[str, Estimate]
    classes: Mapping[str, ClassResult]  #: By class.
    findings: tuple[Finding, ...] = ()
    #: By true class, the rows that were predicted as no class.
    no_answer: IfAny[Mapping[str, Count]] = field(default_factory=dict)
    #: For spans, the errors by kind.
    span_errors: IfAny[Mapping[str, Count]] = field(default_factory=dict)
    #: Under `--label-map`: mistakes within and across families.
    families: IfAny[FamilyErrors | None] = None
    #: Under `--by`: by column, then value.
    slices: IfAny[Mapping[str, Mapping[str, Slice]]] = field(default_factory=dict)
    costs: IfAny[Costs | None] = None  #: If mistakes were given costs.
    asked: Hidden[tuple[str, ...]] = ()  # the metrics that the tables of slices have to show
    fairness: IfAny[Mapping[str, Fairness]] = field(default_factory=dict)  #: By column of `slices`.
    projected: IfAny[Projection | None] = None  #: Under `--prevalence`.
    calibration: IfAny[Calibration | None] = None  #: If the scores are probabilities.
    #: By class, up to a limit, if there are scores. A curve has up to 200 points.
    curves: IfAny[Mapping[str, Curves]] = field(default_factory=dict)
    #: By rater, where the truth is their vote.
    raters: IfAny[Mapping[str, HeldOutRater]] = field(default_factory=dict)
    mistakes: IfAny[tuple[Mistake, ...]] = ()  #: Under `--show-errors`.
    checks: Requirements = ()

    def __getitem__(self, name: str) -> Estimate:
        if name in self.metrics:
            return self.metrics[name]
        parity = SPELLINGS.get(name)
        if parity and (found := [f.metrics.get(parity.name) for f in self.fairness.values()]):
            if len(found) == 1 and found[0] is not None:
                return found[0]
            raise KeyError(f"{parity.name} is under fairness[column].metrics, where it applies.")
        metric = find(name)
        if metric and metric.name in self.metrics:
            return self.metrics[metric.name]
        fix = f"Ask for it with metrics={name!r}." if metric else nearest(name, self.metrics)
        raise KeyError(f"this report has no {quoted(name)}. {fix}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def __contains__(self, name: str) -> bool:
        metric = find(name)
        return (metric.name if metric else name) in self.metrics
