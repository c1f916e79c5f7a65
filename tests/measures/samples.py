"""Rows for each task, each formula's table made straight from them, and some throwaway metrics."""

import math
from contextlib import contextmanager
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
from scipy.special import expit, logit, softmax

from hitmiss.formulas.arrays import Ratio, divide
from hitmiss.formulas.calibration import Reliability
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.forecasts import Forecasts
from hitmiss.formulas.metric import DEFINED, OVER_CLASSES, Reads, metric
from hitmiss.formulas.multilabel import RowCounts
from hitmiss.formulas.ordinal import Grades
from hitmiss.formulas.ranking import Ranking, ranking, roc_auc
from hitmiss.formulas.rates import proportion, recall, specificity
from hitmiss.formulas.risks import Risks


@contextmanager
def throwaway_metrics():
    """At least one for every table, declared as a contributor would. None has code elsewhere."""
    with patch.dict(DEFINED):

        @ranking(range=(-1, 1))
        def new_gini(r):
            return 2 * roc_auc(r) - 1

        @ranking(averages=())
        def new_ks(r):
            caught = np.cumsum(r.found, axis=-1) / r.positives[..., None]
            return (caught - (r.above + r.tied) / r.negatives[..., None]).max(axis=-1, initial=0)

        @metric(Reads.RELIABILITY, range=(-math.inf, math.inf))
        def new_slope(r):
            x = np.stack([np.ones(len(r.predicted)), logit(r.predicted.clip(1e-9, 1 - 1e-9))], 1)
            fit = np.zeros((*r.share.shape[:-1], 2))
            for _ in range(7):
                chance = expit(fit @ x.T)
                curvature = (r.share * chance * (1 - chance)) @ (
                    x[:, :, None] * x[:, None]
                ).reshape(-1, 4)
                gradient = (r.share * (r.observed - chance)) @ x
                fit += np.linalg.solve(curvature.reshape(*fit.shape, 2), gradient[..., None])[
                    ..., 0
                ]
            return fit[..., 1]

        @proportion(higher_is_better=False)
        def new_fdr(c):
            return Ratio(c.fp, c.flagged)

        @metric(Reads.CLASS, range=(-1, 1), averages=OVER_CLASSES)
        def new_youden(c):
            return recall(c) + specificity(c) - 1

        @metric(Reads.CLASSES, proportion=True, higher_is_better=False)
        def new_error_rate(c):
            return Ratio(c.missed.sum(axis=-1), c.positives.sum(axis=-1))

        @metric(Reads.CLASSES)
        def new_gmean(c):
            return np.prod(recall(c), axis=-1) ** (1 / c.tp.shape[-1])

        @metric(Reads.LABEL_SETS, range=(0, math.inf))
        def new_labels_given(r):
            return Ratio(r.weight @ r.labels.flagged, r.weight.sum(axis=-1))

        @metric(Reads.GRADES, range=(0, math.inf), higher_is_better=False)
        def new_distance(g):
            return g.mean_distance(1)

        @metric(Reads.FORECASTS, range=(-1, 1))
        def new_lead(f):
            return 2 * f.of_truth - 1.5

        @metric(Reads.STANDING)
        def new_reciprocal_rank(s):
            return 1 / (1 + s.above)

        yield


@dataclass(frozen=True)
class Rows:
    task: str
    truth: np.ndarray  # (rows, classes), yes or no
    scores: np.ndarray  # probabilities of the same shape
    weight: np.ndarray | None
    cluster: np.ndarray | None

    @classmethod
    def drawn(cls, task, design, size, seed=0, skills=(1.3,)):
        """One for each model, all overconfident. Rows of a cluster share some of their luck."""
        rng, classes = np.random.default_rng(seed), 2 if task == "binary" else 3
        group = np.arange(size) // 8 if "clusters" in design else np.arange(size)
        if task == "multilabel":
            truth = rng.random((size, classes)) < [0.5, 0.35, 0.25]
        else:
            shares = [0.65, 0.35] if task == "binary" else [0.45, 0.33, 0.22]
            truth = np.eye(classes, dtype=bool)[rng.choice(classes, size, p=shares)]
        weight = rng.lognormal(0, 0.6, size) if "weights" in design else None
        ease, shared = rng.normal(0, 0.5, size)[group, None], rng.normal(size=truth.shape)

        def model(skill):
            noise = 0.8 * shared + 0.6 * rng.normal(size=truth.shape)
            odds = 1.8 * ((skill + ease) * (truth - 0.5) + noise)
            scores = expit(odds) if task == "multilabel" else softmax(odds, axis=1)
            return cls(task, truth, scores, weight, group if "clusters" in design else None)

        return [model(skill) for skill in skills]

    def take(self, rows):
        columns = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **columns)

    @property
    def y_score(self):
        return self.scores[:, 1] if self.task == "binary" else self.scores

    @property
    def keywords(self):
        truth = self.truth if self.task == "multilabel" else self.truth.argmax(axis=1)
        return {
            "y_true": truth,
            "positive": 1,
            "sample_weight": self.weight,
            "cluster": self.cluster,
        }

    def weights(self, draws=0):
        """As they are, and then in resamples of the rows or of whole clusters."""
        unit = np.arange(len(self.truth)) if self.cluster is None else self.cluster
        units = unit.max() + 1
        picks = np.random.default_rng(99).multinomial(units, np.full(units, 1 / units), draws)
        times = np.vstack([np.ones(units), picks])[:, unit]
        return times if self.weight is None else times * self.weight

    def values(self, metric, weight):
        """The metric under each row of `weight`, by its formula alone."""
        truth, scores, sets = self.truth, self.scores, self.task == "multilabel"
        pred = scores >= 0.5 if sets else scores == scores.max(axis=1, keepdims=True)
        cells = [1.0 * (t & p) for p in (pred, ~pred) for t in (truth, ~truth)]
        repeated = np.repeat(weight, truth.shape[1], axis=1)

        def ranked(hit, score, weight=weight):
            order = np.argsort(-score)
            table = Ranking.of_bins((weight * hit)[:, order], (weight * ~hit)[:, order])
            return replace(table, row_weight=weight.mean(axis=1))

        match metric.reads:
            case Reads.CLASS | Reads.CLASSES:
                counts = Counts.of(*(weight @ cell for cell in cells))
                return metric(counts.take(1) if metric.reads is Reads.CLASS else counts)
            case Reads.LABEL_SETS:
                return metric(RowCounts(Counts.of(*(cell.sum(axis=1) for cell in cells)), weight))
            case Reads.GRADES:
                scale = np.arange(truth.shape[1], dtype=float)
                return metric(Grades(scale, truth.argmax(axis=1), pred.argmax(axis=1), weight))
            case Reads.RANKING if metric.average:
                return metric(ranked(truth.ravel(), scores.ravel(), repeated))
            case Reads.RANKING:
                return metric(ranked(truth[:, 1], scores[:, 1]))
            case Reads.RISKS:
                return metric(Risks(scores[:, 1], logit(scores[:, 1]), truth[:, 1], weight))
            case Reads.RANKINGS:
                return metric(map(ranked, truth.T, scores.T))
            case Reads.FORECASTS | Reads.STANDING if sets:
                each = metric(Forecasts(scores.ravel(), 1 * truth.ravel()))
                return repeated @ each / repeated.sum(axis=1)
            case Reads.FORECASTS | Reads.STANDING:
                table = Forecasts(self.y_score, truth.argmax(axis=1))
                each = metric(table.standing if metric.reads is Reads.STANDING else table)
                return weight @ each / weight.sum(axis=1)
        if sets:
            stated, hit, weight = scores.ravel(), truth.ravel(), repeated
        else:
            judged = pred if self.task == "multiclass" else (slice(None), 1)
            stated, hit = scores[judged], truth[judged]
        share = weight / weight.sum(axis=1, keepdims=True)
        if not metric.name.endswith("ece"):
            return metric(Reliability(share, stated, 1.0 * hit, np.zeros(len(hit))))
        place = np.ceil(stated * 15).clip(1, 15)
        group = 1.0 * (place[:, None] == np.unique(place))
        total = share @ group
        means = [np.nan_to_num(divide((share * own) @ group, total)) for own in (stated, hit)]
        sides = [share[0, own] @ share[0, own] / share[0, own].sum() for own in (hit, ~hit)]
        promised = share[0] * stated * (1 - stated) ** 2 * sides[0]
        promised += share[0] * stated**2 * (1 - stated) * sides[1]
        return metric(Reliability(total, *means, 0, promised @ group / total[0] ** 2))
