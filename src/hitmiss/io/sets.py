"""Lists of labels as sets. Only distinct labels are read and compared in Python."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, pairwise

import numpy as np

from hitmiss.counting.rows import Coded, Value
from hitmiss.formulas.arrays import Ints
from hitmiss.io.cells import merged

_LEADING = 3  # labels, by which the sets are put in order


def _ranks(pieces: Iterable[str], read: Callable[[str], str | None]) -> tuple[Ints, list[str]]:
    """Each piece's label, as an index into the sorted labels. A blank piece has 0."""
    seen: dict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(seen.__getitem__, pieces), np.int32)
    labels = [read(piece) or "" for piece in seen]
    rank = {name: at for at, name in enumerate(sorted({"", *labels}))}
    return np.array([rank[label] for label in labels], np.int32)[codes], list(rank)


def with_sets(
    column: Coded,
    places: Sequence[int],
    pieces: Iterable[str],
    sizes: Ints,
    read: Callable[[str], str | None] = str,
) -> Coded:
    """With sets in place of the values at `places`, each made of so many `pieces` in turn.

    The sets come last, and nearly in order. That makes merging cheap, and so every later pass,
    which finds them side by side in memory.
    """
    if not places:
        return column
    ranks, names = _ranks(pieces, read)
    firsts = np.arange(len(places) + 1, dtype=np.int64) * len(names)
    keys = np.sort((np.repeat(firsts[:-1], sizes) + ranks)[ranks > 0])
    keys = keys[np.diff(keys, prepend=0) > 0]
    bounds = np.searchsorted(keys, firsts)
    starts, sizes = bounds[:-1], np.diff(bounds)
    ranks = np.append(keys % len(names), 0).astype(np.min_scalar_type(len(names)))
    order = np.lexsort([ranks[np.where(k < sizes, starts + k, -1)] for k in range(_LEADING)][::-1])
    ends = np.cumsum(sizes[order])
    taken = np.repeat(bounds[1:][order] - ends, sizes[order]) + np.arange(len(keys))
    labels = tuple(np.array(names, object)[ranks[taken]])
    del keys, taken
    rest = np.delete(np.arange(len(column.values)), at := np.array(places))
    values: list[Value] = [column.values[code] for code in rest.tolist()]
    values += [labels[start:end] for start, end in pairwise([0, *ends.tolist()])]
    moves = np.empty(len(values), np.int32)
    moves[np.append(rest, at[order])] = np.arange(len(values))
    return Coded(*merged(moves[column.codes], values))


def lists_as_sets(column: Coded) -> Coded:
    """With the labels of each list sorted, and none of them twice."""
    lists = {at: value for at, value in enumerate(column.values) if isinstance(value, tuple)}
    sizes = np.fromiter(map(len, lists.values()), np.intp)
    return with_sets(column, list(lists), chain.from_iterable(lists.values()), sizes)
