"""What a metric means, as a document."""

import math

from hitmiss.formulas.metric import Metric
from hitmiss.measures.glossary import entry
from hitmiss.measures.names import OTHER_NAMES
from hitmiss.measures.registry import registered
from hitmiss.render.document import DataTable, Document, Paragraph, Section
from hitmiss.render.text import capital

KEY = (
    "TP: positive rows that were flagged. FP: negative rows that were flagged. "
    "FN: positive rows that were missed. TN: negative rows that were cleared."
)


def definition(metric: Metric) -> Document:
    known, (low, high) = entry(metric), metric.range
    formula = known.formula.format(FN="FN", FP="FP")
    span = f"From {low:g} " + ("upwards" if math.isinf(high) else f"to {high:g}")
    better = "Higher" if metric.higher_is_better else "Lower"
    better = better if metric.ideal is None else f"Nearer {metric.ideal:g}"
    values = f"{'Any number' if math.isinf(low) else span}. {better} is better."
    if metric.undefined != Metric.undefined:
        values += f" It is undefined if {metric.undefined}."
    parts = {
        "Formula": [formula and f"{metric.title} = {formula}", KEY * ("TP" in formula)],
        "Values": [values],
        "Other names": [", ".join(name for name, meant in OTHER_NAMES if meant == metric.name)],
        "Averages": [", ".join(f"{way}_{metric.name}" for way in metric.averages)],
        "Pitfalls": [known.pitfall],
    }
    sections = [Section(title, [*map(Paragraph, texts)]) for title, texts in parts.items()]
    return Document(metric.title, f"{capital(metric.title)}: {metric.summary}", sections)


def index() -> Document:
    rows = [[name, metric.summary] for name, metric in registered().items() if not metric.average]
    table = Section("", [DataTable(["metric", "meaning"], rows)])
    return Document("Metrics", "Name one for more, as in: hitmiss explain f1", [table])
