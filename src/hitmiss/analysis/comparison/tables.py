"""Opening each model's table, and matching their rows by position or by id."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.comparison.pairing import JointCounter, PairedModels, ids_of
from hitmiss.analysis.comparison.spans import by_sentence
from hitmiss.counting.census import Census
from hitmiss.counting.part import concatenate_rows
from hitmiss.counting.rows import COST_ROLES
from hitmiss.engines import accumulator, local
from hitmiss.engines.accumulator import CountsAlone, OutOfStepError, Subtotal, about, by_row_advice
from hitmiss.engines.dispatch import accumulate, is_remote
from hitmiss.io.inputs import DATA, TRUTH_FILE, Input
from hitmiss.io.names import squashed
from hitmiss.io.shared import SharedInput
from hitmiss.schema import join
from hitmiss.schema.crossing import has_all
from hitmiss.schema.indexes import check_indexes
from hitmiss.schema.matching import Ids, pair
from hitmiss.schema.request import Request
from hitmiss.schema.roles import RoleColumns
from hitmiss.schema.source import Chunk, Source
from hitmiss.schema.transforms.filters import ExcludeIds, names_a_column, several
from hitmiss.schema.transforms.stage import Stage
from hitmiss.schema.watch import Watch
from hitmiss.tally.gaps import add_gaps, rows_with
from hitmiss.tally.ledger import Ledger


class ModelSource(Source):
    """Its chunks bring their ids, if files are joined on some."""

    id_columns: tuple[str, ...] = ()

    def chunks(self, extra: Sequence[str] = ()) -> Iterator[Chunk]:
        return super().chunks(extra or self.id_columns)


def _sides(requests: Mapping[str, Request]) -> dict[str, dict[str, Input]]:
    """A table that models share is opened once, since it may be a pipe."""
    opened: dict[tuple[str, Any], Input] = {}

    def side(key: str, data: Any, request: Request) -> Input:
        known = key, data if isinstance(data, str) else id(data)
        if known not in opened:
            opened[known] = SharedInput.open(key, data, request.file)
        return opened[known]

    return {
        name: {
            key: side(key, data, request)
            for key, data in ((DATA, request.data), (TRUTH_FILE, request.truth_file))
            if data is not None and request.data is not None
        }
        for name, request in requests.items()
    }


def has_id(side: Input) -> bool:
    return side.named and [squashed(column) for column in side.columns].count("id") == 1


def _has(sides: Mapping[str, Input], columns: Any) -> bool:
    """Whether these tables have what an option names. Values given directly are always there."""
    names = columns if isinstance(columns, list | tuple) else [columns]
    if not all(isinstance(name, str) for name in names[:100]):
        return True
    return all(has_all(list(sides.values()), name) for name in names[:100])


def _check_in_step(left: Source, right: Source) -> None:
    """Files matched by row need the same length, and no column that shows another order."""
    one, two = left.inputs[DATA], copy(right.inputs[DATA])
    two.key = "other"
    taken = [
        c for s in (left, right) for pick in s.read_plan.roles.role_columns() for c in pick.columns
    ]
    names = {side.key: side.name for side in (one, two)}
    for ids in join.shared_ids(one, two, taken):
        streams = {side.key: side.batches([c]) for side, c in zip((one, two), ids, strict=True)}
        pairs = join.side_by_side(streams, names, by_row_advice())
        for _ in join.in_step(pairs, one, two, ids):
            pass


def _truth_advice(reference: Source | None, sides: Mapping[str, Input]) -> str:
    """What to add to an error about a file that lacks the reference's column of the truth."""
    if reference is None or sides.keys() != {DATA} or not reference.origin.files:
        return ""
    if reference.origin.true is None or _has(sides, reference.origin.true):
        return ""
    given = option("truth_file", reference.origin.files[0])
    return f"\nIf only the first file has the truth, add {given}."


def _filter_like(source: Source, leader: Source, key: str) -> None:
    """Make a file that lacks a filter's column lose the ids that the first file loses."""
    ids = Ids.read(leader.inputs[DATA], key, leader.read_plan.stage.passing(leader.inputs[DATA]))
    hashes = ids.keys[:, 0]
    lost = np.setdiff1d(hashes, hashes[ids.wanted(np.ones(len(hashes), bool))])
    step = ExcludeIds(RoleColumns(DATA, join.id_columns(source.inputs[DATA], key)), lost)
    source.read_plan = replace(source.read_plan, stage=Stage((step, *source.read_plan.stage.steps)))


def _sources(requests: Mapping[str, Request]) -> dict[str, ModelSource]:
    sides, first = _sides(requests), next(iter(requests.values()))
    tables: Sequence[Input] = list(
        {id(own[DATA]): own[DATA] for own in sides.values() if own}.values()
    )
    truths = [own[TRUTH_FILE] for own in sides.values() if TRUTH_FILE in own]
    key = first.id
    if key is None and tables and all(map(has_id, tables)) and (tables[1:] or truths):
        key = "id"
    joins_truth = first.id is not None or all(map(has_id, truths))
    # Weights, clusters, slices and costs belong to the rows, so one file that has them is enough.
    holders = {
        role: [name for name in requests if _has(sides[name], getattr(first, role))]
        or list(requests)
        for role in ("weight", "cluster", "by", *COST_ROLES)
    }
    holders["by"] = holders["by"][:1]
    sources: dict[str, ModelSource] = {}
    for name, request in requests.items():
        lacking: dict[str, Any] = {role: None for role in holders if name not in holders[role]}
        if "weight" in lacking:
            lacking["frequency_weights"] = False
        if "cluster" in lacking:
            lacking["independent"] = True  # the file that has the clusters accounts for its ids
        columns = [column for side in sides[name].values() for column in side.columns]
        filters = several(first.filter)
        own = [text for text in filters if names_a_column(str(text), columns)]
        follows = key is not None and bool(sources) and own != filters
        if follows:
            lacking["filter"] = own
        joined_on = key if truths and joins_truth else first.id
        advice = _truth_advice(next(iter(sources.values()), None), sides[name])
        with about(name, advice):
            source = ModelSource(replace(request, id=joined_on, **lacking), dict(sides[name]))
            if key is not None and tables:
                source.id_columns = join.id_columns(sides[name][DATA], key)
        sources[name] = source
        if "by" in lacking and first.by is not None:  # its rows are parted as the first file's are
            source.read_plan = replace(source.read_plan, watch=Watch())
        if follows and key is not None:
            _filter_like(source, next(iter(sources.values())), key)
    if key is None or not tables[1:]:
        check_indexes(
            one._replace(name=f"{one.name}[{name!r}]" if one.is_output or tables[1:] else one.name)
            for name, source in sources.items()
            for one in source.indexed
        )
    if key is None and tables[1:]:
        reference, *others = sources.values()
        for source in others:
            _check_in_step(reference, source)
    return sources


def _whole(name: str, source: Source) -> tuple[Chunk, Ledger]:
    """All of a model's rows as one chunk."""
    with about(name):
        chunks = list(source.chunks())
    ids = join.gathered(
        c.batch._replace(columns={"id": ids_of(c)}, rows=len(c.rows), line=c.line) for c in chunks
    )
    gaps = add_gaps(gap for chunk in chunks for gap in chunk.gaps)
    census = sum((chunk.census for chunk in chunks), Census())
    whole = Chunk(concatenate_rows([chunk.rows for chunk in chunks]), (), ids.columns, ids)
    return whole, Ledger(source.settings, source.origin, (), gaps, census)


def _joined_on_ids(sources: Mapping[str, ModelSource], counter: JointCounter) -> PairedModels:
    """Holds every model's rows, to put them in the order of the reference's."""
    chunks, ledgers = zip(*(_whole(*model) for model in sources.items()), strict=True)
    accumulator.finished(CountsAlone(sources), Subtotal(ledgers, None), sources)
    for source, ledger in zip(sources.values(), ledgers, strict=True):
        if rows_with(ledger.gaps, "dropped"):  # a row that was dropped may hide a repeated id
            data = source.inputs[DATA]
            every = Ids.read(
                data, ",".join(source.id_columns), source.read_plan.stage.passing(data)
            )
            pair(every, every)
    if counter.settings.spans:
        chunks = tuple(map(by_sentence, chunks))
    ids, ordered = [Ids.held(c.batch) for c in chunks], [chunks[0]]
    for at, chunk in enumerate(chunks[1:], 1):
        partners = pair(ids[0], ids[at])
        for models, lonely in (((0, at), partners.left < 0), ((at, 0), partners.right < 0)):
            if lonely.any():
                raise counter.lonely(
                    models, int(lonely.sum()), ids[models[0]].first(lonely), ledgers
                )
        if counter.settings.spans:
            chunk = chunk._replace(kept=partners.right[chunk.places])
        else:
            # In this order its ids are the reference's, so no text has to be moved.
            chunk = chunk._replace(extra={}).take(partners.left)
            chunk = chunk._replace(extra=chunks[0].extra, kept=None)
        ordered.append(chunk._replace(batch=chunk.batch._replace(columns={}).take(partners.left)))
    return counter.finish(counter.of(ordered, matched=True), ledgers)


def read_models(requests: Mapping[str, Request], scheduler: str | None) -> PairedModels:
    asked = next(iter(requests.values())).id
    if is_remote(requests, scheduler):
        return accumulate(requests, partial(JointCounter, id=asked, remote=True), scheduler)
    sources = _sources(requests)
    key = ",".join(next(iter(sources.values())).id_columns) or None
    counter = JointCounter(sources, key, unique_ids=asked is not None)
    try:
        return local.run(sources, counter)
    except OutOfStepError:
        if key is None:
            raise
    return _joined_on_ids(sources, counter)
