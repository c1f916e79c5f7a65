"""From one batch of columns to rows that are ready to count. Pure, so any process can do it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hitmiss.advice import option
from hitmiss.counting.cells import concatenate
from hitmiss.counting.census import Census
from hitmiss.counting.periods import PERIOD, period_column
from hitmiss.counting.rows import COST_ROLES, MAX_COST, Coded, Gap, Origin, Rows, Settings
from hitmiss.errors import InputError
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.io import times
from hitmiss.io.buffers import to_numpy
from hitmiss.io.ids import id_hashes
from hitmiss.io.inputs import InputBatch, taken
from hitmiss.options import ROLES
from hitmiss.schema import encode
from hitmiss.schema.axes import Axes
from hitmiss.schema.logits import probabilities
from hitmiss.schema.roles import ColumnRoles, RoleColumns
from hitmiss.schema.screen import Screen, absent_rows
from hitmiss.schema.sentences import SentenceReader
from hitmiss.schema.spelling import unlisted_gaps
from hitmiss.schema.transforms.stage import Stage
from hitmiss.schema.votes import BALLOT
from hitmiss.schema.watch import Watch

MAX_COUNT = 2**53  # float64 holds every whole number up to here
MAX_WEIGHT = 1e100  # so that sums of squares stay finite


class Chunk(NamedTuple):
    """Rows, those of the batch that lacked something, and the way back to the file."""

    rows: Rows
    gaps: tuple[Gap, ...]
    extra: Mapping[str, pa.Array]
    batch: InputBatch
    kept: Ints | None = None  # each row's place in the batch, if some were removed
    census: Census = Census()
    start: int = 0  # the rows before the batch in its own file or frame

    @property
    def source(self) -> str:
        return self.batch.source

    @property
    def share(self) -> float:
        return self.batch.share

    @property
    def places(self) -> Ints:
        return np.arange(len(self.rows)) if self.kept is None else self.kept

    def take(self, rows: Ints) -> "Chunk":
        """Some of the rows, each with its way back."""
        extra = {name: taken(column, rows) for name, column in self.extra.items()}
        return Chunk(
            self.rows.take(rows), (), extra, self.batch, self.places[rows], start=self.start
        )

    def split(self, size: int) -> tuple["Chunk", "Chunk | None"]:
        """The first `size` rows of the batch, with all its gaps and its census; and any others."""
        if size == self.batch.rows:
            return self, None
        first, rest = (self.take(np.flatnonzero((self.places < size) == at)) for at in (1, 0))
        return (
            first._replace(batch=self.batch.cut(0, size), gaps=self.gaps, census=self.census),
            rest._replace(
                batch=self.batch.cut(size, self.batch.rows),
                kept=rest.places - size,
                start=self.start + size,
            ),
        )

    def line(self, row: int) -> int:
        return self.batch.line(row if self.kept is None else int(self.kept[row]))

    def where(self, row: int) -> str:
        return f"{self.batch.unit} {self.line(row)} of {self.source}"


@dataclass(frozen=True)
class ReadPlan:
    """What to read and how. It is picklable and holds no data."""

    roles: ColumnRoles
    settings: Settings
    origin: Origin
    stage: Stage = field(default_factory=Stage)
    watch: Watch = field(default_factory=Watch)
    sentences: SentenceReader | None = None
    time_formats: times.Formats = ()

    def over(self, axes: Axes | None) -> "ReadPlan":
        """For rows that came as arrays with these axes."""
        if axes is None:
            return self
        settings = replace(self.settings, unit=axes.unit, numbered=axes.numbered)
        return replace(self, settings=settings, origin=replace(self.origin, shape=axes.shape))

    def columns(self, key: str) -> tuple[list[str], set[str]]:
        """The columns to read from an input, and those that are needed only as numbers."""
        roles = self.roles
        numeric = [
            selected
            for selected in (roles.score, roles.weight)
            if selected and selected.form == "values"
        ]
        numeric += [selected for role, selected in roles.further if _is_numeric(role)]
        numeric += self.stage.role_columns(numeric=True)
        as_numbers, as_text = dict[str, None](), dict[str, None]()
        for selected in (
            *roles.role_columns(),
            *self.stage.role_columns(),
            *self.watch.role_columns(),
            *(self.sentences.tokens if self.sentences else ()),
        ):
            if selected.input == key:
                wanted = as_numbers if any(selected is other for other in numeric) else as_text
                wanted.update(dict.fromkeys(selected.columns))
        return list(as_text | as_numbers), as_numbers.keys() - as_text.keys()

    def chunk(
        self,
        batches: Mapping[str, InputBatch],
        extra: Sequence[tuple[str, str]] = (),
        start: int = 0,
    ) -> Chunk:
        """`batches` has the same rows of each input, from row `start` of their shard. `extra` names
        further (input, column)s; the input of a column of `sentences.CONTEXT` is ""."""
        staged, kept, gaps = result = self.stage.run(batches)
        screen = Screen(staged, self.settings)
        rows = self._rows(staged, screen) if result.rows else self._no_rows()
        if screen.removed is not None:
            whole = np.flatnonzero(~screen.removed)
            rows, kept = rows.take(whole), whole if kept is None else kept[whole]
        rows, latest = self._with_periods(rows)
        census = replace(self.watch.census(batches, kept, rows.by, start), latest=latest)
        further = {name: _shared(batches[key].columns[name]) for key, name in extra if key}
        context: Mapping[str, pa.Array] = {}
        if self.sentences and len(rows):
            if screen.removed is not None:
                staged = {key: batch.take(whole) for key, batch in staged.items()}
            wanted = len(further) < len(extra)
            rows, owner, padding, context = self.sentences.rows(staged, rows, wanted)
            kept, gaps = owner if kept is None else kept[owner], (*gaps, *padding)
        elif self.sentences:
            rows, context = self.sentences.none(rows)
        if kept is not None:
            further = {name: taken(column, kept) for name, column in further.items()}
        first = next(iter(batches.values()))
        batch = InputBatch(first.source, first.unit, {}, first.rows, first.line, first.share)
        further |= {name: context[name] for key, name in extra if not key}
        return Chunk(rows, (*gaps, *screen.gaps), further, batch, kept, census, start)

    def _with_periods(self, rows: Rows) -> tuple[Rows, float | None]:
        """With times turned into one more slicing column; and the latest of them."""
        if self.settings.every is None or not len(rows):
            return rows, None
        seconds = np.asarray(rows.further["time"])
        by = {**rows.by, PERIOD: period_column(seconds, self.settings.every)}
        return replace(rows, by=by), float(seconds.max())

    def _no_rows(self) -> Rows:
        roles, labels = self.roles, Coded(np.zeros(0, np.intp), ())
        return Rows(
            labels,
            labels if roles.pred else None,
            np.zeros((0, len(self.settings.scores))) if roles.score else None,
            np.zeros(0) if roles.weight else None,
            np.zeros(0, np.uint64) if roles.cluster else None,
            dict.fromkeys(self.settings.by, labels),
            {role: np.zeros(0) if _is_numeric(role) else labels for role, _ in roles.further}
            | dict.fromkeys([BALLOT] * roles.true.voted, labels),
        )

    def _rows(self, batches: Mapping[str, InputBatch], screen: Screen) -> Rows:
        roles, settings = self.roles, self.settings
        labels = SentenceReader.presence if self.sentences else encode.labels
        truth = labels(batches[roles.true.input], roles.true)
        # Only a list of the classes can tell one batch that NA is not among them.
        marks = unlisted_gaps(truth.values, settings.labels) if settings.labels else []
        if not settings.adjust:
            screen.missing(roles.true, absent_rows(truth, marks), unlabelled=not roles.true.voted)
        elif marks:
            blanked = tuple(None if value in marks else value for value in truth.values)
            truth = concatenate([Coded(truth.codes, blanked)])
        cast = encode.ballots(batches[roles.true.input], roles.true) if roles.true.voted else None
        if cast is not None and settings.adjust and (blank := absent_rows(truth)) is not None:
            # Nobody rated an unlabelled row, but a tied one was chosen and found hard.
            rated = np.array([any(ballot or ()) for ballot in cast.values])[cast.codes]
            screen.missing(roles.true, blank & rated)
        pred = scores = weight = cluster = None
        if roles.cluster:
            column = batches[roles.cluster.input].columns[roles.cluster.columns[0]]
            if settings.numbered:
                cluster = to_numpy(column).astype(np.uint64)
            else:
                cluster, absent = id_hashes(column)
                screen.missing(roles.cluster, absent)
        if roles.pred:
            pred = labels(batches[roles.pred.input], roles.pred)
            if not settings.from_scores:
                screen.missing(roles.pred, absent_rows(pred), answer=True)
        if roles.score:
            scores = self._scores(batches[roles.score.input], roles.score, screen)
        if roles.weight:
            weight = self._weights(batches[roles.weight.input], roles.weight, screen)
        columns = [
            (batches[selected.input], column)
            for selected in roles.by
            for column in selected.columns
        ]
        by = {
            name: encode.single_labels(*column)
            for name, column in zip(settings.by[: len(columns)], columns, strict=True)
        }
        further = {
            role: _further(role, selected, batches[selected.input], screen, self.time_formats)
            for role, selected in roles.further
        }
        if cast is not None:
            further[BALLOT] = cast
        return Rows(truth, pred, scores, weight, cluster, by, further)

    def _scores(self, batch: InputBatch, role: RoleColumns, screen: Screen) -> Floats:
        scores, width = batch.columns[role.columns[0]], len(self.settings.scores)
        # No threshold meets a logit, so a matrix of them need not keep its decimals.
        if not (self.settings.logits and isinstance(scores, np.ndarray)):
            scores = encode.numbers(batch, role)
        if scores.shape[1] != width and np.isnan(scores).all():  # no row here has a list
            scores = np.full((batch.rows, width), np.nan)
        if scores.shape[1] != width:
            row = int((~np.isnan(scores).all(axis=1)).argmax())
            raise InputError(
                f"{encode.locate(batch, role.columns[0])(row)} has {scores.shape[1]} scores, where "
                f"earlier rows have {width}.\nEvery row needs one for each class."
            )
        if not np.isfinite(scores).all():
            screen.missing(role, np.asarray(np.isnan(scores).any(axis=1)), answer=True)
            # A logit of minus infinity rules its class out.
            extreme = scores.max(axis=1, keepdims=True) if self.settings.logits else scores
            infinite = np.asarray(np.isinf(extreme).any(axis=1))
            screen.refuse(role, infinite, "an infinite score", "Clip the scores to finite values.")
        return probabilities(scores, self.settings.multilabel) if self.settings.logits else scores

    def _weights(self, batch: InputBatch, role: RoleColumns, screen: Screen) -> Floats:
        weight = encode.numbers(batch, role)[:, 0]
        if not (weight.min() >= 0 and weight.max() <= MAX_WEIGHT):
            fix = f"Give every row a weight from 0 to {MAX_WEIGHT:g}."
            screen.refuse(role, np.isnan(weight), "no weight", fix)
            screen.refuse(role, weight < 0, "a negative weight", fix)
            screen.refuse(role, weight > MAX_WEIGHT, "an infinite or huge weight", fix)
        if self.settings.weights == "frequency":
            counts = option("frequency_weights")
            fix = f"With {counts} a weight counts rows. Leave it out for sampling weights."
            screen.refuse(role, weight != np.round(weight), "a fractional weight", fix)
            fix = f"Counts are exact only up to {MAX_COUNT:,}. Leave {counts} out for weights."
            screen.refuse(role, weight > MAX_COUNT, "too large a count", fix)
        return weight


def _is_numeric(role: str) -> bool:
    return ROLES[role].role == "numbers"


def _further(
    role: str, selected: RoleColumns, batch: InputBatch, screen: Screen, formats: times.Formats
) -> Coded | Floats:
    if role == "time":
        name = selected.columns[0]
        seconds = times.seconds(batch.columns[name], formats, encode.locate(batch, name))
        screen.missing(selected, np.isnan(seconds))
        return seconds
    if not _is_numeric(role):
        screen.missing(
            selected, absent_rows(labels := encode.single_labels(batch, selected.columns[0]))
        )
        return labels
    numbers = encode.numbers(batch, selected)[:, 0]
    screen.missing(selected, np.isnan(numbers))
    screen.refuse(selected, np.isinf(numbers), "an infinite value", "Give finite numbers.")
    if role in COST_ROLES:
        fix = f"Give every row a cost of 0 or more, up to {MAX_COST:g}."
        screen.refuse(selected, numbers < 0, "a negative cost", fix)
        screen.refuse(selected, numbers > MAX_COST, "a huge cost", fix)
    return numbers


def _shared(column: pa.Array) -> pa.Array:
    """A column that will be kept, with one copy of each long text however many rows hold it."""
    is_text = isinstance(column, pa.Array) and column.type in (pa.string(), pa.large_string())
    return column.dictionary_encode() if is_text and column.nbytes > 256 * len(column) else column
