"""What the search and the list of mistakes both need: a table's other columns, and its rows."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.tally import is_counted
from hitmiss.engines.dispatch import Passes, open_passes
from hitmiss.errors import InputError
from hitmiss.io.inputs import DATA, TRUTH_FILE
from hitmiss.options.reading import ReadOptions
from hitmiss.schema.crossing import uncrossed
from hitmiss.schema.request import make_request
from hitmiss.schema.roles import select
from hitmiss.schema.source import Source

Names = str | Iterable[str]


def open_rows(
    y_true: Any, y_pred: Any, y_score: Any, options: ReadOptions, scheduler: str | None
) -> AbstractContextManager[Passes]:
    if is_counted(y_true, options.get("data")):
        raise InputError(
            "a tally holds counts, and this needs the rows themselves.\n"
            "Give it the data that the tally was made from."
        )
    return open_passes({"": make_request(y_true, y_pred, y_score, options)}, scheduler)


def spare_columns(source: Source) -> list[str]:
    """The columns that are not the truth, prediction, scores, weight or cluster."""
    roles = source.read_plan.roles._replace(by=())
    taken = {
        c for pick in roles.role_columns() if pick.input in (DATA, TRUTH_FILE) for c in pick.columns
    }
    return [column for column in source.columns if column not in taken]


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def named_columns(source: Source, names: Sequence[str], role: str) -> list[str]:
    """The columns that names, comma lists or patterns stand for."""
    tables = [source.inputs[key] for key in (DATA, TRUTH_FILE) if key in source.inputs]
    given = option(role)
    if names and not tables:
        raise InputError(f"{given} names columns, but there is no table.\nPass data=.")
    names = uncrossed(tables, names) if role == "by" else names  # a search pairs them anyway
    return list(dict.fromkeys(c for name in names for c in select(tables, [name], given).columns))


def check_count(count: object, what: str, most: int) -> None:
    if not isinstance(count, int | np.integer) or not 1 <= count <= most:
        raise InputError(
            f"the number of {what} to list is {count!r}.\nGive a whole number from 1 to {most:,}."
        )
