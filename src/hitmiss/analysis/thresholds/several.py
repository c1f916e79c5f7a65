"""One goal pursued several times over: for each label, or for each group of rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hitmiss.analysis.thresholds.goal import Goal
from hitmiss.analysis.thresholds.outcome import GoalOutcome, pursue
from hitmiss.analysis.thresholds.scores import ThresholdProblem
from hitmiss.errors import counted, joined, listed, quoted
from hitmiss.formulas.metric import Metric
from hitmiss.progress import progress
from hitmiss.results.parts import Finding
from hitmiss.stats.design import Level

NAMED = 6  # thresholds in the verdict


def confidence_of_each(sure: float, count: int) -> float:
    """They share the error rate, so that the limits hold for all of them together."""
    return 1 - (1 - sure) / count


def pursue_each(
    aims: Mapping[str, tuple[Goal, ThresholdProblem]],
    metrics: Sequence[Metric],
    sure: float | None,
    level: Level,
) -> dict[str, GoalOutcome]:
    outcomes, each = {}, sure and confidence_of_each(sure, len(aims))
    with progress("Choosing", len(aims)) as advance:
        for name, (goal, problem) in aims.items():
            outcomes[name] = pursue(goal, problem, metrics, each, level)
            advance(1)
    return outcomes


def findings(outcomes: Mapping[str, GoalOutcome]) -> Iterator[Finding]:
    """Each one once, after the names of those that have it."""
    owners: dict[Finding, list[str]] = {}
    for name, own in outcomes.items():
        for finding in own.findings:
            owners.setdefault(finding, []).append(name)
    for finding, names in owners.items():
        yield replace(finding, message=f"{listed(names, 4)}: {finding.message}")


def refused(outcomes: Mapping[str, GoalOutcome], noun: str, others: int = 0) -> str | None:
    """The verdict, if some have no threshold. `others` were not tried."""
    if not (failed := [name for name, own in outcomes.items() if not own.found.feasible]):
        return None
    why = outcomes[failed[0]].verdict
    return (
        f"There is no threshold for {len(failed):,} of {counted(len(outcomes) + others, noun)}: "
        f"{listed(failed, 4)}. For {quoted(failed[0])}, {why[0].lower()}{why[1:]}"
    )


def chosen(goal: Goal, thresholds: Mapping[str, float], noun: str, sure: float | None) -> str:
    each = [f"{at:.12g} for {quoted(name)}" for name, at in thresholds.items()]
    which = joined(each) if len(each) <= NAMED else f"the {len(each):,} thresholds below"
    words = f"Use {which}, for each {noun}'s {goal}."
    if sure:
        return f"{words} The limits hold for all of these together with {sure * 100:g}% confidence."
    if goal.constraints:
        return f"{words} The limits are met on these rows, but are not certified."
    return words
