"""A report's headline metrics, each explained with the data's own counts."""

import math

from hitmiss.counting.tasks import TASKS
from hitmiss.errors import joined, quoted
from hitmiss.formulas.metric import Metric
from hitmiss.measures.registry import find, title_of
from hitmiss.render.cells import count, percent, show
from hitmiss.render.document import Axis, Block, Card, Cards, IntervalChart, Paragraph, Section
from hitmiss.results.report import Report
from hitmiss.views.common import level, metric_table
from hitmiss.views.report_risks import calibration_fit


def metrics_section(report: Report) -> Section:
    interval = f"{level(report.provenance)} interval"
    names = [name for name in report.headline if name in report.metrics]
    if "accuracy" in names:  # it stands beside accuracy, as its baseline
        names = [name for name in names if name != "null_accuracy"]
    cards = [metric_card(report, name) for name in names]
    on_scale = [card for card in cards if card.range and card.estimate.value is not None]
    blocks: list[Block] = [
        Paragraph(report.reading),
        Cards(cards, interval),
        Paragraph(_off_centre(report), "quiet"),
        Paragraph(calibration_fit(report), "quiet"),
        metric_table(
            {f"value ({interval})": report.metrics},
            meanings=True,
            caption=f"All {len(report.metrics)} metrics",
            folded=True,
            only="page",
        ),
    ]
    if on_scale:
        chart = IntervalChart(
            Axis(f"value, with {interval}"),
            [(card.name, card.estimate) for card in on_scale],
            kind="metrics",
            title="Headline metrics",
            description="; ".join(f"{card.name} {show(card.estimate)}" for card in on_scale),
            only="plots",
        )
        blocks.append(chart)
    return Section("Metrics", blocks)


def _off_centre(report: Report) -> str:
    """Why an average over classes lies at an end of its own interval."""

    def at_an_end(value: float | None, low: float | None, high: float | None) -> bool:
        if value is None or low is None or high is None or value in (0, 1):
            return False
        return min(value - low, high - value) < (high - low) / 10

    titles = [
        title_of(name)
        for name, e in report.metrics.items()
        if name in report.headline
        and name.startswith(("macro_", "weighted_"))
        and at_an_end(e.value, e.low, e.high)
    ]
    if not titles:
        return ""
    return (
        f"The value of {joined(titles)} lies near one end of its interval. Classes with few "
        "rows bias such an average, and the interval is for what many more rows would give."
    )


def metric_card(report: Report, name: str) -> Card:
    metric, estimate = find(name), report.metrics[name]
    if metric is None:
        return Card(title_of(name), estimate, range=None)
    if name == "cost" and report.costs:
        baseline = "without a model", float(report.costs.baselines[report.costs.cheapest])
        return Card(metric.title, estimate, "The mean cost of a row.", baseline, None)
    explanation = _explain(report, metric) if estimate.value is not None else None
    scale = metric.range if math.isfinite(metric.range[1]) and metric.range[1] <= 1 else None
    return Card(
        metric.title, estimate, explanation or metric.summary, _baseline(report, metric), scale
    )


def _baseline(report: Report, metric: Metric) -> tuple[str, float] | None:
    """What a model that knows nothing gets."""
    name = (metric.base or metric).name
    supports = [part.support for part in report.classes.values() if part.support]
    null = report.metrics.get("null_accuracy")
    if metric.name == "accuracy" and null and null.value is not None:
        return "commonest class", null.value
    if metric.name == "balanced_accuracy" and supports:
        return "guessing", 1 / len(supports)
    if name == "roc_auc":
        return "guessing", 0.5
    if name == "mcc" or name.endswith("kappa"):
        return "guessing", 0
    if metric.name in ("precision", "average_precision") and report.positive and supports:
        return "guessing", report.classes[report.positive].support / sum(supports)
    return None


def _explain(report: Report, metric: Metric) -> str | None:
    sentence = _overall(report, metric) or _spread(report, metric)
    if not sentence and report.positive is not None:
        sentence = _binary(report, report.positive, metric)
    if sentence and report.provenance.weights == "sampling":
        return f"{sentence} Counts are weighted."
    return sentence


def _overall(report: Report, metric: Metric) -> str | None:
    parts = report.classes.values()
    total = sum(part.support for part in parts)
    if not all(part.counts for part in parts):
        return None
    tp, fp = (sum(part.counts[cell] for part in parts) for cell in ("tp", "fp"))
    value = report.metrics[metric.name].value or 0
    plain = report.provenance.weights is None
    match metric.name:
        case "accuracy":
            return f"{count(tp)} of the {count(total)} rows were predicted right."
        case "null_accuracy":
            label, part = max(report.classes.items(), key=lambda item: item[1].support)
            return f"Always saying {quoted(label)} gets {count(part.support)} rows right."
        case "mcc" | "kappa":
            return f"{metric.summary} Here {count(total - tp)} of {count(total)} rows were wrong."
        case "log_loss" if report.task != "multilabel":
            return (
                f"As if it gave the truth a probability of {percent(math.exp(-value))} in every "
                "row. Lower is better; confident mistakes cost the most."
            )
        case "span_precision":
            return f"{count(tp)} of the {count(tp + fp)} spans that it predicted were right."
        case "span_recall":
            return f"It found {count(tp)} of the {count(total)} true spans."
        case "span_f1":
            return "Both in one. A span is right only if its type and both its ends are."
        case "micro_precision":
            return f"{count(tp)} of the {count(tp + fp)} labels that it gave were right."
        case "micro_recall":
            return f"It found {count(tp)} of the {count(total)} true labels."
        case "micro_f1":
            return (
                f"All labels pooled: {count(tp)} found, against {count(total - tp)} missed and "
                f"{count(fp)} given wrongly."
            )
        case "hamming_loss" if plain:
            decisions = report.rows * len(report.labels)
            return f"{value * decisions:,.0f} of {decisions:,} yes-or-no decisions were wrong."
        case "subset_accuracy" if plain:
            return f"{value * report.rows:,.0f} of the {report.rows:,} rows had every label right."
        case name if name.startswith("top_") and plain:
            return (
                f"In {value * report.rows:,.0f} of the {report.rows:,} rows the truth was among "
                f"the {metric.parameter:g} highest scores."
            )
    return None


def _spread(report: Report, metric: Metric) -> str | None:
    """An average, by its lowest and highest class."""
    base = find("recall") if metric.name == "balanced_accuracy" else metric.base
    if base is None or metric.average in ("micro", "samples"):
        return None
    values = {
        label: value
        for label, part in report.classes.items()
        if base.name in part.metrics and (value := part[base.name].value) is not None
    }
    if len(values) < 2:
        return None
    ranked = sorted(values, key=values.__getitem__)

    def of(label: str) -> str:
        part = report.classes[label]
        if base.name == "recall":
            return f"{count(part.counts['tp'])} of {count(part.support)} for {quoted(label)}"
        return f"{show(part[base.name]).text} for {quoted(label)}"

    mean = "weighted by size" if metric.average == "weighted" else "each counting the same"
    noun = TASKS[report.task].nouns
    return f"The mean {base.title} of the {noun}, {mean}: from {of(ranked[0])} to {of(ranked[-1])}."


def _binary(report: Report, positive: str, metric: Metric) -> str | None:
    part, name = report.classes[positive], quoted(positive)
    others = sum(other.support for other in report.classes.values()) - part.support
    value = report.metrics[metric.name].value
    if metric.name == "roc_auc":
        return (
            f"Take one of the {count(part.support)} positive rows and one of the {count(others)} "
            f"others: the first scores higher {percent(value)} of the time, ties counting half."
        )
    if metric.name == "average_precision":
        return (
            f"Going down the rows from the highest score, the mean precision on reaching each "
            f"of the {count(part.support)} positive rows."
        )
    if not part.counts:
        return None
    tp, fp, tn = (part.counts[cell] for cell in ("tp", "fp", "tn"))
    missed = part.support - tp  # rows without an answer too
    match metric.name:
        case "precision":
            return (
                f"Of the {count(tp + fp)} rows that it called {name}, {count(tp)} were right "
                f"and {count(fp)} wrong."
            )
        case "recall" | "fnr":
            return (
                f"Of the {count(part.support)} rows that were {name}, it caught {count(tp)} "
                f"and missed {count(missed)}."
            )
        case "specificity" | "fpr":
            return (
                f"Of the {count(others)} rows that were not {name}, it cleared {count(tn)} and "
                f"failed to clear {count(others - tn)}."
            )
        case "npv":
            return f"{count(tn)} of the rows that it cleared were indeed not {name}."
        case "f1":
            return (
                f"Precision and recall in one: {count(tp)} caught, against {count(missed)} missed "
                f"and {count(fp)} wrongly flagged."
            )
    return None
