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
from sklearn.linear_model import LogisticRegression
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


def _folds(rows: pd.DataFrame, model: Any = None) -> Any:
    scoring = ["f1", "roc_auc"]
    return model_selection.cross_validate(model or GaussianNB(), *_features(rows), scoring=scoring)


def _both_folds(rows: pd.DataFrame) -> Any:
    return [_folds(rows, model) for model in _LEARNERS.values()]


def _sigmoid(rows: pd.DataFrame) -> Any:
    logits = np.log(rows[["score"]] / (1 - rows[["score"]]))
    return model_selection.cross_validate(
        LogisticRegression(), logits, rows.label, scoring="neg_log_loss"
    )


def _label_issues(rows: pd.DataFrame) -> Any:
    from cleanlab.filter import find_label_issues

    chances = np.column_stack([1 - rows.score, rows.score])
    return find_label_issues(rows.label.to_numpy(), chances, n_jobs=1)


def _group_rates(rows: pd.DataFrame) -> Any:
    from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate

    rates = {"flagged": selection_rate, "recall": metrics.recall_score, "fpr": false_positive_rate}
    return MetricFrame(
        metrics=rates, y_true=rows.label, y_pred=rows.prediction, sensitive_features=rows.site
    ).ratio()


def _families(rows: pd.DataFrame) -> Any:
    sides = (rows[name].replace(_FAMILIES) for name in ("label", "prediction"))
    return metrics.classification_report(*sides)


def _priced_curve(rows: pd.DataFrame) -> Any:
    return metrics.roc_curve(
        rows.label, rows.score, sample_weight=rows.amount.where(rows.label == 1, 5)
    )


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
_LEARNERS = {"plain": GaussianNB(), "smooth": GaussianNB(var_smoothing=0.5)}
_FAMILIES, _COSTS = {f"c{k}": f"f{k // 4}" for k in range(20)}, {"cost_fp": 5, "cost_fn": "amount"}
JOBS = [
    Job("evaluate", _PLAIN, _on(hm.evaluate), _BOTH, _report),
    Job("evaluate(cost_fn=)", Shape(0, amounts=True), _on(hm.evaluate, **_COSTS), _BOTH, _report),
    Job(
        "evaluate(versus=)",
        Shape(0, scores=0, slices=5),
        _on(hm.evaluate, by="site", versus="s0"),
        "Fairlearn's `MetricFrame`",
        _group_rates,
        100_000,
    ),
    Job(
        "evaluate(label_map=)",
        Shape(0, classes=20, scores=0),
        _on(hm.evaluate, label_map=_FAMILIES),
        "`classification_report`",
        _families,
        100_000,
    ),
    Job("Tally", _PLAIN, _on(hm.Tally), _BOTH, _report),
    Job(
        "trainer_metrics", _PLAIN, lambda data: hm.trainer_metrics()(_logits(data)), _BOTH, _report
    ),
    Job("plan", _PLAIN, _on(hm.plan, width={"recall": 0.05}), _BOTH, _report),
    Job("choose_threshold", _PLAIN, _on(hm.choose_threshold), "`precision_recall_curve`", _curve),
    Job(
        "choose_threshold(cost_fn=)",
        Shape(0, amounts=True),
        _on(hm.choose_threshold, **_COSTS),
        "a weighted `roc_curve`",
        _priced_curve,
    ),
    Job(
        "choose_threshold(by=)",
        Shape(0, slices=5),
        _on(hm.choose_threshold, by="site"),
        "`precision_recall_curve` of each group",
        lambda rows: [_curve(group) for _, group in rows.groupby("site")],
    ),
    Job("calibrate", _PLAIN, _on(hm.calibrate), "`cross_validate` of a sigmoid", _sigmoid),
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
        "find_errors(doubtful_labels=)",
        _PLAIN,
        _on(hm.find_errors, doubtful_labels=True),
        "cleanlab's `find_label_issues`",
        _label_issues,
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
        "compare_models",
        _LEARNING,
        lambda data: hm.compare_models(_LEARNERS, *_features(data), cv=5),
        "two `cross_validate`",
        _both_folds,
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
WITHOUT_ROWS: dict[str, Callable[[Path], Any]] = {  # each is given a saved report
    "from_counts": lambda _: hm.from_counts(tp=50, fp=10, fn=5, tn=935),
    "from_matrix": lambda _: hm.from_matrix(np.arange(100).reshape(10, 10)),
    "load": hm.load,
}


def _cells(bench: Bench, job: Job, rows: int) -> list[str]:
    frame = table(replace(job.shape, rows=bench.rows(min(rows, job.most_rows))))
    coded = frame.to_pandas()
    for name in coded.filter(regex="label|prediction|judge") if job.shape.classes == 2 else ():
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
        calls = {name: partial(call, saved) for name, call in WITHOUT_ROWS.items()}
        for name in filter(bench.wants, calls):
            ours, theirs = race({name: calls[name], "": report}, bench.rounds, bench.clock).values()
            yield [f"`hm.{name}`", duration(ours.seconds), ratio(ours.seconds, theirs.seconds)]


def main(bench: Bench) -> None:
    sizes = f"{SMALL:,} / {bench.rows(LARGE):,} rows"
    print_table([sizes, "rival", "its time", *HOLDERS], _rows(bench))
    print_table(["function", "time", "over a report on 1,000 rows"], _without_rows(bench))
