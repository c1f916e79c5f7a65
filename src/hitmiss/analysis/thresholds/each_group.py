"""A threshold for each group of rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.gate_scope import each_slice, scoped
from hitmiss.analysis.gates import allow_for_dropped
from hitmiss.analysis.requirements import Requirement, all_of
from hitmiss.analysis.slicing.bins import sliced
from hitmiss.analysis.slicing.by import slicings_of
from hitmiss.analysis.slicing.pieces import split_part
from hitmiss.analysis.thresholds import several, shared
from hitmiss.analysis.thresholds.goal import FLAGGED_ROWS, Goal, shortfall
from hitmiss.analysis.thresholds.outcome import GoalOutcome, Outlook, pursue
from hitmiss.analysis.thresholds.scores import ThresholdProblem
from hitmiss.analysis.unlabelled import obstacle
from hitmiss.counting.periods import PERIOD
from hitmiss.counting.rows import slicing_columns
from hitmiss.counting.tables import Pairs
from hitmiss.errors import InputError, listed, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.metric import Metric
from hitmiss.results.group_thresholds import (
    GroupColumn,
    GroupThreshold,
    GroupThresholds,
    SharedThreshold,
)
from hitmiss.results.parts import Check, Finding
from hitmiss.results.threshold import CELLS
from hitmiss.stats.design import Level

FEWEST = 10  # rows of each class, from which a group's best threshold is more than luck


@dataclass(frozen=True)
class RowGroup:
    goal: Goal
    problem: ThresholdProblem
    values: Mapping[str, str]  # by column
    outcome: GoalOutcome | None = None  # if it was tuned
    threshold: float | None = None
    outlook: Outlook = field(default_factory=Outlook)

    @property
    def rows(self) -> int:
        return round(self.goal.rows)

    @property
    def answered(self) -> int:
        return self.rows - round(float(self.problem.cuts.unscored.mass.rows.sum()))

    @property
    def can_be_tuned(self) -> bool:
        """No other group's threshold can vouch for a limit, so with one even a few rows try."""
        fewest = min(side.mass.rows.sum() for side in self.problem.cuts.ordered.sides)
        return bool(fewest >= (1 if self.goal.constraints else FEWEST))

    def at(self, threshold: float, metrics: Sequence[Metric], level: Level) -> Outlook:
        """Of a threshold that these rows had little part in choosing."""
        here = self.problem.evidence(self.problem.cuts.pairs(threshold))
        return Outlook.of(self.goal, here, here, metrics, level)

    def breaks(self, threshold: float) -> bool:
        """A number flagged binds only all the groups together."""
        counts = self.problem.cuts.counts(np.array([threshold]))
        own = tuple(limit for limit in self.goal.constraints if limit.name != FLAGGED_ROWS)
        return bool(shortfall(replace(self.goal, constraints=own).floors, counts).item())

    def record(
        self, common: float | None, metrics: Sequence[Metric], level: Level
    ) -> GroupThreshold:
        at, outcome = self.threshold, self.outcome
        counts = None if at is None else self.problem.cuts.counts(np.array([at]))
        return GroupThreshold(
            constraints=outcome.constraints if outcome else (),
            rows_needed=outcome.rows_needed if outcome else None,
            apparent=self.outlook.apparent,
            expected=self.outlook.expected,
            rows=self.rows,
            tuned=outcome is not None and at is not None,
            counts=None if counts is None else {c: getattr(counts, c).item() for c in CELLS},
            at_shared={} if common is None else self.at(common, metrics, level).apparent,
            values=self.values,
        )


def _groups(
    model: CountedModel, goal: Goal, whole: ThresholdProblem
) -> tuple[str, dict[str, GroupColumn], dict[str, RowGroup]]:
    """What the groups are by, its columns, and each group."""
    part, every = model.whole, slicings_of(model)
    names = [name for name in every if name != PERIOD]  # a tally may have those too
    if len(names) != 1:
        raise InputError(
            f"a row can have only one threshold, and there are groups by {listed(names)}.\n"
            f"Name one column, or cross them as in {option('by', '*'.join(names[:2]))}."
        )
    slicing = every[name := names[0]]
    crossed = slicing_columns(part.keys.by, model.meaning.settings.groupings)[name]
    alone = {c: sliced(part.keys.by[c], part.mass.rows, c in part.steps) for c in crossed}
    firsts, groups = np.unique(slicing.codes, return_index=True)[1], {}
    pieces = split_part(part, slicing.codes, len(slicing.names))
    for value, piece, first in zip(slicing.names, pieces, firsts, strict=True):
        own = model.with_part(piece)
        if reason := obstacle(own.review):
            raise InputError(f"in {quoted(value)}, {reason}.\nLabel a random sample of them.")
        values = {column: each.names[each.codes[first]] for column, each in alone.items()}
        aim = shared.for_group(goal, float(piece.mass.rows.sum()))
        groups[value] = RowGroup(aim, whole.for_slice(own), values)
    columns = {
        column: GroupColumn(r.edges, tuple(r.name(at, at + 1) for at in range(len(r))), r.dates)
        if (r := each.ranges)
        else GroupColumn()
        for column, each in alone.items()
    }
    return name, columns, groups


def _gates(gates: Sequence[Requirement], by: str) -> Iterator[Requirement]:
    for gate in (scoped(gate, (), [by]) for gate in gates):
        if gate.label is not None:
            raise InputError(
                f"{quoted(gate.text)} names a class.\nName that with {option('positive')}, and a "
                f"group as in '{gate.name}[{by}=*]'."
            )
        yield gate


def _check(
    gate: Requirement, goal: Goal, whole: Outlook, groups: Mapping[str, RowGroup], level: Level
) -> Check:
    each = list(groups.values())
    if gate.where is None and gate.metric is None:
        return gate.check(Estimate(sum(getattr(own, gate.name) for own in each)))
    if gate.where is None:
        return whole.check(gate, goal, level)
    checks = [
        each[at].outlook.check(one, each[at].goal, level)
        if gate.metric
        else one.check(Estimate(getattr(each[at], gate.name)))
        for one, at in each_slice(gate, list(groups))
    ]
    return all_of(gate, checks)


def _findings(goal: Goal, left: Sequence[str], groups: int) -> Iterator[Finding]:
    if left:
        why = (
            f"Choosing a threshold takes rows of both classes, so there is none for {listed(left)}."
            if goal.constraints
            else f"A group needs {FEWEST} rows of each class for a threshold of its own. The "
            f"shared one stands in for {listed(left)}."
        )
        yield Finding("group_not_tuned", why)
    for limit in (own for own in goal.constraints if own.name == FLAGGED_ROWS and groups > 1):
        message = (
            f"{limit.text} is for the {groups:,} groups together, so it holds each to the same "
            f"share of its rows: {min(limit.limit / goal.rows, 1) * 100:.3g}%."
        )
        yield Finding("limit_per_group", message, "note")


def _settled(
    groups: Mapping[str, RowGroup],
    stand_in: float | None,
    metrics: Sequence[Metric],
    sure: float | None,
    level: Level,
) -> Iterator[tuple[str, RowGroup]]:
    """Each group with its threshold, or with `stand_in` if it is too small."""
    aims = {name: (own.goal, own.problem) for name, own in groups.items() if own.can_be_tuned}
    if not aims:
        fewest = "rows" if next(iter(groups.values())).goal.constraints else f"{FEWEST} rows"
        raise InputError(
            f"none of the {len(groups):,} groups has {fewest} of each class with a score, which "
            f"choosing a threshold takes.\nUse fewer groups, or leave out {option('by')}."
        )
    outcomes = several.pursue_each(aims, metrics, sure, level)
    for name, own in groups.items():
        if outcome := outcomes.get(name):
            at = outcome.threshold if outcome.found.feasible else None
            own = replace(own, outcome=outcome, threshold=at, outlook=outcome.outlook)
        elif stand_in is not None:
            own = replace(own, threshold=stand_in, outlook=own.at(stand_in, metrics, level))
        yield name, own


def group_thresholds(
    model: CountedModel,
    goal: Goal,
    leading: Sequence[Metric],
    gates: Sequence[Requirement],
    sure: float | None,
    level: Level,
) -> GroupThresholds:
    if goal.prevalence is not None:
        raise InputError(
            "a prevalence is of all the rows, and each group has its own.\n"
            f"Leave out {option('prevalence')}, or take one group's rows with {option('filter')}."
        )
    problem, metrics = ThresholdProblem.of(model), [*{m.name: m for m in leading}.values()]
    by, columns, groups = _groups(model, goal, problem)
    gates, sizes = list(_gates(gates, by)), [own.rows for own in groups.values()]
    one = pursue(goal, problem, metrics, sure, level)
    common = one.threshold if one.found.feasible else None
    groups = dict(_settled(groups, None if goal.constraints else common, metrics, sure, level))
    outcomes = {name: own.outcome for name, own in groups.items() if own.outcome}
    left = [name for name in groups if name not in outcomes]
    chosen = {name: own.threshold for name, own in groups.items() if own.threshold is not None}
    breaks = [name for name, own in groups.items() if common is not None and own.breaks(common)]
    beside, whole = SharedThreshold(common, tuple(breaks), one.outlook.expected), Outlook()
    if feasible := len(chosen) == len(groups):
        rule = [(groups[name].problem, at) for name, at in chosen.items()]
        here = shared.pooled(own.cuts.pairs(at) for own, at in rule)
        tables = (own.outlook.later for own in groups.values())
        later = shared.pooled(cast(Pairs, own.decisions) for own in tables if own)
        whole = Outlook.of(goal, problem.evidence(here), problem.evidence(later), metrics, level)
        if common is not None:
            change = shared.difference(goal, rule, common, (one.outlook, whole), level)
            beside = replace(beside, difference=change)
        verdict = (
            f"{several.chosen(shared.worded(goal), chosen, 'group', sure)} On new rows, expect "
            f"{goal.objective.title} of {whole.expected[goal.objective.name]} over all the groups. "
            + shared.compared(goal, beside)
        )
    else:
        lacking = [f"No threshold can be chosen for {listed(left, 4)}."] * bool(left)
        refusal = several.refused(outcomes, "group", len(left))
        verdict = " ".join([refusal, *lacking] if refusal else lacking)
    checks = (_check(gate, goal, whole, groups, level) for gate in gates)
    scoring = model.meaning.scoring
    return GroupThresholds(
        provenance=model.provenance(level),
        feasible=feasible,
        certified=bool(sure) and feasible,
        rows=sum(sizes),
        answered=sum(own.answered for own in groups.values()),
        objective=goal.objective.name,
        verdict=verdict,
        by=by,
        threshold={name: own.threshold for name, own in groups.items()},
        positive=problem.positive,
        goal=str(goal),
        costs=dict(zip(("fp", "fn"), goal.costs, strict=True)) if goal.costs else None,
        headline=tuple(metric.name for metric in metrics),
        apparent=whole.apparent,
        expected=whole.expected,
        shared=beside,
        groups={name: own.record(common, metrics, level) for name, own in groups.items()},
        group_columns=columns,
        within_unit=problem.within_unit,
        flipped=bool(scoring and scoring.flipped),
        findings=(*several.findings(outcomes), *_findings(goal, left, len(groups)), *model.notes()),
        checks=allow_for_dropped(checks, gates, model.gaps),
    )
