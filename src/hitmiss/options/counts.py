"""The rates that `counts` can start from."""

from typing import Annotated, TypedDict

from hitmiss.options.declaration import Option, share
from hitmiss.options.functions import ReportOptions
from hitmiss.options.reading import CostOptions


# fmt: off
class KnownRates(TypedDict, total=False):
    precision: Annotated[float | None, Option("Or a known precision.", "P", "Rates", read=share,
        guide="counts", flags=("--ppv", "--precision"), known_as=("ppv",))]
    recall: Annotated[float | None, Option("A known recall.", "R", "Rates", read=share,
        flags=("--hit-rate", "--recall"), known_as=("hit_rate", "tpr"))]
    sensitivity: Annotated[float | None, Option("The same as recall.", "R", "Rates", read=share)]
    specificity: Annotated[float | None, Option("A known specificity.", "S", "Rates", read=share)]
    npv: Annotated[float | None, Option("A known NPV.", "P", "Rates", read=share)]
    fpr: Annotated[float | None, Option("A known FPR.", "R", "Rates", read=share,
        flags=("--type-i-error", "--fpr"), known_as=("type_i_error",))]
    accuracy: Annotated[float | None, Option("A known accuracy.", "A", "Rates", read=share)]


class MatrixOptions(ReportOptions, CostOptions, total=False):
    pass


class CountOptions(KnownRates, MatrixOptions, total=False):
    pass
# fmt: on
