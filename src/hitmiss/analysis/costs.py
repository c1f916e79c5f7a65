"""A report's cost, set beside that of giving every row the same answer."""

from dataclasses import replace

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.counting.rows import COST_ROLES
from hitmiss.counting.tables import Evidence, Prices
from hitmiss.errors import InputError, listed, quoted
from hitmiss.estimate import Estimate
from hitmiss.meaning.classes import distinct_labels
from hitmiss.measures.decisions import priced
from hitmiss.render.cells import show
from hitmiss.results.costs import Costs
from hitmiss.results.parts import Finding
from hitmiss.results.report import Report
from hitmiss.schema.spelling import match
from hitmiss.stats.design import Level

HABITS = {"flag_nothing": "flagging nothing", "flag_everything": "flagging everything"}


def stated_prices(model: CountedModel, prices: Prices) -> dict[str, float | str]:
    """Of a false alarm and of a miss: a number, or what the amounts are called."""
    columns = dict(model.origin.further)
    return {
        role.removeprefix("cost_"): columns.get(role, role) if price is None else price
        for role, price in zip(COST_ROLES, prices.sides, strict=True)
    }


def _check_answers(model: CountedModel) -> None:
    """A class that only the model gives would count as no answer, against its stated cost."""
    meaning = model.meaning
    if meaning.settings.from_scores or meaning.settings.labels:
        return
    names = sorted({str(pred) for _, pred, _ in meaning.settings.cost_matrix} - {"*"})
    strays = [value for value in distinct_labels(model.part.keys.pred) if value not in meaning.pred]
    if found := sorted(match(strays, names, meaning.settings.exact_labels)):
        raise InputError(
            f"the predictions and the cost matrix hold {listed(found)}, which the truth never "
            f"does.\nList every class with {option('labels')}."
        )


def _constant_answers(evidence: Evidence, prices: Prices) -> dict[str, int]:
    if prices.matrix is None:
        positive = evidence.positive or 0
        # Any class but the positive one will do, and -1 is never the code of no answer.
        return {"flag_nothing": -1, "flag_everything": positive}
    assert evidence.counts is not None
    cheapest = int((evidence.counts.positives @ prices.matrix).argmin())
    return {evidence.labels[cheapest]: cheapest}


def _sentences(cost: Estimate, costs: Costs) -> tuple[str, str]:
    """The costs side by side, and what they show."""
    habits = {
        name: f"always saying {quoted(name)}" if costs.matrix else HABITS[name]
        for name in costs.baselines
    }
    others = [f"{show(each).text} for {habits[name]}" for name, each in costs.baselines.items()]
    beside = f"A row costs {show(cost)}, against {' and '.join(others)}."
    saving, habit = costs.saving, habits[costs.cheapest]
    if saving.low is None or saving.high is None:
        return beside, ""
    if saving.low > 0:
        return beside, f"The model saves {show(saving)} a row."
    if saving.high < 0:
        return beside, f"The model costs more than {habit}."
    return beside, f"These rows do not show that the model beats {habit}."


def with_costs(report: Report, model: CountedModel, evidence: Evidence, level: Level) -> Report:
    prices, labels = evidence.prices, evidence.labels
    assert prices is not None
    answers, matrix = _constant_answers(evidence, prices), None
    if prices.matrix is not None:
        _check_answers(model)
        rows = zip(labels, prices.matrix.tolist(), strict=True)
        matrix = {true: dict(zip(labels, row, strict=True)) for true, row in rows}
    baselines = {name: priced.estimate(evidence, level, pred) for name, pred in answers.items()}
    cheapest = min(baselines, key=lambda name: float(baselines[name]))
    saving = priced.saving_on_constant(evidence, answers[cheapest], level)
    stated = None if matrix else stated_prices(model, prices)
    costs = Costs(stated, matrix, baselines, cheapest, saving)
    beside, shown = _sentences(report.metrics["cost"], costs)
    findings = report.findings
    if (saving.high or 0) < 0:
        tunable = model.meaning.scoring is not None and matrix is None
        fix = " Choose its threshold for these costs." * tunable
        findings = (Finding("costs_more_than_no_model", shown + fix), *findings)
    verdict = " ".join(filter(None, [beside, shown, report.verdict]))
    return replace(report, costs=costs, verdict=verdict, findings=findings)
