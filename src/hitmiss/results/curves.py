"""What a report keeps of the scores: a few hundred points, however many rows there were."""

from collections.abc import Mapping
from typing import Annotated

from hitmiss.record import Hidden, Json, Record

Points = tuple[float | None, ...]  # None where undefined


class Curve(Record):
    """A line with a pointwise band on y. The band is empty when intervals are withheld."""

    x: Points  #: Each point's place across.
    y: Points  #: Its height.
    low: Points = ()  #: The band's lower edge at each point.
    high: Points = ()  #: Its upper edge.


class Sweep(Record):
    """Results at round thresholds, ascending. Each gives these very counts as `threshold=`."""

    thresholds: tuple[float, ...]
    values: Mapping[str, Points]  # tp, fp, fn, tn, precision, recall, fpr, f1, flagged, gain, lift
    start: int  # the report's own threshold, or else the middle one
    unanswered: tuple[float, float] = (0, 0)  # positives and negatives that have no score


class ScoreHistogram(Record):
    """The share of each side's rows that lies between neighbouring edges."""

    edges: tuple[float, ...]
    positives: tuple[float, ...]
    negatives: tuple[float, ...]


def _axes(x: str, y: str, optional: bool = False) -> Json:
    return Json(optional=optional, renamed=(("x", x), ("y", y)))


class Curves(Record):
    """One class against the rest."""

    roc: Annotated[Curve, _axes("fpr", "recall")]  #: The ROC curve.
    precision_recall: Annotated[Curve, _axes("recall", "precision")]  #: The precision-recall curve.
    prevalence: Hidden[float]
    histogram: Hidden[ScoreHistogram]
    sweep: Hidden[Sweep | None] = None  # binary tasks


class Calibration(Record):
    """Whether probabilities come true as often as they say."""

    of: str  #: Whose probabilities, in words, such as "the positive class" or "each label".
    #: The reliability curve, with a point for each bin.
    curve: Annotated[Curve, _axes("predicted", "observed")]
    p_value: float | None  #: Of the test that they are calibrated.
    #: The Brier score's parts: `reliability`, `resolution` and `uncertainty`.
    brier: Mapping[str, float]
    #: The smoothed curve, for two classes that both have rows.
    smooth: Annotated[Curve | None, _axes("predicted", "observed", optional=True)] = None
    #: The decision curve, which also needs a positive class.
    decision: Annotated[Curve | None, _axes("threshold", "net_benefit", optional=True)] = None
    prevalence: Hidden[float] = 0
