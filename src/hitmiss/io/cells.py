"""One Arrow column as labels, numbers, rows of numbers or sets of labels."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hitmiss.counting.rows import Value
from hitmiss.errors import InputError, counted, quoted
from hitmiss.io.buffers import from_numpy, holds_lists, nulls, to_numpy, unpacked
from hitmiss.io.numerals import Where, looks_missing, matching, parse_numbers, widened

Codes = NDArray[np.integer[Any]]
T = TypeVar("T", bound=Hashable)

_SMALL = 1024
_SEPARATORS = "|;,"  # commas are the likeliest to be part of a label
_JOINED = re.compile(f"[{_SEPARATORS} ]")
ZERO_WIDTH = "\u200b"  # a space that shows nothing, so it tells no two labels apart
_INVISIBLE = "\ufeff\0"  # NUL pads fixed-width text
_LIST = re.compile(r"(?:[A-Za-z][\w.]*\()?\[.*[\])]|c?\([^,]*,.*\)|\{[^:]*\}|set\(\)", re.DOTALL)
_CALL = r"[A-Za-z][\w.]*\(|,\s*[a-z_]+=(?:\([^)]*\)|[^,)]*)"  # array( and , dtype=float32
_ITEM = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s,'"\[\](){}]+)""")


def label_text(value: object) -> str | None:
    """One value as a label; None if it is null, NaN or blank."""
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        value = value.replace(ZERO_WIDTH, "")
        return unicodedata.normalize("NFC", value.strip().strip(_INVISIBLE).strip()) or None
    if value is None:
        return None
    if isinstance(value, float | np.floating | Decimal):
        if value != value:
            return None
        if abs(value) != np.inf and value == int(value):
            return str(int(value))
    return str(value)


def as_label(value: Any) -> str:
    """As `label_text`, but "" for a missing value. A tensor or an array may hold the value."""
    wrapped = hasattr(value, "detach") or isinstance(value, np.ndarray)
    return label_text(value.item() if wrapped else value) or ""


def texts(array: pa.Array) -> tuple[Codes, tuple[str | None, ...]]:
    """Each row's label, as an index into distinct values of which some may be unused."""
    kind = array.type
    if not array.null_count and len(array):
        if pa.types.is_boolean(kind):
            return to_numpy(array).view(np.uint8), ("False", "True")
        numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind)
        if numeric and (coded := _small_integers(to_numpy(array))):
            return coded
    if holds_lists(kind):
        items, lengths = unpacked(array)
        if (lengths == 1).all():  # a column vector
            return texts(items)
    codes, values = _distinct(array)
    return merged(codes, map(label_text, values))


def grades(array: Any) -> tuple[str, ...]:
    """The categories of an ordered categorical, lowest first. Any other column has none."""
    if not (isinstance(array, pa.DictionaryArray) and array.type.ordered):
        return ()
    return tuple(dict.fromkeys(filter(None, map(label_text, array.dictionary.to_pylist()))))


def numbers(array: pa.Array, where: Where) -> NDArray[np.float64]:
    """Each row's number, NaN where it has none. The result may be read-only."""
    kind = array.type
    if array.null_count == len(array):
        return np.full(len(array), np.nan)
    if pa.types.is_dictionary(kind):  # each value once, since a long one may fill many rows
        known = np.flatnonzero(~nulls(array.indices))
        codes = to_numpy(array.indices)[known]
        firsts = np.sort(np.unique(codes, return_index=True)[1])
        used = array.dictionary.take(from_numpy(codes[firsts]))
        table, values = np.empty(len(array.dictionary)), np.full(len(array), np.nan)
        table[codes[firsts]] = numbers(used, lambda at: where(int(known[firsts[at]])))
        values[known] = table[codes]
        return values
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        values = widened(to_numpy(array))
        return np.where(nulls(array), np.nan, values) if array.null_count else values
    if holds_lists(kind):
        rows = number_rows(array, where)
        if rows.shape[1] > 1:
            first = int((~nulls(array)).argmax())
            raise InputError(
                f"{where(first)}: found a list of {rows.shape[1]} numbers.\nOne number is needed."
            )
        return rows[:, 0]
    return parse_numbers(_strings(array, where), where)


def is_list(array: pa.Array) -> bool:
    """Whether the cells are lists, real or printed in brackets, going by the first filled ones."""
    if holds_lists(array.type):
        return True
    if not _is_text(array.type):
        return False
    for start in range(0, len(array), 100):
        first = array[start : start + 100]
        if pa.types.is_dictionary(first.type):
            first = first.dictionary.take(first.indices.unique())
        if cells := [c.strip() for c in first.to_pylist() if c and not looks_missing(c)]:
            return all(_LIST.fullmatch(cell) for cell in cells)
    return False


def number_rows(array: pa.Array, where: Where) -> NDArray[np.float64]:
    """Each row's list of numbers, as a matrix. A row without a list is all NaN; when no row has
    one, the matrix is a single column."""
    lists = array if holds_lists(array.type) else _split_numbers(_strings(array, where), where)
    items, lengths = unpacked(lists)
    if holds_lists(items.type) and lengths.max(initial=0) == 1:  # [[0.2, 0.8]], a batch of one
        items, lengths[lengths == 1] = unpacked(items)
    ends = np.cumsum(lengths)
    values = numbers(items, lambda item: where(int(np.searchsorted(ends, item, side="right"))))
    if len(values) and _is_text(items.type):  # an empty cell, or NA in place of the list
        blank = (lengths == 1) & np.isnan(values[ends - 1])
        values, lengths = values[~np.repeat(blank, lengths)], np.where(blank, 0, lengths)
    if not len(values):
        return np.full((len(array), 1), np.nan)
    filled = lengths > 0
    width = int(lengths[filled.argmax()])
    if (ragged := filled & (lengths != width)).any():
        row = int(ragged.argmax())
        raise InputError(
            f"{where(row)}: the list has {counted(lengths[row], 'number')}, but those before it "
            f"have {width}.\nEvery row needs one number for each class."
        )
    if filled.all():
        return values.reshape(len(array), width)
    rows = np.full((len(array), width), np.nan)
    rows[filled] = values.reshape(int(filled.sum()), width)
    return rows


def separator_in(cells: Sequence[str], labels: Sequence[str] = ()) -> str:
    """The mark that joins labels in these distinct cells; a space if their words recur, or are
    among the `labels` that stand alone; or ""."""
    for mark in _SEPARATORS:
        if any(mark in cell for cell in cells):
            return mark
    words = [word for cell in cells for word in cell.split()]
    return " " if len(set(words)) < len(words) or not set(words).isdisjoint(labels) else ""


def split_labels(cell: str, separator: str) -> tuple[str, ...]:
    return _labels(cell.split(separator) if separator else [cell])


def label_sets(array: pa.Array, bracketed: bool = False) -> tuple[Codes, tuple[Value, ...]]:
    """Each row's labels in the order written, as an index into distinct lists. Null is None, and a
    cell that may be several labels joined stays text.

    Joining no labels gives an empty cell, whereas printing them gives []. So in a column that is
    `bracketed`, an empty cell is None.
    """
    if not holds_lists(array.type):
        codes, cells = _distinct(array)
        return merged(codes, (_printed_labels(label_text(c) if bracketed else c) for c in cells))
    import pyarrow.compute as pc

    items, lengths = unpacked(array)
    item_codes, names = texts(items)
    # A row's codes, seen as one run of bytes, are a key that Arrow can hash.
    offsets = np.concatenate([[0], np.cumsum(lengths)]) * 4
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(item_codes.astype(np.int32))]
    keys = pc.dictionary_encode(pa.Array.from_buffers(pa.large_binary(), len(array), buffers))
    distinct = keys.dictionary.to_pylist()
    labels = np.array(names, object)[np.frombuffer(b"".join(distinct), np.int32)].tolist()
    bounds = pairwise(accumulate((len(key) // 4 for key in distinct), initial=0))
    sets = [tuple(filter(None, labels[start:end])) for start, end in bounds]
    if not array.null_count:
        return merged(to_numpy(keys.indices), sets)
    return merged(np.where(nulls(array), len(sets), to_numpy(keys.indices)), [*sets, None])


def _small_integers(values: NDArray[Any]) -> tuple[Codes, tuple[str, ...]] | None:
    """Whole numbers near 0 need no hashing. From 0 up they are their own codes."""
    low, high = min(values.min(), 0), values.max()
    if not (low > -_SMALL and high < _SMALL):
        return None
    codes = values.view(np.int64) if values.dtype == np.uint64 else values
    if low or values.dtype.kind == "f":
        codes = values.astype(np.int16)
        if values.dtype.kind == "f" and not (codes == values).all():
            return None
        codes -= int(low)
    return codes, tuple(map(str, range(int(low), int(high) + 1)))


def _distinct(array: pa.Array) -> tuple[Codes, Iterable[Any]]:
    kind = array.type
    if array.null_count == len(array):
        return np.zeros(len(array), np.int8), [None]
    if kind == pa.string() and len(array) <= 1000:  # sooner done than Arrow's functions are loaded
        return merged(np.arange(len(array)), array.to_pylist())
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return np.arange(len(array)), array.to_pylist()
    if not pa.types.is_dictionary(kind):
        array = (array.cast(pa.float32()) if kind == pa.float16() else array).dictionary_encode()
    distinct, codes = array.dictionary, to_numpy(array.indices)
    if distinct.type == pa.float32():
        distinct = from_numpy(widened(to_numpy(distinct)), nulls(distinct))
    values = distinct.to_pylist()
    if array.indices.null_count:
        return np.where(nulls(array.indices), np.int64(len(values)), codes), [*values, None]
    return codes, values


def merged(codes: Codes, values: Iterable[T]) -> tuple[Codes, tuple[T, ...]]:
    """One code for the values that have become equal."""
    places: dict[T, int] = {}
    moves = [places.setdefault(value, len(places)) for value in values]
    return codes if len(places) == len(moves) else np.array(moves, np.int32)[codes], tuple(places)


def _is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _strings(array: pa.Array, where: Where) -> pa.Array:
    try:
        return array if array.type == pa.string() else array.cast(pa.large_string())
    except pa.ArrowException:
        raise InputError(
            f"{where(0)}: the values are of type {quoted(str(array.type))}, not numbers.\n"
            "Name a column that holds numbers."
        ) from None


def _split_numbers(cells: pa.Array, where: Where) -> pa.Array:
    """Printed lists as lists of strings."""
    import pyarrow.compute as pc

    for pattern, problem in (
        (r"\.\.\.|…", "was printed with '...' in place of some numbers"),
        (r"\[[^\]]*$", "is cut off"),
        (r"[\[,]\s*,", "has a gap"),
        (r"^\s*\(\d+,\s*\[", "is a sparse vector"),
    ):
        if (bad := matching(cells, pattern)).any():
            row = int(bad.argmax())
            raise InputError(
                f"{where(row)}: the list {quoted(cells[row].as_py())} {problem}.\n"
                "Save every number, for example with .tolist(), or as one column for each class."
            )
    if matching(cells, r"\(").any():
        cells = pc.replace_substring_regex(cells, _CALL, " ")
    if (commas := matching(cells, r";|\d,\d+\s+-?\d")).any():  # [0,1; 0,9] and [0,1 0,9]
        cells = pc.if_else(from_numpy(commas), pc.replace_substring(cells, ",", "."), cells)
    for mark in ",;|[](){}'\"":
        if matching(cells, re.escape(mark)).any():
            cells = pc.replace_substring(cells, mark, " ")
    return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(cells))


def _printed_labels(cell: object) -> Value:
    text = label_text(cell)
    if text is None:
        return () if isinstance(cell, str) else None
    if not _LIST.fullmatch(text):
        return text if _JOINED.search(text) else (text,)
    if "'" in text or '"' in text or "(" in text[1:].partition(" ")[0]:
        parts = _quoted_items(text)
    else:
        parts = text[1:-1].split(
            "," if "," in text or re.search(r"[^\d\s.-]", text[1:-1]) else None
        )
    return _labels(parts)


_part_text = lru_cache(1 << 15)(label_text)  # far fewer labels than sets of them


def _labels(parts: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(_part_text, parts)))


def _quoted_items(text: str) -> list[str]:
    """The items of a list printed by Python, NumPy or JSON, less calls such as np.str_(...)."""
    text = re.sub(r",\s*(?:dtype|device)=[^)]*\)$", ")", text)
    return [
        match[3] or _unescaped(match[1] or match[2] or "")
        for match in _ITEM.finditer(text)
        if not (match[3] and text.startswith("(", match.end()))
    ]


def _unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1] or match[2]
        return chr(int(code, 16)) if code else {"n": "\n", "t": "\t"}.get(match[3], match[3])

    text = re.sub(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", character, text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # JSON's pairs
