"""How often `compare_models` tells equally good learners apart, and finds a better one.

    python -m benchmarks.decisions.candidates [--runs 200] [--random 1000] [--power 100]

Each candidate learns from its own block of normal features. The blocks are alike, so the candidates
are equally good; or they hold no signal, and the learners differ. The named settings were looked at
in designing the test. The random ones were not, and are new at each run. Only the deciding metric
is tested, through the steps that `compare_models` takes, which saves making its reports.
"""

import argparse
import inspect
from contextlib import suppress
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
from sklearn.model_selection import KFold, RepeatedStratifiedKFold, ShuffleSplit
from sklearn.tree import DecisionTreeClassifier

from hitmiss import Estimate, InputError, metrics
from hitmiss.analysis.comparison.ranking import standings
from hitmiss.counting.rows import Coded
from hitmiss.models.candidates import compare_models
from hitmiss.models.contest import Contest
from hitmiss.models.labelled import ModelOutputs, Question
from hitmiss.models.reading import read_labelled
from hitmiss.models.splits import Split
from hitmiss.models.trial import run_trials

DEFAULTS = {key: own.default for key, own in inspect.signature(compare_models).parameters.items()}
TOGETHER = 0.3  # the share of a row's noise that is its cluster's
SPLITTERS = {
    "3 folds": lambda seed: KFold(3),
    "5 folds": lambda seed: KFold(5),
    "10 folds": lambda seed: KFold(10),
    "5 folds, 3 times": lambda seed: RepeatedStratifiedKFold(n_repeats=3, random_state=seed),
    "2 folds, 5 times": lambda s: RepeatedStratifiedKFold(n_splits=2, n_repeats=5, random_state=s),
    "10 shuffles": lambda seed: ShuffleSplit(10, test_size=0.2, random_state=seed),
}
SCORERS = {
    "accuracy": lambda y, score: np.mean(y == (score > 0)),
    "f1": lambda y, score: 2 * (y @ (score > 0)) / max(y.sum() + (score > 0).sum(), 1),
    "roc_auc": metrics.roc_auc_score,
}


def least_squares(X, y):
    ones = np.c_[X, np.ones(len(X))]
    slopes = np.linalg.solve(ones.T @ ones + np.eye(ones.shape[1]), ones.T @ (y - 0.5))
    return lambda new: new @ slopes[:-1] + slopes[-1]


def nearest_neighbour(X, y):
    return lambda new: y[((X * X).sum(axis=1) - 2 * new @ X.T).argmin(axis=1)] - 0.5


def tree(X, y):
    model = DecisionTreeClassifier(max_features="sqrt").fit(X, y)
    return lambda new: model.predict_proba(new)[:, 1] - 0.5


def erratic(X, y):
    """Each fit keeps a random half of the features, and so may miss the signal."""
    kept = np.random.random(X.shape[1]) < 0.5  # noqa: NPY002
    model = least_squares(X * kept, y)
    return lambda new: model(new * kept)


LEARNERS = {
    f.__name__.replace("_", " "): f for f in (least_squares, nearest_neighbour, tree, erratic)
}


@dataclass(frozen=True)
class Fitter:
    learner: object
    X: np.ndarray
    y: np.ndarray

    def fit(self, split):
        return self.learner(self.X[split.train], self.y[split.train])

    def answer(self, model, rows, split):
        score = model(self.X[rows])
        return ModelOutputs(Coded(1 * (score > 0), ("0", "1")), score[:, None], ("1",))


@dataclass(frozen=True)
class Setting:
    learner: str  # or "mixed"
    rows: int
    features: int
    separation: float  # between the classes' means, in standard deviations
    splitter: str
    candidates: int
    metric: str = "accuracy"
    shared: float = 0.5  # the correlation between the candidates' features
    share: float = 0.5  # of positives
    lead: float = 0  # the last candidate's further separation
    design: str = "plain"  # or weights, or clusters
    clusters: int = 20

    @classmethod
    def at_random(cls, rng):
        def one(choices):
            return [*choices][rng.integers(len(choices))]

        rows, features = np.exp(rng.uniform(np.log([80, 2]), np.log([1500, 30]))).astype(int)
        own = cls(
            *(one([*LEARNERS, "mixed"]), int(rows), int(features), rng.uniform(0, 3)),
            *(one(SPLITTERS), one([2, 2, 2, 3, 5, 12]), one(SCORERS)),
            *(one([0, 0.5, 0.95]), rng.uniform(0.25, 0.5)),
            design=one(["plain", "weights", "clusters"]),
            clusters=one([10, 15, 40]),
        )
        no_signal = replace(own, separation=0, share=0.5, metric=one(["accuracy", "roc_auc"]))
        return no_signal if own.learner == "mixed" else own

    def __str__(self):
        size = f"{self.rows:,} rows, {self.features} features"
        return f"{self.candidates} of {self.learner}, {size}, {self.splitter}"

    def cluster(self, rows):
        return np.arange(rows) * self.clusters // self.rows

    def splits(self, cv, y):
        if self.design != "clusters":
            return [Split(train, np.sort(test)) for train, test in cv.split(y, y)]
        cluster, alike = self.cluster(len(y)), np.zeros(self.clusters)
        sides = ([np.isin(cluster, side) for side in pair] for pair in cv.split(alike, alike))
        return [Split(*map(np.flatnonzero, pair)) for pair in sides]

    def draw(self, rows, blocks, rng):
        y = 1 * (rng.random(rows) < self.share)
        X = np.sqrt(1 - self.shared) * rng.normal(size=(blocks, rows, self.features))
        X += np.sqrt(self.shared) * rng.normal(size=(rows, self.features))
        if self.design == "clusters":  # in each, a candidate does well or badly on all the rows
            luck = rng.normal(size=(blocks, rows))[:, self.cluster(rows)] * (2 * y - 1)
            X[:, :, 0] = np.sqrt(1 - TOGETHER) * X[:, :, 0] + np.sqrt(TOGETHER) * luck
        X[:, :, 0] += self.separation * y
        X[-1, :, 0] += self.lead * y
        return X, y

    def on_new_rows(self, learner, train_rows, leads, rng):
        """The learner's mean score over other training sets."""
        own, scores = replace(self, lead=self.lead * leads), []
        for _ in range(40 if self.learner == "erratic" else 12):
            (X,), y = own.draw(train_rows + 400, 1, rng)
            model = learner(X[:train_rows], y[:train_rows])
            scores.append(SCORERS[self.metric](y[train_rows:], model(X[train_rows:])))
        return np.mean(scores)

    def run(self, rng):
        """Whether any candidate is behind, by rows and by a search's scores; whether the interval
        holds the winner's true score; and its optimism, true and estimated."""
        X, y = self.draw(self.rows, self.candidates, rng)
        kinds = (
            [*LEARNERS.values()] * 3 if self.learner == "mixed" else [LEARNERS[self.learner]] * 12
        )
        cv, seed = SPLITTERS[self.splitter], int(rng.integers(2**31))
        splits, options = self.splits(cv(seed), y), {}
        if self.design == "weights":
            options["sample_weight"] = rng.lognormal(size=self.rows)
        if self.design == "clusters":
            options["cluster"] = self.cluster(self.rows)
        truth = read_labelled(y, y, options, "y")
        fitters = [Fitter(kind, own, y) for kind, own in zip(kinds, X, strict=False)]
        trials = [
            run_trials(truth, splits, [f], seed + n, training=False)[0]
            for n, f in enumerate(fitters)
        ]
        names = [f"n={n}" for n in range(self.candidates)]
        leaders = self._leaders(names, trials, Question.of(truth, None))
        search = compare_models(self._search(trials, y, cv(seed)))
        place = names.index(search.ranking[0])
        true = self.on_new_rows(kinds[place], len(splits[0].train), place == len(names) - 1, rng)
        won = search.search
        held = won.expected.low is None or won.expected.low <= true <= won.expected.high
        told = (set(names) - set(own) for own in (leaders, search.leaders))
        told = ["n=0" in own if self.lead else bool(own) for own in told]
        return [*told, held, won.score - true, won.optimism.value]

    def _leaders(self, names, trials, question):
        contest = Contest.of(names, None, DEFAULTS | {"metrics": self.metric})
        metric, (read, make, _) = contest.plan.metric(self.metric), contest.paired(trials, question)
        evidence = {name: model.resolved.evidence for name, model in read.models.items()}
        tests = make(read.models, evidence, {n: (n,) for n in names}, contest.plan.level, None)
        found = tests.run({name: [metric] for name in names[1:]}, 1)
        means = {names[0]: {metric.name: Estimate(0.0)}} | found
        return standings(metric, means, found, tests, []).leaders

    def _search(self, trials, y, cv):
        def score(trial, number):
            held = trial.held_out.take(trial.fold == number + 1)
            return SCORERS[self.metric](y[held.index], held.answers.scores[:, 0])

        splits = range(len(trials[0].splits))
        scores = np.nan_to_num([[score(trial, n) for trial in trials] for n in splits], nan=0.5)
        results = {f"split{n}_test_score": scores[n] for n in splits}
        results |= {"mean_test_score": scores.mean(axis=0), "rank_test_score": -scores.mean(axis=0)}
        results["params"] = [{"n": n} for n in range(len(trials))]
        return SimpleNamespace(
            cv_results_=results, n_splits_=len(splits), cv=cv, scoring=self.metric
        )


NAMED = (
    Setting("least squares", 300, 3, 1.5, "5 folds", 2),
    Setting("least squares", 100, 5, 0, "5 folds, 3 times", 2, shared=0),
    Setting("nearest neighbour", 200, 5, 1, "5 folds, 3 times", 2),
    Setting("erratic", 1000, 4, 2, "5 folds", 2),
    Setting("erratic", 1000, 4, 2, "5 folds", 10),
    Setting("least squares", 100, 5, 0, "5 folds", 10, shared=0),
)
BETTER = tuple(
    Setting("least squares", 1000, 5, 1.5, splitter, candidates, lead=lead)
    for lead in (0.35, 0.75)
    for splitter, candidates in (("5 folds", 2), ("5 folds, 3 times", 2), ("5 folds", 10))
)


def _row(name, runs):
    *shares, true, estimated = np.mean(runs, axis=0)
    cells = " | ".join(f"{100 * share:.1f}" for share in shares)
    print(f"| {name} | {len(runs)} | {cells} | {true:.3f} | {estimated:.3f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, usual in (("runs", 200), ("random", 1000), ("power", 100)):
        parser.add_argument(f"--{name}", type=int, default=usual)
    asked, rng = parser.parse_args(), np.random.default_rng(0)
    print("| setting | runs | told apart, % | by scores, % | covered, % | optimism | estimated |")
    for setting in NAMED if asked.runs else ():
        _row(setting, [setting.run(rng) for _ in range(asked.runs)])
    rng = np.random.default_rng(1)
    for s in BETTER if asked.power else ():
        gap = np.diff(
            [
                np.mean([s.on_new_rows(least_squares, 800, leads, rng) for _ in range(30)])
                for leads in (0, 1)
            ]
        )[0]
        _row(f"{s}, one {gap:.3f} ahead", [s.run(rng) for _ in range(asked.power)])
    rng = np.random.default_rng(2)
    runs = []
    while len(runs) < asked.random:
        with suppress(InputError):  # folds that are too small to pool their scores
            runs.append((s := Setting.at_random(rng), s.run(rng)))
    for field in ("learner", "splitter", "candidates", "metric", "design") if runs else ():
        for value in sorted({getattr(s, field) for s, _ in runs}):
            _row(f"random, {field} {value}", [run for s, run in runs if getattr(s, field) == value])
    if runs:
        _row("random, all", [run for _, run in runs])


if __name__ == "__main__":
    main()
