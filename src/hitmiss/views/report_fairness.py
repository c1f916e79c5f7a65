"""A slicing's ratios to a reference group, and its named summaries."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from hitmiss.errors import abridged, quoted
from hitmiss.estimate import Difference, Estimate
from hitmiss.measures.parity import CALIBRATION, PARITIES
from hitmiss.measures.registry import title_of
from hitmiss.render.document import (
    Axis,
    Badge,
    Block,
    Cell,
    DataTable,
    IntervalChart,
    Marker,
    Notes,
    Paragraph,
    Section,
)
from hitmiss.render.text import capital, shorten
from hitmiss.results.fairness import Fairness
from hitmiss.results.report import Report, Slice
from hitmiss.views.common import level, spelled_out
from hitmiss.views.report_slices import (
    CHART_ROWS,
    PAGE_ROWS,
    TEXT_METRICS,
    TEXT_ROWS,
    empty_name,
    in_tables,
    ordered_slices,
    tabled_metrics,
)

Reader = Callable[[Slice], Mapping[str, Estimate]]

NO_JUDGEMENT = (
    "These are measurements, and do not say whether a gap is fair or lawful. Where the groups' "
    "shares of positives differ, an imperfect model cannot close them all."
)


def fairness_sections(report: Report, column: str) -> Iterator[Section]:
    found, parts = report.fairness[column], report.slices[column]
    blank = empty_name(parts)
    if found.versus is not None:
        yield _versus_section(report, column, found.versus or blank)
    if found.metrics:
        blocks = [*_summaries(found, blank), *_calibration(found, column, blank)]
        yield Section(f"Largest gaps by {shorten(column, 60)}", blocks)


def _versus_section(report: Report, column: str, base: str) -> Section:
    slices, _ = ordered_slices(report.slices[column])
    slices = [(name, part) for name, part in slices if name != base]
    names = tabled_metrics(report, report.slices[column], TEXT_METRICS)
    title = f"{quoted(base)} by {shorten(column, 30)}"
    if not slices:
        return Section(f"Against {title}", [Paragraph("There is no other group.")])

    def tables(what: str, suffix: str, read: Reader) -> Iterator[DataTable]:
        present = read(slices[0][1])
        first = [name for name in names if name in present]
        further = [name for name in present if name not in first]
        for own in filter(None, (*in_tables(first, TEXT_METRICS), further)):
            rows: list[list[Cell]] = [[n, *map(read(p).get, own)] for n, p in slices[:PAGE_ROWS]]
            yield DataTable(
                [column, *(title_of(name) + suffix for name in own)],
                rows,
                f"{what}: further metrics" if own is further else f"{what}.",
                TEXT_ROWS,
                len(slices) - len(rows),
                folded=own is further,
                only="page" if own is further else None,
            )

    charts = (_chart(report, column, base, name, slices) for name in names)
    blocks: list[Block] = [
        *(chart for chart in charts if chart.rows),
        *tables(
            "Each group's value divided by the reference's", " ratio", lambda part: part.ratios
        ),
        *tables("Each group's value minus the reference's", "", _signed),
    ]
    return Section(f"Against {title}", blocks)


def _signed(part: Slice) -> dict[str, Estimate]:
    return {name: Difference(**vars(own)) for name, own in part.differences.items()}


def _chart(
    report: Report, column: str, base: str, name: str, slices: Sequence[tuple[str, Slice]]
) -> IntervalChart:
    rows = [(group, part.ratios[name]) for group, part in slices if name in part.ratios]
    rows = [row for row in rows if row[1].value is not None][:CHART_ROWS]
    some = f" {len(rows)} of {len(slices):,} groups are drawn." * (len(rows) < len(slices))
    return IntervalChart(
        Axis(f"ratio of {title_of(name)}, with {level(report.provenance)} interval"),
        rows,
        Marker(shorten(base, 30), 1),
        kind="ratios",
        of=(column, name),
        title=f"{capital(spelled_out(name))} against {shorten(base, 30)}",
        description=f"At 1, a group has the same value as {abridged(base)}.{some}",
    )


def _summaries(found: Fairness, blank: str) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    sources: list[list[Cell]] = []
    undefined = {}
    for name, difference in found.metrics.items():
        if (parity := PARITIES[name]).as_ratio:
            continue
        ratio = found.metrics.get(name.replace("_difference", "_ratio"))
        rows.append([parity.title, difference, ratio])
        if own := found.extremes.get(name):
            rate = next(rate.title for rate in parity.rates if rate.name == own.metric)
            sources.append([parity.title, rate, own.highest or blank, own.lowest or blank])
        if reason := difference.reason or (ratio.reason if ratio is not None else None):
            undefined[parity.title] = reason
    caption = "Between any two groups. The intervals allow for picking the largest gap."
    yield DataTable(["summary", "difference", "ratio"], rows, caption)
    yield DataTable(["summary", "of", "highest", "lowest"], sources, "Where each difference lies.")
    yield Notes([(Badge("note"), f"{capital(t)}: {reason}.") for t, reason in undefined.items()])
    yield Paragraph(NO_JUDGEMENT, "quiet")


def _calibration(found: Fairness, column: str, blank: str) -> Iterator[DataTable]:
    rows: list[list[Cell]] = [[name or blank, own] for name, own in found.calibration.items()]
    yield DataTable(
        [column, CALIBRATION.title],
        rows[:PAGE_ROWS],
        "Each group's share of positives minus its mean probability",
        omitted=max(len(rows) - PAGE_ROWS, 0),
        folded=True,
        only="page",
    )
