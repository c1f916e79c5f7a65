"""What the readers share: column names, and columns that are converted only when asked for."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import pyarrow as pa

from hitmiss.io.formats.limits import check_columns
from hitmiss.io.names import Kind, meaning
from hitmiss.io.table import Table

# What pandas, readr and Arrow call a column that had no name.
_PLACEHOLDER = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+|__index_level_\d+__")


class Named(Table):
    """The names of a table. `headings` is a count when the columns have none."""

    def __init__(self, name: str, unit: str, headings: Sequence[str] | int) -> None:
        check_columns(headings if isinstance(headings, int) else len(headings), name)
        self.name = name
        self.unit = unit
        self.named = not isinstance(headings, int)
        if isinstance(headings, int):
            headings = [str(number + 1) for number in range(headings)]
        headings = [heading.strip() for heading in headings]
        self.columns = _unique(headings)
        self.unnamed = frozenset(
            column
            for column, heading in zip(self.columns, headings, strict=True)
            if _PLACEHOLDER.fullmatch(heading)
        )
        self.place = {column: place for place, column in enumerate(self.columns)}


class LazyColumns(Mapping[str, pa.Array]):
    """Columns that are each converted when first used."""

    def __init__(self, names: Collection[str], convert: Callable[[str], pa.Array]) -> None:
        self._arrays: dict[str, pa.Array | None] = dict.fromkeys(names)
        self._convert = convert

    def __getitem__(self, name: str) -> pa.Array:
        if self._arrays[name] is None:
            self._arrays[name] = self._convert(name)
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


def are_label_columns(columns: Sequence[str]) -> bool:
    """Whether a table is only a truth and a prediction, with no id that would fill each row."""
    return len(columns) == 2 and all(meaning(column).kind is not Kind.ID for column in columns)


def counting_from(first: int) -> Callable[[int], int]:
    """`Batch.line` for rows that are numbered without gaps."""
    return lambda index: first + int(index)


def _unique(headings: Sequence[str]) -> tuple[str, ...]:
    """Every copy of a repeated name is renamed, so that none is picked in place of another."""
    uses = Counter(headings)
    names = []
    for number, heading in enumerate(headings, 1):
        name = heading
        while not name or uses[name] > (name == heading):
            name = f"{name} (column {number})" if name else f"column {number}"
        names.append(name)
    return tuple(names)
