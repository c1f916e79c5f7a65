"""The options that say how rows are read. Each becomes a field of `Request`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict, get_args

from hitmiss.options.declaration import (
    Option,
    comma_list,
    names_by_number,
    threshold_values,
)

Thresholds = float | Sequence[float] | Mapping[Any, float] | None
MissingWords = Literal["error", "drop", "wrong", "adjust", "adjust,drop", "adjust,wrong"]
Texts = str | Sequence[str] | None


# fmt: off
class Answers(TypedDict, total=False):
    """The arguments that a function takes by position."""

    y_true: Annotated[Any, Option("The true labels.", "COL", role="labels", name="true",
        python="With `data`, their column. A `Tally` stands for all the rows.")]
    y_pred: Annotated[Any, Option("The predicted labels.", "COL", role="labels", name="pred")]
    y_score: Annotated[Any, Option("Scores: a name, a comma list or a pattern like 'p_*'.", "COLS",
        role="numbers", name="score", known_as=("y_prob", "y_proba", "probas_pred", "scores"),
        python="Or the values: one column for two classes, or one for each class.")]


class ClassOptions(TypedDict, total=False):
    labels: Annotated[Sequence[Any] | None, Option("Every class, in order.", "A,B,C", "Classes",
        read=comma_list, restated=True, known_as=("classes", "display_labels"),
        python="Score columns without names follow this order.")]
    positive: Annotated[Any, Option("The class that precision and recall are about.", "LABEL",
        "Classes", restated=True, known_as=("pos_label", "positive_label", "positive_class"))]


class IgnoreOption(TypedDict, total=False):
    ignore_label: Annotated[Any, Option(
        "Leave out the rows, or multilabel cells, with this truth.", "LABEL", "Rows",
        repeatable=True, restated=True, guide="rows", known_as=("ignore_index",),
        python="It may be a list.")]


class RowOptions(ClassOptions, IgnoreOption, total=False):
    """For labelled rows, wherever they are held."""

    sample_weight: Annotated[Any, Option("Sampling weights, whose scale does not matter.", "COL",
        role="numbers", name="weight", guide="designs", known_as=("weights",),
        panel="Rows")]
    frequency_weights: Annotated[bool, Option("How many identical rows each line stands for.",
        "COL", flags=("--count",), needs="weight", restated=True, guide="designs",
        python="Pass True, and give those numbers as `sample_weight`.",
        panel="Rows")]
    cluster: Annotated[Any, Option("An id shared by rows that are not independent.", "COL",
        role="ids", guide="designs", known_as=("groups",),
        panel="Rows")]
    missing: Annotated[MissingWords, Option("What a row without a prediction does: error (the "
        "default), drop or wrong. adjust allows for rows without a truth.", "HOW", "Rows",
        "error", choices=get_args(MissingWords), restated=True)]
    exact_labels: Annotated[bool, Option("Compare labels exactly as typed.", panel="Classes",
        restated=True)]
    filter: Annotated[Texts, Option("Keep only the rows that pass, as in 'split==test'.", "TEST",
        repeatable=True, restated=True, guide="rows", known_as=("query",),
        panel="Rows")]
    independent: Annotated[bool, Option("Rows that share an id are unrelated.", restated=True,
        panel="Rows")]


class FormOptions(TypedDict, total=False):
    """Each reaches the readers as the field of `FileOptions` that has its name."""

    header: Annotated[bool, Option("Without a header, columns go by number, from 1.",
        panel="Files", default=True)]
    quotes: Annotated[bool | None, Option('Whether " quotes a field.', "yes|no", "Files",
        choices=("yes", "no"), read=lambda word: word == "yes")]
    sheet: Annotated[str | None, Option("The workbook's sheet.", "NAME", "Files",
        known_as=("sheet_name",))]
    table: Annotated[str | None, Option("The table of an SQLite or DuckDB file.", "NAME", "Files",
        known_as=("table_name",))]
    encoding: Annotated[str | None, Option("That of text files, such as cp1251.", "NAME", "Files")]


class MultilabelOption(TypedDict, total=False):
    multilabel: Annotated[bool, Option("Each row has a set of labels.", panel="Classes",
        restated=True, guide="multilabel")]


class TextOptions(TypedDict, total=False):
    """For answers in a model's own words."""

    extract: Annotated[str | None, Option("Find the answer in text: first or last class named, or "
        "a pattern with one group.", "HOW", "Text and tags", guide="answers")]
    pred_map: Annotated[Mapping[Any, Any] | Texts, Option("Read this prediction as that class, as "
        "in Tie=0.", "WORD=CLASS", "Text and tags", repeatable=True, guide="answers",
        python="Or pass a mapping.")]
    accept_any: Annotated[bool, Option("The truth lists answers, of which any is right.",
        panel="Text and tags", guide="answers")]


class NamingOptions(TypedDict, total=False):
    class_names: Annotated[Sequence[Any] | Mapping[Any, Any] | None, Option(
        "Names for the classes 0, 1, 2..., or pairs like 1=cat,2=dog.", "A,B,C", "Classes",
        read=names_by_number, restated=True, guide="training",
        known_as=("id2label", "target_names"),
        python="Pass those as a mapping, such as `id2label`.")]
    background: Annotated[Any, Option("Keep this class out of the averages.", "LABEL", "Classes",
        repeatable=True, restated=True, guide="training", python="It may be a list.")]


class LabelMapOption(TypedDict, total=False):
    label_map: Annotated[Any, Option("Merge classes into families, as in 'bill.*=bill'; or a file "
        "of such rules.", "RULE", "Classes", repeatable=True, restated=True, guide="families",
        python="Or pass a mapping.", known_as=("class_map", "label_mapping"))]


class NetworkOptions(NamingOptions, total=False):
    """For what a network gives."""

    logits: Annotated[bool | None, Option("The scores are logits: take their softmax or sigmoid. "
        "Or they only rank.", panel="Scores", flags=("--no-logits", "--logits"), restated=True,
        guide="training", known_as=("from_logits",))]
    spans: Annotated[str | None, Option("How tags become spans: conlleval (the default), strict, "
        "or strictly as bio, iob1, bioes or bilou.", "HOW", "Text and tags", guide="spans",
        known_as=("scheme",))]


class TableOptions(RowOptions, NetworkOptions, MultilabelOption, TextOptions, FormOptions,
        LabelMapOption, total=False):
    """For a table of predictions."""

    data: Annotated[Any, Option("A frame, a path, a glob, a list of paths, a database cursor or an "
        "iterator of frames. Columns that are not named are found from their names.", flags=(),
        restated=True, known_as=("df",))]
    truth_file: Annotated[Any, Option("The truth, in another file.", "FILE", "Files", needs="data",
        python="Or in a frame. Rows are joined on `id`, or else by position.")]
    id: Annotated[Texts, Option("What identifies a row, and joins files.", "COLS", needs="data")]
    vote: Annotated[bool, Option("The truth is the majority of several raters' columns.",
        guide="raters")]
    score_labels: Annotated[Sequence[Any] | None, Option(
        "The class of each score column, if not in the order of the labels.", "A,B,C", "Scores",
        read=comma_list)]
    class_axis: Annotated[int | None, Option("The axis of the classes in scores with several: 1 "
        "or -1. It is needed only where the shapes leave a doubt.", flags=(), guide="masks")]


class ThresholdOption(TypedDict, total=False):
    threshold: Annotated[Thresholds, Option("Predict positive where the score is at least this. "
        "For multilabel, also a=0.3,b=0.6.", "T", "Scores", read=threshold_values, restated=True,
        python="Pass those as a mapping.", known_as=("cutoff",))]


class ByOption(TypedDict, total=False):
    by: Annotated[Any, Option("Give each value of this column its own metrics.", "COL",
        role="labels", repeatable=True, guide="slices",
        known_as=("group_by", "groupby", "sensitive_features"))]


class MistakeCosts(TypedDict, total=False):
    cost_fp: Annotated[Any, Option("The cost of a false alarm, or else 1: a number or a column.",
        "X|COL", "Costs", role="numbers", guide="costs", python="Or a value for each row.")]
    cost_fn: Annotated[Any, Option("The cost of a miss, or else 1: a number or a column.", "X|COL",
        "Costs", role="numbers", guide="costs", python="Or a value for each row.")]


class CostOptions(MistakeCosts, total=False):
    cost_matrix: Annotated[Any, Option("The cost of each mistake among several classes: a file, or "
        "like 'urgent as spam=50, * as *=1'.", "COSTS", "Costs", restated=True, guide="costs",
        python="Or {true: {predicted: cost}}, or an array whose rows are the truth.")]


class PeriodOptions(TypedDict, total=False):
    time: Annotated[Any, Option("When each row happened. Rows may then lack a truth.", "COL",
        "Periods", role="labels", needs="every", guide="monitor", known_as=("timestamp",))]
    every: Annotated[str | None, Option("hour, day, week or month. Weeks start on Monday.",
        "PERIOD", "Periods", choices=("hour", "day", "week", "month"), needs="time",
        restated=True, known_as=("freq", "chunk_period"))]
    time_format: Annotated[str | None, Option("How times are written, as in %d/%m/%Y.", "FORMAT",
        "Periods", needs="time", restated=True, guide="monitor")]
# fmt: on


class ReadOptions(TableOptions, ThresholdOption, ByOption, total=False):
    pass
