"""`compare_models`: which of several estimators, or of a search's candidates, tie with the best?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Unpack, cast

from hitmiss.analysis.comparison.requests import MOST_MODELS
from hitmiss.engines.accumulator import about
from hitmiss.errors import InputError, counted, listed
from hitmiss.formulas.arrays import Ints
from hitmiss.keywords import public
from hitmiss.models.across_splits import held_out_ratio
from hitmiss.models.contest import Contest
from hitmiss.models.folding import Cloner, Folding, indexable
from hitmiss.models.labelled import ModelOutputs, Question
from hitmiss.models.reading import check_estimator, check_outlier_coding, read_labelled
from hitmiss.models.search import SearchScores, flattery, split_ratio
from hitmiss.models.splits import FOLDS, Split
from hitmiss.models.trial import check_jobs, run_trials
from hitmiss.options.declaration import Option, declared
from hitmiss.options.functions import GateOptions, OrdinalOption
from hitmiss.options.reading import (
    ByOption,
    CostOptions,
    LabelMapOption,
    MultilabelOption,
    NamingOptions,
    ReadOptions,
    RowOptions,
    ThresholdOption,
)
from hitmiss.results.candidates import LearnerComparison
from hitmiss.results.parts import Finding
from hitmiss.results.search import SearchRanking

WITHOUT_ROWS = ("confidence", "seed", "margin")  # the options that a search's scores can serve


# fmt: off
class CandidateOptions(RowOptions, NamingOptions, ThresholdOption, ByOption, MultilabelOption,
        LabelMapOption, GateOptions, OrdinalOption, CostOptions, total=False):
    reference: Annotated[str | None, Option("The model to beat; the first unless given. With it, "
        "the verdict says whether to replace that one.", known_as=("baseline",))]
    margin: Annotated[float | None, Option("A difference within this is 'equivalent'.")]
# fmt: on


@public
def compare_models(
    models: Any,
    X: Any = None,
    y: Any = None,
    *,
    cv: Any = None,
    n_jobs: int | None = None,
    **options: Unpack[CandidateOptions],
) -> LearnerComparison | SearchRanking:
    """Fit clones of several estimators on the same splits, and test which tie with the best.

    `sample_weight`, `cluster`, `by` and amounts hold a value for each row, as in `evaluate_model`.

    Example:
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.dummy import DummyClassifier
        >>> from sklearn.naive_bayes import GaussianNB
        >>> models = {"guess": DummyClassifier(), "bayes": GaussianNB()}
        >>> hm.compare_models(models, *load_iris(return_X_y=True), cv=3).leaders
        ('bayes',)

    Args:
        models: Estimators by name, or a fitted `GridSearchCV` or the like. A search is read from
            its own scores, unless `X` and `y` are given: then its candidates are fitted again.
        X: The rows, in the form that the estimators take.
        y: Their true classes; for multilabel, a 0 or 1 for each label.
        cv: A number of stratified folds, a splitter, or pairs of row numbers. Unless given, that
            of the search, or 5.
        n_jobs: How many processes fit the models; -1 for all cores. It changes no result.
        metrics: The first of these ranks the models. Unless given, the cost if there are costs,
            or else F1, accuracy or the search's.
        require: Gates, as in `compare`: "delta.f1.low>=-0.01", "new.f1>=0.9" or "NAME.f1>=0.9".

    Raises:
        InputError: The input is bad, or there are fewer than two classifiers.
    """
    check_jobs(n_jobs)
    if isinstance(models, Mapping):
        return _compare(_by_name(models), X, y, cv, n_jobs, options)[0]
    search = SearchScores.of(models, options["metrics"])
    if X is None and y is None:
        contest = Contest.of([*search.settings], None, {**options, "metrics": None})
        _check_without_rows(search, cv, options)
        return search.ranking(contest.plan.level, contest.margin)
    found = [*search.findings]
    if any(options.get(name) is not None for name in declared(CostOptions)):
        options["metrics"] = options["metrics"] or "cost"
    if options["metrics"] is None and search.metric is None:
        message = "The search has a scorer of its own, so the ranking is by the usual metric."
        found.append(Finding("metrics_unmatched", message, "note"))
    options["metrics"] = options["metrics"] or (search.metric and search.metric.name)
    if (tried := len(search.settings)) > MOST_MODELS:
        message = f"Only the best {MOST_MODELS} of {tried:,} candidates were fitted again."
        found.append(Finding("candidates_left_out", message, "note"))
    estimators = {name: search.estimator(name) for name in [*search.settings][:MOST_MODELS]}
    cv = models.cv if cv is None else cv
    made, splits = _compare(estimators, X, y, cv, n_jobs, options, tried)
    ratio = split_ratio(models) or held_out_ratio(splits)
    winner = search.winner(ratio, Contest.of([*estimators], None, options).plan.level)
    verdict = f"{made.verdict} {flattery(winner)}"
    return replace(made, search=winner, verdict=verdict, findings=(*found, *made.findings))


def _by_name(models: Mapping[Any, Any]) -> dict[str, Any]:
    named = {str(name): estimator for name, estimator in models.items()}
    if len(named) < len(models):
        raise InputError("two of the models' names read the same.\nGive each its own.")
    if not 2 <= len(named) <= MOST_MODELS:
        raise InputError(
            f"a comparison takes 2 to {MOST_MODELS} models, and was given {len(named):,}.\n"
            + ("For a single one, use evaluate_model." if len(named) < 2 else "Search them first.")
        )
    return named


def _check_without_rows(search: SearchScores, cv: Any, options: Mapping[str, Any]) -> None:
    given = [
        key
        for key, option in declared(CandidateOptions).items()
        if key not in WITHOUT_ROWS and option.is_set(options.get(key))
        if key != "metrics" or options[key] not in (search.scoring, [search.scoring])
    ]
    if given := given + ["cv"] * (cv is not None):
        raise InputError(
            f"{listed(given)} cannot be applied to the scores that a search keeps.\n"
            f"Pass X and y too, to fit its {counted(len(search.settings), 'candidate')} again."
        )


@dataclass(frozen=True)
class _Candidate(Cloner):
    name: str

    def answer(self, model: Any, rows: Ints, split: Split) -> ModelOutputs:
        with about(self.name):
            return super().answer(model, rows, split)


def _compare(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    cv: Any,
    n_jobs: int | None,
    options: CandidateOptions,
    tried: int = 0,
) -> tuple[LearnerComparison, list[Split]]:
    if X is None or y is None:
        raise InputError("there are no rows to fit the models on.\nPass both X and y.")
    contest = Contest.of([*estimators], options["reference"], options)
    reading = cast(ReadOptions, {key: own for key, own in options.items() if key != "threshold"})
    truth = read_labelled(X, y, reading, "y")
    X, y = indexable(X, y)
    question, seed = Question.of(truth, options.get("threshold")), contest.plan.level.seed
    fitters = []
    for name in contest.names:
        with about(name):
            check_estimator(estimator := estimators[name])
            check_outlier_coding(estimator, truth)
            fitters.append(_Candidate(estimator, X, y, truth.positions, question, name))
    folding = Folding.of(X, y, truth, FOLDS if cv is None else cv, reading, seed)
    trials = run_trials(folding.groups.truth, folding.splits, fitters, seed, n_jobs, training=False)
    return contest.judge(trials, question, folding.findings(), tried), folding.splits
