"""The result of planning how many rows to label."""

from collections.abc import Mapping

from hitmiss.estimate import Estimate
from hitmiss.record import Hidden, IfAny, Inline, Record
from hitmiss.results.base import Result
from hitmiss.results.parts import Finding, Provenance


class Need(Record):
    """The rows that one aim needs."""

    metric: str  #: The metric that the aim is for.
    subject: Hidden[str]  # as in "the difference in recall"
    aim: str  #: For the interval, as in "at most 0.1 wide" or "wholly above 0.8".
    width: float | None  #: The width that is aimed at, if that is the aim.
    limit: float | None  #: Or the limit to pass.
    expected: Estimate  #: What to expect then. Of two models, the second minus the first.
    rows: int  #: The rows that it needs.
    clusters: int | None  #: The clusters, if rows come in clusters.
    chance: float  #: The share of simulated samples of that size that met the aim.
    even_chance_rows: int  #: About how many meet it half of the time, as textbook formulas give.


class SampleSize(Result):
    """How many rows meet each aim with a chance of `power`.

    Example:
        >>> size = hm.plan(accuracy=0.9, width=0.1)
        >>> size.rows, size.needs[0].aim
        (165, 'at most 0.1 wide')
    """

    rows: int  #: The rows to label.
    positives: int | None  #: How many of them to expect to be positive.
    clusters: int | None  #: The clusters to label, if rows come in clusters.
    power: float  #: The chance of meeting each aim that was asked for.
    provenance: Inline[Provenance]
    verdict: str
    assumed: Mapping[str, float]  #: The expected values that were given.
    pilot_rows: int | None  #: The rows of the pilot, if there was one.
    models: IfAny[tuple[str, ...]]  #: A pilot's two, the reference first.
    judged: IfAny[int | None]  #: For a corrected rate: the graded rows that `rows` are among.
    needs: tuple[Need, ...]  #: One for each aim.
    findings: tuple[Finding, ...] = ()
