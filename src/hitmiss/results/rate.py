"""The result of estimating each class's rate."""

from collections.abc import Mapping
from dataclasses import field

from hitmiss.errors import nearest, quoted
from hitmiss.estimate import Difference, Estimate
from hitmiss.io.cells import as_label
from hitmiss.record import IfAny, Inline, Record
from hitmiss.results.base import Result
from hitmiss.results.parts import Finding, Provenance, Requirements, Threshold
from hitmiss.schema.spelling import match


class RateSlice(Record):
    """The rows that share a value of one column, corrected by their own labels."""

    rows: int
    labelled: int
    predicted: Mapping[str, Estimate]  #: By class, the judge's own share.
    rates: Mapping[str, Estimate]  #: By class, the corrected share.
    #: By class, its rate minus that of the reference slice, corrected for the number of
    #: differences.
    differences: IfAny[Mapping[str, Difference]] = field(default_factory=dict)


class Rate(Result):
    """What share of all rows is truly of each class.

    Example:
        >>> judge, people = [1, 1, 1, 0] * 100, [1, 1, 0, 0] * 20 + [None] * 320
        >>> rate = hm.estimate_rate(people, judge, positive=1, sampled="random")
        >>> print(f"{rate.predicted['1']:.2f} by the judge, {rate[1]:.2f} corrected")
        0.75 by the judge, 0.50 corrected
    """

    rows: int
    labelled: int  #: The rows that have a label; 0 for a grade alone.
    labels: tuple[str, ...]
    positive: str | None
    threshold: Threshold
    sampled: str | None  #: How those were chosen. Null for a grade alone.
    provenance: Inline[Provenance]
    verdict: str
    #: By class, the judge's own share. Empty if its scores only rank.
    predicted: Mapping[str, Estimate]
    rates: Mapping[str, Estimate]  #: By class, the corrected share.
    #: By metric, how good the judge is.
    judge: IfAny[Mapping[str, Estimate]] = field(default_factory=dict)
    labels_saved: int | None = None  #: How many more labels would do as well without the judge.
    #: By column, the slice that the differences are from.
    references: IfAny[Mapping[str, str]] = field(default_factory=dict)
    #: Under `--by`: by column, then value.
    slices: IfAny[Mapping[str, Mapping[str, RateSlice]]] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    checks: Requirements = ()

    @property
    def main_class(self) -> str:
        """The class that the verdict is about. It is the positive one, or else the commonest.

        Example:
            >>> hm.estimate_rate(y_pred=["pass"] * 8 + ["fail"] * 2, positive="pass").main_class
            'pass'
        """
        return self.positive or max(self.labels, key=lambda label: self.rates[label].value or 0)

    def __getitem__(self, label: object) -> Estimate:
        name = as_label(label)
        if (place := match([name], self.labels, exact=False).get(name)) is None:
            raise KeyError(f"there is no class {quoted(name)}. {nearest(name, self.labels)}")
        return self.rates[self.labels[place]]
