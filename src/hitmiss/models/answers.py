"""An estimator's predictions and scores, with each column bound to its class by `classes_`."""

from dataclasses import replace
from typing import Any

import numpy as np

from hitmiss.counting.cells import concatenate
from hitmiss.counting.rows import Coded
from hitmiss.errors import InputError, counted, listed
from hitmiss.formulas.arrays import Floats
from hitmiss.io import cells
from hitmiss.io.arrays import ArrayInput
from hitmiss.io.cells import as_label
from hitmiss.io.numerals import widened
from hitmiss.meaning.class_names import named_column, names_of
from hitmiss.models.fitted import is_sklearn, kind_of, parts
from hitmiss.models.labelled import ModelOutputs, Question
from hitmiss.schema.spelling import match

LOWEST = -1e30  # the margin of a class that a fold never saw
OUTLIER, INLIER = "-1", "1"


def known_classes(estimator: Any) -> list[str]:
    if kind_of(estimator) == "outlier_detector":
        return [OUTLIER, INLIER]
    inner = getattr(estimator, "estimator", None)
    if not hasattr(estimator, "classes_") and is_sklearn(inner):
        return known_classes(inner)  # a wrapper that took a fitted model as it was
    return [as_label(value) for value in getattr(estimator, "classes_", ())]


def ask(estimator: Any, X: Any, rows: int, question: Question) -> ModelOutputs:
    predicted = estimator.predict(X)
    if (size := np.shape(predicted)[0]) != rows:
        raise InputError(f"the estimator gave {counted(size, 'prediction')} for {rows:,} rows.")
    _check_decisions(predicted, question.multilabel)
    if question.multilabel:
        answers = _label_sets(estimator, X, predicted, question)
    else:
        (column,) = ArrayInput("the predictions", predicted).head.columns.values()
        pred = Coded(*cells.texts(column))
        answers = _with_scores(estimator, X, pred, question)
        if question.naming.class_names:
            answers = replace(answers, pred=concatenate([named_column(pred, question.naming)]))
    if answers.scores is not None and not np.isfinite(answers.scores).all():
        bad = int((~np.isfinite(answers.scores)).any(axis=1).sum())
        raise InputError(
            f"the model's scores are NaN or infinite for {counted(bad, 'row')}.\n"
            "Check that its training rows vary, and hold no extreme values."
        )
    return answers


def _check_decisions(predicted: Any, multilabel: bool) -> None:
    if multilabel:
        decided = np.isin(_matrix(predicted), (0, 1)).all()
    else:
        decided = np.prod(np.shape(predicted)[1:]) == 1
    if not decided:
        raise InputError(
            "the estimator's predict gives scores, not classes.\n"
            "Pass them on yourself: evaluate(y, y_score=estimator.predict(X))."
        )


def _matrix(values: Any) -> Floats:
    array = widened(np.asarray(values.toarray() if hasattr(values, "toarray") else values))
    return array.reshape(len(array), -1)


def _are_pairwise(estimator: Any, margins: Floats, pred: Coded) -> bool:
    """One-against-one margins belong to pairs of classes, and three classes have three pairs."""
    known = known_classes(estimator)
    if len(known) < 3 or margins.shape[1] != len(known) * (len(known) - 1) // 2:
        return False
    if len(known) > 3 or getattr(estimator, "decision_function_shape", None) == "ovo":
        return True
    # A wrapper may hide the setting. Each pair votes for its first class if its margin is above 0.
    said = np.array(pred.values, object)[pred.codes]
    winners = np.where(margins > 0, [0, 0, 1], [1, 2, 2])
    voted = (winners[:, :, None] == np.arange(3)).sum(axis=1).argmax(axis=1)
    by_votes, by_highest = (
        (np.array(known, object)[choice] == said).mean()
        for choice in (voted, margins.argmax(axis=1))
    )
    if by_votes != by_highest:
        return bool(by_votes > by_highest)
    return any(getattr(part, "decision_function_shape", None) == "ovo" for part in parts(estimator))


def _with_scores(estimator: Any, X: Any, pred: Coded, question: Question) -> ModelOutputs:
    labels = question.labels
    probable = hasattr(estimator, "predict_proba")
    if not probable and not hasattr(estimator, "decision_function"):
        return ModelOutputs(pred)
    values = _matrix(estimator.predict_proba(X) if probable else estimator.decision_function(X))
    if not probable and _are_pairwise(estimator, values, pred):
        return ModelOutputs(pred)
    if not probable and values.shape[1] == 1:  # the margin of the second class
        values = np.hstack([-values, values])
    known = known_classes(estimator)
    known = [*map(names_of(known, question.naming).__getitem__, known)]
    if values.shape[1] != len(known):
        raise InputError(
            f"the estimator gives {counted(values.shape[1], 'score')} for each row, but its "
            f"classes_ lists {listed(known) or 'nothing'}.\n"
            "Set classes_ to the class of each column, in order."
        )
    place = match(known, labels, question.exact_labels)
    scores = np.full((len(values), len(labels)), 0.0 if probable else LOWEST)
    join = np.add if probable else np.maximum  # a model may have learned '1' and '1.0' apart
    for label, own in zip(known, values.T, strict=True):
        scores[:, place[label]] = join(scores[:, place[label]], own)
    if probable or len(labels) != 2:
        return ModelOutputs(pred, scores, labels)
    positive = (not question.merging and question.positive) or known[-1]
    column = match([positive], labels, question.exact_labels)[positive]
    return ModelOutputs(pred, scores[:, [column]], (positive,))


def _label_sets(estimator: Any, X: Any, predicted: Any, question: Question) -> ModelOutputs:
    """Column j of every output belongs to column j of the truth that the model was fitted on."""
    labels = question.outputs
    named = tuple(
        as_label(name) for name in getattr(predicted, "columns", ()) if isinstance(name, str)
    )
    labels = named if sorted(named) == sorted(labels) else labels
    flags = _matrix(predicted) != 0
    if flags.shape[1] != len(labels):
        raise InputError(
            f"the estimator predicts {counted(flags.shape[1], 'column')}, but y has "
            f"{counted(len(labels), 'label')}.\nGive y a 0 or 1 for each, as in training."
        )
    patterns, codes = np.unique(flags, axis=0, return_inverse=True)
    sets = tuple(tuple(sorted(labels[at] for at in np.flatnonzero(row))) for row in patterns)
    pred = Coded(codes.ravel(), sets)
    if hasattr(estimator, "predict_proba"):
        values = estimator.predict_proba(X)
        if isinstance(values, list):  # an array for each label, with a column for each of 0 and 1
            pairs = zip(values, estimator.classes_, strict=True)
            values = np.stack([part @ (np.asarray(seen) == 1) for part, seen in pairs], axis=1)
    elif hasattr(estimator, "decision_function"):
        values = estimator.decision_function(X)
    else:
        return ModelOutputs(pred)
    order = [labels.index(label) for label in question.labels if label in labels]
    return ModelOutputs(pred, _matrix(values)[:, order], tuple(labels[at] for at in order))
