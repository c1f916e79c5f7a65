"""JSON rows of known fields and types, as Arrow parses them. Python must read them alike."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from hitmiss.counting.blocks import threads
from hitmiss.io.buffers import from_lengths, holds_lists, nulls, to_numpy, unpacked, whole
from hitmiss.io.formats.records import Path, TypedRows
from hitmiss.io.formats.values import EXACT, is_gap

_TYPES = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_THREAD_BYTES = 2**18
_OPENING = re.compile(rb'\{\s*"[^"]{0,100}"|[\[{]')
_NAN = re.compile(rb"NaN(?=\s*[,\]}])")
_FIELD_BYTES = 2**13  # Arrow pays for each field again in each block
_SPARSE = 16  # cells for each value, past which columns would be mostly gaps


class ArrowRows(TypedRows):
    """A run that Arrow has parsed. `load` gives the columns that were kept, if any were;
    `parse` gives them all, and `values` the rows as Python values."""

    def __init__(
        self,
        rows: int,
        kind: pa.DataType,
        load: Callable[[], Any],
        parse: Callable[[], Any],
        values: Callable[[], Any],
    ) -> None:
        self._rows, self._kind = rows, kind
        self._load, self._parse, self._values = cache(load), cache(parse), cache(values)

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, at: Any) -> Any:
        return self._values()[at]

    def column(self, path: Path) -> pa.Array | None:
        kind = self._kind
        for key in path:
            if not _has_field(kind, key):
                return pa.nulls(len(self), _TYPES[str])
            kind = kind.field(key).type
        if pa.types.is_nested(kind.value_type if holds_lists(kind) else kind):
            return None
        column = whole(self._top(path[0]))
        for key in path[1:]:
            column = column.flatten()[column.type.get_field_index(key)]
        return _as_python_gives(column)

    def _top(self, name: str) -> pa.Array | pa.ChunkedArray:
        kept = self._load()
        has = kept is not None and kept.schema.get_field_index(name) >= 0
        return (kept if has else self._parse()).column(name)


def _has_field(kind: pa.DataType, key: str) -> bool:
    with suppress(UnicodeError):  # half a surrogate pair
        return pa.types.is_struct(kind) and bool(kind.get_field_index(key) >= 0)
    return False


def _as_python_gives(column: pa.Array) -> pa.Array | None:
    """As `from_values` would give it. None if a number is too large to be sure of its digits."""
    if column.null_count == len(column):
        return pa.nulls(len(column), _TYPES[str])
    if holds_lists(column.type):
        items, lengths = unpacked(column)
        items = _as_python_gives(items)
        return None if items is None else from_lengths(items, lengths, nulls(column))
    if column.type in (_TYPES[int], _TYPES[float]):
        values = to_numpy(column)
        if ((values >= EXACT) | (values <= -EXACT)).any():
            return None
    return column


def type_of(values: list[Any], before: pa.DataType) -> pa.DataType:
    """The type of these values, with what was known `before`. ValueError if they have none."""
    if float in (kinds := set(map(type, values)) - {type(None)}):
        values = [value for value in values if not is_gap(value)]
        kinds = set(map(type, values))
    if kinds == {int, float} or (kinds == {int} and before == _TYPES[float]):
        return _TYPES[float]
    if len(kinds) > 1:
        raise ValueError("mixed types")
    if not kinds:
        return before
    if (kind := kinds.pop()) in _TYPES:
        return _TYPES[kind]
    values = list(filter(None, values))
    if kind is list:
        known = before.value_type if holds_lists(before) else _TYPES[str]
        item = type_of(list(chain.from_iterable(values)), known)
        if pa.types.is_struct(item) and {"label", "score"} <= {*item.names}:
            raise ValueError("the labels are names of columns")
        return pa.list_(item)
    fields = {field.name: field.type for field in before} if pa.types.is_struct(before) else {}
    keys = dict.fromkeys(chain.from_iterable(values))
    if len(keys) * len(values) > _SPARSE * sum(map(len, values)):
        raise ValueError("too sparse")
    for key in keys:
        fields[key] = type_of([row.get(key) for row in values], fields.get(key, pa.null()))
    if {"type", "values"} <= fields.keys():
        raise ValueError("a Spark vector is no object")
    return pa.struct(fields)


def is_sparse(kind: pa.DataType, objects: int, size: int) -> bool:
    """Whether this many objects, in `size` bytes, would be mostly gaps as columns."""
    return _fields(kind) * objects > _SPARSE * size // 4


def _fields(kind: pa.DataType) -> int:
    return 1 + sum(_fields(kind.field(at).type) for at in range(kind.num_fields))


def parsed_table(text: bytes, kind: pa.DataType, array: bool) -> pa.Table | None:
    """The rows, if they all have this type and Python would read them alike."""
    from pyarrow import json as arrow_json

    text = _as_lines(text) if array else text
    if b"N" in text:  # Python's missing number. In a string, the tab makes the run fail
        text = _NAN.sub(b"\tnull", text)
    # Only between rows can a line end in } and the next start with {.
    codes = np.frombuffer(text, np.uint8)
    ends = np.concatenate([[-1], np.flatnonzero(codes == ord("\n")), [len(text)]])
    if (codes[ends[1:] - 1] != ord("}")).any() or (codes[ends[:-1] + 1] != ord("{")).any():
        return None
    block = max(_THREAD_BYTES, _FIELD_BYTES * _fields(kind), int(np.diff(ends).max()) + 1)
    reading = arrow_json.ReadOptions(use_threads=threads() > 1, block_size=block)
    parsing = arrow_json.ParseOptions(pa.schema(kind), unexpected_field_behavior="error")
    try:
        table = arrow_json.read_json(pa.BufferReader(text), reading, parsing)
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    if len(table) != len(ends) - 1:
        return None
    table = table.combine_chunks()
    # Some versions also take Inf, -NaN, and whole numbers of any length.
    floats = [to_numpy(values) for column in table.columns for values in _floats(whole(column))]
    return table if np.isfinite(np.concatenate([[0.0], *floats])).all() else None


def _as_lines(items: bytes) -> bytes:
    """An array's items, one to a line. A wrong guess at where they part gives broken JSON."""
    items = items.replace(b"\n", b"\t")  # which is as wrong inside a string
    first = opening(items, 0)
    between = re.search(rb"\}[ \t]*,[ \t]*" + re.escape(first), items)
    return items.replace(between[0], b"}\n" + first) if between else items


def opening(text: bytes | bytearray, start: int) -> bytes:
    """How the row at `start` opens, as the others most likely do."""
    return bytes(found[0]) if (found := _OPENING.match(text, start)) else b""


def _floats(column: pa.Array) -> Iterator[pa.Array]:
    if (kind := column.type) == _TYPES[float]:
        yield column
    elif holds_lists(kind):
        yield from _floats(column.values)
    elif pa.types.is_struct(kind):
        yield from chain.from_iterable(map(_floats, column.flatten()))
