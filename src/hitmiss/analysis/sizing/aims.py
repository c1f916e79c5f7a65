"""What the labelled rows are to achieve, and how near one sample comes to it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from hitmiss.advice import option
from hitmiss.analysis.comparison.gates import DELTA
from hitmiss.analysis.requirements import parse, several
from hitmiss.analysis.sizing.judged import RATE
from hitmiss.errors import InputError, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.metric import Metric
from hitmiss.measures.registry import lookup
from hitmiss.options.declaration import share
from hitmiss.schema.transforms.filters import several as as_list
from hitmiss.stats.sample_size import LARGEST

ROUNDING = 2e-5  # an expected value this near a limit is on it


@dataclass(frozen=True)
class Aim:
    """An interval no wider than `width`; or else wholly on one side of `limit`."""

    metric: Metric
    width: float | None = None
    limit: float = 0
    sign: str = ""  # as in a gate; without one, the side that the expected value is on
    label: str | None = None  # the class, if one is named
    judged: int | None = None  # for a corrected rate: the rows that the judge graded

    def given(self, expected: float, name: str) -> "Aim":
        """The aim for a value that is called `name`, or an error if no sample could meet it."""
        if self.width is not None:
            return self
        sign = self.sign or (">" if expected > self.limit else "<")
        if (expected - self.limit) * (1 if ">" in sign else -1) > ROUNDING:
            return replace(self, sign=sign)
        if not self.sign:
            raise InputError(
                f"the two models have the same {self.metric.name}, so no number of rows tells them "
                "apart.\nPlan to show that they are close, as in "
                f"{option('require', f'{DELTA}.{self.metric.name}.low>=-0.02')}."
            )
        raise InputError(
            f"{name} is expected to be {expected:z.4g}, so no number of rows is likely to show "
            f"that it is {self.side} {self.limit:g}.\nChoose a limit that it clears."
        )

    @property
    def side(self) -> str:
        return "above" if ">" in self.sign else "below"

    def reach(self, seen: Estimate, expected: float) -> float:
        """How far a sample's interval reaches, over how far it may."""
        if seen.low is None or seen.high is None:
            return math.inf
        if self.width is not None:
            return (seen.high - seen.low) / self.width
        return (expected - (seen.low if ">" in self.sign else seen.high)) / (expected - self.limit)


def _width(given: Any) -> float:
    try:
        width = share(given) if isinstance(given, str | Real) else math.nan  # type: ignore[arg-type]
    except ValueError:
        width = math.nan
    if not 0 < width < math.inf:
        raise InputError(
            f"the width is {quoted(str(given))}, but it must be a number above 0.\n"
            "It is that of the whole interval: for 0.05 either way, give 0.1."
        )
    return width


def _widths(given: Any) -> dict[str, float]:
    """By the metric's name; "" is for any metric."""
    if isinstance(given, Mapping):
        return {str(name): _width(width) for name, width in given.items()}
    items = [item for each in as_list(given) for item in str(each).split(",")]
    parts = [item.rpartition("=") for item in items]
    if len({name for name, *_ in parts}) < len(parts):
        raise InputError(
            f"two widths are for the same metric: {quoted(','.join(items))}.\n"
            f"Write decimals with a point, and name metrics as in {option('width', 'f1=0.1')}."
        )
    return {name: _width(width) for name, _, width in parts}


def _of_width(metric: Metric, width: float) -> Aim:
    if width >= (span := metric.range[1] - metric.range[0]):
        raise InputError(
            f"no interval of {metric.name} is wider than {span:g}, so a width of {width:g} needs "
            f"no rows.\nWrite a share as {width / 100:g} or {width:g}%."
        )
    return Aim(metric, width)


def _of_gate(text: str, paired: bool) -> Aim:
    """Only a bound shows that a limit is passed, so a gate on the value is read as one on that."""
    text = text.strip()
    if text.startswith(f"{DELTA}.") and not paired:
        raise InputError(
            f"{quoted(text)} reads a difference, and there is one model.\n"
            f"Give {option('difference')}, or a pilot with two models."
        )
    gate = parse(text.removeprefix(f"{DELTA}."), {RATE.name: RATE})
    bound = "low" if ">" in gate.sign else "high"
    if gate.metric is None or gate.sign in ("==", "!=") or gate.bound not in ("value", bound):
        raise InputError(
            f"more rows do not help to meet {quoted(text)}.\n"
            "Plan for a bound that has to clear a limit, as in 'recall.low>=0.8'."
        )
    if paired and not text.startswith(f"{DELTA}."):
        raise InputError(
            f"with two models the plan is for their difference, and {quoted(text)} is not.\n"
            f"Write '{DELTA}.{text}', or plan for one model."
        )
    return Aim(gate.metric, None, gate.limit, gate.sign, gate.label)


def make_aims(width: Any, require: Any, metrics: Sequence[Metric], paired: bool) -> list[Aim]:
    """A width without a name is for each of `metrics`. With no other aim, two models are to be
    told apart on those."""
    widths = _widths(width)
    usual = widths.pop("", None)
    named = [(RATE if n == RATE.name else lookup(n), own) for n, own in widths.items()]
    wanted = [(metric, usual) for metric in metrics if usual is not None] + named
    aims = list({metric.name: _of_width(metric, own) for metric, own in wanted}.values())
    aims += [_of_gate(text, paired) for text in several(require)]
    if not (aims or paired):
        raise InputError(
            f"nothing says what the rows are for.\nGive the {option('width')} of an interval, a "
            f"limit to pass with {option('require')}, or a {option('difference')} to detect."
        )
    return aims or [Aim(metric) for metric in metrics]


def with_judge(aims: Sequence[Aim], judged: Any, paired: bool) -> list[Aim]:
    """A plan for a corrected rate is for that alone, and takes the number of graded rows."""
    rates = [aim.metric is RATE for aim in aims]
    if judged is None:
        if any(rates):
            raise InputError(
                f"a corrected rate needs a judge.\nGive its number of rows as {option('judged')}."
            )
        return list(aims)
    if paired or not all(rates):
        raise InputError(
            f"{option('judged')} plans for one judge's corrected rate, and nothing else.\n"
            "Plan for other metrics, or for two models, without it."
        )
    if not (isinstance(judged, Real) and 2 <= float(judged) < LARGEST and float(judged) % 1 == 0):
        raise InputError(
            f"the judge is said to grade {judged!r} rows.\n"
            f"Give a whole number, from 2 to under {LARGEST:,}."
        )
    return [replace(aim, judged=int(float(judged))) for aim in aims]
