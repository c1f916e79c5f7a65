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
# A physical plan that only picks columns, from the user's cache or from files of columns. A call
# has brackets, or hides among "more fields".
_STORED = re.compile(
    r"""==\ Physical\ Plan\ ==\n
    (?:[ +*()\d-]*
      (?:AdaptiveSparkPlan\ .*|ColumnarToRow
        |Project\ (?!.*more\ field)(?:unwrap_udt\([^()\n]*\)|[^()\n])*+)\n)*
    [ +*()\d-]*(?:FileScan\ (?:parquet|orc)|InMemoryTableScan|Scan\ In-memory\ table)\ """,
    re.VERBOSE,
)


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
    """The same rows. Those that are stored already are not copied, so few columns are read."""
    from pyspark.errors import PySparkException
    from pyspark.sql.functions import lit

    session, view = frame.sparkSession, f"hitmiss_{uuid4().hex}"
    # Spark finds a cache by its plan. The view pins that, where Connect would seed `rand()` anew
    # for each request. The further column makes it no plan of the user's, whose cache would go too.
    frame.withColumn(view, lit(view)).createTempView(view)
    try:
        query = f"SELECT * EXCEPT ({view}) FROM {view}"
        if not _STORED.match(session.sql(f"EXPLAIN {query}").first()[0]):
            with suppress(PySparkException):  # some platforms allow no cache
                _cache(session, view)
        yield session.table(view).drop(view)
    finally:
        session.catalog.dropTempView(view)  # and its cache
