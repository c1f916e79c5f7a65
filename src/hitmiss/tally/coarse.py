"""Scores past the budget: how they are read on the way into a sketch, and out of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.histogram import Histogram, runs
from hitmiss.counting.mass import Mass
from hitmiss.counting.part import Part
from hitmiss.counting.rows import Origin, Settings
from hitmiss.counting.scores import ScoreRows
from hitmiss.counting.sketch import LOSSES, UNBOUND, Binding, Sketch, Track, of_groups
from hitmiss.counting.sums import moments_of_cells
from hitmiss.counting.tables import Evidence, Scored, Sums, complement
from hitmiss.errors import InputError, listed
from hitmiss.formulas.arrays import Bools, Floats, Ints, group_sum
from hitmiss.formulas.forecasts import Standing, log_loss
from hitmiss.formulas.metric import Metric
from hitmiss.meaning.classes import distinct_labels
from hitmiss.meaning.interpret import by_family, interpret
from hitmiss.meaning.resolve import Resolved
from hitmiss.meaning.score_checks import check_columns
from hitmiss.meaning.scoring import Scoring
from hitmiss.meaning.settled import Meaning
from hitmiss.measures.losses import reads_standing


def _columns(meaning: Meaning) -> dict[str, int]:
    """The score column of each true label, as typed."""
    columns = () if meaning.scoring is None else meaning.scoring.columns
    return {label: columns[place] for label, place in meaning.truth.items() if columns}


def bind(part: Part, settings: Settings) -> Binding:
    """How the scores would be read if these were all the rows."""
    binding = Binding(len(settings.scores), settings.multilabel, {})
    if binding.width == 1 and binding.free:
        return binding
    assert isinstance(part.scores, ScoreRows)
    columns = dict.fromkeys(distinct_labels(part.keys.truth), UNBOUND)
    try:
        first, families = by_family(replace(part, scores=part.scores.take(slice(1))), settings)
        meaning = interpret(first, settings, Origin(), families)
    except InputError:  # if the whole has the same fault, that is the better thing to report
        pass
    else:
        check_columns(part, meaning)  # a sketch no longer has each row's scores side by side
        columns |= _columns(meaning)
    return binding if binding.free else replace(binding, columns=columns)


def _check_binding(binding: Binding, meaning: Meaning) -> None:
    columns = _columns(meaning)
    if unsure := [label for label in columns if binding.columns.get(label) != columns[label]]:
        raise InputError(
            "there were too many scores to keep, and they had to be summed up before it was clear "
            f"which column belongs to {listed(unsure, 3)}.\n"
            f"Count them again with every class listed in {option('labels')}, in the order of the "
            "columns."
        )


def _scored(table: Histogram, low: Floats, high: Floats, hit: Bools, mass: Mass) -> Scored:
    if not table.level or not (low < high).any():
        return Scored(low, hit, mass)
    run, floors, _ = runs(low, high)
    return Scored(floors[run], hit, mass, ranges=(low, high))


@dataclass(frozen=True)
class _View:
    """How one track gives one class its scores. The arrays are by side."""

    track: Track
    hit: Bools
    negated: bool = False
    complemented: Bools | None = None
    kept: Bools | None = None

    def _read(self, table: Histogram, side: Ints, fold: Ints | None = None) -> Scored:
        mass = replace(table.mass, fold=fold)
        if self.kept is not None:
            kept = self.kept[side]
            table, side, mass = table.take(kept), side[kept], mass.take(kept)
        low, high = (0.0 - table.high, 0.0 - table.low) if self.negated else (table.low, table.high)
        if self.complemented is not None:
            other = self.complemented[side]
            low, high = np.where(other, complement(np.stack([high, low])), [low, high])
        return _scored(table, low, high, self.hit[side], mass)

    def scored(self, fold: Ints | None, flipped: bool, probability: bool) -> Scored:
        """`fold` is by stratum."""
        whole, local, ties, _ = self.track
        fine = replace(self._read(whole, whole.group), flipped=flipped, probability=probability)
        if fine.ranges is not None:
            fine = replace(fine, ties=self._read(ties, ties.group.astype(np.intp) % len(self.hit)))
        if fold is None or local is None:
            return fine
        stratum, side = np.divmod(local.group.astype(np.intp), len(self.hit))
        coarse = self._read(local, side, fold[stratum].astype(np.uint16))
        return replace(coarse, flipped=flipped, probability=probability, finer=fine)


def _binary(sketch: Sketch, cells: Resolved, scoring: Scoring) -> tuple[_View, Ints]:
    """Also gives each cell's reading in the sketch's losses, or -1 if it has none."""
    side, own, owner = sketch.layout.side, cells.meaning.scored_class, cells.score_owner
    assert side is not None
    hit, (track, negated) = cells.hits(own), scoring.track(own)
    view = _View(sketch.tracks[track], of_groups(side, hit), negated)
    if owner is None:
        return view, 2 * scoring.column(own) + (hit != scoring.flipped)
    view = replace(
        view, complemented=of_groups(side, owner != own), kept=of_groups(side, owner < 2)
    )
    return view, np.where(owner < 2, cells.truth == owner, -1)


def _of_standing(sketch: Sketch, metric: Metric, fold: Ints | None) -> Sums:
    table = sketch.ranks
    assert table is not None
    above, ties = np.divmod(table.low.astype(np.intp), sketch.binding.width)
    terms = moments_of_cells(metric(Standing(above, ties + 1)), table.mass)
    return _by_fold(table.mass, terms, None if fold is None else fold[table.group])


def _by_fold(mass: Mass, terms: Floats, fold: Ints | None) -> Sums:
    group = np.zeros(len(mass), np.intp) if fold is None else fold
    size = int(group.max(initial=0)) + 1
    total = mass.grouped(group, size, None if fold is None else np.arange(size))
    return Sums(total, group_sum(group, terms, size))


def with_sketch(
    evidence: Evidence, sketch: Sketch, cells: Resolved, forecasts: Sequence[Metric]
) -> Evidence:
    """The evidence, with what a sketch of the scores adds to it."""
    meaning, scoring = cells.meaning, cells.meaning.scoring
    assert scoring is not None
    cell_fold, stratum, probability = cells.mass.fold, sketch.layout.stratum, scoring.probability
    fold = None if cell_fold is None or stratum is None else of_groups(stratum, cell_fold)
    top_label, sides = None, np.array([False, True])
    if sketch.binding.free:
        view, reading = _binary(sketch, cells, scoring)
        table = view.scored(fold, scoring.flipped, probability)
        scored = {meaning.scored_class: table} if len(table.score) else {}
    else:
        _check_binding(sketch.binding, meaning)
        reading = np.zeros(len(cells.keys), np.intp)
        scored = {
            place: _View(sketch.tracks[column], sides).scored(fold, False, probability)
            for place, column in enumerate(scoring.columns)
        }
        if sketch.binding.ranked and probability:
            top_label = _View(sketch.tracks[-1], sides).scored(fold, False, True)

    read, losses, sums = np.flatnonzero(reading >= 0), sketch.losses, {}
    for metric in forecasts:
        if metric in LOSSES:
            terms = losses.moments[reading[read], LOSSES.index(metric), :, read].T
            folds = None if cell_fold is None else cell_fold[read]
            sums[metric.name] = _by_fold(losses.mass.take(read), terms, folds)
        elif reads_standing(metric):
            sums[metric.name] = _of_standing(sketch, metric, fold)
        else:
            raise InputError(
                f"{metric.name} needs every row's scores, and there were too many to keep.\n"
                "Evaluate a sample of the rows."
            )
    clipped = round(losses.clipped[reading[read], read].sum()) if log_loss in forecasts else 0
    return replace(
        evidence, scored=scored, aligned=False, top_label=top_label, sums=sums, clipped=clipped
    )
