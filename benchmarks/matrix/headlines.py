"""The headline jobs of `hitmiss.metrics`, the kinds of input that it reads, and its memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pycm
import rapidstats
import scors
from sklearn import metrics as sklearn

import hitmiss as hm
from benchmarks import timing
from benchmarks.matrix.function_jobs import SKLEARN, labels, scores
from benchmarks.matrix.processes import Bench
from benchmarks.timing import Call
from hitmiss import metrics
from hitmiss.counting.blocks import threads

PACKAGES = ("numpy", "scikit-learn", "rapidstats", "scors", "pycm")
ROWS = 10_000_000


@dataclass(frozen=True)
class Job:
    title: str
    calls: Mapping[str, Call]  # hitmiss first
    floor: Mapping[str, Call] = field(default_factory=dict)  # work that no method can avoid
    targets: Mapping[str, float] = field(default_factory=dict)  # the least speed-up on a rival
    tolerance: float = 1e-9


def both(name: str, *args: Any, **options: Any) -> dict[str, Call]:
    """The same call here and in scikit-learn."""
    modules = {"hitmiss": metrics, SKLEARN: sklearn}
    return {
        key: partial(getattr(module, name), *args, **options) for key, module in modules.items()
    }


def categorical(codes: np.ndarray) -> pd.Series:
    names = [f"class {code}" for code in range(codes.max() + 1)]
    return pd.Series(pd.Categorical.from_codes(codes, names))


def short(rows: int) -> str:
    return f"{rows / 1e6:g}M" if rows >= 1e6 else f"{rows:,}"


def reading(*columns: np.ndarray) -> dict[str, Call]:
    return {"reading": lambda: [column.max() for column in columns]}


def sorting(values: np.ndarray) -> dict[str, Call]:
    copy = values.copy()  # reused, since the cost of fresh pages would raise the floor

    def sort() -> None:
        copy[:] = values
        copy.sort()

    return {"one sort": sort}


def rapid_f1(truth: np.ndarray, pred: np.ndarray) -> dict[str, Call]:
    return {"rapidstats": lambda: rapidstats.metrics.confusion_matrix(truth, pred).fbeta}


def main_jobs(rows: int) -> Iterator[Job]:
    size, tenth = short(rows), short(rows // 10)
    truth, pred = labels(rows, 2)
    calls = both("f1_score", truth, pred) | rapid_f1(truth, pred)
    yield Job(
        f"binary F1, {size} int64 rows", calls, reading(truth, pred), {SKLEARN: 60, "rapidstats": 4}
    )

    many = labels(rows, 100)
    calls = both("f1_score", *many, average="macro")
    yield Job(f"macro F1, 100 classes, {size} rows", calls, reading(*many), {SKLEARN: 60})

    _, score = scores(rows)
    calls = both("roc_auc_score", truth, score) | {
        "rapidstats": lambda: rapidstats.metrics.roc_auc(truth, score),
        "scors": lambda: scors.roc_auc(truth, score),
    }
    floor = sorting(score)
    yield Job(f"ROC AUC, {size} float64 scores", calls, floor, {SKLEARN: 20, "rapidstats": 4})

    text = [[f"class {code}" for code in side.tolist()] for side in labels(rows // 10, 10)]
    reports = both("classification_report", *text, output_dict=True)
    calls = {
        key: lambda call=call: call()["macro avg"]["f1-score"] for key, call in reports.items()
    }
    calls["PyCM"] = lambda: pycm.ConfusionMatrix(*text).F1_Macro
    floor = {"hashing": lambda: [set(side) for side in text]}
    yield Job(
        f"`classification_report`, {tenth} Python strings", calls, floor, {SKLEARN: 25, "PyCM": 1}
    )

    few = labels(1000, 2)
    calls = both("f1_score", *few) | rapid_f1(*few)
    yield Job("`f1_score`, 1,000 rows", calls, reading(*few), {SKLEARN: 25})

    some = labels(rows // 10, 2)
    bootstrap = rapidstats.Bootstrap(1000, seed=0)

    def evaluate() -> tuple[float, float, float]:
        f1 = hm.evaluate(*some).to_dict()["metrics"]["f1"]
        return f1["low"], f1["value"], f1["high"]

    calls = {"hitmiss": evaluate, "rapidstats": lambda: bootstrap.confusion_matrix(*some).fbeta}
    # A bootstrap's limits are random: they agree to a fraction of the interval's width.
    noise = 0.1 / (rows / 10) ** 0.5
    title = f"`hm.evaluate`, {tenth} labels, against a 1,000-resample bootstrap"
    yield Job(title, calls, reading(*some), {"rapidstats": 300}, noise)


def input_jobs(rows: int) -> Iterator[Job]:
    (truth, pred), (_, score), many = labels(rows, 2), scores(rows), labels(rows, 10)
    macro = {"average": "macro"}
    for title, calls in {
        "ROC AUC, float32": both("roc_auc_score", truth, score.astype(np.float32)),
        "binary F1, float32": both("f1_score", truth.astype(np.float32), pred.astype(np.float32)),
        "binary F1, bool": both("f1_score", truth == 1, pred == 1)
        | rapid_f1(truth == 1, pred == 1),
        "macro F1, pandas categorical": both("f1_score", *map(categorical, many), **macro),
        "macro F1, lists of int": both("f1_score", *(side.tolist() for side in many), **macro),
    }.items():
        yield Job(f"{title}, {short(rows)} rows", calls)


def memory_jobs(rows: int) -> Iterator[Job]:
    size = short(rows)
    yield Job(f"binary F1, {size} rows", both("f1_score", *labels(rows, 2)))
    for classes in (100, 5000):
        calls = both("f1_score", *labels(rows, classes), average="macro")
        yield Job(f"macro F1, {classes:,} classes, {size} rows", calls)
    yield Job(
        f"confusion matrix, 100 classes, {size} rows", both("confusion_matrix", *labels(rows, 100))
    )
    many = labels(rows // 100, 5000)
    for name in ("matthews_corrcoef", "cohen_kappa_score", "balanced_accuracy_score"):
        yield Job(f"`{name}`, 5,000 classes, {short(rows // 100)} rows", both(name, *many))
    yield Job(f"ROC AUC, {size} rows", both("roc_auc_score", *scores(rows)))


def speed_row(job: Job, bench: Bench) -> list[str]:
    timed = timing.race({**job.calls, **job.floor}, bench.rounds, bench.clock)
    timing.check_agreement(job.title, {key: timed[key].value for key in job.calls}, job.tolerance)
    seconds = {key: run.seconds for key, run in timed.items()}
    ours = seconds["hitmiss"]
    peers = sorted(job.calls.keys() - {"hitmiss", SKLEARN}, key=seconds.__getitem__)

    def speed_up(rival: str, name: str = "") -> str:
        text = timing.ratio(seconds[rival], ours) + name
        if (target := job.targets.get(rival)) is None:
            return text
        return f"{text} ({'target' if seconds[rival] >= target * ours else 'misses'} {target}x)"

    return [
        job.title,
        timing.duration(ours),
        speed_up(SKLEARN) if SKLEARN in seconds else "",
        ", ".join(speed_up(peer, f" {peer}") for peer in peers),
        ", ".join(f"{timing.ratio(ours, seconds[floor])} {floor}" for floor in job.floor),
    ]


def memory_row(job: Job) -> list[str]:
    peaks = (timing.peak_megabytes(call) for call in job.calls.values())
    return [job.title, *(f"{timing.figure(peak)} MB" for peak in peaks)]


def main(bench: Bench) -> None:
    def chosen(jobs: Iterator[Job]) -> Iterator[Job]:
        return (job for job in jobs if bench.wants(job.title))

    rows = bench.rows(ROWS)
    header = ["job", "hitmiss", "speed-up on scikit-learn", "on other peers", "time over the floor"]
    for jobs in (main_jobs(rows), input_jobs(rows // 10)):
        timing.print_table(header, (speed_row(job, bench) for job in chosen(jobs)))
    header = ["peak memory beyond the input", "hitmiss", SKLEARN]
    timing.print_table(header, map(memory_row, chosen(memory_jobs(rows))))
    print(timing.machine(PACKAGES), f"Threads for hitmiss: {threads()}.", end="\n\n")
