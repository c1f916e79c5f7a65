"""Answering only when sure: the confidence from which a model's answers are good enough.

That is a threshold between its right answers and its wrong ones. Accuracy on the rows that are
answered is then precision, and coverage is the share that is flagged.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.curves import points_of
from hitmiss.analysis.gates import allow_for_dropped
from hitmiss.analysis.mistake_order import is_confidence
from hitmiss.analysis.requirements import Requirement, parse_all
from hitmiss.analysis.thresholds.goal import Goal, as_constraint
from hitmiss.analysis.thresholds.outcome import GoalOutcome, pursue
from hitmiss.analysis.thresholds.scores import ThresholdProblem
from hitmiss.counting.part import mass_of_rows
from hitmiss.counting.tables import Scored, complement
from hitmiss.errors import InputError, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas import decisions, rates
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.meaning.settled import Meaning
from hitmiss.results.abstention import Abstention, CoverageRow
from hitmiss.stats.cuts import Cuts, Steps
from hitmiss.stats.design import Level

ACCURACY = replace(
    rates.precision, name="accuracy", title="accuracy", undefined="no row is answered"
)
ERRORS = replace(
    ACCURACY,
    name="error_rate",
    title="error rate",
    formula=lambda counts: rates.precision.formula(replace(counts, tp=counts.fp, fp=counts.tp)),
    higher_is_better=False,
)
COVERAGE = replace(decisions.flagged, name="coverage", title="coverage", higher_is_better=True)
MEASURES = {metric.name: metric for metric in (COVERAGE, ACCURACY, ERRORS)}
STEPS = 50  # of coverage, in the trade-off


def of_answers(texts: str | Iterable[str] | None) -> tuple[Requirement, ...]:
    """Limits or gates on the rows that are answered."""
    found = parse_all(texts, MEASURES)
    for each in found:
        if each.label is not None or (each.metric and each.name not in MEASURES):
            raise InputError(
                f"{quoted(each.text)} does not apply when abstaining.\n"
                "Use accuracy, error_rate or coverage, as in 'accuracy>=0.99'."
            )
    return found


def abstaining_goal(where: str | Iterable[str] | None) -> Goal:
    limits = tuple(map(as_constraint, of_answers(where)))
    if not limits:
        raise InputError(
            "abstaining needs a limit.\nSay how good the answers must be, as in "
            f"{option('where', 'accuracy>=0.99')}, or how many, as in 'coverage>=0.8'."
        )
    enough = all(limit.metric is COVERAGE and ">" in limit.sign for limit in limits)
    return Goal(ACCURACY if enough else COVERAGE, limits)


def _confidence(meaning: Meaning, scores: Floats, pred: Ints) -> Floats:
    """Each row's score for the class that it was given."""
    scoring, own = meaning.scoring, meaning.scored_class
    if scoring.of_prediction if scoring else is_confidence(meaning):
        return scores[:, 0]
    if scoring is None or not scoring.within_unit:
        raise InputError(
            "these scores do not say how sure the model was of its answer.\nGive probabilities, "
            f"logits with {option('logits', True)}, or a column called confidence."
        )
    if scoring.columns:
        return np.asarray(scores[np.arange(len(pred)), np.array(scoring.columns)[pred]])
    return np.where((pred == own) != scoring.flipped, scores[:, 0], complement(scores[:, 0]))


def _answers(model: CountedModel) -> Scored:
    """The confidence of each answer, and whether it is right."""
    cells, meaning = model.cells, model.meaning
    if meaning.task.of_sets or not model.part.scores:
        raise InputError(
            "abstaining needs one answer a row, and a score for it.\n"
            f"Give the classes' probabilities, or a confidence, with {option('score')}."
        )
    if cells.held is None:
        top = model.evidence().top_label
        # The sketch knows only the highest score's class, which given answers need not be.
        if top is None or not meaning.settings.from_scores:
            raise InputError(
                "abstaining needs every row's score, and there were too many to keep.\n"
                "Choose the threshold on a sample of the rows."
            )
        return top
    rows, fold = cells.held.in_fixed_order(), cells.mass.fold
    if not meaning.decides:
        raise InputError(f"these scores only rank the rows.\nGive the answers as {option('pred')}.")
    rows = rows.take(rows.by_row(cells.decisions.answered))
    confidence = _confidence(meaning, rows.values, rows.by_row(cells.pred))
    fold = None if fold is None else rows.by_row(fold.astype(np.uint16))
    mass = mass_of_rows(len(rows), rows.weight, meaning.settings, fold)
    return Scored(confidence.astype(np.float64), rows.by_row(~cells.wrong), mass)


def _problem(model: CountedModel) -> ThresholdProblem:
    scored = _answers(model)
    if scored.hit.all() or not scored.hit.any():
        raise InputError(
            f"{'every' if scored.hit.any() else 'no'} answer is right, so nothing shows where to "
            "abstain.\nChoosing a threshold takes both right answers and wrong ones."
        )
    # Rows without an answer or a score are never answered: they lower the coverage alone.
    whole, fold = model.cells.mass, model.cells.mass.fold
    size = 1 if fold is None else int(fold.max()) + 1
    every, seen = (
        mass.grouped(np.zeros(len(mass), np.intp) if mass.fold is None else mass.fold, size)
        for mass in (whole, scored.mass)
    )
    left = np.maximum(np.array(every.sums) - seen.sums, 0)
    mass = every.of_sums(left, None if fold is None else np.arange(size)).take(left[0] > 0.5)
    blank = Steps(np.ones(len(mass), bool), np.full(len(mass), -1), mass)
    unit = bool(scored.score.min() >= 0 and scored.score.max() <= 1)
    return ThresholdProblem("right", "wrong", scored, Cuts(scored.ordered, blank), unit)


def _tradeoff(problem: ThresholdProblem, outcome: GoalOutcome) -> tuple[CoverageRow, ...]:
    """The chosen threshold, and others at even steps of coverage; highest first."""
    grid = problem.cuts.grid
    covered = COVERAGE(problem.cuts.counts(grid))
    wanted = np.linspace(0, covered[0], STEPS + 1)[1:] * (1 - 1e-12)
    cuts = grid[(-covered).searchsorted(-wanted, "right") - 1].tolist()
    thresholds = sorted({outcome.threshold, *map(problem.threshold, cuts)}, reverse=True)
    counts = problem.cuts.counts(np.array(thresholds))
    values = (points_of(metric(counts)) for metric in (COVERAGE, ACCURACY))
    return tuple(CoverageRow(*row) for row in zip(thresholds, *values, strict=True))


def _verdict(goal: Goal, outcome: GoalOutcome, sure: float | None) -> str:
    if not outcome.found.feasible:
        return outcome.verdict
    limits = " and ".join(limit.text for limit in goal.constraints)
    how = f"with {sure * 100:g}% confidence" if sure else "on these rows, but is not certified"
    rule = f"Answer when the confidence is at least {repr(outcome.threshold).removesuffix('.0')}"
    if not outcome.counts.fn.item() + outcome.counts.tn.item():
        rule += ", as it always is here"
    coverage, accuracy = (outcome.outlook.expected[metric.name] for metric in (COVERAGE, ACCURACY))
    return (
        f"{rule}: {limits} then holds {how}. On new rows, expect coverage of {coverage}, and "
        f"accuracy of {accuracy} on those that are answered."
    )


def abstention(
    model: CountedModel, goal: Goal, gates: Sequence[Requirement], sure: float | None, level: Level
) -> Abstention:
    problem = _problem(model)
    outcome = pursue(goal, problem, [*MEASURES.values()], sure, level)
    feasible, answered = outcome.found.feasible, round(float(problem.scored.mass.rows.sum()))
    sizes, none = (
        {"rows": model.rows, "answered": answered},
        Estimate(None, reason="there is no threshold"),
    )
    checks = (
        gate.check(
            outcome.outlook.expected.get(gate.name, none)
            if gate.metric
            else Estimate(sizes[gate.name])
        )
        for gate in gates
    )
    own = [finding for finding in outcome.findings if finding.code != "trivial_threshold"]
    # A lone confidence is of no use to a report of many classes, but it is used here.
    notes = [note for note in model.notes() if note.code != "score_unused"]
    return Abstention(
        provenance=model.provenance(level),
        feasible=feasible,
        threshold=outcome.threshold if feasible else None,
        certified=bool(sure) and feasible,
        rows=model.rows,
        answered=answered,
        objective=goal.objective.name,
        verdict=_verdict(goal, outcome, sure),
        constraints=outcome.constraints,
        rows_needed=outcome.rows_needed,
        apparent=outcome.outlook.apparent,
        expected=outcome.outlook.expected,
        tradeoff=_tradeoff(problem, outcome),
        findings=(*own, *notes),
        checks=allow_for_dropped(checks, gates, model.gaps),
    )
