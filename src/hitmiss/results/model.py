"""The result of evaluating an estimator: a report, and how the model came by it."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from statistics import fmean, stdev
from typing import Annotated

from hitmiss.errors import InputError
from hitmiss.estimate import Estimate
from hitmiss.output import PathLike
from hitmiss.record import Hidden, IfAny, Json, Record, derived
from hitmiss.results.predictions import Predictions
from hitmiss.results.report import Report


class Model(Record):
    """What was fitted, and on what."""

    name: str  #: The estimator's name.
    folds: int | None = None  #: The number of folds. Null for a single split.
    train_rows: int | None = None  #: The rows that it was trained on; with folds, the mean.
    #: By column: `number`, `category` or `text`.
    features: Mapping[str, str] = field(default_factory=dict)
    #: With folds: by how much the intervals raise the variance.
    variance_factor: IfAny[float | None] = None

    @classmethod
    def of(
        cls, name: str, train_rows: Sequence[int], features: Mapping[str, str] | None = None
    ) -> "Model":
        folds = len(train_rows) if len(train_rows) > 1 else None
        return cls(name, folds, round(fmean(train_rows)), features or {})


class Fold(Record):
    """The held-out rows of one fold."""

    rows: int
    metrics: Mapping[str, Estimate]  #: The headline metrics, by name.


class FoldSpread(Record):
    """A metric's values over the folds in which it is defined. This is no confidence interval."""

    mean: float  #: The mean of the values.
    sd: float  #: Their standard deviation.
    min: float  #: The lowest.
    max: float  #: The highest.


def _spread(folds: Sequence[Fold]) -> dict[str, FoldSpread]:
    spread = {}
    for name in folds[0].metrics if folds else ():
        values = [v for fold in folds if (v := fold.metrics[name].value) is not None]
        if len(values) > 1:
            spread[name] = FoldSpread(fmean(values), stdev(values), min(values), max(values))
    return spread


class Word(Record):
    """One word of a message, and what it says of the class."""

    word: str  #: The word.
    count: int  #: How often the message has it.
    likelihood: Mapping[str, float]  #: By class, the chance that a word of that class is this one.
    ratio: float  #: Each occurrence multiplies the odds by this.


class Explanation(Record):
    """Bayes' theorem for one message. Ratios are of `label` against `against`."""

    text: str  #: The message.
    label: str  #: The class that it is given.
    against: str  #: The class that this is weighed against.
    prior: Mapping[str, float]  #: By class, the probability before any word is read.
    words: tuple[Word, ...]  #: The most telling first.
    unknown_words: tuple[str, ...]  #: Those in no training row, which count for nothing.
    posterior: Mapping[str, float]  #: By class, the probability after all the words.


class ModelReport(Report):
    """A report on held-out rows, with the same metrics on the training rows and in each fold.

    Example:
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.naive_bayes import GaussianNB
        >>> report = hm.evaluate_model(GaussianNB(), *load_iris(return_X_y=True), cv=3)
        >>> [fold.rows for fold in report.folds]
        [50, 50, 50]
    """

    model: Model  #: What was fitted.
    #: By metric, on the training rows; with folds, the mean. Empty if not known.
    train_metrics: Mapping[str, Estimate]
    folds: IfAny[tuple[Fold, ...]]  #: Each fold's held-out rows.
    #: By headline metric.
    fold_spread: Annotated[Mapping[str, FoldSpread], Json(when=lambda self: self.folds)] = derived(
        lambda self: _spread(self.folds)
    )
    predictions: Hidden[Predictions | None] = field(compare=False)  # None once saved as JSON
    explanation: IfAny[Explanation | None] = None  #: Under `baseline --explain`.

    def save_predictions(self, path: PathLike) -> None:
        """Write the held-out rows as .csv or .parquet, for `evaluate` and `compare` to read.

        Example:
            >>> from sklearn.datasets import load_iris
            >>> from sklearn.naive_bayes import GaussianNB
            >>> report = hm.evaluate_model(GaussianNB(), *load_iris(return_X_y=True), cv=3)
            >>> report.save_predictions("held_out.csv")
            >>> hm.evaluate(data="held_out.csv").rows
            150
        """
        if self.predictions is None:
            raise InputError("a result that was saved as JSON holds no rows.\nRun the model again.")
        self.predictions.save(path, self.provenance.origin.files)
