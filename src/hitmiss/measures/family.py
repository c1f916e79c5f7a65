"""What a family of metrics provides, and the last step of every estimate."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hitmiss.counting.tables import Evidence
from hitmiss.counting.tasks import Task
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.stats.design import Level

if TYPE_CHECKING:  # tests need SciPy, so the families import them late
    from hitmiss.stats.contrasts import Contrast

Metrics = Sequence[Metric]
Estimates = dict[str, Estimate]
Contrasts = dict[str, "Contrast | None"]  # None where either model's value is undefined


class Given(NamedTuple):
    """What is known of the data when its metrics are chosen."""

    task: Task
    probabilities: bool
    ordinal: bool


class Family(NamedTuple):
    """Metrics that read the same kind of evidence. They come in batches, which share the work."""

    tables: Mapping[Reads, str]  # with their headings in the docs
    needs_scores: bool  # or else predictions
    obstacle: Callable[[Metric, Given], str | None]  # why such data cannot give the metric
    # Of one table, or of several slices that agree in their classes and in having weights.
    estimate: Callable[[Sequence[Evidence], Metrics, Level], list[Estimates]]
    # The second model minus the first, under a seed. Cell i of every table is the same row.
    contrasts: Callable[[Evidence, Evidence, Metrics, int], Contrasts]
    class_table: Reads | None = None  # the table of one class, whose metrics `by_class` estimates
    by_class: Callable[[Evidence, Metrics, Level], dict[int, Estimates]] | None = None


def one_by_one(
    estimate: Callable[[Evidence, Metrics, Level], Estimates],
) -> Callable[[Sequence[Evidence], Metrics, Level], list[Estimates]]:
    """For a family whose slices share no work."""
    return lambda slices, metrics, level: [estimate(own, metrics, level) for own in slices]


def bounded(metric: Metric, value: float, low: float, high: float, method: str) -> Estimate:
    """An estimate whose interval holds its value, has some width and stays in range."""
    values, lows, highs = np.array([[value], [low], [high]], dtype=np.float64)
    return all_bounded(metric, values, lows, highs, method)[0]


def all_bounded(
    metric: Metric,
    values: Floats,
    lows: Floats,
    highs: Floats,
    method: str,
    withheld: Sequence[str | None] = (),
) -> list[Estimate]:
    """`withheld` says why each has no interval, if any of them has none."""
    least, most = metric.range
    reason = "the weights are too uneven for an interval"
    sound = np.isfinite(lows + highs) & ~np.isnan(values)
    lows = np.maximum(np.minimum(lows, np.nextafter(values, least)), least)
    highs = np.minimum(np.maximum(highs, np.nextafter(values, most)), most)
    withheld = withheld or [None] * len(values)
    columns = (column.tolist() for column in (values, lows, highs, sound))
    return [
        Estimate(value, low, high, method)
        if finite and not why
        else without_interval(metric, value, why or reason)
        for value, low, high, finite, why in zip(*columns, withheld, strict=True)
    ]


def withholding(metric: Metric, values: Floats, reasons: Sequence[str | None]) -> list[Estimate]:
    pairs = zip(values.tolist(), reasons, strict=True)
    return [without_interval(metric, value, reason or "") for value, reason in pairs]


def without_interval(metric: Metric, value: float, reason: str) -> Estimate:
    if math.isnan(value):
        return Estimate(None, reason=metric.undefined)
    return Estimate(value, reason=reason)


def bootstrapped(metric: Metric, value: float, draws: "Contrast | None", level: Level) -> Estimate:
    if draws is None:
        return without_interval(metric, value, "its resamples are undefined")
    return bounded(metric, value, *draws.bounds(1 - level.confidence), draws.method)
