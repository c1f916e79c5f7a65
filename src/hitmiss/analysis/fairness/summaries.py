"""The named summaries of one slicing, and gates on them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hitmiss.analysis.fairness.groups import Cohorts, ends_of
from hitmiss.analysis.requirements import Requirement
from hitmiss.errors import quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.metric import Metric
from hitmiss.measures.parity import Parity, rate_title
from hitmiss.results.parts import Check
from hitmiss.stats import design
from hitmiss.stats.largest_gap import GroupRates, LargestGap, largest_gap, strict_confidence

FEWEST_ROWS = 10  # behind each group's rate, for a gate to go by the value alone
WEIGHTED_CAUTION = 3  # far out in the tail, intervals on uneven weights miss too often


class GroupSummary(NamedTuple):
    estimate: Estimate
    gaps: dict[Metric, LargestGap]  # by rate; none if it is undefined


def group_name(name: str) -> str:
    return quoted(name) if name else "the rows with no value"


def _rates(groups: Cohorts, rate: Metric, rates: int) -> GroupRates:
    """Textbook intervals fail far out in the tail, so these are always the default ones."""
    level = replace(groups.level, intervals="default")
    strict = replace(level, confidence=strict_confidence(level.confidence, len(groups.each), rates))
    usual, wide = (ends_of(groups.estimates(rate, own), rate.range) for own in (level, strict))
    return GroupRates(usual, wide, groups.dependence(rate, usual))


def _undefined(parity: Parity, groups: Cohorts) -> str | None:
    """Leaving out a group that has no rate would hide the very gap that is asked about."""
    if len(groups.names) < 2:
        return "there is only one group"
    for rate in parity.rates:
        found = groups.estimates(rate)
        if lacking := [at for at, own in enumerate(found) if own.value is None]:
            more = f" and {len(lacking) - 1:,} more" * (len(lacking) > 1)
            return f"for {group_name(groups.names[lacking[0]])}{more}, {found[lacking[0]].reason}"
        if parity.as_ratio and not any(own.value for own in found):
            return f"{rate_title(rate)} is 0 in every group"
    return None


def summary(parity: Parity, groups: Cohorts, at_worst: bool = False) -> GroupSummary:
    """`at_worst` gives the rows without an answer whichever ones would widen the gap most."""
    if reason := _undefined(parity, groups):
        return GroupSummary(Estimate(None, reason=reason), {})
    gaps = {}
    for rate in parity.rates:
        above = below = _rates(groups, rate, len(parity.rates))
        if at_worst:
            below, above = map(above.moved, np.transpose([g.leeway(rate) for g in groups.each]))
        gaps[rate] = largest_gap(above, below, parity.as_ratio)
    value, low, high = np.max([gap[:3] for gap in gaps.values()], axis=0)
    numbers = (-value, -high, -low) if parity.as_ratio else (value, low, high)
    value, low, high = (np.clip(numbers, *parity.range) + 0.0).tolist()
    if reason := design.withheld(groups.model.cells.mass):
        return GroupSummary(Estimate(value, reason=reason), gaps)
    return GroupSummary(Estimate(value, low, high, groups.method("MOVER over all pairs")), gaps)


def shown_together(
    tested: Mapping[Parity, GroupSummary], groups: Cohorts
) -> dict[Metric, LargestGap]:
    """The rates whose gaps are still above 0 when all of them share one chance of a false gap."""
    rates = {rate for parity in tested for rate in parity.rates}
    alone = (rate for own in tested.values() for rate, gap in own.gaps.items() if gap.low > 0)
    shares = len(rates) * (WEIGHTED_CAUTION if groups.model.cells.mass.weighted else 1)
    strict = {rate: _rates(groups, rate, shares) for rate in dict.fromkeys(alone)}
    gaps = {rate: largest_gap(own, own, ratio=False) for rate, own in strict.items()}
    return {rate: gap for rate, gap in gaps.items() if gap.low > 0}


def _too_small(parity: Parity, groups: Cohorts) -> str | None:
    """Which group is too small for its rate to say much, if any is."""
    for rate in parity.rates:
        for name, group, own in zip(groups.names, groups.each, groups.estimates(rate), strict=True):
            if own.high is None:
                return f"for {group_name(name)}, {own.reason}"
            if round(group.trials(rate), 6) < FEWEST_ROWS:
                return (
                    f"for {group_name(name)}, {rate_title(rate)} rests on under {FEWEST_ROWS} rows"
                )
    return None


def check(requirement: Requirement, parity: Parity, column: str, groups: Cohorts) -> Check:
    """Neither rows without an answer nor the luck of a tiny group can make it pass."""
    one = replace(requirement, label=column)
    reported = summary(parity, groups).estimate
    if not (found := one.check(reported)).met:
        return found
    worst = summary(parity, groups, at_worst=True).estimate
    if not (strict := one.check(worst)).met:
        note = ", with the answers that widen the gap most for the rows that have none"
        return replace(strict, message=strict.message + note)
    if reason := _too_small(parity, groups):
        ends = {"<": ["high"], ">": ["low"]}.get(one.sign[0], ["low", "high"])
        for strict in (replace(one, bound=end).check(worst) for end in ends):
            if not strict.met:
                why = f". That end has to hold too, since {reason}" * (strict.value is not None)
                return replace(strict, message=strict.message + why)
    return found
