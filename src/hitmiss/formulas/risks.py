"""What a validation study asks of one class's probabilities: are they right, and of use?"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hitmiss.formulas import logistic
from hitmiss.formulas.arrays import Bools, Floats, Ratio, dot
from hitmiss.formulas.metric import Reads, in_percent, metric


@dataclass(frozen=True)
class Risks:
    """Cells of rows that share a probability and an outcome. Only `weight` has leading axes."""

    stated: Floats
    logit: Floats  # of `stated`, but not rounded where that is close to 1
    hit: Bools
    weight: Floats

    @property
    def uncertain(self) -> Bools:
        """The cells whose probability is neither 0 nor 1."""
        return np.asarray(np.abs(self.logit) < logistic.FAR)

    @cached_property
    def no_line(self) -> str | None:
        """Why the truth has no logistic regression on the logits, if it has none."""
        seen, uncertain = self.weight > 0, self.uncertain
        if self.hit[seen].all() or not self.hit[seen].any():
            return "the truth holds only one class"
        if (seen & ~uncertain & (self.hit != (self.logit > 0))).any():
            return "a probability of 0 or 1 was wrong, and its logit is infinite"
        if np.ptp(self.logit[seen]) == 0:
            return "every row has the same probability"
        own, other = (self.logit[seen & uncertain & side] for side in (self.hit, ~self.hit))
        if not (own.size and other.size and own.min() < other.max() and other.min() < own.max()):
            return "the probabilities separate the classes, so no finite slope fits"
        return None

    @cached_property
    def line(self) -> Floats:
        """The intercept and the slope of that regression, or NaN.

        A 0 or 1 that came true fits any rising line perfectly, and no falling one.
        """
        if self.no_line:
            return np.full(2, np.nan)
        used = self.uncertain & (self.weight > 0)
        logit = self.logit[used]
        centre, scale = logit.mean(), logit.std()
        columns = np.stack([np.ones(len(logit)), (logit - centre) / scale])
        level, slope = logistic.fit(columns, self.hit[used], self.weight[used])
        if slope <= 0 and self.weight[~self.uncertain].any():
            return np.full(2, np.nan)
        return np.array([level - slope * centre / scale, slope / scale])

    @cached_property
    def shift(self) -> float:
        """What every logit needs added, for the probabilities to sum to the positives; or NaN."""
        free = self.weight * self.uncertain
        # Positives that the rows between 0 and 1 have to account for.
        surplus = dot(self.weight, np.where(self.uncertain, 0, self.hit - self.stated))
        if not (dot(free, self.hit) + surplus > 0 and dot(free, ~self.hit) - surplus > 0):
            return math.nan
        return float(logistic.fit(np.ones((1, len(free))), self.hit, self.weight, self.logit)[0])

    def fitted(self, part: str) -> Floats:
        """`line` or `shift`, under each of the weightings."""
        if self.weight.ndim == 1:
            return np.asarray(getattr(self, part))
        return np.apply_along_axis(lambda w: replace(self, weight=w).fitted(part), -1, self.weight)


risk = partial(metric, Reads.RISKS)
ANY = (-math.inf, math.inf)
NO_FIT = "no finite value fits, as with one class, separated classes or probabilities of 0 or 1"


@risk(range=ANY, ideal=1, symmetric=True, undefined=NO_FIT)
def calibration_slope(r: Risks) -> Floats:
    """The slope of the truth's logistic regression on the logits. Under 1, they are too extreme."""
    return r.fitted("line")[..., 1]


@risk(
    range=ANY,
    ideal=0,
    undefined="the truth holds one class, or probabilities of 0 or 1 allow no fit",
)
def calibration_intercept(r: Risks) -> Floats:
    """That regression's intercept, with the slope held at 1. Over 0, probabilities run too low."""
    return r.fitted("shift")


@risk(title="observed/expected", range=(0, math.inf), ideal=1, undefined="every probability is 0")
def observed_expected(r: Risks) -> Ratio:
    """The number of positives over the sum of their probabilities across all rows."""
    return Ratio(dot(r.weight, r.hit), dot(r.weight, r.stated))


def benefits(r: Risks, percent: float) -> Floats:
    """What flagging from that risk up gains on a row of each cell, in catches."""
    flagged = r.stated >= round(percent / 100, 15)
    return np.asarray(flagged * np.where(r.hit, 1, -percent / (100 - percent)))


@risk(title="net benefit at 20%", range=(-0.25, 1), parameter=20)
def net_benefit_20(r: Risks, percent: float = 20) -> Ratio:
    """Flagging from a risk of 20% up: catches per row, less false alarms at those odds."""
    return Ratio(dot(r.weight, benefits(r, percent)), r.weight.sum(axis=-1))


in_percent(net_benefit_20, decimals=1, whole=False, span=lambda n: (-n / (100 - n), 1))
