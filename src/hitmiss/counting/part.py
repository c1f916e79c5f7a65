"""Counted rows: a table of cells with the scores that fell in them. Parts add up."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from hitmiss.counting.calls import calls, unscored
from hitmiss.counting.cells import concatenate, number_cells, pruned
from hitmiss.counting.intake import Intake, Room, add_sketches
from hitmiss.counting.mass import Mass
from hitmiss.counting.pairs import count_pairs
from hitmiss.counting.rows import Coded, Rows, Settings
from hitmiss.counting.scores import ScoreRows, concatenate_scores
from hitmiss.counting.shelf import Shelf
from hitmiss.counting.sketch import Binding, Layout, Sketch
from hitmiss.counting.steps import MOST_VALUES, stepped
from hitmiss.counting.sums import with_amounts
from hitmiss.formulas.arrays import Bools, Floats, Ints

FOLDS = 1024  # more clusters than this share folds, which leaves about 2% noise in a standard error


@dataclass(frozen=True)
class Part:
    """A cell holds the rows that agree in truth, prediction, call, cluster and slices."""

    keys: Rows  # one row for each cell, without scores or weight
    call: Coded | None  # what the scores predict, where predictions come from them
    mass: Mass
    scores: ScoreRows | Sketch | None = None
    folded: bool = False  # keys.cluster holds folds, no longer the clusters themselves
    # Of slicing columns with too many numbers: a value stands for those up to a step above it.
    steps: Mapping[str, float] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The numbers that it holds, roughly."""
        scores = self.scores
        return len(self.keys) + (scores.values.size if isinstance(scores, ScoreRows) else 0)

    def folds(self) -> Ints | None:
        """Each cell's cluster or fold, numbered from 0."""
        cluster = self.keys.cluster
        return None if cluster is None else np.unique(cluster, return_inverse=True)[1]

    def renumbered(self, first: int) -> "Part":
        """With clusters that were numbered from 0 numbered from `first`. It is yet to be merged."""
        if self.keys.cluster is None:
            return self
        cluster = self.keys.cluster + np.uint64(first)
        cluster = cluster % np.uint64(FOLDS) if self.folded else cluster
        return replace(self, keys=replace(self.keys, cluster=cluster))

    def select(self, cells: Bools) -> "Part":
        """The part that some of the cells make up."""
        keys, scores = self.keys.take(cells), self.scores
        call = None if self.call is None else self.call.take(cells)
        if isinstance(scores, Sketch):
            scores = scores.select(cells, Layout.of(keys, call, scores.binding))
        elif scores is not None:
            renumbered = (np.cumsum(cells) - 1).astype(scores.cell.dtype)
            scores = scores.take(scores.by_row(cells)).moved(renumbered)
        return replace(self, keys=keys, call=call, mass=self.mass.take(cells), scores=scores)


def mass_of_rows(
    size: int, weight: Floats | None, settings: Settings, fold: Ints | None = None
) -> Mass:
    if weight is not None and settings.weights == "frequency":
        return Mass.of_counts(weight, fold)
    return Mass.of_rows(size, weight, fold)


def mass_of(rows: Rows | ScoreRows, settings: Settings, fold: Ints | None = None) -> Mass:
    """A cell for each row, with any amounts."""
    mass = mass_of_rows(len(rows), rows.weight, settings, fold)
    return with_amounts(mass, rows.amounts, rows.weight)


def _with_columns(rows: Rows, change: Callable[[Coded], Coded]) -> Rows:
    by = {name: change(column) for name, column in rows.by.items()}
    return Rows(change(rows.truth), rows.pred and change(rows.pred), cluster=rows.cluster, by=by)


def _group(
    rows: Rows, call: Coded | None, mass: Mass, sources: Sequence[Part] = ()
) -> tuple[Part, Ints]:
    """Merge the rows that share their keys. Also gives each row's cell.

    If the rows are the cells of `sources`, they stay at least as coarse as those are.
    """
    folded, by, steps = any(part.folded for part in sources), {}, {}
    for name, column in rows.by.items():
        least = max((part.steps[name] for part in sources if name in part.steps), default=None)
        by[name], step = stepped(name, column, least)
        if step is not None:
            steps[name] = step
    rows = replace(rows, scores=None, weight=None, by=by)
    columns = [rows.truth, rows.pred, call, *by.values()]
    keys = [(column.codes, len(column.values)) for column in columns if column is not None]
    if (cluster := rows.cluster) is not None:
        if folded or (ranks := _ranks(cluster)) is None:
            rows = replace(rows, cluster=(cluster := cluster % np.uint64(FOLDS)))
            folded, ranks = True, cluster
        keys.append((ranks, int(ranks.max(initial=0)) + 1))
    cell, sample = number_cells(keys)
    cells = _with_columns(rows.take(sample), pruned)
    call = None if call is None else pruned(call.take(sample))
    return Part(cells, call, mass.grouped(cell, len(sample)), None, folded, steps), cell


def _ranks(clusters: Ints) -> Ints | None:
    """Small numbers in the order of the clusters. None if there are too many to keep apart."""
    if len(clusters) and np.ptp(clusters) < FOLDS:  # as those of a few batches of images are
        return np.asarray(clusters - clusters.min())
    ordered = np.sort(clusters)
    if np.count_nonzero(ordered[1:] != ordered[:-1]) >= FOLDS:
        return None
    return np.unique(clusters, return_inverse=True)[1]


def _count_labels(truth: Coded, pred: Coded) -> Part:
    true, predicted, rows = count_pairs(
        truth.codes, pred.codes, len(truth.values), len(pred.values)
    )
    keys = Rows(pruned(Coded(true, truth.values)), pruned(Coded(predicted, pred.values)))
    return Part(keys, None, Mass.of_counts(rows))


def count(rows: Rows, settings: Settings, shelf: Shelf | None = None) -> Part:
    """Count one batch."""
    plain = rows.scores is None and rows.weight is None and rows.cluster is None
    if plain and rows.pred is not None and not (rows.by or rows.further):
        return _count_labels(rows.truth, rows.pred)
    call = (
        calls(rows.scores, settings) if rows.scores is not None and settings.from_scores else None
    )
    part, cell = _group(rows, call, mass_of_rows(len(rows), rows.weight, settings))
    if amounts := {role: values + 0.0 for role, values in rows.amounts.items()}:
        part = replace(part, mass=with_amounts(part.mass, amounts, rows.weight, cell))
    if rows.scores is None:
        return part
    # Copies, since a training loop reuses its buffers. Adding 0 also turns -0.0 into 0.0.
    weight = None if rows.weight is None else rows.weight + 0.0
    scores = ScoreRows(cell, rows.scores, weight, amounts)
    missing = unscored(rows.scores) if call is None else call.codes == call.values.index(None)
    scores = scores.take(~missing) if missing.any() else scores
    room = shelf.room(scores.values) if shelf else None
    return replace(part, scores=replace(scores, values=np.add(scores.values, 0.0, room, order="C")))


def concatenate_rows(batches: Sequence[Rows]) -> Rows:
    """Batches end to end, their labels on one coding."""

    def coded(columns: Sequence[Coded | None]) -> Coded | None:
        present = [column for column in columns if column is not None]
        return concatenate(present) if present else None

    def plain(arrays: Sequence[np.ndarray | None]) -> np.ndarray | None:
        present = [array for array in arrays if array is not None]
        return np.concatenate(present) if present else None

    def either(columns: list[Any]) -> Coded | Floats:
        return concatenate(columns) if isinstance(columns[0], Coded) else np.concatenate(columns)

    return Rows(
        concatenate([rows.truth for rows in batches]),
        coded([rows.pred for rows in batches]),
        plain([rows.scores for rows in batches]),
        plain([rows.weight for rows in batches]),
        plain([rows.cluster for rows in batches]),
        {name: concatenate([rows.by[name] for rows in batches]) for name in batches[0].by},
        {role: either([rows.further[role] for rows in batches]) for role in batches[0].further},
    )


def _add_cells(parts: Sequence[Part]) -> tuple[Part, list[Ints]]:
    """The sum without its scores, and where each part's cells went."""
    called = [part.call for part in parts if part.call is not None]
    merged, cell = _group(
        concatenate_rows([part.keys for part in parts]),
        concatenate(called) if called else None,
        Mass.joined([part.mass for part in parts]),
        parts,
    )
    return merged, np.split(cell, np.cumsum([len(part.keys) for part in parts[:-1]], dtype=np.intp))


def _exact_scores(parts: Sequence[Part], moves: Sequence[Ints]) -> ScoreRows | None:
    scores = [
        part.scores.moved(new_cell)
        for part, new_cell in zip(parts, moves, strict=True)
        if isinstance(part.scores, ScoreRows)
    ]
    return concatenate_scores(scores) if scores else None


def merge(parts: Sequence[Part]) -> Part:
    """The sum of parts with the same settings and no sketch, whatever their order."""
    merged, moves = _add_cells(parts)
    return replace(merged, scores=_exact_scores(parts, moves))


def condense(parts: Sequence[Part], settings: Settings, bind: Callable[[Part], Binding]) -> Part:
    """The sum of any parts, with a sketch for its scores. `bind` says how to read exact ones."""
    merged, moves = _add_cells(parts)
    old = [(p.scores, m) for p, m in zip(parts, moves, strict=True) if isinstance(p.scores, Sketch)]
    bindings = [sketch.binding for sketch, _ in old]
    if rows := _exact_scores(parts, moves):
        bindings.append(bind(replace(merged, scores=rows)))
    binding = reduce(or_, bindings)
    layout = Layout.of(merged.keys, merged.call, binding)
    new = None
    if rows:
        truth = None if binding.free else binding.truth(merged.keys.truth)
        new = Intake(rows, mass_of_rows(len(rows), rows.weight, settings), binding, layout, truth)
    room = Room.of(settings, *_most_strata(merged))
    sketch = add_sketches(old, new, binding, layout, len(merged.keys), room)
    return replace(merged, scores=sketch)


def _most_strata(part: Part) -> tuple[int, int]:
    """Bounds on the combinations of slices, and on the folds. Neither falls as rows are added."""
    sizes = [MOST_VALUES if n in part.steps else len(c.values) for n, c in part.keys.by.items()]
    cluster = part.keys.cluster
    folds = 1 if cluster is None else FOLDS if part.folded else len(np.unique(cluster))
    return math.prod(min(size, MOST_VALUES) for size in sizes), folds


def recalled(part: Part, settings: Settings) -> Part:
    """The same rows under another threshold. Those without scores must have had no call."""
    rows = part.scores
    assert isinstance(rows, ScoreRows)
    call = calls(rows.values, settings)
    cell, sample = number_cells([(rows.cell, len(part.keys)), (call.codes, len(call.values))])
    mass = mass_of_rows(len(rows), rows.weight, settings).grouped(cell, len(sample))
    scored = replace(
        part,
        keys=part.keys.take(rows.cell[sample]),
        call=call.take(sample),
        mass=with_amounts(mass, rows.amounts, rows.weight, cell),
        scores=replace(rows, cell=cell),
    )
    if part.call is None:
        return merge([scored])
    return merge([scored, replace(part, scores=None).select(part.call.translate({None: 0}) == 0)])
