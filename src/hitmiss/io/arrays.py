"""Values given directly: lists, arrays, Series, frames and tensors. No library is imported."""

import array as packed
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from hitmiss.advice import keyword
from hitmiss.errors import InputError, listed, quoted
from hitmiss.io.cells import as_label
from hitmiss.io.formats.frames import converted
from hitmiss.io.formats.records import fields_in, has_fields
from hitmiss.io.formats.values import (
    fixed_width_texts,
    from_array,
    from_tensor,
    from_values,
    recurring_texts,
    standard_floats,
)
from hitmiss.io.inputs import Column, Input, InputBatch
from hitmiss.io.names import is_counted_from_zero

_CHUNK_ROWS = 2**20
_CHUNK_CELLS = 2**23


class ArrayInput(Input):
    """One argument. A bare array is a single column, called by the argument's name."""

    def __init__(self, key: str, values: Any, tabular: bool = False) -> None:
        """With `tabular`, a dict or a list of dicts is columns."""
        super().__init__(key)
        self.name = key
        if type(values) is not np.ndarray and isinstance(values, Iterator):
            values = list(values)
        if type(values) is np.ndarray and values.dtype.names is None:
            self.named, self._cells = False, {key: self._column(values)}
        else:
            self.named, self._cells = self._columns(values, tabular)
        self.columns = tuple(self._cells)
        lengths = {name: _length(column) for name, column in self._cells.items()}
        self.rows = max(lengths.values(), default=0)
        if not self.rows:
            raise InputError(f"there are no rows in {key}.")
        for name, length in lengths.items():
            if length != self.rows:
                raise InputError(
                    f"{quoted(name)} of {key} has {length:,} values, but another column has "
                    f"{self.rows:,}.\nEach needs one value for each row."
                )

    @cached_property
    def head(self) -> InputBatch:
        return InputBatch(self.name, "position", self._cells, self.rows, int, 1.0)

    def batches(
        self, columns: Sequence[str], numeric: Collection[str] = ()
    ) -> Iterator[InputBatch]:
        width = sum(getattr(column, "shape", (0, 1))[1] for column in self._cells.values())
        size = max(1, min(_CHUNK_ROWS, _CHUNK_CELLS // max(width, 1)))
        for start in range(0, self.rows, size):
            yield self.head.cut(start, min(start + size, self.rows))

    def _columns(self, values: Any, tabular: bool) -> tuple[bool, dict[str, Column]]:
        if tabular and isinstance(values, list | tuple) and values and has_fields(values[0]):
            rows = [fields_in(row) or {} for row in values]
            keys = dict.fromkeys(key for row in rows for key in row)
            values = {key: [row.get(key) for row in rows] for key in keys}
        pairs = _named_columns(values, tabular)
        if pairs is None:
            # A Series called 0 is a frame's first column, which need not be class 0.
            name = getattr(values, "name", None)
            name = as_label(name) if isinstance(name, str) else ""
            return bool(name), {name or self.key: self._column(values)}
        names = [as_label(name) for name, _ in pairs]
        if len(set(names)) < len(names):
            twice = dict.fromkeys(name for name in names if names.count(name) > 1)
            raise InputError(f"{self.key} has two columns called {listed(twice)}.\nRename one.")
        columns = {name: self._column(cell) for name, (_, cell) in zip(names, pairs, strict=True)}
        for name, column in columns.items():
            if not isinstance(column, pa.Array):
                raise InputError(
                    f"{quoted(name)} of {self.key} has {column.shape[1]} values for each row.\n"
                    "A named column needs one value for each row."
                )
        heading = getattr(values, "columns", None)
        by_default = type(heading).__name__ == "RangeIndex" or names[:1] == ["column_0"]
        return not (by_default and is_counted_from_zero(names)), columns

    def _column(self, values: Any) -> Column:
        if type(values) is not np.ndarray:
            if hasattr(values, "tocsr"):
                return values.tocsr()
            values = _plain(values, self.key)
        if isinstance(values, np.ndarray):
            if values.ndim == 2 and values.shape[1] == 1:
                values = values[:, 0]
            if values.ndim not in (1, 2) or 0 in values.shape[1:] or values.dtype.kind == "c":
                raise InputError(
                    f"{self.key} is a {values.dtype} array of shape {values.shape}.\n"
                    "It needs a row for each prediction, with one value or one for each class."
                )
            if values.dtype.kind in "biuf" and not np.ma.isMaskedArray(values):
                return values if values.ndim == 2 else from_array(values)
            if values.dtype.kind in "US" and values.ndim == 1:
                return fixed_width_texts(values)
        if not isinstance(values, list) and str(getattr(values, "dtype", "")) != "object":
            return converted(values)
        values = values if isinstance(values, list) else list(values.tolist())
        first = values[0] if values else None
        if isinstance(first, Mapping):
            raise InputError(
                f"{self.key} holds dicts, such as {quoted(str(first))}.\n"
                "Pass one field of each, as in [row['label'] for row in rows]."
            )
        self.has_sets |= isinstance(first, Set)
        coded = recurring_texts(values)
        return from_values(values) if coded is None else coded


def label_probabilities(scores: Any) -> Any:
    """A multilabel `predict_proba`, which lists a (rows, 2) array for each label, as one matrix."""
    if not isinstance(scores, list | tuple) or not scores or getattr(scores[0], "ndim", 0) != 2:
        return scores
    shapes = {np.shape(array) for array in scores}
    rows = len(scores[0])
    if rows < 2 or not shapes <= {(rows, 1), (rows, 2)} or (rows, 2) not in shapes:
        return scores
    for at, array in enumerate(scores):
        if array.shape[1] == 1:
            raise InputError(
                f"{keyword('score')}[{at}] has one column, since that label never varied in "
                "training, and does not say whether it was 0 or 1.\nUse evaluate_model, which asks "
                "the estimator, or pass a matrix with a column for each label."
            )
    return np.stack([np.asarray(array)[:, 1] for array in scores], axis=1)


def _length(column: Column) -> int:
    return len(column) if isinstance(column, pa.Array) else int(column.shape[0])


def _named_columns(values: Any, tabular: bool) -> list[tuple[Any, Any]] | None:
    if isinstance(values, pa.Table | pa.RecordBatch):
        return list(zip(values.column_names, values.columns, strict=True))
    if hasattr(values, "get_columns"):  # Polars
        return [(column.name, column) for column in values.get_columns()]
    if (tabular and isinstance(values, Mapping)) or hasattr(values, "itertuples"):
        return list(values.items())
    if isinstance(values, np.ndarray) and values.dtype.names:
        return [(name, values[name]) for name in values.dtype.names]
    return None


def _plain(values: Any, name: str) -> Any:
    """A list, a NumPy array, or a column of a frame library."""
    if isinstance(values, str | bytes):
        raise InputError(
            f"{name} is the text {quoted(as_label(values))}, but there is no data to take such "
            "a column from.\nPass data=, or the values themselves."
        )
    if isinstance(values, Mapping | set | frozenset):
        raise InputError(
            f"{name} is a {type(values).__name__}, which does not say which value belongs to "
            "which row.\nPass a list or an array, in the order of the rows."
        )
    if hasattr(values, "detach"):
        return from_tensor(values)
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, np.ndarray):
        return values if np.ma.isMaskedArray(values) else np.asarray(values)
    if hasattr(values, "isna") and not hasattr(values, "array"):  # a bare pandas array
        return sys.modules["pandas"].Series(values)
    if hasattr(values, "isna") or hasattr(values, "to_arrow"):
        return values
    if hasattr(values, "__array__"):
        return standard_floats(np.asarray(values))
    if not isinstance(values, Iterable):
        raise InputError(
            f"{name} is a single {type(values).__name__}.\n"
            "Pass a list or an array with one value for each row."
        )
    items = values if isinstance(values, list) else list(values)
    if items and type(items[0]) is int:
        with suppress(TypeError, OverflowError):  # some item is no 64-bit integer
            return np.frombuffer(packed.array("q", items), np.int64)
    return items
