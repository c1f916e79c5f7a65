"""Reports from counts that are already known."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack, overload

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.known_rates import CELLS, from_known
from hitmiss.analysis.report import Plan, build_report
from hitmiss.counting.part import count
from hitmiss.counting.rows import COST_ROLES, Coded, Origin, Rows, Settings
from hitmiss.errors import InputError, counted, joined, listed
from hitmiss.formulas.arrays import Floats
from hitmiss.formulas.metric import Metric
from hitmiss.io.cells import as_label
from hitmiss.io.names import Kind, meaning
from hitmiss.keywords import public
from hitmiss.options.counts import CountOptions, KnownRates, MatrixOptions
from hitmiss.options.declaration import declared
from hitmiss.options.functions import IntervalOptions
from hitmiss.results.partial import PartialReport
from hitmiss.results.report import Report
from hitmiss.schema.costs import with_fixed_costs
from hitmiss.schema.names import shared_ends
from hitmiss.schema.request import make_request
from hitmiss.tally.ledger import Ledger

MOST_ROWS = 2**53  # float64 holds every whole number up to here
TOTALS = ("all", "total", "sum")


def _numbers(matrix: Any) -> Floats:
    try:
        return np.array(matrix, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            "the counts are not a table of numbers.\nGive rows of equal length, one for each class."
        ) from error


def _table(matrix: Any) -> Floats:
    table = _numbers(matrix)
    if table.ndim != 2 or not table.shape[0] == table.shape[1] > 1:
        raise InputError(
            f"the matrix has the shape {table.shape}.\n"
            "Give a row (the truth) and a column (the prediction) for each of two or more classes."
        )
    bad = table[~((table >= 0) & (table <= MOST_ROWS) & (table == np.floor(table)))]
    if bad.size:
        raise InputError(
            f"{bad[0]:g} is not a count: a whole number, not negative, up to {MOST_ROWS:.0e}.\n"
            "Give numbers of rows, not shares, since the intervals depend on them."
        )
    if not table.any():
        raise InputError("every count is 0, so there are no rows to evaluate.")
    return table


def _truthlike(axis: Any) -> int:
    """1 if an axis is named as the truth, -1 if as the predictions, else 0. Without a name of its
    own, it goes by what its labels share, as in "Predicted 0" and "Predicted 1"."""
    name = axis.name if axis.name is not None else " ".join(shared_ends(list(map(str, axis))))
    kind = meaning(str(name)).kind
    return (kind in (Kind.TRUTH, Kind.TARGET)) - (kind in (Kind.PREDICTION, Kind.OUTPUT))


def _aligned(matrix: Any) -> tuple[Any, list[str] | None]:
    """A labelled frame, such as a crosstab, as a square without totals, and its classes."""
    if not (hasattr(matrix, "index") and hasattr(matrix, "columns")):
        return matrix, None
    if _truthlike(matrix.columns) > _truthlike(matrix.index):
        matrix = matrix.T
    rows, columns = ([as_label(name) for name in axis] for axis in (matrix.index, matrix.columns))
    table = _numbers(matrix)
    # A class may be called All, so a margin must also add up.
    if rows and rows[-1].casefold() in TOTALS and (table[:-1].sum(0) == table[-1]).all():
        table, rows = table[:-1], rows[:-1]
    if (
        columns
        and columns[-1].casefold() in TOTALS
        and (table[:, :-1].sum(1) == table[:, -1]).all()
    ):
        table, columns = table[:, :-1], columns[:-1]
    if rows != columns and set(rows) & set(columns):
        if len({*rows}) < len(rows) or len({*columns}) < len(columns) or {*columns} - {*rows}:
            raise InputError(
                f"the matrix has the rows {listed(rows)} but the columns {listed(columns)}.\n"
                "Give each class one row, of zeros if it is never true, and at most one column."
            )
        square = np.zeros((len(rows), len(rows)))
        square[:, [rows.index(name) for name in columns]] = table
        table = square
    return table, None if rows == [str(n) for n in range(len(rows))] else rows


def _check_no_totals(table: Floats) -> None:
    across, down = table[:, :-1].sum(1) == table[:, -1], table[:-1].sum(0) == table[-1]
    if len(table) > 2 and across.all() and down.all():
        raise InputError(
            "the last row and column of the matrix are the sums of the others.\n"
            f"Leave totals out. If they are a class, name the classes with {option('labels')}."
        )


def _with_costs(settings: Settings, options: Any) -> Settings:
    request = make_request(None, None, None, options)
    for role in (role for role in COST_ROLES if getattr(request, role) is not None):
        raise InputError(f"counts have no rows, so {option(role)} is no column.\nGive a number.")
    return with_fixed_costs(settings, request)


@public
def from_matrix(
    matrix: Any,
    labels: Sequence[Any] | None = None,
    positive: Any = None,
    **options: Unpack[MatrixOptions],
) -> Report:
    """Evaluate a confusion matrix whose rows are the truth and whose columns are the predictions.

    Without `labels`, the classes are 0, 1, 2... A crosstab is read by its labels, less its
    margins, and is turned if the names of its axes say that the rows are the predictions.

    Example:
        >>> report = hm.from_matrix([[40, 2, 0], [5, 30, 1], [0, 4, 18]], ["cat", "dog", "fox"])
        >>> print(report.classes["fox"]["recall"])
        0.818 (0.615 to 0.927)
    """
    plan, (matrix, own) = Plan.of(options), _aligned(matrix)
    table = _table(matrix)
    if labels is None and own is None:
        _check_no_totals(table)
    given = None if labels is None else [as_label(label) for label in labels]
    if given and own and given != own and sorted(given) == sorted(own):
        raise InputError(
            f"the labels ({listed(given)}) are the matrix's own in another order.\nLeave them out."
        )
    names = tuple(given or own or map(str, range(len(table))))
    if len(set(names) - {""}) != len(table) or len(names) != len(table):
        raise InputError(
            f"the matrix has {counted(len(table), 'class', 'classes')}, but the labels are "
            f"{listed(names)}.\nGive each class one name of its own."
        )
    settings = Settings(
        predictions=True,
        labels=names,
        positive=None if positive is None else as_label(positive),
        weights="frequency",
    )
    if "cost" in plan.own:
        settings = _with_costs(settings, options)
    truth, pred = np.nonzero(table)
    rows = Rows(Coded(truth, names), Coded(pred, names), weight=table[truth, pred])
    ledger = Ledger(settings, Origin(), (count(rows, settings),))
    return build_report(CountedModel.of(ledger.merged()), plan)


def _of_cells(cells: Mapping[str, int], options: Any) -> Report:
    matrix = [[cells["tn"], cells["fp"]], [cells["fn"], cells["tp"]]]
    return from_matrix(matrix, ("negative", "positive"), "positive", **options)


@overload
def from_counts(
    *, tp: int, fp: int, fn: int, tn: int, **options: Unpack[CountOptions]
) -> Report: ...
@overload
def from_counts(
    *,
    tp: int | None = None,
    fp: int | None = None,
    fn: int | None = None,
    tn: int | None = None,
    **options: Unpack[CountOptions],
) -> Report | PartialReport: ...
@public
def from_counts(
    *,
    tp: int | None = None,
    fp: int | None = None,
    fn: int | None = None,
    tn: int | None = None,
    **options: Unpack[CountOptions],
) -> Report | PartialReport:
    """Evaluate the four cells of a binary confusion matrix. They are named, since texts differ
    on their order. From fewer cells, or from rates, a `PartialReport` has whatever follows.

    Example:
        >>> print(hm.from_counts(tp=50, fp=10, fn=5, tn=35)["precision"])
        0.833 (0.720 to 0.907)

    Args:
        tp: Positives that were caught.
        fp: False alarms.
        fn: Positives that were missed.
        tn: Negatives that were cleared.
    """
    rest: Any = dict(options)
    rates = {name: rate for name in declared(KnownRates) if (rate := rest.pop(name)) is not None}
    cells = {name: n for name, n in zip(CELLS, (tp, fp, fn, tn), strict=True) if n is not None}
    if len(cells) == len(CELLS):
        if rates:
            raise InputError(
                f"the four cells give every rate.\nLeave out {joined([*map(option, rates)])}."
            )
        return _of_cells(cells, rest)
    plan, level = Plan.of(rest), {key: rest[key] for key in declared(IntervalOptions)}
    if "cost" in plan.own:
        raise InputError(f"a cost needs all four cells.\nGive {joined([*map(option, CELLS)])}.")
    if cells:
        _table(np.diag([*_numbers(list(cells.values())).ravel(), 1]))

    def report_of(whole: Mapping[str, int], metrics: Sequence[Metric]) -> Report:
        asked = rest["metrics"] if isinstance(rest["metrics"], list | tuple) else [rest["metrics"]]
        own = list(filter(callable, asked))
        names = [metric.name for metric in metrics if metric.name not in plan.own]
        return _of_cells(whole, level | {"metrics": names + own})

    return from_known({name: int(n) for name, n in cells.items()}, rates, plan, report_of)
