"""Array types, and the arithmetic that formulas share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def divide(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """top / bottom, and NaN wherever bottom is 0."""
    return np.asarray(top / np.where(np.equal(bottom, 0), np.nan, bottom), dtype=np.float64)


def dot(weight: Floats, values: NDArray[Any]) -> Any:
    """`weight @ values`, for a vector of values, on this thread alone.

    BLAS would wake its own threads, which a busy machine keeps waiting and which then spin.
    """
    return np.einsum("...i,i->...", weight, values)


class Ratio(NamedTuple):
    """A quotient kept apart, because an interval needs to know how many trials lie behind it."""

    top: Floats
    bottom: Floats

    @property
    def value(self) -> Floats:
        return divide(self.top, self.bottom)


def others(values: Floats) -> Floats:
    """For each entry of the last axis, the sum of the rest.

    Subtracting from the total would lose a count of 3 beside one of 1e16.
    """
    rest = np.zeros(values.shape)
    np.add.accumulate(values[..., :-1], -1, out=rest[..., 1:])
    rest[..., -2::-1] += np.add.accumulate(values[..., :0:-1], -1)
    return rest


def by_column(matrix: NDArray[Any]) -> NDArray[Any]:
    """A narrow matrix laid out by column, since NumPy is slow along a short run of memory."""
    return np.asfortranarray(matrix) if matrix.shape[1] < 64 else matrix


def count_true(marks: Bools, axis: int) -> Ints:
    """`marks.sum(axis)`, added up in the narrowest integers that can hold it."""
    narrow = np.min_scalar_type(marks.shape[axis])
    return np.asarray(np.add.reduce(marks, axis, narrow), np.intp)


def group_sum(group: Ints, values: Floats, size: int) -> Floats:
    """Add up the last axis of `values` by group, keeping any leading axes."""
    if values.ndim == 1:
        return np.bincount(group, values, size).astype(np.float64, copy=False)
    batch = int(np.prod(values.shape[:-1]))
    index = (np.arange(batch)[:, None] * size + group).ravel()
    sums = np.bincount(index, values.ravel(), batch * size).astype(np.float64, copy=False)
    return sums.reshape(*values.shape[:-1], size)
