"""pandas objects are paired by position, so their indexes must not say otherwise."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from hitmiss.advice import keyword
from hitmiss.counting.rows import CROSS
from hitmiss.errors import InputError
from hitmiss.io.inputs import DATA, TRUTH_FILE
from hitmiss.options import ROLES
from hitmiss.schema.request import Request
from hitmiss.schema.roles import ColumnRoles

_MOST_ARRAYS = 50  # a longer list holds rows, not columns
_SAMPLE = 20_000  # rows that show which pairing fits


class Indexed(NamedTuple):
    """A Series or a frame, with the expression that reaches it."""

    name: str
    values: Any
    is_output: bool = False  # of a model

    @property
    def index(self) -> Any:
        return self.values.index

    @property
    def is_fresh(self) -> bool:
        """Series(model.predict(X)) is numbered afresh, in the order of X, however shuffled.

        A column that was taken from a frame has a name.
        """
        names = getattr(self.values, "columns", None)
        named = any(isinstance(n, str) for n in ([self.values.name] if names is None else names))
        return self.is_output and not named and _counts_from(self.index) == 0


def pandas_objects(name: str, value: Any, is_output: bool = False) -> Iterator[Indexed]:
    """Those in an argument: itself, or the columns in a dict or a list."""
    if hasattr(value, "iloc"):
        if hasattr(value.index, "is_unique"):  # a Dask collection's is not in memory
            yield Indexed(name, value, is_output)
    elif isinstance(value, Mapping) or (
        isinstance(value, list | tuple) and len(value) <= _MOST_ARRAYS
    ):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            if hasattr(item, "iloc") and not hasattr(item, "columns"):
                yield Indexed(f"{name}[{key!r}]", item, is_output)
            elif name == "by" and CROSS in str(key):
                yield from pandas_objects(f"{name}[{key!r}]", item, is_output)


def row_objects(request: Request, roles: ColumnRoles) -> list[Indexed]:
    """Every pandas object whose rows are paired by position. The truth comes first."""
    found = list(pandas_objects(keyword("true"), request.true))
    if isinstance(request.data, Mapping):
        role_columns = (
            selected
            for selected in (roles.pred, roles.score)
            if selected and selected.input == DATA
        )
        outputs = {column for selected in role_columns for column in selected.columns}
        for key in sorted(request.data, key=lambda key: str(key) not in roles.true.columns):
            found += pandas_objects(f"{DATA}[{key!r}]", request.data[key], str(key) in outputs)
    elif hasattr(request.data, "iloc"):
        found += pandas_objects(DATA, request.data)
    if request.id is None and hasattr(request.truth_file, "iloc"):
        found += pandas_objects(TRUTH_FILE, request.truth_file)
    for role in (role for role in ROLES if role != "true"):
        found += pandas_objects(keyword(role), getattr(request, role), role in ("pred", "score"))
    return found


def check_indexes(objects: Iterable[Indexed], truth: str | None = None) -> None:
    """Refuse objects that would pair up one way by position and another by index.

    The truth is the first object, or its column `truth`.
    """
    distinct: list[Indexed] = []
    for one in objects:
        if one.is_fresh or not any(one.index.equals(d.index) and not d.is_fresh for d in distinct):
            distinct.append(one)
    for one, other in combinations(distinct, 2):
        if not _disagree(one.index, other.index):
            continue
        if one.is_fresh or other.is_fresh:
            judged = one is distinct[0] and not one.is_output
            if not (judged and _fits_by_index(one.values, truth, other.values)):
                continue
        raise InputError(
            f"{one.name} and {other.name} have the same index values in a different order.\n"
            f"Use {other.name}.loc[{one.name}.index] to pair rows by index, or "
            f"{other.name}.to_numpy() to pair them by position."
        )


def row_index(objects: Iterable[Indexed]) -> Any:
    """The index that tells most about the rows: any other, before one that only numbers them."""
    return min((one.index for one in objects), key=lambda i: _counts_from(i) == 0, default=None)


def _counts_from(index: Any) -> int | None:
    """The first of an index that only numbers its rows."""
    if index.name is not None or getattr(index.dtype, "kind", "") not in ("i", "u"):
        return None
    return int(index[0]) if len(index) and (np.diff(index) == 1).all() else None


def _disagree(one: Any, other: Any) -> bool:
    if len(one) != len(other) or one.nlevels != other.nlevels or one.equals(other):
        return False
    shared = one.isin(other)
    if shared.all() and other.isin(one).all():
        return True
    # Two different samples of one frame. An index that was reset overlaps any other by chance.
    renumbered = _counts_from(one) is not None or _counts_from(other) is not None
    return not renumbered and bool((shared & (one.to_numpy() != other.to_numpy())).any())


def _fits_by_index(labelled: Any, column: str | None, output: Any) -> bool:
    """Whether a freshly numbered output follows the truth far better by index than by position."""
    if hasattr(labelled, "columns"):
        labelled = labelled[column] if column in labelled.columns else labelled.iloc[:, 0]
    values = (output.iloc[:, -1] if hasattr(output, "columns") else output).to_numpy()
    if values.dtype.kind != "f":
        texts = values.astype(str)
        values = texts == texts[0]
    values = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
    classes = labelled.iloc[:_SAMPLE].astype(str).factorize(use_na_sentinel=False)[0]
    sizes = np.bincount(classes)

    def explained(rows: Any) -> float:
        """About chi-squared, with a degree for each class, if the pairing means nothing."""
        centred = values[rows] - values[rows].mean()
        return float((np.bincount(classes, centred) ** 2 / sizes).sum() / (centred.var() or 1))

    by_index = explained(labelled.index[:_SAMPLE].to_numpy(np.intp))
    return by_index > explained(np.arange(len(classes))) + 2 * len(sizes) + 4
