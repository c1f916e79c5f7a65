"""Whether the truth is sequences of tags, and under which scheme they are read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from hitmiss.advice import option
from hitmiss.counting.cells import pruned
from hitmiss.counting.rows import Scheme
from hitmiss.counting.tags import BEGIN, END, INSIDE, OUT, OUTSIDE, SINGLE, parse
from hitmiss.errors import InputError, listed, quoted
from hitmiss.io.buffers import holds_lists
from hitmiss.io.formats.values import from_array, from_values
from hitmiss.io.inputs import Input
from hitmiss.io.names import squashed
from hitmiss.io.table import HEAD_ROWS
from hitmiss.schema.axes import Array, as_array, class_axis, shape_of
from hitmiss.schema.checks import class_names
from hitmiss.schema.columns.given import RoleAssignment
from hitmiss.schema.request import Request
from hitmiss.schema.roles import RoleColumns
from hitmiss.schema.sentences import SentenceReader, sequences
from hitmiss.schema.transforms.filters import ignored_labels

Sentences = Sequence[Sequence[str]]

_SCHEMES: dict[str, Scheme] = {
    "conlleval": "conlleval",
    "iob1": "iob1",
    **dict.fromkeys(("bio", "iob2"), "bio"),
    **dict.fromkeys(("bioes", "iobes", "bilou", "biluo"), "bioes"),
}
_TOKENS = ("tokens", "words", "token", "word")
# Two tags in one text, or the start of a printed list of them.
_JOINED = re.compile(
    r"""(?:(?:^|[\s,;|'"[])(?:O\b|[BIMELSU][-_][^\s,;|'"]+)[\s,;|'"]{0,3}){2}"""
    r"""|^\[['"](O['"]|[BI]-)"""
    r"""|\w[-_][BIESLU][\s,;|'"]{1,4}(?:O|[\w-]+[-_][IE])(?![^\s,;|'"\]])"""
    r"""|(?:^|[\s,;|'"[])O[\s,;|'"]{1,4}[\w-]+[-_][BISU](?![^\s,;|'"\]])"""
)


def _first_rows(roles: RoleAssignment, role: RoleColumns | None) -> pa.Array | None:
    """Of a column that may hold sequences. Ordinary labels are turned away cheaply."""
    if role is None or len(role.columns) != 1:
        return None
    array = roles.inputs[role.input].head.columns[role.columns[0]]
    if not isinstance(array, pa.Array):
        return None
    if holds_lists(array.type):
        return array[:HEAD_ROWS]
    texts = array[:20].to_pylist() if "string" in str(array.type) else ()
    joined = any(isinstance(text, str) and _JOINED.search(text[:500]) for text in texts)
    return array[:HEAD_ROWS] if joined else None


def _are_tags(labels: set[str]) -> bool:
    """A stray label does not make the others a set: it is refused later, with its place."""
    tags = {label for label in labels if parse(label)}
    typed = {tag for tag in tags if len(tag) > 2}
    if tags == labels:
        return OUTSIDE in tags or any(tag[0] in "BISU" for tag in typed)
    paired = any(f"I{tag[1:]}" in typed for tag in typed if tag[0] == "B")
    if paired or (typed and all(label.lstrip("-").isdigit() for label in labels - tags)):
        return True
    return OUTSIDE in tags and (2 * len(tags) > len(labels) or any(t[0] in "BI" for t in typed))


def _prefix_is_last(*sides: set[str]) -> bool:
    """Whether more labels are like PER-B than like B-PER, on the first side where that differs."""
    leads = (sum(bool(parse(tag, True)) - bool(parse(tag)) for tag in side) for side in sides)
    return next(filter(None, leads), 0) > 0


def _are_suffixed_tags(labels: set[str]) -> bool:
    """This takes more proof than `_are_tags`, since classes too end in a letter: vitamin-B."""
    words = {label for label in labels if not label.lstrip("-").isdigit()}
    tags = {label for label in words if parse(label, suffix=True)}
    paired = any(f"{tag[:-1]}{end}" in tags for tag in tags if tag[-1] == "B" for end in "IE")
    proved = OUTSIDE in tags or (paired and (tags == words or len(tags) > 3))
    return proved and 2 * len(tags) > len(words)


def _holds_tags(labels: set[str]) -> bool:
    return _are_suffixed_tags(labels) if _prefix_is_last(labels) else _are_tags(labels)


def _suffixed(labels: set[str]) -> list[str]:
    """Those with a type, if every label can be read as a tag whose prefix is last."""
    typed = sorted(label for label in labels if len(label) > 2)
    return typed if all(parse(label, suffix=True) for label in labels) else []


def _check_one_order(name: str, labels: set[str]) -> None:
    """M-B is a tag either way round, and only as a suffix does it begin a span."""
    typed = _suffixed(labels)
    if any(tag[-1] in "BI" for tag in typed) and not any(tag[0] in "BI" for tag in typed):
        raise InputError(
            f"{name} has tags such as {listed(typed, 3)}, whose type may come first or last.\n"
            "Give the types longer names, as in B-PER or PER-B."
        )


def _check_are_sets(name: str, labels: set[str]) -> None:
    """With no O and no span of two tokens, PER-B cannot be told from vitamin-B."""
    typed = _suffixed(labels)
    ends = {tag[-1] for tag in typed}
    if typed and (ends & {"B", "I"} or ends <= {"S", "U"}):
        raise InputError(
            f"{name} has lists of {listed(typed, 3)}, which may be tags or sets of labels.\nGive "
            f"{option('spans', 'conlleval')} for tags, or {option('multilabel', True)} for sets."
        )


def names_tags(given: Any) -> bool:
    """Whether `class_names` are tags, so that sequences of class numbers hold spans."""
    names = {name for _, name in class_names(given)}
    if _prefix_is_last(names):
        return all(parse(name, suffix=True) for name in names) and _are_suffixed_tags(names)
    return all(map(parse, names)) and any(name[0] in "BISU" and len(name) > 2 for name in names)


def _best_tags(request: Request, truth: Array, scores: Array) -> Array:
    """The number of each token's highest class; NaN where a score is."""
    numbers = np.array([float(number) for number, _ in class_names(request.class_names)])
    axis = class_axis(request, truth.shape, scores.shape)
    if axis is None or scores.shape[axis] != len(numbers):
        raise InputError(
            f"{option('class_names')} has {len(numbers):,} tags, and the scores have shape "
            f"{scores.shape}.\nGive every token a score for each tag."
        )
    return np.where(np.isnan(scores).any(axis=axis), np.nan, numbers[scores.argmax(axis=axis)])


def _are_padded_tags(request: Request) -> bool:
    """Lists with padding would otherwise be laid end to end, as tokens."""
    if request.ignore_label is None or not isinstance(request.true, list | tuple):
        return False
    lists = (own for own in request.true[:HEAD_ROWS] if isinstance(own, list | tuple))
    texts = {tag for tag in chain.from_iterable(lists) if isinstance(tag, str)}
    return request.pred is not None and _holds_tags(texts - {"-100"})


def as_sentences(request: Request) -> Request:
    """Arrays and lists of tags as columns, with the highest score's tag as the prediction."""
    truth, scores = request.true, request.score
    if len(shape_of(truth)) != 2:
        return request
    if not (names_tags(request.class_names) or _are_padded_tags(request)):
        return request
    if request.pred is None and scores is not None and len(scores) == len(truth):
        if isinstance(scores, list | tuple):  # they may differ in length
            pairs = zip(truth, scores, strict=True)
            each = ((as_array(t, "true")[None], as_array(s, "score")[None]) for t, s in pairs)
            best: Any = [_best_tags(request, *pair)[0] for pair in each]
        else:
            best = _best_tags(request, as_array(truth, "true"), as_array(scores, "score"))
        request = replace(request, pred=best, score=None, logits=None, class_axis=None)
    given = {role: getattr(request, role) for role in ("true", "pred")}
    for role, own in given.items():
        if isinstance(own, list | tuple):
            given[role] = from_values(own)
        elif getattr(own, "ndim", 0) == 2:
            given[role] = from_array(as_array(own, role))
    return replace(request, score=None, **given)


def _prefixes(sentences: Sentences, suffix: bool) -> Iterator[tuple[int, bool]]:
    """Each prefix, and whether the tag before it has another type."""
    tags = chain.from_iterable([OUTSIDE, *sentence] for sentence in sentences)
    for before, tag in pairwise(filter(None, (parse(tag, suffix) for tag in tags))):
        if tag[0] != OUT:
            yield tag[0], before[1] != tag[1]


def _strict_scheme(
    suffix: bool, names: Sequence[str], truth: Sentences, pred: Sentences = ()
) -> Scheme:
    """The truth's. Where it has no span, the predictions may still show that spans are closed."""
    found = [*_prefixes(truth, suffix)]
    shown = [*_prefixes([names], suffix), *(found or _prefixes(pred, suffix))]
    if any(prefix in (END, SINGLE) for prefix, _ in shown):
        return "bioes"
    return "iob1" if found.count((INSIDE, True)) > found.count((BEGIN, True)) else "bio"


def _tokens(table: Input) -> Iterator[RoleColumns]:
    for column in table.columns:
        if squashed(column) in _TOKENS and table.is_list(column):
            yield RoleColumns(table.key, (column,))
            return


def sentence_reader(
    roles: RoleAssignment, true: RoleColumns, pred: RoleColumns | None
) -> SentenceReader | None:
    """How to read the rows as sentences, if that is what they are."""
    request, heads = roles.request, [_first_rows(roles, role) for role in (true, pred)]
    name = roles.inputs[true.input].name
    if heads[0] is None and request.spans is None:
        return None
    if heads[0] is None:
        raise InputError(
            f"{option('spans')} needs a list of tags for each sentence, and {name} has none.\n"
            "Give lists of lists, JSON Lines or a CoNLL file."
        )
    ignored = tuple(ignored_labels(request, multilabel=False))
    names = class_names(request.class_names) if names_tags(request.class_names) else ()

    def labels_in(head: pa.Array | None) -> set[str]:
        found = () if head is None else pruned(sequences(head).named(names).tags).values
        return {str(tag) for tag in found if tag not in (None, *ignored)}

    labels = labels_in(heads[0])
    if request.spans is None and not (names or _holds_tags(labels)):
        if not request.multilabel:
            _check_are_sets(name, labels)
        return None
    known = {tag for _, tag in names} or labels
    suffix = _prefix_is_last(known, labels_in(heads[1]))
    marks = {tag[-2:][::-1] if suffix else tag[:2] for tag in labels}
    may_be_sets = request.exact_labels or marks.isdisjoint(("B-", "I-"))
    if request.multilabel and request.spans is None and may_be_sets:
        return None
    if request.multilabel:
        raise InputError(
            f"{name} holds sequences of tags, whose order a set of labels would lose.\nLeave out "
            f"{option('multilabel', True)}, or add {option('exact_labels', True)} if they are sets."
        )
    if not suffix:
        _check_one_order(name, known)
    if pred is None or len(pred.columns) > 1 or request.threshold is not None:
        raise InputError(
            f"{name} holds sequences of tags, which are judged against predicted tags.\n"
            f"Give those as {option('pred')}, with no threshold."
        )
    unfit = [n for n in ("extract", "accept_any", "pred_map") if getattr(request, n)]
    if unfit or request.missing == "adjust":
        given = option(unfit[0]) if unfit else option("missing", "adjust")
        raise InputError(f"{given} does not apply to sequences of tags.\nLeave it out.")
    asked = str(request.spans or "conlleval").lower()
    if asked != "strict" and asked not in _SCHEMES:
        raise InputError(
            f"{option('spans')} is {quoted(asked)}.\n"
            "Give conlleval, strict, or a scheme to read strictly: bio, iob1, bioes or bilou."
        )
    scheme = _SCHEMES.get(asked) or _strict_scheme(
        suffix,
        [name for _, name in names],
        *(sequences(head).named(names).lists() for head in heads if head is not None),
    )
    tokens = tuple(role for table in roles.tables for role in _tokens(table))
    by_line = tuple(table.key for table in roles.tables if table.has_token_lines)
    return SentenceReader(true, pred, scheme, names, ignored, tokens, by_line, suffix)
