"""A threshold for each label as a document."""

from collections.abc import Mapping
from dataclasses import replace

from hitmiss.advice import option
from hitmiss.measures.registry import title_of
from hitmiss.render.document import (
    Badge,
    Block,
    Cell,
    DataTable,
    Document,
    Number,
    Paragraph,
    Section,
)
from hitmiss.results.label_thresholds import LabelThreshold, LabelThresholds
from hitmiss.results.threshold import Choice
from hitmiss.views import common
from hitmiss.views.common import Fact, exact
from hitmiss.views.threshold import constraints_section


def document(choice: LabelThresholds) -> Document:
    facts: list[Fact] = [("rows", choice.rows), ("labels", len(choice.threshold))]
    facts.append(("goal", choice.goal))
    columns = {"expected on new rows": choice.expected, "apparent here": choice.apparent}
    sections = [
        common.requirements_section(choice.checks),
        Section("Each label, as expected on new rows", _thresholds(choice)),
        Section("Averages over the labels", [common.metric_table(columns)]),
        limits_of_each(choice, choice.labels),
    ]
    estimates = [own.expected for own in choice.labels.values()]
    return common.frame(
        choice, "A threshold for each label", choice.verdict, facts, sections, estimates
    )


def limits_of_each(choice: Choice, each: Mapping[str, LabelThreshold]) -> Section:
    limits = [
        replace(limit, text=f"{name}, {limit.text}")
        for name, own in each.items()
        for limit in own.constraints
        if choice.feasible or limit.at_fault
    ]
    return constraints_section(choice, limits)


def threshold_cell(at: float | None) -> Cell:
    return Badge("none", "bad") if at is None else Number(at, text=exact(at))


def _thresholds(choice: LabelThresholds) -> list[Block]:
    names = list(dict.fromkeys([choice.objective, "precision", "recall"]))
    rows: list[list[Cell]] = []
    for label, at in choice.threshold.items():
        expected = choice.labels[label].expected if label in choice.labels else {}
        rows.append([label, threshold_cell(at), *map(expected.get, names)])
    blocks: list[Block] = [DataTable(["label", "threshold", *map(title_of, names)], rows)]
    if choice.feasible:
        example = f"{option('threshold')}, by label"
        blocks.append(Paragraph(f"For a report at these, pass them as {example}.", "quiet"))
    return blocks
