"""Rows that are ready to count, and the settings that they were read under."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hitmiss.formulas.arrays import Bools, Floats, Ints

Missing = Literal["error", "drop", "wrong"]
Weights = Literal["sampling", "frequency"]
Scheme = Literal["conlleval", "bio", "iob1", "bioes"]
Fate = Literal["error", "dropped", "wrong", "filtered", "ignored"]

# A label as typed; for multilabel, the sorted labels of a row; None where there is none. Until
# all rows are merged, a multilabel cell that may be several labels joined is its text.
Value = str | tuple[str, ...] | None
UNKNOWN = "\0?"  # before a label in a true set: nobody knows whether it applies
# A reply that holds no answer. Unlike an empty cell, it is no gap in the data.
UNANSWERED = "<?>"
CROSS = "*"  # between columns that slice the rows together, and between their values
Groupings = tuple[tuple[str, ...], ...]
COST_ROLES = ("cost_fp", "cost_fn")  # what a mistake costs on a negative row, and on a positive
MAX_COST = 1e30  # so that sums of cubes stay finite
# A true class, a predicted one and a cost. A class is a name, "*" for any, or a place in an array.
CostEntry = tuple[str | int, str | int, float]


@dataclass(frozen=True)
class Coded:
    """A column as indexes into its distinct values, some of which may be unused."""

    codes: Ints
    values: tuple[Value, ...]

    def take(self, index: Ints | Bools | slice) -> "Coded":
        return Coded(self.codes[index], self.values)

    def translate(self, table: Mapping[Any, int]) -> Ints:
        """Each row's entry in `table`, or -1."""
        return np.fromiter(map(table.get, self.values, repeat(-1)), np.intp)[self.codes]


@dataclass(frozen=True)
class Rows:
    """A batch. Labels are still as typed: what they mean is settled once all have been seen."""

    truth: Coded  # None in a row only under `Settings.adjust`
    pred: Coded | None = None  # None in a row is no answer
    scores: Floats | None = None  # (rows, columns); a row with a NaN has no score
    weight: Floats | None = None
    cluster: NDArray[np.uint64] | None = None  # a hash of the id that is the same in any process
    by: Mapping[str, Coded] = field(default_factory=dict)
    further: Mapping[str, Coded | Floats] = field(default_factory=dict)  # by role

    def __len__(self) -> int:
        return len(self.truth.codes)

    @property
    def amounts(self) -> dict[str, Floats]:
        """The columns of costs, by role."""
        return {role: np.asarray(self.further[role]) for role in COST_ROLES if role in self.further}

    def take(self, index: Ints | Bools | slice) -> "Rows":
        return Rows(
            self.truth.take(index),
            None if self.pred is None else self.pred.take(index),
            None if self.scores is None else self.scores[index],
            None if self.weight is None else self.weight[index],
            None if self.cluster is None else self.cluster[index],
            {name: column.take(index) for name, column in self.by.items()},
            {
                r: c.take(index) if isinstance(c, Coded) else c[index]
                for r, c in self.further.items()
            },
        )


@dataclass(frozen=True)
class Settings:
    """Everything that counts depend on. Tallies add up only when theirs are equal."""

    multilabel: bool = False
    predictions: bool = False  # Rows.pred is there
    # One entry a score column: its name, or None for a column of a bare array or list.
    scores: tuple[str | None, ...] = ()
    # Predictions come from the scores. Rows.pred then only shows which class a score favours.
    from_scores: bool = False
    # One number, or for multilabel one for each score column.
    threshold: float | tuple[float, ...] | None = None
    labels: tuple[str, ...] | None = None
    positive: str | None = None
    exact_labels: bool = False
    missing: Missing = "error"
    adjust: bool = False  # rows without a truth are kept, and so are all scores, exactly
    weights: Weights | None = None
    clustered: bool = False
    by: tuple[str, ...] = ()
    groupings: Groupings = ()  # the columns of each slicing, if any slicing crosses several
    every: str | None = None  # the length of a period, whose start is then the last of `by`
    further: tuple[str, ...] = ()  # the roles in Rows.further
    spans: Scheme | None = None  # the rows are spans, which were read from tags in this way
    # True: the scores were logits, and are probabilities by now. False: they are said to be none.
    logits: bool | None = None
    class_names: tuple[tuple[str, str], ...] = ()  # each class's number, with its name
    background: tuple[str, ...] = ()  # classes that averages leave out
    from_zero: bool = False  # the class 0 is ignored, though it may have the first score column
    partial: bool = False  # true sets may hold UNKNOWN labels; scores are then kept exactly
    unit: Literal["sequence", "image"] | None = None  # what the rows are the elements of
    numbered: bool = False  # clusters are a tally's own items or sentences, which no other has
    extract: str | None = None  # "first", "last", or the pattern that has been applied
    pred_map: tuple[tuple[str, str], ...] = ()  # each word with its class
    label_map: tuple[tuple[str, str], ...] = ()  # each class or pattern with its family
    costs: tuple[tuple[str, float], ...] = ()  # by role, those that are one number for all rows
    cost_matrix: tuple[CostEntry, ...] = ()

    @property
    def amounts(self) -> tuple[str, ...]:
        """The roles of costs that each row has its own value of."""
        return tuple(role for role in COST_ROLES if role in self.further)

    @property
    def priced(self) -> bool:
        """Whether anything says what mistakes cost."""
        return bool(self.costs or self.cost_matrix or self.amounts)

    @property
    def searches(self) -> bool:
        """Whether predictions are searched for the names of classes."""
        return self.extract in ("first", "last")


def slicing_columns(by: Collection[str], groupings: Groupings) -> dict[str, tuple[str, ...]]:
    """The columns of each slicing, by its name. One that no grouping has stands alone."""
    held = [columns for columns in groupings if all(column in by for column in columns)]
    alone = [(column,) for column in by if not any(column in columns for columns in held)]
    return {CROSS.join(columns): columns for columns in (*held, *alone)}


@dataclass(frozen=True)
class Gap:
    """Rows that lack something, or that the user asked to leave out."""

    what: str  # completes "3 rows of p.csv ...", as in "have no value in 'prediction'"
    source: str
    count: int
    first: str  # "line 418"
    fate: Fate
    fix: str = ""


@dataclass(frozen=True)
class Origin:
    """Where rows came from, for the report to state."""

    files: tuple[str, ...] = ()
    true: str | tuple[str, ...] | None = None
    pred: str | tuple[str, ...] | None = None
    score: tuple[str, ...] = ()
    weight: str | None = None
    cluster: str | None = None
    score_guessed: bool = False  # found from its name, not asked for
    unused_scores: tuple[str, ...] = ()  # could not be told from one another
    truth_doubtful: bool = False  # found beside scores alone, by a name that submissions use too
    grades: tuple[str, ...] = ()  # the categories of a truth that is an ordered categorical
    score_type: str | None = None  # "float32" or "float16", if the scores were that narrow
    further: tuple[tuple[str, str], ...] = ()  # each further role, with its column
    shape: tuple[int, ...] = ()  # of a truth with several axes

    @property
    def columns(self) -> dict[str, str | tuple[str, ...] | None]:
        """By role. The truth, the prediction and the scores are there even if they had none."""
        optional = {"weight": self.weight, "cluster": self.cluster, **dict(self.further)}
        answers = {"true": self.true, "pred": self.pred, "score": tuple(self.score) or None}
        return answers | {role: name for role, name in optional.items() if name}
