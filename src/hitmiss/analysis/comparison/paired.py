"""Models on the same rows, and the paired tests between them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from hitmiss.analysis.comparison.spans import own_stretches
from hitmiss.analysis.counted import CountedModel
from hitmiss.counting.mass import Mass
from hitmiss.counting.part import Part, count, merge
from hitmiss.counting.rows import Rows, Settings
from hitmiss.counting.scores import ScoreRows
from hitmiss.counting.tables import Evidence
from hitmiss.engines.accumulator import about
from hitmiss.errors import counted
from hitmiss.estimate import Difference
from hitmiss.formulas.arrays import Ints
from hitmiss.formulas.metric import Metric
from hitmiss.meaning.resolve import Resolved, resolve
from hitmiss.meaning.separators import split_cells
from hitmiss.meaning.settled import Meaning
from hitmiss.measures.differences import verdicts
from hitmiss.measures.recipes import recipe_tests
from hitmiss.measures.registry import needs_scores
from hitmiss.schema.spelling import in_order, match
from hitmiss.stats.design import Level
from hitmiss.tally.ledger import Ledger

Differences = dict[str, dict[str, Difference]]


class PairedModel(NamedTuple):
    counted: CountedModel
    resolved: Resolved  # entry i is the same row, or cell of rows, for every model


def _common_classes(first: Meaning, *others: Meaning) -> Settings:
    """Settings with the class list and positive class on which the models disagree, if they do."""
    settings = first.settings
    if any(other.labels != first.labels for other in others):
        labels = list(first.labels)
        for other in others:
            known = match(other.labels, labels, settings.exact_labels)
            labels += [label for label in other.labels if label not in known]
        settings = replace(settings, labels=settings.labels or tuple(in_order(labels)))
    two_classes = (
        len(first.labels if first.settings.labels else settings.labels or first.labels) == 2
    )
    differs = settings.labels != first.settings.labels
    if two_classes and (differs or len({(m.positive, m.by_rarity) for m in (first, *others)}) > 1):
        meant = (m for m in (first, *others) if not m.by_rarity)
        chosen = (m.labels[m.positive] for m in meant if m.positive is not None)
        settings = replace(settings, positive=next(chosen, None))
    return settings


def _counted(entries: Rows | Part, settings: Settings) -> Part:
    part = merge([entries]) if isinstance(entries, Part) else count(entries, settings)
    return own_stretches(part) if settings.spans else part


def interpreted(name: str, rows: Rows, mass: Mass | None, ledger: Ledger) -> PairedModel:
    """One model of a joint table. `ledger` has all but its counts."""
    (rows,) = split_cells([rows], ledger.settings)
    cells = None if mass is None else Part(rows, None, mass)
    with about(name):
        part = _counted(cells or rows, ledger.settings)
        model = CountedModel.of(replace(ledger, parts=(part,)).merged())
    if isinstance(part.scores, ScoreRows) and len(part.scores) == len(rows):
        rows = replace(rows, scores=part.scores.values)  # the same, and not held twice
    return PairedModel(model, resolve(cells or rows, model.meaning))


def with_same_classes(
    models: Mapping[str, PairedModel], mass: Mass | None, respelled: bool
) -> Iterator[tuple[str, PairedModel]]:
    """A model is interpreted again only if it has other classes, or spells the truth otherwise."""
    common = _common_classes(*(model.counted.meaning for model in models.values()))
    truth = next(iter(models.values())).resolved.keys.truth
    for name, model in models.items():
        own = model.counted.meaning.settings
        settings = replace(own, labels=common.labels or own.labels, positive=common.positive)
        ledger = Ledger(settings, model.counted.origin, (), model.counted.gaps)
        rows = replace(model.resolved.keys, truth=truth)
        yield name, interpreted(name, rows, mass, ledger) if respelled or settings != own else model


@dataclass(frozen=True)
class PairedTests:
    models: Mapping[str, PairedModel]  # by run, the reference's first
    evidence: Mapping[str, Evidence]  # by run
    recipes: Mapping[str, tuple[str, ...]]  # each model's runs; a plain model is its only one
    level: Level
    margin: float | None

    @property
    def reference(self) -> str:
        return next(iter(self.recipes))

    @property
    def challengers(self) -> list[str]:
        return list(self.recipes)[1:]

    @property
    def first(self) -> Evidence:
        return next(iter(self.evidence.values()))

    def runs(self, name: str) -> tuple[str, ...]:
        """Those of the reference, and then those of a challenger."""
        return self.recipes[self.reference] + self.recipes[name]

    def within(self, index: Ints, mass: Mass | None) -> "PairedTests":
        """On some of the entries. `mass` is that of all of them, if they are cells."""
        models = {}
        for name, (whole, resolved) in self.models.items():
            rows = resolved.keys.take(index)
            cells = None if mass is None else Part(rows, None, mass.take(index))
            part, families = _counted(cells or rows, whole.meaning.settings), whole.meaning.families
            own = replace(whole, part=families.counted(part) if families else part)
            models[name] = PairedModel(own, resolve(cells or rows, whole.meaning))
        scale = self.first.scale
        evidence = {name: replace(m.resolved.evidence, scale=scale) for name, m in models.items()}
        return replace(self, models=models, evidence=evidence)

    def unmatched_scores(self, name: str) -> str | None:
        """Why a challenger's scores cannot be paired, where both models have some."""
        usable = [self.models[run].resolved.usable for run in self.runs(name)]
        rows = int(np.count_nonzero(reduce(or_, (own != usable[0] for own in usable[1:]))))
        if not (rows and all(own.any() for own in usable)):
            return None
        some = "one of the two models has" if len(usable) == 2 else "some of the runs have"
        return f"only {some} a score for {counted(rows, 'row')}"

    def run(self, metrics: Mapping[str, Sequence[Metric]], positive: int | None) -> Differences:
        """Each challenger's differences. A metric of one class is of the class `positive`."""
        reasons = {name: self.unmatched_scores(name) for name in metrics}
        tested = {
            name: [m for m in own if not (reasons[name] and needs_scores(m))]
            for name, own in metrics.items()
        }
        runs = {
            name: [replace(self.evidence[run], positive=positive) for run in own]
            for name, own in self.recipes.items()
        }
        old, mass = runs[self.reference], next(iter(self.models.values())).resolved.mass
        tests = {n: recipe_tests(old, runs[n], own, mass, self.level) for n, own in tested.items()}
        found = verdicts(tests, tested, mass, self.level, self.margin)
        return {
            name: {
                m.name: found[name].get(m.name, Difference(None, reason=reasons[name])) for m in own
            }
            for name, own in metrics.items()
        }
