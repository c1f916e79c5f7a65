"""The rows that a challenger fixed and those that it broke, by class and by slice."""

from collections.abc import Mapping, Sequence

import numpy as np

from hitmiss.analysis.slicing.bins import Slicing
from hitmiss.counting.mass import Mass
from hitmiss.counting.sets import LabelSets, entries
from hitmiss.counting.tables import Pairs
from hitmiss.formulas.arrays import Bools, Floats, Ints, divide
from hitmiss.measures.decisions.resampled import differing_rows
from hitmiss.results.comparison import Change, Changes


def _totals(group: Ints, size: int, was: Bools, now: Bools, mass: Mass) -> Floats:
    """(2, size, 4): rows and weight that stayed wrong, were fixed, broke and stayed right."""
    narrow = group.astype(np.min_scalar_type(size * 4))
    cells = mass.grouped(narrow * 4 + (was * np.uint8(2) + now), size * 4)
    return np.reshape([cells.rows, cells.weight], (2, size, 4))


def _listed(totals: Floats) -> list[Change]:
    rows, weight = totals
    wrong, fixed, broken, right = rows.round().astype(np.int64).T.tolist()
    net = np.nan_to_num(divide(weight[:, 1] - weight[:, 2], weight.sum(axis=1))).tolist()
    return [Change(*row) for row in zip(fixed, broken, right, wrong, net, strict=True)]


def _grouped(group: Ints, size: int, was: Bools, now: Bools, mass: Mass) -> list[Change]:
    return _listed(_totals(group, size, was, now, mass))


def _by_label(old: LabelSets, new: LabelSets) -> list[Change]:
    """A label is right on every answered row, but for those where the sets differ in it."""
    slips = (old.truth != old.pred) * np.uint8(1) + (new.truth != new.pred) * np.uint8(2)
    cell, label = entries(slips)
    mass, was, now = old.mass.take(cell), old.answered[cell], new.answered[cell]
    usual = _totals(np.zeros(len(old.mass), np.intp), 1, old.answered, new.answered, old.mass)
    rest = usual - _totals(label, old.classes, was, now, mass)
    was, now = was & (slips.data == 2), now & (slips.data == 1)
    return _listed(rest + _totals(label, old.classes, was, now, mass))


def _whole(was: Bools, now: Bools, mass: Mass) -> Change:
    return _grouped(np.zeros(len(was), np.uint8), 1, was, now, mass)[0]


def _named(names: Sequence[str], changes: Sequence[Change]) -> dict[str, Change]:
    return {name: change for name, change in zip(names, changes, strict=True) if change.rows}


def changes(
    old: Pairs | LabelSets,
    new: Pairs | LabelSets,
    labels: Sequence[str],
    slicings: Mapping[str, Slicing],
) -> Changes:
    was, now, mass = old.right, new.right, old.mass
    if isinstance(old, LabelSets) and isinstance(new, LabelSets):
        classes = _by_label(old, new)
    else:
        classes = _grouped(old.truth, len(labels), was, now, mass)
    slices = {
        column: _named(cut.names, _grouped(cut.codes, len(cut.names), was, now, mass))
        for column, cut in slicings.items()
    }
    differing = round(float(np.einsum("i,i->", differing_rows(old, new), mass.rows)))
    return Changes(_whole(was, now, mass), differing, _named(labels, classes), slices)
