"""Add up a number that each row has, keeping enough to give its mean an interval."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from hitmiss.counting.mass import Mass
from hitmiss.formulas.arrays import Floats, Ints, divide, group_sum

# The powers of the weight w and of the value x in each row of `Sums.moments`.
POWERS = ((1, 1), (2, 1), (2, 2), (3, 0), (3, 1), (3, 2), (3, 3))


def moments(
    values: Floats, cell: Ints | None, cells: int, weight: Floats | None, *, frequency: bool = False
) -> Floats:
    """`Sums.moments` for one block of rows. Blocks add up with `+`, and so do merged cells.

    Without `cell` there is only one. With `frequency`, a weight is a number of identical rows.
    """

    def total(x: Floats, w: Floats | None) -> Floats:
        if cell is None or cells == 1:  # several times faster than counting into one cell
            return np.atleast_1d(x.sum() if w is None else np.einsum("i,i->", x, w))
        return group_sum(cell, x if w is None else x * w, cells)

    square = values * values
    of_value = (np.ones(len(values)), values, square, square * values)
    if weight is None or frequency:
        sums = [total(x, weight) for x in of_value]
        return np.stack([sums[x] for _, x in POWERS])
    of_weight = {1: weight, 2: weight * weight, 3: weight * weight * weight}
    return np.stack([total(of_value[x], of_weight[w]) for w, x in POWERS])


def moments_of_cells(values: Floats | float, mass: Mass) -> Floats:
    """The same for cells whose rows have one value each, and are taken to weigh alike."""
    cube = np.nan_to_num(divide(mass.square, mass.weight)) * mass.square
    of_weight = {1: mass.weight, 2: mass.square, 3: cube}
    return np.stack([of_weight[w] * values**x for w, x in POWERS])


def scaled(sums: Floats, *, weights: Floats | float = 1, values: Floats | float = 1) -> Floats:
    """The moments, had each cell's weights or values been so many times as large."""
    return np.stack(
        [own * weights**w * values**x for own, (w, x) in zip(sums, POWERS, strict=True)]
    )


def reweighed(mass: Mass, factor: Floats) -> Mass:
    """With sampling weights that are `factor` times each cell's own."""
    amounts = {role: scaled(own, weights=factor) for role, own in mass.amounts.items()}
    return Mass(mass.rows, mass.weight * factor, mass.square * factor**2, True, mass.fold, amounts)


def with_amounts(
    mass: Mass, amounts: Mapping[str, Floats], weight: Floats | None, cell: Ints | None = None
) -> Mass:
    """With the moments of the amounts of its rows, which lie in `cell` or are a cell each."""
    if not amounts:
        return mass
    cell = np.arange(len(mass)) if cell is None else cell
    add = partial(moments, cell=cell, cells=len(mass), weight=weight, frequency=not mass.weighted)
    return mass.holding({role: add(values) for role, values in amounts.items()})
