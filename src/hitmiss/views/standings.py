"""All the models of a comparison side by side: on every row, and on each slice."""

from collections.abc import Iterator, Mapping

from hitmiss.estimate import Estimate
from hitmiss.measures.registry import title_of
from hitmiss.render.document import Badge, Block, Cell, DataTable, Paragraph, Section
from hitmiss.render.text import capital
from hitmiss.results.comparison import Comparison, Subset
from hitmiss.views import common

TEXT_ROWS, PAGE_ROWS = 20, 300
WITH_INTERVALS = 2  # models whose intervals fit side by side in a terminal


def _row(comparison: Comparison, name: str) -> list[Cell]:
    metric = comparison.standings.metric
    own, difference = comparison.metrics[name].get(metric), None
    standing = Badge("leader", "good") if name in comparison.leaders else Badge("behind", "quiet")
    if own is None or own.value is None:
        standing = Badge("unranked", "quiet")
    if found := comparison.differences.get(name, {}).get(metric):
        difference = common.verdict_cell(found)
    against = Badge("reference", "quiet") if name == comparison.reference else difference
    return [name, own, standing, against]


def standings_section(comparison: Comparison) -> Section:
    metric = comparison.standings.metric
    columns = ["model", title_of(metric), "standing", "against the reference"]
    others = [name for name in comparison.headline if name != metric]
    rows = [_row(comparison, name) for name in comparison.ranking]
    rest = [[name, *map(comparison.metrics[name].get, others)] for name in comparison.ranking]
    blocks: list[Block] = [
        DataTable(columns, rows),
        Paragraph(
            "A leader is not shown to be worse than the first. Intervals can overlap although one "
            "model is better, because both meet the same easy and hard rows. The tests allow for "
            "that.",
            "quiet",
            only="page",
        ),
    ]
    if others:
        headings = ["model", *map(title_of, others)]
        blocks.append(DataTable(headings, rest, "The other headline metrics", only="page"))
    return Section(f"Models by {title_of(metric)}, best first", blocks)


def _by_slice(comparison: Comparison, column: str, parts: Mapping[str, Subset]) -> Iterator[Block]:
    deciding, names = comparison.standings.metric, comparison.ranking
    columns, shown = [column, "rows", *names], list(parts.items())[:PAGE_ROWS]
    omitted = len(parts) - len(shown)

    def rows(metric: str, bare: bool = False) -> list[list[Cell]]:
        table: list[list[Cell]] = []
        for value, part in shown:
            found = [part.models[name].get(metric) for name in names]
            cells = [Estimate(each.value) if each and bare else each for each in found]
            table.append([value or "(empty)", part.rows, *cells])
        return table

    first = [deciding, *comparison.asked]
    for metric in dict.fromkeys([*first, *comparison.headline]):
        caption, folded = capital(title_of(metric)) * (metric != deciding), metric not in first
        if not folded:
            brief = rows(metric, bare=len(names) > WITH_INTERVALS)
            yield DataTable(columns, brief, caption, TEXT_ROWS, omitted, only="text")
        yield DataTable(columns, rows(metric), caption, omitted=omitted, folded=folded, only="page")


def subset_sections(comparison: Comparison) -> Iterator[Section]:
    title = capital(title_of(comparison.standings.metric))
    for column, parts in comparison.slices.items():
        yield Section(f"{title} by {column}", list(_by_slice(comparison, column, parts)))
