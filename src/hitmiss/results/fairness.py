"""How far apart the groups of one slicing are."""

from collections.abc import Mapping
from dataclasses import field

from hitmiss.estimate import Estimate
from hitmiss.record import IfAny, Record


class Extremes(Record):
    """The rate and the two groups that a summary's value comes from."""

    metric: str  #: The rate that differs.
    highest: str  #: The group in which it is highest.
    lowest: str  #: The group in which it is lowest.


class Fairness(Record):
    """Named summaries of the largest gap between two groups. They judge nothing."""

    verdict: str  #: The gaps in words.
    versus: str | None  #: The group that the slices' ratios and differences are to, if any.
    #: By summary, such as `equalized_odds_ratio` or `calibration_difference`.
    metrics: Mapping[str, Estimate]
    extremes: Mapping[str, Extremes]  #: By summary, for those that are defined.
    #: By group, the share of positives minus the mean probability.
    calibration: IfAny[Mapping[str, Estimate]] = field(default_factory=dict)
