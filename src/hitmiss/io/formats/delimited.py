"""CSV and its relatives, parsed by Arrow a block at a time."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from hitmiss.advice import option
from hitmiss.errors import InputError, counted, quoted
from hitmiss.io.buffers import from_numpy, nulls, to_numpy, whole
from hitmiss.io.formats.base import Named, are_label_columns, counting_from
from hitmiss.io.formats.decoding import utf8_chunks
from hitmiss.io.formats.files import InputFile
from hitmiss.io.formats.layout import find_layout
from hitmiss.io.formats.marks import DecimalMarks
from hitmiss.io.formats.quoting import RecordBlock, blocks, settled
from hitmiss.io.names import Kind, meaning
from hitmiss.io.numerals import MISSING, looks_missing, looks_numeric, matching, parse_numbers
from hitmiss.io.table import HEAD_ROWS, Batch, FileOptions

T = TypeVar("T")
U = TypeVar("U")

_LABELS = pa.dictionary(pa.int32(), pa.string())
_WORKERS = 2


class _MalformedError(Exception):
    """Some record has the wrong number of fields."""


class DelimitedTable(Named):
    def __init__(self, source: InputFile, options: FileOptions) -> None:
        self._source = source
        self._quotes = options.quotes
        self._layout = layout = find_layout(source, options)
        super().__init__(source.name, "line", layout.headings or layout.width)
        self._keeps_blanks = options.sets and are_label_columns(self.columns)
        self._marks = DecimalMarks(
            layout.separator, lambda: (batch.columns for batch in self._parsed(self.columns))
        )

    def head(self) -> Batch:
        types = dict.fromkeys(self.columns, pa.string())
        for batch in self._checked(self._batch(_first_rows(b), types) for b in self._blocks()):
            return batch
        return Batch({name: pa.nulls(0, pa.string()) for name in types}, 0, counting_from(1))

    def batches(self, columns: Sequence[str], numeric: Collection[str] = ()) -> Iterator[Batch]:
        # Arrow would read 2.000 as two, so it parses only columns whose mark is beyond doubt.
        early = {name for name in numeric if self.place.get(name) in self._layout.fractional}
        for batch in self._parsed(columns or self.columns[:1], early):
            arrays = {
                name: self._numbers(batch, name) if name in numeric else array
                for name, array in batch.columns.items()
            }
            yield replace(batch, columns=arrays, ungrouped=self._marks.texts)

    def _parsed(self, columns: Sequence[str], floats: Collection[str] = ()) -> Iterator[Batch]:
        types = {
            name: pa.float64() if name in floats else self._text_type(name) for name in columns
        }
        return self._checked(_ahead(lambda block: self._batch(block, types), self._blocks()))

    def _numbers(self, batch: Batch, name: str) -> pa.Array:
        cells = batch.columns[name]
        if cells.type != _LABELS:
            return cells
        if bytes(cells.dictionary.buffers()[2] or b"").isdigit():
            values = np.array([float(text or "nan") for text in cells.dictionary.to_pylist()])
        else:
            cells = self._marks.numbers(
                name, cells, lambda row: f"{quoted(name)} in line {batch.line(row)} of {self.name}"
            )
            try:
                values = parse_numbers(cells.dictionary, str)
            except InputError:
                return cells  # whoever uses the cell says where it is
        return from_numpy(values.take(to_numpy(cells.indices), mode="clip"), nulls(cells))

    def _text_type(self, name: str) -> pa.DataType:
        """A dictionary, except for ids that all differ, where it would only double the cost."""
        distinct = meaning(name).kind is Kind.ID and self.place[name] in self._layout.distinct
        return pa.string() if distinct else _LABELS

    def _blocks(self) -> Iterator[RecordBlock]:
        layout, quoting = self._layout, self._quotes is not False
        chunks = utf8_chunks(self._source)
        for block in blocks(
            chunks, layout.separator, quoting, self.name, layout.skip, layout.width
        ):
            yield _trimmed(block, layout.surplus) if layout.surplus else block

    def _checked(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        try:
            yield from (batch for batch in batches if batch.rows)
        except _MalformedError:
            raise self._malformed() from None

    def _batch(self, block: RecordBlock, types: Mapping[str, pa.DataType]) -> Batch:
        columns = self._parse(block.data, types)
        if columns is None or (
            self._may_hold_filler(block, columns) and not self._rows(block).all()
        ):
            is_row = self._rows(block)
            if (block.widths[is_row] != self._layout.width).any():
                self._check_spans(block)
                raise _MalformedError
            kept = np.repeat(is_row, block.ends - block.starts + 1)
            data = np.frombuffer(block.data, np.uint8)[kept].tobytes()
            # Numbers in a form that Arrow does not know are left for `cells.numbers`.
            as_text = {
                name: _LABELS if kind == pa.float64() else kind for name, kind in types.items()
            }
            columns = self._parse(data, types) or self._parse(data, as_text)
            if columns is None:
                raise InputError(f"{self.name} cannot be parsed after line {block.first_line:,}.")
        if b"\\" in block.data and b"\\N" in block.data:  # one byte is far quicker to look for
            columns = {name: _with_nulls(array) for name, array in columns.items()}
        rows = len(next(iter(columns.values())))
        if rows == block.line_count:
            return Batch(columns, rows, counting_from(block.first_line), block.share)
        self._check_spans(block)
        lines = block.lines[:-1][self._rows(block)]
        return Batch(columns, rows, lambda index: int(lines[index]), block.share)

    def _parse(self, data: bytes, types: Mapping[str, pa.DataType]) -> dict[str, pa.Array] | None:
        layout = self._layout
        if not data:
            return {name: pa.nulls(0, pa.string()) for name in types}
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(
                    column_names=[str(place) for place in range(layout.width)],
                    use_threads=False,
                    block_size=len(data) + 1,
                ),
                csv.ParseOptions(
                    delimiter=layout.separator.decode(),
                    quote_char=self._quotes is not False and '"',
                    newlines_in_values=True,
                    ignore_empty_lines=layout.width > 1,
                ),
                csv.ConvertOptions(
                    include_columns=[str(self.place[name]) for name in types],
                    column_types={str(self.place[name]): kind for name, kind in types.items()},
                    null_values=MISSING,
                    decimal_point=layout.decimal_mark,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return dict(zip(types, map(whole, table.columns), strict=True))

    def _may_hold_filler(self, block: RecordBlock, columns: Mapping[str, pa.Array]) -> bool:
        """Whether some row could be empty, or the header again, going by the columns read."""
        headings = self._layout.headings or [""] * self._layout.width
        arrays = sorted(columns.items(), key=lambda item: item[1].type != pa.float64())
        for name, array in arrays:
            if array.type == pa.float64():
                # A numeric heading would have been parsed like any other number.
                if not array.null_count and not looks_numeric(headings[self.place[name]]):
                    return False
            elif array.type == _LABELS and len(array.dictionary) < 1000:
                values = {value.strip("\ufeff \t") for value in array.dictionary.to_pylist()}
                if values.isdisjoint(("", headings[self.place[name]].strip())):
                    return False
        header = (self._layout.header or b"\0").rstrip(self._layout.separator)
        filled = any(_all_filled(array) for _, array in arrays if array.type != pa.float64())
        return self._layout.width > 1 and (not filled or header in block.data)

    def _rows(self, block: RecordBlock) -> NDArray[np.bool_]:
        """Which records are rows: not empty, nor the header again."""
        layout = self._layout
        if layout.width == 1:  # an empty line is an empty cell, or later rows would move up
            return np.ones(len(block.ends), bool)
        is_row = block.ends > block.starts
        text = np.frombuffer(block.data, np.uint8)
        first, last = text[block.starts], text[block.ends - 1]
        padding = list(b' \t"' + layout.separator)
        empty = re.compile(rb'(?:[ \t%s]|""(?!"))*+' % re.escape(layout.separator))
        # A quoted word at each end is common, and is not worth a closer look.
        word = (first == ord('"')) & (text[np.minimum(block.starts + 1, block.ends)] != ord('"'))
        padded = is_row & np.isin(first, padding) & np.isin(last, padding) & ~word
        if padded.any() and not self._keeps_blanks:
            padded &= block.holds_only(bytes(padding))
            bare = block.holds_only(b" \t" + layout.separator)
            is_row &= ~bare
            for at in np.flatnonzero(padded & ~bare):
                is_row[at] = not empty.fullmatch(block.record(int(at)))
        if layout.header:
            header = layout.header.removesuffix(layout.separator * layout.surplus)
            again = rb"%s(?<![^\n]%s)\n" % (re.escape(header), re.escape(header))
            marked = re.escape("\ufeff".encode() + header + b"\n")
            for pattern in (again, marked):
                found = [match.start() for match in re.finditer(pattern, block.data)]
                is_row &= ~np.isin(block.starts, found)
        return is_row

    def _check_spans(self, block: RecordBlock) -> None:
        """Refuse a quoted cell that may just as well be rows between two stray quotes."""
        if self._quotes is not None or not len(block.quotes):
            return
        separator = self._layout.separator
        for at in np.flatnonzero(block.lines_with(self._layout.width - 1) > 1).tolist():
            lines = [line for line in block.record(at).split(b"\n") if line.strip()]
            # Among many, one malformed line must not hide the others.
            needed = max(2, 0.75 * len(lines))
            wide = [line for line in lines if line.count(separator) >= self._layout.width - 1]
            if len(wide) >= needed and sum(map(self._looks_whole, wide)) >= needed:
                raise InputError(
                    f"Lines {block.lines[at]:,} to {block.lines[at + 1] - 1:,} of {self.name} are "
                    "joined by a pair of quotes, but look like separate rows.\n"
                    f"Use {option('quotes', False)} if they are rows, or {option('quotes', True)} "
                    "if they are one row."
                )

    def _looks_whole(self, line: bytes) -> bool:
        layout = self._layout
        cells = settled(line + b"\n", layout.separator, True, 1, 0, final=True)[0].fields(0)
        return len(cells) == layout.width and all(
            looks_numeric(cells[at]) or looks_missing(cells[at]) for at in layout.numeric
        )

    def _malformed(self) -> InputError:
        """The error for all the lines of the file that have too many or too few fields."""
        width, count, first, advice = self._layout.width, 0, "", ""
        for block in self._blocks():
            bad = np.flatnonzero(self._rows(block) & (block.widths != width))
            if len(bad) and not count:
                at, record = bad[0], block.record(bad[0]).decode()
                first = f"line {block.lines[at]}, with {block.widths[at]}: {quoted(record, 60)}"
                advice = "Complete or remove such lines."
                if block.widths[at] > width:
                    separator = quoted(self._layout.separator.decode())
                    advice = f"Put quotes around any value that holds {separator}."
                elif len(block.quotes) and '"' in record:
                    advice += (
                        f" If quotes in this file are plain text, use {option('quotes', False)}."
                    )
            count += len(bad)
        return InputError(
            f"{counted(count, 'line')} of {self.name} {'does' if count == 1 else 'do'} not have "
            f"{counted(width, 'field')} (first: {first}).\n{advice}"
        )


def _all_filled(cells: pa.Array) -> bool:
    """A quick proof that no cell is blank: none starts with a space or a quote."""
    cells = cells.dictionary if cells.type == _LABELS else cells
    if not len(cells):
        return True
    _, offsets, data = cells.buffers()
    ends = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return bool(np.diff(ends).all() and np.frombuffer(data, np.uint8)[ends[:-1]].min() > ord('"'))


def _with_nulls(cells: pa.Array) -> pa.Array:
    """With no value in place of the \\N that Hive, MySQL and PostgreSQL write for none."""
    if cells.type == pa.float64():
        return cells
    absent = matching(cells.cast(pa.string()), r"^\s*\\N\s*$")
    return cells.take(from_numpy(np.arange(len(cells)), absent)) if absent.any() else cells


def _first_rows(block: RecordBlock) -> RecordBlock:
    if len(block.ends) <= HEAD_ROWS:
        return block
    end = block.ends[HEAD_ROWS - 1] + 1
    return replace(block, data=block.data[:end], quotes=block.quotes[block.quotes < end])


def _trimmed(block: RecordBlock, surplus: int) -> RecordBlock:
    """Without the `surplus` separators that end its records."""
    text = np.frombuffer(block.data, np.uint8)
    ends = block.ends[block.ends - block.starts >= surplus]
    tails = ends[:, None] - np.arange(1, surplus + 1)
    tails = tails[(text[tails] == ord(block.separator)).all(axis=1)].ravel()
    tails.sort()
    quotes = block.quotes - np.searchsorted(tails, block.quotes)
    return replace(block, data=np.delete(text, tails).tobytes(), quotes=quotes)


def _ahead(work: Callable[[T], U], items: Iterator[T]) -> Iterator[U]:
    """`map`, in order, with threads working a few items ahead."""
    first = list(islice(items, 2))
    if len(first) < 2:  # starting a thread takes longer than a small file's parse
        yield from map(work, first)
        return
    with ThreadPoolExecutor(_WORKERS) as pool:
        pending: deque[Future[U]] = deque()
        for item in chain(first, items):
            pending.append(pool.submit(work, item))
            if len(pending) > _WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
