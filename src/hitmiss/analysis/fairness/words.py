"""What the summaries of a slicing show, as facts. Which gaps matter is for the reader to say."""

from collections.abc import Mapping

from hitmiss.analysis.fairness.groups import Cohorts
from hitmiss.analysis.fairness.summaries import GroupSummary, group_name, shown_together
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
    gaps = shown_together(tested, groups)
    shown = [parity for parity in tested if gaps.keys() & parity.rates]
    alone = [p.title for p, own in tested.items() if own.estimate.low and p not in shown]
    rest = (
        f" With {len(tested)} summaries, a gap in {joined(alone, 'or')} may be chance."
        if alone
        else ""
    )
    rest += f" Not tested: {joined(others)}." if others else ""
    if not shown:
        most = max(own.estimate.high or 0 for own in tested.values())
        names = joined([parity.title for parity in tested], "or")
        return (
            f"{opening}, no gap is shown in {names}, though one of up to {most:.3f} is "
            f"possible.{rest}"
        )
    rate, gap = max(gaps.items(), key=lambda item: item[1].low)
    high, low = (
        f"{groups.estimates(rate)[at]:z.3f} for {group_name(groups.names[at])}"
        for at in gap.clearest
    )
    return (
        f"{opening}, gaps are shown in {joined([parity.title for parity in shown])}. The clearest "
        f"is in {rate_title(rate)}: {high} against {low}.{rest}"
    )
