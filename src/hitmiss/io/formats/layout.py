"""How a delimited file is laid out, worked out from its first rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from hitmiss.errors import InputError
from hitmiss.io.formats import heading, limits
from hitmiss.io.formats.decoding import unknown_format, utf8_chunks
from hitmiss.io.formats.files import InputFile
from hitmiss.io.formats.heading import Row, extent, usual
from hitmiss.io.formats.quoting import RecordBlock, finished, settled
from hitmiss.io.numerals import has_decimal, looks_numeric
from hitmiss.io.table import FileOptions

# A tie goes to the earlier: commas are the likeliest to be part of a value.
_SEPARATORS = (b"\t", b";", b",", b"|", b"\x01")  # the last is Hive's
_NO_SEPARATOR = b"\x1f"
_SAMPLE_BYTES = 2**17
_SPACED_COLUMNS = 50
_RULE = re.compile(rb"(?=.*---)[-:+|,;\t ]+")  # under the header, in Markdown and SQL shells
_CONTROLS = re.compile(rb"[\0\x02-\x08\x0e-\x1a]")


@dataclass(frozen=True)
class Dialect:
    separator: bytes
    skip: int  # lines above the first row
    headings: Sequence[str] | None
    header: bytes | None  # as written, to know it again where files were joined end to end
    width: int
    surplus: int  # separators that end each row and have no heading
    numeric: tuple[int, ...]
    decimal_mark: str
    fractional: frozenset[int]  # the columns in which that mark has been seen
    distinct: frozenset[int]  # those in which a full sample has no value twice


def find_layout(source: InputFile, options: FileOptions) -> Dialect:
    """The separator, the header and the columns' number."""
    text, line = _sample(source), 1
    quoting = options.quotes is not False
    if declared := re.match(rb'"?sep=(\\t|[\t -~])"?[,;\t]*\n', text, re.IGNORECASE):
        text, line = text[declared.end() :], 2
    if not text.strip(b' \t\n,;"'):
        raise InputError(f"{source.name} is empty: it has no rows.")

    def split(separator: bytes) -> RecordBlock:
        return settled(text, separator, quoting, line, 0, final=True)[0]

    if declared:
        block = split(declared[1].replace(b"\\t", b"\t"))
    else:
        candidates = [split(mark) for mark in _SEPARATORS if mark in text or mark == b","]
        block = max(candidates, key=lambda candidate: _fit(candidate, options.header))
        if not _fit(block, options.header):
            spaced = split(b" ")
            block = spaced if _is_spaced(spaced, options.header) else split(_NO_SEPARATOR)
    limits.check_columns(int(block.widths.max()), source.name)
    rows = _rows(block)
    if not any(map(extent, rows)):
        raise InputError(f"{source.name} is empty: it has no rows.")
    if options.header:
        return _below_header(block, rows, source.name)
    body = [row for row in rows if extent(row)]
    width = usual([len(row) for row in body])
    return _layout(block, line - 1, None, None, body, width)


def _sample(source: InputFile) -> bytes:
    """The first whole lines."""
    text = b""
    for chunk, _ in utf8_chunks(source):
        text += chunk
        if len(text) > limits.LINE_BYTES:
            if b"\n" not in text[: limits.LINE_BYTES + 1]:
                raise limits.too_long(source.name, 1, "line", limits.LINE_BYTES)
            break
        if len(text) > _SAMPLE_BYTES and text.count(b"\n") > 20:
            break
    else:
        text = finished(text)
    if len(_CONTROLS.findall(text, 0, 4096)) > 2 + len(text[:4096]) // 30:
        raise unknown_format(source.name)
    least = sum(len(line) + 1 for line in text.split(b"\n", 20)[:20])
    cut = end = text.rfind(b"\n", 0, max(least, _SAMPLE_BYTES)) + 1
    quotes = text.count(b'"', 0, end)
    while quotes % 2 and (following := text.find(b"\n", text.find(b'"', end)) + 1) > end:
        quotes, end = quotes + text.count(b'"', end, following), following  # finish a quoted cell
    return text[: cut if quotes % 2 else end]


def _rows(block: RecordBlock) -> list[list[str]]:
    return [block.fields(index) for index in range(min(len(block.ends), heading.SAMPLE_ROWS))]


def _widths(block: RecordBlock) -> list[int]:
    widths: list[int] = block.widths[block.ends > block.starts][: heading.SAMPLE_ROWS].tolist()
    return widths


def _fit(block: RecordBlock, header: bool) -> float:
    """The share of rows that a separator splits alike; 0 if it is only part of some values."""
    widths = _widths(block)
    if max(widths, default=1) == 1:
        return 0
    width = usual([width for width in widths if width > 1])
    table = widths[widths.index(width) :]
    if not (header and widths[0] > 1):
        if table.count(1) > len(table) / 4 or (widths[0] == 1 and len(table) == 1):
            return 0
        if header and _is_one_column(block):
            return 0
    # A header that the separator splits counts even if the rows do not agree with it.
    return (table.count(width) + (widths[0] not in (1, width)) / 2) / len(widths)


def _is_one_column(block: RecordBlock) -> bool:
    """Whether one name stands right above values such as 0,9 or a|b, rather than a header."""
    rows = _rows(block)
    if len(rows) < 3 or len(rows[0]) > 1 or not extent(rows[0]) or not extent(rows[1]):
        return False
    if not heading.is_data(rows[1], rows[2:]):
        return False
    return all(looks_numeric(",".join(row)) for row in rows[1:]) or " " not in rows[0][0].strip()


def _is_spaced(block: RecordBlock, header: bool) -> bool:
    """Whether spaces separate columns, as numpy.savetxt and R's write.table have it."""
    rows = [row for row in _rows(block) if extent(row)]
    body = rows[1:] if header else rows
    if not body or len({len(row) for row in body}) > 1 or extent(body[0]) < 2:
        return False
    if any(row[0].startswith(("[", "(")) for row in body):
        return False
    if header:
        return len(rows[0]) > 1 and abs(len(rows[0]) - len(body[0])) <= 1
    return _are_columns(heading.columns_of(body, len(body[0])))


def _are_columns(columns: Sequence[Sequence[str]]) -> bool:
    """Whether words in step are columns, rather than labels such as "class 1" and "high risk"."""
    numeric = [column for column in columns if heading.is_numeric(column)]
    if len(numeric) > 1 or (numeric and len(columns) > 2):
        return True
    if any(has_decimal(cell, mark) for column in numeric for cell in column for mark in ".,"):
        return True
    words = [set(column) for column in columns[:_SPACED_COLUMNS]]
    # A truth and a prediction share their labels, and an id stands beside labels that recur.
    shared = any(2 * len(a & b) > min(len(a), len(b)) for a, b in combinations(words, 2))
    rows = len(columns[0])
    return shared or (len(words[0]) == rows and any(1 < len(w) <= rows / 2 for w in words))


def _below_header(block: RecordBlock, rows: Sequence[Row], name: str) -> Dialect:
    at = heading.find_header(rows)
    headings = list(rows[at])
    below = at + 1 + (len(rows) > at + 1 and bool(_RULE.fullmatch(block.record(at + 1))))
    body = [row for row in rows[below:] if extent(row)]
    width = usual([len(row) for row in body]) if body else len(headings)
    if headings[0].startswith("# ") and body and heading.is_numeric(body[0]):
        headings[0] = headings[0][2:]  # numpy.savetxt
    elif headings[0] == "#" and block.separator == b" " and len(headings) == width + 1:
        del headings[0]
    if width == len(headings) + 1 and _has_row_names(block, rows, at):
        headings.insert(0, "")
    heading.check_header(headings, body, f"Line {block.lines[at]} of {name}")
    skip = int(block.lines[below]) - 1
    if extent(headings) <= width < len(headings):
        headings = headings[:width]
    elif width < len(headings) or usual([extent(row) for row in body] or [0]) > len(headings):
        width = len(headings)
    header = block.record(at) if heading.is_no_row(headings, body) else None
    return _layout(block, skip, headings, header, body, width)


def _has_row_names(block: RecordBlock, rows: Sequence[Row], header: int) -> bool:
    """Whether rows start with R's row names, which have no heading."""
    body = [at for at in range(header + 1, len(rows)) if extent(rows[at])]
    names = [rows[at][0] for at in body]
    if len(set(names)) < len(names) or not any(rows[at][-1].strip() for at in body):
        return False
    counts = len(names) > 2 and names == [str(number + 1) for number in range(len(names))]
    return counts or all(block.record(at).startswith(b'"') for at in [header, *body])


def _layout(
    block: RecordBlock,
    skip: int,
    headings: Sequence[str] | None,
    header: bytes | None,
    body: Sequence[Row],
    width: int,
) -> Dialect:
    kept = width if headings is None else len(headings)
    rows, separator = [row for row in body if len(row) == width], block.separator.decode()
    columns = heading.columns_of(rows, kept)
    # Two ditto marks can enclose the next row's id, which must not pass for a number.
    spans = {at for row in rows for at, c in enumerate(row) if "\n" in c and separator in c}
    numeric = tuple(at for at in range(kept) if at not in spans and heading.is_numeric(columns[at]))
    seen = {
        mark: frozenset(at for at in numeric if any(has_decimal(c, mark) for c in columns[at]))
        for mark in ".,"
    }
    mark = max(seen, key=lambda mark: len(seen[mark]))
    full = len(rows) > 0.9 * heading.SAMPLE_ROWS
    distinct = frozenset(at for at in range(kept) if full and len({*columns[at]}) == len(rows))
    surplus = width - kept
    return Dialect(
        block.separator, skip, headings, header, kept, surplus, numeric, mark, seen[mark], distinct
    )
