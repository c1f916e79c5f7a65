"""A choice of map in words."""

from collections.abc import Iterator, Mapping

from hitmiss.analysis.calibrating.rows import FoldedScores
from hitmiss.analysis.calibrating.trial import MapTrial
from hitmiss.analysis.findings import FEW_ROWS
from hitmiss.errors import counted, listed
from hitmiss.estimate import Estimate
from hitmiss.render.cells import show
from hitmiss.results.calibration import TITLES
from hitmiss.results.parts import Finding
from hitmiss.stats.maps import ScoreMap

SLIGHT = 0.05  # of the log loss


def verdict(
    method: str,
    trial: MapTrial,
    before: Mapping[str, Estimate],
    expected: Mapping[str, Estimate],
    faulty: bool,
) -> str:
    """`faulty` probabilities are those that a report would warn of."""
    title, loss = TITLES[method], expected["log_loss"]
    if method == "none":
        lead = "No recalibration is needed, as far as these rows show: no map is shown to do better"
        if faulty:
            lead = "The probabilities are off, but on these rows no map is shown to mend them"
        return f"{lead}. Log loss is {show(loss)}."
    outcome = f"expect a log loss of {show(loss)} on new rows"
    outcome += f", against {show(before['log_loss']).text} now" if before else ""
    if method != trial.simplest:
        advice = f"the rows call for {TITLES[trial.simplest]}"
        advice = "no map is shown to be needed" if trial.simplest == "none" else advice
        return f"With {title}, as asked, {outcome}. Yet {advice}."
    lead = "Recalibrate" if before else "Turn the scores into probabilities"
    if before and not faulty and loss > (1 - SLIGHT) * before["log_loss"]:
        lead = "There is a slight gain"
    return f"{lead} with {title}: {outcome}. It is the simplest map not shown to be worse."


def cautions(table: FoldedScores, chosen: ScoreMap) -> Iterator[Finding]:
    rows = table.support.rows
    few = [label for label, own in zip(table.labels, rows, strict=True) if own < FEW_ROWS]
    if few and chosen.method not in ("none", "temperature"):
        yield Finding(
            "too_few_rows",
            f"The map for {listed(few, 4)} rests on fewer than {FEW_ROWS} rows of the class.",
        )
    if chosen.slope is not None and chosen.slope < 0:
        yield Finding(
            "scores_inverted",
            "The map reverses the order of the scores, so check which class they belong to.",
        )
    if table.binned:
        message = "There were so many scores that the maps were fitted and tested on narrow bins."
        yield Finding("scores_coarsened", message, "note")
    if table.sampled:
        message = f"The figures and the map come from a random {counted(rows.sum(), 'row')}."
        yield Finding("rows_sampled", message, "note")
