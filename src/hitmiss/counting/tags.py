"""From sequences of tags, such as B-PER I-PER O, to spans, and from two sets of spans to rows.

A row is a stretch of tokens that the truth or the prediction marks, with the type that each gives
to exactly that stretch.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from hitmiss.counting.rows import Coded, Scheme
from hitmiss.formulas.arrays import Bools, Ints

OUTSIDE = "O"
UNTYPED = "span"  # the type of a bare B or I
# Marks before a predicted type, for spans that overlap without being the same stretch.
NEAR = "near\t"  # on the true span's row, where it predicts nothing
SHIFTED = "shifted\t"  # on the predicted span's row

OUT, BEGIN, INSIDE, END, SINGLE = range(5)
_PREFIXES = {"B": BEGIN, "I": INSIDE, "M": INSIDE, "E": END, "L": END, "S": SINGLE, "U": SINGLE}
_TAG = re.compile(r"(?P<prefix>[BIMELSU])(?:[-_](?P<type>[^\t]+))?")
_SUFFIXED = re.compile(r"(?:(?P<type>[^\t]+)[-_])?(?P<prefix>[BIMELSU])")


def parse(tag: str | None, suffix: bool = False) -> tuple[int, str] | None:
    """A tag's prefix and type, or None if it is no tag. With `suffix`, tags are like PER-B."""
    if tag == OUTSIDE:
        return OUT, OUTSIDE
    found = (_SUFFIXED if suffix else _TAG).fullmatch(tag or "")
    return found and (_PREFIXES[found["prefix"]], found["type"] or UNTYPED)


def listed_type(label: str, seen: Collection[str]) -> str:
    """The type that an item of `labels` stands for: itself, or that of a tag in either order."""
    types = [tag[1] for tag in (parse(label), parse(label, suffix=True)) if tag]
    return next((name for name in (label, *types) if name in seen), [*types, label][0])


def marked_type(value: str) -> str:
    """A row's truth or prediction without its mark."""
    return value.rpartition("\t")[2]


def is_absent(value: str) -> bool:
    """Whether that side has no span on exactly the row's stretch."""
    return value == OUTSIDE or value.startswith(NEAR)


def error_kind(truth: str, pred: str) -> str | None:
    """None for a row that is right, and for a shifted span: the true one has that error."""
    if truth == pred or pred.startswith(SHIFTED):
        return None
    if pred.startswith(NEAR):
        return "wrong_boundary"
    return "spurious" if truth == OUTSIDE else "missed" if pred == OUTSIDE else "wrong_type"


class Stretches(NamedTuple):
    """Spans in their order, which never overlap. Tokens are numbered through the whole batch."""

    start: Ints
    stop: Ints
    type: Ints

    def first_overlap(self, other: "Stretches") -> Ints:
        """For each span, the first of `other` that shares a token with it, or -1."""
        at = other.stop.searchsorted(self.start, "right")
        return np.where(at < other.start.searchsorted(self.stop), at, -1)


def decode(prefix: Ints, kind: Ints, first: Bools, scheme: Scheme) -> Stretches:
    """The spans of tokens with these prefixes and types. `first` marks where sentences begin.

    conlleval takes any run of one type as a span. A named scheme keeps the well-formed ones.
    """
    follows = np.zeros(len(prefix) + 1, bool)  # the token before is open, and of the same type
    follows[1:-1] = (kind[1:] == kind[:-1]) & ((prefix[:-1] == BEGIN) | (prefix[:-1] == INSIDE))
    follows[:-1] &= ~first
    continues = follows.copy()
    continues[:-1] &= (prefix == INSIDE) | (prefix == END)
    start = np.flatnonzero((prefix != OUT) & ~continues[:-1])
    stop = np.flatnonzero((prefix != OUT) & ~continues[1:]) + 1
    opens, kept = prefix[start], np.ones(len(start), bool)
    if scheme == "bio":
        kept = opens == BEGIN
    elif scheme == "bioes":
        kept = (opens == SINGLE) | ((opens == BEGIN) & (prefix[stop - 1] == END))
    elif scheme == "iob1":  # B only parts two spans of one type
        foreign = np.append((prefix == BEGIN) & ~first, False) & ~follows
        start = start + ((opens == BEGIN) & ~follows[start])
        kept = (start < stop) & ~((prefix[stop - 1] == BEGIN) & foreign[stop])
    return Stretches(start[kept], stop[kept], kind[start[kept]])


class Matched(NamedTuple):
    """The rows of a batch, in the order of their stretches."""

    start: Ints
    stop: Ints
    truth: Coded
    pred: Coded
    rival: Ints  # the predicted span that lies on the stretch or overlaps it, or -1


def match_spans(true: Stretches, said: Stretches, types: Sequence[str]) -> Matched:
    """`types` starts with `OUTSIDE`."""
    size, rival = len(types), true.first_overlap(said)
    starts, stops, kinds = (np.append(column, 0) for column in said)  # for a rival of -1
    exact = (rival >= 0) & (starts[rival] == true.start) & (stops[rival] == true.stop)
    unmatched = np.ones(len(said.start), bool)
    unmatched[rival[exact]] = False
    rest = np.flatnonzero(unmatched)
    shifted = said.first_overlap(true)[rest] >= 0
    start, stop, truth, pred, rival = (
        np.concatenate(halves)
        for halves in (
            (true.start, said.start[rest]),
            (true.stop, said.stop[rest]),
            (true.type, np.zeros(len(rest), np.intp)),
            (kinds[rival] + size * ((rival >= 0) & ~exact), kinds[rest] + 2 * size * shifted),
            (rival, rest),
        )
    )
    order = np.lexsort((stop, start))
    marked = tuple(mark + name for mark in ("", NEAR, SHIFTED) for name in types)
    sides = Coded(truth[order], tuple(types)), Coded(pred[order], marked)
    return Matched(start[order], stop[order], *sides, rival[order])
