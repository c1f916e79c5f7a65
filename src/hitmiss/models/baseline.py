"""`baseline`: from a table of labelled rows to a standard model's report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack, cast

import numpy as np

from hitmiss.advice import option
from hitmiss.analysis.listing import USUAL_COLUMNS
from hitmiss.analysis.report import Plan
from hitmiss.errors import InputError, nearest, quoted
from hitmiss.formulas.arrays import Floats, Ints
from hitmiss.keywords import public
from hitmiss.models import learners, splits
from hitmiss.models.answers import ask
from hitmiss.models.assess import ReportRequest, assess
from hitmiss.models.contest import Contest
from hitmiss.models.dataset import Dataset, read_dataset
from hitmiss.models.explain import explain_text
from hitmiss.models.features import giveaways, read_feature, read_text, usable
from hitmiss.models.fitted import require_sklearn
from hitmiss.models.groups import Groups
from hitmiss.models.labelled import Labelled, ModelOutputs, Question
from hitmiss.models.learners import LOGISTIC, NAIVE_BAYES, TITLES
from hitmiss.models.repeats import copy_groups, held_out_copies
from hitmiss.models.splits import FOLDS, Split
from hitmiss.models.trial import run_trials
from hitmiss.options.functions import BaselineOptions
from hitmiss.options.reading import ReadOptions
from hitmiss.results.candidates import LearnerComparison
from hitmiss.results.model import Model, ModelReport
from hitmiss.results.parts import Finding
from hitmiss.schema.request import make_request


@public
def baseline(
    data: Any, target: str | int, **options: Unpack[BaselineOptions]
) -> ModelReport | LearnerComparison:
    """Train a standard model on a table, and evaluate it on rows that it has not seen.

    `sample_weight`, `cluster` and `by` name columns, and `seed` also fixes the split. With
    `compare`, the result and the gates are those of `compare_models`.

    Example:
        >>> from sklearn.datasets import load_iris
        >>> flowers = load_iris(as_frame=True).frame
        >>> round(hm.baseline(flowers, "target")["accuracy"], 2)
        0.96

    Args:
        data: A frame, a path, a glob or a list of paths.
        target: The column of classes.

    Raises:
        InputError: The input is bad, or scikit-learn is not installed.
    """
    require_sklearn("a baseline")
    request = make_request(target, None, None, cast(ReadOptions, {**options, "data": data}))
    text, explain, columns = options["text"], options["explain"], options["columns"]
    test_size, folds, show_errors = options["test_size"], options["folds"], options["show_errors"]
    model = options["model"] or (LOGISTIC if text is None else NAIVE_BAYES)
    _check(model, text, explain, test_size, folds)
    contest = _contest(model, options) if options["compare"] else None
    plan = contest.plan if contest else Plan.of(options)
    splits.check_seed(seed := plan.level.seed)
    if columns is not None and not show_errors:
        raise InputError(
            f"{option('columns')} picks what is shown beside each mistake.\n"
            f"Give {option('show_errors')} too. To learn from fewer columns, give "
            f"{option('drop')}."
        )
    wanted = ReportRequest(plan, request.threshold, show_errors)

    dataset = read_dataset(request, text, options["drop"], options["keep"], columns)
    truth = replace(dataset.truth, index=data.index if hasattr(data, "iloc") else None)
    truth.check_learnable()
    # The learner answers with names already.
    question = replace(Question.of(truth, request.threshold), naming=truth.meaning.settings)

    def divide(rows: Labelled) -> list[Split]:
        if test_size is not None:
            return splits.holdout(rows, test_size, seed, option("test_size"))
        splits.check_classes_fill(rows, folds or FOLDS, option("folds"))
        return splits.folds(rows, folds or FOLDS, seed)

    ids = {} if request.independent else {n: read_text(truth.chunks, n) for n in dataset.ids}
    groups = Groups.by_ids(truth, ids)
    features = tuple(name for name in dataset.columns if name not in groups.ids or text is not None)
    dataset = replace(dataset, columns=features)
    make = _of_table if text is None else _of_text
    learner = make(dataset, model, question)
    copies = copy_groups([learner.X], [truth.strata], text=text is not None)
    groups = groups.with_copies(None if request.independent else copies)
    parts = groups.split(divide)
    found = [*learner.findings, *groups.findings()]
    if contest:
        rivals = [learner, *(make(dataset, name, question) for name in contest.names[1:])]
        trials = run_trials(groups.truth, parts, rivals, seed, training=False)
        return contest.judge(trials, question, found)

    (trial,) = run_trials(groups.truth, parts, [learner], seed)
    described = Model.of(TITLES[model], [len(split.train) for split in parts], learner.columns)
    shown = (
        dataset.shown or [c for c in dataset.columns if c not in dataset.unnamed][:USUAL_COLUMNS]
    )
    leaked = None if request.frequency_weights else held_out_copies(copies, parts)
    report = assess(trial, question, wanted, described, leaked, found, shown)
    assert report.predictions is not None
    named = truth.counted.origin.cluster
    if cluster := (read_text(truth.chunks, named) if named else groups.cluster):
        saved = replace(report.predictions, cluster=cluster.take(trial.held_out.index))
        report = replace(report, predictions=saved)
    if request.frequency_weights:  # the rows that a line stands for each have a number
        assert report.predictions is not None
        numbered = replace(report.predictions, ids=trial.held_out.index + 1)
        report = replace(report, predictions=numbered)
    if explain is None:
        return report
    fitted = learner.fit_rows(np.arange(len(truth)) if test_size is None else parts[0].train)
    explanation = explain_text(fitted.pipeline, explain, fitted.classes_, report.positive)
    return replace(report, explanation=explanation)


def _contest(model: str, options: BaselineOptions) -> Contest:
    """Of every standard model, with `model` as the reference."""
    for name in ("explain", "show_errors", "prevalence"):
        if options.get(name):
            raise InputError(
                f"{option(name)} is about one model.\nLeave out {option('compare', True)}, and "
                f"pick one with {option('model')}."
            )
    return Contest.of(
        [model, *(name for name in TITLES if name != model)], options["model"], options
    )


def _check(model: str, text: Any, explain: Any, test_size: Any, folds: Any) -> None:
    if model not in TITLES:
        raise InputError(f"there is no model {quoted(str(model))}.\n{nearest(str(model), TITLES)}")
    if explain is not None and (text is None or model != NAIVE_BAYES):
        raise InputError(
            f"{option('explain')} shows how naive Bayes weighs the words of a message.\n"
            f"Use it with {option('text')} and {option('model', NAIVE_BAYES)}."
        )
    if test_size is not None and folds is not None:
        raise InputError(f"{option('test_size')} and {option('folds')} were both given.\nUse one.")
    if test_size is not None:
        splits.check_test_size(test_size, option("test_size"))
    if folds is not None:
        splits.check_folds(folds, option("folds"))


@dataclass(frozen=True)
class _Fitted:
    """A pipeline that was fitted on the numbers of classes, and answers with their names."""

    pipeline: Any
    names: Any

    @property
    def classes_(self) -> list[str]:
        return list(self.names[self.pipeline.classes_])

    def predict(self, X: Any) -> Any:
        return self.names[self.pipeline.predict(X)]

    def predict_proba(self, X: Any) -> Any:
        return self.pipeline.predict_proba(X)


@dataclass(frozen=True)
class _Learner:
    pipeline: Any
    X: Any
    truth: Labelled
    question: Question
    columns: dict[str, str]  # how each is used
    findings: Sequence[Finding] = ()

    def fit(self, split: Split) -> _Fitted:
        return self.fit_rows(split.train)

    def answer(self, model: Any, rows: Ints, split: Split) -> ModelOutputs:
        return ask(model, self.X[rows], len(rows), self.question)

    def fit_rows(self, rows: Ints) -> _Fitted:
        from sklearn.base import clone

        weight, weights = self.truth.rows.weight, {}
        if weight is not None:
            self._check_weights(rows, weight)
            # Their scale must not set the strength of the penalty, or of the smoothing.
            weights["learn__sample_weight"] = weight[rows] / weight[rows].mean()
        if "text" in self.columns.values():
            self.check_words(rows)
        pipeline = clone(self.pipeline).fit(self.X[rows], self.truth.codes[rows], **weights)
        return _Fitted(pipeline, np.array(self.truth.classes, object))

    def _check_weights(self, rows: Ints, weight: Floats) -> None:
        codes = self.truth.codes[rows]
        empty = np.bincount(codes, weight[rows])[codes] == 0
        if empty.any():
            raise InputError(
                f"every training row of {quoted(self.truth.classes[codes[empty.argmax()]])} has a "
                "weight of 0.\nRemove that class, or give its rows some weight."
            )

    def check_words(self, rows: Ints) -> None:
        if not any(map(self.pipeline["prepare"].build_analyzer(), self.X[rows])):
            raise InputError(
                f"the training rows hold no words in {quoted(next(iter(self.columns)))}.\nA word "
                f"has two or more letters or digits. Check {option('text')}."
            )


def _of_text(dataset: Dataset, model: str, question: Question) -> _Learner:
    (name,) = dataset.columns
    text = read_text(dataset.truth.chunks, name)
    messages = np.array([value or "" for value in text.values], object)[text.codes]
    pipeline = learners.text_pipeline(model)
    learner = _Learner(pipeline, messages, dataset.truth, question, {name: "text"})
    learner.check_words(np.arange(len(messages)))
    return learner


def _of_table(dataset: Dataset, model: str, question: Question) -> _Learner:
    truth = dataset.truth
    chunks = [chunk for chunk in truth.chunks if len(chunk.rows)]
    exact = truth.meaning.settings.exact_labels
    every = [read_feature(chunks, name, exact) for name in dataset.columns]
    features, found = usable(every, dataset.unnamed, dataset.kept)
    # Beside a column of free text, those without a heading are its overflow.
    if not features or (found and all(feature.name in dataset.unnamed for feature in features)):
        reasons = " ".join(finding.message for finding in found)
        raise InputError(
            "there is no column to learn from.\n" + (reasons or "Give one beside the target.")
        )
    return _Learner(
        learners.table_pipeline(model, features),
        np.hstack([feature.values for feature in features]),
        truth,
        question,
        {feature.name: "number" if feature.numeric else "category" for feature in features},
        [*giveaways(features, truth.codes), *found],
    )
