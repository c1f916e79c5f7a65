"""A model's rows cut into slices or periods, and the metrics of many such pieces at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.unlabelled import obstacle, where_known
from hitmiss.counting.histogram import narrowed
from hitmiss.counting.part import Part
from hitmiss.counting.sketch import Sketch
from hitmiss.counting.tables import Evidence
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.measures.family import Estimates, Metrics
from hitmiss.measures.registry import estimate_slices
from hitmiss.stats.design import Level

MOST_AT_ONCE = 1 << 17  # of `Piece.size`, in the pieces that are estimated together

Kind = TypeVar("Kind", bound="Piece")


def split_part(part: Part, codes: Ints, size: int) -> Iterator[Part]:
    """The part that the cells of each code make up. One sort parts the rows of them all."""
    rows, codes = part.scores, narrowed(codes)
    if isinstance(rows, Sketch):
        yield from _halved(part, codes, 0, size)
        return
    place = np.empty(len(codes), np.min_scalar_type(len(codes)))
    scored = [] if rows is None else _grouped(rows.by_row(codes), size)
    for code, cells in enumerate(_grouped(codes, size)):
        place[cells], own = np.arange(len(cells)), None
        if rows is not None:
            own = rows.take(scored[code])
            own = replace(own, cell=place[own.cell])
        keys, call = part.keys.take(cells), part.call and part.call.take(cells)
        yield replace(part, keys=keys, call=call, mass=part.mass.take(cells), scores=own)


def _grouped(codes: Ints, size: int) -> list[Ints]:
    order = np.argsort(codes, kind="stable")
    return np.split(order, codes[order].searchsorted(np.arange(1, size)))


def _halved(part: Part, codes: Ints, start: int, stop: int) -> Iterator[Part]:
    """Halving copies a bin a few times, however many slices there are."""
    if stop - start == 1:
        yield part
        return
    middle = (start + stop) // 2
    lower = codes < middle
    yield from _halved(part.select(lower), codes[lower], start, middle)
    yield from _halved(part.select(~lower), codes[~lower], middle, stop)


@dataclass(frozen=True)
class Piece:
    """A model whose part is a slice."""

    model: CountedModel
    metrics: Metrics = ()  # that its evidence must serve
    scale: Floats | None = None

    @cached_property
    def evidence(self) -> Evidence:
        return self.model.evidence(self.metrics, self.scale)

    @property
    def weightless(self) -> bool:
        return not self.model.part.mass.weight.any()

    @cached_property
    def size(self) -> float:
        """Roughly the numbers in its tables: cells, pairs of each class's outcomes, and scores."""
        part, classes = self.model.whole, len(self.model.meaning.labels)
        return len(part.keys) + classes * (36 + (part.mass.rows.sum() if part.scores else 0))


def gathered(pieces: Iterable[Kind]) -> Iterator[list[Kind]]:
    """Small pieces wait for the next ones, so that they can share their work."""
    waiting, size = [], 0.0
    for piece in pieces:
        waiting.append(piece)
        if (size := size + piece.size) > MOST_AT_ONCE:
            yield waiting
            waiting, size = [], 0
    yield waiting


def estimated(
    pieces: Iterable[Piece], metrics: Metrics, level: Level
) -> Iterator[tuple[Piece, Estimates]]:
    """Each piece with its metrics."""
    for some in gathered(pieces):
        yield from zip(some, _together(some, metrics, level), strict=True)


def _together(pieces: Sequence[Piece], metrics: Metrics, level: Level) -> list[Estimates]:
    found, alike = {}, defaultdict(list)
    for at, piece in enumerate(pieces):
        if piece.weightless:
            reason = obstacle(piece.model.review) or "no row has any weight"
            found[at] = {metric.name: Estimate(None, reason=reason) for metric in metrics}
        else:
            alike[piece.model.meaning.adjusted].append(at)
    for places in alike.values():
        slices = [pieces[at].evidence for at in places]
        for at, own in zip(places, estimate_slices(slices, metrics, level), strict=True):
            found[at] = where_known(own, pieces[at].model.review)
    return [found[at] for at in range(len(pieces))]
