"""A document as GitHub-flavoured Markdown, short enough for a pull request."""

import re
from collections.abc import Iterable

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
from hitmiss.render.text import LONGEST_TEXT, capital, distinct, in_order, shorten, visible

MOST_ROWS = 50
LONGEST_NAME = 80  # of a row or a column

# Inline markup, and what makes a bare address into a link. An underscore inside a word is inert.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.I)
_BLOCK_START = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$))")


def escape(text: str) -> str:
    # GitHub finds mentions after it has read escapes, so a word joiner has to break them.
    shown = visible(shorten(text, LONGEST_TEXT))
    return _MARKUP.sub(r"\\\g<0>", shown).replace("@", "@&#8288;")


def to_markdown(document: Document) -> str:
    title = f"{document.title}: {document.subject}" if document.subject else document.title
    parts = [f"# {escape(title)}", f"**{in_order(escape(document.verdict.strip()))}**"]
    for section in document.shown("text"):
        if section.title:
            parts.append(f"## {escape(section.title)}")
        parts += [part for block in section.blocks for part in _block(block) if part]
    return "\n\n".join(parts) + "\n"


def _paragraph(text: str) -> str:
    return _BLOCK_START.sub(r"\1\\\2", in_order(escape(text.strip())))


def _block(block: Block) -> list[str]:
    match block:
        case Paragraph():
            return [_paragraph(block.text)]
        case Notes():
            return [_bullets((capital(badge.text), text) for badge, text in block.items)]
        case Facts():
            return [_bullets((name, str(cells.show(value))) for name, value in block.items)]
        case Cards():
            return _table(cells.cards_table(block))
        case DataTable():
            return _table(block)
        case Matrix():
            return _table(cells.matrix_table(block, cells.matrix_rows(block)), len(block.rows))
    raise TypeError(f"Markdown has no {type(block).__name__}")


def _bullets(items: Iterable[tuple[str, str]]) -> str:
    return "\n".join(
        f"- **{escape(name.strip())}:** {in_order(escape(text))}" for name, text in items
    )


def _table(table: DataTable, most: int = MOST_ROWS) -> list[str]:
    rows = table.rows[:most]
    body = [[str(cell) for cell in row] for row in cells.show_rows([*rows, *table.footer])]
    names = distinct((row[0] for row in body), LONGEST_NAME)
    lines = [
        [escape(name) for name in distinct(table.columns, LONGEST_NAME)],
        ["--:" if right else ":--" for right in cells.numeric_columns(table)],
        *([*map(escape, [name, *row[1:]])] for name, row in zip(names, body, strict=True)),
    ]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return [_paragraph(table.caption), grid, cells.left_out(table, len(rows))]
