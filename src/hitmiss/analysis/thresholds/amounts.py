"""The rows that a threshold is chosen on, where each has its own cost of a mistake."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.thresholds.row_limit import too_many_rows
from hitmiss.counting.mass import Mass
from hitmiss.counting.sketch import Sketch
from hitmiss.counting.sums import with_amounts
from hitmiss.counting.tables import Prices, Scored
from hitmiss.formulas.arrays import Floats
from hitmiss.meaning.resolve import Resolved
from hitmiss.stats.crossfit import LOTS
from hitmiss.stats.cuts import Steps
from hitmiss.stats.priced_cuts import PricedCuts

MOST_PIECES = 2_000_000  # into which counted rows are cut


def _unscored(cells: Resolved, place: int, rows: Scored, amounts: Mapping[str, Floats]) -> Steps:
    """What the cells hold beyond the rows with scores, by side and fold."""
    folds = cells.mass.fold
    key = np.arange(2 * (1 if folds is None else int(folds.max()) + 1))
    whole = cells.mass.grouped(cells.hits(place) + (0 if folds is None else 2 * folds), len(key))
    group = rows.hit + (0 if rows.mass.fold is None else 2 * rows.mass.fold.astype(np.intp))
    weight = None if rows.mass.uniform else rows.mass.weight
    seen = with_amounts(rows.mass.grouped(group, len(key)), amounts, weight, group)
    rest = replace(whole.without(seen), fold=None if folds is None else key // 2)
    kept = rest.rows > 0
    return Steps(
        key[kept] % 2 == 1, np.full(kept.sum(), -1), rest.take(kept), cells.meaning.adjusted
    )


def _in_pieces(mass: Mass) -> tuple[np.ndarray, Mass]:
    """A line that counts many rows is cut up, since those are held out one by one."""
    counts = mass.rows.astype(np.intp)
    pieces = np.minimum(counts, np.clip(MOST_PIECES // max(len(mass), 1), 1, LOTS))
    row = np.repeat(np.arange(len(mass)), pieces)
    nth = np.arange(len(row)) - (np.cumsum(pieces) - pieces)[row]
    each, left = np.divmod(counts[row], pieces[row])
    return row, Mass.of_counts((each + (nth < left)).astype(np.float64))


def priced_cuts(model: CountedModel, place: int, scored: Scored, prices: Prices) -> PricedCuts:
    if isinstance(model.part.scores, Sketch):
        raise too_many_rows(model.meaning.settings)
    cells = model.cells
    amounts = (
        cells.scores.amounts if cells.scores else dict.fromkeys(cells.mass.amounts, np.zeros(0))
    )
    blank = _unscored(cells, place, scored, amounts)
    # In an order that follows from their content, so that the folds do too.
    mixed = (sum(amounts.values()) + np.pi * scored.mass.weight) * np.where(scored.hit, -1, 1)
    row = np.lexsort([mixed, scored.score])
    mass = scored.mass.take(row)
    if mass.plain and not mass.uniform:
        pieces, mass = _in_pieces(mass)
        row = row[pieces]
    rows = Scored(scored.score[row], scored.hit[row], mass)
    amounts = {role: values[row] for role, values in amounts.items()}
    return PricedCuts(scored.ordered, blank, rows, amounts, prices)
