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

    text: str
    metric: str
    limit: float
    value: float | None  # on these rows
    bound: float | None  # the one-sided bound that certified it
    at_fault: bool = False  # it is a reason that there is no threshold
    attainable: float | None = None  # if there is none: the tightest limit that would do


class TradeoffRow(Record):
    """One row of the trade-off table. Its counts are of these rows, at any prevalence."""

    threshold: float
    role: str | None  # "chosen", "closest" or "default"
    values: Inline[Mapping[str, float | None]]
    counts: Inline[Mapping[str, float]] = derived(
        lambda self: {cell: number(self.values[cell] or 0) for cell in CELLS}
    )


class Choice(Result):
    """What every choice of threshold has. It fails if there is none."""

    feasible: bool
    certified: bool
    rows: int
    answered: int
    provenance: Inline[Provenance]
    objective: str
    verdict: str

    def _failures(self) -> list[str]:
        return [self.verdict] * (not self.feasible) + super()._failures()


class ThresholdChoice(Choice):
    """A threshold, what it did on these rows and what to expect of it on new ones."""

    feasible: bool
    threshold: float | None  # None when nothing is feasible, and the estimates are then empty
    certified: bool
    rows: int
    answered: int
    positive: str
    negative: Hidden[str]
    provenance: Inline[Provenance]
    goal: Hidden[str]
    objective: str
    costs: Mapping[str, float | str] | None  # see `Costs.prices`
    prevalence: float | None
    verdict: str
    headline: Hidden[tuple[str, ...]]
    constraints: tuple[Constraint, ...]
    rows_needed: int | None
    counts: Mapping[str, float] | None = derived(  # tp, fp, fn and tn at the threshold
        lambda self: next((o.counts for o in self.tradeoff if o.role == "chosen"), None)
    )
    apparent: Mapping[str, Estimate]
    expected: Mapping[str, Estimate]
    tradeoff: tuple[TradeoffRow, ...]
    sweep: Hidden[Sweep]
    findings: tuple[Finding, ...]
    baselines: IfAny[Mapping[str, Estimate]] = field(default_factory=dict)  # see `Costs`
    amount_rule: IfAny[AmountRule | None] = None
    checks: Annotated[tuple[Check, ...], Json("requirements")] = ()

    def _table(self) -> list[Row]:
        """With the trade-off, which is all that there is when no threshold is feasible."""
        return super()._table() + [
            Row("tradeoff", repr(option.threshold), option.role, name, value)
            for option in self.tradeoff
            for name, value in option.values.items()
        ]
