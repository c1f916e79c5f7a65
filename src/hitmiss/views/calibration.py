"""A choice of recalibration as a document."""

from dataclasses import replace

from hitmiss.errors import quoted
from hitmiss.render.document import (
    Badge,
    Block,
    Cell,
    DataTable,
    Document,
    LineChart,
    Number,
    Paragraph,
    Section,
)
from hitmiss.results.calibration import CalibrationChoice
from hitmiss.views import common
from hitmiss.views.common import Fact
from hitmiss.views.report_risks import banded, reliability_chart

LISTED = 12  # intercepts or knots; more are left to the page and the JSON
CURVES = {"before": "before", "expected": "after, held out"}


def document(choice: CalibrationChoice) -> Document:
    facts: list[Fact] = [("rows", choice.rows)]
    if choice.positive is not None:
        facts.append(("positive", choice.positive))
    if choice.prevalence is not None:
        facts.append(("prevalence", common.given_share(choice.prevalence)))
    columns = {"before": choice.before, "expected on new rows": choice.expected}
    if choice.method == "none":
        columns = {"as they are": choice.before}
    tables = [common.metric_table({name: own for name, own in columns.items() if own})]
    if choice.changes:
        tables.append(common.metric_table({"change": choice.changes}))
    sections = [
        common.requirements_section(choice.checks),
        Section("Probabilities", [*tables, _reliability(choice)]),
        Section("Maps tried", [_candidates(choice)]),
        Section("The map", _map(choice)),
    ]
    estimates = [choice.before, choice.expected, choice.changes]
    return common.frame(choice, "Recalibration", choice.verdict, facts, sections, estimates)


def _candidates(choice: CalibrationChoice) -> DataTable:
    def outcome(name: str) -> Cell:
        worse = choice.candidates[name].shown_worse
        if name == choice.method:
            return Badge("chosen, and worse", "warning") if worse else Badge("chosen", "good")
        return "shown to be worse" if worse else "not shown to be worse"

    rows = [[name, own.log_loss, outcome(name)] for name, own in choice.candidates.items()]
    return DataTable(["map", "held-out log loss", "against the best"], rows)


def _reliability(choice: CalibrationChoice) -> LineChart:
    lines = [banded(CURVES[name], curve) for name, curve in choice.reliability.items()]
    words = (
        f"On the diagonal, the probabilities of {choice.reliability_of} come true as often as "
        f"they say. Each band is a {common.level(choice.provenance)} interval."
    )
    title = "Reliability before and after" if len(lines) > 1 else "Reliability"
    return reliability_chart(title, words, lines)


def _x(choice: CalibrationChoice) -> str:
    """What the map reads, in words."""
    low, high = choice.map.limits
    if choice.map.link == "identity":
        score = "the difference of the two scores" if choice.scale == "margin" else "the score"
        return f"x is {score}, held from {low:.6g} to {high:.6g}"
    if choice.map.link == "log":
        return f"x is the log of each class's probability, which is held to at least {low:.2g}"
    return f"x is the logit of the old one, which is held from {low:.2g} to 1 - {1 - high:.2g}"


def _map(choice: CalibrationChoice) -> list[Block]:
    found, labels = choice.map, choice.map_labels
    if choice.method == "none":
        return []
    lone, rows = len(labels) == 1, list[list[Cell]]()
    if found.slope is None:
        rule = "read off a rising line through the knots" + ", then scaled to sum to 1" * (not lone)
        headings = ["x", "probability"]
        points = zip(found.knots[0].x, found.knots[0].y, strict=True) if lone else ()
        rows = [[Number(x, ".5g"), Number(y, ".5g")] for x, y in points]
    else:
        line = f"x / {found.temperature:.5g}" if found.temperature else f"{found.slope:.5g} x"
        line, headings = "x" if choice.method == "intercept" else line, ["class", "intercept"]
        if choice.method != "temperature" and lone:
            line += f" {'-' if found.intercepts[0] < 0 else '+'} {abs(found.intercepts[0]):.5g}"
        elif choice.method != "temperature":
            line += " + intercept"
            rows = [[c, Number(b, ".4f")] for c, b in zip(labels, found.intercepts, strict=True)]
        rule = f"{'sigmoid' if lone else 'softmax'}({line})"
    subject = f"probability of {quoted(labels[0])} is" if lone else "probabilities are"
    use = "The JSON holds the whole map. For new scores: hm.load(path).apply(scores)."
    blocks: list[Block] = [Paragraph(f"The new {subject} {rule}, where {_x(choice)}.")]
    if rows:
        table = DataTable(headings, rows, "Its numbers")
        blocks.append(replace(table, folded=True, only="page") if len(rows) > LISTED else table)
    return [*blocks, Paragraph(use, "quiet")]
