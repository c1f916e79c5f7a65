"""Gates on doubtful labels: `doubtful<=50`, `doubtful.high<=2%` or `doubtful[cat]<=5%`."""

import math
from collections.abc import Iterable
from dataclasses import replace

from hitmiss.analysis.gate_scope import each_class
from hitmiss.analysis.requirements import SYNTAX, Requirement, all_of, parse, several
from hitmiss.errors import InputError, counted, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.decisions import flagged
from hitmiss.results.doubtful_labels import DoubtfulLabels, GroupDoubt
from hitmiss.results.parts import Check

COUNT = replace(flagged, name="doubtful", range=(0, math.inf))
SHARE = replace(flagged, name="share")


def _gate(text: str) -> Requirement:
    """A limit in percent, or between 0 and 1, can only be a share."""
    found = SYNTAX.fullmatch(text)
    if found and found["name"].lower() not in (COUNT.name, SHARE.name, "rows"):
        raise InputError(
            f"a search for doubtful labels cannot check {quoted(text)}.\n"
            "Write it like 'doubtful<=50' or 'doubtful.high<=2%'."
        )
    is_share = bool(found and (found["percent"] or 0 < float(found["limit"]) < 1))
    return parse(text, {COUNT.name: SHARE if is_share else COUNT, SHARE.name: SHARE})


def parse_gates(texts: str | Iterable[str] | None) -> list[Requirement]:
    return [_gate(text) for text in several(texts)]


def check(gate: Requirement, result: DoubtfulLabels, unscored: int) -> Check:
    def read(own: DoubtfulLabels | GroupDoubt) -> Estimate:
        if gate.metric is None:
            return Estimate(own.rows)
        if unscored:
            reason = f"the labels of {counted(unscored, 'row')} without a score were not checked"
            return Estimate(None, reason=reason)
        if gate.metric is SHARE:
            return own.share
        return Estimate(own.doubtful, own.doubtful_low, own.doubtful_high, reason=own.share.reason)

    classes = list(result.classes.values())
    each = each_class(gate, list(result.classes))
    checks = [one.check(read(result if at is None else classes[at])) for one, at in each]
    return all_of(gate, checks)
