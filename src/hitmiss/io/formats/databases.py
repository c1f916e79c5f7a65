"""One table of an SQLite or DuckDB file, which is opened read-only."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib import import_module
from importlib.util import find_spec
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa

from hitmiss.advice import option
from hitmiss.errors import InputError, listed, nearest, quoted
from hitmiss.io.formats.columnar import ColumnarTable, schema_fields, sliced
from hitmiss.io.formats.files import InputFile
from hitmiss.io.formats.frames import frame_table
from hitmiss.io.formats.streams import cursor_columns
from hitmiss.io.formats.values import from_values
from hitmiss.io.table import HEAD_ROWS, Table

_FETCH_ROWS = 2**15  # that are Python objects at one time


def database_table(source: InputFile, wanted: str | None) -> Table:
    if source.path is None or source.codec:
        raise InputError(
            f"{source.name} is a database, which cannot be read from a pipe or an archive.\n"
            "Give the path of the plain file."
        )
    read = _sqlite_table if source.start().startswith(b"SQLite") else _duckdb_table
    return read(Path(source.path).resolve(), source.name, wanted)


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _selection(columns: Sequence[str], places: Sequence[int]) -> str:
    return ", ".join(_identifier(columns[place]) for place in places)


def _chosen(names: Collection[str], wanted: str | None, file: str) -> str:
    if not names:
        raise InputError(f"{file} is a database with no table.")
    if wanted is None and len(names) > 1:
        raise InputError(
            f"{file} has several tables: {listed(names, 12)}.\nUse {option('table')} to name one."
        )
    for name in names:
        if wanted is None or name.casefold() == str(wanted).casefold():
            return name
    raise InputError(f"{file} has no table {quoted(str(wanted))}.\n{nearest(str(wanted), names)}")


def _unreadable(name: str, error: Exception) -> InputError:
    return InputError(
        f"cannot read the database {name}: {quoted(str(error).strip(), 200)}.\n"
        "Close any program that is writing to it, or export the table as Parquet or CSV."
    )


def _whole(view: Any, name: str) -> Table:
    """A view may give other rows, or another order, each time, so it is run only once."""
    table = frame_table(view)
    vars(table)["name"] = name
    return table


def _sqlite_table(path: Path, name: str, wanted: str | None) -> Table:
    import sqlite3

    @contextmanager
    def query(sql: str) -> Iterator[sqlite3.Cursor]:
        address = f"{path.as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as base:
                yield base.execute(sql)
        except sqlite3.Error as error:
            raise _unreadable(name, error) from None

    with query("SELECT name, type, sql FROM sqlite_master WHERE type IN ('table', 'view')") as rows:
        known = {row[0]: row[1:] for row in rows if not row[0].startswith("sqlite_")}
    chosen = _chosen(known, wanted, name)
    (kind, definition), table = known[chosen], _identifier(chosen)
    with query(f"SELECT * FROM {table}") as rows:
        if kind == "view":
            return _whole(cursor_columns(rows), name)
        columns = [column[0] for column in rows.description]
    # An index that covers some columns would give those in an order of its own.
    order = "NOT INDEXED"
    if re.search(r"(?i)\)[^()]*without\s+rowid[^()]*$", definition):
        with query(f"PRAGMA table_info({table})") as rows:
            keys = sorted((row[5], row[1]) for row in rows if row[5])
        order = "ORDER BY " + ", ".join(_identifier(key) for _, key in keys)

    def scan(tops: Sequence[int], size: int) -> Iterator[Sequence[pa.Array]]:
        with query(f"SELECT {_selection(columns, tops)} FROM {table} {order}") as rows:
            while some := rows.fetchmany(min(size, _FETCH_ROWS)):
                yield [from_values(list(map(itemgetter(at), some))) for at in range(len(tops))]

    return ColumnarTable(name, [(column, None) for column in columns], scan, None)


def _duckdb_table(path: Path, name: str, wanted: str | None) -> Table:
    if not find_spec("duckdb"):
        raise InputError(
            f"{name} is a DuckDB database, and DuckDB is not installed.\n"
            "Install it with: pip install 'hitmiss[duckdb]'"
        )
    duckdb = import_module("duckdb")

    @contextmanager
    def connection() -> Iterator[Any]:
        # A view in someone else's file must not reach other files, or the network.
        settings = {"enable_external_access": False}
        try:
            with duckdb.connect(str(path), read_only=True, config=settings) as base:
                yield base
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise _unreadable(name, error) from None

    # Connecting takes as long as reading a million values, so one connection finds the head too.
    with connection() as base:
        own = base.sql("SELECT table_schema, table_name, table_type FROM information_schema.tables")
        known = {f"{r[0]}.{r[1]}".removeprefix("main."): r for r in sorted(own.fetchall())}
        *parts, kind = known[_chosen(known, wanted, name)]
        table = ".".join(map(_identifier, parts))
        rows = base.sql(f"SELECT * FROM {table}")
        light = not any("BLOB" in str(column) for column in rows.types)  # no images, say
        rows = rows if kind == "VIEW" else rows.limit(HEAD_ROWS * light)
        first = rows.to_arrow_reader().read_all()
    if kind == "VIEW":
        return _whole(first, name)

    def scan(tops: Sequence[int], size: int) -> Iterator[Sequence[pa.Array]]:
        with connection() as base:
            rows = base.sql(f"SELECT {_selection(first.column_names, tops)} FROM {table}")
            yield from (batch.columns for batch in rows.to_arrow_reader(size))

    def preview(tops: Sequence[int], size: int) -> Iterator[Sequence[pa.Array]]:
        return sliced([first.column(top) for top in tops], size) if light else scan(tops, size)

    return ColumnarTable(name, schema_fields(first.schema), scan, None, preview=preview)
