"""What other thresholds would bring."""

from collections.abc import Mapping

import numpy as np

from hitmiss.analysis.curves import points_of, shortest
from hitmiss.analysis.thresholds.goal import Goal
from hitmiss.analysis.thresholds.scores import ThresholdProblem
from hitmiss.counting.calls import DEFAULT_THRESHOLD
from hitmiss.formulas import decisions, rates
from hitmiss.formulas.arrays import Floats, divide
from hitmiss.formulas.counts import Counts
from hitmiss.io.numerals import widened
from hitmiss.results.curves import Points, Sweep
from hitmiss.results.threshold import TradeoffRow

RECALLS = np.array([0.25, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1])
SLACK = 0.004  # of recall, spent on a shorter threshold
STOPS = 120
SHOWN = (decisions.flagged, rates.precision, rates.recall, rates.fpr, rates.f1, decisions.lift)


def _odds(goal: Goal, problem: ThresholdProblem, thresholds: Floats, counts: Counts) -> Floats:
    """A false alarm's cost over a miss's: as given, or t / (1 - t) (Vickers and Elkin 2006)."""
    if goal.costs:
        false_alarm, miss = (np.nan if isinstance(cost, str) else cost for cost in goal.costs)
        return np.full(len(thresholds), false_alarm / miss if miss else np.nan)
    if not problem.scored.probability:
        return np.full(len(thresholds), np.nan)
    there = decisions.at_prevalence(counts, goal.prevalence)
    shift = (there.positives / there.negatives) / (counts.positives / counts.negatives)
    return divide(thresholds, np.maximum(1 - thresholds, 0)) * shift


def _values(goal: Goal, problem: ThresholdProblem, thresholds: Floats) -> dict[str, Points]:
    counts = problem.cuts.counts(thresholds)
    values = {"tp": counts.tp, "fp": counts.fp, "fn": counts.fn, "tn": counts.tn}
    metrics = [*SHOWN, goal.objective, *goal.limited]
    values |= {metric.name: goal.value(metric, counts) for metric in metrics}
    there = decisions.at_prevalence(counts, goal.prevalence)
    odds = _odds(goal, problem, thresholds, counts)
    everything = Counts.of(there.positives, there.negatives, 0, 0)
    values["gain"] = values["recall"]
    for name, table in {"net_benefit": there, "net_benefit_of_all": everything}.items():
        values[name] = np.where(np.isnan(odds), np.nan, decisions.net_benefit(table, odds))
    return {name: points_of(line) for name, line in values.items()}


def _at_recalls(problem: ThresholdProblem) -> list[float]:
    """Short thresholds that catch round shares of the positives, or a little more."""
    grid = problem.cuts.grid
    caught = problem.cuts.counts(grid).tp
    wanted = np.minimum([RECALLS + SLACK, RECALLS], 1) * caught[0] * (1 - 1e-12)
    ends = grid[(-caught).searchsorted(-wanted, "right") - 1]
    return [_short(problem, low, high) for low, high in ends.T.tolist()]


def _short(problem: ThresholdProblem, low: float, high: float) -> float:
    if low >= high or problem.scored.ranges:
        return problem.threshold(high)
    short = shortest(low, high)
    # Passed back beside narrower floats, it must not round onto the score below it.
    with np.errstate(over="ignore"):
        rounded = [widened(np.array([short]).astype(kind))[0] for kind in (np.float32, np.float16)]
    return problem.threshold(short) if problem.cuts.below(short) in rounded else short


def options(
    goal: Goal, problem: ThresholdProblem, marked: Mapping[float, str]
) -> tuple[TradeoffRow, ...]:
    """The marked thresholds, 0.5, and others at round levels of recall; highest first."""
    roles = ({DEFAULT_THRESHOLD: "default"} if problem.within_unit else {}) | dict(marked)
    taken = set(problem.cuts.counts(np.array([*roles])).flagged.tolist())
    others = np.array(_at_recalls(problem))
    others = others[[n not in taken for n in problem.cuts.counts(others).flagged.tolist()]]
    thresholds = sorted({*roles, *others.tolist()}, reverse=True)
    values = _values(goal, problem, np.array(thresholds))
    del values["net_benefit_of_all"]
    return tuple(
        TradeoffRow(
            threshold, roles.get(threshold), {name: line[at] for name, line in values.items()}
        )
        for at, threshold in enumerate(thresholds)
    )


def sweep(goal: Goal, problem: ThresholdProblem, own: float) -> Sweep:
    """Stops for charts and the slider: an even grid, and more where the scores crowd together."""
    grid = problem.cuts.grid
    counts = problem.cuts.counts(grid)
    along = -(rates.recall(counts) + counts.fp / counts.negatives)
    places = along.searchsorted(np.linspace(along[0], along[-1], STOPS)).clip(0, len(grid) - 1)
    stops = {own, *(problem.threshold(cut) for cut in np.unique(grid[places]).tolist())}
    if problem.within_unit:
        stops = {stop for stop in stops if stop <= max(own, 1)} | {n / 50 for n in range(51)}
    thresholds = sorted(stops)
    values = _values(goal, problem, np.array(thresholds))
    blank = float(counts.unanswered_positives[0]), float(counts.unanswered_negatives[0])
    return Sweep(tuple(thresholds), values, thresholds.index(own), blank)
