"""A report's slices: a table for each column, and an interval plot for each metric."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hitmiss.errors import abridged, joined
from hitmiss.estimate import Estimate
from hitmiss.measures.registry import title_of
from hitmiss.render.cells import show
from hitmiss.render.document import (
    Badge,
    Block,
    Cell,
    DataTable,
    IntervalChart,
    Marker,
    Medium,
    Notes,
    Section,
)
from hitmiss.render.text import capital, shorten, width
from hitmiss.results.report import Report, Slice
from hitmiss.views.common import interval_axis, some, spelled_out

PREFERRED = (
    *("accuracy", "fpr", "fnr", "precision", "subset_accuracy", "micro_f1", "macro_f1"),
    *("balanced_accuracy", "roc_auc", "macro_roc_auc", "average_precision"),
)
TEXT_ROWS, CHART_ROWS, PAGE_ROWS = 10, 20, 300
TEXT_METRICS, PAGE_METRICS = 3, 4  # to a table
WORSE_FIRST = "Those shown to be worse come first, then the largest."
BESIDE_INTERVALS = 19  # the columns of a terminal that three intervals leave for name and rows


def empty_name(parts: Mapping[str, Slice]) -> str:
    """A name for the empty value that no real one has."""
    name = "(empty)"
    while name in parts:
        name = f"({name})"
    return name


def _worse(part: Slice) -> list[str]:
    return [name for name, gap in part.gaps.items() if gap.verdict == "worse"]


def ordered_slices(parts: Mapping[str, Slice]) -> tuple[list[tuple[str, Slice]], str]:
    """With their names as shown; and a caption that gives their order, if it is not their own."""
    slices = [(value or empty_name(parts), part) for value, part in parts.items()]
    if len(slices) <= TEXT_ROWS:
        return slices, ""
    return sorted(slices, key=lambda item: (not _worse(item[1]), -item[1].rows)), WORSE_FIRST


def tabled_metrics(report: Report, parts: Mapping[str, Slice], room: int) -> list[str]:
    """Every metric that was asked for, and the usual ones as far as a table has room."""
    present = dict.fromkeys(name for part in parts.values() for name in part.metrics)
    tested = {name for part in parts.values() for name in part.gaps}
    usual = [name for name in PREFERRED if name in present] or list(present)
    usual.sort(key=lambda name: name not in tested)
    asked = [name for name in report.asked if name in present]
    spare = [name for name in usual if name not in asked][: -len(asked) % room if asked else room]
    rank = {name: place for place, name in enumerate(usual[:room])}
    return sorted(asked + spare, key=lambda name: rank.get(name, -1))


def in_tables(names: list[str], room: int) -> list[list[str]]:
    return [names[start : start + room] for start in range(0, len(names), room)]


def slices_section(report: Report, column: str) -> Section:
    parts = report.slices[column]
    present = dict.fromkeys(name for part in parts.values() for name in part.metrics)
    tested = dict.fromkeys(name for part in parts.values() for name in part.gaps)
    brief, names = (tabled_metrics(report, parts, room) for room in (TEXT_METRICS, PAGE_METRICS))
    slices, caption = ordered_slices(parts)
    gaps: list[list[Cell]] = [
        [value, *map(part.gaps.get, tested)] for value, part in slices[:PAGE_ROWS] if part.gaps
    ]
    worse = [
        (Badge("worse", "bad"), f"{abridged(value)}, against the rest: {_gaps(part)}.")
        for value, part in slices
        if _worse(part)
    ]
    blocks: list[Block] = [
        *(_chart(report, column, name, slices[:CHART_ROWS]) for name in names),
        *(_table(column, slices, own, caption, "text") for own in in_tables(brief, TEXT_METRICS)),
        Notes(worse[:TEXT_ROWS], only="text"),
        *(_table(column, slices, own, caption, "page") for own in in_tables(names, PAGE_METRICS)),
        DataTable(
            [column, *map(title_of, tested)],
            gaps,
            "Each slice minus the rest, corrected for the number of comparisons.",
            omitted=max(len(slices) - PAGE_ROWS, 0),
            only="page",
        ),
    ]
    if others := [name for name in present if name not in names]:
        further = _table(column, slices, others, "Further metrics of each slice", "page")
        blocks.append(replace(further, folded=True))
    return Section(f"By {shorten(column, 60)}", blocks)


def _gaps(part: Slice) -> str:
    return joined(
        [
            f"{title_of(name)} {show(replace(part.gaps[name], verdict='inconclusive'))}"
            for name in _worse(part)
        ]
    )


def _too_wide(column: str, slices: Sequence[tuple[str, Slice]]) -> bool:
    names = max(width(name) for name in [column, *(value for value, _ in slices)])
    return names + max(4, *(len(f"{part.rows:,}") for _, part in slices)) > BESIDE_INTERVALS


def _table(
    column: str, slices: Sequence[tuple[str, Slice]], names: list[str], caption: str, only: Medium
) -> DataTable:
    rows: list[list[Cell]] = [
        [value, part.rows, *map(part.metrics.get, names)] for value, part in slices[:PAGE_ROWS]
    ]
    if only == "text" and len(names) > 2 and _too_wide(column, slices[:TEXT_ROWS]):
        # One interval gives way, so that each slice keeps to one line.
        lesser = [at for at, name in enumerate(names) if name in ("accuracy", "flagged")]
        plain = 2 + (lesser[0] if lesser and "fpr" in names else 2)
        for row in rows:
            if isinstance(cell := row[plain], Estimate):
                row[plain] = replace(cell, low=None, high=None)
    headings = [column, "rows", *map(title_of, names)]
    omitted, ordered = len(slices) - len(rows), caption == WORSE_FIRST
    return DataTable(headings, rows, caption, TEXT_ROWS, omitted, ordered=ordered, only=only)


def _chart(
    report: Report, column: str, name: str, slices: Sequence[tuple[str, Slice]]
) -> IntervalChart:
    slices = [(value, part) for value, part in slices if name in part.metrics]
    flagged = [place for place, (_, part) in enumerate(slices) if name in _worse(part)]
    overall = report.metrics.get(name)
    description = "No slice is shown to be worse than the rest."
    if flagged:
        description = f"Worse than the rest: {some([abridged(slices[at][0]) for at in flagged])}."
    elif not any(name in part.gaps for _, part in slices):
        description = "Gaps in this metric were not tested."
    if (total := len(report.slices[column])) > len(slices):
        description += f" {len(slices)} of {total:,} slices are drawn."
    return IntervalChart(
        interval_axis(name, report.provenance),
        [(value, part.metrics[name]) for value, part in slices],
        Marker("all rows", overall.value) if overall and overall.value is not None else None,
        flagged,
        "worse than the rest",
        kind="slices",
        of=(column, name),
        title=f"{capital(spelled_out(name))} by {shorten(column, 30)}",
        description=description,
    )
