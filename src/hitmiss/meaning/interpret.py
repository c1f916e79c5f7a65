"""What the labels and scores of a whole data set mean: the classes, and whose scores are whose.

This works on distinct labels, after merging, so that no answer depends on where a batch ended.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.part import Part
from hitmiss.counting.rows import Origin, Settings
from hitmiss.counting.tasks import BINARY
from hitmiss.errors import InputError, listed, nearest, quoted
from hitmiss.meaning.class_names import with_names
from hitmiss.meaning.classes import with_classes
from hitmiss.meaning.families import Families
from hitmiss.meaning.score_owners import with_scores
from hitmiss.meaning.settled import Meaning
from hitmiss.meaning.spans import with_types
from hitmiss.schema.spelling import match, usual_positive

CLEARLY_RARER = 0.4  # of two classes, one with no larger a share is taken as the positive one


def _place(role: str, given: str, meaning: Meaning) -> int:
    found = match([given], meaning.labels, meaning.settings.exact_labels)
    if given not in found:
        raise InputError(
            f"the {role} {quoted(given)} is not one of the classes.\n"
            f"{nearest(given, meaning.labels)} If it has no rows here, list it with "
            f"{option('labels')}."
        )
    return found[given]


def _stated_positive(meaning: Meaning) -> int | None:
    """The class given as positive, or else the one that is usually meant."""
    given = meaning.settings.positive
    if given is None:
        usual = usual_positive(meaning.labels) if meaning.two_alike else None
        if usual is None and meaning.two_alike and meaning.background:
            return 1 - meaning.background[0]
        return usual
    return _place("positive class", given, meaning)


def _by_size(part: Part, meaning: Meaning) -> Meaning:
    """Of two classes, a clearly rarer one is positive. Classes of like size are treated alike."""
    # Rows without a truth are class -1.
    weight = np.bincount(part.keys.truth.translate(meaning.truth) + 1, part.mass.weight, 3)[1:]
    if weight.min() <= (CLEARLY_RARER + 1e-12) * weight.sum():
        return replace(meaning, positive=int(weight.argmin()), by_rarity=True)
    if meaning.cuts_unevenly:
        raise InputError(
            f"a threshold is for one class, and nothing says which of {listed(meaning.labels)}.\n"
            f"Name it with {option('positive')}."
        )
    return meaning


def by_family(part: Part, settings: Settings) -> tuple[Part, Families | None]:
    """Under `label_map`: the part with a score for each family, and the families."""
    if not settings.label_map:
        return part, None
    from hitmiss.meaning.merging import settle_families

    families = settle_families(part, settings)
    return families.counted(part), families


def interpret(
    part: Part, settings: Settings, origin: Origin, families: Families | None = None
) -> Meaning:
    """Settle the classes, the positive one, and what the scores belong to; or stop and say why.

    `part` and `families` are from `by_family`.
    """
    settle = partial(_settled, origin=origin)
    if families:
        from hitmiss.meaning.merging import with_families

        merged = families.settings
        return with_families(
            part.keys, families, settings, lambda keys: settle(replace(part, keys=keys), merged)
        )
    return with_names(part, settings, settle) if settings.class_names else settle(part, settings)


def _background(meaning: Meaning) -> tuple[int, ...]:
    places = {_place("background", given, meaning) for given in meaning.settings.background}
    if len(places) == len(meaning.labels):
        raise InputError(f"every class is given as {option('background')}.\nLeave one to judge.")
    return tuple(sorted(places))


def _settled(part: Part, settings: Settings, origin: Origin) -> Meaning:
    if settings.spans:
        meaning = with_types(part.keys, settings)
    else:
        meaning = with_classes(part, settings, origin.grades)
    meaning = replace(meaning, background=_background(meaning))
    meaning = replace(meaning, positive=_stated_positive(meaning))
    if settings.scores:
        meaning = with_scores(part, meaning, origin)
    if meaning.background and meaning.task is BINARY and settings.positive is None:
        # Only now, since a lone score is that of the usual class, even if that is the background.
        other = 1 - meaning.background[0]
        scoring = meaning.scoring and meaning.scoring.for_class(other, meaning.scored_class)
        meaning = replace(meaning, positive=other, scoring=scoring)
    return _by_size(part, meaning) if meaning.two_alike else meaning
