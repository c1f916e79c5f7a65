"""The passes of confident learning: for the meaning, the thresholds, and each row's judgement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from hitmiss.analysis.listing import changed
from hitmiss.counting.mass import Mass
from hitmiss.counting.part import count
from hitmiss.counting.rows import Coded, Origin, Rows, Settings
from hitmiss.counting.tables import complement
from hitmiss.engines.accumulator import Accumulator
from hitmiss.formulas.arrays import Floats, Ints, group_sum
from hitmiss.io.formats.frames import NAME as IN_MEMORY
from hitmiss.io.inputs import taken
from hitmiss.meaning.resolve import Resolved
from hitmiss.meaning.settled import Meaning
from hitmiss.schema.source import Chunk
from hitmiss.stats.confident import Disputes, judge, own_probability
from hitmiss.tally.ledger import Ledger

HELD_BYTES = 1 << 27  # rows that weigh less are kept from the first pass, and not read again


class PlacedRows(NamedTuple):
    """Rows with their further columns and their lines, and nothing of their reader."""

    rows: Rows
    source: str
    unit: str
    lines: Ints
    extra: Mapping[str, pa.Array]

    @classmethod
    def of(cls, chunk: Chunk) -> "PlacedRows":
        line, lines = chunk.batch.line, chunk.places
        if len(lines):
            first, last = int(lines[0]), int(lines[-1])
            if line(last) - line(first) == last - first:  # no blank line, and no cell of several
                lines = lines + (line(first) - first)
            else:
                lines = np.fromiter(map(line, lines.tolist()), np.intp)
        return cls(replace(chunk.rows, by={}), chunk.source, chunk.batch.unit, lines, chunk.extra)

    @property
    def size(self) -> int:
        scores = 0 if self.rows.scores is None else self.rows.scores.nbytes
        return int(scores + 3 * self.lines.nbytes + sum(c.nbytes for c in self.extra.values()))


class HeldRows(NamedTuple):
    batches: tuple[PlacedRows, ...]
    size: int


@dataclass(frozen=True)
class FirstPass(Accumulator[HeldRows | None, tuple["FirstPass", HeldRows | None, Ledger]]):
    """Counts the rows, and keeps them as long as they are few and on this machine."""

    hidden: Sequence[str]  # further columns that could have been shown
    index: Any
    columns: Sequence[str] = ()

    def of(self, chunks: Sequence[Chunk]) -> HeldRows | None:
        batch = PlacedRows.of(chunks[0])
        return HeldRows((batch,), batch.size)

    def merge(self, earlier: HeldRows | None, later: HeldRows | None) -> HeldRows | None:
        if not (earlier and later) or (size := earlier.size + later.size) > HELD_BYTES:
            return None
        return HeldRows(earlier.batches + later.batches, size)

    def pack(self, state: HeldRows | None) -> None:
        return None

    def finish(
        self, state: HeldRows | None, ledgers: Sequence[Ledger]
    ) -> tuple["FirstPass", HeldRows | None, Ledger]:
        return self, state, ledgers[0]


def _resolved(rows: Rows, meaning: Meaning) -> Resolved:
    """Without predictions, which play no part."""
    resolved = Resolved(meaning, rows, None, Mass.of_rows(len(rows)))
    if resolved.truth.max(initial=0) >= len(meaning.labels):
        raise changed()
    return resolved


def _probabilities(resolved: Resolved) -> Floats:
    """A column for each class, also of two."""
    scores, meaning = resolved.oriented, resolved.meaning
    assert scores is not None
    assert meaning.scoring is not None
    if scores.shape[1] > 1:
        return scores
    lone = np.abs(scores[:, 0])
    sides = [lone, complement(lone)]
    first = (meaning.scored_class == 0) != meaning.scoring.flipped
    return np.column_stack(sides if first else sides[::-1])


def _usable(resolved: Resolved) -> Ints | slice:
    return slice(None) if resolved.usable.all() else np.flatnonzero(resolved.usable)


def own_totals(rows: Rows, meaning: Meaning) -> Floats:
    """By given class: the weighted sum of its own probability, and the weight."""
    resolved, size = _resolved(rows, meaning), len(meaning.labels)
    kept = _usable(resolved)
    given = resolved.truth[kept]
    order = meaning.scoring.order if meaning.scoring else None
    if order is None or resolved.columns is None:
        own = own_probability(_probabilities(resolved)[kept], given)
    else:  # reordering them all would take as much memory again
        own = own_probability(resolved.columns[kept], order[given])
    weight = None if rows.weight is None else rows.weight[kept]
    total = group_sum(given, own if weight is None else own * weight, size)
    return np.array([total, np.bincount(given, weight, size)])


@dataclass(frozen=True)
class OwnTotals(Accumulator[Floats, Floats]):
    """For scores that were too many for the ledger to keep."""

    meaning: Meaning
    counts: bool = False

    def of(self, chunks: Sequence[Chunk]) -> Floats:
        return own_totals(chunks[0].rows, self.meaning)

    def merge(self, earlier: Floats, later: Floats) -> Floats:
        return earlier + later

    def finish(self, state: Floats, ledgers: Sequence[Ledger]) -> Floats:
        return state


class Judged(NamedTuple):
    joint: Ledger  # its predictions are the confident classes
    batches: tuple[PlacedRows, ...]  # the disputed rows alone, without their scores
    disputes: tuple[Disputes, ...]  # for each of those batches
    seen: int  # rows of the input, kept or not


@dataclass(frozen=True)
class Judging(Accumulator[Judged, Judged]):
    """Counts the confident joint, and keeps the rows whose label the model disputes."""

    meaning: Meaning
    thresholds: Floats
    partitioned: bool  # the rows are those of a Dask or Spark frame, and go by position in it
    columns: Sequence[str] = ()
    counts: bool = False

    def of(self, chunks: Sequence[Chunk]) -> Judged:
        (chunk,) = chunks
        batch = PlacedRows.of(chunk)
        if self.partitioned:
            batch = batch._replace(source=IN_MEMORY, lines=chunk.places + 1)
        return self.judged(batch)._replace(seen=chunk.batch.rows)

    def judged(self, batch: PlacedRows) -> Judged:
        resolved = _resolved(batch.rows, self.meaning)
        kept, labels, own = _usable(resolved), self.meaning.labels, self.meaning.settings
        given = resolved.truth[kept]
        confident, disputes = judge(_probabilities(resolved)[kept], given, self.thresholds)
        bare = Rows(batch.rows.truth, weight=batch.rows.weight, cluster=batch.rows.cluster)
        rows = replace(
            bare.take(kept), truth=Coded(given, labels), pred=Coded(confident, (*labels, None))
        )
        settings = Settings(predictions=True, weights=own.weights, clustered=own.clustered)
        joint = Ledger(settings, Origin(), (count(rows, settings),) if len(rows) else ())
        held = disputes.row if isinstance(kept, slice) else kept[disputes.row]
        extra = {name: _decoded(taken(column, held)) for name, column in batch.extra.items()}
        batch = batch._replace(rows=rows.take(disputes.row), lines=batch.lines[held], extra=extra)
        return Judged(joint, (batch,), (disputes,), 0)

    def merge(self, earlier: Judged, later: Judged) -> Judged:
        batches = later.batches
        if self.partitioned:
            batches = tuple(each._replace(lines=each.lines + earlier.seen) for each in batches)
        return Judged(
            earlier.joint + later.joint,
            earlier.batches + batches,
            earlier.disputes + later.disputes,
            earlier.seen + later.seen,
        )

    def finish(self, state: Judged, ledgers: Sequence[Ledger]) -> Judged:
        return state


def _decoded(column: Any) -> Any:
    """Without a dictionary, which would hold the values of the whole batch."""
    return column.dictionary_decode() if isinstance(column, pa.DictionaryArray) else column
