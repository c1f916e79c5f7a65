"""Time rivals in turn, check that they agree, and lay the ratios out as Markdown."""

import gc
import os
import platform
import time
import tracemalloc
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

Call = Callable[[], Any]

TURN = 0.3  # seconds
SHARE = 10.0


@dataclass(frozen=True)
class Timed:
    seconds: float  # the best of the runs
    value: Any


def race(
    calls: Mapping[str, Call],
    rounds: int = 3,
    clock: Callable[[], float] = time.perf_counter,
    turn: float = TURN,
    share: float = SHARE,
) -> dict[str, Timed]:
    """Each call's best time. They take turns, so that a busy spell slows them all alike.

    A quick call is repeated to fill its turn, and a slow one sits out once it has had its share.
    """
    best: dict[str, Timed] = {}
    spent = dict.fromkeys(calls, 0.0)
    for _ in range(rounds):
        for name, call in calls.items():
            if spent[name] >= share:
                continue
            gc.collect()
            until = clock() + turn
            while True:
                start = clock()
                value = call()
                end = clock()
                spent[name] += end - start
                if name not in best or end - start < best[name].seconds:
                    best[name] = Timed(end - start, value)
                if end >= until:
                    break
    return best


def check_agreement(job: str, values: Mapping[str, Any], tolerance: float = 1e-9) -> None:
    """Stop unless every value is the first one: a time for another answer means nothing."""
    (first, expected), *rest = values.items()
    for name, value in rest:
        alike = np.shape(value) == np.shape(expected)
        if not (alike and np.allclose(value, expected, rtol=tolerance, atol=tolerance)):
            raise SystemExit(f"{job}: {name} gives {value}, and {first} gives {expected}")


def peak_megabytes(call: Call) -> float:
    """The most that Python and NumPy allocate at once during a call, beyond its input."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}" if number < 1 else f"{number:.1f}"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{figure(seconds * scale)} {unit}"


def ratio(top: float, bottom: float) -> str:
    return f"{figure(top / bottom)}x"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A Markdown table, each row shown as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def machine(packages: Iterable[str]) -> str:
    """The hardware and the versions that figures were measured on."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    return (
        f"{models[0] if models else platform.machine()}, {os.cpu_count()} cores, "
        f"{platform.system()}, Python {platform.python_version()}, {versions}."
    )
