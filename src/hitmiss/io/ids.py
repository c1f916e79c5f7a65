"""Ids as text that does not depend on the type of their column, and as hashes of that text."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa

from hitmiss.counting.census import Hashes
from hitmiss.formulas.arrays import Bools, Ints
from hitmiss.io import cells
from hitmiss.io.buffers import from_numpy, from_texts, nulls, to_numpy

__all__ = [
    "Hashes",
    "combined",
    "fingerprints",
    "id_hashes",
    "id_texts",
    "number_hashes",
    "row_hashes",
]

_DIGITS = 18  # that always fit 64 bits
_ODD = np.uint64(0x9E3779B97F4A7C15)


def id_texts(array: pa.Array) -> pa.Array:
    """1, 1.0 and " 1" are all "1". An empty id is null."""
    import pyarrow.compute as pc

    kind = array.type
    if pa.types.is_dictionary(kind):
        return id_texts(array.dictionary).take(array.indices)
    if pa.types.is_integer(kind):
        return array.cast(pa.large_string())
    if pa.types.is_floating(kind):
        values = to_numpy(array).astype(np.float64)
        missing = nulls(array) | np.isnan(values)
        values[missing] = 0
        if ((np.abs(values) < 2**63) & (values == np.round(values))).all():
            return id_texts(from_numpy(values.astype(np.int64), missing))
    if kind not in (pa.string(), pa.large_string(), pa.string_view()):
        codes, texts = cells.texts(array)
        return from_texts(texts).take(from_numpy(codes))
    if _is_tidy(array):
        return array.cast(pa.large_string())
    text = pc.utf8_trim_whitespace(array.cast(pa.large_string()))
    if (to_numpy(pc.match_substring(text, ".0")) & ~nulls(text)).any():
        text = pc.replace_substring_regex(text, r"^(-?\d+)\.0+$", r"\1")
    empty = (to_numpy(pc.binary_length(text)) == 0) | nulls(text)
    return text.take(from_numpy(np.arange(len(text)), empty)) if empty.any() else text


def id_hashes(array: pa.Array) -> tuple[Hashes, Bools]:
    """A hash of each id that is the same in any process, and which ids are missing."""
    if array.null_count == len(array):
        return np.zeros(len(array), np.uint64), np.ones(len(array), bool)
    if not pa.types.is_dictionary(array.type):
        hashable = pa.types.is_integer(array.type)
        array = (array if hashable else id_texts(array)).dictionary_encode()
        if not len(array.dictionary):
            return id_hashes(pa.nulls(len(array)))
    texts, missing = id_texts(array.dictionary), nulls(array.indices)
    codes = np.where(missing, 0, to_numpy(array.indices))
    return _hashed(texts)[codes], missing | nulls(texts)[codes]


def row_hashes(array: pa.Array) -> tuple[Hashes, Bools]:
    """As `id_hashes`, but quick on a column whose values all differ: a whole number is hashed as
    one, and text eight bytes at a time. Saved tallies hold both kinds, so neither may change."""
    hashes, _, missing = _checked_hashes(array)
    return hashes, missing


def fingerprints(columns: Sequence[pa.Array]) -> tuple[Hashes, Bools]:
    """128 bits for each row's id, as two columns; and which ids lack a part. One hash is too few
    to match rows on: of a billion ids, two would share it in one table out of 40."""
    hashes, checks, absent = zip(*map(_checked_hashes, columns), strict=True)
    keys = np.empty((len(columns[0]), 2), np.uint64)
    keys[:, 0] = reduce(combined, hashes)
    keys[:, 1] = reduce(combined, checks + hashes[1:])
    missing = reduce(np.logical_or, absent)
    if missing.any():
        keys[missing] = 0
    return keys, missing


def _checked_hashes(array: pa.Array) -> tuple[Hashes, Hashes, Bools]:
    """Between the two results of `row_hashes`, a second hash. It is 0 for a whole number, since
    no two of those share the first."""
    kind, missing, zeros = array.type, nulls(array), np.zeros(len(array), np.uint64)
    if missing.all():
        return zeros, zeros, missing
    if pa.types.is_dictionary(kind):
        hashes, checks, absent = _checked_hashes(array.dictionary)
        codes = np.where(missing, 0, to_numpy(array.indices))
        return np.where(missing, zeros, hashes[codes]), checks[codes], missing | absent[codes]
    if pa.types.is_integer(kind) and not missing.any():
        values = to_numpy(array)
        if values.min() >= 0 and values.max() < 10**_DIGITS:
            return number_hashes(values), zeros, missing
    if kind in (pa.string(), pa.large_string()) and _is_number(array).all():
        # A cast imports Arrow's compute functions, which takes longer than parsing a few ids.
        few = len(array) <= 20_000
        parsed = np.array(array.to_pylist(), np.int64) if few else to_numpy(array.cast(pa.int64()))
        return number_hashes(parsed), zeros, missing
    texts = array if _is_tidy(array) else id_texts(array)
    (hashes, checks), numbers, missing = _word_hashes(texts), _is_number(texts), nulls(texts)
    if numbers.any():
        whole = texts.filter(from_numpy(numbers)).cast(pa.int64())
        hashes[numbers], checks[numbers] = number_hashes(to_numpy(whole)), 0
    hashes[missing] = 0
    return hashes, checks, missing


def number_hashes(numbers: Ints) -> Hashes:
    return _mixed(numbers.astype(np.uint64) + _ODD)


def combined(first: Hashes, second: Hashes) -> Hashes:
    """The hashes of pairs."""
    return _mixed(first * _ODD + second)


def _bytes_of(texts: pa.Array) -> tuple[Ints, np.ndarray]:
    """Where each text starts, and the last one ends, among the bytes of them all."""
    _, offsets, data = texts.buffers()
    kind = np.dtype(np.int32 if texts.type == pa.string() else np.int64)
    ends = np.frombuffer(offsets, kind, len(texts) + 1, texts.offset * kind.itemsize)
    return ends - ends[0], np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]]


def _is_number(texts: pa.Array) -> Bools:
    """Which texts are whole numbers in their one plain form: 7, but not 007."""
    ends, content = _bytes_of(texts)
    lengths = np.diff(ends)
    plain: Bools = (lengths > 0) & (lengths <= _DIGITS) & ~nulls(texts)
    if plain.any():
        first = content.take(ends[:-1], mode="clip")
        plain &= (first <= ord("9")) & (first + (lengths == 1) > ord("0"))
        if plain.any() and (content.min() < ord("0") or content.max() > ord("9")):
            import pyarrow.compute as pc

            plain &= to_numpy(pc.ascii_is_decimal(texts))
    return plain


def _is_tidy(texts: pa.Array) -> bool:
    """A quick proof that `id_texts` would change nothing: no space at an end, and no final .0."""
    if texts.type not in (pa.string(), pa.large_string()) or texts.null_count:
        return False
    ends, content = _bytes_of(texts)
    if not len(texts) or np.diff(ends).min() == 0:
        return False
    first, last = content[ends[:-1]], content[ends[1:] - 1]
    if min(first.min(), last.min()) <= ord(" ") or max(first.max(), last.max()) > ord("~"):
        return False
    return first.min() > ord("9") or ord(".") not in content


def _word_hashes(texts: pa.Array) -> tuple[Hashes, Hashes]:
    """The last of the states that a text's words lead through, and the sum of them all."""
    ends, content = _bytes_of(texts)
    padded = np.concatenate([content, np.zeros(8, np.uint8)])
    words = np.ndarray(len(content) + 1, "<u8", padded, strides=(1,))  # one from every byte
    starts, lengths = ends[:-1].astype(np.intp), np.diff(ends)
    hashes, rows = number_hashes(-1 - lengths), np.arange(len(lengths))
    sums, done = hashes.copy(), 0
    state, total = hashes, sums
    while len(rows):
        word = words[done:][starts]
        done += 8
        if (shortest := lengths.min()) < done:
            word <<= (8 * np.maximum(done - lengths, 0)).astype(np.uint64)
        state = _mixed(state ^ word)
        total += state
        if shortest <= done:
            hashes[rows], sums[rows] = state, total
            more = np.flatnonzero(lengths > done)
            rows, state, total = rows[more], state[more], total[more]
            starts, lengths = starts[more], lengths[more]
    return hashes, sums


def _hashed(texts: pa.Array) -> Hashes:
    """The sum, over a text's bytes, of a mix of each with its position."""
    ends, content = _bytes_of(texts)
    places = np.arange(1, len(content) + 1) - np.repeat(ends[:-1], np.diff(ends))
    sums = np.zeros(len(content) + 1, np.uint64)
    np.cumsum(_mixed(((places << 8) | content).view(np.uint64)), out=sums[1:])
    return _mixed(np.diff(sums[ends]))


def _mixed(values: Hashes) -> Hashes:
    """The finaliser of SplitMix64."""
    values = values ^ (values >> np.uint64(30))
    for factor, shift in ((0xBF58476D1CE4E5B9, 27), (0x94D049BB133111EB, 31)):
        values *= np.uint64(factor)
        values ^= values >> np.uint64(shift)
    return values
