"""The result of looking for wrong labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from hitmiss.counting.tasks import TaskName
from hitmiss.estimate import Estimate
from hitmiss.record import Hidden, IfAny, Inline, Json, Record
from hitmiss.results.mistakes import ColumnLists, RowList, with_further
from hitmiss.results.parts import Finding, Provenance

OWN_COLUMNS = ("where", "line", "given", "suggested", "given_probability", "suggested_probability")


class Doubt(Record):
    """A number of rows on the list. Its interval is for other samples of as many rows."""

    doubtful: int  #: The rows on the list.
    doubtful_low: int | None  #: The lower end of its interval.
    doubtful_high: int | None  #: The upper end.


class GroupDoubt(Doubt):
    rows: int
    share: Estimate  #: The share of them that is on the list; by weight, under sampling weights.


class ClassDoubt(GroupDoubt):
    """Among the rows that were given one label."""

    threshold: float | None  #: The probability from which a row confidently belongs to the class.


class PairDoubt(Doubt):
    """The doubts from one label towards another."""

    given: str  #: The label that the rows have.
    suggested: str  #: The one that the model suggests.


class Suspect(Record):
    """One row whose label may be wrong."""

    where: str  #: Its place, as for a mistake.
    line: int  #: The number in `where`.
    given: str  #: The label that it has.
    suggested: str  #: The one that the model suggests.
    given_probability: float  #: The model's probability of the first.
    suggested_probability: float  #: And of the second.
    columns: Mapping[str, str | None]  #: Its values in the further columns that are shown.
    count: IfAny[int | None] = None  #: Under `--count`, the rows that the line stands for.
    #: Its label in the index of a pandas frame or Series.
    index: Annotated[int | str | None, Json(when=lambda self: self.index is not None)] = None


@dataclass(frozen=True, eq=False, repr=False)
class Suspects(Sequence[Suspect]):
    """Held by column, since a record for each of many rows costs more than finding them does."""

    own: Mapping[str, np.ndarray]
    further: Mapping[str, np.ndarray]
    row_index: Any = None

    @classmethod
    def of(cls, rows: Sequence[Suspect]) -> "Suspects":
        if isinstance(rows, Suspects):
            return rows
        optional = [n for n in ("count", "index") if rows and getattr(rows[0], n) is not None]
        own = {
            n: np.array([getattr(r, n) for r in rows], object) for n in (*OWN_COLUMNS, *optional)
        }
        names = rows[0].columns if rows else ()
        return cls(own, {n: np.array([r.columns[n] for r in rows], object) for n in names})

    def __len__(self) -> int:
        return len(self.own["line"])

    def __getitem__(self, at: Any) -> Any:
        places = range(len(self))[at]
        return self._record(places) if isinstance(places, int) else (*map(self._record, places),)

    def __iter__(self) -> Iterator[Suspect]:
        return map(self._record, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Suspects | tuple) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return len(self)

    def __repr__(self) -> str:
        return f"Suspects({len(self):,} rows)"

    def _record(self, at: int) -> Suspect:
        further = {name: column.item(at) for name, column in self.further.items()}
        return Suspect(**{n: column.item(at) for n, column in self.own.items()}, columns=further)


class DoubtfulLabels(RowList):
    """The labels that a model's probabilities contradict: how many, of which classes, and which.

    `suspects`, `to_frame()` and a saved .csv, .xlsx or .json file hold every one of those rows.

    Example:
        >>> truth, scores = [0] * 20 + [1] * 20, [0.1] * 19 + [0.95] + [0.9] * 20
        >>> doubts = hm.find_errors(truth, y_score=scores, doubtful_labels=True)
        >>> [(row.where, row.suggested) for row in doubts.suspects]
        [('position 19', '1')]
    """

    verdict: str
    task: TaskName
    rows: int
    doubtful: int  #: The rows on the list.
    doubtful_low: int | None  #: The lower end of its interval.
    doubtful_high: int | None  #: The upper end.
    share: Estimate  #: Their share of the rows.
    provenance: Inline[Provenance]
    classes: Mapping[str, ClassDoubt]  #: By given label.
    pairs: tuple[PairDoubt, ...]  #: The largest first.
    suspects: tuple[Suspect, ...]  #: Every row on the list, the least supported label first.
    top: Hidden[int] = 20  # how many of them are shown
    findings: tuple[Finding, ...] = ()

    def _columns(self) -> ColumnLists:
        rows = Suspects.of(self.suspects)
        own, further = ({n: c.tolist() for n, c in t.items()} for t in (rows.own, rows.further))
        return with_further(own, further)

    def _numbers(self) -> dict[str, str]:
        own = Suspects.of(self.suspects).own
        types = dict.fromkeys(OWN_COLUMNS[-2:], "float64") | {"line": "int64", "count": "int64"}
        return {name: kind for name, kind in types.items() if name in own}
