"""Pieces that several results hold."""

from collections.abc import Mapping
from dataclasses import field
from typing import Annotated, Any, Literal

from hitmiss.counting.rows import Origin
from hitmiss.record import Hidden, Json, Record, derived

Threshold = float | Mapping[str, float] | None  # by label for multilabel
Columns = Mapping[str, str | tuple[str, ...] | None]  # by role


class Finding(Record):
    """One plain sentence with its numbers. A warning needs attention; a note says what was done."""

    code: str  #: Its kind, for programs.
    message: str  #: For people. The wording may change.
    level: Literal["warning", "note"] = "warning"  #: Whether it needs attention.
    # A further sentence that quotes rows. Only the terminal shows it: all else gets shared.
    private: Hidden[str] = field(default="", repr=False)


class Check(Record):
    """The outcome of one requirement."""

    #: In a comparison, the model that it was checked for.
    model: Annotated[str | None, Json(when=lambda check: check.model is not None)] = field(
        default=None, kw_only=True
    )
    requirement: str  #: As it was given.
    value: float | None  #: The number that it read.
    met: bool  #: Whether it holds.
    message: Hidden[str]


Requirements = Annotated[tuple[Check, ...], Json("requirements", optional=True)]


class Provenance(Record):
    """How a result was made. Paths in it may be absolute, so a page shows only their names."""

    origin: Hidden[Origin]
    #: By role, the columns that were read: `true`, `pred` and `score`, and any other such as
    #: `weight` and `cluster`.
    columns: Columns = derived(lambda self: self.origin.columns)
    confidence: float = 0.95  #: The level of the intervals.
    seed: Hidden[int] = 0
    weights: Hidden[str | None] = None  # "sampling" or "frequency"
    clustered: Hidden[bool] = False
    #: The lines left out under `--missing drop`. Under `--count` a line is many rows.
    dropped: int = 0
    command: Hidden[tuple[str, ...]] = ()  # the arguments, when run from the command line
    filtered: int = 0  #: The lines left out by `--filter`.
    ignored: int = 0  #: The lines left out by `--ignore-label`.
    #: `classic` or `exact`, if that was asked for.
    intervals: Annotated[str, Json(when=lambda self: self.intervals != "default")] = "default"


class Mistake(Record):
    """One wrongly predicted row."""

    where: str  #: Such as `line 418`; `b.csv line 7` among several files; `position 0` in memory.
    line: int  #: The number in `where`.
    truth: str  #: Its true class.
    pred: str | None  #: Its prediction, if it has one.
    confidence: float | None  #: The score of the predicted class.
    columns: Mapping[str, str | None]  #: Its values in the further columns that are shown.
    raw_score: Hidden[bool] = False  # `confidence` is on the model's own scale, not from 0 to 1
    index: Hidden[Any] = None  # its label in the index of a pandas frame or Series
    #: Its label in the index of a pandas frame or Series.
    plain_index: Annotated[int | str, Json("index", when=lambda self: self.index is not None)] = (
        derived(lambda self: self.index if type(self.index) is int else str(self.index))
    )
