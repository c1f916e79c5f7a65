"""Populations of decisions whose metrics are known exactly, and samples of their cells."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from benchmarks.coverage.harness import Sample
from hitmiss.counting.mass import Mass
from hitmiss.counting.sets import LabelSets
from hitmiss.counting.tables import Evidence, Pairs
from hitmiss.counting.tasks import TASKS
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.meaning.sets import of_matrices
from hitmiss.measures.registry import estimate_metrics, lookup
from hitmiss.stats.design import Level


@dataclass(frozen=True)
class Population:
    """Kinds of row, each with a truth, a prediction and a weight, and how likely each is."""

    classes: int
    truth: np.ndarray  # a class, or a row of labels
    pred: np.ndarray
    chance: np.ndarray  # (kinds of cluster, kinds of row)
    mix: np.ndarray  # the chance of each kind of cluster
    weight: np.ndarray | None = None
    scale: np.ndarray | None = None

    @property
    def wrong(self) -> np.ndarray:
        return (self.truth != self.pred).reshape(len(self.truth), -1).any(axis=1)

    def table(self, kinds: np.ndarray, rows: np.ndarray, fold=None) -> Pairs | LabelSets:
        mass = Mass.of_counts(rows, fold)
        if self.weight is not None:
            weight = self.weight[kinds]
            mass = Mass(rows, rows * weight, rows * weight**2, True, fold)
        if self.truth.ndim == 1:
            return Pairs(self.classes, self.truth[kinds], self.pred[kinds], mass)
        return of_matrices(self.truth[kinds], self.pred[kinds], np.ones(len(kinds), bool), mass)

    def values(self, metrics: list[Metric], table, weight=None) -> dict[str, np.ndarray]:
        counts = table.counts(weight)

        def read(reads: Reads):
            if reads is Reads.GRADES:
                return table.grades(self.scale, weight)
            if reads is Reads.LABEL_SETS:
                return table.row_counts(weight)
            return counts.take(-1) if reads is Reads.CLASS else counts

        return {metric.name: metric(read(metric.reads)) for metric in metrics}


def single_label(shares, recalls, closeness=None, unanswered=0.0) -> Population:
    """Mistakes go to the other classes by their shares, or by `closeness` (truth, prediction)."""
    shares, classes = np.divide(shares, np.sum(shares)), len(shares)
    recalls = np.broadcast_to(recalls, classes)
    elsewhere = (1 - np.eye(classes)) * (shares if closeness is None else closeness)
    elsewhere *= ((1 - recalls) / elsewhere.sum(axis=1))[:, None]
    answered = (np.diag(recalls) + elsewhere) * (1 - unanswered)
    joint = shares[:, None] * np.column_stack([answered, np.full(classes, unanswered)])
    truth, pred = np.nonzero(joint)
    return Population(classes, truth, pred, joint[None, truth, pred], np.ones(1))


def ordinal(shares, accuracy, scale, decay) -> Population:
    """Each further grade away makes a mistake `decay` times as likely."""
    places = np.arange(len(shares))
    closeness = decay ** np.abs(places[:, None] - places)
    return replace(single_label(shares, accuracy, closeness), scale=np.array(scale, dtype=float))


def multilabel(shares, recall, hard=0.0, rows=20_000) -> Population:
    """Correlated labels. A share `hard` of the mistakes falls on a twentieth of the rows."""
    rng, shares = np.random.default_rng(0), np.asarray(shares)
    latent = (rng.normal(size=(rows, 1)) + rng.normal(size=(rows, len(shares)))) / np.sqrt(2)
    truth = latent < [NormalDist().inv_cdf(share) for share in shares]
    risk = (1 - recall) * np.where(truth, 1, shares / (1 - shares))
    risk *= 1 - hard + 20 * hard * (rng.random((rows, 1)) < 0.05)
    pred = truth ^ (rng.random(truth.shape) < risk)
    kinds, count = np.unique(np.hstack([truth, pred]), axis=0, return_counts=True)
    return Population(len(shares), *np.hsplit(kinds, 2), count[None] / rows, np.ones(1))


def weighted(population: Population, how: str) -> Population:
    """Sampling weights that go `by class`, or are drawn for each row in one of the ways below."""
    wrong = population.wrong
    if how == "by class":
        # The sample holds every class equally, and the weights restore the shares.
        shares = np.bincount(population.truth, population.mix @ population.chance)
        weight = shares[population.truth]
        return replace(population, weight=weight, chance=population.chance / weight / len(shares))
    places = np.linspace(-3.5, 3.5, 15)
    bell = np.exp(-np.square(places) / 2)[:, None]
    # The weights that there are, and their odds on a wrong row and on a right one.
    levels, if_wrong, if_right = {
        "log-normal": (np.exp(0.8 * places), bell, bell),
        "heavy-tailed": (np.exp(1.4 * places), bell, bell),
        "a few heavy": ([1.0, 20.0], [[0.95], [0.05]], [[0.95], [0.05]]),
        "often heavy on errors": ([1.0, 5.0], [[0.4], [0.6]], [[0.8], [0.2]]),
        "often light on errors": ([1.0, 5.0], [[0.9], [0.1]], [[0.5], [0.5]]),
        "tripled on errors": ([1.0, 3.0], [[0.0], [1.0]], [[1.0], [0.0]]),
    }[how]
    odds = np.where(wrong, if_wrong, if_right)
    kinds = np.tile(np.arange(len(wrong)), len(levels))
    return replace(
        population,
        truth=population.truth[kinds],
        pred=population.pred[kinds],
        chance=population.chance[:, kinds] * (odds / odds.sum(axis=0)).ravel(),
        weight=np.repeat(levels, len(wrong)),
    )


def clustered(population: Population, correlation: float, one_class: bool = False) -> Population:
    """Each cluster has its own error rate, from the beta distribution that gives two of its rows'
    mistakes this correlation. With `one_class`, its rows also share their true class."""
    from scipy.special import betaincinv

    chance, wrong = population.chance[0], population.wrong
    rate, size = chance @ wrong, 1 / max(correlation, 1e-6) - 1
    quantiles = (np.arange(400) + 0.5) / 400
    rates = betaincinv(rate * size, (1 - rate) * size, quantiles)[:, None]
    chances = chance * np.where(wrong, rates / rate, (1 - rates) / (1 - rate))
    if one_class:
        chances = np.vstack([chances * (population.truth == k) for k in range(population.classes)])
    mix = chances.sum(axis=1)
    return replace(population, chance=chances / mix[:, None], mix=mix / mix.sum())


@dataclass(frozen=True)
class Decisions:
    """A setting: `rows` from a population, in `clusters` whose log sizes have sd `unevenness`."""

    name: str
    family: str
    population: Population
    names: tuple[str, ...]
    rows: int
    clusters: int | None = None
    unevenness: float = 0.0
    large_worse: bool = False  # larger clusters tend to have the higher error rates

    @cached_property
    def metrics(self) -> list[Metric]:
        return [lookup(name) for name in self.names]

    @cached_property
    def expected(self) -> Pairs | LabelSets:
        mix = self.population.mix
        if self.large_worse:
            mix = mix * self._sizes(self._large[:, None], self._large[None]).mean(axis=1)
        rows = mix / mix.sum() @ self.population.chance * self.rows
        return self.population.table(np.arange(len(rows)), rows)

    @cached_property
    def _kinds(self) -> np.ndarray:
        return np.cumsum(self.population.mix)[:-1]

    @cached_property
    def _large(self) -> np.ndarray:
        """A normal score for each kind of cluster. They run from the best to the worst."""
        kinds = len(self.population.mix)
        return np.array([NormalDist().inv_cdf((kind + 0.5) / kinds) for kind in range(kinds)])

    def _sizes(self, score: np.ndarray, luck: np.ndarray) -> np.ndarray:
        """Cluster sizes whose logs have a correlation of 0.6 with `score`."""
        sizes = np.exp(self.unevenness * (0.6 * score + 0.8 * luck) - self.unevenness**2 / 2)
        return np.maximum(np.round(sizes * self.rows / self.clusters), 1).astype(int)

    @property
    def enough(self) -> bool:
        squares = self.expected.counts(self.expected.mass.square).positives
        fewest = (self.expected.counts().positives ** 2 / squares).min()
        return bool(fewest > 9.999 and (self.clusters or 30) >= 30)

    @property
    def truth(self) -> dict[str, float]:
        values = self.population.values(self.metrics, self.expected)
        return {name: float(value) for name, value in values.items()}

    def sample(self, rng: np.random.Generator) -> Sample:
        population, sizes = self.population, np.array([self.rows])
        if self.clusters:
            sizes = rng.lognormal(-(self.unevenness**2) / 2, self.unevenness, self.clusters)
            sizes = np.maximum(np.round(sizes * self.rows / self.clusters), 1).astype(int)
        picked = self._kinds.searchsorted(rng.random(len(sizes)))
        if self.large_worse:
            sizes = self._sizes(self._large[picked], rng.choice(self._large, len(picked)))
        chance = population.chance[picked]
        drawn = rng.multinomial(sizes, chance / chance.sum(axis=1, keepdims=True))
        fold, kinds = np.nonzero(drawn)
        rows = drawn[fold, kinds].astype(float)
        table = population.table(kinds, rows, fold if self.clusters else None)
        classes = population.classes
        task = "multilabel" if population.truth.ndim > 1 else "multiclass"
        labels = tuple(map(str, range(classes)))
        evidence = Evidence(TASKS[task], labels, classes - 1, table, scale=population.scale)

        def resample(draws: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
            """Whole clusters where there are any, else rows, which keep their weights."""
            present = np.unique(kinds)
            if self.clusters:
                picks = rng.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), draws)
                again = picks.astype(float) @ drawn[:, present].astype(float)
            else:
                again = rng.multinomial(self.rows, rows / self.rows, draws).astype(float)
            one_each = population.table(present, np.ones(len(present)))
            return population.values(self.metrics, one_each, again * one_each.mass.weight)

        def estimate(names, level: Level):
            return estimate_metrics(evidence, [m for m in self.metrics if m.name in names], level)

        return Sample(estimate, resample)
