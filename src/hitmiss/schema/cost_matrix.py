"""A cost matrix in any of its forms, as entries of true class, predicted class and cost.

Books differ on whether rows are the truth or the prediction, so a table has to say which.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from hitmiss.advice import option
from hitmiss.counting.rows import CostEntry
from hitmiss.errors import InputError, quoted
from hitmiss.io.cells import as_label, texts
from hitmiss.io.inputs import TableInput
from hitmiss.io.names import Kind, meaning
from hitmiss.io.numerals import looks_numeric
from hitmiss.io.table import FileOptions
from hitmiss.schema.costs import checked_cost
from hitmiss.schema.encode import numbers, single_labels
from hitmiss.schema.names import shared_ends
from hitmiss.schema.roles import RoleColumns

MOST_CLASSES = 1000
ANY = "*"
# A comma before digits lies within the cost, as in 1,200.50, unless the next entry starts there.
_NEXT = r"(?:;|,(?=\D|[^,;=]*(?:\sas\s|->))|,?$)"
_ENTRY = re.compile(rf"([^=]+?)(?:\sas\s|->)([^=]+)=([^=]*?){_NEXT}")
_SIDES = {Kind.TRUTH: 1, Kind.TARGET: 1, Kind.PREDICTION: -1, Kind.OUTPUT: -1}

Typed = Iterator[tuple[Any, Any, Any]]


def _side(name: Any) -> int:
    """1 for a name of the truth, -1 for one of the prediction, else 0."""
    kind = meaning(str(name or "")).kind
    return _SIDES.get(kind, 0) if kind else 0


def _inline(text: str) -> Typed:
    at = 0
    while at < len(text.rstrip()):
        if (found := _ENTRY.match(text, at)) is None:
            raise InputError(
                f"{quoted(text[at:].strip())} is neither a file nor an entry of "
                f"{option('cost_matrix')}.\nWrite TRUE as PREDICTED=COST, with * for any other "
                "class, as in 'urgent as spam=50, * as *=1'."
            )
        yield found[1], found[2], found[3]
        at = found.end()


def _bare(names: Sequence[str]) -> tuple[int, list[str]]:
    """The side that labels like pred_cat and pred_dog say they are, and their classes."""
    start, end = shared_ends(names)
    if not (side := _side(f"{start} {end}".strip(" _:.-"))):
        return 0, list(names)
    return side, [name[len(start) : len(name) - len(end)] for name in names]


def _grid(
    corner: Sequence[Any], rows: Sequence[str], columns: Sequence[str], costs: Sequence[Any]
) -> Typed:
    """`corner` has the name of the rows' axis, and then any name of the columns'."""
    (down, rows), (across, columns) = _bare(rows), _bare(columns)
    votes = {down, -across, *(_side(name) * by for name, by in zip(corner, (1, -1), strict=False))}
    entries = [
        (row, column, cost)
        for row, line in zip(rows, costs, strict=True)
        for column, cost in zip(columns, line, strict=True)
    ]
    turned = [(column, row, cost) for row, column, cost in entries]
    if len(votes - {0}) != 1 and set(map(repr, entries)) != set(map(repr, turned)):
        raise InputError(
            "the cost matrix does not say whether its rows are the true class or the predicted "
            "one.\nCall its first column, or a frame's index, 'true' or 'predicted'."
        )
    return iter(turned if -1 in votes else entries)


def _in_order(table: TableInput) -> list[str]:
    """The columns, with that of the classes first, and without any that hold only remarks."""
    held = {name: {*texts(table.head.columns[name])[1]} - {None} for name in table.columns}
    words = [name for name, own in held.items() if not any(map(looks_numeric, map(str, own)))]
    first = table.columns[0]
    if first not in words:
        first = next((name for name in words if _side(name)), first)
    # Beside a *, a class whose column was left out would silently get the usual cost.
    needed = {first, "cost", "costs", *held[first]}
    remarks = [] if ANY in {*held[first], *held} else [n for n in words if not _side(n)]
    others = (name for name in table.columns if name not in remarks or name in needed)
    return list(dict.fromkeys([first, *others]))


def _table(given: Any) -> Typed:
    """A row for each class, or one for each pair with the columns true, predicted and cost."""
    try:
        table = TableInput.open("cost_matrix", given, FileOptions())
    except InputError as error:  # its advice would be about the options of the predictions
        raise InputError(
            f"{str(error).splitlines()[0]}\nGive a cost matrix a header with the predicted "
            "classes, and a first column called 'true'."
        ) from error
    table.check_rows()
    columns = _in_order(table)
    unpriced = [name for name in columns if name.strip().lower() not in ("cost", "costs")]
    by_pair = len(columns) == 3 and sorted(map(_side, unpriced)) in ([-1, 0], [-1, 1])
    named = sorted(unpriced, key=_side, reverse=True) if by_pair else columns[:1]
    others = tuple(name for name in columns if name not in named)
    if not others:
        raise InputError(f"{table.name} has one column.\nGive a column for each class too.")
    labels: list[list[str]] = [[] for _ in named]
    costs: list[list[float]] = []
    for batch in table.batches(columns, others):
        if (len(costs) + batch.rows) * len(others) > MOST_CLASSES**2:
            raise InputError(
                f"{table.name} is too large for a cost matrix, which may have {MOST_CLASSES:,} "
                "classes.\nCheck that it is the right file."
            )
        for found, column in zip(labels, (single_labels(batch, n) for n in named), strict=True):
            found += [str(column.values[code] or "") for code in column.codes]
        costs += numbers(batch, RoleColumns(table.key, others)).tolist()
    if by_pair:
        return zip(*labels, (cost for (cost,) in costs), strict=True)
    return _grid(re.split(r"[\\/]", named[0]), labels[0], others, costs)


def _mapping(given: Mapping[Any, Any]) -> Typed:
    for key, value in given.items():
        if isinstance(value, Mapping):
            yield from ((key, pred, cost) for pred, cost in value.items())
        elif isinstance(key, tuple) and len(key) == 2:
            yield key[0], key[1], value
        else:
            raise InputError(
                f"{option('cost_matrix')} has no pair of classes for {quoted(str(key))}.\n"
                "Write it as {true: {predicted: cost}} or {(true, predicted): cost}."
            )


def _array(given: Any) -> tuple[CostEntry, ...]:
    rows = given.tolist() if hasattr(given, "tolist") else given
    lists = isinstance(rows, list | tuple) and all(isinstance(r, list | tuple) for r in rows)
    if not lists or len(rows) < 2 or any(len(row) != len(rows) for row in rows):
        raise InputError(
            f"{option('cost_matrix')} is no square table.\n"
            "Give a row (the truth) and a column (the prediction) for each class."
        )
    return tuple(
        (true, pred, checked_cost(cost, f"the cost in row {true} and column {pred}"))
        for true, row in enumerate(rows)
        for pred, cost in enumerate(row)
    )


def _typed(given: Any) -> Typed | None:
    if isinstance(given, Mapping):
        return _mapping(given)
    if isinstance(given, str) and not os.path.exists(given):
        return _inline(given)
    frame = hasattr(given, "iloc") and hasattr(given, "columns")
    if frame and len(given) == given.shape[1] and given.select_dtypes("number").size == given.size:
        rows, columns = ([*map(as_label, axis)] for axis in (given.index, given.columns))
        return _grid((given.index.name, given.columns.name), rows, columns, given.values.tolist())
    if isinstance(given, str | os.PathLike) or hasattr(given, "columns"):
        return _table(given)
    return None


def _once_each(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("it has a key twice")
    return found


def _parsed(given: Any) -> Any:
    """The mapping or the array in a text or file of JSON. Anything else is as it was given."""
    if not isinstance(given, str | os.PathLike):
        return given
    name = os.fspath(given)
    saved = name.lower().endswith(".json") and os.path.isfile(name)
    if not saved and not re.match(r'\s*(\[\s*\[|\{\s*")', name):
        return given
    try:
        found = json.loads(Path(name).read_bytes() if saved else name, object_pairs_hook=_once_each)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read the cost matrix as JSON: {error}.\nCorrect it.") from None
    records = isinstance(found, list) and all(isinstance(row, dict) for row in found)
    return given if records or not isinstance(found, list | dict) else found


def matrix_entries(given: Any) -> tuple[CostEntry, ...]:
    """In an order that the form leaves no trace in."""
    if (typed := _typed(given := _parsed(given))) is None:
        return _array(given)
    costs: dict[tuple[str, str], float] = {}
    for *pair, value in typed:
        true, pred = (as_label(name).strip() for name in pair)
        cost = checked_cost(value, where := f"the cost of taking {quoted(true)} for {quoted(pred)}")
        if costs.setdefault((true, pred), cost) != cost:
            raise InputError(f"{where} is given twice.\nKeep one of the two.")
    if not costs:
        raise InputError(f"{option('cost_matrix')} is empty.\nGive the cost of each mistake.")
    return tuple((true, pred, cost) for (true, pred), cost in sorted(costs.items()))
