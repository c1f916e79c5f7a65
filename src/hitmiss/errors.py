"""The errors for bad input and for a failing machine, and the phrases that messages share."""

import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches

LONGEST_NAME = 100  # in a sentence
_JOINERS = r"[\u200c\u200d]"  # Persian, Indic scripts and emoji are spelled with these
_FLAG = r"\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f"  # of England, Scotland or Wales
# Unprintable to Python, yet part of how a word looks. Between ASCII characters a joiner only hides.
_SPELLING = re.compile(rf"((?<=[^\0-\xa0\u200b-\u200f]){_JOINERS}|{_FLAG})")


class InputError(ValueError):
    """Input that cannot be evaluated. The message gives the cause, then the fix on a new line.

    Example:
        >>> try:
        ...     hm.evaluate([1, 0, 1], [1, 0])
        ... except hm.InputError as error:
        ...     print(error)
        y_true has 3 rows, but y_pred has 2.
        Each needs one value for each row.
    """


class ResourceError(RuntimeError):
    """A fault that is not the input's, such as a full disk or workers that died.

    The message gives the cause, then the fix on a new line.

    Example:
        >>> try:
        ...     hm.from_counts(tp=50, fp=10, fn=5, tn=35).save("report.md")
        ... except hm.ResourceError as error:
        ...     print("Worth another try:", error)
    """


def abridged(text: str, limit: int = LONGEST_NAME) -> str:
    """Long text loses its middle to a checksum, so that names that differ only there stay apart."""
    if len(text) <= limit:
        return text
    gap = f"...{zlib.crc32(text.encode(errors='replace')) % 16**6:06x}..."
    end = (limit - len(gap)) // 2
    return text[:end] + gap + text[-end:]


def quoted(text: str, limit: int = LONGEST_NAME) -> str:
    """Users' text for a message: abridged, in quotes, with control characters spelled out."""
    text = abridged(text, limit)
    mark = repr(text)[0]
    return mark + printable(text.replace("\\", "\\\\").replace(mark, "\\" + mark)) + mark


def printable(text: str) -> str:
    """Text for a terminal, with each control character spelled out."""
    return escaped(text, lambda char: not char.isprintable())


def escaped(text: str, unseen: Callable[[str], bool]) -> str:
    """Text with its `unseen` characters as escapes, but for those that spell a word or an emoji."""
    parts = _SPELLING.split(text)
    parts[::2] = ("".join(ascii(c)[1:-1] if unseen(c) else c for c in part) for part in parts[::2])
    return "".join(parts)


def listed(texts: Iterable[str], limit: int = 6) -> str:
    """'a', 'b' and 3 more."""
    return joined(first_few(list(texts), limit, show=quoted))


def first_few(
    items: Sequence[str], limit: int, spare: int = 0, show: Callable[[str], str] = str
) -> list[str]:
    """The first `limit` and then "3 more", unless at most `spare` would be left out."""
    more = len(items) - limit
    return [*map(show, items[:limit]), f"{more:,} more"] if more > spare else [*map(show, items)]


def joined(parts: Sequence[str], word: str = "and") -> str:
    """a, b and c."""
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def counted(count: float, noun: str, plural: str | None = None) -> str:
    """1 row; 1,200 rows."""
    return f"{count:,.0f} {noun if round(count) == 1 else plural or noun + 's'}"


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that suggests what was meant, or lists what there is."""
    folded = {text.casefold(): text for text in known}
    close = get_close_matches(name.casefold(), folded, n=1)
    if close:
        return f"Did you mean {quoted(folded[close[0]])}?"
    return f"Choose from {listed(folded.values(), 12)}."
