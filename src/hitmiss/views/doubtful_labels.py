"""Doubtful labels as a document."""

from collections.abc import Sequence

from hitmiss.advice import on_command_line
from hitmiss.errors import abridged, counted
from hitmiss.render.cells import show
from hitmiss.render.document import (
    Axis,
    Badge,
    Block,
    Cell,
    DataTable,
    Document,
    IntervalChart,
    Marker,
    Notes,
    Number,
    Paragraph,
    Section,
)
from hitmiss.render.text import shorten
from hitmiss.results.doubtful_labels import Doubt, DoubtfulLabels, Suspect
from hitmiss.views import common
from hitmiss.views.mistakes import LEAD, PAGE_CELL, PROSE, TABLE_WIDTH, TEXT_CELL

TEXT_CLASSES, TEXT_PAIRS, CHART_ROWS, PAGE_ROWS = 10, 5, 20, 300


def document(result: DoubtfulLabels) -> Document:
    sections = [_classes(result), _pairs(result), _rows(result)] if result.doubtful else []
    sections.insert(0, common.requirements_section(result.checks))
    shares = [{"share": result.share}]
    facts = [("rows", result.rows)]
    return common.frame(result, "Doubtful labels", result.verdict, facts, sections, shares)


def _count(doubt: Doubt) -> list[Cell]:
    low, high = doubt.doubtful_low, doubt.doubtful_high
    return [doubt.doubtful, None if low is None else Number(low, text=f"{low:,} to {high:,}")]


def _classes(result: DoubtfulLabels) -> Section:
    level = common.level(result.provenance)
    classes = [(label, each) for label, each in result.classes.items() if each.rows]
    classes.sort(key=lambda item: -item[1].doubtful)
    rows = [[label, each.rows, *_count(each), each.share] for label, each in classes[:PAGE_ROWS]]
    headings = ["given", "rows", "doubtful", f"{level} interval", "share"]
    chart = IntervalChart(
        Axis(f"share of the class's labels, with {level} interval"),
        [(abridged(label), each.share) for label, each in classes[:CHART_ROWS]],
        None if result.share.value is None else Marker("all rows", result.share.value),
        kind="doubtful",
        title="Doubtful labels by class",
        description="Of the rows that were given each label, the share that look doubtful.",
    )
    table = DataTable(headings, rows, brief=TEXT_CLASSES, omitted=len(classes) - len(rows))
    return Section("By class", [table, chart])


def _pairs(result: DoubtfulLabels) -> Section:
    rows = [[pair.given, pair.suggested, *_count(pair)] for pair in result.pairs[:PAGE_ROWS]]
    headings = ["given", "suggested", "doubtful", f"{common.level(result.provenance)} interval"]
    table = DataTable(headings, rows, brief=TEXT_PAIRS, omitted=len(result.pairs) - len(rows))
    return Section("By pair", [table])


def _rows(result: DoubtfulLabels) -> Section:
    shown, every = result.suspects[: result.top], len(result.suspects)
    longest = {n: max(len(row.columns[n] or "") for row in shown) for n in shown[0].columns}
    prose = [name for name, length in longest.items() if length > PROSE]
    short = [name for name in longest if name not in prose]
    counts = ["count"] * (shown[0].count is not None)
    headings = ["where", *short, "given", "p", "suggested", "p", *counts, *prose]
    rows: list[list[Cell]] = [
        [
            _where(row),
            *(row.columns[name] for name in short),
            shorten(row.given, PAGE_CELL),
            _probability(row.given_probability),
            shorten(row.suggested, PAGE_CELL),
            _probability(row.suggested_probability),
            *[row.count] * len(counts),
            *(shorten(row.columns[name] or "", PAGE_CELL) for name in prose),
        ]
        for row in shown
    ]
    columns = zip(headings, *rows, strict=True)
    width = sum(max(len(str(show(cell))) for cell in column) + 2 for column in columns)
    wide = bool(prose) or width > TABLE_WIDTH
    place = len(headings) - len(prose) if prose else None
    blocks: list[Block] = [DataTable(headings, rows, prose=place, only="page" if wide else None)]
    if wide:
        blocks.append(Notes(_notes(shown, short, prose), only="text"))
    how = "-o review.csv writes" if on_command_line() else ".save('review.csv') writes"
    note = "The least likely labels come first; p is the model's probability."
    if every > len(shown):
        note += f" This is {len(shown):,} of {counted(every, 'row')}: {how} them all."
    return Section("Rows to review", [*blocks, Paragraph(note, "quiet")])


def _probability(value: float) -> Number:
    return Number(value, text="<0.001" if 0 < value < 0.001 else ">0.999" * (0.999 < value < 1))


def _where(row: Suspect) -> str:
    if row.index in (None, row.line):
        return row.where
    return f"{row.where}, index {shorten(str(row.index), PROSE)}"


def _notes(
    rows: Sequence[Suspect], short: Sequence[str], prose: Sequence[str]
) -> list[tuple[Badge, str]]:
    """A paragraph for each row, where a table would be too wide."""
    notes = []
    for rank, row in enumerate(rows, 1):
        given, suggested = (shorten(label, TEXT_CELL) for label in (row.given, row.suggested))
        lead = (
            f"{_where(row)}: given {given} (p {show(_probability(row.given_probability))}), "
            f"suggested {suggested} (p {show(_probability(row.suggested_probability))})"
        )
        values = [("count", row.count), *((name, row.columns[name]) for name in short)]
        parts = [lead, *(f"{name}: {value}" for name, value in values if value)]
        notes.append((Badge(str(rank), "quiet"), "; ".join(parts)))
        notes += [
            (Badge(shorten(name, LEAD), "warning"), shorten(text, TEXT_CELL))
            for name in prose
            if (text := row.columns[name])
        ]
    return notes
