"""The result of choosing a threshold for each group of rows."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

import numpy as np

from hitmiss.counting.cells import number_cells
from hitmiss.counting.tables import complement
from hitmiss.errors import InputError, counted, listed, quoted
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Bools, Floats
from hitmiss.io import cells
from hitmiss.io.arrays import ArrayInput
from hitmiss.record import Hidden, Record
from hitmiss.results.label_thresholds import LabelThreshold
from hitmiss.results.parts import Finding, Requirements
from hitmiss.results.threshold import Choice
from hitmiss.schema.encode import single_labels
from hitmiss.schema.spelling import match

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class GroupColumn(Record):
    """A column that the groups are by. Many numbers or dates were put into ranges."""

    edges: tuple[float, ...] = ()  #: Where the ranges meet. Each belongs to the range above it.
    ranges: tuple[str, ...] = ()  #: Their names.
    dates: bool = False  #: Whether the edges are days, as `date.toordinal` counts them.

    def name(self, value: str, known: Sequence[str]) -> str:
        """What the groups call a value."""
        if (day := _DAY.match(value)) and value not in known:
            value = day[0]
        with suppress(ValueError):
            number = date.fromisoformat(value).toordinal() if self.dates else float(value)
            if self.ranges and np.isfinite(number):
                return self.ranges[bisect_right(self.edges, number)]
        place = match([value], known, exact=False).get(value)
        return value if place is None else known[place]


class GroupThreshold(LabelThreshold):
    """What one group's threshold brings. The estimates are empty if it has none."""

    rows: int
    tuned: bool  #: If not, it has the shared threshold, or none.
    values: Mapping[str, str]  #: By column, the value that its rows have.
    counts: Mapping[str, float] | None  #: `tp`, `fp`, `fn` and `tn` at its threshold.
    at_shared: Mapping[str, Estimate]  #: By metric, these rows at the shared threshold.


class SharedThreshold(Record):
    """One threshold for the same goal on all the rows."""

    threshold: float | None  #: Null if there is none.
    breaks: tuple[str, ...]  #: The groups in which it misses a limit, on these rows.
    expected: Mapping[str, Estimate]
    difference: Estimate | None = None  #: The objective with the groups' thresholds, minus its own.


class GroupThresholds(Choice):
    """A threshold for each group. `apparent` and `expected` are of all the rows under those.

    Example:
        >>> path = "examples/breast_cancer.csv"
        >>> hm.choose_threshold(data=path, maximize="f1", by="size").threshold
        {'large': 0.526, 'medium': 0.484, 'small': 0.484}
    """

    by: str  #: What the groups are by.
    threshold: Mapping[str, float | None]  #: By group. Null for a group that has none.
    positive: str
    goal: Hidden[str]
    costs: Mapping[str, float | str] | None  #: Of `fp` and `fn`: a number, or the name of a column.
    headline: Hidden[tuple[str, ...]]
    apparent: Mapping[str, Estimate]
    expected: Mapping[str, Estimate]
    shared: SharedThreshold  #: One threshold for all, to compare with.
    groups: Mapping[str, GroupThreshold]  #: By group.
    group_columns: Mapping[str, GroupColumn]  #: By column.
    within_unit: Hidden[bool]
    flipped: Hidden[bool]  # the scores that were read are the other class's
    findings: tuple[Finding, ...]
    checks: Requirements = ()

    def apply(self, scores: Any, groups: Any, *, default: float | None = None) -> Bools:
        """Whether each row is flagged: whether its score reaches the threshold of its group.

        Example:
            >>> rows = {"label": [0, 1] * 40, "site": ["a"] * 40 + ["b"] * 40}
            >>> rows["score"] = [0.1, 0.4] * 20 + [0.6, 0.9] * 20
            >>> choice = hm.choose_threshold(data=rows, maximize="f1", by="site")
            >>> choice.apply([0.5, 0.5], ["a", "b"])
            array([ True, False])

        Args:
            scores: The one column that was read; of several, the positive class's. Logits have to
                be turned into probabilities first.
            groups: Each row's group; or a frame or a mapping with the columns that were crossed.
            default: The threshold of a group that has none, such as `shared.threshold`. Without
                it, such a group is an error.
        """
        values, thresholds = self._scores(scores), self._thresholds(groups, default)
        if len(values) != len(thresholds):
            raise InputError(
                f"there are {counted(len(values), 'score')} and the groups of "
                f"{counted(len(thresholds), 'row')}.\nGive one of each for every row."
            )
        return np.asarray(values >= thresholds)

    def _scores(self, scores: Any) -> Floats:
        given = ArrayInput("scores", scores)
        column = given.head.columns[given.columns[0]]
        if len(given.columns) > 1 or getattr(column, "ndim", 1) > 1:
            raise InputError(
                f"the scores have several columns.\nGive that of {quoted(self.positive)}."
            )
        values = cells.numbers(column, given.head.where)
        if (wrong := np.isnan(values)).any():
            raise InputError(
                f"there is no score at {given.head.where(int(wrong.argmax()))}.\n"
                "Leave out the rows that have none."
            )
        if self.within_unit and (wrong := (values < 0) | (values > 1)).any():
            raise InputError(
                f"a score is {values[wrong][0]:g}, and the thresholds are for scores from 0 to 1.\n"
                f"Give the probability of {quoted(self.positive)}."
            )
        if not self.flipped:
            return values
        return complement(values) if self.within_unit else -values

    def _thresholds(self, groups: Any, default: float | None) -> Floats:
        given = ArrayInput("groups", groups, tabular=True)
        named = all(column in given.columns for column in self.group_columns)
        if not named and (len(self.group_columns) > 1 or len(given.columns) > 1):
            raise InputError(
                f"the groups are by {listed(self.group_columns)}, which were not given.\n"
                "Pass a frame or a mapping that has them."
            )
        read = [
            single_labels(given.head, c) for c in (self.group_columns if named else given.columns)
        ]
        codes, sample = number_cells([(own.codes, len(own.values)) for own in read])
        names = []
        for own, (column, how) in zip(read, self.group_columns.items(), strict=True):
            known = list({group.values[column]: None for group in self.groups.values()})
            called = [how.name(str(value or ""), known) for value in own.values]
            names.append([called[code] for code in own.codes[sample].tolist()])
        table = {tuple(own.values.values()): self.threshold[n] for n, own in self.groups.items()}
        found = {key: table.get(key) for key in zip(*names, strict=True)}
        if default is None and (lacking := ["*".join(k) for k, at in found.items() if at is None]):
            raise InputError(
                f"there is no threshold for {listed(lacking)}.\n"
                "Give one for such groups as default=, such as shared.threshold."
            )
        each = [default if found[key] is None else found[key] for key in zip(*names, strict=True)]
        return np.array(each, np.float64)[codes]
