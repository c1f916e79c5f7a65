"""A search's candidates as a document, and the parts of it that a comparison of learners shares."""

from collections.abc import Mapping, Sequence

from hitmiss.estimate import Difference, Estimate
from hitmiss.measures.registry import title_of
from hitmiss.render.document import (
    Badge,
    Cell,
    DataTable,
    Document,
    IntervalChart,
    Paragraph,
    Section,
)
from hitmiss.render.text import distinct
from hitmiss.results.parts import Provenance
from hitmiss.results.search import SearchRanking, Winner
from hitmiss.views import common

TEXT_ROWS, PAGE_ROWS, CHARTED = 15, 300, 30
NAME = 40  # characters of a candidate's name in a chart


def document(result: SearchRanking) -> Document:
    metric, title = result.metric, title_of(result.metric)
    values = {name: own[metric] for name, own in result.metrics.items()}
    rows: list[list[Cell]] = []
    for name in result.ranking[:PAGE_ROWS]:
        gap = result.differences.get(name, {}).get(metric)
        standing = Badge("leader", "good") if name in result.leaders else Badge("behind", "quiet")
        rows.append(
            [name, standing, values[name], gap and Difference(gap.value, gap.low, gap.high)]
        )
    columns, omitted = ["candidate", "standing", title, "minus the first"], len(values) - len(rows)
    blocks = [
        DataTable(columns[:3], [row[:3] for row in rows], "", TEXT_ROWS, omitted, only="text"),
        DataTable(columns, rows, omitted=omitted, only="page"),
        about_tests(len(values)),
        ranking_chart(metric, values, result.leaders, result.provenance),
    ]
    sections = [
        Section(f"Candidates by {title}, best first", blocks),
        winner_section(result.search),
    ]
    facts: list[common.Fact] = [("candidates", len(values)), ("splits", result.splits)]
    estimates = [*result.differences.values(), *result.metrics.values()]
    return common.frame(result, "Search ranking", result.verdict, facts, sections, estimates)


def about_tests(candidates: int) -> Paragraph:
    pairs = ", and for every pair of candidates" * (candidates > 2)
    return Paragraph(
        f"The tests allow for training sets that overlap{pairs}. A leader is not shown to be "
        "worse than the first, which does not make it as good.",
        "quiet",
    )


def ranking_chart(
    metric: str, values: Mapping[str, Estimate], leaders: Sequence[str], provenance: Provenance
) -> IntervalChart:
    """`values` have the best first."""
    shown = [name for name, own in values.items() if own.value is not None][:CHARTED]
    which = f"The first {CHARTED} candidates" if len(values) > CHARTED else "Candidates"
    return IntervalChart(
        common.interval_axis(metric, provenance),
        [(short, values[n]) for n, short in zip(shown, distinct(shown, NAME), strict=True)],
        None,
        [place for place, name in enumerate(shown) if name not in leaders],
        "behind",
        kind="ranking",
        title=f"{which} by {title_of(metric)}",
        description="Each candidate by itself. Two intervals can overlap although one is better.",
    )


def winner_section(winner: Winner | None) -> Section:
    if winner is None:
        return Section("", [])
    rows: list[list[Cell]] = [
        ["in the search", Estimate(winner.score)],
        ["flattered by", winner.optimism],
        ["to expect on new rows", winner.expected],
    ]
    told = (
        f"The highest of {winner.candidates:,} scores is partly luck. The intervals also hold the "
        "luck of the rows, which may go either way."
    )
    table = DataTable(["", title_of(winner.scoring)], rows)
    return Section(f"The search's winner: {winner.winner}", [table, Paragraph(told, "quiet")])
