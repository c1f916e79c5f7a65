"""Requirements checked against one model's report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.gate_scope import each_class, each_slice
from hitmiss.analysis.projection import GATED, estimates_at, project
from hitmiss.analysis.refusals import (
    answered_wrongly,
    scored_wrongly,
    unanswered_rows,
    unscored_rows,
)
from hitmiss.analysis.requirements import Requirement, all_of, check_both
from hitmiss.analysis.selection import needs_positive
from hitmiss.analysis.slicing.by import slicings_of
from hitmiss.analysis.slicing.pieces import split_part
from hitmiss.analysis.unlabelled import obstacle, where_known
from hitmiss.counting.part import Part
from hitmiss.counting.rows import Gap
from hitmiss.counting.tables import Evidence
from hitmiss.errors import InputError, counted, nearest, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.decisions import is_priced
from hitmiss.meaning.settled import Meaning
from hitmiss.measures.calibration import judges_calibration
from hitmiss.measures.registry import lookup, needs_scores
from hitmiss.results.parts import Check, Finding
from hitmiss.results.report import Report
from hitmiss.stats.design import Level

NO_WEIGHT = "no row has any weight"
NOTABLE_GAIN = 0.01  # in F1, from leaving rows unanswered


def refuse_rarity(requirement: Requirement, meaning: Meaning) -> None:
    """Stop if only rarity chose the positive class: it would flip when the classes' shares do."""
    if meaning.by_rarity and requirement.metric is not None:
        label = meaning.labels[meaning.scored_class]
        raise InputError(
            f"{quoted(requirement.text)} depends on the positive class, and {quoted(label)} would "
            "be that only because it is the rarer one in these rows.\n"
            f"Name the class, as in {option('positive', label)}."
        )


def check_positive(requirement: Requirement, meaning: Meaning, prevalence: float | None) -> None:
    """Stop at a gate whose meaning rests on a positive class that nobody named."""
    if (metric := requirement.metric) is None:
        return
    if (
        (requirement.label is None and needs_positive(metric, meaning))
        or (meaning.cuts_unevenly and not needs_scores(metric))
        or requirement.name in GATED
        or (prevalence is not None and judges_calibration(metric))
    ):
        refuse_rarity(requirement, meaning)


def reported_estimate(requirement: Requirement, report: Report, place: int | None) -> Estimate:
    if report.projected and requirement.name in GATED:
        found = report.projected.metrics.get(requirement.name.removeprefix("projected."))
        if found is None or place is not None or requirement.where is not None:
            raise InputError(
                f"{quoted(requirement.text)} cannot be checked.\n"
                "Only the positive class against the rest is projected, on all the rows."
            )
        return found
    if requirement.metric is None:
        return Estimate(getattr(report, requirement.name))
    if place is None:
        return report.metrics[requirement.name]
    metrics = report.classes[label := report.labels[place]].metrics
    if requirement.name not in metrics:
        raise InputError(
            f"the class {quoted(label)} has no {requirement.name}.\n{nearest('', metrics)}"
        )
    return metrics[requirement.name]


def answered_rows(model: CountedModel, evidence: Evidence) -> int:
    table = evidence.decisions
    if model.review and table is None:
        return model.review.scored_rows
    table = model.review.cells.decisions if model.review else table
    if table is None:
        return round(next((float(s.mass.rows.sum()) for s in evidence.scored.values()), 0))
    return round(float(table.mass.rows @ table.answered))


@dataclass(frozen=True)
class GatedRows:
    """The rows that a requirement reads: all of a model's, or a slice."""

    model: CountedModel
    evidence: Evidence
    prevalence: float | None
    level: Level

    @cached_property
    def answered(self) -> int:
        return answered_rows(self.model, self.evidence)

    @cached_property
    def rows(self) -> int:
        return round(float(self.model.whole.mass.rows.sum()))

    def _about(self, place: int | None) -> Evidence:
        return self.evidence if place is None else replace(self.evidence, positive=place)

    def check(
        self, requirement: Requirement, place: int | None, reported: Estimate | None = None
    ) -> Check:
        """It has to hold as reported, and with every unanswered row answered wrongly."""
        if (metric := requirement.metric) is None:
            return requirement.check(Estimate(getattr(self, requirement.name)))
        prevalence, level, of_scores = self.prevalence, self.level, needs_scores(metric)
        if reported is None:
            found = estimates_at(self._about(place), [metric], prevalence, level)
            reported = where_known(found, self.model.review, place)[metric.name]
        if is_priced(metric):  # no answer has the dearest price already
            return requirement.check(reported)
        refused = self.rows - self.answered
        if of_scores:
            refused = unscored_rows(self.model, self.evidence)
        own_counts = place is not None and len(self.evidence.labels) > 1
        if not refused and (of_scores or own_counts or self.evidence.covered is None):
            return requirement.check(reported)
        evidence = self._about(place)
        if prevalence is not None and requirement.name in GATED:
            projected = project(answered_wrongly(evidence, metric), prevalence, level)
            worst = projected.metrics[requirement.name.removeprefix("projected.")]
        else:
            wrong = (
                scored_wrongly(self.model, evidence)
                if of_scores
                else answered_wrongly(evidence, metric)
            )
            worst = estimates_at(wrong, [metric], prevalence, level)[metric.name]
        return check_both(requirement, reported, worst, refused)

    def check_slice(self, requirement: Requirement, part: Part) -> list[Check]:
        """For each class that the requirement names, on this part of the rows."""
        metric, model = requirement.metric, self.model.with_part(part)
        classes = each_class(requirement, model.meaning.labels)
        if metric is not None and not model.part.mass.weight.any():
            reason = obstacle(model.review) or NO_WEIGHT
            return [one.check(Estimate(None, reason=reason)) for one, _ in classes]
        evidence = model.evidence([metric] if metric else [], self.evidence.scale)
        rows = replace(self, model=model, evidence=evidence)
        return [rows.check(*one) for one in classes]


def check(
    requirement: Requirement, report: Report, model: CountedModel, evidence: Evidence, level: Level
) -> Check:
    """The outcome of a requirement that has been `scoped`."""
    prevalence = report.projected.prevalence if report.projected else None
    rows = GatedRows(model, evidence, prevalence, level)
    classes = each_class(requirement, report.labels)
    reported = [(one, place, reported_estimate(one, report, place)) for one, place in classes]
    if requirement.where is None:
        return all_of(requirement, [rows.check(*one) for one in reported])
    part, slicing = model.whole, slicings_of(model)[requirement.where[0]]
    named = {at: one for one, at in each_slice(requirement, slicing.names)}
    pieces = enumerate(split_part(part, slicing.codes, len(slicing.names)))
    checks = [c for at, own in pieces if at in named for c in rows.check_slice(named[at], own)]
    return all_of(requirement, checks)


def allow_for_dropped(
    checks: Iterable[Check], requirements: Sequence[Requirement], gaps: Sequence[Gap]
) -> tuple[Check, ...]:
    """Dropped rows may be the hard ones, so no gate passes unless one limits how many go."""
    unanswered = [gap for gap in gaps if gap.fate == "dropped" and gap.fix]
    if not unanswered or any(r.metric is None and r.where is None for r in requirements):
        return tuple(checks)
    note = (
        f" only with {counted(sum(gap.count for gap in unanswered), 'unanswered row')} left out. "
        f"{unanswered[0].fix}, or add a gate on rows to limit how many may go"
    )
    return tuple(replace(c, met=False, message=c.message + note) if c.met else c for c in checks)


def flattery(metrics: Mapping[str, Estimate], evidence: Evidence) -> tuple[Finding, ...]:
    """The finding that leaving rows unanswered has raised F1."""
    if evidence.decisions is None or not (rows := unanswered_rows(evidence.decisions)):
        return ()
    metric = lookup("macro_f1" if evidence.positive is None else "f1")
    counts = answered_wrongly(evidence, metric).counts
    assert counts is not None
    averaged = replace(evidence, covered=None).for_average(metric.average, counts)
    worst = float(metric(averaged if metric.average else counts.take(evidence.positive)))
    if not float(metrics[metric.name]) - worst >= NOTABLE_GAIN:
        return ()
    message = (
        "A row without an answer is no false alarm. With wrong answers for "
        f"{counted(rows, 'such row')}, {metric.title} could fall from "
        f"{float(metrics[metric.name]):.3f} to {worst:.3f}, and requirements allow for that."
    )
    return (Finding("refusals_flatter", message),)
