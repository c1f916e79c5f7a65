"""Names for numbered classes. Rows may hold either the number or the name."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from hitmiss.advice import option
from hitmiss.counting.part import Part
from hitmiss.counting.rows import UNKNOWN, Coded, Settings, Value
from hitmiss.errors import InputError, listed
from hitmiss.meaning.classes import distinct_labels
from hitmiss.meaning.padding import check_no_padding
from hitmiss.meaning.settled import Meaning
from hitmiss.schema.names import classes_named_by
from hitmiss.schema.spelling import in_order, match, usual_positive


def names_of(values: Sequence[str], settings: Settings) -> dict[str, str]:
    """Each value's name; one that is no class stays as it is. Numbers come before names."""
    if not settings.class_names:
        return {value: value for value in values}
    ids, names = zip(*settings.class_names, strict=True)
    found = match(values, names, settings.exact_labels) | match(values, ids, settings.exact_labels)
    return {value: names[found[value]] if value in found else value for value in values}


def given_names(given: Sequence[str], settings: Settings) -> tuple[str, ...]:
    """Of classes in an option, which are names if they all can be."""
    if not settings.class_names or set(given) <= {name for _, name in settings.class_names}:
        return tuple(given)
    return tuple(map(names_of(given, settings).__getitem__, given))


def renamed(column: Coded, names: dict[str, str]) -> Coded:
    names = names | {UNKNOWN + label: UNKNOWN + name for label, name in names.items()}

    def named(value: Value) -> Value:
        return (
            tuple(map(names.__getitem__, value)) if isinstance(value, tuple) else names[str(value)]
        )

    return Coded(column.codes, tuple(value and named(value) for value in column.values))


def _score_names(settings: Settings) -> tuple[str | None, ...]:
    """With p_0 as the name of the class 0."""
    named, columns = dict(settings.class_names), [name for name in settings.scores if name]
    ids = classes_named_by(columns, list(named))
    if not columns or None in ids:
        return settings.scores
    return tuple(named[str(each)] for each in ids)


def named_column(column: Coded, settings: Settings) -> Coded:
    """With a name for each class that was a number."""
    return renamed(column, names_of(distinct_labels(column), settings))


def named_settings(settings: Settings) -> Settings:
    """For rows that hold names."""
    ids, names = zip(*settings.class_names, strict=True)
    positive = settings.positive and given_names([settings.positive], settings)[0]
    if positive is None and len(ids) == 2 and not (settings.multilabel or settings.background):
        usual = usual_positive(ids)  # a lone score is that of 1, whatever it is called
        positive = None if usual is None else names[usual]
    named = dict(settings.class_names)  # a rule for a number has a number for its family too
    rules = [(named[a], named.get(b, b)) if a in named else (a, b) for a, b in settings.label_map]
    return replace(
        settings,
        label_map=tuple(rules),
        labels=given_names(settings.labels or names, settings),
        positive=positive,
        background=given_names(settings.background, settings),
        scores=_score_names(settings),
    )


def with_names(
    part: Part, settings: Settings, interpret: Callable[[Part, Settings], Meaning]
) -> Meaning:
    """Interpret the rows as if they held names, and index the result by what they do hold."""
    ids, names = zip(*settings.class_names, strict=True)
    truth, predicted = distinct_labels(part.keys.truth), distinct_labels(part.keys.pred)
    name = names_of([*truth, *predicted], settings)
    if nameless := in_order(label for label in truth if name[label] not in names):
        check_no_padding(truth, predicted, replace(settings, scores=()))
        raise InputError(
            f"the truth holds {listed(nameless)}, but {option('class_names')} names only "
            f"{listed(ids)}.\nA list counts from 0. Name every class, or leave padding out with "
            f"{option('ignore_label')}."
        )
    keys = part.keys
    keys = replace(
        keys, truth=renamed(keys.truth, name), pred=keys.pred and renamed(keys.pred, name)
    )
    meaning = interpret(replace(part, keys=keys), named_settings(settings))
    return replace(
        meaning,
        settings=settings,
        truth={label: meaning.truth[name[label]] for label in truth},
        pred={v: meaning.pred[name[v]] for v in predicted if name[v] in meaning.pred},
    )
