"""Turn a column of labels into codes 0, 1, 2... in the labels' sorted order."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hitmiss.counting.blocks import BLOCK, blocks, in_parts
from hitmiss.formulas.arrays import Bools, Ints

Array = NDArray[Any]


@dataclass(frozen=True)
class Labels:
    """A column whose slices are codes. They are made a block at a time, which saves a copy."""

    keys: Array  # whole numbers, of any dtype
    classes: Array  # sorted and distinct
    low: int = 0  # the key that stands first
    table: Ints | None = None  # the code of each key, where that is not just its place
    tight: bool = False  # every class is known to occur

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, block: slice) -> Ints:
        places: Ints = self.keys[block].astype(np.intp, copy=False)
        if self.low:
            places = places - self.low
        return places if self.table is None else self.table.take(places)

    def recoded(self, table: Ints, classes: Array, tight: bool = False) -> "Labels":
        """The same rows, with code i turned into `table[i]`."""
        if self.table is not None:
            table = table[self.table]
        if (np.diff(table) == 1).all():
            return Labels(self.keys, classes, self.low - int(table[0]), None, tight)
        return Labels(self.keys, classes, self.low, table, tight)

    def tightened(self) -> "Labels":
        """Without the classes that no row has."""
        if self.tight:
            return self
        seen = np.zeros(len(self.classes), np.bool_)
        for block in blocks(len(self), BLOCK // 16):
            seen[self[block]] = True
            if seen.all():
                return Labels(self.keys, self.classes, self.low, self.table, tight=True)
        return self.recoded(np.maximum(np.cumsum(seen) - 1, 0), self.classes[seen], tight=True)

    def rows_of(self, code: int) -> Bools:
        if len(self) <= BLOCK:
            return np.asarray(self[:] == code)
        hit = np.empty(len(self), np.bool_)

        def mark(part: range) -> None:
            for block in blocks(part):
                np.equal(self[block], code, out=hit[block])

        in_parts(mark, len(self))
        return hit


def extent(numbers: Array) -> tuple[Any, Any]:
    """The least and the greatest entry, in one pass over memory. Both are NaN if any entry is."""
    if numbers.size <= 4096:  # these two calls start up in a third of the time
        return numbers.item(numbers.argmin()), numbers.item(numbers.argmax())
    if numbers.size <= BLOCK or not numbers.flags.forc:
        return np.minimum.reduce(numbers, None).item(), np.maximum.reduce(numbers, None).item()
    flat = numbers.ravel(order="K")

    def ends(part: range) -> Array:
        return np.array([(flat[block].min(), flat[block].max()) for block in blocks(part)])

    found = np.concatenate(in_parts(ends, len(flat)))
    return found.min().item(), found.max().item()


def of_numbers(numbers: Array, low: int, high: int) -> Labels:
    """Whole numbers from `low` to `high`. Those that lie close together are their own keys."""
    if high - low < min(BLOCK, 256 + len(numbers)) and -(1 << 62) < low < 1 << 62:
        classes = np.arange(low, high + 1).astype(numbers.dtype)
        # Past a float's last exact integer, neighbours would turn into one class.
        if numbers.dtype.kind != "f" or max(high, -low) <= 1 << np.finfo(numbers.dtype).nmant:
            return Labels(numbers, classes, low, tight=high - low < 2)
    return of_sortable(numbers)


def of_sortable(column: Array) -> Labels:
    """Ids, dates or fixed-width text, looked up among the classes that have turned up so far."""
    known = np.unique(column[:1024])
    key_of: Ints = np.arange(len(known))
    keys: Ints = np.empty(len(column), np.uint8)
    for block in blocks(len(column)):
        values = column[block]
        places = known.searchsorted(values)
        strange = known.take(places, mode="clip") != values
        if strange.any():
            fresh = np.unique(values[strange])
            gaps = known.searchsorted(fresh)
            key_of = np.insert(key_of, gaps, np.arange(len(known), len(known) + len(fresh)))
            known = np.insert(known, gaps, fresh)
            places = known.searchsorted(values)
        keys = _widened(keys, len(known))
        keys[block] = key_of.take(places)
    return Labels(keys, known, table=np.argsort(key_of), tight=True)


def factorize(column: Sequence[Hashable] | Array) -> tuple[Ints, list[Any]]:
    """Python objects as indexes into their distinct values, in the order of first appearance."""
    key_of: dict[Hashable, int] = defaultdict(count().__next__)
    keys: Ints = np.empty(len(column), np.uint8)
    for block in blocks(len(column), 1 << 12):
        values = column[block]
        # The quickest lookup that Python has. The extra entry makes it return a tuple for one row.
        found = itemgetter(*values, values[0])(key_of)
        keys = _widened(keys, len(key_of))
        small = len(key_of) <= 256
        keys[block] = (np.frombuffer(bytearray(found), np.uint8) if small else found)[:-1]
    return keys, list(key_of)


def factorize_parts(
    parts: Iterable[tuple[Ints, Sequence[Hashable]]], rows: int
) -> tuple[Ints, list[Any]]:
    """Like `factorize`, for consecutive parts that each have keys into values of their own."""
    key_of: dict[Hashable, int] = defaultdict(count().__next__)
    keys: Ints = np.empty(rows, np.uint8)
    start = 0
    for own, values in parts:
        table = np.array([key_of[value] for value in values])
        keys = _widened(keys, len(key_of))
        keys[start : (start := start + len(own))] = table.astype(keys.dtype).take(own)
    return keys, list(key_of)


def of_keys(keys: Ints, values: Array, tight: bool) -> Labels:
    """Indexes into `values`, which may be in any order."""
    classes, table = np.unique(values, return_inverse=True)
    return Labels(keys, values).recoded(table, classes, tight)


def aligned(a: Labels, b: Labels) -> tuple[Labels, Labels]:
    """Two columns coded by one list of classes."""
    first, second = a.classes, b.classes
    if first.dtype != second.dtype and np.result_type(first, second).kind == "f":
        ends = (abs(int(end)) for classes in (first, second) for end in classes[[0, -1]])
        if max(ends) > 1 << 53:  # as floats, ids this long would run together
            first, second = first.astype(object), second.astype(object)
    if first.dtype == second.dtype and len(first) == len(second) and (first == second).all():
        return a, b
    classes = np.union1d(first, second)
    return (
        a.recoded(classes.searchsorted(first), classes),
        b.recoded(classes.searchsorted(second), classes),
    )


def _widened(keys: Ints, classes: int) -> Ints:
    return keys.astype(np.min_scalar_type(classes - 1), copy=False)
