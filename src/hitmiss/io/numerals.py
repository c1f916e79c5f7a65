"""Numbers as people and programs write them."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hitmiss.errors import InputError, quoted
from hitmiss.io.buffers import from_numpy, from_texts, nulls, to_numpy

Where = Callable[[int], str]

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!")
MISSING = ("", "NA", "N/A", "<NA>", "NaN", "null", "None", "\\N", *_SPREADSHEET_ERRORS)

# These patterns are read by both Python and RE2.
_MISSING = "(?i)^(?:" + "|".join(map(re.escape, MISSING)) + ")$"
_PLAIN = r"(?i)^[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf|infinity|nan)$"
_NUMBER = r"\s*([^\s\[\](),]+)\s*"
_TYPE = r"(?i:[\w.]*(?:tensor|array|float|int|double|decimal)\d*)"
_WRAPPED = rf"^(?:{_TYPE}\(\[*{_NUMBER}\]*(?:,\s*[a-z_]+=.*)?\)|\[+{_NUMBER}\]+)$"
_SPACED = r"^[-+]?[1-9]\d{0,2}(?:[ '\x{2019}\x{a0}\x{202f}]\d{3})+(?:[.,]\d*)?$"
_TWO_WAYS = r"^[-+]?[1-9]\d{0,2}%s\d{3}$"  # 1,234 and 1.234
_GROUPED = r"^[-+]?[1-9]\d{0,2}(?:%s\d{3})+(?:%s\d*)?$"
_DECIMAL = r"^[-+]?\d*%s\d+(?:[eE][-+]?\d+)?$"
_LOOSE = re.compile(r"[-+\u2212]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?\s?%?")
_IS_PLAIN = re.compile(_PLAIN, re.ASCII).fullmatch
_IS_MISSING = re.compile(_MISSING).match
_NO_NUMBER = "is not a number.\nCorrect the value, or name the column that holds the numbers."
TWO_WAYS_ADVICE = (
    "could hold a decimal mark or a thousands separator.\n"
    "Save the column with decimal points and no thousands separators."
)
FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # as East Asian keyboards type
_FEW = 1000


def looks_numeric(text: str) -> bool:
    """Whether a cell is written as a number, with either decimal mark."""
    text = text if text.isascii() else text.translate(FULL_WIDTH)
    return _LOOSE.fullmatch(text.strip()) is not None


def looks_missing(text: str) -> bool:
    """Whether a cell would be no value in a column of numbers."""
    return _IS_MISSING(text.strip()) is not None


def has_decimal(text: str, mark: str) -> bool:
    """Whether a cell is a number with this mark, which cannot be a thousands separator."""
    if mark not in text:
        return False
    mark = re.escape(mark)
    return bool(re.match(_DECIMAL % mark, text)) and not re.match(_TWO_WAYS % mark, text)


def shows_decimal(cells: pa.Array, mark: str) -> bool:
    """Whether some cell of a string array shows this to be the decimal mark, as 1.234.567 does
    for the comma."""
    if any(text and text.isascii() and has_decimal(text, mark) for text in cells[:8].to_pylist()):
        return True  # sooner than a pattern is compiled
    import pyarrow.compute as pc

    text = pc.utf8_trim(cells, " \t%\xa0\u202f")
    mark, other = (",", r"\.") if mark == "," else (r"\.", ",")
    shows = matching(text, _DECIMAL % mark) | matching(text, _GROUPED % (other, mark))
    return bool(shows.any() and (shows & ~matching(text, _TWO_WAYS % "[.,]")).any())


def widened(values: NDArray[Any]) -> NDArray[np.float64]:
    """As float64, with float32's 0.7 still 0.7, so that it meets a threshold of 0.7.

    Each value stays within its own rounding interval, so order and ties are kept.
    """
    with np.errstate(invalid="ignore", over="ignore"):
        wide = values.astype(np.float64, copy=False)
        if values.dtype.kind != "f" or values.dtype.itemsize >= 8:
            return wide
        short = np.round(wide, np.finfo(values.dtype).precision)
        return np.where(short.astype(values.dtype) == values, short, wide)


def parse_numbers(cells: pa.Array, where: Where) -> NDArray[np.float64]:
    """A string array as numbers, NaN where a value is missing."""
    if len(cells) <= _FEW:  # loading Arrow's functions takes longer than a small file's report
        texts = cells.to_pylist()
        if all(text and _IS_PLAIN(text) for text in texts):
            return np.array(list(map(float, texts)))
        if (word := texts[0] or "").isalpha() and not (_IS_PLAIN(word) or looks_missing(word)):
            raise InputError(f"{where(0)}: {quoted(word)} {_NO_NUMBER}")
    import pyarrow.compute as pc

    def reject(bad: NDArray[np.bool_], problem: str) -> None:
        if bad.any():
            index = int(bad.argmax())
            raise InputError(f"{where(index)}: {quoted(cells[index].as_py())} {problem}")

    text = pc.utf8_trim_whitespace(cells)
    if _fails(text, _PLAIN).any():
        text, unsettled = _with_decimal_points(_undressed(text))
        reject(unsettled, TWO_WAYS_ADVICE)
        reject(_fails(text, _PLAIN), _NO_NUMBER)
    return np.where(nulls(text), np.nan, to_numpy(text.cast(pa.float64())))


def matching(text: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which cells of a string array hold a match."""
    import pyarrow.compute as pc

    return np.where(nulls(text), False, to_numpy(pc.match_substring_regex(text, pattern)))


def has_comma(text: pa.Array) -> bool:
    """Whether some cell of a string array does. Its bytes are much quicker to search."""
    data = text.buffers()[-1] if text.type in (pa.string(), pa.large_string()) else None
    if data is not None and ord(",") not in np.frombuffer(data, np.uint8):
        return False
    return bool(matching(text, ",").any())


def _fails(text: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return ~matching(text, pattern) & ~nulls(text)


def _undressed(text: pa.Array) -> pa.Array:
    """Without what surrounds the digits: tensor(...), a percent sign, spaces between thousands."""
    import pyarrow.compute as pc

    if matching(text, r"[\x{ff01}-\x{ff5e}]").any():
        text = from_texts([cell and cell.translate(FULL_WIDTH) for cell in text.to_pylist()])
    if matching(text, r"^[\w.]*[(\[]").any():
        text = pc.replace_substring_regex(text, _WRAPPED, r"\1\2")
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    if matching(text, _SPACED).any():
        text = pc.replace_substring_regex(text, r"(\d)[ '\x{2019}\x{a0}\x{202f}](\d{3})", r"\1\2")
    # An exponent, since 55.1 / 100 is not the float nearest to 0.551.
    for pattern, plain in ((r"[ \x{a0}\x{202f}]?%$", "e-2"), (_MISSING, "nan")):
        if matching(text, pattern).any():
            text = pc.replace_substring_regex(text, pattern, plain, max_replacements=1)
    return text


def _with_decimal_points(text: pa.Array) -> tuple[pa.Array, NDArray[np.bool_]]:
    """Commas resolved by what the other values show, and the values that this leaves open."""
    import pyarrow.compute as pc

    if not matching(text, r",|\.\d{3}\.").any():
        return text, np.zeros(len(text), bool)
    open_comma, open_point = (matching(text, _TWO_WAYS % mark) for mark in (",", r"\."))
    unsure = open_comma | open_point
    comma_groups = matching(text, _GROUPED % (",", r"\."))
    point_groups = matching(text, _GROUPED % (r"\.", ","))
    commas, points = shows_decimal(text, ","), shows_decimal(text, ".")
    for groups, mark in ((comma_groups & ~(unsure & commas), ","), (point_groups & ~unsure, ".")):
        if groups.any():
            text = pc.if_else(from_numpy(groups), pc.replace_substring(text, mark, ""), text)
    unsettled = (open_comma & (commas == points)) | (open_point & commas)
    return pc.replace_substring(text, ",", "."), unsettled
