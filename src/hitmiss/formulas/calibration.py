"""Whether probabilities come true as often as they say."""

from dataclasses import dataclass

import numpy as np

from hitmiss.formulas.arrays import Floats, Ints, divide
from hitmiss.formulas.metric import Reads, metric

ECE_BINS = 15
# Where each bin ends. It holds that end, such as 0.2, also when float32 has rounded it up.
ECE_ENDS = (np.arange(1, ECE_BINS) + 1e-6) / ECE_BINS
_STARTS = np.append(-np.inf, ECE_ENDS)


def ece_bin(probability: Floats) -> Ints:
    at_most = np.fmin(probability * ECE_BINS, ECE_BINS - 1).clip(0).astype(np.intp)
    return np.asarray(at_most - (probability < _STARTS.take(at_most)))


@dataclass(frozen=True)
class Reliability:
    """Bins of predicted probability, along the last axis. A bin may be a single row."""

    share: Floats  # of all the weight
    predicted: Floats  # the mean probability
    observed: Floats  # the share that came true
    noise: Floats  # the sampling variance of `gap`
    promised: Floats | float = 0.0  # what that would be, were the probabilities right

    @property
    def gap(self) -> Floats:
        return self.observed - self.predicted

    def mean(self, values: Floats) -> Floats:
        return np.asarray((self.share * values).sum(axis=-1))

    @property
    def squared_error(self) -> Floats:
        """The mean squared gap, less the part that chance alone would give."""
        return np.maximum(self.mean(self.gap**2 - self.noise), 0)


@metric(Reads.RELIABILITY, title="ECE", higher_is_better=False)
def ece(r: Reliability) -> Floats:
    """How far probabilities lie from the share that came true, on average over 15 equal bins.

    As Guo and others (2017) define it. Chance alone keeps it above 0.
    """
    return np.minimum(r.mean(np.abs(r.gap)), 1)


@metric(Reads.RELIABILITY, title="debiased ECE", higher_is_better=False)
def debiased_ece(r: Reliability) -> Floats:
    """ECE without the part that chance alone would give.

    Each gap is weighed against the noise that its probabilities promise, so a surprise among sure
    answers is not lost in the noise of unsure ones. Nor is a lean that all the bins share.
    """
    error = np.sqrt(r.promised) + 1e-12
    real = np.maximum(1 - np.nan_to_num(divide(r.mean(error), r.mean(r.gap**2 / error)), nan=1), 0)
    # The gap in level, and that between confidence and accuracy, beyond two standard errors.
    leans = np.square([r.mean(r.gap), r.mean(np.where(r.predicted < 0.5, -r.gap, r.gap))])
    beyond = leans.max(axis=0) - 4 * r.mean(r.share * r.promised)
    return np.asarray(np.sqrt(np.clip(beyond, np.square(ece(r)) * real, 1)))


def brier_parts(r: Reliability, brier: float) -> dict[str, Floats]:
    """Murphy's (1973) parts, with Brier = reliability - resolution + uncertainty.

    Resolution takes in what the probabilities tell apart within a bin, so the sum is exact.
    """
    rate = r.mean(r.observed)
    uncertainty = rate * (1 - rate)
    # Whatever is lost to always predicting the base rate can only be miscalibration.
    reliability = np.maximum(r.squared_error, brier - uncertainty)
    resolution = np.maximum(uncertainty + reliability - brier, 0)
    return {"reliability": reliability, "resolution": resolution, "uncertainty": uncertainty}
