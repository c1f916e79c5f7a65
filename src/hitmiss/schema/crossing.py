"""`race*sex`: columns whose values slice the rows together."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from hitmiss.advice import option
from hitmiss.counting.rows import CROSS, Groupings
from hitmiss.errors import InputError, counted, nearest, quoted
from hitmiss.io.cells import as_label
from hitmiss.io.inputs import Input
from hitmiss.schema.checks import has_many
from hitmiss.schema.roles import matching, select

Known = Callable[[str], bool]


def _readings(name: str, known: Known) -> list[tuple[str, ...]]:
    """Up to two ways to cut a name into columns, whose own names may hold a star."""
    pieces = name.split(CROSS)
    ways: list[list[tuple[str, ...]]] = [[()]]
    for stop in range(1, len(pieces) + 1):
        last = ((start, CROSS.join(pieces[start:stop]).strip()) for start in range(stop))
        ends = [(ways[start], c) for start, c in last if ways[start] and c and known(c)]
        ways.append([(*way, column) for before, column in ends for way in before][:2])
    return ways[-1]


def crossed(name: str, known: Known) -> tuple[str, ...]:
    """The columns that a name crosses. There are none if it is a column itself, or a pattern."""
    if CROSS not in name or known(name.strip()) or not (ways := _readings(name, known)):
        return ()
    if len(ways) > 1:
        first, second = (" with ".join(map(quoted, way)) for way in ways)
        raise InputError(
            f"{quoted(name)} may cross {first}, or {second}.\nRename a column that has a star."
        )
    if len(set(columns := ways[0])) < len(columns):
        raise InputError(f"{quoted(name)} crosses a column with itself.\nName each one once.")
    return columns


def _items(names: Iterable[str], known: Known) -> list[str]:
    """With comma lists taken apart, where they may hold a crossing."""
    whole = ((n, CROSS not in n or known(n.strip()) or crossed(n, known)) for n in names)
    return [p for n, kept in whole for p in ([n] if kept else map(str.strip, n.split(","))) if p]


def groupings_among(
    names: Iterable[str], known: Known, columns_of: Callable[[str], Iterable[str]]
) -> Groupings:
    """The columns of each slicing, or none at all unless some name crosses several.

    `columns_of` reads a name that crosses none.
    """
    items = [(item, crossed(item, known)) for item in _items(names, known)]
    if not any(columns for _, columns in items):
        return ()
    found = ([own] if own else [(c,) for c in columns_of(item)] for item, own in items)
    return tuple(dict.fromkeys(columns for each in found for columns in each))


def _is_column(tables: Sequence[Input], name: str) -> bool:
    return any(matching(table, name) == [name] for table in tables)


def groupings(tables: Sequence[Input], names: Sequence[str]) -> Groupings:
    """`groupings_among` the columns of some tables."""

    def known(name: str) -> bool:
        return _is_column(tables, name)

    for item in _items(names, known):
        pieces = [piece.strip() for piece in item.split(CROSS)]
        is_name = crossed(item, known) or any(matching(table, item) for table in tables)
        if not is_name and all(pieces) and any(map(known, pieces)):
            unknown = next(piece for piece in pieces if not known(piece))
            raise InputError(
                f"{option('by', item)} crosses {quoted(unknown)}, but no column is called that.\n"
                + nearest(unknown, [column for table in tables for column in table.columns])
            )
    return groupings_among(names, known, lambda n: select(tables, [n], option("by")).columns)


def crossed_arrays(by: Mapping[Any, Any]) -> tuple[Mapping[Any, Any], Groupings]:
    """The columns and slicings of `{"race*sex": (race, sex)}`, whose value may be a frame too."""
    columns: dict[Any, Any] = {}
    found = []
    for name, values in by.items():
        parts = _parts(name, values)
        for column, own in parts.items():
            if columns.setdefault(column, own) is not own and list(columns[column]) != list(own):
                raise InputError(
                    f"{option('by')} has two different columns called {quoted(str(column))}.\n"
                    "Rename one."
                )
        found.append(tuple(map(as_label, parts)))
    return (columns, tuple(found)) if any(own[1:] for own in found) else (by, ())


def _parts(name: Any, values: Any) -> dict[Any, Any]:
    """The arrays that one entry of a mapping crosses, by name, or else that entry."""
    if (headings := getattr(values, "columns", None)) is not None:
        values = [values[heading] for heading in headings]
    elif not (isinstance(values, tuple | list) and values and has_many(values[0])):
        return {name: values}
    names = [piece.strip() for piece in str(name).split(CROSS)]
    if headings is not None and set(names) == set(headings):
        values = [values[list(headings).index(own)] for own in names]
    if len(values) != len(names) or len(set(names)) < len(names):
        if headings is None and not names[1:]:
            return {name: values}
        raise InputError(
            f"{quoted(str(name))} of {option('by')} holds {counted(len(values), 'column')}.\n"
            "To cross columns, name each once, as in {'race*sex': (race, sex)}."
        )
    return dict(zip(names, values, strict=True))


def columns_in(found: Groupings) -> list[str]:
    return list(dict.fromkeys(column for columns in found for column in columns))


def uncrossed(tables: Sequence[Input], names: Sequence[str]) -> list[str]:
    """The names, with each crossing replaced by its columns."""
    return columns_in(groupings(tables, names)) or list(names)


def has_all(tables: Sequence[Input], name: str) -> bool:
    """Whether the tables have every column that a name stands for."""

    def known(column: str) -> bool:
        return _is_column(tables, column)

    items = _items([name], known)
    return all(crossed(i, known) or any(matching(table, i) for table in tables) for i in items)
