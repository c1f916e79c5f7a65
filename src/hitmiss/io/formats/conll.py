"""CoNLL files: a token to a line with its tags last, and a blank line between sentences.

The table has a row for each sentence, and its cells are lists.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Self

import numpy as np
import pyarrow as pa

from hitmiss.advice import option
from hitmiss.errors import InputError, quoted
from hitmiss.io.buffers import from_lengths, from_numpy, from_texts, to_numpy, unpacked
from hitmiss.io.formats.base import Named
from hitmiss.io.formats.decoding import utf8_chunks
from hitmiss.io.formats.files import InputFile
from hitmiss.io.table import HEAD_ROWS, Batch

_SAMPLE = 1 << 16  # bytes
_TAG = re.compile(r"""[OBI]|[BIMELSU][-_][^,;|"'\[\]{}]+|[^\s,;|"'\[\]{}]+[-_][BIMELSU]""")
_SKIPPED = r"^(-DOCSTART-|# [^=\t]+ = )"  # and, between sentences, any comment
_BREAK = re.compile(rb"(?s).*\n[ \t]*\n")
_NAMES = {1: ("label",), 2: ("truth", "prediction")}


def _mostly_tags(cells: Sequence[str]) -> bool:
    """A faulty tag must not hide the format. It is refused later, with its line."""
    return sum(bool(_TAG.fullmatch(cell)) for cell in cells) >= 0.75 * len(cells) > 0


def _check_no_last_column(name: str, rows: Sequence[Sequence[str]]) -> None:
    """Stop at sentences without a header whose tags are followed by something else."""
    if any(len(row) < 3 for row in rows) or _mostly_tags([row[-1] for row in rows]):
        return
    for at in range(-2, -min(map(len, rows)), -1):
        tags = [row[at] for row in rows]
        if _TAG.fullmatch(tags[0]) and _mostly_tags(tags) and max(map(len, tags)) > 2:
            raise InputError(
                f"the lines of {name} end in values such as {quoted(rows[0][-1])}, where a CoNLL "
                "file has its tags.\nRemove the columns after the tags. To judge each token as a "
                f"row, use {option('header', False)}."
            )


class ConllTable(Named):
    has_token_lines = True

    def __init__(self, source: InputFile, names: Sequence[str], tabs: bool, header: bool) -> None:
        super().__init__(source.name, "line", names)
        self._source, self._tabs, self._header = source, tabs, header

    @classmethod
    def of(cls, source: InputFile, start: bytes) -> Self | None:
        """The table, if the text that begins with `start` has this format."""
        if not re.search(rb"(?m)(^|[ \t])([OB]|[BISU][-_]\w.*|\w+[-_][BISU])[ \t]*$", start[:4096]):
            return None
        text = start[:_SAMPLE].decode(errors="ignore").strip()
        lines = [line.strip(" \t") for line in text.split("\n")]
        parted, lines = "" in lines, [s for s in lines if s and not re.match(_SKIPPED, s)]
        lines = [s for s in lines if not s.startswith("# ") or _TAG.fullmatch(s.split()[-1])]
        tabs = 2 * sum("\t" in line for line in lines) > len(lines)
        rows = [re.split(" *\t[ \t]*" if tabs else "[ \t]+", line) for line in lines]
        if parted and rows:
            _check_no_last_column(source.name, rows)
        last, before = ([row[-n] if len(row) >= n else "" for row in rows] for n in (1, 2))
        header = bool(rows) and not _TAG.fullmatch(last[0]) and len(set(rows[0])) > 1
        header = header and all(re.fullmatch(r"[A-Za-z][\w ]*", cell) for cell in rows[0])
        # A header has a name for each column, or at least tabs between its names.
        titled = len(rows) > 1 and not _TAG.fullmatch(last[0]) and len(rows[0]) != len(rows[1])
        titled = titled and not (tabs and len(rows[0]) > 1)
        last, before = last[header or titled :], before[header or titled :]
        typed = any(len(tag) > 2 and _TAG.fullmatch(tag) for tag in last + before)
        typed |= parted and set(last) == {"O"}  # from a model that finds nothing
        # Without blank lines, a heading makes it an ordinary table with a class on each row.
        plausible = parted if header or titled else bool(last and _TAG.fullmatch(last[0]))
        if not (plausible and _mostly_tags(last) and (typed or (parted and "I" in last))):
            return None
        if titled:
            raise InputError(
                f"{source.name} holds tagged sentences, but starts with {quoted(lines[0])}, which "
                "ends in no tag.\nRemove that line if it is a title, or else correct its tag."
            )
        # In CoNLL-2003 the column before the entities holds phrases, and is no truth for them.
        phrases = [not {"B-NP", "I-NP"}.isdisjoint(column) for column in (before, last)]
        tags = 2 if _mostly_tags(before) and phrases != [True, False] else 1
        return cls(source, ["tokens", *(rows[0][-tags:] if header else _NAMES[tags])], tabs, header)

    def head(self) -> Batch:
        empty = Batch(dict.fromkeys(self.columns, pa.nulls(0)), 0, int)
        batch = next(self._read(_SAMPLE * 4), empty)
        columns = {name: column[:HEAD_ROWS] for name, column in batch.columns.items()}
        return Batch(columns, min(batch.rows, HEAD_ROWS), batch.line)

    def batches(self, columns: Sequence[str], numeric: Collection[str] = ()) -> Iterator[Batch]:
        return self._read()

    def _read(self, most: int | None = None) -> Iterator[Batch]:
        """Whole sentences. With `most`, only the first batch is of use."""
        held, line, done = b"", 1, 0.0
        for chunk, share in utf8_chunks(self._source):
            searched, held = max(len(held) - 64, 0), held + chunk
            found = _BREAK.match(held, searched, searched + (most or len(held)))
            if found and (batch := self._parsed(held[: found.end()], line, share - done)).rows:
                yield batch
                line, done = line + held.count(b"\n", 0, found.end()), share
                held = held[found.end() :]
        if (batch := self._parsed(held, line, 1 - done)).rows:
            yield batch

    def _parsed(self, text: bytes, first_line: int, share: float) -> Batch:
        import pyarrow.compute as pc

        lines = pc.split_pattern(from_texts([text.decode()]), "\n").flatten()
        lines = pc.ascii_trim_whitespace(lines)
        used = to_numpy(pc.binary_length(lines)) > 0
        used &= ~to_numpy(pc.match_substring_regex(lines, _SKIPPED))
        for at in np.flatnonzero(to_numpy(pc.starts_with(lines, "# "))).tolist():
            if not (at and used[at - 1]) and not _TAG.fullmatch(lines[at].as_py().split()[-1]):
                used[at] = False
        if self._header and first_line == 1:
            used[used.argmax()] = False
        places = np.flatnonzero(used)
        lines = lines.take(from_numpy(places))
        split = pc.split_pattern(lines, "\t") if self._tabs else pc.ascii_split_whitespace(lines)
        (cells, widths), tags = unpacked(split), len(self.columns) - 1
        if (widths < tags).any():
            at = int((widths < tags).argmax())
            raise InputError(
                f"line {first_line + places[at]} of {self.name} is {quoted(lines[at].as_py())}, "
                "where other lines end in two tags.\nGive it a true and a predicted tag."
            )
        ends, starts = np.cumsum(widths), np.flatnonzero(np.diff(places, prepend=-2) > 1)
        fields = [from_numpy(ends - widths, widths == tags)]
        fields += [from_numpy(ends - back) for back in range(tags, 0, -1)]
        lengths, numbers = np.diff(starts, append=len(places)), first_line + places[starts]
        columns = {
            name: from_lengths(cells.take(field), lengths)
            for name, field in zip(self.columns, fields, strict=True)
        }
        return Batch(columns, len(starts), lambda row: int(numbers[row]), share)
