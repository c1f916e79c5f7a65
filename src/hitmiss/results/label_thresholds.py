"""The result of choosing a threshold for each label."""

from collections.abc import Mapping

from hitmiss.estimate import Estimate
from hitmiss.record import Hidden, Record
from hitmiss.results.parts import Finding, Requirements
from hitmiss.results.threshold import Choice, Constraint


class LabelThreshold(Record):
    """What one label's threshold brings. The estimates are empty if it has none."""

    constraints: tuple[Constraint, ...]
    rows_needed: int | None
    apparent: Mapping[str, Estimate]
    expected: Mapping[str, Estimate]


class LabelThresholds(Choice):
    """A threshold for each label. `apparent` and `expected` hold averages over the labels.

    Example:
        >>> truth = [[1, 0], [0, 1], [1, 1], [0, 0]] * 5
        >>> scores = [[0.9, 0.1], [0.6, 0.4], [0.8, 0.3], [0.2, 0.2]] * 5
        >>> hm.choose_threshold(truth, scores, labels=["cat", "dog"], maximize="f1").threshold
        {'cat': 0.7, 'dog': 0.25}
    """

    threshold: Mapping[str, float | None]  #: By label. Null for a label that has none.
    goal: Hidden[str]
    apparent: Mapping[str, Estimate]
    expected: Mapping[str, Estimate]
    labels: Mapping[str, LabelThreshold]  #: By label.
    findings: tuple[Finding, ...]
    checks: Requirements = ()
