"""A pass on Spark: `mapInArrow` reads each partition, and shuffles add the results as a tree."""

import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial
from itertools import groupby
from typing import Any

import pyarrow as pa

from hitmiss.engines import partitions
from hitmiss.engines.accumulator import Start, Total
from hitmiss.engines.partitions import Job, Samples, settled
from hitmiss.engines.snapshot import snapshot
from hitmiss.errors import InputError, ResourceError
from hitmiss.io.table import HEAD_ROWS
from hitmiss.schema.names import is_score
from hitmiss.schema.request import Request
from hitmiss.schema.survey import Survey

# A task's result travels as rows of pieces, since the JVM copies each row whole, several times.
SCHEMA = "task long, piece long, content binary"
PIECE_BYTES = 1 << 22
BATCH_ROWS = 1 << 18  # Spark's own batches of 10,000 rows are too small to count at full speed
BATCH_BYTES = 1 << 25
FAN_IN = 16  # more than on Dask: a task reads its tallies one by one, and each level is a shuffle

Batches = Iterator[pa.RecordBatch]


def _task_number() -> int:
    from pyspark import TaskContext

    return int(TaskContext.get().partitionId())


def _packed(task: int, result: object) -> Batches:
    content = pickle.dumps(result)
    for piece, start in enumerate(range(0, len(content), PIECE_BYTES)):
        cut = content[start : start + PIECE_BYTES]
        yield pa.record_batch({"task": [task], "piece": [piece], "content": [cut]})


def _unpacked(rows: Iterable[Any]) -> Iterator[Any]:
    """The results of this job's own tasks, from their pieces in order."""
    for _, pieces in groupby(rows, lambda row: row["task"]):
        yield pickle.loads(b"".join(row["content"] for row in pieces))


def _tables(batches: Batches) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) >= BATCH_ROWS or sum(b.nbytes for b in held) >= BATCH_BYTES:
            yield pa.Table.from_batches(held)
            held = []
    if held:
        yield pa.Table.from_batches(held)


def _plan(
    requests: Mapping[str, Request], start: Start[Any], samples: Samples, batches: Batches
) -> Batches:
    if held := list(batches):
        found = partitions.plan(pa.Table.from_batches(held), requests, start, samples)
        yield from _packed(_task_number(), found)


def _each(task: Callable[[Iterator[pa.Table]], object], batches: Batches) -> Batches:
    result = task(_tables(batches))
    for _ in batches:  # after bad input: Spark takes unread rows for a failure
        pass
    yield from _packed(_task_number(), result)


def _add(job: Job[Any], fan_in: int, batches: Batches) -> Batches:
    """Only neighbours are added, so that the rows keep their order."""
    rows = (row for batch in batches for row in batch.to_pylist())
    for group, own in groupby(rows, lambda row: row["task"] // fan_in):
        yield from _packed(group, partitions.add(_unpacked(own), job))


def _column(name: str) -> Any:
    from pyspark.sql.functions import col

    return col("`" + name.replace("`", "``") + "`")


def _renamed(task: Callable[[Batches], Batches], names: list[str], batches: Batches) -> Batches:
    return task(batch.rename_columns(names) for batch in batches)


def _mapped(frame: Any, task: Callable[[Batches], Batches]) -> Any:
    """`mapInArrow` takes a dot in a name for a path, so columns travel under their numbers."""
    numbered = frame.toDF(*(f"c{number}" for number in range(len(frame.columns))))
    return numbered.mapInArrow(partial(_renamed, task, frame.columns), SCHEMA)


def _named_apart(frame: Any) -> Any:
    """Spark cannot pick a column whose name another has, in any case, as after a join."""
    uses = Counter(name.lower() for name in frame.columns)
    names = (
        name if uses[name.lower()] == 1 else f"{name} (column {number})"
        for number, name in enumerate(frame.columns, 1)
    )
    return frame.toDF(*names) if len(uses) < len(frame.columns) else frame


def _readable(frame: Any, requests: Iterable[Request]) -> Any:
    """With MLlib's vectors of scores as structs, and without its others, such as the features."""
    from pyspark.sql.functions import unwrap_udt
    from pyspark.sql.types import UserDefinedType

    named = [
        n for r in requests for n in ([r.score] if isinstance(r.score, str) else r.score or ())
    ]
    frame, columns = _named_apart(frame), []
    for field in frame.schema:
        name = field.name
        if not isinstance(field.dataType, UserDefinedType):
            columns.append(_column(name))
        elif field.dataType.simpleString() == "vector" and (
            is_score(name) or any(name == given or fnmatchcase(name, given) for given in named)
        ):
            columns.append(unwrap_udt(_column(name)).alias(name))
    return frame.select(columns)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """For faults of the cluster. What the frame's own plan raises stays as Spark gives it."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError):  # it may quote any text
            raise
        if missing := re.search(r"No module named 'hitmiss[\w.]*'", str(error)):
            raise InputError(
                f"a worker failed: {missing[0]}.\nInstall this version of hitmiss on each."
            ) from None
        if "Python worker exited unexpectedly" in str(error):
            raise ResourceError(
                "a task took down its Python worker on Spark, which often means that it ran out "
                "of memory.\nRead the executors' logs. Raise spark.executor.memoryOverhead, or "
                "make the partitions smaller."
            ) from error
        raise


@contextmanager
def opened(frame: Any, requests: Mapping[str, Request]) -> Iterator[Callable[[Start[Any]], Any]]:
    """Makes passes over a PySpark DataFrame in its own session, which evaluates its plan once."""
    if frame.isStreaming:
        raise InputError(
            "the data is a stream, which has no end.\n"
            "Make a Tally of each batch in foreachBatch, and add them up."
        )
    requests = {name: partitions.remote(request) for name, request in requests.items()}
    with _plain_errors(), snapshot(_readable(frame, requests.values())) as rows:
        yield partial(_run, rows, requests)


def _run(frame: Any, requests: Mapping[str, Request], start: Start[Total]) -> Total:
    from pyspark.sql import functions

    samples: Samples = {}

    def planned() -> Any:
        head = _mapped(frame.limit(HEAD_ROWS), partial(_plan, requests, start, samples))
        return settled(next(_unpacked(head.collect()), None))

    found = planned()
    # This reads no column.
    numbers = frame.select(functions.spark_partition_id().alias("task"))
    tasks = 1 + (numbers.agg(functions.max("task")).first()[0] or 0)
    while isinstance(found, Survey):
        draw = partial(_each, partial(partitions.sample, survey=found, partitions=tasks))
        samples = {**samples, found: list(_unpacked(_mapped(frame, draw).collect()))}
        found = planned()
    job: Job[Total] = found
    frame = frame.select([_column(name) for name in job.needed(frame.columns)])
    read = partial(_each, lambda tables: partitions.read_frames(tables, _task_number(), job))
    results = _mapped(frame, read)
    # The last level too is a shuffle, so that the driver takes a single result.
    while tasks > 1:
        tasks = -(-tasks // FAN_IN)
        results = results.repartition(tasks, functions.floor(functions.col("task") / FAN_IN))
        results = results.sortWithinPartitions("task", "piece")
        results = results.mapInArrow(partial(_add, job, FAN_IN), SCHEMA)
    return job.finish(partitions.add(_unpacked(results.collect()), job))
