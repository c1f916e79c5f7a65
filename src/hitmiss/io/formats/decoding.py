"""A text file as UTF-8 with plain line ends."""

import codecs
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np

from hitmiss.advice import option
from hitmiss.errors import InputError, quoted
from hitmiss.io.formats.files import InputFile

_CHUNK = 2**21
_WESTERN = "cp1252"
_NEAR = 0.85  # of the best guess's confidence: a few French words score nearly alike as Czech
# Only Unicode and Western text is read unasked. The others are here to be told from it.
_CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", _WESTERN),
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "koi8-r"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949", "mac-roman", "cp850"),
)


def utf8_chunks(source: InputFile) -> Iterator[tuple[bytes, float]]:
    """Pieces of the text that end between characters, each with the share read so far."""
    held = b""
    for chunk, share in _recoded(source):
        if held or b"\r" in chunk:
            chunk = held + chunk
            held = chunk[-2:][len(chunk[-2:].rstrip(b"\r")) :]
            chunk = _plain_ends(chunk[: len(chunk) - len(held)])
        yield chunk, share
    if held:
        yield _plain_ends(held), 1.0


def unknown_format(name: str) -> InputError:
    """The error for bytes that are not text."""
    return InputError(
        f"{name} is not in a format that hitmiss reads.\n"
        "Save it as CSV, Parquet, Arrow, JSON, xlsx or .npy."
    )


def _recoded(source: InputFile) -> Iterator[tuple[bytes, float]]:
    encoding, decoder = source.encoding, None
    chunks = pairwise(chain(source.chunks(_CHUNK), [(b"", 1.0)]))
    for number, ((chunk, share), (following, _)) in enumerate(chunks):
        wide = number == 0 and b"\0" in chunk[:4]
        if decoder is None and (encoding or wide or not chunk.isascii()):
            encoding = encoding or _detected(chunk + following[:4096], wide, source.name)
            decoder = _decoder(encoding)
        if decoder:
            try:
                text = decoder.decode(chunk, final=not following)
                chunk = (text if number else text.removeprefix("\ufeff")).encode()
            except UnicodeError:
                raise _undecodable(source.name, f"is not {encoding} text throughout") from None
        yield chunk, share


def _detected(start: bytes, wide: bool, name: str) -> str:
    """The encoding that chardet finds, if it is one that needs no option."""
    # Lines of ASCII say nothing, and would drown the few that do.
    sample = (
        start if wide else b"\n".join(line for line in start.split(b"\n") if not line.isascii())
    )
    guesses = _guesses(sample)
    if not (found := (guesses[0]["encoding"] or "").lower()):
        raise unknown_format(name)
    if found.startswith("utf"):
        return found
    least = _NEAR * guesses[0]["confidence"]
    likely = (guess["encoding"] or found for guess in guesses if guess["confidence"] > least)
    if sample.decode(_WESTERN, "replace") in (sample.decode(e, "replace") for e in likely):
        return _WESTERN
    example = quoted(sample[:200].decode(found, "replace").partition("\n")[0].strip(), 30)
    raise _undecodable(name, f"is not UTF-8, and may be {found} (a line would be {example})")


@lru_cache(maxsize=1)  # a file is begun several times, and its shards often begin alike
def _guesses(sample: bytes) -> Sequence[Any]:
    import chardet

    return chardet.detect_all(
        sample, max_bytes=len(sample), ignore_threshold=True, include_encodings=_CANDIDATES
    )


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as zlib
        return codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError):
        raise InputError(
            f"there is no encoding called {quoted(encoding)}.\n"
            f"Give {option('encoding')} a name such as utf-8, cp1252, cp1251 or shift_jis."
        ) from None


def _undecodable(name: str, problem: str) -> InputError:
    return InputError(
        f"{name} {problem}.\nName its encoding with {option('encoding')} (Western Windows is "
        f"{_WESTERN}), or save it as UTF-8."
    )


def _plain_ends(text: bytes) -> bytes:
    codes = np.frombuffer(text, np.uint8)
    if not text.endswith(b"\r") and not ((codes[:-1] == 13) & (codes[1:] != 10)).any():
        return text.replace(b"\r", b"")  # the usual case, and several times as fast
    # Python's csv module ends lines with \r\r\n on Windows, unless it is told not to.
    return text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
