"""Counting rows by period, and parting them into the reference and the periods after it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, cast

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.slicing.pieces import split_part
from hitmiss.analysis.tally import Tally, is_counted
from hitmiss.counting import periods
from hitmiss.counting.part import Part, merge
from hitmiss.counting.periods import DAY, PERIOD
from hitmiss.counting.rows import Coded, slicing_columns
from hitmiss.counting.scores import ScoreRows
from hitmiss.errors import InputError
from hitmiss.formulas.arrays import Ints
from hitmiss.io import times
from hitmiss.io.buffers import from_texts
from hitmiss.meaning.interpret import CLEARLY_RARER, by_family, interpret
from hitmiss.meaning.score_checks import checked
from hitmiss.meaning.settled import Meaning
from hitmiss.options.declaration import declared
from hitmiss.options.functions import CountingOptions
from hitmiss.options.monitor import MonitorOptions
from hitmiss.options.reading import PeriodOptions
from hitmiss.schema.spelling import usual_positive
from hitmiss.tally.adjusting import has_truth, labelled_part, with_marks_blank
from hitmiss.tally.files import paths_of, saved_tallies
from hitmiss.tally.gaps import add_gaps
from hitmiss.tally.ledger import Ledger, check_same_settings

USUAL_REFERENCE = {"hour": 24, "day": 14, "week": 4, "month": 3}  # periods, if none is named
APART = "reference"  # the period of rows from a file of their own
_READING = declared(CountingOptions)

Answers = tuple[Any, Any, Any]


@dataclass(frozen=True)
class Timeline:
    model: CountedModel  # all the rows, not adjusted
    reference: CountedModel
    every: str
    starts: list[str]  # of every period from the first to the last
    period: Ints  # by cell; -1 for a reference that is apart
    first_watched: int
    filling: bool

    def between(self, start: int, stop: int) -> CountedModel:
        chosen = (self.period >= start) & (self.period < stop)
        return self.model.with_part(self.model.part.select(chosen))

    def pieces(self) -> Iterator[CountedModel]:
        """Each period, adjusted on its own. It may have no rows."""
        parts = split_part(self.model.part, self.period + 1, len(self.starts) + 1)
        return map(self.model.with_part, islice(parts, 1, None))


def _counted(answers: Answers, options: dict[str, Any]) -> Ledger:
    """Saved tallies may stand beside files of rows, which are then counted as those were."""

    def tally(given: dict[str, Any]) -> Tally:
        return Tally(answers[0], answers[1], y_score=answers[2], **given)

    paths = paths_of(options.get("data"))
    saved = [path for path in paths if saved_tallies(path)]
    if 0 < len(saved) < len(paths):
        known = {k: v for k, v in options.items() if _READING[k].role or _READING[k].restated}
        known = {k: v for k, v in known.items() if k not in ("filter", "ignore_label")}
        total = tally(known | {"data": saved})
        if (old := total.ledger) and (every := old.settings.every):
            by = _sliced_by(old)
            options = {"time": old.origin.columns.get("time"), "every": every, "by": by} | options
        total += tally(options | {"data": [path for path in paths if path not in saved]})
    else:
        total = tally(options)
    if total.ledger is None:
        raise InputError("there are no rows to evaluate.\nGive labels and predictions, or data.")
    return total.ledger.merged()


def _sliced_by(ledger: Ledger) -> list[str] | None:
    names = slicing_columns(ledger.settings.by, ledger.settings.groupings)
    return [name for name in names if name != PERIOD] or None


def _with_reference(
    ledger: Ledger, answers: Answers, options: dict[str, Any], reference: Any
) -> Ledger:
    """The reference needs no times. Columns that were named have the same names in it."""
    if is_counted(None, reference):
        answers, options = (None, None, None), {}
    else:
        if options.get("data") is None:  # the roles were values, which are not the reference's
            answers = None, None, None
            options = {k: v for k, v in options.items() if not _READING[k].role}
        left_out = (*declared(PeriodOptions), "truth_file", "scheduler")
        options = {k: v for k, v in options.items() if k not in left_out}
        fate = ledger.settings.missing
        options["missing"] = "adjust" if fate == "error" else f"adjust,{fate}"
        options["by"] = _sliced_by(ledger)
    own = _counted(answers, options | {"data": reference})
    (part,), settings = own.parts, ledger.settings
    by = {name: column for name, column in part.keys.by.items() if name != PERIOD}
    by[PERIOD] = Coded(np.zeros(len(part.keys), np.intp), (APART,))
    alike = {
        name: getattr(settings, name)
        for name in ("every", "further", "adjust", "missing", "groupings")
    }
    check_same_settings(
        settings, replace(own.settings, by=tuple(by), **alike), "the rows and the reference"
    )
    if not isinstance(part.scores, ScoreRows | None):
        raise InputError(
            "the reference is a tally that had too many scores to keep.\nCount it again with "
            f"{option('missing', 'adjust')}, or give its rows."
        )
    part = merge([ledger.parts[0], replace(part, keys=replace(part.keys, by=by))])
    origin = replace(ledger.origin, files=(*ledger.origin.files, *own.origin.files))
    return replace(ledger, origin=origin, parts=(part,), gaps=add_gaps(ledger.gaps + own.gaps))


def _end_of(until: Any, form: str | None) -> float:
    """The first moment after the reference. A day or a month stands for all of itself."""
    text = from_texts([str(until)])
    (moment,) = times.seconds(
        text, times.formats_of(text, form), lambda _: option("reference_until")
    )
    if np.isnan(moment):
        raise InputError(f"{option('reference_until')} is empty.\nGive a date, like 2026-01-31.")
    if re.fullmatch(r"\d{4}-\d\d", str(until)):
        return float(periods.start_of(periods.number_of(moment, "month") + 1, "month"))
    return float(moment + (1 if ":" in str(until) or moment % DAY else DAY))


def _periods(part: Part, every: str) -> tuple[Ints, int, int]:
    """Each cell's period, counted from the first; that one's number; and how many there are."""
    column = part.keys.by[PERIOD]
    try:
        starts = np.array([v if v != APART else "NaT" for v in column.values], "datetime64[s]")
    except ValueError:
        raise InputError("the tally is damaged: one of its periods is no time.") from None
    timed = ~np.isnat(starts)[column.codes]
    numbers = periods.number_of(starts[column.codes[timed]].astype(np.int64), every)
    first, last = int(numbers.min()), int(numbers.max())
    periods.check_span(first, last, every)
    period = np.full(len(timed), -1)
    period[timed] = numbers - first
    return period, first, last - first + 1


def _by_reference(own: CountedModel) -> Meaning:
    """The reference settles the positive class, so later rows cannot rewrite an alarm."""
    meaning, pair = own.meaning, [0, 1]
    settings, size = meaning.settings, len(meaning.labels)
    if size > 2 and meaning.positive is None and not (meaning.scoring or settings.labels):
        pair = [at for at in np.union1d(own.cells.truth, own.cells.pred).tolist() if at < size]
        if len(pair) != 2 or meaning.background:
            return meaning
        if (usual := usual_positive(tuple(meaning.labels[at] for at in pair))) is not None:
            return replace(meaning, positive=pair[usual])
    elif not (meaning.by_rarity or meaning.two_alike) or meaning.cuts_unevenly:
        return meaning
    weight = own.cells.support.weight[pair]
    if own.review and own.review.unseen.any():  # the labels then say nothing of some rows
        weight = own.review.whole.mass.grouped(own.review.predicted, size + 1).weight[pair]
    rare = bool(weight.min() <= CLEARLY_RARER * weight.sum())
    return replace(meaning, positive=pair[int(weight.argmin())] if rare else None, by_rarity=rare)


def read_timeline(answers: Answers, options: MonitorOptions) -> Timeline:
    reading = {k: v for k, v in options.items() if k in _READING and _READING[k].is_set(v)}
    reference, until = options["reference"], options["reference_until"]
    if reference is not None and until is not None:
        raise InputError(
            f"{option('reference')} and {option('reference_until')} were both given.\nUse one."
        )
    end = None if until is None else _end_of(until, options.get("time_format"))
    ledger = _counted(answers, reading)
    if (every := ledger.settings.every) is None:
        raise InputError(
            f"the rows were counted without their times.\nName that column with {option('time')}, "
            f"and give {option('every', 'week')} or another period."
        )
    if reference is not None:
        ledger = _with_reference(ledger, answers, reading, reference)
    part = with_marks_blank(ledger.parts[0], ledger.settings)
    part, families = by_family(part, ledger.settings)
    period, first, size = _periods(part, every)
    starts = periods.names_of(np.arange(first, first + size), every)
    usual = np.unique(period)[: USUAL_REFERENCE[every]]  # empty periods do not count
    watched = 0 if reference is not None else int(usual[-1]) + 1
    if end is not None and (watched := int(periods.number_of(end, every)) - first) <= 0:
        raise InputError(
            f"no {every} is over by {until}: the first begins on {starts[0]}.\n"
            f"Give {option('reference_until')} a later date."
        )
    if not (has_truth(part) & (period < watched) & (part.mass.weight > 0)).any():
        raise InputError(
            "no row of the reference has a truth, so there is nothing to compare with.\nGive "
            f"{option('reference_until')} a later date, or labelled rows as {option('reference')}."
        )
    known = part if has_truth(part).all() else labelled_part(part)
    meaning = interpret(part, ledger.settings, ledger.origin, families)
    meaning = checked(known, meaning, ledger.origin)
    if not meaning.decides:
        raise InputError(
            "the scores are no probabilities, so they make no predictions to watch.\n"
            f"Give {option('threshold')} or {option('pred')}."
        )
    model = CountedModel(part, meaning, ledger.origin, ledger.gaps)
    before = part.select(period < watched)
    model = replace(model, meaning=_by_reference(model.with_part(before)))
    filling = periods.is_filling(cast(float, ledger.census.latest or 0), every)
    return Timeline(
        model, model.with_part(before), every, starts, period, min(watched, size), filling
    )
