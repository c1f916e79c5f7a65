"""Put scores in order, with equal scores sharing a step.

Sorting values is several times faster than sorting indexes. So each score becomes an integer whose
last bits hold the row's class or, where a weight must follow, the row's index.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hitmiss.counting.blocks import BLOCK, THREADED_ROWS, blocks, each, in_parts, threads
from hitmiss.counting.labels import Array, extent
from hitmiss.formulas.arrays import Bools, Floats, Ints
from hitmiss.formulas.ranking import Ranking

FEW = 1 << 11  # rows that `argsort` puts in order as quickly
STRETCH = BLOCK // 4  # rows whose temporaries all stay in the cache


class _Stretch(NamedTuple):
    """Consecutive rows of the order, from the highest score down. No tie is parted."""

    rows: Array  # their indexes; or their scores, where the keys held those whole
    hit: Bools
    edges: Ints | None  # where each distinct score begins, and the end; None if none is repeated

    def masses(self, weight: Floats | None) -> tuple[Floats, Floats]:
        """Of the positives and of the negatives, at each distinct score."""
        mass = 1.0 if weight is None else weight.take(self.rows).astype(np.float64, copy=False)
        found: Floats = np.multiply(mass, self.hit)
        tied: Floats = np.subtract(mass, found)
        if self.edges is None:
            return found, tied
        return np.add.reduceat(found, self.edges[:-1]), np.add.reduceat(tied, self.edges[:-1])


def rank(score: Floats, hit: Bools, weight: Floats | None = None) -> Ranking:
    """One step for each distinct score of a positive row. No score may be NaN."""
    score, positives = _as_floats(score), int(np.count_nonzero(hit))
    if weight is None and (packed := _with_classes(score, hit)):
        return _rank_keys(packed[0], positives)
    weight = None if weight is None else np.ascontiguousarray(weight)
    found, tied, above = np.empty((3, positives))
    steps, passed = 0, np.zeros(1)
    for stretch in _by_index(score, hit):
        caught, others = stretch.masses(weight)
        _, own, edges = stretch
        rows = (own if edges is None else np.logical_or.reduceat(own, edges[:-1])).nonzero()[0]
        kept = slice(steps, steps := steps + len(rows))
        passed = np.concatenate([passed[-1:], others])
        passed.cumsum(out=passed)
        found[kept], above[kept] = caught.take(rows), passed.take(rows)
        tied[kept] = 0 if edges is None else others.take(rows)
    return Ranking(found[:steps], tied[:steps], above[:steps], np.asarray(passed[-1]))


def sweep(score: Floats, hit: Bools, weight: Floats | None = None) -> list[Floats]:
    """Thresholds, and the negatives and the positives that reach each.

    The first threshold stands for flagging nothing, and is infinite. Every distinct score follows.
    """
    score = _as_floats(score)
    weight = None if weight is None else np.ascontiguousarray(weight)
    packed = weight is None and len(score) > FEW and _with_classes(score, hit)
    steps, fp, tp = columns = [np.empty(len(score) + 1) for _ in range(3)]
    steps[0], fp[0], tp[0] = np.inf, 0, 0
    last = 0
    for stretch in _unpacked(*packed) if packed else _by_index(score, hit):
        rows, own, edges = stretch
        firsts = rows if edges is None else rows.take(edges[:-1])
        kept = slice(last + 1, last + 1 + len(firsts))
        steps[kept] = firsts if packed else score.take(firsts)
        if weight is None:  # integers add up ten times as fast as floats
            caught = own.cumsum() if edges is None else own.cumsum().take(edges[1:] - 1)
            flagged = np.arange(1, len(rows) + 1) if edges is None else edges[1:]
            np.add(flagged - caught, fp[last], out=fp[kept])
            np.add(caught, tp[last], out=tp[kept])
        else:  # and as one complex number, two running sums take the time of one
            both = np.empty(len(firsts), np.complex128)
            both.real, both.imag = stretch.masses(weight)
            both[0] += complex(tp[last], fp[last])
            both.cumsum(out=both)
            tp[kept], fp[kept] = both.real, both.imag
        last += len(firsts)
    # A short view would keep the whole of a long array alive.
    return [one[: last + 1] if 2 * last > len(score) else one[: last + 1].copy() for one in columns]


def tabulate(score: Floats, hit: Bools, weight: Floats | None = None) -> tuple[Ints, Floats]:
    """Each row's place in a table of the positives' and the negatives' weight, highest score first.

    Negatives with no positive between them act as one score, which keeps the table short.
    """
    weight = None if weight is None else np.ascontiguousarray(weight)
    table = np.zeros((2, 2 * np.count_nonzero(hit) + 1))
    place, last, after_positive = np.empty(len(hit), np.min_scalar_type(table.size)), 0, False
    for stretch in _by_index(_as_floats(score), hit):
        rows, own, edges = stretch
        positive = own if edges is None else np.logical_or.reduceat(own, edges[:-1])
        step = np.cumsum(positive | np.append(after_positive, positive[:-1]))
        for side, mass in zip(table, stretch.masses(weight), strict=True):
            side[last : last + step[-1] + 1] += np.bincount(step, mass)
        step += last
        place[rows] = step if edges is None else step.repeat(np.diff(edges))
        last, after_positive = int(step[-1]), positive[-1]
    place += ~hit * place.dtype.type(last + 1)
    return place, table[:, : last + 1]


def rank_rows(score: Floats, hit: Bools) -> Ranking:
    """A ranking for each row of a matrix. Equal scores share the step of the last of them."""
    order = np.argsort(score, axis=1)[:, ::-1]
    score, hit = np.take_along_axis(score, order, 1), np.take_along_axis(hit, order, 1)
    last = np.ones(score.shape, np.bool_)
    last[:, :-1] = score[:, :-1] != score[:, 1:]

    def mass(side: Bools) -> Floats:
        reached = np.maximum.accumulate(np.cumsum(side, axis=1) * last, axis=1)
        return np.diff(reached, axis=1, prepend=0.0)

    return Ranking.of_bins(mass(hit), mass(~hit))


def _as_floats(score: Floats) -> Floats:
    return np.ascontiguousarray(score, np.float32 if score.dtype == np.float32 else np.float64)


def _falling(score: Floats, out: Ints) -> Ints:
    """Integers that rise as the scores fall: the bits of each one's size, with the other sign."""
    sign = score.view(out.dtype) >> (8 * score.itemsize - 1)
    np.abs(score, out=out.view(score.dtype))
    out ^= sign
    np.subtract(sign, out, out=out)
    return out


def _with_classes(score: Floats, hit: Bools) -> tuple[Ints, float] | None:
    """Sorted keys that are odd for positives, and the power of 2 that the scores were divided by.

    A float within 2 of zero has a bit to spare. None if scaling to that range would round a score.
    """
    low, high = extent(score) if len(score) else (0, 0)
    if (largest := max(high, -low)) == math.inf:
        return None
    unit = math.ldexp(0.5, math.frexp(max(largest, 1))[1])
    keys: Ints = np.empty(len(score), f"i{score.itemsize}")

    def pack(part: range) -> bool:
        for block in blocks(part):
            values, key = score[block], keys[block]
            if unit > 1:
                with np.errstate(under="ignore"):
                    values = values / unit
                if (values * unit != score[block]).any():
                    return False
            if low < 0:
                np.left_shift(_falling(values, key), 1, out=key)
            else:  # the same in one step, which also drops the sign of -0.0
                np.multiply(values.view(key.dtype), -2, out=key)
            key |= hit[block]
        return True

    return (_sorted(keys), unit) if all(in_parts(pack, len(keys))) else None


def _unpacked(keys: Ints, unit: float) -> Iterator[_Stretch]:
    for start, stop in _cuts(keys, 1):
        falling = keys[start:stop] >> 1
        score = np.abs(falling).view(f"f{keys.itemsize}")
        if falling[-1] > 0:
            score[falling.searchsorted(falling.dtype.type(1)) :] *= -1
        edges = _edges(_fresh(falling))
        yield _Stretch(score if unit == 1 else score * unit, _is_odd(keys[start:stop]), edges)


def _by_index(score: Floats, hit: Bools) -> Iterator[_Stretch]:
    if 0 < len(score) <= FEW:
        order = score.argsort()[::-1]
        yield _Stretch(order, hit.take(order), _edges(_fresh(score.take(order))))
        return
    spare = len(score).bit_length() + 1  # for the index and the class
    keys: Ints = np.empty(len(score), np.int64)

    def pack(part: range) -> None:
        for block in blocks(part):
            key = _falling(score[block].astype(np.float64, copy=False), keys[block])
            key &= -1 << spare
            key |= np.arange(2 * block.start, 2 * block.stop, 2)
            key |= hit[block]

    in_parts(pack, len(keys))
    for start, stop in _cuts(_sorted(keys), spare):
        key = keys[start:stop]
        fresh = _fresh(key >> spare)
        key &= (1 << spare) - 1
        # Scores that agree in the bits that were kept are still in the order of their indexes.
        close = ~(fresh[1:] & fresh[:-1])
        if count := np.count_nonzero(close):
            unsure = slice(None) if 2 * count > len(key) else close.nonzero()[0]
            values = score.take(key[unsure] >> 1)
            if (values[1:] > values[:-1]).any():
                order = values.argsort()[::-1]
                key[unsure], values = key[unsure].take(order), values.take(order)
            fresh[:-1][unsure] = _fresh(values)[:-1]
        yield _Stretch(key >> 1, _is_odd(key), _edges(fresh))


def _fresh(values: Array) -> Bools:
    """Whether each value differs from the one before, and then True for the end."""
    fresh = np.empty(len(values) + 1, np.bool_)
    fresh[0] = fresh[-1] = True
    np.not_equal(values[1:], values[:-1], out=fresh[1:-1])
    return fresh


def _edges(fresh: Bools) -> Ints | None:
    return None if np.count_nonzero(fresh) == len(fresh) else fresh.nonzero()[0]


def _sorted(keys: Ints) -> Ints:
    if len(keys) > FEW:
        for way in (keys, keys[::-1]):  # the rows often come in order of their scores
            if all((some[1:] >= some[:-1]).all() for some in (way[:64], way[::64], way)):
                keys[:] = way
                return keys
    halves = [keys]
    if len(keys) >= THREADED_ROWS and threads() > 1:
        keys.partition(middle := len(keys) // 2)
        halves = [keys[:middle], keys[middle:]]
    each(np.ndarray.sort, halves, len(keys))
    return keys


def _cuts(keys: Ints, spare: int, size: int = STRETCH) -> Iterator[tuple[int, int]]:
    """Blocks of sorted keys. Those that differ only in their `spare` last bits stay together."""
    starts = (
        keys.searchsorted(keys[size::size] >> spare << spare).tolist() if len(keys) > size else []
    )
    return pairwise(dict.fromkeys([0, *starts, len(keys)]))


def _is_odd(keys: Ints) -> Bools:
    return (keys.astype(np.uint8) & 1).view(np.bool_)


def _rank_keys(keys: Ints, positives: int) -> Ranking:
    found = np.ones(positives) if positives <= BLOCK else np.broadcast_to(np.float64(1), positives)
    tied, above = np.zeros(positives), np.empty(positives)
    steps = caught = 0
    for start, stop in _cuts(keys, 1, BLOCK):
        block = keys[start:stop]
        rows = _is_odd(block).nonzero()[0]
        passed = rows - np.arange(caught - start, caught - start + len(rows))  # negatives so far
        caught += len(rows)
        fresh = _fresh(block >> 1)
        if not (fresh.all() or fresh.take(rows).all()):
            found = found if found.flags.writeable else found.copy()
            own = block.take(rows)
            firsts = _fresh(own)[:-1].nonzero()[0]
            begins = rows.take(firsts)
            shared = np.flatnonzero(~fresh.take(begins))  # with negatives, which come first
            level = np.zeros(len(firsts), np.intp)
            level[shared] = begins[shared] - block.searchsorted(own[firsts[shared]] - 1)
            found[steps : steps + len(firsts)] = np.append(firsts[1:], len(rows)) - firsts
            tied[steps : steps + len(firsts)] = level
            passed = passed.take(firsts) - level
        above[steps : (steps := steps + len(passed))] = passed
    negatives = np.asarray(len(keys) - positives, np.float64)
    return Ranking(found[:steps], tied[:steps], above[:steps], negatives)
