"""Arrow to NumPy and back through raw buffers.

`pa.array`, `pa.scalar` and `Array.to_numpy` import pandas whenever it is installed, which takes
longer than a whole report on a small file.
"""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """Numbers (a read-only view) or booleans. Null slots hold anything: see `nulls`."""
    kind = array.type
    if pa.types.is_boolean(kind):
        return _bits(array, 1)
    letter = "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
    dtype = np.dtype(f"{letter}{kind.byte_width}")
    if not len(array):
        return np.empty(0, dtype)
    values = np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
    values.flags.writeable = False
    return values


def nulls(array: pa.Array) -> NDArray[np.bool_]:
    """Which slots are null."""
    if array.null_count in (0, len(array)):
        return np.full(len(array), array.null_count > 0)
    return ~_bits(array, 0)


def from_numpy(values: NDArray[Any], missing: NDArray[np.bool_] | None = None) -> pa.Array:
    """A one-dimensional array of numbers or booleans, null where `missing`."""
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [_validity(missing), pa.py_buffer(data)]
    )


def from_texts(texts: Sequence[str | None]) -> pa.Array:
    """A string array, null for None."""
    missing, filled = None, cast(Sequence[str], texts)
    try:
        joined = "".join(filled)
    except TypeError:
        missing, filled = np.array([t is None for t in texts], bool), [t or "" for t in texts]
        joined = "".join(filled)
    # In ASCII, a text is as long as its bytes.
    sized = filled if joined.isascii() else [t.encode(errors="backslashreplace") for t in filled]
    offsets = _offsets(np.fromiter(map(len, sized), np.int64, len(sized)))
    buffers = [_validity(missing), offsets, pa.py_buffer(joined.encode(errors="backslashreplace"))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def from_lengths(
    items: pa.Array, lengths: NDArray[np.int64], missing: NDArray[np.bool_] | None = None
) -> pa.Array:
    """A list array whose rows take `lengths` of `items` in turn."""
    buffers = [_validity(missing), _offsets(lengths)]
    return pa.Array.from_buffers(pa.large_list(items.type), len(lengths), buffers, children=[items])


def unpacked(lists: pa.Array) -> tuple[pa.Array, NDArray[np.int64]]:
    """The items of a list array end to end, and how many each row has (0 for a null)."""
    lengths = to_numpy(lists.value_lengths()).astype(np.int64)
    return lists.flatten(), np.where(nulls(lists), 0, lengths)


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column in one piece."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    if column.type == pa.string() and column.nbytes >= 2**31:  # past what its offsets can hold
        column = column.cast(pa.large_string())
    if pa.types.is_dictionary(column.type) and column.num_chunks:
        column = pa.chunked_array(list(map(wide_indices, column.chunks)))
    return column.combine_chunks()


def wide_indices(array: pa.Array) -> pa.Array:
    """A dictionary array with room for the values of others that it may be joined to."""
    kind = array.type
    if not pa.types.is_dictionary(kind) or kind.index_type == pa.int32():
        return array
    indices = from_numpy(to_numpy(array.indices).astype(np.int32), nulls(array.indices))
    return pa.DictionaryArray.from_arrays(
        indices, array.dictionary, ordered=kind.ordered, safe=False
    )


def holds_lists(kind: pa.DataType) -> bool:
    """Whether this is any of Arrow's list types."""
    lists = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
    return isinstance(kind, (*lists, pa.ListViewType, pa.LargeListViewType))


def _bits(array: pa.Array, buffer: int) -> NDArray[np.bool_]:
    if not len(array):
        return np.empty(0, bool)
    first, skip = divmod(array.offset, 8)
    packed = np.frombuffer(array.buffers()[buffer], np.uint8, offset=first)
    return np.unpackbits(packed, count=skip + len(array), bitorder="little")[skip:].view(bool)


def _validity(missing: NDArray[np.bool_] | None) -> pa.Buffer | None:
    return None if missing is None else pa.py_buffer(np.packbits(~missing, bitorder="little"))


def _offsets(lengths: NDArray[np.int64]) -> pa.Buffer:
    return pa.py_buffer(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))
