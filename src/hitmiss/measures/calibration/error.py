"""The interval and the paired test of ECE. Both are for the population's ECE on the same bins.

Noise adds to the size of a gap, and the more so the smaller the gap is. So the plain estimate has
a bias that cannot be known, only bounded.
"""

import math
from dataclasses import replace

import numpy as np

from hitmiss.counting.blocks import each_block
from hitmiss.counting.mass import Mass
from hitmiss.counting.tables import Scored
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, Ints, divide, dot, group_sum
from hitmiss.formulas.calibration import ECE_BINS, debiased_ece, ece, ece_bin
from hitmiss.formulas.metric import Metric
from hitmiss.measures.calibration.groups import OUTCOMES, Probabilities
from hitmiss.measures.family import Contrasts, Metrics, bounded
from hitmiss.stats import design
from hitmiss.stats.influence import widening

BINNED = (ece, debiased_ece)


def _excess(gaps: Floats, errors: Floats, less: float) -> Floats:
    """What normal noise adds to the mean size of gaps, were they `less` standard errors smaller."""
    clear = (np.nan_to_num(divide(np.abs(gaps), errors)) - less).clip(0, 40)  # 40 adds nothing
    tails = np.array([math.erfc(gap / math.sqrt(2)) for gap in clear])
    return np.asarray(
        errors * (math.sqrt(2 / math.pi) * np.exp(-clear * clear / 2) - clear * tails)
    )


def _biases(p: Probabilities) -> tuple[float, float]:
    """The least, at the gaps as they were seen, and the most, at gaps a standard error smaller."""
    r = p.reliability
    # A group with no surprises shows less noise than its probabilities promise.
    promised = np.maximum(r.noise, r.promised)
    least, most = _excess(r.gap, np.sqrt(r.noise), 0), _excess(r.gap, np.sqrt(promised), 1)
    return float(r.mean(least)), float(r.mean(most))


def estimate(metric: Metric, p: Probabilities, confidence: float) -> Estimate:
    r, mass = p.reliability, p.bins.cells
    value, plain = float(metric(r)), float(ece(r))
    if reason := design.withheld(mass):
        return Estimate(value, reason=reason)
    z, rows = design.normal_critical(confidence), design.effective_rows(mass)
    signed = (np.sign(r.gap) @ p.groups * (OUTCOMES - p.stated) - plain) / p.weight.sum()
    variance = max(float(p.variance(signed[None])[0]), float(r.mean(r.share * r.noise)))
    # Nearer to calibration, the noise is what the probabilities promise.
    nearer = max(variance, float(r.mean(r.share * r.promised)))
    wider = p.widening(confidence) * widening(confidence, rows - 1)
    variance, nearer = variance * wider, nearer * wider
    least, most = _biases(p)
    # As in Wilson's interval, more surprises would bring more variance.
    shift = z * z * p.effect / rows / 2 * max(1 - 2 * plain, 0)
    low = plain - most - z * math.sqrt(nearer)
    high = plain - least + shift + math.sqrt(shift * shift + z * z * variance)
    high = max(high, value + z * z / (rows + z * z) * (1 - value))
    low = min(low, value * rows / (rows + z * z))
    return bounded(metric, value, low, high, design.method_name("bias-bounded interval", mass))


def _rows(scored: Scored, cells: slice) -> tuple[Ints, Floats]:
    """Each row's bin, and its own gap."""
    stated = scored.shown(scored.score[cells]).clip(0, 1)
    return ece_bin(stated), scored.hit[cells] - stated


def _signs(scored: Scored) -> Floats:
    """The sign of each bin's gap, nearer 0 where that is unsure."""

    def sums(cells: slice) -> list[Floats]:
        place, gap = _rows(scored, cells)
        terms = gap * scored.mass.weight[cells], gap * gap * scored.mass.square[cells]
        return [group_sum(place, term, ECE_BINS) for term in terms]

    totals, squares = np.sum(each_block(sums, len(scored.hit)), axis=0)
    return np.array([*map(math.erf, np.nan_to_num(divide(totals, np.sqrt(2 * squares))))])


def contrasts(metrics: Metrics, was: Probabilities, now: Probabilities, mass: Mass) -> Contrasts:
    """The delta method, reaching from the difference seen to that without either model's bias."""
    from hitmiss.stats.contrasts import student, sum_of_squares

    plain, own = float(ece(now.reliability) - ece(was.reliability)), was.scored.mass
    before, after = _signs(was.scored), _signs(now.scored)
    # By the two models' bins: the mean product of the signs that their gaps may truly have.
    agree = np.outer(before, after)
    np.fill_diagonal(agree, 1 - np.abs(before - after))
    change = np.empty(len(own))

    def fill(cells: slice) -> tuple[float, float]:
        (bin_was, gap_was), (bin_now, gap_now) = _rows(was.scored, cells), _rows(now.scored, cells)
        change[cells] = (
            np.sign(after)[bin_now] * gap_now - np.sign(before)[bin_was] * gap_was - plain
        )
        both = gap_was * gap_now * agree.take(bin_was * ECE_BINS + bin_now)
        return dot(gap_was**2 + gap_now**2, own.square[cells]), dot(both, own.square[cells])

    apart, shared = np.sum(each_block(fill, len(own)), axis=0)
    # The signs of small gaps are luck, so the variance is at least its mean over likely signs.
    likely, total = apart - 2 * shared - plain**2 * own.square.sum(), own.weight.sum()
    seen = sum_of_squares(change, own)
    change *= (math.sqrt(max(likely / seen, 1)) if seen else 1) / total
    # A pool holds each row often.
    influence = change if len(own) == len(mass) else change.reshape(-1, len(mass)).sum(axis=0)
    centre, found = plain - _biases(now)[1] + _biases(was)[1], Contrasts()
    alone = float(apart / total**2 / 2)
    for metric in metrics:
        value = float(metric(now.reliability) - metric(was.reliability))
        test = student("bias-bounded delta method", value, influence, None, 1, mass, alone)
        found[metric.name] = replace(test, rivals=(plain, centre))
    return found
