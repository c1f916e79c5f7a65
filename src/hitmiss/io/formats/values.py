"""Python and NumPy values as Arrow columns, whatever types they mix."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from operator import length_hint
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hitmiss.counting.labels import factorize
from hitmiss.io.buffers import from_lengths, from_numpy, from_texts
from hitmiss.io.cells import label_text, merged
from hitmiss.io.numerals import widened

EXACT = 2**53  # whole numbers up to here survive as floats
# Floats that NumPy lacks: the bits in their significands, and the decimals that those can hold.
_NARROW = {"bfloat16": (8, 2), "float8_e4m3": (4, 1), "float8_e5m2": (3, 1), "float8": (4, 1)}
_LONG_TEXT = 1024
_MANY = 1024  # values, from which it pays to look for repeats
VECTOR_FIELDS = ("type", "size", "indices", "values")


def from_array(values: NDArray[Any]) -> pa.Array:
    """A vector as a column, or a matrix as a column of lists."""
    values = standard_floats(values)
    if values.ndim > 1:
        items = from_array(values.reshape(len(values) * values.shape[1], *values.shape[2:]))
        return from_lengths(items, np.full(len(values), values.shape[1]))
    if np.ma.isMaskedArray(values):
        return from_values(values.tolist())
    if values.dtype.kind == "m":
        spans = values.astype("m8[us]").tolist()
        return from_texts([None if span is None else str(span) for span in spans])
    if values.dtype.kind == "M":
        return from_texts([None if text == "NaT" else text for text in values.astype(str).tolist()])
    if values.dtype.kind in "biuf":
        return from_numpy(values.astype(np.float64) if values.dtype.itemsize > 8 else values)
    if values.dtype.kind in "US" and values.itemsize and len(values) >= _MANY:
        return fixed_width_texts(values)
    return from_values(values.tolist())


def fixed_width_texts(values: NDArray[Any]) -> pa.Array:
    """NumPy strings, hashed as runs of bytes so that none becomes a Python object twice."""
    if not values.itemsize:
        return from_values(values.tolist())
    raw = pa.py_buffer(np.ascontiguousarray(values).view(np.uint8))
    coded = pa.Array.from_buffers(pa.binary(values.itemsize), len(values), [None, raw])
    coded = coded.dictionary_encode()
    distinct = np.frombuffer(coded.dictionary.buffers()[1], values.dtype, len(coded.dictionary))
    texts = [text if type(text) is str else label_text(text) for text in distinct.tolist()]
    return pa.DictionaryArray.from_arrays(coded.indices, from_texts(texts), safe=False)


def from_tensor(tensor: Any) -> NDArray[Any]:
    """A PyTorch tensor's values. NumPy has neither bfloat16 nor the 8-bit floats."""
    tensor = tensor.detach().cpu()
    if getattr(tensor, "is_sparse", False) or getattr(tensor, "is_sparse_csr", False):
        tensor = tensor.to_dense()
    if narrow := _narrow(tensor.dtype):
        return _rounded(np.asarray(tensor.float()), *narrow)
    return np.asarray(tensor)


def standard_floats(values: NDArray[Any]) -> NDArray[Any]:
    """The narrow floats of JAX and TensorFlow as float32, and any other array as it is."""
    narrow = None if values.dtype.names else _narrow(values.dtype)
    return _rounded(values.astype(np.float32), *narrow) if narrow else values


def _narrow(dtype: Any) -> tuple[int, int] | None:
    name = str(dtype)
    return next((form for kind, form in _NARROW.items() if kind in name), None)


def _rounded(values: NDArray[Any], bits: int, decimals: int) -> NDArray[Any]:
    """With bfloat16's 0.7, which is 0.699..., as 0.7, so that it meets a threshold of 0.7.

    Each value stays within its own rounding interval, so order and ties are kept.
    """
    with np.errstate(invalid="ignore", over="ignore"):
        short = np.round(values.astype(np.float64), decimals)
        fraction, exponent = np.frexp(short)
        stored = np.ldexp(np.rint(fraction * 2**bits), exponent - bits)
        return np.where(stored == values, short, values).astype(np.float32)


def from_values(values: Sequence[Any], depth: int = 0) -> pa.Array:
    """Numbers as numbers and lists as lists. Any other mixture becomes text."""
    if len(values) >= _MANY and (coded := recurring_texts(values)) is not None:
        short = depth and coded.dictionary.nbytes < _LONG_TEXT * len(coded.dictionary)
        return coded.dictionary_decode() if short else coded
    kinds = set(map(type, values))
    if not kinds <= {str, int, float, bool, list, type(None)}:
        values = [_plain(value) for value in values]
        kinds = set(map(type, values))
    gaps = type(None) in kinds
    kinds.discard(type(None))
    if kinds <= {str}:
        return _texts(values)
    if list in kinds and depth < 2:  # [[0.2, 0.8]] is a batch of one; anything deeper is text
        values = (
            [None if value != value else value for value in values] if float in kinds else values
        )
        if kinds == {list} or all(value is None or type(value) is list for value in values):
            return _lists(values, depth)
    if kinds in ({bool}, {int}, {float}, {int, float}):
        missing = np.array([value is None for value in values]) if gaps else None
        filled = [value or False for value in values] if gaps else values
        dtype = np.float64 if float in kinds else np.int64 if int in kinds else np.bool_
        with suppress(OverflowError):
            numbers: NDArray[Any] = np.fromiter(filled, dtype, len(filled))
            large = np.flatnonzero((numbers >= EXACT) | (numbers <= -EXACT)) if int in kinds else ()
            if not any(type(filled[int(at)]) is int for at in large):
                return from_numpy(numbers, missing)
    if depth and dict in kinds:  # a path may lead into these
        values = [_as_json(value) if type(value) is dict else value for value in values]
    return from_texts([value if type(value) is str else label_text(value) for value in values])


def _as_json(fields: dict[Any, Any]) -> str:
    def plain(value: Any) -> Any:
        return str(value) if (made := _plain(value)) is value else made

    return json.dumps(fields, ensure_ascii=False, skipkeys=True, default=plain)


def _texts(values: Sequence[str | None]) -> pa.Array:
    """A long text that many rows share is not copied for each of them."""
    sample = values[::64]
    if len(sample) < 4 or sum(len(text or "") for text in sample) < _LONG_TEXT * len(sample):
        return from_texts(values)
    codes, distinct = merged(np.arange(len(values), dtype=np.int32), values)
    return from_texts(distinct).dictionary_encode().take(from_numpy(codes))


def is_dense_vector(value: dict[Any, Any]) -> bool:
    """Whether this is a Spark ML vector, as JSON and pandas hold it."""
    keys = value.keys()
    return "values" in keys and str(value.get("type")) == "1" and keys <= {*VECTOR_FIELDS}


def recurring_texts(values: Sequence[Any]) -> pa.Array | None:
    """Strings that mostly repeat, as labels do, with any gaps. Only distinct ones are encoded."""
    sample = values[:: 1 + len(values) // _MANY]
    if str not in map(type, sample[:8]):
        return None
    try:
        if len(set(sample)) > max(255, 0.9 * len(sample)):
            return None
        codes, distinct = factorize(values)
    except TypeError:  # some value is a list or a dict
        return None
    gaps = np.array([type(text) is not str for text in distinct])
    if not all(is_gap(distinct[at]) for at in np.flatnonzero(gaps)):
        return None
    texts, missing = from_texts([text for text in distinct if type(text) is str]), None
    if gaps.any():
        codes, missing = np.maximum(np.cumsum(~gaps) - 1, 0)[codes], gaps[codes]
    indices = from_numpy(codes.astype(np.int32), missing)
    return pa.DictionaryArray.from_arrays(indices, texts, safe=False)


def is_gap(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def _lists(rows: Sequence[list[Any] | None], depth: int) -> pa.Array:
    items = from_values(list(chain.from_iterable(filter(None, rows))), depth + 1)
    lengths = np.fromiter(map(length_hint, rows), np.int64, len(rows))  # 0 for None
    return from_lengths(
        items, lengths, np.array([r is None for r in rows]) if None in rows else None
    )


def _plain(value: Any) -> Any:
    """A NumPy, pandas or tensor value as the built-in that it stands for."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if type(value) is dict and is_dense_vector(value):
        value = value["values"]
    if hasattr(value, "detach"):
        value = from_tensor(value)[()]
    elif hasattr(value, "numpy"):  # TensorFlow's
        value = np.asarray(value)[()]
    if isinstance(value, np.generic | np.ndarray) and _narrow(value.dtype):
        value = standard_floats(np.asarray(value))[()]
    if isinstance(value, np.float32 | np.float16):
        return float(str(value))
    if hasattr(value, "toArray"):  # a Spark vector
        value = value.toArray()
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return widened(value).tolist()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if isinstance(value, tuple) else value
