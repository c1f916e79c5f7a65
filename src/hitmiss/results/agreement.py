"""The result of asking whether raters agree."""

from collections.abc import Mapping

from hitmiss.errors import nearest, quoted
from hitmiss.estimate import Estimate
from hitmiss.record import Count, IfAny, Inline, Record
from hitmiss.results.base import Result
from hitmiss.results.parts import Finding, Provenance, Requirements


class RaterResult(Record):
    """One rater beside the others who rated the same items."""

    items: int  #: The items that this one rated.
    agreement: Estimate  #: How often another rater chose the same class.
    gap: Estimate  #: That, less how often those others agree with one another.
    stands_apart: bool  #: Whether the gap is below 0 after Bonferroni's correction.


class RaterPair(Record):
    """Two raters, on the items that they share."""

    items: int  #: The items that both rated.
    kappa: Estimate  #: Cohen's kappa on those.


class DisputedItem(Record):
    """An item on which the raters differ."""

    item: str  #: Its id, or else its line.
    ratings: Mapping[str, int]  #: By class, the number of ratings.


class AgreementSlice(Record):
    """The items that share a value of one column."""

    items: int  #: The items with that value.
    metrics: Mapping[str, Estimate]


class Agreement(Result):
    """How far raters agree, who stands apart, and on which classes and items they differ.

    Example:
        >>> result = hm.agreement({"ann": list("yynnyn"), "bo": list("yynnnn")})
        >>> round(result.pairs["ann"]["bo"].kappa, 2)
        0.67
    """

    items: int  #: The items with a rating.
    ratings: int  #: The number of ratings.
    labels: tuple[str, ...]
    provenance: Inline[Provenance]
    verdict: str
    metrics: Mapping[str, Estimate]
    raters: Mapping[str, RaterResult]  #: By rater.
    #: By one rater, then another, in both orders, for the 20 busiest raters.
    pairs: Mapping[str, Mapping[str, RaterPair]]
    #: Krippendorff's matrix for the 26 most disputed classes: by one rater's class, then another's.
    #: Each rating that has a partner adds 1 to its row.
    coincidences: Mapping[str, Mapping[str, Count]]
    disputed: tuple[DisputedItem, ...]  #: The `--top` items on which raters differ most.
    #: Under `--by`: by column, then value.
    slices: IfAny[Mapping[str, Mapping[str, AgreementSlice]]]
    findings: tuple[Finding, ...] = ()
    checks: Requirements = ()

    def __getitem__(self, name: str) -> Estimate:
        if name not in self.metrics:
            raise KeyError(f"this result has no {quoted(name)}. {nearest(name, self.metrics)}")
        return self.metrics[name]
