"""Models that are several runs of one recipe, and how runs are told from shards."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from hitmiss.analysis.comparison.requests import file_names
from hitmiss.analysis.comparison.tables import has_id
from hitmiss.errors import InputError, listed, quoted
from hitmiss.io.inputs import DATA, TableInput
from hitmiss.schema.matching import Ids
from hitmiss.schema.request import Request
from hitmiss.schema.source import open_source
from hitmiss.tally.files import paths_of

MOST_RUNS = 200
_SEED = re.compile(r"seed[\W_]?\d", re.IGNORECASE)
_SHARD = re.compile(r"(?<![a-z])(part|shard|chunk|fold|rank)[\W_]?\d|\d-of-\d", re.IGNORECASE)

Recipes = Mapping[str, tuple[str, ...]]  # each model's runs; a plain model is its only one


def _is_table(value: Any) -> bool:
    return isinstance(value, str | os.PathLike | Mapping) or hasattr(type(value), "columns")


def _file_groups(data: Any) -> dict[str, Any]:
    """The files of a pattern, a folder or a list, by the first step in which their paths differ."""
    if len(files := paths_of(data)) < 2:
        return {}
    whole = [PurePath(os.path.abspath(file)) for file in files]
    root, groups = os.path.commonpath(whole), defaultdict(list)
    for file, path in zip(files, whole, strict=True):
        groups[path.relative_to(root).parts[0]].append(file)
    alone = all(str(path.parent) == root for path in whole)
    names = file_names(files) if alone else list(groups)
    return {
        name: own if own[1:] else own[0] for name, own in zip(names, groups.values(), strict=True)
    }


def _hold_the_same_rows(request: Request, tables: Sequence[Any]) -> bool:
    """Whether two tables share most ids or, without ids, start with the same varied truth."""
    inputs = [TableInput.open(DATA, table, request.file) for table in tables]
    if request.id is not None or all(map(has_id, inputs)):
        key = request.id or "id"
        one, other = (Ids.read(table, key).keys[:, 0] for table in inputs)
        return bool(len(one) and np.isin(one, other).mean() > 0.5)
    sources = (open_source(replace(request, data=table, by=None)) for table in tables)
    first, second = (next(source.chunks()).rows.truth for source in sources)
    size = min(len(first.codes), len(second.codes))
    codes = second.translate({value: code for code, value in enumerate(first.values)})[:size]
    return bool((codes == first.codes[:size]).all()) and len(np.unique(codes)) > 1


def _file_runs(request: Request, stated: bool | None) -> dict[str, Any]:
    """A model's tables by run. Empty if it has one table, perhaps in shards."""
    if isinstance(data := request.data, Mapping):
        return dict(data) if all(map(_is_table, data.values())) else {}
    try:
        groups = {} if stated is False else _file_groups(data)
        if stated or not groups or all(map(_SEED.search, groups)):
            return groups
        if any(map(_SHARD.search, groups)):
            return {}
        return groups if _hold_the_same_rows(request, [*groups.values()][:2]) else {}
    except (InputError, StopIteration):  # a shard need not stand alone; the whole is read next
        return {}


def _runs(name: str, request: Request, tables: Mapping[str, Any]) -> dict[str, Request]:
    given = {"data": tables or None, "pred": request.pred, "score": request.score}
    nested = {key: own for key, own in given.items() if isinstance(own, Mapping)}
    if not nested:
        return {name: request}
    runs, *others = nested.values()
    if not runs:
        raise InputError(f"{quoted(name)} has no runs.\nGive at least one.")
    if any(other.keys() != runs.keys() for other in others) or len({*map(str, runs)}) < len(runs):
        found = " and then ".join(listed(map(str, own)) for own in nested.values())
        raise InputError(
            f"the runs of {quoted(name)} are called {found}.\n"
            "Give each run one name, the same for its table, predictions and scores."
        )
    return {
        f"{name}/{run}": replace(request, **{key: own[run] for key, own in nested.items()})
        for run in runs
    }


def with_runs(
    requests: Mapping[str, Request], own_files: bool, stated: bool | None
) -> tuple[dict[str, Request], Recipes]:
    """A request for each run, as MODEL/RUN. `stated` says whether several files are runs."""
    recipes = {
        name: _runs(name, request, _file_runs(request, stated) if own_files else {})
        for name, request in requests.items()
    }
    every = {run: request for own in recipes.values() for run, request in own.items()}
    if len(every) < sum(map(len, recipes.values())):
        raise InputError("a model has the name of another's run.\nRename it.")
    if len(every) > MOST_RUNS:
        raise InputError(
            f"there are {len(every):,} runs, and a comparison takes {MOST_RUNS}.\n"
            "Compare fewer at a time."
        )
    if stated and every.keys() == recipes.keys():
        raise InputError(
            "no model has several runs.\nGive each a pattern of files in quotes, as in 'old/*.csv'."
        )
    return every, {name: tuple(own) for name, own in recipes.items()}


def check_run_names(requests: Mapping[str, Request], labels: Sequence[str]) -> None:
    """Scores that are keyed by the classes are more likely one run's columns."""
    for name, request in requests.items():
        if isinstance(request.score, Mapping) and {*map(str, request.score)} == {*labels}:
            raise InputError(
                f"the runs of {quoted(name)} have the names of the classes, {listed(labels)}.\n"
                "Give one run's scores as a frame or a matrix, or name the runs like 'seed0'."
            )
