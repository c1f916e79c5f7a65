"""Work on long arrays in pieces that stay in the processor's cache, on a few threads."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from hitmiss.formulas.arrays import Floats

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
    first = formula(slice(0, SMALL_BLOCK))
    if rows <= SMALL_BLOCK:
        return first
    whole = np.empty((*first.shape[:-1], rows))
    whole[..., :SMALL_BLOCK] = first
    for block in blocks(range(SMALL_BLOCK, rows), SMALL_BLOCK):
        whole[..., block] = formula(block)
    return whole


def weighted_sum(formula: Callable[[slice], Floats], weight: Floats) -> float:
    """Of what `formula` gives for each block of rows."""
    parts = blocks(len(weight), SMALL_BLOCK)
    return float(sum(np.einsum("i,i->", formula(block), weight[block]) for block in parts))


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
        return list(pool.map(work, jobs))


def in_parts(work: Callable[[range], Result], rows: int) -> list[Result]:
    """`work` on consecutive parts of the rows.

    The cuts do not depend on the number of threads, so neither does the rounding of a sum.
    """
    if rows < THREADED_ROWS:
        return [work(range(rows))]
    parts = [range(rows * part // PARTS, rows * (part + 1) // PARTS) for part in range(PARTS)]
    return each(work, parts, rows)
