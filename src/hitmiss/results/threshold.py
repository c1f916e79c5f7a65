"""The result of choosing a threshold."""

from collections.abc import Mapping
from dataclasses import field
from typing import Annotated

from hitmiss.estimate import Estimate
from hitmiss.record import Hidden, IfAny, Inline, Json, Record, derived, number
from hitmiss.render.data import Row
from hitmiss.results.base import Result
from hitmiss.results.costs import AmountRule
from hitmiss.results.curves import Sweep
from hitmiss.results.parts import Check, Finding, Provenance

CELLS = ("tp", "fp", "fn", "tn")


class Constraint(Record):
    """A limit on a metric, at the chosen threshold or else at the one that came closest."""

    text: str  #: The limit as a formula.
    metric: str  #: The metric that it limits.
    limit: float  #: The number in it.
    value: float | None  #: The metric on these rows.
    bound: float | None  #: The one-sided bound that certified it.
    at_fault: bool = False  #: Whether it is a reason that there is no threshold.
    attainable: float | None = None  #: If there is none: the tightest limit that would do.


class TradeoffRow(Record):
    """One row of the trade-off table. Its counts are of these rows, at any prevalence."""

    threshold: float  #: The score from which a row is flagged.
    role: str | None  #: `chosen`, `closest`, `default` or null.
    #: Plain values such as `precision`, `gain`, `lift` and `net_benefit`.
    values: Inline[Mapping[str, float | None]]
    #: `tp`, `fp`, `fn` and `tn`.
    counts: Inline[Mapping[str, float]] = derived(
        lambda self: {cell: number(self.values[cell] or 0) for cell in CELLS}
    )


class Choice(Result):
    """What every choice of threshold has. It fails if there is none."""

    feasible: bool  #: Whether the limits are met.
    certified: bool  #: Whether they are met with confidence.
    rows: int
    answered: int
    provenance: Inline[Provenance]
    objective: str  #: The goal.
    verdict: str

    def _failures(self) -> list[str]:
        return [self.verdict] * (not self.feasible) + super()._failures()


class ThresholdChoice(Choice):
    """A threshold, what it did on these rows and what to expect of it on new ones.

    Example:
        >>> choice = hm.choose_threshold([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6], maximize="f1")
        >>> choice.counts
        {'tp': 3, 'fp': 1, 'fn': 0, 'tn': 2}
    """

    feasible: bool
    threshold: float | None  #: The score from which to flag a row. Null if not feasible.
    certified: bool
    rows: int
    answered: int
    positive: str
    negative: Hidden[str]
    provenance: Inline[Provenance]
    goal: Hidden[str]
    objective: str
    costs: Mapping[str, float | str] | None  #: Of `fp` and `fn`: a number, or the name of a column.
    prevalence: float | None  #: The share of positives that the choice is for, if one was given.
    verdict: str
    headline: Hidden[tuple[str, ...]]
    constraints: tuple[Constraint, ...]
    rows_needed: int | None
    #: `tp`, `fp`, `fn` and `tn` at the threshold.
    counts: Mapping[str, float] | None = derived(
        lambda self: next((o.counts for o in self.tradeoff if o.role == "chosen"), None)
    )
    apparent: Mapping[str, Estimate]
    expected: Mapping[str, Estimate]
    tradeoff: tuple[TradeoffRow, ...]  #: What other thresholds would bring.
    sweep: Hidden[Sweep]
    findings: tuple[Finding, ...]
    #: With costs, those of `flag_nothing` and `flag_everything`.
    baselines: IfAny[Mapping[str, Estimate]] = field(default_factory=dict)
    #: With a column of costs, a rule that weighs each row's own.
    amount_rule: IfAny[AmountRule | None] = None
    checks: Annotated[tuple[Check, ...], Json("requirements")] = ()

    def _table(self) -> list[Row]:
        """With the trade-off, which is all that there is when no threshold is feasible."""
        return super()._table() + [
            Row("tradeoff", repr(option.threshold), option.role, name, value)
            for option in self.tradeoff
            for name, value in option.values.items()
        ]
