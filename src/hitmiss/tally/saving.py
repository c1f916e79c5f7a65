"""Writing a ledger as a saved tally."""

import numpy as np

from hitmiss.counting.census import SAVED_IDS, Census
from hitmiss.counting.histogram import Histogram
from hitmiss.counting.mass import Mass
from hitmiss.counting.part import Part
from hitmiss.counting.rows import Coded
from hitmiss.counting.scores import ScoreRows
from hitmiss.counting.sketch import Sketch
from hitmiss.output import PathLike
from hitmiss.tally.container import Array, Writer
from hitmiss.tally.header import (
    Column,
    Exact,
    Header,
    SavedCells,
    SavedCensus,
    SavedFile,
    SavedGap,
    SavedHistogram,
    SavedIds,
    SavedOrigin,
    SavedSample,
    SavedSettings,
    Summary,
    to_saved,
)
from hitmiss.tally.ledger import Ledger
from hitmiss.tally.sharing import shareable
from hitmiss.version import __version__


def _mass(mass: Mass, out: Writer) -> Array:
    return out.put(np.stack(mass.sums))


def _cells(part: Part, out: Writer) -> SavedCells:
    def column(coded: Coded) -> Column:
        return Column(coded.values, out.put(coded.codes))

    keys = part.keys
    return SavedCells(
        _mass(part.mass, out),
        column(keys.truth),
        None if keys.pred is None else column(keys.pred),
        None if part.call is None else column(part.call),
        {name: column(coded) for name, coded in keys.by.items()},
        dict(part.steps),
        None if keys.cluster is None else out.put(keys.cluster),
        part.folded,
        {role: out.put(moments) for role, moments in part.mass.amounts.items()},
    )


def _summary(sketch: Sketch, out: Writer) -> Summary:
    def table(own: Histogram) -> SavedHistogram:
        group, low = out.put(own.group), out.put(own.low)
        high = out.put(own.high) if own.level else None
        return SavedHistogram(own.level, group, low, high, _mass(own.mass, out))

    span = sketch.span
    return Summary(
        dict(sketch.binding.columns),
        (repr(span.low), repr(span.high), repr(span.sum_low), repr(span.sum_high)),
        [table(track.whole) for track in sketch.tracks],
        [table(track.local) for track in sketch.tracks if track.local is not None],
        [table(track.ties) for track in sketch.tracks],
        None if sketch.ranks is None else table(sketch.ranks),
        _mass(sketch.losses.mass, out),
        out.put(sketch.losses.moments),
        out.put(sketch.losses.clipped),
        tuple(table(track.sliced) for track in sketch.tracks if track.sliced is not None),
    )


def _census(census: Census, out: Writer) -> SavedCensus:
    ids = []
    for columns, own in sorted(census.ids.items()):
        thinned = (
            (names, sample.settled(SAVED_IDS)) for names, sample in sorted(own.samples.items())
        )
        samples = [SavedSample(names, s.level, out.put(s.pieces[0])) for names, s in thinned]
        balance = out.put(np.array(own.balance, np.uint64))
        ids.append(SavedIds(columns, own.certain, balance, samples))
    marks = {column: dict(counts) for column, counts in census.marks.items()}
    files = tuple(to_saved(file, SavedFile) for file in census.files)
    return SavedCensus(tuple(ids), marks, files, census.latest)


def save(ledger: Ledger | None, path: PathLike) -> None:
    """Whole or not at all."""
    out, header = Writer(), Header(__version__)
    if ledger is not None:
        ledger = shareable(ledger.compact())
        header.units = ledger.units
        header.census = _census(ledger.census, out)
        header.settings = to_saved(ledger.settings, SavedSettings)
        header.requires += ("adjust",) * ledger.settings.adjust
        header.requires += ("costs",) * ledger.settings.priced
        header.requires += ("periods",) * bool(ledger.settings.every)
        if ledger.settings.searches or ledger.settings.pred_map:
            header.requires += ("answers",)
        header.requires += ("families",) * bool(ledger.settings.label_map)
        header.origin = to_saved(ledger.origin, SavedOrigin)
        header.gaps = tuple(to_saved(gap, SavedGap) for gap in ledger.gaps)
        for part in ledger.parts:
            header.cells = _cells(part, out)
            if isinstance(rows := part.scores, ScoreRows):
                cell, values = out.put(rows.cell), out.put(rows.values)
                weight = None if rows.weight is None else out.put(rows.weight)
                amounts = {role: out.put(own) for role, own in rows.amounts.items()}
                header.scores = Exact(cell, values, weight, amounts)
            elif isinstance(rows, Sketch):
                header.sketch = _summary(rows, out)
    out.write(header, path)
