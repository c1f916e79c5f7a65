"""Runs of JSON rows that follow one another plainly, each parsed in one call.

Arrow's parser is the quickest, but it needs one type for each field. So it is told the fields and
types of earlier rows. A run that brings anything new, or any fault, becomes Python values instead.
"""

import gc
import json
import re
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import IO, Any

import msgspec
import numpy as np
import pyarrow as pa

from hitmiss.io.formats import limits
from hitmiss.io.formats.jsoncolumns import ArrowRows, is_sparse, parsed_table, type_of

_LIGHT = 256  # bytes a cell. A heavier column is seldom read, and is parsed again when it is
_ESCAPED_COLON = re.compile(rb"\\u003[aA]")


def decoded(text: bytes | bytearray, check: bool = True) -> list[Any] | None:
    """The values in `text`, which commas part. None unless they are sound: with `check`, that
    includes their depth, and that no object has a key twice."""
    text = b"".join((b"[", text, b"]"))
    try:
        try:
            rows: list[Any] = msgspec.json.decode(text)
        except msgspec.DecodeError:  # Python writes NaN for a missing score
            if not (b"NaN" in text or b"Infinity" in text):
                return None
            rows = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return rows if not check or (not too_deep(rows) and has_every_key(rows, text)) else None


def has_every_key(rows: list[Any], text: bytes) -> bool:
    """Whether no key was lost as `text` became `rows`. A repeated one leaves a colon fewer."""
    colons = count_of(text, b":") + (len(_ESCAPED_COLON.findall(text)) if b"\\" in text else 0)
    try:
        return count_of(msgspec.json.encode(rows), b":") == colons
    except UnicodeError:  # half a surrogate pair
        return False


def is_unfinished(text: bytearray) -> bool:
    """Whether this is the sound start of one object. That is found without building any value."""
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, RecursionError) as error:
        return text.startswith(b"{") and "truncated" in str(error)
    return False


def too_deep(rows: list[Any]) -> bool:
    level = rows
    for _ in range(limits.NESTING):
        if not (level := gc.get_referents(*level)):  # what the lists and objects hold
            return False
    return any(isinstance(held, list | dict) for held in level)


class Runs:
    """The runs of one file, over all its passes. Without `typed`, they are all Python values."""

    def __init__(self, array: bool) -> None:
        self.typed = True
        self._array = array
        self._known: dict[tuple[int, int], Callable[[bytes], Sequence[Any] | None]] = {}
        self._kind: pa.DataType = pa.null()
        self._latest: list[Any] = []  # rows whose types are yet to be learned
        self._misses = 0
        self._spool = _Spool()

    def rows(self, text: bytes, above: int) -> Sequence[Any] | None:
        """The rows in `text`, which has `above` rows before it, or None if it is no plain run."""
        if (key := (above, len(text))) in self._known:
            return self._known[key](text)
        # A file whose types are mixed throughout is seldom tried.
        tried = self.typed and above and (self._misses < 4 or self._misses % 16 == 0)
        if tried and (table := self._table(text)) is not None:
            self._misses, self._known[key] = 0, self._kept(table)
            return _columns(len(table), self._kind, lambda: table, self._array, text)
        self._misses += 1
        if not (rows := decoded(_joined(text, self._array))):
            return None
        if not self._array and len(rows) != count_of(text, b"\n") + 1:
            return None
        self._latest = rows
        self._known[key] = partial(_again, self._array) if above else lambda _: rows
        return rows

    def _table(self, text: bytes) -> pa.Table | None:
        with suppress(ValueError):
            latest, self._latest = self._latest, []
            self._kind = type_of(latest, self._kind)
        if not pa.types.is_struct(self._kind) or not self._kind.num_fields:
            return None
        if is_sparse(self._kind, count_of(text, b"{"), len(text)):
            self._kind = pa.null()
            return None
        return parsed_table(text, self._kind, self._array)

    def _kept(self, table: pa.Table) -> Callable[[bytes], Sequence[Any]]:
        light = [c.get_total_buffer_size() < _LIGHT * len(table) + 4096 for c in table.columns]
        load = self._spool.put(table.select(np.flatnonzero(light).tolist()))
        return partial(_columns, len(table), self._kind, load, self._array)


def _columns(
    rows: int, kind: pa.DataType, load: Callable[[], Any], array: bool, text: bytes
) -> ArrowRows:
    return ArrowRows(
        rows, kind, load, partial(parsed_table, text, kind, array), partial(_again, array, text)
    )


def _joined(text: bytes, array: bool) -> bytes:
    return text if array else text.replace(b"\n", b",")


def _again(array: bool, text: bytes) -> list[Any] | None:
    return decoded(_joined(text, array), check=False)


def count_of(text: bytes | bytearray, mark: bytes) -> int:
    """As `text.count`, and several times as fast."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(mark)))


class _Spool:
    """Columns that wait for the next pass in a temporary file with no name."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def put(self, table: pa.Table) -> Callable[[], pa.RecordBatch | None]:
        """A way to get the table back, which gives None if there was no room for it."""
        with suppress(OSError), self._lock:
            for batch in table.to_batches():  # there is one
                start, content = self._file.seek(0, 2), batch.serialize()
                if self._file.write(content) == len(content):
                    return partial(self._get, start, len(content), table.schema)
        return lambda: None

    def _get(self, start: int, size: int, schema: pa.Schema) -> pa.RecordBatch:
        with self._lock:
            self._file.seek(start)
            return pa.ipc.read_record_batch(pa.py_buffer(self._file.read(size)), schema)
