"""A choice of threshold as a document."""

from collections.abc import Mapping, Sequence
from functools import partial

from hitmiss.errors import quoted
from hitmiss.estimate import Estimate
from hitmiss.measures.registry import title_of
from hitmiss.render.cells import percent, show
from hitmiss.render.document import (
    Axis,
    Badge,
    Block,
    Card,
    Cards,
    Cell,
    Chart,
    DataTable,
    Document,
    Marker,
    Notes,
    Number,
    Paragraph,
    Section,
    Series,
)
from hitmiss.results.threshold import Choice, Constraint, ThresholdChoice, TradeoffRow
from hitmiss.views import common
from hitmiss.views.common import UNIT, Fact, exact
from hitmiss.views.costs import price_fact, rules_section
from hitmiss.views.explorer import explorer, gain_charts, line_chart, markers, sweep_chart

Groups = Sequence[Mapping[str, Estimate]]

CLOSE_UP = 4  # the chart of costs ends at this many times the least


def document(choice: ThresholdChoice) -> Document:
    facts: list[Fact] = [("rows", choice.rows), ("positive class", choice.positive)]
    facts.append(("goal", choice.goal))
    if choice.costs:
        facts.append(price_fact(choice.costs))
    if choice.prevalence:
        facts.append(("prevalence", common.given_share(choice.prevalence)))
    sections = [
        constraints_section(choice, choice.constraints, [choice.expected, choice.apparent]),
        common.requirements_section(choice.checks),
        rules_section(choice),
        _outlook(choice),
        _tradeoff(choice),
        _explore(choice),
    ]
    title = "Choice of threshold"
    return common.frame(choice, title, choice.verdict, facts, sections, [choice.expected])


def constraints_section(
    choice: Choice, limits: Sequence[Constraint], shown: Groups = ()
) -> Section:
    """`shown` are the estimates that the reader will see beside the limits."""
    notes = Notes([_constraint(choice, limit, shown) for limit in limits])
    return Section("Constraints", [notes, Paragraph(_crossed(limits, shown), "quiet")])


def _constraint(choice: Choice, constraint: Constraint, shown: Groups) -> tuple[Badge, str]:
    value = show(Estimate(constraint.value)).text
    if (
        constraint.value is None
        and shown
        and shown[-1].get(constraint.metric, Estimate(None)).infinite
    ):
        value = "infinite"
    if not choice.feasible:
        words = f"{constraint.text}: {value} on these rows at the closest threshold"
        if constraint.attainable is not None:
            words += f"; a limit of {constraint.attainable:.12g} is attainable"
            words += " without those at fault" * (not constraint.at_fault)
        return Badge(
            *(("at fault", "bad") if constraint.at_fault else ("not at fault", "quiet"))
        ), words
    words = f"{constraint.text}: {value} on these rows"
    if constraint.bound is None:
        return Badge("not certified", "warning"), words
    side = "a lower" if ">" in constraint.text else "an upper"
    return Badge("certified", "good"), f"{words}, with {side} bound of {constraint.bound:.4g}"


def _crossed(constraints: Sequence[Constraint], groups: Groups) -> str:
    """Why a certified limit can lie inside an interval below."""
    for constraint in constraints:
        shown = [group.get(constraint.metric) for group in groups]
        if constraint.bound is not None and any(
            e.low < constraint.limit < e.high
            for e in shown
            if e and e.low is not None and e.high is not None
        ):
            return (
                f"An interval of {title_of(constraint.metric)} below crosses the limit, which "
                "still holds. The certificate is one-sided, and for this very threshold. The "
                "intervals are two-sided, and the expected one allows for the choice varying too."
            )
    return ""


def _outlook(choice: ThresholdChoice) -> Section:
    if choice.threshold is None:
        return Section("", [])
    columns = {"expected on new rows": choice.expected, "apparent here": choice.apparent}
    cards = [
        Card(
            title_of(name),
            choice.expected[name],
            f"Expected on new rows. On these it is {show(choice.apparent[name]).text}.",
            range=UNIT if (choice.expected[name].high or 0) <= 1 and name != "mcc" else None,
        )
        for name in choice.headline
    ]
    blocks: list[Block] = [
        Paragraph(
            "A threshold looks its best on the rows that chose it. The expected figures come from "
            "choosing on nine tenths of the rows and counting on the rest, many times over.",
            only="page",
        ),
        Cards(cards, f"{common.level(choice.provenance)} interval", only="page"),
        common.metric_table(columns, choice.headline, only="text"),
        common.metric_table(columns, caption="All metrics", folded=True, only="page"),
    ]
    return Section(f"At {exact(choice.threshold)}", blocks)


def _tradeoff(choice: ThresholdChoice) -> Section:
    names = dict.fromkeys(["flagged", "precision", "recall", choice.objective, "f1", "lift"])
    if choice.objective not in ("precision", "recall", "f1"):
        del names["f1"]  # the objective takes its place, so that the table fits a terminal
    if any(option.values["net_benefit"] is not None for option in choice.tradeoff):
        names["net_benefit"] = None

    def cell(option: TradeoffRow, name: str) -> Cell:
        value = option.values[name]
        if value is None:
            return None
        if name == "flagged":
            return Number(value, text=percent(value))
        return Number(value, ",.1f" if name == "lift" else "z,.3f")

    rows: list[list[Cell]] = [
        [
            Badge(f"{exact(o.threshold)} {o.role}", "good" if o.role == "chosen" else "warning")
            if o.role in ("chosen", "closest")
            else exact(o.threshold),
            *(cell(o, name) for name in names),
        ]
        for o in choice.tradeoff
    ]
    titles = ["recall (gain)" if name == "recall" else title_of(name) for name in names]
    note = (
        "Gain is the share of the positives that lie among the flagged rows, and lift how many "
        "times their usual share that is."
    )
    blocks: list[Block] = [DataTable(["threshold", *titles], rows), Paragraph(note, only="page")]
    if "net_benefit" in names and not choice.costs:
        caution = "Net benefit uses each threshold's own odds: do not choose by it."
        blocks.append(Paragraph(caution, "quiet"))
    return Section("Trade-off", blocks)


def _explore(choice: ThresholdChoice) -> Section:
    sweep = choice.sweep
    lead = f"A row is called {quoted(choice.positive)} when its score reaches the threshold."
    if choice.prevalence:
        lead += " The counts are of these rows; precision and F1 are at the prevalence given."
    whose = "The chosen threshold" if choice.feasible else "The closest threshold"
    charts = _charts(choice, markers(sweep, sweep.start))
    blocks = [Paragraph(lead), explorer((choice.positive, choice.negative), sweep, charts, whose)]
    return Section("Other thresholds", blocks, only="page")


def _cost_axis(costs: Sequence[float | None]) -> tuple[Axis, str]:
    """Flagging every row can cost so much that, drawn whole, the rest is one flat line."""
    ranked = sorted({cost for cost in costs if cost is not None})
    top = CLOSE_UP * next((cost for cost in ranked if cost > 0), 0)
    if not ranked or ranked[-1] <= top:
        return Axis("cost per row"), "Lower is better."
    text = f"Lower is better. The line leaves the chart, and rises to {ranked[-1]:,.3g}."
    return Axis("cost per row", (0, top)), text


def _charts(choice: ThresholdChoice, marks: Mapping[str, Marker]) -> list[Chart]:
    thresholds, values = choice.sweep.thresholds, choice.sweep.values
    chart = partial(line_chart, marks)
    along = Axis("threshold")
    shares = all(0 <= (value or 0) <= 1 for value in values[choice.objective])
    third = choice.objective if shares and choice.objective != "cost" else "f1"
    names = list(dict.fromkeys(["precision", "recall", third, "f1"]))[:3]
    text = "Raising the threshold gives up recall, usually for precision."
    charts: list[Chart] = [
        sweep_chart(marks, choice.sweep, names, text),
        *gain_charts(marks, choice.sweep),
    ]
    if "cost" in values:
        line, (up, text) = Series("model", thresholds, values["cost"]), _cost_axis(values["cost"])
        charts.insert(0, chart("cost", "Cost by threshold", text, along, up, line))
    elif best := max(value or 0 for value in values["net_benefit"]):
        charts.append(
            chart(
                "net_benefit",
                "Net benefit",
                "The model is of use wherever it lies above both 0 and flagging every row.",
                along,
                Axis("net benefit", (-best / 5, best * 1.1)),
                Series("model", thresholds, values["net_benefit"]),
                Series("flag all", thresholds, values["net_benefit_of_all"], style="guide"),
            )
        )
    return charts
