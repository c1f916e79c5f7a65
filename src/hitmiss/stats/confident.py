"""Confident learning (Northcutt, Jiang and Chuang 2021): which given labels the scores contradict.

A class's threshold is the mean probability that its own rows give it. A row confidently belongs to
the likeliest class whose threshold it reaches. The confident joint counts those rows by given and
confident class. Scaled up to each given class's size, it estimates the wrong labels of each pair.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hitmiss.counting.blocks import BLOCK, row_blocks
from hitmiss.counting.mass import Mass
from hitmiss.formulas.arrays import Bools, Floats, Ints, divide, group_sum
from hitmiss.stats import design
from hitmiss.stats.proportions import mean_share, wilson

ROUNDING = 1e-9  # a mean of equal probabilities may come out just above them
SLACK = 0.05  # rounded probabilities may add up to a little more than 1
TIE_BREAK = 1e-12
# The thresholds come from the sample too. In simulations that added up to this much to a variance.
THRESHOLD_NOISE = 1.4


class Disputes(NamedTuple):
    """Rows whose likeliest class is not the given one."""

    row: Ints
    given: Ints
    suggested: Ints
    given_probability: Floats
    suggested_probability: Floats

    @classmethod
    def joined(cls, parts: Sequence["Disputes"]) -> "Disputes":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, index: Ints | Bools | slice) -> "Disputes":
        return Disputes._make(column[index] for column in self)

    @property
    def support(self) -> Floats:
        """For the given label: its probability and, where that ties, the rival's."""
        return self.given_probability - TIE_BREAK * self.suggested_probability


def own_probability(probabilities: Floats, given: Ints) -> Floats:
    return np.asarray(probabilities[np.arange(len(given)), given])


def judge(probabilities: Floats, given: Ints, thresholds: Floats) -> tuple[Ints, Disputes]:
    """Each row's confident class, or the number of classes if it has none; and the disputed rows.

    A class without rows has an infinite threshold, and is never suggested.
    """
    found, disputes = [], []
    for block in list(row_blocks(probabilities.shape, 4 * BLOCK)) or [slice(0, 0)]:
        confident, own = _judge_block(probabilities[block], given[block], thresholds - ROUNDING)
        found.append(confident)
        disputes.append(own._replace(row=own.row + block.start))
    return np.concatenate(found), Disputes.joined(disputes)


def _judge_block(probabilities: Floats, given: Ints, thresholds: Floats) -> tuple[Ints, Disputes]:
    size = len(thresholds)
    own = own_probability(probabilities, given)
    confident = np.where(own >= thresholds[given], given, size)
    # Most rows leave too little for any other class to lead, or to reach its threshold.
    settled = np.maximum(0.5, np.minimum(thresholds, 1 - thresholds.min())) + SLACK
    rows = np.flatnonzero(own < settled[given])
    scores, own = probabilities.take(rows, 0), own[rows]
    scores[:, np.isinf(thresholds)] = -1
    best = scores.argmax(axis=1)
    highest = own_probability(scores, best)
    led = highest > own
    best = np.where(led, best, given[rows])  # a tie is no evidence against the label
    confident[rows] = best
    unsure = highest < thresholds[best]
    confident[rows[unsure]] = size
    short = np.flatnonzero(unsure & (highest >= thresholds.min()))  # another may yet reach its own
    scores = scores.take(short, 0)
    scores *= scores >= thresholds
    reached = scores.argmax(axis=1)
    confident[rows[short]] = np.where(own_probability(scores, reached) > 0, reached, size)
    return confident, Disputes(rows, given[rows], best, own, highest).take(led)


class Joint(NamedTuple):
    """The confident joint, as the cells that have rows. Several may be of one pair."""

    size: int  # the number of classes, which as a confident class stands for none
    given: Ints
    confident: Ints
    mass: Mass

    @property
    def confident_share(self) -> Floats:
        """Of each given class. It is 1 for a class without rows."""
        weight = self.mass.weight
        kinds = np.array([weight * (self.confident < self.size), weight])
        return np.nan_to_num(divide(*group_sum(self.given, kinds, self.size)), nan=1)

    def wrong(self) -> tuple[Ints, Floats]:
        """Pairs, in order, as `given * size + true`; and the weight of wrong labels in each."""
        off = (self.confident != self.given) & (self.confident < self.size) & (self.mass.weight > 0)
        given = self.given[off]
        pairs, cell = np.unique(given * self.size + self.confident[off], return_inverse=True)
        scaled = self.mass.weight[off] / self.confident_share[given]
        return pairs, group_sum(cell, scaled, len(pairs))


def _stable_order(codes: Ints) -> Ints:
    """NumPy sorts narrow integers by radix, which is several times faster."""
    return np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")


def _midpoints(group: Ints, weight: Floats) -> Floats:
    """How far into its group the middle of each entry lies. Groups are consecutive."""
    before = np.cumsum(weight) - weight
    starts = np.maximum.accumulate(np.where(np.diff(group, prepend=-1) != 0, before, 0))
    return np.asarray(before - starts + weight / 2)


def doubted(disputes: Disputes, weight: Floats, joint: Joint) -> Bools:
    """The least supported rows of each pair, as many as the joint estimates to be wrong.

    No pair has more than its disputed rows, and each class's total is rounded by largest
    remainder. Equal rows go in or stay out together, so that their order decides nothing.
    """
    pairs, wrong = joint.wrong()
    if not (len(pairs) and len(weight)):
        return np.zeros(len(weight), bool)
    unit = joint.mass.weight.sum() / joint.mass.rows.sum()
    weight, wrong = weight / unit, wrong / unit
    pair, support = disputes.given * joint.size + disputes.suggested, disputes.support
    order = np.argsort(support)
    order = order[_stable_order(pair[order])]
    pair, support = pair[order], support[order]
    first = np.append(True, (pair[1:] != pair[:-1]) | (support[1:] != support[:-1]))
    equals = np.cumsum(first) - 1
    pair, support, weight = pair[first], support[first], group_sum(equals, weight[order], 0)

    place = pairs.searchsorted(pair).clip(max=len(pairs) - 1)
    quota = np.where(pairs[place] == pair, wrong[place], 0)
    excess = np.round(_midpoints(pair, weight) - quota, 6)
    given = pair // joint.size
    # Pairs with the same count tie, and then the less supported row goes first.
    turn = np.argsort(excess + 1e-7 * support, kind="stable")
    turn = turn[_stable_order(given[turn])]
    disputed = group_sum(place, weight * (quota > 0), len(pairs))
    total = group_sum(pairs // joint.size, np.minimum(wrong, disputed), joint.size)[given[turn]]
    taken, chosen = np.empty(len(turn), bool), np.empty(len(order), bool)
    taken[turn] = np.round(_midpoints(given[turn], weight[turn]) - total, 6) <= 0
    chosen[order] = taken[equals]
    return chosen


def trials(part: Mass, whole: Mass, confidence: float) -> Floats:
    """The independent rows that the share `part` of `whole` is worth, at each end of its interval.

    Both have one cell for each fold. It is NaN where there can be no interval.
    """
    if design.withheld(whole) or not whole.weight.any():
        return np.full(2, np.nan)
    if whole.plain:
        return np.full(2, whole.weight.sum())
    rest = Mass.of_sums(np.subtract(whole.sums, part.sums).clip(0), whole.fold)
    values = np.repeat([1.0, 0.0], len(whole))
    return mean_share(values, Mass.joined([part, rest]), confidence).sizes()


def bounds(share: Floats, sizes: Floats, confident: Floats, confidence: float) -> Floats:
    """Wilson's lower and upper ends, from the `trials` of each share, which are a row each.

    Only the `confident` share of the rows decided how many are doubted, so only they count.
    """
    sizes = sizes.T * confident / THRESHOLD_NOISE
    low, high = wilson(share * sizes, sizes, confidence)
    return np.array([np.minimum(low[0], share), np.maximum(high[1], share)])
