"""From a trial to its report: the held-out metrics, beside those of training and of each fold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from statistics import fmean

import numpy as np

from hitmiss.analysis.mistakes import MOST_MISTAKES, list_mistakes
from hitmiss.analysis.outcomes import Outcomes
from hitmiss.analysis.report import Plan, build_report
from hitmiss.analysis.selection import ordinal_scale
from hitmiss.analysis.slicing.rowwise import check_count
from hitmiss.counting.rows import Coded
from hitmiss.errors import InputError, counted, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Bools
from hitmiss.formulas.decisions import is_priced
from hitmiss.formulas.metric import Metric
from hitmiss.measures.registry import estimate_metrics, lookup, needs_scores
from hitmiss.models.groups import as_ids
from hitmiss.models.labelled import Labelled, ModelOutputs, Question
from hitmiss.models.pooling import can_be_pooled
from hitmiss.models.trial import MOST_FOLDS, Sample, Trial
from hitmiss.models.widening import GAP_METRICS, renamed, variance_factor, widened
from hitmiss.results.model import Fold, Model, ModelReport
from hitmiss.results.parts import Finding, Provenance
from hitmiss.results.predictions import Predictions
from hitmiss.results.report import Report
from hitmiss.stats.design import Level

LEAST_GAP = 0.05
NO_INTERVAL_MARGIN = 0.1  # stands in for half of an interval that is withheld
_TOO_SMALL = (
    "the folds are too small to pool them: each model leans away from the classes that its fold "
    "holds out, which ranks the rows backwards"
)
_LARGER_FOLDS = "Use a few stratified folds, such as 5."
_NOT_POOLED = Finding(
    "scores_not_pooled",
    f"The scores were left out, since {_TOO_SMALL}. It can lower accuracy too. {_LARGER_FOLDS}",
)


@dataclass(frozen=True)
class ReportRequest:
    """The options that shape the report, as against those that read the rows."""

    plan: Plan
    threshold: object
    errors: int  # how many mistakes to list

    def __post_init__(self) -> None:
        if self.errors:
            check_count(self.errors, "mistakes", MOST_MISTAKES)


def assess(
    trial: Trial,
    question: Question,
    wanted: ReportRequest,
    model: Model,
    copies: Bools | None,
    found: Sequence[Finding] = (),
    shown: Sequence[str] = (),
) -> ModelReport:
    """`copies` marks rows that repeat a training row; `shown` names columns to list by mistakes."""
    held, plan = trial.held_out, wanted.plan
    outcomes, unpooled = pooled(trial, question, plan)
    report = build_report(outcomes.counted, plan)
    question = replace(question, positive=report.positive)
    train = _mean([_measure(s, list(report.metrics), question, plan) for s in trial.training])
    overfit = tuple(_overfit(train, report.metrics))
    if trial.fold is not None:
        factor = variance_factor(train, report.metrics, plan.level)
        wider = build_report(outcomes.counted, replace(plan, level=widened(plan.level, factor)))
        report = renamed(wider)
        model = replace(model, variance_factor=factor)
    if wanted.errors:
        once = _each_row_once(held, outcomes, question)
        report = replace(report, mistakes=list_mistakes(once, wanted.errors, shown).mistakes)
    folds = []
    if trial.fold is not None and trial.fold.max() <= MOST_FOLDS:
        for number in range(1, trial.fold.max() + 1):
            part = held.take(trial.fold == number)
            folds.append(Fold(len(part.index), _measure(part, report.headline, question, plan)))
    repeats = [] if copies is None else [_repeats(held, copies[held.index], report, question, plan)]
    if plan.requirements and repeats and repeats[0].level == "warning":
        raise InputError(
            f"a requirement cannot be judged on these rows. {repeats[0].message}\n"
            "Hold out only rows that the model has not seen."
        )
    findings = (
        *found,
        *unpooled,
        *unconverged(trial),
        *overfit,
        *repeats,
        *report.findings,
    )
    report = replace(report, findings=tuple(sorted(findings, key=lambda f: f.level != "warning")))
    report = replace(report, provenance=as_given(report.provenance, held.truth, plan.level))
    cluster = None if held.truth.shares(held.index) is None else _clusters(outcomes)
    return ModelReport(
        **{field.name: getattr(report, field.name) for field in fields(report) if field.init},
        model=model,
        train_metrics=train,
        folds=tuple(folds),
        predictions=Predictions(
            held.truth.positions[held.index] + 1,
            outcomes.counted.meaning,
            outcomes.rows,
            trial.fold,
            cluster,
        ),
    )


def pooled(trial: Trial, question: Question, plan: Plan) -> tuple[Outcomes, list[Finding]]:
    """The held-out rows of every split together, with scores if those rank as one list."""
    held = trial.held_out
    check_scores(held.answers, _asked(plan))
    outcomes = held.truth.outcomes(held.index, held.answers, question)
    return (outcomes, []) if can_be_pooled(trial) else (_unscored(outcomes, plan), [_NOT_POOLED])


def _asked(plan: Plan) -> list[Metric | None]:
    return [*plan.metrics, *plan.parities, *(gate.metric for gate in plan.requirements)]


def check_scores(answers: ModelOutputs, metrics: Iterable[Metric | None]) -> None:
    for metric in metrics if answers.scores is None else ():
        if metric is not None and needs_scores(metric):
            raise InputError(
                f"{metric.name} needs scores, and the estimator gives none.\nUse one with "
                "predict_proba or decision_function, or a metric of its predictions, such as F1."
            )


def as_given(provenance: Provenance, truth: Labelled, level: Level) -> Provenance:
    """Without the widened level, and the weights and clusters that stand for repeated splits."""
    own = truth.counted.provenance(level)
    return replace(
        provenance, confidence=own.confidence, weights=own.weights, clustered=own.clustered
    )


def _each_row_once(held: Sample, outcomes: Outcomes, question: Question) -> Outcomes:
    """Of a row's several answers the first that is wrong, or else the first."""
    if held.truth.shares(held.index) is None:
        return outcomes
    order = np.lexsort((~outcomes.resolved.wrong, held.index))
    once = held.take(order[np.unique(held.index, return_index=True)[1]])
    return held.truth.outcomes(once.index, once.answers, question)


def _clusters(outcomes: Outcomes) -> Coded:
    assert outcomes.rows.cluster is not None
    return as_ids(np.unique(outcomes.rows.cluster, return_inverse=True)[1])


def _unscored(outcomes: Outcomes, plan: Plan) -> Outcomes:
    """The same predictions, without the scores behind them."""
    for metric in _asked(plan):
        if metric is not None and needs_scores(metric):
            raise InputError(f"{metric.name} needs the scores, but {_TOO_SMALL}.\n{_LARGER_FOLDS}")
    tallied = outcomes.counted
    meaning = replace(tallied.meaning, scoring=None)
    return replace(outcomes, counted=replace(tallied, meaning=meaning))


def _measure(
    sample: Sample, names: Sequence[str], question: Question, plan: Plan
) -> dict[str, Estimate]:
    weight = sample.truth.rows.weight
    if weight is not None and not weight[sample.index].any():
        return dict.fromkeys(names, Estimate(None, reason="every weight is 0"))
    tallied = sample.truth.answered(sample.index, sample.answers, question)
    metrics = [plan.metric(name) for name in names]
    metrics = [m for m in metrics if tallied.meaning.settings.priced or not is_priced(m)]
    scale = ordinal_scale(tallied) if plan.ordinal else None
    found = estimate_metrics(tallied.evidence(metrics, scale), metrics, plan.level)
    return dict.fromkeys(names, Estimate(None, reason="these rows have no amounts")) | found


def _mean(folds: Sequence[Mapping[str, Estimate]]) -> dict[str, Estimate]:
    """Training sets overlap, so their mean is no surer than one of them, and keeps its interval."""

    def mean(estimates: list[Estimate]) -> Estimate:
        defined = [estimate for estimate in estimates if estimate.value is not None]
        if not defined:
            return estimates[0]
        weakest = next((estimate for estimate in defined if estimate.low is None), defined[0])
        value = fmean(map(float, defined))
        if weakest.low is None:
            return replace(weakest, value=value)
        low, high = (fmean(getattr(e, end) for e in defined) for end in ("low", "high"))
        return replace(weakest, value=value, low=low, high=high)

    return {name: mean([fold[name] for fold in folds]) for name in (folds[0] if folds else ())}


def _clearly_above(one: Estimate, other: Estimate) -> bool:
    low = float(one) - NO_INTERVAL_MARGIN if one.low is None else one.low
    high = float(other) + NO_INTERVAL_MARGIN if other.high is None else other.high
    return low > high


def _overfit(train: Mapping[str, Estimate], held: Mapping[str, Estimate]) -> Iterator[Finding]:
    for name in GAP_METRICS:
        if name not in train or not _clearly_above(train[name], held[name]):
            continue
        if (gap := float(train[name]) - float(held[name])) >= LEAST_GAP:
            yield Finding(
                "overfit",
                f"The model fits its training rows better than new ones: {lookup(name).title} is "
                f"{train[name]:.3f} in training and {held[name]:.3f} held out, {gap:.3f} lower. "
                "More rows or a simpler model may close the gap.",
            )
            return


def unconverged(trial: Trial) -> Iterator[Finding]:
    if trial.unconverged:
        where = "" if trial.fold is None else f" in {trial.unconverged} of {trial.fold.max()} folds"
        yield Finding(
            "not_converged",
            f"The solver stopped before it converged{where}, so the model may be worse than it "
            "could be. Scaling the columns, or a higher max_iter, usually helps.",
        )


def _repeats(
    held: Sample, copies: Bools, report: Report, question: Question, plan: Plan
) -> Finding:
    if copies.all():
        return Finding(
            "repeated_rows",
            "Every held-out row repeats a training row, so these figures say nothing of new rows.",
        )
    names = [name for name in ("recall", "accuracy", "micro_f1") if name in report.metrics]
    old, new = (_measure(held.take(rows), names, question, plan) for rows in (copies, ~copies))
    names = [n for n in names if old[n].value is not None and new[n].value is not None]
    flattered = [name for name in names if _clearly_above(old[name], new[name])]
    rows = len(np.unique(held.index[copies]))
    message = f"{counted(rows, 'held-out row')} ({copies.mean():.0%}) repeat a training row"
    for name in (flattered or names)[:1]:
        of = f" of {quoted(report.positive or '')}" if name == "recall" else ""
        message += (
            f": {lookup(name).title}{of} is {old[name]:.3f} on those and {new[name]:.3f} on the "
            f"rest{', which is what to expect of rows that are new' if flattered else ''}"
        )
    return Finding("repeated_rows", message + ".", "warning" if flattered else "note")
