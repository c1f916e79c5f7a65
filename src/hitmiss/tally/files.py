"""Telling saved tallies from files of rows, and noting which files a tally holds."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hitmiss.counting.census import CountedFile
from hitmiss.io.formats import expand
from hitmiss.io.formats.folders import given_paths
from hitmiss.tally.ledger import Ledger

MAGIC = b"\x89HITMISS"
SUFFIX = ".tally"
END_BYTES = 1 << 16


def paths_of(data: Any) -> list[str]:
    """The files that `data` stands for; none if it is a frame or values."""
    return expand(given_paths(data))


def saved_tallies(data: Any) -> list[str]:
    """The files of `data`, if they are tallies. One that is only called so is refused later."""
    paths = paths_of(data)
    if any(path.lower().endswith(SUFFIX) for path in paths):
        return paths
    if paths and os.path.isfile(paths[0]):
        with suppress(OSError), open(paths[0], "rb") as file:  # the reader of rows will say why
            return paths if file.read(len(MAGIC)) == MAGIC else []
    return []


def _counted_file(path: str, sheet: str | None) -> CountedFile:
    """Known by its place, its size and its two ends: the same name may hold new rows each day."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        digest = hashlib.sha256(ascii((os.path.realpath(path), sheet, size)).encode())
        digest.update(file.read(END_BYTES))
        file.seek(max(size - END_BYTES, 0))
        digest.update(file.read(END_BYTES))
    return CountedFile(os.path.basename(path), digest.hexdigest()[:32])


def holding(
    ledger: Ledger, paths: Sequence[str], filters: Sequence[str] = (), sheet: str | None = None
) -> Ledger:
    """The ledger, noting that it holds these files too, and of all its files only such rows."""
    files = [*ledger.census.files, *(_counted_file(p, sheet) for p in paths if os.path.isfile(p))]
    tests = {"".join(text.split()) for text in filters}
    files = [file._replace(filters=tuple(sorted({*file.filters, *tests}))) for file in files]
    return replace(ledger, census=replace(ledger.census, files=tuple(files)))
