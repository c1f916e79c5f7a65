"""A document's tables for a paper or a spreadsheet: as LaTeX, and as an xlsx workbook."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from hitmiss.errors import InputError
from hitmiss.estimate import Difference, Estimate
from hitmiss.render import cells
from hitmiss.render.document import (
    Cards,
    DataTable,
    Document,
    Facts,
    Matrix,
    Medium,
    Notes,
    Number,
    Paragraph,
)
from hitmiss.render.text import capital, visible

SHEET_ROWS, SHEET_COLUMNS, CELL_TEXT = 2**20, 2**14, 2**15 - 1
_TEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be options of the \\ before it.
    "[": "{[}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
}


def _tables(document: Document, medium: Medium) -> Iterator[tuple[str, Cards | DataTable]]:
    for section in document.shown(medium):
        for block in section.blocks:
            if isinstance(block, Matrix):
                yield section.title, cells.matrix_table(block, block.counts)
            elif isinstance(block, Cards | DataTable):
                yield section.title, block


def tex_escape(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", visible(text).translate(str.maketrans(_TEX)))


def _tex_row(texts: Iterable[str], numeric: Iterable[bool]) -> str:
    parts = (
        re.sub(r"(?<![\w}])-(?=\d)", "$-$", tex_escape(text)) if number else tex_escape(text)
        for text, number in zip(texts, numeric, strict=True)
    )
    return " & ".join(parts) + r" \\"


def to_latex(document: Document) -> str:
    """The terminal's tables, each as a float, in LaTeX that needs no package."""
    lines = [f"% {tex_escape(text)}" for text in (document.title, document.verdict)]
    for title, block in _tables(document, "text"):
        table = cells.cards_table(block) if isinstance(block, Cards) else block
        if isinstance(block, Cards):
            table = DataTable(["metric", *table.columns[1:3]], [row[:3] for row in table.rows])
        numeric = cells.numeric_columns(table)
        signed = [False, True, True] if isinstance(block, Cards) else numeric
        shown = cells.show_rows([*table.rows, *table.footer])
        body = [_tex_row(map(str, row), signed) for row in shown]
        body[len(table.rows) : len(table.rows)] = [r"\hline"] * bool(table.footer)
        more = capital(cells.left_out(table, len(table.rows)))
        said = (document.title * document.titled, title, table.caption, more)
        caption = " ".join(f"{text.rstrip('.')}." for text in said if text)
        lines += [
            "",
            r"\begin{table}[htbp]",
            r"\centering",
            rf"\caption{{{tex_escape(caption)}}}",
            rf"\begin{{tabular}}{{{''.join('lr'[right] for right in numeric)}}}",
            *(r"\hline", _tex_row(table.columns, [False] * len(numeric)), r"\hline"),
            *body,
            *(r"\hline", r"\end{tabular}", r"\end{table}"),
        ]
    return "\n".join(lines) + "\n"


def _spread(table: DataTable) -> list[Sequence[Any]]:
    """The heading and the rows, with a column for each end of an interval."""
    columns: list[list[Any]] = []
    for name, *own in zip(table.columns, *table.rows, *table.footer, strict=True):
        columns.append([name, *own])
        for part in ("low", "high", "verdict"):
            kind = Difference if part == "verdict" else Estimate
            ends = [getattr(cell, part) if isinstance(cell, kind) else None for cell in own]
            if any(end is not None for end in ends):
                pairs = zip(own, ends, strict=True)
                alike = [_like(cell, end) if isinstance(end, float) else end for cell, end in pairs]
                columns.append([f"{name} {part}", *alike])
    return list(zip(*columns, strict=True))


def _like(cell: Any, value: float) -> Estimate:
    """A value that is formatted as the estimate in `cell` is."""
    digits, percent = cells.format_of(cell)
    return cells.Formatted(value, digits=digits, percent=percent)


def _summary(document: Document) -> list[Sequence[Any]]:
    rows: list[Sequence[Any]] = [[document.title, document.subject], ["verdict", document.verdict]]
    for section in document.shown("text"):
        for block in section.blocks:
            if isinstance(block, Facts | Notes):
                rows += block.items
            elif isinstance(block, Paragraph):
                rows.append([section.title, block.text])
    return rows


def to_workbook(document: Document, data: Sequence[Sequence[Any]]) -> bytes:
    """Sheets for the verdict, for each of the page's tables, and for `data` under its heading."""
    from xlsxwriter import Workbook

    sheets = [("Summary", _summary(document))]
    for title, block in _tables(document, "page"):
        if isinstance(block, Cards):
            block = DataTable(["metric", "value"], [[c.name, c.estimate] for c in block.items])
        if not block.folded:
            notes = [[block.caption], [capital(cells.left_out(block, len(block.rows)))]]
            sheets.append((title, [*_spread(block), [], *notes]))
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        bold, formats = book.add_format({"bold": True}), dict[str, Any]()
        taken: set[str] = set()
        for title, rows in [*sheets, ("Data", list(data))]:
            sheet = book.add_worksheet(_sheet_name(title, taken))
            if len(rows) > SHEET_ROWS or len(rows[0]) > SHEET_COLUMNS:
                raise InputError("this result is too large for a sheet.\nWrite it as .csv.")
            for down, row in enumerate(rows):
                for across, cell in enumerate(row):
                    value, spec = _stored(cell)
                    if isinstance(value, float):
                        if spec not in formats:
                            formats[spec] = book.add_format({"num_format": spec})
                        sheet.write_number(down, across, value, formats[spec])
                    elif value:  # never `write`, which makes formulas and links of some text
                        sheet.write_string(down, across, value, None if down else bold)
            sheet.freeze_panes(1, 0)
            sheet.autofit(600)
    return content.getvalue()


def _stored(cell: Any) -> tuple[float | str, str]:
    """A cell as a number in full with its format, or else as text."""
    value = cell.value if isinstance(cell, Estimate | Number) else cell
    if not isinstance(value, int | float) or not math.isfinite(value):
        text = visible(cells.show(cell).text)[:CELL_TEXT]
        # The writer takes text between these tags for its own markup. A space prevents that.
        rich = text.startswith("<r>") and text.endswith("</r>")
        return (text + " " if rich else text), ""
    if not isinstance(cell, Estimate):
        return float(value), "General"
    digits, percent = cells.format_of(cell)
    places = (1 if percent else 3) if digits is None else digits
    return float(value), ("0." + "0" * places).rstrip(".") + "%" * percent


def _sheet_name(title: str, taken: set[str]) -> str:
    stem = re.sub(r"[\[\]:*?/\\']", " ", visible(title))[:26].strip() or "Table"
    name, number = stem, 1
    while name.lower() in taken:
        number += 1
        name = f"{stem} {number}"
    taken.add(name.lower())
    return name
