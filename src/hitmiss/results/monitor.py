"""The result of watching a model over time."""

from collections.abc import Mapping
from dataclasses import field
from typing import Literal

from hitmiss.estimate import Estimate
from hitmiss.record import Hidden, IfAny, Inline, Record, derived
from hitmiss.results.base import Result
from hitmiss.results.parts import Finding, Provenance, Requirements, Threshold


class ReferenceRows(Record):
    """The reference rows."""

    rows: int
    labelled: int
    metrics: Mapping[str, Estimate]
    flag_rate: Estimate | None  #: The share of rows that are predicted positive.


class Period(Record):
    """The rows of one hour, day, week or month."""

    start: str  #: When it begins, in ISO form.
    #: Only the last can be `filling`. An `empty` one has no rows.
    status: Literal["reference", "complete", "filling", "empty"]
    rows: int
    labelled: int
    metrics: Mapping[str, Estimate]  #: By metric, measured on the labels.
    expected: Mapping[str, Estimate]  #: By metric, from the probabilities alone.
    scores_hold: bool | None  #: Whether its labels fit what the scores meant on the reference.
    flag_rate: Estimate | None  #: The share of rows that are predicted positive.
    psi: Estimate  #: The population stability index, against the reference.
    in_alarm: bool  #: Whether an alarm holds in it.
    #: Under `--by`, after the reference: the watched metrics by column, value and name.
    slices: IfAny[Mapping[str, Mapping[str, Mapping[str, Estimate]]]] = field(default_factory=dict)
    group: Hidden[str] = derived(lambda self: self.start)


class Causes(Record):
    """The parts of a change, which add up to it. Those that the rows cannot show are null."""

    class_mix: float | None  #: From other shares of the classes.
    score_mix: float | None  #: From other shares of the score's tenths.
    errors_within: float | None  #: The rest.


class Alarm(Record):
    """One metric has fallen below the reference."""

    period: str  #: The period in which the evidence became enough.
    since: str  #: The first of the periods that gave it.
    cleared: str | None  #: The period in which it ended, if it has.
    metric: str  #: The metric that fell.
    label: IfAny[str | None]  #: Of several classes, the one for which it fell.
    where: IfAny[Mapping[str, str]]  #: By column, the slice in which it fell.
    expected: bool  #: Whether it rests on scores, for lack of labels.
    reference: float  #: The metric on the reference.
    value: float  #: The metric in the periods that gave the evidence.
    causes: Causes | None  #: For an alarm on all the rows.
    moved_most: IfAny[Mapping[str, str]]  #: By column, the slice with the clearest fall.
    message: str  #: The alarm in words.


class Monitoring(Result):
    """A model's metrics in each period, and its alarms.

    Example:
        >>> rows = {"day": [f"2025-03-{d}" for d in range(10, 30) for _ in range(100)]}
        >>> rows["label"] = rows["prediction"] = [1, 0] * 1000
        >>> result = hm.monitor(data=rows, time="day", every="day")
        >>> result.state, len(result.periods)
        ('steady', 20)
    """

    rows: int
    labelled: int
    labels: tuple[str, ...]
    positive: str | None
    threshold: Threshold
    every: str  #: The length of a period.
    margin: float  #: Only a fall of more than this raises an alarm.
    provenance: Inline[Provenance]
    verdict: str
    state: Literal["steady", "alarm", "unknown"]  #: How the model stands now.
    since: str | None  #: The start of the period from which that has held.
    #: The start of the first period with an alarm, if any.
    first_alarm: str | None = derived(lambda self: self.alarms[0].period if self.alarms else None)
    alarms: tuple[Alarm, ...]  #: The earliest first.
    reference: ReferenceRows  #: The rows that later ones are judged against.
    periods: tuple[Period, ...]  #: In order of time.
    findings: tuple[Finding, ...] = ()
    checks: Requirements = ()
