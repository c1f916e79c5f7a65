"""The outside of a saved tally: a prefix, a JSON header, arrays and a checksum.

docs/reference/tally-format.md defines it.
"""

import hashlib
import json
import math
import os
import struct
from collections.abc import Callable
from typing import Any, Literal, TypeVar

import msgspec
import numpy as np

from hitmiss.errors import InputError, listed
from hitmiss.output import PathLike, replacing
from hitmiss.tally.files import MAGIC

VERSION = 2
# The names that a header may list in `requires`: additions that a reader could not pass over.
UNDERSTOOD: frozenset[str] = frozenset({"adjust", "answers", "families", "costs", "periods"})
PREFIX = struct.Struct("<8sIIQ")  # the magic, the version, the header's bytes and the file's
CHECKSUM_BYTES = 32
MOST_BYTES = 4 << 30
MOST_HEADER_BYTES = 256 << 20

Result = TypeVar("Result")


class Array(msgspec.Struct):
    """Where an array lies among the bytes that follow the header."""

    type: Literal["u1", "u2", "u4", "u8", "f8"]
    shape: tuple[int, ...]
    offset: int


class Writer:
    """Collects arrays, then writes them behind a header that refers to them."""

    def __init__(self) -> None:
        self._pieces: list[bytes | memoryview] = []
        self._size = 0

    def put(self, values: np.ndarray) -> Array:
        narrowest = np.min_scalar_type(values.max(initial=0)).itemsize
        kind: Any = "f8" if values.dtype.kind == "f" else f"u{narrowest}"
        raw = np.ascontiguousarray(values, "<" + kind).reshape(-1).view(np.uint8).data
        array, padding = Array(kind, values.shape, self._size), bytes(-len(raw) % 8)
        self._pieces += [raw, padding]
        self._size += len(raw) + len(padding)
        return array

    def write(self, header: object, path: PathLike) -> None:
        text = json.dumps(msgspec.to_builtins(header), separators=(",", ":")).encode()
        text += b" " * (-len(text) % 8)
        size = PREFIX.size + len(text) + self._size + CHECKSUM_BYTES
        _check_size(os.fspath(path) + " would be", size, len(text))
        checksum = hashlib.sha256()
        with replacing(path) as scratch, scratch.open("wb") as file:
            for piece in (PREFIX.pack(MAGIC, VERSION, len(text), size), text, *self._pieces):
                checksum.update(piece)
                file.write(piece)
            file.write(checksum.digest())
            file.flush()
            os.fsync(file.fileno())


class Reader:
    """The header and the arrays of a file whose checksum holds."""

    def __init__(self, header: Any, body: memoryview) -> None:
        self.header = header
        self._body = body
        self._unread = len(body)

    def get(self, array: Array, kind: str, *shape: int | None) -> Any:
        """An array of floats ("f") or integers ("u"). None in `shape` allows any length."""
        fits = len(shape) == len(array.shape) and all(
            size >= 0 and wanted in (None, size)
            for size, wanted in zip(array.shape, shape, strict=True)
        )
        need(fits and array.type[0] == kind, "an array has the wrong type or shape")
        dtype, count = np.dtype("<" + array.type), math.prod(array.shape)
        self._unread -= (size := count * dtype.itemsize)
        inside = 0 <= array.offset <= len(self._body) - size
        need(inside and self._unread >= 0, "its arrays are larger than the file")
        return np.frombuffer(self._body, dtype, count, array.offset).reshape(array.shape)


def need(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def _check_size(subject: str, size: int, header: int) -> None:
    for what, found, most in (("", size, MOST_BYTES), ("labels of ", header, MOST_HEADER_BYTES)):
        if found > most:
            raise InputError(
                f"{subject} a tally with {what}{found / 2**20:,.0f} MiB, and the limit is "
                f"{most / 2**20:,.0f} MiB.\nCount the rows with fewer slices or labels."
            )


def _checked_bytes(path: str) -> tuple[int, int, bytes]:
    """The version, the header's length and the content."""
    with open(path, "rb", buffering=0) as file:
        prefix, actual = file.read(PREFIX.size), os.fstat(file.fileno()).st_size
        if not prefix or not MAGIC.startswith(prefix[: len(MAGIC)]):
            raise InputError(
                f"{path} is not a saved tally.\nWrite one with hitmiss tally. Tallies and files of "
                "rows cannot be read together."
            )
        need(len(prefix) == PREFIX.size, "it is cut off")
        _, version, header, size = PREFIX.unpack(prefix)
        need(size == actual, f"it has {actual:,} bytes, and should have {size:,}")
        need(PREFIX.size + header + CHECKSUM_BYTES <= size, "its header is longer than the file")
        _check_size(f"{path} is", size, header)
        file.seek(0)
        content = file.readall()
    checksum = hashlib.sha256(memoryview(content)[:-CHECKSUM_BYTES]).digest()
    need(checksum == content[-CHECKSUM_BYTES:], "its checksum does not match")
    return version, header, content


def read(path: str, decode: Callable[[Reader], Result]) -> Result:
    """`decode` raises ValueError at anything that does not fit the format."""
    try:
        version, length, content = _checked_bytes(path)
        if version > VERSION:
            raise InputError(
                f"{path} is a tally of format {version}, which is newer than this hitmiss reads "
                f"(up to {VERSION}).\nUpgrade it: pip install --upgrade hitmiss"
            )
        need(version, "there is no format 0")
        start = PREFIX.size + length
        header = json.loads(content[PREFIX.size : start])
        need(isinstance(header, dict), "its header is no object")
        if unknown := set(msgspec.convert(header.get("requires", []), list[str])) - UNDERSTOOD:
            raise InputError(
                f"{path} is a tally with {listed(sorted(unknown))}, which is newer than this "
                "hitmiss reads.\nUpgrade it: pip install --upgrade hitmiss"
            )
        return decode(Reader(header, memoryview(content)[start:-CHECKSUM_BYTES]))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except (ValueError, OverflowError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(
            f"{path} is a damaged tally: {str(error)[:120]}.\n"
            "Copy it again, or count its rows again."
        ) from None
