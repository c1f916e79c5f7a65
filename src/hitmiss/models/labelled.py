"""Labelled rows, and how a model's outputs for them become a counted model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.outcomes import Outcomes
from hitmiss.counting.cells import concatenate, pruned
from hitmiss.counting.part import Part, concatenate_rows, count
from hitmiss.counting.rows import Coded, Gap, Origin, Rows, Settings
from hitmiss.errors import InputError, listed
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.io.buffers import from_numpy
from hitmiss.io.ids import id_hashes
from hitmiss.io.inputs import taken
from hitmiss.meaning.class_names import named_column, named_settings, names_of
from hitmiss.meaning.resolve import resolve
from hitmiss.meaning.separators import split_cells
from hitmiss.meaning.settled import Meaning
from hitmiss.schema import checks
from hitmiss.schema.batches import Chunk
from hitmiss.schema.label_map import LabelMap, column_thresholds
from hitmiss.schema.spelling import as_number, in_order, match
from hitmiss.tally.gaps import add_gaps, check_gaps
from hitmiss.tally.ledger import Ledger

MANY_VALUES = 20  # a target with more numbers than this may be a measurement


@dataclass(frozen=True)
class ModelOutputs:
    """A model's predictions and scores for some rows. `names` are of the score columns."""

    pred: Coded
    scores: Floats | None = None
    names: tuple[str, ...] = ()

    def take(self, rows: Ints) -> "ModelOutputs":
        scores = None if self.scores is None else self.scores[rows]
        return ModelOutputs(self.pred.take(rows), scores, self.names)


def take_chunk(chunk: Chunk, rows: Ints) -> Chunk:
    return chunk._replace(
        rows=chunk.rows.take(rows),
        extra={name: taken(column, rows) for name, column in chunk.extra.items()},
        kept=rows if chunk.kept is None else chunk.kept[rows],
    )


def count_shares(rows: Rows, settings: Settings, shares: Floats | None) -> Part:
    """The counts of entries that each stand for a share of a row; with None, for a whole one."""
    part = count(rows, settings)
    if shares is None:
        return part
    whole = count(replace(rows, weight=shares), replace(settings, weights="frequency"))
    return replace(part, mass=replace(part.mass, rows=whole.mass.rows))


def recounted(rows: Rows, meaning: Meaning, shares: Floats | None) -> Part:
    """As `count_shares`, with the score columns that a settled meaning is about."""
    if meaning.families:
        rows = replace(rows, scores=resolve(rows, meaning).columns)
    return count_shares(rows, meaning.merged_settings, shares)


def _counted(
    rows: Rows,
    settings: Settings,
    origin: Origin,
    gaps: tuple[Gap, ...],
    shares: Floats | None = None,
) -> CountedModel:
    parts = (count_shares(rows, settings, shares),) if len(rows) else ()
    return CountedModel.of(Ledger(settings, origin, parts, gaps).merged())


def _unmerged(settings: Settings) -> Settings:
    """A model learns and answers with the classes. Only its evaluation is of their families."""
    if not settings.label_map:
        return settings
    rules = LabelMap(settings.label_map, (), settings.exact_labels)
    labels = None if rules.are_families(settings.labels or ()) else settings.labels
    return replace(settings, label_map=(), labels=labels, positive=None, background=())


def _merged(settings: Settings, question: "Question") -> Settings:
    """With the map again, and the classes in any order that was given to their families."""
    if (given := question.merging) is None:
        return settings
    family = LabelMap(given.label_map, question.labels, given.exact_labels).family_of(
        question.labels
    )
    place = match(family.values(), given.labels or (), given.exact_labels)
    labels = sorted(question.labels, key=lambda label: place.get(family[label], 0))
    if settings.labels and _unmerged(given).labels:
        labels = list(settings.labels)
    return replace(
        settings, label_map=given.label_map, background=given.background, labels=tuple(labels)
    )


def _check_discrete(truth: Coded, name: str) -> None:
    used = pruned(truth)
    numbers = [as_number(value) for value in used.values if isinstance(value, str)]
    known = [number for number in numbers if number is not None]
    if len(known) < max(0.9 * len(used.values), 3):
        return
    fractions = any(number != number.to_integral() for number in known)
    sparse = (np.bincount(used.codes) == 1).mean()
    if (len(known) > MANY_VALUES and (fractions or sparse > 0.05)) or (fractions and sparse > 0.5):
        raise InputError(
            f"{name} holds {len(known):,} different numbers from {min(known):g} to {max(known):g}, "
            "so it looks continuous, not like classes.\n"
            "Name a column of classes, or cut this one into a few bands first."
        )


@dataclass(frozen=True)
class Labelled:
    """The truth, weights, clusters and slices of the rows that were kept."""

    chunks: tuple[Chunk, ...]
    rows: Rows
    counted: CountedModel  # of the truth alone
    name: str  # of the truth, for messages
    given: Settings  # with any `class_names`, which an estimator's answers still need
    columns: tuple[str, ...] = ()  # of a truth that is a 0/1 matrix, the label of each
    index: Any = None  # of the rows as they were given, if that was with a pandas index

    @classmethod
    def of(
        cls, chunks: Sequence[Chunk], settings: Settings, origin: Origin, name: str
    ) -> "Labelled":
        gaps = add_gaps(gap for chunk in chunks for gap in chunk.gaps)
        check_gaps(gaps)
        rows = replace(concatenate_rows([chunk.rows for chunk in chunks]), pred=None)
        (rows,) = split_cells([rows], settings)
        _check_discrete(rows.truth, name)
        given, settings = settings, _unmerged(settings)
        model = _counted(rows, replace(settings, predictions=False), origin, gaps)
        if settings.class_names:  # from here on, the rows hold names
            rows = replace(rows, truth=concatenate([named_column(rows.truth, settings)]))
            settings = replace(named_settings(settings), class_names=(), predictions=False)
            model = _counted(rows, settings, origin, gaps)
        return cls(tuple(chunks), rows, model, name, given)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def meaning(self) -> Meaning:
        return self.counted.meaning

    @cached_property
    def positions(self) -> Ints:
        """Each row's place among all that were given, from 0."""
        places, start = [], 0
        for chunk in self.chunks:
            places.append(
                start + (np.arange(chunk.batch.rows) if chunk.kept is None else chunk.kept)
            )
            start += chunk.batch.rows
        return np.concatenate(places)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """Those that have rows, sorted as scikit-learn sorts them."""
        return tuple(in_order({self.meaning.labels[at] for at in self.meaning.truth.values()}))

    @cached_property
    def codes(self) -> Ints:
        """Each row's place in `classes`."""
        labels = Coded(resolve(Rows(self.rows.truth), self.meaning).truth, self.meaning.labels)
        return labels.translate({label: at for at, label in enumerate(self.classes)})

    @cached_property
    def strata(self) -> Ints:
        """Each row's class as a number, or for multilabel its set of labels."""
        return self.rows.truth.codes if self.meaning.settings.multilabel else self.codes

    def clustered(self, group: Ints, column: str | None = None) -> "Labelled":
        """The same rows, with those of one group as a cluster."""
        rows = replace(self.rows, cluster=id_hashes(from_numpy(group))[0])
        settings = replace(self.meaning.settings, clustered=True)
        origin = replace(self.counted.origin, cluster=column)
        return replace(self, rows=rows, counted=_counted(rows, settings, origin, self.counted.gaps))

    def check_learnable(self) -> None:
        if len(self.classes) < 2 and not self.meaning.settings.multilabel:
            raise InputError(
                f"{self.name} holds a single class, {listed(self.classes)}.\n"
                "A classifier needs rows of at least two classes to learn from."
            )

    def answered(self, index: Ints, answers: ModelOutputs, question: "Question") -> CountedModel:
        """Some of the rows, with a model's answers for them."""
        return self._answered(index, answers, question, ())

    def outcomes(self, index: Ints, answers: ModelOutputs, question: "Question") -> Outcomes:
        """Like `answered`, but keeping each row so that mistakes can be listed. `index` rises."""
        chunks, start = [], 0
        for chunk in self.chunks:
            first, last = np.searchsorted(index, [start, start + len(chunk.rows)])
            chunks.append(take_chunk(chunk, index[first:last] - start))
            start += len(chunk.rows)
        model = self._answered(index, answers, question, self.counted.gaps)
        return Outcomes(model, self._rows(index, answers), tuple(chunks), self.index)

    def shares(self, index: Ints) -> Floats | None:
        """If `index` has a row several times, the part of that row which each entry stands for."""
        times = np.bincount(index)[index]
        if not (times > 1).any():
            return None
        counts = self.rows.weight if self.meaning.settings.weights == "frequency" else None
        return np.asarray((1 if counts is None else counts[index]) / times)

    def _rows(self, index: Ints, answers: ModelOutputs) -> Rows:
        """Several answers for one row divide its weight, and are one cluster."""
        rows = replace(self.rows.take(index), pred=answers.pred, scores=answers.scores)
        if self.shares(index) is None:
            return rows
        weight = (1 if rows.weight is None else rows.weight) / np.bincount(index)[index]
        cluster = id_hashes(from_numpy(index))[0] if rows.cluster is None else rows.cluster
        return replace(rows, weight=weight, cluster=cluster)

    def _answered(
        self, index: Ints, answers: ModelOutputs, question: "Question", gaps: tuple[Gap, ...]
    ) -> CountedModel:
        own = self.meaning.settings
        if question.threshold is not None and answers.scores is None:
            raise InputError(
                "a threshold needs scores, but the estimator has neither predict_proba nor "
                "decision_function.\nLeave out the threshold."
            )
        rules = question.merging.label_map if question.merging else ()
        threshold = column_thresholds(question.threshold, answers.names, rules)
        settings = replace(
            own,
            predictions=True,
            scores=answers.names,
            from_scores=question.threshold is not None,
            threshold=checks.thresholds(threshold, answers.names, own.multilabel),
            labels=question.labels,
            positive=question.positive,
            logits=False,  # a decision function is no logit
        )
        if (shares := self.shares(index)) is not None:
            settings = replace(settings, weights="sampling", clustered=True)
        rows, settings = self._rows(index, answers), _merged(settings, question)
        model = _counted(rows, settings, self.counted.origin, gaps, shares)
        if model.meaning.families and shares is not None and settings.from_scores:
            # Merging the scores has counted each answer as a whole row again.
            model = replace(model, part=recounted(rows, model.meaning, shares))
        # The user gave no more than `own` says: no order of the classes, and no positive one.
        given = replace(settings, labels=(question.merging or own).labels and settings.labels)
        by_rarity = self.meaning.by_rarity and question.positive is not None and not rules
        meaning = replace(
            model.meaning, settings=given, by_rarity=by_rarity or model.meaning.by_rarity
        )
        return replace(model, meaning=meaning)


@dataclass(frozen=True)
class Question:
    """The classes and threshold of an evaluation: the same in every fold, whatever its rows."""

    labels: tuple[str, ...]
    positive: str | None
    threshold: object
    multilabel: bool
    exact_labels: bool
    outputs: tuple[str, ...]  # for multilabel, the label of each column of the model's answers
    naming: Settings  # its `class_names` are for the numbers that the model answers with
    merging: Settings | None = None  # as they were given, if that was with a `label_map`

    @classmethod
    def of(cls, truth: Labelled, threshold: object, further: Sequence[str] = ()) -> "Question":
        """`further` are classes that the model knows, and the truth does not."""
        meaning, settings = truth.meaning, truth.meaning.settings
        labels = tuple(in_order([*meaning.labels, *further])) if further else meaning.labels
        positive = None if meaning.positive is None else meaning.labels[meaning.positive]
        if further and settings.positive is None:
            positive = None
        merging = truth.given if truth.given.label_map else None
        if merging:
            merging = named_settings(merging) if merging.class_names else merging
            positive = merging.positive
        elif threshold is not None and len(labels) > 2 and not settings.multilabel:
            raise InputError(
                f"a threshold separates two classes, but there are {len(labels):,}.\n"
                f"Leave out {option('threshold')} to predict the likeliest class."
            )
        outputs = tuple(names_of(truth.columns, truth.given).values()) or labels
        multilabel, exact = settings.multilabel, settings.exact_labels
        return cls(labels, positive, threshold, multilabel, exact, outputs, truth.given, merging)
