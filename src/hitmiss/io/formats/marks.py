"""Whether the mark in 2.000 or 2,000 is a decimal mark, going by the whole of a file."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from hitmiss.errors import InputError, quoted
from hitmiss.io.buffers import from_texts, to_numpy
from hitmiss.io.formats.base import Named
from hitmiss.io.numerals import (
    TWO_WAYS_ADVICE,
    Where,
    has_comma,
    looks_missing,
    matching,
    shows_decimal,
)
from hitmiss.io.table import Batch

_OTHER = {".": ",", ",": "."}
_TWO_WAYS = r"^\s*[-+]?[1-9]\d{0,2}([.,])\d{3}\s*$"
_PADDED = r"^\s*[-+]?[1-9]\d{0,2}\.\d\d0\s*$"
_WHOLE = r"^\s*[-+]?\d+\s*$"
_WORD = r"^\s*[^\s\d.,+-]"
_FEW = 1000


@dataclass
class _Column:
    """What a column's values have shown."""

    marks: set[str] = field(default_factory=set)  # those that were plainly decimal
    words: bool = False
    whole: bool = False
    padded: bool = False  # as in 1.500

    def add(self, values: pa.Array) -> None:
        self.marks.update(mark for mark in _OTHER if shows_decimal(values, mark))
        self.words = self.words or not all(map(looks_missing, _those(values, _WORD)))
        self.whole = self.whole or bool(matching(values, _WHOLE).any())
        self.padded = self.padded or bool(matching(values, _PADDED).any())


class DecimalMarks:
    """A file's decimal marks. `scan` gives every column as text, a batch at a time.
    It is called only when some value can be read in two ways."""

    def __init__(
        self, separator: bytes, scan: Callable[[], Iterable[Mapping[str, pa.Array]]]
    ) -> None:
        # Semicolons separate fields because commas are taken.
        self._usual = "," if separator == b";" else "."
        self._scan = scan

    def numbers(self, column: str, cells: pa.Array, where: Where) -> pa.Array:
        """Dictionary-encoded cells, written so that each can be only one number."""
        texts = {}
        for place, text, mark in _two_ways(cells.dictionary):
            if (decimal := self._decimal(column, mark)) is None:
                row = int(np.argmax(to_numpy(cells.indices) == place))
                raise InputError(f"{where(row)}: {quoted(text)} {TWO_WAYS_ADVICE}")
            texts[place] = text + "0" if decimal == mark else text.replace(mark, "")
        return _rewritten(cells, texts)

    def texts(self, column: str, cells: pa.Array) -> pa.Array:
        """The same for cells that may be no numbers at all. They change only where they must."""
        texts, values = {}, cells.dictionary
        few = _two_ways(values) if len(values) <= _FEW else None
        if few != [] and shows_decimal(values[:_FEW], ".") and not has_comma(values):
            return cells  # the rest of the file could not overrule that, so it is not scanned
        for place, text, mark in _two_ways(values) if few is None else few:
            if column not in self._columns or self._columns[column].words:
                break
            decimal = self._decimal(column, mark)
            if decimal == _OTHER[mark]:
                texts[place] = text.replace(mark, "")
            elif decimal == ",":
                texts[place] = text + "0"
        return _rewritten(cells, texts)

    def _decimal(self, column: str, mark: str) -> str | None:
        """The decimal mark of a column's values that hold `mark`; None if that is in doubt."""
        own = self._columns[column]
        if mark in own.marks:
            return mark
        shown = own.marks or self._in_file
        if shown in ({mark}, {self._usual}):
            return min(shown)
        # A writer that pads decimals with zeros, as in 1.500, would have written 300 as 300.000.
        plain = not shown and mark == self._usual == "." and not (own.padded and own.whole)
        return mark if plain else None

    @cached_property
    def _in_file(self) -> set[str]:
        return {mark for seen in self._columns.values() if not seen.words for mark in seen.marks}

    @cached_property
    def _columns(self) -> dict[str, _Column]:
        columns: dict[str, _Column] = {}
        for batch in self._scan():
            for name, cells in batch.items():
                columns.setdefault(name, _Column()).add(cells.dictionary_encode().dictionary)
        return columns


class TypedTable(Named):
    """A table whose cells have types. Numbers that it holds as text are read by their marks."""

    def _batches(self, columns: Sequence[str]) -> Iterator[Batch]:
        raise NotImplementedError

    def batches(self, columns: Sequence[str], numeric: Collection[str] = ()) -> Iterator[Batch]:
        def texts(batch: Batch, names: Iterable[str]) -> dict[str, pa.Array]:
            return {n: batch.columns[n] for n in names if _is_text(batch.columns[n])}

        def where(name: str, batch: Batch, row: int) -> str:
            return f"{quoted(name)} in {self.unit} {batch.line(row)} of {self.name}"

        marks = DecimalMarks(b",", lambda: (texts(b, columns) for b in self._batches(columns)))
        for batch in self._batches(columns):
            settled = {
                name: marks.numbers(name, cells.dictionary_encode(), partial(where, name, batch))
                for name, cells in texts(batch, numeric).items()
            }
            yield replace(batch, columns={**batch.columns, **settled}) if settled else batch


def _is_text(cells: pa.Array) -> bool:
    values = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
    return values.type in (pa.string(), pa.large_string())


def _those(values: pa.Array, pattern: str) -> Iterable[str]:
    return (values[at].as_py() for at in np.flatnonzero(matching(values, pattern)).tolist())


def _two_ways(values: pa.Array) -> list[tuple[int, str, str]]:
    """The place, text and mark of each value that can be read in two ways."""
    # Loading Arrow's functions takes longer than a small file's report.
    if len(values) > _FEW:
        places = np.flatnonzero(matching(values, _TWO_WAYS)).tolist()
        texts = {place: values[place].as_py() for place in places}
    else:
        texts = dict(enumerate(values.to_pylist()))
    matches = {place: re.match(_TWO_WAYS, text or "", re.ASCII) for place, text in texts.items()}
    return [(place, match[0].strip(), match[1]) for place, match in matches.items() if match]


def _rewritten(cells: pa.Array, texts: Mapping[int, str]) -> pa.Array:
    if not texts:
        return cells
    values = [texts.get(place, text) for place, text in enumerate(cells.dictionary.to_pylist())]
    return pa.DictionaryArray.from_arrays(cells.indices, from_texts(values))
