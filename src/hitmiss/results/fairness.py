"""How far apart the groups of one slicing are."""

from collections.abc import Mapping
from dataclasses import field

from hitmiss.estimate import Estimate
from hitmiss.record import IfAny, Record


class Extremes(Record):
    """The rate and the two groups that a summary's value comes from."""

    metric: str
    highest: str
    lowest: str


class Fairness(Record):
    """Named summaries of the largest gap between two groups. They judge nothing."""

    verdict: str
    versus: str | None  # the group that the slices' ratios and differences are to
    metrics: Mapping[str, Estimate]
    extremes: Mapping[str, Extremes]  # of the summaries that are defined
    # By group, the share of positives minus the mean probability.
    calibration: IfAny[Mapping[str, Estimate]] = field(default_factory=dict)
