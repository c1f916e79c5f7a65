"""The steps that leave rows out on request: `filter` and `ignore_label`."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.part import Part
from hitmiss.counting.rows import UNKNOWN, Coded, Value
from hitmiss.errors import InputError, nearest, quoted
from hitmiss.formulas.arrays import Bools
from hitmiss.io import cells
from hitmiss.io.buffers import from_texts
from hitmiss.io.cells import as_label
from hitmiss.io.ids import Hashes, fingerprints
from hitmiss.io.inputs import Input
from hitmiss.io.numerals import Where, looks_missing, looks_numeric
from hitmiss.schema import encode
from hitmiss.schema.checks import class_names, has_many
from hitmiss.schema.request import Request
from hitmiss.schema.roles import RoleColumns
from hitmiss.schema.spelling import NUMBER, as_number, spelling
from hitmiss.schema.transforms.stage import Stage, Staged, Step

ORDERS: Mapping[str, Callable[[Any, Any], Any]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_SIGN = re.compile(r"[<>=!]=|[<>=]")
_TIME = re.compile(r"\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:[\w:.+ -]*)?)?", re.ASCII)


@lru_cache(maxsize=4096)  # a training loop asks about the same labels in every batch
def _spelled(text: str) -> object:
    text = spelling(text)
    return as_number(text) if NUMBER.fullmatch(text) and "e" not in text else text


def _alike(value: str, exact: bool) -> Callable[[Value], bool]:
    """Whether a cell holds this value: in any spelling, as a label may, unless `exact`."""
    key = str if exact else _spelled
    wanted = key(value)
    return lambda cell: key(str(cell or "")) == wanted


def _where(column: Coded, test: Callable[[Value], bool]) -> Bools:
    return np.array([test(value) for value in column.values], bool)[column.codes]


@dataclass(frozen=True)
class RowCondition:
    """A column compared with a value, as in `split==test` or `age>=18`."""

    column: str
    sign: str
    value: str
    exact: bool = False

    def __str__(self) -> str:
        return f"{self.column}{self.sign}{self.value}"

    @classmethod
    def parse(cls, text: Any, columns: Sequence[str], exact: bool = False) -> "RowCondition":
        about = f"{option('filter')} {quoted(str(text))}"
        signs = list(_SIGN.finditer(text)) if isinstance(text, str) else []
        if not signs:
            raise InputError(
                f"{about} compares nothing.\nWrite a column, a sign and a value, in quotes, as in "
                f"{option('filter', 'age>=18')}."
            )
        # A column's own name may hold a sign, as age>50 does.
        found = next((s for s in signs if text[: s.start()].strip() in columns), None)
        if found is None:
            name = text[: signs[0].start()].strip()
            raise InputError(
                f"no column is called {quoted(name)} ({about}).\n{nearest(name, columns)}"
            )
        sign, value = "==" if found[0] == "=" else found[0], text[found.end() :].strip()
        if len(value) > 1 and value[0] == value[-1] in "'\"" and value[0] not in value[1:-1]:
            value = value[1:-1]
        elif _SIGN.search(value):
            raise InputError(
                f"{about} has a second sign.\nGive each comparison as a filter of its own, or put "
                "quotes around a value that holds a sign."
            )
        if sign in ORDERS and not (looks_numeric(value) or _TIME.fullmatch(value)):
            raise InputError(
                f"{about} orders by {quoted(value)}, which is no number or date.\nWrite a date "
                "like 2026-01-31, and compare text with == or !=."
            )
        return cls(text[: found.start()].strip(), sign, as_label(value), exact)

    @property
    def failing(self) -> str:
        """Completes "3 rows ..."."""
        return f"do not pass the filter {quoted(str(self), 80)}"

    @property
    def orders_numbers(self) -> bool:
        return self.sign in ORDERS and not _TIME.fullmatch(self.value)

    def on_numbers(self, numbers: Any) -> Bools:
        """A row with no number passes no such test."""
        limit = cells.numbers(from_texts([self.value]), lambda _: option("filter"))[0]
        return np.asarray(ORDERS[self.sign](numbers, limit))

    def on_labels(self, column: Coded, where: Where) -> Bools:
        if self.orders_numbers:
            texts = from_texts([str(column.values[code] or "") for code in column.codes.tolist()])
            return self.on_numbers(cells.numbers(texts, where))
        if not _TIME.fullmatch(self.value):
            equal = _where(column, _alike(self.value, self.exact))
            return equal if self.sign == "==" else ~equal
        # A time is cut to the length of the value, so that a day takes in all of its hours.
        limit = self.value.replace("T", " ")
        times = {
            cell: cell[: len(limit)].replace("T", " ")
            for cell in column.values
            if isinstance(cell, str) and _TIME.fullmatch(cell)
        }
        if self.sign not in ORDERS:
            equal = _where(column, lambda cell: times.get(str(cell)) == limit)
            return equal if self.sign == "==" else ~equal
        odd = _where(column, lambda cell: not (cell in times or looks_missing(str(cell or ""))))
        if odd.any():
            row = int(odd.argmax())
            raise InputError(
                f"{where(row)} holds {quoted(str(column.values[column.codes[row]]))}, which cannot "
                f"be ordered against {quoted(self.value)}.\nWrite its dates like 2026-01-31."
            )
        order = ORDERS[self.sign]
        return _where(column, lambda cell: cell in times and order(times[str(cell)], limit))


@dataclass(frozen=True)
class Filter:
    role: RoleColumns
    condition: RowCondition

    @property
    def numeric(self) -> bool:
        return self.condition.orders_numbers

    def apply(self, staged: Staged) -> Staged:
        test, batch = self.condition, staged.batches[self.role.input]
        if test.orders_numbers:
            passes = test.on_numbers(encode.numbers(batch, self.role)[:, 0])
        else:
            labels = encode.single_labels(batch, test.column)
            passes = test.on_labels(labels, encode.locate(batch, test.column))
        return staged.without(~passes, self.role.input, test.failing, "filtered")


@dataclass(frozen=True)
class IgnoreLabel:
    role: RoleColumns  # the truth
    label: str
    exact: bool = False
    numeric = False

    @property
    def failing(self) -> str:
        return f"have the ignored label {quoted(self.label)}"

    def cells(self, counted: Part) -> Bools:
        return _where(counted.keys.truth, _alike(self.label, self.exact))

    def apply(self, staged: Staged) -> Staged:
        truth = encode.labels(staged.batches[self.role.input], self.role)
        rows = _where(truth, _alike(self.label, self.exact))
        return staged.without(rows, self.role.input, self.failing, "ignored")


@dataclass(frozen=True)
class IgnoreUnknown:
    """Leaves out the multilabel rows of which no label is known."""

    role: RoleColumns  # the truth
    numeric = False

    def apply(self, staged: Staged) -> Staged:
        truth = encode.labels(staged.batches[self.role.input], self.role)
        blank = {UNKNOWN + label for label in self.role.labels}
        rows = _where(truth, lambda labels: set(labels or ()) == blank)
        return staged.without(rows, self.role.input, "have no known label", "ignored")


@dataclass(frozen=True)
class ExcludeIds:
    """Leaves out the rows that filters have left out of another file."""

    role: RoleColumns  # the ids
    hashes: Hashes
    numeric = False

    def apply(self, staged: Staged) -> Staged:
        columns = staged.batches[self.role.input].columns
        keys, _ = fingerprints([columns[name] for name in self.role.columns])
        rows = np.isin(keys[:, 0], self.hashes)
        return staged.without(rows, self.role.input, "are filtered out of another file", "filtered")


def names_a_column(text: str, columns: Sequence[str]) -> bool:
    """Whether a filter is about one of these columns."""
    return any(text[: sign.start()].strip() in columns for sign in _SIGN.finditer(text))


def several(given: Any) -> list[Any]:
    """An option that takes one value or a list of them, as a list."""
    return [] if given is None else list(given) if has_many(given) else [given]


def ignored_labels(request: Request, multilabel: bool) -> list[str]:
    labels = [as_label(label) for label in several(request.ignore_label)]
    if not all(labels):
        raise InputError(
            f"{option('ignore_label')} has an empty label.\nTo leave out rows with no truth, use "
            f"{option('missing', 'drop')}."
        )
    if labels and multilabel:
        raise InputError(
            f"{option('ignore_label')} leaves out whole rows, but these have several labels each."
            "\nTo mark single labels as unknown, count a truth with a 0 or 1 for each label, and a "
            f"mark such as -1. Or pick rows with {option('filter')}."
        )
    named = class_names(request.class_names)
    numbers = {number for number, _ in named}
    # The truth may hold either a class's number or its name.
    labels += [number for number, name in named if name in labels and name not in numbers]
    return sorted(set(labels))


def unknown_marks(request: Request) -> tuple[str, ...]:
    """What may stand for an unknown flag in a truth with a 0 or 1 for each label."""
    marks = tuple(spelling(as_label(label)) for label in several(request.ignore_label))
    return () if any(mark in encode.FLAGS or not mark for mark in marks) else marks


def plan_stage(
    request: Request, inputs: Iterable[Input], true: RoleColumns, multilabel: bool
) -> Stage:
    """The steps that a request asks for. A column that both files have is the truth file's."""
    steps: list[Step] = []
    if texts := several(request.filter):
        inputs = list(inputs)
        for table, text in product(inputs, texts):
            table.add_path(_SIGN.split(str(text))[0].strip())
        owners = {column: table for table in inputs for column in table.columns}
        for text in texts:
            test = RowCondition.parse(text, list(owners), request.exact_labels)
            if owners[test.column].is_list(test.column):
                raise InputError(
                    f"{quoted(test.column)} holds lists, which {option('filter')} cannot compare."
                    "\nName a column with one value in each row."
                )
            steps.append(Filter(RoleColumns(owners[test.column].key, (test.column,)), test))
    if true.unknown:
        return Stage((*steps, IgnoreUnknown(true)))
    labels = ignored_labels(request, multilabel)
    return Stage((*steps, *(IgnoreLabel(true, label, request.exact_labels) for label in labels)))
