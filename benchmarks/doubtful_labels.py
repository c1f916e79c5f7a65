"""Doubtful labels against cleanlab, and their intervals' coverage.

python -m benchmarks.doubtful_labels [detection] [speed] [coverage]
"""

import sys
import tempfile
import time
import warnings
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import hitmiss as hm
from benchmarks.timing import duration, machine, print_table, race, ratio

KINDS = ("uniform", "neighbour", "one-sided")


class Setting(NamedTuple):
    classes: int
    rate: float = 0.1
    kind: str = "uniform"
    skill: float = 3.0  # how far a class's own signal stands out, in standard deviations
    imbalance: float = 1.0  # the largest class over the smallest
    learned: bool = True  # the model has learned the noise, as one fitted to these labels does
    sharpness: float = 1.0  # above 1 it is overconfident


def transitions(setting):
    """The chance of each given label, by true class."""
    size, rates = setting.classes, np.full(setting.classes, setting.rate)
    wrong = np.roll(np.eye(size), 1, axis=1)
    if setting.kind == "uniform":
        wrong = (1 - np.eye(size)) / (size - 1)
    if setting.kind == "one-sided":
        rates = 1.5 * rates * (np.arange(size) % 2 == 0)
    return np.diag(1 - rates) + rates[:, None] * wrong


def corrupted(truth, setting, draws):
    ends = transitions(setting).cumsum(axis=1)
    return (draws[:, None] > ends[truth, :-1]).sum(axis=1)


def sample(setting, rows, rng, draws=None):
    """Given labels, out-of-sample probabilities, and which labels are wrong."""
    prior = np.geomspace(1, 1 / setting.imbalance, setting.classes)
    truth = rng.choice(setting.classes, rows, p=prior / prior.sum())
    signal = rng.normal(size=(rows, setting.classes))
    signal[np.arange(rows), truth] += setting.skill
    scores = np.exp(setting.skill * signal) * prior
    scores = (scores @ transitions(setting) if setting.learned else scores) ** setting.sharpness
    given = corrupted(truth, setting, rng.random(rows) if draws is None else draws)
    return given, scores / scores.sum(axis=1, keepdims=True), given != truth


def grid(rng):
    """The settings on which the rule for choosing rows was picked."""
    for each in product((2, 5, 30), (0.03, 0.1, 0.3), KINDS, (2.2, 3.5), (1, 10), (False, True)):
        yield sample(Setting(*each), 5000, rng)


def any_setting(rng):
    return Setting(
        int(rng.choice([2, 3, 7, 12, 20, 50])),
        rng.uniform(0.01, 0.3),
        rng.choice(KINDS),
        rng.uniform(2, 4),
        rng.choice([1, 3, 30, 100]),
        rng.random() < 0.5,
        rng.uniform(0.7, 2),
    )


def unseen(rng):
    for _ in range(150):
        yield sample(any_setting(rng), int(rng.integers(2000, 12_000)), rng)


def fitted(rng):
    """Real features, and models that are cross-validated on the corrupted labels."""
    from sklearn import datasets
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.preprocessing import scale

    models = (
        LogisticRegression(C=0.1),
        ExtraTreesClassifier(30, random_state=0),
        KNeighborsClassifier(15),
    )
    for load in (datasets.load_digits, datasets.load_breast_cancer):
        features, truth = load(return_X_y=True)
        for rate, kind, model in product((0.05, 0.2), KINDS, models):
            given = corrupted(truth, Setting(truth.max() + 1, rate, kind), rng.random(len(truth)))
            scores = cross_val_predict(model, scale(features), given, cv=3, method="predict_proba")
            yield given, scores, given != truth


def ours(given, scores, **options):
    labels = range(scores.shape[1])
    return hm.find_errors(given, y_score=scores, labels=labels, doubtful_labels=True, **options)


def theirs(given, scores):
    from cleanlab.filter import find_label_issues

    return np.flatnonzero(find_label_issues(given, scores, n_jobs=1))


def f1(rows, wrong):
    return 2 * wrong[rows].sum() / (len(rows) + wrong.sum())


def detection(rng):
    def row(name, samples):
        found = []
        for given, scores, wrong in samples:
            lines = [each.line for each in ours(given, scores).suspects]
            found.append(
                [f1(lines, wrong), f1(theirs(given, scores), wrong), len(lines) / wrong.sum()]
            )
        here, there, counted = np.transpose(found)
        gaps, (low, high) = here - there, np.quantile(counted, [0.1, 0.9])
        means = (f"{each.mean():.3f}" for each in (here, there))
        spread = f"{gaps.min():+.3f} to {gaps.max():+.3f}"
        return [name, str(len(found)), *means, spread, f"{low:.2f} to {high:.2f}"]

    header = [
        "settings",
        "number",
        "F1",
        "cleanlab's",
        "difference",
        "doubtful / wrong, 10% to 90%",
    ]
    print_table(header, (row(each.__name__, each(rng)) for each in (grid, unseen, fitted)))


def speed(rng):
    """Processor time, from labels and probabilities to the rows. A file has to be read first."""

    def row(name, here, there):
        times = race({"here": here, "there": there}, 5, time.process_time)
        here, there = times["here"].seconds, times["there"].seconds
        return [name, duration(here), duration(there), ratio(there, here)]

    def from_file(path):
        table = pd.read_csv(path)
        return theirs(table.pop("label").to_numpy(), table.to_numpy())

    def rows(folder):
        for size, classes in ((10**4, 10), (10**6, 2), (10**6, 10), (10**5, 100), (50_000, 1000)):
            given, scores, _ = sample(Setting(classes, skill=3 + classes**0.5 / 20), size, rng)
            name = f"{size:,} x {classes:,}"
            yield row(name, partial(ours, given, scores), partial(theirs, given, scores))
            if (size, classes) == (10**6, 10):
                table = pd.DataFrame(scores).add_prefix("p_").assign(label=given)
                table.to_csv(path := Path(folder, "rows.csv"), index=False, float_format="%.6g")
                here = partial(hm.find_errors, data=path, doubtful_labels=True)
                yield row(f"{name}, CSV", here, partial(from_file, path))

    with tempfile.TemporaryDirectory() as folder:
        print_table(["rows x classes", "hitmiss", "cleanlab", "faster by"], rows(folder))


def covered(setting, rows, runs, rng, design="plain"):
    """How often an interval holds its number's mean over the runs: for all rows, their share,
    class 1 and, where listed, its pair with 0; and how often it holds the wrong labels' count."""
    found, exact = [], 0
    for _ in range(runs):
        options, draws = {}, None
        if design == "clusters":  # half of the rows share their cluster's luck with the label
            options["cluster"] = cluster = np.arange(rows) // 20
            draws = np.where(rng.random(rows) < 0.5, rng.random(rows)[cluster], rng.random(rows))
        given, scores, wrong = sample(setting, rows, rng, draws)
        if design == "weights":
            options["sample_weight"] = rng.lognormal(0, 0.7, rows) * (1 + wrong)
        result = ours(given, scores, **options)
        pair = next((p for p in result.pairs if (p.given, p.suggested) == ("1", "0")), None)
        whole, *parts = (
            (each.doubtful, each.doubtful_low, each.doubtful_high) if each else (0, np.nan, np.nan)
            for each in (result, result.classes["1"], pair)
        )
        found.append([whole, (result.share.value, result.share.low, result.share.high), *parts])
        exact += whole[1] <= wrong.sum() <= whole[2]
    value, low, high = np.transpose(found)
    mean = value.mean(axis=1, keepdims=True)
    held = ((low <= mean) & (mean <= high)).sum(axis=1) / np.isfinite(low).sum(axis=1)
    return [*held, exact / runs]


def coverage(rng, runs=400):
    """The allowance for the thresholds was set on the listed cases, and not on the others."""
    cases = [
        (Setting(2, 0.05), 300, "plain"),
        (Setting(2, 0.3, "one-sided", 2.2), 3000, "plain"),
        (Setting(10, 0.1, "neighbour"), 3000, "plain"),
        (Setting(5, 0.2, skill=2, imbalance=30), 3000, "plain"),
        (Setting(20, 0.02, "neighbour", 3.5, 3, False, 2), 2000, "plain"),
        (Setting(3, 0.15), 2000, "weights"),
        (Setting(3, 0.15), 2000, "clusters"),
    ]
    rows = (
        [
            f"{rows:,} x {setting.classes}, {setting.rate:.0%} {setting.kind}, {design}",
            *(f"{each:.1%}" for each in covered(setting, rows, runs, rng, design)),
        ]
        for setting, rows, design in cases
    )
    header = ["setting", "all", "share", "class", "pair", "truly wrong"]
    print_table(header, rows)
    others = [covered(any_setting(rng), int(rng.integers(300, 3000)), 200, rng) for _ in range(16)]
    summaries = {"mean": np.nanmean(others, axis=0), "worst": np.nanmin(others, axis=0)}
    rows = ([f"16 others, {name}", *(f"{x:.1%}" for x in row)] for name, row in summaries.items())
    print_table(header, rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(machine(["numpy", "cleanlab"]), end="\n\n")
    for part in (detection, speed, coverage):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part(np.random.default_rng(2))
