"""Finding which rows fall in the same cell, and joining coded columns."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from hitmiss.counting.blocks import blocks
from hitmiss.counting.mass import Mass
from hitmiss.counting.rows import Coded, Value
from hitmiss.formulas.arrays import Ints


def _dense(key: Ints, size: int) -> tuple[Ints, Ints]:
    """Keys renumbered from 0 without gaps, in the same order; and a row that has each."""
    if size > max(4 * len(key), 1024):
        distinct, numbers = np.unique(key, return_inverse=True)
        sample = np.empty(len(distinct), np.intp)
        sample[numbers] = np.arange(len(key))
        return numbers.astype(np.min_scalar_type(len(sample))), sample
    row = np.full(size, -1)
    for block in blocks(len(key)):
        row[key[block]] = np.arange(block.start, block.stop)
    seen = np.flatnonzero(row >= 0)
    numbers = np.empty(size, np.min_scalar_type(len(seen)))
    numbers[seen] = np.arange(len(seen), dtype=numbers.dtype)
    cell = np.empty(len(key), numbers.dtype)
    for block in blocks(len(key)):  # at once, the keys would be widened to eight bytes a row
        numbers.take(key[block], out=cell[block], mode="wrap")
    return cell, row[seen]


def number_cells(keys: Sequence[tuple[Ints, int]]) -> tuple[Ints, Ints]:
    """Each row's cell, and one row of each cell. `keys` are codes, each with its upper bound.

    Cells are in the order of their keys.
    """
    most = math.prod(max(int(bound), 1) for _, bound in keys)
    kind = np.min_scalar_type(-min(most, 2**62) - 1)
    combined, size = keys[0][0].astype(kind), keys[0][1]
    for codes, bound in keys[1:]:
        if size * bound >= 2**62:
            numbers, sample = _dense(combined, size)
            combined, size = numbers.astype(kind), len(sample)
        combined *= int(bound)
        np.add(combined, codes, out=combined, dtype=kind, casting="unsafe")
        size *= bound
    return _dense(combined, size)


def pruned(column: Coded) -> Coded:
    """The column without its unused values."""
    codes, sample = _dense(column.codes, len(column.values))
    values = column.values
    if len(sample) < len(values):
        values = tuple(map(values.__getitem__, column.codes[sample].tolist()))
    return Coded(codes.astype(np.intp), values)


def concatenate(columns: Sequence[Coded]) -> Coded:
    """Columns end to end. Values are sorted, so that the order of the columns leaves no trace."""
    # Unlike a set, this keeps the runs that are in order already, which makes sorting quick.
    distinct = dict.fromkeys(chain.from_iterable(column.values for column in columns))
    values: list[Value] = [None] * (None in distinct)
    values += sorted(value for value in distinct if isinstance(value, str))
    values += sorted(value for value in distinct if isinstance(value, tuple))
    index = {value: code for code, value in enumerate(values)}
    codes, done = np.empty(sum(len(column.codes) for column in columns), np.intp), 0
    for column in columns:
        codes[done : (done := done + len(column.codes))] = column.translate(index)
    return Coded(codes, tuple(values))


def merge_alike(mass: Mass, keys: Sequence[tuple[Ints, int]]) -> tuple[Mass, Ints]:
    """The mass of the cells that share their keys and their fold, and one old cell of each."""
    fold = mass.fold
    folds = [] if fold is None else [(fold, int(fold.max(initial=0)) + 1)]
    cell, sample = number_cells([*keys, *folds])
    return mass.grouped(cell, len(sample), None if fold is None else fold[sample]), sample
