"""Tables that are already in memory. Each kind is known by its looks, without an import."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any

import numpy as np
import pyarrow as pa

from hitmiss.errors import InputError, quoted
from hitmiss.io.buffers import from_numpy
from hitmiss.io.formats import limits
from hitmiss.io.formats.arrowtypes import from_polars, plain
from hitmiss.io.formats.columnar import ColumnarTable, Scan, array_table, schema_fields, sliced
from hitmiss.io.formats.records import RecordTable, any_has_fields, fields_of
from hitmiss.io.formats.streams import FramesTable, SpooledFrames, rereadable
from hitmiss.io.formats.values import from_array, from_tensor, from_values
from hitmiss.io.table import HEAD_ROWS, Table

NAME = "the data"


def frame_table(data: Any) -> Table:
    """A pandas, Polars or Arrow frame, a dict of columns, a list of records or an array."""
    if isinstance(data := rereadable(data), SpooledFrames):
        return FramesTable(data, frame_table)
    library = type(data).__module__.partition(".")[0]
    if hasattr(type(data), "to_delayed") or hasattr(type(data), "mapInArrow"):
        raise InputError(
            "this needs its rows on one machine, and they are in a Dask or Spark collection.\n"
            "Pass a sample as a pandas frame. Functions that evaluate predictions take one whole "
            "DataFrame as data."
        )
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _pandas_table(data)
    if library == "polars" and hasattr(data, "collect_schema"):
        return _polars_table(_run_once(data).lazy())
    if isinstance(data, Mapping):
        return columns_table(NAME, [(str(key), column) for key, column in data.items()])
    if isinstance(data, np.ndarray):
        return array_table(NAME, lambda: data)
    if isinstance(data, list | tuple):
        return RecordTable.of(NAME, data)
    if library == "datasets" and hasattr(data, "with_format"):
        data = data.with_format("arrow")[:]
    if hasattr(data, "__arrow_c_stream__") and not (
        hasattr(data, "dtype") or isinstance(data, pa.ChunkedArray)
    ):
        # A stream can be read only once.
        table = (
            data
            if isinstance(data, pa.Table)
            else pa.RecordBatchReader.from_stream(data).read_all()
        )
        return ColumnarTable(NAME, schema_fields(table.schema), _scanner(table), table.num_rows)
    raise InputError(
        f"data is a {type(data).__name__}, which is not a table.\n"
        "Pass a path, a pandas, Polars or Arrow frame, a dict of columns or a list of dicts."
    )


def columns_table(name: str, columns: Sequence[tuple[str, Any]]) -> ColumnarTable:
    """Named sequences of one length."""
    limits.check_columns(len(columns), name)
    for heading, column in columns:
        if isinstance(column, str | bytes | Mapping | Set) or not _has_length(column):
            raise InputError(
                f"{quoted(heading)} of {name} is a {type(column).__name__}, not a column.\n"
                "Give a list or an array with one value for each row."
            )
        if len(column) != len(columns[0][1]):
            raise InputError(
                f"The columns of {name} differ in length: {quoted(columns[0][0])} has "
                f"{len(columns[0][1]):,} values and {quoted(heading)} has {len(column):,}."
            )
    rows = len(columns[0][1]) if columns else 0
    columns = [
        (heading, list(c) if isinstance(c, deque | ValuesView) else c) for heading, c in columns
    ]
    flat = [part for heading, column in columns for part in _flattened(name, heading, column)]

    def scan(tops: Sequence[int], size: int) -> Iterator[Sequence[pa.Array]]:
        for start in range(0, rows, size):
            yield [_as_arrow(_rows(flat[top][1], start, start + size)) for top in tops]

    return ColumnarTable(name, [(heading, _arrow_type(c)) for heading, c in flat], scan, rows)


def _pandas_table(frame: Any) -> ColumnarTable:
    def heading(label: Any) -> str:
        parts = label if isinstance(label, tuple) else (label,)
        return ".".join(str(part) for part in parts if part != "")

    columns = [(heading(label), column) for label, column in frame.items()]
    levels = [
        (str(label), frame.index.get_level_values(level))
        for level, label in enumerate(frame.index.names)
        if label is not None and label not in frame.columns
    ]
    return columns_table(NAME, columns + levels)


def _run_once(frame: Any) -> Any:
    """A query may give other rows, or another order, each time. A bare scan of a file does not,
    and stays lazy so that only the columns in use are read."""
    if not hasattr(frame, "explain") or re.match("(Parquet|Csv|Ipc|NDJson) SCAN", frame.explain()):
        return frame
    return frame.collect()


def _polars_table(frame: Any) -> ColumnarTable:
    import polars

    head = frame.head(HEAD_ROWS).collect()
    first = pa.Table.from_arrays(list(map(from_polars, head.get_columns())), head.columns)

    def scan(tops: Sequence[int], size: int) -> Iterator[Sequence[pa.Array]]:
        columns = frame.select(polars.nth(list(tops))).collect().get_columns()
        return sliced(list(map(from_polars, columns)), size)

    return ColumnarTable(NAME, schema_fields(first.schema), scan, None, preview=_scanner(first))


def _scanner(table: pa.Table) -> Scan:
    return lambda tops, size: sliced([table.column(top) for top in tops], size)


def _has_length(column: Any) -> bool:
    return hasattr(column, "__len__") and getattr(column, "ndim", 1) > 0


def _rows(column: Any, start: int, stop: int) -> Any:
    return getattr(column, "iloc", column)[start:stop]


def _flattened(name: str, heading: str, column: Any) -> list[tuple[str, Any]]:
    """A column of Python dicts as a column for each of their fields; any other as it is."""
    if _arrow_type(column) is not None or str(getattr(column, "dtype", "object")) != "object":
        return [(heading, column)]
    if not any_has_fields(list(_rows(column, 0, HEAD_ROWS))):
        return [(heading, column)]
    return fields_of(name, [{heading: cell} for cell in column])


def _arrow_type(column: Any) -> pa.DataType | None:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column.type
    return getattr(getattr(column, "dtype", None), "pyarrow_dtype", None)


def converted(column: Any) -> pa.Array:
    """Any library's column as an Arrow array of a type that `plain` gives."""
    return plain(_as_arrow(column))


def _as_arrow(column: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column
    if hasattr(column, "to_arrow"):  # Polars
        return from_polars(column)
    if hasattr(column, "isna") and not isinstance(column.dtype, np.dtype):  # pandas' own types
        if hasattr(column.dtype, "categories"):
            codes = np.asarray(column.array.codes)
            categories = converted(column.dtype.categories)
            indices, ordered = from_numpy(codes, codes < 0), bool(column.dtype.ordered)
            return pa.DictionaryArray.from_arrays(indices, categories, ordered=ordered)
        printed = column.dtype.name.startswith(("period", "interval"))
        if hasattr(column.array, "__arrow_array__") and not printed:
            return column.array.__arrow_array__()
        return from_values(list(column))  # intervals and periods read best as pandas prints them
    if hasattr(column, "detach"):
        column = from_tensor(column)
    if hasattr(column, "__array__"):
        return from_array(np.asanyarray(column))
    return from_values(list(column))
