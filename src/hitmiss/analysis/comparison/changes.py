"""The rows that a challenger fixed and those that it broke, by class and by slice."""

from collections.abc import Mapping, Sequence

import numpy as np

from hitmiss.analysis.slicing.bins import Slicing
from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import LabelSets, Pairs
from hitmiss.formulas.arrays import Bools, Ints, divide
from hitmiss.measures.decisions.resampled import differing_rows
from hitmiss.results.comparison import Change, Changes


def _grouped(group: Ints, size: int, was: Bools, now: Bools, mass: Mass) -> list[Change]:
    cells = mass.grouped(group.astype(np.intp) * 4 + (was * np.uint8(2) + now), size * 4)
    wrong, fixed, broken, right = cells.rows.reshape(size, 4).round().astype(np.int64).T.tolist()
    weight = cells.weight.reshape(size, 4)
    net = np.nan_to_num(divide(weight[:, 1] - weight[:, 2], weight.sum(axis=1))).tolist()
    return [Change(*row) for row in zip(fixed, broken, right, wrong, net, strict=True)]


def _whole(was: Bools, now: Bools, mass: Mass) -> Change:
    return _grouped(np.zeros(len(was), np.intp), 1, was, now, mass)[0]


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
        before, after = (((t.truth == t.pred) & t.answered[:, None]).T for t in (old, new))
        classes = [_whole(*pair, mass) for pair in zip(before, after, strict=True)]
    else:
        classes = _grouped(old.truth.astype(np.intp), len(labels), was, now, mass)
    slices = {
        column: _named(cut.names, _grouped(cut.codes, len(cut.names), was, now, mass))
        for column, cut in slicings.items()
    }
    differing = round(float(np.einsum("i,i->", differing_rows(old, new), mass.rows)))
    return Changes(_whole(was, now, mass), differing, _named(labels, classes), slices)
