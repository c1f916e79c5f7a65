"""A request as settings and a stream of rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from hitmiss.advice import option
from hitmiss.counting.rows import Coded, Gap
from hitmiss.errors import InputError, quoted
from hitmiss.formulas.arrays import Bools, Ints
from hitmiss.io.arrays import ArrayInput
from hitmiss.io.ids import Hashes, id_texts
from hitmiss.io.inputs import DATA, TRUTH_FILE, Input, InputBatch, TableInput
from hitmiss.io.names import Kind, meaning
from hitmiss.io.numerals import looks_numeric
from hitmiss.schema import join
from hitmiss.schema.axes import flattened, with_saved_arrays
from hitmiss.schema.batches import Chunk, ReadPlan
from hitmiss.schema.columns.tagged import as_sentences
from hitmiss.schema.indexes import check_indexes, row_index, row_objects
from hitmiss.schema.matching import Ids, pair
from hitmiss.schema.planning import plan
from hitmiss.schema.request import Request
from hitmiss.schema.roles import select
from hitmiss.schema.screen import missing_fate
from hitmiss.schema.sentences import CONTEXT
from hitmiss.schema.transforms.stage import Stage
from hitmiss.schema.watch import Watch

__all__ = ["MAX_CLASSES", "Chunk", "Source", "open_source"]

MAX_CLASSES = 100_000

Extra = Sequence[tuple[str, str]]


def open_source(request: Request) -> "Source":
    """Open the request's tables and settle what their columns are. No more is read yet."""
    request = with_saved_arrays(request)
    inputs: dict[str, Input] = {}
    if request.data is not None:
        options = replace(request.file, sets=request.multilabel)
        inputs[DATA] = TableInput.open(DATA, request.data, options)
        if request.truth_file is not None:
            inputs[TRUTH_FILE] = TableInput.open(TRUTH_FILE, request.truth_file, options)
    return Source(request, inputs)


class Source:
    def __init__(
        self, request: Request, inputs: dict[str, Input], read_plan: ReadPlan | None = None
    ) -> None:
        """With `read_plan`, the columns were settled elsewhere, as for one of many partitions."""
        request, axes = flattened(as_sentences(request))
        if axes and DATA in inputs:
            inputs[DATA] = TableInput.open(DATA, request.data, request.file)
        self._tables = list(inputs.values())
        self._id = request.id if TRUTH_FILE in inputs else None
        self.inputs = inputs
        self.read_plan = read_plan or plan(request, inputs).over(axes)
        self.settings, self.origin = self.read_plan.settings, self.read_plan.origin
        held = [table for table in inputs.values() if isinstance(table, ArrayInput)]
        for table in held[1:]:
            if table.rows != held[0].rows:
                raise join.unequal(held[0].name, held[0].rows, table.name, table.rows, _ONE_EACH)
        self.indexed = row_objects(request, self.read_plan.roles)
        check_indexes(self.indexed, self.read_plan.roles.true.columns[0])

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column of the data, then those that only the truth file has."""
        return tuple(dict.fromkeys(column for key in self._tables for column in key.columns))

    @property
    def index(self) -> Any:
        """The rows' pandas index, if they have one. Rows that only a truth file holds do not."""
        more_rows = self._id is not None and self.settings.missing == "wrong"
        return None if more_rows else row_index(self.indexed)

    def chunks(self, extra: Sequence[str] = ()) -> Iterator[Chunk]:
        """The rows, from the start. `extra` names further columns to bring along."""
        context = [name for name in extra if self.settings.spans and name in CONTEXT]
        extra = [name for name in extra if name not in context]
        if extra and not self._tables:
            raise InputError(f"there is no data to take {quoted(extra[0])} from.\nPass data=.")
        role_columns = [select(self._tables, [name], "a further column") for name in extra]
        further = [(role.input, column) for role in role_columns for column in role.columns]
        further += [("", name) for name in context]
        chunks = self._by_row(further) if self._id is None else self._by_id(self._id, further)
        return chunks if self.settings.multilabel else self._limited(chunks)

    def first_repeat(self, repeated: Hashes) -> str:
        """Where one of these ids first comes again, for a message. This reads the rows anew."""
        ids, seen = self.read_plan.watch.ids, set()
        for chunk in self.chunks(ids.columns) if ids else ():
            batch = chunk.batch._replace(columns=chunk.extra, rows=len(chunk.rows))
            _, keys, places = self.read_plan.watch.keys(batch, None, chunk.rows.by)
            for at in np.flatnonzero(np.isin(keys, repeated)).tolist():
                if keys[at] in seen:
                    row = int(places[at])
                    texts = [id_texts(c[row : row + 1])[0].as_py() for c in chunk.extra.values()]
                    text = quoted(", ".join(filter(None, texts)))
                    return f" (such as {text}, {chunk.where(row)})"
                seen.add(keys[at])
        return ""

    def _batches(self, key: str, extra: Extra) -> Iterator[InputBatch]:
        table = self.inputs[key]
        if isinstance(table, ArrayInput):
            return table.batches(table.columns)
        assert isinstance(table, TableInput)
        columns, numeric = self.read_plan.columns(key)
        more = [column for owner, column in extra if owner == key]
        columns, numeric = list(dict.fromkeys(columns + more)), numeric.difference(more)
        roles = self.read_plan.roles
        labels = (
            *roles._replace(score=None, weight=None).role_columns(),
            *self.read_plan.watch.role_columns(),
        )
        named = {column for role in labels if role.input == key for column in role.columns}
        named.update(join.id_columns(table, self._id) if self._id else ())
        amounts = [c for c in set(columns) - numeric - named if meaning(c).kind is not Kind.ID]
        return table.batches(columns, numeric, amounts)

    def _aligned(self, keys: Iterable[str], extra: Extra) -> Iterator[dict[str, InputBatch]]:
        streams = {key: self._batches(key, extra) for key in keys}
        names = {key: table.name for key, table in self.inputs.items()}
        advice = _ONE_EACH
        if TRUTH_FILE in streams:
            advice = f"Use {option('id')} to match rows on a column of ids."
        if self.settings.spans:
            advice = "Give both the same sentences. The first without a partner is at {first}."
        return join.side_by_side(streams, names, advice)

    def _by_row(self, extra: Extra) -> Iterator[Chunk]:
        shared = []
        if TRUTH_FILE in self.inputs:
            roles = self.read_plan.roles
            taken = [
                c for role in (roles.true, roles.pred, roles.score) if role for c in role.columns
            ]
            shared = join.shared_ids(self.inputs[DATA], self.inputs[TRUTH_FILE], taken)
        checked = [one for ids in shared for one in zip((DATA, TRUTH_FILE), ids, strict=True)]
        stream = self._aligned(self.inputs, [*extra, *checked])
        for ids in shared:
            data, truth = self._tables
            stream = join.in_step(stream, data, truth, ids)
        return (
            self.read_plan.chunk(batches, extra, start) for batches, start in _in_shards(stream)
        )

    def _by_id(self, name: str, extra: Extra) -> Iterator[Chunk]:
        """The data streams past the truth file, which is held in memory."""
        stage, (data, table) = self.read_plan.stage, self._tables
        ours = Ids.read(data, name, stage.passing(data))
        keys, passing = join.id_columns(table, name), stage.passing(table)
        kept = self.read_plan.columns(TRUTH_FILE)[0] + [c for key, c in extra if key == TRUTH_FILE]
        kept += keys if self.settings.missing == "wrong" else ()
        both = self._batches(TRUTH_FILE, [*extra, *((TRUTH_FILE, c) for c in keys)])
        theirs = Ids.read(table, name, passing, both, kept)
        partners, truth = pair(ours, theirs), theirs.batch
        lonely, unanswered = ours.wanted(partners.left < 0), theirs.wanted(partners.right < 0)
        if lonely.any() and (partners.left < 0).all():
            raise InputError(
                f"{ours.batch.source} and {theirs.batch.source} have no id in common: they begin "
                f"with {ours.text(0)} and {theirs.text(0)}.\n"
                "Write the ids in the same way in both."
            )
        adjust = self.settings.adjust  # a row that the truth file lacks is then unlabelled
        gaps = () if adjust else self._unmatched(ours, lonely, theirs, answer=False)
        gaps += self._unmatched(theirs, unanswered, ours, answer=True)
        # A filtered row needs no partner, so any will do until the stage has counted it out.
        places, done = np.where(lonely, -1, np.maximum(partners.left, 0)), 0
        del ours, theirs, partners
        stream = self._aligned([key for key in self.inputs if key != TRUTH_FILE], extra)
        for batches, start in _in_shards(stream):
            rows = places[done : done + batches[DATA].rows]
            done += len(rows)
            if adjust:
                batches = batches | {TRUTH_FILE: _or_blank(truth, rows)}
            elif (rows < 0).all():
                continue
            else:
                if (rows < 0).any():
                    paired = np.flatnonzero(rows >= 0)
                    batches = {key: batch.take(paired) for key, batch in batches.items()}
                batches = batches | {TRUTH_FILE: truth.take(rows[rows >= 0])}
            chunk = self.read_plan.chunk(batches, extra, start)
            yield chunk._replace(gaps=gaps + chunk.gaps)
            gaps = ()
        if self.settings.missing == "wrong" and unanswered.any():
            absent = truth.take(np.flatnonzero(unanswered))
            names = zip(join.id_columns(data, name), keys, strict=True)
            yield self._unanswered(absent, {a: absent.columns[b] for a, b in names}, extra)

    def _unmatched(self, ids: Ids, rows: Bools, other: Ids, answer: bool) -> tuple[Gap, ...]:
        if not rows.any():
            return ()
        fate, fix = missing_fate(self.settings, answer, unlabelled=not answer)
        what = f"have an id that is not in {other.batch.source}"
        return (Gap(what, ids.batch.source, int(rows.sum()), ids.first(rows), fate, fix),)

    def _unanswered(self, truth: InputBatch, ids: dict[str, pa.Array], extra: Extra) -> Chunk:
        """Rows that only the truth file has, with nothing but their ids in the other columns."""
        batches = {TRUTH_FILE: truth}
        for key in self.inputs.keys() - batches.keys():
            empty = dict.fromkeys(self.inputs[key].columns, pa.nulls(truth.rows, pa.string()))
            batches[key] = truth._replace(columns=empty | ids)
        # They have passed the truth file's filters, and the data's cannot excuse them.
        chunk = replace(self.read_plan, stage=Stage(), watch=Watch()).chunk(batches, extra)
        return chunk._replace(gaps=tuple(gap for gap in chunk.gaps if gap.fate != "wrong"))

    def _limited(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """Stop as soon as a column of ids or scores shows itself to be one."""
        classes: set[object] = set()
        numbers: set[object] = set()
        for chunk in chunks:
            classes.update(_used(chunk.rows.truth))
            if len(classes) > MAX_CLASSES:
                raise self._too_many("true", "the column that holds the true classes")
            if chunk.rows.pred is not None and not self.settings.from_scores:
                new = set(_used(chunk.rows.pred)) - classes - numbers
                numbers.update(value for value in new if looks_numeric(str(value)))
                if len(numbers) > MAX_CLASSES:
                    raise self._too_many("pred", "the column that holds the predicted classes")
            yield chunk

    def _too_many(self, role: str, wanted: str) -> InputError:
        selected = getattr(self.read_plan.roles, role)
        table, column = self.inputs[selected.input], selected.columns[0]
        name = table.name if column == table.name else f"{quoted(column)} of {table.name}"
        return InputError(
            f"{name} has more than {MAX_CLASSES:,} different values, so it looks like ids or "
            f"scores, not classes.\nGive scores as {option('score')}, and as {option(role)} "
            f"{wanted}."
        )


_ONE_EACH = "Each needs one value for each row."


def _or_blank(batch: InputBatch, rows: Ints) -> InputBatch:
    """These rows of a batch, with empty cells for -1."""
    places = pa.array(rows, mask=rows < 0)
    columns = {name: column.take(places) for name, column in batch.columns.items()}
    return batch.take(np.maximum(rows, 0))._replace(columns=columns)


def _in_shards(
    stream: Iterable[dict[str, InputBatch]],
) -> Iterator[tuple[dict[str, InputBatch], int]]:
    """Each batch with the number of rows before it in its own file or frame."""
    source, line, start = "", 0, 0
    for batches in stream:
        batch = next(iter(batches.values()))
        if batch.rows and (batch.source != source or batch.line(0) <= line):
            source, line, start = batch.source, batch.line(0), 0
        yield batches, start
        start += batch.rows


def _used(column: Coded) -> Iterable[object]:
    """A column's values. A long dictionary is cut down to those that occur."""
    if len(column.values) <= 2048:
        return column.values
    return [column.values[code] for code in np.flatnonzero(np.bincount(column.codes)).tolist()]
