"""A report's slices: each one's metrics, and its gaps to the rest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.selection import Selection
from hitmiss.analysis.slicing.bins import Slicing, slicings
from hitmiss.analysis.slicing.pieces import Piece, estimated, split_part
from hitmiss.analysis.slicing.trials import Trials
from hitmiss.errors import counted, joined, quoted
from hitmiss.estimate import Difference, Estimate
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.metric import Metric
from hitmiss.meaning.resolve import resolve
from hitmiss.measures.rankings import ranks_every_class
from hitmiss.measures.registry import lookup
from hitmiss.progress import progress
from hitmiss.results.parts import Finding
from hitmiss.results.report import Slice
from hitmiss.stats import design
from hitmiss.stats.design import Level
from hitmiss.stats.gaps import GroupContrast, p_values
from hitmiss.stats.multiplicity import holm
from hitmiss.tally.adjusting import Review

BESIDE_THE_HEADLINE = ("npv", "fpr", "fnr", "brier", "span_accuracy")
MOST_RANKINGS = 20_000  # each class of each slice is ranked on its own

Slices = dict[str, dict[str, Slice]]


def slicings_of(model: CountedModel) -> dict[str, Slicing]:
    """Of the cells of `model.whole`."""
    part = model.whole
    return slicings(part.keys.by, model.meaning.settings.groupings, part.mass.rows, part.steps)


def report_slices(
    model: CountedModel, selection: Selection, level: Level, scale: Floats | None
) -> tuple[Slices, tuple[Finding, ...]]:
    """The slices of every `by` column, and what they show."""
    part = model.whole
    if not part.keys.by:
        return {}, ()
    wanted = {*selection.headline, *BESIDE_THE_HEADLINE}
    metrics = [metric for metric in selection.overall if metric.name in wanted]
    columns = slicings_of(model)
    total, notes = sum(len(column.names) for column in columns.values()), []
    ranked = [metric for metric in metrics if ranks_every_class(metric)]
    if ranked and total * len(model.meaning.labels) > MOST_RANKINGS:
        metrics = [metric for metric in metrics if metric not in ranked]
        message = (
            f"The slices leave out {joined([metric.title for metric in ranked])}, as slices times "
            f"classes come to more than {MOST_RANKINGS:,}."
        )
        notes.append(Finding("slice_metrics_omitted", message, "note"))
    gaps = _gaps(model, list(columns.values()), level)
    slices: Slices = {name: {} for name in columns}
    with progress("Slicing", total) as advance:
        for (name, column), tested in zip(columns.items(), gaps, strict=True):
            parts = split_part(part, column.codes, len(column.names))
            pieces = (Piece(model.with_part(own), metrics, scale) for own in parts)
            found = estimated(pieces, metrics, level)
            for value, (piece, estimates), gap in zip(column.names, found, tested, strict=True):
                rows = round(float(piece.model.whole.mass.rows.sum()))
                slices[name][value] = Slice(rows, estimates, gap)
                advance(1)
    return slices, (*_findings(slices, model.meaning.decides), *notes)


def slice_estimates(
    model: CountedModel, metrics: Sequence[Metric], level: Level, scale: Floats | None = None
) -> dict[str, Estimate]:
    """The metrics of a model whose part is a slice."""
    return next(estimated([Piece(model, metrics, scale)], metrics, level))[1]


def _gaps(
    model: CountedModel, columns: Sequence[Slicing], level: Level
) -> list[list[dict[str, Difference]]]:
    """By column, slice and metric. One correction covers them all."""
    if not model.meaning.decides:
        return [[{}] * len(column.names) for column in columns]
    cells = model.cells
    trials = Trials.of(cells, cells.mass)
    contrasts = [
        _adjusted_contrast(model.review, column)
        if model.review
        else trials.against_rest(column.codes, len(column.names))
        for column in columns
    ]
    # The second of two slices repeats the test of the first.
    raw = [p_values(c.z())[: 1 if len(c.table) == 2 else None] for c in contrasts]
    family = np.concatenate(raw) * (np.nan if design.withheld(trials.mass) else 1)
    corrected = holm(family.ravel()).reshape(family.shape)
    tests, alpha = int(np.count_nonzero(~np.isnan(family))), 1 - float(level.confidence)
    by_column = np.split(corrected, np.cumsum([len(p) for p in raw[:-1]], dtype=np.intp))
    return [
        trials.differences(contrast, np.broadcast_to(p, contrast.freedom.shape), alpha, tests)
        if len(contrast.table) > 1
        else [{}]
        for contrast, p in zip(contrasts, by_column, strict=True)
    ]


def _adjusted_contrast(review: Review, column: Slicing) -> GroupContrast:
    """With each slice adjusted on its own. One with a stratum that has no label is set aside."""
    review = replace(review, groups=column.codes)
    part, meaning, places = review.adjusted()
    cells, codes = resolve(part, meaning), column.codes[places]
    trials = Trials.of(cells, cells.mass).without(np.isin(codes, column.codes[review.unseen > 0]))
    return trials.against_rest(codes, len(column.names))


def _findings(slices: Mapping[str, Mapping[str, Slice]], decides: bool) -> Iterator[Finding]:
    if not decides:
        message = "Gaps between slices were not tested, as that needs predictions or a threshold."
        yield Finding("gaps_untested", message, "note")
    for column, parts in slices.items():
        worse = sorted(
            (gap.p_value or 0.0, -abs(float(gap)), name, value)
            for value, part in parts.items()
            for name, gap in part.gaps.items()
            if gap.verdict == "worse"
        )
        clearest: dict[str, str] = {}
        for *_, name, value in worse:
            clearest.setdefault(name, value)
        if clearest:
            clauses = [_clause(name, value, parts[value]) for name, value in clearest.items()]
            more = len({value for *_, value in worse} - set(clearest.values()))
            others = f" The model is also worse on {counted(more, 'other slice')}." if more else ""
            message = f"By {quoted(column)}, {joined(clauses)}.{others}"
            yield Finding("slice_gap", message)


def _clause(name: str, value: str, part: Slice) -> str:
    own = float(part.metrics[name])
    rest = own - float(part.gaps[name])
    digits = next((n for n in range(3, 8) if abs(own - rest) >= 2 * 10.0**-n), 8)
    return (
        f"{lookup(name).title} is {own:.{digits}f} for {quoted(value) if value else 'no value'} "
        f"against {rest:z.{digits}f} elsewhere"
    )
