"""A Spark frame's rows, computed once however often they are read.

The columns are settled before any row is counted, and some commands count twice. A plan may be
costly, or give other rows each time, so its rows are kept on the executors' disks meanwhile.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any
from uuid import uuid4

# Without this, a cached join has 200 partitions however few its rows, and each starts a task.
COALESCE = "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning"
_SETTING = Lock()
_STEP = re.compile(r"[ +*()\d-]*(.*)")  # without the drawing of the tree
_SCANS = ("FileScan parquet ", "FileScan orc ", "InMemoryTableScan ", "Scan In-memory table ")
_PICKS = ("Project ", "Filter ", "ColumnarToRow", "AdaptiveSparkPlan ")
_PLAIN = re.compile(r"\b(?:isnull|isnotnull|cast|unwrap_udt)\(")
_CALL = re.compile(r"[^\s(\[]\(|more field")  # a long list is cut short, and may hide one
_CLOCK = re.compile(r"\b(?:current_\w+|now|curdate|localtimestamp)\(")


def _is_stored(explained: str) -> bool:
    """Whether a plan only picks rows and columns, from a cache or from files of columns.

    Reading those again gives the same rows, and costs less than a copy of every column.
    """
    logical, _, physical = explained.partition("== Physical Plan ==\n")
    for step in _STEP.findall(physical):
        if step.startswith(_SCANS):
            return not _CLOCK.search(logical)  # the physical plan has the time as a constant
        if step and (not step.startswith(_PICKS) or _CALL.search(_PLAIN.sub("(", step))):
            break
    return False


def _cache(session: Any, view: str) -> None:
    """On disk, where it pushes nothing of the user's out of memory."""
    from pyspark import StorageLevel

    with _SETTING:
        before = session.conf.get(COALESCE, None)
        session.conf.set(COALESCE, before or "true")
        try:
            session.catalog.cacheTable(view, StorageLevel.DISK_ONLY)
        finally:
            if before is None:
                session.conf.unset(COALESCE)


@contextmanager
def snapshot(frame: Any) -> Iterator[Any]:
    """The frame's rows, which stay the same until the block ends."""
    from pyspark.errors import PySparkException
    from pyspark.sql.functions import lit

    session, view = frame.sparkSession, f"hitmiss_{uuid4().hex}"
    # Spark finds a cache by its plan. The view pins that, where Connect would seed `rand()` anew
    # for each request. The further column makes it no plan of the user's, whose cache would go too.
    frame.withColumn(view, lit(view)).createTempView(view)
    try:
        query = f"EXPLAIN EXTENDED SELECT * EXCEPT ({view}) FROM {view}"
        if not _is_stored(session.sql(query).first()[0]):
            with suppress(PySparkException):  # some platforms allow no cache
                _cache(session, view)
        yield session.table(view).drop(view)
    finally:
        session.catalog.dropTempView(view)  # and its cache
