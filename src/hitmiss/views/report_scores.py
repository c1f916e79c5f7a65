"""A report's curves, and the threshold explorer."""

from collections.abc import Mapping
from dataclasses import replace
from math import isclose

from hitmiss.errors import quoted
from hitmiss.estimate import Estimate
from hitmiss.measures.registry import title_of
from hitmiss.render.cells import percent, show
from hitmiss.render.document import (
    Axis,
    Block,
    Chart,
    HistogramChart,
    LineChart,
    Marker,
    Paragraph,
    Section,
    Series,
)
from hitmiss.results.curves import Curve
from hitmiss.results.report import Report
from hitmiss.views.common import UNIT, exact, guide, level
from hitmiss.views.explorer import EXPLORED, explorer, gain_charts, line_chart, markers, sweep_chart
from hitmiss.views.report_risks import banded, calibration_chart, decision_chart

NAMED_LINES = 4  # more cannot be told apart, so the rest are drawn faintly


def score_sections(report: Report) -> list[Section]:
    if not report.curves:
        calibration = [calibration_chart(report, report.calibration)] if report.calibration else []
        return [Section("Scores", calibration)]
    curves = report.curves.get(report.positive) if report.positive is not None else None
    sweep = curves.sweep if curves and curves.sweep and curves.sweep.thresholds else None
    if sweep and report.threshold is None and report.calibration and 0.5 in sweep.thresholds:
        sweep = replace(sweep, start=sweep.thresholds.index(0.5))
    marks = markers(sweep, sweep.start) if sweep and report.threshold is not None else {}
    charts: list[Chart] = [_roc(report, marks), _precision_recall(report, marks)]
    charts.append(_histogram(report, marks))
    if report.calibration:
        charts.append(calibration_chart(report, report.calibration))
        if curve := report.calibration.decision:
            charts.append(decision_chart(report, report.calibration, curve))
    charts += gain_charts(marks, sweep) if sweep else []
    blocks: list[Block] = [*charts]
    if sweep:
        lead = (
            f"A row is called {quoted(report.positive or '')} when its score "
            "reaches the threshold. Lowering it catches more, and raises more false alarms."
        )
        given = report.classes[report.positive or ""].counts
        if report.threshold is None and any(
            not isclose(given[cell], sweep.values[cell][sweep.start] or 0)
            for cell in given.keys() & {"tp", "fp"}
        ):
            lead += (
                " The rest of this page judges the predictions as given. They are not the scores "
                f"cut at {exact(sweep.thresholds[sweep.start])}, so the counts here differ."
            )
        whose = "The report's threshold" if report.threshold is not None else None
        slider = explorer(_sides(report), sweep, charts, whose)
        chart = sweep_chart(marks, sweep, EXPLORED, "Precision, recall and F1 at each threshold.")
        blocks = [Paragraph(lead), slider, replace(chart, only="plots")]
    return [Section("Scores and thresholds" if sweep else "Scores", blocks, only="page")]


def _weakest_first(report: Report, metric: str = "average_precision") -> list[str]:
    def merit(label: str) -> float:
        metrics = report.classes[label].metrics
        estimate = metrics.get(metric) or metrics.get("roc_auc")
        return 2 if estimate is None or estimate.value is None else estimate.value

    return sorted(report.curves, key=merit)


def _lines(report: Report, metric: str, curves: Mapping[str, Curve]) -> tuple[list[Series], str]:
    """One line with its band; or of several classes, the weakest by name. Also what they show."""
    band = f"{level(report.provenance)} interval"
    if report.positive is not None and report.positive in curves:
        curve, estimate = curves[report.positive], report.metrics.get(metric)
        words = f"Its {title_of(metric)} is {show(estimate)}." if estimate else ""
        return [banded("model", curve)], words + f" The band is a {band}." * bool(curve.low)
    areas = {label: report.classes[label].metrics.get(metric, Estimate(None)) for label in curves}
    # Where all are named, one order serves every chart, so that a class keeps its colour.
    ranked = _weakest_first(report, metric if len(curves) > NAMED_LINES else "roc_auc")
    named, rest = ranked[:NAMED_LINES], ranked[NAMED_LINES:]
    lines = [Series("others", curves[c].x, curves[c].y, style="faint") for c in rest]
    lines.append(banded(named[0], curves[named[0]]))  # bands on all would hide one another
    lines += [Series(label, curves[label].x, curves[label].y) for label in named[1:]]
    weakest = ", ".join(f"{quoted(label)} {show(areas[label]).text}" for label in named)
    words = "Each against the rest"
    if partial := len(curves) < len(report.labels):
        words += f", for the {len(curves):,} of {len(report.labels):,} with the lowest ROC AUC"
    words += f". The {'lowest ' * bool(rest)}{title_of(metric)}{' of these' * partial}"
    bands = f" The band is the first one's {band}." * bool(curves[named[0]].low)
    return lines, f"{words}: {weakest}.{bands}"


def _roc(report: Report, marks: Mapping[str, Marker]) -> LineChart:
    lines, words = _lines(report, "roc_auc", {c: part.roc for c, part in report.curves.items()})
    axes = Axis("false positive rate", UNIT), Axis("recall", UNIT)
    text = f"Nearer the top left is better. {words}"
    return line_chart(marks, "roc", "ROC curve", text, *axes, *lines, guide("guessing"))


def _precision_recall(report: Report, marks: Mapping[str, Marker]) -> LineChart:
    curves = {label: part.precision_recall for label, part in report.curves.items()}
    lines, words = _lines(report, "average_precision", curves)
    if report.positive is not None and report.positive in report.curves:
        prevalence = report.curves[report.positive].prevalence
        lines.append(guide("guessing", (prevalence, prevalence)))
    axes = Axis("recall", UNIT), Axis("precision", UNIT)
    text = f"Nearer the top right is better. {words}"
    return line_chart(marks, "precision_recall", "Precision against recall", text, *axes, *lines)


def _sides(report: Report) -> tuple[str, str]:
    positive = report.positive or ""
    return positive, next((c for c in report.labels if c != positive), f"not {positive}")


def _histogram(report: Report, marks: Mapping[str, Marker]) -> HistogramChart:
    """Of the positive class, or else of the weakest."""
    sides, title = _sides(report), "Scores by true class"
    if report.positive not in report.curves:
        weakest = _weakest_first(report)[0]
        sides, title = (weakest, f"not {weakest}"), f"Scores for {quoted(weakest)}"
    histogram = report.curves[sides[0]].histogram
    series = list(zip(sides, (histogram.positives, histogram.negatives), strict=True))
    peaks = []
    for label, shares in series:
        if any(shares):
            at = shares.index(max(shares))
            low, high = histogram.edges[at : at + 2]
            where = f"between {low:.3g} and {high:.3g}"
            peaks.append(f"{percent(shares[at])} of {quoted(label)} rows score {where}")
    return HistogramChart(
        Axis("score"),
        Axis("share of the class"),
        histogram.edges,
        series,
        [marks["scores"]] if "scores" in marks else [],
        kind="scores",
        title=title,
        description=f"Less overlap is better. At the peaks, {', and '.join(peaks)}.",
    )
