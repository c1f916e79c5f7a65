"""The public `Tally`, and one ledger from whatever was passed to a public function."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Unpack

from hitmiss.analysis.plain_batches import Waiting, taken_quickly
from hitmiss.engines.accumulator import CountsAlone, Start
from hitmiss.engines.dispatch import accumulate
from hitmiss.errors import InputError, counted
from hitmiss.io.formats import expand
from hitmiss.keywords import public
from hitmiss.options.declaration import declared
from hitmiss.options.functions import TallyOptions
from hitmiss.options.reading import CostOptions, PeriodOptions, ReadOptions
from hitmiss.output import PathLike, check_target
from hitmiss.schema.request import Request, make_request
from hitmiss.schema.transforms.filters import several
from hitmiss.tally.files import holding, paths_of, saved_tallies
from hitmiss.tally.ledger import Ledger, check_same_settings
from hitmiss.tally.pooling import check_census
from hitmiss.tally.restate import restated

_READ = declared(ReadOptions, PeriodOptions, CostOptions)


class Tally:
    """Counts of a batch of rows. Add tallies with `+` or `sum`, then pass the total to `evaluate`.

    The arguments are those with which `evaluate` reads its rows. With `scheduler`, the address of
    a running Dask cluster, its workers read the files of `data`. `Tally()` is the empty tally.
    Any split of the rows, added in any order, gives the same report.

    Example:
        >>> total = hm.Tally([1, 0, 1], [1, 0, 0]) + hm.Tally([0, 1], [0, 1])
        >>> hm.evaluate(total)["accuracy"].value
        0.8
    """

    __module__ = "hitmiss"  # a pickle names the class by where it is public

    _state: tuple[Ledger | None, Waiting | None]  # rows that are counted, and later ones that wait

    @public
    def __init__(
        self,
        y_true: Any = None,
        y_pred: Any = None,
        *,
        y_score: Any = None,
        **options: Unpack[TallyOptions],
    ) -> None:
        """Count the rows."""
        if (quick := taken_quickly((y_true, y_pred, y_score), options)) is not None:
            self._state = (None, quick) if isinstance(quick, Waiting) else (quick, None)
            return
        scheduler = options["scheduler"]
        request = make_request(y_true, y_pred, y_score, options, adjusts=True)
        for key in ("data", "truth_file"):
            if key in options:  # a cursor or an iterator has been read by now
                options[key] = getattr(request, key)
        if _stated(options) and all(v is None for v in (y_true, y_pred, y_score, request.data)):
            raise InputError(
                "a tally without rows takes no settings, since it would not pass them on.\n"
                "Start from Tally(), and give the settings with each batch."
            )
        empty = scheduler is None and _is_empty(request)
        ledger = None if empty else _ledger(y_true, y_pred, y_score, options, scheduler)
        if ledger is not None:
            check_census(ledger.census)
            paths = [] if is_counted(y_true, request.data) else paths_of(request.data)
            ledger = holding(ledger, paths, several(request.filter), request.sheet or request.table)
        self._state = ledger, None

    @property
    def ledger(self) -> Ledger | None:
        ledger, waiting = self._state
        if waiting is not None:
            ledger = waiting.counted() if ledger is None else ledger + waiting.counted()
            self._state = ledger, None
        return ledger

    @classmethod
    def of(cls, ledgers: Iterable[Ledger | None]) -> "Tally":
        tally, total = object.__new__(cls), None
        for ledger in filter(None, ledgers):
            total = ledger if total is None else total + ledger
        tally._state = total, None
        return tally

    def _with(self, batches: Waiting) -> "Tally":
        ledger, waiting = self._state
        if waiting is not None and waiting.kind.key == batches.kind.key and not waiting.full:
            batches = waiting.then(batches)
        elif (ledger := self.ledger) is not None:
            check_same_settings(ledger.settings, batches.kind.plan.settings)
        tally = object.__new__(Tally)
        tally._state = ledger, batches
        return tally

    @classmethod
    def load(cls, *paths: PathLike) -> "Tally":
        """The sum of saved tallies. A path may be a pattern or a folder.

        Example:
            >>> hm.Tally([1, 0, 1], [1, 0, 0]).save("monday.tally")
            >>> hm.Tally([0, 1], [0, 1]).save("tuesday.tally")
            >>> hm.Tally.load("*day.tally")
            <Tally of 5 rows>
        """
        from hitmiss.tally.loading import load_all

        return cls.of([load_all(expand(paths))])

    def save(self, path: PathLike) -> None:
        """Write a file that `Tally.load` and `hitmiss report` read, in this or a later release.

        Example:
            >>> hm.Tally([1, 0, 1], [1, 0, 0]).save("part.tally")
            >>> hm.evaluate(data="part.tally").rows
            3
        """
        from hitmiss.tally.saving import save

        check_target(path, self.ledger.origin.files if self.ledger else ())
        save(self.ledger, path)

    @property
    def rows(self) -> int:
        """The number of rows that were counted.

        Example:
            >>> hm.Tally([1, 0, 1], [1, 0, 0]).rows
            3
        """
        return 0 if self.ledger is None else self.ledger.rows

    def __add__(self, other: "Tally | int") -> "Tally":
        if isinstance(other, Tally):
            ledger, waiting = other._state
            if ledger is None and waiting is not None:
                return self._with(waiting)
            return Tally.of([self.ledger, other.ledger])
        starts_a_sum = isinstance(other, int) and other == 0
        return self if starts_a_sum else NotImplemented

    __radd__ = __add__

    def __repr__(self) -> str:
        return f"<Tally of {counted(self.rows, 'row')}>"


def _is_empty(request: Request) -> bool:
    """Whether there is nothing to count, as in a batch from which a mask has removed every row."""

    def no_rows(values: Any) -> bool:
        if hasattr(type(values), "to_delayed"):  # its length would take a pass over the data
            return False
        if hasattr(type(values), "shape"):
            return tuple(values.shape[:1]) == (0,)
        return isinstance(values, list | tuple) and not values

    if request.data is not None:  # a list may be of paths, from a search that found none
        return not isinstance(request.data, list | tuple) and no_rows(request.data)
    given = (request.true, request.pred, request.score)
    return all(values is None or no_rows(values) for values in given)


def is_counted(y_true: Any, data: Any) -> bool:
    """Whether the rows come as a tally, in memory or saved."""
    return isinstance(y_true, Tally) or isinstance(data, Tally) or bool(saved_tallies(data))


def _ledger(
    y_true: Any,
    y_pred: Any,
    y_score: Any,
    options: ReadOptions,
    scheduler: str | None = None,
    start: Start[Sequence[Ledger]] = CountsAlone,
) -> Ledger | None:
    if isinstance(y_true, Tally):
        if options.get("data") is not None:
            raise InputError("both a tally and data were given.\nAdd Tally(data=...) to the tally.")
        return _ledger(None, y_pred, y_score, {**options, "data": y_true}, scheduler)
    request = make_request(y_true, y_pred, y_score, options, adjusts=True)
    if isinstance(request.data, Tally):
        ledger, stated = request.data.ledger, _stated(options)
    elif paths := saved_tallies(request.data):
        # The file has its own settings, which a default does not overrule.
        stated = {k for k, v in options.items() if k in _stated(options) and _READ[k].is_set(v)}
        from hitmiss.tally.loading import load_all

        ledger = load_all(paths)
    else:
        ledger = accumulate({"": request}, start, scheduler)[0]
        # Sentences come in streams, so they have hashes for numbers. Any shift parts those.
        units = ledger.origin.shape[0] if ledger.origin.shape else 1
        return replace(ledger, units=units) if ledger.settings.numbered else ledger
    if scheduler is not None:
        raise InputError("tallies are counted already.\nLeave the scheduler out.")
    return ledger and restated(ledger, request, stated)


def _stated(options: ReadOptions) -> set[str]:
    return options.keys() & _READ.keys()


def gather(
    y_true: Any,
    y_pred: Any,
    y_score: Any,
    options: ReadOptions,
    scheduler: str | None = None,
    start: Start[Sequence[Ledger]] = CountsAlone,
) -> Ledger:
    """The merged counts of arrays, files, a frame on any engine, or tallies."""
    nothing = y_true is None and y_pred is None and y_score is None and not _stated(options)
    ledger = None if nothing else _ledger(y_true, y_pred, y_score, options, scheduler, start)
    if ledger is None:
        raise InputError("there are no rows to evaluate.\nGive labels and predictions, or data.")
    return ledger.merged()
