"""Does an interval after cross-validation hold the folds' models' mean result on new rows?

    python -m benchmarks.coverage.cross_validation [--runs 400] [--random 800] [--repeated 0]

Features are normal, and the classes differ in the first. The settings named here chose the
widening's two constants. The random ones are new at each run, and also have other learners.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold, StratifiedShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import hitmiss as hm
from hitmiss import metrics

METRICS = ("roc_auc", "accuracy", "f1")
NEW_ROWS = 2000  # for each fold's model


class Ridge(ClassifierMixin, BaseEstimator):
    """Least squares, without the checks that take most of a small fit's time."""

    def fit(self, X, y):
        self.classes_, ones = np.unique(y), np.c_[X, np.ones(len(X))]
        self.coef_ = np.linalg.solve(ones.T @ ones + np.eye(ones.shape[1]), ones.T @ (y - 0.5))
        return self

    def decision_function(self, X):
        return X @ self.coef_[:-1] + self.coef_[-1]

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


LEARNERS = {
    "ridge": Ridge(),
    "naive Bayes": GaussianNB(),
    "neighbours": KNeighborsClassifier(5),
    "tree": DecisionTreeClassifier(min_samples_leaf=3, random_state=0),
}


@dataclass(frozen=True)
class Setting:
    rows: int
    features: int
    separation: float  # between the classes' means, in standard deviations
    folds: int = 5
    share: float = 0.5  # of positives
    learner: str = "ridge"
    splitter: object = None  # in place of the folds

    @classmethod
    def at_random(cls, rng):
        rows, features = np.exp(rng.uniform(np.log([60, 1]), np.log([600, 40]))).astype(int)
        separation, folds = rng.choice([0, rng.uniform(0, 2.5)]), rng.choice([3, 5, 10])
        share, learner = rng.uniform(0.25, 0.5), rng.choice(list(LEARNERS))
        return cls(rows, features, separation, int(folds), share, learner)

    def draw(self, rows, rng):
        y = (rng.random(rows) < self.share).astype(int)
        X = rng.normal(size=(rows, self.features))
        X[:, 0] += self.separation * y
        return X, y

    def on_new_rows(self, model, rng):
        X, y = self.draw(NEW_ROWS, rng)
        linear = hasattr(model, "decision_function")
        score = model.decision_function(X) if linear else model.predict_proba(X)[:, 1]
        pred = (score > (0 if linear else 0.5)).astype(int)
        f1 = 2 * (pred @ y) / (pred.sum() + y.sum())
        return metrics.roc_auc_score(y, score), np.mean(pred == y), f1

    def run(self, rng):
        """For each metric, whether the plain interval and the widened one hold the truth; and the
        ratio of their widths."""
        (X, y), learner = self.draw(self.rows, rng), LEARNERS[self.learner]
        splits = list((self.splitter or StratifiedKFold(self.folds)).split(X, y))
        models = [clone(learner).fit(X[train], y[train]) for train, _ in splits]
        truth = np.mean([self.on_new_rows(model, rng) for model in models], axis=0)
        report = hm.evaluate_model(learner, X, y, cv=splits)
        pred, score = [], []
        for model, (_, test) in zip(models, splits, strict=True):
            linear, own = hasattr(model, "decision_function"), X[test]
            pred += [*model.predict(own)]
            score += [*(model.decision_function(own) if linear else model.predict_proba(own)[:, 1])]
        reports = (
            hm.evaluate(
                y[np.concatenate([test for _, test in splits])], np.array(pred), y_score=score
            ),
            report,
        )
        ends = np.array([[(r[name].low, r[name].high) for name in METRICS] for r in reports])
        held, widths = (ends[..., 0] <= truth) & (truth <= ends[..., 1]), np.diff(ends)
        return [*held.ravel(), np.mean(widths[1] / widths[0])]


NAMED = (
    Setting(100, 5, 0),
    Setting(100, 30, 1.5, 10),
    Setting(100, 3, 2),
    Setting(1000, 5, 1.5),
)
REPEATED = {
    "5 folds, 3 times": RepeatedStratifiedKFold(n_repeats=3, random_state=0),
    "10 shuffles": StratifiedShuffleSplit(10, test_size=0.2, random_state=0),
}


def _row(name, runs):
    *held, wider = np.mean(runs, axis=0)
    plain, now = (" / ".join(f"{100 * s:.1f}" for s in own) for own in np.reshape(held, (2, -1)))
    print(f"| {name} | {len(runs)} | {plain} | {now} | {wider:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--random", type=int, default=800)
    parser.add_argument("--repeated", type=int, default=0)
    asked, rng = parser.parse_args(), np.random.default_rng(0)
    print("| setting | runs | plain, % | widened, % | width |\n|---|--:|--:|--:|--:|")
    for s in NAMED if asked.runs else ():
        name = f"{s.rows:,} rows, {s.features} features, separation {s.separation:g}"
        _row(name, [s.run(rng) for _ in range(asked.runs)])
    rng = np.random.default_rng(1)
    runs = [(s := Setting.at_random(rng), s.run(rng)) for _ in range(asked.random)]
    for learner in LEARNERS if runs else ():
        _row(f"random, {learner}", [run for s, run in runs if s.learner == learner])
    for name, signal in (("no signal", False), ("some signal", True)) if runs else ():
        _row(f"random, {name}", [run for s, run in runs if bool(s.separation) == signal])
    for name, splitter in REPEATED.items() if asked.repeated else ():
        settings = (
            replace(Setting.at_random(rng), splitter=splitter) for _ in range(asked.repeated)
        )
        _row(f"random, {name}", [setting.run(rng) for setting in settings])


if __name__ == "__main__":
    main()
