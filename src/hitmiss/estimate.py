"""A number together with how far it can be trusted."""

import math
import operator
from collections.abc import Callable
from dataclasses import field
from numbers import Real
from typing import Any

from hitmiss.record import IfAny, Record

Operator = Callable[[Any, Any], Any]


def _arithmetic(operate: Operator) -> tuple[Operator, Operator]:
    """The methods for an estimate on the left of a sign, and on its right."""
    return (
        lambda self, other: operate(float(self), other),
        lambda self, other: operate(other, float(self)),
    )


def _of_value(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *others: function(float(self), *others)


@Real.register
class Estimate(Record, eq=False):
    """A metric's value and confidence interval.

    An undefined metric has no `value`; a withheld interval has no `low` and `high`. In both cases
    `reason` says why. A ratio of something to 0 has only `low`, and is `infinite`.

    It compares, rounds and does arithmetic as its value, and gives plain numbers. An undefined one
    acts as NaN, and passes no comparison. Two estimates are equal if their intervals are too.

    Example:
        >>> recall = hm.Estimate(0.9, 0.82, 0.95)
        >>> print(recall)
        0.900 (0.820 to 0.950)
        >>> recall > 0.85, recall.low > 0.85
        (True, False)
    """

    value: float | None  #: Null if the metric is undefined or infinite.
    low: float | None = None  #: The lower end of the interval. Null if that is withheld.
    #: The upper end. An infinite ratio, such as LR+ with no false alarm, has none.
    high: float | None = None
    method: str | None = None  #: How the interval was made.
    #: Where scores were coarsened: the most by which `value` can differ from the exact one.
    error_bound: IfAny[float | None] = field(default=None, kw_only=True)
    reason: IfAny[str | None] = None  #: Why there is no value, or no interval.

    def __init_subclass__(cls) -> None:
        super().__init_subclass__(eq=False)

    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv)
    __mod__, __rmod__ = _arithmetic(operator.mod)
    __pow__, __rpow__ = _arithmetic(operator.pow)
    __lt__, __gt__ = _arithmetic(operator.lt)
    __le__, __ge__ = _arithmetic(operator.le)
    __neg__, __pos__, __abs__ = _of_value(operator.neg), _of_value(float), _of_value(abs)
    __round__, __int__, __trunc__ = _of_value(round), _of_value(int), _of_value(math.trunc)
    __floor__, __ceil__ = _of_value(math.floor), _of_value(math.ceil)
    real, imag, conjugate = property(_of_value(float)), 0, _of_value(float)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, Estimate):
            return type(self) is type(other) and vars(self) == vars(other)
        return float(self) == other

    def __ne__(self, other: object) -> Any:
        if isinstance(other, Real) and not isinstance(other, Estimate):
            return self.value is not None and self.value != other
        return not self == other if isinstance(other, Estimate) else float(self) != other

    def __hash__(self) -> int:
        return hash(self.value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy as np

        return np.array(float(self), dtype)

    @property
    def infinite(self) -> bool:
        """Whether it is a ratio of something to 0.

        Example:
            >>> hm.from_counts(tp=20, fp=0, fn=5, tn=30, metrics="lr+")["lr+"].infinite
            True
        """
        return self.value is None and self.low is not None

    def __float__(self) -> float:
        return math.nan if self.value is None else self.value

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else str(self)

    def __str__(self) -> str:
        if self.infinite:
            return f"infinite ({self.low:.3f} or more)"
        if self.value is None:
            return f"undefined ({self.reason})"
        if self.low is None or self.high is None:
            return f"{self.value:.3f}"
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


class Difference(Estimate):
    """One estimate minus another, tested. `verdict` allows for the metric's direction.

    Example:
        >>> truth = [1, 0] * 50
        >>> gain = hm.compare(truth, {"old": [0] * 100, "new": truth})["accuracy"]
        >>> gain.value, gain.verdict
        (0.5, 'better')
    """

    p_value: float | None = None  #: Of the test that there is no difference.
    #: `better`, `worse`, `equivalent` or `inconclusive`; `different` for a metric that has no
    #: better direction; `higher` or `lower` for a rate.
    verdict: str = "inconclusive"
    rows_needed: IfAny[int | None] = None  #: About how many rows would settle it.
