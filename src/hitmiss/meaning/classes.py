"""The classes of a data set, from its distinct labels, and which class each label stands for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from hitmiss.advice import option
from hitmiss.counting.part import Part
from hitmiss.counting.rows import UNKNOWN, Coded, Rows, Settings
from hitmiss.counting.tasks import BINARY, MULTICLASS, MULTILABEL
from hitmiss.errors import InputError, listed
from hitmiss.meaning import binding
from hitmiss.meaning.answers import check_answers, read_answers, translations
from hitmiss.meaning.label_checks import (
    check_coding,
    check_no_gaps,
    check_one_spelling,
    check_single,
)
from hitmiss.meaning.padding import check_no_padding
from hitmiss.meaning.settled import Meaning
from hitmiss.schema.names import class_named_by
from hitmiss.schema.spelling import in_order, match, other_half, without_doubles

MOST_PAIRED = 10  # labels of a set; enough to show how the two sides are coded


def distinct_labels(column: Coded | None) -> list[str]:
    """Every label in a column of labels, or of sets of them."""
    values = () if column is None else column.values
    groups = [(v,) if isinstance(v, str) else v for v in values if v is not None]
    marked = dict.fromkeys(chain.from_iterable(groups))
    return list(dict.fromkeys(label.removeprefix(UNKNOWN) for label in marked))


def _implied(
    truth: Sequence[str], predicted: Sequence[str], settings: Settings, grades: Sequence[str]
) -> list[str]:
    """Classes that have no rows, though the data shows that they exist."""
    seen = [*predicted, "0"] if settings.from_zero else predicted
    further = binding.classes_without_rows(settings.scores, truth, seen)
    further = further or [grade for grade in grades if grade in predicted and grade not in truth]
    if further or len(truth) != 1 or settings.multilabel:
        return further
    unknown = [value for value in predicted if not match([value], truth, settings.exact_labels)]
    name = settings.scores[0] if len(settings.scores) == 1 else None
    candidates = (
        other_half(truth[0], unknown),
        settings.positive,
        class_named_by(name or "", unknown),
    )
    return [c for c in candidates if c and not match([c], truth, settings.exact_labels)][:1]


def _true_classes(truth: Sequence[str], settings: Settings) -> list[str]:
    return in_order(truth if settings.exact_labels or settings.labels else without_doubles(truth))


def seen_classes(keys: Rows, settings: Settings, grades: Sequence[str] = ()) -> tuple[str, ...]:
    """The classes that were listed, or else those that these rows show."""
    truth = _true_classes(distinct_labels(keys.truth), settings)
    return _classes(truth, distinct_labels(keys.pred), settings, grades)


def _classes(
    truth: Sequence[str], predicted: Sequence[str], settings: Settings, grades: Sequence[str]
) -> tuple[str, ...]:
    if settings.labels:
        return settings.labels
    meant = translations(predicted, settings)
    predicted = [meant.get(said, said) for said in predicted]
    return tuple(in_order([*truth, *_implied(truth, predicted, settings, grades)]))


def _check_not_ids(truth: Sequence[str], predicted: Sequence[str], part: Part) -> None:
    if len(truth) >= max(50, part.mass.rows.sum()) and 0 < len(predicted) <= len(truth) / 10:
        raise InputError(
            f"each of the {len(truth):,} rows has a different truth ({listed(truth, 3)}), so it "
            "looks like ids or scores, not classes.\nName the column of classes as "
            f"{option('true')}."
        )


def _pairs(
    part: Part, labels: Sequence[str], truth: Mapping[str, int], pred: Mapping[str, int]
) -> Counter[tuple[str, str]]:
    """Rows by true class and prediction. Of sets, each predicted label pairs with each true one,
    but an unknown label only with one that it may stand for."""
    pairs, keys, predicted = Counter[tuple[str, str]](), part.keys, set(pred.values())
    assert keys.pred is not None
    cells = keys.truth.codes.tolist(), keys.pred.codes.tolist(), part.mass.rows.tolist()
    for true_code, pred_code, rows in zip(*cells, strict=True):
        true, said = keys.truth.values[true_code], keys.pred.values[pred_code]
        if isinstance(true, str) and isinstance(said, str):
            pairs[labels[truth[true]], labels[pred[said]] if said in pred else said] += round(rows)
        elif isinstance(true, tuple) and isinstance(said, tuple):
            places = [truth[label] for label in true if label in truth][:MOST_PAIRED]
            lacking = [place for place in places if place not in predicted] or places[:1]
            for label in said[:MOST_PAIRED]:
                name = labels[pred[label]] if label in pred else label
                for place in places if label in pred else lacking:
                    pairs[labels[place], name] += round(rows)
    return pairs


def with_classes(part: Part, settings: Settings, grades: Sequence[str]) -> Meaning:
    typed, predicted = distinct_labels(part.keys.truth), distinct_labels(part.keys.pred)
    truth = _true_classes(typed, settings)
    exact = settings.exact_labels
    if not exact:
        check_one_spelling(
            without_doubles(truth) if settings.labels else truth, settings.labels or ()
        )
    if not (settings.labels or settings.multilabel):
        _check_not_ids(truth, predicted, part)
        check_no_padding(truth, predicted, settings)
        if not exact:
            check_single(truth)
            check_no_gaps(truth)
    if not (truth or settings.labels):
        raise InputError(
            f"no row has any true label.\nCheck the column given as {option('true')}, or list the "
            f"labels with {option('labels')} if none of them applies to any row."
        )
    labels = _classes(truth, predicted, settings, grades)
    true_class = match(in_order(typed), labels, exact)
    if unlisted := [label for label in truth if label not in true_class]:
        if not settings.multilabel and set(unlisted) <= {"-100", "255"}:
            check_no_padding(truth, predicted, replace(settings, scores=()))
        raise InputError(
            f"the truth holds {listed(unlisted)}, but the labels given are {listed(labels)}.\n"
            f"List every class with {option('labels')}, or leave that option out."
        )
    pred_class, two_ways = read_answers(predicted, labels, settings)
    if not settings.from_scores:
        check_answers(part, labels, pred_class, settings)
        never = set(true_class.values()) - set(pred_class.values())
        check_coding(
            [value for value in predicted if value not in pred_class],
            labels,
            [labels[place] for place in sorted(never)],
            any_known=bool(pred_class),
            pairs=partial(_pairs, part, labels, true_class, pred_class),
        )
    task = MULTILABEL if settings.multilabel else BINARY if len(labels) == 2 else MULTICLASS
    return Meaning(settings, task, labels, true_class, pred_class, two_ways=two_ways)
