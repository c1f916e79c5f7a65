"""Matching the rows of two tables on their ids, of which only 16 bytes each are held."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pyarrow as pa

from hitmiss.advice import option
from hitmiss.counting.blocks import blocks, each
from hitmiss.errors import InputError, counted
from hitmiss.formulas.arrays import Bools, Ints
from hitmiss.io.buffers import to_numpy
from hitmiss.io.ids import Hashes, fingerprints
from hitmiss.io.inputs import Input, InputBatch
from hitmiss.progress import progress
from hitmiss.schema.join import gathered, id_columns, shown_id

_PART_ROWS = 1 << 15  # whose hash table stays in the processor's cache


@dataclass(frozen=True)
class Ids:
    """A table's ids, with the means to say what and where each one is."""

    keys: Hashes  # a fingerprint for each row
    missing: Bools
    batch: InputBatch  # all the rows, with any columns that were kept
    text: Callable[[int], str]
    passing: Bools | None = None  # the rows that filters let through, if there are any

    @classmethod
    def read(
        cls,
        table: Input,
        name: str,
        passing: Bools | None = None,
        batches: Iterable[InputBatch] | None = None,
        kept: Sequence[str] = (),
    ) -> "Ids":
        """`batches` of the table may bring other columns to be `kept`, which saves a pass."""
        table.check_rows()
        columns, held = id_columns(table, name), []
        keys, missing = bytearray(), bytearray()  # they grow in place, so no second copy is made
        with progress("Reading ids", 1) as advance:
            for batch in batches or table.batches(columns):
                found, absent = fingerprints([batch.columns[column] for column in columns])
                keys += found.tobytes()
                missing += absent.tobytes()
                held.append(batch._replace(columns={c: batch.columns[c] for c in kept}))
                advance(batch.share)

        def text(row: int) -> str:
            for batch in table.batches(columns):
                if row < batch.rows:
                    break
                row -= batch.rows
            return shown_id([batch.columns[column] for column in columns], row)

        pairs = np.frombuffer(keys, np.uint64).reshape(-1, 2)
        return cls(pairs, np.frombuffer(missing, bool), gathered(held), text, passing)

    @classmethod
    def held(cls, batch: InputBatch) -> "Ids":
        """Of a batch that has no other columns."""
        columns = list(batch.columns.values())
        keys, missing = np.empty((batch.rows, 2), np.uint64), np.empty(batch.rows, bool)
        for rows in blocks(batch.rows):
            keys[rows], missing[rows] = fingerprints([column[rows] for column in columns])
        return cls(keys, missing, batch, lambda row: shown_id(columns, row))

    def wanted(self, rows: Bools) -> Bools:
        """Those of these rows that no filter leaves out."""
        return rows if self.passing is None else rows & self.passing

    def first(self, rows: Bools) -> str:
        """The first of these rows, as in "id '103', line 5"."""
        row = int(rows.argmax())
        return f"id {self.text(row)}, {self.batch.place(row)}"


@dataclass(frozen=True)
class Pairing:
    """For each row of either table, its partner's row in the other, or -1."""

    left: Ints
    right: Ints


def pair(left: Ids, right: Ids) -> Pairing:
    """Match rows on their ids. An empty or repeated id is an error, unless it is filtered out."""
    codes, places = _codes([left.keys, right.keys]), []
    for ids, own in zip((left, right), codes, strict=True):
        if (empty := ids.wanted(ids.missing)).any():
            raise _id_error(ids, int(empty.sum()), "no id", ids.batch.place(int(empty.argmax())))
        rows = np.arange(len(own), dtype=own.dtype)
        place = np.full(sum(map(len, codes)), len(own), own.dtype)
        wanted = slice(None) if ids.passing is None else ids.passing
        np.minimum.at(place, own[wanted], rows[wanted])
        if np.count_nonzero(place < len(own)) < len(own[wanted]):
            repeats = ids.wanted(place[own] != rows)
            raise _id_error(ids, int(repeats.sum()), "a repeated id", ids.first(repeats))
        # A filtered row takes its partner out with it. But where the filter picks one of several
        # stacked models, another model's row must not hide that this one has none.
        if ids.passing is not None and _all_differ(own[~ids.missing], len(place)):
            place[own] = rows
        place[place == len(own)] = -1
        places.append(place)
    return Pairing(places[1][codes[0]], places[0][codes[1]])


def _all_differ(codes: Ints, size: int) -> bool:
    seen = np.zeros(size, bool)
    seen[codes] = True
    return bool(np.count_nonzero(seen) == len(codes))


def _codes(tables: Sequence[Hashes]) -> list[Ints]:
    """A number for each key, below the count of all rows, that only equal keys share.

    Arrow's hash table does this for one range of keys at a time. For all keys at once, it takes
    several times the time and the memory.
    """
    total = sum(map(len, tables))
    kind = np.int32 if total < 2**31 else np.int64
    parts = min(1 << (total // _PART_ROWS).bit_length(), 256)

    def parted(keys: Hashes) -> list[Ints]:
        part = keys[:, 0].astype(np.uint8) & np.uint8(parts - 1)
        rows = part.argsort(kind="stable")
        ends = part.searchsorted(np.arange(1, parts, dtype=np.uint8), sorter=rows)
        return np.split(rows.astype(kind), ends)

    def encode(job: tuple[int, Sequence[Ints]]) -> None:
        start, rows = job
        keys = np.concatenate([table.take(own, 0) for table, own in zip(tables, rows, strict=True)])
        array = pa.Array.from_buffers(pa.binary(16), len(keys), [None, pa.py_buffer(keys)])
        found = np.add(to_numpy(array.dictionary_encode().indices), start, dtype=kind)
        for whole, own in zip(codes, rows, strict=True):
            whole[own], found = found[: len(own)], found[len(own) :]

    members = list(zip(*each(parted, tables, total), strict=True))
    starts = accumulate((sum(map(len, rows)) for rows in members), initial=0)
    codes: list[Ints] = [np.empty(len(keys), kind) for keys in tables]
    each(encode, list(zip(starts, members, strict=False)), total)
    return codes


def _id_error(ids: Ids, count: int, what: str, first: str) -> InputError:
    return InputError(
        f"{counted(count, 'row')} of {ids.batch.source} {'has' if count == 1 else 'have'} {what} "
        f"(first: {first}).\nEach row needs an id of its own to be matched on. An id may be "
        f"several columns, and {option('filter')} can pick one model's rows."
    )
