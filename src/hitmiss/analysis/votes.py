"""Under a vote: how well each rater does against the others, beside the model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.mistakes import mistakes_in
from hitmiss.analysis.report import Plan, build_report
from hitmiss.analysis.slicing.rowwise import open_rows
from hitmiss.counting.cells import number_cells
from hitmiss.counting.part import concatenate_rows
from hitmiss.counting.rows import Coded, Rows
from hitmiss.counting.tables import Pairs
from hitmiss.engines.accumulator import Accumulator, Sources
from hitmiss.meaning.resolve import resolve
from hitmiss.meaning.settled import Meaning
from hitmiss.measures.raters import mean_estimate
from hitmiss.options.functions import EvaluateOptions
from hitmiss.results.report import HeldOutRater, Report
from hitmiss.schema.source import Chunk
from hitmiss.schema.spelling import spelling
from hitmiss.schema.votes import BALLOT, leaders
from hitmiss.stats.design import Level
from hitmiss.tally.ledger import Ledger

Batches = tuple[Rows, ...]


class VotedRows(Accumulator[Batches, tuple[Ledger, Sequence[str], Batches]]):
    """Keeps the rows with their ballots, which a tally does not."""

    def __init__(self, sources: Sources) -> None:
        self.raters = sources[""].read_plan.roles.true.columns

    def of(self, chunks: Sequence[Chunk]) -> Batches:
        return tuple(replace(chunk.rows, by={}) for chunk in chunks if len(chunk.rows))

    def merge(self, earlier: Batches, later: Batches) -> Batches:
        return earlier + later

    def finish(
        self, state: Batches, ledgers: Sequence[Ledger]
    ) -> tuple[Ledger, Sequence[str], Batches]:
        return ledgers[0], self.raters, state


def _held_out(
    raters: Sequence[str], batches: Batches, meaning: Meaning, level: Level
) -> Mapping[str, HeldOutRater]:
    """Each rater and the model against the majority of the other raters, on the same rows.

    Where those others tie, an answer that is among theirs gets its share of the credit.
    """
    if not meaning.decides:
        return {}
    rows = concatenate_rows(batches)
    resolved, cast, exact = (
        resolve(rows, meaning),
        rows.further[BALLOT],
        meaning.settings.exact_labels,
    )
    assert isinstance(cast, Coded)
    assert isinstance(resolved.decisions, Pairs)
    key = str if exact else spelling
    answers = [*map(key, meaning.labels), None]
    kind, sample = number_cells([(cast.codes, len(cast.values)), (resolved.pred, len(answers))])
    found = {}
    for at, name in enumerate(raters):
        credit = np.full((2, len(sample)), np.nan)
        for place, row in enumerate(sample.tolist()):
            others = list(cast.values[cast.codes[row]] or ())
            if (own := others.pop(at)) and (ahead := [*map(key, leaders(others, exact))]):
                said = key(own), answers[resolved.pred[row]]
                credit[:, place] = [(answer in ahead) / len(ahead) for answer in said]
        rated = ~np.isnan(credit[0, kind])
        mass, (rater, model) = resolved.mass.take(rated), credit[:, kind[rated]]
        found[name] = HeldOutRater(
            round(float(mass.rows.sum())),
            mean_estimate(rater, mass, level),
            mean_estimate(model, mass, level),
            mean_estimate(model - rater, mass, level, -1),
        )
    return found


def report_with_raters(
    y_true: Any, y_pred: Any, y_score: Any, options: EvaluateOptions, plan: Plan
) -> Report:
    with open_rows(y_true, y_pred, y_score, options, options["scheduler"]) as passes:
        ledger, raters, batches = passes.run(VotedRows)
        model = CountedModel.of(ledger.merged(), in_part=plan.prevalence is None)
        asked = options["show_errors"] or options["columns"] is not None
        return replace(
            build_report(model, plan),
            raters=_held_out(raters, batches, model.meaning, plan.level),
            mistakes=mistakes_in(passes, options)[1] if asked else (),
        )
