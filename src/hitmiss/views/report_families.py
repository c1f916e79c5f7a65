"""A report's mistakes within families of classes, and across them."""

from hitmiss.render.document import Block, Cell, DataTable, Paragraph, Section
from hitmiss.results.report import Report
from hitmiss.views.report_classes import MOST_ROWS, TEXT_CLASSES, WORST

KEY = (
    "A mistake within a family has the right family and the wrong class; every other figure here "
    "counts it as right. Any other mistake is across families."
)


def families_section(report: Report) -> Section:
    if (errors := report.families) is None:
        return Section("", [])
    of = "spans with the right boundaries" if report.task == "spans" else "rows"
    whole: list[list[Cell]] = [
        [f"within a family, of {of}", errors.within],
        [f"across families, of {of}", errors.across],
        ["within a family, of mistakes", errors.share_within],
    ]
    blocks: list[Block] = [DataTable(["mistakes", "share"], whole)]
    each = {name: own for name, own in errors.by_family.items() if own.within and own.across}
    within = {name: own.within.value or 0 for name, own in each.items() if own.within}
    names = sorted(each, key=lambda name: -within[name])
    rows: list[list[Cell]] = [
        [name, len(each[name].classes), each[name].within, each[name].across]
        for name in names[:MOST_ROWS]
    ]
    if rows:
        brief = WORST if len(names) > TEXT_CLASSES else None
        headings = ["true family", "classes", "within", "across"]
        blocks.append(DataTable(headings, rows, brief=brief, omitted=len(names) - len(rows)))
    return Section("Mistakes within and across families", [*blocks, Paragraph(KEY, only="page")])
