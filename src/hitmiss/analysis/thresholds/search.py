"""The cut that best meets a goal, by point estimates or with certified constraints."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hitmiss.analysis.thresholds.goal import Goal, shortfall
from hitmiss.counting.blocks import blocks
from hitmiss.counting.tables import Pairs
from hitmiss.formulas.arrays import Bools, Floats, Ints
from hitmiss.formulas.counts import Counts
from hitmiss.stats.certify import Floor, certify
from hitmiss.stats.crossfit import Chooser, held_out, moved_to
from hitmiss.stats.cuts import Cuts
from hitmiss.stats.operating import OperatingPoints
from hitmiss.stats.priced_cuts import PricedCuts

MOST_GROWTH = 2**20  # no more rows are asked for than this many times those at hand


@dataclass(frozen=True)
class Found:
    """A cut that meets the goal, or else the one that comes closest."""

    cut: float
    feasible: bool
    bounds: tuple[float, ...] = ()  # of each constraint's floor, when they were tested


def _nearest_best(goal: Goal, floors: list[Floor], counts: Counts) -> Ints:
    missed = shortfall(floors, counts)
    return goal.best(counts, missed <= missed.min(axis=-1, keepdims=True))


def apparent_best(goal: Goal, cuts: Cuts) -> Found:
    """Of all cuts, the best on these rows. Between two positives a lower cut only adds false
    alarms, so the grid and the positives' own scores hold it."""
    floors = goal.floors

    def winner(among: Floats) -> float:
        return float(among[_nearest_best(goal, floors, cuts.counts(among))])

    scores = cuts.ordered.positives.score
    heats = [*(scores[block] for block in blocks(len(scores))), cuts.grid]
    cut = winner(np.array([winner(among) for among in heats]))
    return Found(cut, not shortfall(floors, cuts.counts(np.array([cut]))).item())


def _certified(
    goal: Goal, floors: list[Floor], points: OperatingPoints, error: float
) -> tuple[Bools, Floats]:
    """The points that pass every floor, and each floor's error rate at each point."""
    tests = [certify(points, floor, error / len(floors), goal.merit) for floor in floors]
    return np.all([passed for passed, _ in tests], axis=0), np.array([e for _, e in tests])


def growth_needed(goal: Goal, cuts: Cuts, confidence: float) -> float | None:
    """By bisection: how many times the rows would certify a cut, if every share stayed as it is."""
    floors, error, points = goal.floors, 1 - confidence, cuts.points(cuts.grid, confidence)

    def enough(power: float) -> bool:
        return bool(_certified(goal, floors, points.scaled(2**power), error)[0].any())

    low, high = 0.0, math.log2(MOST_GROWTH)
    if not enough(high):
        return None
    while high - low > 0.1:
        middle = (low + high) / 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return float(2**high)


def certified_best(goal: Goal, cuts: Cuts, confidence: float) -> Found:
    floors, error = goal.floors, 1 - confidence
    points = cuts.points(cuts.grid, confidence)
    passed, errors = _certified(goal, floors, points, error)
    if passed.any():
        at = int(goal.best(points.counts, passed))
        point = points.take(slice(at, at + 1))
        bounds = [f.bound(point, e).item() for f, e in zip(floors, errors[:, at], strict=True)]
        return Found(float(cuts.grid[at]), True, tuple(bounds))
    # These ignore the search, so they say only how near the data came.
    loose = np.array([floor.bound(points, error) for floor in floors])
    spare = np.nan_to_num(loose - [[floor.limit] for floor in floors], nan=-np.inf)
    at = int(spare.min(axis=0).argmax())
    return Found(float(cuts.grid[at]), False)


def _way_of_choosing(goal: Goal, cuts: Cuts, found: Found) -> tuple[Floats, Chooser]:
    """The cuts that a fold may choose from, and how it does.

    Each fold keeps the safety margin that certifying took, since it may be too small to certify.
    """
    floors = goal.floors
    counts = cuts.counts(np.array([found.cut]))
    for place, bound in enumerate(found.bounds):
        margin = np.nan_to_num(floors[place].function(counts).item() - bound)
        floors[place] = replace(floors[place], limit=floors[place].limit + margin)
    return np.union1d(cuts.grid, [found.cut]), lambda train: _nearest_best(goal, floors, train)


def times_flagged(goal: Goal, cuts: PricedCuts, found: Found, seed: int) -> Ints:
    return cuts.times_flagged(*_way_of_choosing(goal, cuts, found), seed)


def on_new_rows(goal: Goal, cuts: Cuts, found: Found, seed: int) -> Pairs:
    """The table to expect of a cut that is chosen this way."""
    if isinstance(cuts, PricedCuts):
        return cuts.expected_pairs(times_flagged(goal, cuts, found, seed))
    flagged = held_out(cuts, *_way_of_choosing(goal, cuts, found), seed)
    return moved_to(cuts.pairs(found.cut), flagged)
