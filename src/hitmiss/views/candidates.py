"""A comparison of learners as a document: the ranking first, and only the best few in detail."""

from dataclasses import replace

from hitmiss.render.document import Document, Section
from hitmiss.results.candidates import LearnerComparison
from hitmiss.views import common
from hitmiss.views.comparison import challenger_sections, comparison_facts, curve_charts
from hitmiss.views.search import about_tests, ranking_chart, winner_section
from hitmiss.views.standings import standings_section, subset_sections

DETAILED = 2  # challengers


def document(result: LearnerComparison) -> Document:
    metric, standings = result.standings.metric, standings_section(result)
    values = {n: result.metrics[n][metric] for n in result.ranking if metric in result.metrics[n]}
    table, _, *others = standings.blocks
    chart = [ranking_chart(metric, values, result.leaders, result.provenance)] * bool(
        result.leaders
    )
    challengers = [name for name in result.ranking if name in result.differences][:DETAILED]
    sections = [
        common.requirements_section(result.checks),
        replace(standings, blocks=[table, about_tests(len(result.ranking)), *chart, *others]),
        winner_section(result.search),
        *subset_sections(result),
        *(part for name in challengers for part in challenger_sections(result, name, remark="")),
        Section("Curves", list(curve_charts(result))),
    ]
    facts = [("splits", result.splits), *comparison_facts(result), ("reference", result.reference)]
    estimates = [*result.differences.values(), *result.metrics.values()]
    return common.frame(result, "Model comparison", result.verdict, facts, sections, estimates)
