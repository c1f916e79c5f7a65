"""A batch of tagged sentences as rows, one for each span. Pure, so any process can do it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hitmiss.advice import option
from hitmiss.counting import tags as spans
from hitmiss.counting.rows import Coded, Gap, Rows, Scheme, Value
from hitmiss.errors import InputError, counted, quoted
from hitmiss.formulas.arrays import Bools, Ints
from hitmiss.io import cells
from hitmiss.io.buffers import from_numpy, from_texts, holds_lists, nulls, unpacked
from hitmiss.io.formats.values import from_array, from_values
from hitmiss.io.ids import Hashes, combined, number_hashes, row_hashes
from hitmiss.io.inputs import Column, InputBatch
from hitmiss.schema.roles import RoleColumns

STRETCH = "stretch"  # in `Rows.further`: a row's first and last token, as one number
ANCHOR = -1  # the stretch of a row that stands for its sentence
CONTEXT = ("error", "true span", "predicted span", "in context")
AROUND = 15  # tokens shown on each side of a span

Batches = Mapping[str, InputBatch]
Names = tuple[tuple[str, str], ...]  # each tag's number and name


class Sequences(NamedTuple):
    """A column of lists, end to end."""

    tags: Coded
    lengths: Ints
    absent: Bools

    def named(self, names: Names) -> "Sequences":
        name: dict[Value, str] = dict(names)
        values = (name.get(value, value) for value in self.tags.values)
        return self._replace(tags=Coded(*cells.merged(self.tags.codes, values)))

    def lists(self) -> list[list[str]]:
        flat = [str(self.tags.values[code] or "") for code in self.tags.codes.tolist()]
        return [flat[a:b] for a, b in pairwise([0, *np.cumsum(self.lengths).tolist()])]


def sequences(column: Column) -> Sequences:
    """From lists, printed lists, or text with spaces between its items."""
    if not isinstance(column, pa.Array):
        column = from_array(column)
    if not holds_lists(column.type):
        codes, values = cells.label_sets(column, bracketed=True)
        lists = [re.split(r"[\s,;|]+", v) if isinstance(v, str) else v and [*v] for v in values]
        column = from_values([[], *(v if v is None else [*v] for v in lists)])
        column = column.take(from_numpy(codes.astype(np.intp) + 1))
    items, lengths = unpacked(column)
    return Sequences(Coded(*cells.texts(items)), lengths, nulls(column))


def _owners(lengths: Ints, tokens: Ints) -> tuple[Ints, Ints]:
    """The sentence of each of these tokens, and its place there."""
    ends = np.cumsum(lengths)
    sentence = ends.searchsorted(tokens, "right")
    return sentence, tokens - (ends - lengths)[sentence]


def _clusters(found: spans.Matched, sentence: Ints, stretch: Ints, lengths: Ints) -> Hashes:
    """An id for each sentence that no other batch has, and that the order of rows cannot change."""
    own, content = number_hashes(stretch), number_hashes(lengths)
    for side in (found.truth, found.pred):
        own = combined(own, row_hashes(from_texts([*map(str, side.values)]))[0][side.codes])
    np.add.at(content, sentence, own)
    order = np.argsort(content, kind="stable")
    rank = np.empty(len(order), np.intp)
    rank[order] = np.arange(len(order))
    return combined(combined(content, number_hashes(rank)), content.sum(keepdims=True))


class SpanRows(NamedTuple):
    rows: Rows
    sentence: Ints  # of each row
    gaps: tuple[Gap, ...]
    context: Mapping[str, pa.Array]


@dataclass(frozen=True)
class SentenceReader:
    true: RoleColumns
    pred: RoleColumns
    scheme: Scheme
    names: Names = ()
    ignored: tuple[str, ...] = ()
    tokens: tuple[RoleColumns, ...] = ()  # of each table that has them
    by_line: tuple[str, ...] = ()  # the inputs that have a line for each token
    suffix: bool = False  # tags are like PER-B
    anchors: bool = False  # each sentence gets a row of its own, by which models are paired

    @staticmethod
    def presence(batch: InputBatch, role: RoleColumns) -> Coded:
        """A stand-in for each sentence's label, so that the usual checks see which are missing."""
        column = batch.columns[role.columns[0]]
        listed = isinstance(column, pa.Array) and holds_lists(column.type)
        absent = nulls(column) if listed else sequences(column).absent
        return Coded(absent.view(np.uint8), (spans.OUTSIDE, None))

    def none(self, empty: Rows) -> tuple[Rows, Mapping[str, pa.Array]]:
        """The rows and the context of a batch that has no sentence left."""
        further = {**empty.further, STRETCH: np.zeros(0)}
        rows = replace(empty, cluster=np.zeros(0, np.uint64), further=further)
        return rows, dict.fromkeys(CONTEXT, from_texts([]))

    def rows(self, batches: Batches, sentences: Rows, context: bool) -> SpanRows:
        """`sentences` has the weights, clusters and slices of the rows of `batches`."""
        true, said = (self._read(batches, r).named(self.names) for r in (self.true, self.pred))
        self._check_aligned(batches, true, said)
        if said.absent.any():  # a sentence without an answer has no predicted span
            codes = np.full(len(true.tags.codes), len(said.tags.values))
            codes[np.repeat(~said.absent, true.lengths)] = said.tags.codes
            said = true._replace(tags=Coded(codes, (*said.tags.values, spans.OUTSIDE)))
        counts = true.tags.translate(dict.fromkeys(self.ignored, 0)) < 0
        kept = np.flatnonzero(counts)  # the tokens that are no padding
        owner = np.repeat(np.arange(len(sentences)), true.lengths)[kept]
        first, types = np.diff(owner, prepend=-1) > 0, {spans.OUTSIDE: 0}
        sides = [
            spans.decode(*self._parsed(batches, role, side, kept, types), first, self.scheme)
            for role, side in ((self.true, true), (self.pred, said))
        ]
        found = spans.match_spans(sides[0], sides[1], list(types))
        sentence, start = _owners(true.lengths, kept[found.start])
        stretch = (start << 26) + kept[found.stop - 1] - kept[found.start]
        truth, pred = found.truth, found.pred
        if sentences.cluster is None:
            ids = _clusters(found, sentence, stretch, np.bincount(owner, minlength=len(sentences)))
            sentences = replace(sentences, cluster=ids)
        shown = self._context(batches, true, kept, found, sides[1]) if context else {}
        if self.anchors:
            at = sentence.searchsorted(every := np.arange(len(sentences)))
            sentence, stretch = np.insert(sentence, at, every), np.insert(stretch, at, ANCHOR)
            truth, pred = (Coded(np.insert(s.codes, at, 0), s.values) for s in (truth, pred))
        rows = sentences.take(sentence)
        further = {**rows.further, STRETCH: stretch.astype(np.float64)}
        rows = replace(rows, truth=truth, pred=pred, further=further)
        return SpanRows(rows, sentence, self._padding(batches, true), shown)

    def _read(self, batches: Batches, role: RoleColumns) -> Sequences:
        return sequences(batches[role.input].columns[role.columns[0]])

    def _where(self, batches: Batches, role: RoleColumns, sentence: int, token: int) -> str:
        batch = batches[role.input]
        if role.input in self.by_line:
            return f"line {batch.line(sentence) + token} of {batch.source}"
        return f"token {token + 1} in {batch.where(sentence)}"

    def _padding(self, batches: Batches, true: Sequences) -> tuple[Gap, ...]:
        source = batches[self.true.input].source
        sizes = np.bincount(true.tags.codes, minlength=len(true.tags.values)).tolist()
        return tuple(
            Gap(f"have the ignored label {quoted(str(tag))}", source, size, "", "ignored")
            for tag, size in zip(true.tags.values, sizes, strict=True)
            if size and tag in self.ignored
        )

    def _check_aligned(self, batches: Batches, true: Sequences, said: Sequences) -> None:
        """Stop at the first token that differs, or that only one side has."""
        uneven = np.flatnonzero((true.lengths != said.lengths) & ~said.absent)
        row = int(uneven[0]) if len(uneven) else len(true.lengths)
        if len(self.tokens) == 2:
            self._check_tokens(batches, row)
        if len(uneven):
            ours, theirs = int(true.lengths[row]), int(said.lengths[row])
            where = batches[self.pred.input].where(row)
            if self.pred.input in self.by_line:
                where = self._where(batches, self.pred, row, min(ours, theirs))
            raise InputError(
                f"the tags do not line up at {where}: the sentence has "
                f"{counted(theirs, 'predicted tag')} and {counted(ours, 'true one')}.\n"
                "Give every token one tag of each, and end sentences at the same tokens."
            )

    def _check_tokens(self, batches: Batches, last: int) -> None:
        one, two = (self._read(batches, role) for role in self.tokens)
        shared = np.minimum(one.lengths, two.lengths)[: last + 1]
        sentence, place = _owners(shared, np.arange(shared.sum()))
        ours, theirs = (
            side.tags.take((np.cumsum(side.lengths) - side.lengths)[sentence] + place)
            for side in (one, two)
        )
        differs = ours.codes != theirs.translate({v: at for at, v in enumerate(ours.values)})
        for side in (ours, theirs):  # a file may hold nothing but tags
            differs &= side.translate({None: 0}) < 0
        if differs.any():
            at = int(differs.argmax())
            first, second = (
                f"{self._where(batches, role, int(sentence[at]), int(place[at]))} is "
                + quoted(str(side.values[side.codes[at]]))
                for role, side in zip(self.tokens, (ours, theirs), strict=True)
            )
            raise InputError(
                f"the tokens do not line up: {first}, but {second}.\n"
                "Give both the same tokens, in the same order."
            )

    def _parsed(
        self,
        batches: Batches,
        role: RoleColumns,
        side: Sequences,
        kept: Ints,
        types: dict[str, int],
    ) -> tuple[Ints, Ints]:
        """Each token's prefix and type. `types` gains those that are new."""
        values, codes = [v if isinstance(v, str) else "" for v in side.tags.values], side.tags.codes
        # A padding label that is predicted for a real token marks no span.
        tags = [spans.parse(spans.OUTSIDE if v in self.ignored else v, self.suffix) for v in values]
        most = spans.INSIDE if self.scheme in ("bio", "iob1") else spans.SINGLE
        codes = codes[kept]
        if (bad := np.array([tag is None or tag[0] > most for tag in tags], bool)[codes]).any():
            (sentence,), (token,) = _owners(side.lengths, kept[[bad.argmax()]])
            value = values[code := codes[bad.argmax()]]
            where = self._where(batches, role, int(sentence), int(token))
            if not value:
                raise InputError(
                    f"{where} has no tag.\nGive every token a tag, or scores without NaN."
                )
            lead = f"{where} has {quoted(value)}"
            if tags[code]:
                raise InputError(
                    f"{lead}, which the scheme {self.scheme} lacks.\nName the scheme of the tags, "
                    f"as in {option('spans', 'bioes')}."
                )
            usual = "PER-B or PER-I" if self.suffix else "B-PER or I-PER"
            raise InputError(
                f"{lead}, which is no tag such as O, {usual}.\nCorrect it. If it is the "
                f"truth's mark for padding, give it as {option('ignore_label')}."
            )
        known = [tag or (spans.OUT, spans.OUTSIDE) for tag in tags]
        kinds = np.array([types.setdefault(name, len(types)) for _, name in known], np.int32)
        return np.array([prefix for prefix, _ in known], np.int8)[codes], kinds[codes]

    def _context(
        self,
        batches: Batches,
        true: Sequences,
        kept: Ints,
        found: spans.Matched,
        said: spans.Stretches,
    ) -> dict[str, pa.Array]:
        """The columns of `CONTEXT`. Without tokens, the true tags stand in for them."""
        words = self._read(batches, self.tokens[-1]) if self.tokens else true
        worded = words is not true and np.array_equal(words.lengths, true.lengths)
        shown, ends = (words if worded else true).tags, np.cumsum(true.lengths)

        def text(start: int, stop: int) -> str:
            return " ".join(str(shown.values[c] or "") for c in shown.codes[start:stop].tolist())

        def cells_of(row: int, truth: str, pred: str) -> tuple[str | None, ...]:
            if (kind := spans.error_kind(truth, pred)) is None:
                return (None,) * len(CONTEXT)
            start, stop = kept[found.start[row]], kept[found.stop[row] - 1] + 1
            sentence = ends.searchsorted(start, "right")
            low, high = ends[sentence] - true.lengths[sentence], ends[sentence]

            def span(a: int, b: int) -> str:
                places = f"s {a - low + 1} to {b - low}" if b > a + 1 else f" {b - low}"
                return text(a, b) if worded else f"token{places}"

            rival = found.rival[row]
            before, after = max(low, start - AROUND), min(high, stop + AROUND)
            parts = ["..." * int(before > low), text(before, start), f"[{text(start, stop)}]"]
            parts += [text(stop, after), "..." * int(after < high)]
            return (
                kind.replace("_", " "),
                None if truth == spans.OUTSIDE else span(start, stop),
                None
                if rival < 0
                else span(kept[said.start[rival]], kept[said.stop[rival] - 1] + 1),
                " ".join(filter(None, parts)),
            )

        sides = ([str(s.values[c]) for c in s.codes.tolist()] for s in (found.truth, found.pred))
        rows = [cells_of(row, *pair) for row, pair in enumerate(zip(*sides, strict=True))]
        return {name: from_texts([row[at] for row in rows]) for at, name in enumerate(CONTEXT)}
