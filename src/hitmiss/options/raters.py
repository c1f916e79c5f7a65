"""The options of `agreement`."""

from typing import Annotated, Any

from hitmiss.options.declaration import Option, comma_list, share
from hitmiss.options.functions import Intervals, Several
from hitmiss.options.reading import FormOptions, LabelMapOption, Texts


# fmt: off
class AgreementOptions(FormOptions, LabelMapOption, total=False):
    raters: Annotated[Several, Option("A column for each rater: a comma list or a pattern like "
        "'judge_*'.", "COLS", guide="raters")]
    rater: Annotated[str | None, Option("Or, with a line for each rating, who gave it.", "COL",
        guide="raters")]
    y_pred: Annotated[str | None, Option("With a line for each rating, its class.", "COL",
        name="pred", known_as=("label", "rating"))]
    id: Annotated[Texts, Option("What identifies an item.", "COLS", known_as=("item",))]
    cluster: Annotated[str | None, Option("An id shared by items that are not independent.", "COL",
        guide="designs",
        panel="Rows")]
    sample_weight: Annotated[str | None, Option("Each item's sampling weight.", "COL",
        name="weight", guide="designs",
        panel="Rows")]
    frequency_weights: Annotated[bool, Option("How many identical items each stands for.", "COL",
        flags=("--count",), python="Pass True, and name that column as `sample_weight`.",
        panel="Rows")]
    by: Annotated[Several, Option("Give each value of this column its own coefficients.", "COL",
        repeatable=True)]
    filter: Annotated[Texts, Option("Keep only the rows that pass, as in 'split==test'.", "TEST",
        repeatable=True, guide="rows",
        panel="Rows")]
    labels: Annotated[Any, Option("Every class, in order.", "A,B,C", "Classes", read=comma_list)]
    ordinal: Annotated[bool, Option("The classes are ordered: adds the ordinal alpha.",
        panel="Classes")]
    exact_labels: Annotated[bool, Option("Compare labels exactly as typed.", panel="Classes")]
    confidence: Annotated[float, Option("The level of the intervals.", "C", "Statistics", 0.95,
        read=share)]
    intervals: Intervals
    require: Annotated[Several, Option("Fail unless this holds, as in 'gwet_ac1.low>=0.7'.", "GATE",
        "Statistics", repeatable=True, guide="raters")]
    top: Annotated[int, Option("The most disputed items to list.", "N", "Output", 10, read=int)]
# fmt: on
