"""Work on long arrays in pieces that stay in the processor's cache, on a few threads."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from typing import TypeVar

import numpy as np

from hitmiss.formulas.arrays import Floats, dot

BLOCK = 1 << 16
SMALL_BLOCK = 1 << 14  # for a formula with many temporaries, which the allocator then recycles
THREADED_ROWS = 1 << 20  # below this, starting a thread costs more than it saves
PARTS = 4

Job = TypeVar("Job")
Result = TypeVar("Result")


def blocks(rows: int | range, size: int = BLOCK) -> Iterator[slice]:
    span = range(rows) if isinstance(rows, int) else rows
    return (slice(start, min(start + size, span.stop)) for start in span[::size])


def row_blocks(shape: tuple[int, ...], size: int = BLOCK) -> Iterator[slice]:
    """Blocks of a matrix's rows, each with about as many entries as a block of a vector."""
    width = shape[1] if len(shape) > 1 else 1
    return blocks(shape[0], max(size // max(width, 1), 1))


def by_block(formula: Callable[[slice], Floats], rows: int) -> Floats:
    """What `formula` gives for each block of rows, end to end along the last axis."""
    if rows <= SMALL_BLOCK:
        return formula(slice(0, SMALL_BLOCK))
    whole = np.empty((*formula(slice(0, 1)).shape[:-1], rows))

    def fill(block: slice) -> None:
        whole[..., block] = formula(block)

    each_block(fill, rows)
    return whole


def weighted_sum(formula: Callable[[slice], Floats], weight: Floats) -> float:
    """Of what `formula` gives for each block of rows."""
    return float(sum(each_block(lambda at: dot(formula(at), weight[at]), len(weight))))


def threads() -> int:
    """How many threads to use: the cores that this process may run on, or `OMP_NUM_THREADS`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return max(1, min(cores or 1, int(asked) if asked.isdecimal() else PARTS, PARTS))


def each(work: Callable[[Job], Result], jobs: Sequence[Job], rows: int) -> list[Result]:
    """`work` on every job. No thread outlives the call, so a later fork has none to lose."""
    if rows < THREADED_ROWS or (workers := min(threads(), len(jobs))) < 2:
        return [work(job) for job in jobs]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers) as pool:
        contexts = [copy_context() for _ in jobs]  # so a job runs as it would on this thread
        return list(pool.map(lambda context, job: context.run(work, job), contexts, jobs))


def each_block(work: Callable[[slice], Result], rows: int) -> list[Result]:
    """`work` on every block of rows. The results are in order, whatever the threads."""
    if rows < THREADED_ROWS:
        return [*map(work, blocks(rows, SMALL_BLOCK))]
    # Larger blocks, since threads take turns between one step of NumPy and the next.
    done = in_parts(lambda part: [*map(work, blocks(part, BLOCK))], rows)
    return [result for part in done for result in part]


def in_parts(work: Callable[[range], Result], rows: int) -> list[Result]:
    """`work` on consecutive parts of the rows.

    The cuts do not depend on the number of threads, so neither does the rounding of a sum.
    """
    if rows < THREADED_ROWS:
        return [work(range(rows))]
    parts = [range(rows * part // PARTS, rows * (part + 1) // PARTS) for part in range(PARTS)]
    return each(work, parts, rows)
