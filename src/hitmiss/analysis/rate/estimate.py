"""`estimate_rate`: a judge graded every row, and people labelled a few."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.gates import allow_for_dropped
from hitmiss.analysis.notes import notes
from hitmiss.analysis.rate import estimators, gates, words
from hitmiss.analysis.rate.estimators import RateFit
from hitmiss.analysis.rate.reading import graded_model
from hitmiss.analysis.rate.sample import GradedRows, follows_the_judge
from hitmiss.analysis.slicing.bins import slicings
from hitmiss.analysis.slicing.by import slice_estimates
from hitmiss.counting.tasks import BINARY
from hitmiss.errors import InputError, listed, nearest, quoted
from hitmiss.estimate import Estimate
from hitmiss.io.cells import as_label
from hitmiss.keywords import public
from hitmiss.measures.registry import lookup
from hitmiss.options.functions import SAMPLINGS, RateOptions
from hitmiss.results.parts import Finding
from hitmiss.results.rate import Rate, RateSlice
from hitmiss.stats.design import Level
from hitmiss.tally.adjusting import Review, labelled_part


@public
def estimate_rate(
    y_true: Any = None,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    **options: Unpack[RateOptions],
) -> Rate:
    """Estimate what share of all rows is truly of each class, from a judge and a few labels.

    Example:
        >>> judge = [1] * 700 + [0] * 300
        >>> people = [1] * 40 + [0] * 10 + [None] * 900 + [0] * 50
        >>> print(hm.estimate_rate(people, judge, positive=1, sampled="by-prediction")[1])
        0.560 (0.466 to 0.624)

    Args:
        y_true: People's labels, with None or NaN for the rows that have none.
        y_pred: The judge's verdict on every row. Given alone, its plain rate is the answer.

    Raises:
        InputError: The input is bad, or the labelled rows are plainly no random sample and
            `sampled` does not say how they were chosen.
    """
    level, required = Level.of(options), tuple(gates.requirements(options["require"]))
    if (sampled := options["sampled"]) not in (None, *SAMPLINGS):
        given = quoted(str(sampled))
        raise InputError(f"{option('sampled')} is {given}.\nChoose from {listed(SAMPLINGS)}.")
    model, alone = graded_model(y_true, y_pred, y_score, options)
    review = model.review or Review(model.part, model.meaning)
    meaning, warnings = review.meaning, _checked_sampling(review, sampled, alone)
    sampled = None if alone else sampled or "random"
    rows = GradedRows.of(review)
    whole, _ = _rates(rows, review, sampled, level)
    slices, references = _slices(review, sampled, options["reference"], level)
    result = Rate(
        provenance=model.provenance(level),
        rows=whole.rows,
        labelled=whole.labelled,
        labels=meaning.labels,
        positive=None if meaning.positive is None else meaning.labels[meaning.positive],
        threshold=meaning.threshold,
        sampled=sampled,
        verdict="",
        predicted=whole.predicted,
        rates=whole.rates,
        judge={} if alone else _judge(model, review, sampled, whole, level),
        references=references,
        slices=slices,
    )
    if model.review and sampled in ("random", "by-prediction"):
        label = result.main_class
        saved = estimators.labels_saved(
            rows, meaning.labels.index(label), whole.rates[label], level
        )
        result = replace(result, labels_saved=saved)
    read = notes(review.whole, meaning, model.origin, model.gaps)
    checks = (gates.check(gate, result, meaning) for gate in required)
    return replace(
        result,
        verdict=words.verdict(result),
        findings=(*warnings, *words.findings(result), *read),
        checks=allow_for_dropped(checks, required, model.gaps),
    )


def _checked_sampling(review: Review, sampled: str | None, alone: bool) -> tuple[Finding, ...]:
    if alone and sampled:
        raise InputError(
            f"{option('sampled')} is about people's labels, and there are none.\n"
            f"Name them with {option('true')}."
        )
    if sampled == "by-truth" and not (review.meaning.task is BINARY and review.meaning.decides):
        raise InputError(
            f"{option('sampled', sampled)} needs two classes, and the judge's verdict on each row."
            f"\nGroup the classes into two, or cut scores with {option('threshold')}."
        )
    if alone or sampled not in (None, "random") or (call := follows_the_judge(review)) is None:
        return ()
    found = f"labelled rows are no random sample: {words.unevenness(review, call)}."
    if sampled is None:
        raise InputError(
            f"the {found}\nSay how they were chosen: {option('sampled', 'by-prediction')} if by "
            f"the judge's verdict or score, or {option('sampled', 'by-truth')} if by their label."
        )
    return (Finding("sample_not_random", f"The {found}"),)


def _rates(
    rows: GradedRows, review: Review, sampled: str | None, level: Level
) -> tuple[RateSlice, dict[str, RateFit]]:
    predicted, fits = {}, {}
    for place, label in enumerate(review.meaning.labels):
        fit = estimators.plain(rows.said == place, rows.mass, level)
        if review.meaning.decides:
            predicted[label] = fit.estimate(level)
        if sampled == "by-truth":
            fit = estimators.by_truth(rows, place, level)
        elif sampled:
            fit = estimators.by_strata(rows, place, sampled == "random", level)
        fits[label] = fit
    rates = {label: fit.estimate(level) for label, fit in fits.items()}
    return RateSlice(rows.rows, rows.labels if sampled else 0, predicted, rates), fits


def _slices(
    review: Review, sampled: str | None, reference: Any, level: Level
) -> tuple[dict[str, dict[str, RateSlice]], dict[str, str]]:
    """By column: each slice with its differences, and the slice that those are from."""
    whole, meaning = review.whole, review.meaning
    found = {}
    columns = slicings(whole.keys.by, meaning.settings.groupings, whole.mass.rows, whole.steps)
    for name, slicing in columns.items():
        rows = GradedRows.of(replace(review, groups=slicing.codes))
        pieces = np.split(np.arange(len(rows.group)), np.flatnonzero(np.diff(rows.group)) + 1)
        found[name] = {
            value: _rates(rows.take(piece), review, sampled, level)
            for value, piece in zip(slicing.names, pieces, strict=True)
        }
    wanted = None if reference is None else as_label(reference)
    if wanted is not None and not found:
        raise InputError(f"{option('reference')} is a value of {option('by')}.\nGive both.")
    if wanted is not None and not any(wanted in parts for parts in found.values()):
        values = [value for parts in found.values() for value in parts]
        raise InputError(f"no slice is called {quoted(wanted)}.\n{nearest(wanted, values)}")
    bases = {n: wanted if wanted and wanted in own else next(iter(own)) for n, own in found.items()}
    classes = 1 if meaning.task is BINARY else len(meaning.labels)  # two mirror each other
    tests = classes * sum(len(parts) - 1 for parts in found.values())

    def against(
        part: RateSlice, own: Mapping[str, RateFit], base: Mapping[str, RateFit]
    ) -> RateSlice:
        if own is base:
            return part
        gaps = {c: estimators.difference(own[c], base[c], level, tests) for c in own}
        return replace(part, differences=gaps)

    return {
        name: {value: against(*own, parts[bases[name]][1]) for value, own in parts.items()}
        for name, parts in found.items()
    }, bases


def _judge(
    model: CountedModel, review: Review, sampled: str | None, whole: RateSlice, level: Level
) -> dict[str, Estimate]:
    """How good the judge is. Labels chosen by their truth show only what no class mix changes."""
    meaning, rated = review.meaning, all(rate.value is not None for rate in whole.rates.values())
    names = ["balanced_accuracy"] if meaning.positive is None else ["recall", "specificity"]
    # A random sample stands for all the rows even if, by chance, it lacks a rare verdict.
    if sampled == "by-truth" or (sampled == "random" and review.unseen.any() and rated):
        model = replace(model, part=labelled_part(review.whole), meaning=meaning, review=None)
    if sampled != "by-truth":
        names = ["accuracy", *names, "kappa"]
    names = names if meaning.decides else []
    if meaning.scoring is not None and meaning.task is BINARY:
        names.append("macro_roc_auc" if meaning.positive is None else "roc_auc")
    return slice_estimates(model, [*map(lookup, names)], level)
