"""The shares that alarms watch, in all the rows and in each slice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.monitoring.timeline import Timeline
from hitmiss.analysis.slicing.bins import slicings
from hitmiss.counting.part import FOLDS
from hitmiss.counting.periods import PERIOD
from hitmiss.counting.rows import Coded
from hitmiss.estimate import Estimate
from hitmiss.formulas.arrays import Bools, Floats, Ints, divide, group_sum
from hitmiss.formulas.counts import Counts
from hitmiss.meaning.resolve import Resolved
from hitmiss.measures.family import all_bounded
from hitmiss.measures.registry import lookup
from hitmiss.stats import alarms
from hitmiss.stats.alarms import Episode, Proportions, TrialSums
from hitmiss.stats.design import normal_critical, student_critical
from hitmiss.stats.proportions import wilson

FEWEST_ROWS = 20  # labelled in the reference, for a slice to be watched
MOST_CLASSES = 100  # that have their own recall watched: the commonest
MOST_ESTIMATES = 200_000  # of slices in periods. Earlier periods then go without theirs.
FILLING = 1.5  # times the boundary, for a period whose further rows might take an alarm back
SLICE_METHOD = "modified Wilson on effective size"
PARTS = {"whole": 3, "slices": 1, "expected": 1}  # of the chance of a false alarm


class Stream(NamedTuple):
    metric: str
    place: int | None = None  # its class
    where: tuple[str, str] | None = None  # a slice's column and value
    expected: bool = False

    def trials(self, truth: Ints, pred: Ints) -> tuple[Bools, Bools]:
        """The cells that the share is of, and those that count towards it."""
        if self.metric == "specificity":
            return truth != self.place, pred != self.place
        of = {"recall": truth, "precision": pred}.get(self.metric)
        return np.ones(len(truth), bool) if of is None else of == self.place, truth == pred


class PeriodCells(NamedTuple):
    """Adjusted cells. Slot 0 is the reference, and the watched periods follow it."""

    slot: Ints
    truth: Ints
    pred: Ints
    rows: Floats
    weight: Floats
    square: Floats
    fold: Ints
    blind: Ints  # 1 for a cell in a stratum without any label, or 2 if it is flagged too
    by: Ints  # (cells, columns)

    @classmethod
    def of(cls, slot: int, model: CountedModel) -> "PeriodCells":
        def table(cells: Resolved, scale: int, blind: Ints) -> PeriodCells:
            keys, mass, zeros = cells.keys, cells.mass, np.zeros(len(blind), np.intp)
            fold = zeros if keys.cluster is None else (keys.cluster % FOLDS).astype(np.intp)
            by = np.column_stack([column.codes for column in keys.by.values()])
            rows, weight, square = (scale * own for own in (mass.rows, mass.weight, mass.square))
            return cls(zeros + slot, cells.truth, cells.pred, rows, weight, square, fold, blind, by)

        labelled = table(model.cells, 1, np.zeros(len(model.part.keys), np.intp))
        if not (review := model.review) or not review.unseen.any():
            return labelled
        blind = (review.unseen > 0) * (1 + (review.predicted == model.meaning.positive))
        return cls.joined([labelled, table(review.cells, 0, blind).take(np.flatnonzero(blind))])

    @classmethod
    def joined(cls, parts: Sequence["PeriodCells"]) -> "PeriodCells":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, cells: Ints) -> "PeriodCells":
        return PeriodCells._make(column[cells] for column in self)


class Raised(NamedTuple):
    stream: Stream
    episode: Episode
    reference: float


@dataclass(frozen=True)
class Watcher:
    timeline: Timeline
    cells: PeriodCells
    expected: Mapping[int, Counts]  # by slot
    margin: float

    @property
    def periods(self) -> int:
        return len(self.timeline.starts) - self.timeline.first_watched

    @cached_property
    def _starts(self) -> Ints:
        return alarms.window_starts(self.periods)

    @cached_property
    def slices(self) -> dict[tuple[str, str], Ints]:
        """The cells of each. The reference alone decides which there are."""
        part, cells, found = self.timeline.model.part, self.cells, dict[tuple[str, str], Ints]()
        before = cells.rows * (cells.slot == 0)
        columns = zip(part.keys.by.items(), cells.by.T, strict=True)
        by = {name: Coded(codes, own.values) for (name, own), codes in columns if name != PERIOD}
        groupings = self.timeline.model.meaning.settings.groupings
        for name, own in slicings(by, groupings, before + 1e-12, part.steps).items():
            for code in np.flatnonzero(np.bincount(own.codes, before) >= FEWEST_ROWS):
                found[name, own.names[code]] = np.flatnonzero(own.codes == code)
        return found

    def _families(self) -> dict[str, list[Stream]]:
        meaning, cells = self.timeline.model.meaning, self.cells
        named = ("recall", "precision", "specificity") * (meaning.positive is not None)
        main = [*(Stream(name, meaning.positive) for name in named), Stream("accuracy")]
        sizes = np.bincount(cells.truth, cells.rows * (cells.slot == 0))
        common = np.argsort(-sizes, kind="stable")[:MOST_CLASSES].tolist()
        others = [at for at in common if sizes[at] and at != meaning.positive]
        whole = main + [
            Stream("recall", at) for at in others if np.count_nonzero(sizes) > 2 or not named
        ]
        return {
            "whole": whole,
            "slices": [one._replace(where=where) for where in self.slices for one in main],
            "expected": [one._replace(expected=True) for one in whole if self.expected],
        }

    def _pooled(self, sums: Floats, heaviest: Floats) -> tuple[Proportions, Proportions]:
        """From sums by slot: the reference, and each window of each period that has trials."""
        reference = TrialSums(*sums[:, 0]).proportions(heaviest[0])
        pooled = TrialSums(*alarms.windows(sums[:, 1:], self._starts))
        later = pooled.proportions(np.maximum.accumulate(heaviest[1:])[:, None])
        fresh = (sums[0, 1:] + sums[1, 1:] > 0)[:, None]
        return reference, later._replace(trials=np.where(fresh, later.trials, np.nan))

    def _measured(self, stream: Stream) -> tuple[Proportions, Proportions]:
        cells, slots = self.cells, self.periods + 1
        if stream.where:
            cells = cells.take(self.slices[stream.where])
        among, hit = stream.trials(cells.truth, cells.pred)
        if stream.metric == "specificity":  # no answer clears no row
            hit &= cells.pred < len(self.timeline.model.meaning.labels)
        among &= ~np.isin(cells.slot, cells.slot[cells.blind > (stream.metric == "precision")])
        sides = np.array([among & hit, among & ~hit])
        weights = sides * cells.weight
        sums = group_sum(cells.slot, np.vstack([weights, sides * cells.square]), slots)
        heaviest = np.full(slots, 1e-150)
        kin = among if stream.metric == "precision" else cells.rows > 0
        np.fmax.at(heaviest, cells.slot[kin], divide(cells.square, cells.weight)[kin])
        reference, later = self._pooled(sums, heaviest)
        if not self.timeline.model.meaning.settings.clustered:
            return reference, later
        by_fold = group_sum(cells.fold * slots + cells.slot, weights, FOLDS * slots)
        by_fold = by_fold.reshape(2, FOLDS, slots)
        by_fold = by_fold[:, by_fold.any(axis=(0, 2))]
        # Whole windows, since a cluster may return in several periods.
        each = [
            alarms.clustered(
                Proportions(later.share[:, at], later.trials[:, at]),
                *alarms.windows(by_fold[..., 1:], self._starts[:, [at]])[..., 0].swapaxes(1, 2),
            )
            for at in range(self._starts.shape[1])
        ]
        later = Proportions(*np.array(each).transpose(1, 2, 0))
        return alarms.clustered(reference, *by_fold[..., 0]), later

    def _expected(self, stream: Stream) -> tuple[Proportions, Proportions]:
        """Expected hits are tested as if they had been seen, and they vary less than those."""
        sums, metric = np.zeros((4, self.periods + 1)), lookup(stream.metric)
        for slot, counts in self.expected.items():
            top, bottom = metric.ratio(
                counts if stream.place is None else counts.take(stream.place)
            )
            sums[:, slot] = np.tile([top, max(bottom - top, 0)], 2)
        reference, later = self._pooled(sums, np.ones(self.periods + 1))
        labelled = self._measured(stream)[0].trials
        return reference._replace(trials=np.fmin(reference.trials, labelled)), later

    def run(self, alpha: float, unlabelled: Bools) -> tuple[list[Raised], Bools]:
        """The alarms in order, and which of the watched periods could be judged. Expected values
        raise alarms only in those that are mostly `unlabelled`, but any can clear them."""
        families = {name: streams for name, streams in self._families().items() if streams}
        raised, judged = [], np.zeros(self.periods, bool)
        for name, streams in families.items() if self.periods else ():
            part = PARTS[name] / sum(PARTS[each] for each in families)
            limit = alarms.boundary(self.periods, alpha * part / len(streams))
            limit[-1] *= FILLING if self.timeline.filling else 1
            limit[~unlabelled & (name == "expected")] = np.inf
            for stream in streams:
                before, later = (self._expected if stream.expected else self._measured)(stream)
                judged |= np.isfinite(later.trials + before.trials + limit[:, None]).any(axis=1)
                found = alarms.episodes(before, later, self.margin, limit)
                raised += [Raised(stream, episode, float(before.share)) for episode in found]
        return sorted(raised, key=lambda alarm: alarm.episode.raised), judged

    def slice_metrics(self, confidence: float) -> Iterator[tuple[int, Stream, Estimate]]:
        """Each watched share of each slice, in every watched period where it is defined."""
        streams = self._families()["slices"] if self.periods else []
        for stream in streams:
            later = self._measured(stream)[1]
            share, trials, freedom = (own[:, 0] for own in np.broadcast_arrays(*later))
            trials = (
                trials * (normal_critical(confidence) / student_critical(confidence, freedom)) ** 2
            )
            low, high = wilson(share * trials, trials, confidence)
            found = all_bounded(lookup(stream.metric), share, low, high, SLICE_METHOD)
            for at in range(max(self.periods - MOST_ESTIMATES // len(streams), 0), self.periods):
                if np.isfinite(share[at]):
                    few = Estimate(float(share[at]), reason="there are too few clusters")
                    yield at, stream, found[at] if np.isfinite(trials[at]) else few

    def _falls(self, alarm: Raised) -> Iterator[tuple[float, tuple[str, str]]]:
        episode = alarm.episode
        window = int((self._starts[episode.raised] == episode.start).argmax())
        for where in self.slices:
            falls = alarms.fall(*self._measured(alarm.stream._replace(where=where)))
            yield float(np.nan_to_num(falls[episode.raised, window])), where

    def moved_most(self, alarm: Raised) -> tuple[str, str] | None:
        """The slice whose fall is clearest, in the periods that gave an alarm on all the rows."""
        if alarm.stream.where or alarm.stream.expected:
            return None
        size, where = max(self._falls(alarm), default=(0, None))
        return where if size > 2 else None
