"""A request's options, checked and put in the form that tallies compare."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from hitmiss.advice import option
from hitmiss.errors import InputError, counted, listed, quoted
from hitmiss.io.buffers import holds_lists
from hitmiss.io.cells import as_label
from hitmiss.io.numerals import widened
from hitmiss.options import READING
from hitmiss.schema.names import classes_named_by
from hitmiss.schema.request import Request
from hitmiss.schema.spelling import as_number, in_order

Threshold = float | tuple[float, ...] | None

# As Arrow and NumPy name them.
_NARROW = {"float": "float32", "float32": "float32", "halffloat": "float16", "float16": "float16"}


def check_options(request: Request) -> None:
    for name, declared in READING.items():
        if declared.choices and declared.read is str:
            value = getattr(request, name)
            if value != declared.default and value not in declared.choices:
                raise InputError(
                    f"{option(name)} is {quoted(str(value))}.\n"
                    f"Choose from {listed(declared.choices)}."
                )
        needed = declared.needs
        if needed and declared.is_set(getattr(request, name)) and getattr(request, needed) is None:
            raise InputError(
                f"{option(name)} has no effect without {option(needed)}.\nGive both, or neither."
            )


def class_list(labels: Any, name: str = "labels") -> tuple[str, ...] | None:
    if labels is None:
        return None
    given = option(name)
    if isinstance(labels, str):
        labels = labels.split(",")
    if isinstance(labels, set | frozenset | Mapping) or not isinstance(labels, Iterable):
        raise InputError(f"{given} is a {type(labels).__name__}.\nList the classes in order.")
    names = tuple(map(as_label, labels.to_pylist() if hasattr(labels, "to_pylist") else labels))
    if not names or not all(names):
        raise InputError(f"{given} has an empty label.\nList each class once, by name.")
    if len(set(names)) < len(names):
        twice = [label for label, count in Counter(names).items() if count > 1]
        raise InputError(f"{given} repeats {listed(twice)}.\nList each class once.")
    return names


def class_names(given: Any) -> tuple[tuple[str, str], ...]:
    """Each class's number with its name, in order, from a list or a mapping such as id2label."""
    if given is None:
        return ()
    about = option("class_names")
    given = given.split(",") if isinstance(given, str) else given
    if isinstance(given, set | frozenset) or not isinstance(given, Iterable):
        raise InputError(f"{about} is a {type(given).__name__}.\nList the names in order.")
    pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
    named = {as_label(number): as_label(name) for number, name in pairs}
    if not named or not all(named.values()):
        raise InputError(f"{about} has an empty name.\nGive each class one.")
    if odd := [number for number in named if as_number(number) is None]:
        raise InputError(
            f"{about} has {listed(odd, 3)} in place of numbers.\n"
            "Map each number to its name, as id2label does."
        )
    uses = Counter(named.values())  # ImageNet has two classes called crane
    return tuple(
        (n, named[n] if uses[named[n]] == 1 else f"{named[n]} ({n})") for n in in_order(named)
    )


def background(given: Any) -> tuple[str, ...]:
    labels = given if has_many(given) else [] if given is None else [given]
    return tuple(sorted({as_label(label) for label in labels}))


def positive_class(positive: Any) -> str | None:
    if positive is None:
        return None
    if isinstance(positive, list | tuple | set) or not as_label(positive):
        raise InputError(f"{option('positive')} is not a label.\nName one class.")
    return as_label(positive)


def thresholds(
    threshold: Any,
    scores: Sequence[str | None],
    multilabel: bool,
    class_names: Sequence[tuple[str, str]] = (),
) -> Threshold:
    """One threshold, or one for each score column."""
    if threshold is None:
        return None
    named = option("threshold")
    if not has_many(threshold):
        return _finite(threshold, named)
    if not multilabel:
        raise InputError(
            f"{named} has several values, which suits only multilabel data.\nGive one number."
        )
    if hasattr(threshold, "keys") and not _is_positional(threshold):
        given = {as_label(label): value for label, value in threshold.items()}
        names = [name or "" for name in scores]
        if given.keys() == (renamed := {name: n for n, name in class_names}).keys():
            names = (
                [dict(class_names).get(name, name) for name in names] if all(names) else [*renamed]
            )
        keys = classes_named_by(names, list(given))
        if None in keys or len(given) != len(keys):
            known = listed(names) if all(names) else f"unnamed: give {option('labels')}"
            raise InputError(
                f"{named} has values for {listed(given)}, but the scores are {known}.\n"
                "Give one threshold for each label, or one for all."
            )
        threshold = [given[key] for key in keys if key is not None]
    values = tuple(_finite(value, named) for value in threshold)
    if len(values) != len(scores):
        raise InputError(
            f"{named} has {counted(len(values), 'value')}, but there are "
            f"{counted(len(scores), 'score column')}.\nGive one for each, or one for all."
        )
    return values


def narrow_type(scores: Any) -> str | None:
    """The type of a column or matrix of scores, if it is float32 or float16."""
    kind = scores.type if isinstance(scores, pa.Array) else scores.dtype
    while holds_lists(kind):
        kind = kind.value_type
    return _NARROW.get(str(kind))


def in_precision_of(threshold: Threshold, narrow: str | None) -> Threshold:
    """Thresholds rounded as scores of a narrow type were, so that equal ones stay equal."""
    if threshold is None or narrow is None:
        return threshold
    if isinstance(threshold, tuple):
        return tuple(_rounded(value, narrow) for value in threshold)
    return _rounded(threshold, narrow)


def _rounded(threshold: float, narrow: str) -> float:
    limits = np.finfo(narrow)
    if not float(limits.tiny) <= abs(threshold) <= float(limits.max):
        return threshold
    return float(widened(np.array([threshold], narrow))[0])


def has_many(given: Any) -> bool:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return False
    return bool(getattr(given, "ndim", 1))


def _is_positional(series: Any) -> bool:
    return type(getattr(series, "index", None)).__name__ == "RangeIndex"


def _finite(value: Any, named: str) -> float:
    try:
        # Through text, so that float32's 0.7 is 0.7.
        number = float(as_label(value))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{named} is {quoted(str(value))}.\nGive a finite number, such as 0.5.")
    return number
