"""A document as its reader asked for it: figures, title, notes and the working."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

from hitmiss.estimate import Difference, Estimate
from hitmiss.measures.registry import find
from hitmiss.options.style import Style
from hitmiss.record import Record
from hitmiss.render import cells
from hitmiss.render.document import (
    Block,
    Cards,
    Cell,
    DataTable,
    Document,
    Explorer,
    Facts,
    Number,
    Paragraph,
    Section,
)
from hitmiss.render.text import LONGEST_TEXT, wrap
from hitmiss.results.base import Result
from hitmiss.views.working import Working, workings

# Fields whose estimates are shares of rows, though no metric names them.
SHARE_FIELDS = {"rates", "predicted", "agreement", "gap", "rater", "model"}
NO_WORKING = "No number here is a plain formula of counts. 'hitmiss explain METRIC' defines each."


def styled(document: Document, result: Result) -> Document:
    style, found = result.style, workings(result)
    shares = set(_shares(result)) if style.percent else set()
    dress = _Dresser(style, shares, {id(w.estimate): " = ".join(w.steps) for w in found})
    sections = [replace(s, blocks=[*map(dress.block, s.blocks)]) for s in document.sections]
    headline = [Paragraph(dress.line(working)) for working in found if working.headline]
    place = 1 + next((at for at, s in enumerate(sections) if _has_numbers(s)), len(sections))
    if style.explain:
        sections.insert(place, Section("The working", headline or [Paragraph(NO_WORKING)]))
    sections[1:1] = _notes(style.notes or "")
    if style.title:
        document = replace(document, title=style.title, subject="", titled=True)
    return replace(document, sections=sections)


def _has_numbers(section: Section) -> bool:
    return any(isinstance(block, Cards | DataTable) for block in section.blocks)


def _notes(text: str) -> list[Section]:
    """Lines that start with # head sections. Blank lines and list items start paragraphs."""
    parts = ["", *re.split(r"(?m)^#{1,6}[ \t]+(.*)$", text.replace("\r\n", "\n"))]
    sections = []
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        pieces = (" ".join(p.split()) for p in re.split(r"\n\s*\n|\n(?=\s*(?:[-*]|\d+\.) )", body))
        blocks = [Paragraph(part) for p in pieces if p for part in wrap(p, LONGEST_TEXT)]
        # A section with nothing in it is not shown, so a bare heading becomes a line of text.
        bare = Section("", [Paragraph(title.strip())])
        sections.append(Section(title.strip() or "Notes", blocks) if blocks else bare)
    return sections


def _is_share(name: str) -> bool:
    metric = find(name)
    losses = ("cost", "ece", "debiased_ece")
    return metric is not None and metric.range == (0, 1) and metric.name not in losses


def _shares(value: Any, share: bool = False) -> Iterator[int]:
    """The ids of a result's estimates that make sense as percentages."""
    if isinstance(value, Estimate):
        yield from [id(value)] * share
    elif isinstance(value, Record):
        for name in (each.name for each in fields(value) if each.init):  # type: ignore[arg-type]
            if name != "ratios":
                yield from _shares(getattr(value, name), name in SHARE_FIELDS)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            own = isinstance(item, Estimate) and (share or _is_share(key) or key == "agreement")
            yield from _shares(item, own)
    elif isinstance(value, tuple) and value and isinstance(value[0], Record):
        for item in value:
            yield from _shares(item)


class _Dresser:
    def __init__(self, style: Style, shares: set[int], working: Mapping[int, str]) -> None:
        self.style, self.shares, self.working = style, shares, working
        self.plain = style.digits is None and not style.percent

    def estimate(self, estimate: Estimate, name: str = "") -> Estimate:
        if self.plain:
            return estimate
        kind = cells.FormattedDifference if isinstance(estimate, Difference) else cells.Formatted
        percent = id(estimate) in self.shares or (self.style.percent and _is_share(name))
        return kind(**vars(estimate), digits=self.style.digits, percent=percent)

    def cell(self, cell: Cell, heading: str) -> Cell:
        if isinstance(cell, Estimate):
            return self.estimate(cell, heading)
        if isinstance(cell, Number) and not cell.text and find(heading):
            shown = cells.show(self.estimate(Estimate(cell.value), heading))
            return replace(cell, text=shown.text)
        return cell

    def row(self, row: Any, headings: Any) -> list[Cell]:
        return [self.cell(*pair) for pair in zip(row, headings, strict=True)]

    def line(self, working: Working) -> str:
        value = cells.show(self.estimate(working.estimate)).text
        return " = ".join([working.title, *working.steps, value])

    def block(self, block: Block) -> Block:
        if isinstance(block, Cards):
            cards = [
                replace(
                    card,
                    estimate=self.estimate(card.estimate),
                    working=self.working.get(id(card.estimate), ""),
                )
                for card in block.items
            ]
            return replace(block, items=cards)
        if isinstance(block, DataTable):
            return self.table(block)
        if isinstance(block, Facts) and not self.plain:
            return replace(block, items=[(n, self.cell(cell, n)) for n, cell in block.items])
        if isinstance(block, Explorer) and not self.plain:
            stops = [replace(s, values=self.row(s.values, block.value_names)) for s in block.stops]
            return replace(block, stops=stops)
        return block

    def table(self, table: DataTable) -> DataTable:
        if table.folded and table.only == "page" and list(table.columns[2:]) == ["meaning"]:
            behind = [self.working.get(id(row[1]), "") for row in table.rows]
            if any(behind):  # the table of all metrics
                rows = [[*row, text] for row, text in zip(table.rows, behind, strict=True)]
                table = replace(table, columns=[*table.columns, "working"], rows=rows)
        if self.style.all_classes:
            table = replace(table, brief=None)
        if self.plain:
            return table
        return replace(
            table,
            rows=[self.row(row, table.columns) for row in table.rows],
            footer=[self.row(row, table.columns) for row in table.footer],
        )
