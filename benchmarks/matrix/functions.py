"""Every function of `hitmiss.metrics`, weighted and not, as its speed-up on other libraries."""

import gc
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from benchmarks.matrix.function_jobs import FORMS, JOBS, MATRICES, SKLEARN, Job
from benchmarks.matrix.headlines import short
from benchmarks.matrix.processes import Bench
from benchmarks.timing import check_agreement, figure, print_table, race
from hitmiss import metrics

SIZES = 1000, 100_000, 10_000_000
ON_SKLEARN, ON_PEERS = 10, 2  # the targets
SLOW = 1.5  # seconds; if scikit-learn would take longer, a job gets a tenth of the rows
TOO_SLOW = 4.0  # and if it would then take longer than this, none
TURN, SHARE = 0.01, 0.1  # seconds; a rival that has had its share gets no further turn
LEGEND = (
    "Each cell is the speed-up on scikit-learn, then on the fastest of rapidstats (r), scors (s), "
    f"PyCM (P) and torchmetrics (t). Bold misses its target: {ON_SKLEARN} and {ON_PEERS}. Where "
    "scikit-learn would take seconds, or the input is a matrix, a cell has the rows in brackets, "
    "or is empty."
)


def _flat(value: Any) -> np.ndarray:
    """All the numbers of a result, in order."""
    parts = list(value.values()) if isinstance(value, dict) else value
    if isinstance(parts, (list, tuple)):
        return np.concatenate([_flat(part) for part in parts])
    return np.asarray(parts, np.float64).ravel()


def _seconds(bench: Bench, job: Job, calls: dict[str, Any]) -> dict[str, float]:
    timed = race(calls, bench.rounds, bench.clock, TURN, SHARE)
    ours, *rivals = timed
    for rival in rivals:
        values = {key: _flat(timed[key].value) for key in (ours, rival)}
        # torchmetrics works in float32.
        check_agreement(job.title, values, 1e-5 if rival == "torchmetrics" else 1e-9)
    return {key: run.seconds for key, run in timed.items()}


def _cell(seconds: dict[str, float]) -> str:
    def speed_up(rival: str, target: float, mark: str = "") -> str:
        times = seconds[rival] / seconds["hitmiss"]
        return ("{}" if times >= target else "**{}**").format(figure(times) + mark)

    peers = sorted(seconds.keys() - {"hitmiss", SKLEARN}, key=seconds.__getitem__)
    best = [speed_up(peer, ON_PEERS, peer[0]) for peer in peers[:1]]
    return " ".join([speed_up(SKLEARN, ON_SKLEARN), *best])


def _cells(bench: Bench, job: Job, make: Any, weighted: bool) -> Iterator[str]:
    seconds: dict[str, float] = {}
    last = 0
    for size in map(bench.rows, SIZES):
        rows, large = size, size > SIZES[1]
        # The smallest size shows only the cost of a call, unless that has a loop over the rows.
        each_row = (
            seconds[SKLEARN] / last if last > SIZES[0] or seconds.get(SKLEARN, 0) > 0.3 else 0
        )
        if each_row * rows > SLOW or (large and job.form in MATRICES):
            rows //= 10
        if each_row * rows > TOO_SLOW or (weighted and not job.weighs):
            yield ""
            continue
        calls = job.calls(make(job.form, rows), _weights(rows) if weighted else None)
        if large:  # a peer that was far behind cannot be the fastest now
            best = min(time for key, time in seconds.items() if key != "hitmiss")
            behind = {key for key, time in seconds.items() if time > 2 * best}
            calls = {k: call for k, call in calls.items() if k not in behind - {"hitmiss", SKLEARN}}
        seconds, last = _seconds(bench, job, calls), rows
        yield _cell(seconds) + f" ({short(rows)})" * (rows < size)


@cache
def _weights(rows: int) -> np.ndarray:
    return np.random.default_rng(2).random(rows)


def _rows(bench: Bench) -> Iterator[list[str]]:
    make = cache(lambda form, rows: FORMS[form](rows))
    for job in JOBS:
        if bench.wants(job.title):
            yield [job.title, *_cells(bench, job, make, False), *_cells(bench, job, make, True)]


def main(bench: Bench) -> None:
    untimed = {*metrics.__all__} - {"UndefinedMetricWarning", *(job.name for job in JOBS)}
    if untimed:
        raise SystemExit(f"There is no job for {sorted(untimed)}.")
    sizes = [short(bench.rows(size)) for size in SIZES]
    gc.freeze()  # or the collection before each turn would walk through all of PyTorch
    with warnings.catch_warnings(action="ignore"):
        print_table(["function", *sizes, *(f"weighted, {size}" for size in sizes)], _rows(bench))
    print(LEGEND, end="\n\n")
