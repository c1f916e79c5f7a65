"""A document as 80 columns of text."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TextIO

from hitmiss.progress import clear_progress
from hitmiss.render import cells
from hitmiss.render.document import (
    Block,
    Cards,
    DataTable,
    Document,
    Facts,
    Matrix,
    Notes,
    Paragraph,
)
from hitmiss.render.text import distinct, fill, in_order, pad, shorten, visible, width, wrap

WIDTH = 80
INDENT = GAP = "  "
ROOM = WIDTH - len(INDENT)
NARROWEST = 12  # that a column of text is squeezed to
LONGEST_FACT = 3 * ROOM
STYLES = {"strong": "1", "quiet": "2", "bad": "1;31", "good": "1;32", "warning": "1;33"}


def to_text(
    document: Document, colour: bool = False, encoding: str = "utf-8", private: bool = True
) -> str:
    """Without `private`, findings quote no row."""
    lines = _Terminal(colour, encoding, private).document(document)
    return "\n".join(line.rstrip() for line in lines)


def show(document: Document, stream: TextIO) -> None:
    """Write to a stream, in colour if it is a terminal and NO_COLOR is not set."""
    colour = stream.isatty() and not os.environ.get("NO_COLOR")
    text = to_text(document, colour, getattr(stream, "encoding", None) or "utf-8")
    clear_progress()
    if colour:
        from rich.console import Console
        from rich.text import Text

        # Rich knows which terminals take escape codes, and what to do on those that do not.
        Console(file=stream).print(Text.from_ansi(in_order(text)), soft_wrap=True)
    else:
        stream.write(text + "\n")


@dataclass(frozen=True)
class _TextColumn:
    """A heading and its cells, ready to print."""

    texts: Sequence[str]
    tones: Sequence[str]
    right: bool

    @property
    def size(self) -> int:
        return max(map(width, self.texts))

    @property
    def least(self) -> int:
        return self.size if self.right else min(self.size, NARROWEST)


def _span(sizes: Sequence[int]) -> int:
    return sum(sizes) + len(GAP) * (len(sizes) - 1)


@dataclass(frozen=True)
class _Terminal:
    colour: bool
    encoding: str
    private: bool

    def clean(self, text: str) -> str:
        """Escaped before it is measured, so that columns line up in any encoding."""
        return visible(text).encode(self.encoding, "backslashreplace").decode(self.encoding)

    def paint(self, text: str, tone: str) -> str:
        styled = self.colour and tone in STYLES and text.strip()
        return f"\x1b[{STYLES[tone]}m{text}\x1b[0m" if styled else text

    def prose(self, text: str, tone: str, room: int = ROOM) -> list[str]:
        return [self.paint(line, tone) for line in wrap(self.clean(text), room)]

    def document(self, document: Document) -> Iterator[str]:
        if document.titled:
            yield from [*self.prose(document.title, "strong", WIDTH), ""]
        yield from self.prose(document.verdict, "strong", WIDTH)
        for section in document.shown("text"):
            yield ""
            if section.title:
                yield from self.prose(section.title, "strong", WIDTH)
            for place, block in enumerate(section.blocks):
                if place and not isinstance(block, Notes):
                    yield ""
                yield from (INDENT + line for line in self.block(block))

    def block(self, block: Block) -> Iterator[str]:
        match block:
            case Paragraph():
                yield from self.prose(block.text, block.tone)
            case Notes():
                size = max(width(badge.text) for badge, _ in block.items) + 1
                private = block.private if self.private else ()
                for place, (badge, text) in enumerate(block.items):
                    text = " ".join([text, *private[place : place + 1]]).rstrip()
                    lead = self.paint(pad(badge.text + ":", size), badge.tone)
                    for line in wrap(self.clean(text), ROOM - size - 1):
                        yield f"{lead} {line}"
                        lead = " " * size
            case Facts():
                facts = (self.clean(f"{name}: {cells.show(value)}") for name, value in block.items)
                yield from fill((shorten(fact, LONGEST_FACT) for fact in facts), ROOM, "   ")
            case Cards():
                yield from self.table(cells.cards_table(block))
            case DataTable():
                yield from self.table(block)
            case Matrix():
                yield from self.matrix(block)

    def caption(self, text: str) -> list[str]:
        return [line for line in self.prose(text, "quiet") if line]

    def table(self, table: DataTable) -> Iterator[str]:
        brief = replace(table, rows=table.rows[: table.brief])
        for tight in range(3):
            columns = self.columns(brief, tight)
            if _span([column.size for column in columns]) <= ROOM:
                break
        yield from self.caption(table.caption)
        more = cells.left_out(table, len(brief.rows))
        for place, group in enumerate(_groups(columns)):
            rows = list(self.grid(group))
            rows.insert(len(brief.rows) + 1, self.caption(more))
            yield from [""] * bool(place)
            yield from (line for row in rows for line in row)

    def columns(self, table: DataTable, tight: int) -> list[_TextColumn]:
        shown = zip(*cells.show_rows([*table.rows, *table.footer], tight), strict=True)
        columns = []
        for name, column, right in zip(
            table.columns, shown, cells.numeric_columns(table), strict=True
        ):
            texts = [self.clean(str(cell)) for cell in column]
            heading = shorten(self.clean(name), 30)
            if right and any(cell.interval or cell.verdict for cell in column):
                # Values line up under the heading, whatever follows them.
                size = max(len(cell.text) for cell in column if cell.order is not None)
                texts = [str(replace(cell, text=cell.text.rjust(size))) for cell in column]
                size = max(map(width, [heading, *texts]))
                heading, *texts = (pad(text, size) for text in [heading, *texts])
            columns.append(
                _TextColumn([heading, *texts], ["quiet", *(c.tone for c in column)], right)
            )
        return columns

    def grid(self, columns: Sequence[_TextColumn]) -> Iterator[list[str]]:
        """Each row's lines. A long name gets a line to itself, and other long text wraps."""
        sizes = [min(column.size, ROOM) for column in columns]
        while _span(sizes) > ROOM:
            slack = [size - column.least for size, column in zip(sizes, columns, strict=True)]
            if max(slack) <= 0:
                break
            sizes[slack.index(max(slack))] -= 1
        for row, name in enumerate(distinct(columns[0].texts, ROOM)):
            lines = []
            if width(name) > sizes[0]:
                lines, name = [name], ""
            parts = [[name]] + [
                [c.texts[row]] if c.right else wrap(shorten(c.texts[row], 3 * size), size)
                for c, size in zip(columns[1:], sizes[1:], strict=True)
            ]
            for depth in range(max(map(len, parts))):
                texts = ("".join(part[depth : depth + 1]) for part in parts)
                lines.append(
                    GAP.join(
                        self.paint(pad(text, size, column.right), column.tones[row])
                        for text, size, column in zip(texts, sizes, columns, strict=True)
                    )
                )
            yield lines

    def matrix(self, matrix: Matrix) -> Iterator[str]:
        names, headings = [*map(self.clean, matrix.rows)], [*map(self.clean, matrix.columns)]
        body = [[cells.show(cell).text for cell in row] for row in cells.matrix_rows(matrix)]

        def lay_out() -> list[_TextColumn]:
            columns = [_TextColumn([matrix.row_axis, *names], ["quiet"] + [""] * len(names), False)]
            for at, texts in enumerate(zip(headings, *body, strict=True)):
                tones = ["strong" if row == at else "" for row in range(-1, len(names))]
                columns.append(_TextColumn(texts, tones, True))
            return columns

        columns = lay_out()
        too_wide = max(map(width, headings)) > 30
        if too_wide or _span([column.size for column in columns]) > ROOM:
            # Columns take short keys, which the rows explain; letters, as labels may be numbers.
            keys = [_letters(place) for place in range(len(names))]
            names = [f"{key} {name}" for key, name in zip(keys, names, strict=True)]
            headings[: len(keys)] = keys
            columns = lay_out()
        yield from self.caption(matrix.caption)
        for place, group in enumerate(_groups(columns)):
            start = min(group[0].size + len(GAP), ROOM - _span([c.size for c in group[1:]]))
            yield from [""] * bool(place)
            yield " " * min(start, ROOM - len(matrix.column_axis)) + self.paint(
                matrix.column_axis, "quiet"
            )
            yield from (line for row in self.grid(group) for line in row)


def _letters(place: int) -> str:
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


def _groups(columns: Sequence[_TextColumn]) -> list[list[_TextColumn]]:
    """Split a table that cannot fit into several, each led by the first column."""
    groups = [[columns[0]]]
    for column in columns[1:]:
        if len(groups[-1]) > 1 and _span([c.least for c in [*groups[-1], column]]) > ROOM:
            groups.append([columns[0]])
        groups[-1].append(column)
    return groups
