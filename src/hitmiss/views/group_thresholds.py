"""A threshold for each group as a document."""

from hitmiss.measures.registry import title_of
from hitmiss.render.document import (
    Block,
    Cell,
    DataTable,
    Document,
    IntervalChart,
    Marker,
    Paragraph,
    Section,
)
from hitmiss.results.group_thresholds import GroupThresholds
from hitmiss.views import common
from hitmiss.views.common import Fact, exact
from hitmiss.views.costs import price_fact
from hitmiss.views.label_thresholds import limits_of_each, threshold_cell

DRAWN = 30  # groups in a chart, the largest


def document(choice: GroupThresholds) -> Document:
    facts: list[Fact] = [("rows", choice.rows), ("positive class", choice.positive)]
    facts += [("groups", f"{len(choice.groups):,} by {choice.by}"), ("goal", choice.goal)]
    if choice.costs:
        facts.append(price_fact(choice.costs))
    sections = [
        common.requirements_section(choice.checks),
        Section("Each group, as expected on new rows", _own(choice)),
        Section("All the rows, as expected on new ones", _whole(choice)),
        _shared(choice),
        limits_of_each(choice, {_shown(name): own for name, own in choice.groups.items()}),
    ]
    estimates = [choice.expected, *(own.expected for own in choice.groups.values())]
    title = "A threshold for each group"
    return common.frame(choice, title, choice.verdict, facts, sections, estimates)


def _shown(name: str) -> str:
    return name or "(empty)"


def _own(choice: GroupThresholds) -> list[Block]:
    names = choice.headline[:3]
    rows: list[list[Cell]] = []
    for name, own in choice.groups.items():
        at = choice.threshold[name]
        shown = threshold_cell(at) if own.tuned or at is None else f"{exact(at)} shared"
        rows.append([_shown(name), own.rows, shown, *map(own.expected.get, names)])
    table = DataTable([choice.by, "rows", "threshold", *map(title_of, names)], rows)
    return [table, *(_chart(choice, name) for name in names if choice.feasible)]


def _chart(choice: GroupThresholds, name: str) -> IntervalChart:
    largest = sorted(choice.groups, key=lambda group: -choice.groups[group].rows)[:DRAWN]
    drawn = [(_shown(g), own.expected[name]) for g, own in choice.groups.items() if g in largest]
    overall = choice.expected[name].value
    some = f" The {DRAWN} largest are drawn." * (len(drawn) < len(choice.groups))
    return IntervalChart(
        common.interval_axis(name, choice.provenance),
        drawn,
        None if overall is None else Marker("all rows", overall),
        kind="groups",
        of=(name,),
        title=f"Expected {common.spelled_out(name)} by group",
        description=f"What to expect of each group at its own threshold, on new rows.{some}",
    )


def _whole(choice: GroupThresholds) -> list[Block]:
    columns = {"own thresholds": choice.expected, "one shared threshold": choice.shared.expected}
    blocks: list[Block] = [common.metric_table({k: own for k, own in columns.items() if own})]
    if change := choice.shared.difference:
        words = f"Own thresholds minus the shared one: {title_of(choice.objective)} of {change}."
        blocks.append(Paragraph(words, "quiet"))
    return blocks


def _shared(choice: GroupThresholds) -> Section:
    if choice.shared.threshold is None:
        return Section("", [])
    names = choice.headline[:3]
    rows: list[list[Cell]] = [
        [_shown(name), *map(own.at_shared.get, names)] for name, own in choice.groups.items()
    ]
    title = f"Each group at the shared threshold, {exact(choice.shared.threshold)}, on these rows"
    return Section(title, [DataTable([choice.by, *map(title_of, names)], rows)])
