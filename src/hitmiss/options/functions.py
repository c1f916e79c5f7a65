"""The options of each public function, which are also those of its command."""

from collections.abc import Iterable
from typing import Annotated, Any, TypedDict

from hitmiss.options.declaration import Option, share, threshold_values
from hitmiss.options.reading import (
    ByOption,
    CostOptions,
    FormOptions,
    LabelMapOption,
    MistakeCosts,
    MultilabelOption,
    NamingOptions,
    PeriodOptions,
    ReadOptions,
    RowOptions,
    TableOptions,
    ThresholdOption,
    Thresholds,
)

Several = str | Iterable[str] | None
SAMPLINGS = ("random", "by-prediction", "by-truth")


# fmt: off
Intervals = Annotated[str, Option("classic (Wilson, DeLong) or exact (Clopper-Pearson), as "
    "published. The default covers best.", "KIND", "Statistics", "default",
    choices=("default", "classic", "exact"), guide="intervals")]


class ConfidenceOption(TypedDict, total=False):
    confidence: Annotated[float, Option("The level of the intervals.", "C", "Statistics", 0.95,
        read=share, known_as=("confidence_level", "ci"))]


class IntervalOptions(ConfidenceOption, total=False):
    intervals: Intervals
    seed: Annotated[int, Option("Fixes every random draw.", "N", "Statistics", 0, read=int,
        known_as=("random_state", "rng"))]


class GateOptions(IntervalOptions, total=False):
    metrics: Annotated[Any, Option("Also report this, such as f2 or top_4_accuracy.", "NAME",
        "Statistics", flags=("--metric",), repeatable=True, guide="metrics", known_as=("scoring",),
        python="Or a function of your own, of `tp`, `fp`, `fn` and `tn`.")]
    require: Annotated[Several, Option("Fail unless this holds, as in 'recall.low>=0.8'.", "GATE",
        "Statistics", repeatable=True, guide="gates", python="The outcomes are in `checks`.")]


class OrdinalOption(TypedDict, total=False):
    ordinal: Annotated[bool, Option("The classes are ordered: adds weighted kappas.",
        panel="Classes", guide="ordinal")]


class PrevalenceOption(TypedDict, total=False):
    prevalence: Annotated[float | None, Option("Project to this share of positives.", "P",
        "Statistics", read=share, guide="prevalence")]


class ReportOptions(GateOptions, OrdinalOption, PrevalenceOption, total=False):
    """What a report should hold."""


class VersusOption(TypedDict, total=False):
    versus: Annotated[Any, Option("Compare each slice with this one, as in race=Asian.", "GROUP",
        "Statistics", repeatable=True, guide="fairness", python="Or a mapping by column.",
        known_as=("reference_group", "privileged_groups"))]


class ColumnsOption(TypedDict, total=False):
    columns: Annotated[Several, Option("Show these columns beside each mistake.", "COLS",
        repeatable=True)]


class MistakesOption(TypedDict, total=False):
    show_errors: Annotated[int, Option("Add this many of the most confident mistakes.", "N",
        "Output", 0, read=int)]


class SchedulerOption(TypedDict, total=False):
    scheduler: Annotated[str | None, Option("Read the files on this Dask cluster.", "ADDRESS",
        "Files", guide="dask-and-spark")]


class EvaluateOptions(ReadOptions, ReportOptions, MistakesOption, ColumnsOption, SchedulerOption,
        CostOptions, VersusOption, total=False):
    pass


class CountingOptions(ReadOptions, PeriodOptions, SchedulerOption, total=False):
    pass


class TallyOptions(CountingOptions, CostOptions, total=False):
    pass


class ErrorOptions(ReadOptions, ColumnsOption, ConfidenceOption, SchedulerOption, total=False):
    doubtful_labels: Annotated[bool, Option("Estimate how many labels are wrong, and list only "
        "those.", panel="Output", guide="doubtful-labels",
        python="It needs out-of-sample probabilities.")]
    require: Annotated[Several, Option("Fail unless this holds, as in 'doubtful<=2%'.", "GATE",
        "Statistics", repeatable=True, guide="doubtful-labels",
        python="The outcomes are in `checks`.")]
    top: Annotated[int, Option("The most mistakes to list.", "N", "Output", 20, read=int)]


class SliceOptions(TableOptions, ThresholdOption, IntervalOptions, SchedulerOption, total=False):
    by: Annotated[Any, Option("Search only these columns.", "COLS", repeatable=True,
        python="Without it, every other column of `data` is searched, except for ids, free text, "
        "scores and copies of the answers.")]
    ignore: Annotated[Several, Option("Leave these columns out.", "COLS", repeatable=True)]
    top: Annotated[int, Option("The most slices to list.", "N", "Output", 10, read=int)]


class GoalOptions(TableOptions, GateOptions, PrevalenceOption, MistakeCosts, total=False):
    by: Annotated[Any, Option("Give each value of this column its own threshold.", "COL",
        role="labels", repeatable=True, guide="group-thresholds",
        python="Or pass the values. Columns are crossed as in 'a*b'.")]
    maximize: Annotated[str | None, Option("A metric of counts, such as f2 or mcc.", "METRIC",
        "Goal", python="Without a goal it is F1, or the other side of the trade from `where`.")]
    minimize: Annotated[str | None, Option("Or one that is better when lower, such as fpr.",
        "METRIC", "Goal")]
    where: Annotated[Several, Option("A constraint to certify, as in 'precision>=0.99'.", "LIMIT",
        "Goal", repeatable=True)]
    point_estimate: Annotated[bool, Option("Only ask that constraints hold on these rows.",
        panel="Goal")]
    abstain: Annotated[bool, Option("Find the confidence from which to answer at all.",
        panel="Goal", guide="abstain", python="`where` then limits accuracy, error_rate or "
        "coverage.")]


class PairingOptions(TableOptions, total=False):
    """For several models on the same rows."""

    files: Annotated[Any, Option("One table for each model: a list of paths, or paths or frames by "
        "name. Rows are matched on `id`, else on a column called id that all have, else by "
        "position. `y_pred` and `y_score` then name the columns, for all the models or by model.",
        flags=())]
    threshold: Annotated[Thresholds, Option("Predict positive where the score is at least this. "
        "By model, old=0.5,new=0.3.", "T", "Scores", read=threshold_values,
        python="Pass those as a mapping.")]
    runs: Annotated[bool | None, Option("Whether a model's files are training runs on the same "
        "rows, or else shards.", "yes|no", "Models", choices=("yes", "no"),
        read=lambda word: word == "yes", guide="seeds")]
    reference: Annotated[str | None, Option("The model to beat; the first unless given.", "NAME",
        "Models", known_as=("baseline",))]


class CompareOptions(PairingOptions, GateOptions, OrdinalOption, SchedulerOption, CostOptions,
        total=False):
    by: Annotated[Any, Option("Count fixed and broken rows by this.", "COL", repeatable=True)]
    margin: Annotated[float | None, Option("A difference within this is 'equivalent'.", "M",
        "Statistics", read=float)]


class ExpectedValues(TypedDict, total=False):
    prevalence: Annotated[float | None, Option("The share of rows that are positive.", "P",
        "Expected", read=share)]
    recall: Annotated[float | None, Option("The model's recall.", "R", "Expected", read=share,
        flags=("--sensitivity", "--recall"), known_as=("sensitivity",))]
    specificity: Annotated[float | None, Option("Its specificity.", "S", "Expected", read=share)]
    precision: Annotated[float | None, Option("Its precision.", "P", "Expected", read=share,
        flags=("--ppv", "--precision"), known_as=("ppv",))]
    accuracy: Annotated[float | None, Option("Its accuracy.", "A", "Expected", read=share)]
    auc: Annotated[float | None, Option("Its ROC AUC.", "A", "Expected", read=share,
        flags=("--roc-auc", "--auc"), known_as=("roc_auc", "cstatistic"))]
    calibration_slope: Annotated[float | None, Option("Its calibration slope.", "B", "Expected",
        read=float, known_as=("slope",))]
    observed_expected: Annotated[float | None, Option("Its ratio of observed to expected.", "R",
        "Expected", read=float, known_as=("oe",))]
    difference: Annotated[float | None, Option("A second model's value minus this one's.", "D",
        "Expected", read=share)]
    correlation: Annotated[float | None, Option("Of the two models' scores within a class, or else "
        "0.", "R", "Expected", read=float)]


class PlanOptions(ExpectedValues, PairingOptions, IntervalOptions, OrdinalOption, total=False):
    width: Annotated[Any, Option("The most that an interval may span: 0.1, or f1=0.1.", "W", "Aim",
        repeatable=True, guide="plan", python="Or a mapping by metric.")]
    require: Annotated[Several, Option("A limit to pass, as in 'recall.low>=0.8'.", "GATE", "Aim",
        repeatable=True)]
    metrics: Annotated[Several, Option("The metric to plan for.", "NAME", "Aim",
        flags=("--metric",), repeatable=True)]
    judged: Annotated[int | None, Option("Plan for a corrected rate, from this many graded rows.",
        "N", "Aim", read=int)]
    power: Annotated[float, Option("The chance of meeting the aim.", "P", "Aim", 0.8, read=share,
        known_as=("assurance",))]


class RateOptions(TableOptions, ThresholdOption, IntervalOptions, SchedulerOption,
        total=False):
    by: Annotated[Any, Option("Give each system or slice its own rate, and their differences.",
        "COL", role="labels", repeatable=True)]
    sampled: Annotated[str | None, Option("How the labelled rows were chosen: random, "
        "by-prediction or by-truth.", "HOW", "Statistics", choices=SAMPLINGS, guide="judges")]
    reference: Annotated[Any, Option("The system or slice that differences are from; the first "
        "unless given.", "VALUE", "Statistics")]
    require: Annotated[Several, Option("Fail unless this holds, as in 'rate.low>=0.8'.", "GATE",
        "Statistics", repeatable=True, guide="judges", python="The outcomes are in `checks`.")]


class ModelOptions(RowOptions, NamingOptions, ThresholdOption, ByOption, ReportOptions,
        VersusOption, MistakesOption, LabelMapOption, CostOptions, total=False):
    """For rows whose predictions are still to be made."""


class EstimatorOptions(ModelOptions, MultilabelOption, total=False):
    pass


class BaselineOptions(ModelOptions, FormOptions, ColumnsOption, total=False):
    text: Annotated[str | int | None, Option("Learn from this column of text alone.", "COL")]
    drop: Annotated[Several, Option("Do not learn from this column.", "COL", repeatable=True)]
    keep: Annotated[Several, Option("Learn from this column, though it looks like an id.", "COL",
        repeatable=True)]
    model: Annotated[str | None, Option("naive-bayes (the default for text) or logistic.", "NAME",
        "Training")]
    compare: Annotated[bool, Option("Test the standard models against each other.",
        panel="Training", guide="candidates")]
    test_size: Annotated[float | None, Option("Hold out this share, or number, of rows.", "SIZE",
        "Training", read=float)]
    folds: Annotated[int | None, Option("Or judge every row out of fold; 5 unless given.", "K",
        "Training", read=int, known_as=("cv", "n_splits"))]
    explain: Annotated[str | None, Option("Show naive Bayes' working for this message.", "TEXT",
        "Training")]
# fmt: on
