"""A column as a few named slices: numbers and dates go into ranges; an empty value is one too."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

import numpy as np

from hitmiss.counting.cells import number_cells
from hitmiss.counting.rows import CROSS, Coded, Groupings, slicing_columns
from hitmiss.counting.steps import MOST_VALUES
from hitmiss.errors import InputError, quoted
from hitmiss.formulas.arrays import Floats, Ints, group_sum
from hitmiss.io.buffers import from_texts
from hitmiss.io.numerals import looks_missing, looks_numeric, parse_numbers

EMPTY = ""  # no real value has this name, since a blank cell is read as no value
NO_VALUE = "(empty)"  # its name beside the values of other columns
FEW_EDGES = 24  # are quicker to try one by one than to bisect
FEW_NUMBERS = 12  # so that months and grades stay as they are
BINS = 5
_CODE = re.compile(r"0\d")  # 007 is a name
_WHOLE = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.0+|,00?)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\w:.+ -]*)?", re.ASCII)


@dataclass(frozen=True)
class Slicing:
    """Each row's slice, as an index into names. Every slice has rows."""

    codes: Ints
    names: tuple[str, ...]
    ranges: "Ranges | None" = None  # if numbers or dates were put into those


@dataclass(frozen=True)
class Ranges:
    """Consecutive ranges of numbers. An edge belongs to the range above it."""

    edges: tuple[float, ...]
    least: float
    whole: bool
    dates: bool = False  # the numbers count days

    def __len__(self) -> int:
        return len(self.edges) + 1

    @classmethod
    def of(cls, numbers: Floats, rows: Floats, bins: int, floored: bool = False) -> "Ranges":
        """About `bins` ranges with equal rows, cut at round numbers. `numbers` are distinct and
        sorted."""
        below = np.cumsum(rows)
        edges: list[float] = []
        start = 0  # the first number that is in no range yet
        for left in range(bins, 1, -1):
            if start >= len(numbers) - 1:
                break
            done = below[start - 1] if start else 0.0
            # A cut may stray by a tenth of a range, to fall on a round number.
            aims = done + (below[-1] - done) / left * np.array([0.9, 1.1])
            first, last = np.minimum(np.searchsorted(below, aims), len(numbers) - 2)
            if first == last > start and aims[0] - below[first - 1] < below[first] - aims[1]:
                first = last = first - 1  # a very common number starts the next range
            edges.append(_roundest(float(numbers[first]), float(numbers[last + 1])))
            start = int(np.searchsorted(numbers, edges[-1]))
        whole = not floored and bool((numbers == np.floor(numbers)).all())
        return cls(tuple(edges), float(numbers[0]), whole)

    def with_tails(self, numbers: Floats, rows: Floats) -> "Ranges":
        """With the outer quarter of the first range, and of the last, as a range of its own."""
        places = self.places(numbers)
        low, high = (
            Ranges.of(numbers[places == at], rows[places == at], 4).edges
            for at in (0, len(self) - 1)
        )
        return replace(self, edges=tuple(sorted({*low[:1], *self.edges, *high[-1:]})))

    def places(self, numbers: Floats) -> Ints:
        if len(self.edges) > FEW_EDGES:
            return np.searchsorted(self.edges, numbers, side="right")
        places = np.full(len(numbers), len(self.edges), np.uint8)
        for edge in self.edges:
            places -= numbers < edge
        return places.astype(np.intp)

    def name(self, start: int, stop: int) -> str:
        """What the ranges from `start` to before `stop` are called together."""
        low = self.edges[start - 1] if start else self.least
        text = _date_text if self.dates else number_text
        if stop == len(self):
            return f"{text(low)} or {'later' if self.dates else 'more'}"
        high = self.edges[stop - 1]
        if self.whole:
            return text(low) if high - 1 <= low else f"{text(low)} to {text(high - 1)}"
        return f"{text(low)} to under {text(high)}" if start else f"under {text(high)}"


def _roundest(above: float, upto: float) -> float:
    """The number with the fewest digits that is over one bound and no more than the other."""
    if above < 0 <= upto:
        return 0.0
    top = Decimal(repr(upto))
    for power in range(max(top.adjusted(), Decimal(above).adjusted()), top.adjusted() - 17, -1):
        if (edge := float(Decimal(math.floor(top.scaleb(-power))).scaleb(power))) > above:
            return edge
    return upto


def number_text(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


def _date_text(day: float) -> str:
    return date.fromordinal(int(day)).isoformat()


def days_among(values: Sequence[str]) -> Floats | None:
    """The day that each ISO date or time is written with, or NaN. None unless these are dates."""
    try:
        days = [
            date.fromisoformat(value[:10]).toordinal() if _DATE.fullmatch(value) else np.nan
            for value in values
        ]
    except ValueError:
        return None
    others = [value for value, day in zip(values, days, strict=True) if day != day]
    dated = len(others) < len(values) and all(map(looks_missing, others))
    return np.array(days, np.float64) if dated else None


def numbers_among(values: Sequence[str]) -> Floats:
    """Each value as a number, or NaN. All are NaN unless the values are mostly quantities."""
    numbers = np.full(len(values), np.nan)
    places = [place for place, value in enumerate(values) if looks_numeric(value)]
    texts = [values[place] for place in places]
    if 2 * len(texts) < len(values) or not texts or any(map(_CODE.match, texts)):
        return numbers
    try:
        numbers[places] = parse_numbers(from_texts(texts), str)
    except InputError:  # 1.2.3, or 1,234 with nothing to settle its comma: each stays as typed
        return numbers
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _respelled(names: Sequence[str]) -> list[str]:
    """One name for 1 and 1.0, or True and true, as shards from different writers spell them.

    Other decimals stay apart, since version 1.10 is not 1.1.
    """

    def key(name: str) -> str:
        if name.casefold() in ("true", "false"):
            return name.casefold()
        return whole[1] if (whole := _WHOLE.fullmatch(name)) else name

    keys = list(map(key, names))
    shortest: dict[str, str] = {}
    for name, own in sorted(zip(names, keys, strict=True), key=lambda pair: (len(pair[0]), pair)):
        shortest.setdefault(own, name)
    return [shortest[own] for own in keys]


def sliced(column: Coded, rows: Floats | None = None, floored: bool = False) -> Slicing:
    """A column's slices, in order: numbers or their ranges, then texts, then the empty value.

    `rows` is how many rows each entry stands for. `floored` says that numbers were rounded down
    when they were counted.
    """
    held = np.bincount(column.codes, rows, len(column.values)).astype(np.float64)
    used = np.flatnonzero(held)
    names = [str(column.values[code] or EMPTY) for code in used.tolist()]
    names = _respelled(names)
    days = days_among(names)
    numbers = numbers_among(names) if days is None else days
    if days is not None and len(names) > FEW_NUMBERS:
        names = [name[:10] for name in names]
    numeric = np.flatnonzero(~np.isnan(numbers))
    distinct, place = np.unique(numbers[numeric], return_inverse=True)
    ranges = None
    if len(distinct) > FEW_NUMBERS or (floored and len(distinct)):
        each = group_sum(place, held[used][numeric], len(distinct))
        ranges = replace(Ranges.of(distinct, each, BINS, floored), dates=days is not None)
        titles = [ranges.name(start, start + 1) for start in range(len(ranges))]
        for at, start in zip(numeric, ranges.places(numbers[numeric]), strict=True):
            names[at] = titles[start]
    keys = np.nan_to_num(numbers, nan=np.inf).tolist()
    order = sorted(range(len(names)), key=lambda at: (keys[at], names[at] == EMPTY, names[at]))
    index = {name: code for code, name in enumerate(dict.fromkeys(names[at] for at in order))}
    codes = np.zeros(len(column.values), np.min_scalar_type(len(index)))
    codes[used] = [index[name] for name in names]
    return Slicing(codes[column.codes], tuple(index), ranges)


def _beside_others(value: str) -> str:
    """Quoted as in CSV where it could be misread, so that no two combinations share a name."""
    if CROSS in value or value.startswith('"') or value == NO_VALUE:
        return '"' + value.replace('"', '""') + '"'
    return value or NO_VALUE


def crossed_name(values: Iterable[str]) -> str:
    return CROSS.join(map(_beside_others, values))


def crossing(name: str, columns: Sequence[Slicing]) -> Slicing:
    """The combinations that have rows, in the order of the columns' own slices."""
    if len(columns) == 1:
        return columns[0]
    codes, sample = number_cells([(column.codes, len(column.names)) for column in columns])
    if len(sample) > MOST_VALUES:
        raise InputError(
            f"{quoted(name)} has {len(sample):,} combinations, and at most {MOST_VALUES:,} can "
            "have their own metrics.\nCross fewer columns, or ones with fewer values."
        )
    values = ([_beside_others(c.names[code]) for code in c.codes[sample].tolist()] for c in columns)
    return Slicing(codes, tuple(map(CROSS.join, zip(*values, strict=True))))


def slicings(
    by: Mapping[str, Coded], groupings: Groupings, rows: Floats, floored: Collection[str] = ()
) -> dict[str, Slicing]:
    """Every slicing that was asked for. A column has the same ranges alone and when crossed."""
    alone = {name: sliced(column, rows, name in floored) for name, column in by.items()}
    return {
        name: crossing(name, [alone[column] for column in columns])
        for name, columns in slicing_columns(by, groupings).items()
    }
