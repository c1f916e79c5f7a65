"""The result of searching for weak slices."""

from collections.abc import Mapping
from dataclasses import field

from hitmiss.counting.tasks import TaskName
from hitmiss.estimate import Difference, Estimate
from hitmiss.record import Inline, Record, derived
from hitmiss.results.base import Result
from hitmiss.results.parts import Finding, Provenance, Threshold


class FoldedSlice(Record):
    """A weak slice that is not listed, as most of its rows lie in one that is."""

    where: Mapping[str, str]  #: By column, a value or a range.
    rows: int
    value: float  #: Its value of the listed slice's metric.


class WeakSlice(Record):
    """Rows on which the model is shown to be worse than on the rest."""

    where: Mapping[str, str]  #: By column, a value or a range; `""` is the empty value.
    rows: int
    mistakes: int  #: Its rows that are wrong.
    metric: str  #: The metric with the clearest gap.
    difference: Difference = derived(lambda self: self.gaps[self.metric])  #: That gap.
    metrics: Mapping[str, Estimate]
    #: By metric, this slice minus the rest, corrected for the whole search.
    gaps: Mapping[str, Difference]
    #: Whether over half of the gap would remain if each class fared as it does elsewhere, and
    #: neither FPR nor FNR is shown to be worse. Such slices come last.
    class_mix: bool
    #: Conditions on other columns that share at least 90% of their rows with one in `where`.
    alike: Mapping[str, str]
    #: The `where` of a broader slice that it is much worse than, if any.
    within: Mapping[str, str] = field(default_factory=dict)
    folded: int = 0  #: How many unlisted weak slices lie mostly in this one.
    worst_folded: tuple[FoldedSlice, ...] = ()  #: Up to three of those that are worse than it.

    @property
    def group(self) -> str:
        """Its name in the tidy table."""
        return " and ".join(f"{column}={value}" for column, value in self.where.items())


class SliceSearch(Result):
    """Where a model fails: the slices that a search showed to be worse, clearest first.

    Example:
        >>> rows = {"label": [1, 0] * 100, "device": ["phone"] * 40 + ["desk"] * 160}
        >>> rows["prediction"] = [0] * 40 + rows["label"][40:]
        >>> worst = hm.find_slices(data=rows).found[0]
        >>> worst.rows, worst.mistakes
        (40, 20)
    """

    task: TaskName
    rows: int
    mistakes: int  #: The rows that are wrong.
    positive: str | None
    threshold: Threshold
    provenance: Inline[Provenance]
    metrics: Mapping[str, Estimate]  #: By metric, on all the rows.
    found: tuple[WeakSlice, ...]  #: The weak slices, the clearest first.
    searched: tuple[str, ...]  #: The columns that were searched.
    skipped: Mapping[str, str]  #: By column that was not, what it holds.
    tests: int  #: The number of tests.
    findings: tuple[Finding, ...] = ()
