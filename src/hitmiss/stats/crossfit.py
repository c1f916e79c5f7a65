"""Repeated cross-validation of a rule for choosing a threshold (Stone 1974)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import Pairs
from hitmiss.formulas.arrays import Floats, Ints, divide
from hitmiss.formulas.counts import Counts
from hitmiss.stats.cuts import Cuts
from hitmiss.stats.design import generator

FOLDS = 10
REPEATS = 20
LOTS = 200  # rows are dealt into these once, and each repeat deals the lots into folds

Chooser = Callable[[Counts], Ints]  # from counts of shape (..., cuts) to the cuts chosen


def _lots(cuts: Cuts, grid: Floats, rng: np.random.Generator) -> Floats:
    """(2, lots, steps): the weight of each side between neighbouring cuts. No cluster is split."""
    steps = len(grid) + 1
    if cuts.plain:
        counts = cuts.counts(grid)
        above = np.array([counts.tp, counts.fp])
        totals = above[:, :1] + np.array([counts.fn, counts.tn])[:, :1]
        rows = -np.diff(above, prepend=totals, append=0).round().astype(np.int64)
        dealt = rng.multinomial(rows, np.full(LOTS, 1 / LOTS))
        return np.asarray(dealt.transpose(0, 2, 1), np.float64)
    folds = [side.mass.fold for side in cuts.ordered.sides if side.mass.fold is not None]
    lot_of_fold = rng.permutation(max((int(f.max()) + 1 for f in folds), default=0)) % LOTS
    tables = []
    for side in cuts.ordered.sides:
        fold = side.mass.fold
        lot = rng.integers(LOTS, size=len(side)) if fold is None else lot_of_fold[fold]
        sizes = np.diff(side.score.searchsorted(grid), prepend=0, append=len(side))
        key = lot * steps + np.repeat(np.arange(steps), sizes)
        tables.append(np.bincount(key, side.mass.weight, LOTS * steps).reshape(LOTS, steps))
    return np.array(tables)


def _mid_gap(grid: Floats, flagged: Floats, chosen: Ints) -> Ints:
    """For each fold, the cut halfway between the rows on either side of the chosen one, as the
    real choice is."""
    alike = flagged == np.take_along_axis(flagged, chosen[:, None], 1)
    first, last = alike.argmax(axis=1), len(grid) - 1 - alike[:, ::-1].argmax(axis=1)
    middle = grid[np.maximum(first - 1, 0)] / 2 + grid[last] / 2
    return np.asarray(grid.searchsorted(middle).clip(first, last))


def _reached(by_step: Floats) -> Floats:
    return np.cumsum(by_step[..., ::-1], axis=-1)[..., ::-1]


def training_counts(whole: Counts, reached: Floats, share: float) -> Counts:
    """From each side's weight at or above each step, in a `share` of the rows of `whole`."""
    above = reached[:2, ..., 1:]
    blank = np.array([whole.unanswered_positives, whole.unanswered_negatives])[..., None]
    unanswered = np.broadcast_to(blank * share, above.shape)
    return Counts(*above, *(reached[:2, ..., :1] - above), *unanswered)


def fold_choices(
    lots: Floats,
    grid: Floats,
    counted: Callable[[Floats, float], Counts],
    choose: Chooser,
    rng: np.random.Generator,
) -> Ints:
    """(repeats, lots): the first step that is flagged by a cut which was chosen without the lot.

    `lots` is (sums, lots, steps), and its first two sums are the weights of the sides.
    """
    folds, firsts = min(FOLDS, lots.shape[1]), []
    dealt = np.array([rng.permutation(lots.shape[1]) % folds for _ in range(REPEATS)])
    trained_on = (dealt[:, None] != np.arange(folds)[:, None]).reshape(REPEATS * folds, -1)
    sums = trained_on.astype(np.float64) @ np.ascontiguousarray(lots)
    for fold, train in zip(dealt, map(_reached, np.split(sums, REPEATS, axis=1)), strict=True):
        chosen = choose(counted(train, 1 - 1 / folds))
        firsts.append(1 + _mid_gap(grid, train[0, :, 1:] + train[1, :, 1:], chosen)[fold])
    return np.array(firsts)


def held_out(cuts: Cuts, grid: Floats, choose: Chooser, seed: int) -> Floats:
    """The weight of the positives and of the negatives that cross-fitted thresholds flag."""
    rng = generator(seed)
    lots = _lots(cuts, grid, rng)
    lots = lots[:, lots.any(axis=(0, 2))]
    firsts = fold_choices(lots, grid, partial(training_counts, cuts.counts(grid[:1])), choose, rng)
    return np.asarray(
        _reached(lots)[:, np.arange(lots.shape[1]), firsts].sum(axis=(1, 2)) / REPEATS
    )


def moved_to(pairs: Pairs, flagged: Floats) -> Pairs:
    """The table with this much of each side flagged. Every cell gives up the same share, so that
    weights and clusters bear on its intervals as they did before."""
    leaving = np.zeros(len(pairs.truth))
    for truth, wanted in zip((1, 0), flagged.tolist(), strict=True):
        side = pairs.truth == truth
        excess = pairs.mass.weight @ (side & (pairs.pred == 1)) - wanted
        source = side & (pairs.pred == int(excess > 0))
        share = np.nan_to_num(divide(abs(excess), pairs.mass.weight @ source))
        leaving[source] = min(float(share), 1)
    mass, shares = Mass.joined([pairs.mass] * 2), np.append(1 - leaving, leaving)
    other = np.where(pairs.pred == 2, 2, 1 - pairs.pred)
    mass = Mass.of_sums([shares * values for values in mass.sums], mass.fold)
    return Pairs(2, np.tile(pairs.truth, 2), np.append(pairs.pred, other), mass)
