"""Gates on ratios and differences to the reference group: `ratios.flagged[race=*]>=0.8`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.fairness.groups import Cohort, Cohorts
from hitmiss.analysis.fairness.versus import against
from hitmiss.analysis.gate_scope import each_slice
from hitmiss.analysis.refusals import unanswered_rows, unscored_rows
from hitmiss.analysis.requirements import EVERY, Requirement, all_of
from hitmiss.errors import InputError, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.metric import Metric
from hitmiss.measures.decisions import reads_counts
from hitmiss.measures.parity import SELECTED, Relative
from hitmiss.measures.registry import needs_scores, of_one_class
from hitmiss.results.parts import Check
from hitmiss.results.report import Slice

AT_WORST = ", with the least helpful answers for the rows that have none"


def _unanswered(group: Cohort, metric: Metric) -> bool:
    if group.weightless:
        return False
    if needs_scores(metric):
        return bool(unscored_rows(group.model, group.evidence))
    assert group.evidence.decisions is not None
    return bool(unanswered_rows(group.evidence.decisions))


def _moved(own: Estimate, group: Cohort, metric: Metric, up: bool) -> Estimate:
    """As far as answers for the group's unanswered rows could take it."""
    if own.value is None or not _unanswered(group, metric):
        return own
    if not (reads_counts(metric) and of_one_class(metric)):
        return Estimate(None, reason="rows without an answer could change it")
    step = group.leeway(metric)[int(up)]
    value, low, high = (
        None if end is None else float(np.clip(end + step, *metric.range))
        for end in (own.value, own.low, own.high)
    )
    return replace(own, value=value, low=low, high=high)


def _checks(
    gate: Requirement, slices: Sequence[Slice], groups: Cohorts, place: int
) -> Iterator[Check]:
    assert isinstance(gate.metric, Relative)
    assert gate.metric.measured is not None
    assert gate.where is not None
    name, kind = gate.metric.measured.name, "ratios" if gate.metric.as_ratio else "differences"
    metric = SELECTED if name == SELECTED.name else gate.metric.measured
    if name not in getattr(slices[0], kind):
        raise InputError(
            f"the groups have no {kind} of {name}.\n"
            f"A metric that may be negative has only differences, as in differences.{name}."
        )

    def at_worst(up: bool) -> list[Estimate]:
        each = enumerate(zip(slices, groups.each, strict=True))
        moved = [_moved(s.metrics[name], g, metric, up != (at == place)) for at, (s, g) in each]
        return against(moved, groups, place, metric)[kind]

    gaps = any(_unanswered(group, metric) for group in groups.each)
    extremes = [at_worst(up) for up in (False, True) if gaps]
    for one, at in each_slice(gate, groups.names):
        if at != place or gate.where[1] != EVERY:
            found = one.check(getattr(slices[at], kind)[name])
            failed = [own for own in (one.check(e[at]) for e in extremes) if not own.met]
            if found.met and failed:
                note = AT_WORST * (failed[0].value is not None)
                found = replace(failed[0], message=failed[0].message + note)
            yield found


def check_relative(
    gate: Requirement,
    slices: Mapping[str, Mapping[str, Slice]],
    groups: Mapping[str, Cohorts],
    references: Mapping[str, int],
) -> Check:
    """For the slice that it names, or else for every one beside a reference group."""
    if gate.label is not None:
        raise InputError(
            f"{quoted(gate.text)} names no slice, or a class as well.\nWrite it like "
            f"{gate.name}[{next(iter(references))}=*], and give a class as {option('positive')}."
        )
    if gate.where and gate.where[0] not in references:
        raise InputError(
            f"{quoted(gate.where[0])} has no reference group.\nName one with {option('versus')}."
        )
    checks: list[Check] = []
    for column, value in [gate.where] if gate.where else [(c, EVERY) for c in references]:
        one, own = replace(gate, where=(column, value)), list(slices[column].values())
        checks += _checks(one, own, groups[column], references[column])
    alone = Estimate(None, reason="there is only one group")
    return all_of(gate, checks) if checks else gate.check(alone)
