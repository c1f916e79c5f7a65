"""Paired tests of learners whose models were fitted on overlapping training sets."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hitmiss.analysis.comparison.paired import Differences, PairedModel, PairedTests
from hitmiss.counting.mass import Mass
from hitmiss.estimate import Difference
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.formulas.metric import Metric
from hitmiss.meaning.resolve import resolve
from hitmiss.measures.differences import paired_tests, verdicts
from hitmiss.measures.family import Contrasts
from hitmiss.measures.registry import estimate_metrics
from hitmiss.measures.risks.paired import AboutIdeal
from hitmiss.models.labelled import recounted
from hitmiss.models.splits import Split
from hitmiss.models.trial import MOST_FOLDS
from hitmiss.models.widening import MOST_FACTOR
from hitmiss.stats import design
from hitmiss.stats.contrasts import ROUNDING, Contrast, Student
from hitmiss.stats.design import Level
from hitmiss.stats.selection import few_splits, overlap_factor, steadied


def held_out_ratio(splits: Sequence[Split]) -> float:
    return sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)


def across_splits(
    tests: Sequence[Contrast], by_split: Sequence[Floats], overlap: float, level: Level
) -> Iterator[Student]:
    """Tests of the pooled rows, as tests of the learners. `by_split` has each one's differences.

    The rows' variance is doubled, as each row is also learned from. Where the splits disagree by
    more than that explains, the rest is the luck of training, which few splits show roughly.
    """
    known = [gaps[np.isfinite(gaps)] for gaps in by_split]
    spreads = steadied(np.array([gaps.var(ddof=1) if len(gaps) > 1 else 0 for gaps in known]))
    for test, gaps, spread in zip(tests, known, spreads, strict=True):
        variance = _doubled(test, level)
        further = max(overlap * spread - variance, 0) * few_splits(len(gaps), level) ** 2
        own = z_test(test.value, f"{test.method}, across splits", variance + further)
        if isinstance(test, AboutIdeal):
            offset = z_test(test.offset.value, "", _doubled(test.offset, level))
            own = AboutIdeal(**vars(own), offset=offset)
        yield own


def _doubled(test: Contrast, level: Level) -> float:
    """The variance is read from the interval, which allows for few rows and few clusters."""
    low, high = test.bounds(1 - level.confidence)
    return MOST_FACTOR * ((high - low) / 2 / design.normal_critical(level.confidence)) ** 2


def z_test(value: float, method: str, variance: float) -> Student:
    return Student(value, method, variance, 0, max(math.sqrt(variance), ROUNDING), math.inf)


def among_all_pairs(
    tests: Mapping[str, Contrasts],
    metrics: Mapping[str, Sequence[Metric]],
    candidates: int,
    mass: Mass,
    level: Level,
    margin: float | None,
) -> Differences:
    """Verdicts that allow for every pair of candidates: any two might come first and last."""
    share = len(tests) / math.comb(candidates, 2)
    strict = replace(level, confidence=1 - share * (1 - level.confidence))

    def adjusted(one: Difference) -> Difference:
        """More rows would change the learners too, so no number of them is promised."""
        return replace(one, p_value=one.p_value and min(one.p_value / share, 1), rows_needed=None)

    return {
        name: {metric: adjusted(one) for metric, one in own.items()}
        for name, own in verdicts(tests, metrics, mass, strict, margin).items()
    }


def paired_model(model: PairedModel, entries: Ints, shares: Floats | None) -> PairedModel:
    """Some entries of a model. `shares` are theirs, if a row has several."""
    rows, meaning = model.resolved.keys.take(entries), model.counted.meaning
    own = replace(model.counted, part=recounted(rows, meaning, shares))
    resolved = resolve(rows, meaning)
    if shares is not None:
        resolved = replace(resolved, mass=replace(resolved.mass, rows=shares))
    return PairedModel(own, resolved)


@dataclass(frozen=True, kw_only=True)
class SplitTests(PairedTests):
    """An entry is a row as one split held it out. `level` is widened, for each model by itself."""

    asked: Level
    candidates: int  # that were tried, which may be more than are compared
    splits: Sequence[Split]
    fold: Ints  # each entry's split, from 1
    shares: Floats | None
    _values: dict[tuple[str, str, int | None], Floats] = field(default_factory=dict)

    def within(self, index: Ints, mass: Mass | None) -> "SplitTests":
        shares, scale = None if self.shares is None else self.shares[index], self.first.scale
        models = {name: paired_model(model, index, shares) for name, model in self.models.items()}
        evidence = {name: replace(m.resolved.evidence, scale=scale) for name, m in models.items()}
        return replace(
            self, models=models, evidence=evidence, fold=self.fold[index], shares=shares, _values={}
        )

    def run(self, metrics: Mapping[str, Sequence[Metric]], positive: int | None) -> Differences:
        reference, level = self.reference, self.asked
        mass = self.models[reference].resolved.mass
        overlap = overlap_factor(len(self.splits), held_out_ratio(self.splits))
        tests: dict[str, Contrasts] = {}
        by_metric = defaultdict(list)
        for name, own in metrics.items():
            old, new = (replace(self.evidence[n], positive=positive) for n in (reference, name))
            before, after = (self._by_split(n, own, positive) for n in (reference, name))
            tests[name] = paired_tests(old, (new, own), mass, level)
            for metric, test in tests[name].items():
                if test is not None:
                    by_metric[metric].append((name, test, after[metric] - before[metric]))
        for metric, made in by_metric.items():
            names, pooled, gaps = zip(*made, strict=True)
            for name, test in zip(names, across_splits(pooled, gaps, overlap, level), strict=True):
                tests[name][metric] = test
        return among_all_pairs(tests, metrics, self.candidates, mass, level, self.margin)

    def _by_split(
        self, name: str, metrics: Sequence[Metric], positive: int | None
    ) -> dict[str, Floats]:
        """A model's values in each split, or in an even choice of very many."""
        if new := [m for m in metrics if (name, m.name, positive) not in self._values]:
            every = len(self.splits)
            numbers = np.linspace(1, every, min(every, MOST_FOLDS)).round()
            values = np.array([self._in_split(name, new, positive, number) for number in numbers])
            self._values.update({(name, m.name, positive): values[:, i] for i, m in enumerate(new)})
        return {m.name: self._values[name, m.name, positive] for m in metrics}

    def _in_split(
        self, name: str, metrics: Sequence[Metric], positive: int | None, number: int
    ) -> list[float]:
        model, entries = self.models[name], np.flatnonzero(self.fold == number)
        if not model.resolved.mass.weight[entries].any():
            return [math.nan] * len(metrics)
        evidence = paired_model(model, entries, None).counted.evidence(metrics, self.first.scale)
        with design.values_only():
            found = estimate_metrics(replace(evidence, positive=positive), metrics, self.asked)
        return [float(found[metric.name]) for metric in metrics]
