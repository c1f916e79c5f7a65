"""Flagging by probability times amount, set against the best single threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hitmiss.analysis.thresholds.goal import Goal
from hitmiss.analysis.thresholds.outcome import GoalOutcome, pursue
from hitmiss.analysis.thresholds.scores import ThresholdProblem
from hitmiss.analysis.thresholds.search import times_flagged
from hitmiss.counting.tables import Prices
from hitmiss.estimate import Estimate
from hitmiss.formulas.decisions import loss_ratio
from hitmiss.formulas.metric import Metric
from hitmiss.measures.decisions import priced
from hitmiss.render.cells import percent, show
from hitmiss.results.costs import AmountRule
from hitmiss.results.parts import Finding
from hitmiss.results.threshold import ThresholdChoice
from hitmiss.stats.design import Level
from hitmiss.stats.priced_cuts import PricedCuts


def baselines(
    goal: Goal, problem: ThresholdProblem, cut: float, level: Level
) -> dict[str, Estimate]:
    """The cost without a model."""
    assert goal.costs is not None
    false_alarm, miss = (None if isinstance(cost, str) else cost for cost in goal.costs)
    evidence = replace(
        problem.evidence(problem.cuts.pairs(cut)), prices=Prices((false_alarm, miss))
    )
    evidence = priced.at_prevalence(evidence, goal.prevalence)
    answers = {"flag_nothing": 0, "flag_everything": 1}
    return {name: priced.estimate(evidence, level, pred) for name, pred in answers.items()}


def _verdict(rule: AmountRule, choice: ThresholdChoice) -> str:
    saving, cost = rule.saving, choice.expected["cost"]
    if rule.ship:
        return (
            f"Ship the rule probability times amount: flag a row where {rule.text}. On new rows, "
            f"expect cost of {show(rule.expected['cost'])}. That is {show(saving)} a row, or "
            f"{percent(saving / cost)}, less than at the best single threshold, "
            f"{choice.threshold:.12g}."
        )
    worse = saving.high is not None and saving.high < 0
    found = "costs more" if worse else "is not shown to cost less"
    return (
        f"{choice.verdict} Ship that threshold: the rule probability times amount {found}, with a "
        f"saving of {show(saving)} a row."
    )


def _without(choice: ThresholdChoice, why: str) -> ThresholdChoice:
    note = Finding("amount_rule_unavailable", f"The rule probability times amount {why}.", "note")
    return replace(choice, findings=(*choice.findings, note))


def with_amount_rule(
    choice: ThresholdChoice,
    goal: Goal,
    problem: ThresholdProblem,
    single: GoalOutcome,
    metrics: Sequence[Metric],
    sure: float | None,
    level: Level,
) -> tuple[ThresholdChoice, GoalOutcome]:
    """The choice, and the outcome of whichever is to be shipped.

    The rule is a threshold on another score, so it is chosen, certified and judged alike.
    """
    cuts, prices = problem.cuts, choice.costs
    assert isinstance(cuts, PricedCuts)
    assert isinstance(prices, Mapping)
    if not problem.scored.probability:
        return _without(choice, "needs probabilities, and these scores only rank"), single
    rows = replace(cuts.rows, score=loss_ratio(cuts.rows.score, cuts.price(0), cuts.price(1)))
    ranked = replace(cuts, ordered=rows.ordered, rows=rows)
    outcome = pursue(goal, replace(problem, scored=rows, cuts=ranked), metrics, sure, level)
    if not outcome.found.feasible:
        return _without(choice, "does not meet the limits"), single
    old, new = (
        times_flagged(goal, own, each.found, level.seed)
        for own, each in ((cuts, single), (ranked, outcome))
    )
    tables = (
        priced.at_prevalence(problem.evidence(p), goal.prevalence) for p in cuts.paired(old, new)
    )
    saving = priced.saving_by_amounts(next(tables), next(tables), level)
    outlook, ship = outcome.outlook, (saving.low or 0) > 0
    rule = AmountRule(ship, outcome.threshold, prices, saving, outlook.apparent, outlook.expected)
    choice = replace(choice, amount_rule=rule, verdict=_verdict(rule, choice))
    return choice, outcome if ship else single
