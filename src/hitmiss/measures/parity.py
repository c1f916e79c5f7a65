"""Named summaries of how far groups are apart. They share their names with fairlearn's."""

import math
from dataclasses import dataclass, replace
from typing import Any

from hitmiss.formulas.decisions import flagged
from hitmiss.formulas.metric import Metric
from hitmiss.formulas.rates import fpr, precision, recall
from hitmiss.formulas.risks import observed_expected


@dataclass(frozen=True, eq=False)
class Parity(Metric):
    """The largest gap between two groups in any of `rates`, or the smallest ratio.

    It applies where its first rate does, whose `formula` and `reads` it has.
    """

    rates: tuple[Metric, ...] = ()
    as_ratio: bool = False


@dataclass(frozen=True, eq=False)
class Relative(Metric):
    """A slice's ratio or difference to the reference group, for a gate to name."""

    measured: Metric | None = None
    as_ratio: bool = False


def relative(name: str, measured: Metric, as_ratio: bool) -> Relative:
    fields: dict[str, Any] = vars(measured) | {"name": name, "range": (-math.inf, math.inf)}
    return Relative(**fields, measured=measured, as_ratio=as_ratio)


# The share of positives minus the mean probability. It applies where their ratio does.
CALIBRATION = Metric(
    "calibration",
    "observed minus expected",
    lambda risks: (risks.hit - risks.stated) @ risks.weight / risks.weight.sum(),
    "The share of positives minus their mean probability.",
    observed_expected.reads,
    range=(-1, 1),
)
SELECTED = replace(flagged, proportion=True)  # Wilson's interval holds far out in the tail
CRITERIA = {
    "demographic_parity": ("demographic parity", [SELECTED]),
    "equal_opportunity": ("equal opportunity", [recall]),
    "equalized_odds": ("equalised odds", [recall, fpr]),
    "predictive_parity": ("predictive parity", [precision]),
    "calibration": ("calibration by group", [CALIBRATION]),
}


def rate_title(rate: Metric) -> str:
    """As it stands in a sentence."""
    return "the share flagged" if rate is SELECTED else rate.title


def _parity(criterion: str, as_ratio: bool) -> Parity:
    title, rates = CRITERIA[criterion]
    of, first = " or ".join(map(rate_title, rates)), rates[0]
    return Parity(
        f"{criterion}_{'ratio' if as_ratio else 'difference'}",
        title,
        first.formula,
        f"The {'smallest ratio' if as_ratio else 'largest gap'} in {of} between two groups.",
        first.reads,
        range=(0, first.range[1] - first.range[0]),
        higher_is_better=as_ratio,
        rates=tuple(rates),
        as_ratio=as_ratio,
    )


PARITIES = {
    parity.name: parity
    for criterion, (_, rates) in CRITERIA.items()
    for parity in (_parity(criterion, False), _parity(criterion, True))
    if not (parity.as_ratio and CALIBRATION in rates)
}
# A name that does not say which it is means the difference. "calibration" alone is not of groups.
SPELLINGS = {
    spelled.removesuffix(ending): parity
    for name, parity in PARITIES.items()
    for spelled in (name, name.replace("ized", "ised").replace("ration_", "ration_by_group_"))
    for ending in ("", "_difference")
    if spelled.removesuffix(ending) != CALIBRATION.name
}
