"""Every public function on data in memory, over the time of the nearest job in another library."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import krippendorff
import numpy as np
import pandas as pd
from sklearn import metrics, model_selection
from sklearn.naive_bayes import GaussianNB

import hitmiss as hm
from benchmarks.matrix.data import Shape, table
from benchmarks.matrix.processes import Bench
from benchmarks.timing import duration, print_table, race, ratio

SMALL, LARGE = 1000, 1_000_000
HOLDERS: dict[str, Callable[[Any], Any]] = {
    "pandas": lambda frame: frame.to_pandas(),
    "Polars": lambda frame: frame,
    "NumPy": lambda frame: {name: frame[name].to_numpy() for name in frame.columns},
    "lists": lambda frame: frame.to_dict(as_series=False),
}


@dataclass(frozen=True)
class Job:
    name: str
    shape: Shape
    ours: Callable[[Any], Any]  # of a table in any of the holders
    rival: str
    theirs: Callable[[pd.DataFrame], Any]  # of the table with its labels as 0 and 1
    most_rows: int = LARGE


def _report(rows: pd.DataFrame) -> Any:
    text = metrics.classification_report(rows.label, rows.prediction)
    return text, metrics.roc_auc_score(rows.label, rows.score)


def _curve(rows: pd.DataFrame) -> Any:
    return metrics.precision_recall_curve(rows.label, rows.score)


def _two_areas(rows: pd.DataFrame) -> Any:
    return [metrics.roc_auc_score(rows.label, rows[name]) for name in ("score", "score_1")]


def _grouped(*columns: str) -> Callable[[pd.DataFrame], Any]:
    return lambda rows: [rows.value_counts([name, "label", "prediction"]) for name in columns]


def _alpha(rows: pd.DataFrame) -> Any:
    return krippendorff.alpha(rows.filter(like="judge").T, level_of_measurement="nominal")


def _folds(rows: pd.DataFrame) -> Any:
    scoring = ["f1", "roc_auc"]
    return model_selection.cross_validate(GaussianNB(), *_features(rows), scoring=scoring)


def _features(data: Any) -> tuple[Any, Any]:
    return np.asarray(data["x0"]).reshape(-1, 1), data["label"]


def _scored(scorer: Any, data: Any) -> float:
    X, y = _features(data)
    return scorer(GaussianNB().fit(X, y), X, y)


def _logits(data: Any) -> tuple[Any, Any]:
    score = np.asarray(data["score"])
    return np.log([1 - score, score]).T, (np.asarray(data["label"]) == "spam").astype(int)


def _on(function: Any, *args: Any, **options: Any) -> Callable[[Any], Any]:
    return lambda data: function(*args, data=data, **options)


_PLAIN, _LEARNING = Shape(0), Shape(0, predictions=0, scores=0, features=1)
_BOTH = "`classification_report` and `roc_auc_score`"
JOBS = [
    Job("evaluate", _PLAIN, _on(hm.evaluate), _BOTH, _report),
    Job("Tally", _PLAIN, _on(hm.Tally), _BOTH, _report),
    Job(
        "trainer_metrics", _PLAIN, lambda data: hm.trainer_metrics()(_logits(data)), _BOTH, _report
    ),
    Job("plan", _PLAIN, _on(hm.plan, width={"recall": 0.05}), _BOTH, _report),
    Job("choose_threshold", _PLAIN, _on(hm.choose_threshold), "`precision_recall_curve`", _curve),
    Job(
        "compare",
        Shape(0, predictions=0, scores=2),
        _on(hm.compare, "label", y_score=["score", "score_1"], positive="spam"),
        "two `roc_auc_score`",
        _two_areas,
    ),
    Job(
        "find_errors",
        _PLAIN,
        _on(hm.find_errors),
        "pandas' `nlargest`",
        lambda rows: (rows.label - rows.score).abs().nlargest(20),
    ),
    Job(
        "find_slices",
        Shape(0, features=2),
        _on(hm.find_slices),
        "pandas' counts by each column",
        _grouped("x0", "x1"),
    ),
    Job(
        "monitor",
        Shape(0, days=180),
        _on(hm.monitor, time="time", every="week", reference_until="2026-03-01"),
        _BOTH,
        _report,
    ),
    Job(
        "estimate_rate",
        Shape(0, scores=0, labelled=0.1),
        _on(hm.estimate_rate, sampled="random"),
        "pandas' counts",
        lambda rows: rows.value_counts(dropna=False),
    ),
    Job(
        "agreement",
        Shape(0, predictions=0, scores=0, raters=3),
        _on(hm.agreement, raters="judge_*"),
        "`krippendorff.alpha`",
        _alpha,
    ),
    Job(
        "evaluate_model",
        _LEARNING,
        lambda data: hm.evaluate_model(GaussianNB(), *_features(data), cv=5),
        "`cross_validate`",
        _folds,
        100_000,
    ),
    Job(
        "baseline",
        _LEARNING,
        lambda data: hm.baseline(data, "label", model="naive-bayes"),
        "`cross_validate`",
        _folds,
        100_000,
    ),
    Job(
        "scorer",
        _LEARNING,
        partial(_scored, hm.scorer("roc_auc")),
        "`get_scorer`",
        partial(_scored, metrics.get_scorer("roc_auc")),
    ),
]


def _cells(bench: Bench, job: Job, rows: int) -> list[str]:
    frame = table(replace(job.shape, rows=bench.rows(min(rows, job.most_rows))))
    coded = frame.to_pandas()
    for name in coded.filter(regex="label|prediction|judge"):
        coded[name] = coded[name].map({"ham": 0, "spam": 1})
    calls = {name: partial(job.ours, hold(frame)) for name, hold in HOLDERS.items()}
    timed = race(calls | {"rival": partial(job.theirs, coded)}, bench.rounds, bench.clock)
    theirs = timed["rival"].seconds
    return [duration(theirs), *(ratio(timed[name].seconds, theirs) for name in HOLDERS)]


def _rows(bench: Bench) -> Iterator[list[str]]:
    for job in JOBS:
        if bench.wants(job.name):
            sizes = (_cells(bench, job, rows) for rows in (SMALL, LARGE))
            yield [f"`hm.{job.name}`", job.rival, *map(" / ".join, zip(*sizes, strict=True))]


def _without_rows(bench: Bench) -> Iterator[list[str]]:
    """Functions whose cost does not depend on the rows, against a report on 1,000."""
    report = partial(hm.evaluate, data=table(Shape(SMALL)))
    with tempfile.TemporaryDirectory() as folder:
        report().save(saved := Path(folder, "report.json"))
        calls = {
            "from_counts": partial(hm.from_counts, tp=50, fp=10, fn=5, tn=935),
            "from_matrix": partial(hm.from_matrix, np.arange(100).reshape(10, 10)),
            "load": partial(hm.load, saved),
        }
        for name in filter(bench.wants, calls):
            ours, theirs = race({name: calls[name], "": report}, bench.rounds, bench.clock).values()
            yield [f"`hm.{name}`", duration(ours.seconds), ratio(ours.seconds, theirs.seconds)]


def main(bench: Bench) -> None:
    sizes = f"{SMALL:,} / {bench.rows(LARGE):,} rows"
    print_table([sizes, "rival", "its time", *HOLDERS], _rows(bench))
    print_table(["function", "time", "over a report on 1,000 rows"], _without_rows(bench))
