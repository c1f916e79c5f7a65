"""What a model's mistakes cost, beside what using no model would."""

from collections.abc import Mapping

from hitmiss.estimate import Estimate
from hitmiss.record import IfAny, Record


class Costs(Record):
    """The model's own is the metric `cost`. Every estimate is a mean per row."""

    # Of a false alarm, "fp", and of a miss, "fn": a number, or the name of a column.
    prices: IfAny[Mapping[str, float | str] | None]
    matrix: IfAny[Mapping[str, Mapping[str, float]] | None]  # by truth, then prediction
    # "flag_nothing" and "flag_everything"; under a matrix, the cheapest class to always answer.
    baselines: Mapping[str, Estimate]
    cheapest: str  # of those
    saving: Estimate  # against that one
