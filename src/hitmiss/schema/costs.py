"""What a mistake costs, as the user gives it: a number, a column, or a value for each row."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

from hitmiss.advice import option
from hitmiss.counting.rows import COST_ROLES, MAX_COST, Settings
from hitmiss.errors import InputError, quoted
from hitmiss.io.buffers import from_texts
from hitmiss.io.numerals import looks_numeric, parse_numbers

AS_COLUMN = "column:"  # before the name of a column that reads as a number


def is_number(given: Any) -> bool:
    return looks_numeric(given) if isinstance(given, str) else isinstance(given, Real | Decimal)


def number_of(given: Any, where: str) -> float:
    if isinstance(given, str):
        return float(parse_numbers(from_texts([given.strip()]), lambda _: where)[0])
    return float(given)


def checked_cost(given: Any, where: str) -> float:
    """`where` says which cost it is."""
    if isinstance(given, bool) or not isinstance(given, str | Real | Decimal | None):
        raise InputError(f"{where} is {quoted(str(given))}, which is no cost.\nGive a number.")
    cost = math.nan if given is None else number_of(given, where)
    if not 0 <= cost <= MAX_COST:
        found = "missing" if math.isnan(cost) else f"{'negative' if cost < 0 else 'huge'}: {cost:g}"
        raise InputError(f"{where} is {found}.\nGive a cost of 0 or more, up to {MAX_COST:g}.")
    return cost


def check_one_matters(costs: Iterable[float | str]) -> None:
    if [*costs] == [0, 0]:
        raise InputError("both costs are 0, so no mistake matters.\nGive one a cost above 0.")


def set_apart(given: dict[str, Any]) -> dict[str, Any]:
    """The fields of a request. Numbers go to `fixed_costs`, so that a role has a value by row."""
    roles = {role: given[role] for role in COST_ROLES if given.get(role) is not None}
    for role in roles if given.get("cost_matrix") is not None else ():
        raise InputError(
            f"{option('cost_matrix')} and {option(role)} both say what mistakes cost.\n"
            "Give one of them."
        )
    fixed = tuple((role, value) for role, value in roles.items() if is_number(value))
    check_one_matters(checked_cost(value, option(role)) for role, value in fixed)
    names = {r: v.removeprefix(AS_COLUMN) for r, v in roles.items() if isinstance(v, str)}
    return given | names | {role: None for role, _ in fixed} | {"fixed_costs": fixed}


def with_fixed_costs(settings: Settings, request: Any, free: Collection[str] = ()) -> Settings:
    """With the numbers or the matrix of a request, which take the place of those of a tally.

    `free` are the columns without a role, which a number might have been meant to name.
    """
    if request.cost_matrix:
        return replace(settings, costs=(), cost_matrix=request.cost_matrix)
    costs = dict(settings.costs)
    for role, value in request.fixed_costs:
        if (text := str(value)) in free and text.isdecimal():
            raise InputError(
                f"{option(role)} is {text}, which may be a cost or the column of that name.\n"
                f"Write {text}.0 for the cost, or {AS_COLUMN}{text} for the column."
            )
        costs[role] = checked_cost(value, option(role))
    return replace(settings, costs=tuple(sorted(costs.items())), cost_matrix=())
