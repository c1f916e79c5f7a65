"""`choose_threshold`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack, cast

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.findings import findings
from hitmiss.analysis.gates import allow_for_dropped, refuse_rarity
from hitmiss.analysis.requirements import Requirement, asked_metrics
from hitmiss.analysis.tally import gather, is_counted
from hitmiss.analysis.thresholds import tradeoff
from hitmiss.analysis.thresholds.abstain import abstaining_goal, abstention, of_answers
from hitmiss.analysis.thresholds.each_group import group_thresholds
from hitmiss.analysis.thresholds.each_label import label_thresholds
from hitmiss.analysis.thresholds.goal import Goal, make_goal, named, of_counts, parse_limits
from hitmiss.analysis.thresholds.outcome import pursue
from hitmiss.analysis.thresholds.row_limit import WithinBudget
from hitmiss.analysis.thresholds.scores import ThresholdProblem
from hitmiss.analysis.thresholds.several import confidence_of_each
from hitmiss.counting.calls import DEFAULT_THRESHOLD
from hitmiss.counting.rows import COST_ROLES
from hitmiss.counting.tasks import MULTILABEL
from hitmiss.engines.accumulator import CountsAlone
from hitmiss.errors import InputError, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.ranking import roc_auc
from hitmiss.keywords import public
from hitmiss.measures.registry import estimate_metrics
from hitmiss.options.functions import GoalOptions
from hitmiss.options.reading import ReadOptions
from hitmiss.results.abstention import Abstention
from hitmiss.results.group_thresholds import GroupThresholds
from hitmiss.results.label_thresholds import LabelThresholds
from hitmiss.results.parts import Check, Finding
from hitmiss.results.report import ClassResult
from hitmiss.results.threshold import ThresholdChoice
from hitmiss.schema.costs import AS_COLUMN
from hitmiss.stats.design import Level
from hitmiss.tally.ledger import Ledger

NOT_WHEN_ABSTAINING = ("maximize", "minimize", "cost_fp", "cost_fn", "prevalence", "metrics", "by")
HEADLINE = ("precision", "recall", "f1")
OTHERS = "specificity fpr npv accuracy balanced_accuracy mcc flagged false_alarms_per_1000 lift"


def _is_given(value: Any) -> bool:
    return value is not None and not (isinstance(value, list | tuple) and not value)


@public
def choose_threshold(
    y_true: Any = None, y_score: Any = None, *, y_pred: Any = None, **options: Unpack[GoalOptions]
) -> ThresholdChoice | LabelThresholds | GroupThresholds | Abstention:
    """Choose the score from which to call a row positive, and say what to expect of it.

    Example:
        >>> choice = hm.choose_threshold(data="examples/breast_cancer.csv", maximize="f1")
        >>> print(choice.threshold, choice.expected["f1"])
        0.484 0.969 (0.947 to 0.985)

    Args:
        y_score: The scores, or their column. Of several classes, name one as `positive`. Of
            several labels, each gets its own threshold unless one is named.
        y_pred: With `abstain`, the answers, where the scores alone do not give them.
        metrics: Further metrics of counts.
        require: Gates on the expected metrics.
    """
    level, reading = Level.of(options), cast(ReadOptions, options)
    sure = None if options["point_estimate"] or not options["where"] else float(level.confidence)
    if options["abstain"]:
        for name in (name for name in NOT_WHEN_ABSTAINING if _is_given(options.get(name))):
            raise InputError(
                f"{option(name)} does not apply when abstaining.\n"
                f"Give a limit alone, as in {option('where', 'accuracy>=0.99')}."
            )
        goal, gates = abstaining_goal(options["where"]), of_answers(options["require"])
        model = CountedModel.of(gather(y_true, y_pred, y_score, reading))
        return abstention(model, goal, gates, sure, level)
    if y_pred is not None:
        raise InputError(
            f"a threshold replaces the predictions.\nLeave out {option('pred')}, or give "
            f"{option('abstain', True)} to find when to trust them."
        )
    aims = options["maximize"], options["minimize"], options["where"]
    costs: Any = options.get("cost_fp"), options.get("cost_fn")
    ledger = None
    if is_counted(y_true, options.get("data")):
        aim = (options["maximize"] or options["minimize"] or "cost").strip().lower()
        wanted = aim == "cost" or any(cost is not None for cost in costs)
        ledger, costs = _with_own_costs(gather(y_true, None, y_score, reading), wanted)
    goal = make_goal(*aims, costs, options["prevalence"])
    names, own = asked_metrics(options["metrics"])
    gates = parse_limits(options["require"], goal.measures | own)
    asked = [named(name, goal.measures | own) for name in names]
    asked += [of_counts(gate.metric) for gate in gates if gate.metric]
    if ledger is None:  # read as they will be at the threshold
        reading = {**reading, "threshold": DEFAULT_THRESHOLD}
        start = WithinBudget if goal.has_amounts else CountsAlone
        ledger = gather(y_true, None, y_score, reading, start=start)
    model = CountedModel.of(ledger)
    if goal.has_amounts and model.meaning.task.of_sets:
        raise InputError("a column of costs needs one class to a row.\nGive one label's column.")
    goal, grouped = goal.among(float(model.whole.mass.rows.sum())), _is_given(options.get("by"))
    leading = [goal.objective, *goal.limited, *asked, *(named(n, goal.measures) for n in HEADLINE)]
    if model.meaning.task is MULTILABEL and model.meaning.positive is None:
        if grouped:
            raise InputError(
                f"groups get thresholds for one label only.\nName it with {option('positive')}."
            )
        return label_thresholds(model, goal, leading, gates, sure, level)
    for requirement in (*goal.constraints, *gates):
        refuse_rarity(requirement, model.meaning)
    if grouped:
        return group_thresholds(model, goal, leading, gates, sure, level)
    for gate in (gate for gate in gates if gate.label is not None):
        raise InputError(
            f"{quoted(gate.text)} names a class or a slice.\nName the class with "
            f"{option('positive')} instead, or give each slice a threshold with {option('by')}."
        )
    return _choose(model, goal, leading, gates, sure, level)


def _with_own_costs(ledger: Ledger, wanted: bool) -> tuple[Ledger, tuple[Any, Any]]:
    """A tally's costs, if it has any and they are `wanted`. It is left with no others."""
    settings, columns = ledger.settings, dict(ledger.origin.further)
    fixed = dict(settings.costs) if wanted else {}
    amounts = [
        r for r in settings.amounts if wanted and r not in fixed and not settings.cost_matrix
    ]
    further = tuple(r for r in settings.further if r in amounts or r not in COST_ROLES)
    named = {role: AS_COLUMN + columns.get(role, role) for role in amounts}
    false_alarm, miss = (fixed.get(role, named.get(role)) for role in COST_ROLES)
    settings = replace(settings, further=further, cost_matrix=())
    return replace(ledger, settings=settings), (false_alarm, miss)


def _warnings(problem: ThresholdProblem, cut: float, level: Level) -> tuple[Finding, ...]:
    """The findings that a report would give for the same scores."""
    evidence = problem.evidence(problem.cuts.pairs(cut))
    rows = [round(float(side.mass.rows.sum())) for side in problem.cuts.ordered.sides]
    ranking = estimate_metrics(evidence, [roc_auc], level)
    classes = {
        problem.positive: ClassResult(rows[0], rows[0], {}, ranking),
        problem.negative: ClassResult(rows[1], rows[1], {}, {}),
    }
    return findings({}, classes, evidence)


def _choose(
    model: CountedModel,
    goal: Goal,
    leading: Sequence[Metric],
    gates: Sequence[Requirement],
    sure: float | None,
    level: Level,
) -> ThresholdChoice:
    problem, headline = ThresholdProblem.of(model), {metric.name: metric for metric in leading}
    metrics = [*(headline | {n: named(n, goal.measures) for n in OTHERS.split()}).values()]
    if sure and goal.has_amounts and problem.scored.probability:  # either of two may be shipped
        sure = confidence_of_each(sure, 2)
    outcome = pursue(goal, problem, metrics, sure, level)
    found, threshold = outcome.found, outcome.threshold
    choice = ThresholdChoice(
        provenance=model.provenance(level),
        rows=model.rows,
        answered=model.rows - round(float(problem.cuts.unscored.mass.rows.sum())),
        positive=problem.positive,
        negative=problem.negative,
        goal=str(goal),
        objective=goal.objective.name,
        costs=dict(zip(("fp", "fn"), goal.costs, strict=True)) if goal.costs else None,
        prevalence=goal.prevalence,
        feasible=found.feasible,
        certified=bool(sure) and found.feasible,
        threshold=threshold if found.feasible else None,
        verdict=outcome.verdict,
        headline=tuple(headline),
        apparent=outcome.outlook.apparent,
        expected=outcome.outlook.expected,
        constraints=outcome.constraints,
        rows_needed=outcome.rows_needed,
        tradeoff=tradeoff.options(
            goal, problem, {threshold: "chosen" if found.feasible else "closest"}
        ),
        sweep=tradeoff.sweep(goal, problem, threshold),
        findings=(*outcome.findings, *_warnings(problem, found.cut, level), *model.notes()),
    )
    if goal.costs and found.feasible:
        from hitmiss.analysis.thresholds.amount_rule import baselines, with_amount_rule

        choice = replace(choice, baselines=baselines(goal, problem, found.cut, level))
        if goal.has_amounts:
            choice, outcome = with_amount_rule(choice, goal, problem, outcome, metrics, sure, level)

    def check(gate: Requirement) -> Check:
        if gate.metric is None:
            return gate.check(Estimate(getattr(choice, gate.name)))
        own = outcome.outlook.check(gate, goal, level)
        if not (rule := choice.amount_rule):
            return own
        way = "under the rule probability times amount" if rule.ship else "at the threshold"
        return replace(own, message=f"{own.message}, {way}")

    return replace(choice, checks=allow_for_dropped(map(check, gates), gates, model.gaps))
