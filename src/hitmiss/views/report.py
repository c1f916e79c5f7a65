"""A report as a document."""

from collections.abc import Iterator, Mapping

from hitmiss.counting.tasks import TASKS
from hitmiss.errors import counted
from hitmiss.render.cells import percent
from hitmiss.render.document import Block, Document, Paragraph, Section
from hitmiss.results.report import Projection, Report
from hitmiss.views import common
from hitmiss.views.common import Fact
from hitmiss.views.costs import cost_section
from hitmiss.views.mistakes import mistakes_section
from hitmiss.views.report_classes import classes_section, confusion_section
from hitmiss.views.report_families import families_section
from hitmiss.views.report_metrics import metrics_section
from hitmiss.views.report_scores import score_sections
from hitmiss.views.report_slices import slices_section
from hitmiss.views.report_spans import span_errors_section


def document(report: Report) -> Document:
    estimates = [report.metrics, *(part.metrics for part in list(report.classes.values())[:2])]
    sections = [
        common.requirements_section(report.checks),
        cost_section({"model": report}),
        _projection_section(report),
        metrics_section(report),
        confusion_section(report),
        classes_section(report),
        families_section(report),
        span_errors_section(report),
        *_rater_sections(report),
        *score_sections(report),
        *_group_sections(report),
        mistakes_section(report.mistakes),
    ]
    facts = report_facts(report)
    return common.frame(report, "Classifier report", report.verdict, facts, sections, estimates)


def _rater_sections(report: Report) -> Iterator[Section]:
    if report.raters:
        from hitmiss.views.agreement import held_out_section

        yield held_out_section(report)


def _group_sections(report: Report) -> Iterator[Section]:
    for column in report.slices:
        yield slices_section(report, column)
        if column in report.fairness:
            from hitmiss.views.report_fairness import fairness_sections

            yield from fairness_sections(report, column)


def report_facts(report: Report) -> list[Fact]:
    """The rows, classes and threshold that were used."""
    facts: list[Fact] = [("marked spans" if report.task == "spans" else "rows", report.rows)]
    if report.labelled is not None:
        facts.append(("labelled", report.labelled))
    if report.answered != report.rows:
        facts.append(("answered", report.answered))
    if report.positive is not None:
        facts.append(("positive class", report.positive))
    else:
        facts.append((TASKS[report.task].nouns, len(report.labels)))
    if isinstance(report.threshold, Mapping):
        each = [f"{label} {common.exact(at)}" for label, at in report.threshold.items()]
        alike = {*map(common.exact, report.threshold.values())}
        facts.append(("threshold", alike.pop() if len(alike) == 1 else common.some(each, 7)))
    elif report.threshold is not None:
        facts.append(("threshold", common.exact(report.threshold)))
    return facts


def _in_whole_rows(projected: Projection) -> str:
    """Among enough rows that each count is whole, since a fraction reads as a share."""
    flagged, precision = (projected.metrics[name].value for name in ("flagged", "precision"))
    if flagged is None or precision is None:
        return ""
    shares = projected.prevalence, flagged * precision, flagged * (1 - precision)
    least = min(share for share in shares if share)
    rows = next((10**power for power in range(3, 9) if least * 10**power >= 10), 10**9)
    positives, caught, false = (round(share * rows) for share in shares)
    return (
        f"Of every {rows:,} rows, {positives:,} would be positive. It would catch {caught:,} of "
        f"them and raise {counted(false, 'false alarm')}, so {percent(1 - precision)} of its "
        "alarms would be false."
    )


def _projection_section(report: Report) -> Section:
    projected = report.projected
    if projected is None:
        return Section("", [])
    share = common.given_share(projected.prevalence)
    here = "in this data"
    if report.positive is not None:
        total = sum(part.support for part in report.classes.values())
        here += f" ({percent(report.classes[report.positive].support / total)})"
    columns = {f"at {share}": projected.metrics, here: report.metrics}
    blocks: list[Block] = [
        Paragraph(_in_whole_rows(projected)),
        Paragraph(
            f"Recall and specificity are taken to stay as measured on these "
            f"{counted(report.rows, 'row')}; Bayes' theorem gives the rest.",
            only="page",
        ),
        common.metric_table(columns, projected.metrics),
    ]
    return Section(f"If {share} of rows are positive", blocks)
