"""Rows that are copies of one another, as against rows that coincide because values are few."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hitmiss.formulas.arrays import Bools, Floats, Ints
from hitmiss.models.splits import Split

FEWEST_ROWS = 5
BEYOND_CHANCE = 3  # times as many twins as independent columns would give
NO_CHANCE = 1e-6  # expected twins, below which no tie between the columns explains one
MOST_DISCORD = 0.2  # between the labels of twins, as a share of that between any two rows
MANY_VALUES = 20


def copy_groups(
    inputs: Sequence[Any], classes: Sequence[Any], kept: Ints | None = None, text: bool = False
) -> Ints | None:
    """A number for each row of the inputs, end to end, which it shares with its copies alone.

    None if there are next to no copies. `kept` picks the rows that `classes` are of. With `text`,
    the rows are known to be free text.
    """
    table = _stacked([_table(X) for X in inputs])
    if table is None:
        return None
    if kept is not None:
        table = table[kept]
    rows = table.shape[0]
    keys = np.fromiter(_hashes(table), np.int64, rows)
    _, first, group, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    twins = sizes[group] - 1
    if np.count_nonzero(twins) < FEWEST_ROWS:
        return None
    expected = np.zeros(rows) if text else rows * _match_chance(table)
    copied = twins > BEYOND_CHANCE * expected
    labels = np.concatenate(classes)
    if not (_surplus(copied, expected) and _agree(labels, first[group], copied)):
        copied &= expected < NO_CHANCE
    if copied.sum() < FEWEST_ROWS:
        return None
    own = np.arange(rows)
    return np.unique(np.where(copied, first[group], own), return_inverse=True)[1]


def held_out_copies(groups: Ints | None, splits: Sequence[Split]) -> Bools | None:
    """Which rows are held out and have a copy among their training rows. None if few do."""
    if groups is None:
        return None
    copies = np.zeros(len(groups), bool)
    for train, test in splits:
        copies[test] |= np.isin(groups[test], groups[train])
    return copies if copies.sum() >= FEWEST_ROWS else None


def _surplus(copied: Bools, expected: Floats) -> bool:
    """Whether more rows look copied than would by luck, with a Poisson number of twins each."""
    from scipy.special import pdtrc

    by_luck = pdtrc(np.floor(BEYOND_CHANCE * expected), expected).sum()
    return bool(copied.sum() > BEYOND_CHANCE * by_luck)


def _agree(labels: Any, first: Ints, copied: Bools) -> bool:
    """Copies share their label. Rows that coincide, as in one-hot columns, often do not."""
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    later = copied & (first != np.arange(len(first)))
    discord = 1 - np.square(sizes / len(codes)).sum()
    return bool((codes != codes[first])[later].mean() <= MOST_DISCORD * discord)


def _table(X: Any) -> Any:
    """A sparse or a dense matrix. None for input of any other kind."""
    if hasattr(X, "tocsr"):
        return X.tocsr().sorted_indices()
    if isinstance(X, list | tuple) and not isinstance(X[0], np.ndarray | int | float):
        if isinstance(X[0], dict):
            names = list(dict.fromkeys(name for row in X for name in row))
            few = len(names) <= MANY_VALUES
            X = [[row.get(name) for name in names] if few else str(row) for row in X]
        X = np.fromiter(X, object) if _is_ragged(X) else np.array(X, object)
    elif isinstance(X, list | tuple) and _is_ragged(X):
        X = np.fromiter((np.asarray(row).tolist() for row in X), object)
    array = np.asarray(X)
    return array.reshape(len(array), -1) if array.ndim else None


def _is_ragged(rows: Sequence[Any]) -> bool:
    return len({len(row) if isinstance(row, list | tuple | np.ndarray) else -1 for row in rows}) > 1


def _stacked(tables: Sequence[Any]) -> Any:
    if any(table is None for table in tables) or len({table.shape[1] for table in tables}) > 1:
        return None
    if len(tables) == 1:
        return tables[0]
    if any(hasattr(table, "indptr") for table in tables):
        from scipy.sparse import csr_matrix, vstack

        return vstack([csr_matrix(table) for table in tables], "csr").sorted_indices()
    return np.concatenate(tables)


def _hashes(table: Any) -> Iterable[int]:
    if hasattr(table, "indptr"):
        spans = map(slice, table.indptr[:-1].tolist(), table.indptr[1:].tolist())
        return (hash((table.indices[s].tobytes(), table.data[s].tobytes())) for s in spans)
    if table.dtype.kind in "biuf":
        return (hash(row.tobytes()) for row in table)
    return (hash(tuple(map(_cell_hash, row))) for row in table.tolist())


def _cell_hash(cell: object) -> int:
    # A long array prints without its middle.
    return hash(cell.tobytes() if isinstance(cell, np.ndarray) else repr(cell))


def _match_chance(table: Any) -> Floats:
    """For each row, the chance that a row drawn column by column equals it."""
    rows = table.shape[0]
    if hasattr(table, "indptr"):
        present = (table != 0).astype(np.float64)
        share = np.clip(np.asarray(present.mean(axis=0)).ravel(), 1e-12, 1 - 1e-12)
        log_chance = np.log1p(-share).sum() + present @ (np.log(share) - np.log1p(-share))
        if table.nnz and table.data.min() < table.data.max():  # the values must agree as well
            values = np.log(_shares(table.data))
            owner = np.repeat(np.arange(rows), np.diff(table.indptr))
            log_chance += np.bincount(owner, values, rows)
        return np.asarray(np.exp(log_chance))
    chance = np.ones(rows)
    for column in table.T:
        chance *= _shares(column)
        if chance.max() * rows < NO_CHANCE:
            break
    return chance


def _shares(values: Any) -> Floats:
    """The chance that another value equals each."""
    if values.dtype.kind not in "biuf":
        if _are_whole_items(values[:: len(values) // 1000 + 1].tolist()):
            return np.zeros(len(values))
        try:
            values = values.astype(np.float64)
        except (TypeError, ValueError):
            values = np.fromiter(map(_cell_hash, values.tolist()), np.int64)
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    shares = np.asarray(counts[codes] / len(values))
    # Copies inflate the shares of their own values, which matters where columns are few.
    return np.where(shares < 0.05, shares / 100, shares) if _are_measured(distinct) else shares


def _are_whole_items(cells: Sequence[object]) -> bool:
    """Sentences and sequences, unlike the names of categories, do not coincide."""
    long = sum(
        len(cell.split()) > 3 or len(cell) > 40
        if isinstance(cell, str | bytes)
        else isinstance(cell, list | tuple | np.ndarray) and len(cell) > 3
        for cell in cells
    )
    return 2 * long > len(cells)


def _are_measured(distinct: Any) -> bool:
    """Whether sorted numbers lie on a grid so fine that they take up little of it."""
    if distinct.dtype.kind != "f" or len(known := distinct[np.isfinite(distinct)]) <= MANY_VALUES:
        return False
    gaps = np.diff(known)
    return bool(np.median(gaps) > 5 * gaps.min() and (known % 1 > 0).any())
