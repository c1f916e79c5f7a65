"""What every file and frame looks like once it is open: named columns, read in Arrow batches."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

HEAD_ROWS = 1000


@dataclass(frozen=True)
class FileOptions:
    """What the user has said about a file's form."""

    header: bool = True
    quotes: bool | None = None
    sheet: str | None = None
    table: str | None = None
    encoding: str | None = None
    root: str | None = None  # of a table of parts: key=value folders below it are columns
    sets: bool = False  # cells hold sets of labels, so two empty ones can make a row


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a table."""

    columns: Mapping[str, pa.Array]
    rows: int
    line: Callable[[int], int]  # a row's index here -> its number as the user would look it up
    share: float = 0.0  # of the whole table, for progress; 0 when that is not known
    # Given a column's name and its text, that text less the thousands separators of its file.
    ungrouped: Callable[[str, pa.Array], pa.Array] | None = None


class Hints(NamedTuple):
    """What a known kind of log says of its columns."""

    cluster: str | None = None  # the id of questions that are asked more than once
    accepted: str | None = None  # a truth that lists answers, of which any is right


class Table:
    """An open file or frame."""

    name: str  # what messages call it
    unit: str  # what `Batch.line` numbers: "line" or "row"
    # Unique names. Nested fields are dotted paths; without a header they are "1", "2"...
    columns: tuple[str, ...]
    named: bool  # False when the columns only have numbers: no header, .npy, a JSON array of values
    unnamed: frozenset[str]  # whose heading is blank or a placeholder, such as a frame's index
    hints = Hints()
    has_token_lines = False  # a row is a sentence, whose tokens each have a line

    def __init__(self, like: "Table") -> None:
        """With the names of another."""
        self.name, self.unit, self.columns = like.name, like.unit, like.columns
        self.named, self.unnamed = like.named, like.unnamed

    def head(self) -> Batch:
        """The first rows of every column, for working out what the columns are."""
        raise NotImplementedError

    def batches(self, columns: Sequence[str], numeric: Collection[str] = ()) -> Iterator[Batch]:
        """Every row of `columns`. Those in `numeric` will be read as numbers, which a reader may
        use to parse them early; other cells of a text file stay text, exactly as typed."""
        raise NotImplementedError
