"""The costs that the user gave, in terms of the settled classes."""

from functools import lru_cache

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.rows import COST_ROLES, CostEntry
from hitmiss.counting.tables import Prices
from hitmiss.errors import InputError, counted, listed, nearest, quoted
from hitmiss.formulas.arrays import Floats
from hitmiss.meaning.settled import Meaning
from hitmiss.schema.cost_matrix import ANY, MOST_CLASSES
from hitmiss.schema.spelling import in_order, match


def prices_of(meaning: Meaning) -> Prices:
    settings, labels = meaning.settings, meaning.labels
    if settings.cost_matrix:
        places = _places(settings.cost_matrix, meaning)
        return Prices(matrix=_matrix(settings.cost_matrix, labels, tuple(places.items())))
    fixed = dict(settings.costs)
    false_alarm, miss = (fixed.get(r, None if r in settings.further else 1.0) for r in COST_ROLES)
    return Prices((false_alarm, miss))


def _places(entries: tuple[CostEntry, ...], meaning: Meaning) -> dict[str | int, int]:
    """The class of each name in a matrix. A bare array follows the listed or the sorted classes."""
    settings, labels = meaning.settings, meaning.labels
    names = {name for entry in entries for name in entry[:2]}
    if len(labels) > MOST_CLASSES:
        raise InputError(
            f"there are {len(labels):,} classes, and a cost matrix may have {MOST_CLASSES:,}.\n"
            f"Leave out {option('cost_matrix')}."
        )
    if 0 in names:
        if len(names) != len(labels):
            raise InputError(
                f"the cost matrix has {counted(len(names), 'row')}, and the classes are "
                f"{listed(labels)}.\nList the class of each row with {option('labels')}."
            )
        order = labels if settings.labels or settings.class_names else in_order(labels)
        return {at: labels.index(label) for at, label in enumerate(order)}
    texts, named = sorted(map(str, names - {ANY})), dict(settings.class_names)
    found = match([named.get(text, text) for text in texts] + texts, labels, settings.exact_labels)
    places = {text: found.get(text, found.get(named.get(text, text), -1)) for text in texts}
    for text in texts if ANY in names else ():  # a slip would silently get the usual cost
        if places[text] < 0:
            raise InputError(
                f"the cost matrix names {quoted(text)}, which is no class here.\n"
                f"{nearest(text, labels)} A class without rows goes in {option('labels')}."
            )
    return {text: place for text, place in places.items() if place >= 0}


@lru_cache(maxsize=4)  # every slice asks
def _matrix(
    entries: tuple[CostEntry, ...],
    labels: tuple[str, ...],
    places: tuple[tuple[str | int, int], ...],
) -> Floats:
    """A pair's own entry stands; then one for its row or column; then that for any mistake."""
    size = len(labels)
    index = dict(places) | {ANY: size}
    given = np.full((size + 1, size + 1), np.nan)
    for true, pred, cost in entries:
        if true in index and pred in index:
            if abs(given[index[true], index[pred]] - cost) > 0:
                raise InputError(
                    f"the cost of taking {quoted(str(true))} for {quoted(str(pred))} is given "
                    "twice, in different spellings.\nKeep one of the two."
                )
            given[index[true], index[pred]] = cost
    own, row, column = given[:-1, :-1], given[:-1, -1:], given[-1:, :-1]
    np.fill_diagonal(own, np.nan_to_num(own.diagonal()))
    usual = np.where(np.isnan(either := np.fmax(row, column)), given[-1, -1], either)
    matrix = np.where(np.isnan(own), usual, own)
    problems = {"is missing": np.isnan(matrix)}
    problems["is set by two entries with *"] = np.isnan(own) & (abs(row - column) > 0)
    for problem, cells in problems.items():
        for true, pred in np.argwhere(cells)[:1].tolist():
            raise InputError(
                f"the cost of taking {quoted(labels[true])} for {quoted(labels[pred])} {problem}.\n"
                "Give that pair its own entry in the cost matrix."
                + " '* as *=1' covers all the others."
                * bool(np.isnan(matrix).any())
            )
    return matrix
