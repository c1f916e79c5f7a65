"""Sets of labels as SciPy's sparse arrays, which are loaded only for data that has such sets."""

from collections.abc import Mapping
from itertools import chain, repeat
from typing import Any

import numpy as np

from hitmiss.counting.cells import pruned
from hitmiss.counting.mass import Mass
from hitmiss.counting.rows import Coded
from hitmiss.counting.sets import LabelSets, Sets
from hitmiss.formulas.arrays import Bools


def as_sets(matrix: Any, shape: tuple[int, int] | None = None) -> Sets:
    """From anything that SciPy takes for a sparse matrix."""
    from scipy.sparse import csr_array

    sets = csr_array(matrix, shape, bool)
    sets.sum_duplicates()
    sets.eliminate_zeros()
    return sets


def on_top(upper: Sets, lower: Sets) -> Sets:
    from scipy.sparse import vstack

    return vstack([upper, lower], "csr")


def of_column(column: Coded, index: Mapping[str, int], size: int) -> Sets:
    """Each row's labels that have an entry in `index`. A span's type is a set of one."""
    column = pruned(column) if len(column.codes) < len(column.values) else column
    sets = [(value,) if isinstance(value, str) else value or () for value in column.values]
    starts = np.append(0, np.fromiter(map(len, sets), np.intp).cumsum())
    places = np.fromiter(map(index.get, chain.from_iterable(sets), repeat(-1)), np.intp)
    return as_sets((places >= 0, places.clip(0), starts), (len(sets), size))[column.codes]


def of_matrices(
    truth: Bools, pred: Bools, answered: Bools, mass: Mass, known: Bools | None = None
) -> LabelSets:
    """From dense matrices of cells by labels."""
    if known is None:
        return LabelSets(as_sets(truth), as_sets(pred), answered, mass)
    return LabelSets(as_sets(truth), as_sets(pred & known), answered, mass, None, as_sets(~known))
