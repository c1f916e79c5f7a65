"""Counting graded rows, and settling their classes as a rate needs them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.tally import gather, is_counted
from hitmiss.counting.cells import concatenate
from hitmiss.counting.rows import UNANSWERED, Coded, Value
from hitmiss.counting.tasks import MULTILABEL
from hitmiss.errors import InputError, listed
from hitmiss.meaning.answers import read_answers, translations
from hitmiss.meaning.classes import distinct_labels
from hitmiss.options.functions import RateOptions
from hitmiss.options.reading import ReadOptions
from hitmiss.schema.label_map import LabelMap
from hitmiss.schema.spelling import as_number, in_order, match
from hitmiss.tally.adjusting import with_marks_blank
from hitmiss.tally.ledger import Ledger

MOST_CLASSES = 100
SUCCESSES = ("pass", "passed", "correct", "right", "success", "win", "good", "accepted")


def graded_model(
    y_true: Any, y_pred: Any, y_score: Any, options: RateOptions
) -> tuple[CountedModel, bool]:
    """Also whether there is only a grade, which is then read as both the truth and the verdict."""
    reading, alone = cast(dict[str, Any], dict(options)), False
    if not is_counted(y_true, options.get("data")):
        missing = str(options.get("missing", "error"))
        if not missing.startswith("adjust"):
            missing = f"adjust,{missing}" if missing in ("drop", "wrong") else missing
        reading |= {"missing": "adjust" if missing == "error" else missing, "graded": True}
        given = [values for values in (y_true, y_pred) if values is not None]
        if alone := options.get("data") is None and y_score is None and len(given) == 1:
            y_true = y_pred = list(given[0]) if isinstance(given[0], Iterator) else given[0]
    ledger = gather(y_true, y_pred, y_score, cast(ReadOptions, reading), options["scheduler"])
    origin = ledger.origin
    if alone or (origin.true and origin.true == origin.pred and options.get("truth_file") is None):
        ledger, alone = _grades_as_truth(replace(ledger, origin=replace(origin, true=None))), True
    model = CountedModel.of(_success_as_positive(ledger), in_part=True)
    if model.meaning.task is MULTILABEL:
        raise InputError("the rows have sets of labels.\nGive one label's column at a time.")
    labels = model.meaning.labels
    if sum((as_number(label) or 0) % 1 != 0 for label in labels) > 10:
        raise InputError(
            f"the grades are fractions ({listed(labels, 3)}), and a rate counts classes.\nCut them "
            f"into classes, or give them as {option('score')} beside people's labels."
        )
    if len(labels) > MOST_CLASSES:
        raise InputError(
            f"there are {len(labels):,} classes, and a rate takes at most {MOST_CLASSES}.\n"
            "Group them, or check that the column holds grades."
        )
    return model, alone


def _grades_as_truth(ledger: Ledger) -> Ledger:
    """With the class that each grade is read as in place of the truth."""
    settings, (part,) = ledger.settings, ledger.parts
    pred = part.keys.pred
    assert pred is not None
    said = [text for text in distinct_labels(pred) if text != UNANSWERED]
    read: dict[Value, str] = {text: text for text in said}
    if settings.searches and not settings.labels:
        raise InputError(
            f"{option('extract')} looks for the classes, and there are no labels to name them.\n"
            f"List them with {option('labels')}."
        )
    listed_classes = settings.labels
    if listed_classes and LabelMap(settings.label_map, said, settings.exact_labels).are_families(
        listed_classes
    ):
        listed_classes = None
    if (meant := translations(said, settings)) or listed_classes:
        labels = listed_classes or tuple(in_order(list({meant.get(text, text) for text in said})))
        classes = read_answers(said, labels, settings).classes
        read = {text: labels[place] for text, place in classes.items()}
    if not read:
        raise InputError(
            f"no grade is one of the classes.\nCheck {option('pred')}, {option('labels')} and "
            f"{option('extract')}."
        )
    truth = concatenate([Coded(pred.codes, tuple(map(read.get, pred.values)))])
    part = replace(part, keys=replace(part.keys, truth=truth))
    return replace(ledger, settings=replace(settings, adjust=True), parts=(part,))


def _success_as_positive(ledger: Ledger) -> Ledger:
    """Of pass and fail, a report is about the rarer one, but a rate is the pass rate."""
    settings, (part,) = ledger.settings, ledger.parts
    part = with_marks_blank(part, settings) if settings.adjust else part
    keys = part.keys
    classes = settings.labels or distinct_labels(keys.truth)
    said = distinct_labels(keys.pred)
    others = sorted(set(said).difference(match(said, classes, settings.exact_labels)))
    if len(classes) == len(others) == 1 and not settings.labels:  # the few labels lack a class
        settings = replace(settings, labels=(classes := tuple(in_order([*classes, *others]))))
    if settings.label_map:
        rules = LabelMap(settings.label_map, classes, settings.exact_labels)
        classes = list(dict.fromkeys(rules.family_of(classes).values()))
    successes = [label for label in classes if label.casefold() in SUCCESSES]
    if settings.positive is None and len(classes) <= 2 and successes:
        settings = replace(settings, positive=successes[0])
    return replace(ledger, settings=settings, parts=(part,))
