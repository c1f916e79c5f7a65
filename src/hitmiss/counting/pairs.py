"""Count how often each pair of codes occurs."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hitmiss.counting.blocks import BLOCK, blocks, in_parts
from hitmiss.counting.labels import Array, Labels
from hitmiss.formulas.arrays import Bools, Floats, Ints

Codes = Ints | Labels
Keys = Callable[[slice], Ints]  # the cell of each row of a block

CACHED_CELLS = 1 << 16  # a table that each block can afford to make anew
DENSE_CELLS = 1 << 20

_LANES = np.tile(np.arange(0, 64, 4, dtype=np.uint8), BLOCK // 16)
_UNSIGNED = {
    np.dtype(f"{kind}{size}"): np.dtype(f"u{size}") for kind in "iu" for size in (1, 2, 4, 8)
}


def count_pairs(
    a: Codes, b: Codes, size_a: int, size_b: int, weight: Floats | None = None
) -> tuple[Ints, Ints, Floats]:
    """The cells (a, b, total) that hold a row, even one of weight 0, in row-major order."""
    cells, rows = int(size_a) * int(size_b), len(a)
    if max(size_a, size_b) <= 2 and (bits := count_bits(a, b, weight)):
        return bits.cells()
    keys = _pair_keys(a, b, size_b)
    if cells <= min(DENSE_CELLS, 4096 + 2 * rows):
        totals, seen = _dense(keys, cells, rows, weight)
        used: Ints = seen.nonzero()[0]
        totals = totals[used]
    else:
        used, totals = _sparse(keys, rows, weight)
    row = used // max(size_b, 1)
    return row, used - row * size_b, totals


def count_classes(
    truth: Codes, pred: Codes, classes: int, weight: Floats | None = None
) -> tuple[Floats, Floats, Floats, Bools]:
    """Each class's tp, fp and fn, and whether a row has it, in memory linear in the classes."""
    rows = len(truth)
    if classes * classes <= min(CACHED_CELLS, 4096 + rows):
        table, seen = _dense(_pair_keys(truth, pred, classes), classes * classes, rows, weight)
        tp = table[:: classes + 1].copy()
        table[:: classes + 1] = 0
        table, seen = table.reshape(classes, classes), seen.reshape(classes, classes)
        return tp, table.sum(axis=0), table.sum(axis=1), np.asarray((seen | seen.T).any(axis=0))

    def right_and_wrong(side: Codes, other: Codes) -> tuple[Floats, Bools]:
        def keys(block: slice) -> Ints:
            codes = side[block].astype(np.intp, copy=False)
            doubled: Ints = codes + codes
            doubled += codes != other[block]
            return doubled

        totals, seen = _dense(keys, 2 * classes, rows, weight)
        return totals, seen[::2] | seen[1::2]

    by_truth, is_true = right_and_wrong(truth, pred)
    by_pred, is_predicted = right_and_wrong(pred, truth)
    return by_truth[::2], by_pred[1::2], by_truth[1::2], is_true | is_predicted


class Bits(NamedTuple):
    """The cells (0, 0), (0, 1), (1, 0) and (1, 1)."""

    rows: tuple[int, int, int, int]
    mass: Sequence[float]

    def cells(self) -> tuple[Ints, Ints, Floats]:
        used = np.array([cell for cell, rows in enumerate(self.rows) if rows], np.intp)
        return used >> 1, used & 1, np.array(self.mass, np.float64)[used]


def count_bits(a: Array | Labels, b: Array | Labels, weight: Floats | None = None) -> Bits | None:
    """Pairs of 0 and 1; None if there is any other value.

    Checking and counting share one pass over memory, which is most of the cost.
    """

    def count(part: range) -> tuple[int, int, int, Floats | int] | None:
        in_a = in_b = in_both = 0
        mass: Floats | int = 0
        for block in blocks(part, 2 * BLOCK if weight is None else BLOCK):
            if (first := _bits(a[block])) is None or (second := _bits(b[block])) is None:
                return None
            in_a += int(np.count_nonzero(first))
            in_b += int(np.count_nonzero(second))
            in_both += int(np.count_nonzero(first & second))
            if weight is not None:
                mass = mass + _weigh_bits(first, second, weight[block])
        return in_a, in_b, in_both, mass

    size = len(a)
    if size > BLOCK and count(range(256)) is None:
        return None
    parts: list[Any] = in_parts(count, size)
    if None in parts:
        return None
    in_a, in_b, in_both, mass = map(sum, zip(*parts, strict=True))
    rows = size - in_a - in_b + in_both, in_b - in_both, in_a - in_both, in_both
    return Bits(rows, rows if weight is None or not size else np.asarray(mass).tolist())


def _weigh_bits(first: Bools, second: Bools, weight: Floats) -> Floats:
    # Neighbouring rows go to different copies of the table, so that no addition waits for the last.
    cell = first.astype(np.uint8)
    cell += cell
    cell += second
    cell += _LANES[: len(cell)]
    lanes = np.zeros((16, 4))
    np.add.at(lanes.ravel(), cell.astype(np.intp), weight.astype(np.float64, copy=False))
    return np.asarray(np.add.reduce(lanes))


def count_bytes(a: Array, b: Array, weight: Floats | None) -> tuple[Ints, Ints, Floats] | None:
    """`count_pairs` of integers from 0 to 255, checked in the same pass; None for any others."""
    if a.dtype != b.dtype or (unsigned := _UNSIGNED.get(a.dtype)) is None:
        return None
    highest, pair_keys = min(np.iinfo(a.dtype).max, 255), _pair_keys(a, b, 256)

    def keys(block: slice) -> Ints:
        if any(_greatest(side[block].view(unsigned)) > highest for side in (a, b)):
            raise OverflowError
        return pair_keys(block)

    try:
        totals, seen = _dense(keys, 256 * 256, len(a), weight)
    except OverflowError:
        return None
    used = np.flatnonzero(seen)
    return used >> 8, used & 255, totals[used]


def _greatest(values: Array) -> int:
    # `argmax` starts up in a third of the time.
    return int(values.item(values.argmax()) if len(values) <= 4096 else np.maximum.reduce(values))


def _bits(values: Array) -> Bools | None:
    if unsigned := _UNSIGNED.get(values.dtype):
        # Seen without its sign, a negative number is a large one.
        if _greatest(values.view(unsigned)) > 1:
            return None
        return values.astype(np.uint8, copy=False).view(np.bool_)
    if values.dtype.kind == "b":
        return values
    if values.dtype.kind != "f":
        return None
    ones: Bools = values == 1
    return ones if np.count_nonzero(ones) == np.count_nonzero(values != 0) else None


def _pair_keys(a: Codes, b: Codes, size_b: int) -> Keys:
    def keys(block: slice) -> Ints:
        cell: Ints = np.multiply(a[block], size_b, dtype=np.int64, casting="unsafe")
        np.add(cell, b[block], out=cell, dtype=np.int64, casting="unsafe")
        return cell

    return keys


def _dense(keys: Keys, cells: int, rows: int, weight: Floats | None) -> tuple[Floats, Bools]:
    """The total of every cell, and whether a row fell in it."""

    def count(part: range) -> tuple[Floats, Bools]:
        seen = np.zeros(cells, np.bool_)
        if weight is None:
            rows = np.zeros(cells, np.int64)
            for block in blocks(part):
                np.add.at(rows, keys(block), 1)  # `bincount` would first scan for the extremes
            return rows.astype(np.float64), seen
        totals = np.zeros(cells)
        for block in blocks(part):
            cell, mass = keys(block), weight[block].astype(np.float64, copy=False)
            sums = np.zeros(cells) if cells <= CACHED_CELLS else totals  # sums of sums round less
            np.add.at(sums, cell, mass)
            if sums is not totals:
                totals += sums
            if mass.min() <= 0:
                seen[cell] = True
        return totals, seen

    (totals, seen), *rest = in_parts(count, rows) if cells <= CACHED_CELLS else [count(range(rows))]
    for more, also in rest:
        totals += more
        seen |= also
    return totals, seen | (totals != 0)


def _sparse(keys: Keys, rows: int, weight: Floats | None) -> tuple[Ints, Floats]:
    used: Ints = np.empty(0, np.int64)
    totals = np.empty(0)
    start = 0
    while start < rows:
        # A block grows with the table, so that merging costs no more than sorting.
        block = slice(start, start + max(4 * BLOCK, len(used)))
        start = block.stop
        if weight is None:
            cell, mass = np.unique(keys(block), return_counts=True)
        else:
            cell, place = np.unique(keys(block), return_inverse=True)
            mass = np.bincount(place, weight[block])
        if not len(used):
            used, totals = cell, mass.astype(np.float64)
            continue
        places = used.searchsorted(cell)
        old = places < len(used)
        old[old] = used[places[old]] == cell[old]
        totals[places[old]] += mass[old]
        used = np.insert(used, places[~old], cell[~old])
        totals = np.insert(totals, places[~old], mass[~old])
    return used, totals
