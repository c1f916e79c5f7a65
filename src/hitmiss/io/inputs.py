"""The tables that rows are put together from: the data, a truth file, arrays given beside them."""

import os
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from hitmiss.advice import on_command_line, option
from hitmiss.counting.rows import Coded
from hitmiss.errors import InputError, listed
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.io import cells
from hitmiss.io.buffers import from_numpy
from hitmiss.io.formats import expand, open_table, table_root
from hitmiss.io.formats.folders import given_paths
from hitmiss.io.numerals import looks_missing, looks_numeric
from hitmiss.io.paths import at_path, list_column
from hitmiss.io.table import HEAD_ROWS, FileOptions, Hints, Table
from hitmiss.output import InputPath

DATA = "data"
TRUTH_FILE = "truth_file"

# An Arrow array; or, from memory, a NumPy or SciPy matrix.
Column = Any


class InputBatch(NamedTuple):
    """Consecutive rows of one input."""

    source: str
    unit: str
    columns: Mapping[str, Column]
    rows: int
    line: Callable[[int], int]
    share: float = 0.0

    def place(self, row: int) -> str:
        return f"{self.unit} {self.line(row)}"

    def where(self, row: int) -> str:
        return f"{self.place(row)} of {self.source}"

    def cut(self, start: int, stop: int) -> "InputBatch":
        if stop - start == self.rows:
            return self
        line, share = self.line, self.share * (stop - start) / self.rows
        columns = {name: column[start:stop] for name, column in self.columns.items()}
        return InputBatch(
            self.source, self.unit, columns, stop - start, lambda r: line(start + r), share
        )

    def take(self, rows: Ints) -> "InputBatch":
        line = self.line
        columns = {name: taken(column, rows) for name, column in self.columns.items()}
        return self._replace(columns=columns, rows=len(rows), line=lambda r: line(int(rows[r])))


def taken(column: Column, rows: Ints) -> Column:
    if not isinstance(column, pa.Array):
        return column[rows]
    return column.take(from_numpy(rows))


class Input:
    """The data, the truth file or an argument that holds values, known by its `key`."""

    name: str
    columns: tuple[str, ...]
    named: bool
    unnamed: frozenset[str] = frozenset()  # saved row numbers, mostly
    files: tuple[str, ...] = ()
    hints = Hints()
    has_sets = False  # the cells were Python sets
    has_token_lines = False  # a row is a sentence, whose tokens each have a line

    def __init__(self, key: str) -> None:
        self.key = key
        self._texts: dict[str, Coded] = {}
        self._lists: dict[str, bool] = {}
        self._sets: dict[tuple[str, int | None], list[tuple[str, ...]]] = {}
        self._numbers: dict[str, Floats | None] = {}

    @cached_property
    def head(self) -> InputBatch:
        raise NotImplementedError

    def batches(
        self, columns: Sequence[str], numeric: Collection[str] = ()
    ) -> Iterator[InputBatch]:
        raise NotImplementedError

    def add_path(self, path: str) -> None:
        """Make a column of a dotted path that indexes a list, if this is one."""
        if "," in path or (column := list_column(path, self.columns)) is None:
            return
        if path not in self.columns and isinstance(self, TableInput):
            array = at_path(self.head.columns[column], column, path)
            if array.null_count < len(array) or self.head.rows >= HEAD_ROWS:
                self.columns += (path,)
                self.head = self.head._replace(columns=ChainMap({path: array}, self.head.columns))  # type: ignore[arg-type]

    def check_rows(self) -> None:
        if not self.head.rows:
            others = " or the other files" if len(self.files) > 1 else ""
            raise InputError(f"there are no rows in {self.name}{others}.")

    def with_head(self, sample: InputBatch) -> Self:
        """A copy that shows `sample` as its first rows, with empty columns for those it lacks."""
        empty = dict.fromkeys(self.columns, pa.nulls(sample.rows, pa.string()))
        other = copy(self)
        other.head = sample._replace(columns=empty | dict(sample.columns))
        other._texts, other._lists, other._sets, other._numbers = {}, {}, {}, {}
        return other

    def texts(self, column: str) -> Coded:
        """The first rows of a column as labels."""
        if column not in self._texts:
            self._texts[column] = Coded(*cells.texts(self.head.columns[column]))
        return self._texts[column]

    def labels(self, column: str) -> list[str]:
        """The distinct labels in the first rows of a column."""
        coded = self.texts(column)
        used = np.flatnonzero(np.bincount(coded.codes)).tolist()
        return [value for code in used if isinstance(value := coded.values[code], str)]

    def is_list(self, column: str) -> bool:
        array = self.head.columns[column]
        if column not in self._lists:
            self._lists[column] = not isinstance(array, pa.Array) or cells.is_list(array)
        return self._lists[column]

    def sets(self, column: str, rows: int | None = None) -> list[tuple[str, ...]]:
        """The distinct lists in the first rows of a column."""
        if (column, rows) not in self._sets:
            self._sets[column, rows] = self._split(column, rows)
        return self._sets[column, rows]

    def _split(self, column: str, rows: int | None) -> list[tuple[str, ...]]:
        _, sets = cells.label_sets(self.head.columns[column][:rows])
        joined = [cell for cell in sets if isinstance(cell, str)]
        mark = cells.separator_in(joined, [s[0] for s in sets if isinstance(s, tuple) and s])
        return [
            cells.split_labels(s, mark) if isinstance(s, str) else s for s in sets if s is not None
        ]

    def listed_labels(self, column: str) -> list[str]:
        """The distinct labels in those lists."""
        return list(dict.fromkeys(chain.from_iterable(self.sets(column))))

    def numbers(self, column: str) -> Floats | None:
        """The first rows of a column as a matrix, if they are all numbers or lists of them."""
        if not isinstance(array := self.head.columns[column], pa.Array):
            return array  # type: ignore[no-any-return]
        if column not in self._numbers:
            self._numbers[column] = None
            with suppress(InputError):
                if self.is_list(column):
                    self._numbers[column] = cells.number_rows(array, str)
                else:
                    self._numbers[column] = cells.numbers(array, str)[:, None]
        return self._numbers[column]

    def is_numeric(self, column: str) -> bool:
        """Whether a column is meant to hold numbers, though some cells may be faulty."""
        if (values := self.numbers(column)) is not None:
            return not np.isnan(values).all()
        labels = [label for label in self.labels(column) if not looks_missing(label)]
        if self.is_list(column):
            labels = [label.strip("[(").split(",")[0].split(" ")[0] for label in labels]
        return 2 * sum(map(looks_numeric, labels)) > len(labels)

    def has_fractions(self, column: str) -> bool:
        values = self.numbers(column)
        return values is not None and bool((np.floor(values) < values).any())


class TableInput(Input):
    """A frame, a file, or files that share their columns."""

    def __init__(self, key: str, tables: Sequence[str | Table], options: FileOptions) -> None:
        super().__init__(key)
        self.options = options
        self._tables = list(tables)
        self.files = tuple(InputPath(table) for table in tables if isinstance(table, str))
        self._first = first = self._tables[0] = self._open(0)
        self.name = first.name
        self.has_token_lines = first.has_token_lines
        self.columns, self.named, self.unnamed = first.columns, first.named, first.unnamed
        self.hints = first.hints

    @classmethod
    def open(cls, key: str, data: Any, options: FileOptions) -> "TableInput":
        if paths := given_paths(data):
            return cls(key, expand(paths), replace(options, root=table_root(paths)))
        several = isinstance(data, list | tuple) and data
        frames = data if several and all(hasattr(frame, "columns") for frame in data) else [data]
        return cls(key, [open_table(frame, options) for frame in frames], options)

    @cached_property
    def head(self) -> InputBatch:
        for table in self._each():
            if (batch := table.head()).rows:
                break
        return InputBatch(table.name, table.unit, batch.columns, batch.rows, batch.line)

    def batches(
        self, columns: Sequence[str], numeric: Collection[str] = (), amounts: Collection[str] = ()
    ) -> Iterator[InputBatch]:
        """`amounts` are read as text, but are no labels or ids, so 2.000 in them may be 2000."""
        for table in self._each():
            known = set(table.columns)
            lists = {c: list_column(c, known) or c for c in columns if c not in known}
            stored = list(dict.fromkeys(lists.get(column, column) for column in columns))
            for batch in table.batches(stored, {c for c in numeric if c not in lists}):
                arrays, share = batch.columns, batch.share / len(self._tables)
                if lists:
                    found = {path: at_path(arrays[c], c, path) for path, c in lists.items()}
                    arrays = {c: found[c] if c in found else arrays[c] for c in columns}
                if batch.ungrouped and amounts:
                    own = [name for name in amounts if name not in lists]
                    arrays = {**arrays, **{n: batch.ungrouped(n, arrays[n]) for n in own}}
                yield InputBatch(table.name, table.unit, arrays, batch.rows, batch.line, share)

    def _each(self) -> Iterator[Table]:
        for at in range(len(self._tables)):
            table = self._open(at)
            if set(table.columns) != set(self._first.columns):
                raise different_columns(table, self._first)
            yield table

    def _open(self, at: int) -> Table:
        """Files are opened as they are reached, since there may be thousands."""
        table = self._tables[at]
        if not isinstance(table, str):
            return table
        opened = open_table(table, self.options)
        if table == "-" or not os.path.isfile(table):  # a pipe can be read only once
            self._tables[at] = opened
        return opened


def different_columns(table: Table | Input, first: Table | Input) -> InputError:
    lacks = [column for column in first.columns if column not in table.columns]
    adds = [column for column in table.columns if column not in first.columns]
    found = [
        f"{verb} {listed(names)}" for verb, names in (("lacks", lacks), ("adds", adds)) if names
    ]
    compare = "hitmiss compare" if on_command_line() else "hitmiss.compare"
    return InputError(
        f"{table.name} does not have the same columns as {first.name}: it {' and '.join(found)}.\n"
        "Several files are read as parts of one data set. If one of them holds the truth, give it "
        f"as {option('truth_file')}; to compare models, use {compare}."
    )
