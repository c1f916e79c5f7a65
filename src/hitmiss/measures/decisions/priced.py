"""`cost` under the prices that the user gave: numbers, an amount for each row, or a matrix."""

from dataclasses import replace

import numpy as np

from hitmiss.counting.sums import moments_of_cells, reweighed
from hitmiss.counting.tables import Evidence, Pairs
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.formulas.decisions import PRICED_COST
from hitmiss.measures.family import bounded
from hitmiss.stats import design
from hitmiss.stats.amounts import METHOD, AmountChange, MeanAmount, Stakes
from hitmiss.stats.design import Level


def _pairs(evidence: Evidence) -> Pairs:
    assert isinstance(evidence.decisions, Pairs)
    return evidence.decisions


def charges(evidence: Evidence, pred: Ints | int | None = None) -> Floats:
    """By cell: the multiple of its amount that a row pays for its prediction, or for `pred`.

    No answer costs as much as the dearest wrong one.
    """
    pairs, prices, positive = _pairs(evidence), evidence.prices, evidence.positive
    assert prices is not None
    pred = pairs.pred if pred is None else pred
    if (matrix := prices.matrix) is not None:
        return np.asarray(np.column_stack([matrix, matrix.max(axis=1)])[pairs.truth, pred])
    hit = pairs.truth == positive
    wrong = (hit != (pred == positive)) | (pred == pairs.classes)
    false_alarm, miss = (1.0 if price is None else price for price in prices.sides)
    return np.asarray(wrong * np.where(hit, miss, false_alarm))


def stakes(evidence: Evidence) -> Stakes:
    pairs, prices = _pairs(evidence), evidence.prices
    assert prices is not None
    mass, kind = pairs.mass, pairs.truth.astype(np.intp)
    moments = moments_of_cells(1.0, mass)
    if prices.matrix is None:
        kind = (kind == evidence.positive).astype(np.intp)
        for side, role in prices.columns.items():
            moments = np.where(kind == side, mass.amounts[role], moments)
    return Stakes(mass, moments, kind, charges(evidence, pairs.classes))


def at_prevalence(evidence: Evidence, prevalence: float | None) -> Evidence:
    """With the rows weighted so that this share of them is positive."""
    pairs = _pairs(evidence)
    hit, weight = pairs.truth == evidence.positive, pairs.mass.weight
    if prevalence is None:
        return evidence
    share = weight[hit].sum() / weight.sum()
    factor = np.zeros(len(hit))
    if 0 < share < 1:
        factor = np.where(hit, prevalence / share, (1 - prevalence) / (1 - share))
    return replace(evidence, decisions=replace(pairs, mass=reweighed(pairs.mass, factor)))


def estimate(evidence: Evidence, level: Level, pred: int | None = None) -> Estimate:
    """The mean cost of the predictions, or of always answering `pred`."""
    mass = _pairs(evidence).mass
    if not mass.weight.any():
        return Estimate(None, reason=PRICED_COST.undefined)
    at_stake, times = stakes(evidence), charges(evidence, pred)
    mean = MeanAmount.of(at_stake if pred is None else replace(at_stake, most=times), times)
    if reason := design.withheld(mass):
        return Estimate(mean.value, reason=reason)
    low, high = mean.bounds(1 - level.confidence)
    method = design.method_name(METHOD, mass)
    # With nothing at stake, there is no width to give the interval.
    return (
        bounded(PRICED_COST, mean.value, low, high, method) if high else Estimate(0.0, 0, 0, method)
    )


def contrast(old: Evidence, new: Evidence) -> AmountChange | None:
    """Cell i of both is the same rows."""
    if not _pairs(old).mass.weight.any():
        return None
    return AmountChange.of(stakes(old), charges(new) - charges(old))


def saving_on_constant(evidence: Evidence, pred: int, level: Level) -> Estimate:
    """How much less a row costs than if the answer were always `pred`."""
    at_stake, constant = stakes(evidence), charges(evidence, pred)
    return _saving(
        at_stake, constant - charges(evidence), (constant, at_stake.most - constant), level
    )


def saving_by_amounts(old: Evidence, new: Evidence, level: Level) -> Estimate:
    """How much less a row costs under `new`, which heeds the amounts. It errs only where they are
    small, so an unseen mistake of its own is like those that were seen, if any were."""
    at_stake, saved = stakes(old), charges(old) - charges(new)
    seen = (saved < 0) & (at_stake.mass.weight > 0)
    possible = seen | ~np.isin(at_stake.kind, at_stake.kind[seen])
    return _saving(at_stake, saved, (at_stake.most, at_stake.most * possible), level)


def _saving(
    at_stake: Stakes, saved: Floats, limits: tuple[Floats, Floats], level: Level
) -> Estimate:
    change = AmountChange.of(at_stake, saved, limits)
    if reason := design.withheld(at_stake.mass):
        return Estimate(change.value, reason=reason)
    return Estimate(change.value, *change.bounds(1 - level.confidence), change.method)
