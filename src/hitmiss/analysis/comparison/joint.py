"""The joint table: what every model said about the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hitmiss.counting.blocks import each
from hitmiss.counting.cells import number_cells
from hitmiss.counting.mass import Mass
from hitmiss.counting.part import concatenate_rows, mass_of
from hitmiss.counting.rows import Coded, Rows, Settings

MOST_ROWS = 1 << 18  # past these, rows of labels that agree in every column share a cell
MOST_CLUSTERS = 1 << 14  # among cells; more are hashed into this many folds


@dataclass(frozen=True)
class JointTable:
    """Entry i of each model is the same row, or with `mass` the same cell of rows.

    The first model holds what belongs to the rows: weights, clusters and slices.
    """

    models: tuple[Rows, ...]
    mass: Mass | None = None
    folded: bool = False

    def __len__(self) -> int:
        return len(self.models[0])


def _has_scores(table: JointTable) -> bool:
    return any(rows.scores is not None for rows in table.models)


def _sharing(rows: Rows, truth: Coded) -> Rows:
    """The models nearly always spell the truth alike, and one copy of it then serves them all."""
    same = rows.truth.values == truth.values and np.array_equal(rows.truth.codes, truth.codes)
    return replace(rows, truth=truth) if same else rows


def joined(tables: Sequence[JointTable], settings: Settings) -> JointTable:
    """One table of the same rows. Whether it has cells depends only on how many rows there are."""
    columns = zip(*(table.models for table in tables), strict=True)
    few = sum(map(len, tables)) <= MOST_ROWS and all(table.mass is None for table in tables)
    if few or _has_scores(tables[0]):
        first, *others = each(concatenate_rows, list(columns), sum(map(len, tables)))
        return JointTable((first, *(_sharing(rows, first.truth) for rows in others)))
    mass = Mass.joined([t.mass or mass_of(t.models[0], settings) for t in tables])
    first, *others = (concatenate_rows([replace(r, weight=None) for r in own]) for own in columns)
    coded = [column for rows in (first, *others) for column in (rows.truth, rows.pred) if column]
    keys = [(column.codes, len(column.values)) for column in (*coded, *first.by.values())]
    folded = any(table.folded for table in tables)
    if first.cluster is not None:
        clusters, place = np.unique(first.cluster, return_inverse=True)
        if folded := folded or len(clusters) > MOST_CLUSTERS:
            first = replace(first, cluster=(folds := first.cluster % np.uint64(MOST_CLUSTERS)))
            place = folds.astype(np.intp)
        keys.append((place, MOST_CLUSTERS))
    cell, sample = number_cells(keys)
    models = tuple(rows.take(sample) for rows in (first, *others))
    return JointTable(models, mass.grouped(cell, len(sample)), folded)


def tidied(tables: tuple[JointTable, ...], settings: Settings) -> tuple[JointTable, ...]:
    """Tables wait side by side until joining them pays."""
    due = tables and sum(map(len, tables[1:])) > max(len(tables[0]), MOST_ROWS)
    return (joined(tables, settings),) if due and not _has_scores(tables[0]) else tables
