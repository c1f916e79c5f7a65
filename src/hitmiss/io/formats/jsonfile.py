"""JSON Lines and JSON arrays, read a piece at a time.

Rows that follow one another plainly are parsed as runs. Any others go through the standard parser
one at a time, which also finds the place of a fault.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from hitmiss.errors import InputError, counted, listed, quoted
from hitmiss.io.formats import evallogs, limits
from hitmiss.io.formats.base import counting_from
from hitmiss.io.formats.decoding import utf8_chunks
from hitmiss.io.formats.files import InputFile
from hitmiss.io.formats.frames import columns_table
from hitmiss.io.formats.jsoncolumns import opening
from hitmiss.io.formats.jsonruns import (
    Runs,
    count_of,
    decoded,
    has_every_key,
    is_unfinished,
    too_deep,
)
from hitmiss.io.formats.records import Records, RecordTable, has_fields
from hitmiss.io.names import Kind, Name, meaning
from hitmiss.io.table import Table

# Comments and the fences of pasted Markdown count as space.
_GAP = r"(?:\s++|(?://|#|```)[^\n]*+\n)*+"
_SPACE = re.compile(_GAP)
_AFTER_VALUE = re.compile(rf"{_GAP}(,?){_GAP}")
_AFTER_ITEM = re.compile(rf"{_GAP}([,\]]?){_GAP}")
_START = re.compile(
    r"""\{\s*(?:["'}]|$)|\[\s*(?:[\[{"\]]|//|$|(?:[-\d][\d.eE+-]*|true|false|null|NaN)\s*[,\]])"""
)
_ARRAY_A_LINE = re.compile(r"\[[^\n]*\][ \t]*\n\s*\[")
_BLANK = re.compile(rb"[ \t\n]*")
_BRACKET = re.compile(rb"\s*\[\s*")
_COUNTED_FAULTS = 100
_LONGEST_GAP = 4096  # before the comma that may follow a row
_LEAST_TEXT = 2**19


def json_table(source: InputFile, start: str) -> Table | None:
    """The rows of a file whose text begins with `start`, or None if that is not JSON."""
    at = _skip(start, 0)
    if not _START.match(start, at):
        return None
    array = start[at] == "[" and not _ARRAY_A_LINE.match(start, at)
    runs = Runs(array)
    if _plain_fields(1000).match(start, at):
        _check_width(source, at)

    def read() -> Iterator[Records]:
        return _Reader(source, runs, array, alone=False).pieces()

    if not array and (document := _only_object(source, runs)) is not None:
        if evallogs.is_inspect_log(document):
            return evallogs.inspect_table(source.name, document, document.get("samples") or ())
        if not evallogs.is_harness_sample(document):
            return _document_table(source.name, document)
    if '"doc_id"' in start[:200] and evallogs.is_harness_sample(
        next((row for piece in read() for row in piece.rows), None)
    ):
        runs.typed = False
        return evallogs.harness_table(source.name, read)
    return RecordTable(source.name, "row" if array else "line", read)


def _plain_fields(count: int) -> re.Pattern[str]:
    """The start of an object whose first `count` fields are neither lists nor objects."""
    text = r'"(?:[^"\\]++|\\.)*+"'
    return re.compile(rf"\{{(?:\s*+{text}\s*+:\s*+(?:{text}|[\w.+-]++)\s*+,){{{count}}}")


def _check_width(source: InputFile, at: int) -> None:
    """Refuse millions of keys without parsing them. Only beside a list can they be no columns."""
    start = bytearray()
    for chunk, _ in utf8_chunks(source):
        if b"[" in chunk:
            return
        if len(start) < limits.LINE_BYTES:
            start += chunk
    if _plain_fields(limits.COLUMNS).match(start.decode(), at):
        limits.check_columns(limits.COLUMNS + 1, source.name)


def _only_object(source: InputFile, runs: Runs) -> dict[str, Any] | None:
    """The object that is the whole of a file, if one is."""
    reader, rows = _Reader(source, runs, array=False, alone=True), list[Any]()
    for piece in reader.pieces():
        rows += piece.rows[:2]
        if len(rows) > 1:
            break
    return rows[0] if len(rows) == 1 and isinstance(rows[0], dict) else None


def _document_table(name: str, document: dict[str, Any]) -> Table:
    """The table in a file that is one object."""
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if document.keys() - {"index"} == {"columns", "data"} == lists.keys() - {"index"}:
        headings, rows = lists["columns"], lists["data"]  # pandas' orient="split"
        if all(isinstance(row, list) and len(row) == len(headings) for row in rows):
            limits.check_columns(len(headings), name)
            columns = [(str(h), [row[at] for row in rows]) for at, h in enumerate(headings)]
            return columns_table(name, _with_index(columns, lists.get("index", [])))
    tables = [key for key, rows in lists.items() if rows and has_fields(rows[0])]
    if (
        len(tables) == 1
        and [len(rows) for rows in lists.values()].count(len(lists[tables[0]])) == 1
    ):
        return RecordTable.of(name, lists[tables[0]])
    if len(tables) > 1:
        raise InputError(
            f"{name} holds several lists of rows: {listed(tables)}.\nSave one of them to a file."
        )
    if len(lists) > 1 or (lists and len(document) == 1):
        longest = max(map(len, lists.values()))
        if sum(len(column) == longest for column in lists.values()) > 1:  # the rest describe them
            lists = {key: column for key, column in lists.items() if len(column) == longest}
        return columns_table(name, list(lists.items()))
    parts = list(document.values())
    if parts and all(isinstance(part, dict) for part in parts):
        keys = dict.fromkeys(key for part in parts for key in part)
        by_column = all(key.isdigit() for key in keys) or len(keys) > len(parts)
        if by_column and all(part.keys() == keys.keys() for part in parts):  # pandas' default
            limits.check_columns(len(parts), name)
            columns = [(h, [part[key] for key in keys]) for h, part in document.items()]
            return columns_table(name, _with_index(columns, list(keys)))
        return RecordTable.of(name, [{"id": key} | part for key, part in document.items()])
    return RecordTable.of(name, [document])


def _with_index(
    columns: list[tuple[str, list[Any]]], index: list[Any]
) -> list[tuple[str, list[Any]]]:
    """Unless a column is an id, only the index can show that two files differ in order."""
    if not columns or len(index) != len(columns[0][1]):
        return columns
    has_id = any(meaning(heading) == Name(Kind.ID) for heading, _ in columns)
    return columns if has_id else [*columns, ("index", index)]


class _Reader:
    """The items of one array, or the values that follow one another in a file."""

    def __init__(self, source: InputFile, runs: Runs, array: bool, alone: bool) -> None:
        self.alone = alone  # the first value may be the only one
        self.source = source
        self.runs = runs
        self.array = array
        self.state = "before" if array else "inside"
        self.line = 1  # of the text in hand
        self.rows = 0
        self.faults = 0
        self.first_fault = ""

    def pieces(self) -> Iterator[Records]:
        name, text, done, retry = self.source.name, bytearray(), 0.0, _LEAST_TEXT
        values = 0  # at most this many are in `text`
        for chunk, share in utf8_chunks(self.source):
            text += chunk
            most_bytes, most_values = self._limits()
            if len(text) < retry:
                values += _most_values(chunk)
            if len(text) >= retry or values > most_values:
                piece, rest = self._take(text, share - done, final=False)
                text = rest
                most_bytes, most_values = self._limits()
                if len(text) > most_bytes:
                    raise limits.too_long(name, self.line, "JSON object", most_bytes)
                if (values := _most_values(text)) > most_values:
                    raise limits.too_many_values(name, self.line, most_values)
                # A long value is parsed again from its start, so wait until the text has grown.
                done, retry = share, min(8 * len(text), most_bytes + 1)
                yield piece
        text += b"\n"
        piece, _ = self._take(text, 1 - done, final=True)
        if self.faults:
            raise self._malformed()
        if self.array and self.state != "after":
            raise InputError(f"{self.source.name} is cut off: its array has no closing bracket.")
        yield piece

    def _limits(self) -> tuple[int, int]:
        """The most bytes, and the most keys and values, that the next row may have."""
        if self.alone and not self.rows:
            return limits.JSON_BYTES, limits.JSON_VALUES
        return limits.JSON_ROW_BYTES, limits.JSON_ROW_VALUES

    def _take(self, text: bytearray, share: float, final: bool) -> tuple[Records, bytearray]:
        """The whole values at the start of `text`, and the text that is left."""
        if self.state != "after" and (run := self._run(text, share, final)):
            return run
        if final and self.alone and not self.rows and (whole := decoded(text)) and len(whole) == 1:
            return Records(whole, counting_from(self.line), share), bytearray()
        if not (final or self.array) and is_unfinished(text):
            return Records([], counting_from(self.line), share), text
        piece, rest = self._each(text.decode(), share, final)
        return piece, bytearray(rest.encode())

    def _each(self, text: str, share: float, final: bool) -> tuple[Records, str]:
        rows: list[Any] = []
        starts: list[int] = []
        at = _skip(text, 0)
        if self.state == "before" and at < len(text):
            at, self.state = _skip(text, at + 1), "inside"
        decoder = json.JSONDecoder()
        while at < len(text):
            try:
                if self.state == "after":
                    raise json.JSONDecodeError("Text after the array", text, at)
                if self.array and text[at] == "]":
                    at, self.state = _skip(text, at + 1), "after"
                    continue
                row, end = decoder.raw_decode(text, at)
                gap = (_AFTER_ITEM if self.array else _AFTER_VALUE).match(text, end)
                assert gap is not None
                if self.array and not gap[1]:
                    raise json.JSONDecodeError("Expecting ',' or ']'", text, gap.end())
                if gap.end() == len(text) < end + _LONGEST_GAP and not final:
                    break  # a comma may be yet to come
            except json.JSONDecodeError as error:
                if not final and text.find("\n", error.pos) < 0:
                    break  # the rest of the value may be yet to come
                at = self._fault(text, at, error)
                continue
            except RecursionError:
                raise limits.too_deep(self.source.name) from None
            except ValueError:
                raise InputError(f"{self.source.name} holds a number too long to read.") from None
            if end - at > 2 * limits.NESTING and too_deep([row]):
                raise limits.too_deep(self.source.name)
            rows.append(row)
            starts.append(at)
            at = gap.end()
            if self.array and gap[1] == "]":
                self.state = "after"
        if not has_every_key(rows, text[:at].encode()):  # or a comment has a colon
            slower = json.JSONDecoder(object_pairs_hook=self._object)
            for start in starts:
                slower.raw_decode(text, start)
        line = counting_from(self.rows + 1) if self.array else _lines(text, starts, self.line)
        self.rows += len(rows)
        self.line += text.count("\n", 0, at)
        return Records(rows, line, share), text[at:]

    def _run(self, text: bytearray, share: float, final: bool) -> tuple[Records, bytearray] | None:
        """As `_take`, in one call of a parser, if the rows follow one another plainly."""
        if len(text) > limits.LINE_BYTES:  # not worth more copies
            return None
        found = (_BRACKET if self.state == "before" else _BLANK).match(text)
        at = found.end() if found else 0
        if self.state == "before" and not at:
            return None
        if final:
            end, after = len(text.rstrip()) - self.array, len(text)
            if self.array and text[end : end + 1] != b"]":
                return None
        else:
            end = _last_comma(text, at) if self.array else text.rfind(b"\n")
            after = end + 1
        if end <= at or len(text) - after > min(self._limits()):  # the rest may be several rows
            return None
        if not (rows := self.runs.rows(bytes(memoryview(text)[at:end]), self.rows)):
            return None
        above = text.count(b"\n", 0, at)
        line = counting_from(self.rows + 1 if self.array else self.line + above)
        self.rows += len(rows)
        self.line += count_of(text[:after], b"\n") if self.array else above + len(rows)
        self.state = "after" if final and self.array else "inside"
        return Records(rows, line, share), text[after:]

    def _fault(self, text: str, start: int, error: json.JSONDecodeError) -> int:
        """Note a line that does not parse, and give the place at which to go on."""
        spread = self.array or text.startswith("{\n", start)  # over lines that are not rows
        at = min(error.pos, len(text.rstrip()) - 1) if spread else start
        end = text.find("\n", at) + 1 or len(text)
        if not self.faults:
            line = self.line + text.count("\n", 0, at)
            self.first_fault = f"line {line}, {error.msg.lower()}: {quoted(text[at:end].strip())}"
        if spread:
            raise InputError(
                f"{self.source.name} is cut off or is not valid JSON ({self.first_fault}).\n"
                "Save it again."
            )
        self.faults += 1
        if self.faults == _COUNTED_FAULTS:
            raise self._malformed("At least ")
        return _skip(text, end)

    def _malformed(self, bound: str = "") -> InputError:
        return InputError(
            f"{bound}{counted(self.faults, 'line')} of {self.source.name} "
            f"{'is' if self.faults == 1 else 'are'} not valid JSON (first: {self.first_fault}).\n"
            "Complete or remove such lines."
        )

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise InputError(
                f"An object in {self.source.name} has the key {quoted(key)} twice.\n"
                "Give each field a name of its own."
            )
        return fields


def _most_values(text: bytes | bytearray) -> int:
    """A bound on the keys and values in JSON text: each comes after one of these marks."""
    return sum(count_of(text, mark) for mark in (b",", b":", b"[", b"{"))


def _last_comma(text: bytearray, start: int) -> int:
    """The last comma before text that opens as the row at `start` does, or -1."""
    found = re.compile(rb"(?s).*(,)\s*" + re.escape(opening(text, start))).match(text, start)
    return found.start(1) if found else -1


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _lines(text: str, starts: list[int], first: int) -> Callable[[int], int]:
    @cache
    def numbers() -> list[int]:
        return list(accumulate(text.count("\n", *span) for span in pairwise([0, *starts])))

    return lambda index: first + numbers()[index]
