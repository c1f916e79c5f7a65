"""A file or frame of labelled rows, read whole: the truth, and the columns to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hitmiss.advice import option
from hitmiss.counting.rows import Origin, Settings
from hitmiss.errors import InputError, listed, quoted
from hitmiss.io.inputs import DATA, TableInput
from hitmiss.models.groups import may_be_id
from hitmiss.models.labelled import Labelled, take_chunk
from hitmiss.options import FURTHER_ROLES
from hitmiss.progress import progress
from hitmiss.schema import checks
from hitmiss.schema.batches import Chunk, ReadPlan
from hitmiss.schema.costs import with_fixed_costs
from hitmiss.schema.crossing import columns_in, groupings
from hitmiss.schema.request import Request
from hitmiss.schema.roles import ColumnRoles, RoleColumns, select
from hitmiss.schema.transforms.filters import plan_stage

MOST_ROWS = 10_000_000
MOST_CELLS = 200_000_000
MOST_CLASSES = 1000


@dataclass(frozen=True)
class Dataset:
    truth: Labelled  # the `extra` of its chunks holds the columns
    columns: tuple[str, ...]  # to learn from
    kept: tuple[str, ...]  # to learn from even if they look like ids
    shown: tuple[str, ...]  # beside each mistake
    unnamed: frozenset[str]
    ids: tuple[str, ...]  # may tie rows together, whether or not they are learned from


def read_dataset(request: Request, text: Any, drop: Any, keep: Any, show: Any) -> Dataset:
    side = TableInput.open(DATA, request.data, request.file)
    side.check_rows()
    checks.check_options(request)

    def listing(role: str, names: Any) -> list[str]:
        names = [names] if isinstance(names, str | int) else () if names is None else list(names)
        if len(names) > len(side.columns) + 10:
            raise InputError(f"{option(role)} takes names of columns, not their values.")
        return list(map(str, names))

    def many(role: str, names: Any) -> tuple[str, ...]:
        picks = (select([side], [name], option(role)) for name in listing(role, names))
        return tuple(dict.fromkeys(column for pick in picks for column in pick.columns))

    def one(role: str, name: Any) -> RoleColumns | None:
        if len(found := many(role, name)) > 1:
            raise InputError(f"{option(role)} names {listed(found)}.\nName one column.")
        return RoleColumns(DATA, found) if found else None

    target, words = one("target", request.true), one("text", text)
    if target is None:
        raise InputError(f"there is no target.\nName its column with {option('target')}.")
    if side.is_list(target.columns[0]):
        raise InputError(
            f"{quoted(target.columns[0])} holds lists, but a baseline predicts one class a row.\n"
            "Name a column with a single class in each cell."
        )
    weight, cluster = one("weight", request.weight), one("cluster", request.cluster)
    crossed = groupings([side], listing("by", request.by))
    by = many("by", columns_in(crossed) or request.by)
    dropped, kept = many("drop", drop), many("keep", keep)
    further = {role: pick for role in FURTHER_ROLES if (pick := one(role, getattr(request, role)))}
    # A column of costs is still learned from, so that pricing a model does not change it.
    taken = {*dropped, *(pick.columns[0] for pick in (target, weight, cluster) if pick)}
    if clash := [name for name in (*kept, *(words.columns if words else ())) if name in taken]:
        raise InputError(
            f"{listed(clash)} is to be learned from, but is also the target, the weight, the "
            "cluster or dropped.\nGive it one role."
        )
    columns = words.columns if words else tuple(c for c in side.columns if c not in taken)

    settings = Settings(
        labels=checks.class_list(request.labels),
        positive=checks.positive_class(request.positive),
        class_names=checks.class_names(request.class_names),
        background=checks.background(request.background),
        exact_labels=request.exact_labels,
        label_map=request.label_map or (),
        missing=request.missing,
        weights=weight and ("frequency" if request.frequency_weights else "sampling"),
        clustered=cluster is not None,
        by=by,
        groupings=crossed,
        further=tuple(further),
    )
    if request.fixed_costs or request.cost_matrix:
        settings = with_fixed_costs(settings, request, columns)
    origin = Origin(
        side.files,
        target.columns[0],
        weight=weight and weight.columns[0],
        cluster=cluster and cluster.columns[0],
        further=tuple((role, pick.columns[0]) for role, pick in further.items()),
    )
    slices = tuple(RoleColumns(DATA, (name,)) for name in by)
    roles = ColumnRoles(target, None, None, weight, cluster, slices, tuple(further.items()))
    numeric = set() if words else {name for name in columns if side.is_numeric(name)}
    shown = many("columns", show)
    free = [c for c in side.columns if c not in {*kept, *target.columns, *side.unnamed}]
    ids = () if cluster else tuple(c for c in free if may_be_id(c) and not side.is_list(c))
    extra = [*columns, *shown, *ids, *(cluster.columns if cluster else ())]
    reading = ReadPlan(roles, settings, origin, plan_stage(request, [side], target, False))
    texts = {
        *by,
        *(name for pick in reading.stage.role_columns(numeric=False) for name in pick.columns),
    }
    chunks = list(_chunks(side, reading, extra, numeric - texts))
    if request.frequency_weights:
        settings = replace(settings, weights=None)
    truth = Labelled.of(chunks, settings, origin, quoted(target.columns[0]))
    if len(truth.classes) > MOST_CLASSES:
        raise InputError(
            f"{truth.name} has {len(truth.classes):,} different values, and a baseline takes at "
            f"most {MOST_CLASSES:,} classes.\n"
            f"Name the column of classes as {option('target')}."
        )
    return Dataset(truth, columns, kept, shown, side.unnamed, ids)


def _chunks(
    side: TableInput, reading: ReadPlan, extra: Sequence[str], numeric: set[str]
) -> Iterator[Chunk]:
    own, own_numeric = reading.columns(DATA)
    columns = list(dict.fromkeys([*own, *extra]))
    limit, rows = min(MOST_ROWS, MOST_CELLS // len(columns)), 0.0
    with progress("Reading", 1) as advance:
        for part in side.batches(columns, own_numeric | numeric):
            chunk = reading.chunk({DATA: part}, [(DATA, name) for name in extra])
            counts = chunk.rows.weight if reading.settings.weights == "frequency" else None
            rows += len(chunk.rows) if counts is None else counts.sum()
            if rows > limit:
                raise InputError(
                    f"there are more than {limit:,} rows, the most that a baseline holds in memory "
                    f"with {len(columns):,} columns.\nGive it a random sample of them."
                )
            yield chunk if counts is None else _written_out(chunk, counts.astype(np.intp))
            advance(chunk.share)


def _written_out(chunk: Chunk, counts: Any) -> Chunk:
    """Each line as many times as it counts, since a split must be able to part those rows."""
    chunk = take_chunk(chunk, np.repeat(np.arange(len(counts)), counts))
    return chunk._replace(rows=replace(chunk.rows, weight=None))
