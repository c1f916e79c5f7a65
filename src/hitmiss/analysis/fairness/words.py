"""What the summaries of a slicing show, as facts. Which gaps matter is for the reader to say."""

from collections.abc import Mapping

from hitmiss.analysis.fairness.groups import Cohorts
from hitmiss.analysis.fairness.summaries import GroupSummary, group_name
from hitmiss.analysis.selection import obstacle
from hitmiss.errors import joined, quoted
from hitmiss.measures.parity import PARITIES, Parity, rate_title


def verdict(column: str, groups: Cohorts, found: Mapping[Parity, GroupSummary]) -> str:
    differences = {parity: own for parity, own in found.items() if not parity.as_ratio}
    opening = f"By {quoted(column)}"
    if not differences:
        reason = obstacle(PARITIES["demographic_parity_difference"], groups.model.meaning)
        return f"{opening}, there is no summary of the gaps, since {reason}"
    tested = {p: own for p, own in differences.items() if own.estimate.high is not None}
    if not tested:
        reason = next(iter(differences.values())).estimate.reason
        return f"{opening}, no gap between the groups could be tested: {reason}."
    others = [parity.title for parity in differences if parity not in tested]
    untested = f" Not tested: {joined(others)}." if others else ""
    if not (shown := [parity for parity, own in tested.items() if own.estimate.low]):
        most = max(own.estimate.high or 0 for own in tested.values())
        names = joined([parity.title for parity in tested], "or")
        return (
            f"{opening}, no gap is shown in {names}, though one of up to {most:.3f} is "
            f"possible.{untested}"
        )
    gaps = (item for parity in shown for item in tested[parity].gaps.items())
    rate, gap = max(gaps, key=lambda item: item[1].low)
    high, low = (
        f"{groups.estimates(rate)[at]:z.3f} for {group_name(groups.names[at])}"
        for at in gap.clearest
    )
    return (
        f"{opening}, gaps are shown in {joined([parity.title for parity in shown])}. The clearest "
        f"is in {rate_title(rate)}: {high} against {low}.{untested}"
    )
