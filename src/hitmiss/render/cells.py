"""Numbers as people read them, the same in every medium."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import SupportsFloat

from hitmiss.estimate import Difference, Estimate
from hitmiss.render.document import Badge, Card, Cards, Cell, DataTable, Matrix, Number, Tone

VERDICT_TONES: dict[str, Tone] = {"better": "good", "worse": "bad"}
MOST_DIGITS = 6


class Formatted(Estimate):
    """An estimate with the figures that the reader asked for."""

    digits: int | None = None
    percent: bool = False


class FormattedDifference(Difference, Formatted):
    pass


def format_of(estimate: Estimate) -> tuple[int | None, bool]:
    """Any decimals that were asked for, and whether it shows as a percentage."""
    return (estimate.digits, estimate.percent) if isinstance(estimate, Formatted) else (None, False)


@dataclass(frozen=True)
class Shown:
    """A cell in words. `text` is not yet escaped."""

    text: str
    interval: str = ""
    verdict: str = ""
    tone: Tone = "plain"
    order: float | None = None  # what a number sorts by
    reason: str = ""

    def __str__(self) -> str:
        interval = f"({self.interval})" if self.interval else ""
        return " ".join(part for part in (self.text, interval, self.verdict) if part)


def count(value: float) -> str:
    """1,200; a sum of weights keeps enough decimals not to look whole or empty."""
    if float(value).is_integer() or abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 10 else f"{value:.3g}"


def points(share: SupportsFloat, digits: int = 1) -> float:
    """A share times 100, with the figures that the share itself shows.

    It is rounded first, since multiplying can tip a tie: 0.7695 prints as 0.769, but as 77.0%.
    """
    return round(float(share), digits + 2) * 100


def percent(share: float | None) -> str:
    """A share that shows as 0% or 100% only when it is."""
    if share is None:
        return "-"
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.0%}" if share in (0, 1) else f"{points(share):.1f}%"


def decimals(cells: Iterable[Cell]) -> int:
    """Enough decimals that no value looks like 0 or 1, and no interval like a point."""
    return max((_decimals(cell) for cell in cells if isinstance(cell, Estimate)), default=3)


def _decimals(estimate: Estimate) -> int:
    value, low, high = estimate.value, estimate.low, estimate.high
    if value is None or not math.isfinite(value):
        return 1
    least = 1 if abs(value) >= 10 else 3
    for digits in range(least, MOST_DIGITS + 1):
        looks_exact = round(value, digits) in (0, 1) and abs(value - round(value)) > 1e-12
        if low is not None and high is not None and low < high:
            if round(low, digits) == round(high, digits):
                continue
            looks_exact &= not (isinstance(estimate, Difference) and low < 0 < high)
            if isinstance(estimate, Difference) and digits < 5:  # which side of 0 it ends on
                looks_exact |= any(end and not round(end, digits) for end in (low, high))
        if not looks_exact:
            return digits
    return MOST_DIGITS


def show(cell: Cell, digits: int | None = None, tight: int = 0) -> Shown:
    """At a `tight` of 1 an interval takes a dash; at 2 it also drops a decimal, outwards."""
    if cell is None or isinstance(cell, str):
        return Shown(cell or "")
    if isinstance(cell, Badge):
        return Shown(cell.text, tone=cell.tone)
    if isinstance(cell, Number):
        return Shown(cell.text or format(cell.value, cell.spec), order=cell.value)
    if isinstance(cell, Estimate):
        return _estimate(cell, digits or _decimals(cell), tight)
    return Shown(count(cell), order=cell)


def _estimate(estimate: Estimate, digits: int, tight: int) -> Shown:
    value, low, high = estimate.value, estimate.low, estimate.high
    if estimate.infinite:
        return Shown("infinite", f"{low:,.{max(digits, 2)}f} or more", reason=estimate.reason or "")
    if value is None:
        return Shown("undefined", tone="quiet", reason=estimate.reason or "")
    sign, verdict, interval = "", "", ""
    if abs(value) >= 100:
        digits = 1
    asked, in_percent = format_of(estimate)
    unit, times = ("%", 100) if in_percent else ("", 1)
    digits = max(digits - 2 * in_percent, 1) if asked is None else asked
    if isinstance(estimate, Difference):
        sign, verdict = "+", "" if estimate.verdict == "inconclusive" else estimate.verdict
        unit = " pp" * in_percent
    if low is not None and high is not None:
        places = digits - (tight > 1 and asked is None)
        if places < digits and math.isfinite(high - low):
            scale = 10**places
            low = math.floor(low * times * scale + 1e-9) / scale
            high = math.ceil(high * times * scale - 1e-9) / scale
        elif in_percent:
            low, high = points(low, digits), points(high, digits)
        word = "-" if tight and low >= 0 and not sign else " to "
        interval = f"{low:{sign},.{places}f}{word}{high:{sign},.{places}f}"
    tone = VERDICT_TONES.get(verdict, "plain")
    text = f"{points(value, digits) if in_percent else value:{sign}z,.{digits}f}{unit}"
    return Shown(text, interval, verdict, tone, value, estimate.reason or "")


def show_rows(rows: Sequence[Sequence[Cell]], tight: int = 0) -> list[list[Shown]]:
    """Cells in words, with the same decimals down each column."""
    digits = [decimals(column) for column in zip(*rows, strict=True)]
    return [[show(*pair, tight) for pair in zip(row, digits, strict=True)] for row in rows]


def numeric_columns(table: DataTable) -> list[bool]:
    return [
        any(not isinstance(cell, str | Badge | None) for cell in column)
        for column in zip(*table.rows, *table.footer, strict=True)
    ]


def left_out(table: DataTable, shown: int) -> str:
    more = len(table.rows) - shown + table.omitted
    return f"and {more:,} more" if more > 0 else ""


def baseline(card: Card) -> str:
    if not card.baseline:
        return ""
    digits, in_percent = format_of(card.estimate)
    name, value = card.baseline
    return f"{name}: {show(Formatted(value, digits=digits, percent=in_percent))}"


def cards_table(cards: Cards) -> DataTable:
    """Cards for a medium that has none."""
    digits = decimals(card.estimate for card in cards.items if (card.estimate.value or 0) < 10)
    rows: list[list[Cell]] = []
    for card in cards.items:
        shown = show(card.estimate, digits)
        beside = baseline(card)
        value = Number(shown.order or 0, text=shown.text)
        remark = Badge(shown.verdict, shown.tone) if shown.verdict else Badge(beside, "quiet")
        if card.estimate.value is None:
            remark = Badge(shown.reason, "quiet")
        rows.append([card.name, value, shown.interval or "-", remark])
    return DataTable(["", "value", cards.interval, ""], rows)


def matrix_rows(matrix: Matrix) -> list[list[Cell]]:
    """The counts, each after its name if it has one."""
    names = matrix.names or [[""] * len(matrix.columns)] * len(matrix.rows)
    sizes = [max(len(count(n)) for n in column) for column in zip(*matrix.counts, strict=True)]
    return [
        [
            Number(n, text=f"{name} {count(n):>{size}}".strip())
            for name, n, size in zip(row_names, row, sizes, strict=True)
        ]
        for row_names, row in zip(names, matrix.counts, strict=True)
    ]


def matrix_table(matrix: Matrix, counts: Sequence[Sequence[Cell]]) -> DataTable:
    """A matrix for a medium that has none. Its headings name both axes."""
    headings = [f"{matrix.column_axis} {name}" for name in matrix.rows]
    headings += matrix.columns[len(headings) :]
    rows = [[name, *row] for name, row in zip(matrix.rows, counts, strict=True)]
    return DataTable([matrix.row_axis, *headings], rows, matrix.caption)
