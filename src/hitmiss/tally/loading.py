"""Reading a saved tally. A checksum shows that bytes are as written, not that they make sense."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import msgspec
import numpy as np

from hitmiss.counting import grid
from hitmiss.counting.census import MOST_IDS, MOST_RUN_IDS, Census, CountedFile, IdCensus, IdSample
from hitmiss.counting.histogram import Histogram
from hitmiss.counting.losses import Losses
from hitmiss.counting.mass import Mass
from hitmiss.counting.part import FOLDS, Part
from hitmiss.counting.periods import PERIOD
from hitmiss.counting.rows import MAX_COST, Coded, Gap, Origin, Rows, Settings
from hitmiss.counting.scores import Extent, ScoreRows
from hitmiss.counting.sketch import LOSSES, UNBOUND, Binding, Layout, Sketch, Track
from hitmiss.counting.sums import POWERS
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.output import InputPath
from hitmiss.progress import progress
from hitmiss.schema.batches import MAX_WEIGHT
from hitmiss.tally.container import Array, Reader, need, read
from hitmiss.tally.files import holding
from hitmiss.tally.header import (
    Column,
    Exact,
    Header,
    SavedCells,
    SavedCensus,
    SavedHistogram,
    Summary,
    from_saved,
)
from hitmiss.tally.ledger import Ledger, check_same_settings
from hitmiss.tally.pooling import check_disjoint

MISFIT = "its tables do not fit its settings"


def _amounts(file: Reader, array: Array, *shape: int | None) -> Floats:
    values: Floats = file.get(array, "f", *shape)
    need(values.min(initial=0) >= 0 and values.max(initial=0) < math.inf, "a count is impossible")
    return values


def _indexes(file: Reader, array: Array, size: int | None, bound: int) -> Ints:
    values: Ints = file.get(array, "u", size)
    need(not len(values) or int(values.max()) < bound, "an index is out of range")
    return values.astype(np.intp) if values.itemsize == 8 else values


def _mass(file: Reader, array: Array, settings: Settings, size: int | None = None) -> Mass:
    if settings.weights == "sampling":
        rows, weight, square = _amounts(file, array, 3, size)
        # Sums of weights and of their squares bound each other. The slack is for rounding.
        root, slack = np.sqrt(square), 1e-140
        agree = (root / 2 <= weight + slack) & (weight / 2 <= np.sqrt(rows) * root + slack)
        need(agree.all() and weight.max(initial=0) < 1e120, "a weight is impossible")
        return Mass(_whole(rows), weight, square, True)
    return Mass.of_counts(_whole(_amounts(file, array, 1, size)[0]))


def _whole(rows: Floats) -> Floats:
    need(((rows == np.floor(rows)) & (rows < 2**63)).all(), "a count is impossible")
    return rows


def _costs(
    file: Reader, arrays: dict[str, Array], settings: Settings, *shape: int
) -> dict[str, Floats]:
    need(tuple(arrays) == settings.amounts, MISFIT)
    return {role: _amounts(file, array, *shape) for role, array in arrays.items()}


def _part(file: Reader, cells: SavedCells, settings: Settings) -> Part:
    mass = _mass(file, cells.mass, settings)

    def coded(column: Column, sets: bool, gaps: bool = True) -> Coded:
        kinds = {str, tuple if sets else str, *([type(None)] if gaps else [])}
        need(kinds.issuperset(map(type, column.values)), "a label has the wrong type")
        need(len(set(column.values)) == len(column.values), "a label is listed twice")
        codes = _indexes(file, column.codes, len(mass), len(column.values))
        return Coded(codes.astype(np.intp), column.values)

    there = cells.pred is not None, cells.call is not None, cells.cluster is not None
    need(there == (settings.predictions, settings.from_scores, settings.clustered), MISFIT)
    need(len(mass) and tuple(cells.by) == settings.by and set(cells.steps) <= set(cells.by), MISFIT)
    need(all(0 < step < math.inf for step in cells.steps.values()), "a step is impossible")
    cluster = None if cells.cluster is None else file.get(cells.cluster, "u", len(mass))
    need(not cells.folded or (cluster is not None and cluster.max() < FOLDS), MISFIT)
    sets = settings.multilabel
    keys = Rows(
        coded(cells.truth, sets, gaps=settings.adjust),
        None if cells.pred is None else coded(cells.pred, sets),
        cluster=None if cluster is None else cluster.astype(np.uint64),
        by={name: coded(column, False) for name, column in cells.by.items()},
    )
    call = None if cells.call is None else coded(cells.call, sets)
    mass = mass.holding(_costs(file, cells.amounts, settings, len(POWERS), len(mass)))
    return Part(keys, call, mass, None, cells.folded, cells.steps)


def _exact(file: Reader, exact: Exact, cells: int, settings: Settings) -> ScoreRows:
    cell = _indexes(file, exact.cell, None, cells)
    values = file.get(exact.values, "f", len(cell), len(settings.scores))
    need(np.isfinite(values).all(), "a score is not finite")
    need((exact.weight is None) == (settings.weights is None), MISFIT)
    weight = None if exact.weight is None else _amounts(file, exact.weight, len(cell))
    need(weight is None or weight.max(initial=0) <= MAX_WEIGHT, "a weight is impossible")
    amounts = _costs(file, exact.amounts, settings, len(cell))
    need(all(own.max(initial=0) <= MAX_COST for own in amounts.values()), "a cost is impossible")
    return ScoreRows(cell, values, weight, amounts)


def _histogram(file: Reader, table: SavedHistogram, groups: int, settings: Settings) -> Histogram:
    need(0 <= table.level <= grid.COARSEST, "there is no such grid")
    group = _indexes(file, table.group, None, groups)
    low = file.get(table.low, "f", len(group))
    need((table.high is None) == (table.level == 0), MISFIT)
    high = low if table.high is None else file.get(table.high, "f", len(group))
    rising = (group[1:] > group[:-1]) | ((group[1:] == group[:-1]) & (low[1:] > high[:-1]))
    need(rising.all() and (low <= high).all(), "a histogram is out of order")
    return Histogram(group, low, high, _mass(file, table.mass, settings, len(group)), table.level)


def _sketch(file: Reader, summary: Summary, part: Part, settings: Settings) -> Sketch:
    width, cells = len(settings.scores), len(part.keys)
    need(all(UNBOUND <= column < width for column in summary.columns.values()), MISFIT)
    binding = Binding(width, settings.multilabel, summary.columns)
    layout = Layout.of(part.keys, part.call, binding)
    strata = 1 if layout.stratum is None else int(layout.stratum.max()) + 1
    found = len(summary.whole), len(summary.local), len(summary.ties), summary.ranks is not None
    locals_ = 0 if layout.stratum is None else binding.tracks
    need(found == (binding.tracks, locals_, binding.tracks, binding.ranked), MISFIT)
    whole = [_histogram(file, table, layout.sides, settings) for table in summary.whole]
    local, ties = (
        [_histogram(file, table, strata * layout.sides, settings) for table in tables]
        for tables in (summary.local, summary.ties)
    )
    need(not any(table.level for table in ties), MISFIT)
    slices = 0 if layout.slices is None else int(layout.slices.max()) + 1
    need(len(summary.sliced) in (0, binding.tracks * bool(slices)), MISFIT)
    sliced = [_histogram(file, table, slices * layout.sides, settings) for table in summary.sliced]
    tracks = tuple(
        Track(one, own, tied, layout.by_slice(own) if finer is None else finer)
        for one, own, tied, finer in zip_longest(whole, local, ties, sliced)
    )
    ranks = None if summary.ranks is None else _histogram(file, summary.ranks, strata, settings)
    need(ranks is None or ((ranks.low >= 0) & (ranks.low < width * width)).all(), MISFIT)
    readings = 2 * width if binding.free else 1
    moments = file.get(summary.moments, "f", readings, len(LOSSES), len(POWERS), cells)
    need((moments >= 0).all(), "a loss is impossible")
    mass, span = _mass(file, summary.mass, settings, cells), Extent(*map(float, summary.extent))
    if span.low >= 0 and span.high <= 1:
        # A probability's loss x is under 1e6, so the weights w bound each sum of w^a x^b.
        a, b = np.array(POWERS).T[..., None]
        roots = (moments / 1e6**b) ** (1 / a)
        need((roots <= 2 * mass.weight + 1e-100).all(), "a loss is impossible")
    clipped = _amounts(file, summary.clipped, readings, cells)
    return Sketch(binding, layout, tracks, Losses(mass, moments, clipped), ranks, span)


def _census(file: Reader, saved: SavedCensus) -> Census:
    ids = {}
    for own in saved.ids:
        samples = {}
        for sample in own.samples:
            need(0 <= sample.level < 64, "there is no such sample of ids")
            hashes = file.get(sample.hashes, "u", None).astype(np.uint64)
            most = MOST_RUN_IDS if sample.within else MOST_IDS
            samples[sample.within] = IdSample((hashes,), most, sample.level)
        need(own.columns and () in samples, "there is no such sample of ids")
        from_0, from_1 = file.get(own.balance, "u", 2).tolist()
        ids[own.columns] = IdCensus(samples, (from_0, from_1), own.certain)
    marks = {column: Counter(counts) for column, counts in saved.marks.items()}
    need(abs(saved.latest or 0) < 1e10, "a time is impossible")
    files = tuple(from_saved(each, CountedFile) for each in saved.files)
    return Census(ids, marks, files, saved.latest)


def _ledger(file: Reader) -> Ledger | None:
    header = msgspec.convert(file.header, Header)
    if header.settings is None:
        need(header.cells is None, MISFIT)
        return None
    settings = from_saved(header.settings, Settings)
    level = settings.threshold
    need(all(own and set(own) <= set(settings.by) for own in settings.groupings), MISFIT)
    need(not settings.every or (settings.adjust and settings.by[-1:] == (PERIOD,)), MISFIT)
    need(settings.scores if settings.from_scores else settings.predictions, MISFIT)
    need(not isinstance(level, tuple) or len(level) == len(settings.scores), MISFIT)
    need(np.isfinite(level or 0).all(), "the threshold is not finite")
    prices = [*dict(settings.costs).values(), *(cost for _, _, cost in settings.cost_matrix)]
    need(all(0 <= price <= MAX_COST for price in prices), "a cost is impossible")
    gaps = tuple(from_saved(gap, Gap) for gap in header.gaps)
    ledger = Ledger(
        settings, from_saved(header.origin, Origin), (), gaps, _census(file, header.census)
    )
    need(0 <= header.units < 2**53, "a count is impossible")
    ledger = replace(ledger, units=header.units)
    if header.cells is None:
        return ledger
    part = _part(file, header.cells, settings)
    need((header.scores is not None) + (header.sketch is not None) == bool(settings.scores), MISFIT)
    need(not settings.adjust or (header.sketch is None and not settings.multilabel), MISFIT)
    if header.scores is not None:
        part = replace(part, scores=_exact(file, header.scores, len(part.keys), settings))
    if header.sketch is not None:
        part = replace(part, scores=_sketch(file, header.sketch, part, settings))
    return replace(ledger, parts=(part,))


def load(path: str) -> Ledger | None:
    """None for an empty tally."""
    return read(path, _ledger)


def load_all(paths: Sequence[str]) -> Ledger | None:
    """Their sum, in which they take the place of the files that they were counted from."""
    total, first = None, ""
    with progress("Adding", len(paths)) as advance:
        for path in paths:
            ledger = load(path)
            ledger = ledger and holding(ledger, [path])
            if ledger is not None and total is not None:
                check_same_settings(total.settings, ledger.settings, f"{first} and {path}")
                check_disjoint(total.census, ledger.census, f"{path} and a tally before it")
                total += ledger
            elif ledger is not None:
                total, first = ledger, path
            advance(1)
    return total and replace(
        total, origin=replace(total.origin, files=tuple(map(InputPath, paths)))
    )
