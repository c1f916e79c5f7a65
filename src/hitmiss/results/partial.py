"""The result of asking what follows from some cells, or some rates, of a binary matrix."""

from collections.abc import Mapping

from hitmiss.errors import nearest, quoted
from hitmiss.estimate import Estimate
from hitmiss.measures.registry import find
from hitmiss.record import Count, Hidden, IfAny, Inline
from hitmiss.results.base import Result
from hitmiss.results.parts import Finding, Provenance, Requirements
from hitmiss.results.report import Projection


class PartialReport(Result):
    """The metrics that are fixed by what was given. Only those fixed by cells have intervals.

    Example:
        >>> known = hm.from_counts(recall=0.9, specificity=0.9, prevalence=0.01)
        >>> round(known["precision"], 3)
        0.083
    """

    given: Mapping[str, Count]  #: The cells or rates that were given.
    provenance: Inline[Provenance]
    verdict: str
    headline: Hidden[tuple[str, ...]]
    metrics: Mapping[str, Estimate]
    projected: IfAny[Projection | None] = None  #: Under `--prevalence`.
    findings: tuple[Finding, ...] = ()
    checks: Requirements = ()

    def __getitem__(self, name: str) -> Estimate:
        known = metric.name if (metric := find(name)) else name
        if known not in self.metrics:
            raise KeyError(
                f"{quoted(name)} does not follow from what was given. {nearest(name, self.metrics)}"
            )
        return self.metrics[known]
