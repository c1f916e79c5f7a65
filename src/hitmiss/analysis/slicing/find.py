"""`find_slices`: the groups of rows on which a model is worse."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Unpack

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.outcomes import Outcomes
from hitmiss.analysis.slicing.by import slice_estimates
from hitmiss.analysis.slicing.candidates import Rule, rows_of
from hitmiss.analysis.slicing.copies import LabelCopies
from hitmiss.analysis.slicing.features import Feature, Unusable, coded_features, features
from hitmiss.analysis.slicing.nested import Listed, Nesting
from hitmiss.analysis.slicing.rowwise import (
    as_list,
    check_count,
    named_columns,
    open_rows,
    spare_columns,
)
from hitmiss.analysis.slicing.sample import Searched, SearchedRows
from hitmiss.analysis.slicing.search import PAIRED_COLUMNS, Search
from hitmiss.analysis.slicing.trials import Trials
from hitmiss.counting.part import Part
from hitmiss.engines.accumulator import Sources
from hitmiss.errors import InputError, listed
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Bools, divide
from hitmiss.keywords import public
from hitmiss.meaning.resolve import Resolved
from hitmiss.options.functions import SliceOptions
from hitmiss.progress import progress
from hitmiss.results.parts import Finding
from hitmiss.results.slices import FoldedSlice, SliceSearch, WeakSlice
from hitmiss.schema.source import Source
from hitmiss.stats import design
from hitmiss.stats.design import Level
from hitmiss.stats.gaps import p_values

FOLDS = 256  # more clusters share folds; each fold is a layer of every table of the search
MOST_SLICES = 100
MOST_FOLDED = 3  # that are named under each slice


@public
def find_slices(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    **options: Unpack[SliceOptions],
) -> SliceSearch:
    """Search single columns, and pairs of them, for groups on which the model is worse.

    Where no group is worse, the chance that any is reported is at most 1 - `confidence`.

    Example:
        >>> rows = {"label": [1, 0] * 100, "device": ["phone"] * 40 + ["desk"] * 160}
        >>> rows["prediction"] = [0] * 40 + rows["label"][40:]
        >>> hm.find_slices(data=rows).found[0].where
        {'device': 'phone'}

    Raises:
        InputError: The input is bad, or has no predictions or no column to search.
    """
    level, top = Level.of(options), options["top"]
    check_count(top, "slices", MOST_SLICES)
    by = options.get("by")
    # Named columns are read as they stand, since counting by all of them at once would be slow.
    named = by if options.get("data") is not None and _are_names(by) else None
    reading: SliceOptions = {**options, "by": None if named else by}
    ignore = as_list(options["ignore"] or ())
    with open_rows(y_true, y_pred, y_score, reading, options["scheduler"]) as passes:
        held = passes.run(partial(_start, as_list(named or ()), ignore, level.seed))
    outcomes = held.outcomes
    trials = _trials(outcomes.resolved)
    usable, skipped = _features(held, None if named else trials)
    search = Search.of(usable, trials, 1 - float(level.confidence))
    nesting = Nesting.of(search)
    slices = nesting.listed(list(islice(search.causes(), top)), top)
    ranked = [_described(each, nesting, outcomes, level) for each in slices]
    ranked.sort(key=lambda pair: (pair[1].class_mix, -pair[0]))
    model, meaning = outcomes.counted, outcomes.counted.meaning
    searched = tuple(dict.fromkeys(feature.column for feature in usable))
    return SliceSearch(
        provenance=model.provenance(level),
        task=meaning.task.name,
        rows=round(float(trials.mass.rows.sum())),
        mistakes=round(float(trials.mass.rows @ trials.wrong)),
        positive=None if meaning.positive is None else meaning.labels[meaning.positive],
        threshold=meaning.threshold,
        metrics=_estimates(outcomes, trials, np.ones(len(outcomes.rows), bool), level),
        found=tuple(_nested([found for _, found in ranked], {})),
        searched=searched,
        skipped=skipped,
        tests=search.tests,
        findings=(*model.notes(), *_notes(held, searched, skipped, len(ranked) == top)),
    )


def _nested(slices: Sequence[WeakSlice], within: Mapping[str, str]) -> Iterator[WeakSlice]:
    """Each slice, followed by those inside it."""
    for found in (each for each in slices if each.within == within):
        yield found
        yield from _nested([each for each in slices if each is not found], found.where)


def _are_names(by: Any) -> bool:
    listing = isinstance(by, list | tuple) and all(isinstance(name, str) for name in by)
    return isinstance(by, str) or (listing and len(set(by)) == len(by))


def _start(named: Sequence[str], ignore: Sequence[str], seed: int, of: Sources) -> SearchedRows:
    (source,) = of.values()
    numbered = frozenset(column for side in source.inputs.values() for column in side.unnamed)
    return SearchedRows(numbered, source.settings, int(seed), _columns(source, named, ignore))


def _columns(source: Source, named: Sequence[str], ignore: Sequence[str]) -> list[str]:
    if source.settings.by:
        if ignore:
            raise InputError("by gives the very columns to search.\nLeave out ignore.")
        return []
    ignored = set(named_columns(source, ignore, "ignore"))
    columns = named_columns(source, named, "by") if named else spare_columns(source)
    if named:
        source.read_plan = replace(
            source.read_plan, watch=source.read_plan.watch.parted_by(columns)
        )
    if kept := [column for column in columns if column not in ignored]:
        return kept
    fix = "Add columns that describe the rows, such as their source, language or length."
    if not source.columns:
        fix = "Pass a table as data=, or the columns as by={'country': countries}."
    raise InputError(f"there is no column to search, beside the labels and predictions.\n{fix}")


def _trials(rows: Resolved) -> Trials:
    mass = rows.mass
    if reason := design.withheld(mass):
        raise InputError(
            f"no slice can be tested: {reason}.\n"
            f"To see the metrics of each of them, give that column to a report as {option('by')}."
        )
    folded = mass if mass.fold is None else replace(mass, fold=mass.fold % FOLDS)
    return Trials.of(rows, folded)


def _features(held: Searched, screened: Trials | None) -> tuple[list[Feature], dict[str, str]]:
    """The columns' conditions, and why any has none. Those that nobody named are `screened`."""
    outcomes, _, columns, numbered = held
    rows, resolved, answers = outcomes.rows, outcomes.resolved, None
    if screened is not None and columns:
        if resolved.meaning.task.of_sets:
            pred = resolved.call or rows.pred or rows.truth
            answers = LabelCopies(rows.truth.codes, pred.codes, screened.wrong)
        else:
            answers = LabelCopies(resolved.truth, resolved.pred, screened.wrong)
    usable, skipped = [], {}
    with progress("Preparing", len(columns) + len(rows.by)) as advance:
        for name in (*rows.by, *columns):
            try:
                if name in rows.by:
                    made = coded_features(name, rows.by[name], resolved.mass.rows)
                else:
                    arrays = [chunk.extra[name] for chunk in outcomes.chunks]
                    made = features(name, arrays, name in numbered, resolved.mass.rows)
                if answers and (echo := answers.echoed_by(made[0])):
                    raise Unusable(echo)
                usable += made
            except Unusable as reason:
                skipped[name] = str(reason)
            advance(1)
    return usable, skipped


def _estimates(
    outcomes: Outcomes, trials: Trials, rows: Bools, level: Level
) -> dict[str, Estimate]:
    keys = replace(outcomes.rows, scores=None, weight=None, by={})
    part = Part(keys, outcomes.resolved.call, outcomes.resolved.mass).select(rows)
    return slice_estimates(replace(outcomes.counted, part=part), trials.metrics, level)


def _where(rule: Rule) -> dict[str, str]:
    return {condition.feature.column: condition.name for condition in rule}


def _folded(entry: Listed, nesting: Nesting, place: int) -> Iterator[FoldedSlice]:
    trials = nesting.search.trials
    for rule, rate in islice(nesting.worst_folded(entry, place), MOST_FOLDED):
        value = 1 - rate if trials.metrics[place].higher_is_better else rate
        yield FoldedSlice(_where(rule), round(float(trials.mass.rows @ rows_of(rule))), value)


def _described(
    entry: Listed, nesting: Nesting, outcomes: Outcomes, level: Level
) -> tuple[float, WeakSlice]:
    """A rule's slice against all the other rows, and the evidence that ranks it."""
    rule, search = entry.rule, nesting.search
    trials, rows = search.trials, rows_of(rule)
    contrast = trials.against_rest(rows.view(np.uint8), 2)
    z = contrast.z()
    corrected = np.minimum(p_values(z) * search.tests, 1)
    gaps = trials.differences(contrast, corrected, search.alpha, search.tests)[1]
    evidence = dict(zip(gaps, np.nan_to_num(z[1]).tolist(), strict=True))
    overall, *rates = gaps
    shown = [name for name in rates if gaps[name].verdict == "worse"]
    mixed = _mostly_class_mix(outcomes, trials, rows)
    metric = max(shown if mixed and shown else [overall, *shown], key=evidence.__getitem__)
    also = [other for condition in rule for other in search.other_names(condition)]
    return evidence[metric], WeakSlice(
        where=_where(rule),
        rows=round(float(trials.mass.rows @ rows)),
        mistakes=round(float(trials.mass.rows @ (rows & trials.wrong))),
        metric=metric,
        metrics=_estimates(outcomes, trials, rows, level),
        gaps=gaps,
        class_mix=mixed and not shown,
        alike=_where(tuple(also)),
        within=_where(entry.within),
        folded=len(entry.folded),
        worst_folded=tuple(_folded(entry, nesting, list(gaps).index(metric))),
    )


def _mostly_class_mix(outcomes: Outcomes, trials: Trials, rows: Bools) -> bool:
    """Whether most of the gap would remain if each class fared as it does in the other rows."""
    meaning = outcomes.counted.meaning
    if meaning.task.of_sets:
        return False
    key, weight = outcomes.resolved.truth * 2 + rows, trials.mass.weight
    total, wrong = (
        np.bincount(key, weights, 2 * len(meaning.labels)).reshape(-1, 2).T
        for weights in (weight, weight * trials.wrong)
    )
    expected = np.where(total[0] > 0, divide(wrong[0], total[0]) * total[1], wrong[1]).sum()
    usual = divide(wrong[0].sum(), total[0].sum()) * total[1].sum()
    return bool(2 * (expected - usual) > wrong[1].sum() - usual)


def _notes(
    held: Searched, searched: Sequence[str], skipped: Mapping[str, str], full: bool
) -> Iterator[Finding]:
    if held.halvings:
        message = (
            f"The search took a random 1 in {2**held.halvings:,} of the "
            f"{held.outcomes.counted.rows:,} rows. Every count and metric here is of that sample."
        )
        yield Finding("rows_sampled", message, "note")
    if skipped:
        reasons = dict.fromkeys(skipped.values())
        groups = [f"{listed([c for c in skipped if skipped[c] == r])} ({r})" for r in reasons]
        yield Finding("columns_skipped", f"Not searched: {'; '.join(groups)}.", "note")
    if len(searched) > PAIRED_COLUMNS:
        message = (
            f"Each of the {len(searched):,} columns was tried alone, and the {PAIRED_COLUMNS} "
            "with the most evidence in pairs."
        )
        yield Finding("pairs_limited", message, "note")
    if full:
        yield Finding(
            "slices_limited", f"There may be more slices; {option('top')} lists more.", "note"
        )
