"""One goal on one set of scores: the threshold, and what it brings here and on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hitmiss.analysis.curves import points_of
from hitmiss.analysis.refusals import answered_wrongly, counted_wrong, unanswered_rows
from hitmiss.analysis.requirements import Requirement, check_both
from hitmiss.analysis.thresholds import words
from hitmiss.analysis.thresholds.attainable import Blame, blame
from hitmiss.analysis.thresholds.goal import Goal
from hitmiss.analysis.thresholds.scores import ThresholdProblem
from hitmiss.analysis.thresholds.search import (
    Found,
    apparent_best,
    certified_best,
    growth_needed,
    on_new_rows,
)
from hitmiss.counting.tables import Evidence
from hitmiss.estimate import Estimate
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.metric import Metric
from hitmiss.measures.decisions import estimate_at
from hitmiss.results.parts import Check, Finding
from hitmiss.results.threshold import Constraint
from hitmiss.stats import design
from hitmiss.stats.design import Level


@dataclass(frozen=True)
class Outlook:
    """What flagging some rows brings, here and on new rows. It is empty without a threshold."""

    apparent: Mapping[str, Estimate] = field(default_factory=dict)
    expected: Mapping[str, Estimate] = field(default_factory=dict)
    later: Evidence | None = None  # what to expect on new rows

    @classmethod
    def of(
        cls, goal: Goal, here: Evidence, later: Evidence, metrics: Sequence[Metric], level: Level
    ) -> "Outlook":
        own = [goal.own(metric) for metric in metrics]
        apparent = estimate_at(here, own, goal.prevalence, level)
        expected = apparent if later is here else estimate_at(later, own, goal.prevalence, level)
        spanned = {name: _spanning(each, apparent[name]) for name, each in expected.items()}
        return cls(apparent, spanned, later)

    def check(self, gate: Requirement, goal: Goal, level: Level) -> Check:
        """A gate on an expected metric, which rows without a score never help to meet."""
        if self.later is None or self.later.decisions is None or gate.metric is None:
            return gate.check(Estimate(None, reason="there is no threshold"))
        expected = self.expected[gate.name]
        if not (refused := unanswered_rows(self.later.decisions)):
            return gate.check(expected)
        strict = answered_wrongly(self.later, gate.metric)
        worst = estimate_at(strict, [goal.own(gate.metric)], goal.prevalence, level)
        return check_both(gate, expected, worst[gate.name], refused)


@dataclass(frozen=True)
class GoalOutcome:
    """If the goal is not feasible, the threshold is the closest, and there are no estimates."""

    found: Found
    threshold: float
    counts: Counts
    constraints: tuple[Constraint, ...]
    verdict: str
    findings: tuple[Finding, ...]
    outlook: Outlook = Outlook()
    rows_needed: int | None = None


def _constraints(
    goal: Goal, found: Found, counts: Counts, blamed: Sequence[Blame] = ()
) -> tuple[Constraint, ...]:
    worst, constraints = counted_wrong(counts), []
    for at, (own, metric) in enumerate(zip(goal.constraints, goal.limited, strict=True)):
        value = points_of(goal.value(metric, worst))[0]
        bound = found.bounds[at] if found.bounds else None
        signed = bound and (bound if ">" in own.sign else -bound)
        fault, _, best = blamed[at] if blamed else (not found.feasible, False, None)
        constraints.append(Constraint(own.text, own.name, own.limit, value, signed, fault, best))
    return tuple(constraints)


def _spanning(expected: Estimate, apparent: Estimate) -> Estimate:
    """A threshold hangs on a few rows, so the folds' thresholds can lie well away from the chosen
    one. The interval has to reach the chosen one's as well."""
    if expected.low is None or expected.high is None:
        return expected
    ends = [end for end in (apparent.low, apparent.high) if end is not None]
    return replace(expected, low=min([expected.low, *ends]), high=max([expected.high, *ends]))


def stretched(apparent: Estimate, expected: Estimate, span: tuple[float, float]) -> Estimate:
    """The expected value. Its interval holds the apparent one, both as it is and moved there."""
    if expected.value is None or apparent.low is None or apparent.high is None:
        return replace(
            expected, reason=expected.reason if expected.value is None else apparent.reason
        )
    moved = expected.value - float(apparent)
    low, high = apparent.low + min(moved, 0), apparent.high + max(moved, 0)
    return Estimate(expected.value, max(low, span[0]), min(high, span[1]), apparent.method)


def _refused(
    goal: Goal, problem: ThresholdProblem, found: Found, reachable: bool, sure: float | None
) -> GoalOutcome:
    cuts, needed = problem.cuts, None
    mass, counts = cuts.pairs(found.cut).mass, cuts.counts(np.array([found.cut]))
    rows, withheld = round(float(mass.rows.sum())), design.withheld(mass) if sure else None
    if reachable and sure and not withheld:
        growth = growth_needed(goal, cuts, sure)
        needed = None if growth is None else design.rounded_up(growth * rows)
    blamed = [] if withheld else blame(goal, cuts, sure)
    faulty = tuple(c for c, b in zip(goal.constraints, blamed, strict=False) if b.at_fault)
    narrowed = replace(goal, constraints=faulty or goal.constraints)
    lucky = reachable or apparent_best(narrowed, cuts).feasible
    verdict = words.refused(narrowed, lucky) + words.attainable(goal, blamed, bool(sure))
    finding = words.remedy(rows, needed, reachable, withheld)
    constraints = _constraints(goal, found, counts, blamed)
    threshold = problem.threshold(found.cut)
    return GoalOutcome(
        found, threshold, counts, constraints, verdict, (finding,), rows_needed=needed
    )


def pursue(
    goal: Goal,
    problem: ThresholdProblem,
    metrics: Sequence[Metric],
    sure: float | None,
    level: Level,
) -> GoalOutcome:
    """`sure` is the confidence at which to certify the constraints, if that is wanted."""
    cuts = problem.cuts
    found = apparent_best(goal, cuts)
    reachable = found.feasible
    if sure and reachable:
        withheld = design.withheld(cuts.pairs(found.cut).mass)
        found = replace(found, feasible=False) if withheld else certified_best(goal, cuts, sure)
    if not found.feasible:
        return _refused(goal, problem, found, reachable, sure)
    threshold, pairs = problem.threshold(found.cut), cuts.pairs(found.cut)
    counts = cuts.counts(np.array([found.cut]))
    later = problem.evidence(on_new_rows(goal, cuts, found, level.seed))
    outlook = Outlook.of(goal, problem.evidence(pairs), later, metrics, level)
    verdict = words.chosen(goal, threshold, outlook.expected, sure)
    if not counts.flagged.item():
        top = cuts.counts(np.array([cuts.below(found.cut)]))
        verdict = words.flags_nothing(goal, threshold, top, bool(sure))
    return GoalOutcome(
        found,
        threshold,
        counts,
        _constraints(goal, found, counts),
        verdict,
        tuple(words.cautions(goal, counts, bool(sure))),
        outlook,
    )
