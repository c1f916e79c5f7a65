"""From counted cells and their meaning to the tables that metrics read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hitmiss.counting import losses
from hitmiss.counting.cells import merge_alike
from hitmiss.counting.part import Part
from hitmiss.counting.sketch import Sketch
from hitmiss.counting.tables import Evidence, Pairs, Sums
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.formulas.forecasts import Forecasts
from hitmiss.formulas.metric import Metric
from hitmiss.meaning.resolve import ScoredRows, resolve
from hitmiss.meaning.settled import Meaning
from hitmiss.measures.losses import summed
from hitmiss.tally.coarse import with_sketch


def _merged(pairs: Pairs) -> Pairs:
    """One cell for each pair of classes in each fold."""
    size = pairs.classes
    mass, sample = merge_alike(pairs.mass, [(pairs.truth, size), (pairs.pred, size + 1)])
    return Pairs(size, pairs.truth[sample], pairs.pred[sample], mass, pairs.adjusted)


def _with_sums(
    found: Evidence, rows: ScoredRows, metrics: Sequence[Metric], flip: bool
) -> Evidence:
    """With the mean metrics' moments by fold, and the number of rows that log loss clipped."""

    def readings(index: Ints | slice) -> list[Forecasts]:
        values, outcomes = rows.oriented(index), rows.outcomes[index]
        # A loss is the same from either side, and the other side has not been rounded.
        return [losses.forecasts(*((-values, ~outcomes) if flip else (values, outcomes)))]

    fold = rows.mass.fold
    folds = 1 if fold is None else int(fold.max(initial=0)) + 1
    totals = losses.Losses.of(readings, metrics, rows.mass, fold, folds)
    whole = replace(totals.mass, fold=None if fold is None else np.arange(folds))
    sums = {m.name: Sums(whole, total) for m, total in zip(metrics, totals.moments[0], strict=True)}
    return replace(found, sums=sums, clipped=round(totals.clipped.sum()))


def evidence(
    part: Part, meaning: Meaning, metrics: Sequence[Metric] = (), scale: Floats | None = None
) -> Evidence:
    """Everything that a part shows, with the sums of any of `metrics` that are means over rows."""
    cells, means = resolve(part, meaning), summed(metrics)
    found = replace(cells.evidence, scale=scale)
    if isinstance(found.decisions, Pairs):
        found = replace(found, decisions=_merged(found.decisions))
    if meaning.scoring is None or not part.scores:
        return found
    if isinstance(part.scores, Sketch):
        return with_sketch(found, part.scores, cells, means)
    if cells.scores is None or not means:
        return found
    return _with_sums(found, cells.scores, means, meaning.scoring.flipped)
