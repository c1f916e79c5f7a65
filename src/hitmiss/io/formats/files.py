"""A local file's bytes: unpacked, and readable more than once."""

import errno
import io
import os
import re
import shutil
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, Self

import pyarrow as pa

from hitmiss.errors import InputError, quoted
from hitmiss.output import NO_ROOM, piped_starts

_CODECS = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    "bz2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P)"),
    "lz4": re.compile(rb"\x04\x22\x4d\x18"),
}
_MACHINE_FAULTS = (*NO_ROOM, errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EROFS)


class InputFile:
    """A regular file or a temporary copy, the name that messages give it, and its text's
    encoding if the user has named one."""

    def __init__(self, stored: "str | _Copy", name: str, encoding: str | None = None) -> None:
        self._stored = stored
        self.path = stored if isinstance(stored, str) else None
        self.name = name
        self.encoding = encoding
        with self.open() as file:
            magic = file.read(16)
            self.size = file.seek(0, os.SEEK_END)
        self.codec = next((codec for codec, mark in _CODECS.items() if mark.match(magic)), None)

    @classmethod
    def at(cls, path: str, encoding: str | None = None) -> Self:
        """The file at `path`, or standard input for "-"."""
        if path == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError(
                    "Nothing is piped to standard input.\nPipe a file in, or name one."
                )
            return cls._piped(sys.stdin.buffer, "standard input", encoding)
        if not os.path.exists(path):
            raise not_found(path)
        try:
            if os.path.isfile(path):
                return cls(path, path, encoding)
            with open(path, "rb") as pipe:
                return cls._piped(pipe, path, encoding)
        except OSError as error:
            if _is_machine_fault(error):
                raise
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None

    @classmethod
    def _piped(cls, stream: IO[bytes], name: str, encoding: str | None) -> Self:
        copy = cls.copied(stream, name, encoding)
        with copy.open() as file:
            piped_starts.extend(filter(None, [file.read(1 << 16)]))
        return copy

    @classmethod
    def copied(cls, stream: IO[bytes], name: str, encoding: str | None = None) -> Self:
        """A stream's content, kept for as long as the source is."""
        return cls(_Copy(stream), name, encoding)

    def open(self) -> IO[bytes]:
        """The bytes as stored, from their start."""
        if isinstance(self._stored, str):
            return open(self._stored, "rb")
        return io.BufferedReader(_CopyReader(self._stored))

    def file(self) -> pa.NativeFile:
        """The same for Arrow. Given a path instead, it would act on the file's name."""
        if isinstance(self._stored, str):
            return pa.OSFile(os.fsencode(self._stored))
        return pa.PythonFile(self.open(), "r")

    def chunks(self, size: int) -> Iterator[tuple[bytes, float]]:
        """The unpacked bytes, each piece with the share of the file that has been read so far."""
        # glibc hands freed memory back, to be faulted in again for the next piece, unless it has
        # seen a much larger block freed. This one is never touched, so it costs nothing.
        bytes(8 * size)
        with self._opened() as (stream, file):
            while chunk := stream.read(size):
                yield chunk, file.tell() / max(self.size, file.tell())

    def start(self) -> bytes:
        """The first unpacked bytes."""
        with self._opened() as (stream, _):
            return bytes(stream.read(4096))

    def unpacked(self) -> Self:
        """The same content without compression, for formats that are not read in order."""
        if self.codec is None:
            return self
        with self._opened() as (stream, _):
            return self.copied(stream, self.name, self.encoding)

    @contextmanager
    def _opened(self) -> Iterator[tuple[pa.NativeFile, pa.NativeFile]]:
        with reading(self.name, f"{self.codec} archive" if self.codec else "file"):
            file = self.file()
            with pa.CompressedInputStream(file, self.codec) if self.codec else file as stream:
                yield stream, file


class _Copy:
    """A temporary file that has no name, so that it is gone however the process ends."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.lock = threading.Lock()
        weakref.finalize(self, self.file.close)
        try:
            with open(self.file.fileno(), "wb", closefd=False) as copy:
                shutil.copyfileobj(stream, copy)
                self.size = copy.tell()
        except OSError as error:
            if error.errno in NO_ROOM:
                error.filename = tempfile.gettempdir()
            raise


class _CopyReader(io.RawIOBase):
    """A file with no name cannot be opened again, so each reader keeps its own place in it."""

    def __init__(self, copy: _Copy) -> None:
        self._copy = copy
        self._place = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._copy.file.fileno()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self._copy.size)[whence]
        return self._place

    def readinto(self, buffer: Any) -> int:
        with self._copy.lock:
            self._copy.file.seek(self._place)
            count = self._copy.file.readinto(buffer) or 0
        self._place += count
        return count


@contextmanager
def reading(name: str, kind: str, *others: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file into an InputError."""
    try:
        yield
    except (pa.ArrowException, OSError, EOFError, ValueError, *others) as error:
        if isinstance(error, InputError) or _is_machine_fault(error):
            raise
        raise InputError(
            f"{name} is a damaged or cut-off {kind}: {quoted(str(error).strip(), 120)}.\n"
            "Copy or save it again."
        ) from None


def not_found(path: str) -> InputError:
    """The error for a path or a pattern that names no file."""
    if re.match(r"\w{2,}://", path):
        return InputError(f"{path} is a URL, and only local files are read.\nDownload it first.")
    return InputError(f"no file matches {path}." if "*" in path else f"there is no file {path}.")


def _is_machine_fault(error: BaseException) -> bool:
    """Whether the disk or the memory failed, and the file may be sound."""
    return isinstance(error, MemoryError) or getattr(error, "errno", None) in _MACHINE_FAULTS
