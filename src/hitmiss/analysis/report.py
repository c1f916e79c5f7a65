"""From a counted model to its report."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis import gates
from hitmiss.analysis.calibration import calibration
from hitmiss.analysis.coarsening import coarsening
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.curves import curves
from hitmiss.analysis.findings import findings
from hitmiss.analysis.gate_scope import scoped
from hitmiss.analysis.projection import GATED, check_prevalence, estimates_at, project
from hitmiss.analysis.requirements import SYNTAX, Requirement, asked_metrics, parse_all, several
from hitmiss.analysis.selection import Selection, applicable, ordinal_scale, select
from hitmiss.analysis.slicing.bins import crossed_name
from hitmiss.analysis.slicing.by import report_slices
from hitmiss.analysis.spans import KINDS, errors_by_type
from hitmiss.analysis.unlabelled import obstacle, where_known
from hitmiss.analysis.verdict import projected_verdict, reading, verdict
from hitmiss.counting.pairs import count_pairs
from hitmiss.counting.rows import slicing_columns
from hitmiss.counting.tables import Evidence, Pairs
from hitmiss.errors import InputError
from hitmiss.formulas.decisions import PRICED_COST
from hitmiss.formulas.metric import Metric
from hitmiss.io.cells import as_label
from hitmiss.measures.names import plain_name
from hitmiss.measures.parity import SPELLINGS, Parity, Relative, relative
from hitmiss.measures.registry import estimate_classes, lookup
from hitmiss.options.declaration import declared
from hitmiss.options.functions import ReportOptions
from hitmiss.options.reading import CostOptions
from hitmiss.results.report import ClassResult, Report
from hitmiss.stats.design import Level


@dataclass(frozen=True)
class Plan:
    """What a report should hold. It is checked before any row is read."""

    level: Level
    metrics: tuple[Metric, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    ordinal: bool = False
    prevalence: float | None = None
    own: Mapping[str, Metric] = field(default_factory=dict)  # the user's, by name
    versus: tuple[str, ...] = ()
    parities: tuple[Parity, ...] = ()  # the summaries of groups that were asked for or gated

    def metric(self, name: str) -> Metric:
        return self.own.get(name) or lookup(name)

    @classmethod
    def of(cls, options: ReportOptions, priced: bool = False) -> "Plan":
        """`priced` says that the rows bring costs of their own, as a tally may."""
        names, own = asked_metrics(options.get("metrics"))
        if priced or any(options.get(name) is not None for name in declared(CostOptions)):
            names = ["cost" if name.strip().lower() == "cost" else name for name in names]
            names, own = [*dict.fromkeys([*names, "cost"])], own | {"cost": PRICED_COST}
        # Only a function that takes a reference group can sum up groups.
        of_groups = {n: p for n, p in SPELLINGS.items() if "versus" in options and n not in own}
        texts = several(options.get("require"))
        to_reference = _relative_metrics(texts, own, options) if "versus" in options else {}
        requirements = parse_all(texts, GATED | own | of_groups | to_reference)
        asked = [of_groups.get(plain_name(n)) or own.get(n) or lookup(n) for n in names]
        used = dict.fromkeys([*asked, *(r.metric for r in requirements)])
        prevalence = check_prevalence(options.get("prevalence"))
        if prevalence is None and any(r.name in GATED for r in requirements):
            raise InputError(
                f"a requirement reads a projected metric.\nGive {option('prevalence')} too."
            )
        return cls(
            Level.of(options),
            tuple(metric for metric in asked if not isinstance(metric, Parity)),
            requirements,
            options["ordinal"],
            prevalence,
            own=own,
            versus=reference_groups(options.get("versus")),
            parities=tuple(metric for metric in used if isinstance(metric, Parity)),
        )


def _relative_metrics(
    texts: Sequence[str], own: Mapping[str, Metric], options: Mapping[str, Any]
) -> dict[str, Metric]:
    """Those of gates such as `ratios.flagged[race=*]>=0.8`."""
    found: dict[str, Metric] = {}
    for name in (gate["name"].lower() for gate in map(SYNTAX.fullmatch, texts) if gate):
        kind, _, rest = name.partition(".")
        if rest and kind.removesuffix("s") in ("ratio", "difference"):
            if not reference_groups(options["versus"]):
                raise InputError(
                    f"{name} needs a reference group.\nName it with {option('versus')}."
                )
            found[name] = relative(name, own.get(rest) or lookup(rest), kind.startswith("ratio"))
    return found


def reference_groups(given: Any) -> tuple[str, ...]:
    """`versus` as texts, each COLUMN=VALUE or a bare value."""

    def text(value: Any) -> str:
        return crossed_name(map(as_label, value)) if isinstance(value, tuple) else as_label(value)

    if isinstance(given, Mapping):
        return tuple(f"{column}={text(value)}" for column, value in given.items())
    many = isinstance(given, list | tuple | set)
    return () if given is None else tuple(map(as_label, given if many else [given]))


def _classes(
    model: CountedModel, evidence: Evidence, metrics: Sequence[Metric], level: Level
) -> dict[str, ClassResult]:
    estimates = estimate_classes(evidence, metrics, level)
    estimates = [where_known(own, model.review, i) for i, own in enumerate(estimates)]
    cells: list[dict[str, float]] = [{}] * len(evidence.labels)
    if (counts := evidence.counts) is not None:
        four = np.stack(counts.cells()[:4], axis=-1).tolist()
        cells = [dict(zip(("tp", "fp", "fn", "tn"), row, strict=True)) for row in four]
    if model.meaning.settings.spans:
        kinds = errors_by_type(model.part, model.meaning).values()
        found = ({name: own[name] for name in ("tp", "fp", "fn")} for own in cells)
        cells = [own | errors for own, errors in zip(found, kinds, strict=True)]
    total = model.cells.support
    support, rows = total.weight.tolist(), total.rows.tolist()
    return {
        label: ClassResult(support[i], round(rows[i]), cells[i], estimates[i])
        for i, label in enumerate(evidence.labels)
    }


def _confusion(evidence: Evidence) -> dict[str, dict[str, float]] | None:
    pairs, labels = evidence.decisions, evidence.labels
    if not isinstance(pairs, Pairs):
        return None
    cells = count_pairs(pairs.truth, pairs.pred, len(labels), len(labels) + 1, pairs.mass.weight)
    matrix: dict[str, dict[str, float]] = defaultdict(dict)
    for truth, pred, weight in zip(*(column.tolist() for column in cells), strict=True):
        if pred < len(labels) and weight:
            matrix[labels[truth]][labels[pred]] = weight
    return dict(matrix)


def _no_answer(evidence: Evidence) -> dict[str, float]:
    blank = [] if evidence.counts is None else evidence.counts.unanswered_positives.tolist()
    return {label: weight for label, weight in zip(evidence.labels, blank, strict=False) if weight}


def _selection(model: CountedModel, plan: Plan) -> Selection:
    required = [(r.metric, r.label) for r in plan.requirements if r.metric and r.name not in GATED]
    required = [
        (getattr(m, "measured", m), label) for m, label in required if m not in plan.parities
    ]
    for requirement in plan.requirements:
        gates.check_positive(requirement, model.meaning, plan.prevalence)
    for metric, label in required:
        if label is None:
            applicable(metric, model.meaning, plan.ordinal)
    by_name = [m for m, label in required if label is not None and m not in plan.metrics]
    return select(model.meaning, [*plan.metrics, *(m for m, _ in required)], plan.ordinal, by_name)


def _in_part(report: Report, model: CountedModel, reason: str) -> Report:
    """Without whatever would need the truth of a stratum that has no label."""
    metrics, sound = where_known(report.metrics, model.review), model.notes()
    precision = metrics.get("precision")
    known = f" Precision is {precision}." if precision and precision.value is not None else ""
    return replace(
        report,
        verdict=f"No verdict, since {reason}.{known}",
        reading="",
        metrics=metrics,
        findings=tuple(sorted(sound, key=lambda finding: finding.level != "warning")),
        curves={},
        calibration=None,
    )


def build_report(model: CountedModel, plan: Plan) -> Report:
    meaning, level = model.meaning, plan.level
    by = slicing_columns(model.part.keys.by, meaning.settings.groupings)
    required = (scoped(r, meaning.labels, by) for r in plan.requirements)
    plan = replace(plan, requirements=tuple(required))
    if meaning.settings.spans and plan.prevalence is not None:
        raise InputError(f"spans are no share of any rows.\nLeave out {option('prevalence')}.")
    selection = _selection(model, plan)
    evidence = model.evidence(selection.overall, ordinal_scale(model) if plan.ordinal else None)
    metrics = estimates_at(evidence, selection.overall, plan.prevalence, level)
    classes = _classes(model, evidence, selection.by_class, level)
    summary, alarms = verdict(metrics, evidence, level)
    projected = None if plan.prevalence is None else project(evidence, plan.prevalence, level)
    if projected:
        summary = f"{projected_verdict(projected, metrics)} {summary}"
    threshold = meaning.threshold
    reliability, miscalibrated = (
        calibration(evidence, level, plan.prevalence) if "ece" in metrics else (None, ())
    )
    found = (*alarms, *model.notes(), *findings(metrics, classes, evidence), *miscalibrated)
    found += (*gates.flattery(metrics, evidence), *coarsening(evidence))
    slices, gaps = report_slices(model, selection, level, evidence.scale)
    report = Report(
        provenance=model.provenance(level),
        task=meaning.task.name,
        rows=round(float(model.whole.mass.rows.sum())),
        answered=gates.answered_rows(model, evidence),
        labelled=model.rows if model.review else None,
        labels=meaning.labels,
        positive=None if meaning.positive is None else meaning.labels[meaning.positive],
        threshold=threshold,
        verdict=summary,
        reading=reading(classes, evidence),
        headline=selection.headline,
        asked=selection.asked if slices else (),
        metrics=metrics,
        classes=classes,
        confusion=_confusion(evidence),
        no_answer=_no_answer(evidence),
        span_errors={
            kind: sum(own.counts[kind] for own in classes.values())
            for kind in (KINDS if meaning.settings.spans else ())
        },
        findings=tuple(sorted((*found, *gaps), key=lambda finding: finding.level != "warning")),
        curves=curves(model, evidence, level, threshold if isinstance(threshold, float) else None),
        calibration=reliability,
        projected=projected,
        slices=slices,
    )
    if meaning.families and not obstacle(model.review):
        from hitmiss.analysis.families import with_family_errors

        report = with_family_errors(report, model, level)
    if reason := obstacle(model.review):
        report = _in_part(report, model, reason)
    elif plan.own.get("cost"):
        from hitmiss.analysis.costs import with_costs

        report = with_costs(report, model, evidence, level)
    if plan.versus or plan.parities:
        from hitmiss.analysis.fairness.audit import GroupAudit

        audit = GroupAudit.of(model, plan.versus, plan.parities, level)
        report = audit.added_to(report, selection.overall)
    checks = (
        audit.check(r, report)
        if isinstance(r.metric, Parity | Relative)
        else gates.check(r, report, model, evidence, level)
        for r in plan.requirements
    )
    return replace(report, checks=gates.allow_for_dropped(checks, plan.requirements, model.gaps))
