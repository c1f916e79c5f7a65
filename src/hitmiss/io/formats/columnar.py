"""Tables whose columns have types: what Parquet, Arrow, NumPy and frames share."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hitmiss.errors import InputError
from hitmiss.io.formats import limits
from hitmiss.io.formats.arrowtypes import field_type, pieces
from hitmiss.io.formats.base import LazyColumns, counting_from
from hitmiss.io.formats.files import reading
from hitmiss.io.formats.marks import TypedTable
from hitmiss.io.formats.nested import Leaf, leaves
from hitmiss.io.formats.values import from_array
from hitmiss.io.table import HEAD_ROWS, Batch

# Given the places of some columns and a number of rows: those columns, about that many at a time.
Scan = Callable[[Sequence[int], int], Iterator[Sequence[pa.Array]]]

_BATCH_ROWS = 2**18
BATCH_BYTES = 2**26
_BATCH_CELLS = 2**22


class ColumnarTable(TypedTable):
    """`fields` has each top-level column's name and type; None for a type that is not nested.
    `preview` is a cheaper way to the first rows than `scan`, if there is one."""

    def __init__(
        self,
        name: str,
        fields: Sequence[tuple[str, pa.DataType | None]],
        scan: Scan,
        rows: int | None,
        named: bool = True,
        preview: Scan | None = None,
    ) -> None:
        limits.check_columns(len(fields), name)
        self._scan = scan
        self._rows = rows
        self._types = [kind for _, kind in fields]
        self._preview = preview or scan
        self._samples: dict[int, pa.ChunkedArray] = {}
        self._leaves = [
            (top, leaf)
            for top, (heading, kind) in enumerate(fields)
            for leaf in leaves(
                Leaf((heading,)), kind or pa.null(), partial(self._sample, top), name
            )
        ]
        if not self._leaves:
            raise InputError(f"{name} is empty: it has no columns and no rows.")
        headings = [".".join(leaf.path) for _, leaf in self._leaves]
        super().__init__(name, "row", headings if named else len(headings))

    def head(self) -> Batch:
        def column(name: str) -> pa.Array:
            top, leaf = self._leaves[self.place[name]]
            return leaf.take(self._sample(top))

        rows = len(self._sample(0)) if self._rows is None else min(self._rows, HEAD_ROWS)
        return Batch(LazyColumns(self.columns, column), rows, counting_from(1))

    def _batches(self, columns: Sequence[str]) -> Iterator[Batch]:
        wanted = {name: self._leaves[self.place[name]] for name in columns}
        tops = sorted({top for top, _ in wanted.values()}) or [0]
        cells = sum(self._cells_per_row(top) for top in tops)
        first = 1
        for arrays in self._scan(tops, max(1, min(_BATCH_ROWS, _BATCH_CELLS // cells))):
            if rows := len(arrays[0]):
                read = dict(zip(tops, arrays, strict=True))
                taken = {name: leaf.take(read[top]) for name, (top, leaf) in wanted.items()}
                yield Batch(taken, rows, counting_from(first), rows / (self._rows or np.inf))
                first += rows

    def _sample(self, top: int) -> pa.ChunkedArray:
        """A column's first rows. A wide file is not opened again for each of its columns."""
        if top not in self._samples:
            width = len(self._types)
            tops = range(top, min(top + 1 + width // 16, width))
            found: list[list[pa.Array]] = [[] for _ in tops]
            for arrays in self._preview(tops, HEAD_ROWS):
                for parts, array in zip(found, arrays, strict=True):
                    parts += pieces(array)
                if sum(map(len, found[0])) >= HEAD_ROWS:
                    break
            for at, parts in zip(tops, found, strict=True):
                kind = self._types[at] or pa.string()
                empty = pa.nulls(0, getattr(kind, "storage_type", kind))
                self._samples[at] = pa.chunked_array(parts or [empty])[:HEAD_ROWS]
        return self._samples[top]

    def _cells_per_row(self, top: int) -> int:
        kind = self._types[top]
        if kind is None or not pa.types.is_nested(kind):
            return 1
        sample = self._sample(top)
        return max(1, int(sample.nbytes) // (8 * len(sample) + 1))


def schema_fields(schema: pa.Schema) -> list[tuple[str, pa.DataType | None]]:
    return [(field.name, field_type(field)) for field in schema]


def sliced(columns: Sequence[pa.Array | pa.ChunkedArray], size: int) -> Iterator[list[pa.Array]]:
    """Columns of one length, `size` rows at a time."""
    for start in range(0, len(columns[0]), size):
        yield [column[start : start + size] for column in columns]


def array_table(name: str, load: Callable[[], NDArray[Any]]) -> ColumnarTable:
    """A vector, a matrix or a structured array. Each slice calls `load` again, so that a mapped
    file's pages do not pile up in memory."""
    shape, names = load().shape, load().dtype.names
    if len(shape) not in ((1,) if names else (1, 2)):
        raise InputError(
            f"{name} is an array of shape {shape}.\n"
            "It needs a row for each prediction, with one value or one for each class."
        )
    width = shape[1] if len(shape) == 2 else 1
    limits.check_columns(width, name)
    if not (itemsize := load().dtype.itemsize):
        raise InputError(f"{name} is an array of values that are 0 bytes long, so it is empty.")
    limits.check_unpacked(itemsize, limits.ROW_BYTES, "values", name, limits.NARROWER)

    def scan(tops: Sequence[int], size: int) -> Iterator[Sequence[pa.Array]]:
        size = min(size, max(1, BATCH_BYTES // (itemsize * (1 if names else len(tops)))))
        for start in range(0, shape[0], size):
            rows = load()[start : start + size]
            with reading(name, "array", SystemError):
                columns = [rows[names[t]] if names else rows.reshape(-1, width)[:, t] for t in tops]
                arrays = [from_array(np.array(column, subok=True)) for column in columns]
                for array in arrays:
                    array.validate(full=True)
            yield arrays

    fields = [(heading, None) for heading in names or [""] * width]
    return ColumnarTable(name, fields, scan, shape[0], named=bool(names))
