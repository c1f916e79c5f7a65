"""Cuts of scores whose rows each have their own cost of a mistake."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hitmiss.counting.cells import number_cells
from hitmiss.counting.mass import Mass
from hitmiss.counting.sums import with_amounts
from hitmiss.counting.tables import Pairs, Prices, Scored
from hitmiss.formulas.arrays import Floats, Ints, divide, group_sum
from hitmiss.formulas.counts import Counts
from hitmiss.stats.crossfit import LOTS, REPEATS, Chooser, fold_choices, training_counts
from hitmiss.stats.cuts import Cuts, Steps
from hitmiss.stats.design import generator


@dataclass(frozen=True)
class PricedCounts(Counts):
    """With the mean cost of a false alarm and of a miss, at each cut."""

    false_alarm: Floats
    miss: Floats

    @classmethod
    def paying(cls, counts: Counts, false_alarms: Floats, misses: Floats) -> "PricedCounts":
        """From the totals."""
        means = divide(false_alarms, counts.not_cleared), divide(misses, counts.missed)
        return cls(*counts.cells(), *map(np.nan_to_num, means))


def _portions(mass: Mass, share: Floats) -> Mass:
    """A share of each cell, and then the rest of each."""
    both, shares = Mass.joined([mass, mass]), np.append(share, 1 - share)
    amounts = {role: shares * own for role, own in both.amounts.items()}
    return Mass.of_sums([shares * own for own in both.sums], both.fold).holding(amounts)


@dataclass(frozen=True)
class PricedCuts(Cuts):
    """The mass of its tables holds the amounts, and so does that of the rows without a score."""

    rows: Scored  # a cell is one row
    amounts: Mapping[str, Floats]  # by role, for each row
    prices: Prices

    def price(self, side: int) -> Floats | float:
        """What each row would cost as a false alarm (0), or as a miss (1)."""
        price = self.prices.sides[side]
        return self.amounts[self.prices.columns[side]] if price is None else price

    @cached_property
    def _at_stake(self) -> Floats:
        return np.where(self.rows.hit, self.price(1), self.price(0)) * self.rows.mass.weight

    @cached_property
    def _unscored_cost(self) -> Floats:
        """Of the negatives and of the positives, which pay at every cut."""
        hit, mass = self.unscored.hit, self.unscored.mass
        each = (
            mass.amounts[self.prices.columns[side]][0] if price is None else price * mass.weight
            for side, price in enumerate(self.prices.sides)
        )
        return np.array([own[hit == side].sum() for side, own in enumerate(each)])

    @cached_property
    def _running(self) -> tuple[Floats, Floats, Floats]:
        """The sorted scores; the cost of flagging from each on, and of missing all below it."""
        order = np.argsort(self.rows.score, kind="stable")
        stake, hit = self._at_stake[order], self.rows.hit[order]
        above = np.append(np.cumsum((stake * ~hit)[::-1])[::-1], 0)
        return self.rows.score[order], above, np.append(0, np.cumsum(stake * hit))

    def counts(self, cuts: Floats) -> PricedCounts:
        scores, above, below = self._running
        at, blank = scores.searchsorted(cuts), self._unscored_cost
        return PricedCounts.paying(super().counts(cuts), above[at] + blank[0], below[at] + blank[1])

    def steps(self, cuts: Floats) -> Steps:
        return self._by(cuts.searchsorted(self.rows.score, "right"))

    def _by(self, step: Ints) -> Steps:
        """The rows in cells by side, fold and a number from 0; and then those without a score."""
        hit, mass, blank = self.rows.hit, self.rows.mass, self.unscored
        keys = [hit.view(np.uint8), step, *([] if mass.fold is None else [mass.fold])]
        cell, sample = number_cells([(key, int(key.max(initial=0)) + 1) for key in keys])
        cells = mass.grouped(cell, len(sample), None if mass.fold is None else mass.fold[sample])
        cells = with_amounts(cells, self.amounts, None if mass.uniform else mass.weight, cell)
        hit, step = np.append(hit[sample], blank.hit), np.append(step[sample], blank.step)
        return Steps(hit, step, Mass.joined([cells, blank.mass]), blank.adjusted)

    def times_flagged(self, grid: Floats, choose: Chooser, seed: int) -> Ints:
        """For each row: in how many repeats a cut that was chosen without it flags it.

        The folds follow from the seed alone, so two ways to rank the same rows can be paired.
        """
        rng, hit, fold = generator(seed), self.rows.hit, self.rows.mass.fold
        if fold is None:
            lot = rng.permutation(len(hit)) % LOTS
        else:
            clusters, place = np.unique(fold, return_inverse=True)
            lot = rng.permutation(len(clusters))[place] % LOTS
        step, shape = grid.searchsorted(self.rows.score, "right"), (lot.max() + 1, len(grid) + 1)
        sums = [x * side for x in (self.rows.mass.weight, self._at_stake) for side in (hit, ~hit)]
        lots = np.array([group_sum(lot * shape[1] + step, x, shape[0] * shape[1]) for x in sums])
        whole, blank = self.counts(grid[:1]), self._unscored_cost

        def counted(reached: Floats, share: float) -> Counts:
            missed = np.maximum(reached[2, :, :1] - reached[2, :, 1:], 0) + share * blank[1]
            alarms = reached[3, :, 1:] + share * blank[0]
            return PricedCounts.paying(training_counts(whole, reached, share), alarms, missed)

        firsts = fold_choices(lots.reshape(4, *shape), grid, counted, choose, rng)
        return np.asarray((np.arange(shape[1]) >= firsts[..., None]).sum(axis=0)[lot, step])

    def expected_pairs(self, times: Ints) -> Pairs:
        """Each row flagged as often as it was when held out."""
        cells = self._by(times)
        return self._split(cells, cells.step / REPEATS, 1)

    def paired(self, old: Ints, new: Ints) -> tuple[Pairs, Pairs]:
        """From two rules' `times_flagged`: tables that differ where the rules do, cell by cell."""
        cells = self._by(new - old + REPEATS)
        more = (cells.step - REPEATS) / REPEATS
        return self._split(cells, abs(more), more < 0), self._split(cells, abs(more), more > 0)

    def _split(self, cells: Steps, share: Floats, pred: np.ndarray | int) -> Pairs:
        """A share of each cell with scores gets `pred`, and the rest is not flagged."""
        blank, truth = cells.step < 0, np.tile(cells.hit.astype(np.intp), 2)
        preds = np.append(np.where(blank, 2, pred), 2 * blank)
        return Pairs(2, truth, preds, _portions(cells.mass, share * ~blank), cells.adjusted)
