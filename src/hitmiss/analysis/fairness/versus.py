"""Each group's ratios and differences to a reference group."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.fairness.groups import Cohorts, ends_of
from hitmiss.analysis.gate_scope import place_of
from hitmiss.analysis.slicing.bins import EMPTY, NO_VALUE, Slicing
from hitmiss.errors import InputError, listed, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import divide
from hitmiss.formulas.metric import Metric
from hitmiss.results.report import Slice
from hitmiss.stats.mover import least_difference, least_ratio

ITSELF = "the reference group"


def _reference(text: str, slicings: Mapping[str, Slicing]) -> tuple[str, int]:
    cuts = (at for at, sign in enumerate(text) if sign == "=")
    at = next((at for at in cuts if text[:at].strip() in slicings), None)
    column, value = next(iter(slicings)), text.strip()
    if at is not None:
        column, value = text[:at].strip(), text[at + 1 :].strip()
        value = value if value in slicings[column].names else value.removeprefix("=").strip()
    elif len(slicings) > 1 or ("=" in text and value not in slicings[column].names):
        example = f"{column}={slicings[column].names[0]}"
        raise InputError(
            f"{quoted(text)} names none of the slicings, which are by {listed(slicings)}.\n"
            f"Write it like {option('versus', example)}, or add its column to {option('by')}."
        )
    names = slicings[column].names
    value = EMPTY if value == NO_VALUE and value not in names else value
    return column, place_of(value, names, f"{quoted(column)} group")


def references(texts: Sequence[str], slicings: Mapping[str, Slicing]) -> dict[str, int]:
    """The place of the reference group in each slicing that has one."""
    found: dict[str, int] = {}
    for column, place in (_reference(text, slicings) for text in texts):
        if found.setdefault(column, place) != place:
            raise InputError(
                f"{option('versus')} names two groups of {quoted(column)}.\nName only one."
            )
    return found


def _lacking(own: Estimate, base: Estimate, part: str) -> str | None:
    """Why one side has no value, or no upper end."""
    for estimate, where in ((base, f"in {ITSELF}, "), (own, "")):
        if getattr(estimate, part) is None:
            return f"{where}{estimate.reason}"
    return None


def _paired(own: Estimate, base: Estimate, numbers: Sequence[float], method: str) -> Estimate:
    if reason := _lacking(own, base, "value"):
        return Estimate(None, reason=reason)
    (value, low, high), reason = numbers, _lacking(own, base, "high")
    if math.isnan(value):  # a ratio to 0
        if own.value and math.isfinite(low) and not reason:
            return Estimate(None, low, None, method, f"it is 0 in {ITSELF}")
        return Estimate(None, reason=f"it is 0 in {ITSELF}" + " too" * (not own.value))
    if own is base:
        return Estimate(value, value, value, ITSELF)
    if reason or not math.isfinite(low + high):
        return Estimate(value, reason=reason or f"it may be 0 in {ITSELF}")
    return Estimate(value, min(low, value), max(high, value), method)


def with_reference(
    slices: Mapping[str, Slice], groups: Cohorts, place: int, metrics: Sequence[Metric]
) -> dict[str, Slice]:
    """The slices, with ratios and differences of `metrics`, which they all have."""
    ratios, differences = ([dict[str, Estimate]() for _ in slices] for _ in range(2))
    method = groups.method("MOVER")
    for metric in metrics:
        estimates = [part.metrics[metric.name] for part in slices.values()]
        own, together = ends_of(estimates), np.zeros(len(slices))
        if dependence := groups.dependence(metric, own):
            together = dependence.between(np.arange(len(slices)), np.array([place]))[:, 0]
        base, (least, most) = own.take(place), metric.range
        low = np.maximum(least_difference(own, base, together), least - most)
        high = np.minimum(-least_difference(base, own, together), most - least)
        kinds: list[Any] = [(differences, own.value - base.value, low, high)]
        if least >= 0:
            low, high = (
                least_ratio(own, base, together),
                divide(1, least_ratio(base, own, together)),
            )
            kinds.append((ratios, divide(own.value, base.value), low, high))
        for found, *numbers in kinds:
            for at, row in enumerate(np.transpose(numbers).tolist()):
                found[at][metric.name] = _paired(estimates[at], estimates[place], row, method)
    return {
        name: replace(part, ratios=ratios[at], differences=differences[at])
        for at, (name, part) in enumerate(slices.items())
    }
