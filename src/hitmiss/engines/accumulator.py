"""What a pass keeps of the rows: a state from each batch, merged, then finished.

Every pass also counts each model into a ledger, since meaning is settled from the counts.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, TypeVar

from hitmiss.advice import option
from hitmiss.counting.part import count
from hitmiss.counting.shelf import Shelf
from hitmiss.errors import InputError, quoted
from hitmiss.io.inputs import DATA
from hitmiss.schema import join
from hitmiss.schema.request import Request
from hitmiss.schema.source import Chunk, Source, open_source
from hitmiss.tally.gaps import check_gaps
from hitmiss.tally.ledger import Ledger
from hitmiss.tally.pooling import check_census

State = TypeVar("State")
Total = TypeVar("Total", covariant=True)
Sources = Mapping[str, Source]  # by the name of the model, which is "" for a lone one


class Accumulator(Protocol[State, Total]):
    """It is pickled for workers. Its methods change no argument, so a task can run twice."""

    counts: bool = True  # False leaves only gaps and census in the ledgers

    @property
    def columns(self) -> Sequence[str]:
        """The further columns that each chunk brings as `extra`."""
        return ()

    def of(self, chunks: Sequence[Chunk]) -> State:
        """From one batch, as a chunk for each model. A chunk may have no rows."""

    def merge(self, earlier: State, later: State) -> State:
        """Associative. The rows of `later` come straight after those of `earlier`."""

    def pack(self, state: State) -> State:
        """Ready to be pickled for another machine, where it may be merged further."""
        return state

    def finish(self, state: State, ledgers: Sequence[Ledger]) -> Total:
        """With each model's counts, which are checked for bad rows but not yet `merged`."""


# Makes the accumulator once the columns are settled, perhaps on a worker, from the first rows.
Start = Callable[[Sources], Accumulator[Any, Total]]


class CountsAlone(Accumulator[None, Sequence[Ledger]]):
    """Keeps nothing beside the ledgers."""

    def __init__(self, sources: Sources) -> None:
        pass

    def of(self, chunks: Sequence[Chunk]) -> None:
        return None

    def merge(self, earlier: None, later: None) -> None:
        return None

    def finish(self, state: None, ledgers: Sequence[Ledger]) -> Sequence[Ledger]:
        return ledgers


@contextmanager
def about(model: str, advice: str = "") -> Iterator[None]:
    """Say which of several models an error is about."""
    try:
        yield
    except InputError as error:
        if not model:
            raise
        raise InputError(f"for the model {quoted(model)}, {error}{advice}") from error


def open_sources(requests: Mapping[str, Request]) -> Sources:
    sources = {}
    for model, request in requests.items():
        with about(model):
            sources[model] = open_source(request)
    return sources


class Subtotal(NamedTuple):
    """Of some consecutive rows: each model's counts, and the accumulator's state."""

    ledgers: tuple[Ledger, ...]
    state: Any


class OutOfStepError(InputError):
    """The models' rows cannot be paired by their position."""


def table_name(model: str, source: Source) -> str:
    data = source.inputs.get(DATA)
    return data.name if data and data.files else quoted(model)


def by_row_advice() -> str:
    return (
        "Every model must answer the same rows. If they are in another order, use "
        f"{option('id')} to match them on a column of ids."
    )


def batches(sources: Sources, columns: Sequence[str]) -> Iterator[Sequence[Chunk]]:
    """Each model's chunks, cut at the same rows of their input."""

    def stream(model: str, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        with about(model):
            yield from chunks

    # All ask before any starts, so that a table which they share is read once.
    streams, done = [stream(model, each.chunks(columns)) for model, each in sources.items()], 0
    waiting = [next(each, None) for each in streams]
    while len(ready := [chunk for chunk in waiting if chunk is not None]) == len(streams):
        size = min(chunk.batch.rows for chunk in ready)
        halves = [chunk.split(size) for chunk in ready]
        yield [first for first, _ in halves]
        done += size
        waiting = [rest or next(s, None) for (_, rest), s in zip(halves, streams, strict=True)]
    if ready:
        sizes = [
            (table_name(*model), done + sum(c.batch.rows for c in (first, *rest) if c))
            for model, first, rest in zip(sources.items(), waiting, streams, strict=True)
        ]
        other = next(size for size in sizes if size[1] != sizes[0][1])
        raise OutOfStepError(str(join.unequal(*sizes[0], *other, by_row_advice())))


def of_batches(
    accumulator: Accumulator[Any, Any], sources: Sources, stream: Iterable[Sequence[Chunk]]
) -> Iterator[Subtotal]:
    """Rows that lack something are added up, so that an error can give their number."""

    shelves: dict[str, Shelf] = {}

    def counted(model: str, chunk: Chunk) -> Ledger:
        settings, origin = sources[model].settings, sources[model].origin
        if not (len(chunk.rows) and accumulator.counts):
            return Ledger(settings, origin, (), chunk.gaps, chunk.census)
        if model not in shelves:
            rows = len(chunk.rows) / chunk.share if 0 < chunk.share < 1 else 0
            shelves[model] = Shelf(rows, settings)
        with about(model):
            parts = (count(chunk.rows, settings, shelves[model]),)
        return Ledger(settings, origin, parts, chunk.gaps, chunk.census)

    for chunks in stream:
        yield Subtotal(tuple(map(counted, sources, chunks)), accumulator.of(chunks))


def merged(accumulator: Accumulator[Any, Any], subtotals: Iterable[Subtotal]) -> Subtotal | None:
    total = None
    for later in subtotals:
        # Adding is what keeps scores within their budget, so a lone batch is added too.
        before = total.ledgers if total else [Ledger(x.settings, x.origin) for x in later.ledgers]
        ledgers = tuple(a + b for a, b in zip(before, later.ledgers, strict=True))
        state = accumulator.merge(total.state, later.state) if total else later.state
        total = Subtotal(ledgers, state)
    return total


def finished(
    accumulator: Accumulator[Any, Total],
    total: Subtotal | None,
    sources: Mapping[str, Source | None],
) -> Total:
    """A source that is at hand is read again to show where an id repeats."""
    if total is None:
        raise InputError("there are no rows left to evaluate.")
    for (model, source), ledger in zip(sources.items(), total.ledgers, strict=True):
        with about(model):
            check_gaps(ledger.gaps)
            check_census(ledger.census, source.first_repeat if source else None)
    return accumulator.finish(total.state, total.ledgers)
