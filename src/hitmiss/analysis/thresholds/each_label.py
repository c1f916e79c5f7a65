"""A threshold for each label of a multilabel model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.gate_scope import each_class, scoped
from hitmiss.analysis.gates import allow_for_dropped
from hitmiss.analysis.refusals import counted_wrong
from hitmiss.analysis.requirements import Requirement, all_of
from hitmiss.analysis.thresholds import several
from hitmiss.analysis.thresholds.goal import Goal
from hitmiss.analysis.thresholds.outcome import GoalOutcome, stretched
from hitmiss.analysis.thresholds.scores import ThresholdProblem
from hitmiss.counting.calls import DEFAULT_THRESHOLD
from hitmiss.counting.tables import Evidence
from hitmiss.counting.tasks import MULTILABEL
from hitmiss.errors import InputError, listed, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.metric import Metric
from hitmiss.meaning.sets import of_matrices
from hitmiss.measures.family import Estimates
from hitmiss.measures.registry import estimate_metrics, lookup
from hitmiss.results.label_thresholds import LabelThreshold, LabelThresholds
from hitmiss.results.parts import Check, Finding
from hitmiss.stats.design import Level

AVERAGES = ("macro_f1", "micro_f1", "macro_precision", "macro_recall")


def _per_label(goal: Goal) -> Goal:
    """A macro average is at its best when each label is. No other average can be pursued so."""
    if goal.prevalence is not None:
        raise InputError(
            f"a prevalence is the share of one label.\nName it with {option('positive')}."
        )
    objective = goal.objective
    objective = objective.base if objective.base and objective.average == "macro" else objective
    for metric in (metric for metric in (objective, *goal.limited) if metric.average):
        raise InputError(
            f"{metric.name} pools the labels, and each label's threshold is chosen alone.\n"
            f"Use {(metric.base or metric).name}."
        )
    return replace(goal, objective=objective)


def _averaged(each: Sequence[Counts], metrics: Sequence[Metric]) -> dict[str, Estimate]:
    if not each:
        return {}
    counts = Counts(*np.concatenate([own.cells() for own in each], axis=1))
    reason = "that takes every row's exact scores"
    values = {metric: float(metric(counts)) for metric in metrics}
    return {
        metric.name: Estimate(value, reason=reason)
        if value == value
        else Estimate(None, reason=metric.undefined)
        for metric, value in values.items()
    }


def _decided(model: CountedModel, thresholds: Mapping[str, float]) -> Evidence | None:
    """Each row's labels at these thresholds, unless some rows' scores are not at hand."""
    rows = model.cells.scores if model.cells.held else None
    if rows is None or round(float(rows.mass.rows.sum())) < model.rows:
        return None
    places = [model.meaning.labels.index(label) for label in thresholds]
    known = None if rows.known is None else rows.known[:, places]
    pred = rows.oriented()[:, places] >= np.array([*thresholds.values()])
    truth = rows.outcomes[:, places].astype(bool)
    sets = of_matrices(truth, pred, np.ones(len(pred), bool), rows.mass, known)
    return Evidence(MULTILABEL, tuple(thresholds), None, sets)


def _with_intervals(
    apparent: Estimates, expected: Estimates, here: Evidence | None, level: Level
) -> tuple[Estimates, Estimates]:
    """The intervals of these rows; and those, stretched to lie around the expected values too."""
    if here is None:
        return apparent, expected
    apparent = estimate_metrics(here, [*map(lookup, apparent)], level)
    return apparent, {
        name: stretched(own, expected[name], lookup(name).range) for name, own in apparent.items()
    }


def _later(outcomes: Mapping[str, GoalOutcome]) -> list[Counts]:
    tables = (own.outlook.later.counts for own in outcomes.values() if own.outlook.later)
    return [counts.take(slice(1, 2)) for counts in tables if counts]


def _check(
    gate: Requirement,
    goal: Goal,
    choice: LabelThresholds,
    outcomes: Mapping[str, GoalOutcome],
    level: Level,
) -> Check:
    none, labels = Estimate(None, reason="there is no threshold"), tuple(choice.threshold)
    if gate.metric is None:
        return gate.check(Estimate(getattr(choice, gate.name)))
    if gate.metric.average and choice.feasible and choice.answered == choice.rows:
        return gate.check(choice.expected[gate.name])
    if gate.metric.average:
        later = [*map(counted_wrong, _later(outcomes))] if choice.feasible else []
        return gate.check(_averaged(later, [gate.metric]).get(gate.name, none))
    checks = [
        own.outlook.check(one, goal, level)
        if (own := outcomes.get(labels[place]))
        else one.check(none)
        for one, place in each_class(gate, labels)
        if place is not None
    ]
    return all_of(gate, checks)


def _gates(gates: Sequence[Requirement], labels: tuple[str, ...]) -> Iterator[Requirement]:
    for gate in gates:
        if gate.metric and (gate.label is None) != bool(gate.metric.average):
            raise InputError(
                f"{quoted(gate.text)} has to read a label or an average.\n"
                "Write it like 'f1[cat]>=0.8', 'f1[*]>=0.8' or 'macro_f1>=0.8'."
            )
        yield scoped(gate, labels, {})


def _verdict(
    goal: Goal,
    outcomes: Mapping[str, GoalOutcome],
    expected: Mapping[str, Estimate],
    sure: float | None,
) -> str:
    if refusal := several.refused(outcomes, "label"):
        return refusal
    thresholds = {label: own.threshold for label, own in outcomes.items()}
    words = several.chosen(goal, thresholds, "label", sure)
    metric = lookup(next(iter(expected)))
    return f"{words} On new rows, expect {metric.title} of {expected[metric.name]}."


def _findings(
    outcomes: Mapping[str, GoalOutcome], left: Sequence[str], kept: bool
) -> Iterator[Finding]:
    yield from several.findings(outcomes)
    if left:
        then = f"The usual {DEFAULT_THRESHOLD} stands in" if kept else "No threshold is given"
        yield Finding(
            "label_not_tuned",
            f"Choosing a threshold takes rows with the label and without it. {then} for "
            f"{listed(left)}, and the averages are of the other labels.",
        )


def label_thresholds(
    model: CountedModel,
    goal: Goal,
    metrics: Sequence[Metric],
    gates: Sequence[Requirement],
    sure: float | None,
    level: Level,
) -> LabelThresholds:
    """The labels share the error rate, so that the limits hold for all of them together."""
    goal, labels = _per_label(goal), model.meaning.labels
    gates, problems = list(_gates(gates, labels)), ThresholdProblem.of_each_label(model)
    own = {m.name: m for m in (goal.objective, *metrics) if not m.average}
    aims = {label: (goal, problem) for label, problem in problems.items()}
    outcomes = several.pursue_each(aims, [*own.values()], sure, level)
    chosen = {label: one.threshold for label, one in outcomes.items() if one.found.feasible}
    left, first = (
        [label for label in labels if label not in problems],
        next(iter(problems.values())),
    )
    kept = first.within_unit and not goal.constraints
    met = len(chosen) == len(outcomes)
    leading = [f"macro_{goal.objective.name}"] * ("macro" in goal.objective.averages)
    names = dict.fromkeys([*leading, *AVERAGES, *(m.name for m in metrics if m.average)])
    averages = [lookup(name) for name in names if met]
    apparent, expected = _with_intervals(
        _averaged([one.counts for one in outcomes.values()], averages),
        _averaged(_later(outcomes), averages),
        _decided(model, chosen) if met else None,
        level,
    )
    chosen |= dict.fromkeys(left if kept else (), DEFAULT_THRESHOLD)
    feasible = len(chosen) == len(labels)
    verdict = _verdict(goal, outcomes, expected, sure)
    if met and not feasible:
        verdict = f"No threshold can be chosen for {listed(left, 4)}. {verdict}"
    choice = LabelThresholds(
        provenance=model.provenance(level),
        feasible=feasible,
        threshold={label: chosen.get(label) for label in labels},
        certified=bool(sure) and feasible,
        rows=model.rows,
        answered=model.rows - round(float(first.cuts.unscored.mass.rows.sum())),
        goal=str(goal),
        objective=goal.objective.name,
        verdict=verdict,
        apparent=apparent,
        expected=expected,
        labels={
            label: LabelThreshold(
                one.constraints, one.rows_needed, one.outlook.apparent, one.outlook.expected
            )
            for label, one in outcomes.items()
        },
        findings=(*_findings(outcomes, left, kept), *model.notes()),
    )
    checks = (_check(gate, goal, choice, outcomes, level) for gate in gates)
    return replace(choice, checks=allow_for_dropped(checks, gates, model.gaps))
