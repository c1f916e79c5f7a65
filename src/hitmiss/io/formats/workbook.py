"""One sheet of an xlsx workbook."""

import io
import re
import sys
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from functools import partial
from itertools import islice
from typing import IO, Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from hitmiss.advice import option
from hitmiss.errors import InputError, listed, nearest, quoted
from hitmiss.io.cells import label_text
from hitmiss.io.formats import heading
from hitmiss.io.formats.base import LazyColumns, are_label_columns
from hitmiss.io.formats.files import InputFile, reading
from hitmiss.io.formats.marks import TypedTable
from hitmiss.io.formats.sheetsize import check_size
from hitmiss.io.formats.values import from_values
from hitmiss.io.table import HEAD_ROWS, Batch, FileOptions

_BATCH_ROWS = 2**14
_BATCH_BYTES = 2**26
# The style of a cell that holds a number of 1e9 or more, maybe after a formula.
_STYLED_HUGE = re.compile(
    rb"""s=(?<=\ss=)["']\d+["'](?=[^<>]{0,200}>(?:<(?:\w+:)?f[^<]*+(?:</(?:\w+:)?f>)?)?"""
    rb"""<(?:\w+:)?v>-?(?:\d{10}|[\d.]++[eE]\+?\d))"""
)


class SheetTable(TypedTable):
    def __init__(self, source: InputFile, archive: zipfile.ZipFile, options: FileOptions) -> None:
        check_size(archive, source.name)
        with reading(source.name, "workbook", CalamineError), _loadable(source, archive) as file:
            book = CalamineWorkbook.from_filelike(file)
            self._sheet = _chosen(book, options.sheet, source.name)
        # Rows come from the top of the sheet, and cells from its first used column.
        self._top = self._sheet.start[0] if self._sheet.start else 0
        sample = islice(
            self._sheet.iter_rows(preserve_errors=True), self._top, self._top + heading.SAMPLE_ROWS
        )
        rows = [_texts(row) for row in sample] if self._sheet.start else []
        if not any(map(heading.extent, rows)):
            raise InputError(f"Sheet {quoted(self._sheet.name)} of {source.name} has no rows.")
        headings: list[str] | int = len(rows[0])
        self._header = None
        self._single = max(map(heading.extent, rows)) == 1
        self._empty = "" if options.sets else None
        if options.header:
            at = heading.find_header(rows)
            self._top += at + 1
            headings = rows[at]
            body = [row for row in rows[at + 1 :] if heading.extent(row)]
            self._header = headings if heading.is_no_row(headings, body) else None
            heading.check_header(headings, body, f"Row {self._top} of {source.name}")
        super().__init__(source.name, "row", headings)
        self._keeps_blanks = self._single or (options.sets and are_label_columns(self.columns))

    def head(self) -> Batch:
        return self._batch(_some(self._rows(), HEAD_ROWS), self.columns)

    def _batches(self, columns: Sequence[str]) -> Iterator[Batch]:
        rows = self._rows()
        while piece := _some(rows, _BATCH_ROWS):
            yield self._batch(piece, columns)

    def _rows(self) -> Iterator[tuple[int, list[Any]]]:
        """Rows with their numbers. In a lone column, an empty one between others is kept."""
        gaps: list[tuple[int, list[Any]]] = []
        for number, row in islice(
            enumerate(self._sheet.iter_rows(preserve_errors=True), 1), self._top, None
        ):
            if (row and _is_filled(row[0])) or any(map(_is_filled, row)):
                yield from gaps
                gaps.clear()
                if self._single or row != self._header:
                    yield number, row
            elif self._keeps_blanks:
                gaps.append((number, row))

    def _batch(self, rows: Sequence[tuple[int, list[Any]]], columns: Sequence[str]) -> Batch:
        def column(name: str) -> pa.Array:
            place = self.place[name]
            cells = [row[place] for _, row in rows]
            if "" in cells or not {str, float, int, bool}.issuperset(map(type, cells)):
                cells = [_value(cell, self._empty) for cell in cells]
            return from_values(cells)

        share = len(rows) / max(self._sheet.height, 1)
        numbers = [number for number, _ in rows]  # these may be kept long after the cells
        return Batch(LazyColumns(columns, column), len(rows), numbers.__getitem__, share)


def _some(rows: Iterator[tuple[int, list[Any]]], most: int) -> list[tuple[int, list[Any]]]:
    """The next rows: fewer than `most` if they are wide or hold long texts."""
    piece, size = [], 0
    for row in islice(rows, most):
        piece.append(row)
        size += 32 * len(row[1]) + sum([sys.getsizeof(c) for c in row[1] if type(c) is str])
        if size > _BATCH_BYTES:
            break
    return piece


def _is_filled(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _value(cell: Any, empty: str | None) -> Any:
    if isinstance(cell, CellError):  # such as #N/A: the row is there, but not its value
        return None
    if isinstance(cell, date | time | timedelta):
        return str(cell)
    return empty if cell == "" else cell


def _texts(row: Sequence[Any]) -> list[str]:
    return [cell.value if isinstance(cell, CellError) else label_text(cell) or "" for cell in row]


def _chosen(book: CalamineWorkbook, wanted: str | None, name: str) -> Any:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is not None:
        matches = [title for title in names if title.casefold() == wanted.casefold()]
        if not matches and wanted.isdecimal() and 0 < int(wanted) <= len(names):
            matches = [names[int(wanted) - 1]]
        if not matches:
            raise InputError(f"{name} has no sheet {quoted(wanted)}.\n{nearest(wanted, names)}")
        return load(matches[0])
    shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    filled = [sheet for sheet in map(load, shown) if sheet.start]
    if not filled:
        raise InputError(f"{name} is empty: it has no rows.")
    tables = [sheet for sheet in filled if not _is_notes(sheet)] or filled
    if len(tables) > 1:
        raise InputError(
            f"{name} has several sheets with data: {listed(sheet.name for sheet in tables)}.\n"
            f"Use {option('sheet')} to name one."
        )
    return tables[0]


def _is_notes(sheet: Any) -> bool:
    """Whether a sheet is one row, or one column of text in which nothing recurs."""
    if sheet.height == 1 or sheet.width > 1:
        return bool(sheet.height == 1)
    cells = [row[0] for row in sheet.iter_rows() if row[0] != ""]
    return len(set(cells)) == len(cells) and all(isinstance(cell, str) for cell in cells)


def _loadable(source: InputFile, archive: zipfile.ZipFile) -> IO[bytes]:
    """The workbook, with no style on huge numbers. The reader crashes on one styled as a time."""
    sheets = {name for name in archive.namelist() if name.endswith(".xml") and "sheet" in name}
    if not any(_STYLED_HUGE.search(archive.read(name)) for name in sheets):
        return source.open()
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as plain:
        for name in dict.fromkeys(archive.namelist()):
            content = archive.read(name)
            plain.writestr(name, _STYLED_HUGE.sub(b"", content) if name in sheets else content)
    copy.seek(0)
    return copy
