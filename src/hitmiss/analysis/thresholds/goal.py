"""What a threshold is chosen for: an objective, under constraints, at a share of positives."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.projection import check_prevalence
from hitmiss.analysis.refusals import counted_wrong
from hitmiss.analysis.requirements import SYNTAX, Requirement, parse_all, several
from hitmiss.errors import InputError, joined, quoted
from hitmiss.formulas import decisions, rates
from hitmiss.formulas.agreement import balanced_accuracy, null_accuracy
from hitmiss.formulas.arrays import Bools, Floats, Ints, Ratio
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.decisions import at_prevalence
from hitmiss.formulas.metric import Metric
from hitmiss.measures.decisions import of_positive, reads_counts
from hitmiss.measures.decisions.intervals import is_infinite
from hitmiss.measures.registry import lookup
from hitmiss.schema.costs import AS_COLUMN, check_one_matters, checked_cost, is_number
from hitmiss.stats.certify import Floor
from hitmiss.stats.priced_cuts import PricedCounts

ROUNDING = 1e-13  # values that are equal on paper can be this far apart
HUGE = 1e15  # stands for an infinite ratio, and keeps differences finite
# Constraints that call for a low threshold, and those that call for a high one.
LOW_THRESHOLD = {"recall", "fnr", "npv", "negative_likelihood_ratio"}
HIGH_THRESHOLD = {"precision", "specificity", "fpr", "positive_likelihood_ratio"}
FLAGGED_ROWS = "flagged_rows"
HIGH_THRESHOLD |= {"flagged", FLAGGED_ROWS, "false_alarms_per_1000", "lift"}

# Of a false alarm and of a miss: a number, or the name of each row's own amount.
MistakePrices = tuple[float | str, float | str]


@dataclass(frozen=True)
class Goal:
    objective: Metric
    constraints: tuple[Requirement, ...] = ()
    costs: MistakePrices | None = None
    prevalence: float | None = None
    rows: float = 1  # among which the flagged ones are counted

    @property
    def measures(self) -> dict[str, Metric]:
        return _measures(self.costs, self.rows)

    def among(self, rows: float) -> "Goal":
        """With a number of flagged rows read as so many of `rows`."""
        goal = replace(self, rows=rows)
        limits = zip(self.constraints, map(goal.own, self.limited), strict=True)
        constraints = tuple(replace(limit, metric=metric) for limit, metric in limits)
        return replace(goal, objective=goal.own(self.objective), constraints=constraints)

    def own(self, metric: Metric) -> Metric:
        """The metric, as it is with this goal's costs and rows."""
        return self.measures.get(metric.name, metric)

    @property
    def has_amounts(self) -> bool:
        return any(isinstance(cost, str) for cost in self.costs or ())

    @property
    def limited(self) -> list[Metric]:
        """The metric of each constraint."""
        return [constraint.metric for constraint in self.constraints if constraint.metric]

    def value(self, metric: Metric, counts: Counts) -> Floats:
        there = at_prevalence(counts, self.prevalence)
        if isinstance(counts, PricedCounts) and decisions.is_priced(metric):
            return decisions.cost(there, false_alarm=counts.false_alarm, miss=counts.miss)
        return of_positive(metric, there)

    def merit(self, counts: Counts) -> Floats:
        """The objective, turned so that higher is better."""
        return self.value(self.objective, counts) * (1 if self.objective.higher_is_better else -1)

    @property
    def floors(self) -> list[Floor]:
        return list(map(self._floor, self.constraints, self.limited))

    def _floor(self, constraint: Requirement, metric: Metric) -> Floor:
        sign = 1 if ">" in constraint.sign else -1
        limit = sign * constraint.limit + (-ROUNDING if "=" in constraint.sign else ROUNDING)
        # Rows without a score count as mistakes, or leaving them out would help precision.

        def function(counts: Counts) -> Floats:
            worst = counted_wrong(counts)
            return sign * np.where(is_infinite(metric, worst), HUGE, self.value(metric, worst))

        return Floor(function, limit)

    def best(self, counts: Counts, allowed: Bools) -> Ints:
        """Along the last axis, the best allowed point. Ties go to the higher balanced accuracy."""
        merit = np.where(allowed, np.nan_to_num(self.merit(counts), nan=-1e300), -np.inf)
        top = merit.max(axis=-1, keepdims=True)
        tied = merit >= top - ROUNDING * np.abs(top)
        balance, cells = np.full(tied.shape, -1.0), np.nonzero(tied)
        rivals = Counts.map(counts, lambda cell: np.broadcast_to(cell, tied.shape)[cells])
        balance[cells] = np.nan_to_num(of_positive(balanced_accuracy, rivals))
        return np.asarray(balance.argmax(axis=-1))

    def __str__(self) -> str:
        words = f"{'highest' if self.objective.higher_is_better else 'lowest'} "
        words += self.objective.title
        if self.constraints:
            words += " with " + joined([constraint.text for constraint in self.constraints])
        return words


def shortfall(floors: Sequence[Floor], counts: Counts) -> Floats:
    """How far the worst of the floors is missed: 0 where all are met."""
    gaps = [np.nan_to_num(f.limit - f.function(counts), nan=1e300) for f in floors]
    return np.asarray(np.max([np.zeros(counts.tp.shape), *gaps], axis=0))


def _measures(costs: MistakePrices | None, rows: float = 1) -> dict[str, Metric]:
    counted = replace(
        decisions.flagged,
        name=FLAGGED_ROWS,
        title="flagged rows",
        formula=lambda counts: Ratio(rows * counts.flagged, counts.total),
        range=(0, math.inf),
    )
    if costs is None:
        return {FLAGGED_ROWS: counted}
    fixed = [cost for cost in costs if not isinstance(cost, str)]
    cost = decisions.cost_at(*fixed) if len(fixed) == 2 else decisions.PRICED_COST
    return {FLAGGED_ROWS: counted, "cost": cost}


def parse_limits(
    texts: str | Iterable[str] | None, measures: dict[str, Metric]
) -> tuple[Requirement, ...]:
    """As `parse_all`. No share is above 1, so 'flagged<=700' can only count rows."""

    def spelled(text: str) -> str:
        found = SYNTAX.fullmatch(text)
        if not found or found["name"].lower() not in ("flagged", FLAGGED_ROWS):
            return text
        limit, name = float(found["limit"]), found["name"]
        if name.lower() == FLAGGED_ROWS and (found["percent"] or 0 < limit < 1):
            raise InputError(
                f"{quoted(text)} gives a share for a number of rows.\n"
                "Write it like 'flagged<=10%', or 'flagged_rows<=700'."
            )
        whole = limit > 1 and limit.is_integer() and not found["percent"]
        return text.replace(name, FLAGGED_ROWS, 1) if whole else text

    return parse_all(map(spelled, several(texts)), measures)


def of_counts(metric: Metric) -> Metric:
    """The metric, if a threshold has any bearing on it."""
    if not reads_counts(metric) or metric is null_accuracy:
        raise InputError(
            f"{metric.name} does not depend on the threshold of one class.\n"
            "Use a metric of counts, such as f1, f2, recall, precision, mcc or accuracy."
        )
    return metric


def named(name: str, measures: dict[str, Metric]) -> Metric:
    return of_counts(measures.get(name.strip().lower()) or lookup(name))


def _cost(role: str, given: Any) -> float | str:
    if given is not None and not is_number(given):
        return given.removeprefix(AS_COLUMN) if isinstance(given, str) else role
    return 1.0 if given is None else checked_cost(given, option(role))


def _costs(false_alarm: Any, miss: Any) -> MistakePrices | None:
    if false_alarm is None and miss is None:
        return None
    costs = _cost("cost_fp", false_alarm), _cost("cost_fn", miss)
    check_one_matters(costs)
    return costs


def as_constraint(requirement: Requirement) -> Requirement:
    if requirement.metric is None:
        raise InputError(
            f"{quoted(requirement.text)} cannot be a constraint.\n"
            "To limit the number of rows that are flagged, write it like 'flagged<=700'."
        )
    plain = requirement.label is None and requirement.bound == "value"
    if not plain or requirement.sign in ("==", "!="):
        raise InputError(
            f"{quoted(requirement.text)} cannot be a constraint.\nGive a metric of the positive "
            "class and a limit, as in 'precision>=0.99'. Its uncertainty is allowed for already."
        )
    if decisions.is_priced(requirement.metric):
        raise InputError(
            f"{quoted(requirement.text)} cannot be certified for a column of costs.\nMinimize the "
            f"cost, and check it with {option('require', f'cost.high<={requirement.limit:g}')}."
        )
    of_counts(requirement.metric)
    return requirement


def _objective(name: str, higher: bool, measures: dict[str, Metric]) -> Metric:
    metric = named(name, measures)
    if metric.higher_is_better != higher:
        better, verb = ("lower", "Minimize") if higher else ("higher", "Maximize")
        raise InputError(f"{metric.name} is better when it is {better}.\n{verb} it instead.")
    return metric


def _usual_objective(constraints: Sequence[Requirement]) -> Metric:
    """Recall if the constraints limit false alarms, precision if they limit misses, else F1."""
    names = {constraint.name for constraint in constraints}
    if names and names <= HIGH_THRESHOLD:
        return rates.recall
    return rates.precision if names and names <= LOW_THRESHOLD else rates.f1


def make_goal(
    maximize: str | None,
    minimize: str | None,
    where: str | Iterable[str] | None,
    costs: tuple[Any, Any],
    prevalence: float | None,
) -> Goal:
    both = _costs(*costs)
    measures = _measures(both)
    constraints = tuple(map(as_constraint, parse_limits(where, measures)))
    asked = [name for name in (maximize, minimize) if name is not None]
    uses_cost = "cost" in [*asked, *(constraint.name for constraint in constraints)]
    if len(asked) > 1 or (asked and both and not uses_cost):
        raise InputError(
            "there are two objectives.\nMaximize a metric, minimize one, or give costs; "
            "turn the other into a constraint, such as 'recall>=0.9' or 'cost<=0.2'."
        )
    if asked:
        objective = _objective(asked[0], maximize is not None, measures)
    else:
        objective = measures["cost"] if both else _usual_objective(constraints)
    return Goal(objective, constraints, both, check_prevalence(prevalence))
