"""Which engine holds the rows. Each is known by its looks, without an import."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from hitmiss.advice import keyword
from hitmiss.engines import local
from hitmiss.engines.accumulator import Start, Total, open_sources
from hitmiss.errors import InputError
from hitmiss.options import ROLES
from hitmiss.schema.request import Request


def _is_spread(data: Any) -> bool:
    kind = type(data)
    on_dask = hasattr(kind, "to_delayed") and hasattr(kind, "merge")
    return on_dask or hasattr(kind, "mapInArrow") or hasattr(kind, "to_spark")


def is_remote(requests: Mapping[str, Request], scheduler: str | None = None) -> bool:
    """Whether workers read the rows."""
    for request in requests.values():
        for role in ROLES:
            given = type(getattr(request, role))
            if hasattr(given, "to_delayed") or hasattr(given, "mapInArrow"):
                raise InputError(
                    f"{keyword(role)} is a Dask or Spark collection, whose rows would all have to "
                    "come to this machine.\nPass the DataFrame as data, and name its columns."
                )
    return scheduler is not None or any(_is_spread(r.data) for r in requests.values())


@dataclass(frozen=True)
class Passes:
    """Passes over the same rows, wherever they are."""

    engine: Callable[[Start[Any]], Any]
    partitioned: bool = False  # the rows are those of a Dask or Spark frame

    def run(self, start: Start[Total]) -> Total:
        return cast(Total, self.engine(start))


@contextmanager
def open_passes(requests: Mapping[str, Request], scheduler: str | None = None) -> Iterator[Passes]:
    """Over the rows of each named model. A lone model is named "".

    With `scheduler`, the address of a Dask cluster, its workers read the files.
    """
    if not is_remote(requests, scheduler):
        sources = open_sources(requests)  # once for all passes, since a pipe cannot be opened again
        yield Passes(lambda start: local.run(sources, start(sources)))
        return
    from hitmiss.engines import dask, spark

    data = _shared_data(requests)
    if scheduler is not None:
        yield Passes(partial(dask.run_files, data, requests, address=scheduler))
    elif hasattr(type(data), "mapInArrow"):
        with spark.opened(data, requests) as run:
            yield Passes(run, partitioned=True)
    else:
        yield Passes(partial(dask.run, data, requests), partitioned=True)


def accumulate(
    requests: Mapping[str, Request], start: Start[Total], scheduler: str | None = None
) -> Total:
    """A single pass."""
    with open_passes(requests, scheduler) as passes:
        return passes.run(start)


def _shared_data(requests: Mapping[str, Request]) -> Any:
    data, *others = (request.data for request in requests.values())
    if any(other is not data for other in others):
        raise InputError(
            "the models are in separate tables, whose rows cannot be paired over a cluster.\n"
            "Join them with the engine first, and name each model's column."
        )
    if hasattr(type(data), "to_spark"):
        raise InputError("the data is a pandas-on-Spark frame.\nPass data.to_spark() instead.")
    return data
