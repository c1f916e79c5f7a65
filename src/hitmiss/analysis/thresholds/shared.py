"""The groups' thresholds as one rule, beside a single threshold for all the rows."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from hitmiss.analysis.requirements import Requirement
from hitmiss.analysis.thresholds.goal import FLAGGED_ROWS, Goal
from hitmiss.analysis.thresholds.outcome import Outlook
from hitmiss.analysis.thresholds.scores import ThresholdProblem
from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import Pairs
from hitmiss.errors import listed
from hitmiss.estimate import Estimate
from hitmiss.measures.decisions import contrasts
from hitmiss.results.group_thresholds import SharedThreshold
from hitmiss.stats import design
from hitmiss.stats.design import Level


def pooled(tables: Iterable[Pairs]) -> Pairs:
    """The cells of several groups, end to end."""
    each = list(tables)
    truth, pred = (np.concatenate([getattr(own, x) for own in each]) for x in ("truth", "pred"))
    mass = Mass.joined([own.mass for own in each])
    return Pairs(2, truth, pred, mass, any(own.adjusted for own in each))


def for_group(goal: Goal, rows: float) -> Goal:
    """A number flagged is for all the rows, so a group gets the part that its size gives it."""

    def part(own: Requirement) -> Requirement:
        limit = own.limit * rows / goal.rows
        return replace(own, limit=limit, text=f"{own.name}{own.sign}{round(limit, 2):.12g}")

    limits = (part(own) if own.name == FLAGGED_ROWS else own for own in goal.constraints)
    return replace(goal, constraints=tuple(limits)).among(rows)


def worded(goal: Goal) -> Goal:
    """As a sentence about each group names it."""
    limits = (
        replace(own, text=f"{own.text} in all") if own.name == FLAGGED_ROWS else own
        for own in goal.constraints
    )
    return replace(goal, constraints=tuple(limits))


def _side_by_side(problem: ThresholdProblem, *thresholds: float) -> list[Pairs]:
    """A table at each threshold, in which a cell is the same rows."""
    cuts = np.unique(thresholds)
    cells = problem.cuts.steps(cuts)
    calls = (np.where(cells.step < 0, 2, cells.step > at) for at in cuts.searchsorted(thresholds))
    return [Pairs(2, cells.hit.astype(np.intp), pred, cells.mass) for pred in calls]


def difference(
    goal: Goal,
    groups: Sequence[tuple[ThresholdProblem, float]],
    shared: float,
    outlooks: tuple[Outlook, Outlook],
    level: Level,
) -> Estimate:
    """The objective with the groups' thresholds, minus that with the shared one, on new rows.

    The interval is the paired one of these rows, stretched to hold the same around the expected
    difference. `outlooks` are those of the shared threshold, and of the groups'.
    """
    name, first = goal.objective.name, groups[0][0]
    tables = zip(*(_side_by_side(problem, shared, own) for problem, own in groups), strict=True)
    old, new = map(pooled, tables)
    value = float(outlooks[1].expected[name] - outlooks[0].expected[name])
    test = contrasts(first.evidence(old), first.evidence(new), [goal.objective], level.seed)[name]
    if test is None or value != value:
        return Estimate(None, reason=goal.objective.undefined)
    if reason := design.withheld(old.mass):
        return Estimate(value, reason=reason)
    # The step from the apparent value to the expected one is itself unsure, by about its size.
    # And the variance is doubled, since the rows that judge the thresholds also chose them.
    (low, high), moved = test.bounds(1 - level.confidence), value - test.value
    fall, rise = (math.hypot(math.sqrt(2) * (end - test.value), moved) for end in (low, high))
    return Estimate(value, min(low, value - fall), max(high, value + rise), test.method)


def compared(goal: Goal, shared: SharedThreshold) -> str:
    """The sentence of the verdict."""
    if shared.threshold is None:
        return "No one threshold for all the rows would do."
    own = shared.expected[goal.objective.name]
    words = f"One threshold for all, {shared.threshold:.12g}, gives {own:.3f}"
    if shared.breaks:
        return f"{words}, but on these rows it breaks the limits for {listed(shared.breaks, 4)}."
    change = shared.difference
    if change is None or change.low is None or change.high is None:
        return f"{words}."
    if change.low <= 0 <= change.high:
        return f"{words}; the groups' own are not shown to do better."
    better = (change.low > 0) == goal.objective.higher_is_better
    return f"{words}, which is {'worse' if better else 'better'}."
