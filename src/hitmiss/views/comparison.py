"""A comparison as a document."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hitmiss.counting.tasks import TASKS
from hitmiss.errors import counted, quoted
from hitmiss.estimate import Difference, Estimate
from hitmiss.measures.registry import find, title_of
from hitmiss.render.cells import decimals, show
from hitmiss.render.document import (
    Axis,
    Badge,
    Block,
    Cell,
    DataTable,
    Document,
    Facts,
    IntervalChart,
    LineChart,
    Marker,
    Medium,
    Notes,
    Number,
    Paragraph,
    Section,
    Series,
    Tone,
)
from hitmiss.render.text import distinct, width
from hitmiss.results.comparison import Change, Changes, Comparison
from hitmiss.views import common
from hitmiss.views.common import Fact
from hitmiss.views.costs import cost_section
from hitmiss.views.report import report_facts
from hitmiss.views.runs import runs_section
from hitmiss.views.standings import standings_section, subset_sections

TEXT_ROWS, PAGE_ROWS = 10, 300
NAME = 24  # characters of a model's name in a heading
HEADING = 7  # and above a column of the terminal
OWN_FACTS = ("prediction", "score", "threshold", "answered")
CHARTED = 16  # models whose curves can be told apart, by colour and dashes
NEEDED = (
    "Inconclusive does not mean equal: these rows are too few to tell. Rows needed is how many in "
    "all would give a verdict four times in five, if the difference is what it seems."
)


def document(comparison: Comparison) -> Document:
    models, facts = comparison.metrics, comparison_facts(comparison)
    estimates = [*comparison.differences.values(), *models.values()]
    challengers = [name for name in comparison.ranking if name in comparison.differences]
    remark = f"Corrected for {len(challengers)} challengers." * (len(challengers) > 1)
    sections = [
        common.requirements_section(comparison.checks),
        standings_section(comparison),
        cost_section(comparison.models),
        *subset_sections(comparison),
        *(part for name in challengers for part in challenger_sections(comparison, name, remark)),
        runs_section(comparison),
        Section("Curves", list(curve_charts(comparison))),
    ]
    title = "Model comparison"
    framed = common.frame(comparison, title, comparison.verdict, facts, sections, estimates)
    used, *rest = framed.sections
    sections = [used, Section("", [Facts(_sources(comparison))]), *rest]
    subject = f"{common.some(list(comparison.differences))} against {comparison.reference}"
    return replace(framed, sections=sections, subject=subject, tone=_tone(comparison, framed.tone))


def _short(comparison: Comparison, name: str) -> str:
    """A model's name, cut to fit a heading and still unlike the others'."""
    return distinct(comparison.recipes, NAME)[list(comparison.recipes).index(name)]


def _tone(comparison: Comparison, usual: Tone) -> Tone:
    found, choice = comparison.differences, comparison.standings.choice
    judged = [found[choice]] if choice and choice in found else found.values()
    shown = [own.get(m) for own in judged for m in comparison.headline]
    verdicts = {difference.verdict for difference in shown if difference}
    if usual == "bad" or ("worse" in verdicts and "better" not in verdicts):
        return "bad"
    if "worse" in verdicts or usual == "warning":
        return "warning"
    return "good" if comparison.standings.decision == "ship" else "plain"


def comparison_facts(comparison: Comparison) -> list[Fact]:
    facts = [fact for fact in report_facts(comparison.first) if fact[0] not in OWN_FACTS]
    if comparison.margin is not None:
        facts.append(("margin", common.exact(comparison.margin)))
    return [*facts, ("matched on", comparison.id)] if comparison.id else facts


def _sources(comparison: Comparison) -> list[Fact]:
    """Each model, with what was read for it."""
    items: list[Fact] = []
    for name, runs in comparison.recipes.items():
        report = comparison.models[runs[0]]
        facts = [*common.column_facts(report.provenance), *report_facts(report)]
        own = ", ".join(
            f"column {quoted(role)}" if value == role else f"{role} {show(value)}"
            for role, value in facts
            if role in OWN_FACTS
        )
        own = f"{len(runs)} runs{own and '; in the first, '}{own}" if runs[1:] else own
        role = "reference" if name == comparison.reference else "challenger"
        items.append((role, f"{name} ({own})" if own else name))
    return items


def challenger_sections(comparison: Comparison, name: str, remark: str) -> list[Section]:
    found = comparison.differences[name]
    headline = [metric for metric in comparison.headline if metric in found]
    others = [metric for metric in found if metric not in headline]
    old, new = _short(comparison, comparison.reference), _short(comparison, name)
    blocks: list[Block] = [
        _differences(comparison, name, headline, "text"),
        _differences(comparison, name, headline, "page"),
        *_key({metric: found[metric] for metric in headline}, remark),
        *_chart(comparison, name, headline),
        _differences(comparison, name, others, "page", "Other metrics"),
    ]
    sections = [Section(f"{new} minus {old}", blocks)]
    if changes := comparison.changes.get(name):
        blocks = list(_changes(comparison, name, changes)) if changes.differing else []
        sections.append(Section(f"What {new} fixed and broke", blocks))
    return sections


def _differences(
    comparison: Comparison, name: str, metrics: Sequence[str], only: Medium, folded: str = ""
) -> DataTable:
    found = comparison.differences[name]
    models = comparison.metrics[comparison.reference], comparison.metrics[name]
    digits = min(decimals(found[metric] for metric in metrics), 4)
    rows: list[list[Cell]] = []
    for metric in metrics:
        difference = found[metric]
        each = [model[metric] for model in models]
        own = [e if e.value is None else Number(e.value, f".{digits}f") for e in each]
        # The verdict has a column to itself.
        plain = Difference(difference.value, difference.low, difference.high)
        verdict, p = _verdict(difference), common.p_value_cell(difference.p_value)
        if only == "text":
            rows.append([title_of(metric), *own, plain, verdict])
        else:
            rows.append([title_of(metric), verdict, plain, *own, p, difference.rows_needed])
    heading = f"difference ({common.level(comparison.provenance)})"
    if only == "text":
        names, caption = [comparison.reference, name], ""
        if max(map(width, names)) > HEADING:
            names, caption = ["A", "B"], f"A is {comparison.reference}, and B is {name}."
        return DataTable(["", *names, heading, "verdict"], rows, caption, only=only)
    names = [_short(comparison, model) for model in (comparison.reference, name)]
    columns = ["metric", "verdict", heading, *names, "p-value", "rows needed"]
    if not any(row[-1] for row in rows):
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    return DataTable(columns, rows, folded, folded=bool(folded), only=only)


def _verdict(difference: Difference) -> Badge:
    if difference.low is None:
        return Badge("not tested", "quiet")
    return common.verdict_cell(difference)


def _key(shown: Mapping[str, Difference], remark: str) -> list[Block]:
    """What a reader needs to know beside the table."""
    reasons = dict.fromkeys(each.reason for each in shown.values())
    remarks = [f"Not tested: {reason}." for reason in reasons if reason]
    remarks += [remark] * bool(remark)
    # The page has columns for these, for which the terminal has no room.
    tested = [name for name, each in shown.items() if each.p_value is not None]
    tests = [
        f"{title_of(name)} {show(common.p_value_cell(shown[name].p_value))} ({shown[name].method})"
        for name in tested
        if name == tested[0] or name.endswith("roc_auc")
    ]
    needed = [f"{title_of(n)} {d.rows_needed:,}" for n, d in shown.items() if d.rows_needed]
    lines = {"p-value": "; ".join(tests), "rows needed": "; ".join(needed)}
    return [
        Notes([(Badge(word, "quiet"), text) for word, text in lines.items() if text], only="text"),
        Paragraph(" ".join(remarks), "quiet"),
        Paragraph(NEEDED * bool(needed), "quiet", only="page"),
    ]


def _chart(comparison: Comparison, name: str, metrics: Sequence[str]) -> Iterator[IntervalChart]:
    """Gains to the right, whichever way a metric runs. Metrics without a limit would not fit."""
    rows, found = [], comparison.differences[name]
    for metric in filter(None, map(find, metrics)):
        d, sign = found[metric.name], 1 if metric.higher_is_better else -1
        if d.value is not None and metric.range[1] <= 2:
            ends = [sign * end for end in (d.low, d.high) if end is not None]
            gain = Estimate(sign * d.value, min(ends, default=None), max(ends, default=None))
            rows.append((metric.title + " (fall)" * (sign < 0), gain, d.verdict))
    if rows:
        old, new = _short(comparison, comparison.reference), _short(comparison, name)
        yield IntervalChart(
            Axis(f"gain over {old}"),
            [(title, estimate) for title, estimate, _ in rows],
            Marker("no difference", 0),
            [place for place, row in enumerate(rows) if row[2] == "worse"],
            "worse",
            kind="differences",
            title=f"{new} against {old}",
            description=f"Each difference with its {common.level(comparison.provenance)} "
            f"interval. {new} is better where an interval lies wholly right of the dashed line, "
            "and worse where it lies wholly left of it.",
            of=(name,),
        )


def _changes(comparison: Comparison, name: str, changes: Changes) -> Iterator[Block]:
    total = changes.overall
    yield Paragraph(
        f"A row is fixed if only {_short(comparison, name)} has it right, and broken if only "
        f"{_short(comparison, comparison.reference)} does. Both are right on "
        f"{counted(total.both_right, 'row')} and wrong on {total.both_wrong:,}. Net is the "
        "change in the share that is right.",
        only="page",
    )
    task = TASKS[comparison.first.task]
    whole = f"every {task.noun}" if task.of_sets else "all"
    yield _change_table(
        task.noun if task.of_sets else "true class", changes.classes, {whole: total}
    )
    for column, parts in changes.slices.items():
        yield _change_table(column, parts, {})


def _change_table(
    heading: str, parts: Mapping[str, Change], total: Mapping[str, Change]
) -> DataTable:
    small = all(abs(change.net) < 0.01 for change in parts.values())

    def row(name: str, change: Change) -> list[Cell]:
        net = Number(change.net, "+.2%" if small else "+.1%", "0" * (not change.net))
        return [name or "(empty)", change.rows, change.fixed, change.broken, net]

    items, caption = list(parts.items()), ""
    if len(items) > TEXT_ROWS:
        items.sort(key=lambda item: (item[1].fixed - item[1].broken, -item[1].broken))
        caption = "Those that lost the most rows come first."
    return DataTable(
        [heading, "rows", "fixed", "broken", "net"],
        [row(*item) for item in items[:PAGE_ROWS]],
        caption,
        ordered=bool(caption),
        brief=TEXT_ROWS,
        omitted=max(len(items) - PAGE_ROWS, 0),
        footer=[row(*item) for item in total.items()],
    )


def curve_charts(comparison: Comparison) -> Iterator[LineChart]:
    positive = comparison.positive or (comparison.labels[0] if comparison.task == "binary" else "")
    firsts = {name: comparison.models[comparison.recipes[name][0]] for name in comparison.ranking}
    drawn = [(n, r.curves[positive]) for n, r in firsts.items() if positive in r.curves]
    if len(drawn) < 2:
        return
    which = "Each model's" + " first run's" * bool(comparison.runs)
    crowd = f" Those that rank below the first {CHARTED} are grey." * (len(drawn) > CHARTED)
    for kind, title, x, y in (
        ("roc", "ROC curves", "false positive rate", "recall"),
        ("precision_recall", "Precision and recall", "recall", "precision"),
    ):
        curves = [(name, getattr(own, kind)) for name, own in drawn]
        lines = [Series(_short(comparison, name), curve.x, curve.y) for name, curve in curves]
        faint = [replace(line, name="others", style="faint") for line in lines[CHARTED:]]
        yield LineChart(
            Axis(x, (0, 1)),
            Axis(y, (0, 1)),
            [*lines[:CHARTED], *faint],
            kind=kind,
            title=title,
            description=f"{which} {y} against its {x}, at every threshold. Higher is better."
            + crowd,
        )
