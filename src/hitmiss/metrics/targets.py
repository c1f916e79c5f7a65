"""Read true or predicted labels from whatever holds them."""

from copy import copy
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from hitmiss.counting.blocks import row_blocks
from hitmiss.counting.labels import Array, Labels, factorize, of_keys, of_numbers, of_sortable
from hitmiss.errors import InputError, counted
from hitmiss.formulas.arrays import Bools, Ints
from hitmiss.metrics.arguments import as_array, as_numbers, finite_extent, is_sparse
from hitmiss.metrics.columns import coded_text, small_integers
from hitmiss.metrics.problems import ArgumentError

EXACT_FLOATS = 1 << 53


@dataclass(frozen=True)
class Indicators:
    """A multilabel target: a dense or CSR matrix of two whole numbers, a column to a label."""

    name: str
    matrix: Any
    low: float
    high: float

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def width(self) -> int:
        return int(self.matrix.shape[1])

    def marks(self, block: slice = slice(None)) -> Any:
        """Where a row has a label, dense or sparse as the matrix is."""
        if self.low != self.high and not self.low <= 0 < self.high:
            raise InputError(
                f"{self.name} is a matrix of {self.low:g} and {self.high:g}, so it does not show "
                "which labels a row has.\nUse 1 where a row has the label, and 0 where it has not."
            )
        if is_sparse(self.matrix):
            rows = self.matrix if block == slice(None) else self.matrix[block]
            return with_entries(rows, rows.data > 0)
        return self.matrix[block] > 0

    def refusal(self) -> InputError:
        return InputError(
            f"{self.name} is a multilabel matrix, and this metric needs one label for each row.\n"
            "Score each column on its own; or, if the rows are one-hot, pass argmax(axis=1)."
        )


def with_entries(matrix: Any, entries: Array) -> Any:
    """A CSR matrix with other values in the same places. It shares the arrays of those places."""
    other = copy(matrix)
    other.data = entries
    return other


def unpack(name: str, value: Any) -> Array | Labels | Indicators:
    """A column of labels, or a matrix of them. A column of numbers is left unread, for speed."""
    if type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in "biuf" and len(value):
        return value
    if is_sparse(value):
        return _indicators(name, value)
    if hasattr(type(value), "iloc") and value.shape[1:] == (1,):
        value = value.iloc[:, 0]
    typed = isinstance(value, (list, tuple))
    if typed and len(value):
        if isinstance(value[0], str):
            return _objects(name, value, typed)
        if (small := small_integers(value)) is not None:
            return small
    elif (categories := _categories(name, value)) is not None:
        return categories
    elif (coded := coded_text(value)) is not None:
        _check_none_missing(name, *coded)
        return of_keys(coded[0], np.array(coded[1], dtype=object), tight=True)
    array = as_array(name, value)
    if not array.size:
        raise InputError(f"{name} is empty.\nGive at least one row.")
    if array.shape[1:] not in ((), (1,)):
        return _indicators(name, array)
    if typed and (array.dtype.kind == "U" or _lost_digits(array)):
        array = np.array(value, dtype=object)  # NumPy has turned NaN into text, or rounded ids
    array = array.reshape(-1)
    if array.dtype.kind in "biuf":
        return _nullable(array) if _is_nullable(value) else array
    if array.dtype.kind in "OT":
        return _objects(name, array, typed)
    if array.dtype.kind == "U":
        labels = of_sortable(array)
        return replace(labels, classes=labels.classes.astype(object))
    if array.dtype.kind in "Mm":
        _check_present(name, np.isnat(array))
        return of_sortable(array)
    raise ArgumentError(
        f"{name} holds {array.dtype.name} values, which cannot be labels.\n"
        "Give whole numbers, booleans or strings."
    )


def encoded(name: str, column: Array | Labels) -> Labels:
    if isinstance(column, Labels):
        return column
    low, high = finite_extent(name, column)
    _check_whole(name, column, low, high)
    return of_numbers(column, int(low), int(high))


def read_truth(y_true: Any) -> Labels | Indicators:
    """The truth that scores are judged against, with just the classes that occur."""
    truth = unpack("y_true", as_array("y_true", y_true) if is_sparse(y_true) else y_true)
    return truth if isinstance(truth, Indicators) else encoded("y_true", truth).tightened()


def read_one_label_each(y_true: Any) -> Labels:
    truth = read_truth(y_true)
    if isinstance(truth, Indicators):
        raise truth.refusal()
    return truth


def _lost_digits(array: Array) -> bool:
    return array.dtype == np.float64 and bool(EXACT_FLOATS <= np.abs(array).max() <= 2.0**64)


def _is_nullable(value: Any) -> bool:
    dtype = getattr(value, "dtype", None)
    return (
        hasattr(dtype, "na_value") and hasattr(dtype, "numpy_dtype") and value.dtype.kind in "biu"
    )


def _nullable(array: Array) -> Array | Labels:
    """scikit-learn names the classes of pandas' nullable columns as floats: '1.0', never '1'."""
    if array.dtype.kind == "f":  # some rows are missing
        return array
    labels = encoded("labels", array)
    if max(abs(int(end)) for end in labels.classes[[0, -1]]) > EXACT_FLOATS:
        return labels
    return replace(labels, classes=labels.classes.astype(np.float64))


def _categories(name: str, value: Any) -> Labels | None:
    """A pandas categorical, whose codes serve as they are."""
    if not hasattr(getattr(value, "dtype", None), "categories") or not hasattr(value, "isna"):
        return None
    column = getattr(value, "array", value)
    keys, values = column.codes, np.asarray(column.categories)
    if keys.min(initial=0) < 0:
        _check_present(name, keys < 0)
    if not len(keys) or not (values.dtype.kind in "biu" or all(isinstance(v, str) for v in values)):
        return None  # read as plain values, where only the categories in use have to be labels
    # scikit-learn names boolean categories '0.0' and '1.0', as it does those of `_nullable`.
    return of_keys(keys, values.astype(float) if values.dtype == bool else values, tight=False)


def _objects(name: str, column: Any, typed: bool) -> Labels:
    """Python objects. In a list, though not in an array, numbers beside text are read as text."""
    try:
        keys, values = factorize(column)
    except TypeError:
        raise InputError(
            f"{name} holds lists or other collections.\n"
            "For sets of labels, give a matrix with one 0/1 column for each label."
        ) from None
    _check_none_missing(name, keys, values)
    text = [isinstance(value, str) for value in values]
    if not all(text):
        if typed and any(text) and all(isinstance(v, (str, Real, np.bool_)) for v in values):
            # Row by row, since 1, 1.0 and True are one key and three texts.
            keys, values = factorize([v if isinstance(v, str) else str(v) for v in column])
        elif not typed or not all(_is_whole(value) for value in values):
            kinds = ", ".join(sorted({type(value).__name__ for value in values}))
            raise ArgumentError(
                f"{name} holds Python objects ({kinds}) that are not all strings.\n"
                "Convert the labels to one type, as with astype(int) or astype(str)."
            )
    return of_keys(keys, np.array(values, dtype=object), tight=True)


def _is_whole(value: object) -> bool:
    return isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _check_none_missing(name: str, keys: Ints, values: list[Any]) -> None:
    missing = [not isinstance(value, str) and _is_missing(value) for value in values]
    if any(missing):
        _check_present(name, np.array(missing)[keys])


def _check_present(name: str, missing: Bools) -> None:
    rows: Ints = np.flatnonzero(missing)
    if len(rows):
        raise ArgumentError(
            f"{name} has no label in {counted(len(rows), 'row')} (first: index {rows[0]}).\n"
            "Fill those rows in, or leave them out of every argument."
        )


def _check_whole(name: str, numbers: Array, low: float, high: float) -> None:
    if numbers.dtype.kind != "f":
        return
    fractions = (np.rint(numbers[block]) != numbers[block] for block in row_blocks(numbers.shape))
    if max(high, -low) >= 2.0**63 or any(block.any() for block in fractions):
        raise InputError(
            f"{name} holds continuous values, where labels are needed.\n"
            "Turn scores into labels first, with a threshold or argmax."
        )


def _indicators(name: str, matrix: Any) -> Indicators:
    if matrix.ndim != 2 or matrix.shape[1] < 2 or not matrix.shape[0]:
        raise ArgumentError(
            f"{name} is a matrix of shape {matrix.shape}.\n"
            "Give a dense column of labels, or a matrix with a 0/1 column for each of several."
        )
    if is_sparse(matrix):
        if not (matrix := matrix.tocsr()).has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        full = matrix.nnz == matrix.shape[0] * matrix.shape[1]
        entries = matrix.data if full else np.append(matrix.data, np.zeros(1, matrix.dtype))
    else:
        if matrix.dtype.kind == "O" and not any(isinstance(entry, str) for entry in matrix[0]):
            matrix = as_numbers(name, matrix)  # a frame of nullable or mixed columns
        entries = matrix
    if entries.dtype.kind in "biuf":
        low, high = finite_extent(name, entries)
        _check_whole(name, entries, low, high)
        if high - low < 2 or not ((entries != low) & (entries != high)).any():
            return Indicators(name, matrix, low, high)
    raise InputError(
        f"{name} has several columns, and they are not all 0 or 1.\n"
        "Score each column on its own, or give a matrix with one 0/1 column for each label."
    )
