"""What a model's mistakes cost, beside what using no model would."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hitmiss.errors import InputError, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Bools
from hitmiss.formulas.decisions import loss_ratio
from hitmiss.io.numerals import widened
from hitmiss.record import IfAny, Record, derived


class Costs(Record):
    """The model's own is the metric `cost`. Every estimate is a mean per row."""

    #: Of a false alarm, `fp`, and of a miss, `fn`: a number, or the name of a column.
    prices: IfAny[Mapping[str, float | str] | None]
    matrix: IfAny[Mapping[str, Mapping[str, float]] | None]  #: The costs by truth, then prediction.
    #: The cost of `flag_nothing` and `flag_everything`; under a matrix, of the cheapest class to
    #: always answer.
    baselines: Mapping[str, Estimate]
    cheapest: str  #: The name of the cheapest of those.
    saving: Estimate  #: Against that one.


def _text(rule: "AmountRule") -> str:
    fp, fn = (p if isinstance(p, str) else f"{p:.12g}" for p in map(rule.prices.get, ("fp", "fn")))
    return f"p * {fn} >= {rule.factor!r} * (1 - p) * {fp}"


class AmountRule(Record):
    """Flag a row where its probability times the cost of a miss is `factor` times as large as the
    expected cost of flagging it. Calibrated probabilities have a factor near 1."""

    ship: bool  #: Whether it is shown to cost less than the best single threshold.
    factor: float  #: The number that was tuned.
    prices: Mapping[str, float | str]  #: Of `fp` and `fn`: a number, or the name of a column.
    text: str = derived(_text)  #: The rule as a formula.
    saving: Estimate  #: For each row, on held-out rows, against that threshold.
    apparent: Mapping[str, Estimate]  #: By metric, on these rows.
    expected: Mapping[str, Estimate]  #: By metric, what to expect on new rows.

    def apply(self, probability: ArrayLike, *, cost_fn: Any = None, cost_fp: Any = None) -> Bools:
        """Which rows to flag, from the positive class's probability and each column of costs.

        Example:
            >>> rows = {"label": [1, 0, 0, 0, 1, 1, 1, 0] * 50}
            >>> rows["score"] = ([0.25] * 4 + [0.75] * 4) * 50
            >>> rows["amount"] = [2] * 200 + [500] * 200
            >>> rule = hm.choose_threshold(data=rows, cost_fp=10, cost_fn="amount").amount_rule
            >>> rule.apply([0.75, 0.25], cost_fn=[2, 500])
            array([False,  True])
        """
        costs = []
        for side, given in (("fp", cost_fp), ("fn", cost_fn)):
            if given is None and isinstance(given := self.prices[side], str):
                raise InputError(f"the rule needs each row's {quoted(given)}.\nPass cost_{side}.")
            costs.append(np.asarray(given, np.float64))
        chance = widened(np.asarray(probability))
        if not (((chance >= 0) & (chance <= 1)).all() and all((c >= 0).all() for c in costs)):
            raise InputError(
                "a probability or a cost is missing or out of range.\n"
                "Give probabilities from 0 to 1, and costs of 0 or more."
            )
        return np.asarray(loss_ratio(chance, *costs) >= self.factor)
