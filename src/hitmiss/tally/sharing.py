"""A ledger as it may be handed to others: without folders, ids or a model's free text."""

import re
from dataclasses import replace
from pathlib import PureWindowsPath

from hitmiss.counting.part import Part
from hitmiss.counting.rows import Coded, Gap, Settings, Value
from hitmiss.io.cells import separator_in
from hitmiss.meaning.answers import summaries
from hitmiss.meaning.class_names import given_names
from hitmiss.meaning.classes import distinct_labels, seen_classes
from hitmiss.meaning.separators import split_cells
from hitmiss.schema.label_map import LabelMap
from hitmiss.schema.names import classes_named_by
from hitmiss.schema.spelling import WITHHELD, match, withheld
from hitmiss.tally.gaps import add_gaps
from hitmiss.tally.ledger import Ledger

# One word or a small number. Such a prediction may be a class that only another tally has rows of.
_LIKE_A_LABEL = re.compile(r"[^\W\d]{1,24}\d{0,4}[.!]?|[+-]?\d{0,5}([.,]\d+)?(e[+-]?\d+)?%?")


def _name(path: str) -> str:
    return PureWindowsPath(path).name or path  # knows both slashes


def without_folders(gap: Gap) -> Gap:
    what = re.sub(r"(?<=^have an id that is not in ).*", lambda path: _name(path[0]), gap.what)
    first = re.sub(r"^id .*, (?=\w+ \d+$)", "", gap.first)
    return replace(gap, what=what, source=_name(gap.source), first=first)


def _without_free_text(part: Part, settings: Settings) -> Part:
    if (pred := part.keys.pred) is None or settings.spans:
        return part
    stated = [*(settings.labels or ()), *filter(None, [settings.positive])]
    (keys,) = split_cells([part.keys], settings)
    classes = list(dict.fromkeys([*distinct_labels(keys.truth), *stated]))
    labels = distinct_labels(keys.pred)
    odd = [v for v in labels if not (_LIKE_A_LABEL.fullmatch(v) or v.startswith(WITHHELD))]
    known = {*match(odd, classes, False)}
    known.update(filter(None, classes_named_by([name for name in settings.scores if name], odd)))
    hidden = {label: withheld(label) for label in odd if label not in known}
    if hidden and not settings.multilabel:
        own = settings.labels or [name for _, name in settings.class_names]
        own = given_names(own, settings) or seen_classes(keys, settings)
        if settings.label_map:
            own = LabelMap(settings.label_map, own, settings.exact_labels).with_names(own)
        for text, named in summaries(hidden, own, settings).items():
            hidden[text] += named
    # Cells keep their places, so a text must stay apart from its stand-in out of an earlier file.
    taken = set(labels)
    for label in hidden:
        while hidden[label] in taken:
            hidden[label] += "+"

    def shown(value: Value) -> Value:
        if isinstance(value, tuple):
            return tuple(sorted(hidden.get(label, label) for label in value))
        if value is None or value in hidden or not settings.multilabel:
            return value and hidden.get(value, value)
        # Joined labels stay joined, since another tally may show another separator.
        return re.sub(piece, lambda found: hidden.get(found[0].strip(), found[0]), value)

    joined = [value for value in pred.values if isinstance(value, str)]
    piece = f"[^{separator_in(joined).strip() or ' '}]+" if settings.multilabel else ""

    pred = Coded(pred.codes, tuple(map(shown, pred.values)))
    return replace(part, keys=replace(part.keys, pred=pred))


def shareable(ledger: Ledger) -> Ledger:
    return replace(
        ledger,
        origin=replace(ledger.origin, files=tuple(map(_name, ledger.origin.files))),
        parts=tuple(_without_free_text(part, ledger.settings) for part in ledger.parts),
        gaps=add_gaps(map(without_folders, ledger.gaps)),
    )
