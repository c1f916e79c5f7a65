"""Checks on scores that were bound to classes by position.

They read every row, after merging. They may stop a run, and never change a binding: to choose the
order that agrees best would flatter the model.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.rows import Settings
from hitmiss.counting.scores import ScoreRows
from hitmiss.errors import InputError, listed
from hitmiss.formulas.arrays import Bools, Floats, Ints
from hitmiss.schema.columns.ranked import LEAST_ROWS, ranked_scores, runs_high_to_low
from hitmiss.schema.spelling import as_number, in_order

NEARLY_ALL = 0.97  # ties and rounding may move the highest score of the rest
FALSE_ALARMS = 1e-3
LEAST_GAIN = 0.1  # in the share of a class's rows whose highest score is its own
SMALL_CLASS = 20  # a class with fewer rows has less say
MOST_CLASSES = 2000  # the checks use a dense table of classes by columns


class ContradictionError(InputError):
    """In no order of their columns are these the scores behind the predictions."""


@dataclass(frozen=True)
class Positions:
    """Scores and the classes of their cells. A cell without a class has -1."""

    rows: ScoreRows
    labels: Sequence[str]
    columns: Sequence[int]  # by class
    truth: Ints
    pred: Ints | None
    settings: Settings

    def winners(self, classes: Ints, relative: bool = False) -> Floats:
        """Rows by class, and by the class that has their highest score.

        With `relative`, probabilities are divided by their column's mean, so that a rare class
        can have the highest.
        """
        size, values = len(self.labels), self.rows.values
        counts = self.rows.weight if self.settings.weights == "frequency" else None
        scale = None
        if relative and (extent := self.rows.extent()).low >= 0 and extent.high < 1e100:
            scale = 1 / np.maximum(np.einsum("ij->j", values) / len(values), 1e-100)
        pairs = np.empty(len(values), np.intp)
        for block in self.rows.blocks():
            scores = values[block] if scale is None else values[block] * scale
            highest = scores[:, 1] > scores[:, 0] if size == 2 else scores.argmax(axis=1)
            pairs[block] = (classes[self.rows.cell[block]] + 1) * size + highest
        table = np.bincount(pairs, counts, (size + 1) * size).reshape(-1, size)
        return table[1:, list(self.columns)].astype(np.float64)

    def order(self, owner: Ints) -> list[str]:
        """The classes by column, if each had the column that its `owner` has now."""
        return [self.labels[at] for at in np.argsort(np.asarray(self.columns)[owner]).tolist()]


def check_order(scores: Positions) -> None:
    """Stop if the predictions or the truth plainly show another order of the columns."""
    settings, size = scores.settings, len(scores.labels)
    if not (_by_position(scores) and size <= MOST_CLASSES):
        return
    confirmed = np.zeros(size, bool)
    if scores.pred is not None:
        confirmed = _check_predictions(scores, scores.winners(scores.pred))
    if confirmed.all():
        return
    table = scores.winners(scores.truth, relative=True)
    if size == 3 and settings.scores[0] is None and _are_votes(scores):
        raise ContradictionError(
            "the truth plainly fits these scores as margins of pairs of classes, which a "
            "one-against-one SVM gives.\nThey are not the classes' scores: leave them out, and "
            f"give {option('pred')}."
        )
    owner = next((o for o in _sorted_orders(scores) if _is_better(table, o, 2)), None)
    if owner is None and settings.labels is None and settings.scores[0] is None:
        owner = _better_order(table, ~confirmed)
    if owner is not None:
        raise _other_order(scores, "the truth plainly fits scores", owner)


def _by_position(scores: Positions) -> bool:
    """Whether no word says whose column each is. A number in a name may be only a place."""
    names = scores.settings.scores
    if names[0] is None:
        return True
    if set(names) == set(scores.labels):
        return False
    numbered = all(as_number(label) is not None for label in scores.labels)
    if numbered:  # p_2 is of the class "10" if the model sorted its classes as text
        places = all(name and name.endswith(str(at)) for at, name in enumerate(names))
        return places and sorted(scores.labels) != in_order(scores.labels)
    pairs = zip(scores.labels, scores.columns, strict=True)
    named = any(label.casefold() in (names[at] or "").casefold() for label, at in pairs)
    return scores.settings.labels is not None and not named


def _check_predictions(scores: Positions, table: Floats) -> Bools:
    """Gives the classes that are predicted where their own column is the highest."""
    own, rows, usual = np.arange(len(table)), table.sum(axis=1), table.argmax(axis=1)
    predicted = rows > 0
    if rows.sum() < LEAST_ROWS or predicted.sum() < 2:
        return np.zeros(len(table), bool)
    if len(table) > 2 and _is_ranked(scores.rows):
        raise ranked_scores("each row's scores")
    distinct = len(set(usual[predicted].tolist())) == predicted.sum()
    moved = rows[predicted & (usual != own)].sum()
    if distinct and moved >= LEAST_ROWS / 2 and table[own, usual].sum() >= NEARLY_ALL * rows.sum():
        usual[~predicted] = np.setdiff1d(own, usual[predicted])
        raise _other_order(scores, "the predictions show scores", usual, (~predicted).sum() < 2)
    if _better_order(table, predicted) is not None:
        raise ContradictionError(
            "the scores contradict the predictions: the class that was predicted does not tend to "
            "have the highest score in its own column.\nMargins of pairs of classes, as from a "
            "one-against-one SVM, are not the classes' scores: leave them out. If the columns are "
            f"only in another order, give it with {option('score_labels')}."
        )
    return np.asarray(predicted & (table[own, own] >= NEARLY_ALL * rows))


def _are_votes(scores: Positions) -> bool:
    """Whether three columns tell the truth far better as the contests 0-1, 0-2 and 1-2."""
    rows = scores.rows
    if rows.values.min() >= 0:
        return False
    truth, won = scores.truth[rows.cell], rows.values > 0
    votes = np.where(won[:, 0] & won[:, 1], 0, np.where(won[:, 2] & ~won[:, 0], 1, 2))
    voted, highest = (
        np.trace(_excess(np.bincount(3 * truth + called, None, 9).reshape(3, 3).astype(float)))
        for called in (votes, np.argsort(scores.columns)[rows.values.argmax(axis=1)])
    )
    luck = math.sqrt(-2 * math.log(FALSE_ALARMS) * len(truth))
    return bool(voted - highest > max(LEAST_GAIN * len(truth), luck))


def _is_ranked(rows: ScoreRows) -> bool:
    return all(runs_high_to_low(rows.values[block]) for block in rows.blocks())


def _sorted_orders(scores: Positions) -> Iterator[Ints]:
    """The orders in which scikit-learn has the classes, if they are numbers or if they are text."""
    holder = np.argsort(scores.columns)
    for order in (in_order(scores.labels), sorted(scores.labels)):
        column = {label: at for at, label in enumerate(order)}
        yield holder[[column[label] for label in scores.labels]]


def _excess(table: Floats) -> Floats:
    """How many more of a class's rows each column wins than it would if classes were alike."""
    rows = table.sum(axis=1)
    return np.asarray(table - np.outer(rows, table.sum(axis=0) / max(rows.sum(), 1)))


def _fits_better(table: Floats, moved: Ints, to: Ints, tried: float) -> bool:
    """Whether these classes gain much by other columns, and not by luck among `tried` orders.

    A row adds between -1 and 1 times its weight to the gain, so Hoeffding's inequality (1963)
    bounds the chance of it. Rows are weighed alike, and then classes are.
    """
    rows, shares = table[moved].sum(axis=1), table.sum(axis=0) / max(table.sum(), 1)
    gains = table[moved, to] - table[moved, moved] - rows * (shares[to] - shares[moved])
    surprise = math.log(2 * tried) - math.log(FALSE_ALARMS)
    return any(
        gains @ weight > max(LEAST_GAIN * rows @ weight, math.sqrt(2 * surprise * rows @ weight**2))
        for weight in (np.ones(len(rows)), 1 / np.maximum(rows, SMALL_CLASS))
    )


def _is_better(table: Floats, owner: Ints, tried: float | None = None) -> bool:
    """Without `tried`, the order was the best of all that move as many classes."""
    moved = np.flatnonzero(owner != np.arange(len(owner)))
    return _fits_better(table, moved, owner[moved], tried or math.perm(len(owner), len(moved)))


def _better_order(table: Floats, movable: Bools) -> Ints | None:
    """The best of all orders, less the exchanges that could be luck; None if none is left."""
    size, own = len(table), np.arange(len(table))
    excess = _excess(table) / np.maximum(table.sum(axis=1), SMALL_CLASS)[:, None]
    if not (excess.max(axis=1) > excess[own, own] + LEAST_GAIN)[movable].any():
        return None
    from scipy.optimize import linear_sum_assignment

    free = np.flatnonzero(movable | ~table.any(axis=1))
    best, kept = own.copy(), own.copy()
    best[free] = free[linear_sum_assignment(excess[np.ix_(free, free)], maximize=True)[1]]
    if _is_better(table, best):
        return best
    # A few exchanged classes must not be lost among many that are noise.
    for cycle in map(np.array, _cycles(best)):
        if _fits_better(table, cycle, best[cycle], math.perm(size, len(cycle))):
            kept[cycle] = best[cycle]
    return None if (kept == own).all() else kept


def _cycles(order: Ints) -> Iterator[list[int]]:
    left = {at: to for at, to in enumerate(order.tolist()) if at != to}
    while left:
        cycle = [next(iter(left))]
        while (following := left.pop(cycle[-1])) != cycle[0]:
            cycle.append(following)
        yield cycle


def _other_order(scores: Positions, evidence: str, owner: Ints, whole: bool = True) -> InputError:
    found, assumed = scores.order(owner), scores.order(np.arange(len(owner)))
    plain = whole and len(found) <= 100 and all(f.isprintable() and "," not in f for f in found)
    declared = scores.settings.labels is not None
    name = "score_labels" if declared or scores.settings.scores[0] else "labels"
    source = f"that of {option('labels')}" if declared else "that of the sorted classes"
    shown = f"the order {listed(found)}" if whole else "another order"
    return InputError(
        f"{evidence} in {shown}, not in {source} ({listed(assumed)}).\n"
        "Check the model's own order of classes, and give it with "
        f"{option(name, ','.join(found) if plain else None)}."
    )
