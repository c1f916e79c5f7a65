"""What each row's scores predict, recorded before it is known which class they belong to.

That is settled only when every batch has been seen, so a row keeps its prediction for each case.
"""

from enum import IntFlag, auto

import numpy as np

from hitmiss.counting.blocks import SMALL_BLOCK, blocks, row_blocks
from hitmiss.counting.cells import number_cells
from hitmiss.counting.rows import Coded, Settings, Value
from hitmiss.counting.tables import complement
from hitmiss.formulas.arrays import Bools, Floats

DEFAULT_THRESHOLD = 0.5


class Reached(IntFlag):
    """With one or two score columns: which readings of them reach the threshold."""

    FIRST = auto()
    SECOND = auto()  # of a lone column, its complement
    FIRST_MARGIN = auto()  # first minus second
    SECOND_MARGIN = auto()  # second minus first; of a lone column, its negative


def _flags(scores: Floats, threshold: float | None) -> tuple[np.ndarray, tuple[Value, ...]]:
    level = DEFAULT_THRESHOLD if threshold is None else threshold
    margin_level = threshold or 0.0
    lone, codes = scores.shape[1] == 1, np.zeros(len(scores), np.uint8)
    for block in blocks(len(scores), SMALL_BLOCK):
        first = scores[block, 0]
        with np.errstate(over="ignore"):
            second = complement(first) if lone else scores[block, 1]
            margin = first if lone else first - second
        tests = (first >= level, second >= level, margin >= margin_level, margin <= -margin_level)
        for flag, reached in zip(Reached, tests, strict=True):
            codes[block] |= reached.view(np.uint8) * np.uint8(flag)
    return codes, tuple(map(str, range(2 ** len(Reached))))


def _highest(scores: Floats, names: tuple[str | None, ...]) -> tuple[np.ndarray, tuple[Value, ...]]:
    # A tie goes to the first name in sorted order, so that a file's column order decides nothing.
    stems = [(name or "").rstrip("0123456789") for name in names]
    order = sorted(range(len(names)), key=lambda i: (stems[i], len(names[i] or ""), names[i] or ""))
    columns = slice(None) if order == sorted(order) else np.array(order)
    highest = np.empty(len(scores), np.intp)
    for block in row_blocks(scores.shape):  # unless it is stored by row, `argmax` copies it all
        highest[block] = scores[block, columns].argmax(axis=1)
    return highest, tuple(map(str, order))


def _patterns(reached: Bools) -> tuple[np.ndarray, tuple[Value, ...]]:
    packed = np.ascontiguousarray(np.packbits(reached, axis=1))
    keys = packed.view(np.dtype((np.void, packed.shape[1])))[:, 0]
    _, sample, codes = np.unique(keys, return_index=True, return_inverse=True)
    return codes, tuple(tuple(map(str, np.flatnonzero(reached[row]).tolist())) for row in sample)


def _with_favourite(
    scores: Floats, threshold: float, names: tuple[str | None, ...]
) -> tuple[np.ndarray, tuple[Value, ...]]:
    """The highest column, the next highest, and those that reach the threshold, as one text.

    Whichever class turns out to be the positive one, that tells what the row predicts.
    """
    first, order = _highest(scores, names)
    rest = np.maximum(scores, np.finfo(np.float64).min)
    rest[np.arange(len(rest)), np.array(order, np.intp)[first]] = -np.inf
    second, (pattern, reached) = _highest(rest, names)[0], _patterns(scores >= threshold)
    codes, rows = number_cells([(first, len(order)), (second, len(order)), (pattern, len(reached))])
    columns = ((order[first[r]], order[second[r]], *(reached[pattern[r]] or ())) for r in rows)
    return codes.astype(np.intp), tuple(" ".join(map(str, each)) for each in columns)


def unscored(scores: Floats) -> Bools:
    # A reduction along short rows is many times slower than one over everything.
    if not np.isnan(scores.max(initial=0)):
        return np.zeros(len(scores), bool)
    return np.asarray(np.isnan(scores[:, 0] if scores.shape[1] == 1 else scores.max(axis=1)))


def calls(scores: Floats, settings: Settings) -> Coded:
    """`Reached` flags, the highest column, or for multilabel the columns that reach their
    thresholds; as text, and None for a row without scores."""
    threshold = settings.threshold
    if settings.multilabel or isinstance(threshold, tuple):
        levels = np.asarray(DEFAULT_THRESHOLD if threshold is None else threshold)
        codes, values = _patterns(scores >= levels)
    elif scores.shape[1] <= 2:
        codes, values = _flags(scores, threshold)
    elif threshold is not None:
        codes, values = _with_favourite(scores, threshold, settings.scores)
    else:
        codes, values = _highest(scores, settings.scores)
    codes[unscored(scores)] = len(values)
    return Coded(codes, (*values, None))
