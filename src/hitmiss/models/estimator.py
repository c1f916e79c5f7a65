"""`evaluate_model`: an estimator and labelled rows, with no predictions to make by hand."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, Unpack, cast

import numpy as np

from hitmiss.analysis.counted import CountedModel
from hitmiss.analysis.report import Plan
from hitmiss.counting.rows import Coded
from hitmiss.errors import InputError, listed
from hitmiss.formulas.metric import Metric
from hitmiss.io import cells
from hitmiss.io.formats.frames import converted
from hitmiss.keywords import public
from hitmiss.meaning.class_names import names_of
from hitmiss.meaning.label_checks import check_coding
from hitmiss.measures.registry import needs_scores
from hitmiss.models.answers import ask, known_classes
from hitmiss.models.assess import ReportRequest, assess, check_scores
from hitmiss.models.fitted import is_unfitted
from hitmiss.models.folding import Cloner, Folding, indexable
from hitmiss.models.labelled import Labelled, Question
from hitmiss.models.reading import (
    check_estimator,
    check_outlier_coding,
    last_step,
    name_of,
    read_labelled,
    size_of,
)
from hitmiss.models.repeats import copy_groups, held_out_copies
from hitmiss.models.splits import Split
from hitmiss.models.trial import Sample, Trial, check_jobs, run_trials
from hitmiss.options.declaration import declared
from hitmiss.options.functions import EstimatorOptions
from hitmiss.options.reading import CostOptions, ReadOptions
from hitmiss.results.model import Model, ModelReport
from hitmiss.schema.spelling import match


@public
def evaluate_model(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    train: tuple[Any, Any] | None = None,
    cv: Any = None,
    n_jobs: int | None = None,
    **options: Unpack[EstimatorOptions],
) -> ModelReport:
    """Evaluate a fitted estimator or pipeline, or with `cv` clones of it. It is never changed.

    `sample_weight`, `cluster`, `by` and amounts hold a value for each row. Weights and costs are
    used to evaluate, not to fit. No cluster straddles a split. A mistake is listed with its
    position in `X`.

    Example:
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.naive_bayes import GaussianNB
        >>> X, y = load_iris(return_X_y=True)
        >>> round(hm.evaluate_model(GaussianNB(), X, y, cv=3)["accuracy"], 2)
        0.94

    Args:
        estimator: Anything with `predict`. Scores come from `predict_proba`, or else from
            `decision_function`, and their columns follow `classes_`.
        X: The rows, in the form that the estimator takes.
        y: Their true classes; for multilabel, a 0 or 1 for each label.
        train: The `(X, y)` that it was fitted on, to show the gap and find repeated rows.
        cv: A number of stratified folds, a scikit-learn splitter, or pairs of row numbers. As in
            scikit-learn, a number does not shuffle. A row held out several times counts once.
        n_jobs: How many processes fit the folds; -1 for all cores. It changes no result.

    Raises:
        InputError: The input is bad, or the estimator is not a fitted classifier.
    """
    wanted = ReportRequest(Plan.of(options), options.pop("threshold", None), options["show_errors"])
    reading = cast(ReadOptions, options)
    check_estimator(estimator)
    check_jobs(n_jobs)
    if cv is not None and train is not None:
        raise InputError("cv makes its own training rows.\nGive train or cv, not both.")
    truth = read_labelled(X, y, reading, "y")
    check_outlier_coding(estimator, truth)
    if cv is not None:
        return _cross_validated(estimator, X, y, truth, cv, n_jobs, wanted, reading)
    try:
        return _fitted(estimator, X, truth, train, wanted, reading)
    except (ValueError, AttributeError) as error:
        if isinstance(error, InputError) or not is_unfitted(estimator):
            raise
        raise InputError(
            f"{name_of(estimator)} has not been fitted.\n"
            "Fit it on other rows first, or pass cv=5 to evaluate clones of it out of fold."
        ) from None


def counted_answers(
    estimator: Any, metric: Metric, X: Any, y: Any, reading: ReadOptions, threshold: object
) -> CountedModel:
    """The answers of a fitted estimator, with its scores only if they are needed."""
    check_estimator(estimator)
    scored = needs_scores(metric) or threshold is not None
    asked = estimator if scored else SimpleNamespace(predict=estimator.predict)
    truth = read_labelled(X, y, reading, "y")
    check_outlier_coding(estimator, truth)
    question = Question.of(truth, threshold, _further_classes(estimator, X, truth))
    answers = ask(asked, X, size_of(X), question).take(truth.positions)
    check_scores(answers, [metric])
    return truth.answered(np.arange(len(truth)), answers, question)


def _further_classes(estimator: Any, X: Any, truth: Labelled) -> list[str]:
    """The classes that the estimator knows, and these rows lack."""
    meaning = truth.meaning
    known = [] if meaning.settings.multilabel else known_classes(estimator)
    known = list(names_of(known, truth.given).values())
    place = match(known, meaning.labels, meaning.settings.exact_labels)
    further = [label for label in known if label not in place]
    if further and meaning.settings.labels is not None:
        given = "labels" if truth.given.labels else "class_names"
        raise InputError(
            f"the estimator knows {listed(further)}, which {given} leaves out.\nList every class."
        )
    never = [meaning.labels[at] for at in set(meaning.truth.values()) - set(place.values())]

    def pairs() -> Counter[tuple[str, str]]:
        said = Coded(*cells.texts(converted(np.ravel(estimator.predict(X))))).take(truth.positions)
        names = (np.array(of.values)[of.codes].tolist() for of in (truth.rows.truth, said))
        return Counter(zip(*names, strict=True))

    check_coding(further, meaning.labels, never, any_known=bool(place), pairs=pairs)
    return further


def _fitted(
    estimator: Any, X: Any, truth: Labelled, train: Any, wanted: ReportRequest, reading: ReadOptions
) -> ModelReport:
    question = Question.of(truth, wanted.threshold, _further_classes(estimator, X, truth))

    seen = None if train is None else _read_training(train, truth, reading)
    if seen is not None and sorted(seen.columns) == sorted(truth.columns):
        outputs = tuple(names_of(seen.columns, truth.given).values())
        question = replace(question, outputs=outputs or question.outputs)

    def sample(rows: Any, labelled: Labelled) -> Sample:
        answers = ask(estimator, rows, size_of(rows), question).take(labelled.positions)
        return Sample(labelled, np.arange(len(labelled)), answers)

    trial = Trial(sample(X, truth), unconverged=_stopped_early(last_step(estimator)))
    if seen is None:
        return assess(trial, question, wanted, Model(name_of(estimator)), None)
    kept = np.r_[truth.positions, size_of(X) + seen.positions]
    classes = [
        np.array(list(map(str, t.rows.truth.values)))[t.rows.truth.codes] for t in (truth, seen)
    ]
    split = Split(np.arange(len(truth), len(kept)), np.arange(len(truth)))
    return assess(
        replace(trial, training=[sample(train[0], seen)]),
        question,
        wanted,
        Model(name_of(estimator), train_rows=len(seen)),
        held_out_copies(copy_groups([X, train[0]], classes, kept), [split]),
    )


def _read_training(train: Any, truth: Labelled, reading: ReadOptions) -> Labelled:
    if not isinstance(train, tuple | list) or len(train) != 2:
        raise InputError("train is not a pair.\nPass train=(X_train, y_train).")
    settings = truth.meaning.settings
    alike: ReadOptions = {"missing": settings.missing, "exact_labels": settings.exact_labels}
    if truth.given.class_names:
        alike["class_names"] = dict(truth.given.class_names)
    if settings.labels is not None:
        alike["labels"] = settings.labels
    if not settings.amounts:  # which only the held-out rows have
        costs = {key: value for key, value in reading.items() if key in declared(CostOptions)}
        alike |= cast(ReadOptions, costs)
    return read_labelled(train[0], train[1], alike, "the y of train")


def _stopped_early(model: Any) -> bool:
    """Whether a linear model or a network used all its iterations. Boosting does so by design."""
    solves = hasattr(model, "coefs_") or "coef_" in getattr(model, "__dict__", ())
    limit, used = getattr(model, "max_iter", None), getattr(model, "n_iter_", None)
    if not solves or not limit or used is None or getattr(model, "tol", None) is None:
        return False
    return bool(np.max(used) >= limit > 0)


def _cross_validated(
    estimator: Any,
    X: Any,
    y: Any,
    truth: Labelled,
    cv: Any,
    n_jobs: int | None,
    wanted: ReportRequest,
    reading: ReadOptions,
) -> ModelReport:
    X, y = indexable(X, y)
    question, seed = Question.of(truth, wanted.threshold), wanted.plan.level.seed
    fitter = Cloner(estimator, X, y, truth.positions, question)
    folding = Folding.of(X, y, truth, cv, reading, seed)
    (trial,) = run_trials(folding.groups.truth, folding.splits, [fitter], seed, n_jobs)
    return assess(
        trial,
        question,
        wanted,
        Model.of(name_of(estimator), [len(split.train) for split in folding.splits]),
        held_out_copies(folding.copies, folding.splits),
        [*folding.findings()],
    )
