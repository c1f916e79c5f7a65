"""Rows that are Python values, from JSON or a list: nested fields become dotted columns."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, Self

import pyarrow as pa

from hitmiss.errors import InputError
from hitmiss.io.cells import label_text
from hitmiss.io.formats import heading, limits
from hitmiss.io.formats.base import LazyColumns, counting_from
from hitmiss.io.formats.marks import TypedTable
from hitmiss.io.formats.values import from_values, is_dense_vector, is_gap
from hitmiss.io.table import HEAD_ROWS, Batch
from hitmiss.progress import progress

Path = tuple[Any, ...]

_BATCH_ROWS = 2**16
_SCALARS = {str, int, float, bool, type(None)}


class TypedRows(Sequence[Any]):
    """Objects that are also held as columns. They have only the keys and types of earlier rows."""

    def column(self, path: Path) -> pa.Array | None:
        """As `from_values` would give it; None if only the objects can tell."""
        raise NotImplementedError


@dataclass(frozen=True)
class Records:
    """Consecutive rows."""

    rows: Sequence[Any]
    line: Callable[[int], int]
    share: float


class RecordTable(TypedTable):
    """Rows that are all objects, all lists or all plain values. `read` is called once to find
    every key, however late it appears, and once more for each pass over the rows."""

    def __init__(self, name: str, unit: str, read: Callable[[], Iterable[Records]]) -> None:
        self._read = read
        self._skip = 0
        pieces = (piece for piece in read() if piece.rows)
        first = next(pieces, None)
        if first is None:
            raise InputError(f"{name} is empty: it has no rows.")
        self._first = first
        self._keyed = has_fields(first.rows[0])
        keys = _Keys(name)
        lengths: set[int] = set()
        with progress("Finding fields", 1) as advance:
            for piece in chain([first], pieces):
                if not self._keyed:
                    lengths.update(len(r) if isinstance(r, list | tuple) else 0 for r in piece.rows)
                elif not isinstance(piece.rows, TypedRows):
                    keys.add(_objects(piece, f"of {name}", unit))
                advance(piece.share)
        headings: Sequence[str] | int
        if self._keyed:
            self._paths = keys.paths()
            headings = [".".join(map(str, path)) for path in self._paths]
        elif len(lengths) == 1 and (width := lengths.pop()):
            limits.check_columns(width, name)
            self._paths = [(place,) for place in range(width)]
            top, *below = (
                [label_text(v) or "" for v in r] for r in first.rows[: heading.SAMPLE_ROWS]
            )
            self._skip = int(heading.is_header(top, below))
            headings = top if self._skip else width
        else:
            self._paths, headings = [()], 1
        if not self._paths:
            raise InputError(f"{name} is empty: its rows have no fields.")
        super().__init__(name, unit, headings)

    @classmethod
    def of(cls, name: str, rows: Sequence[Any]) -> Self:
        """Rows that are in memory."""

        def read() -> Iterator[Records]:
            for start in range(0, len(rows), _BATCH_ROWS):
                piece = rows[start : start + _BATCH_ROWS]
                yield Records(piece, counting_from(start + 1), len(piece) / len(rows))

        return cls(name, "row", read)

    def head(self) -> Batch:
        first = self._first
        return self._batch(Records(first.rows[:HEAD_ROWS], first.line, 0), self.columns, self._skip)

    def _batches(self, columns: Sequence[str]) -> Iterator[Batch]:
        skip = self._skip
        for piece in self._read():
            if len(piece.rows) > skip:
                yield self._batch(piece, columns, skip)
            skip = 0 if piece.rows else skip

    def _batch(self, piece: Records, columns: Sequence[str], skip: int) -> Batch:
        rows = piece.rows[skip:] if skip else piece.rows

        def column(name: str) -> pa.Array:
            path = self._paths[self.place[name]]
            if self._keyed:
                typed = rows.column(path) if isinstance(rows, TypedRows) else None
                return from_values(_values(rows[:], path)) if typed is None else typed
            return from_values([row[path[0]] for row in rows] if path else rows[:])

        return Batch(
            LazyColumns(columns, column), len(rows), lambda at: piece.line(at + skip), piece.share
        )


def has_fields(value: Any) -> bool:
    """Whether a value is an object, or Hugging Face's list of labels with scores."""
    return fields_in(value) is not None


def any_has_fields(values: Sequence[Any]) -> bool:
    return not _SCALARS.issuperset(map(type, values)) and any(map(has_fields, values))


def fields_of(name: str, rows: Sequence[Mapping[Any, Any]]) -> list[tuple[str, list[Any]]]:
    """Each dotted path in `rows`, with its values."""
    keys = _Keys(name)
    keys.add(rows)
    return [(".".join(map(str, path)), _values(rows, path)) for path in keys.paths()]


def fields_in(value: Any) -> Mapping[Any, Any] | None:
    """A value's named parts, if it has any."""
    if type(value) is dict:
        return None if is_dense_vector(value) else value
    if type(value) in _SCALARS:
        return None
    if isinstance(value, Mapping):
        return value
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    if not (isinstance(value, list) or getattr(value, "dtype", None) == "O") or not len(value):
        return None
    if len(value) == 1 and isinstance(value[0], list) and all(map(_is_scored, value[0])):
        value = value[0]  # a batch of one
    if not len(value) or not all(map(_is_scored, value)):
        return None
    return dict(value[0]) if len(value) == 1 else {str(v["label"]): v["score"] for v in value}


def _is_scored(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() == {"label", "score"}


def _objects(piece: Records, of: str, unit: str) -> Sequence[Mapping[Any, Any]]:
    if set(map(type, piece.rows)) == {dict}:
        return piece.rows
    objects = [fields_in(row) for row in piece.rows]
    if None in objects:
        raise InputError(
            f"{unit.capitalize()} {piece.line(objects.index(None))} {of} is not an object with "
            "named fields, as the first is.\nComplete or remove it."
        )
    return [fields for fields in objects if fields is not None]


class _Node(dict[Any, "_Node"]):
    """The keys seen below a key, and whether it has also held a value of its own."""

    plain = False


class _Keys:
    """Every key that some row has had, as a tree whose size is checked as it grows."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._root = _Node()
        self._leaves = 1
        self._characters = 0  # in the keys' dotted paths

    def add(self, rows: Sequence[Mapping[Any, Any]]) -> None:
        self._add(self._root, rows, 1, 0)

    def paths(self) -> list[Path]:
        limits.check_columns(len(paths := _paths(self._root)), self._name)
        return paths

    def _add(self, tree: _Node, rows: Sequence[Mapping[Any, Any]], depth: int, prefix: int) -> None:
        if depth > limits.NESTING:
            raise limits.too_deep(self._name)
        limits.check_columns(max(map(len, rows), default=0), self._name)
        for key in (keys := dict.fromkeys(chain.from_iterable(rows))):
            if key not in tree:
                self._leaves += bool(tree)
                self._characters += prefix + len(str(key))
                limits.check_columns(self._leaves, self._name)
                limits.check_names(self._characters, self._name)
                tree[key] = _Node()
        below: dict[Any, list[Mapping[Any, Any]]] = {}
        for key, values in _by_key(rows, keys):
            if (kinds := set(map(type, values))) == {dict} and not any(
                "values" in v for v in values
            ):
                below[key] = values
                continue
            if not kinds <= _SCALARS:
                found = [None if type(v) in _SCALARS else fields_in(v) for v in values]
                if objects := [fields for fields in found if fields is not None]:
                    below[key] = objects
                    values = [v for v, fields in zip(values, found, strict=True) if fields is None]
            tree[key].plain = tree[key].plain or not all(map(is_gap, values))
        for key, objects in below.items():
            self._add(tree[key], objects, depth + 1, prefix + len(str(key)) + 1)


def _by_key(
    rows: Sequence[Mapping[Any, Any]], keys: Collection[Any]
) -> Iterable[tuple[Any, list[Any]]]:
    """Each key's values, in time that follows their number however sparse the rows are."""
    if len(keys) * len(rows) <= 2 * sum(map(len, rows)):
        return ((key, _values(rows, (key,))) for key in keys)
    values: dict[Any, list[Any]] = {key: [] for key in keys}
    for row in rows:
        for key, value in row.items():
            values[key].append(value)
    return values.items()


def _paths(tree: Mapping[Any, Any], above: Path = ()) -> list[Path]:
    paths = []
    for key, node in tree.items():
        if node.plain or not node:
            paths.append((*above, key))
        paths += _paths(node, (*above, key))
    return paths


def _values(rows: Sequence[Any], path: Path) -> list[Any]:
    values = list(rows)
    for key in path:
        try:
            values = list(map(dict.get, values, repeat(key)))
        except TypeError:  # some value is no dict
            values = [(fields_in(value) or {}).get(key) for value in values]
    return values
