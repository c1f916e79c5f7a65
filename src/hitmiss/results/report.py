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

    support: Count
    rows: int
    counts: Inline[Mapping[str, Count]]  # tp, fp, fn, tn; empty when the scores only rank
    metrics: Inline[Mapping[str, Estimate]]

    def __getitem__(self, name: str) -> Estimate:
        return self.metrics[name]


class Slice(Record):
    """The rows that share a value of one column."""

    rows: int
    metrics: Mapping[str, Estimate]
    gaps: Mapping[str, Difference]  # this slice minus the rest, corrected for the number of slices
    # This slice over the reference group, and minus it.
    ratios: IfAny[Mapping[str, Estimate]] = field(default_factory=dict)
    differences: IfAny[Mapping[str, Estimate]] = field(default_factory=dict)


class Projection(Record):
    """What to expect where positives are `prevalence` of the rows."""

    prevalence: float
    metrics: Mapping[str, Estimate]


class HeldOutRater(Record):
    """Accuracy against the majority of the other raters, on the rows that this one rated."""

    rows: int
    rater: Estimate
    model: Estimate
    difference: Estimate  # the model's minus the rater's


class FamilyResult(Record):
    """Merged classes. The shares are of the rows whose truth is one of them."""

    classes: tuple[str, ...]
    within: IfAny[Estimate | None] = None
    across: IfAny[Estimate | None] = None


class FamilyErrors(Record):
    """The shares of rows with the right family but the wrong class, and with the wrong family."""

    within: Estimate
    across: Estimate
    share_within: Estimate  # of the mistakes of both kinds
    by_family: Mapping[str, FamilyResult]


def _with_zeros(report: "Report") -> Confusion | None:
    if report.confusion is None:
        return None
    zeros = dict.fromkeys(report.labels if len(report.labels) <= DENSE_CLASSES else (), 0)
    return {truth: {**zeros, **report.confusion.get(truth, {})} for truth in report.labels}


class Report(Result):
    """How good a model is, what mistakes it makes, and how far each number can be trusted."""

    task: TaskName
    rows: int
    answered: int
    labelled: IfAny[int | None] = None  # where some rows have no truth
    labels: tuple[str, ...]
    positive: str | None
    threshold: Threshold
    provenance: Inline[Provenance]
    verdict: str  # a sentence or two: is the model any good?
    reading: str  # precision and recall read aloud, with the weak side
    headline: Hidden[tuple[str, ...]]  # the metrics to show first
    # Truth, then prediction, without zeros. None for multilabel, and when the scores only rank.
    confusion: Hidden[Confusion | None]
    _matrix: Annotated[Confusion | None, Json("confusion")] = derived(_with_zeros)
    metrics: Mapping[str, Estimate]
    classes: Mapping[str, ClassResult]
    findings: tuple[Finding, ...] = ()
    no_answer: IfAny[Mapping[str, Count]] = field(default_factory=dict)  # by true class
    span_errors: IfAny[Mapping[str, Count]] = field(default_factory=dict)  # by kind
    families: IfAny[FamilyErrors | None] = None  # under `label_map`
    slices: IfAny[Mapping[str, Mapping[str, Slice]]] = field(default_factory=dict)
    costs: IfAny[Costs | None] = None
    asked: Hidden[tuple[str, ...]] = ()  # the metrics that the tables of slices have to show
    fairness: IfAny[Mapping[str, Fairness]] = field(default_factory=dict)  # by slicing
    projected: IfAny[Projection | None] = None
    calibration: IfAny[Calibration | None] = None
    curves: IfAny[Mapping[str, Curves]] = field(default_factory=dict)  # by class, up to a limit
    raters: IfAny[Mapping[str, HeldOutRater]] = field(default_factory=dict)  # under a vote
    mistakes: IfAny[tuple[Mistake, ...]] = ()  # only when asked for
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
