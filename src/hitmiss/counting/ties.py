"""Single scores that many rows have, such as a model's default for a user it has not seen.

Such rows truly tie. A bin that holds them beside other scores would count them all as rows of
unknown order, so a sketch also counts them apart. That only tightens the bounds on its errors.
"""

from collections.abc import Sequence

import numpy as np

from hitmiss.counting.histogram import Histogram, added
from hitmiss.formulas.arrays import Floats

# Shares of the rows. One that is used was followed from the start, unless the rows came sorted.
FOLLOWED = 2.0**-18
USED = 2.0**-16


def common(table: Histogram) -> Floats:
    """The scores that many rows share, in a table with an entry for each row."""
    least = max(int(FOLLOWED * table.mass.rows.sum()), 2)
    if not table.mass.uniform:
        table = table.at(0)
        return table.low[table.mass.rows >= least]
    # A run of equal scores that is this long holds two entries of every such sample.
    sample = table.low[:: least // 2]
    return sample[1:].compress(sample[1:] == sample[:-1])


def _among(table: Histogram, scores: Floats) -> Histogram:
    if not len(scores):
        return table.take(slice(0))
    return table.take(scores.take(scores.searchsorted(table.low), mode="clip") == table.low)


def add_ties(
    old: Sequence[Histogram], new: tuple[Floats, Histogram] | None, rows: float, most: int
) -> Histogram:
    """Rows at up to `most` of the commonest scores, never more of them than there are.

    `new` is of further rows: their `common` scores, and an entry for each, grouped as `old` is.
    """
    tables = list(old)
    if new is not None:
        scores = np.unique(np.concatenate([new[0], *(table.low for table in old)]))
        tables.append(_among(new[1], scores).at(0))
    total = added(tables, 0)
    scores, place = np.unique(total.low, return_inverse=True)
    counts = np.bincount(place, total.mass.rows, len(scores))
    kept = counts >= FOLLOWED * rows
    kept[np.argsort(-counts, kind="stable")[most:]] = False
    return total.take(kept[place])
