"""What a task does with a partition. Tasks are pure, so one that runs twice counts once.

Bad input comes back as a value: an engine would retry an exception, then bury it in its own.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from itertools import chain
from typing import Any, Generic, ParamSpec, TypeVar

from hitmiss.advice import keyword
from hitmiss.engines.accumulator import (
    Accumulator,
    Sources,
    Start,
    Subtotal,
    Total,
    about,
    batches,
    finished,
    merged,
    of_batches,
)
from hitmiss.errors import InputError
from hitmiss.io.formats import open_table
from hitmiss.io.formats.streams import end_to_end
from hitmiss.io.inputs import DATA, Input, InputBatch, TableInput, different_columns
from hitmiss.io.shared import SharedInput
from hitmiss.io.table import Batch, FileOptions, Table
from hitmiss.options import ROLES
from hitmiss.schema.batches import ReadPlan
from hitmiss.schema.planning import plan as plan_reading
from hitmiss.schema.request import Request
from hitmiss.schema.source import Source
from hitmiss.schema.survey import Survey
from hitmiss.tally.ledger import Ledger

FAN_IN = 8  # subtotals that one task adds up
FEWEST_DRAWN = 20  # rows of each partition in a sample
WHOLE = "the data"

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Sample = dict[str, Any]  # columns by name
Samples = Mapping[Survey, Sequence[Sample | InputError]]  # one of each partition
Outcome = Subtotal | InputError | None  # None where there were no rows


@dataclass(frozen=True)
class Job(Generic[Total]):
    """A pass whose columns are settled, so that every partition is read alike."""

    requests: Mapping[str, Request]
    readings: Mapping[str, ReadPlan]
    accumulator: Accumulator[Any, Total]

    @classmethod
    def of(
        cls, requests: Mapping[str, Request], sources: Sources, start: Start[Total]
    ) -> "Job[Total]":
        accumulator = start(sources)  # first, since it may add to what is watched
        return cls(requests, {name: each.read_plan for name, each in sources.items()}, accumulator)

    def needed(self, columns: Sequence[Any]) -> list[Any]:
        """The columns of a frame that hold what is read; all of them if some name has changed."""
        read = (reading.columns(DATA)[0] for reading in self.readings.values())
        holders = [
            [c for c in columns if f"{name}.".startswith(f"{str(c).strip()}.")]
            for name in chain(*read, self.accumulator.columns)
        ]
        return list(dict.fromkeys(chain(*holders)) if all(holders) else columns)

    def read(self, side: SharedInput) -> Subtotal | None:
        sources = {
            model: Source(request, {DATA: side}, self.readings[model])
            for model, request in self.requests.items()
        }
        stream = batches(sources, self.accumulator.columns)
        total = self.add(of_batches(self.accumulator, sources, stream))
        return total and total._replace(ledgers=tuple(map(Ledger.compact, total.ledgers)))

    def add(self, subtotals: Iterable[Subtotal]) -> Subtotal | None:
        total = merged(self.accumulator, subtotals)
        return total and total._replace(state=self.accumulator.pack(total.state))

    def finish(self, outcome: Outcome) -> Total:
        return finished(self.accumulator, settled(outcome), dict.fromkeys(self.requests))


def _returning_errors(
    task: Callable[Arguments, Result],
) -> Callable[Arguments, Result | InputError]:
    @wraps(task)
    def run(*args: Arguments.args, **keywords: Arguments.kwargs) -> Result | InputError:
        try:
            return task(*args, **keywords)
        except InputError as error:
            return InputError(str(error))  # without the traceback, which holds the rows

    return run


class _Partition(Table):
    """Frames that follow one another, as one table that can be read once."""

    def __init__(self, number: int, first: Table, rest: Iterable[Table]) -> None:
        super().__init__(first)
        self.name, self._first, self._rest = f"partition {number}", first, rest

    def head(self) -> Batch:
        return self._first.head()

    def batches(self, columns: Sequence[str], numeric: Collection[str] = ()) -> Iterator[Batch]:
        def checked(table: Table) -> Table:
            for column in set(columns) - set(table.columns):
                raise InputError(f"{self.name} has no column {column!r}, as the first one has.")
            return table

        return end_to_end(map(checked, chain([self._first], self._rest)), columns, numeric)


def remote(request: Request) -> Request:
    """The request without its data, as tasks get it."""
    if request.truth_file is not None:
        raise InputError(
            "a truth file cannot be joined to rows that are spread over a cluster.\n"
            "Join the two with the engine first."
        )
    for role in ROLES:
        given = getattr(request, role)
        names = given if isinstance(given, list | tuple) else [given]
        if given is not None and not all(isinstance(name, str) for name in names):
            raise InputError(
                f"{keyword(role)} holds values, which cannot be matched to rows that are spread "
                "over a cluster.\nPut them in the frame, and give their column's name."
            )
    return replace(request, data=None)


class _UnsureError(Exception):
    """The first rows may mislead, and the others are on other machines."""


@_returning_errors
def plan(
    frame: Any, requests: Mapping[str, Request], start: Start[Total], samples: Samples
) -> Job[Total] | Survey | None:
    """Settle the columns from some rows. A survey asks for another call, with its `samples`."""

    def sampler(side: Input, survey: Survey) -> InputBatch | None:
        if survey not in samples:
            raise _UnsureError(survey)
        drawn = [settled(own) for own in samples[survey] if own]
        parts = (InputBatch(WHOLE, "row", own, len(own[survey.columns[0]]), int) for own in drawn)
        return survey.draw(parts, survey.size)

    if not len(frame):
        return None
    sources = {}
    for model, request in requests.items():
        sides: dict[str, Input] = {DATA: TableInput(DATA, [open_table(frame)], request.file)}
        try:
            with about(model):
                sources[model] = Source(request, sides, plan_reading(request, sides, sampler))
        except _UnsureError as unsure:
            survey: Survey = unsure.args[0]
            return survey
    return Job.of(requests, sources, start)


@_returning_errors
def sample(frames: Iterable[Any], survey: Survey, partitions: int) -> Sample:
    """One partition's share of a sample of all rows."""
    sides = (TableInput(DATA, [open_table(frame)], FileOptions()) for frame in frames if len(frame))
    parts = (part for side in sides for part in side.batches(survey.columns))
    drawn = survey.draw(parts, max(survey.size // partitions, FEWEST_DRAWN))
    return {} if drawn is None else dict(drawn.columns)


def _in_whole(ledger: Ledger) -> Ledger:
    gaps = (replace(gap, source=WHOLE, first=f"{gap.first} of {gap.source}") for gap in ledger.gaps)
    return replace(ledger, gaps=tuple(gaps))


@_returning_errors
def read_frames(frames: Iterable[Any], number: int, job: Job[Any]) -> Subtotal | None:
    tables = (open_table(frame) for frame in frames if len(frame))
    if (first := next(tables, None)) is None:
        return None
    total = job.read(SharedInput(DATA, [_Partition(number, first, tables)], FileOptions()))
    return total and total._replace(ledgers=tuple(map(_in_whole, total.ledgers)))


@_returning_errors
def read_file(path: str, first: Any, job: Job[Any]) -> Subtotal | None:
    """`first` has the name, the columns and the options of the first file."""
    side = SharedInput(DATA, [path], first.options)
    if set(side.columns) != set(first.columns):
        raise different_columns(side, first)
    return job.read(side)


@_returning_errors
def add(outcomes: Iterable[Outcome], job: Job[Any]) -> Subtotal | None:
    """Of partitions that follow one another."""
    return job.add(settled(outcome) for outcome in outcomes if outcome is not None)


def settled(outcome: Result | InputError | None) -> Result:
    """What a job gave, back on the driver."""
    if isinstance(outcome, InputError):
        raise outcome
    if outcome is None:
        raise InputError(f"there are no rows in {WHOLE}.")
    return outcome
