"""The kinds of classification task, and what differs between them."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from hitmiss.counting.mass import Mass
from hitmiss.counting.rows import Coded
from hitmiss.counting.sets import Sets, entries, has_label
from hitmiss.formulas.arrays import Bools, Floats

TaskName = Literal["binary", "multiclass", "multilabel", "spans"]


class Task:
    """The defaults are for one class to a row. `size` is the number of classes, and `own` is
    `Meaning.scored_class`."""

    name: TaskName
    headline: str  # the metrics that lead a report, as far as the data gives them
    calibrated: str  # whose probability is judged for calibration
    noun, nouns = "class", "classes"
    accuracy = "accuracy"  # the metric that is the share of rows with nothing wrong
    unknown_prediction = "the prediction is none of the classes, and counts as wrong"
    worst_brier = 1.0
    of_sets = False  # the rows' classes are `Sets`, which `meaning.sets` makes

    def __reduce__(self) -> str:
        return self.name.upper()  # there is one of each, also after pickling

    def classes(self, column: Coded, index: Mapping[str, int], size: int) -> np.ndarray:
        """Each row's class, by its label's entry in `index`. `size` stands for none."""
        places = Coded(np.arange(len(column.values)), column.values).translate(index)
        if column.codes.dtype == np.intp and np.array_equal(places, np.arange(len(places))):
            return column.codes  # a comparison holds these for every row of every model
        return np.asarray((places % (size + 1))[column.codes])

    def hits(self, classes: np.ndarray, place: int) -> Bools:
        """The rows of one class."""
        return np.asarray(classes == place)

    def support(self, classes: np.ndarray, mass: Mass, size: int) -> Mass:
        return mass.grouped(classes, size)

    def outcomes(self, classes: np.ndarray, own: int, size: int) -> np.ndarray:
        """What scores are judged against: each row's column, or a yes or no for each score."""
        return classes

    def by_column(self, outcomes: np.ndarray, own: int, size: int) -> dict[int, Bools]:
        """For each oriented score column in turn: its class, and the rows that are of it."""
        return {place: self.hits(outcomes, place) for place in range(size)}

    def worst_scores(self, size: int) -> Floats:
        """The scores that lose the most on a row whose outcome is 0."""
        return np.ones(1)

    def decisions_per_row(self, size: int) -> int:
        return 1


class Binary(Task):
    name, calibrated = "binary", "the positive class"
    headline = """accuracy balanced_accuracy precision recall specificity f1 mcc quadratic_kappa
        roc_auc average_precision log_loss"""

    def outcomes(self, classes: np.ndarray, own: int, size: int) -> np.ndarray:
        return self.hits(classes, own)

    def by_column(self, outcomes: np.ndarray, own: int, size: int) -> dict[int, Bools]:
        return {own: outcomes}


class Multiclass(Task):
    name, calibrated = "multiclass", "the predicted class"
    headline = """accuracy balanced_accuracy macro_precision macro_f1 weighted_f1 mcc
        quadratic_kappa precision recall f1 top_2_accuracy macro_roc_auc log_loss"""
    worst_brier = 2.0

    def outcomes(self, classes: np.ndarray, own: int, size: int) -> np.ndarray:
        return classes.astype(np.min_scalar_type(size))

    def worst_scores(self, size: int) -> Floats:
        return np.append([0, 1], np.full(size - 2, 1e-300))[None]  # the truth comes last of all


class Multilabel(Task):
    """A row has a set of labels, so the classes are a sparse matrix of rows by labels."""

    name: TaskName = "multilabel"
    calibrated = "each label"
    headline = """subset_accuracy hamming_loss micro_f1 macro_f1 samples_f1 precision recall f1
        macro_roc_auc macro_average_precision"""
    noun, nouns = "label", "labels"
    accuracy = "subset_accuracy"
    of_sets = True
    unknown_prediction = (
        "a predicted label is none of the known ones, and counts as a false positive"
    )

    def hits(self, classes: Sets, place: int) -> Bools:
        return has_label(classes, place)

    def outcomes(self, classes: Sets, own: int, size: int) -> np.ndarray:
        return np.asarray(classes.toarray())  # an eighth of the size of the scores

    def by_column(self, outcomes: np.ndarray, own: int, size: int) -> dict[int, Bools]:
        return dict(enumerate(outcomes.T))

    def support(self, classes: Sets, mass: Mass, size: int) -> Mass:
        cell, place = entries(classes)
        return mass.take(cell).grouped(place, size)

    def decisions_per_row(self, size: int) -> int:
        return size


class Spans(Multilabel):
    """A row is a stretch of tokens, to which each side gives one type or none."""

    name = "spans"
    headline = "span_precision span_recall span_f1 macro_f1 precision recall f1"
    noun, nouns = "type", "types"
    accuracy = "span_accuracy"


BINARY, MULTICLASS, MULTILABEL, SPANS = Binary(), Multiclass(), Multilabel(), Spans()
TASKS: Mapping[str, Task] = {task.name: task for task in (BINARY, MULTICLASS, MULTILABEL, SPANS)}
