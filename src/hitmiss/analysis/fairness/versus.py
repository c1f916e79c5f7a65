"""Each group's ratios and differences to a reference group."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.fairness.groups import Cohorts, ends_of
from hitmiss.analysis.gate_scope import place_of
from hitmiss.analysis.slicing.bins import EMPTY, NO_VALUE, Slicing, crossed_name
from hitmiss.counting.rows import CROSS, Groupings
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


def _crossed(
    texts: Sequence[str], slicings: Mapping[str, Slicing], groupings: Groupings
) -> list[str]:
    """With `race=Asian` and `sex=Male` as one group, where those columns are only crossed."""
    pairs = [(c.strip(), v.strip()) for c, sign, v in (t.partition("=") for t in texts) if sign]
    values, joined, spent = dict(pairs), [], set()
    for columns in groupings if len(values) == len(pairs) else ():
        if not (inner := {c for c in columns if c in values and c not in slicings}):
            continue
        name = CROSS.join(columns)
        if lacking := [column for column in columns if column not in values]:
            given, names = {values[column] for column in inner}, slicings[name].names
            example = next((own for own in names if given <= set(own.split(CROSS))), names[0])
            raise InputError(
                f"the groups are by {quoted(name)}, and {option('versus')} gives no "
                f"{listed(lacking)}.\nWrite it like {option('versus', f'{name}={example}')}, or "
                f"add {listed(sorted(inner))} alone to {option('by')}."
            )
        joined.append(f"{name}={crossed_name(values[column] for column in columns)}")
        spent |= inner
    return [text for text in texts if text.partition("=")[0].strip() not in spent] + joined


def references(
    texts: Sequence[str], slicings: Mapping[str, Slicing], groupings: Groupings
) -> dict[str, int]:
    """The place of the reference group in each slicing that has one."""
    found: dict[str, int] = {}
    texts = _crossed(texts, slicings, groupings)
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


def against(
    estimates: Sequence[Estimate], groups: Cohorts, place: int, metric: Metric
) -> dict[str, list[Estimate]]:
    """Each group's "differences" to the one at `place`, and its "ratios" if the metric has any."""
    own, together, method = ends_of(estimates), np.zeros(len(estimates)), groups.method("MOVER")
    if dependence := groups.dependence(metric, own):
        together = dependence.between(np.arange(len(estimates)), np.array([place]))[:, 0]
    base, (least, most) = own.take(place), metric.range
    low = np.maximum(least_difference(own, base, together), least - most)
    high = np.minimum(-least_difference(base, own, together), most - least)
    kinds = {"differences": (own.value - base.value, low, high)}
    if least >= 0:
        low, high = least_ratio(own, base, together), divide(1, least_ratio(base, own, together))
        kinds["ratios"] = divide(own.value, base.value), low, high
    return {
        kind: [
            _paired(one, estimates[place], row, method)
            for one, row in zip(estimates, np.transpose(numbers).tolist(), strict=True)
        ]
        for kind, numbers in kinds.items()
    }


def with_reference(
    slices: Mapping[str, Slice], groups: Cohorts, place: int, metrics: Sequence[Metric]
) -> dict[str, Slice]:
    """The slices, with ratios and differences of `metrics`, which they all have."""
    found = {
        m.name: against([part.metrics[m.name] for part in slices.values()], groups, place, m)
        for m in metrics
    }

    def of(kind: str, at: int) -> dict[str, Estimate]:
        return {name: own[kind][at] for name, own in found.items() if kind in own}

    return {
        name: replace(part, ratios=of("ratios", at), differences=of("differences", at))
        for at, (name, part) in enumerate(slices.items())
    }
