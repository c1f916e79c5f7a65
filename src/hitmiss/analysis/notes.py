"""Findings that say how the rows were read, so that nothing is decided silently."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.part import Part
from hitmiss.counting.rows import UNANSWERED, Gap, Origin
from hitmiss.errors import counted, first_few, joined, listed, quoted
from hitmiss.meaning.answers import rows_by_prediction, translations
from hitmiss.meaning.resolve import resolve
from hitmiss.meaning.settled import Meaning
from hitmiss.results.parts import Finding
from hitmiss.schema.logits import how_to_declare
from hitmiss.schema.spelling import WITHHELD, match
from hitmiss.tally.gaps import add_gaps, describe
from hitmiss.tally.sharing import without_folders


def _merged(part: Part, meaning: Meaning) -> Iterator[Finding]:
    if meaning.families is None:
        return
    from hitmiss.analysis.family_notes import merging_notes

    yield from merging_notes(part, meaning)


def _reconciled(meaning: Meaning) -> Iterator[Finding]:
    settings = meaning.settings
    labels = meaning.families.classes if meaning.families else meaning.labels
    meant = translations(meaning.pred, settings)
    said = [] if settings.from_scores else [text for text in meaning.pred if text not in meant]
    # Not the sentences that a class was found in: they are the rows' own text.
    truth = (
        match(meaning.truth, labels, settings.exact_labels) if meaning.families else meaning.truth
    )
    read = {**truth, **match(said, labels, settings.exact_labels)}
    names = dict(meaning.settings.class_names)
    pairs = [
        f"{quoted(value)} as {quoted(labels[place])}"
        for value, place in read.items()
        if labels[place] not in (value, names.get(value)) and not value.startswith(WITHHELD)
    ]
    if pairs:
        shown = joined(first_few(pairs, 4))
        yield Finding(
            "labels_reconciled", f"Other spellings were read as classes: {shown}.", "note"
        )


def _answers(part: Part, meaning: Meaning) -> Iterator[Finding]:
    settings = meaning.settings
    if settings.pred_map:
        pairs = [f"{quoted(word)} as {quoted(label)}" for word, label in settings.pred_map]
        yield Finding("predictions_mapped", f"Predictions were read so: {joined(pairs)}.", "note")
    if settings.searches:
        rows = rows_by_prediction(part)
        differing = sum(rows.get(text, 0) for text in meaning.two_ways)
        other = option("extract", "last" if settings.extract == "first" else "first")
        yield Finding(
            "answers_extracted",
            f"Each answer is the {settings.extract} class that its text names; {other} would read "
            f"{counted(differing, 'row') if differing else 'no row'} differently.",
            "warning" if differing >= 0.05 * part.mass.rows.sum() else "note",
        )
    elif settings.extract:
        pattern = quoted(settings.extract, 80)
        yield Finding("answers_extracted", f"Each answer is what {pattern} first finds.", "note")


def _unknown(part: Part, meaning: Meaning) -> Iterator[Finding]:
    pred = part.keys.pred
    if pred is None or meaning.settings.from_scores:
        return
    rows = np.bincount(pred.codes, part.mass.rows, len(pred.values))
    unknown, total = {}, 0.0
    for code in np.argsort(-rows, kind="stable").tolist():
        value = pred.values[code]
        labels = [value] if isinstance(value, str) else value or ()
        if strays := [label for label in labels if label not in meaning.pred]:
            unknown.update(dict.fromkeys(strays))
            total += rows[code]
    if total:
        unknown.pop(UNANSWERED, None)
        readable = [label for label in unknown if not label.startswith(WITHHELD)]
        yield Finding(
            "unknown_predictions",
            f"In {counted(total, 'row')} {meaning.task.unknown_prediction}.",
            private=f"Found: {listed(readable, 3)}." if readable else "",
        )


def _unknown_cells(part: Part, meaning: Meaning) -> Iterator[Finding]:
    unknown = resolve(part, meaning).unknown if meaning.settings.partial else None
    if unknown is not None and (cells := part.mass.rows @ unknown.sum(axis=1)):
        message = f"The truth is unknown in {counted(cells, 'cell')}, which no metric counts."
        yield Finding("cells_ignored", message, "note")


def _positive(meaning: Meaning) -> Iterator[Finding]:
    if meaning.background:
        left_out = listed([meaning.labels[place] for place in meaning.background])
        yield Finding("background_left_out", f"Averages leave out {left_out}.", "note")
    if meaning.by_rarity:
        label = meaning.labels[meaning.scored_class]
        yield Finding(
            "positive_by_rarity",
            f"The positive class is {quoted(label)} because it is clearly the rarer one; "
            f"{option('positive')} settles it.",
            "note",
        )
    elif meaning.two_alike:
        yield Finding(
            "no_positive_class",
            f"The two classes are of like size, so neither is the positive one; name one with "
            f"{option('positive')}.",
            "note",
        )


def _gaps(gaps: tuple[Gap, ...], scored: bool) -> Iterator[Finding]:
    fate = "a row with no prediction counts as wrong"
    fate += ", and metrics of scores leave out a row with no score" if scored else ""
    for gap in map(without_folders, gaps):
        verb = "was" if gap.count == 1 else "were"
        if gap.fate == "dropped":
            yield Finding("rows_dropped", f"{describe(gap)}, and {verb} left out.")
        elif gap.fate == "wrong":
            yield Finding("rows_unanswered", f"{describe(gap)}, and {verb} kept: {fate}.")
    # These were asked for, so their places are of no interest.
    asked = (replace(g, source="", first="") for g in gaps if g.fate in ("filtered", "ignored"))
    for gap in sorted(add_gaps(asked), key=lambda gap: gap.what):
        verb = "was" if gap.count == 1 else "were"
        yield Finding(f"rows_{gap.fate}", f"{describe(gap)}, and {verb} left out.", "note")


def _scores(part: Part, meaning: Meaning, origin: Origin) -> Iterator[Finding]:
    name = listed(origin.score, 2) or "the score"
    if len(origin.unused_scores) == 1:
        yield Finding(
            "score_unused",
            f"No score was used, since {listed(origin.unused_scores)} may be another model's; "
            f"if not, name it with {option('score')}.",
            "note",
        )
    elif origin.unused_scores:
        yield Finding(
            "score_unused",
            f"No score was used, since it could be any of {listed(origin.unused_scores)}; name one "
            f"with {option('score')}.",
            "note",
        )
    if meaning.unused_score:
        yield Finding("score_unused", f"No score was used: {meaning.unused_score}", "note")
    scoring = meaning.scoring
    if scoring is None or part.scores is None:
        return
    if said := scoring.explained(meaning.labels, meaning.scored_class):
        lead = f"The score in {name}" if origin.score else "The score"
        yield Finding(said[0], f"{lead} {said[1]}.", "note")
    if meaning.settings.logits:
        way = "softmax" if scoring.competing else "sigmoid"
        yield Finding("logits_converted", f"Logits became probabilities by a {way}.", "note")
    threshold = meaning.threshold
    if scoring.probability and isinstance(threshold, float) and 2 < threshold <= 100:
        yield Finding(
            "threshold_out_of_range",
            f"The scores lie between 0 and 1, so none reaches the threshold of {threshold:g}; for "
            f"{threshold:g}%, give {threshold / 100:g}.",
        )
    if not scoring.probability:
        extent = part.scores.extent()
        why = (
            f"Rows of scores sum to between {extent.sum_low:.3g} and {extent.sum_high:.3g}, not 1"
            if scoring.within_unit
            else f"The scores run from {extent.low:.4g} to {extent.high:.4g}"
        )
        more = "" if meaning.decides else f"; give {option('threshold')} for precision and recall"
        said_so = f"{why}, so they only rank the rows{more}."
        if scoring.offset:
            said_so = (
                f"{why}, so they only rank each row's classes, and give no AUC. {how_to_declare()}"
            )
        elif meaning.settings.logits is None and extent.low < 0:
            said_so += f" If they are logits, say so with {option('logits', True)}."
        yield Finding("scores_rank_only", said_so, "note")


def notes(
    part: Part, meaning: Meaning, origin: Origin, gaps: tuple[Gap, ...]
) -> tuple[Finding, ...]:
    if meaning.settings.spans:  # types are as typed, and each prediction is one
        return (*_gaps(gaps, scored=False), *_merged(part, meaning))
    return (
        *_gaps(gaps, meaning.scoring is not None),
        *_unknown(part, meaning),
        *_answers(part, meaning),
        *_reconciled(meaning),
        *_merged(part, meaning),
        *_unknown_cells(part, meaning),
        *_positive(meaning),
        *_scores(part, meaning, origin),
    )
