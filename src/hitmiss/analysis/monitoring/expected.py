"""What the scores show without labels: expected metrics, and how far their mix has moved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.rate.estimators import plain
from hitmiss.counting.mass import Mass
from hitmiss.counting.part import mass_of_rows
from hitmiss.counting.scores import ScoreRows
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, Ints, divide
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.metric import Metric, Reads
from hitmiss.meaning.resolve import Resolved, resolve
from hitmiss.measures.family import bounded, without_interval
from hitmiss.stats import design
from hitmiss.stats.alarms import Proportions, fall
from hitmiss.stats.design import Level
from hitmiss.stats.recalibration import COLUMNS, Recalibration, columns_of, recalibrate

BANDS, DRAWS = 10, 400
MOST_CLASSES = 100
FEWEST_LABELS = 50  # in the reference, to recalibrate on


class Entries(NamedTuple):
    """Rows with their scores, or cells where there are none."""

    cells: Resolved
    cell: Ints
    mass: Mass
    scores: Floats | None  # a column for each class, or for the scored one of two

    @classmethod
    def of(cls, model: CountedModel, whole: bool = True) -> "Entries":
        """Of all the rows, or else of the labelled ones as they were adjusted."""
        review = model.review if whole else None
        cells = review.cells if review else resolve(model.part, model.meaning)
        meaning, rows, owner = cells.meaning, cells.held, cells.score_owner
        if meaning.scoring is None or not isinstance(rows, ScoreRows):
            return cls(cells, np.arange(len(cells.mass)), cells.mass, None)
        own = meaning.scored_class
        said = None if owner is None else rows.by_row(owner == own)
        scores = meaning.scoring.oriented(rows.values, own, said) + meaning.scoring.flipped
        return cls(cells, rows.cell, mass_of_rows(len(rows), rows.weight, meaning.settings), scores)

    @property
    def lump(self) -> float:
        """The weight of one independent row, allowing for weights and clusters."""
        mass, flagged = self.cells.mass, self.cells.pred == self.cells.meaning.scored_class
        within = design.correlation_within(flagged.astype(np.float64), mass)
        return design.lump(mass, within) if mass.weight.any() else 1.0

    def band_edges(self) -> Floats:
        if self.scores is None or not self.mass.weight.any():
            return np.zeros(0)
        weights = None if self.mass.uniform else self.mass.weight
        shares = np.arange(1, BANDS) / BANDS
        edges = np.quantile(self.scores.max(axis=1), shares, method="inverted_cdf", weights=weights)
        return np.unique(edges)

    def bands(self, edges: Floats) -> Ints:
        """The band of the score, or of the highest one. Without scores, the predicted class."""
        if self.scores is None:
            return np.asarray(self.cells.pred)
        top = self.scores[:, 0] if self.scores.shape[1] == 1 else self.scores.max(axis=1)
        return np.asarray((top > edges[:, None]).sum(axis=0, dtype=np.uint8))

    def mix(self, edges: Floats) -> Floats:
        """The effective number of rows in each band."""
        size = len(self.cells.meaning.labels) + 1 if self.scores is None else len(edges) + 1
        return self.mass.grouped(self.bands(edges), size).weight / self.lump

    def tables(self) -> Floats:
        """The weight by scored class; by a miss, a hit or no label; and by column."""
        assert self.scores is not None
        meaning, tables = self.cells.meaning, []
        places = [meaning.scored_class] if self.scores.shape[1] == 1 else range(len(meaning.labels))
        for place, score in zip(places, self.scores.T, strict=True):
            truth = np.where(self.cells.truth == len(meaning.labels), 2, self.cells.truth == place)
            columns = columns_of(score, (self.cells.pred == place)[self.cell])
            tables.append(self.mass.grouped(columns + (truth * COLUMNS)[self.cell], 3 * COLUMNS))
        return np.array([table.weight for table in tables]).reshape(-1, 3, COLUMNS)


def flag_rate(cells: Resolved, level: Level) -> Estimate | None:
    """The share of all rows that is predicted positive."""
    if (positive := cells.meaning.positive) is None or not cells.mass.weight.any():
        return None
    return plain(cells.pred == positive, cells.mass, Level(level.confidence)).estimate(level)


def psi(reference: Floats, later: Floats) -> Estimate:
    """The population stability index. Half a row is added to each band, so that none is empty."""
    if not (reference.any() and later.any()):
        return Estimate(None, reason="there are no rows")
    used = reference + later > 0
    p, q = ((rows[used] + 0.5) / (rows[used] + 0.5).sum() for rows in (reference, later))
    return Estimate(float((q - p) @ np.log(q / p)), reason="it only describes these rows")


def _halves(table: Floats) -> Floats:
    """The sums among the rows that were not predicted as the class, and among the others."""
    return np.asarray(table.reshape(*table.shape[:-1], 2, -1).sum(axis=-1))


class Expectation(NamedTuple):
    counts: Counts  # by class, in effective rows
    metrics: dict[str, Estimate]
    surprise: float  # in standard errors: how far its labels are from what was expected, or NaN


@dataclass(frozen=True)
class Forecaster:
    """Expected cells are sums of recalibrated probabilities, as in NannyML's CBPE."""

    curves: list[Recalibration]
    noise: Floats  # (draws, classes, 2). Every period uses the same, so none depends on another.
    metrics: Sequence[Metric]
    level: Level

    @classmethod
    def of(cls, rows: Entries, metrics: Sequence[Metric], level: Level) -> "Forecaster | None":
        meaning = rows.cells.meaning
        if not (meaning.scoring and meaning.scoring.probability):
            return None
        if len(meaning.labels) > MOST_CLASSES:
            return None
        tables, generator = rows.tables()[:, :2] / rows.lump, design.generator(level.seed)
        if tables[0].sum() < FEWEST_LABELS:
            return None
        curves = [recalibrate(table, generator.standard_normal((DRAWS, 8))) for table in tables]
        noise = generator.standard_normal((DRAWS, len(curves), 2))
        of_counts = [metric for metric in metrics if metric.reads in (Reads.CLASS, Reads.CLASSES)]
        return cls(curves, noise, of_counts, level)

    def _hits(self, rows: Floats) -> Floats:
        """By draw, class and prediction. The first draw is the estimate itself."""
        hits = np.empty((DRAWS + 1, len(self.curves), 2))
        for place, (curve, own) in enumerate(zip(self.curves, rows, strict=True)):
            hits[0, place] = _halves(own * curve.chance)
            sides = curve.draws.reshape(DRAWS, 2, -1)
            hits[1:, place] = np.einsum("dsb,sb->ds", sides, own.reshape(2, -1))
        return hits

    def _counts(self, hits: Floats, sizes: Floats, own: int) -> Counts:
        fn, tp = hits[..., 0], hits[..., 1]
        fp = sizes[:, 1] - tp
        if len(self.curves) == 1:
            both = Counts.of(tp[:, 0], fp[:, 0], fn[:, 0], sizes[0, 0] - fn[:, 0]).as_two_classes()
            return both.take([0, 1] if own else [1, 0])
        # Each class was recalibrated alone, but every false alarm is some other class's miss.
        scale = np.nan_to_num(divide(fp.sum(axis=-1), fn.sum(axis=-1)))
        return Counts.of_classes(tp, fp, fn * scale[:, None])

    def _surprise(self, tables: Floats) -> float:
        labelled = tables[:, 0] + tables[:, 1]
        if not labelled.any():
            return np.nan
        sizes = _halves(labelled)
        shares = divide(self._hits(labelled), sizes)
        # So widened, the test also allows for the doubt about the curve.
        worth = divide(shares[0] * (1 - shares[0]), np.square(shares[1:] - shares[0]).mean(axis=0))
        seen = Proportions(divide(_halves(tables[:, 1]), sizes), sizes)
        return float(np.nan_to_num(np.abs(fall(Proportions(shares[0], worth), seen))).max())

    def expect(self, rows: Entries) -> Expectation:
        meaning, tables = rows.cells.meaning, rows.tables() / rows.lump
        every = tables.sum(axis=1)
        chances = np.array([curve.chance for curve in self.curves])
        hits, sizes = self._hits(every), _halves(every)
        hits[1:] += self.noise * np.sqrt(_halves(every * chances * (1 - chances)))
        counts = self._counts(hits.clip(0, sizes), sizes, meaning.scored_class)
        metrics = {}
        for metric in self.metrics:
            values = metric(
                counts.take(meaning.positive) if metric.reads is Reads.CLASS else counts
            )
            value, draws = float(values[0]), np.sort(values[1:][np.isfinite(values[1:])])
            if not np.isfinite(value) or not len(draws):
                metrics[metric.name] = without_interval(metric, np.nan, "")
                continue
            tail = int(len(draws) * (1 - self.level.confidence) / 2)
            low, high = draws[tail], draws[-1 - tail]
            metrics[metric.name] = bounded(metric, value, low, high, "recalibrated scores")
        return Expectation(counts.map(lambda cell: cell[0]), metrics, self._surprise(tables))
