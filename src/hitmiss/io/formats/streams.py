"""Database cursors and iterators. They give their rows once, and a job may need several passes."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from hitmiss.errors import InputError, listed
from hitmiss.io.formats.base import Named, counting_from
from hitmiss.io.table import Batch, Table

_FETCH_ROWS = 2**15


def rereadable(data: Any) -> Any:
    """A cursor's or an iterator's rows in a form that can be read again; anything else as it is."""
    kind = type(data)  # a frame answers for the names of its columns too
    if hasattr(kind, "fetchmany") and not hasattr(kind, "__arrow_c_stream__"):
        return cursor_columns(data)
    if not isinstance(data, Iterator) or hasattr(kind, "readline"):
        return data
    for first in data:
        items = chain([first], data)
        return SpooledFrames(items) if hasattr(first, "columns") else list(items)
    raise InputError("the iterator gave no rows.\nIt may have been read already: make it again.")


def cursor_columns(cursor: Any) -> dict[str, list[Any]]:
    """The rows that a DB-API cursor, or an SQLAlchemy result, has still to give."""
    some = cursor.fetchmany(_FETCH_ROWS) if getattr(cursor, "description", True) else None
    if some is None:
        raise InputError("the cursor has no result.\nExecute a SELECT on it first.")
    described = hasattr(cursor, "description")
    names = [str(column[0]) for column in cursor.description] if described else [*cursor.keys()]
    columns: list[list[Any]] = [[] for _ in names]
    while some:
        keyed = isinstance(some[0], Mapping)
        for place, (name, column) in enumerate(zip(names, columns, strict=True)):
            column += [row[name if keyed else place] for row in some]
        some = cursor.fetchmany(_FETCH_ROWS)
    return dict(zip(Named("the cursor", "row", names).columns, columns, strict=True))


class SpooledFrames:
    """Frames that wait in a temporary file with no name, so that memory holds one at a time."""

    def __init__(self, frames: Iterable[Any]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._starts = []
        for frame in frames:
            self._starts.append(self._file.tell())
            pickle.dump(frame, self._file, pickle.HIGHEST_PROTOCOL)

    def __iter__(self) -> Iterator[Any]:
        for start in self._starts:
            with self._lock:
                self._file.seek(start)
                frame = pickle.load(self._file)
            yield frame


def end_to_end(
    tables: Iterable[Table], columns: Sequence[str], numeric: Collection[str]
) -> Iterator[Batch]:
    row = 1
    for batch in (batch for table in tables for batch in table.batches(columns, numeric)):
        yield replace(batch, line=counting_from(row), share=0.0)
        row += batch.rows


class FramesTable(Table):
    """Frames end to end, whose rows are numbered as one table's."""

    def __init__(self, frames: SpooledFrames, open_frame: Callable[[Any], Table]) -> None:
        self._frames, self._open = frames, open_frame
        self._first = open_frame(next(iter(frames)))
        super().__init__(self._first)

    def head(self) -> Batch:
        heads = (table.head() for table in self._tables())
        return next((head for head in heads if head.rows), self._first.head())

    def batches(self, columns: Sequence[str], numeric: Collection[str] = ()) -> Iterator[Batch]:
        return end_to_end(self._tables(), columns, numeric)

    def _tables(self) -> Iterator[Table]:
        for number, table in enumerate(map(self._open, self._frames), 1):
            if set(table.columns) != set(self.columns):
                raise InputError(
                    f"frame {number:,} has the columns {listed(table.columns)}, but the first has "
                    f"{listed(self.columns)}.\nGive every frame the same columns."
                )
            yield table
