"""The result of listing a model's mistakes."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

from hitmiss.counting.tasks import TaskName
from hitmiss.record import Hidden, Inline
from hitmiss.render.data import as_frame, to_csv
from hitmiss.results.base import Result
from hitmiss.results.parts import Finding, Mistake, Provenance, Threshold

OWN_COLUMNS = ("where", "line", "truth", "pred", "confidence")
ColumnLists = dict[str, list[Any]]


class RowList(Result):
    """A result whose table is a list of the input's rows."""

    index: Hidden[Any] = field(default=None, compare=False)  # the listed rows' pandas index

    def _columns(self) -> ColumnLists:
        raise NotImplementedError

    def _numbers(self) -> dict[str, str]:
        """The Arrow type of each column that is not text."""
        raise NotImplementedError

    def to_csv(self) -> str:
        """One line for each listed row.

        Example:
            >>> print(hm.find_errors([1, 0], y_score=[0.9, 0.6]).to_csv(), end="")
            where,line,truth,pred,confidence
            position 1,1,0,1,0.6
        """
        columns = self._columns()
        return to_csv(zip(*columns.values(), strict=True), columns)

    def _sheet(self) -> list[Sequence[Any]]:
        columns = self._columns()
        return [list(columns), *zip(*columns.values(), strict=True)]

    def to_frame(self) -> Any:
        """The listed rows: a pandas frame, or without pandas a Polars one or an Arrow table.

        If the rows had a pandas index, the frame has their part of it.

        Example:
            >>> hm.find_errors([1, 0, 1], y_score=[0.9, 0.6, 0.1]).to_frame()["line"].tolist()
            [2, 1]
        """
        import pyarrow as pa

        columns, types = self._columns(), self._numbers()
        if self.index is not None:
            del columns["index"]
        frame = as_frame(
            pa.table({n: pa.array(c, types.get(n, "string")) for n, c in columns.items()})
        )
        if self.index is not None:
            frame.index = self.index
            for name in set(self.index.names) & set(frame.columns):  # a join could not choose
                frame = frame.rename(columns={name: f"{name}_"})
        return frame


def with_further(own: ColumnLists, further: ColumnLists) -> ColumnLists:
    """A list's own columns, then those of the data, which may have one called "line" too."""
    columns = dict(own)
    for name, values in further.items():
        heading = name
        while heading in columns:
            heading += "_"
        columns[heading] = values
    return columns


class Mistakes(RowList):
    """The wrongly predicted rows that most deserve a look.

    Example:
        >>> found = hm.find_errors(data="examples/breast_cancer.csv", top=3)
        >>> found.wrong, len(found.mistakes)
        (12, 3)
    """

    task: TaskName
    rows: int
    wrong: int  #: The rows that are wrong, listed or not.
    threshold: Threshold
    provenance: Inline[Provenance]
    order: str  #: How they are ordered, in words that complete "They are listed ...".
    mistakes: tuple[Mistake, ...]  #: The listed rows.
    findings: tuple[Finding, ...] = ()

    def _columns(self) -> ColumnLists:
        own = {name: [getattr(m, name) for m in self.mistakes] for name in OWN_COLUMNS}
        if self.index is not None:
            own["index"] = [mistake.plain_index for mistake in self.mistakes]
        names = self.mistakes[0].columns if self.mistakes else ()
        return with_further(own, {n: [m.columns[n] for m in self.mistakes] for n in names})

    def _numbers(self) -> dict[str, str]:
        return {"line": "int64", "confidence": "float64"}
