"""The groups of one slicing: their rates at any level, and what ties them together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.slicing.bins import Slicing
from hitmiss.analysis.slicing.pieces import Piece, estimated, gathered, split_part
from hitmiss.analysis.unlabelled import obstacle, where_known
from hitmiss.counting.mass import Mass
from hitmiss.counting.sketch import Sketch
from hitmiss.counting.stack import Stack
from hitmiss.counting.tables import Scored
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Floats, Ints, divide
from hitmiss.formulas.counts import Counts
from hitmiss.formulas.metric import Metric
from hitmiss.measures.decisions import reads_counts
from hitmiss.measures.family import all_bounded
from hitmiss.measures.parity import CALIBRATION
from hitmiss.measures.registry import of_one_class
from hitmiss.measures.risks.tables import of_scores
from hitmiss.stats import design
from hitmiss.stats.design import Level
from hitmiss.stats.largest_gap import Dependence
from hitmiss.stats.mover import Ends
from hitmiss.stats.outcomes import OutcomeMoments
from hitmiss.stats.proportions import mean_share

NUDGE = 1e-7  # of the total weight, for a numerical derivative


def _surprises(scored: Scored) -> Floats:
    """Each cell's outcome minus its probability."""
    score = scored.score if scored.ranges is None else np.mean(scored.ranges, axis=0)
    return np.asarray(scored.hit - scored.shown(score.astype(np.float64)).clip(0, 1))


def _calibrations(tables: Sequence[Scored], confidence: float) -> list[Estimate]:
    """Each is a mean between -1 and 1, which is a share on another scale."""
    values = np.array([CALIBRATION(of_scores(scored)) for scored in tables])
    mass = Stack.of([scored.mass for scored in tables])
    share = mean_share((1 + np.concatenate([*map(_surprises, tables)])) / 2, mass, confidence)
    # Further out in the tail, the sample may have missed more surprises.
    unseen = max(design.normal_critical(confidence) ** 2 / 2, share.unseen)
    share = replace(share, value=(1 + values.reshape(share.value.shape)) / 2, unseen=unseen)
    lows, highs = (2 * np.ravel(end) - 1 for end in share.bounds(confidence))
    method = design.method_name("modified Wilson on effective size", mass)
    reasons = design.each_withheld(mass, len(tables))
    return all_bounded(CALIBRATION, values, lows, highs, method, reasons)


@dataclass(frozen=True)
class Cohort(Piece):
    """The rows of one group."""

    @property
    def scored(self) -> Scored | None:
        """Its probabilities, if any has weight."""
        scored = None if self.weightless else self.evidence.main_scores
        return scored if scored and scored.mass.weight.any() else None

    def calibration(self, found: Estimate | None) -> Estimate:
        """`found` is from `scored`."""
        if self.weightless:
            return Estimate(None, reason=obstacle(self.model.review) or "no row has any weight")
        found = Estimate(None, reason="no row has a probability") if found is None else found
        return where_known({CALIBRATION.name: found}, self.model.review)[CALIBRATION.name]

    def _counts(self, weight: Floats | None = None) -> Counts:
        decisions, counts = self.evidence.decisions, self.evidence.counts
        assert decisions is not None
        assert counts is not None
        return (counts if weight is None else decisions.counts(weight)).take(self.evidence.positive)

    def trials(self, rate: Metric) -> float:
        """How many rows of equal weight a defined rate rests on."""
        if rate is CALIBRATION:
            assert self.evidence.main_scores is not None
            return float(design.effective_rows(self.evidence.main_scores.mass))
        assert self.evidence.decisions is not None
        mass = self.evidence.decisions.mass
        weight, square = (rate.ratio(self._counts(w)).bottom for w in (mass.weight, mass.square))
        return float(weight * divide(weight, square))

    def leeway(self, rate: Metric) -> Floats:
        """How far down and up a defined rate could go, if the rows without an answer got one."""
        if rate is CALIBRATION:
            scored = self.evidence.main_scores
            assert scored is not None
            whole = self.model.part.mass
            lacking = scored.mass.rows.sum() < whole.rows.sum()
            share = lacking * max(1 - scored.mass.weight.sum() / whole.weight.sum(), 0)
            return np.asarray(share * (np.array([-1, 1]) - CALIBRATION(of_scores(scored))))
        c = self._counts()
        caught = c.unanswered_positives * np.array([0, 0, 1, 1])
        alarms = c.unanswered_negatives * np.array([0, 1, 0, 1])
        missed, cleared = c.fn + caught[::-1], c.tn + alarms[::-1]
        moves = rate(Counts.of(c.tp + caught, c.fp + alarms, missed, cleared)) - rate(c)
        return np.array([np.nanmin(moves), np.nanmax(moves)])

    def influence(self, metric: Metric, confidence: float) -> Floats | None:
        """Of each of the group's clusters on a metric, where that is cheap to know."""
        evidence, table = self.evidence, self.evidence.decisions
        if metric is CALIBRATION and not isinstance(self.model.part.scores, Sketch):
            if (scored := evidence.main_scores) is None or not scored.mass.weight.any():
                return np.zeros(0)
            values, mass = _surprises(scored), scored.mass
        elif table is not None and metric.name == evidence.task.accuracy:
            values, mass = table.right.astype(np.float64), table.mass
        elif table is not None and reads_counts(metric) and of_one_class(metric):
            assert evidence.counts is not None
            counts, step = self._counts(), NUDGE * table.mass.weight.sum()
            nudged = Counts(*(np.array(counts.cells())[:, None] + step * np.eye(6)))
            slopes = np.zeros((6, evidence.counts.tp.shape[-1]))
            slopes[:, evidence.positive] = np.nan_to_num((metric(nudged) - metric(counts)) / step)
            moments = OutcomeMoments(table, evidence.counts, confidence)
            return table.mass.by_fold(moments.by_cell(slopes))
        else:
            return None
        total = mass.weight.sum()
        return mass.by_fold((values - values @ mass.weight / total) / total)


def ends_of(estimates: Sequence[Estimate], span: tuple[float, float] = (np.nan, np.nan)) -> Ends:
    """An estimate without an interval may lie anywhere in `span`."""
    value, low, high = np.array([(e.value, e.low, e.high) for e in estimates], np.float64).T
    return Ends(
        value, *(np.where(np.isnan(high), *pair) for pair in ((span[0], low), (span[1], high)))
    )


@dataclass(frozen=True)
class Cohorts:
    """Every group of one slicing."""

    names: tuple[str, ...]
    each: tuple[Cohort, ...]
    model: CountedModel
    level: Level
    _estimates: dict[tuple[Metric, Level], list[Estimate]] = field(default_factory=dict)
    _influences: dict[Metric, Floats | None] = field(default_factory=dict)

    @classmethod
    def of(cls, model: CountedModel, slicing: Slicing, level: Level) -> "Cohorts":
        pieces = split_part(model.whole, slicing.codes, len(slicing.names))
        return cls(slicing.names, tuple(Cohort(model.with_part(p)) for p in pieces), model, level)

    def estimates(self, rate: Metric, level: Level | None = None) -> list[Estimate]:
        if (key := (rate, level or self.level)) not in self._estimates:
            self._estimates[key] = (
                [*self._calibrations(key[1].confidence)]
                if rate is CALIBRATION
                else [own[rate.name] for _, own in estimated(self.each, [rate], key[1])]
            )
        return self._estimates[key]

    def _calibrations(self, confidence: float) -> Iterator[Estimate]:
        for some in gathered(self.each):
            for _, (*alike,) in groupby(some, lambda group: group.model.meaning.adjusted):
                tables = [group.scored for group in alike if group.scored]
                found = iter(_calibrations(tables, confidence) if tables else ())
                yield from (
                    group.calibration(next(found) if group.scored else None) for group in alike
                )

    @cached_property
    def mass(self) -> Mass:
        return self.model.cells.mass

    def method(self, name: str) -> str:
        return design.method_name(name, self.mass)

    def dependence(self, metric: Metric, ends: Ends) -> Dependence | None:
        """`ends` are the metric's. Without clusters, groups are independent."""
        if self.model.whole.keys.cluster is None:
            return None
        confidence = self.level.confidence
        if metric not in self._influences:
            self._influences[metric] = self._by_cluster(lambda g: g.influence(metric, confidence))
        if (influence := self._influences[metric]) is not None:
            return Dependence.measured(influence, ends, confidence)
        return self._at_worst

    @cached_property
    def _at_worst(self) -> Dependence:
        weight = self._by_cluster(lambda group: group.model.cells.mass.by_fold())
        assert weight is not None
        return Dependence.at_worst(weight)

    @cached_property
    def _clusters(self) -> tuple[int, list[Ints]]:
        """Their number, and the places among them of each group's own."""
        clusters = np.unique(np.asarray(self.model.whole.keys.cluster))
        own = (np.unique(np.asarray(group.model.part.keys.cluster)) for group in self.each)
        return len(clusters), [clusters.searchsorted(each) for each in own]

    def _by_cluster(self, read: Callable[[Cohort], Floats | None]) -> Floats | None:
        """(groups, clusters), from a number for each of a group's own clusters."""
        clusters, places = self._clusters
        table = np.zeros((len(self.each), clusters))
        for row, group, own in zip(table, self.each, places, strict=True):
            if group.weightless:
                continue
            if (found := read(group)) is None:
                return None
            row[own[: len(found)]] = found
        return table
