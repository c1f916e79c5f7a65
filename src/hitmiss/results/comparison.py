"""The result of comparing models on the same rows."""

from collections.abc import Mapping
from dataclasses import field
from typing import Annotated

from hitmiss.counting.tasks import TaskName
from hitmiss.errors import nearest, quoted
from hitmiss.estimate import Difference, Estimate
from hitmiss.measures.registry import find
from hitmiss.record import Hidden, IfAny, Inline, Json, Record, derived
from hitmiss.results.base import Result
from hitmiss.results.parts import Columns, Finding, Provenance, Requirements, Threshold
from hitmiss.results.report import Report


class Change(Record):
    """Some rows, counted by which of the reference and a challenger had them right."""

    rows: int = derived(lambda self: self.fixed + self.broken + self.both_right + self.both_wrong)
    fixed: int  #: The challenger alone had them right.
    broken: int  #: The reference alone had them right.
    both_right: int  #: Both had them right.
    both_wrong: int  #: Neither had.
    net: float  #: The change in the share that is right, by weight.


class Changes(Record):
    """What a challenger changed. For multilabel, a class counts the decisions on its own label."""

    overall: Inline[Change]
    differing: int  #: The rows whose prediction changed, also from one wrong class to another.
    classes: Mapping[str, Change]  #: By class.
    slices: IfAny[Mapping[str, Mapping[str, Change]]]  #: Under `--by`: by column, then value.


class ModelInput(Record):
    """What was read for one model."""

    columns: Columns  #: By role.
    threshold: Threshold
    answered: int


class Standings(Record):
    """The models by one metric, and what follows from that."""

    metric: Annotated[str, Json("deciding_metric")]  #: The metric that ranks the models.
    ranking: tuple[str, ...]  #: The models, the best first, and last any that lack the metric.
    leaders: tuple[str, ...]  #: Those that are not shown to be worse than the best.
    decision: str  #: `ship`, `keep` or `cannot_tell`.
    choice: str | None  #: The challenger to ship, or the reference to keep.


class Subset(Record):
    """The rows that share a value of one column, with each model's metrics on them."""

    rows: int
    models: Mapping[str, Mapping[str, Estimate]]  #: By model, then headline metric.


def _inputs(comparison: "Comparison") -> dict[str, ModelInput]:
    return {
        name: ModelInput(report.provenance.columns, report.threshold, report.answered)
        for name, report in comparison.models.items()
    }


def _runs(comparison: "Comparison") -> dict[str, dict[str, Mapping[str, Estimate]]]:
    return {
        name: {run.removeprefix(f"{name}/"): comparison.models[run].metrics for run in runs}
        for name, runs in comparison.recipes.items()
        if runs != (name,)
    }


class Comparison(Result):
    """Whether each challenger is better than the reference, metric by metric.

    Example:
        >>> truth = [1, 0] * 50
        >>> comparison = hm.compare(truth, {"old": [0] * 100, "new": truth})
        >>> comparison.standings.decision, comparison.changes["new"].overall.fixed
        ('ship', 50)
    """

    task: TaskName = derived(lambda self: self.first.task)
    rows: int = derived(lambda self: self.first.rows)
    labels: tuple[str, ...] = derived(lambda self: self.first.labels)
    positive: str | None = derived(lambda self: self.first.positive)
    provenance: Inline[Provenance]
    id: str | None  #: The column that rows were matched on.
    margin: float | None  #: Differences within this count as equivalent.
    reference: str  #: The model that the others, the challengers, are tested against.
    verdict: str
    #: The `ranking` and `leaders`, the `decision`, and the `choice` of a model.
    standings: Inline[Standings]
    headline: Hidden[tuple[str, ...]]  # the metrics to show first
    asked: Hidden[tuple[str, ...]] = field(default=(), kw_only=True)  # and to show for each slice
    inputs: Mapping[str, ModelInput] = derived(_inputs)  #: By model; a run is `MODEL/RUN`.
    #: Each model's own report, the reference first; a run is `MODEL/RUN`.
    models: Hidden[Mapping[str, Report]]
    recipes: Hidden[Mapping[str, tuple[str, ...]]]  # each model's keys in `models`
    #: By model, then metric: its own estimate, or the mean of its runs.
    metrics: Annotated[Mapping[str, Mapping[str, Estimate]], Json("models")]
    #: By model, run and metric.
    runs: IfAny[Mapping[str, Mapping[str, Mapping[str, Estimate]]]] = derived(_runs)
    #: By challenger, then metric: the challenger minus the reference.
    differences: Mapping[str, Mapping[str, Difference]]
    changes: Mapping[str, Changes]  #: By challenger, for those that make predictions.
    slices: IfAny[Mapping[str, Mapping[str, Subset]]]  #: Under `--by`: by column, then value.
    findings: tuple[Finding, ...] = ()
    checks: Requirements = ()

    @property
    def first(self) -> Report:
        """The report of the reference, or of its first run.

        Example:
            >>> hm.compare([1, 0], {"old": [0, 0], "new": [1, 0]}).first["accuracy"].value
            0.5
        """
        return next(iter(self.models.values()))

    @property
    def ranking(self) -> tuple[str, ...]:
        """The models by the deciding metric, the best first.

        Example:
            >>> hm.compare([1, 0], {"old": [0, 0], "new": [1, 0]}).ranking
            ('new', 'old')
        """
        return self.standings.ranking

    @property
    def leaders(self) -> tuple[str, ...]:
        """The models that cannot be told from the best.

        Example:
            >>> hm.compare([1, 0], {"old": [0, 0], "new": [1, 0]}).leaders
            ('new', 'old')
        """
        return self.standings.leaders

    def __getitem__(self, key: str | tuple[str, str]) -> Difference:
        """`comparison["new", "f1"]`, or with one challenger `comparison["f1"]`."""
        if isinstance(key, str) and len(self.differences) > 1:
            example = next(iter(self.differences)), key
            raise KeyError(f"there are several challengers. Name one, as in {list(example)}.")
        model, name = (next(iter(self.differences)), key) if isinstance(key, str) else key
        if model not in self.differences:
            raise KeyError(f"{quoted(model)} is no challenger. {nearest(model, self.differences)}")
        metric, own = find(name), self.differences[model]
        if (known := metric.name if metric else name) not in own:
            raise KeyError(f"this comparison has no {quoted(name)}. {nearest(name, own)}")
        return own[known]
