"""What mistakes cost, in the documents of reports, comparisons and thresholds."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from hitmiss.errors import quoted
from hitmiss.render.cells import percent
from hitmiss.render.document import Block, Cell, DataTable, Number, Paragraph, Section
from hitmiss.results.costs import Costs
from hitmiss.results.report import Report
from hitmiss.views.common import Fact, exact, level

if TYPE_CHECKING:
    from hitmiss.results.threshold import ThresholdChoice

MOST_SHOWN = 8  # classes whose whole matrix is shown; of more, the dearest mistakes
MISTAKES = {"fp": "a false alarm", "fn": "a miss"}


def price_fact(prices: Mapping[str, float | str]) -> Fact:
    each = {k: quoted(p) if isinstance(p, str) else f"{p:,.12g}" for k, p in prices.items()}
    return "costs", ", ".join(f"{each[side]} {mistake}" for side, mistake in MISTAKES.items())


def _baseline(costs: Costs, name: str) -> str:
    return f"always say {quoted(name)}" if costs.matrix else name.replace("_", " ")


def _matrix(matrix: Mapping[str, Mapping[str, float]]) -> DataTable:
    if len(matrix) <= MOST_SHOWN:
        rows: list[list[Cell]] = [
            [true, *(Number(cost, ",.12g") for cost in row.values())]
            for true, row in matrix.items()
        ]
        headings = ["true class", *(f"predicted {label}" for label in matrix)]
        return DataTable(headings, rows, "The cost of each answer")
    pairs = sorted((-c, true, pred) for true, row in matrix.items() for pred, c in row.items())
    rows = [[true, pred, Number(-cost, ",.12g")] for cost, true, pred in pairs[:MOST_SHOWN]]
    return DataTable(["true class", "predicted", "cost"], rows, "The dearest answers")


def cost_section(reports: Mapping[str, Report]) -> Section:
    """Of models on the same rows, by name."""
    priced = {name: (report, report.costs) for name, report in reports.items() if report.costs}
    if not priced:
        return Section("", [])
    first, costs = next(iter(priced.values()))
    rows: list[list[Cell]] = [[n, r["cost"], own.saving] for n, (r, own) in priced.items()]
    rows += [[_baseline(costs, name), each, None] for name, each in costs.baselines.items()]
    note = f"The saving is against the best without a model: {_baseline(costs, costs.cheapest)}."
    if costs.prices:
        note = f"The costs are {price_fact(costs.prices)[1]}. {note}"
    headings = ["", f"cost per row ({level(first.provenance)} interval)", "saving"]
    blocks: list[Block] = [DataTable(headings, rows), Paragraph(note, "quiet")]
    return Section("Cost", [*blocks, *([_matrix(costs.matrix)] if costs.matrix else [])])


def rules_section(choice: "ThresholdChoice") -> Section:
    """The ways to flag rows, by what each is expected to cost."""
    if not choice.baselines or choice.threshold is None:
        return Section("", [])
    rule, ways = choice.amount_rule, {f"threshold {exact(choice.threshold)}": choice.expected}
    if rule:
        ways["probability times amount"] = rule.expected
    rows: list[list[Cell]] = [
        [name, own["cost"], *(percent(own[share].value) for share in ("flagged", "recall"))]
        for name, own in ways.items()
    ]
    for (name, cost), share in zip(choice.baselines.items(), ("0%", "100%"), strict=True):
        rows.append([name.replace("_", " "), cost, share, share])
    headings = ["", f"cost per row ({level(choice.provenance)} interval)", "flagged", "recall"]
    blocks: list[Block] = [DataTable(headings, rows)]
    if rule:
        note = (
            f"The rule flags a row where {rule.text}, and p is the probability of "
            f"{quoted(choice.positive)}. Both were judged on the same held-out rows. The sections "
            "below are about the single threshold."
        )
        blocks.append(Paragraph(note, "quiet"))
    return Section("Cost on new rows", blocks)
