"""Check options, weights and scores, and shape results."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, cast

import numpy as np

from hitmiss.counting.blocks import BLOCK, each, row_blocks
from hitmiss.counting.labels import Array, extent
from hitmiss.errors import InputError, counted, joined
from hitmiss.formulas.arrays import Floats
from hitmiss.metrics.problems import ArgumentError, bad_argument


def check_choice(name: str, value: object, choices: Sequence[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise bad_argument(name, value, joined([repr(choice) for choice in choices], "or"))


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, (bool, np.bool_)):
        raise bad_argument(name, value, "True or False")


def check_whole(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise bad_argument(name, value, f"a whole number, {least} or more")


def is_within(value: Any, low: float, high: float, *, or_nan: bool = False) -> bool:
    if not isinstance(value, (float, int, Real)):
        return False
    return low <= float(value) <= high or (or_nan and math.isnan(value))


def check_pos_label(value: object) -> None:
    if value is not None and not isinstance(value, (int, str, np.bool_, Real)):
        raise bad_argument("pos_label", value, "one label: a number, a boolean or a string")


def is_sparse(value: object) -> bool:
    return hasattr(type(value), "tocsr")


def check_array_like(name: str, value: object) -> None:
    if isinstance(value, (np.ndarray, list)):
        return
    sized = hasattr(value, "__len__") or hasattr(value, "__array__")
    if not sized or np.isscalar(value) or is_sparse(value):
        raise bad_argument(name, value, "a list, a dense array or a column")


def as_array(name: str, value: Any) -> Array:
    if type(value) is np.ndarray and value.ndim:
        return value
    check_array_like(name, value)
    if type(held := getattr(value, "values", None)) is np.ndarray and held.ndim:
        return held  # from pandas or xarray, several times quicker than `asarray`
    if isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
        raise ArgumentError(f"{name} has masked entries.\nLeave their rows out of every argument.")
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(
            f"the rows of {name} differ in length.\n"
            "For sets of labels, give a matrix with one 0/1 column for each label."
        ) from None
    if array.ndim == 0:
        raise InputError(f"{name} is not a sequence.\nGive a list, an array or a column.")
    return array


def check_rows(name: str, found: int, rows: int) -> None:
    if found != rows:
        raise InputError(
            f"{name} has {counted(found, 'row')}, and the truth has {rows:,}.\n"
            "Give one entry for each row, in the same order."
        )


def as_numbers(name: str, value: Any) -> Array:
    """An array of real numbers, in its own dtype if it has one."""
    array = as_array(name, value)
    if array.dtype.kind in "biuf":
        return array
    try:
        if array.dtype.kind in "OUT":
            return array.astype(np.float64)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{name} holds values that are not real numbers.\nGive a number for each row.")


def finite_extent(name: str, numbers: Array) -> tuple[float, float]:
    low, high = extent(numbers)
    if not (math.isfinite(low) and math.isfinite(high)):
        rows = np.unique(np.nonzero(~np.isfinite(numbers))[0])
        raise InputError(
            f"{name} is NaN or infinite in {counted(len(rows), 'row')} (first: index {rows[0]}).\n"
            "Fill those rows in, or leave them out of every argument."
        )
    return low, high


def as_vector(name: str, array: Array) -> Array:
    if array.shape[1:] not in ((), (1,)):
        raise InputError(
            f"{name} has shape {array.shape}, where one number for each row is needed.\n"
            "From the probabilities of two classes, take the positive one's column: [:, 1]."
        )
    return array.reshape(-1)


def read_weights(sample_weight: Any, rows: int) -> Floats | None:
    """The weights, not yet widened to float64: the loops do that a block at a time."""
    if sample_weight is None:
        return None
    weight = as_numbers("sample_weight", sample_weight)
    if weight.ndim != 1:
        raise InputError(f"sample_weight has shape {weight.shape}.\nGive one number for each row.")
    check_rows("sample_weight", len(weight), rows)
    if finite_extent("sample_weight", weight) == (0, 0):
        raise InputError("every sample_weight is 0.\nGive some weight to at least one row.")
    return weight if weight.itemsize <= 8 else weight.astype(np.float64)  # `bincount` refuses more


def unit_of(total: float) -> float:
    """A power of 2 to divide weights by, so that products of their sums stay within a float."""
    return 1.0 if 1e-50 < abs(total) < 1e50 else math.ldexp(0.5, math.frexp(total)[1])


def read_scores(name: str, value: Any, rows: int, *, probabilities: bool = False) -> Array:
    """Finite scores: a vector, or a matrix of two columns or more."""
    scores = as_numbers(name, value)
    check_rows(name, len(scores), rows)
    if scores.ndim > 2 or not scores.size:
        raise InputError(
            f"{name} has shape {scores.shape}.\n"
            "Give one score for each row, or for each row and class."
        )
    low, high = finite_extent(name, scores)
    if probabilities and (low < 0 or high > 1):
        raise InputError(
            f"{name} runs from {low} to {high}, so it does not hold probabilities.\n"
            "Give values from 0 to 1, such as those of predict_proba."
        )
    return scores[:, 0] if scores.shape[1:] == (1,) else scores


def row_sum_extent(scores: Array) -> tuple[float, float]:
    """The least and the greatest sum of a row."""

    def ends(block: slice) -> tuple[float, float]:
        return extent(np.einsum("ij->i", scores[block], dtype=np.float64))

    lows, highs = zip(*each(ends, [*row_blocks(scores.shape, 4 * BLOCK)], scores.size), strict=True)
    return min(lows), max(highs)


def total_weight(weight: Floats | None, rows: int) -> float:
    """What a mean over the rows divides by."""
    total = rows if weight is None else weight.sum(dtype=np.float64)
    if total == 0:
        raise ZeroDivisionError("the positive and negative entries of sample_weight cancel out.")
    return float(total)


def plain(value: Any) -> float:
    """A Python float for one number. A value for each class or threshold stays an array."""
    return cast(float, value) if getattr(value, "ndim", 0) else float(value)
