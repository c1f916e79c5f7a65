"""The files that paths, patterns and folders stand for, and what their folders say about them."""

import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from hitmiss.errors import InputError
from hitmiss.io.buffers import from_numpy, from_texts
from hitmiss.io.formats.base import LazyColumns
from hitmiss.io.formats.files import InputFile, not_found
from hitmiss.io.table import Batch, Table
from hitmiss.output import PathLike

# What writers, checksum tools and desktops leave beside the data.
_LITTER = re.compile(
    r"""_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_.*|_MACOSX|tmp\..*)
    |.*(\.(crc|md5|sha\d*)(sum)?|_\$folder\$|\._COPYING_|:Zone\.Identifier)
    |(md5|sha\d+|check)sums?(\.txt)?
    |desktop\.ini|(eh)?thumbs\.db|\$RECYCLE\.BIN|@eaDir|Icon\r|~\$.*|\.DS_Store|\._.*""",
    re.VERBOSE | re.IGNORECASE,
)
# Each kind of table that keeps its deleted rows: the files that mark it, and its library.
_LAKES = {
    "a Delta": ("_delta_log", "deltalake"),
    "an Iceberg": (os.path.join("metadata", "*.metadata.json*"), "pyiceberg"),
    "a Hudi": (".hoodie", "hudi"),
}
_NEVER_IN_LAKES = re.compile(r"\.(csv|tsv|txt|jsonl|xlsx|npy|tally)(\.\w+)?$")
_PARTITION = re.compile(r"([\w%. -]+)=([^=]*)")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_EMPTY_BYTES = 100  # an empty archive is smaller


def expand(paths: Iterable[PathLike]) -> list[str]:
    """The files that paths, patterns and folders of parts stand for, in the order given."""
    given = [_at_home(path) for path in paths]
    files = [file for path in given for file in _files(path)]
    _refuse_lakes(files)
    # A shell expands patterns itself, so litter is left out of any list of files.
    if (root := table_root(given)) is not None:
        files = [file for file in files if not is_litter(_below(root, file))]
        if not files:
            raise InputError(f"{given[0]} holds no files to read.")
        files = [file for file in files if not _is_empty(file)] or files
    seen: dict[object, str] = {}
    for file in files:
        identity = file if file == "-" else _identity(file)
        if identity in seen:
            also = "" if seen[identity] == file else f" (also as {seen[identity]})"
            raise InputError(
                f"{file} is given twice{also}, so its rows would count twice.\nName it once."
            )
        seen[identity] = file
    return files


def given_paths(data: Any) -> Sequence[PathLike]:
    """The path or paths that `data` is; none if it is a frame or values."""
    paths = data if isinstance(data, list | tuple) else [data]
    return paths if all(isinstance(path, str | os.PathLike) for path in paths) else []


def is_litter(steps: Iterable[str]) -> bool:
    """Whether a path leads to something that lies beside the data and is none of it."""
    return any(map(_LITTER.fullmatch, steps))


def table_root(paths: Sequence[PathLike]) -> str | None:
    """The folder of the table whose parts these paths give; None for one file named outright."""
    given = [_at_home(path) for path in paths]
    if not given or (len(given) == 1 and _is_file(given[0])):
        return None
    shared = list(os.path.commonprefix([_fixed_folder(path) for path in given]))  # noqa: RUF071
    while shared and _PARTITION.fullmatch(shared[-1]):
        shared.pop()
    return os.path.join("", *shared)


def with_folder_columns(table: Table, path: str, root: str | None) -> Table:
    """`table`, with a column for each key=value folder between `root` and its file."""
    if root is None or not (table.named or table.unit == "line"):
        return table
    pairs = filter(None, map(_PARTITION.fullmatch, _below(root, path)[:-1]))
    values = {
        key: None if pair[2] == _NULL_PARTITION else unquote(pair[2])
        for pair in pairs
        if (key := unquote(pair[1])) not in table.columns
    }
    return _PartitionTable(table, values) if values else table


class _PartitionTable(Table):
    """A file, and further columns that have one value on all its rows."""

    def __init__(self, table: Table, values: dict[str, str | None]) -> None:
        super().__init__(table)
        self._table = table
        self._values = values
        self.columns = (*table.columns, *values)

    def head(self) -> Batch:
        return self._extended(self._table.head(), self.columns)

    def batches(self, columns: Sequence[str], numeric: Collection[str] = ()) -> Iterator[Batch]:
        stored = [name for name in columns if name not in self._values]
        return (self._extended(batch, columns) for batch in self._table.batches(stored, numeric))

    def _extended(self, batch: Batch, columns: Sequence[str]) -> Batch:
        def column(name: str) -> pa.Array:
            if name not in self._values:
                return batch.columns[name]
            value = self._values[name]
            codes = from_numpy(np.zeros(batch.rows, np.int32), np.full(batch.rows, value is None))
            return pa.DictionaryArray.from_arrays(codes, from_texts([value or ""]))

        return replace(batch, columns=LazyColumns(columns, column))


def _at_home(path: PathLike) -> str:
    return os.fspath(path) if os.path.exists(path) else os.path.expanduser(path)


def _is_file(path: str) -> bool:
    return path == "-" or (os.path.exists(path) and not os.path.isdir(path))


def _files(path: str) -> list[str]:
    if _is_file(path):
        return [path]
    if os.path.isdir(path):
        matches = glob.glob(os.path.join(glob.escape(path), "**"), recursive=True)
        files = [match for match in matches if not os.path.isdir(match)]
        if not files and not is_litter([Path(path).name]):
            raise InputError(f"The folder {path} holds no files to read.")
    else:
        matches = glob.glob(path, recursive=True)
        # With **, a folder's files are matches in their own right.
        folders = [match for match in matches if os.path.isdir(match) and "**" not in path]
        files = [match for match in matches if os.path.isfile(match)]
        files += [file for folder in folders for file in _files(folder)]
        if not files:
            raise not_found(path)
    return sorted(files, key=_natural)


def _fixed_folder(path: str) -> tuple[str, ...]:
    """The steps to a folder, to a file's folder, or to the last before a pattern's wildcard."""
    if not os.path.isdir(path):
        path = os.path.dirname(path if _is_file(path) else re.split(r"[*?[]", path)[0])
    return Path(os.path.abspath(path)).parts


def _below(root: str, file: str) -> tuple[str, ...]:
    return Path(os.path.abspath(file)).parts[len(Path(root).parts) :]


def _refuse_lakes(files: Iterable[str]) -> None:
    """Only a lake table's log knows which of its files are live, so none is read without it."""
    stored = [file for file in files if file != "-" and not _NEVER_IN_LAKES.search(file)]
    homes = {
        Path(full(file)).parent for file in stored for full in (os.path.abspath, os.path.realpath)
    }
    for folder in sorted({above for home in homes for above in (home, *home.parents)}):
        for kind, (mark, library) in _LAKES.items():
            if glob.glob(mark, root_dir=folder):
                raise InputError(
                    f"{folder.name} is {kind} table, whose files may hold deleted rows.\n"
                    f"Load it with Spark or {library} and pass the frame, or export it as Parquet."
                )


def _is_empty(file: str) -> bool:
    """A writer leaves a part with no text for a task with no rows. An empty tally is damage."""
    if not os.path.isfile(file) or file.endswith(".tally") or os.path.getsize(file) > _EMPTY_BYTES:
        return False
    return InputFile.at(file).start().removeprefix(b"\xef\xbb\xbf").strip() in (b"", b"[]", b'""')


def _natural(path: str) -> list[str]:
    """part-2 before part-10, since files may be joined by row."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", path)]


def _identity(path: str) -> object:
    if not os.path.exists(path):
        raise not_found(path)
    status = os.stat(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
