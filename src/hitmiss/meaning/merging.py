"""The meaning of rows under `label_map`: that of a file which held the families instead.

A rule applies only to classes that are known to exist. So a prediction is read as a class first,
and one that is invented stays wrong, whatever pattern it matches.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hitmiss.advice import option
from hitmiss.counting.part import Part
from hitmiss.counting.rows import UNANSWERED, Rows, Settings
from hitmiss.counting.tags import OUTSIDE, listed_type, marked_type
from hitmiss.errors import InputError, listed, quoted
from hitmiss.meaning.answers import read_answers
from hitmiss.meaning.class_names import named_column, named_settings, names_of, renamed
from hitmiss.meaning.classes import distinct_labels, seen_classes
from hitmiss.meaning.families import Families
from hitmiss.meaning.family_scores import column_owners, merged_columns
from hitmiss.meaning.label_checks import check_no_gaps
from hitmiss.meaning.padding import check_no_padding
from hitmiss.meaning.settled import Meaning
from hitmiss.schema.label_map import LabelMap
from hitmiss.schema.names import class_named_by
from hitmiss.schema.spelling import NO_NUMBER, in_order, match, spelling, usual_positive


class TypedClasses(NamedTuple):
    """The class, before merging, of each label as typed. An invented prediction is not here."""

    truth: dict[str, str]
    pred: dict[str, str]
    two_ways: frozenset[str] = frozenset()


def _named(settings: Settings) -> Settings:
    return named_settings(settings) if settings.class_names else settings


def typed_classes(keys: Rows, families: Families, settings: Settings) -> TypedClasses:
    truth, said = distinct_labels(keys.truth), distinct_labels(keys.pred)
    known = list(families.family)
    if settings.spans:
        true_types, said_types = (
            {value: kind for value in side if (kind := marked_type(value)) in families.family}
            for side in (truth, said)
        )
        return TypedClasses(true_types, said_types)
    name = names_of([*truth, *said], settings)
    place = match(map(name.__getitem__, truth), known, settings.exact_labels)
    answers, two_ways = read_answers([name[value] for value in said], known, _named(settings))
    return TypedClasses(
        {value: known[place[name[value]]] for value in truth if name[value] in place},
        {value: known[answers[name[value]]] for value in said if name[value] in answers},
        two_ways,
    )


def _family_names(
    keys: Rows, families: Families, settings: Settings
) -> tuple[dict[str, str], dict[str, str], frozenset[str]]:
    """What each true label and each prediction becomes, and the answers that can be read twice."""
    typed, rules = typed_classes(keys, families, settings), LabelMap(settings.label_map, (), False)

    def name(value: str, classes: Mapping[str, str], predicted: bool) -> str:
        if value in classes:
            mark = value.removesuffix(classes[value]) if settings.spans else ""
            return mark + families.family[classes[value]]
        # Or it would look like a sentence that names its family.
        return (
            UNANSWERED if predicted and not settings.spans and rules.patterns_of(value) else value
        )

    truth = {value: name(value, typed.truth, False) for value in distinct_labels(keys.truth)}
    pred = {value: name(value, typed.pred, True) for value in distinct_labels(keys.pred)}
    return truth, pred, typed.two_ways


def family_rows(keys: Rows, meaning: Meaning) -> Rows:
    """With each label's family in its place."""
    assert meaning.families is not None
    truth, pred, _ = _family_names(keys, meaning.families, meaning.settings)
    return _renamed(keys, truth, pred)


def _renamed(keys: Rows, truth: dict[str, str], pred: dict[str, str]) -> Rows:
    return replace(
        keys, truth=renamed(keys.truth, truth), pred=keys.pred and renamed(keys.pred, pred)
    )


def with_families(
    keys: Rows, families: Families, settings: Settings, interpret: Callable[[Rows], Meaning]
) -> Meaning:
    """Interpret the rows as if they held families, and index the result by what they do hold."""
    truth, pred, two_ways = _family_names(keys, families, settings)
    meaning = interpret(_renamed(keys, truth, pred))
    truth_class, pred_class = (
        {value: index[name] for value, name in names.items() if name in index}
        for names, index in ((truth, meaning.truth), (pred, meaning.pred))
    )
    meaning = replace(meaning, settings=settings, families=families, two_ways=two_ways)
    scoring = meaning.scoring
    if scoring and scoring.of_prediction and len(families.classes) > len(meaning.labels):
        why = "it is of the predicted class alone, and a family's needs one for each class."
        if settings.from_scores:
            raise InputError(f"the score cannot be merged: {why}\nLeave out {option('threshold')}.")
        meaning = replace(meaning, scoring=None, unused_score=why)
    return replace(meaning, truth=truth_class, pred=pred_class)


def _as_family(given: str, name: str, families: Families, rules: LabelMap) -> str:
    """An option's class as a family. One of several in a family is no longer there to name."""
    classes = list(families.family)
    if match([given], rules.families, rules.exact) or not (
        at := match([given], classes, rules.exact)
    ):
        return given
    family = families.family[classes[at[given]]]
    if len(families.members.get(family, ())) > 1:
        raise InputError(
            f"{option(name)} is {quoted(given)}, which {option('label_map')} merges with other "
            f"classes.\nName their family, {quoted(family)}, or leave that class out of the map."
        )
    return family


def _one_spelling(classes: Sequence[str], rules: LabelMap) -> list[str]:
    """Two spellings are one class if the map gives them one family."""
    family = rules.family_of(classes)
    first: dict[tuple[str, str], str] = {}
    for label in classes:
        first.setdefault((label if rules.exact else spelling(label), family[label]), label)
    return list(first.values())


def _seen(keys: Rows, settings: Settings) -> tuple[list[str], list[str]]:
    """The true classes and the predictions."""
    if not settings.spans:
        return in_order(distinct_labels(keys.truth)), distinct_labels(keys.pred)
    if any(OUTSIDE in rule for rule in settings.label_map):
        raise InputError(
            f"{option('label_map')} merges types of spans, and {OUTSIDE} is none.\n"
            "Give each type, such as LOC, the name of a family."
        )
    truth, said = (map(marked_type, distinct_labels(side)) for side in (keys.truth, keys.pred))
    return in_order({*truth} - {OUTSIDE}), in_order({*said} - {OUTSIDE})


def _renaming(families: Families, settings: Settings) -> Settings:
    """What the names of the classes said still holds: which is positive, and whose a score is."""
    classes, family = families.classes, families.family
    names = list(dict.fromkeys(family[label] for label in classes))
    lone = len(settings.scores) == 1
    name = settings.scores[0] if lone else None
    owner = name and class_named_by(name, classes)
    if len(classes) == len(names) == 2 and not (settings.multilabel or settings.spans):
        usual = None if settings.positive or settings.background else usual_positive(classes)
        if usual is not None and usual_positive(names) is None:
            settings = replace(settings, positive=names[usual])
        elif usual not in (None, usual_positive(names)) and lone and not settings.predictions:
            owner = owner or classes[usual or 0]  # the map exchanges 0 and 1
    if not owner or (len(names) < len(classes) and class_named_by(name or "", names)):
        return settings
    if len(names) == 2 and len(families.members.get(family[owner], ())) > 1:
        raise InputError(
            f"the score {quoted(str(name))} is of {quoted(owner)} alone, and not of its family.\n"
            f"Give {option('score')} one column for each class."
        )
    return replace(settings, scores=(family[owner],))


def _check_no_marks(truth: Sequence[str], said: Sequence[str], settings: Settings) -> None:
    """Padding and gaps must not vanish into a family, unless a rule names them."""
    named = {source for source, _ in settings.label_map}
    marks = {label for label in named if label.casefold() in {*NO_NUMBER, "-1", "-100", "255"}}
    truth = [label for label in truth if label not in marks]
    check_no_padding(truth, said, settings)
    if not settings.exact_labels:
        check_no_gaps(truth)


def settle_families(part: Part, settings: Settings) -> Families:
    """The classes that exist, their families, and whose each score column is."""
    keys = part.keys
    if settings.class_names:
        pred = keys.pred and named_column(keys.pred, settings)
        keys = replace(keys, truth=named_column(keys.truth, settings), pred=pred)
    settings = replace(_named(settings), class_names=())
    truth, said = _seen(keys, settings)
    if not (settings.labels or settings.multilabel or settings.spans):
        _check_no_marks(truth, said, settings)
    given = [listed_type(v, truth + said) if settings.spans else v for v in settings.labels or ()]
    given = [label for label in given if not (settings.spans and label == OUTSIDE)]
    rules = LabelMap(
        settings.label_map, {*truth, *given}, settings.exact_labels or bool(settings.spans)
    )
    rules.check_one_spelling(given)
    of_families = rules.are_families(given) and len(match(truth, given, rules.exact)) < len(truth)
    if not given or of_families:
        unlisted = replace(settings, labels=None, positive=None)
        classes = truth if settings.spans else list(seen_classes(keys, unlisted))
    else:
        classes = given
    classes = _one_spelling(classes, rules)
    declared = replace(settings, labels=None) if of_families else settings
    owners = column_owners(replace(part, keys=keys), declared, classes, rules)
    further = [owner for owner in owners or () if owner not in rules.families]
    classes = _one_spelling([*classes, *(truth if settings.spans else ()), *further], rules)
    rules.check_used(classes, said)
    known = _one_spelling([*classes, *(owners or ()), *rules.names], rules)
    family = rules.family_of(known)
    family |= {name: name for name in rules.with_names(known) if name not in family}
    if len(set(family.values())) == 1 < len(classes) and not (
        settings.multilabel or settings.spans
    ):
        raise InputError(
            f"{option('label_map')} merges every class ({listed(classes, 3)}) into one.\n"
            "Leave at least two to tell apart."
        )
    families = Families(family, tuple(classes), settings)
    labels = given if of_families else list(dict.fromkeys(rules.family_of(given).values()))
    merged = replace(
        settings,
        label_map=(),
        pred_map=(),
        extract=None if settings.searches else settings.extract,
        labels=tuple(labels) or None,
        positive=settings.positive and _as_family(settings.positive, "positive", families, rules),
        background=tuple(_as_family(b, "background", families, rules) for b in settings.background),
    )
    merged = _renaming(families, merged)
    if owners:
        merged, scores = merged_columns(part, merged, owners, family)
        return replace(families, settings=merged, scores=scores)
    return replace(families, settings=merged)
