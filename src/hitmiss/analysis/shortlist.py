"""The rows that may be among the most confident mistakes, kept in bounded memory.

Which rows those are depends on the meaning, which only all rows settle. So a pass drops rows under
the meaning of those that it holds, and its list is used only if the whole has that meaning too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from hitmiss.analysis.mistake_order import contenders
from hitmiss.analysis.outcomes import Outcomes, decided
from hitmiss.counting.cells import pruned
from hitmiss.counting.part import concatenate_rows, count
from hitmiss.counting.rows import Origin, Rows, Settings
from hitmiss.engines.accumulator import Accumulator
from hitmiss.errors import InputError
from hitmiss.io.formats.base import counting_from
from hitmiss.io.formats.frames import NAME as IN_MEMORY
from hitmiss.meaning.answers import read_answers
from hitmiss.meaning.classes import distinct_labels
from hitmiss.meaning.merging import with_families
from hitmiss.meaning.separators import Separators
from hitmiss.meaning.settled import Meaning
from hitmiss.meaning.spans import with_types
from hitmiss.schema.source import Chunk
from hitmiss.schema.spelling import match
from hitmiss.tally.ledger import Ledger

HELD_BYTES = 1 << 23  # rows gather until they weigh this much


class Premise(NamedTuple):
    """All of a meaning that decides which rows are dropped."""

    meaning: Meaning  # without the spellings of its classes, which any batch may add to
    separators: Separators | None

    @classmethod
    def of(cls, ledger: Ledger, meaning: Meaning) -> "Premise":
        positive = meaning.positive if meaning.scoring else None
        bare = Meaning(
            meaning.settings, meaning.task, meaning.labels, {}, {}, positive, meaning.scoring
        )
        bare = replace(bare, families=meaning.families)
        return cls(bare, Separators.of([part.keys for part in ledger.parts], ledger.settings))

    def holds(self, whole: "Premise") -> bool:
        # A ledger that is past its budget has split its cells, and no longer knows the separators.
        return self.meaning == whole.meaning and whole.separators in (None, self.separators)

    def split(self, rows: Rows) -> Rows:
        separators = self.separators or Separators.of([rows], self.meaning.settings)
        return separators.split(rows) if separators else rows

    def spelled(self, rows: Rows) -> Meaning | None:
        """The meaning for some split rows. None if they have a further class."""
        used, own = Rows(pruned(rows.truth), rows.pred and pruned(rows.pred)), self.meaning
        try:
            if own.families:
                meaning = with_families(used, own.families, own.settings, self._indexed)
            else:
                meaning = self._indexed(used)
        except InputError:  # a word is translated into a further class
            return None
        whole = own.settings.spans or len(meaning.truth) == len(distinct_labels(used.truth))
        return meaning if whole and meaning.labels == own.labels else None

    def _indexed(self, rows: Rows) -> Meaning:
        settings, labels = self.meaning.merged_settings, self.meaning.labels
        if settings.spans:
            return with_types(rows, settings, labels)
        truth = match(distinct_labels(rows.truth), labels, settings.exact_labels)
        answers = read_answers(distinct_labels(rows.pred), labels, settings).classes
        return replace(self.meaning, truth=truth, pred=answers)


class Shortlist(NamedTuple):
    pieces: tuple[tuple[int, Chunk], ...]  # each after the number of rows before its batch
    seen: int = 0
    size: int = 0  # the bytes of the rows that have not been judged
    premise: Premise | None = None  # under which rows were dropped


class Contenders(NamedTuple):
    outcomes: Outcomes
    columns: Sequence[str]
    hidden: Sequence[str]  # further columns that could have been shown


LOST = Shortlist(())  # rows were dropped under a premise that is false


@dataclass(frozen=True)
class WorstRows(Accumulator[Shortlist, Contenders | Premise]):
    """Gives the contenders; or, if some were lost, the premise to give to a second pass."""

    top: int
    hidden: Sequence[str]
    settings: Settings
    origin: Origin
    index: Any
    partitioned: bool  # the rows are those of a Dask or Spark frame
    settled: Premise | None
    columns: Sequence[str] = ()

    def of(self, chunks: Sequence[Chunk]) -> Shortlist:
        (chunk,) = chunks
        size = 8 * len(chunk.rows) * (2 + len(self.settings.scores))
        size += sum(column.nbytes for column in chunk.extra.values())
        return Shortlist(((0, chunk),), chunk.batch.rows, size, self.settled)

    def merge(self, earlier: Shortlist, later: Shortlist) -> Shortlist:
        premise = earlier.premise or later.premise
        if not (earlier.pieces and later.pieces) or later.premise not in (None, premise):
            return LOST
        pieces = (*earlier.pieces, *((earlier.seen + at, chunk) for at, chunk in later.pieces))
        size = earlier.size + later.size
        return self._shortened(Shortlist(pieces, earlier.seen + later.seen, size, premise))

    def pack(self, state: Shortlist) -> Shortlist:
        state = self._shortened(state)
        return state._replace(pieces=tuple((at, _detached(chunk)) for at, chunk in state.pieces))

    def finish(self, state: Shortlist, ledgers: Sequence[Ledger]) -> Contenders | Premise:
        model = decided(ledgers[0])
        whole = Premise.of(ledgers[0], model.meaning)
        if not state.pieces or (state.premise and not state.premise.holds(whole)):
            return whole
        chunks = tuple(chunk for _, chunk in state.pieces)
        if self.partitioned:
            chunks = tuple(_in_whole(chunk, before) for before, chunk in state.pieces)
        rows = (state.premise or whole).split(concatenate_rows([chunk.rows for chunk in chunks]))
        return Contenders(Outcomes(model, rows, chunks, self.index), self.columns, self.hidden)

    def _shortened(self, state: Shortlist) -> Shortlist:
        sizes = [len(chunk.rows) for _, chunk in state.pieces]
        if state.size < HELD_BYTES or sum(sizes) < 4 * self.top:
            return state
        rows = concatenate_rows([chunk.rows for _, chunk in state.pieces])
        if (premise := state.premise or self._guessed(rows)) is None:
            return LOST
        if (meaning := premise.spelled(rows := premise.split(rows))) is None:
            return LOST
        places, starts = contenders(rows, meaning, self.top), np.cumsum([0, *sizes])
        each = np.split(places, places.searchsorted(starts[1:-1]))
        pieces = tuple(
            (at, _detached(chunk.take(own - start)))
            for (at, chunk), own, start in zip(state.pieces, each, starts, strict=False)
            if len(own) or not start
        )
        return Shortlist(pieces, state.seen, 0, premise)

    def _guessed(self, rows: Rows) -> Premise | None:
        try:
            ledger = Ledger(
                self.settings, self.origin, (count(replace(rows, by={}), self.settings),)
            )
            return Premise.of(ledger, decided(ledger).meaning)
        except InputError:  # the whole may still be sound, as when rows are sorted by class
            return None


def _detached(chunk: Chunk) -> Chunk:
    """Holding nothing of the other rows of its batch, nor of its reader."""
    lines = dict(zip(chunk.places.tolist(), map(chunk.line, range(len(chunk.rows))), strict=True))
    rows = replace(
        chunk.rows,
        truth=pruned(chunk.rows.truth),
        pred=chunk.rows.pred and pruned(chunk.rows.pred),
        by={},
    )
    extra = {
        name: column.dictionary_decode() if isinstance(column, pa.DictionaryArray) else column
        for name, column in chunk.extra.items()
    }
    return Chunk(rows, (), extra, chunk.batch._replace(line=lines.__getitem__), chunk.kept)


def _in_whole(chunk: Chunk, before: int) -> Chunk:
    """Numbered as the rows of the frame would be on one machine."""
    return chunk._replace(
        batch=chunk.batch._replace(source=IN_MEMORY, line=counting_from(before + 1))
    )
