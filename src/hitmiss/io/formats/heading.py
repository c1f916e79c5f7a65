"""Which of the first rows of a text file or a sheet is its header."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, filterfalse

from hitmiss.advice import option
from hitmiss.errors import InputError, quoted
from hitmiss.io.numerals import looks_missing, looks_numeric

Row = Sequence[str]

SAMPLE_ROWS = 200
_TITLE_ROWS = 50


def extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    filled = len(row)
    while filled and not row[filled - 1].strip():
        filled -= 1
    return filled


def usual(counts: Sequence[int]) -> int:
    """The commonest count; of equals, the first."""
    return Counter(counts).most_common(1)[0][0]


def is_numeric(cells: Sequence[str]) -> bool:
    """Whether a column has numbers and nothing else but missing values."""
    others = filterfalse(looks_numeric, cells)
    return all(map(looks_missing, others)) and any(map(looks_numeric, cells))


def columns_of(rows: Sequence[Row], width: int) -> list[list[str]]:
    """The first `width` columns, without outer spaces. Short rows leave no cell."""
    return [[row[at].strip() for row in rows if at < len(row)] for at in range(width)]


def find_header(rows: Sequence[Row]) -> int:
    """The header's index among rows of which some are filled. Titles and notes come before it."""
    filled = [index for index, row in enumerate(rows) if extent(row)]
    width = usual([extent(rows[index]) for index in reversed(filled)])
    narrower = None
    for place, index in enumerate(filled[: min(_TITLE_ROWS, len(filled) - 1)]):
        row, below = rows[index], [rows[later] for later in filled[place + 1 :]]
        set_apart = filled[place + 1] > index + 1 or row[0].startswith("#")
        rest = list(dropwhile(lambda later: later[0].startswith("#"), below)) or below
        if set_apart and width > 1 and is_header(rest[0], rest[1:]):
            continue
        if extent(row) < width or (width > 1 and _cells(row) == 1 and row[0].strip()):
            narrower = index if _cells(row) > 1 else narrower
        elif not _is_note(rows, filled[place:], width):
            # Unless this row reads as names, the header is one that leaves some cells unnamed.
            names = any(_stands_out(*pair) for pair in _pairs(row, below))
            return index if names or narrower is None else narrower
    return filled[0]


def check_header(row: Row, below: Sequence[Row], where: str) -> None:
    """Refuse to use up a row of data as the columns' names."""
    if is_data(row, below):
        shown = quoted(", ".join(cell.strip() for cell in row[: extent(row)]), 60)
        raise InputError(
            f"{where} looks like data, not the names of columns: {shown}.\n"
            f"Use {option('header', False)} to number the columns from 1, or put a row of names "
            "above it."
        )


def is_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is plainly names: none is a value, and one stands out from its column."""
    pairs = _pairs(row, below)
    fits = any(looks_numeric(cell) or cell in column for cell, column in pairs)
    return len(pairs) > 1 and not fits and any(_stands_out(*pair) for pair in pairs)


def is_no_row(header: Row, below: Sequence[Row]) -> bool:
    """Whether a later copy of the header, as joining files leaves, cannot be a row of data."""
    words = [cell in column for cell, column in _pairs(header, below) if not looks_numeric(cell)]
    return bool(words) and not any(words)


def is_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is plainly like those below it."""
    pairs = _pairs(row, below)
    if any(_stands_out(*pair) for pair in pairs):
        return False
    numbered = [(cell, column) for cell, column in pairs if looks_numeric(cell)]
    words = {cell: cell in column for cell, column in pairs if not looks_numeric(cell)}
    if sum(words.get(cell, False) for cell, _ in pairs) > 1:
        return True
    if any(words.values()):  # but `true, pred` may head the labels true and false
        return bool(numbered) or all(
            seen or not word.isidentifier() for word, seen in words.items()
        )
    return bool(numbered) and not _are_class_numbers(numbered, indexed=not row[0].strip())


def _cells(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_note(rows: Sequence[Row], filled: Sequence[int], width: int) -> bool:
    """Whether a row as wide as the table belongs to a few, set apart above the real header."""
    for place in range(1, min(len(filled), 10)):
        if width > 1 and filled[place] > filled[place - 1] + 1:
            return is_header(rows[filled[place]], [rows[at] for at in filled[place + 1 :]])
    return False


def _pairs(row: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each filled cell with its column, less the copies of the row that joined files have."""
    copies = (row, ["\ufeff" + row[0], *row[1:]]) if extent(row) > 1 else ()
    others = [other for other in below if other not in copies]
    columns = columns_of(others, len(row))
    return [(c.strip(), column) for c, column in zip(row, columns, strict=True) if c.strip()]


def _stands_out(cell: str, column: Sequence[str]) -> bool:
    """Whether a word heads numbers, or a few recurring labels of which it is not one."""
    if not column or looks_numeric(cell) or looks_missing(cell) or cell in column:
        return False
    return len(set(column)) <= 0.75 * len(column) or is_numeric(column)


def _are_class_numbers(pairs: Sequence[tuple[str, Sequence[str]]], indexed: bool) -> bool:
    """Whether these are the 0, 1, 2... with which pandas heads the columns of an array."""
    if not all(re.fullmatch(r"-?\d{1,18}", cell) for cell, _ in pairs):
        return False
    names = [int(cell) for cell, _ in pairs]
    if names != sorted(set(names)):
        return False
    if indexed and names[0] == 0:
        return True
    fractions = all(any(re.search("[.,]", value) for value in column) for _, column in pairs)
    flags = names[-1] > 1 and all(set(column) <= {"0", "1"} for _, column in pairs)
    words = not any(is_numeric(column) for _, column in pairs)
    return (len(names) > 1 and fractions) or (len(names) > 2 and flags) or words
